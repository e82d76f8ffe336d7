"""Search index maintenance: building chunks, merging them and purging deleted units.

Every candidate is scored on its stored unit, so an outdated or duplicate entry is harmless. The
only invariant is that each text is in a chunk or in the change log. New chunks are therefore
published before anything is removed, and any step may be interrupted or run concurrently.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import batched, groupby
from operator import attrgetter
from typing import Self
lazy from concurrent.futures import ThreadPoolExecutor

import numpy as np

from tm.progress import Progress, ignore_progress
from tm.records.packed import PackedUnit
from tm.search.chunk_builder import Array, ChunkBuilder
from tm.store import chunks, unit_erasure, units
from tm.store.chunks import StoredChunk
from tm.store.database import Connection, Store
from tm.store.memories import list_memories
from tm.store.staging import open_staging
from tm.text import tokens
from tm.text.languages import get_primary_language
from tm.text.tagged import TaggedText

INDEX_VERSION = f"chunks 4, {tokens.TOKENISER_VERSION}"
UNIT_BATCH_SIZE = 4000

_MAX_CHANGES = 1000  # Up to this many changed units are scanned linearly.
_MAX_CHUNKS = 4  # Per memory and language, before the small ones are merged.
# A chunk is closed at either size, which bounds the memory that building it takes.
_MAX_CHUNK_ENTRIES = 1_000_000
_MAX_CHUNK_TOKENS = 16_000_000
_MAX_ATOMS = 400_000  # In all lexicons together.


class Indexer:
    """Builds staged chunks from the added units, and flushes the remaining ones on exit."""

    def __init__(
        self,
        store: Store,
        memory_id: int,
        staging_id: int,
        only_language: str = "",
        progress: Progress = ignore_progress,
    ) -> None:
        self._store, self._memory_id, self._staging_id = store, memory_id, staging_id
        self._only_language, self._progress = only_language, progress
        self._builders: dict[str, ChunkBuilder] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *details: object) -> None:
        try:
            if not error:
                self._flush_chunks()
        finally:
            for builder in self._builders.values():
                builder.close()

    def add(self, ids: Sequence[int], packed: Sequence[PackedUnit]) -> None:
        for language, columns in group_texts_by_language(ids, packed).items():
            if self._only_language in ("", language):
                if language not in self._builders:
                    self._builders[language] = ChunkBuilder(language)
                builder = self._builders[language]
                builder.add(*columns)
                if builder.entry_count >= _MAX_CHUNK_ENTRIES or builder.token_count >= _MAX_CHUNK_TOKENS:
                    self._flush_chunk(language)
        builders = self._builders.values()
        if sum(builder.atom_count for builder in builders) > _MAX_ATOMS:
            max(builders, key=attrgetter("atom_count")).trim()

    def _flush_chunks(self) -> None:
        """numpy and SQLite release the GIL, so two chunks are built at once if they fit the memory limit of one."""
        languages = list(self._builders)
        token_count = sum(builder.token_count for builder in self._builders.values())
        executor = ThreadPoolExecutor(2 if token_count < _MAX_CHUNK_TOKENS else 1)
        try:
            for index, future in enumerate([executor.submit(self._flush_chunk, language) for language in languages]):
                self._progress(index, len(languages))
                future.result()
        finally:
            executor.shutdown(cancel_futures=True)

    def _flush_chunk(self, language: str) -> None:
        builder = self._builders[language]
        chunks.write_chunk(
            self._store,
            self._memory_id,
            language,
            INDEX_VERSION,
            builder.entry_count,
            map(_serialise_array, builder.build_arrays()),
            self._staging_id,
        )
        self._builders.pop(language).close()


def group_texts_by_language(
    ids: Sequence[int], packed: Sequence[PackedUnit]
) -> dict[str, tuple[list[str], list[int], list[int]]]:
    """Map each language to the units' plain texts, unit ids and times."""
    groups: dict[str, tuple[list[str], list[int], list[int]]] = defaultdict(lambda: ([], [], []))
    offset = 0
    for languages, group in groupby(packed, attrgetter("languages")):
        run = list(group)
        times = [unit.changed or unit.created or 0 for unit in run]
        first, second, *others = _parse_primary_languages(languages)
        columns = [(first, [unit.source for unit in run]), (second, [unit.target for unit in run])]
        if others:
            rest = zip(*[[text.plain for text in unit.unpack_texts()[2:]] for unit in run], strict=True)
            columns += zip(others, map(list, rest), strict=True)
        for language, column in columns:
            texts, unit_ids, unit_times = groups[language]
            texts += [t if isinstance(t, str) else TaggedText.unpack(t).plain for t in column]
            unit_ids += ids[offset : offset + len(run)]
            unit_times += times
        offset += len(run)
    return groups


def load_array(connection: Connection, chunk: StoredChunk, name: str) -> Array:
    layout = chunk.layout[name]
    data = np.empty(layout.size, np.uint8)
    chunks.read_array(connection, chunk, name, data.data)
    return data.view(layout.type)


def has_stale_index(store: Store, memory_id: int) -> bool:
    """Return whether the index of `memory_id` was built by another version, and must be rebuilt before a search."""
    with store.begin_read() as connection:
        return any(chunk.stamp != INDEX_VERSION for chunk in chunks.list_chunks(connection, memory_id))


