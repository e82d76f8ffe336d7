"""Backing up, checking and restoring the store."""

from datetime import date
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer

from app.projects.integrity import back_up_store, find_store_errors
from app.ui.core.actions import Action
from app.ui.core.shell import Shell
from app.ui.core.task_runner import TaskMode
from app.ui.widgets import forms
from tm.errors import CaesuraError
from tm.store.erasure import finish_erasures, has_unattended_erasures
from tm.text.plurals import format_count
lazy from app.ui.projects.restore_dialog import RestoreDialog
lazy from tm.store.backups import is_due, restore_backup, rotate_backups

_CHECK_MS = 5 * 60_000
_ERASURE_POLL_MS = 3000


class BackupController(QObject):
    """It owns its tasks, so they continue while the window is hidden. The next start resumes an erasure."""

    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._shell = shell
        self._has_changes = False
        shell.commands.bind_action(Action.BACK_UP, self._back_up)
        shell.commands.bind_action(Action.CHECK_STORE, self._check_store)
        shell.commands.bind_action(
            Action.RESTORE, lambda: RestoreDialog(shell, shell.context.store.path, self._restore_backup).open()
        )
        for signal in (shell.context.segments_changed, shell.context.resources_changed):
            signal.connect(self._on_changed)
        self.timer = QTimer(shell, interval=_CHECK_MS)
        self.timer.timeout.connect(self._rotate_if_due)
        self.timer.start()
        self.erasure_timer = QTimer(shell, interval=_ERASURE_POLL_MS)
        self.erasure_timer.timeout.connect(self._erase_if_pending)
        self.erasure_timer.start()

    @property
    def _is_busy(self) -> bool:
        return self._shell.tasks.is_busy(self) or bool(self._shell.tasks.jobs)

    def _on_changed(self) -> None:
        self._has_changes = True

    def _rotate_if_due(self) -> None:
        shell = self._shell
        if self._is_busy or not (self._has_changes and is_due(shell.context.store.path)):
            return

        def on_finished(error: Exception | None) -> None:
            if error:
                self.timer.stop()  # Warn only once; the next start retries.
                shell.notifier.show_warning(f"No automatic backup could be made. {error}")

        self._has_changes = False
        work = partial(rotate_backups, shell.context.store)
        shell.tasks.run_task(self, work, on_finished, on_finished, mode=TaskMode.BACKGROUND)

    def _erase_if_pending(self) -> None:
        shell = self._shell
        if self._is_busy or not has_unattended_erasures(shell.context.store.path):
            return

        def on_finished(error: Exception | None) -> None:
            # A record whose rows another process is still deleting stays pending without an error.
            is_pending = error or has_unattended_erasures(shell.context.store.path)
            self.erasure_timer.setInterval(_CHECK_MS if is_pending else _ERASURE_POLL_MS)
            if error:
                shell.notifier.show_warning(f"Traces of what was deleted remain for now. {error}")

        work = partial(finish_erasures, shell.context.store)
        shell.tasks.run_task(self, work, on_finished, on_finished, mode=TaskMode.BACKGROUND)

    def _back_up(self) -> None:
        shell = self._shell
        if path := shell.files.choose_save_path("Back up everything", f"caesura-{date.today()}.db"):
            shell.tasks.run_job(
                "Backing up", partial(back_up_store, shell.context.store, path), shell.notifier.show_notice
            )

    def _check_store(self) -> None:
        def on_checked(violations: list[str]) -> None:
            ok_message = "The file, the indexes and the logs are sound."
            message = f"The store has {format_count(len(violations), 'fault')}." if violations else ok_message
            forms.show_message(self._shell, message, "\n".join(violations))

        self._shell.tasks.run_job(
            "Checking the store", partial(find_store_errors, self._shell.context.store), on_checked
        )

    def _restore_backup(self, backup: Path) -> None:
        shell = self._shell
        if shell.tasks.jobs:
            raise CaesuraError("Wait for the background jobs to finish, or cancel them.")
        shell.notifier.run_guarded(shell.context.close_project)
        if shell.context.has_project:
            shell.context.abandon_project()

        def on_restored(_: None) -> None:
            # Open connections may still refer to a corrupt file that was moved aside.
            shell.context.store.close()
            shell.setEnabled(True)
            shell.context.resources_changed.emit()
            shell.notifier.show_notice("The backup has been restored.")

        def on_error(error: Exception) -> None:
            shell.setEnabled(True)
            shell.notifier.show_warning(error)

        def start_restore() -> None:
            shell.context.store.close()
            shell.tasks.run_job(
                "Restoring", partial(restore_backup, shell.context.store.path, backup), on_restored, on_error
            )
            shell.setEnabled(False)

        shell.post(start_restore)  # Once the dialog has closed.
