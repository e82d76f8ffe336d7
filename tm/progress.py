"""Progress callbacks for long-running work."""

from collections.abc import Callable

# Called with (done, total) a few times a second. It raises CancelledError to stop the work.
type Progress = Callable[[int, int], None]


def ignore_progress(done: int, total: int) -> None:
    """The default progress callback, which does nothing."""


def scale_progress(progress: Progress, step_index: int, step_count: int) -> Progress:
    """Return a callback that reports step `step_index` of `step_count` equal steps."""
    return lambda done, total: progress(1000 * step_index + 1000 * done // max(total, 1), 1000 * step_count)
