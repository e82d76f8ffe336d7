"""Deciding when MT is requested and which suggestion prefills an empty target."""

from collections.abc import Sequence
from dataclasses import replace

from tm.limits import is_target_too_long
from tm.records.event import ChangeCause
from tm.records.project import ProjectSettings
from tm.records.segment import Origin, Segment, Status
from tm.records.suggestion import Suggestion


def get_best_match(suggestions: Sequence[Suggestion]) -> Suggestion | None:
    """Return the highest-scoring TM suggestion. MT is excluded even if it has a score."""
    matches = (s for s in suggestions if s.provenance.origin is Origin.TM)
    return max(matches, key=lambda s: s.provenance.match or 0, default=None)


def get_best_score(suggestions: Sequence[Suggestion]) -> int:
    best = get_best_match(suggestions)
    return (best.provenance.match or 0) if best else 0


def should_request_mt(suggestions: Sequence[Suggestion], settings: ProjectSettings) -> bool:
    return get_best_score(suggestions) < settings.mt_threshold


def select_prefill(
    segment: Segment, stored: Sequence[Suggestion], mt_suggestions: Sequence[Suggestion], settings: ProjectSettings
) -> Suggestion | None:
    """Return the best match at or above the threshold, else engine MT, else stored MT."""
    stored = [s for s in stored if not is_target_too_long(len(s.target))]
    if not should_request_mt(stored, settings):
        return get_best_match(stored)
    stored_mt = (
        s
        for s in stored
        if s.provenance.origin is Origin.MT and (not s.source or s.source.plain == segment.source.plain)
    )
    return mt_suggestions[0] if mt_suggestions else next(stored_mt, None)


def can_prefill(segment: Segment) -> bool:
    return bool(segment.source) and segment.is_empty and not (segment.is_protected or segment.status.is_confirmed)


def fill_segment(segment: Segment, suggestion: Suggestion, user_selected: bool = False) -> tuple[Segment, ChangeCause]:
    """Return `segment` as a draft with the target of `suggestion`, and the cause to log."""
    provenance = suggestion.provenance
    after = replace(
        segment,
        target=suggestion.target,
        status=Status.DRAFT,
        provenance=provenance,
        edited=False,
        user_selected=user_selected,
    )
    return after, {Origin.MT: ChangeCause.MT, Origin.TM: ChangeCause.TM}.get(provenance.origin, ChangeCause.FILE)
