"""The text around each pause, and the edits of each production unit."""

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from enum import StrEnum
from itertools import groupby, pairwise
from operator import attrgetter, itemgetter
from typing import NamedTuple

from app.nlp.sentences import find_sentence_spans
from app.research.log.event_classes import KeyClass, classify_character, is_edit
from app.research.log.masking import mask_text
from app.research.log.model import Log
from app.research.measures.visits import PausePosition, Visit
from tm.records.event import Event, EventKind
from tm.text.tagged import TaggedText

type VisitKey = tuple[int, int | None]  # A recording id and a visit number.

_KINDS = frozenset({EventKind.VISIT_START, EventKind.CHANGE, EventKind.CARET, EventKind.CLICK})
_WORD_CLASSES = (KeyClass.LETTER, KeyClass.DIGIT)
_CONTEXT_LENGTH = 60  # Characters before the caret that decide whether a sentence has ended.


class PauseBoundary(StrEnum):
    WITHIN_WORD = "within word"
    BETWEEN_WORDS = "between words"
    BETWEEN_SENTENCES = "between sentences"


class PauseLocation(NamedTuple):
    offset: int
    boundary: PauseBoundary


def get_visit_key(event: Event) -> VisitKey:
    return event.recording_id, event.visit


def locate_pauses(log: Log, visits: Sequence[Visit]) -> dict[VisitKey, list[PauseLocation]]:
    """Return the location of each pause of each of `visits`."""
    return {
        get_visit_key(visit.start_event): list(_iter_pause_locations(log, visit, events))
        for visit, events in _iter_visit_events(log, visits)
    }


def format_unit_texts(log: Log, visits: Sequence[Visit], mask: bool) -> dict[VisitKey, list[str]]:
    """Return the edits of each production unit of each of `visits`, with removed text in square brackets."""
    texts = {}
    for visit, events in _iter_visit_events(log, visits):
        edits = [event for event in events if event.kind is EventKind.CHANGE and is_edit(event)]
        starts = [bisect_left(edits, unit.sequence, key=attrgetter("sequence")) for unit in visit.units]
        unit_edits = (edits[start:end] for start, end in pairwise([*starts, len(edits)]))
        texts[get_visit_key(visit.start_event)] = [_format_edits(items, mask) for items in unit_edits]
    return texts


def _format_edits(edits: Sequence[Event], mask: bool) -> str:
    pieces = [*((True, edit.removed), (False, edit.inserted)) for edit in edits]
    runs = groupby((piece for piece in pieces if piece[1].parts), itemgetter(0))
    return "".join(
        ("[{}]" if is_removed else "{}").format("".join(str(mask_text(text) if mask else text) for _, text in run))
        for is_removed, run in runs
    )


def _iter_visit_events(log: Log, visits: Sequence[Visit]) -> Iterator[tuple[Visit, list[Event]]]:
    """Yield each of `visits` with its changes and caret moves. Only one visit per recording is held at a time."""
    visits_by_key: Mapping[VisitKey, Visit] = {get_visit_key(visit.start_event): visit for visit in visits}
    open_visits: dict[int, tuple[Visit, list[Event]]] = {}
    for event in log.events(_KINDS):
        if (visit := visits_by_key.get((event.recording_id, event.visit))) is None:
            continue
        current = open_visits.get(event.recording_id)
        if event.kind is EventKind.VISIT_START:
            if current:
                yield current
            open_visits[event.recording_id] = visit, []
        elif current and current[0] is visit and event.segment_id == visit.start_event.segment_id:
            current[1].append(event)
    yield from open_visits.values()


def _iter_pause_locations(log: Log, visit: Visit, events: Sequence[Event]) -> Iterator[PauseLocation]:
    language = log.segments[visit.start_event.segment_id or 0].languages.target
    text, caret, index = visit.start_event.inserted.mask_codes(), visit.start_event.offset or 0, 0
    for pause in visit.pauses:
        while index < len(events) and events[index].sequence < pause.next.sequence:
            event, index = events[index], index + 1
            start = event.offset or 0
            if event.kind is EventKind.CHANGE:
                text = text[:start] + event.inserted.mask_codes() + text[start + len(event.removed) :]
            if event.kind is not EventKind.CHANGE or is_edit(event):
                caret = start + len(event.inserted)
        offset = min(caret, len(text))
        following = text[offset:]
        if index < len(events) and (edit := events[index]).time == pause.next.time and is_edit(edit):
            start = edit.offset or 0
            offset = offset if not edit.inserted and offset == start + len(edit.removed) else start
            following = (edit.inserted or edit.removed).mask_codes()
        is_inner = pause.position is PausePosition.INNER
        boundary = _classify_boundary(text[:offset], following, language) if is_inner else None
        yield PauseLocation(offset, boundary or PauseBoundary.BETWEEN_SENTENCES)


def _classify_boundary(before: str, after: str, language: str) -> PauseBoundary:
    """Classify the position between `before` and `after`. Tags are ignored."""
    before, after = before.replace("\ufffc", "")[-_CONTEXT_LENGTH:], after.replace("\ufffc", "")[:1]
    if not before.strip():
        return PauseBoundary.BETWEEN_SENTENCES
    if after and classify_character(before[-1]) in _WORD_CLASSES and classify_character(after) in _WORD_CLASSES:
        return PauseBoundary.WITHIN_WORD
    if classify_character(before.rstrip()[-1]) is not KeyClass.SYMBOL or (after.isdigit() and before[-1] in ".,"):
        return PauseBoundary.BETWEEN_WORDS
    # The sentence splitter knows the language's abbreviations, but needs a following sentence.
    spans = find_sentence_spans(TaggedText.of(f"{before.rstrip()} Aa"), language)
    return PauseBoundary.BETWEEN_SENTENCES if spans[-1][0] >= len(before.rstrip()) else PauseBoundary.BETWEEN_WORDS
