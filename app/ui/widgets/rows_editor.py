"""An editable table for a list of settings."""

from collections.abc import Iterable, Mapping, Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QHeaderView, QTableWidget, QTableWidgetItem, QVBoxLayout, QWidget

from app.ui.widgets.forms import make_button_row, name_widget
from tm.exchange.xml import FORBIDDEN_CHARACTERS


class RowsEditor(QWidget):
    def __init__(
        self,
        name: str,
        headings: Sequence[str],
        rows: Iterable[Sequence[str]],
        choices: Mapping[int, Mapping[str, str]] | None = None,
    ) -> None:
        """`choices` maps the index of each drop-down column to its labels by value."""
        super().__init__()
        self._choices = choices or {}
        self.table = name_widget(QTableWidget(0, len(headings)), name)
        self.table.setHorizontalHeaderLabels(list(headings))
        self.table.setTabKeyNavigation(False)
        self.table.setWordWrap(False)
        header = self.table.horizontalHeader()
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        for column in self._choices:
            header.setSectionResizeMode(column, QHeaderView.ResizeMode.ResizeToContents)
        for row in rows:
            self.append_row(row)
        buttons = make_button_row(("&Add", self._edit_new_row), ("&Remove", self._remove_current_row))
        buttons.addStretch()
        layout = QVBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.table)
        layout.addLayout(buttons)

    def append_row(self, values: Sequence[str]) -> None:
        row = self.table.rowCount()
        self.table.insertRow(row)
        for column, value in enumerate(values):
            if labels := self._choices.get(column):
                combo = QComboBox()
                for choice, label in labels.items():
                    combo.addItem(label, str(choice))
                combo.setCurrentIndex(max(combo.findData(str(value)), 0))
                self.table.setCellWidget(row, column, combo)
            else:
                self.table.setItem(row, column, QTableWidgetItem(value))

    def get_rows(self) -> list[list[str]]:
        """Return each row's values, except for rows whose text cells are all empty."""
        self.table.setFocus()  # Commits an open cell editor.
        columns = range(self.table.columnCount())
        rows = ([self._get_value(row, column) for column in columns] for row in range(self.table.rowCount()))
        return [row for row in rows if any(row[column] for column in columns if column not in self._choices)]

    def _get_value(self, row: int, column: int) -> str:
        if isinstance(combo := self.table.cellWidget(row, column), QComboBox):
            return str(combo.currentData())
        item = self.table.item(row, column)
        return FORBIDDEN_CHARACTERS.sub("", item.text()) if item else ""

    def _edit_new_row(self) -> None:
        self.append_row([""] * self.table.columnCount())
        self.table.setFocus()
        self.table.setCurrentCell(self.table.rowCount() - 1, 0)
        self.table.edit(self.table.currentIndex())

    def _remove_current_row(self) -> None:
        self.table.removeRow(self.table.currentRow())
