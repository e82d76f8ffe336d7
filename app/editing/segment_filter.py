"""Choosing which of a project's segments the grid shows."""

from collections.abc import Callable, Set
from dataclasses import dataclass
from enum import Enum, auto
from itertools import compress, islice, repeat
from operator import contains

import regex

from app.editing.segment_cache import SIDE_SEPARATOR, SegmentCache, fold_search_text
from app.editing.session import EditSession
from tm.records.segment import Origin, Segment, Side, Status
from tm.search.bands import Band, get_band
from tm.text.tagged import TaggedText

_MAX_HIGHLIGHTS = 30
_SCORES = {band: {score for score in (None, *range(102)) if get_band(score) is band} for band in Band}


class SegmentTrait(Enum):
    UNFINISHED = auto()
    LOCKED = auto()
    REPEATED = auto()
    COMMENTED = auto()
    FAILED_CHECK = auto()
    CHANGED = auto()  # Its target differs from the imported one.
    TRACKED = auto()  # It has tracked changes.


@dataclass(frozen=True, slots=True)
class SegmentFilter:
    """A segment is shown if it meets every condition that is set."""

    text: str = ""
    side: Side | None = None
    status: Status | None = None
    origin: Origin | None = None
    band: Band | None = None
    trait: SegmentTrait | None = None
    document_id: int | None = None

    def find_spans(self, text: TaggedText, side: Side) -> list[tuple[int, int]]:
        """Return the first `_MAX_HIGHLIGHTS` spans of the filter text in `text` on `side`."""
        if not self.text or self.side not in (None, side):
            return []
        pattern = regex.escape(self.text)
        matches = regex.finditer(pattern, text.mask_codes(), regex.IGNORECASE | regex.FULLCASE)
        return [match.span() for match in islice(matches, _MAX_HIGHLIGHTS)]


def filter_segment_ids(session: EditSession, criteria: SegmentFilter, failed_ids: Set[int] = frozenset()) -> list[int]:
    """Return the ids that meet `criteria`, in order. `failed_ids` failed a QA check."""
    ids = _find_by_text(session.cache, criteria.text, criteria.side) if criteria.text else session.cache.order
    if criteria == SegmentFilter(criteria.text, criteria.side):
        return ids
    segments = session.cache.get_segments(ids)
    if criteria.document_id is not None:
        segments = [s for s in segments if s.document_id == criteria.document_id]
    if criteria.status:
        segments = [s for s in segments if s.status is criteria.status]
    if criteria.origin:
        segments = [s for s in segments if s.provenance.origin is criteria.origin]
    if criteria.band:
        scores = _SCORES[criteria.band]
        segments = [s for s in segments if s.provenance.match in scores]
    if criteria.trait:
        segments = list(filter(_get_predicate(session, criteria.trait, failed_ids), segments))
    return [segment.id for segment in segments]


def _find_by_text(cache: SegmentCache, text: str, side: Side | None) -> list[int]:
    cache.load_all()
    needle, texts = fold_search_text(text), cache.search_texts
    ids = list(compress(cache.order, map(contains, map(texts.__getitem__, cache.order), repeat(needle))))
    if side is None:
        return ids
    part_index = 0 if side is Side.SOURCE else 2
    return [segment_id for segment_id in ids if needle in texts[segment_id].partition(SIDE_SEPARATOR)[part_index]]


def _get_predicate(session: EditSession, trait: SegmentTrait, failed_ids: Set[int]) -> Callable[[Segment], object]:
    repeated_ids = session.cache.get_repeated_ids() if trait is SegmentTrait.REPEATED else set()
    pending = {status for status in Status if not session.settings.task.is_done(status)}
    predicates: dict[SegmentTrait, Callable[[Segment], object]] = {
        SegmentTrait.UNFINISHED: lambda s: s.status in pending and not s.locked and s.source.parts,
        SegmentTrait.LOCKED: lambda s: s.locked,
        SegmentTrait.REPEATED: lambda s: s.id in repeated_ids,
        SegmentTrait.COMMENTED: lambda s: (s.remarks.notes and s.list_file_notes()) or session.comments.get(s.id),
        SegmentTrait.FAILED_CHECK: lambda s: s.id in failed_ids,
        SegmentTrait.CHANGED: lambda s: s.touched and s.target != s.imported,
        SegmentTrait.TRACKED: lambda s: s.tracked_runs,
    }
    return predicates[trait]
