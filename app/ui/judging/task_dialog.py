"""A dialog whose button starts a job, and a dialog that shows the job's report."""

from collections.abc import Callable, Sequence
from typing import Any, override

from PySide6.QtWidgets import QDialogButtonBox, QTextBrowser, QWidget

from app.reports.table import TableReport
from app.ui.core.file_dialogs import FileDialogs
from app.ui.core.shell import Shell
from app.ui.widgets.forms import Dialog, make_button, make_label, name_widget
from app.ui.widgets.theme import get_colours
from tm.errors import CaesuraError
from tm.progress import Progress


class TaskDialog(Dialog):
    """Stays open while its job runs, so that the user can correct invalid input."""

    def __init__(self, shell: Shell, title: str, widgets: Sequence[QWidget], accept_label: str) -> None:
        super().__init__(shell, title, widgets, self.build_work, accept_label)
        self.shell = shell
        self.setMinimumWidth(640)

    def build_work(self) -> Callable[[Progress], Any]:
        raise NotImplementedError

    def on_success(self, result: Any) -> None:
        ReportDialog(self.shell.files, self, result).open()

    @override
    def accept(self) -> None:
        self.show_error("")
        try:
            work = self.build_work()
        except CaesuraError as error:
            self.show_error(error)
        else:
            self.shell.tasks.run_job(self.windowTitle().rstrip("…"), work, self.on_success, self._on_error)

    def _on_error(self, error: Exception) -> None:
        (self.show_error if isinstance(error, CaesuraError) else self.shell.notifier.show_warning)(error)


class ReportDialog(Dialog):
    def __init__(self, files: FileDialogs, parent: QWidget, report: TableReport) -> None:
        self.page = name_widget(QTextBrowser(openLinks=False), report.title)
        self.saved_label = make_label(muted=True, wrap=True)
        super().__init__(parent, report.title, [self.page, self.saved_label])
        self._files, self.report = files, report
        self.saved_label.hide()
        self.page.document().setDefaultStyleSheet(
            f"th, td {{ padding: 3px 8px; }} th, .note {{ color: {get_colours().muted}; }}"
            " h2 { font-size: large; margin-top: 18px; margin-bottom: 4px; }"
        )
        self.page.document().setDocumentMargin(14)
        self.page.setHtml(report.to_html())
        save_button = make_button("&Save report and tables…", self.save_report)
        self.buttons.addButton(save_button, QDialogButtonBox.ButtonRole.ActionRole)
        self.resize(980, 680)

    def save_report(self) -> None:
        if not (directory := self._files.choose_directory("Save the report and its tables in")):
            return

        def write_files() -> None:
            self.saved_label.setText(f"Saved as {self.report.save(directory)}, with CSV tables.")
            self.saved_label.show()

        self._files.save_output(write_files)
