"""Checkpoints the store when idle, and reloads the window after a restore or a replaced file."""

import multiprocessing
import threading
import time
from enum import Enum, auto

from PySide6.QtCore import QCoreApplication, QObject, QTimer
from PySide6.QtWidgets import QApplication

from app.projects.catalog import list_projects
from app.projects.integrity import read_generation
from app.ui.core.shell import Shell
from app.ui.core.task_runner import TaskMode
from tm.errors import CaesuraError, StoreError, StoreReplacedError
from tm.store.database import Store
from tm.store.recovery import Recovery, adopt_replacement, recover_store
lazy from app.editing.text_rescue import write_rescue_file
lazy from app.projects.rescue_files import link_rescue_file

_POLL_MS = 1000
_IDLE_SECONDS = 1.0
_REPLACED_MESSAGE = "The store's files were deleted or replaced while in use."


class _Failure(Enum):
    UNAVAILABLE = auto()  # The journal and the project's refresh report the cause.
    UNRECOVERABLE = auto()


_PollResult = str | Recovery | _Failure


def _poll_store(store: Store, is_idle: bool) -> _PollResult:
    """Return the generation, or the outcome of the recovery if the files were replaced."""
    if store.is_closed:  # A transaction would reopen it.
        return _Failure.UNAVAILABLE
    try:
        store.verify_files()
        if is_idle:
            store.checkpoint_wal()
        return read_generation(store)
    except StoreReplacedError:
        return recover_store(store) or _Failure.UNRECOVERABLE
    except StoreError:
        return _Failure.UNAVAILABLE


class StoreMonitor(QObject):
    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._shell = shell
        self._poll_lock = threading.Lock()  # Makes the final poll wait for a running one.
        self._last_change_time = 0.0
        self._error_message = ""
        self._generation = self._read_generation()
        self._timer = QTimer(self, interval=_POLL_MS)
        self._timer.timeout.connect(self._start_poll)
        self._timer.start()
        shell.context.segments_changed.connect(self._record_change)
        if application := QCoreApplication.instance():
            application.aboutToQuit.connect(self._run_final_poll)

    def _record_change(self) -> None:
        self._last_change_time = time.monotonic()

    def _read_generation(self) -> str:
        return read_generation(self._shell.context.store)

    def _start_poll(self) -> None:
        shell = self._shell
        # The window is disabled during its own restore.
        if shell.tasks.is_busy(self) or not (shell.isVisible() and shell.isEnabled()):
            return
        is_idle = time.monotonic() - self._last_change_time >= _IDLE_SECONDS
        shell.tasks.run_task(self, lambda _: self._poll(is_idle), self._finish_poll, mode=TaskMode.THREAD)

    def _poll(self, is_idle: bool) -> _PollResult | CaesuraError:
        with self._poll_lock:
            try:
                return _poll_store(self._shell.context.store, is_idle)
            except CaesuraError as error:
                return error

    def _run_final_poll(self) -> None:
        """End the workers, whose locks would keep the window's close from removing the WAL."""
        self._timer.stop()
        for process in multiprocessing.active_children():
            process.kill()
            process.join()
        self._poll(is_idle=True)

    def _finish_poll(self, result: _PollResult | CaesuraError) -> None:
        if not (self._shell.isVisible() and self._shell.isEnabled()):
            return
        try:
            self._handle_result(result)
            self._error_message = ""
        except CaesuraError as error:  # The next poll retries.
            if str(error) != self._error_message:
                self._error_message = str(error)
                self._shell.notifier.show_warning(error)

    def _handle_result(self, result: _PollResult | CaesuraError) -> None:
        match result:
            case CaesuraError():
                raise result
            case Recovery():
                self._resume_after_recovery(result)
            case _Failure.UNRECOVERABLE:
                self._reload_window(is_replaced=True)
            case str() if result != self._generation:
                self._reload_window(is_replaced=False)

    def _resume_after_recovery(self, recovery: Recovery) -> None:
        shell = self._shell
        self._generation = self._read_generation()  # Reopens the store.
        if shell.context.has_project:  # Its workers still hold the old files open.
            project_name = shell.context.session.project.name
            shell.context.close_project()
            self._open_project(project_name)
        message = f"{_REPLACED_MESSAGE} All your work is saved in {shell.context.store.path} again."
        if recovery.displaced_path:
            message += f" The file found there is now {recovery.displaced_path}."
        shell.notifier.show_warning(message)

    def _reload_window(self, is_replaced: bool) -> None:
        """Drop all state read from the previous contents. Save any text that would be lost."""
        shell = self._shell
        project, rescue_path, rescue_message = None, None, ""
        if shell.context.has_project:
            project = shell.context.session.project
            if is_replaced or shell.context.session.journal.has_unsaved_changes:
                rescue_path = write_rescue_file(shell.context.session)
                rescue_message = f" Your translations are saved in {rescue_path}."
        for job in shell.tasks.jobs:
            job.cancel()
        while (dialog := QApplication.activeModalWidget()) and dialog.close():
            pass
        if shell.context.has_project:
            shell.context.abandon_project()
        try:
            if is_replaced:
                adopt_replacement(shell.context.store)
            self._generation = self._read_generation()
            shell.context.resources_changed.emit()
            if project is not None:
                self._open_project(project.name)
                if rescue_path and link_rescue_file(shell.context.store, project, rescue_path):
                    rescue_message += " Deleting the project also deletes that file."
        except CaesuraError as error:
            raise StoreError(f"{error}{rescue_message}") from error
        if is_replaced:
            shell.notifier.show_warning(f"{_REPLACED_MESSAGE} The window shows what is there now.{rescue_message}")
        elif rescue_message:
            shell.notifier.show_warning(f"A backup was restored while you were typing.{rescue_message}")
        else:
            shell.notifier.show_notice("The backup has been restored.")

    def _open_project(self, project_name: str) -> None:
        project = next((p for p in list_projects(self._shell.context.store) if p.name == project_name), None)
        if project:
            self._shell.context.open_project(project)
