"""Laying out and painting one row of the grid."""

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil

from PySide6.QtCore import QPoint, QPointF, QRect, Qt
from PySide6.QtGui import (
    QAbstractTextDocumentLayout,
    QColor,
    QFont,
    QFontMetrics,
    QPainter,
    QPalette,
    QPen,
    QPixmap,
    QTextDocument,
)

from app.editing.formatting import find_hidden_offsets, resolve_formatting
from app.editing.segment_filter import SegmentFilter
from app.editing.tracked_changes import annotate_runs
from app.projects.preferences import Preferences
from app.ui.core.view_policy import UNRESTRICTED_POLICY
from app.ui.editing import marks
from app.ui.editing.row_context import (
    BADGE_WIDTH,
    CAPTION_HEIGHT,
    NO_CONTEXT,
    RowContext,
    paint_context,
    paint_cue_metrics,
)
from app.ui.editing.text_box import create_span_cursor
from app.ui.widgets import richtext
from app.ui.widgets.formatted_text import apply_formatting
from app.ui.widgets.theme import get_colours, get_text_font
from tm.records.segment import Segment, Side
from tm.text.edits import DiffKind, annotate_edits, diff_words
from tm.text.tagged import TaggedText

PADDING = 8
_GUTTER = 22
_HEADING_HEIGHT = 28
_ROW_CACHE_SIZE = 80
_MAX_PIXMAP_HEIGHT = 1000


@dataclass(slots=True)
class RowLayout:
    """A row's text documents and their rectangles, relative to its top left corner."""

    segment: Segment
    heading: str  # The document's name, above its first row.
    texts: list[QTextDocument]  # Source, target, and the changes if they are shown.
    rects: list[QRect]
    height: int
    context: RowContext
    cached_pixmap: tuple[object, QPixmap] | None = None  # The cache key and the pixmap.

    @property
    def source(self) -> QRect:
        return self.rects[0]

    @property
    def target(self) -> QRect:
        return self.rects[1]


