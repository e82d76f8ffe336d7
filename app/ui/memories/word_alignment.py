"""Trains the word alignment of the open project's memories in a low-priority process."""

from functools import partial

from PySide6.QtCore import QObject, QTimer

from app.ui.core.shell import Shell
from app.ui.core.task_runner import TaskMode, WorkerRole
from tm.text.languages import LanguagePair
lazy from app.alignment.projects import AlignmentTrainer

_DELAY_MS = 1500  # Lets the current segment's look-ups run first.


class AlignmentScheduler(QObject):
    def __init__(self, shell: Shell) -> None:
        super().__init__(shell)
        self._shell = shell
        self._has_failed = False  # After an error, training waits for a change of project or resources.
        self._timer = QTimer(self, singleShot=True, interval=_DELAY_MS)
        self._timer.timeout.connect(self._check_memories)
        shell.context.segment_entered.connect(self._schedule_check)
        shell.context.resources_changed.connect(self._on_resources_changed)
        shell.context.project_closed.connect(self._stop_training)

    def _schedule_check(self) -> None:
        if not self._timer.isActive():
            self._timer.start()

    def _on_resources_changed(self) -> None:
        self._has_failed = False
        self._schedule_check()

    def _stop_training(self) -> None:
        self._has_failed = False
        self._timer.stop()
        self._shell.tasks.close_owner(self)

    def _check_memories(self) -> None:
        context, tasks = self._shell.context, self._shell.tasks
        if self._has_failed or not (context.has_project and context.session.current):
            return
        if tasks.jobs or tasks.is_busy(self):  # An import, for example, must not share the CPU with training.
            self._timer.start()
            return
        languages = context.session.current.languages
        tasks.call_service(
            WorkerRole.LOOKUP, AlignmentTrainer, AlignmentTrainer.has_work, languages,
            on_success=partial(self._start_training, languages), topic=self, on_error=self._on_error,
        )  # fmt: skip

    def _start_training(self, languages: LanguagePair, has_work: bool) -> None:
        if has_work:
            context = self._shell.context
            work = partial(AlignmentTrainer(context.store, context.session.project.id).train_memories, languages)
            self._shell.tasks.run_task(self, work, lambda _: None, self._on_error, mode=TaskMode.BACKGROUND)

    def _on_error(self, error: Exception) -> None:
        self._has_failed = True
        self._shell.notifier.show_warning(error)
