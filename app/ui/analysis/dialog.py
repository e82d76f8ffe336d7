"""The analysis dialog: counts by match or by edit distance, with weights, rates and CSV or HTML export."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QComboBox, QLabel, QLineEdit, QSpinBox, QTableWidget, QTableWidgetItem, QWidget
from shiboken6 import isValid

from app.analysis.counting import analyse_project
from app.analysis.model import (
    CATEGORIES,
    MAX_WEIGHT,
    Analysis,
    AnalysisOptions,
    Category,
    UnscoredCategory,
    Weights,
    get_weight_name,
)
from app.analysis.pricing import Rates
from app.analysis.report import HEADINGS, format_rows, list_notes, write_csv, write_html, write_segment_edits
from app.projects.settings import load_settings, save_settings
from app.ui.core.shell import Shell
from app.ui.memories.cells import configure_table
from app.ui.memories.fields import build_hbox, keep_open_on_enter
from app.ui.widgets.forms import Dialog, make_button, make_label, make_progress_bar, run_guarded
from app.ui.widgets.number_table import VisiblePartDelegate
from tm.errors import CaesuraError
from tm.records.settings import iter_declarations

_WEIGHT_COLUMN = HEADINGS.index("Weight")
_EDIT_DISTANCE_HINT = "A segment's band is how similar its final target is to the match or MT that it started from."
_ALIGN_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class AnalysisDialog(Dialog):
    def __init__(self, shell: Shell, edit_distance: bool = False) -> None:
        self._shell, self._project = shell, shell.context.session.project
        self.analysis: Analysis | None = None
        self._weights = load_settings(shell.context.store, Weights, self._project.id)
        self._rates, self._edit_distance = load_settings(shell.context.store, Rates, self._project.id), edit_distance
        self.rate_fields: dict[str, QLineEdit] = {}
        self.internal_checkbox = QCheckBox("Count &internal fuzzy matches")
        self.separate_confirmed_checkbox = QCheckBox("Show confirmed segments &apart")
        self.document = QComboBox()
        self.document.setAccessibleName("Document")
        self.document.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        self.document.addItem("All documents")
        self.table = QTableWidget(len(CATEGORIES) + 1, len(HEADINGS))
        self.table.setItemDelegate(VisiblePartDelegate(self.table))
        self.status, self.progress_bar = make_label(muted=True, wrap=True), make_progress_bar()
        self.notes = make_label(wrap=True)
        self._save_buttons = (
            make_button("Save as &CSV…", partial(self.save_report, "csv", write_csv)),
            make_button("Save as &HTML…", partial(self.save_report, "html", write_html)),
            make_button("Save &segments as CSV…", self.save_segments),
        )
        top = build_hbox(self.document, None, self.internal_checkbox, self.separate_confirmed_checkbox)
        footer = build_hbox(*self._save_buttons, None, self.progress_bar)
        title = f"{'Edit distance report' if edit_distance else 'Analysis'} of {self._project.name}"
        super().__init__(shell, title, [top, self.table, self._build_rate_row(), self.notes, self.status, footer])
        for widget in (
            (self.internal_checkbox, self.separate_confirmed_checkbox) if edit_distance else self._save_buttons[-1:]
        ):
            widget.hide()
        self.weight_fields = {category: self._build_weight_field(category) for category in CATEGORIES}
        self._set_up_table()
        for option in (self.internal_checkbox, self.separate_confirmed_checkbox):
            option.toggled.connect(lambda: self.run_analysis())
        self.document.activated.connect(lambda: self._populate_table())
        keep_open_on_enter(self)
        self.resize(900, 0)
        self.run_analysis()

    def run_analysis(self) -> None:
        options = AnalysisOptions(
            self.internal_checkbox.isChecked(), self.separate_confirmed_checkbox.isChecked(), self._edit_distance
        )
        self.table.setRowHidden(
            CATEGORIES.index(UnscoredCategory.CONFIRMED), not (options.confirmed_apart or options.edit_distance)
        )
        self.analysis = None
        self.status.setText("Analysing…")
        self._populate_table()
        work = partial(analyse_project, self._shell.context.store, self._project, options)
        self._shell.tasks.run_task(self, work, self._on_analysed, progress_bar=self.progress_bar)

    def save_report(self, suffix: str, write: Callable[[Path, Analysis, Weights, Rates], None]) -> None:
        self._save_rates()
        label = "edit distance" if self._edit_distance else "analysis"
        if (analysis := self.analysis) and (path := self._choose_path(label, suffix)):

            def write_file() -> None:
                write(path, analysis, self._weights, self._rates)
                self._show_saved_path(path)

            self._shell.files.save_output(write_file)

    def save_segments(self) -> None:
        if self.analysis and (path := self._choose_path("segments", "csv")):
            work = partial(write_segment_edits, path, self.analysis)
            self._shell.tasks.run_job("Saving the segments", work, lambda _: self._show_saved_path(path))

    def _show_saved_path(self, path: Path) -> None:
        if isValid(self):  # The job outlives the dialog.
            self.status.setText(f"Wrote {path}.")

    def _choose_path(self, label: str, suffix: str) -> Path | None:
        name, name_filter = f"{self._project.name} {label}.{suffix}", f"{suffix.upper()} (*.{suffix})"
        return self._shell.files.choose_save_path("Save the analysis", name, name_filter)

    def _build_rate_row(self) -> QWidget:
        widgets: list[QWidget] = []
        for name, declaration in iter_declarations(self._rates):
            field = self.rate_fields[name] = QLineEdit(getattr(self._rates, name))
            field.setMaximumWidth(110)
            field.setAccessibleName(declaration.label)
            field.editingFinished.connect(self._on_rates_edited)
            label = QLabel(declaration.label)
            label.setBuddy(field)
            widgets += label, field
        return build_hbox(*widgets, None)

    def _on_rates_edited(self) -> None:
        try:
            self._save_rates()
        except CaesuraError as error:
            self.show_error(error)

    def _save_rates(self) -> None:
        rates = Rates(**{n: d.normalise(self.rate_fields[n].text()) for n, d in iter_declarations(self._rates)})
        self.show_error("")
        if rates != self._rates:
            self._rates = rates
            self._populate_table()
            save_settings(self._shell.context.store, rates, self._project.id)

    def _build_weight_field(self, category: Category) -> QSpinBox:
        field = QSpinBox(maximum=MAX_WEIGHT, suffix="%")
        field.setFrame(False)
        field.setAlignment(_ALIGN_RIGHT)
        field.setAccessibleName(f"Weight of {category}")
        field.setValue(self._weights.get_weight(category))
        field.valueChanged.connect(lambda value: run_guarded(partial(self._set_weight, category, value), self))
        return field

    def _set_up_table(self) -> None:
        table = self.table
        table.setHorizontalHeaderLabels(HEADINGS)
        configure_table(table, "Analysis", range(len(HEADINGS)))
        bold_font = table.font()
        bold_font.setBold(True)
        for column in range(len(HEADINGS)):
            items = [QTableWidgetItem() for _ in range(table.rowCount())]
            items[-1].setFont(bold_font)
            for row, item in enumerate(items):
                table.setItem(row, column, item)
            for aligned_item in (*items, table.horizontalHeaderItem(column)) if column else ():
                if aligned_item:
                    aligned_item.setTextAlignment(_ALIGN_RIGHT)
        for row, field in enumerate(self.weight_fields.values()):
            table.setCellWidget(row, _WEIGHT_COLUMN, field)
        content_height = table.verticalHeader().length() + table.horizontalHeader().sizeHint().height()
        table.setMinimumHeight(content_height + 2 * table.frameWidth())

    def _set_weight(self, category: Category, weight: int) -> None:
        self._weights = replace(self._weights, **{get_weight_name(category): weight})
        self._populate_table()
        save_settings(self._shell.context.store, self._weights, self._project.id)

    def _on_analysed(self, analysis: Analysis) -> None:
        self.analysis = analysis
        selected_name = self.document.currentText()
        self.document.clear()
        self.document.addItems(["All documents", *(name for name, _ in analysis.documents)])
        self.document.setCurrentText(selected_name)
        names = ", ".join(attachment.memory.name for attachment in analysis.attachments)
        basis = f"Against {names}." if names else "The project has no translation memory."
        self.status.setText(_EDIT_DISTANCE_HINT if self._edit_distance else basis)
        self._populate_table()

    def _populate_table(self) -> None:
        rows = [(str(category or "total").capitalize(), *[""] * len(HEADINGS)) for category in (*CATEGORIES, None)]
        if self.analysis:
            counts = [None, *(document_counts for _, document_counts in self.analysis.documents)]
            lines = self.analysis.build_lines(self._weights, counts[self.document.currentIndex()], self._rates)
            for line, cells in zip(lines, format_rows(lines, self._rates), strict=True):
                rows[CATEGORIES.index(line.category) if line.category else -1] = cells
        for row, cells in enumerate(rows):
            for column in range(len(HEADINGS)):
                if column != _WEIGHT_COLUMN and (item := self.table.item(row, column)):
                    item.setText(cells[column])
        self.table.setColumnHidden(HEADINGS.index("Amount"), not self._rates.word_rate)
        self.notes.setText(" ".join(list_notes(self.analysis, self._weights, self._rates)) if self.analysis else "")
        for save_button in self._save_buttons:
            save_button.setEnabled(self.analysis is not None)
