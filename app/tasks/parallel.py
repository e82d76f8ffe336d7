"""Spreads a long computation over the machine's cores."""

import multiprocessing
import os
import threading
import time
from collections import deque
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future
from functools import partial
from typing import Any

from app.tasks.worker import Worker, WorkerCall, build_crash_error
from tm.progress import Progress

MIN_PARALLEL_SECONDS = 1.0  # Less remaining work than this ends before a process could help.
_MAX_WORKERS = 3  # Each one loads its own modules and indexes.
_CALLS_PER_WORKER = 2  # A queued call keeps a worker busy while the caller consumes a result.
_MAX_BUFFERED_RESULTS = 32

_installed_function: Callable[[Any], Any] | None = None  # In a worker process only.


def map_parallel[T, R](function: Callable[[T], R], items: Sequence[T], *, is_long_job: bool = False) -> Generator[R]:
    """Yield `function(item)` for each of `items`, in order. An item should take 20 to 500 ms.

    The caller computes items too, and starts workers only if the items computed so far predict a long job. `function`
    is pickled once per worker, so it can cache state between items. Items and results must be picklable.
    An exception is raised at its item's position. Closing the iterator kills the workers.
    With `is_long_job`, the workers start before the first item.
    """
    workers = [_MapWorker(function) for _ in range(count_available_workers() if is_long_job else 0)]
    results: deque[Future[R]] = deque()
    index, elapsed_seconds = 0, 0.0
    try:
        while index < len(items) or results:
            for map_worker in workers:
                while index < len(items) - 1 and len(results) < _MAX_BUFFERED_RESULTS and map_worker.has_capacity():
                    results.append(map_worker.submit_item(items[index]))
                    index += 1
            if results and (results[0].done() or index == len(items) or len(results) >= _MAX_BUFFERED_RESULTS):
                yield results.popleft().result()
                continue
            start_time = time.thread_time()
            results.append(_call_inline(function, items[index]))
            # The first item is not representative: it includes imports and cache misses.
            elapsed_seconds += (time.thread_time() - start_time) * (index > 0)
            if not workers and index and elapsed_seconds / index * (len(items) - index - 1) >= MIN_PARALLEL_SECONDS:
                workers = [_MapWorker(function) for _ in range(count_available_workers())]
            index += 1
    finally:
        for map_worker in workers:
            map_worker.close()


def count_available_workers() -> int:
    """Return 0 unless CAESURA_PARALLEL is 1, which `app.main` sets by default.

    A spawned process imports the main module, so under the Python API it would run the user's script again.
    """
    return min((os.process_cpu_count() or 1) - 1, _MAX_WORKERS) if os.environ.get("CAESURA_PARALLEL") == "1" else 0


class JobWorker:
    """A process that computes parts of one job. It ends with `close`, or as soon as the caller's process does."""

    def __init__(self) -> None:
        self._worker = Worker(lambda callback: callback())
        self.submit(_start_parent_monitor)

    def submit[R](self, work: Callable[[Progress], R]) -> Future[R]:
        future: Future[R] = Future()
        self._worker.submit(WorkerCall(work, future.set_result, future.set_exception))
        return future

    def close(self) -> None:
        """Kill the process and wait for its end. Pending futures never complete."""
        self._worker.close()
        self._worker.join()


class _MapWorker:
    """A process that accepts items once it has loaded `function`. If loading fails, it never does."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        self._worker = JobWorker()
        self._calls: deque[Future[Any]] = deque(maxlen=_CALLS_PER_WORKER)
        self._installation = self._worker.submit(partial(_install_function, function))
        self.close = self._worker.close

    def has_capacity(self) -> bool:
        is_ready = self._installation.done() and not self._installation.exception()
        return is_ready and sum(not call.done() for call in self._calls) < _CALLS_PER_WORKER

    def submit_item(self, item: object) -> Future[Any]:
        self._calls.append(future := self._worker.submit(partial(_call_installed_function, item)))
        return future


def _call_inline[T, R](function: Callable[[T], R], item: T) -> Future[R]:
    future: Future[R] = Future()
    try:
        future.set_result(function(item))
    except Exception as error:
        future.set_exception(error)
    return future


def _install_function(function: Callable[[Any], Any], progress: Progress) -> None:
    global _installed_function
    _installed_function = function


def _call_installed_function(item: object, progress: Progress) -> object:
    if _installed_function is None:  # This process replaces one that died between two items.
        raise build_crash_error()
    return _installed_function(item)


def _start_parent_monitor(progress: Progress) -> None:
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
