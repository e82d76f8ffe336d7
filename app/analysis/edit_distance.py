"""Classifying finished segments by how much of their starting text was changed, for billing."""

from collections.abc import Iterable, Iterator, Mapping
from math import floor

from app.analysis.model import Category, SegmentEdit, UnscoredCategory
from app.analysis.starting_texts import StartingText
from app.metrics.edit_distance import compute_relative_edit_distance, compute_relative_substring_distance
from tm.records.project import Task
from tm.records.segment import Origin, Provenance, Segment
from tm.search.bands import Band, get_band

_MERGE_SEPARATORS = (" ", "", "\n")  # What a merge puts between two targets depends on the language and the file.
_MAX_EDITED_SCORE = 99


def iter_segment_edits(
    segments: Iterable[Segment], starts: Mapping[int, StartingText], task: Task, document_names: Mapping[int, str]
) -> Iterator[tuple[Segment, SegmentEdit]]:
    """Yield each locked or finished segment with its band. `segments` are all of the project's, in order."""
    for number, segment in enumerate(segments, 1):
        if not (segment.locked or task.is_done(segment.status)):
            continue
        start = starts[segment.id]
        distance = _compute_distance(start, segment.target.plain)
        yield (
            segment,
            SegmentEdit(
                number,
                document_names[segment.document_id],
                segment.words,
                segment.provenance.origin,
                distance,
                _classify_edit(segment, start, distance),
                start.is_unrecorded,
            ),
        )


def _compute_distance(start: StartingText, target: str) -> float | None:
    if start.is_unrecorded or not start.parts:
        return None
    compute = compute_relative_substring_distance if start.is_shared else compute_relative_edit_distance
    texts = {separator.join(start.parts.values()) for separator in _MERGE_SEPARATORS}
    return min((distance for text in texts if (distance := compute(text, target)) is not None), default=None)


def _get_match_score(provenance: Provenance) -> int:
    """Return the score of the match that filled a target: 100 for a propagated translation, and 0 for MT."""
    return {Origin.TM: provenance.match or 0, Origin.PROPAGATED: 100}.get(provenance.origin, 0)


def _classify_edit(segment: Segment, start: StartingText, distance: float | None) -> Category:
    if segment.locked and not (segment.edited or segment.user_selected):
        return UnscoredCategory.LOCKED
    if not segment.touched:
        return UnscoredCategory.CONFIRMED
    if start.is_unrecorded:
        return get_band(min(_get_match_score(segment.provenance), _MAX_EDITED_SCORE))
    if distance is None:
        return Band.NO_MATCH
    if distance:
        return get_band(max(floor(round(100 * (1 - distance), 9)), 0))
    if start.is_inherited:  # The provenance describes at most one of the parts.
        return Band.EXACT
    if segment.provenance.origin is Origin.PROPAGATED:
        return UnscoredCategory.REPETITIONS
    is_context_match = segment.provenance.origin is Origin.TM and segment.provenance.match == 101
    return Band.CONTEXT if is_context_match else Band.EXACT
