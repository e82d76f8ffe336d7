"""The personal MT threshold dialog: the estimate, applying it, and calibration."""

from functools import partial

from PySide6.QtWidgets import QCheckBox, QSpinBox

from app.projects.settings import load_settings
from app.research.measures.selection import ActivitySelection
from app.research.threshold.estimation import apply_threshold, estimate_user_threshold
from app.research.threshold.samples import ThresholdEstimate
from app.suggestions.calibration import CalibrationSettings
from app.ui.core.shell import Shell
from app.ui.research.report import ALL_PROJECTS
from app.ui.widgets import forms
from tm.errors import CaesuraError
from tm.records.project import Prefill, Task
from tm.records.settings import iter_declarations

_DEFAULT_SEGMENT_COUNT = 300
_CALIBRATION_HELP = (
    "Ordinary work yields few weak matches and nothing from scratch. In a calibration, each empty "
    "segment without an exact match starts from its match, from MT or from nothing, at random. "
    "You will be a little slower while it lasts."
)


class ThresholdDialog(forms.Dialog):
    def __init__(self, shell: Shell, estimate: ThresholdEstimate) -> None:
        self._shell, self._estimate = shell, estimate
        self.result_label, self.threshold_label = forms.make_label(wrap=True), forms.make_label()
        self.caveat = forms.make_label(muted=True, wrap=True)
        self.apply_button = forms.make_button("", self._apply_threshold)
        self.all_projects = QCheckBox(ALL_PROJECTS)
        self.segment_count = forms.name_widget(QSpinBox(suffix=" segments"), "Segments to calibrate")
        bounds = dict(iter_declarations(CalibrationSettings()))["remaining"].bounds or (0, 0)
        self.segment_count.setRange(1, bounds[1])
        self.segment_count.setValue(_DEFAULT_SEGMENT_COUNT)
        self.calibrate_button, self.remaining_label = (
            forms.make_button("", self._toggle_calibration),
            forms.make_label(),
        )
        heading = forms.make_label("Calibration")
        font = heading.font()
        font.setBold(True)
        heading.setFont(font)
        heading.setContentsMargins(0, 14, 0, 0)
        widgets = [
            self.result_label,
            self.caveat,
            self.all_projects,
            forms.make_row(self.threshold_label, self.apply_button),
            heading,
            forms.make_label(_CALIBRATION_HELP, wrap=True),
            forms.make_row(self.remaining_label, self.segment_count, self.calibrate_button),
        ]
        super().__init__(shell, "Your own MT threshold", widgets)
        self.setMinimumWidth(580)
        self.all_projects.toggled.connect(lambda: forms.run_guarded(self._refresh_estimate, self))
        self._show_estimate(estimate)

    @property
    def _remaining_count(self) -> int:
        return load_settings(
            self._shell.context.store, CalibrationSettings, self._shell.context.session.project.id
        ).remaining

    def _refresh_estimate(self) -> None:
        shell = self._shell
        selection = ActivitySelection(shell.context.session.project.id, all_projects=self.all_projects.isChecked())
        work = partial(estimate_user_threshold, shell.context.store, selection)
        shell.tasks.run_job("Estimating", work, self._show_estimate, owner=self)

    def _show_estimate(self, estimate: ThresholdEstimate) -> None:
        self._estimate, threshold = estimate, self._shell.context.session.settings.mt_threshold
        self.result_label.setText(str(estimate))
        self.caveat.setText(estimate.caveat)
        self.caveat.setVisible(bool(estimate.caveat))
        self.threshold_label.setText(f"This project asks MT below {threshold}%.")
        self.apply_button.setText(f"Set it to {estimate.suggested}%")
        self.apply_button.setVisible(estimate.suggested not in (None, threshold))
        remaining = self._remaining_count
        self.remaining_label.setText(f"Segments still to come: {remaining:,}" if remaining else "It is off.")
        self.segment_count.setVisible(not remaining)
        self.calibrate_button.setText("Stop calibrating" if remaining else "Start calibrating")

    def _apply_threshold(self) -> None:
        session, suggested = self._shell.context.session, self._estimate.suggested
        if suggested is not None:
            settings = apply_threshold(session.settings, suggested)
            session.enqueue_settings(settings, session.project.id)
            session.reload_settings()
            self._on_changed()

    def _toggle_calibration(self) -> None:
        session = self._shell.context.session
        settings, count = (session.settings, 0 if self._remaining_count else self.segment_count.value())
        is_prefilling = settings.task is Task.TRANSLATE and settings.prefill is not Prefill.SHOW
        if count and not (is_prefilling and settings.recording):
            raise CaesuraError("A calibration needs the task Translate, recording on, and empty targets filled.")
        group = CalibrationSettings(count)
        session.enqueue_settings(group, session.project.id)
        session.save()
        self._on_changed()

    def _on_changed(self) -> None:
        self._shell.context.resources_changed.emit()
        self._show_estimate(self._estimate)


def show_threshold(shell: Shell) -> None:
    work = partial(estimate_user_threshold, shell.context.store, ActivitySelection(shell.context.session.project.id))
    shell.tasks.run_job("Estimating", work, lambda result: ThresholdDialog(shell, result).open(), owner=shell.context)
