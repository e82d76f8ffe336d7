"""A table of units that stores their ids and loads only the visible rows."""

from collections.abc import Mapping, Sequence
from typing import Any, override

from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QHeaderView, QTableView

from app.memories import maintenance
from app.ui.memories.cells import PADDING, Index, TaggedCell, TaggedCellDelegate, configure_table
from app.ui.widgets.forms import to_tooltip
from app.ui.widgets.theme import get_colours
from tm.records.memory import Unit
from tm.records.segment import Side
from tm.store.database import Store

_HEADINGS = ("Group", "Source", "Target", "Languages", "Changed", "By")
_GROUP, _SOURCE, _TARGET = range(3)
_PAGE_SIZE = 64
_MAX_CACHED_PAGES = 16
_MAX_TOOLTIP_LENGTH = 2000
_ROOT_INDEX = QModelIndex()
_Role = Qt.ItemDataRole


class UnitTableModel(QAbstractTableModel):
    def __init__(self, store: Store) -> None:
        super().__init__()
        self.ids: list[int] = []
        self.search: maintenance.UnitSearch | None = None  # The search whose matches are highlighted.
        self._store = store
        self._groups: Sequence[tuple[int, str]] = ()
        self._pages: dict[int, Mapping[int, Unit]] = {}

    def set_units(self, ids: Sequence[int], groups: Sequence[tuple[int, str]] = ()) -> None:
        """Replace the rows. `groups` holds a (group number, label) pair for each row."""
        self.beginResetModel()
        self.ids, self._groups = list(ids), groups
        self._pages.clear()
        self.endResetModel()

    def append_units(self, ids: Sequence[int]) -> None:
        if ids:
            self.beginInsertRows(_ROOT_INDEX, len(self.ids), len(self.ids) + len(ids) - 1)
            self._pages.pop(len(self.ids) // _PAGE_SIZE, None)
            self.ids += ids
            self.endInsertRows()

    def get_unit(self, row: int) -> Unit | None:
        """Return the unit in `row`, or None if it is out of range or was deleted."""
        if not 0 <= row < len(self.ids):
            return None
        page = row // _PAGE_SIZE
        if page not in self._pages:
            if len(self._pages) >= _MAX_CACHED_PAGES:
                self._pages.clear()
            units = maintenance.read_units(self._store, self.ids[page * _PAGE_SIZE : (page + 1) * _PAGE_SIZE])
            self._pages[page] = {unit.id: unit for unit in units}
        return self._pages[page].get(self.ids[row])

    def get_cell(self, index: Index) -> TaggedCell | None:
        """Return the cell at `index`. Of several targets, prefer one that matches the search."""
        unit = self.get_unit(index.row())
        if unit is None:
            return None
        side = Side.SOURCE if index.column() == _SOURCE else Side.TARGET
        query = self.search.text if self.search and self.search.side in (None, side) else ""
        variants = unit.variants[:1] if side is Side.SOURCE else unit.variants[1:]
        cells = [TaggedCell(v.text, v.language, maintenance.find_match_spans(v.text, query)) for v in variants]
        return next((cell for cell in cells if cell.highlights), cells[0])

    @override
    def rowCount(self, parent: Index = _ROOT_INDEX) -> int:
        return 0 if parent.isValid() else len(self.ids)

    @override
    def columnCount(self, parent: Index = _ROOT_INDEX) -> int:
        return len(_HEADINGS)

    @override
    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        is_heading = orientation is Qt.Orientation.Horizontal and role == _Role.DisplayRole
        return _HEADINGS[section] if is_heading else None

    @override
    def data(self, index: Index, role: int = 0) -> Any:
        row = index.row()
        if role == _Role.BackgroundRole:
            number = self._groups[row][0] if self._groups else row + 1
            return None if number % 2 else QColor(get_colours().current_row)
        if role not in (_Role.DisplayRole, _Role.ToolTipRole) or not (unit := self.get_unit(row)):
            return None
        if role == _Role.ToolTipRole:
            lines = [f"{v.language}: {v.text}"[:_MAX_TOOLTIP_LENGTH] for v in unit.variants]
            return to_tooltip("\n".join([*lines, *maintenance.describe_unit(unit)]))
        return (
            "{:,} {}".format(*self._groups[row]) if self._groups else "",
            unit.variants[0].text.plain,
            unit.variants[1].text.plain,
            " ".join(variant.language for variant in unit.variants),
            str(maintenance.to_local_date(unit.changed or unit.created) or ""),
            unit.changed_by or unit.created_by,
        )[index.column()]


class UnitTable(QTableView):
    def __init__(self, store: Store) -> None:
        super().__init__()
        self.unit_model = UnitTableModel(store)
        self.setModel(self.unit_model)
        configure_table(self, "Units", (_SOURCE, _TARGET))
        self.setSelectionMode(QTableView.SelectionMode.ExtendedSelection)
        delegate = TaggedCellDelegate(self, self.unit_model.get_cell, visible_length=80)
        for column in (_SOURCE, _TARGET):
            self.setItemDelegateForColumn(column, delegate)
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setDefaultSectionSize(2 * self.fontMetrics().height() + 3 * PADDING)

    def set_units(self, ids: Sequence[int], groups: Sequence[tuple[int, str]] = ()) -> None:
        self.unit_model.set_units(ids, groups)
        self.setColumnHidden(_GROUP, not groups)

    def get_selected_ids(self) -> list[int]:
        # Ranges, since a list of indexes for a whole large memory would take seconds.
        ranges = self.selectionModel().selection().toList()
        spans = (self.unit_model.ids[row_range.top() : row_range.bottom() + 1] for row_range in ranges)
        return list(dict.fromkeys(unit_id for span in spans for unit_id in span))
