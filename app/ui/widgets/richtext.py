"""Tagged text in Qt's documents: tags as pills, and offsets between code points and UTF-16."""

from collections.abc import Iterable
from functools import cache, lru_cache
from typing import override

from PySide6.QtCore import QPointF, QRect, QRectF, QSize, QSizeF, Qt, QUrl
from PySide6.QtGui import (
    QColor,
    QFont,
    QFontMetricsF,
    QPainter,
    QPixmap,
    QPixmapCache,
    QPolygonF,
    QPyTextObject,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextFormat,
    QTextOption,
)

from app.formats.formatting import get_code_name
from app.ui.widgets.theme import get_colours
from tm.text.edits import DiffKind
from tm.text.languages import is_right_to_left
from tm.text.tagged import EMPTY, Code, CodeKind, Part, TaggedText

OBJECT_CHARACTER = "\ufffc"

_PILL = QTextFormat.ObjectTypes.UserObject.value + 1
_CODE = QTextFormat.Property.UserProperty.value + 1  # The serialised `Code`.
_KIND, _TEXT = _CODE + 1, _CODE + 2  # A pill with no text is hidden.
_IMAGE = QTextFormat.ObjectTypes.ImageObject.value
_SCALE_PROPERTY = "pill_scale"
_MAX_DRAWN_PILLS = 60  # Each costs about 0.1 ms per keystroke.
_MAX_NAME_LENGTH = 16
_LINE_SPACING = 4  # Pixels.

# Qt would treat these as paragraph or frame breaks. 1:1 substitutes preserve the offsets.
_SUBSTITUTES = str.maketrans({"\r": "␍", "\u2029": "¶", "\u2028": "␤", "\ufdd0": "�", "\ufdd1": "�"})
_LINE_BREAKS = str.maketrans({"\u2029": "\n", "\u2028": "\n"})


class _PillRenderer(QPyTextObject):
    """Draws paired tags as arrows that point inwards, and standalone tags as rounded boxes."""

    @override
    def intrinsicSize(self, doc: QTextDocument, position: int, format: QTextFormat) -> QSizeF:
        return _measure_pill(format.stringProperty(_TEXT), doc.defaultFont())

    @override
    def drawObject(
        self, painter: QPainter, rect: QRectF | QRect, doc: QTextDocument, position: int, format: QTextFormat
    ) -> None:
        if text := format.stringProperty(_TEXT):
            box = QRectF(rect).adjusted(0, 1, 0, 0.6 * QFontMetricsF(doc.defaultFont()).descent())
            _draw_pill(painter, box, text, format.stringProperty(_KIND), doc.defaultFont(), _is_rtl(doc, position))


def _is_rtl(document: QTextDocument, position: int) -> bool:
    return document.findBlock(position).textDirection() is Qt.LayoutDirection.RightToLeft


def _draw_pill(painter: QPainter, rect: QRectF, text: str, kind: str, text_font: QFont, is_rtl: bool) -> None:
    box, font = rect.adjusted(1.5, 0, -1.5, 0), QFont(text_font)
    painter.save()
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(QColor(get_colours().pill))
    if kind == CodeKind.STANDALONE:
        painter.drawRoundedRect(box, box.height() / 2.5, box.height() / 2.5)
    else:
        box = _draw_arrow(painter, box, points_right=(kind == CodeKind.OPEN) != is_rtl)
    font.setPointSizeF(0.75 * font.pointSizeF())
    painter.setFont(font)
    painter.setPen(QColor(get_colours().text))
    painter.drawText(box, Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextSingleLine, text)
    painter.restore()


def set_pill_rasterisation(document: QTextDocument, code_count: int, scale: float) -> None:
    """If `code_count` is large, make the pills that are written from now on images at the pixel ratio `scale`.

    Qt lays out and paints images without calling Python, ten times as fast, but they suit only one screen.
    """
    document.setProperty(_SCALE_PROPERTY, scale if code_count > _MAX_DRAWN_PILLS else 0)


