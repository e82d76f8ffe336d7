"""A table whose cells may hold tagged text, drawn with pills and tracked changes."""

from collections.abc import Callable, Sequence
from typing import Any, override

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QKeyEvent, QPainter, QTextDocument
from PySide6.QtWidgets import QFrame, QHeaderView, QStyledItemDelegate, QStyleOptionViewItem, QTableView

from app.ui.widgets import richtext
from app.ui.widgets.forms import to_tooltip
from tm.text.edits import DiffKind
from tm.text.tagged import TaggedText

type Index = QModelIndex | QPersistentModelIndex
type Cell = str | list[tuple[TaggedText, DiffKind]]

_ROOT = QModelIndex()


class _ItemModel(QAbstractTableModel):
    def __init__(self, headers: Sequence[str], format_row: Callable[[Any], Sequence[Cell]]) -> None:
        super().__init__()
        self.headers, self.format_row = headers, format_row
        self.items: Sequence[Any] = ()

    @override
    def rowCount(self, parent: Index = _ROOT) -> int:
        return len(self.items)

    @override
    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self.headers)

    @override
    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> str | None:
        is_title = orientation is Qt.Orientation.Horizontal and role == Qt.ItemDataRole.DisplayRole
        return self.headers[section] if is_title else None

    def get_cell(self, index: Index) -> Cell:
        return self.format_row(self.items[index.row()])[index.column()]

    @override
    def data(self, index: Index, role: int = 0) -> str | None:
        roles = Qt.ItemDataRole
        if role not in (roles.DisplayRole, roles.ToolTipRole, roles.AccessibleTextRole):
            return None
        cell = self.get_cell(index)
        if isinstance(cell, str):
            return to_tooltip(cell) if role == roles.ToolTipRole else cell
        text = "".join(str(piece) for piece, mark in cell if mark is not DiffKind.REMOVED)
        return {roles.ToolTipRole: to_tooltip(text), roles.AccessibleTextRole: text}.get(roles(role))


class _Delegate(QStyledItemDelegate):
    @override
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        model = index.model()
        if not isinstance(model, _ItemModel) or isinstance(cell := model.get_cell(index), str):
            return
        document = richtext.configure_document(QTextDocument(), option.font)
        richtext.write_marked(
            richtext.clear_document(document, ""), _elide_unchanged_prefix(cell), richtext.make_format()
        )
        painter.save()
        painter.setClipRect(option.rect)
        top = option.rect.y() + (option.rect.height() - option.fontMetrics.height()) // 2
        painter.translate(option.rect.x() + 4, top)
        document.drawContents(painter)
        painter.restore()


def _elide_unchanged_prefix(pieces: list[tuple[TaggedText, DiffKind]]) -> list[tuple[TaggedText, DiffKind]]:
    """Shorten a long unchanged prefix, so that the first change fits on one line."""
    if len(pieces) < 2 or pieces[0][1] is not DiffKind.KEPT or len(pieces[0][0]) < 45:
        return pieces
    return [(TaggedText.of("…") + pieces[0][0][-35:], DiffKind.KEPT), *pieces[1:]]


class ItemTable[T](QTableView):
    """A table with one row per item. Enter or a double click emits `item_activated`."""

    item_activated = Signal(object)

    def __init__(self, headers: Sequence[str], format_row: Callable[[T], Sequence[Cell]], wide_column: int) -> None:
        super().__init__()
        self._model = _ItemModel(headers, format_row)
        self.setModel(self._model)
        self.setItemDelegate(_Delegate(self))
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setShowGrid(False)
        self.setWordWrap(False)
        self.setTabKeyNavigation(False)
        self.verticalHeader().hide()
        header = self.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter)
        header.setHighlightSections(False)
        header.setResizeContentsPrecision(30)
        header.setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        header.setSectionResizeMode(wide_column, QHeaderView.ResizeMode.Stretch)
        self.doubleClicked.connect(lambda: self.item_activated.emit(self.current))

    @property
    def items(self) -> Sequence[T]:
        return self._model.items

    @property
    def current(self) -> T | None:
        row = self.currentIndex().row()
        return self.items[row] if row >= 0 else None

    def show_items(self, items: Sequence[T], row: int = 0) -> None:
        self._model.beginResetModel()
        self._model.items = items
        self._model.endResetModel()
        self.selectRow(min(row, len(items) - 1))

    @override
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter) and self.current is not None:
            self.item_activated.emit(self.current)
        elif event.key() in (Qt.Key.Key_Home, Qt.Key.Key_End):  # By default these change the column.
            self.selectRow(0 if event.key() == Qt.Key.Key_Home else len(self.items) - 1)
        else:
            super().keyPressEvent(event)
