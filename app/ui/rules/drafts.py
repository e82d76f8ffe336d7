"""Repairing the open project's MT drafts after its rules have changed."""

from collections.abc import Sequence

from PySide6.QtWidgets import QLabel
from shiboken6 import isValid

from app.rules.reapply import DraftRepair, DraftRepairer, apply_repairs
from app.ui.core.shell import Shell
from app.ui.core.task_runner import WorkerRole
from tm.records.rule import Rule
from tm.text.plurals import format_count


class RepairQueue:
    """Runs repairs sequentially, because each depends on the previous one's result."""

    def __init__(self, shell: Shell, status_label: QLabel) -> None:
        self._shell, self._status_label = shell, status_label
        self._queue: list[tuple[Sequence[Rule] | None, Rule | None]] = []
        self._repair_count = 0

    @property
    def is_busy(self) -> bool:
        return bool(self._queue)

    def enqueue(self, rules: Sequence[Rule] | None, removed_rule: Rule | None = None) -> None:
        """Queue a repair. `rules` and `removed_rule` are passed to the worker unchanged."""
        self._queue.append((rules, removed_rule))
        if len(self._queue) == 1:
            self._start_next()

    def _start_next(self) -> None:
        shell, queue = self._shell, self._queue
        self._queue = []  # Stays empty if the store cannot be saved.
        shell.context.session.save()
        self._queue = queue
        shell.tasks.call_service(
            WorkerRole.MT,
            DraftRepairer,
            DraftRepairer.compute_repairs,
            *queue[0],
            on_success=self._apply_repairs,
            on_error=self._on_error,
        )

    def _apply_repairs(self, repairs: list[DraftRepair]) -> None:
        self._queue.pop(0)
        self._repair_count += apply_repairs(self._shell.context.session, repairs)
        if self._queue:
            self._start_next()
            return
        count, self._repair_count = self._repair_count, 0
        message = f"Made {format_count(count, 'repair')} to MT drafts. Undo in the editor takes them back."
        is_dialog_open = isValid(self._status_label) and self._status_label.isVisible()
        show_status = self._status_label.setText if is_dialog_open else self._shell.notifier.show_status
        show_status(message if count else "No untouched MT draft needed repair.")

    def _on_error(self, error: Exception) -> None:
        self._queue.pop(0)
        self._shell.notifier.show_warning(error)
        if self._queue:
            self._start_next()
