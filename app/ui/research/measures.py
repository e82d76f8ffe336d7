"""The dialog of measure tables, with adjustable thresholds."""

from collections.abc import Sequence
from functools import partial
from typing import Any, override

from PySide6.QtCore import QAbstractTableModel, QModelIndex, Qt
from PySide6.QtWidgets import QCheckBox, QComboBox, QTableView

from app.projects.settings import load_settings
from app.reports.extremes import Extremes, build_with_extremes
from app.reports.table import Table
from app.research.gaze_tables.tables import GAZE_LEVELS, MAIN_GAZE_COLUMNS, build_gaze_table
from app.research.measures.parameters import MeasureParameters
from app.research.measures.tables import (
    LEVELS,
    MAIN_COLUMNS,
    build_measure_table,
    format_cell,
    load_data_dictionary,
)
from app.ui.core.shell import Shell
from app.ui.widgets import forms
from app.ui.widgets.number_table import VisiblePartDelegate, fit_columns
from app.ui.widgets.tagged_table import Index
from tm.errors import CaesuraError

_ROOT = QModelIndex()
_ROLE = Qt.ItemDataRole
_CELL_ROLES = frozenset({_ROLE.DisplayRole, _ROLE.ToolTipRole, _ROLE.TextAlignmentRole})
_NUMBER_ALIGNMENT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_MAX_COLUMN_WIDTH = 320
_SAMPLE_ROW_COUNT = 30
_MAX_SAMPLE_LENGTH = 100  # Characters; wider than `_MAX_COLUMN_WIDTH`.


class _MeasuresModel(QAbstractTableModel):
    def __init__(self, table: Table, extremes: Extremes, columns: Sequence[str]) -> None:
        super().__init__()
        self.rows, self._extremes, self._names = list(table.rows), extremes, columns
        self._column_indexes = [table.keys.index(name) for name in columns]

    @override
    def rowCount(self, parent: Index = _ROOT) -> int:
        return len(self.rows)

    @override
    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self._names)

    @override
    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> str | None:
        if orientation is not Qt.Orientation.Horizontal:
            return None
        name = self._names[section]
        if role == _ROLE.ToolTipRole:
            return forms.to_tooltip(f"{name}: {load_data_dictionary()[name].description}")
        return _format_heading(name) if role == _ROLE.DisplayRole else None

    @override
    def data(self, index: Index, role: int = 0) -> Any:
        if role not in _CELL_ROLES:  # Qt requests seven roles to paint a cell.
            return None
        cell = self.rows[index.row()][self._column_indexes[index.column()]]
        if role == _ROLE.DisplayRole:
            return self._format_cell(cell, index.column())
        if role == _ROLE.ToolTipRole:
            return forms.to_tooltip(cell) if isinstance(cell, str) else None
        return None if isinstance(cell, str) else _NUMBER_ALIGNMENT

    def list_sample_texts(self, column: int) -> list[str]:
        """Return the texts of the first rows of `column`, and of its number of the largest magnitude."""
        cells = [row[self._column_indexes[column]] for row in self.rows[:_SAMPLE_ROW_COUNT]]
        cells.append(self._extremes.get(self._names[column]))
        return [self._format_cell(cell, column)[:_MAX_SAMPLE_LENGTH] for cell in cells]

    def _format_cell(self, cell: Any, column: int) -> str:
        is_time = self._names[column].endswith("_ms") and isinstance(cell, int | float)
        return f"{float(cell or 0) / 1000:,.2f}" if is_time else format_cell(cell)

    @override
    def sort(self, column: int, order: Qt.SortOrder = Qt.SortOrder.AscendingOrder) -> None:
        if not 0 <= column < len(self._column_indexes):
            return
        index, is_descending = self._column_indexes[column], order is Qt.SortOrder.DescendingOrder
        self.beginResetModel()
        sortable_rows: list[Any] = [row for row in self.rows if row[index] is not None]
        sortable_rows.sort(key=lambda row: row[index], reverse=is_descending)
        self.rows = sortable_rows + [row for row in self.rows if row[index] is None]
        self.endResetModel()


def _format_heading(name: str) -> str:
    """Format column `name` on two lines, so that the column stays as narrow as its numbers."""
    words = name.replace("_ms", "_(s)").split("_")
    words[0] = words[0].upper() if name in ("hter", "jfs") else words[0].capitalize()
    half = (len(words) + 1) // 2
    return f"{' '.join(words[:half])}\n{' '.join(words[half:])}".strip()


