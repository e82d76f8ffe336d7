"""The preview's text view. It holds only an excerpt, which is replaced before scrolling reaches its edge."""

from dataclasses import dataclass
from typing import override

from PySide6.QtCore import QPoint, Qt, QTimer, Signal
from PySide6.QtGui import QMouseEvent, QResizeEvent, QShowEvent, QTextCursor
from PySide6.QtWidgets import QFrame, QTextEdit

from app.documents.preview import ExcerptBuilder
from app.ui.core.shell import Shell
from app.ui.preview.outlines import OutlineCache
from app.ui.preview.pictures import PictureCache
from app.ui.widgets import richtext
from app.ui.widgets.theme import get_colours, get_text_font
from tm.records.segment import Side
lazy from app.ui.preview.page import Page, PageOptions, SegmentSpan

_UPDATE_DELAY_MS = 15  # After the keystroke has been painted, and before the next one.
_THROTTLE_MS = 250  # The minimum interval between updates while typing.
_SCREENS_PER_SIDE = 1.6
_EDGE_SCREENS = 0.25


@dataclass(frozen=True, slots=True)
class _ScrollAnchor:
    """A segment's index in the project, and its y coordinate in the viewport."""

    index: int
    y: int


class PreviewView(QTextEdit):
    segment_clicked = Signal(int)  # The segment id.
    scrolled = Signal(int)  # The index of the segment in the middle of the viewport.

    def __init__(self, shell: Shell, outlines: OutlineCache) -> None:
        super().__init__(readOnly=True)
        self._context, self._grid, self._outlines = shell.context, shell.grid, outlines
        self._pictures = PictureCache(shell)
        self.page: Page | None = None
        self._indexes = range(0)  # Of the segments on the page.
        self._is_stale = self._should_follow = self._is_scrolling = False
        self.setAccessibleName("Document preview")
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setTextInteractionFlags(Qt.TextInteractionFlag.NoTextInteraction)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setAcceptDrops(False)
        self.viewport().setCursor(Qt.CursorShape.PointingHandCursor)
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.update_page)
        self._throttle_timer = QTimer(self, singleShot=True, interval=_THROTTLE_MS)
        self.verticalScrollBar().valueChanged.connect(self._on_scrolled)
        context = shell.context
        context.segment_entered.connect(self._schedule_following)
        self._grid.target.input_handled.connect(self._on_input_handled)
        for signal in (context.preferences_changed, outlines.outline_loaded, self._pictures.pictures_loaded):
            signal.connect(self._schedule_rebuild)
        context.segments_changed.connect(self._schedule_throttled_update)
        context.segments_reordered.connect(self._discard_page)
        context.project_closed.connect(self._discard_page)
        outlines.original_replaced.connect(self._pictures.clear_images)

    def update_page(self) -> None:
        """Apply the changes since the last call."""
        if not (self.isVisible() and self._context.has_project and (current := self._context.session.current)):
            return
        self._throttle_timer.start()
        should_follow, self._should_follow = self._should_follow, False
        cache = self._context.session.cache
        index = cache.get_number(current.id) - 1
        if self.page is None or (should_follow and index not in self._indexes):
            self._build_page(_ScrollAnchor(index, self.viewport().height() // 3))
        elif self._is_stale or self.page.update_segments(cache.__getitem__):
            self._build_page(self._get_anchor())
        else:
            self._highlight_current_segment()
        if should_follow:
            self._scroll_to_caret()

    def scroll_to_index(self, index: int) -> None:
        """Show the segment at `index` in the project in the middle of the viewport."""
        if self.page:
            self._should_follow = False
            self._build_page(_ScrollAnchor(index, self.viewport().height() // (2 if index else 1)))

    @override
    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._is_stale = True
        self._schedule_following()

    @override
    def resizeEvent(self, event: QResizeEvent) -> None:
        self._is_scrolling = True
        super().resizeEvent(event)
        self._is_scrolling = False
        self._is_stale = True
        self._schedule_following()

    @override
    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() is not Qt.MouseButton.LeftButton or self.page is None:
            return
        cursor = self.cursorForPosition(event.position().toPoint())
        # A click on a list marker or a label belongs to the text after it.
        block_end = cursor.block().position() + cursor.block().length() - 1
        spans = (span for span in self.page.spans if span.end > cursor.position() or span.end == block_end)
        if span := next(spans, None) or self.page.find_span_at(cursor.position()):
            self.segment_clicked.emit(span.segment.id)

    def _schedule_update(self) -> None:
        if self.isVisible() and not 0 <= self._timer.remainingTime() <= _UPDATE_DELAY_MS:
            self._timer.start(_UPDATE_DELAY_MS)

    def _schedule_throttled_update(self) -> None:
        if self.isVisible() and not self._timer.isActive():
            self._timer.start(max(self._throttle_timer.remainingTime(), _UPDATE_DELAY_MS))

    def _on_input_handled(self) -> None:
        self._should_follow = True
        self._schedule_throttled_update()

    def _schedule_following(self) -> None:
        self._should_follow = True
        self._schedule_update()

    def _schedule_rebuild(self) -> None:
        self._is_stale = True
        self._schedule_update()

    def _discard_page(self) -> None:
        old_page, self.page = self.page, None
        if old_page:
            self.setExtraSelections([])
            old_page.document.clear()
        self._schedule_following()

    def _build_page(self, anchor: _ScrollAnchor) -> None:
        session, preferences, viewport = self._context.session, self._context.preferences, self.viewport()
        font = get_text_font(preferences)
        font.setPointSizeF(0.9 * font.pointSizeF())
        builder = ExcerptBuilder(session.cache, self._outlines.get_outline)
        line_length = max(round(viewport.width() / (0.62 * font.pointSizeF())), 10)
        line_count = round(_SCREENS_PER_SIDE * viewport.height() / (1.7 * font.pointSizeF())) + 4
        self._indexes = builder.select_range(anchor.index, line_length, line_count)
        side = preferences.preview_side
        options = PageOptions(side, font, viewport.width(), session.documents, self._pictures.get_image)
        languages = session.cache.get_at(anchor.index).languages
        language = languages.target if side is Side.TARGET else languages.source
        old_document, self._is_scrolling, self._is_stale = self.document(), True, False
        is_owned = old_document.parent() is self
        self.page = page = Page(builder.list_paragraphs(self._indexes), options, language)
        self.setExtraSelections([])
        page.document.setParent(self)
        self.setDocument(page.document)
        if is_owned:
            old_document.deleteLater()
        # This completes the layout, which Qt would otherwise continue while scrolling.
        page_height = round(page.document.size().height())
        scroll_bar = self.verticalScrollBar()
        scroll_bar.setRange(0, max(page_height - viewport.height(), 0))
        if span := page.find_span(session.cache.order[anchor.index]):
            scroll_bar.setValue(scroll_bar.value() + self._get_y(span.start) - anchor.y)
        self._is_scrolling = False
        self._highlight_current_segment()
        self._pictures.release_images(page.picture_keys)
        self._pictures.load_missing_images()
        self.scrolled.emit(self._get_anchor().index)

    def _get_anchor(self) -> _ScrollAnchor:
        """Return the last segment that starts above the middle of the viewport."""
        assert self.page is not None
        position = self.cursorForPosition(QPoint(0, self.viewport().height() // 2)).position()
        spans = [span for span in self.page.spans if not span.is_repetition]
        span = next((span for span in reversed(spans) if span.start <= position), spans[0])
        return _ScrollAnchor(self._context.session.cache.get_number(span.segment.id) - 1, self._get_y(span.start))

    def _get_y(self, position: int) -> int:
        cursor = QTextCursor(self.document())
        cursor.setPosition(position)
        return self.cursorRect(cursor).top()

    def _find_current_span(self) -> SegmentSpan | None:
        current = self._context.session.current
        return self.page.find_span(current.id) if self.page and current else None

    def _highlight_current_segment(self) -> None:
        selections = []
        if span := self._find_current_span():
            cursor = QTextCursor(self.document())
            cursor.setPosition(span.start)
            cursor.setPosition(span.end, QTextCursor.MoveMode.KeepAnchor)
            selection = QTextEdit.ExtraSelection()
            selection.cursor, selection.format = cursor, richtext.make_format(background=get_colours().highlight)
            selections.append(selection)
        self.setExtraSelections(selections)

    def _scroll_to_caret(self) -> None:
        if span := self._find_current_span():
            box, height = self._grid.target, self.viewport().height()
            y = self._get_y(span.start + (span.end - span.start) * box.caret // max(len(box.text), 1))
            if not 0 <= y <= height * 3 // 4:
                self.verticalScrollBar().setValue(self.verticalScrollBar().value() + y - height // 3)

    def _on_scrolled(self, value: int) -> None:
        if self._is_scrolling or self.page is None:
            return
        self._should_follow = False  # A pending update must not undo the user's scrolling.
        margin, anchor = _EDGE_SCREENS * self.viewport().height(), self._get_anchor()
        needs_earlier = value < margin and self._indexes.start > 0
        needs_later = self.verticalScrollBar().maximum() - value < margin
        if needs_earlier or (needs_later and self._indexes.stop < len(self._context.session.cache)):
            self._schedule_rebuild()
        self.scrolled.emit(anchor.index)
