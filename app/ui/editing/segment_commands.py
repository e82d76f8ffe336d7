"""The Edit and Segment menu commands, which change the current or all shown segments."""

from collections.abc import Callable
from functools import partial

from app.editing.undo import UndoStep
from app.ui.core.actions import Action
from app.ui.core.shell import Shell
from app.ui.core.task_runner import WorkerRole
from app.ui.editing.quotation_marks import get_quotation_marks
from app.ui.editing.text_box import Highlight, HighlightKind
from tm.errors import CaesuraError
from tm.records.event import ChangeCause
from tm.records.segment import NoteKind, Segment, Side, Status
from tm.text.tagged import EMPTY, TaggedText
lazy from app.editing import commands, split_merge
lazy from app.suggestions.providers import MtProvider

STATUS_BY_ACTION = {
    Action.MARK_DRAFT: Status.DRAFT,
    Action.MARK_TRANSLATED: Status.TRANSLATED,
    Action.MARK_REVIEWED: Status.REVIEWED,
    Action.MARK_REJECTED: Status.REJECTED,
}
_SOURCE_MENU = Action.CONCORDANCE, Action.SPLIT, Action.MERGE, Action.COPY_SOURCE
_TARGET_MENU = Action.CONFIRM, Action.CONCORDANCE, Action.NEXT_TAG, Action.COMMENT, Action.LOCK


class SegmentCommands:
    def __init__(self, shell: Shell) -> None:
        self._shell, self._box = shell, shell.grid.target
        box, grid = self._box, shell.grid
        handlers: dict[Action, Callable[[], object]] = {
            Action.UNDO: lambda: self._run_undo_or_redo(shell.context.session.undo, "Undid", "undo"),
            Action.REDO: lambda: self._run_undo_or_redo(shell.context.session.redo, "Redid", "redo"),
            Action.COPY_SOURCE: lambda: commands.copy_source(shell.context.session),
            Action.CLEAR: lambda: commands.set_target(shell.context.session, EMPTY, ChangeCause.DELETE),
            Action.CHANGE_CASE: self._change_case,
            Action.NO_BREAK_SPACE: partial(self._insert_text, "\xa0"),
            Action.TAB: partial(self._insert_text, "\t"),
            Action.QUOTES: self._insert_quotes,
            Action.NEXT_TAG: lambda: commands.insert_next_tag(shell.context.session, *box.selection),
            Action.ALL_TAGS: lambda: commands.insert_all_tags(shell.context.session, box.caret),
            Action.PLACE_TAGS: self._place_tags,
            Action.REMOVE_TAGS: lambda: commands.remove_tags(shell.context.session),
            Action.LOCK: self._toggle_lock,
            Action.LOCK_SHOWN: lambda: commands.set_locked(shell.context.session, grid.shown_ids, True),
            Action.UNLOCK_SHOWN: lambda: commands.set_locked(shell.context.session, grid.shown_ids, False),
            Action.DRAFT_SHOWN: lambda: commands.set_status(shell.context.session, grid.shown_ids, Status.DRAFT),
            Action.SPLIT: lambda: split_merge.split_current_segment(shell.context.session, grid.source.caret),
            Action.MERGE: lambda: split_merge.merge_with_next(shell.context.session),
            **{action: partial(self._set_status, status) for action, status in STATUS_BY_ACTION.items()},
        }
        for action, handler in handlers.items():
            shell.commands.bind_action(action, handler)
        shell.context.segment_entered.connect(self._show_notes)
        for text_box, actions in ((grid.source, _SOURCE_MENU), (box, _TARGET_MENU)):
            qt_actions = [shell.menus.actions[action] for action in actions]
            text_box.menu_opening.connect(lambda menu, _, qt_actions=qt_actions: menu.addActions(qt_actions))

    def _run_undo_or_redo(self, operation: Callable[[], UndoStep | None], past_verb: str, verb: str) -> None:
        session = self._shell.context.session
        previous_id = session.recorder.segment_id
        step = operation()
        if step is None:
            raise CaesuraError(f"There is nothing to {verb}.")
        if session.recorder.segment_id != previous_id:
            self._shell.context.show_current_segment()
        if step.name != "edit":
            scope_text = f" in {len(step.changes):,} segments" if len(step.changes) > 1 else ""
            self._shell.notifier.show_status(f"{past_verb} the {step.name}{scope_text}.")

    def _insert_text(self, text: str) -> None:
        commands.insert_text(self._shell.context.session, *self._box.selection, TaggedText.of(text), ChangeCause.TYPING)

    def _insert_quotes(self) -> None:
        start, end = self._box.selection
        opening, closing = get_quotation_marks(self._box.language)
        quoted_text = TaggedText.of(opening, *self._box.selected_text.parts, closing)
        commands.insert_text(self._shell.context.session, start, end, quoted_text, ChangeCause.TYPING)
        if start == end:
            self._box.set_selection(start + len(opening), start + len(opening))

    def _change_case(self) -> None:
        """Change the case of the selection, or else of the word at the caret."""
        if not self._box.selected_text:
            cursor = self._box.textCursor()
            cursor.select(cursor.SelectionType.WordUnderCursor)
            self._box.setTextCursor(cursor)
        start, end = self._box.selection
        length = len(self._box.text)
        commands.change_case(self._shell.context.session, start, end)
        self._box.set_selection(start, end + len(self._box.text) - length)

    def _place_tags(self) -> None:
        session = self._shell.context.session
        segment = session.editable_segment
        if not (segment.source.codes and segment.target.plain):
            raise CaesuraError("Placing tags needs tags in the source and text in the target.")

        def on_tags_placed(target: TaggedText) -> None:
            if session.current is segment:  # Otherwise the user has navigated or edited since.
                commands.set_target(session, target, ChangeCause.TAG)

        self._shell.tasks.call_service(
            WorkerRole.MT, MtProvider, MtProvider.place_tags, segment, on_success=on_tags_placed
        )

    def _toggle_lock(self) -> None:
        if segment := self._shell.context.session.current:
            commands.set_locked(self._shell.context.session, [segment.id], not segment.locked)

    def _set_status(self, status: Status) -> None:
        segment = self._shell.context.session.editable_segment
        if not segment.target:
            raise CaesuraError("An empty segment stays untranslated.")
        commands.set_status(self._shell.context.session, [segment.id], status)

    def _show_notes(self, segment: Segment) -> None:
        """Highlight notes. Target notes apply only while the target is as imported."""
        boxes = {Side.SOURCE: self._shell.grid.source}
        if segment.target == segment.imported:
            boxes[Side.TARGET] = self._box
        for side, box in boxes.items():
            notes = [n for n in segment.list_file_notes() if n.side is side and n.kind is not NoteKind.DELETED]
            box.set_highlights(
                "notes", [Highlight(n.start, n.end, HighlightKind.NOTE, n.text or n.kind) for n in notes]
            )
