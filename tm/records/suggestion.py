"""A suggested translation for a segment."""

from dataclasses import dataclass, replace
from enum import StrEnum

from tm.records.memory import Match
from tm.records.segment import Aid, Provenance
from tm.text.tagged import TaggedText


class SpanOrigin(StrEnum):
    """Where the text of a marked span came from. The values are logged, so they must never change."""

    TERM = "term"
    MEMORY = "memory"
    COPY = "copy"  # From the source.
    MT = "mt"
    DELETION = "deletion"  # The translation of words that the segment lacks was removed.
    UNPATCHED = "unpatched"  # The match's own text, although its source differs here.
    EARLIER = "earlier"  # A patch in a stored draft that the current memories no longer give.


@dataclass(frozen=True, slots=True)
class MarkedSpan:
    """A patch or an unpatched difference in a fuzzy match. It is empty where words are missing or were removed."""

    start: int
    end: int
    origin: SpanOrigin
    source: str = ""  # The segment's words that the span should translate.
    removed: str = ""  # The match's words that a patch replaced.


@dataclass(frozen=True, slots=True)
class Fragment:
    """The memories' translation of a part of a segment's source."""

    source: str
    target: str
    system: str  # The memory's name.
    vote_count: int  # How many of the `occurrence_count` examined occurrences have this translation.
    occurrence_count: int

    @property
    def detail(self) -> dict[str, object]:
        """The fields as written to the log."""
        return {"source": self.source, "target": self.target, "system": self.system}


@dataclass(frozen=True, slots=True)
class Suggestion:
    target: TaggedText  # With the segment's own codes, ready to apply.
    provenance: Provenance
    source: TaggedText | None = None  # What it translates, for a match or a file's proposal.
    match: Match | None = None
    low_confidence_spans: tuple[tuple[int, int], ...] = ()  # Spans that the engine was unsure of.
    rules: tuple[str, ...] = ()  # The rules that fired, before or after MT.
    raw_target: TaggedText | None = None  # The engine's own output, where a rule has changed it.
    marked_spans: tuple[MarkedSpan, ...] = ()  # In `target`, in order.
    unrepaired_target: TaggedText | None = None  # The match's own target, where a patch has changed it.
    other_systems: tuple[str, ...] = ()  # Other memories and engines that gave the same target.

    def apply_repair(self, target: TaggedText, spans: tuple[MarkedSpan, ...]) -> Suggestion:
        """Return this match with the repaired `target`, which may be unchanged, and its marked `spans`."""
        if target == self.target:
            return replace(self, marked_spans=spans)
        provenance = replace(self.provenance, aid=Aid.REPAIR)
        return replace(self, target=target, provenance=provenance, marked_spans=spans, unrepaired_target=self.target)

    @property
    def unrepaired(self) -> Suggestion:
        """The match without its patches."""
        if self.unrepaired_target is None:
            return self
        return Suggestion(self.unrepaired_target, replace(self.provenance, aid=Aid.NONE), self.source, self.match)

    @property
    def detail(self) -> dict[str, object]:
        """The provenance, applied rules and patches, as written to the log."""
        rule_detail = {"rules": self.rules, "raw": str(self.raw_target or self.target)} if self.rules else {}
        patches = [
            {"origin": span.origin.value, "start": span.start, "end": span.end, "removed": span.removed}
            for span in self.marked_spans
            if span.origin is not SpanOrigin.UNPATCHED
        ]
        return {**self.provenance.detail, **rule_detail, **({"patches": patches} if patches else {})}
