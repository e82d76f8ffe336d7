"""Selecting several rows, and the commands that then apply to all of them."""

from collections.abc import Callable, Sequence
from functools import partial

from app.editing import commands
from app.ui.core.actions import Action
from app.ui.core.shell import Shell
from app.ui.editing.segment_commands import STATUS_BY_ACTION
from app.ui.widgets.forms import make_label
from tm.text.plurals import format_count
lazy from app.editing.confirmation import confirm_segments

type BulkCommand = Callable[[Sequence[int]], None]


class RowSelection:
    """The current segment stays where it is while rows are selected, so selecting logs no visits."""

    def __init__(self, shell: Shell) -> None:
        """Create this after the single-segment commands, whose handlers it wraps."""
        self._shell, self._grid = shell, shell.grid
        self._anchor_index = self._end_index = 0  # The ends of the last range, in `shown_ids`.
        self.label = make_label()
        shell.statusBar().insertPermanentWidget(0, self.label)
        self.label.hide()
        self._bind_actions()
        self._grid.row_toggled.connect(self._toggle_row)
        self._grid.range_requested.connect(self._select_range)
        self._grid.selection_changed.connect(self._show_count)
        for signal in (shell.context.segment_entered, self._grid.target.edited, self._grid.target.escape_pressed):
            signal.connect(lambda: self._grid.set_selected_ids(frozenset()))

    def _bind_actions(self) -> None:
        binder, context = self._shell.commands, self._shell.context
        binder.bind_action(Action.SELECT_NEXT, partial(self._extend_range, 1))
        binder.bind_action(Action.SELECT_PREVIOUS, partial(self._extend_range, -1))
        binder.bind_action(Action.SELECT_SHOWN, self._select_all)
        report = self._make_reporter
        bulk_commands: dict[Action, BulkCommand] = {
            Action.CONFIRM: lambda ids: confirm_segments(context.session, ids, report("Confirmed", ids)),
            Action.COPY_SOURCE: lambda ids: commands.copy_sources(
                context.session, ids, report("Copied the source in", ids)
            ),
            Action.CLEAR: lambda ids: commands.clear_targets(context.session, ids, report("Cleared", ids)),
            Action.LOCK: self._toggle_locks,
            **{action: partial(self._set_status, action) for action in STATUS_BY_ACTION},
        }
        bulk_commands[Action.CONFIRM_HERE] = bulk_commands[Action.CONFIRM]
        for action, command in bulk_commands.items():
            binder.bind_action(action, partial(self._run_command, binder.get_handler(action), command))

    def _run_command(self, single_command: Callable[[], object], bulk_command: BulkCommand) -> None:
        if ids := self._grid.list_selected_ids():
            bulk_command(ids)
        else:
            single_command()

    def _make_reporter(self, verb: str, ids: Sequence[int]) -> Callable[[int], None]:
        total = format_count(len(ids), "selected segment")
        return lambda count: self._shell.notifier.show_status(f"{verb} {count:,} of {total}.")

    def _toggle_locks(self, ids: Sequence[int]) -> None:
        session = self._shell.context.session
        locked = not session.cache[ids[0]].locked
        commands.set_locked(session, ids, locked, self._make_reporter("Locked" if locked else "Unlocked", ids))

    def _set_status(self, action: Action, ids: Sequence[int]) -> None:
        reporter = self._make_reporter("Changed the status of", ids)
        commands.set_status(self._shell.context.session, ids, STATUS_BY_ACTION[action], reporter)

    def _start_selection(self) -> frozenset[int]:
        """Return the selection. If there is none, anchor a new one at the current row."""
        segment = self._shell.context.session.current
        if self._grid.selected_ids or segment is None:
            return self._grid.selected_ids
        self._anchor_index = self._end_index = self._grid.get_row_index(segment.id)
        return frozenset([segment.id] if self._grid.contains_segment(segment.id) else [])

    def _toggle_row(self, segment_id: int) -> None:
        selected_ids = self._start_selection()
        self._anchor_index = self._end_index = self._grid.get_row_index(segment_id)
        self._grid.set_selected_ids(selected_ids ^ {segment_id})

    def _select_range(self, segment_id: int) -> None:
        self._start_selection()
        self._select_up_to(self._grid.get_row_index(segment_id))

    def _extend_range(self, row_offset: int) -> None:
        self._start_selection()
        if shown_count := len(self._grid.shown_ids):
            self._select_up_to(max(0, min(self._end_index + row_offset, shown_count - 1)))
            self._grid.scroll_to_row(self._end_index)

    def _select_all(self) -> None:
        self._anchor_index = 0
        self._select_up_to(len(self._grid.shown_ids) - 1)

    def _select_up_to(self, index: int) -> None:
        self._end_index = index
        first, last = sorted((self._anchor_index, index))
        self._grid.set_selected_ids(frozenset(self._grid.shown_ids[first : last + 1]))

    def _show_count(self) -> None:
        count = len(self._grid.selected_ids)
        self.label.setText(f"{format_count(count, 'segment')} selected")
        self.label.setVisible(count > 0)
