"""Long tasks on an open project, split into steps that fit between two keystrokes."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import batched, islice

_BATCH_SIZE = 150  # Segments per batch, a few milliseconds of work.


def iter_batches[T](items: Iterable[T]) -> Iterator[list[T]]:
    return map(list, batched(items, _BATCH_SIZE, strict=False))


class IdleQueue:
    """A FIFO queue of tasks. Each task is a generator that yields between its steps."""

    def __init__(self) -> None:
        self._queue: deque[Iterator[None]] = deque()
        self.on_pending: Callable[[], None] = lambda: None  # The listener must call `run_step`.

    def __bool__(self) -> bool:
        return bool(self._queue)

    def submit(self, task: Iterator[None]) -> None:
        """Queue `task`. A one-step task completes at once if the queue was empty."""
        self._queue.append(task)
        self.run_step()
        self.run_step()
        if self._queue:
            self.on_pending()

    def defer(self, task: Iterator[None]) -> None:
        """Queue `task` without running a step."""
        self._queue.append(task)
        self.on_pending()

    def run_step(self) -> None:
        if self._queue:
            task = self._queue.popleft()
            for _ in islice(task, 1):
                self._queue.appendleft(task)

    def drain(self) -> None:
        while self._queue:
            self.run_step()
