"""A search's view of its memories, refreshed with the commits of any process."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache, partial
from typing import Protocol

from tm.records.memory import Attachment, Penalty
from tm.records.packed import PackedUnit
from tm.records.segment import Origin
from tm.search.chunk_builder import Array
from tm.search.indexing import group_texts_by_language, load_array
from tm.store import chunks
from tm.store.unit_reader import UnitReader
from tm.text.languages import LanguageFit, LanguagePair, compare_languages, get_primary_language

OTHER_REGION = Penalty("other region", 5)
MACHINE_TRANSLATION = Penalty("machine translation", 15)
ALIGNED = Penalty("aligned", 5)

_ALIGNED_ORIGIN = Origin.ALIGNED.value

# The indexes of a source and a target among a unit's variants, and the penalties that apply.
type VariantPair = tuple[int, int, tuple[Penalty, ...]]


class RecentTexts(Protocol):
    """Holds the texts that are not yet in a chunk."""

    def add(self, text: str, unit_id: int, time: int) -> None: ...


class MemoryView[C, R: RecentTexts]:
    """One memory's chunks and recent texts in one language, in the forms that a search needs."""

    def __init__(
        self,
        attachment: Attachment,
        language: str,
        open_chunk: Callable[[Callable[[str], Array]], C],
        create_recent: Callable[[], R],
    ) -> None:
        self.attachment = attachment
        self.chunks: dict[int, C] = {}
        self.recent = create_recent()
        self._language = get_primary_language(language)
        self._open_chunk, self._create_recent = open_chunk, create_recent
        self._chunk_ids: list[int] = []
        self._last_change = 0

    def refresh(self, reader: UnitReader, staging_id: int | None = None) -> None:
        connection, memory_id = reader.connection, self.attachment.memory.id
        chunk_ids = chunks.list_chunk_ids(connection, memory_id, staging_id)
        if chunk_ids != self._chunk_ids:
            self.chunks = {key: chunk for key, chunk in self.chunks.items() if key in chunk_ids}
            for stored in chunks.list_chunks(connection, memory_id, staging_id):
                if stored.language == self._language and stored.id not in self.chunks:
                    load = partial(load_array, connection, stored)
                    self.chunks[stored.id] = self._open_chunk(load)
            self._chunk_ids, self._last_change, self.recent = chunk_ids, 0, self._create_recent()
        last, changed_ids = chunks.list_changes(connection, memory_id, self._last_change)
        units = {unit_id: unit for unit_id in changed_ids if (unit := reader.get_unit(unit_id))}
        columns = group_texts_by_language(list(units), list(units.values()))[self._language]
        for entry in zip(*columns, strict=True):
            self.recent.add(*entry)
        self._last_change = last


def list_variant_pairs(unit: PackedUnit, attachment: Attachment, languages: LanguagePair) -> Sequence[VariantPair]:
    """Return the usable variant pairs of `unit`; none if the filters of `attachment` exclude it."""
    if attachment.author and attachment.author.casefold() not in (
        unit.created_by.casefold(),
        unit.changed_by.casefold(),
    ):
        return ()
    since, until = attachment.since, attachment.until
    if since is not None or until is not None:
        time = unit.changed or unit.created
        if time is None or time < (since or 0) or (until is not None and time >= until):
            return ()
    label = MACHINE_TRANSLATION if unit.raw_mt else ALIGNED if unit.origin == _ALIGNED_ORIGIN else None
    return _select_best_pairs(
        unit.languages, languages.source, languages.target, attachment.reverse, attachment.penalty, label
    )


def supports_languages(tags: str, attachment: Attachment, languages: LanguagePair) -> bool:
    """Return whether a unit with the language `tags` can be used for `languages`."""
    return any(_iter_compatible_pairs(tags.split(" "), languages.source, languages.target, attachment.reverse))


@lru_cache(maxsize=1024)
def _select_best_pairs(
    languages: str, source: str, target: str, reverse: bool, penalty: int, label: Penalty | None
) -> list[VariantPair]:
    pairs = list(_iter_compatible_pairs(languages.split(" "), source, target, reverse))
    best = max((min(fits), sum(fits)) for *_, fits in pairs) if pairs else None
    return [
        (
            first,
            second,
            (OTHER_REGION,) * (LanguageFit.OTHER_REGION in fits)
            + ((label,) if label else ())
            + (Penalty("memory", penalty),) * (penalty > 0),
        )
        for first, second, fits in pairs
        if (min(fits), sum(fits)) == best
    ]


def _iter_compatible_pairs(
    tags: list[str], source: str, target: str, reverse: bool
) -> Iterator[tuple[int, int, tuple[LanguageFit, LanguageFit]]]:
    for first, source_tag in enumerate(tags if reverse else tags[:1]):
        for second, target_tag in enumerate(tags):
            fits = compare_languages(source_tag, source), compare_languages(target_tag, target)
            # Between two varieties of one language, the direction must not be reversed.
            reverse_fits = (compare_languages(source_tag, target), compare_languages(target_tag, source))
            is_reversed = all(reverse_fits) and sum(reverse_fits) > sum(fits)
            if first != second and all(fits) and not is_reversed:
                yield first, second, fits
