"""A study's results: adding returned files, reviewing, erasing a participant, and the report."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import override

from PySide6.QtCore import QTimer, QUrl
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QComboBox

from app.projects.settings import load_settings
from app.research.measures.parameters import MeasureParameters
from app.research.playback import Playback
from app.research.studies.blinding_key import read_study_header
from app.research.studies.file_names import REPORT_FILE_NAME, RESULT_SUFFIX
from app.research.studies.log_project import load_participant_playback
from app.research.studies.merging import StudyMergeResult, erase_participant, merge_results
from app.research.studies.result_file import list_merged_codes
from app.research.studies.review_project import ReviewImportResult, find_review_project, import_for_review
from app.research.studies.thresholds import read_thresholds
from app.ui.core.shell import Shell
from app.ui.widgets import forms
from tm.errors import CaesuraError
from tm.files import read_file
from tm.records.project import Project
lazy from app.ui.research.replay import ReplayDialog

_PAINT_DELAY_MS = 50  # Opening a project and its replay in one call would block the window for over 100 ms.
_REVIEW_INSTRUCTIONS = (
    "Mark the errors, and confirm each segment that you have read. For the score by condition, "
    "close this project and open the study's results again."
)


class ResultsDialog(forms.Dialog):
    def __init__(self, shell: Shell, directory: Path) -> None:
        self._shell, self._directory, self._key = shell, directory, read_study_header(directory)
        self._study = self._key.study
        self.summary = forms.make_label(wrap=True)
        self.report = forms.make_report_view("Productivity report")
        results_url = QUrl.fromLocalFile(str(directory.absolute() / "results"))
        self._tables_button = forms.make_button("&Show the tables", lambda: QDesktopServices.openUrl(results_url))
        self._erase_button = forms.make_button("&Erase a participant…", self.erase_participant)
        self._review_button = forms.make_button("&Review the translations", self.start_review)
        add_button = forms.make_button("&Add returned files…", self.add_files)
        self._replay_button = forms.make_button("Re&play…", self.choose_replay)
        self._thresholds_button = forms.make_button("T&hresholds…", self.edit_thresholds)
        self._result_buttons = (
            self._review_button, self._tables_button, self._replay_button, self._thresholds_button, self._erase_button
        )  # fmt: skip
        top = forms.make_row(add_button, *self._result_buttons, forms.make_label())
        super().__init__(shell, f"Results – {self._study.title}", [top, self.summary, self.report])
        self.resize(960, 760)
        self._show_results()

    @override
    def open(self) -> None:
        super().open()
        # The review may have changed since the results were written.
        if self._find_review_project():
            self._merge_files(())

    def add_files(self) -> None:
        if paths := self._shell.files.choose_files("Returned files", f"Study results (*{RESULT_SUFFIX})"):
            self._merge_files(paths)

    def start_review(self) -> None:
        def open_review(result: ReviewImportResult) -> None:
            self.close()
            self._shell.context.open_project(result.project)
            self._shell.notifier.show_notice(_REVIEW_INSTRUCTIONS)
            self._shell.grid.target.setFocus()
            # When two dialogs close at once, the window manager may focus no window.
            self._shell.post(self._shell.activateWindow)

        self._close_review()
        work = partial(import_for_review, self._shell.context.store, self._directory, "")
        self._shell.tasks.run_job("Gathering the translations", work, open_review, self._on_error)

    def choose_replay(self) -> None:
        codes = QComboBox()
        codes.addItems(list_merged_codes(self._directory, self._study))
        note = forms.make_label(
            "Their log is copied into a project, which opens. Word links that you correct there are used "
            "at the next merge.",
            wrap=True,
        )
        dialog = forms.Dialog(self, "Replay", [forms.Form(("Participant", codes)), note], lambda: None, "Replay")
        dialog.accepted.connect(lambda: forms.run_guarded(partial(self._start_replay, codes.currentText()), self))
        dialog.open()

    def edit_thresholds(self) -> None:
        form = forms.SettingsForm(self._read_thresholds())

        def merge_again() -> None:
            self._merge_files((), form.get_settings())

        dialog = forms.Dialog(self, "Thresholds", [form], lambda: None, "Merge again")
        dialog.accepted.connect(lambda: forms.run_guarded(merge_again, self))
        dialog.open()

    def _read_thresholds(self) -> MeasureParameters:
        """Return the thresholds of the study's last merge or, before the first, the user's settings."""
        return read_thresholds(self._directory, load_settings(self._shell.context.store, MeasureParameters))

    def _start_replay(self, code: str) -> None:
        shell = self._shell

        def is_open(project: Project) -> bool:
            return shell.context.has_project and shell.context.session.project.id == project.id

        def open_replay(result: tuple[Project, Playback]) -> None:
            project, playback = result
            self.close()
            if not is_open(project):
                shell.context.open_project(project)
            QTimer.singleShot(_PAINT_DELAY_MS, shell, partial(show_dialog, project, playback))

        def show_dialog(project: Project, playback: Playback) -> None:
            if is_open(project):
                ReplayDialog(shell, playback).open()

        work = partial(load_participant_playback, shell.context.store, self._directory, code)
        shell.tasks.run_job("Loading the recording", work, open_replay, self._on_error)

    def _merge_files(self, paths: Sequence[Path], parameters: MeasureParameters | None = None) -> None:
        parameters = parameters or self._read_thresholds()
        work = partial(merge_results, self._shell.context.store, self._directory, paths, parameters)
        self._shell.tasks.run_job("Merging", work, self._show_results, self._on_error)

    def _find_review_project(self) -> Project | None:
        return find_review_project(self._shell.context.store, self._key)

    def _close_review(self) -> None:
        """Close the review project if it is open, because its documents are about to change."""
        project = self._find_review_project()
        if project and self._shell.context.has_project and self._shell.context.session.project.id == project.id:
            self._shell.context.close_project()

    def erase_participant(self) -> None:
        codes = QComboBox(placeholderText="Choose one")  # Enter alone must erase nobody.
        codes.addItems(list_merged_codes(self._directory, self._study))
        warning = forms.make_label(
            "Their file and their rows are deleted from the study's folder for good, and their "
            "translations from its review. Copies elsewhere, as in your mail, are yours to delete.",
            wrap=True,
        )

        def on_accepted() -> None:
            if codes.currentIndex() < 0:
                raise CaesuraError("Choose the participant.")
            self._close_review()
            store, code = self._shell.context.store, codes.currentText()
            work = partial(erase_participant, store, self._directory, code, None)  # None: the saved thresholds.
            self._shell.post(partial(self._run_erase, work))

        form = forms.Form(("Participant", codes))
        forms.Dialog(self, "Erase a participant", [form, warning], on_accepted, "Erase").open()

    def _run_erase(self, work: partial[StudyMergeResult]) -> None:
        self._shell.tasks.run_job("Erasing", work, self._show_results, self._on_error)

    def _on_error(self, error: Exception) -> None:
        self._show_results()
        self.show_error(error)

    def _show_results(self, result: StudyMergeResult | None = None) -> None:
        codes, path = (list_merged_codes(self._directory, self._study), self._directory / "results" / REPORT_FILE_NAME)
        missing_codes = [code for code in self._study.participants if code not in codes]
        text = f"Returned: {len(codes)} of {len(self._study.participants)}."
        text += f" Missing: {', '.join(missing_codes)}." if missing_codes else ""
        if result and result.unfinished:
            text += f" Stopped early: {', '.join(result.unfinished)}."
        self.summary.setText(f"{text} {result.remark if result else ''}".strip())
        self.show_error("")
        for button in self._result_buttons:
            button.setEnabled(bool(codes))
        page = read_file(path).decode(errors="replace") if path.exists() else ""
        forms.show_page(self.report, page)
