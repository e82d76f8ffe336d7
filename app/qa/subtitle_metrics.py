"""The line lengths and reading speed of a subtitle, and their limits."""

import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import regex

from app.formats.subtitles import find_cue_duration
from tm.records.segment import Segment
from tm.text.languages import get_primary_language
lazy from app.formats.passages import get_separator

_GRAPHEME = regex.compile(r"\X")
_INVISIBLE = regex.compile(r"\p{Cf}")  # Such as direction marks.


class SubtitleLimits(NamedTuple):
    """In a project's settings, 0 stands for the target language's default."""

    line_length: int = 0
    line_count: int = 0
    reading_speed: int = 0  # In characters per second.

    def resolve_defaults(self, language: str) -> SubtitleLimits:
        defaults = _FULL_WIDTH_LIMITS.get(get_primary_language(language), _PROPORTIONAL_LIMITS)
        return SubtitleLimits(*(value or default for value, default in zip(self, defaults, strict=True)))


DEFAULT_LIMITS = SubtitleLimits()
_PROPORTIONAL_LIMITS = SubtitleLimits(42, 2, 17)
# These languages count in full-width characters, so a Latin letter, digit or space is half of one.
_FULL_WIDTH_LIMITS = {
    "ja": SubtitleLimits(13, 2, 4),
    "ko": SubtitleLimits(16, 2, 12),
    "yue": SubtitleLimits(16, 2, 9),
    "zh": SubtitleLimits(16, 2, 9),
}


@dataclass(frozen=True, slots=True)
class CueMetrics:
    """The measures of a cue's target, without its tags, line breaks and blank lines."""

    line_lengths: tuple[float, ...]
    duration: float  # In seconds.
    limits: SubtitleLimits

    @property
    def reading_speed(self) -> float | None:
        """Characters per second, to one decimal. None unless the cue ends after it starts."""
        return round(sum(self.line_lengths) / self.duration, 1) if self.duration > 0 else None

    @property
    def has_long_line(self) -> bool:
        return max(self.line_lengths, default=0) > self.limits.line_length

    @property
    def has_extra_lines(self) -> bool:
        return len(self.line_lengths) > self.limits.line_count

    @property
    def is_too_fast(self) -> bool:
        return (self.reading_speed or 0) > self.limits.reading_speed

    @property
    def exceeds_limits(self) -> bool:
        return self.has_long_line or self.has_extra_lines or self.is_too_fast

    def format_summary(self) -> str:
        """Return a line such as “38 + 45 characters (max. 42) · 14.2 cps”. It names only exceeded limits."""
        lengths = " + ".join(f"{length:g}" for length in self.line_lengths) or "0"
        parts = [f"{lengths} characters" + f" (max. {self.limits.line_length})" * self.has_long_line]
        if self.has_extra_lines:
            parts.append(f"{len(self.line_lengths)} lines (max. {self.limits.line_count})")
        if self.reading_speed is not None:
            parts.append(f"{self.reading_speed:.1f} cps" + f" (max. {self.limits.reading_speed})" * self.is_too_fast)
        return " · ".join([*parts, f"{self.duration:.1f} s"])


def measure_cue(
    segment: Segment, limits: SubtitleLimits, list_pieces: Callable[[Segment], Sequence[Segment]]
) -> CueMetrics | None:
    """Measure the subtitle that starts with `segment`; return None if there is none.

    `list_pieces` returns the segments of a cue in any order. It has several if the user has split it.
    """
    if (duration := find_cue_duration(segment)) is None:
        return None
    others = [piece for piece in list_pieces(segment) if piece.id != segment.id]  # `segment` may be unsaved.
    pieces = sorted([segment, *others], key=lambda piece: (piece.anchor.position, piece.anchor.offset))
    text = "".join((piece.target + get_separator(piece)).plain for piece in pieces)
    language = segment.languages.target
    lengths = (measure_line(line.strip(), language) for line in text.splitlines())
    return CueMetrics(tuple(filter(None, lengths)), duration, limits.resolve_defaults(language))


def measure_line(line: str, language: str) -> float:
    """Return the number of user-perceived characters in `line`."""
    graphemes = [grapheme for grapheme in _GRAPHEME.findall(line) if not _INVISIBLE.match(grapheme)]
    if get_primary_language(language) not in _FULL_WIDTH_LIMITS:
        return len(graphemes)
    return sum(1 if unicodedata.east_asian_width(grapheme[0]) in "WFA" else 0.5 for grapheme in graphemes)
