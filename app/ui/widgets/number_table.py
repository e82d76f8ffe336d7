"""Keeps a table from showing part of a number, which would read as another number."""

from collections.abc import Callable, Iterable
from typing import override

from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem, QTableView

from app.ui.widgets.tagged_table import Index


class VisiblePartDelegate(QStyledItemDelegate):
    """Lays out a cell at the viewport's edge in its visible part, where it fits or gets an ellipsis."""

    def __init__(self, view: QTableView) -> None:
        super().__init__(view)
        self._view = view
        # Scrolling and resizing would otherwise reuse the pixels of the cells at the edge.
        view.horizontalScrollBar().valueChanged.connect(self._repaint_view)
        view.horizontalHeader().geometriesChanged.connect(self._repaint_view)

    def _repaint_view(self) -> None:
        self._view.viewport().update()

    @override
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        viewport = self._view.viewport().rect()
        visible_option = QStyleOptionViewItem(option)
        visible_option.rect = option.rect.intersected(
            viewport.adjusted(0, -option.rect.height(), 0, option.rect.height())
        )
        super().paint(painter, visible_option, index)


def fit_columns(view: QTableView, list_sample_texts: Callable[[int], Iterable[str]]) -> None:
    """Size each column by its heading and `list_sample_texts(column)`.

    `resizeColumnsToContents` would call the model about ten times for each sampled cell.
    """
    header, metrics = view.horizontalHeader(), view.fontMetrics()
    margin = metrics.height() * 3 // 2  # For the padding, the grid line and a minus sign.
    for column in range(view.model().columnCount()):
        width = max(map(metrics.horizontalAdvance, set(list_sample_texts(column))), default=0) + margin
        view.setColumnWidth(column, min(max(width, header.sectionSizeHint(column)), header.maximumSectionSize()))
