"""The segment grid. Only visible rows are laid out, so its cost is independent of size."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence, Set
from dataclasses import replace
from typing import override

from PySide6.QtCore import QEvent, QPoint, QRect, Qt, QTimer, Signal
from PySide6.QtGui import (
    QColor,
    QContextMenuEvent,
    QHelpEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPalette,
    QResizeEvent,
    QShowEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QAbstractScrollArea, QFrame, QToolTip

from app.editing.commands import find_missing_codes
from app.editing.segment_filter import SegmentFilter
from app.editing.session import EditSession
from app.projects.preferences import Preferences
from app.ui.editing import marks
from app.ui.editing.boxes import RowBox, TargetBox
from app.ui.editing.rows import PADDING, RowLayout, RowPainter
from app.ui.editing.text_box import Highlight, HighlightKind
from app.ui.widgets import richtext
from app.ui.widgets.forms import to_tooltip
from app.ui.widgets.theme import get_colours
from tm.records.segment import Segment, Side

_OFFSCREEN_POSITION = QPoint(0, -1_000_000)  # A hidden box would lose the focus.
_LAYOUT_DEBOUNCE_MS = 200
_PRERENDER_DELAY_MS = 60
_PRERENDER_ROW_COUNT = 3
_PIXELS_PER_NOTCH = 90


class Grid(QAbstractScrollArea):
    """The viewport starts `_top_offset` pixels into row `_top_index` of `shown_ids`."""

    segment_clicked = Signal(int)  # The segment id.
    row_toggled = Signal(int)  # The id of a segment that was Ctrl+clicked.
    range_requested = Signal(int)  # The id of a segment that was Shift+clicked.
    selection_changed = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.row_painter = RowPainter()
        self.shown_ids: Sequence[int] = ()  # All segment ids, or those that match the filter.
        self.selected_ids: frozenset[int] = frozenset()  # Shown rows that commands apply to, if not the current.
        self._session: EditSession | None = None
        self._current_segment: Segment | None = None
        self._top_index = self._top_offset = 0
        self._failed_ids: Set[int] = frozenset()
        self._visible_rows: list[tuple[int, RowLayout]] = []
        self._layout_timer = QTimer(self, singleShot=True, interval=_LAYOUT_DEBOUNCE_MS)
        self._layout_timer.timeout.connect(self.update_layout)
        self._prerender_timer = QTimer(self, singleShot=True, interval=_PRERENDER_DELAY_MS)
        self._prerender_timer.timeout.connect(self._prerender_next_rows)
        self.source, self.target = RowBox(self.viewport(), "Source"), TargetBox(self.viewport())
        self.source.set_editable(False)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setAccessibleName("Segments")
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setFocusProxy(self.target)
        self.verticalScrollBar().valueChanged.connect(self._on_scrolled)
        self.target.document().documentLayout().documentSizeChanged.connect(self._on_target_resized)
        self.target.input_handled.connect(self._keep_caret_in_view)

    @property
    def visible_rows(self) -> Sequence[tuple[int, RowLayout]]:
        """Each painted row, with its y in the viewport."""
        return self._visible_rows

    def set_session(self, session: EditSession | None) -> None:
        self._session = self.target.session = session
        self._current_segment, self._failed_ids = None, frozenset()
        self._top_index = self._top_offset = 0
        self.show_segments(session.cache.order if session else ())

    def apply_preferences(self, preferences: Preferences) -> None:
        self.row_painter.apply_preferences(preferences)
        for box, background in ((self.source, get_colours().current_row), (self.target, get_colours().page)):
            richtext.configure_document(box.document(), self.row_painter.font, preferences.whitespace)
            palette = QPalette()
            palette.setColor(QPalette.ColorRole.Base, QColor(background))
            box.setPalette(palette)
            box.restyle_highlights()
        self.refresh_context()
        self.scroll_to_current()

    def refresh_context(self) -> None:
        """Show the structure and formatting that `row_painter.get_context` now returns."""
        self._update_text_style(force=True)
        self.update_layout()

    def show_segments(self, ids: Sequence[int]) -> None:
        self.shown_ids = ids
        self.set_selected_ids(frozenset())
        all_fit = len(ids) <= len(self._visible_rows)  # If all rows fit, scroll to the top.
        self._top_index, self._top_offset = 0 if all_fit else min(self._top_index, len(ids) - 1), 0
        self.update_layout()

    def highlight_matches(self, segment_filter: SegmentFilter) -> None:
        """Highlight every occurrence of the text of `segment_filter`."""
        self.row_painter.set_search_filter(segment_filter)
        self._highlight_matches_in_boxes()

    def set_failed_ids(self, ids: Set[int]) -> None:
        self._failed_ids = ids
        self.viewport().update()

    def set_selected_ids(self, ids: frozenset[int]) -> None:
        if ids or self.selected_ids:
            self.selected_ids = ids
            self.viewport().update()
            self.selection_changed.emit()

    def list_selected_ids(self) -> list[int]:
        """Return the selected segment ids in document order."""
        return list(filter(self.selected_ids.__contains__, self.shown_ids)) if self.selected_ids else []

    def get_row_index(self, segment_id: int) -> int:
        """Return the segment's row index, or its insertion point if a filter hides it."""
        assert self._session is not None
        get_number = self._session.cache.get_number
        return bisect_left(self.shown_ids, get_number(segment_id), key=get_number)

    def contains_segment(self, segment_id: int) -> bool:
        index = self.get_row_index(segment_id)
        return index < len(self.shown_ids) and self.shown_ids[index] == segment_id

    def show_current_segment(self) -> None:
        """Load the session's current segment into the boxes, and scroll to it."""
        self._current_segment = segment = self._session.current if self._session else None
        self._visible_rows = []
        if segment and self._session:
            self.source.show_text(segment.source, segment.languages.source)
            self.target.show_text(segment.target, segment.languages.target, self._session.caret)
            self.target.known_codes = segment.source, segment.imported
            self.target.set_editable(not segment.is_protected)
            self._update_text_style(force=False)
            self._highlight_matches_in_boxes()
        self.update_layout()
        self.scroll_to_current()
        self._prerender_timer.start()

    def scroll_to_current(self) -> None:
        if self._current_segment and self.contains_segment(self._current_segment.id):
            self.scroll_to_row(self.get_row_index(self._current_segment.id))

    def refresh_segments(self, ids: Sequence[int]) -> None:
        previous, segment = self._current_segment, self._session.current if self._session else None
        if len(ids) > 1 and self._is_off_screen(ids):
            self._layout_timer.start()  # A visible subtitle's metrics can depend on a row below the viewport.
            return
        if previous and segment and self._session and previous.id == segment.id:
            self._current_segment = segment
            is_in_sync = segment.target == self.target.text
            if not is_in_sync:
                self.target.show_text(segment.target, segment.languages.target, self._session.caret)
            if segment.locked != previous.locked:
                self.target.set_editable(not segment.is_protected)
            has_same_marks = (previous.status, previous.edited) == (segment.status, segment.edited)
            is_keystroke = is_in_sync and previous.target != segment.target and list(ids) == [segment.id]
            shows_changes = self.row_painter.show_changes or segment.tracked_runs or previous.tracked_runs
            if is_keystroke and has_same_marks and not shows_changes:
                return  # The box paints itself.
            row = next((row for _, row in self._visible_rows if self._is_current(row.segment)), None)
            if row and list(ids) == [segment.id] and replace(previous, status=segment.status) == segment:
                row.segment = self.row_painter.view_policy.mask_segment(segment)  # A status changes no layout.
                self.viewport().update()
                return
        self.update_layout()

    def update_layout(self) -> None:
        """Lay out the visible rows, and move the boxes to the current row."""
        view = self.viewport()
        self.row_painter.resize(view.width(), len(self._session.cache) if self._session else 0)
        for box in (self.source, self.target):
            box.resize(self.row_painter.get_columns()[2], box.height())
        # The size of a hidden grid is not final, and showing it lays the rows out.
        self._visible_rows = list(self._iter_visible_rows()) if self.isVisible() else []
        current_rows = (entry for entry in self._visible_rows if self._is_current(entry[1].segment))
        y, row = next(current_rows, (0, None))
        for box, rect in ((self.source, row and row.source), (self.target, row and row.target)):
            box.setGeometry(rect.translated(0, y) if rect else QRect(_OFFSCREEN_POSITION, box.size()))
        scroll_bar = self.verticalScrollBar()
        scroll_bar.blockSignals(True)
        scroll_bar.setRange(0, max(len(self.shown_ids) - 1, 0))
        scroll_bar.setPageStep(max(len(self._visible_rows) - 1, 1))
        scroll_bar.setValue(self._top_index)
        scroll_bar.blockSignals(False)
        view.update()

    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        if self._session is None:
            return
        top, bottom = event.rect().top(), event.rect().bottom()
        with QPainter(self.viewport()) as painter:
            for y, row in self._visible_rows:
                if y <= bottom and y + row.height > top:
                    segment = row.segment
                    number = self._session.cache.get_number(segment.id)
                    painter.translate(0, y)
                    self.row_painter.paint_row(
                        painter, row, number, self._is_current(segment), self._get_row_flags(segment)
                    )
                    if segment.id in self.selected_ids:
                        self.row_painter.paint_selection(painter, row)
                    painter.translate(0, -y)
            if not self.shown_ids:
                painter.setPen(QColor(get_colours().muted))
                cache = self._session.cache
                placeholder = "No segment passes the filter." if cache.is_fully_loaded else "Loading the segments…"
                placeholder = placeholder if cache else "Drop files here to translate them."
                painter.drawText(self.viewport().rect(), Qt.AlignmentFlag.AlignCenter, placeholder)

    @override
    def resizeEvent(self, event: QResizeEvent) -> None:
        self.update_layout()

    @override
    def showEvent(self, event: QShowEvent) -> None:
        self.update_layout()

    @override
    def wheelEvent(self, event: QWheelEvent) -> None:
        self._scroll_by(-(event.pixelDelta().y() or event.angleDelta().y() * _PIXELS_PER_NOTCH // 120))

    @override
    def mousePressEvent(self, event: QMouseEvent) -> None:
        point = event.position().toPoint()
        y, row = self._get_row_at(point)
        if row is None:
            return
        self.target.commit_composition()
        if event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.range_requested.emit(row.segment.id)
            return
        if event.modifiers() & Qt.KeyboardModifier.ControlModifier:
            self.row_toggled.emit(row.segment.id)
            return
        if event.button() is Qt.MouseButton.RightButton and row.segment.id in self.selected_ids:
            return  # The context menu applies to the selection.
        self.set_selected_ids(frozenset())
        row_point = point - QPoint(0, y)
        in_source = row.source.contains(row_point)
        box, rect = (self.source, row.source) if in_source else (self.target, row.target)
        if not self._is_current(row.segment):
            self.segment_clicked.emit(row.segment.id)
        box.handle_row_click(box.get_offset_at(row_point - rect.topLeft()), event.timestamp())

    @override
    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        """Forward the event to the box that the click focused, even from outside that box."""
        if self._get_row_at(event.pos())[1]:
            box = self.source if self.source.hasFocus() else self.target
            position = event.globalPos()
            box.contextMenuEvent(QContextMenuEvent(event.reason(), box.mapFromGlobal(position), position))

    @override
    def viewportEvent(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and event.type() is QEvent.Type.ToolTip:
            _, row = self._get_row_at(event.pos())
            over_marks = row and not row.source.x() <= event.pos().x() <= row.target.right()
            text = marks.format_tooltip(row.segment, self._get_row_flags(row.segment)) if row and over_marks else ""
            if row and self.row_painter.get_context and event.pos().x() < row.source.x():
                text = f"{row.context.structure.description}\n{text}"
            QToolTip.showText(event.globalPos(), to_tooltip(text), self)
            return True
        return super().viewportEvent(event)

    def _is_off_screen(self, ids: Sequence[int]) -> bool:
        """Return whether `ids` contains neither the current segment nor a visible one."""
        shown_segments = [self._current_segment, *(row.segment for _, row in self._visible_rows)]
        return {segment.id for segment in shown_segments if segment}.isdisjoint(ids)

    def _update_text_style(self, force: bool) -> None:
        if self._current_segment:
            style = self.row_painter.describe_row(self._current_segment).text_style
            for box in (self.source, self.target):
                box.set_text_style(style, self.row_painter.preferences.shows_tags, force)

    def _highlight_matches_in_boxes(self) -> None:
        for side, box in ((Side.SOURCE, self.source), (Side.TARGET, self.target)):
            spans = self.row_painter.search_filter.find_spans(box.text, side)
            box.set_highlights("found", [Highlight(*span, HighlightKind.SEARCH_MATCH) for span in spans])

    def _is_current(self, segment: Segment) -> bool:
        return self._current_segment is not None and segment.id == self._current_segment.id

    def _get_row_flags(self, segment: Segment) -> marks.RowFlags:
        has_comments = segment.list_file_notes() or (self._session and self._session.comments.get(segment.id))
        lacks_tags = segment.status.is_confirmed and find_missing_codes(segment.source, segment.target)
        is_in_progress = self._is_current(segment) and not segment.status.is_confirmed
        has_errors = lacks_tags or (segment.id in self._failed_ids and not (segment.is_empty or is_in_progress))
        return marks.RowFlags(bool(has_comments), bool(has_errors))

    def _lay_out_row(self, index: int) -> RowLayout:
        assert self._session is not None
        segments, heading = self._session.cache, ""
        segment = segments[self.shown_ids[index]]
        previous = segments[self.shown_ids[index - 1]] if index else None
        starts_document = previous is None or previous.document_id != segment.document_id
        if starts_document and len(self._session.documents) > 1:
            heading = self._session.documents[segment.document_id].name
        context = self.row_painter.describe_row(segment)
        if (section := context.structure.section) and (
            not previous or starts_document or self.row_painter.describe_row(previous).structure.section != section
        ):
            heading = f"{self._session.documents[segment.document_id].name} – {section}"
        editor_documents = (self.source.document(), self.target.document()) if self._is_current(segment) else None
        return self.row_painter.lay_out_row(segment, heading, context, editor_documents)

    def _iter_visible_rows(self) -> Iterator[tuple[int, RowLayout]]:
        y, index = -self._top_offset, self._top_index
        while index < len(self.shown_ids) and y < self.viewport().height():
            row = self._lay_out_row(index)
            yield y, row
            y, index = y + row.height, index + 1

    def _prerender_next_rows(self) -> None:
        """Render the rows that the next confirmation will probably scroll into view."""
        if self._session is None or not self._visible_rows:
            return
        start = self._top_index + len(self._visible_rows)
        for index in range(start, min(start + _PRERENDER_ROW_COUNT, len(self.shown_ids))):
            row = self._lay_out_row(index)
            number, flags = self._session.cache.get_number(row.segment.id), self._get_row_flags(row.segment)
            if not self._is_current(row.segment):
                self.row_painter.render_row(row, number, flags, self.viewport().font(), self.devicePixelRatioF())

    def _get_row_at(self, point: QPoint) -> tuple[int, RowLayout | None]:
        rows = ((y, row) for y, row in self._visible_rows if y <= point.y() < y + row.height)
        return next(rows, (0, None))

    def _on_scrolled(self, top_index: int) -> None:
        self._top_index, self._top_offset = top_index, 0
        self.update_layout()

    def _scroll_by(self, pixels: int) -> None:
        if not self.shown_ids:
            return
        self._top_offset += pixels
        while self._top_offset < 0 < self._top_index:
            self._top_index -= 1
            self._top_offset += self._lay_out_row(self._top_index).height
        while (
            self._top_index < len(self.shown_ids) - 1 and self._top_offset >= self._lay_out_row(self._top_index).height
        ):
            self._top_offset -= self._lay_out_row(self._top_index).height
            self._top_index += 1
        if self._top_index == len(self.shown_ids) - 1:
            self._top_offset = min(
                self._top_offset, self._lay_out_row(self._top_index).height - self.viewport().height() // 2
            )
        self._top_offset = max(self._top_offset, 0)
        self.update_layout()

    def scroll_to_row(self, index: int) -> None:
        """Scroll to row `index`, keeping some context rows visible above and below."""
        height = self.viewport().height()
        visible_index = index - self._top_index
        if not 0 <= visible_index < len(self._visible_rows):
            self._top_index, self._top_offset = index, 0
            self._scroll_by(-height // 3)
            return
        y, row = self._visible_rows[visible_index]
        is_last = index == len(self.shown_ids) - 1
        overshoot = y + row.height - (height if is_last else height * 3 // 4)
        if y < height // 8:
            self._scroll_by(y - height // 8)
        elif overshoot > 0:
            self._scroll_by(min(overshoot, y - height // 8))

    def _on_target_resized(self) -> None:
        current = next((row for _, row in self._visible_rows if self._is_current(row.segment)), None)
        if current and self._current_segment:
            documents = self.source.document(), self.target.document()
            context = self.row_painter.describe_row(self._current_segment)
            new_row = self.row_painter.lay_out_row(self._current_segment, current.heading, context, documents)
            if (new_row.height, new_row.target) != (current.height, current.target):
                self.update_layout()

    def _keep_caret_in_view(self) -> None:
        if self.target.pos() == _OFFSCREEN_POSITION:
            self.scroll_to_current()
            return
        caret = self.target.cursorRect().translated(self.target.pos())
        overflow = max(caret.bottom() + PADDING - self.viewport().height(), 0) + min(caret.top(), 0)
        if overflow:
            self._scroll_by(overflow)
