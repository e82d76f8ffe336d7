"""Judgement tasks and the comparison of engines."""

from pathlib import Path

from app.ui.core.actions import Action
from app.ui.core.shell import Shell
lazy from app.ui.judging.compare import CompareDialog
lazy from app.ui.judging.design import DesignDialog
lazy from app.ui.judging.judge_window import JudgeWindow
lazy from app.ui.judging.results import ResultsDialog


def install(shell: Shell) -> None:
    def open_design_dialog() -> None:
        DesignDialog(shell).open()

    def choose_package() -> None:
        for path in shell.files.choose_files("Open a judgement package", "Package (*.caesura-task)")[:1]:
            open_package(shell, path)

    def open_results_dialog() -> None:
        ResultsDialog(shell).open()

    def open_compare_dialog() -> None:
        CompareDialog(shell).open()

    shell.commands.bind_action(Action.DESIGN_JUDGING, open_design_dialog)
    shell.commands.bind_action(Action.JUDGE, choose_package)
    shell.commands.bind_action(Action.JUDGING_RESULTS, open_results_dialog)
    shell.commands.bind_action(Action.COMPARE_ENGINES, open_compare_dialog)


def open_package(shell: Shell, path: Path) -> None:
    JudgeWindow(shell, path).open()
