"""Splitting a file's passages into segments, and joining their targets for export."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import groupby
from operator import attrgetter

from app.formats.base import Passage, Translation
from app.formats.stated_language import is_other_target_language
from tm.records.segment import Anchor, Comment, Note, Origin, Provenance, Segment, Side, Status
from tm.records.tracking import TrackedRun, TrackedRuns, normalise_runs
from tm.text.icu.parser import strip_syntax
from tm.text.languages import LanguagePair, get_primary_language
from tm.text.tagged import EMPTY, Part, TaggedText
from tm.text.words import count_words

Spans = Sequence[tuple[int, int]]

_UNSPACED_LANGUAGES = frozenset({"ja", "zh", "yue"})
_SPACE = TaggedText.of(" ")
_PROGRESS_ORDER = list(Status)


def passage_to_segment(passage: Passage, document_id: int, position: int, languages: LanguagePair) -> Segment:
    provenance = passage.provenance
    if passage.target.parts and provenance.origin is Origin.NONE:
        provenance = Provenance(Origin.FILE)
    segment = Segment(
        0,
        document_id,
        Anchor(passage.key, position, 0, passage.paragraph),
        languages,
        passage.source,
        passage.target,
        passage.status,
        passage.locked,
        provenance,
        count_words(strip_syntax(passage.source)),
        passage.target,
        passage.remarks,
        tracked_runs=passage.tracked_runs,
    )
    if passage.languages.target != languages.target and is_other_target_language(passage.languages, languages):
        return _remove_foreign_target(segment, passage.languages.target)
    return segment


def _remove_foreign_target(segment: Segment, target_language: str) -> Segment:
    """Drop the proposals, which are in `target_language`, and turn the target into a note."""
    remarks = replace(segment.remarks, proposals=())
    if segment.is_empty or segment.target == segment.source:
        return replace(segment, remarks=remarks)
    notes = [note for note in remarks.notes if note.side is not Side.TARGET]
    notes.append(Note(f"Translation into {target_language}: {segment.target.plain}"))
    return replace(
        segment,
        target=EMPTY,
        status=Status.UNTRANSLATED,
        locked=False,
        provenance=Provenance(),
        tracked_runs=None,
        remarks=replace(remarks, notes=tuple(notes)),
    )


def has_removed_target(segment: Segment) -> bool:
    """Return True if the import removed the file's target for being in another language."""
    return bool(segment.imported.parts) and not (segment.target or segment.touched)


def split_segment(segment: Segment, spans: Spans) -> list[Segment]:
    """Return one untranslated segment per source span. Text between spans goes in anchors."""
    source, anchor = segment.source, segment.anchor
    ends = [start for start, _ in spans[1:]] + [len(source)]
    pieces = []
    for index, ((start, stop), end) in enumerate(zip(spans, ends, strict=True)):
        is_first, is_last = index == 0, index == len(spans) - 1
        piece_anchor = replace(
            anchor,
            offset=anchor.offset + start,
            lead=anchor.lead + source[:start] if is_first else EMPTY,
            trail=source[stop:end] + (anchor.trail if is_last else EMPTY),
        )
        text = source[start:stop]
        notes = tuple(_slice_notes(segment.remarks.notes, start, end, is_first))
        remarks = replace(segment.remarks, notes=notes, proposals=())
        pieces.append(
            Segment(0, segment.document_id, piece_anchor, segment.languages, text, words=count_words(text),
                    remarks=remarks)
        )  # fmt: skip
    return pieces


def _slice_notes(notes: Iterable[Note], start: int, end: int, is_first: bool) -> Iterator[Note]:
    for note in notes:
        if note.side is not Side.SOURCE:
            if is_first:
                yield note
        elif note.start < end and (is_first or start <= note.start):
            yield replace(note, start=max(note.start - start, 0), end=min(note.end, end) - start)