class RowPainter:
    def __init__(self) -> None:
        self._row_cache: dict[object, RowLayout] = {}
        self.show_changes = False
        # Unless it is set, rows have no structure column and no formatting.
        self.get_context: Callable[[Segment], RowContext] | None = None
        self.view_policy = UNRESTRICTED_POLICY
        self.search_filter = SegmentFilter()
        self._width = self._digit_count = 1
        self.apply_preferences(Preferences())

    def apply_preferences(self, preferences: Preferences) -> None:
        self.preferences, self.font = preferences, get_text_font(preferences)
        self._line_height = QFontMetrics(self.font).height()
        self._row_cache.clear()

    def set_search_filter(self, search_filter: SegmentFilter) -> None:
        if search_filter.text or self.search_filter.text:
            self._row_cache.clear()
        self.search_filter = search_filter

    def resize(self, width: int, segment_count: int) -> None:
        size = width, max(len(str(segment_count)), 2)
        if size != (self._width, self._digit_count):
            self._width, self._digit_count = size
            self._row_cache.clear()

    def get_columns(self) -> tuple[int, int, int]:
        """Return the left edges of the source and target columns, and the column width."""
        left = 34 + 8 * self._digit_count + self._get_badge_width()
        available_width = max(self._width - left - marks.WIDTH - PADDING, 120)
        if self.preferences.source_above:
            return left, left, available_width
        width = (available_width - _GUTTER) // 2
        return left, left + width + _GUTTER, width

    def describe_row(self, segment: Segment) -> RowContext:
        return self.get_context(segment) if self.get_context else NO_CONTEXT

    def lay_out_row(
        self,
        segment: Segment,
        heading: str,
        context: RowContext,
        editor_documents: tuple[QTextDocument, QTextDocument] | None,
    ) -> RowLayout:
        """Lay out a row. For the current row, `editor_documents` are those of the two boxes."""
        segment = self.view_policy.mask_segment(segment)
        if editor_documents:
            return self._measure_row(segment, heading, context, list(editor_documents))
        key = segment.id, heading, self.show_changes
        row = self._row_cache.pop(key, None)
        if row is None or (row.segment is not segment and row.segment != segment) or row.context != context:
            if row and row.context == context and _get_source(row.segment) == _get_source(segment):
                source = row.texts[0]
            else:
                source = self._build_cell(segment.source, segment.languages.source, Side.SOURCE, context)
            target = self._build_cell(segment.target, segment.languages.target, Side.TARGET, context)
            row = self._measure_row(segment, heading, context, [source, target])
        self._row_cache[key] = row
        if len(self._row_cache) > _ROW_CACHE_SIZE:
            del self._row_cache[next(iter(self._row_cache))]
        return row

    def paint_row(
        self, painter: QPainter, row: RowLayout, number: int, is_current: bool, flags: marks.RowFlags
    ) -> None:
        """Paint `row`. Inactive rows use a cached pixmap, which is much faster than text."""
        scale = painter.device().devicePixelRatioF()
        if pixmap := None if is_current else self.render_row(row, number, flags, painter.font(), scale):
            painter.drawPixmap(0, 0, pixmap)
        else:
            self._draw_row(painter, row, number, is_current, flags)

    def render_row(
        self, row: RowLayout, number: int, flags: marks.RowFlags, font: QFont, scale: float
    ) -> QPixmap | None:
        """Return the cached pixmap of the inactive `row`, or None if the row is too high for one."""
        if row.height > _MAX_PIXMAP_HEIGHT:
            return None
        if row.cached_pixmap is None or row.cached_pixmap[0] != (number, flags, scale):
            pixmap = QPixmap(ceil(self._width * scale), ceil(row.height * scale))
            pixmap.setDevicePixelRatio(scale)
            pixmap.fill(QColor(get_colours().page))
            with QPainter(pixmap) as pixmap_painter:
                pixmap_painter.setFont(font)
                self._draw_row(pixmap_painter, row, number, False, flags)
            row.cached_pixmap = (number, flags, scale), pixmap
        return row.cached_pixmap[1]

    def paint_selection(self, painter: QPainter, row: RowLayout) -> None:
        """Tint a selected row, and mark it with a bar, so that colour is not the only cue."""
        top, tint = _HEADING_HEIGHT if row.heading else 0, QColor(get_colours().accent)
        painter.fillRect(0, top, 6, row.height - top - 1, tint)
        tint.setAlpha(40)
        painter.fillRect(0, top, self._width, row.height - top - 1, tint)

    def _get_badge_width(self) -> int:
        return BADGE_WIDTH if self.get_context else 0

    def _measure_row(
        self, segment: Segment, heading: str, context: RowContext, texts: list[QTextDocument]
    ) -> RowLayout:
        source_left, target_left, width = self.get_columns()
        if segment.tracked_runs:
            texts.append(self._build_document(annotate_runs(segment.tracked_runs), segment.languages.target))
        elif self.show_changes and segment.imported and segment.imported != segment.target:
            pieces = annotate_edits(segment.imported, diff_words(segment.imported, segment.target))
            texts.append(self._build_document(pieces, segment.languages.target))
        for text in texts:
            text.setLayoutEnabled(True)
        heights = [max(round(text.size().height()), self._line_height) for text in texts]
        top = PADDING + (_HEADING_HEIGHT if heading else 0) + (CAPTION_HEIGHT if context.has_caption_line else 0)
        rects = [QRect(source_left, top, width, heights[0])]
        if self.preferences.source_above:
            top += heights[0] + PADDING
        elif len(texts) == 2:
            heights[1] = max(heights)
        for height in heights[1:]:
            rects.append(QRect(target_left, top, width, height))
            top += height + PADDING
        return RowLayout(segment, heading, texts, rects, max(top, rects[0].bottom() + 1 + PADDING), context)

    def _build_cell(self, text: TaggedText, language: str, side: Side, context: RowContext) -> QTextDocument:
        document = self._build_document([(text, DiffKind.KEPT)], language)
        if (style := context.text_style) and not style.is_plain(text):
            parts = resolve_formatting(text, style)
            apply_formatting(document, parts, style, () if self.preferences.shows_tags else find_hidden_offsets(parts))
        for span in self.search_filter.find_spans(text, side):
            create_span_cursor(document, *span).mergeCharFormat(
                richtext.make_format(background=get_colours().highlight)
            )
        return document

    def _build_document(self, pieces: list[tuple[TaggedText, DiffKind]], language: str) -> QTextDocument:
        """Layout stays disabled until `_measure_row`, so that formatting causes no second one."""
        document = richtext.configure_document(QTextDocument(), self.font, self.preferences.whitespace)
        document.setLayoutEnabled(False)
        richtext.write_marked(richtext.clear_document(document, language), pieces, richtext.make_format())
        richtext.enable_glyph_cache(document)
        document.setTextWidth(self.get_columns()[2])
        return document

    def _draw_row(
        self, painter: QPainter, row: RowLayout, number: int, is_current: bool, flags: marks.RowFlags
    ) -> None:
        theme, segment, top = get_colours(), row.segment, _HEADING_HEIGHT if row.heading else 0
        if row.heading:
            painter.fillRect(0, 0, self._width, top, QColor(theme.window))
            painter.setPen(QColor(theme.muted))
            box = QRect(row.source.x(), 0, self._width, top)
            painter.drawText(box, Qt.AlignmentFlag.AlignVCenter, row.heading)
        if row.context.ends_paragraph:
            painter.fillRect(0, row.height - 1, self._width, 1, QColor(theme.line))
        else:
            painter.setPen(QPen(QColor(theme.line), 0, Qt.PenStyle.DashLine))
            painter.drawLine(row.source.x(), row.height - 1, row.target.right(), row.height - 1)
        if is_current:
            painter.fillRect(0, top, self._width, row.height - top - 1, QColor(theme.current_row))
            painter.fillRect(0, top, 3, row.height - top - 1, QColor(theme.accent))
            painter.setPen(QColor(theme.selection))
            painter.setBrush(QColor(theme.page))
            painter.drawRect(row.target.adjusted(-6, -4, 5, 2))
        is_muted = (segment.locked or self.preferences.source_above, segment.locked or segment.is_empty, True)
        for index in range(2 if is_current else 0, len(row.texts)):  # The boxes paint themselves.
            _draw_text(painter, row.texts[index], row.rects[index], theme.muted if is_muted[index] else theme.text)
        painter.setPen(QColor(theme.accent if is_current else theme.muted))
        box = QRect(0, row.source.y(), row.source.x() - 14 - self._get_badge_width(), self._line_height)
        painter.drawText(box, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter, str(number))
        if row.context.starts_paragraph:
            paint_context(painter, row.context, row.source, self._line_height, row.target.right() - row.source.x())
        if row.context.cue:
            paint_cue_metrics(painter, row.context.cue, row.source, row.target)
        corner = QPointF(self._width - marks.WIDTH, row.target.y() + (self._line_height - 16) // 2)
        marks.paint_marks(painter, corner, segment, flags)


def _get_source(segment: Segment) -> tuple[TaggedText, str]:
    return segment.source, segment.languages.source


def _draw_text(painter: QPainter, document: QTextDocument, box: QRect, colour: str) -> None:
    context = QAbstractTextDocumentLayout.PaintContext()
    palette = QPalette()
    palette.setColor(QPalette.ColorRole.Text, QColor(colour))
    context.palette = palette
    painter.translate(box.topLeft())
    document.documentLayout().draw(painter, context)
    painter.translate(QPoint() - box.topLeft())
