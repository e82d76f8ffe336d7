"""Filling number-only segments in the target language's number format."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache
from itertools import batched

import regex

from app.editing.prefill import can_prefill, get_best_score
from app.recording.recorder import Recorder
from app.suggestions.providers import MatchProvider
from app.suggestions.section_numbers import SectionNumbers
from tm.records.event import ChangeCause
from tm.records.memory import SegmentContext
from tm.records.segment import Origin, Provenance, Segment, Status
from tm.store.changes import commit_changes
from tm.store.database import Store
from tm.store.segments import get_segments, iter_document_segments
from tm.text.numbers import localise_amount
from tm.text.tagged import TaggedText
from tm.text.tokens import NUMBER, VERSION_LIKE

NUMBER_PROVENANCE = Provenance(Origin.SOURCE, None, "number format")

_BATCH_SIZE = 1000
_AMOUNT = rf"[-+−±<>≤≥~≈]?+\s*+\p{{Sc}}?+\s*+(?>{NUMBER.pattern})\s*+[%‰°\p{{Sc}}]?+"
# One amount or a range. Dates, times and telephone numbers do not match: their order and layout differ by locale.
_NUMBER_ONLY = regex.compile(rf"\s*+\(?{_AMOUNT}(?:\s*+[-–]\s*+{_AMOUNT})?\)?\.?\s*")
# Occurs with no section or version number. A comparison sign does ("≥ 2.1"), as does a list bullet ("- 2.1").
_AMOUNT_MARK = regex.compile(r"[+−±~≈%‰°\p{Sc}]|^[\s(]*+-\d")


def localise_number_segment(
    segment: Segment, get_section_numbers: Callable[[int], SectionNumbers]
) -> TaggedText | None:
    """Return the target of a number-only `segment`; None for any other, or if a separator is ambiguous.

    A section or version number, such as "2.1", is returned unchanged. `get_section_numbers` takes a document id.
    """
    source = segment.source
    if not _NUMBER_ONLY.fullmatch(source.plain):
        return None
    numbers = [*NUMBER.findall(part) for part in source.parts if isinstance(part, str)]
    localised = {number: text for number in numbers if (text := localise_amount(number, segment.languages))}
    if numbers != NUMBER.findall(source.plain) or localised.keys() != set(numbers):  # A tag may divide a number.
        return None
    if not (changed_numbers := [number for number in numbers if localised[number] != number]):
        return source
    if not _AMOUNT_MARK.search(source.plain) and all(map(VERSION_LIKE.fullmatch, changed_numbers)):
        is_amount = get_section_numbers(segment.document_id).is_amount(segment, changed_numbers)
        if not is_amount:
            return None if is_amount is None else source
    return TaggedText.from_parts(
        NUMBER.sub(lambda match: localised[match[0]], part) if isinstance(part, str) else part for part in source.parts
    )


def fill_number_segments(
    store: Store, recorder: Recorder, match_provider: MatchProvider, pending: Sequence[tuple[Segment, SegmentContext]]
) -> set[int]:
    """Fill the number-only segments in `pending` that have no exact match, as drafts. Return their ids."""

    @cache
    def load_section_numbers(document_id: int) -> SectionNumbers:
        with store.begin_read() as connection:
            return SectionNumbers(list(iter_document_segments(connection, document_id)))

    targets = {
        segment.id: target
        for segment, context in pending
        if (target := localise_number_segment(segment, load_section_numbers))
        and get_best_score(match_provider.find_suggestions(segment, context, 100)) < 100
    }
    filled_ids: set[int] = set()
    for batch in batched(targets, _BATCH_SIZE, strict=False):
        with store.begin_write() as connection:
            changes = [
                recorder.record_change(
                    segment,
                    replace(
                        segment,
                        target=targets[segment.id],
                        status=Status.DRAFT,
                        provenance=NUMBER_PROVENANCE,
                        edited=False,
                    ),
                    ChangeCause.SOURCE,
                )
                for segment in get_segments(connection, batch)
                if can_prefill(segment)
            ]
            commit_changes(connection, recorder.recording, changes)
        filled_ids.update(change.after.id for change in changes)
    return filled_ids
