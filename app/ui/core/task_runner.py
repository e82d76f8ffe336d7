"""Runs all background work of a window. Callbacks run on the GUI thread.

A task is cancelled, and gets no more callbacks, when its owner closes. A widget closes when it is hidden, the
ProjectContext when its project closes, and any other QObject when it is destroyed.
"""

from collections.abc import Callable
from contextlib import ExitStack
from enum import Enum, auto
from functools import partial
from typing import Any, Concatenate, override

from PySide6.QtCore import QEvent, QObject, Qt, QTimer, Signal
from PySide6.QtWidgets import QApplication, QProgressBar, QVBoxLayout
from shiboken6 import isValid

from app.tasks.worker import Worker, WorkerCall, bind_service_call
from app.ui.core.context import ProjectContext
from app.ui.core.file_dialogs import FileDialogs
from app.ui.core.job import Job
from app.ui.core.notifier import Notifier
from app.ui.widgets.forms import show_progress
from tm.errors import CancelledError, StoreError
from tm.outputs import OutputConflictError, call_with_approval
from tm.progress import Progress
from tm.store.database import Store

_FIRST_PAINT_MS = 150  # The usual time from entering a segment in a hidden window to that window's first paint.


class WorkerRole(Enum):
    """The open project's worker processes."""

    LOOKUP = auto()  # Matches and concordance: only calls that take milliseconds.
    CHECKS = auto()  # Terms, checks, spelling.
    REPORT = auto()  # Checks of the whole project. It keeps their results for the next run.
    MT = auto()
    PREDICTION = auto()  # The grey text, which must not wait for a translation.


class TaskMode(Enum):
    PROCESS = auto()  # A process that the owner's tasks share.
    BACKGROUND = auto()  # A low-priority process that ends with the task.
    THREAD = auto()  # For short SQLite calls, which release the GIL. Cancelling only discards the result.


class GuiDispatcher(QObject):
    """Runs functions from other threads on the GUI thread."""

    _posted = Signal(object)

    def __init__(self) -> None:
        super().__init__()
        self._posted.connect(self._invoke_function, Qt.ConnectionType.QueuedConnection)

    def __call__(self, function: Callable[[], None]) -> None:
        self._posted.emit(function)

    def _invoke_function(self, function: Callable[[], None]) -> None:
        function()


