"""Worker processes. Even a Python thread would add latency to keystrokes."""

import io
import multiprocessing
import os
import pickle
import signal
import sys
import threading
import time
import traceback
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any, override

lazy import psutil

from tm.errors import CaesuraError, CancelledError, convert_system_errors
from tm.progress import Progress
lazy from tm.store.database import Store

# Schedules a function on the GUI thread.
type PostFunction = Callable[[Callable[[], None]], None]

_PROGRESS_INTERVAL_SECONDS = 0.1
_CONTEXT = multiprocessing.get_context("spawn")


class WorkerInternalError(Exception):
    """An unexpected exception in a worker. The message is the worker's traceback."""


@dataclass(slots=True)
class WorkerCall[R]:
    """`work` and its result must be picklable. The callbacks run on the GUI thread."""

    work: Callable[[Progress], R]
    on_success: Callable[[R], None]
    on_error: Callable[[Exception], None]
    on_progress: Callable[[int, int], None] | None = None
    topic: object = None  # A newer call with the same topic supersedes this one.
    cancelled: bool = False  # Set to True to stop `work` at its next progress report.
    superseded: bool = False


class _GilYieldingReader(io.BytesIO):
    """Overrides `read` in Python, since unpickling otherwise never releases the GIL."""

    @override
    def read(self, size: int | None = -1, /) -> bytes:
        return super().read(size)


class Worker:
    """Runs calls sequentially in one process. If it dies, the next call restarts it."""

    def __init__(self, post: PostFunction, background: bool = False, in_thread: bool = False) -> None:
        """`background` lowers the priority of the process. With `in_thread`, a thread replaces the process."""
        self._post, self._background, self._in_thread = post, background, in_thread
        self._condition = threading.Condition()
        self._calls: deque[WorkerCall[Any]] = deque()
        self._latest_by_topic: dict[object, WorkerCall[Any]] = {}
        self._closed = self._is_paused = False
        self._process: BaseProcess | None = None
        self._thread = threading.Thread(target=self._dispatch_calls, name="worker", daemon=True)
        self._thread.start()

    def submit(self, call: WorkerCall[Any]) -> None:
        with self._condition:
            if call.topic is not None:
                if call.topic in self._latest_by_topic:
                    self._latest_by_topic[call.topic].superseded = True
                self._latest_by_topic[call.topic] = call
            self._calls.append(call)
            if not self._is_paused:
                self._condition.notify()

    def set_paused(self, is_paused: bool) -> None:
        """While `is_paused`, a running call continues and no other starts."""
        with self._condition:
            self._is_paused = is_paused
            if self._calls and not is_paused:
                self._condition.notify()

    def close(self) -> None:
        """Kill the process and post no more callbacks. Transactions make this safe."""
        with self._condition:
            self._closed = True
            self._condition.notify()
            if self._process:
                self._process.kill()

    def join(self) -> None:
        """Wait until the process of a closed worker has ended."""
        self._thread.join()

    def abort(self, call: WorkerCall[Any]) -> None:
        """Close the worker, and fail its unfinished `call` with a CancelledError."""
        if not self._closed:
            self.close()
            self._post(partial(call.on_error, CancelledError()))

    def _dispatch_calls(self) -> None:
        pipe: Connection | None = None
        while True:
            with self._condition:
                self._condition.wait_for(lambda: (self._calls and not self._is_paused) or self._closed)
                if self._closed:
                    break
                call = self._calls.popleft()
            if call.superseded:
                continue
            if self._in_thread:
                self._execute_in_thread(call)
                continue
            try:
                if not (pipe and self._process and self._process.is_alive()):
                    self._process, pipe = start_process(_serve_calls, self._background)
                    if self._closed:  # `close` ran before the process existed, so it could not kill it.
                        break
                self._execute_call(pipe, call)
            except EOFError, OSError:
                pipe = None
                self._post_callback(call, call.on_error, build_crash_error())
            except Exception as error:  # The call or its result is not picklable.
                self._post_callback(call, call.on_error, error)
        if self._process:
            self._process.kill()
            self._process.join()

    def _execute_in_thread(self, call: WorkerCall[Any]) -> None:
        try:
            self._post_callback(call, call.on_success, call.work(lambda done, total: None))
        except Exception as error:
            self._post_callback(call, call.on_error, error)

    def _execute_call(self, pipe: Connection, call: WorkerCall[Any]) -> None:
        pipe.send(call.work)
        while True:
            kind, value = pickle.load(_GilYieldingReader(pipe.recv_bytes()))
            if kind != "progress":
                self._post_callback(call, call.on_success if kind == "done" else call.on_error, value)
                return
            pipe.send(call.cancelled or call.superseded)
            if call.on_progress:
                self._post_callback(call, call.on_progress, *value)

    def _post_callback(self, call: WorkerCall[Any], callback: Callable[..., None], *values: object) -> None:
        def invoke_callback() -> None:
            if not (self._closed or call.superseded):
                callback(*values)

        if not self._closed:
            self._post(invoke_callback)


