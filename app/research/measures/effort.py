"""Effort counts that are summed over visits, and the ratios derived from them."""

from collections.abc import Iterable
from typing import NamedTuple


def compute_ratio(numerator: float | None, denominator: float | None) -> float | None:
    """Return the quotient, or None if an operand is None or `denominator` is 0."""
    return numerator / denominator if denominator and numerator is not None else None


class Effort(NamedTuple):
    """Effort counts. Times are in milliseconds and exclude time without window focus."""

    time: int = 0
    away: int = 0
    keystrokes: int = 0
    typed: int = 0
    inserted: int = 0
    deleted: int = 0
    automatic_inserted: int = 0
    automatic_deleted: int = 0
    clicks: int = 0
    lookups: int = 0
    pause_time: int = 0
    short_pauses: int = 0
    intermediate_pauses: int = 0
    long_pauses: int = 0
    editing_events: int = 0
    units: int = 0
    unit_time: int = 0
    # Key presses, in the order of KeyClass.
    keys_letter: int = 0
    keys_digit: int = 0
    keys_space: int = 0
    keys_symbol: int = 0
    keys_erase: int = 0
    keys_navigation: int = 0
    keys_modifier: int = 0
    keys_command: int = 0

    @staticmethod
    def compute_total(efforts: Iterable[Effort]) -> Effort:
        return Effort(*map(sum, zip(*efforts, strict=True)))

    @property
    def key_counts(self) -> tuple[int, ...]:
        return self[self._fields.index("keys_letter") :]

    @property
    def key_count(self) -> int:
        return sum(self.key_counts)

    @property
    def pause_count(self) -> int:
        return self.short_pauses + self.intermediate_pauses + self.long_pauses

    @property
    def pause_ratio(self) -> float | None:
        """Pause time / total time (O'Brien 2006)."""
        return compute_ratio(self.pause_time, self.time)

    @property
    def average_pause(self) -> float | None:
        return compute_ratio(self.pause_time, self.pause_count)

    def compute_average_pause_ratio(self, word_count: int) -> float | None:
        """Average time per pause / average time per word (Lacruz and Shreve 2014)."""
        return compute_ratio(self.average_pause, compute_ratio(self.time, word_count))

    def compute_pause_to_word_ratio(self, word_count: int) -> float | None:
        """Pauses / words (Lacruz and Shreve 2014)."""
        return compute_ratio(self.pause_count, word_count)

    def compute_event_to_word_ratio(self, word_count: int) -> float | None:
        """Complete editing events / words (Lacruz and Shreve 2014)."""
        return compute_ratio(self.editing_events, word_count)
