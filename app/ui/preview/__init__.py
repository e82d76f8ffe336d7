"""Seeing the document: structure and formatting in the grid, tag commands, the preview and draft exports."""

from app.ui.core.actions import Action
from app.ui.core.shell import Shell
from app.ui.core.view_policy import DockId
from app.ui.preview.draft import DraftController
from app.ui.preview.outlines import OutlineCache
from app.ui.preview.tags import TagCommands
lazy from app.ui.preview.pane import PreviewPane


def install(shell: Shell) -> None:
    outlines = OutlineCache(shell)
    TagCommands(shell, outlines)
    get_pane = shell.docks.reserve_pane(DockId.PREVIEW, lambda: PreviewPane(shell, outlines))
    shell.commands.bind_action(Action.PREVIEW, lambda: get_pane().toggle_pane())
    shell.commands.bind_action(Action.PREVIEW_SIDE, lambda: get_pane().toggle_side())
    DraftController(shell)
