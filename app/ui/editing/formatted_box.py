"""An edit box that shows tag pairs as formatting.

A hidden tag stays in the Qt document as one character without width, so offsets and edits are the
same in both views. It cannot be deleted while hidden: a selection reveals the tags in it, and any
other deletion leaves them in place.
"""

import sys
from bisect import bisect_right
from typing import override

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QKeySequence, QMouseEvent
from PySide6.QtWidgets import QWidget

from app.editing.formatting import TextStyle, find_hidden_offsets, resolve_formatting, trim_selection
from app.ui.editing.edit_box import EditBox
from app.ui.editing.text_box import create_span_cursor
from app.ui.widgets import richtext
from app.ui.widgets.formatted_text import apply_formatting
from tm.records.event import ChangeCause
from tm.text.edits import Edit, compute_edit
from tm.text.tagged import EMPTY, TaggedText

_DELETION_STEPS = {Qt.Key.Key_Backspace.value: -1, Qt.Key.Key_Delete.value: 1}
_WHOLE_TEXT = 0, sys.maxsize
_CHARACTER_MOVES = (QKeySequence.StandardKey.MoveToNextChar, QKeySequence.StandardKey.MoveToPreviousChar)


class FormattedBox(EditBox):
    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.hidden_offsets: frozenset[int] = frozenset()
        self._text_style: TextStyle | None = None
        self._shows_tags = self._is_mouse_down = False
        self._applied_runs: list[object] = []  # What the document's character formats were derived from.
        self._formatted_text = EMPTY  # The displayed text at the last `_update_formatting`.
        self._had_selection = False  # At the last `_update_formatting`.
        self.selectionChanged.connect(self._on_selection_changed)

    def set_text_style(self, style: TextStyle | None, shows_tags: bool, force: bool = True) -> None:
        """Set the formatting of the present and later texts. None, for a new box, means no formatting.

        `force` applies even an unchanged `style` again, as a new font or theme needs.
        """
        if force or (style, shows_tags) != (self._text_style, self._shows_tags):
            self._text_style, self._shows_tags = style, shows_tags
            self._update_formatting(_WHOLE_TEXT)

    @override
    def show_text(self, text: TaggedText, language: str, caret: int = 0) -> None:
        self.hidden_offsets, self._applied_runs = frozenset(), []
        super().show_text(text, language, caret)
        self._update_formatting()

    @override
    def keyPressEvent(self, event: QKeyEvent) -> None:
        self._is_mouse_down = False  # A drag and drop ends without a release event.
        if self.hidden_offsets and event.key() in _DELETION_STEPS and not self.textCursor().hasSelection():
            self._skip_hidden_tags(_DELETION_STEPS[event.key()])
        is_move = bool(self.hidden_offsets) and any(map(event.matches, _CHARACTER_MOVES))
        while True:
            old_selection = self.selection if is_move else None
            super().keyPressEvent(event)
            if not (old_selection and self._has_crossed_hidden_tag(*old_selection)):
                break
        self._on_selection_changed()

    @override
    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._is_mouse_down = event.button() is Qt.MouseButton.LeftButton
        super().mousePressEvent(event)

    @override
    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._is_mouse_down = event.button() is Qt.MouseButton.LeftButton
        super().mouseDoubleClickEvent(event)

    @override
    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        self._is_mouse_down = False
        if self.hidden_offsets and not self.isReadOnly():
            selection = self.selection
            if (trimmed := trim_selection(self.text, *selection, self.hidden_offsets)) != selection:
                self.set_selection(*(trimmed if self.caret == selection[1] else trimmed[::-1]))
        self._on_selection_changed()

    @override
    def _emit_edit(self, cause: ChangeCause, start: int | None = None, caret: int | None = None) -> Edit | None:
        has_restored_tags = bool(self.hidden_offsets) and self._restore_hidden_tags(start, caret)
        if has_restored_tags and caret is not None:
            caret = self.caret
        edit = super()._emit_edit(cause, start, caret)
        if has_restored_tags or start is None or (edit is None and self._may_replace_codes):
            self._update_formatting(_WHOLE_TEXT)
        elif edit:
            # A deletion changes no format, and a typed character inherits the format of the one before it.
            is_typed = cause is ChangeCause.TYPING and edit.offset and len(edit.inserted) == 1 and not edit.removed
            if not ((is_typed or not edit.inserted) and self._shift_hidden_offsets()):
                self._update_formatting((edit.offset, edit.offset + len(edit.inserted)))
        return edit

    def _shift_hidden_offsets(self) -> bool:
        """If only the lengths of runs have changed since `_update_formatting`, adjust the offsets and return True."""
        old_text, text = self._formatted_text, self._displayed_text
        if self._had_selection or not self._applied_runs or _list_part_kinds(old_text) != _list_part_kinds(text):
            return False
        if hidden_offsets := self.hidden_offsets:
            pairs = zip(old_text.enumerate_parts(), text.enumerate_parts(), strict=True)
            self.hidden_offsets = frozenset([new for (old, _), (new, _) in pairs if old in hidden_offsets])
        self._formatted_text = text
        return True

    def _has_crossed_hidden_tag(self, old_start: int, old_end: int) -> bool:
        caret = self.caret
        return old_start == old_end and abs(caret - old_start) == 1 and min(caret, old_start) in self.hidden_offsets

    def _skip_hidden_tags(self, step: int) -> None:
        caret = self.caret
        while caret + min(step, 0) in self.hidden_offsets:
            caret += step
        self.set_selection(caret, caret)

    def _restore_hidden_tags(self, start: int | None, caret: int | None) -> bool:
        """Put back the hidden tags that the unreported edit has removed. Return whether there were any."""
        document, old_text = self.document(), self._displayed_text
        if document.toRawText().count(richtext.OBJECT_CHARACTER) >= len(old_text.codes):
            return False
        edit = compute_edit(old_text, richtext.read_text(document), start, caret)
        removed_items = list(edit.removed)
        lost_indexes = [
            index
            for index, item in enumerate(removed_items)
            if edit.offset + index in self.hidden_offsets and item not in edit.inserted.codes
        ]
        if not lost_indexes:
            return False
        end = edit.offset + len(edit.inserted)
        was_editing, self._is_editing = self._is_editing, True
        richtext.write_text(
            create_span_cursor(document, end, end), TaggedText.from_parts(removed_items[i] for i in lost_indexes)
        )
        # After deleting a formatted word, typing continues inside its pair.
        end += 0 if edit.inserted else sum(rank == index for rank, index in enumerate(lost_indexes))
        self.set_selection(end, end)
        self._is_editing = was_editing
        return True

    def _on_selection_changed(self) -> None:
        # Revealing tags during a drag would move the text under the pointer.
        if self._is_editing or self._is_mouse_down or not self._applied_runs:
            return
        if not (self._had_selection or self.textCursor().hasSelection()):
            return  # A caret reveals no tags.
        if self.document().characterCount() - 1 == richtext.count_utf16_units(self._displayed_text.mask_codes()):
            self._update_formatting()  # Otherwise an edit is still unreported.

    def _update_formatting(self, edited_span: tuple[int, int] | None = None) -> None:
        """Format the parts whose formatting has changed, and those that touch `edited_span`."""
        text, style = self._displayed_text, self._text_style
        if style is None or (style.is_plain(text) and not self._applied_runs):
            return
        parts = resolve_formatting(text, style)
        selection = (0, 0) if self.isReadOnly() else self.selection
        self._had_selection = selection[0] != selection[1]
        self.hidden_offsets = frozenset() if self._shows_tags else find_hidden_offsets(parts, selection)
        runs: list[object] = [
            (styled.formatting, isinstance(styled.part, str) or styled.part, styled.offset in self.hidden_offsets)
            for styled in parts
        ]
        old_runs, self._applied_runs, self._formatted_text = self._applied_runs, runs, text
        if runs == old_runs and edited_span is None:
            return
        first = _count_equal_items(old_runs, runs)
        end = len(runs) - _count_equal_items(old_runs[::-1], runs[::-1])
        if edited_span:
            offsets = [styled.offset for styled in parts]
            first = min(first, max(bisect_right(offsets, edited_span[0] - 1) - 1, 0))
            end = max(end, bisect_right(offsets, edited_span[1]))
        was_editing, self._is_editing = self._is_editing, True
        was_unchanged = self._is_unchanged
        apply_formatting(self.document(), parts[first:end], style, self.hidden_offsets)
        self._is_editing, self._is_unchanged = was_editing, was_unchanged


def _list_part_kinds(text: TaggedText) -> list[object]:
    """Return all that formatting depends on: each code, and whether each run is blank."""
    return [part.isspace() if isinstance(part, str) else part for part in text.parts]


def _count_equal_items(first: list[object], second: list[object]) -> int:
    """Return the length of the lists' common prefix."""
    differences = (index for index, (a, b) in enumerate(zip(first, second, strict=False)) if a != b)
    return next(differences, min(len(first), len(second)))
