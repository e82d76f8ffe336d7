"""The names of the current segment's languages, above the grid's columns."""

from typing import override

from PySide6.QtCore import QRect, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from app.ui.editing.grid import Grid
from app.ui.widgets.dock_title import get_title_height
from app.ui.widgets.language_box import format_language
from app.ui.widgets.theme import get_colours
from tm.records.segment import Segment


class GridHeader(QWidget):
    def __init__(self, grid: Grid) -> None:
        super().__init__()
        self._grid = grid
        self._names = ("", "")
        self.setFixedHeight(get_title_height(self))

    def show_languages(self, segment: Segment) -> None:
        names = format_language(segment.languages.source), format_language(segment.languages.target)
        if names != self._names:
            self._names = names
            self.update()

    @override
    def paintEvent(self, event: QPaintEvent) -> None:
        source, target, width = self._grid.row_painter.get_columns()
        titles = dict(zip((source, target), self._names, strict=True))
        with QPainter(self) as painter:
            painter.fillRect(0, self.height() - 1, self.width(), 1, QColor(get_colours().line))
            painter.setPen(QColor(get_colours().muted))
            for left, title in titles.items() if source != target else [(source, " → ".join(self._names))]:
                painter.drawText(QRect(left, 0, width, self.height()), Qt.AlignmentFlag.AlignVCenter, title)
