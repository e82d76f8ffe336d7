"""The QA user interface: underlines, the findings pane, spelling and check settings."""

from functools import partial

from app.ui.core.actions import Action
from app.ui.core.shell import Shell
from app.ui.core.view_policy import DockId
from app.ui.qa.indicator import CheckIndicator
from app.ui.qa.monitor import CheckMonitor
from app.ui.qa.spelling import SpellingCorrector
lazy from app.qa.report import export_report
lazy from app.ui.qa.pane import ChecksPane
lazy from app.ui.qa.regex_dialog import RegexChecksDialog
lazy from app.ui.qa.settings_dialog import CheckSettingsDialog


def install(shell: Shell) -> None:
    monitor = CheckMonitor(shell)
    get_pane = shell.docks.reserve_pane(DockId.CHECKS, lambda: ChecksPane(shell, monitor))
    indicator, corrector = CheckIndicator(shell, monitor), SpellingCorrector(shell, monitor)
    indicator.clicked.connect(lambda: shell.notifier.run_guarded(get_pane().show_segment))
    shell.commands.bind_action(Action.CHECKS, lambda: get_pane().show_segment())
    shell.commands.bind_action(Action.CHECK_PROJECT, lambda: get_pane().check_project())
    shell.commands.bind_action(Action.CHECK_SETTINGS, lambda: _open_settings(shell))
    shell.commands.bind_action(Action.REGEX_CHECKS, lambda: RegexChecksDialog(shell).open())
    shell.commands.bind_action(Action.EXPORT_QA, lambda: _export_report(shell))
    shell.commands.bind_action(Action.SPELLING, corrector.suggest_corrections)
    shell.commands.bind_action(Action.ADD_WORD, corrector.add_word)


def _export_report(shell: Shell) -> None:
    project = shell.context.session.project
    path = shell.files.choose_save_path("Export the QA report", f"{project.name} QA.html", "HTML (*.html);;CSV (*.csv)")
    if path:
        work = partial(export_report, shell.context.store, project, path)
        shell.tasks.run_job(
            "Writing the QA report", work, lambda summary: shell.notifier.show_notice(f"Wrote {path}. {summary}")
        )


def _open_settings(shell: Shell) -> None:
    CheckSettingsDialog(shell).open()
