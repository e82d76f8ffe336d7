"""The alignment user interface: choosing documents, the list of alignments and the alignment editor."""

from app.ui.core.actions import Action
from app.ui.core.shell import Shell
lazy from app.ui.bitext.overview import AlignmentsDialog


def install(shell: Shell) -> None:
    shell.commands.bind_action(Action.ALIGN_DOCUMENTS, lambda: AlignmentsDialog(shell).start())
