"""The rules user interface: rule sets, the editor, rule proposals and A/B trials."""

from app.ui.core.actions import Action
from app.ui.core.shell import Shell
lazy from app.ui.rules.proposals import RuleProposalsDialog
lazy from app.ui.rules.sets import RulesDialog
lazy from app.ui.rules.trial import TrialDialog


def install(shell: Shell) -> None:
    shell.commands.bind_action(Action.RULES, lambda: _open_rule_sets(shell))
    shell.commands.bind_action(Action.LEARN, lambda: _open_proposals(shell))
    shell.commands.bind_action(Action.AB_TEST, lambda: _open_trial(shell))


def _open_rule_sets(shell: Shell) -> None:
    RulesDialog(shell).open()


def _open_proposals(shell: Shell) -> None:
    RuleProposalsDialog(shell).open()


def _open_trial(shell: Shell) -> None:
    TrialDialog(shell).open()
