"""The pane and commands for tracked changes."""

from functools import partial
from itertools import chain

from PySide6.QtWidgets import QHBoxLayout, QVBoxLayout, QWidget

from app.editing import tracked_changes
from app.editing.tracked_changes import AuthorNeededError, Decision, TrackedChange, list_tracked_changes
from app.ui.core.actions import Action
from app.ui.core.shell import Shell
from app.ui.core.view_policy import DockId
from app.ui.editing.text_box import Highlight, HighlightKind
from app.ui.widgets.forms import ask_name, make_button, make_label
from app.ui.widgets.tagged_table import Cell, ItemTable
from tm.errors import CaesuraError
from tm.local_time import to_local_time
from tm.records.segment import Segment
from tm.text.edits import DiffKind
from tm.text.plurals import format_count

_ACTIONS = {
    Decision.ACCEPT: (Action.ACCEPT_CHANGE, Action.ACCEPT_SELECTED, Action.ACCEPT_SHOWN),
    Decision.REJECT: (Action.REJECT_CHANGE, Action.REJECT_SELECTED, Action.REJECT_SHOWN),
}


def _format_time(change: TrackedChange) -> str:
    return f"{to_local_time(change.revision.time):%Y-%m-%d %H:%M}" if change.revision.time else ""


def _format_cells(change: TrackedChange) -> list[Cell]:
    text = [(change.text, DiffKind.REMOVED if change.is_deletion else DiffKind.ADDED)]
    return [change.kind.capitalize(), text, change.revision.author, _format_time(change)]


def _describe_change(change: TrackedChange) -> str:
    return " ".join(filter(None, (f"{change.kind.capitalize()} by", change.revision.author, _format_time(change))))