class TaskRunner(QObject):
    def __init__(
        self, context: ProjectContext, notifier: Notifier, files: FileDialogs, post: GuiDispatcher, layout: QVBoxLayout
    ) -> None:
        super().__init__(context)
        self._context, self._notifier, self._files, self._post, self._layout = context, notifier, files, post, layout
        self.jobs: list[Job] = []
        self.workers: dict[WorkerRole, Worker] = {}  # For controllers without Qt. The project owns them.
        self._cleanups: dict[QObject, ExitStack] = {}
        self._owner_workers: dict[tuple[QObject, TaskMode], Worker] = {}
        self._calls: dict[QObject, tuple[WorkerCall[Any], QProgressBar | None]] = {}
        self._resume_timer = QTimer(self, singleShot=True)  # At 0 ms, it fires after the pending paint.
        self._resume_timer.timeout.connect(partial(self._set_workers_paused, False))
        context.segment_entering.connect(self._pause_workers)
        context.project_opened.connect(self._start_project_workers)
        context.project_closed.connect(partial(self.close_owner, context))

    def run_task[R](
        self,
        owner: QObject,
        work: Callable[[Progress], R],
        on_success: Callable[[R], object],
        on_error: Callable[[Exception], object] | None = None,
        progress_bar: QProgressBar | None = None,
        mode: TaskMode = TaskMode.PROCESS,
    ) -> None:
        """Run `work(progress)` in place of the previous task of `owner`, showing `progress_bar` meanwhile."""

        def finish_task(callback: Callable[[Any], object], value: object) -> None:
            self.cancel_task(owner)
            if mode is TaskMode.BACKGROUND:
                self._close_worker(owner, mode)
            self._notifier.run_guarded(partial(callback, value))

        self.cancel_task(owner)
        if (owner, mode) not in self._owner_workers:
            self._owner_workers[owner, mode] = Worker(self._post, mode is TaskMode.BACKGROUND, mode is TaskMode.THREAD)
            self._get_cleanup(owner).callback(self._close_worker, owner, mode)
        on_error = on_error or self._notifier.show_warning
        call = WorkerCall(work, partial(finish_task, on_success), partial(finish_task, on_error))
        if progress_bar:
            call.on_progress = partial(show_progress, progress_bar)
            call.on_progress(0, 0)
        self._calls[owner] = call, progress_bar
        self._owner_workers[owner, mode].submit(call)

    def is_busy(self, owner: QObject) -> bool:
        return owner in self._calls

    def cancel_task(self, owner: QObject) -> None:
        """Discard the result of `run_task` for `owner`, and stop its work at the next progress report."""
        if owner in self._calls:
            call, progress_bar = self._calls.pop(owner)
            call.superseded = True
            if progress_bar and isValid(progress_bar):
                progress_bar.hide()

    def call_service[S, R](
        self,
        role: WorkerRole,
        service: Callable[[Store, int], S],
        method: Callable[Concatenate[S, ...], R],
        *args: object,
        on_success: Callable[[R], object],
        topic: object = None,
        on_error: Callable[[Exception], None] | None = None,
    ) -> None:
        """Call `service(store, project_id).method(*args)` in a worker that caches the service.

        A newer call with the same `topic` cancels this one, as does closing the project.
        """
        work = bind_service_call(self._context.store, self._context.session.project.id, service, method, *args)
        on_done = partial(self._deliver_result, on_success)
        self.workers[role].submit(WorkerCall(work, on_done, on_error or self._notifier.show_warning, topic=topic))

    def run_job[R](
        self,
        title: str,
        work: Callable[[Progress], R],
        on_success: Callable[[R], object] = lambda result: None,
        on_error: Callable[[Exception], None] | None = None,
        undo_name: str = "",
        owner: QObject | None = None,
        kill_on_cancel: bool = False,
        role: WorkerRole | None = None,
    ) -> Job:
        """Save pending edits, then run `work(progress)` in a new process, or in the project's worker `role`.

        Its changes to the open project are then loaded, as one undo step if `undo_name` is set.
        Give an `owner` only to a job that writes nothing: without one, only the user can cancel it.
        Set `kill_on_cancel` if `work` blocks without reporting progress.
        """
        if not (is_deferred := self._context.has_bulk_work):
            self._save_edits()
        approval = self._files.take_approval()

        def start_after_saving() -> None:
            try:
                self._save_edits()
            except StoreError as error:
                finish_job(job, None, error)
            if job in self.jobs:
                job.start()

        def on_finished(job: Job, result: Any, error: Exception | None) -> None:
            self._context.run_after_bulk_work(partial(finish_job, job, result, error))

        def finish_job(job: Job, result: Any, error: Exception | None) -> None:
            if job not in self.jobs:
                return
            self._remove_job(job)
            self._notifier.run_guarded(partial(self._reload_changes, undo_name))
            if error is None:
                self._deliver_result(on_success, result)
            elif isinstance(error, CancelledError):
                self._notifier.show_status("Cancelled.")
            elif isinstance(error, OutputConflictError):
                retry = partial(self.run_job, title, work, on_success, on_error, undo_name, owner, kill_on_cancel, role)
                self._files.ask_to_replace(error, approval, retry)
            else:
                (on_error or self._notifier.show_warning)(error)

        worker = self.workers[role] if role else None
        approved_work = partial(call_with_approval, approval, work)
        job = Job(title, approved_work, self._post, on_finished, kill_on_cancel, worker, is_deferred)
        self.jobs.append(job)
        if owner:
            self._get_cleanup(owner).callback(self._remove_job, job)
        if dialog := QApplication.activeModalWidget():
            job.show_over_dialog(dialog)
        else:
            self._layout.addWidget(job)
        if is_deferred:
            self._context.run_after_bulk_work(start_after_saving)
        return job

    def close_owner(self, owner: QObject) -> None:
        """Cancel all tasks and jobs of `owner` and kill their processes."""
        self.cancel_task(owner)
        if cleanup := self._cleanups.get(owner):
            cleanup.close()

    @override
    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() is QEvent.Type.Hide and not event.spontaneous():  # Minimising is spontaneous.
            self.close_owner(watched)
        return False

    def _get_cleanup(self, owner: QObject) -> ExitStack:
        def forget_owner() -> None:
            self.close_owner(owner)
            del self._cleanups[owner]

        if owner not in self._cleanups:
            self._cleanups[owner] = ExitStack()
            owner.installEventFilter(self)
            owner.destroyed.connect(forget_owner)
        return self._cleanups[owner]

    def _close_worker(self, owner: QObject, mode: TaskMode) -> None:
        if worker := self._owner_workers.pop((owner, mode), None):
            worker.close()

    def _remove_job(self, job: Job) -> None:
        if job in self.jobs:
            self.jobs.remove(job)
            job.dispose()

    def _deliver_result[R](self, on_success: Callable[[R], object], result: R) -> None:
        self._notifier.run_guarded(partial(on_success, result))

    def _save_edits(self) -> None:
        if self._context.has_project:
            self._context.session.save()

    def _reload_changes(self, undo_name: str) -> None:
        if self._context.has_project:
            self._context.session.save()
            self._context.session.refresh(undo_name)

    def create_project_worker(self, background: bool = True) -> Worker:
        """Return a new worker that closes with the open project. Its process starts at its first call."""
        worker = Worker(self._post, background)
        self._get_cleanup(self._context).callback(worker.close)
        return worker

    def _pause_workers(self) -> None:
        """Hold the calls for a new segment until it is painted. On two cores, they would delay the paint."""
        self._set_workers_paused(True)
        content = self._layout.parentWidget()
        self._resume_timer.start(0 if content and content.isVisible() else _FIRST_PAINT_MS)

    def _set_workers_paused(self, is_paused: bool) -> None:
        for worker in self.workers.values():
            worker.set_paused(is_paused)

    def _start_project_workers(self) -> None:
        self.workers = {role: self.create_project_worker(role is not WorkerRole.LOOKUP) for role in WorkerRole}
