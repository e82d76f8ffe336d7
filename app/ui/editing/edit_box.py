"""An editable text box that reports each change as an exact edit with its cause."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import ClassVar, override

from PySide6.QtCore import QMimeData, Signal
from PySide6.QtGui import QDropEvent, QInputMethodEvent, QKeyEvent, QKeySequence
from PySide6.QtWidgets import QWidget

from app.ui.editing.text_box import MIME_TYPE, TextBox
from app.ui.widgets import richtext
from tm.exchange.xml import FORBIDDEN_CHARACTERS
from tm.limits import MAX_SEGMENT_LENGTH, is_target_too_long
from tm.records.event import ChangeCause
from tm.text.edits import Edit, compute_edit
from tm.text.tagged import EMPTY, TaggedText

_TOO_LONG_MESSAGE = f"A segment can hold at most {MAX_SEGMENT_LENGTH:,} characters."


def _sanitise_text(text: str) -> str:
    """Remove characters that are invalid in files, and normalise line breaks."""
    lines = text.replace(richtext.OBJECT_CHARACTER, "").replace("\r\n", "\n").replace("\r", "\n")
    return FORBIDDEN_CHARACTERS.sub("", lines.replace("\v", "\n").replace("\f", "\n"))


class EditBox(TextBox):
    """Computes edits by diffing the text, since Qt's change signals are inaccurate."""

    edited = Signal(object, object)  # Edit and Cause.
    edit_rejected = Signal(str)

    _KEY_CAUSES: ClassVar = {
        QKeySequence.StandardKey.Cut: ChangeCause.CUT,
        QKeySequence.StandardKey.Paste: ChangeCause.PASTE,
    }

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        # Pasted tags must occur in one of these texts.
        self.known_codes: tuple[TaggedText, ...] = ()
        self.find_edit_error: Callable[[Edit], str] = lambda edit: ""  # A message rejects the edit.
        self._displayed_text = EMPTY  # `text` as stored in the Qt document, with placeholders.
        self._is_editing = False
        self._is_unchanged = True
        self._may_replace_codes = (
            True  # If False, the current edit has either only inserted characters or only removed.
        )
        self.set_editable(True)
        self.textChanged.connect(self._on_text_changed)

    @override
    def show_text(self, text: TaggedText, language: str, caret: int = 0) -> None:
        was_editing, self._is_editing = self._is_editing, True
        super().show_text(text, language, caret)
        self._displayed_text, self._is_editing = richtext.read_text(self.document(), text), was_editing

    @override
    def keyPressEvent(self, event: QKeyEvent) -> None:
        causes = (cause for key, cause in self._KEY_CAUSES.items() if event.matches(key))
        with self._track_edit(next(causes, ChangeCause.TYPING)):
            super().keyPressEvent(event)

    @override
    def inputMethodEvent(self, event: QInputMethodEvent) -> None:
        if self.isReadOnly():
            return  # Qt would commit the text even to a read-only box.
        commit = _sanitise_text(event.commitString())
        event.setCommitString(commit, event.replacementStart(), event.replacementLength())
        with self._track_edit(ChangeCause.INPUT_METHOD):
            super().inputMethodEvent(event)

    @override
    def dropEvent(self, event: QDropEvent) -> None:
        with self._track_edit(ChangeCause.DROP, anchored=False):
            super().dropEvent(event)

    @override
    def canInsertFromMimeData(self, source: QMimeData) -> bool:
        # The window handles dropped files.
        has_files = any(url.isLocalFile() for url in source.urls())
        return not has_files and (source.hasText() or source.hasFormat(MIME_TYPE))

    @override
    def insertFromMimeData(self, source: QMimeData) -> None:
        text = TaggedText.of(_sanitise_text(source.text()))
        if source.hasFormat(MIME_TYPE):
            copied_text = TaggedText.unpack(bytes(source.data(MIME_TYPE).data()))
            text = copied_text.copy_codes_from(*self.known_codes or [self.text])
        if is_target_too_long(len(text), len(self.text)):  # Avoids laying out a huge paste.
            self.edit_rejected.emit(_TOO_LONG_MESSAGE)
        elif text and not self.isReadOnly():
            with self._track_edit(ChangeCause.PASTE):
                self._may_replace_codes, cursor = True, self.textCursor()
                code_count = len(self.text.codes) + len(text.codes)
                richtext.set_pill_rasterisation(self.document(), code_count, self.devicePixelRatioF())
                richtext.write_text(cursor, text)
                self.setTextCursor(cursor)

    @contextmanager
    def _track_edit(self, cause: ChangeCause, anchored: bool = True) -> Iterator[None]:
        if self._is_editing:
            yield
            return
        start, end = self.selection
        self._may_replace_codes = start != end
        self._is_editing = self._is_unchanged = True
        try:
            yield
        finally:
            self._is_editing = False
        if not self._is_unchanged:
            self.viewport().repaint()  # Paint the keystroke before processing the edit.
            self._emit_edit(cause, *((start, self.caret) if anchored else (None, None)))

    def _on_text_changed(self) -> None:
        """Report untracked changes: from a menu, a drag to another window or an assistive tool."""
        self._is_unchanged = False
        if not self._is_editing:
            self._may_replace_codes = True
            self._emit_edit(
                ChangeCause.CUT if self.document().characterCount() <= len(self.text) else ChangeCause.PASTE
            )

    def _reject_edit(self, message: str, caret: int | None) -> None:
        self.show_text(self.text, self.language, self.caret if caret is None else caret)
        self.edit_rejected.emit(message)

    def _emit_edit(self, cause: ChangeCause, start: int | None = None, caret: int | None = None) -> Edit | None:
        """Report and return the document's change. Return None if there is none, or it is rejected."""
        displayed_text = richtext.read_text(self.document(), EMPTY if self._may_replace_codes else self._displayed_text)
        if displayed_text == self._displayed_text:
            return None
        if is_target_too_long(len(displayed_text), len(self._displayed_text)):
            self._reject_edit(_TOO_LONG_MESSAGE, start)
            return None
        displayed_edit = compute_edit(self._displayed_text, displayed_text, start, caret)
        removed = self.text[displayed_edit.offset : displayed_edit.offset + len(displayed_edit.removed)]
        edit = Edit(displayed_edit.offset, removed, displayed_edit.inserted)
        if message := self.find_edit_error(edit):
            self._reject_edit(message, start)
            return None
        self._displayed_text, self.text = displayed_text, edit.apply(self.text)
        is_deletion = cause is ChangeCause.TYPING and not edit.inserted
        self.edited.emit(edit, ChangeCause.DELETE if is_deletion else cause)
        return edit
