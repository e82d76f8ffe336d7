"""The two-column table of links. Only the rows in view are laid out, so its cost is independent of their number."""

from dataclasses import replace
from functools import lru_cache
from typing import override

from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt
from PySide6.QtGui import QColor, QFont, QKeyEvent, QPainter, QPen, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QStyleOptionViewItem, QTableView

from app.bitext.model import SOURCE, TARGET, BitextLink, LinkState
from app.bitext.session import BitextSession
from app.bitext.units import Omission, find_omission, join_link
from app.ui.memories.cells import PADDING, Index, TaggedCell, TaggedCellDelegate, configure_table
from app.ui.widgets.language_box import format_language
from app.ui.widgets.theme import get_colours
from tm.text.languages import LanguagePair
from tm.text.tagged import TaggedText

_ROOT = QModelIndex()
_STATUS_COLUMN = 2
_CACHE_SIZE = 512  # Rows; several screens.
_OMISSION_LABELS = {
    Omission.DELETED: "✕ Deleted",
    Omission.UNMATCHED: "– Unmatched",
    Omission.UNCERTAIN: "? Uncertain",
    Omission.IDENTICAL: "= Identical",
    Omission.OVERSIZED: "! Too long",
}


def format_status(link: BitextLink) -> str:
    if link.state is LinkState.STALE:
        return "… Realigning"
    omission = find_omission(link)
    if link.state is LinkState.REVIEWED:
        return f"✓ {omission.capitalize()}" if omission else "✓ Reviewed"
    label = _OMISSION_LABELS[omission] if omission else "Aligned"
    return label if link.is_pinned else f"{label} {format_confidence(link)}"


def format_confidence(link: BitextLink) -> str:
    return f"{int(100 * link.confidence)}%"


class _LinkModel(QAbstractTableModel):
    def __init__(self, session: BitextSession) -> None:
        super().__init__()
        self._session, alignment = session, session.alignment
        self._headings = (
            f"{alignment.source_name} · {format_language(alignment.languages.source)}",
            f"{alignment.target_name} · {format_language(alignment.languages.target)}",
            "Status",
        )

    @override
    def rowCount(self, parent: Index = _ROOT) -> int:
        return len(self._session.links)

    @override
    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self._headings)

    @override
    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> str | None:
        if role != Qt.ItemDataRole.DisplayRole:
            return None
        return self._headings[section] if orientation is Qt.Orientation.Horizontal else str(section + 1)

    @override
    def data(self, index: Index, role: int = 0) -> str | QColor | None:
        link, is_status = self._session.links[index.row()], index.column() == _STATUS_COLUMN
        if role == Qt.ItemDataRole.DisplayRole:
            return format_status(link) if is_status else " ".join(s.text.plain for s in link.sides[index.column()])
        if role == Qt.ItemDataRole.ForegroundRole and is_status:
            colours = get_colours()
            is_reviewed = link.state is LinkState.REVIEWED
            return QColor(colours.success if is_reviewed else colours.warning if link.is_uncertain else colours.muted)
        return None


class _CellDelegate(TaggedCellDelegate):
    """Frames the current cell with a solid line, and the cell that is marked for linking with a dashed one."""

    def __init__(self, table: LinkTable) -> None:
        super().__init__(table, table.get_cell)
        self._link_table = table

    @override
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        table, position = self._link_table, (index.row(), index.column())
        painter.save()
        if index.row() == table.row:
            painter.fillRect(option.rect, QColor(get_colours().current_row))
        painter.setOpacity(0.45 if table.session.links[index.row()].state is LinkState.DELETED else 1)
        super().paint(painter, option, index)
        painter.setOpacity(1)
        if position in (table.marked_cell, (table.row, table.side)):
            style = Qt.PenStyle.DashLine if position == table.marked_cell else Qt.PenStyle.SolidLine
            painter.setPen(QPen(QColor(get_colours().accent), 2, style))
            painter.drawRect(option.rect.adjusted(1, 1, -1, -1))
        painter.restore()