def _convert_to_image(pill: QTextCharFormat, cursor: QTextCursor, scale: float) -> None:
    document, text, kind = cursor.document(), pill.stringProperty(_TEXT), pill.stringProperty(_KIND)
    font, is_rtl = document.defaultFont(), _is_rtl(document, cursor.position())
    size = _measure_pill(text, font).toSize()
    # In Qt's resource scheme, so that Qt looks for no "@2x" file on disk.
    name = f":/pills/{hash((text, kind, font, is_rtl, scale, get_colours())):x}"
    pill.setObjectType(_IMAGE)
    pill.setProperty(QTextFormat.Property.ImageName, name)
    pill.setProperty(QTextFormat.Property.ImageWidth, float(size.width()))
    pill.setProperty(QTextFormat.Property.ImageHeight, float(size.height()))
    pixmap = QPixmap()
    if not QPixmapCache.find(name, pixmap):
        pixmap = QPixmap((size * scale).expandedTo(QSize(1, 1)))
        pixmap.setDevicePixelRatio(scale)
        pixmap.fill(Qt.GlobalColor.transparent)
        if text:
            with QPainter(pixmap) as painter:
                _draw_pill(painter, QRectF(QPointF(), size), text, kind, font, is_rtl)
        QPixmapCache.insert(name, pixmap)
    document.addResource(QTextDocument.ResourceType.ImageResource, QUrl(f"qrc{name}"), pixmap)


@lru_cache(maxsize=2048)  # Qt requests each pill's size about ten times per keystroke.
def _measure_pill(text: str, font: QFont) -> QSizeF:
    metrics = QFontMetricsF(font)
    width = round(0.8 * metrics.horizontalAdvance(text) + 0.72 * metrics.height()) if text else 0
    return QSizeF(width, metrics.ascent() - 1)  # The caret takes its height from a hidden pill too.


def _draw_arrow(painter: QPainter, box: QRectF, points_right: bool) -> QRectF:
    """Draw an arrow in `box`, and return the rectangle of its body."""
    tail, tip = (box.left(), box.right()) if points_right else (box.right(), box.left())
    head_base = tip + (-0.33 if points_right else 0.33) * box.height()
    top, middle, bottom = box.top(), box.center().y(), box.bottom()
    corners = [(tail, top), (head_base, top), (tip, middle), (head_base, bottom), (tail, bottom)]
    painter.drawPolygon(QPolygonF([QPointF(x, y) for x, y in corners]))
    return QRectF(QPointF(tail, top), QPointF((2 * head_base + tip) / 3, bottom)).normalized()


@cache
def _get_pill_renderer() -> _PillRenderer:
    return _PillRenderer()  # Cached: Qt drops a handler that Python does not reference.


def configure_document(document: QTextDocument, font: QFont, whitespace: bool = False) -> QTextDocument:
    """Configure `document` for tagged text, and return it."""
    document.setUndoRedoEnabled(False)
    document.setDocumentMargin(0)
    document.setDefaultFont(font)
    option = QTextOption()
    option.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
    option.setTabStopDistance(32)
    if whitespace:
        option.setFlags(QTextOption.Flag.ShowTabsAndSpaces | QTextOption.Flag.ShowLineAndParagraphSeparators)
    document.setDefaultTextOption(option)
    document.documentLayout().registerHandler(_PILL, _get_pill_renderer())
    return document


def make_block_format(language: str) -> QTextBlockFormat:
    """Return a block format whose direction comes from `language`, not from the content."""
    block = QTextBlockFormat()
    if language:  # Otherwise Qt uses the first letter's direction.
        direction = Qt.LayoutDirection
        block.setLayoutDirection(direction.RightToLeft if is_right_to_left(language) else direction.LeftToRight)
    block.setLineHeight(_LINE_SPACING, QTextBlockFormat.LineHeightTypes.LineDistanceHeight.value)
    return block


def make_format(colour: str = "", background: str = "", bold: bool = False) -> QTextCharFormat:
    format = QTextCharFormat()
    if colour:
        format.setForeground(QColor(colour))
    if background:
        format.setBackground(QColor(background))
    if bold:
        format.setFontWeight(QFont.Weight.DemiBold)
    return format


def write_text(cursor: QTextCursor, text: TaggedText, format: QTextCharFormat | None = None) -> None:
    """Insert `text` at `cursor`, without interpreting any markup."""
    format = format or QTextCharFormat()
    cursor.beginEditBlock()  # Else the paragraph is laid out again for each part.
    for part in text.parts:
        if isinstance(part, str):
            cursor.insertText(part.translate(_SUBSTITUTES).replace("\n", "\u2028"), format)
        else:
            cursor.insertText(OBJECT_CHARACTER, make_pill_format(cursor, part, format, get_code_name(part)))
    cursor.endEditBlock()


