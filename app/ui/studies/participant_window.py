"""The participant's window: consent, questionnaires, the brief and saving the result file."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import pairwise
from typing import Any, ClassVar, override

from PySide6.QtCore import QObject, QSize, Qt
from PySide6.QtGui import QCloseEvent
from PySide6.QtWidgets import QHBoxLayout, QScrollArea, QTabWidget, QVBoxLayout, QWidget

from app.research.package_file import PackageFile
from app.research.studies.file_names import RESULT_SUFFIX
from app.research.studies.participation import COPY_TASK_STEP, TEXT_QUESTIONS_STEP, Participation
from app.research.studies.result_file import build_result_with_preview, save_result
from app.ui.core.job import Job
from app.ui.core.shell import Shell
from app.ui.core.task_runner import TaskMode
from app.ui.studies.copy_task import CopyTaskPage
from app.ui.studies.pages import PagedTextView, make_text_view
from app.ui.studies.questions import Questionnaire
from app.ui.studies.text_window import StudyTextWindow
from app.ui.widgets import forms
from app.ui.widgets.theme import get_text_font
from tm.errors import CancelledError
from tm.progress import Progress
from tm.records.project import Project

_RETURN_INSTRUCTIONS = (
    "Save your file and send it to the researcher. Caesura sends nothing itself.\n\n"
    "The file holds your participant code, your consent, your answers, and the record of your work "
    "on the study's texts. It holds nothing from your own projects or memories."
)


class ParticipantWindow(QWidget):
    # Keeps the window alive: it has no Qt parent, because the main window is hidden.
    current: ClassVar[ParticipantWindow | None] = None

    def __init__(self, shell: Shell, participation: Participation) -> None:
        super().__init__()
        self._shell, self.participation = shell, participation
        self._package, self._preferences = participation.package, shell.context.preferences
        self._on_next: Callable[[], object] = self.close
        self.editor: StudyTextWindow | None = None
        self.job: Job | None = None
        self.setWindowTitle(f"{self._package.title} – {self._package.participant}")
        self.setWindowIcon(shell.windowIcon())
        self.resize(shell.screen().availableSize().boundedTo(QSize(820, 640)))
        self.heading, self.page = forms.make_label(wrap=True), QScrollArea(widgetResizable=True)
        font = self.heading.font()
        font.setPointSizeF(font.pointSizeF() * 1.4)
        self.heading.setFont(font)
        self.withdraw_button = forms.make_button("&Withdraw…", self._confirm_withdrawal)
        self.preview_button = forms.make_button("&Preview what you return…", self._preview_result)
        self.leave_button = forms.make_button("", self.close)
        self.next_button = forms.make_button("", lambda: self._on_next())
        self._buttons = QWidget()
        layout = QHBoxLayout(self._buttons)
        layout.setContentsMargins(0, 0, 0, 0)
        for button in (self.withdraw_button, self.preview_button, self.leave_button, self.next_button):
            layout.addWidget(button)
        layout.insertStretch(2)
        self._column = QVBoxLayout(self)
        self._column.setContentsMargins(18, 16, 18, 14)
        self._column.setSpacing(12)
        for widget in (self.heading, self.page, self._buttons):
            self._column.addWidget(widget)

    def start(self) -> None:
        self._show_next_step()
        ParticipantWindow.current = self
        self.show()
        self._shell.post(self._shell.hide)  # Also if it is only about to be shown.

    @override
    def closeEvent(self, event: QCloseEvent) -> None:
        if self.job:
            self.job.dispose()
            self.job = None
        ParticipantWindow.current = None
        self._shell.show()
        event.accept()

    def _show_next_step(self) -> None:
        """Show the participant's next step: consent, a questionnaire, the copy task, a text or saving."""
        package, has_consent = self._package, self.participation.has_consented
        step = self.participation.get_next_step() if has_consent else "consent"
        self.withdraw_button.setVisible(has_consent)
        self.preview_button.setVisible(has_consent)
        self.leave_button.setText("&Close" if step is None else "&Later" if has_consent else "&Decline")
        if step == "consent":
            text = f"{package.consent_text}\n\nVersion {package.consent_version}"
            self._show_page(package.title, make_text_view(text, "Consent"), "I c&onsent", self._record_consent)
        elif step == COPY_TASK_STEP:
            page = CopyTaskPage(package.copy_text, get_text_font(self._preferences))
            self._show_page("Typing", page, "&Go on", partial(self._submit_copy, page))
            page.box.setFocus()
        elif step == TEXT_QUESTIONS_STEP:
            order = self.participation.load_progress().parts
            form = Questionnaire(self.participation.get_text_questions(order - 1))
            title = f"{package.parts[order - 1].title}: some questions"
            self._show_page(title, form, "&Go on", partial(self._submit_answers, TEXT_QUESTIONS_STEP, form, order))
        elif isinstance(step, str):
            form = Questionnaire(package.questions[step])
            title = "Before you begin" if step == "before" else "Some last questions"
            self._show_page(title, form, "&Go on", partial(self._submit_answers, step, form))
        elif step is None:
            self._show_page("Thank you", make_text_view(_RETURN_INSTRUCTIONS, "Returning"), "&Save…", self._save_result)
        else:
            part = package.parts[step]
            navigation_hint = (
                "You can move freely between the segments until you finish the text."
                if part.rules.free_movement
                else "You see one segment at a time, and cannot go back once you confirm it."
            )
            details = f"Segments: {len(part.items):,}. {navigation_hint} Recording begins when you start."
            text = "\n\n".join(filter(None, (package.brief, part.rules.brief, details)))
            self._show_page(part.title, make_text_view(text, "Brief"), "&Start", partial(self._open_text, step))

    def _show_page(self, title: str, page: QWidget, button_text: str, on_next: Callable[[], object]) -> None:
        self.heading.setText(title)
        self.page.setWidget(page)
        self.next_button.setText(button_text)
        self._on_next = on_next
        fields = [w for w in page.findChildren(QWidget) if w.focusPolicy() & Qt.FocusPolicy.TabFocus]
        for pair in pairwise((self.page, *(fields or [page]), self.next_button)):
            self.setTabOrder(*pair)
        self.page.setFocus()  # Not on a button, which a stray keystroke would press.

    def _run_job(self, title: str, work: Callable[[Progress], Any], on_success: Callable[[Any], object]) -> None:
        def on_finished(job: Job, result: Any, error: Exception | None) -> None:
            job.dispose()
            self.job = None
            self._buttons.setEnabled(True)
            if error is None:
                forms.run_guarded(partial(on_success, result), self)
            elif not isinstance(error, CancelledError):
                forms.show_message(self, str(error))

        self.job = Job(title, work, self._shell.post, on_finished)
        self._buttons.setEnabled(False)
        self._column.insertWidget(2, self.job)

    def _run_in_thread[R](self, work: Callable[[], R], on_success: Callable[[R], object]) -> None:
        """Run short `work`, which completes even if this window closes."""

        def on_finished(callback: Callable[[Any], object], value: object) -> None:
            self._buttons.setEnabled(True)
            if ParticipantWindow.current is self:
                forms.run_guarded(partial(callback, value), self)

        self._buttons.setEnabled(False)
        self._shell.tasks.run_task(
            QObject(self._shell),
            lambda _: work(),
            partial(on_finished, on_success),
            partial(on_finished, lambda error: forms.show_message(self, str(error))),
            mode=TaskMode.THREAD,
        )

    def _record_consent(self) -> None:
        self._run_job("Setting up", self.participation.record_consent, lambda _: self._show_next_step())

    def _submit_answers(self, stage: str, form: Questionnaire, order: int = 0) -> None:
        self.participation.save_answers(stage, form.get_replies(), order)
        self._show_next_step()

    def _submit_copy(self, page: CopyTaskPage) -> None:
        self.participation.save_copy_task(page.get_result())
        self._show_next_step()

    def _open_text(self, index: int) -> None:
        def load_project() -> Project | None:
            with self.participation.open_store() as store:
                return self.participation.load_part_project(store, index)

        self._run_in_thread(load_project, partial(self._show_editor, index))

    def _show_editor(self, index: int, project: Project | None) -> None:
        if project is None:
            self.participation.finish_part(index)
            self._show_next_step()
            return
        store = self.participation.open_store()
        self.editor = editor = StudyTextWindow(store, self.participation, index, self._preferences)

        def on_editor_closed() -> None:
            shortcuts = self._preferences.shortcuts
            self._preferences = replace(editor.context.preferences, shortcuts=shortcuts)
            store.close()
            self.editor = None
            editor.deleteLater()
            self.show()
            self.activateWindow()
            forms.run_guarded(self._show_next_step, self)

        editor.exited.connect(on_editor_closed)
        editor.setWindowIcon(self.windowIcon())
        editor.start(project, self._shell.context.store)
        self.hide()

    def _preview_result(self) -> None:
        def show_preview(preview: tuple[PackageFile, str]) -> None:
            package_file, tabs = preview[0], QTabWidget()
            tabs.addTab(PagedTextView(preview[1].encode(), "Summary", wrap=True), "Summary")
            for name, data in package_file.members.items():
                tabs.addTab(PagedTextView(data, name, wrap=False), name)
            save = partial(self._write_result, package_file)
            dialog = forms.Dialog(self, "What you return", [tabs], save, "Save…")
            dialog.resize(self.size())
            dialog.open()

        self._run_job("Gathering your file", partial(build_result_with_preview, self.participation), show_preview)

    def _save_result(self) -> None:
        self._run_job("Gathering your file", self.participation.build_result, self._write_result)

    def _write_result(self, package_file: PackageFile) -> None:
        name, file_filter = (f"{package_file.participant}{RESULT_SUFFIX}", f"Study result (*{RESULT_SUFFIX})")
        if path := self._shell.files.choose_save_path("Save your file", name, file_filter):
            path = path if path.suffix else path.with_suffix(RESULT_SUFFIX)
            message = f"Send this to the researcher:\n{path}"
            work = partial(save_result, path, package_file)
            self._run_job("Saving your file", work, lambda _: forms.show_message(self, message))

    def _confirm_withdrawal(self) -> None:
        def on_erased(_: None) -> None:
            self.close()
            self._shell.notifier.notice.show_message("You have withdrawn, and your work in the study is erased.", False)

        question = (
            "Erase your answers, your translations and the whole record of this study from this "
            "computer? If you have already sent your file, ask the researcher to erase it too."
        )
        erase = partial(self._run_in_thread, self.participation.withdraw_consent, on_erased)
        forms.ask_confirmation(self, question, "Withdraw and erase", erase)