class TrackedChangesPane(QWidget):
    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._shell = shell
        self._shown_change: TrackedChange | None = None  # Where "Next change" stopped.
        self.list = ItemTable(["Change", "Text", "Author", "When"], _format_cells, wide_column=1)
        self._hint = make_label(muted=True)
        self.indicator = make_label("Tracking changes")
        shell.statusBar().insertPermanentWidget(0, self.indicator)
        self._build_layout()
        self._dock = shell.docks.add_pane(self, DockId.TRACKED_CHANGES)
        self.list.item_activated.connect(self._select_change)
        self._bind_actions()
        context = shell.context
        for signal in (context.segment_entered, context.segments_changed, context.project_closed):
            signal.connect(lambda: self._show_changes())
        for signal in (context.project_opened, context.project_closed, context.resources_changed):
            signal.connect(self._show_tracking_state)
        self._show_tracking_state()

    def _build_layout(self) -> None:
        footer = QHBoxLayout()
        footer.setContentsMargins(8, 0, 8, 4)
        footer.addWidget(self._hint, 1)
        for decision in Decision:
            footer.addWidget(make_button(decision.title(), partial(self._resolve_listed, decision)))
        for text, action in (
            ("Accept all in segment", Action.ACCEPT_SELECTED),
            ("Reject all in segment", Action.REJECT_SELECTED),
            ("Next change", Action.NEXT_CHANGE),
        ):
            footer.addWidget(make_button(text, partial(self._shell.commands.trigger_action, action)))
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.list)
        layout.addLayout(footer)
        self.setFocusProxy(self.list)

    def _bind_actions(self) -> None:
        shell = self._shell
        shell.menus.actions[Action.TRACK_CHANGES].setCheckable(True)
        shell.commands.bind_action(Action.TRACK_CHANGES, self._toggle_tracking)
        shell.commands.bind_action(Action.LIST_CHANGES, lambda: shell.docks.show_pane(self._dock))
        shell.commands.bind_action(Action.NEXT_CHANGE, self._go_to_next_change)
        for decision, (one, selected, shown) in _ACTIONS.items():
            shell.commands.bind_action(one, partial(self._resolve_at_caret, decision))
            shell.commands.bind_action(selected, partial(self._resolve_all, decision, all_shown=False))
            shell.commands.bind_action(shown, partial(self._resolve_all, decision, all_shown=True))

    def _list_changes(self, segment: Segment | None) -> list[TrackedChange]:
        if segment is None or not segment.tracked_runs:
            return []
        return list_tracked_changes(self._shell.context.view_policy.mask_segment(segment))

    def _show_changes(self) -> None:
        context = self._shell.context
        changes = self._list_changes(context.session.current if context.has_project else None)
        if changes != list(self.list.items):
            self._shown_change = None
            self.list.show_items(changes, max(self.list.currentIndex().row(), 0))
        self._hint.setText("" if changes else "This segment has no tracked changes.")
        insertions = [change for change in changes if not change.is_deletion]
        self._shell.grid.target.set_highlights(
            "tracked", [Highlight(c.start, c.end, HighlightKind.NOTE, _describe_change(c)) for c in insertions]
        )

    def _show_tracking_state(self) -> None:
        context = self._shell.context
        is_tracking = context.has_project and bool(context.session.recorder.tracking_author)
        self._shell.menus.actions[Action.TRACK_CHANGES].setChecked(is_tracking)
        self.indicator.setVisible(is_tracking)

    def _toggle_tracking(self) -> None:
        try:
            self._set_tracking(not self._shell.context.session.recorder.tracking_author)
        except AuthorNeededError:
            ask_name(self._shell, "Your name for tracked changes", "", partial(self._set_tracking, True))

    def _set_tracking(self, enabled: bool, author: str = "") -> None:
        session = self._shell.context.session
        try:
            author = tracked_changes.set_tracking(session.store, session.project.id, enabled, author)
            session.recorder.tracking_author = author
        finally:
            self._show_tracking_state()
        self._shell.notifier.show_status(f"Changes are tracked as {author}." if author else "Changes are not tracked.")

    def _select_change(self, change: TrackedChange) -> None:
        self._shown_change = change
        self.list.selectRow(list(self.list.items).index(change))
        self._shell.grid.target.set_selection(change.start, change.end)
        self._shell.grid.target.setFocus()
        self._shell.notifier.show_status(f"{_describe_change(change)}: {change.text.plain[:80]}")

    def _get_shown_change(self) -> TrackedChange | None:
        """Return the change that `_select_change` selected, unless the selection has moved since."""
        change = self._shown_change
        return change if change and (change.start, change.end) == self._shell.grid.target.selection else None

    def _go_to_next_change(self) -> None:
        """Select the next change after the caret, in this or a later shown segment, wrapping around."""
        context, grid, shown = self._shell.context, self._shell.grid, self._get_shown_change()
        for change in self.list.items:
            if change.run_index > shown.run_index if shown else change.end >= grid.target.caret:
                self._select_change(change)
                return
        session, shown_ids = context.session, grid.shown_ids
        start = (
            grid.get_row_index(session.current.id) + grid.contains_segment(session.current.id) if session.current else 0
        )
        for segment_id in chain(shown_ids[start:], shown_ids[:start]):
            if session.cache[segment_id].tracked_runs:
                context.go_to_segment(segment_id)
                self._select_change(self.list.items[0])
                return
        raise CaesuraError("No shown segment has tracked changes.")

    def _resolve_at_caret(self, decision: Decision) -> None:
        segment, caret = self._shell.context.session.editable_segment, self._shell.grid.target.caret
        self._resolve_change(decision, self._get_shown_change() or tracked_changes.find_change_at(segment, caret))

    def _resolve_listed(self, decision: Decision) -> None:
        self._resolve_change(decision, self.list.current)

    def _resolve_change(self, decision: Decision, change: TrackedChange | None) -> None:
        if change is None:
            raise CaesuraError("This segment has no tracked changes.")
        session = self._shell.context.session
        tracked_changes.resolve_current_change(session, decision, change)
        self._shell.grid.target.set_selection(session.caret, session.caret)

    def _resolve_all(self, decision: Decision, all_shown: bool) -> None:
        shell, session = self._shell, self._shell.context.session
        ids = shell.grid.shown_ids if all_shown else shell.grid.list_selected_ids() or [session.editable_segment.id]

        def show_count(count: int) -> None:
            shell.notifier.show_status(f"{decision.title()}ed the changes in {format_count(count, 'segment')}.")

        tracked_changes.resolve_in_segments(session, ids, decision, show_count)