def make_pill_format(
    cursor: QTextCursor, code: Code, format: QTextCharFormat, name: str, is_hidden: bool = False
) -> QTextCharFormat:
    """Return `format` for the pill of `code` at `cursor`. It shows the number and, unless it closes a pair, `name`."""
    name = name if len(name) <= _MAX_NAME_LENGTH else f"{name[: _MAX_NAME_LENGTH - 1]}…"
    text = f"{code.id} {name}" if name and code.kind is not CodeKind.CLOSE else str(code.id)
    pill = QTextCharFormat(format)
    pill.setObjectType(_PILL)
    pill.setProperty(_CODE, _serialise_code(code))
    pill.setProperty(_KIND, code.kind.value)
    pill.setProperty(_TEXT, "" if is_hidden else text)
    if scale := cursor.document().property(_SCALE_PROPERTY):
        _convert_to_image(pill, cursor, scale)
    return pill


def write_marked(cursor: QTextCursor, pieces: Iterable[tuple[TaggedText, DiffKind]], format: QTextCharFormat) -> None:
    """Insert tracked changes: removed text struck out, added text underlined."""
    previous = DiffKind.KEPT
    for text, mark in pieces:
        if (previous, mark) == (DiffKind.REMOVED, DiffKind.ADDED):
            cursor.insertText("\u2009", format)  # Else 5 replaced by 3 would read as 53.
        piece_format, previous = QTextCharFormat(format), mark
        if mark is DiffKind.REMOVED:
            piece_format.setBackground(QColor(get_colours().removed))
            piece_format.setFontStrikeOut(True)
        elif mark is DiffKind.ADDED:
            piece_format.merge(make_format(get_colours().text, get_colours().added))
            piece_format.setFontUnderline(True)
        write_text(cursor, text, piece_format)


def clear_document(document: QTextDocument, language: str) -> QTextCursor:
    """Clear `document`, and return a cursor for writing text in `language`."""
    cursor = QTextCursor(document)
    cursor.select(QTextCursor.SelectionType.Document)
    cursor.removeSelectedText()
    cursor.setBlockFormat(make_block_format(language))
    return cursor


def enable_glyph_cache(document: QTextDocument) -> None:
    """Keep the shaped text of the present blocks. Otherwise Qt shapes it again for each paint and caret query."""
    block = document.firstBlock()
    while block.isValid():
        block.layout().setCacheEnabled(True)
        block = block.next()


def read_text(document: QTextDocument, previous: TaggedText = EMPTY) -> TaggedText:
    """Return the tagged text. Text typed beside a pill inherits its properties, not its type.

    `previous` is the text before an edit that inserted no code. If none was removed, no format needs reading.
    """
    runs = document.toRawText().translate(_LINE_BREAKS).split(OBJECT_CHARACTER)
    if len(codes := previous.codes) == len(runs) - 1 and OBJECT_CHARACTER not in previous.plain:
        return TaggedText.from_parts([runs[0], *[*pair for pair in zip(codes, runs[1:], strict=True)]])
    parts: list[Part] = [runs[0]]
    cursor, position = QTextCursor(document), count_utf16_units(runs[0])
    for run in runs[1:]:
        cursor.setPosition(position + 1)
        parts += [get_code(cursor.charFormat()) or OBJECT_CHARACTER, run]
        position += 1 + count_utf16_units(run)
    return TaggedText.from_parts(parts)


def get_code(format: QTextFormat) -> Code | None:
    return _deserialise_code(format.stringProperty(_CODE)) if format.objectType() in (_PILL, _IMAGE) else None


@lru_cache(maxsize=4096)
def _serialise_code(code: Code) -> str:
    packed = TaggedText.of(code).pack()
    return packed.decode() if isinstance(packed, bytes) else packed


@lru_cache(maxsize=4096)
def _deserialise_code(data: str) -> Code:
    return TaggedText.unpack(data.encode()).codes[0]


def count_utf16_units(text: str) -> int:
    return len(text) if text.isascii() else len(text.encode("utf-16-le", "surrogatepass")) // 2


def utf16_to_offset(text: str, position: int) -> int:
    """Convert `position` in UTF-16 code units to an offset in code points."""
    if text.isascii():
        return position
    units = text.encode("utf-16-le", "surrogatepass")[: 2 * position]
    return len(units.decode("utf-16-le", "surrogatepass"))