def iter_translations(
    segments: Iterable[Segment], comments: Mapping[int, Sequence[Comment]], bilingual: bool, is_edited: bool = False
) -> Iterator[tuple[str, Translation, list[Segment]]]:
    """Yield (key, translation, segments) for each passage that was modified or commented on.

    Set `is_edited` if `segments` are a part of a document that has such a passage.
    """
    segments = list(segments)
    # An edited file is relabelled, so it must lose its targets in the old language.
    is_edited = is_edited or any(segment.touched or comments.get(segment.id) for segment in segments)
    for key, group in groupby(segments, attrgetter("anchor.key")):
        pieces = list(group)
        first = pieces[0]
        notes = tuple(comment.to_note() for s in pieces for comment in comments.get(s.id, ())) if comments else ()
        is_modified = first.touched or notes or any(piece.touched for piece in pieces)
        if not (is_modified or (is_edited and any(map(has_removed_target, pieces)))):
            continue
        has_target = bool(first.target.parts) or any(piece.target for piece in pieces)
        if not (has_target or bilingual):
            continue
        status, is_locked, provenance, has_edits = first.status, first.locked, first.provenance, first.edited
        has_runs, absorbed_keys = first.tracked_runs is not None, first.anchor.absorbed
        for piece in pieces[1:]:
            status = min(status, piece.status, key=_PROGRESS_ORDER.index)
            if has_target and status is Status.UNTRANSLATED:
                status = Status.DRAFT
            is_locked &= piece.locked
            has_edits |= piece.edited
            has_runs |= piece.tracked_runs is not None
            absorbed_keys += piece.anchor.absorbed
            if piece.provenance != first.provenance:
                provenance = Provenance(Origin.TYPED)
        target = _join_targets(pieces) if has_target else EMPTY
        runs = _join_tracked_runs(pieces, has_target) if has_runs else None
        is_partial = has_target and len(pieces) > 1 and not all(piece.target for piece in pieces)
        translation = Translation(
            target, status, first.languages, is_locked, provenance, notes, has_edits, runs, is_partial
        )
        yield key, translation, pieces
        for absorbed_key in dict.fromkeys(absorbed_keys) if absorbed_keys else ():
            yield absorbed_key, replace(translation, target=EMPTY, comments=(), tracked_runs=()), pieces


def _join_targets(pieces: Sequence[Segment]) -> TaggedText:
    """Join the targets of `pieces`, using the source of any that is untranslated."""
    parts: list[Part] = []
    for piece in pieces:
        trail = piece.anchor.trail if piece is pieces[-1] else get_separator(piece)
        parts += piece.anchor.lead.parts + (piece.target.parts or piece.source.parts) + trail.parts
    target = pieces[0].target
    return target if len(parts) == len(target.parts) else TaggedText.from_parts(parts)


def _join_tracked_runs(pieces: Sequence[Segment], has_target: bool) -> TrackedRuns:
    """Return the runs of the joined target of `pieces`."""
    if not has_target:
        return normalise_runs(*(piece.tracked_runs or ()) for piece in pieces)
    runs: list[TrackedRun] = []
    for piece in pieces:
        trail = piece.anchor.trail if piece is pieces[-1] else get_separator(piece)
        untracked_text = EMPTY if piece.target and piece.tracked_runs else piece.target or piece.source
        runs += [TrackedRun(piece.anchor.lead), *(piece.tracked_runs or ()), TrackedRun(untracked_text + trail)]
    return normalise_runs(runs)


def get_separator(segment: Segment) -> TaggedText:
    """Return the separator after `segment`, adapted to the target language's spacing."""
    gap = segment.anchor.trail
    unspaced_source = get_primary_language(segment.languages.source) in _UNSPACED_LANGUAGES
    unspaced_target = get_primary_language(segment.languages.target) in _UNSPACED_LANGUAGES
    if not segment.target or unspaced_source == unspaced_target:
        return gap
    if unspaced_target:
        return EMPTY if gap == _SPACE else gap
    return gap or _SPACE
