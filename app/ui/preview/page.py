"""Writes an excerpt of a project into a Qt document. No text is ever parsed as markup."""

from bisect import bisect_right
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from PySide6.QtCore import QSize, Qt, QUrl
from PySide6.QtGui import (
    QColor,
    QFont,
    QImage,
    QTextBlockFormat,
    QTextCharFormat,
    QTextCursor,
    QTextDocument,
    QTextImageFormat,
    QTextLength,
    QTextTableFormat,
)

from app.documents.preview import Paragraph
from app.editing.formatting import TextStyle, resolve_formatting
from app.formats.blocks import Block, Picture
from app.formats.formatting import Formatting, get_code_name
from app.formats.passages import get_separator
from app.formats.structure import BlockKind, CellPosition, Structure
from app.ui.widgets import richtext
from app.ui.widgets.formatted_text import make_char_format
from app.ui.widgets.theme import get_colours
from tm.records.project import Document
from tm.records.segment import Segment, Side
from tm.text.languages import is_right_to_left
from tm.text.tagged import Code, CodeKind, TaggedText

MARGIN = 14
_INDENT = 20
_HEADING_SCALES = {1: 1.6, 2: 1.35, 3: 1.15}
_MAX_COLUMNS = 24
_MAX_TABLE_DEPTH = 4
_MAX_FIXED_TEXT_LENGTH = 4000
_MAX_PICTURES = 50  # In one paragraph.
_PAGE_TEXT_WIDTH = 620  # Pixels of an A4 or Letter page, against which pictures are scaled.
_BODY_KINDS = frozenset({
    BlockKind.PARAGRAPH, BlockKind.HEADING, BlockKind.LIST_ITEM, BlockKind.CELL, BlockKind.QUOTE, BlockKind.CODE,
    BlockKind.CAPTION,
})  # fmt: skip


@dataclass(frozen=True, slots=True)
class PageOptions:
    side: Side
    font: QFont
    width: int
    documents: Mapping[int, Document]
    get_image: Callable[[int, str], QImage | None]  # Takes a document id and a picture's source.


@dataclass(slots=True)
class SegmentSpan:
    """Where a segment is displayed, in document positions."""

    segment: Segment
    block: Block
    start: int
    end: int
    char_format: QTextCharFormat
    max_width: int
    is_repetition: bool
    is_last: bool  # In its paragraph.


