"""Runs a generator in another process, so that producing and consuming its items use two cores."""

import pickle
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from multiprocessing.connection import Connection
from typing import Any

from app.tasks.gc_control import disable_gc
from app.tasks.worker import build_crash_error, run_work, start_process

_MAX_BUFFERED_ITEMS = 3


@contextmanager
def open_producer[T](generate_items: Callable[[], Iterable[T]]) -> Iterator[Iterator[T]]:
    """Start a process that calls `generate_items`, and yield an iterator over its items. Exiting kills the process.

    `generate_items` and its items must be picklable, and it must create no reference cycles per item. Its exception
    is raised after the items that precede it. Call this only if `count_available_workers()` is positive.
    """
    process, pipe = start_process(_serve_items, pickle.dumps(partial(_send_items, generate_items)))
    try:
        yield _receive_items(pipe)
    finally:
        process.kill()
        process.join()
        pipe.close()


def _receive_items(pipe: Connection) -> Iterator[Any]:
    while True:
        try:
            kind, value = pipe.recv()
        except (EOFError, OSError) as error:
            raise build_crash_error() from error
        if kind == "failed":
            raise value
        if kind == "done":
            return
        yield value


def _serve_items(pipe: Connection, work: bytes) -> None:
    # A write blocks until the consumer reads it, so a thread writes while this one produces the next items.
    with suppress(OSError), ThreadPoolExecutor(1) as writer, disable_gc():  # OSError: the consumer has exited.
        writes: deque[Future[None]] = deque()

        def send_message(message: tuple[str, object]) -> None:
            writes.append(writer.submit(pipe.send_bytes, pickle.dumps(message)))
            if len(writes) > _MAX_BUFFERED_ITEMS:
                writes.popleft().result()

        send_message(run_work(work, send_message))


def _send_items(generate_items: Callable[[], Iterable[object]], send_message: Callable[[Any], None]) -> None:
    for item in generate_items():
        send_message(("item", item))
