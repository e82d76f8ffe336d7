"""The offline manual, and the explanation of recording at the first start."""

from app.ui.core.actions import Action
from app.ui.core.shell import Shell
from app.ui.help.recording_notice import RecordingNotice
lazy from app.ui.help.manual import show_manual


def install(shell: Shell) -> None:
    shell.commands.bind_action(Action.MANUAL, lambda: show_manual(shell))
    if not shell.context.preferences.recording_explained:
        shell.banner_layout.addWidget(RecordingNotice(shell))
