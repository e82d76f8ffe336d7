"""The editor for a weighted scorecard, with live totals."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import override

from PySide6.QtWidgets import QDialogButtonBox, QHeaderView, QTableWidget, QTableWidgetItem, QWidget

from app.reports.table import TableReport
from app.research.comparison import scorecard
from app.research.comparison.scorecard import HEADER, Scorecard
from app.ui.core.file_dialogs import FileDialogs
from app.ui.judging.task_dialog import ReportDialog
from app.ui.widgets.forms import Dialog, ask_confirmation, make_button, make_label, name_widget, run_guarded
from app.ui.widgets.read_options import ReadOptionsDialog
from tm.errors import CaesuraError, InputError
from tm.exchange.term_file_options import TermFileOptions
from tm.read_errors import EncodingError

_NAME_FILTER = "Scorecard (*.csv *.tsv)"


class ScorecardDialog(Dialog):
    def __init__(
        self, files: FileDialogs, parent: QWidget, systems: Sequence[str], comparison: TableReport | None
    ) -> None:
        self.table = name_widget(QTableWidget(), "Criteria")
        self.table.setTabKeyNavigation(False)
        self.totals = make_label(wrap=True)
        hint = "Type in the last row to add a criterion, or clear a row to drop it."
        if comparison:
            hint += " A criterion named after a metric takes that metric’s scores."
        super().__init__(parent, "Scorecard", [self.table, make_label(hint, muted=True), self.totals])
        self._files, self._comparison = files, comparison
        self._systems: Sequence[str] = ()
        self._is_modified = False
        for text, handler in (
            ("&Open…", lambda: self._confirm_discard(self.open_scorecard)),
            ("&Save…", self.save_scorecard),
            ("&Report…", self._show_report),
        ):
            self.buttons.addButton(make_button(text, handler), QDialogButtonBox.ButtonRole.ResetRole)
        self.table.itemChanged.connect(self._on_table_changed)
        self.resize(760, 680)
        self._populate_table(scorecard.create_blank_scorecard(systems))

    def get_scorecard(self) -> Scorecard:
        rows = [(row + 1, self._get_row_cells(row)) for row in range(self.table.rowCount())]
        return scorecard.parse_scorecard((*HEADER, *self._systems), rows)

    def open_scorecard(self) -> None:
        for path in self._files.choose_files("Open a scorecard", _NAME_FILTER)[:1]:
            self._load_file(path)

    def _load_file(self, path: Path, encoding: str = "") -> None:
        try:
            self._populate_table(scorecard.read_scorecard(path, encoding))
        except EncodingError as error:

            def retry_load(options: TermFileOptions) -> None:
                run_guarded(partial(self._load_file, path, options.encoding), self)

            ReadOptionsDialog(self, error, retry_load).open()

    def save_scorecard(self) -> None:
        card = self._get_scorecard_with_metrics()
        if path := self._files.choose_save_path("Save the scorecard", "scorecard.csv", _NAME_FILTER):

            def write_file() -> None:
                scorecard.write_scorecard(path, card)
                self._is_modified = False

            self._files.save_output(write_file)

    @override
    def reject(self) -> None:
        self._confirm_discard(partial(self.done, 0))

    def _confirm_discard(self, on_confirmed: Callable[[], object]) -> None:
        if self._is_modified:
            ask_confirmation(self, "The scorecard has changes that are not saved.", "Discard them", on_confirmed)
        else:
            on_confirmed()

    def _get_scorecard_with_metrics(self) -> Scorecard:
        card = self.get_scorecard()
        return scorecard.fill_metric_scores(card, self._comparison) if self._comparison else card

    def _show_report(self) -> None:
        findings = TableReport("Engine comparison", (), [scorecard.compute_totals(self._get_scorecard_with_metrics())])
        ReportDialog(self._files, self, findings).open()

    def _get_row_cells(self, row: int) -> list[str]:
        items = (self.table.item(row, column) for column in range(self.table.columnCount()))
        return [item.text().strip() if item else "" for item in items]

    def _populate_table(self, card: Scorecard) -> None:
        self._systems, rows = card.systems, card.to_rows()
        self.table.blockSignals(True)
        self.table.clear()
        self.table.setColumnCount(len(HEADER) + len(card.systems))
        self.table.setHorizontalHeaderLabels([*map(str.title, HEADER), *card.systems])
        self.table.setRowCount(len(rows))
        for row, cells in enumerate(rows):
            for column, cell in enumerate(cells):
                self.table.setItem(row, column, QTableWidgetItem(scorecard.format_cell(cell)))
        self.table.blockSignals(False)
        self.table.horizontalHeader().setSectionResizeMode(1, QHeaderView.ResizeMode.Stretch)
        self._on_table_changed()
        self._is_modified = False

    def _on_table_changed(self) -> None:
        self._is_modified = True
        if any(self._get_row_cells(self.table.rowCount() - 1)):
            self.table.insertRow(self.table.rowCount())
        try:
            table = scorecard.compute_totals(self._get_scorecard_with_metrics())
        except CaesuraError as error:
            in_row = isinstance(error, InputError) and error.line
            self.totals.setText(str(error).replace("line", "⚠ Row", 1) if in_row else str(error))
            return
        total_records = list(table.iter_records())[-len(self._systems) :]
        lines = [f"{e['system']}: {e['total']:,.1f} ({e['normalised'] or 0:.1%})" for e in total_records]
        self.totals.setText("\n".join(filter(None, (*lines, table.note))))
