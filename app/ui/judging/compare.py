"""Comparing engines."""

from collections.abc import Callable
from functools import partial
from typing import override

from PySide6.QtWidgets import QCheckBox, QDialogButtonBox

from app.metrics.registry import COMPARISON_METRICS
from app.reports.table import TableReport
from app.research.comparison.runner import ComparisonOptions, run_comparison
from app.ui.core.shell import Shell
from app.ui.judging.scorecard import ScorecardDialog
from app.ui.judging.task_dialog import TaskDialog
from app.ui.judging.texts import TextsForm, build_directory_field
from app.ui.widgets.forms import make_button, make_row
from tm.errors import CaesuraError
from tm.progress import Progress


class CompareDialog(TaskDialog):
    def __init__(self, shell: Shell) -> None:
        self.form = form = TextsForm(shell, for_judging=False)
        self.metrics = {name: QCheckBox(name.upper().replace("CHR", "chr")) for name in COMPARISON_METRICS}
        for box in self.metrics.values():
            box.setChecked(True)
        self.ignore_case = QCheckBox("Ignore &case")
        self.task_directory = build_directory_field(
            shell.files, "A judgement task’s folder", "Optional: a task’s folder"
        )
        form.add_row("Metrics", make_row(*self.metrics.values()))
        form.add_row("", self.ignore_case)
        form.add_row("&Judgements", self.task_directory)
        super().__init__(shell, "Compare engines", [form], "Compare")
        self._last_result: TableReport | None = None
        scorecard_button = make_button("Scorecar&d…", self.show_scorecard)
        self.buttons.addButton(scorecard_button, QDialogButtonBox.ButtonRole.ResetRole)

    @override
    def build_work(self) -> Callable[[Progress], TableReport]:
        if not (metrics := [name for name, box in self.metrics.items() if box.isChecked()]):
            raise CaesuraError("Choose at least one metric.")
        options = ComparisonOptions(metrics, self.ignore_case.isChecked(), self.task_directory.path)
        return partial(run_comparison, self.form.get_texts(), options)

    @override
    def on_success(self, result: TableReport) -> None:
        self._last_result = result
        super().on_success(result)

    def show_scorecard(self) -> None:
        ScorecardDialog(self.shell.files, self, self.form.get_system_names(), self._last_result).open()
