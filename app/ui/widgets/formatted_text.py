"""Bold, italic and other formatting of tagged text in Qt's documents."""

from collections.abc import Container, Sequence

from PySide6.QtGui import QColor, QFont, QTextCharFormat, QTextCursor, QTextDocument

from app.editing.formatting import StyledPart, TextStyle
from app.formats.formatting import Formatting
from app.ui.widgets import richtext
from app.ui.widgets.theme import get_colours


def make_char_format(formatting: Formatting, base_format: QTextCharFormat | None = None) -> QTextCharFormat:
    char_format = QTextCharFormat() if base_format is None else QTextCharFormat(base_format)
    if Formatting.BOLD in formatting:
        char_format.setFontWeight(QFont.Weight.Bold)
    if Formatting.ITALIC in formatting:
        char_format.setFontItalic(True)
    if formatting & (Formatting.UNDERLINE | Formatting.LINK):
        char_format.setFontUnderline(True)
    if Formatting.STRIKE in formatting:
        char_format.setFontStrikeOut(True)
    if Formatting.SUPERSCRIPT in formatting:
        char_format.setVerticalAlignment(QTextCharFormat.VerticalAlignment.AlignSuperScript)
    elif Formatting.SUBSCRIPT in formatting:
        char_format.setVerticalAlignment(QTextCharFormat.VerticalAlignment.AlignSubScript)
    if Formatting.LINK in formatting:
        char_format.setForeground(QColor(get_colours().accent))
    return char_format


def apply_formatting(
    document: QTextDocument, parts: Sequence[StyledPart], style: TextStyle, hidden_offsets: Container[int]
) -> None:
    """Format the consecutive `parts` of `document`. A hidden code stays in the text, with no width."""
    cursor = QTextCursor(document)
    position = richtext.count_utf16_units(document.toRawText()[: parts[0].offset]) if parts else 0
    cursor.beginEditBlock()
    for styled in parts:
        char_format, part = make_char_format(styled.formatting), styled.part
        cursor.setPosition(position)
        if isinstance(part, str):
            position += richtext.count_utf16_units(part)
        else:
            position += 1
            is_hidden = styled.offset in hidden_offsets
            char_format = richtext.make_pill_format(cursor, part, char_format, style.get_code_name(part), is_hidden)
        cursor.setPosition(position, QTextCursor.MoveMode.KeepAnchor)
        cursor.setCharFormat(char_format)
    cursor.endEditBlock()
