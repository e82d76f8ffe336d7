"""A table cell that underlines its text with a progress bar."""

from collections.abc import Callable
from typing import override

from PySide6.QtCore import QObject, QRect, QSize
from PySide6.QtGui import QColor, QPainter
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem

from app.ui.widgets.tagged_table import Index
from app.ui.widgets.theme import get_colours

_BAR_HEIGHT = 3
_MIN_WIDTH = 130


class ProgressDelegate(QStyledItemDelegate):
    def __init__(self, parent: QObject, get_percent: Callable[[int], int]) -> None:
        """`get_percent` takes a row index."""
        super().__init__(parent)
        self._get_percent = get_percent

    @override
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        cell, colours = option.rect, get_colours()
        bar = QRect(cell.left() + 3, cell.bottom() - _BAR_HEIGHT - 1, cell.width() - 12, _BAR_HEIGHT)
        painter.fillRect(bar, QColor(colours.line))
        bar.setWidth(bar.width() * self._get_percent(index.row()) // 100)
        painter.fillRect(bar, QColor(colours.success))

    @override
    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return super().sizeHint(option, index).expandedTo(QSize(_MIN_WIDTH, 0))
