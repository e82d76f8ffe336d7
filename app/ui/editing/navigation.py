"""Commands that navigate between segments and confirm them."""

from itertools import chain

from PySide6.QtWidgets import QSpinBox

from app.ui.core.actions import Action
from app.ui.core.shell import Shell
from app.ui.widgets.forms import Dialog, Form
lazy from app.editing.confirmation import confirm_segment


class NavigationCommands:
    def __init__(self, shell: Shell) -> None:
        self._shell, self._grid = shell, shell.grid
        shell.commands.bind_action(Action.CONFIRM, self._confirm_and_advance)
        shell.commands.bind_action(Action.CONFIRM_HERE, self._confirm_segment)
        shell.commands.bind_action(Action.NEXT, lambda: self._move_rows(1))
        shell.commands.bind_action(Action.PREVIOUS, lambda: self._move_rows(-1))
        shell.commands.bind_action(Action.FIRST, lambda: self._move_rows(-len(self._grid.shown_ids)))
        shell.commands.bind_action(Action.LAST, lambda: self._move_rows(len(self._grid.shown_ids)))
        shell.commands.bind_action(Action.NEXT_UNFINISHED, self._go_to_next_unfinished)
        shell.commands.bind_action(Action.GO_TO, self._open_go_to_dialog)
        shell.commands.bind_action(Action.OTHER_SIDE, self._toggle_side)
        self._grid.target.step_requested.connect(self._move_rows)
        self._grid.target.enter_pressed.connect(self._show_enter_hint)
        self._grid.source.step_requested.connect(self._move_rows_in_source)

    def _show_enter_hint(self) -> None:
        keys = self._shell.menus.format_shortcut(Action.CONFIRM) or "The Segment menu"
        self._shell.notifier.show_status(f"{keys} confirms. Shift+Enter breaks the line.")

    def _get_current_row(self) -> tuple[int, bool]:
        """Return the current segment's row index and whether it passes the filter."""
        segment = self._shell.context.session.current
        return (
            (self._grid.get_row_index(segment.id), self._grid.contains_segment(segment.id)) if segment else (0, False)
        )

    def _move_rows(self, row_offset: int) -> None:
        shown_ids, (index, is_shown) = self._grid.shown_ids, self._get_current_row()
        new_index = max(0, min(index + row_offset - (row_offset > 0 and not is_shown), len(shown_ids) - 1))
        if shown_ids and (new_index != index or not is_shown):
            self._shell.context.go_to_segment(shown_ids[new_index])

    def _move_rows_in_source(self, row_offset: int) -> None:
        self._move_rows(row_offset)
        self._grid.source.setFocus()

    def _toggle_side(self) -> None:
        (self._grid.source if self._grid.target.hasFocus() else self._grid.target).setFocus()

    def _confirm_segment(self) -> str:
        shell = self._shell
        segment_id = shell.context.session.editable_segment.id
        result = confirm_segment(shell.context.session)
        shell.context.segment_confirmed.emit(segment_id, result.word_count)
        message = f"Propagated to {result.propagated_count:,} more. " if result.propagated_count else ""
        shell.notifier.show_status(message)
        return message

    def _confirm_and_advance(self) -> None:
        segment = self._shell.context.session.current
        self._go_to_next_unfinished("" if segment and segment.is_protected else self._confirm_segment())

    def _go_to_next_unfinished(self, prefix: str = "") -> None:
        """Go to the next unfinished row that is shown, wrapping around at the end."""
        session, shown_ids, (index, is_shown) = (
            self._shell.context.session,
            self._grid.shown_ids,
            self._get_current_row(),
        )
        for row_index in chain(range(index + is_shown, len(shown_ids)), range(index)):
            if not session.is_done(session.cache[shown_ids[row_index]]):
                self._shell.context.go_to_segment(shown_ids[row_index])
                if row_index < index:
                    self._shell.notifier.show_status(f"{prefix}Went round to the first that is left.")
                return
        can_export = Action.EXPORT in self._shell.context.view_policy.actions
        if session.current and not session.is_done(session.current):
            self._shell.notifier.show_status("This is the only one left.")
        elif len(shown_ids) < len(session.cache):
            self._shell.notifier.show_status(f"{prefix}All of the segments shown are done.")
        elif not can_export or all(document.read_only for document in session.documents.values()):
            # An imported log is read-only, and has no document to export.
            self._shell.notifier.show_notice("All segments are done.")
        else:
            export_keys = self._shell.menus.format_shortcut(Action.EXPORT) or "The File menu"
            self._shell.notifier.show_notice(f"All segments are done. {export_keys} exports the documents.")

    def _open_go_to_dialog(self) -> None:
        segments, segment = self._shell.context.session.cache, self._shell.context.session.current
        if segment is None:
            return
        number = QSpinBox(minimum=1, maximum=len(segments), value=segments.get_number(segment.id))
        number.selectAll()
        form = Form((f"Segment (1 to {len(segments):,})", number))
        dialog = Dialog(
            self._shell,
            "Go to",
            [form],
            lambda: self._shell.context.go_to_segment(segments.order[number.value() - 1]),
            "Go",
        )
        dialog.setMinimumWidth(0)
        dialog.open()
        number.setFocus()
