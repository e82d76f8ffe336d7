"""An editable table of an entry's imported fields, such as definitions and parts of speech."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QHeaderView, QTableWidget, QTableWidgetItem

from app.ui.widgets.forms import to_tooltip
from tm.records.term import TermEntry, normalise_term
from tm.records.term_detail import TermDetail, iter_visible_details, update_details


class DetailTable(QTableWidget):
    def __init__(self, entry: TermEntry) -> None:
        owners: list[tuple[str, Sequence[TermDetail]]] = [("", entry.details)]
        owners += [(term.text, term.details) for term in entry.terms]
        self._details = [details for _, details in owners]
        self._rows = [(n, d) for n, group in enumerate(self._details) for d in iter_visible_details(group)]
        super().__init__(len(self._rows), 3)
        self.setHorizontalHeaderLabels(["Of", "Field", "Value"])
        self.setAccessibleName("Details")
        self.setTabKeyNavigation(False)
        self.setWordWrap(False)
        self.verticalHeader().hide()
        self.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.horizontalHeader().setSectionResizeMode(2, QHeaderView.ResizeMode.Stretch)
        for row, (owner, detail) in enumerate(self._rows):
            owner_name = owners[owner][0] or detail.language
            cells = [QTableWidgetItem(text) for text in (owner_name, detail.label, detail.value)]
            for column, cell in enumerate(cells):
                cell.setToolTip(to_tooltip(cell.text()))
                if column < 2:
                    cell.setFlags(cell.flags() & ~Qt.ItemFlag.ItemIsEditable)
                self.setItem(row, column, cell)

    def get_details(self) -> list[tuple[TermDetail, ...]]:
        """Return the edited details: the entry's first, then each term's."""
        values: list[dict[TermDetail, str]] = [{} for _ in self._details]
        for row, (owner, detail) in enumerate(self._rows):
            if cell := self.item(row, 2):
                values[owner][detail] = normalise_term(cell.text())
        return list(map(update_details, self._details, values, strict=False))