def compact_index(
    store: Store, progress: Progress = ignore_progress, memory_ids: Collection[int] | None = None
) -> None:
    """Rebuild stale chunks, index a long change log and merge small chunks. Usually a no-op."""
    with store.begin_read() as connection:
        existing_ids = [memory.id for memory in list_memories(connection)]
    for memory_id in existing_ids if memory_ids is None else set(existing_ids) & set(memory_ids):
        is_stale = has_stale_index(store, memory_id)
        if store.is_read_only and not is_stale:
            continue  # The other steps only make searches faster.
        with store.begin_read() as connection:
            _, changed_ids = chunks.list_changes(connection, memory_id)
        if is_stale:
            rebuild_index(store, memory_id, progress)
        elif len(changed_ids) > _MAX_CHANGES:
            _index_changes(store, memory_id, progress)
        for group in _group_chunks_by_language(store, memory_id):
            outdated = [chunk for chunk in group if 4 * chunk.outdated_count > chunk.entry_count]
            _merge_chunks(store, memory_id, _select_small_chunks(group) or outdated, progress)


def rebuild_index(store: Store, memory_id: int, progress: Progress = ignore_progress) -> None:
    """Rebuild the index of `memory_id` from its units."""
    with store.begin_read() as connection:
        old_ids = chunks.list_chunk_ids(connection, memory_id)
        last, _ = chunks.list_changes(connection, memory_id)
        ids = units.list_unit_ids(connection, memory_id)
    _index_units(store, memory_id, ids, "", progress)
    with store.begin_write() as connection:
        chunks.delete_changes(connection, memory_id, last)
    chunks.retire_chunks(store, old_ids)


def undo_import(store: Store, import_id: int) -> None:
    """Erase all the units that an import added, edited or not."""
    with store.begin_read() as connection:
        memory_id = units.find_import_memory_id(connection, import_id)
        if memory_id is None:
            return
        ids = units.list_unit_ids(connection, memory_id, import_id)
    _mark_outdated(store, memory_id, ids)
    unit_erasure.erase_import(store, import_id, ids)


def _serialise_array(named_array: tuple[str, Array]) -> tuple[str, str, memoryview]:
    name, array = named_array
    return name, array.dtype.name, array.reshape(-1).view(np.uint8).data


@lru_cache(maxsize=1024)
def _parse_primary_languages(languages: str) -> list[str]:
    return [get_primary_language(language) for language in languages.split(" ")]


def batch_ids(ids: Sequence[int]) -> Iterator[Sequence[int]]:
    return batched(ids, UNIT_BATCH_SIZE, strict=False)


def _index_units(store: Store, memory_id: int, ids: Sequence[int], only_language: str, progress: Progress) -> None:
    with open_staging(store) as staging_id, Indexer(store, memory_id, staging_id, only_language) as indexer:
        for number, batch in enumerate(batch_ids(ids)):
            progress(number * UNIT_BATCH_SIZE, len(ids))
            with store.begin_read() as connection:
                rows = units.load_stored_units(connection, batch)
            indexer.add([row[0] for row in rows], [row[2] for row in rows])


def _group_chunks_by_language(store: Store, memory_id: int) -> Iterable[list[StoredChunk]]:
    groups = defaultdict(list)
    with store.begin_read() as connection:
        for chunk in sorted(chunks.list_chunks(connection, memory_id), key=attrgetter("entry_count")):
            groups[chunk.language].append(chunk)
    return groups.values()


def _select_small_chunks(group: list[StoredChunk]) -> list[StoredChunk]:
    """Return the chunks to merge. A large one is included only if the rest are of similar size."""
    selection = [
        chunk
        for chunk in group
        if 4 * chunk.entry_count < _MAX_CHUNK_ENTRIES and 4 * chunk.layout["stems"].size < _MAX_CHUNK_TOKENS
    ]
    if len(selection) <= _MAX_CHUNKS:
        return []
    while len(selection) > 2 and selection[-1].entry_count > 2 * sum(c.entry_count for c in selection[:-1]):
        selection.pop()
    return selection


def _merge_chunks(store: Store, memory_id: int, old: list[StoredChunk], progress: Progress) -> None:
    """Replace the `old` chunks of one language with one built from their current units."""
    if not old:
        return
    with store.begin_read() as connection:
        live_ids = chunks.list_chunk_ids(connection, memory_id)
        id_arrays = [load_array(connection, chunk, "units") for chunk in old if chunk.id in live_ids]
    if id_arrays:
        ids = np.unique(np.concatenate(id_arrays)).tolist()
        _index_units(store, memory_id, ids, old[0].language, progress)
        chunks.retire_chunks(store, [chunk.id for chunk in old])


def _mark_outdated(store: Store, memory_id: int, ids: Sequence[int]) -> None:
    with store.begin_read() as connection:
        counts = {
            chunk.id: int(np.isin(load_array(connection, chunk, "units"), ids).sum())
            for chunk in chunks.list_chunks(connection, memory_id)
            if chunk.stamp == INDEX_VERSION
        }
    with store.begin_write() as connection:
        for chunk_id, count in counts.items():
            chunks.add_outdated_count(connection, chunk_id, count)


def _index_changes(store: Store, memory_id: int, progress: Progress) -> None:
    with store.begin_read() as connection:
        last, ids = chunks.list_changes(connection, memory_id)
    if ids:
        _mark_outdated(store, memory_id, ids)
        _index_units(store, memory_id, ids, "", progress)
        with store.begin_write() as connection:
            chunks.delete_changes(connection, memory_id, last)


def purge_index(store: Store, memory_id: int, progress: Progress) -> None:
    """Rebuild the chunks of `memory_id` that hold entries of deleted or edited units."""
    chunks.retire_chunks(store, ())  # Deletes retired chunks left by a killed process.
    compact_index(store, progress, [memory_id])
    _index_changes(store, memory_id, progress)
    for group in _group_chunks_by_language(store, memory_id):
        _merge_chunks(store, memory_id, [chunk for chunk in group if chunk.outdated_count], progress)
