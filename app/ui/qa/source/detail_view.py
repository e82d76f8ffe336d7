"""A read-only text view beside a list, for an explanation or evidence."""

from PySide6.QtGui import QTextBlockFormat
from PySide6.QtWidgets import QFrame, QTextEdit

from app.ui.widgets import richtext
from app.ui.widgets.theme import get_colours


class DetailView(QTextEdit):
    """Shows plain text; nothing is interpreted as markup."""

    def __init__(self, name: str) -> None:
        super().__init__(readOnly=True, tabChangesFocus=True)
        self.setAccessibleName(name)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.document().setDocumentMargin(10)

    def add_heading(self, text: str) -> None:
        self.add_line(text, spaced=True, bold=True)

    def add_line(
        self,
        text: str,
        *,
        spaced: bool = False,
        bold: bool = False,
        muted: bool = False,
        highlight: tuple[int, int] = (0, 0),
    ) -> None:
        c, document = get_colours(), self.document()
        cursor = document.rootFrame().lastCursorPosition()
        if not document.isEmpty():
            block = QTextBlockFormat()
            block.setTopMargin(8 if spaced else 1)
            cursor.insertBlock(block)
        plain_format = richtext.make_format(c.muted if muted else c.text, bold=bold)
        highlight_format = richtext.make_format(c.text, c.highlight, bold=True)
        text = text.replace("\ufffc", "▫").replace("\n", " ")
        start, end = highlight
        for part, format in (
            (text[:start], plain_format),
            (text[start:end], highlight_format),
            (text[end:], plain_format),
        ):
            cursor.insertText(part, format)
        self.moveCursor(cursor.MoveOperation.Start)
