"""The input of a check: one segment's plain text, and the project's reference data."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Protocol

from app.qa.finding import Severity, Violation
from app.qa.subtitle_metrics import DEFAULT_LIMITS, SubtitleLimits
from tm.records.segment import Segment, Side
from tm.records.term import TermHit
from tm.search.terms import TermIndex
lazy from tm.search.terms_forms import UnformattedText


class Speller(Protocol):
    def find_misspellings(self, text: str, source: str) -> list[tuple[int, str]]:
        """Return (offset, word) for each unknown word in `text` that is not in `source`."""


class TranslationLookup(Protocol):
    def find_other_targets(self, segment_id: int, source: str, target: str, plural_form: str = "") -> list[str]:
        """Return the targets other than `target` that other segments have for `source` in `plural_form`."""

    def find_other_sources(self, segment_id: int, source: str, target: str, plural_form: str = "") -> list[str]:
        """Return the sources other than `source` that other segments have for `target` in `plural_form`."""


@dataclass(frozen=True, slots=True)
class CheckResources:
    """A project's reference data for one language pair."""

    terms: TermIndex
    forbidden_terms: TermIndex  # Target terms that are forbidden whatever the source.
    translations: TranslationLookup
    speller: Speller | None
    run_regex_checks: Callable[[CheckInput], Iterable[Violation]] = lambda pair: ()
    subtitle_limits: SubtitleLimits = DEFAULT_LIMITS
    list_paragraph_segments: Callable[[Segment], Sequence[Segment]] = lambda segment: ()


class CheckInput:
    """A segment's source and target without formatting codes; other codes become U+FFFC."""

    __slots__ = (
        "_hits", "_source", "_target", "count_placeholders", "other_length", "references", "segment", "source",
        "target",
    )  # fmt: skip

    def __init__(self, segment: Segment, references: CheckResources, other_length: int = 0) -> None:
        self.other_length = other_length  # Target characters in the rest of its XLIFF unit.
        self.segment, self.references = segment, references
        self._source, self._target = (UnformattedText(segment.source), UnformattedText(segment.target))
        self.source, self.target = self._source.text, self._target.text
        self.count_placeholders: tuple[str, ...] = ()  # In a branch of an ICU plural: those that it may omit.
        self._hits: list[TermHit] | None = None

    @property
    def hits(self) -> list[TermHit]:
        """The terms in the source."""
        if self._hits is None:
            self._hits = self.references.terms.find_terms(self._source)
        return self._hits

    @property
    def forbidden_hits(self) -> list[TermHit]:
        """The terms in the target that are forbidden whatever the source."""
        return self.references.forbidden_terms.find_terms(self._target)

    def flag_source(self, message: str, start: int, end: int, severity: Severity = Severity.WARNING) -> Violation:
        span = self._source.map_span(start, end)
        return Violation(message, Side.SOURCE, *span, severity, self.source[start:end])

    def flag_target(self, message: str, start: int, end: int, severity: Severity = Severity.WARNING) -> Violation:
        span = self._target.map_span(start, end)
        return Violation(message, Side.TARGET, *span, severity, self.target[start:end])


def quote_excerpt(text: str, max_length: int = 60) -> str:
    """Return `text` in quotation marks, on one line and truncated to `max_length`."""
    if len(text) <= max_length and text.isprintable() and "\ufffc" not in text:
        return f"“{text}”"
    line = " ".join(text.replace("\ufffc", " ").split())
    return f"“{line}”" if len(line) <= max_length else f"“{line[: max_length - 1]}…”"
