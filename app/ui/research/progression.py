"""The progression graph: time on the x axis, source words on the y axis."""

from collections.abc import Iterable
from typing import override

from PySide6.QtCore import QEvent, QLineF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QPixmap, QWheelEvent
from PySide6.QtWidgets import QWidget

from app.research.progression.model import WORD_LABELS, Colour, Layer, Progression, Shape, Viewport
from app.ui.widgets.theme import DARK, get_colours

ZOOM_FACTOR = 1.5
_PAN_SHARE = 0.2  # Of the view, per arrow key.
_PAN_KEYS: dict[int, tuple[int, int]] = {
    Qt.Key.Key_Left: (-1, 0), Qt.Key.Key_Right: (1, 0), Qt.Key.Key_Up: (0, 1), Qt.Key.Key_Down: (0, -1),
}  # fmt: skip
# Lines (x1, y1, x2, y2) relative to the data point.
_MARKER_LINES = {
    Shape.DOT: ((0, 0, 0.01, 0),),
    Shape.CROSS: ((-3, -3, 3, 3), (-3, 3, 3, -3)),
    Shape.DIAMOND: ((-4, 0, 0, -4), (0, -4, 4, 0), (4, 0, 0, 4), (0, 4, -4, 0)),
}
_PEN_WIDTHS = {Shape.DOT: 3.5, Shape.BAR: 6, Shape.THIN_BAR: 2.5}
_OPACITIES = {Shape.BAND: 0.25, Shape.BAR: 0.6, Shape.THIN_BAR: 0.6}
_MIN_DARK_THEME_LIGHTNESS = 0.6
_LABEL_WIDTH = 9  # Line heights.

type PixelMark = tuple[int, int, int, int, str]  # Left, right, bottom, top and text.


def get_layer_colour(layer: Layer) -> QColor:
    """The palette is made for white paper, so the dark theme lightens it."""
    colour = QColor(get_colours().text if layer.colour is Colour.BLACK else layer.colour.value)
    if get_colours() is DARK and colour.lightnessF() < _MIN_DARK_THEME_LIGHTNESS:
        colour = QColor.fromHslF(colour.hslHueF(), colour.hslSaturationF(), _MIN_DARK_THEME_LIGHTNESS).toRgb()
    colour.setAlphaF(_OPACITIES.get(layer.shape, 1))
    return colour


def draw_marks(painter: QPainter, layer: Layer, marks: Iterable[PixelMark]) -> None:
    colour = get_layer_colour(layer)
    painter.setRenderHint(QPainter.RenderHint.Antialiasing, layer.shape not in (Shape.BOX, Shape.BAND))
    painter.setPen(QPen(colour, _PEN_WIDTHS.get(layer.shape, 1.2), c=Qt.PenCapStyle.RoundCap))
    for left, right, bottom, top, text in marks:
        if layer.shape in _MARKER_LINES:
            painter.drawLines([QLineF(*line).translated(left, bottom) for line in _MARKER_LINES[layer.shape]])
        elif layer.shape is Shape.TEXT:
            painter.drawText(left - 2, bottom - 5, text)
        elif layer.shape is Shape.BAND:
            painter.fillRect(left, top, max(right - left, 2), bottom - top, colour)
        elif layer.shape is Shape.BOX:
            painter.drawRect(left, top, max(right - left, 1), bottom - top)
        else:
            painter.drawLine(QLineF(left, bottom, right + 0.01, bottom))


