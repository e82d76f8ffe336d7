"""The user interface for source checks and term candidates."""

from functools import cache, partial

from app.ui.core.actions import Action
from app.ui.core.shell import Shell
lazy from app.ui.qa.source.candidates import CandidatesDialog
lazy from app.ui.qa.source.pane import SourcePane


def install(shell: Shell) -> None:
    get_pane = cache(partial(_make_pane, shell))
    shell.commands.bind_action(Action.SOURCE_CHECKS, lambda: get_pane().run_checks())
    shell.commands.bind_action(Action.TERM_CANDIDATES, partial(_find_candidates, shell))


def _make_pane(shell: Shell) -> SourcePane:
    return SourcePane(shell)


def _find_candidates(shell: Shell) -> None:
    CandidatesDialog(shell).start()
