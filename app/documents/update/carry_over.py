"""Carrying a segment's state over to a new version of its file."""

from collections.abc import Mapping
from dataclasses import replace

from tm.records.segment import AlternativeTranslation, Origin, Provenance, Segment, Status
from tm.records.tracking import normalise_runs
from tm.search.score import compute_score
from tm.text.tagged import Code, CodeKind, TaggedText

PREVIOUS_VERSION = "previous version"


def carry_over_segment(
    before: Segment,
    incoming: Segment,
    codes: Mapping[tuple[CodeKind, int], Code],
    file_target: TaggedText,
    newly_locked: bool,
) -> Segment:
    """Merge the unchanged segment `before` into `incoming`, its counterpart in the new file.

    `codes` maps old tags to new ones. Work done in Caesura is kept, unless the segment is
    `newly_locked` and has a target in the file. Otherwise the file's target and status apply, if
    any.
    """
    # A target that was only cleared is replaced by one that is new in the file.
    is_cleared = not (before.target or before.locked or before.anchor.absorbed)
    has_work = before.touched and not (is_cleared and before.imported.plain != incoming.target.plain)
    is_copy = not before.target or str(before.target) == str(before.source)
    remarks = incoming.remarks
    if proposals := tuple(p for p in before.remarks.proposals if p.provenance.system == PREVIOUS_VERSION):
        remarks = replace(remarks, proposals=remarks.proposals + proposals)
    if (newly_locked and incoming.target) or (not has_work and (is_copy or not incoming.is_empty)):
        return replace(incoming, id=before.id, remarks=remarks, locked=incoming.locked or newly_locked)

    def map_code(code: Code) -> Code | None:
        # A tag that only the target has must also be in the new file's target.
        matches = (c for c in file_target.codes if (c.kind, c.markup) == (code.kind, code.markup))
        return codes.get((code.kind, code.id)) or next(matches, None)

    target = before.target if before.target.bare is not None else before.target.map_codes(map_code)
    runs = before.tracked_runs and normalise_runs(
        replace(run, text=run.text.map_codes(map_code)) for run in before.tracked_runs
    )
    is_overridden = incoming.target.plain not in (before.imported.plain, target.plain)
    if is_overridden and not incoming.is_empty and not incoming.anchor.absorbed:
        file_proposal = AlternativeTranslation(incoming.source, incoming.target, Provenance(Origin.FILE))
        remarks = replace(remarks, proposals=(*remarks.proposals, file_proposal))
    return replace(
        incoming,
        id=before.id,
        remarks=remarks,
        target=target,
        status=before.status if len(target) == len(before.target) else Status.DRAFT,
        locked=(before.locked if has_work else incoming.locked) or newly_locked,
        provenance=before.provenance,
        touched=True,
        edited=before.edited,
        user_selected=before.user_selected,
        tracked_runs=runs,
    )


def add_previous_proposal(segment: Segment, old: Segment) -> Segment:
    """Return `segment` with the translation of `old` added to its proposals."""
    if old.is_empty or old.provenance.origin is Origin.PSEUDO:
        return segment
    if old.provenance.origin is Origin.MT and not (old.edited or old.status.is_confirmed):
        return segment  # Unedited MT would be mistaken for a TM match.
    match = compute_score(segment.source, old.source, segment.languages.source)
    proposal = AlternativeTranslation(old.source, old.target, Provenance(Origin.TM, match, PREVIOUS_VERSION))
    remarks = replace(segment.remarks, proposals=(*segment.remarks.proposals, proposal))
    return replace(segment, remarks=remarks)