class MeasuresDialog(forms.Dialog):
    def __init__(self, shell: Shell, definitions: MeasureParameters, table: Table, extremes: Extremes) -> None:
        self._shell, self._definitions, self._table, self._extremes = shell, definitions, table, extremes
        self.level = forms.name_widget(QComboBox(), "Rows")
        self.level.addItems([f"By {name.removesuffix('s')}" for name in LEVELS])
        self.level.addItems([f"Gaze: {name.removeprefix('gaze_')}" for name in GAZE_LEVELS])
        self.all_columns = QCheckBox("All columns")
        self.view = forms.name_widget(QTableView(), "Measures")
        self.view.setItemDelegate(VisiblePartDelegate(self.view))
        self.view.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.view.setWordWrap(False)
        self.view.setTabKeyNavigation(False)
        self.view.verticalHeader().hide()
        self.view.horizontalHeader().setMaximumSectionSize(_MAX_COLUMN_WIDTH)
        self.view.horizontalHeader().setHighlightSections(False)
        self.view.setSortingEnabled(True)
        self.summary = forms.make_label(muted=True)
        top = forms.make_row(
            self.level, self.all_columns, forms.make_label(), forms.make_button("Thresholds…", self._edit_thresholds)
        )
        super().__init__(shell, "Measures", [top, self.view, self.summary])
        self.resize(1200, 620)
        self.level.currentIndexChanged.connect(lambda: forms.run_guarded(self._compute_measures, self))
        self.all_columns.toggled.connect(lambda: self._show_table(self._table, self._extremes))
        self._show_table(table, extremes)

    def _edit_thresholds(self) -> None:
        form = forms.SettingsForm(self._definitions)

        def save_form() -> None:
            self._definitions = form.get_settings()
            self._shell.context.session.enqueue_settings(self._definitions)

        dialog = forms.Dialog(self, "Thresholds", [form], save_form)
        dialog.accepted.connect(lambda: forms.run_guarded(self._compute_measures, self))
        dialog.open()

    def _compute_measures(self) -> None:
        shell, level = self._shell, [*LEVELS, *GAZE_LEVELS][self.level.currentIndex()]
        store, project_id = shell.context.store, shell.context.session.project.id
        if level in GAZE_LEVELS:
            work = partial(build_gaze_table, store, project_id, level, False)
        else:
            work = partial(build_measure_table, store, project_id, level, self._definitions)
        shell.tasks.run_job(
            "Measuring",
            partial(build_with_extremes, work),
            lambda result: self._show_table(*result),
            self._show_failure,
            owner=self,
        )

    def _show_failure(self, error: Exception) -> None:
        self._show_table(Table("", "", [], []), {})
        self.summary.setText(str(error))
        if not isinstance(error, CaesuraError):
            self._shell.notifier.show_warning(error)

    def _show_table(self, table: Table, extremes: Extremes) -> None:
        self._table, self._extremes, show_all = table, extremes, self.all_columns.isChecked()
        main_columns = MAIN_GAZE_COLUMNS if table.key in GAZE_LEVELS else MAIN_COLUMNS
        self._model = _MeasuresModel(table, extremes, [n for n in table.keys if show_all or n in main_columns])
        self.view.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self.view.setModel(self._model)
        fit_columns(self.view, self._model.list_sample_texts)
        if table.key in GAZE_LEVELS:
            self.summary.setText(f"Rows: {len(table.rows):,}. Point at a heading for its definition.")
            return
        d = self._definitions
        self.summary.setText(
            f"Rows: {len(table.rows):,}. Pauses from {d.pause:,} ms; production units end at "
            f"{d.unit_gap:,} ms and editing events at {d.event_gap:,} ms. "
            f"{'Time in other programs counts. ' if d.count_away else ''}Point at a heading for its definition."
        )


def show_measures(shell: Shell) -> None:
    definitions = load_settings(shell.context.store, MeasureParameters)
    work = partial(build_measure_table, shell.context.store, shell.context.session.project.id, "segments", definitions)
    shell.tasks.run_job(
        "Measuring",
        partial(build_with_extremes, work),
        lambda result: MeasuresDialog(shell, definitions, *result).open(),
        owner=shell.context,
    )
