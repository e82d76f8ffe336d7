"""Turning the links of a bitext into memory units."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import override

from app.alignment.sentence_links import join_sentences
from app.bitext.model import SOURCE, Bitext, BitextLink, LinkSelection, LinkState, list_sentences
from app.bitext.storage import load_alignment
from app.bitext.tags import match_tags
from app.memories.unit_import import UnitBatch, add_unit_batches
from app.projects.lifecycle import get_author_name
from tm.limits import MAX_SEGMENT_LENGTH
from tm.progress import Progress, ignore_progress, scale_progress
from tm.records.memory import SegmentContext, Unit, UnitVariant
from tm.records.segment import Origin
from tm.store import bitexts as stored_bitexts
from tm.store.database import Store
from tm.text.languages import LanguagePair
from tm.text.plurals import format_count
from tm.text.tagged import TaggedText


class Omission(StrEnum):
    """Why a link gives no unit."""

    DELETED = "deleted"
    UNMATCHED = "unmatched"
    UNCERTAIN = "uncertain"
    IDENTICAL = "identical"
    UNREVIEWED = "unreviewed"
    OVERSIZED = "oversized"


@dataclass(frozen=True, slots=True)
class UnitReport:
    name: str
    memory: str
    import_id: int | None
    added: int
    duplicates: int
    removed: int  # Units from an earlier version of the alignment, whose links have changed since.
    omissions: dict[Omission, int]

    @override
    def __str__(self) -> str:
        text = f"{self.name}: {format_count(self.added, 'unit')} added to memory “{self.memory}”"
        text += f", {self.duplicates:,} duplicate" + (f", {self.removed:,} outdated removed." if self.removed else ".")
        counts = ", ".join(f"{self.omissions[reason]:,} {reason}" for reason in Omission if reason in self.omissions)
        return f"{text} Links left out: {counts}." if counts else text


def find_omission(link: BitextLink, selection: LinkSelection = LinkSelection.CONFIDENT) -> Omission | None:
    if link.state is LinkState.DELETED:
        return Omission.DELETED
    if not all(any(sentence.text.plain.strip() for sentence in cell) for cell in link.sides):
        return Omission.UNMATCHED
    if any(sum(len(sentence.text) + 1 for sentence in cell) - 1 > MAX_SEGMENT_LENGTH for cell in link.sides):
        return Omission.OVERSIZED
    if link.state is LinkState.REVIEWED or selection is LinkSelection.ALL:
        return None
    if link.is_uncertain:
        return Omission.UNCERTAIN
    if link.is_copy:
        return Omission.IDENTICAL
    return Omission.UNREVIEWED if selection is LinkSelection.REVIEWED else None


def join_link(link: BitextLink, languages: LanguagePair) -> tuple[TaggedText, TaggedText]:
    """Return the source and the target of `link`, with the same ids for corresponding tags."""
    source, target = link.sides
    return match_tags(
        join_sentences(source, range(len(source)), languages.source),
        join_sentences(target, range(len(target)), languages.target),
    )


def add_bitexts_to_memory(
    store: Store,
    memory_name: str,
    bitexts: Sequence[Bitext],
    selection: LinkSelection = LinkSelection.CONFIDENT,
    progress: Progress = ignore_progress,
    replaced_import_ids: Sequence[int] = (),
) -> list[UnitReport]:
    """Add the units of all of `bitexts` or of none, as one import each. See `UnitBatch.replaced_import_ids`."""
    with store.begin_read() as connection:
        author = get_author_name(connection)
    batches = [
        UnitBatch(bitext.name, list(_iter_units(bitext, selection, author)), replaced_import_ids=replaced_import_ids)
        for bitext in bitexts
    ]
    reports = []
    for bitext, result in zip(bitexts, add_unit_batches(store, memory_name, batches, progress), strict=True):
        omissions = Counter(reason for link in bitext.links if (reason := find_omission(link, selection)))
        counts = result.added, result.duplicates, result.removed
        reports.append(UnitReport(bitext.name, memory_name, result.import_id, *counts, dict(omissions)))
    return reports


def add_alignments_to_memory(
    store: Store,
    alignment_ids: Sequence[int],
    selection: LinkSelection = LinkSelection.CONFIDENT,
    progress: Progress = ignore_progress,
) -> list[UnitReport]:
    """Make each stored alignment's units in its memory match its current links."""
    reports = []
    for index, alignment_id in enumerate(alignment_ids):
        alignment, links = load_alignment(store, alignment_id)
        bitext = Bitext(alignment.source_name, alignment.target_name, alignment.languages, links)
        step_progress = scale_progress(progress, index, len(alignment_ids))
        reports += add_bitexts_to_memory(
            store, alignment.memory.name, [bitext], selection, step_progress, alignment.import_ids
        )
        with store.begin_write() as connection:
            stored_bitexts.record_write(connection, alignment, reports[-1].import_id)
    return reports


def _iter_units(bitext: Bitext, selection: LinkSelection, author: str) -> Iterator[Unit]:
    tags = bitext.languages.source, bitext.languages.target
    aligned = Unit((), origin=Origin.ALIGNED, created=int(time.time()), file=bitext.name)
    reviewed = replace(aligned, origin=Origin.FILE, created_by=author)
    sources, stop = ["", *(sentence.text.plain for sentence in list_sentences(bitext.links, SOURCE)), ""], 1
    for link in bitext.links:
        start, stop = stop, stop + len(link.sides[SOURCE])
        if not find_omission(link, selection):
            yield replace(
                reviewed if link.state is LinkState.REVIEWED else aligned,
                variants=tuple(map(UnitVariant, tags, join_link(link, bitext.languages), strict=True)),
                context=SegmentContext(sources[start - 1], sources[stop]),
            )
