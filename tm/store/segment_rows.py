"""Conversion between segments and table rows, bypassing SQLAlchemy for speed."""

from collections.abc import Iterable
from functools import lru_cache
from operator import itemgetter
from typing import Any

lazy import msgspec

from tm.records.segment import (
    NO_REMARKS,
    Aid,
    AlternativeTranslation,
    Anchor,
    Note,
    NoteKind,
    Origin,
    PluralForm,
    Provenance,
    Remarks,
    Segment,
    Side,
    Status,
)
from tm.records.tracking import Revision, TrackedRun, TrackedRuns
from tm.text.languages import LanguagePair
from tm.text.tagged import EMPTY, TaggedText

type SegmentRow = tuple[Any, ...]  # The values of `COLUMNS`.

# The columns that editing changes, and those that it does not.
STATE_COLUMNS = ("target", "status", "locked", "origin", "match", "system", "aid", "touched", "edited", "tracked_runs")
FIXED_COLUMNS = (
    "document_id", "position", "offset", "key", "paragraph", "source_language", "target_language",
    "source", "words", "imported", "extras",
)  # fmt: skip
COLUMNS = ", ".join(f'"{name}"' for name in (*FIXED_COLUMNS, *STATE_COLUMNS))
SELECTED_COLUMNS = f"id, {COLUMNS}, (SELECT read_only FROM documents WHERE documents.id = document_id)"
PLURAL_FORM_SQL = "ifnull(json_extract(extras, '$[7][0]'), '')"  # `Segment.plural_form`.

get_document_id, get_position, get_packed_target = (
    itemgetter((*FIXED_COLUMNS, *STATE_COLUMNS).index(name)) for name in ("document_id", "position", "target")
)

_EDITED, _USER_SELECTED = 1, 2
_STATUSES = {status.value: status for status in Status}
_NOTE_KINDS = {kind.value: kind for kind in NoteKind}
_SIDES = {side.value: side for side in Side}
_get_language_pair = lru_cache(maxsize=None)(LanguagePair)
_unpack = TaggedText.unpack


@lru_cache(maxsize=1024)
def build_provenance(origin: str, match: int | None, system: str, aid: str = "") -> Provenance:
    return Provenance(Origin(origin), match, system, Aid(aid))


def to_state_row(segment: Segment) -> tuple[Any, ...]:
    """Return the values of `STATE_COLUMNS`. sqlite3 binds a `str` or an `int` faster than a subclass of it."""
    provenance = segment.provenance
    return (
        segment.target.pack(), str(segment.status), int(segment.locked),
        str(provenance.origin), provenance.match, provenance.system, str(provenance.aid), int(segment.touched),
        _EDITED if segment.edited else _USER_SELECTED * segment.user_selected,
        None if segment.tracked_runs is None else _serialise_runs(segment.tracked_runs),
    )  # fmt: skip


def to_row(segment: Segment) -> SegmentRow:
    anchor, languages = segment.anchor, segment.languages
    return (
        segment.document_id, anchor.position, anchor.offset, anchor.key, anchor.paragraph,
        languages.source, languages.target, segment.source.pack(), segment.words,
        segment.imported.pack(), _serialise_extras(anchor, segment.remarks), *to_state_row(segment),
    )  # fmt: skip


def shift_positions(rows: Iterable[SegmentRow], shift: int) -> list[SegmentRow]:
    return [(row[0], row[1] + shift, *row[2:]) for row in rows]


def get_provenance(row: SegmentRow) -> Provenance:
    start = len(FIXED_COLUMNS) + STATE_COLUMNS.index("origin")
    return build_provenance(*row[start : start + 4])


def from_row(row: Any) -> Segment:
    """Build a segment from a row of `SELECTED_COLUMNS`."""
    (
        segment_id, document_id, position, offset, key, paragraph, source_language, target_language,
        source, words, imported, extras, target, status, locked, origin, match, system, aid, touched,
        edited, tracked_runs, read_only,
    ) = row  # fmt: skip
    if extras is None:
        anchor, remarks = Anchor(key, position, offset, paragraph), NO_REMARKS
    else:
        lead, trail, absorbed, notes, proposals, max_length, *optional_fields = msgspec.json.decode(extras)
        anchor = Anchor(
            key, position, offset, paragraph, TaggedText.from_json(lead) if lead else EMPTY,
            TaggedText.from_json(trail) if trail else EMPTY, tuple(absorbed),
        )  # fmt: skip
        remarks = NO_REMARKS
        if notes or proposals or max_length is not None or optional_fields:
            remarks = Remarks(
                tuple([_deserialise_note(*values) for values in notes]),
                tuple(map(_deserialise_proposal, proposals)) if proposals else (),
                max_length,
                optional_fields[0] if optional_fields else 0,
                PluralForm(*optional_fields[1]) if len(optional_fields) > 1 else None,
            )
    current = _unpack(target)
    return Segment(
        segment_id, document_id, anchor, _get_language_pair(source_language, target_language),
        _unpack(source), current, _STATUSES[status], bool(locked),
        build_provenance(origin, match, system, aid), words,
        current if imported == target else _unpack(imported), remarks, bool(touched),
        edited == _EDITED, edited == _USER_SELECTED, bool(read_only),
        None if tracked_runs is None else _deserialise_runs(tracked_runs),
    )  # fmt: skip


def _serialise_extras(anchor: Anchor, remarks: Remarks) -> str | None:
    has_edges = anchor.lead.parts or anchor.trail.parts or anchor.absorbed
    if not has_edges and not remarks.notes and (remarks is NO_REMARKS or remarks == NO_REMARKS):
        return None
    notes = [(n.text, n.author, n.kind, n.side, n.start, n.end, n.time)[: 7 if n.time else 6] for n in remarks.notes]
    proposals = [
        [p.source.to_json(), p.target.to_json(), provenance.origin, provenance.match, provenance.system]
        + ([provenance.aid] if provenance.aid else [])
        for p in remarks.proposals
        for provenance in [p.provenance]
    ]
    edges = anchor.lead.to_json(), anchor.trail.to_json()
    values = [*edges, anchor.absorbed, notes, proposals, remarks.max_length]
    if remarks.separator_length or remarks.plural:
        values.append(remarks.separator_length)
    if form := remarks.plural:
        values.append([form.name, form.implies_count, form.singular, form.plural])
    return msgspec.json.encode(values).decode()


def _deserialise_note(text: str, author: str, kind: str, side: str, start: int, end: int, time: Any = None) -> Note:
    return Note(text, author, _NOTE_KINDS[kind], _SIDES.get(side), start, end, time)


def _serialise_runs(runs: TrackedRuns) -> str:
    values = [
        [run.text.to_json(), *(r and [r.author, r.time, r.id] for r in (run.insertion, run.deletion))] for run in runs
    ]
    return msgspec.json.encode(values).decode()


def _deserialise_runs(data: str) -> TrackedRuns:
    return tuple(
        TrackedRun(TaggedText.from_json(text), insertion and Revision(*insertion), deletion and Revision(*deletion))
        for text, insertion, deletion in msgspec.json.decode(data)
    )


def _deserialise_proposal(values: list[Any]) -> AlternativeTranslation:
    source, target, *provenance = values
    return AlternativeTranslation(
        TaggedText.from_json(source), TaggedText.from_json(target), build_provenance(*provenance)
    )