class Page:
    def __init__(self, paragraphs: Sequence[Paragraph], options: PageOptions, language: str) -> None:
        """`language` sets the direction of paragraphs without segments."""
        self._options, self._language = options, language
        self.document = richtext.configure_document(QTextDocument(), options.font)
        self.document.setLayoutEnabled(False)
        self.document.setDocumentMargin(MARGIN)
        self.spans: list[SegmentSpan] = []  # In document order.
        self.picture_keys: set[tuple[int, str]] = set()
        self._cursor, self._is_block_empty = QTextCursor(self.document), True
        self._last_heading, self._last_kind = (0, ""), BlockKind.PARAGRAPH
        self._cursor.beginEditBlock()
        self._write_paragraphs(paragraphs, 0, options.width - 2 * MARGIN)
        self._cursor.endEditBlock()
        self.document.setLayoutEnabled(True)

    def find_span(self, segment_id: int) -> SegmentSpan | None:
        spans = [span for span in self.spans if span.segment.id == segment_id]
        return min(spans, key=lambda span: span.is_repetition, default=None)

    def find_span_at(self, position: int) -> SegmentSpan | None:
        """Return the last span that starts at or before `position`, or else the first."""
        index = bisect_right(self.spans, position, key=lambda span: span.start)
        return self.spans[max(index - 1, 0)] if self.spans else None

    def update_segments(self, get_segment: Callable[[int], Segment]) -> bool:
        """Rewrite the segments whose target has changed. Return whether a paragraph's direction may be outdated."""
        shift, is_outdated = 0, False
        for span in self.spans:
            span.start, span.end, segment = span.start + shift, span.end + shift, get_segment(span.segment.id)
            if segment is span.segment or self._options.side is Side.SOURCE:
                continue
            is_mirrored = is_right_to_left(segment.languages.source) != is_right_to_left(segment.languages.target)
            is_outdated |= is_mirrored and segment.is_empty != span.segment.is_empty
            span.segment, cursor = segment, QTextCursor(self.document)
            cursor.setPosition(span.start)
            cursor.setPosition(span.end, QTextCursor.MoveMode.KeepAnchor)
            cursor.beginEditBlock()
            cursor.removeSelectedText()
            self._write_segment(cursor, span)
            cursor.endEditBlock()
            shift, span.end = shift + cursor.position() - span.end, cursor.position()
        return is_outdated

    def _write_paragraphs(self, paragraphs: Sequence[Paragraph], depth: int, width: int) -> None:
        """Write `paragraphs`, which are inside `depth` tables."""

        def get_group(paragraph: Paragraph) -> tuple[int, str | None]:
            cells = paragraph.block.structure.cells
            return paragraph.document_id, cells[depth].table if depth < min(len(cells), _MAX_TABLE_DEPTH) else None

        for (_, table), group in groupby(paragraphs, get_group):
            members = list(group)
            if table is not None:
                self._write_heading(members[0])
                self._write_table(members, depth, width)
            for paragraph in members if table is None else ():
                self._write_heading(paragraph)
                self._write_paragraph(paragraph, width)

    def _write_heading(self, paragraph: Paragraph) -> None:
        """Write the name of the file, slide or sheet if `paragraph` is in another than the previous one."""
        document_id, section = paragraph.document_id, paragraph.block.structure.section
        if document_id == self._last_heading[0] and section in ("", self._last_heading[1]):
            return
        block_format = richtext.make_block_format("")
        block_format.setBackground(QColor(get_colours().window))
        block_format.setTopMargin(14 if self._last_heading[0] else 0)
        block_format.setBottomMargin(6)
        self._last_heading, self._last_kind = (document_id, section), BlockKind.PARAGRAPH
        self._start_block(block_format)
        title = " – ".join(filter(None, (self._options.documents[document_id].name, section)))
        richtext.write_text(self._cursor, TaggedText.of(f" {title}"), self._make_label_format())

    def _write_table(self, paragraphs: list[Paragraph], depth: int, width: int) -> None:
        cells: dict[CellPosition, list[Paragraph]] = {}
        for paragraph in paragraphs:
            cells.setdefault(paragraph.block.structure.cells[depth], []).append(paragraph)
        # Rows and columns in which no cell starts are left out.
        rows, columns = sorted({cell.row for cell in cells}), sorted({cell.column for cell in cells})
        if len(columns) > _MAX_COLUMNS:  # Too narrow to read, so list the cells instead.
            self._write_paragraphs(paragraphs, _MAX_TABLE_DEPTH, width)
            return
        table = self._cursor.insertTable(len(rows), len(columns), self._make_table_format())
        for cell in sorted(cells, key=lambda cell: (cell.row, cell.column)):
            row, column = bisect_right(rows, cell.row) - 1, columns.index(cell.column)
            column_span = bisect_right(columns, cell.column + cell.column_span - 1) - column
            if column_span > 1:
                table.mergeCells(row, column, 1, column_span)
            table_cell = table.cellAt(row, column)
            self._cursor.setPosition(table_cell.lastPosition())
            self._is_block_empty = table_cell.firstPosition() == table_cell.lastPosition()
            self._write_paragraphs(cells[cell], depth + 1, max(width * column_span // len(columns) - 12, 16))
        self._cursor.setPosition(table.lastPosition() + 1)
        self._is_block_empty = True

    def _make_table_format(self) -> QTextTableFormat:
        table_format = QTextTableFormat()
        table_format.setBorder(1)
        table_format.setBorderCollapse(True)
        table_format.setBorderBrush(QColor(get_colours().muted))
        table_format.setCellPadding(4)
        table_format.setTopMargin(4)
        table_format.setBottomMargin(8)
        table_format.setWidth(QTextLength(QTextLength.Type.PercentageLength, 100))
        table_format.setBorderStyle(QTextTableFormat.BorderStyle.BorderStyle_Solid)
        return table_format

    def _write_paragraph(self, paragraph: Paragraph, width: int) -> None:
        block, structure, cursor = paragraph.block, paragraph.block.structure, self._cursor
        language = self._language
        for segment, _ in paragraph.segments:  # As in the export, one target sets the paragraph's direction.
            language = segment.languages.source
            if self._options.side is Side.TARGET and not segment.is_empty:
                language = segment.languages.target
                break
        self._write_label(structure, language)
        self._start_block(_make_block_format(structure, language))
        char_format = self._make_base_format(structure)
        if structure.name and structure.kind not in (BlockKind.CELL, BlockKind.KEY, BlockKind.SUBTITLE):
            richtext.write_text(cursor, TaggedText.of(f"{structure.name}\u2002"), char_format)
        for index, (segment, segment_block) in enumerate(paragraph.segments, 1):
            is_last, start = index == len(paragraph.segments), cursor.position()
            is_repetition = paragraph.is_repetition
            span = SegmentSpan(segment, segment_block, start, start, char_format, width, is_repetition, is_last)
            self._write_segment(cursor, span)
            span.end = cursor.position()
            self.spans.append(span)
        if not paragraph.segments:
            text = block.text[:_MAX_FIXED_TEXT_LENGTH] + "…" * (len(block.text) > _MAX_FIXED_TEXT_LENGTH)
            richtext.write_text(cursor, TaggedText.of(text), char_format)
        for picture in block.pictures[:_MAX_PICTURES]:
            self._write_picture(cursor, picture, paragraph.document_id, width)

    def _write_label(self, structure: Structure, language: str) -> None:
        """Name a key or subtitle, or the first of a run of paragraphs outside the body, such as footnotes."""
        is_named = structure.kind in (BlockKind.KEY, BlockKind.SUBTITLE)
        is_new_kind = structure.kind is not self._last_kind and structure.kind not in _BODY_KINDS
        self._last_kind = structure.kind
        if label := structure.name if is_named else structure.kind.capitalize() * is_new_kind:
            block_format = richtext.make_block_format(language)
            block_format.setTopMargin(8)
            self._start_block(block_format)
            # The isolate keeps a time code in order in a right-to-left paragraph.
            richtext.write_text(self._cursor, TaggedText.of(f"\u2066{label}\u2069"), self._make_label_format())

    def _write_segment(self, cursor: QTextCursor, span: SegmentSpan) -> None:
        segment, base_format = span.segment, span.char_format
        text, trail = segment.source, segment.anchor.trail
        if self._options.side is Side.TARGET and segment.is_empty:
            base_format = QTextCharFormat(base_format)
            base_format.setForeground(QColor(get_colours().muted))
        elif self._options.side is Side.TARGET:
            text, trail = segment.target, get_separator(segment)
        style = TextStyle.for_segment(segment, span.block)
        # XLIFF does not include the spaces between the segments of a unit in any passage.
        needs_space = not (span.is_last or trail) and segment.anchor.paragraph and not text.plain[-1:].isspace()
        lead = segment.anchor.lead.map_codes(lambda code: code if code.kind is CodeKind.STANDALONE else None)
        for styled in resolve_formatting(lead + text + (TaggedText.of(" ") if needs_space else trail), style):
            char_format = make_char_format(styled.formatting, base_format) if styled.formatting else base_format
            if isinstance(styled.part, str):
                richtext.write_text(cursor, TaggedText.of(styled.part), char_format)
            elif styled.part.kind is not CodeKind.CLOSE:
                self._write_code(cursor, styled.part, style, span, char_format)

    def _write_code(
        self, cursor: QTextCursor, code: Code, style: TextStyle, span: SegmentSpan, char_format: QTextCharFormat
    ) -> None:
        code_style, name = style.get_code_style(code), get_code_name(code)
        if code_style.picture:
            self._write_picture(cursor, code_style.picture, span.segment.document_id, span.max_width)
        elif name in ("footnote", "endnote"):
            note_format = make_char_format(Formatting.SUPERSCRIPT, char_format)
            richtext.write_text(cursor, TaggedText.of(code_style.text or "*"), note_format)
        elif code_style.text or name == "line break":
            richtext.write_text(cursor, TaggedText.of(code_style.text or "\n"), char_format)
        elif code.kind is CodeKind.STANDALONE and (code.id not in style.codes or name in ("field", "number", "symbol")):
            richtext.write_text(cursor, TaggedText.of(code), char_format)  # Its content is unknown.

    def _write_picture(self, cursor: QTextCursor, picture: Picture, document_id: int, max_width: int) -> None:
        image = self._options.get_image(document_id, picture.source) if picture.is_embedded else None
        if image is None or image.isNull():
            label = "Picture" if picture.is_embedded or not picture.source else f"Picture: {picture.source[:60]}"
            richtext.write_text(cursor, TaggedText.of(f" [{label}] "), self._make_label_format())
            return
        self.picture_keys.add((document_id, picture.source))
        size = QSize(picture.width, picture.height) if picture.width and picture.height else image.size()
        size *= min(self._options.width / _PAGE_TEXT_WIDTH, 1)
        size.scale(size.boundedTo(QSize(max_width, _PAGE_TEXT_WIDTH)), Qt.AspectRatioMode.KeepAspectRatio)
        name = f"picture:{image.cacheKey()}"
        self.document.addResource(QTextDocument.ResourceType.ImageResource.value, QUrl(name), image)
        image_format = QTextImageFormat()
        image_format.setName(name)
        image_format.setWidth(max(size.width(), 1))
        image_format.setHeight(max(size.height(), 1))
        cursor.insertImage(image_format)

    def _start_block(self, block_format: QTextBlockFormat) -> None:
        if self._is_block_empty:
            self._cursor.setBlockFormat(block_format)
        else:
            self._cursor.insertBlock(block_format, QTextCharFormat())
        self._is_block_empty = False

    def _make_base_format(self, structure: Structure) -> QTextCharFormat:
        char_format, scale = QTextCharFormat(), 1.0 if structure.kind in _BODY_KINDS else 0.92
        if structure.kind is BlockKind.HEADING:
            char_format.setFontWeight(QFont.Weight.Bold)
            scale = _HEADING_SCALES.get(structure.level or 2, 1.0)
        elif structure.kind is BlockKind.CODE:
            char_format.setFontFamilies(["monospace", "Menlo", "Consolas"])
        char_format.setFontPointSize(scale * self._options.font.pointSizeF())
        return char_format

    def _make_label_format(self) -> QTextCharFormat:
        char_format = richtext.make_format(get_colours().muted)
        char_format.setFontPointSize(0.8 * self._options.font.pointSizeF())
        return char_format


def _make_block_format(structure: Structure, language: str) -> QTextBlockFormat:
    block_format = richtext.make_block_format(language)
    block_format.setLineHeight(0, QTextBlockFormat.LineHeightTypes.SingleHeight.value)
    is_compact = structure.cells or structure.kind is BlockKind.LIST_ITEM
    block_format.setBottomMargin(2 if is_compact else 7)
    block_format.setTopMargin(10 if structure.kind is BlockKind.HEADING and not structure.cells else 0)
    level = max(structure.level, 1) if structure.kind is BlockKind.LIST_ITEM else int(structure.kind is BlockKind.QUOTE)
    is_right_to_left = block_format.layoutDirection() is Qt.LayoutDirection.RightToLeft
    (block_format.setRightMargin if is_right_to_left else block_format.setLeftMargin)(level * _INDENT)
    if structure.kind is BlockKind.LIST_ITEM and structure.name:
        block_format.setTextIndent(-0.7 * _INDENT)
    if structure.alignment:
        is_centred = structure.alignment == "center"
        block_format.setAlignment(Qt.AlignmentFlag.AlignHCenter if is_centred else Qt.AlignmentFlag.AlignTrailing)
    return block_format
