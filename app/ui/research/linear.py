"""The linear view: a visit's keys and pauses in one line. Clicking an item seeks to its time."""

from bisect import bisect_right
from collections.abc import Iterable
from typing import override

from PySide6.QtCore import Signal
from PySide6.QtGui import QMouseEvent, QTextCursor, QTextOption
from PySide6.QtWidgets import QFrame, QTextEdit

from app.research.playback import LinearToken, TokenKind
from app.ui.widgets import richtext
from app.ui.widgets.theme import get_colours
from tm.text.tagged import TaggedText


class LinearView(QTextEdit):
    seek_requested = Signal(int)

    def __init__(self) -> None:
        super().__init__(readOnly=True, tabChangesFocus=True)
        self.setAccessibleName("Keys and pauses")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setUndoRedoEnabled(False)
        self.setWordWrapMode(QTextOption.WrapMode.WrapAnywhere)
        self._times: list[int] = []
        self._end_positions: list[int] = []  # Of each piece in the document.
        self._played_count = -1

    def show_pieces(self, pieces: Iterable[LinearToken]) -> None:
        c = get_colours()
        formats = {
            TokenKind.TEXT: richtext.make_format(c.text),
            TokenKind.KEY: richtext.make_format(c.muted),
            TokenKind.PAUSE: richtext.make_format(c.warning, bold=True),
            TokenKind.AUTOMATIC: richtext.make_format(c.mt),
        }
        cursor = richtext.clear_document(self.document(), "")
        self._times, self._end_positions, self._played_count = [], [], -1
        cursor.beginEditBlock()
        for piece in pieces:
            richtext.write_text(cursor, TaggedText.of(piece.text), formats[piece.kind])
            self._times.append(piece.time)
            self._end_positions.append(cursor.position())
        cursor.endEditBlock()

    def show_time(self, time: int) -> None:
        """Highlight the pieces played up to `time`."""
        played_count = bisect_right(self._times, time)
        if played_count == self._played_count:
            return
        self._played_count, cursor = played_count, QTextCursor(self.document())
        cursor.setPosition(self._end_positions[played_count - 1] if played_count else 0)
        self.setTextCursor(cursor)
        cursor.setPosition(0, QTextCursor.MoveMode.KeepAnchor)
        selection = QTextEdit.ExtraSelection()
        selection.cursor, selection.format = (cursor, richtext.make_format(background=get_colours().selection))
        self.setExtraSelections([selection])

    @override
    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        super().mouseReleaseEvent(event)
        if self._times and not self.textCursor().hasSelection():
            index = bisect_right(self._end_positions, self.textCursor().position() - 1)
            self.seek_requested.emit(self._times[min(index, len(self._times) - 1)])