class ProgressionGraph(QWidget):
    """A click seeks, a drag selects the range to zoom to, and a drag with the right button pans."""

    seek_requested = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName("Progression graph")
        self.setAccessibleDescription("Plus and minus zoom, the arrow keys pan, and 0 shows everything.")
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMinimumHeight(150)
        self.progression: Progression | None = None
        self.view = Viewport(0, 1, 0, 1)
        self.hidden_names: frozenset[str] = frozenset()
        self._time = 0
        self._pixmap = QPixmap()
        self._press_point = QPointF()
        self._selection: QRectF | None = None

    def show_progression(self, progression: Progression | None) -> None:
        self.progression = progression
        self.reset_view()

    def hide_layers(self, names: frozenset[str]) -> None:
        self.hidden_names = names
        self.set_view(self.view)

    def set_view(self, view: Viewport) -> None:
        if self.progression:
            self.view = view.clamp_view(self.progression.bounds)
        self._pixmap = QPixmap()
        self.update()

    def reset_view(self) -> None:
        self.set_view(self.progression.bounds if self.progression else self.view)

    def zoom_view(self, factor: float) -> None:
        """Zoom in by `factor` around the replay's time, and fit the words to the new interval."""
        if self.progression:
            time = self._time if self.view.start <= self._time <= self.view.end else sum(self.view[:2]) / 2
            view = self.view.zoom_view(1 / factor, 1, time, 0).clamp_view(self.progression.bounds)
            is_whole = view.end - view.start >= self.progression.bounds.end - self.progression.bounds.start
            self.set_view(self.progression.bounds if is_whole else self.progression.fit_words(view.start, view.end))

    def show_time(self, time: int) -> None:
        """Move the time cursor. The view follows it when it leaves."""
        view, previous_time, self._time = self.view, self._time, time
        if self.progression and view.start <= previous_time <= view.end and not view.start <= time <= view.end:
            view = view.shift_view(time - view.start - 0.1 * (view.end - view.start), 0)
            self.set_view(self.progression.fit_words(*view.clamp_view(self.progression.bounds)[:2]))
        elif int(self._to_x(time)) != int(self._to_x(previous_time)):
            self.update()

    @override
    def changeEvent(self, event: QEvent) -> None:
        self._pixmap = QPixmap()
        super().changeEvent(event)

    @override
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in _PAN_KEYS:
            (right, up), view = _PAN_KEYS[event.key()], self.view
            duration, word_count = view.end - view.start, view.high - view.low
            self.set_view(view.shift_view(right * _PAN_SHARE * duration, up * _PAN_SHARE * word_count))
        elif event.text() in ("+", "=", "-"):
            self.zoom_view(1 / ZOOM_FACTOR if event.text() == "-" else ZOOM_FACTOR)
        elif event.text() == "0":
            self.reset_view()
        else:
            super().keyPressEvent(event)

    @override
    def wheelEvent(self, event: QWheelEvent) -> None:
        """Zoom around the pointer: only time with Ctrl, and only words with Shift."""
        factor = ZOOM_FACTOR ** (-(event.angleDelta().y() or event.angleDelta().x()) / 240)
        time_factor = 1 if event.modifiers() & Qt.KeyboardModifier.ShiftModifier else factor
        word_factor = 1 if event.modifiers() & Qt.KeyboardModifier.ControlModifier else factor
        self.set_view(self.view.zoom_view(time_factor, word_factor, *self._to_data(event.position())))

    @override
    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._press_point = event.position()

    @override
    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if not event.buttons() & Qt.MouseButton.LeftButton:
            (from_time, from_position), (time, position) = map(self._to_data, (self._press_point, event.position()))
            self._press_point = event.position()
            self.set_view(self.view.shift_view(from_time - time, from_position - position))
        elif self._selection is not None or (event.position() - self._press_point).manhattanLength() > 8:
            self._selection = QRectF(self._press_point, event.position()).normalized()
            self.update()

    @override
    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        selection, self._selection = self._selection, None
        if selection is not None:
            (start, low), (end, high) = self._to_data(selection.bottomLeft()), self._to_data(selection.topRight())
            self.set_view(Viewport.from_corners(start, end, low, high))
        elif self.progression and event.button() is Qt.MouseButton.LeftButton:
            self.seek_requested.emit(round(self._to_data(event.position())[0]))

    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        if self._pixmap.size() != self.size() * self.devicePixelRatioF():
            self._pixmap = self._render_graph()
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._pixmap)
            painter.setPen(QPen(QColor(get_colours().accent), 1))
            if self.progression and self.view.start <= self._time <= self.view.end:
                x = self._to_x(self._time)
                painter.drawLine(QLineF(x, self._plot_rect.top(), x, self._plot_rect.bottom()))
            if self._selection is not None:
                painter.drawRect(self._selection)

    @property
    def _plot_rect(self) -> QRectF:
        height = self.fontMetrics().height()
        return QRectF(self.rect()).adjusted(_LABEL_WIDTH * height, 1.5 * height, -3.5 * height, -height - 6)

    def _to_x(self, time: float) -> float:
        plot = self._plot_rect
        return plot.left() + plot.width() * (time - self.view.start) / (self.view.end - self.view.start)

    def _to_y(self, position: float) -> float:
        plot = self._plot_rect
        return plot.bottom() - plot.height() * (position - self.view.low) / (self.view.high - self.view.low)

    def _to_data(self, point: QPointF) -> tuple[float, float]:
        plot, view = self._plot_rect, self.view
        return (
            view.start + (point.x() - plot.left()) / plot.width() * (view.end - view.start),
            view.low + (plot.bottom() - point.y()) / plot.height() * (view.high - view.low),
        )

    def _render_graph(self) -> QPixmap:
        pixmap = QPixmap(self.size() * self.devicePixelRatioF())
        pixmap.setDevicePixelRatio(self.devicePixelRatioF())
        pixmap.fill(QColor(get_colours().page))
        if self.progression is None:
            return pixmap
        has_room = self.view.has_room_for_text(self._plot_rect.width() / self.fontMetrics().averageCharWidth())
        with QPainter(pixmap) as painter:
            painter.setFont(self.font())
            self._draw_axes(painter, self.progression)
            painter.setClipRect(self._plot_rect)
            for layer in self.progression.layers:
                if layer.name not in self.hidden_names and (has_room or layer.shape is not Shape.TEXT):
                    draw_marks(painter, layer, self._convert_marks(layer))
        return pixmap

    def _convert_marks(self, layer: Layer) -> set[PixelMark]:
        """A long recording has many marks per pixel, and the set holds each once."""
        plot, view = self._plot_rect, self.view
        left, x_scale = plot.left(), plot.width() / (view.end - view.start)
        bottom, y_scale = plot.bottom(), plot.height() / (view.high - view.low)
        is_band = layer.shape is Shape.BAND
        return {
            (
                int(left + (max(start, view.start) - view.start) * x_scale),
                int(left + (min(end, view.end) - view.start) * x_scale),
                int(bottom if is_band else bottom - (low - view.low) * y_scale),
                0 if is_band else int(bottom - (max(low, high) - view.low) * y_scale),
                text,
            )
            for start, end, low, high, text in layer.iter_marks(view)
        }

    def _draw_axes(self, painter: QPainter, progression: Progression) -> None:
        plot, height, align = self._plot_rect, self.fontMetrics().height(), Qt.AlignmentFlag
        row_count = int(plot.height() / height)
        painter.setPen(QColor(get_colours().line))
        painter.drawRect(plot)
        for segment in progression.list_segments(self.view, row_count):
            y = self._to_y(max(segment.first - 0.5, self.view.low))
            painter.setPen(QColor(get_colours().line))
            painter.drawLine(QLineF(plot.left(), y, plot.right(), y))
            painter.setPen(QColor(get_colours().muted))
            painter.drawText(QRectF(plot.right() + 6, y - height, 4 * height, height), str(segment.number))
        painter.setPen(QColor(get_colours().muted))
        painter.drawText(QRectF(0, 2, plot.left() - 6, height), align.AlignRight, "Source word")
        painter.drawText(QRectF(0, 2, self.width() - 4, height), align.AlignRight, "Segment")
        for time, label in self.view.list_time_ticks(int(plot.width() / (6 * height))):
            x = self._to_x(time)
            painter.drawLine(QLineF(x, plot.bottom(), x, plot.bottom() + 3))
            painter.drawText(QRectF(x - 50, plot.bottom() + 3, 100, height), align.AlignHCenter, label)
        painter.setPen(QColor(get_colours().text))
        for position, label in progression.list_word_ticks(self.view, row_count, WORD_LABELS not in self.hidden_names):
            box = QRectF(0, self._to_y(position) - height / 2, plot.left() - 6, height)
            painter.drawText(box, align.AlignRight | align.AlignAbsolute, label)
