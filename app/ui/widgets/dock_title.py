"""A pane's title bar, styled like the grid's header."""

from collections.abc import Callable
from typing import override

from PySide6.QtCore import QSize
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QHBoxLayout, QWidget

from app.ui.widgets.forms import make_close_button, make_label
from app.ui.widgets.theme import get_colours


def get_title_height(widget: QWidget) -> int:
    return widget.fontMetrics().height() + 10


class PaneTitle(QWidget):
    def __init__(self, title: str, on_close: Callable[[], None] | None) -> None:
        super().__init__()
        layout = QHBoxLayout(self)
        layout.setContentsMargins(10, 0, 4, 0)
        layout.addWidget(make_label(title, muted=True), 1)
        if on_close:
            layout.addWidget(make_close_button("Close (Esc)", on_close))

    @override
    def sizeHint(self) -> QSize:
        return QSize(super().sizeHint().width(), get_title_height(self))

    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(0, self.height() - 1, self.width(), 1, QColor(get_colours().line))