class LinkTable(QTableView):
    def __init__(self, session: BitextSession, font: QFont) -> None:
        super().__init__()
        self.session, self._model = session, _LinkModel(session)
        self.marked_cell: tuple[int, int] | None = None
        self._format_link = lru_cache(_CACHE_SIZE)(_format_link)
        self._heights: dict[BitextLink, int] = {}  # At the current column widths.
        self.setModel(self._model)
        configure_table(self, "Links", (SOURCE, TARGET))
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectItems)
        self.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self.setShowGrid(True)
        self.setCornerButtonEnabled(False)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self.setColumnWidth(_STATUS_COLUMN, self.fontMetrics().horizontalAdvance("– Unmatched 100%") + 24)
        self.verticalHeader().show()
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setSectionsClickable(False)
        self._delegate = _CellDelegate(self)
        self._delegate.set_font(font)
        for side in (SOURCE, TARGET):
            self.setItemDelegateForColumn(side, self._delegate)
        self.verticalScrollBar().valueChanged.connect(lambda row: self._size_rows(row, 1))
        # Queued, because a stretched section emits this before `columnWidth` returns its new width.
        self.horizontalHeader().sectionResized.connect(self._reset_heights, Qt.ConnectionType.QueuedConnection)

    @property
    def row(self) -> int:
        return max(self.currentIndex().row(), 0)

    @property
    def side(self) -> int:
        return TARGET if self.currentIndex().column() > SOURCE else SOURCE

    def get_cell(self, index: Index) -> TaggedCell:
        languages, side = self.session.alignment.languages, index.column()
        text = self._format_link(self.session.links[index.row()], languages)[side]
        return TaggedCell(text, (languages.source, languages.target)[side])

    def go_to_cell(self, row: int, side: int, centre: bool = False) -> None:
        self.setCurrentIndex(index := self._model.index(row, side))
        if centre:
            self.scrollTo(index, QTableView.ScrollHint.PositionAtCenter)

    def reload(self, row: int, side: int) -> None:
        """Show the session's changed links. The current cell stays at its height in the view if it is near."""
        top, previous_row = self.verticalScrollBar().value(), self.row
        self.marked_cell = None
        self._model.beginResetModel()
        self._model.endResetModel()
        self._size_rows(top, 1)
        self.updateGeometries()
        self.verticalScrollBar().setValue(top)
        self.go_to_cell(row, side, centre=abs(row - previous_row) > 3)

    @override
    def scrollTo(self, index: Index, hint: QTableView.ScrollHint = QTableView.ScrollHint.EnsureVisible) -> None:
        if index.isValid():  # Qt computes the scroll position from the heights of the rows around `index`.
            self._size_rows(index.row(), -1)
            self._size_rows(index.row(), 1)
            self.updateGeometries()
        super().scrollTo(index, hint)

    @override
    def currentChanged(self, current: Index, previous: Index) -> None:
        super().currentChanged(current, previous)
        self.viewport().update()

    @override
    def keyPressEvent(self, event: QKeyEvent) -> None:
        last_row = len(self.session.links) - 1
        cells: dict[int, tuple[int, int]] = {Qt.Key.Key_Home: (0, self.side), Qt.Key.Key_End: (last_row, self.side)}
        if event.key() in (Qt.Key.Key_Left, Qt.Key.Key_Right):
            self.go_to_cell(self.row, int(event.key() == Qt.Key.Key_Right))
        elif event.key() in cells:
            self.go_to_cell(*cells[event.key()])
        else:
            super().keyPressEvent(event)

    @override
    def keyboardSearch(self, search: str) -> None:
        """Do nothing: a stray letter would otherwise move the current cell."""

    @override
    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._size_rows(self.verticalScrollBar().value(), 1)

    def _reset_heights(self) -> None:
        self._heights.clear()
        self._size_rows(self.verticalScrollBar().value(), 1)

    def _size_rows(self, row: int, step: int) -> None:
        """Give one screen of rows their heights, from `row` in the direction `step`."""
        links, remaining = self.session.links, self.viewport().height()
        if len(self._heights) > _CACHE_SIZE:
            self._heights.clear()
        while remaining > 0 and 0 <= row < len(links):
            if (height := self._heights.get(links[row])) is None:
                sizes = (self._delegate.sizeHint(QStyleOptionViewItem(), self._model.index(row, s)) for s in (0, 1))
                height = self._heights[links[row]] = max(size.height() for size in sizes) + PADDING
            self.setRowHeight(row, height)
            remaining, row = remaining - height, row + step


def _format_link(link: BitextLink, languages: LanguagePair) -> tuple[TaggedText, TaggedText]:
    """Return both cells. In a cell of several sentences, each starts a line with a bullet."""
    source, target = (
        tuple(replace(s, text=TaggedText.of("\n• " if index else "• ") + s.text) for index, s in enumerate(cell))
        if len(cell) > 1
        else cell
        for cell in link.sides
    )
    return join_link(replace(link, sides=(source, target)), languages)
