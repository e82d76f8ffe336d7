"""A monotonic clock for a recording, onto which the timestamps of input events are mapped."""

import sys
import time
from collections import deque
from collections.abc import Callable
from typing import NamedTuple
lazy import ctypes

_MIN_LAG_MS = -20
_MAX_LAG_MS = 10_000
_MAX_TICK_GAP_MS = 30_000
_OFFSET_SAMPLE_COUNT = 256  # Older samples expire, so that the estimate follows a drift.


class EventTime(NamedTuple):
    time: int  # Milliseconds since the recording started.
    has_input_timestamp: bool = False
    lag: int = 0


class InputClock(NamedTuple):
    """The system clock that gives input events their timestamps."""

    resolution_ms: float = 1
    # The monotonic clock minus this one, to within `resolution_ms`. None if they are expected to be one clock.
    initial_offset_ms: int | None = None


def _read_monotonic_ms() -> int:
    return time.perf_counter_ns() // 1_000_000


def inspect_input_clock() -> InputClock:
    """X11, Wayland and macOS use the monotonic clock. Windows uses its tick count, which has its own origin."""
    if sys.platform != "win32":
        return InputClock()
    kernel = ctypes.windll.kernel32
    adjustment, increment, is_disabled = ctypes.c_uint32(), ctypes.c_uint32(), ctypes.c_int()
    kernel.GetSystemTimeAdjustment(*map(ctypes.byref, (adjustment, increment, is_disabled)))
    tick_count = kernel.GetTickCount() % 2**32
    return InputClock(increment.value / 10_000, _read_monotonic_ms() - tick_count)  # `increment` is in 100 ns.


class Clock:
    def __init__(self, read_time: Callable[[], int] | None = None, input_clock: InputClock | None = None) -> None:
        """With a simulated `read_time`, timestamps are on the same scale unless `input_clock` is given."""
        self.input_clock = input_clock or (InputClock() if read_time else inspect_input_clock())
        self._read_time = read_time or _read_monotonic_ms
        self._start = self._read_time()
        self.started = time.time_ns() // 1_000_000  # The UTC anchor, read only once.
        self._last_tick = 0, self.started
        self._offset_samples: deque[int] = deque(maxlen=_OFFSET_SAMPLE_COUNT)
        if self.input_clock.initial_offset_ms is not None:
            self._offset_samples.append(self.input_clock.initial_offset_ms)

    @property
    def origin_ms(self) -> int:
        """The monotonic clock's value when the recording started."""
        return self._start

    def now(self) -> EventTime:
        return EventTime(self._read_time() - self._start)

    def detect_interruption(self) -> EventTime | None:
        """Return the previous call's time if the system has since slept or had its clock set.

        Only some systems stop the monotonic clock in sleep, so the wall clock is checked too.
        """
        previous, self._last_tick = self._last_tick, (self.now().time, time.time_ns() // 1_000_000)
        is_continuous = all(abs(b - a) <= _MAX_TICK_GAP_MS for a, b in zip(previous, self._last_tick, strict=True))
        return None if is_continuous else EventTime(previous[0])

    def convert_timestamp(self, timestamp: int) -> EventTime:
        """Return the recording time of an input event's `timestamp`, or the current time for 0."""
        if not timestamp:
            return self.now()
        handled_ms = self._read_time()
        event_ms = timestamp + self._estimate_offset(handled_ms - timestamp)
        return EventTime(max(event_ms - self._start, 0), True, handled_ms - event_ms)

    def _estimate_offset(self, sample: int) -> int:
        """Return the monotonic clock minus the input clock. `sample` is that offset plus an event's lag.

        No event is handled before it happens, so the smallest recent sample is the best estimate.
        """
        offset = min(self._offset_samples, default=sample)
        if self.input_clock.initial_offset_ms is None and _MIN_LAG_MS <= sample <= min(offset, _MAX_LAG_MS):
            self._offset_samples.clear()
            return 0
        if sample - offset > _MAX_LAG_MS:
            self._offset_samples.clear()  # The input clock wrapped, or stopped in sleep.
        self._offset_samples.append(sample)
        return min(self._offset_samples)
