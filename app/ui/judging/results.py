"""The dialog that selects a judgement task and its returned answer files."""

from collections.abc import Callable
from functools import partial
from typing import override

from app.reports.table import TableReport
from app.research.judging.results import load_task_results
from app.research.judging.task import ANSWERS_SUFFIX
from app.ui.core.shell import Shell
from app.ui.judging.task_dialog import TaskDialog
from app.ui.judging.texts import FileList, build_directory_field
from app.ui.widgets.forms import Form
from tm.errors import CaesuraError
from tm.progress import Progress


class ResultsDialog(TaskDialog):
    def __init__(self, shell: Shell) -> None:
        self.directory = build_directory_field(shell.files, "The task’s folder")
        self.returned_files = FileList(shell.files, "Returned files", f"Answers (*{ANSWERS_SUFFIX})")
        form = Form(("Task’s &folder", self.directory))
        form.add_row("&Returned files", self.returned_files, "Without any, those in the folder are read.")
        super().__init__(shell, "Results of a judgement task", [form], "Show results")

    @override
    def build_work(self) -> Callable[[Progress], TableReport]:
        if not self.directory.path:
            raise CaesuraError("Choose the folder that holds the task’s key.")
        return partial(load_task_results, self.directory.path, self.returned_files.paths)