def start_process(serve: Callable[..., None], *args: object) -> tuple[BaseProcess, Connection]:
    """Start a process that calls `serve(pipe, *args)`. Return it and the other end of `pipe`."""
    parent_pipe, child_pipe = _CONTEXT.Pipe()
    process = _CONTEXT.Process(target=_run_process, args=(serve, child_pipe, *args), daemon=True)
    process.start()
    child_pipe.close()
    return process, parent_pipe


def build_crash_error() -> CaesuraError:
    return CaesuraError("A background process stopped unexpectedly; try again.")


def bind_service_call[S, R](
    store: Store, project_id: int, service: Callable[[Store, int], S], method: Callable[..., R], *args: object
) -> Callable[[Progress], R]:
    """Return work that calls `method` on the worker's cached `service(store, project_id)`."""
    return partial(_call_service, store.path, project_id, service, method, args)


def bind_service_job[S, R](
    store: Store, project_id: int, service: Callable[[Store, int], S], method: Callable[[S, Progress], R]
) -> Callable[[Progress], R]:
    """Like `bind_service_call`, for a long `method` that reports its progress."""
    return partial(_run_service_job, store.path, project_id, service, method)


def _run_service_job[S, R](
    path: Path,
    project_id: int,
    service: Callable[[Store, int], S],
    method: Callable[[S, Progress], R],
    progress: Progress,
) -> R:
    return method(_get_service(service, path, project_id), progress)


def _call_service[S, R](
    path: Path,
    project_id: int,
    service: Callable[[Store, int], S],
    method: Callable[..., R],
    args: tuple[object, ...],
    progress: Progress,
) -> R:
    return method(_get_service(service, path, project_id), *args)


@cache
def _get_service[S](service: Callable[[Store, int], S], path: Path, project_id: int) -> S:
    return service(Store.open_existing(path), project_id)


def _lower_priority() -> None:
    if sys.platform == "win32":
        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(10)
    if sys.platform == "linux":  # Otherwise it still preempts the window whenever a call wakes it.
        with suppress(OSError):
            os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))


def _run_process(serve: Callable[..., None], *args: object) -> None:
    # A daemon may not start processes. The parent's flag still kills this one, whose workers then see their pipe close.
    multiprocessing.current_process().daemon = False
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent process handles Ctrl+C.
    serve(*args)


def _serve_calls(pipe: Connection, background: bool) -> None:
    if background:
        _lower_priority()
    last_report_time = 0.0

    def report_progress(done: int, total: int) -> None:
        nonlocal last_report_time
        if time.monotonic() - last_report_time >= _PROGRESS_INTERVAL_SECONDS:
            last_report_time = time.monotonic()
            pipe.send(("progress", (done, total)))
            if pipe.recv():
                raise CancelledError

    try:
        while True:
            pipe.send(run_work(pipe.recv_bytes(), report_progress))
    except EOFError, OSError:
        return  # The parent process has exited.


def run_work(work: bytes, argument: object) -> tuple[str, object]:
    """Call the pickled function `work` with `argument`. Return ("done", its result) or ("failed", its error)."""
    try:
        with convert_system_errors():  # Unpickling opens the store, which may fail too.
            return "done", pickle.loads(work)(argument)
    except CaesuraError as error:
        return "failed", error
    except Exception:
        return "failed", WorkerInternalError(traceback.format_exc())
