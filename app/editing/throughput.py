"""Words per hour in the current session, for the status bar."""

import time
from collections.abc import Callable

_IDLE_TIMEOUT_SECONDS = 300  # A longer gap between keystrokes is not working time.
_MIN_SAMPLE_SECONDS = 60


class ThroughputMeter:
    def __init__(self, clock: Callable[[], float] = time.monotonic) -> None:
        self._clock = clock
        self._last_activity: float | None = None
        self._seconds = 0.0
        self._words_by_segment: dict[int, int] = {}

    def record_activity(self) -> None:
        now = self._clock()
        if self._last_activity is not None and now - self._last_activity <= _IDLE_TIMEOUT_SECONDS:
            self._seconds += now - self._last_activity
        self._last_activity = now

    def mark_idle(self) -> None:
        self._last_activity = None

    def record_confirmation(self, segment_id: int, word_count: int) -> None:
        """Add `word_count`. A segment counts once, however often it is confirmed."""
        self.record_activity()
        self._words_by_segment.setdefault(segment_id, word_count)

    @property
    def words_per_hour(self) -> int | None:
        if self._seconds < _MIN_SAMPLE_SECONDS or not self._words_by_segment:
            return None
        return round(3600 * sum(self._words_by_segment.values()) / self._seconds)
