"""The terminology user interface: the pane, source highlights and the termbase dialog."""

from app.ui.core.actions import Action
from app.ui.core.shell import Shell
from app.ui.core.view_policy import DockId
from app.ui.terminology.pane import TermsPane
lazy from app.ui.terminology.term_bases import TermBasesDialog


def install(shell: Shell) -> None:
    pane = TermsPane(shell)
    shell.docks.add_pane(pane, DockId.TERMS, at_side=True)
    shell.commands.bind_action(Action.INSERT_TERM, pane.insert_term)
    shell.commands.bind_action(Action.ADD_TERM, pane.add_term_from_selection)
    shell.commands.bind_action(Action.TERM_BASES, lambda: _open_term_bases(shell))


def _open_term_bases(shell: Shell) -> None:
    TermBasesDialog(shell).open()
