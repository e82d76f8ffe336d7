"""Splitting and merging segments. The old ones are retired, and keep their log."""

from collections.abc import Sequence
from dataclasses import replace

from app.editing.session import EditSession
from app.editing.undo import UndoStep
from app.formats.passages import get_separator, split_segment
from tm.errors import CaesuraError
from tm.records.event import ChangeCause
from tm.records.segment import NO_PROVENANCE, Segment, Side, Status
from tm.records.tracking import TrackedRun, TrackedRuns, normalise_runs
from tm.store import changes, segments
from tm.text.tagged import EMPTY, Code, TaggedText
from tm.text.words import count_words


def split_current_segment(session: EditSession, offset: int) -> None:
    """Split the current segment at an offset in its source. The first half keeps the target."""
    segment = session.editable_segment
    text = segment.source.mask_codes()
    end, start = len(text[:offset].rstrip()), len(text) - len(text[offset:].lstrip())
    if not (segment.source[:end].plain.strip() and segment.source[start:].plain.strip()):
        raise CaesuraError("Put the caret inside the source, where it should be split.")
    first, second = split_segment(segment, [(0, end), (start, len(text))])
    first = _to_draft(
        replace(first, imported=segment.imported, tracked_runs=segment.tracked_runs), segment.target, segment
    )
    _replace_segments(session, "split", [segment], [first, replace(second, touched=True)])


def merge_with_next(session: EditSession) -> None:
    """Merge the current segment with the next one of its paragraph."""
    first, cache = session.editable_segment, session.cache
    index = cache.get_number(first.id)
    second, third = (cache.get_at(i) if i < len(cache) else None for i in (index, index + 1))
    if second is None or not _can_merge(first, second, third):
        raise CaesuraError("Only segments of one paragraph can be merged.")
    if second.locked:
        raise CaesuraError("The next segment is locked.")
    anchor = replace(first.anchor, trail=second.anchor.trail)
    separator = first.anchor.trail + second.anchor.lead
    if first.anchor.key != second.anchor.key:
        second = _renumber_codes(first, second)
        absorbed = (*anchor.absorbed, second.anchor.key, *second.anchor.absorbed)
        anchor = replace(anchor, absorbed=absorbed)
        has_space = first.source.plain[-1:].isspace() or second.source.plain[:1].isspace()
        separator = separator or (EMPTY if has_space else TaggedText.of(" "))
    source = first.source + separator + second.source
    shift = len(source) - len(second.source)
    notes = first.remarks.notes + tuple(
        replace(n, start=n.start + shift, end=n.end + shift) if n.side is Side.SOURCE else n
        for n in second.remarks.notes
    )
    gap = get_separator(replace(first, anchor=replace(first.anchor, trail=separator)))
    merged = Segment(
        0, first.document_id, anchor, first.languages, source, words=count_words(source),
        imported=_join_texts(first.imported, gap, second.imported),
        remarks=replace(first.remarks, notes=notes, proposals=()), tracked_runs=_join_runs(first, gap, second),
    )  # fmt: skip
    target = _join_texts(first.target, gap, second.target)
    _replace_segments(session, "merge", [first, second], [_to_draft(merged, target, first if first.target else second)])


def _can_merge(first: Segment, second: Segment, third: Segment | None) -> bool:
    if first.document_id != second.document_id:
        return False
    if first.anchor.key == second.anchor.key:
        return True
    ends_passage = not (third and third.document_id == second.document_id and third.anchor.key == second.anchor.key)
    return ends_passage and bool(first.anchor.paragraph) and first.anchor.paragraph == second.anchor.paragraph


def _join_texts(first: TaggedText, gap: TaggedText, second: TaggedText) -> TaggedText:
    return first + gap + second if first and second else first or second


def _join_runs(first: Segment, gap: TaggedText, second: Segment) -> TrackedRuns | None:
    if first.tracked_runs is None and second.tracked_runs is None:
        return None
    head, tail = (segment.tracked_runs or (TrackedRun(segment.target),) for segment in (first, second))
    return normalise_runs([*head, TrackedRun(gap if first.target and second.target else EMPTY), *tail])


def _renumber_codes(first: Segment, second: Segment) -> Segment:
    """Renumber the tags of `second` to follow those of `first`; each passage starts at 1."""
    texts = first.source, first.target, first.imported, first.anchor.trail
    last_id = max((code.id for text in texts for code in text.codes), default=0)

    def shift_code(code: Code) -> Code:
        return replace(code, id=code.id + last_id)

    return replace(
        second,
        source=second.source.map_codes(shift_code),
        target=second.target.map_codes(shift_code),
        imported=second.imported.map_codes(shift_code),
        tracked_runs=second.tracked_runs
        and tuple(replace(run, text=run.text.map_codes(shift_code)) for run in second.tracked_runs),
    )


def _to_draft(segment: Segment, target: TaggedText, origin: Segment) -> Segment:
    return replace(
        segment,
        target=target,
        status=Status.DRAFT if target else Status.UNTRANSLATED,
        provenance=origin.provenance if target else NO_PROVENANCE,
        touched=True,
        edited=bool(target),
        user_selected=False,
    )


def _replace_segments(session: EditSession, name: str, old: Sequence[Segment], new: Sequence[Segment]) -> None:
    session.save()
    recorder, retired = session.recorder, tuple(segment.id for segment in old)
    with session.store.begin_write() as connection:
        ids = changes.create_segments(
            connection, recorder.recording, new, ChangeCause.RESEGMENT, recorder.time_if_active
        )
        created = tuple(ids)
        segments.set_successors(connection, session.project.id, dict.fromkeys(retired, created))
        segments.move_comments(connection, retired, created[0])
    session.history.add_step(UndoStep(name, (), retired, created))
    session.reload_order(created[0])
