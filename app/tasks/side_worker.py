"""Runs one large part of a job in a second process, while the caller runs the rest."""

import gc
from collections.abc import Callable
from concurrent.futures import Future, wait
from functools import partial
from importlib import import_module
from typing import Self

from app.tasks.parallel import JobWorker, count_available_workers
from tm.progress import Progress, ignore_progress

type Work[R] = Callable[[Progress], R]

_POLL_INTERVAL_SECONDS = 0.1


class SideWorker:
    """A context manager. On exit the process has ended, so the caller can remove the files that it wrote."""

    def __init__(self, is_long_job: bool, module_name: str) -> None:
        """Start a process that imports `module_name`, if `is_long_job` is set and a second core is available."""
        self._worker = JobWorker() if is_long_job and count_available_workers() else None
        self.submit(partial(_preload_module, module_name))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception_info: object) -> None:
        if self._worker:
            self._worker.close()

    def submit[R](self, work: Work[R], inline_work: Work[R] | None = None) -> Work[R]:
        """Start `work`, which must be picklable, and return a function that waits for its result.

        Without a process, the returned function is `inline_work`, by default `work` itself.
        """
        if self._worker is None:
            return inline_work or work
        return partial(_wait_for_result, self._worker.submit(partial(_run_work, work)))


def _wait_for_result[R](future: Future[R], progress: Progress) -> R:
    while not wait([future], _POLL_INTERVAL_SECONDS).done:
        progress(0, 1)  # Raises if the job is cancelled.
    return future.result()


def _run_work[R](work: Work[R], progress: Progress) -> R:
    """Progress is not reported, since each report would wait for the busy caller's GIL."""
    gc.disable()  # The process is short-lived, and a collection after `work` would delay its result.
    return work(ignore_progress)


def _preload_module(module_name: str, progress: Progress) -> None:
    import_module(module_name)
