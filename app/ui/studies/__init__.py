"""The studies user interface: design, participation and merging of results."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject

from app.research.studies.file_names import PACKAGE_SUFFIX
from app.ui.core.actions import Action
from app.ui.core.shell import Shell
from app.ui.core.task_runner import TaskMode
lazy from app.research.studies.package import StudyPackage, read_study_package
lazy from app.research.studies.participation import Participation
lazy from app.ui.studies.designer import StudyDesigner
lazy from app.ui.studies.participant_window import ParticipantWindow
lazy from app.ui.studies.results import ResultsDialog

__all__ = ["PACKAGE_SUFFIX", "install", "open_package"]


def install(shell: Shell) -> None:
    shell.commands.bind_action(Action.DESIGN_STUDY, partial(_open_designer, shell))
    shell.commands.bind_action(Action.JOIN_STUDY, partial(_choose_package, shell))
    shell.commands.bind_action(Action.MERGE_STUDY, partial(_open_results, shell))


def open_package(shell: Shell, path: Path) -> None:
    """Open the study at `path`. It replaces the main window until the participant leaves."""
    if shell.isVisible():
        shell.tasks.run_task(
            QObject(shell), lambda _: read_study_package(path), partial(_enter_study, shell), mode=TaskMode.THREAD
        )
    else:
        _enter_study(shell, read_study_package(path))


def _enter_study(shell: Shell, package: StudyPackage) -> None:
    if window := ParticipantWindow.current:
        (window.editor or window).activateWindow()
        return
    participation = Participation(package, shell.context.store.path.parent)
    shell.context.close_project()  # Otherwise its current visit would continue during the study.
    ParticipantWindow(shell, participation).start()


def _choose_package(shell: Shell) -> None:
    for path in shell.files.choose_files("Take part in a study", f"Study (*{PACKAGE_SUFFIX})")[:1]:
        open_package(shell, path)


def _open_designer(shell: Shell) -> None:
    StudyDesigner(shell).open()


def _open_results(shell: Shell) -> None:
    if directory := shell.files.choose_directory("The study's folder, which holds its key"):
        ResultsDialog(shell, directory).open()
