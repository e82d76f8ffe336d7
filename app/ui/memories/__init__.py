"""Translation memory UI: concordance, project attachments, maintenance and analysis."""

from functools import partial

from app.memories.maintenance import compact_indexes
from app.tasks.worker import WorkerCall
from app.ui.core.actions import Action
from app.ui.core.shell import Shell
from app.ui.core.task_runner import WorkerRole
from app.ui.core.view_policy import DockId
from app.ui.memories.word_alignment import AlignmentScheduler
lazy from app.ui.analysis.dialog import AnalysisDialog
lazy from app.ui.memories.concordance import ConcordancePane
lazy from app.ui.memories.exporting import MemoryExportDialog
lazy from app.ui.memories.overview import MemoriesDialog
lazy from app.ui.memories.updating import MemoryUpdateDialog


def install(shell: Shell) -> None:
    get_concordance = shell.docks.reserve_pane(DockId.CONCORDANCE, lambda: ConcordancePane(shell))
    shell.commands.bind_action(Action.CONCORDANCE, lambda: get_concordance().search_selection())
    for action in (Action.MEMORIES, Action.UPDATE_MEMORY, Action.EXPORT_MEMORY, Action.ANALYSE):
        shell.commands.bind_action(action, partial(_open_dialog, shell, action))
    shell.context.project_opened.connect(lambda: _rebuild_indexes(shell))
    AlignmentScheduler(shell)


def _rebuild_indexes(shell: Shell) -> None:
    """Rebuild outdated indexes. After an upgrade this can delay the first matches."""

    def on_progress(done: int, total: int) -> None:
        shell.notifier.show_status(f"Renewing a memory's index: {done / max(total, 1):.0%}. Matches will follow.")

    work = partial(compact_indexes, shell.context.store, shell.context.session.project.id)
    shell.tasks.workers[WorkerRole.LOOKUP].submit(
        WorkerCall(work, lambda _: None, shell.notifier.show_warning, on_progress)
    )


def _open_dialog(shell: Shell, action: Action) -> None:
    if shell.context.has_project:
        shell.context.session.save()  # So that the dialog's counts include the latest confirmations.
    if action is Action.ANALYSE:
        AnalysisDialog(shell).open()
    elif action is Action.MEMORIES:
        MemoriesDialog(shell).open()
    elif action is Action.UPDATE_MEMORY:
        MemoryUpdateDialog(shell).open()
    else:
        MemoryExportDialog(shell).open()
