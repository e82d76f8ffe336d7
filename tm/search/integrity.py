"""Checking the search index against the units."""

import zlib
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from tm.errors import StoreError
from tm.records.memory import Memory
from tm.search.chunk_builder import Array
from tm.search.hashes import Lexicon, Sketches
from tm.search.indexing import INDEX_VERSION, batch_ids, group_texts_by_language, load_array
from tm.store import chunks, units
from tm.store.chunks import StoredChunk
from tm.store.database import Connection, Store
from tm.store.memories import list_memories

_REINDEX_HINT = "`caesura memory reindex` rebuilds it"


def find_index_errors(store: Store) -> list[str]:
    """Return an error message for each memory whose index is corrupt or incomplete."""
    with store.begin_read() as connection:
        return [
            f"the index of the memory “{memory.name}” {error}; {_REINDEX_HINT}"
            for memory in list_memories(connection)
            for error in _find_memory_errors(connection, memory)
        ]


def _find_memory_errors(connection: Connection, memory: Memory) -> Iterator[str]:
    stored_chunks = chunks.list_chunks(connection, memory.id)
    if any(chunk.stamp != INDEX_VERSION for chunk in stored_chunks):
        return  # The next search rebuilds it.
    if not all(_is_intact(connection, chunk) for chunk in stored_chunks):
        yield "is damaged"
        return
    digests: dict[str, list[Array]] = defaultdict(lambda: [np.zeros(1, np.uint64)])
    for chunk in stored_chunks:
        digests[chunk.language].append(_compute_chunk_digests(connection, chunk))
    indexed = {language: np.sort(np.concatenate(arrays)) for language, arrays in digests.items()}
    _, changed_ids = chunks.list_changes(connection, memory.id)
    lexicons: dict[str, Lexicon] = {}
    missing: set[int] = set()
    for batch in batch_ids(sorted(set(units.list_unit_ids(connection, memory.id)) - set(changed_ids))):
        rows = units.load_stored_units(connection, batch)
        columns = group_texts_by_language([row[0] for row in rows], [row[2] for row in rows])
        for language, (texts, ids, _) in columns.items():
            sketches = lexicons.setdefault(language, Lexicon(language)).sketch_texts(texts)
            expected = _compute_digests(sketches, np.array(ids))
            actual = indexed.get(language, digests[language][0])
            is_absent = actual.take(actual.searchsorted(expected), mode="clip") != expected
            missing.update(np.array(ids)[is_absent].tolist())
    if missing:
        yield f"lacks {len(missing):,} of its units"


def _is_intact(connection: Connection, chunk: StoredChunk) -> bool:
    try:
        return all(
            zlib.crc32(load_array(connection, chunk, name).data) == layout.checksum
            for name, layout in chunk.layout.items()
        )
    except StoreError:
        return False


def _compute_chunk_digests(connection: Connection, chunk: StoredChunk) -> Array:
    tops, stems, words, starts, marks, numbers, ids = (
        load_array(connection, chunk, name)
        for name in ("stem_tops", "stems", "words", "starts", "marks", "numbers", "units")
    )
    tokens = (tops.astype(np.uint32) << 8 | stems) << 8 | words
    return _compute_digests(Sketches(tokens, np.diff(starts), marks, numbers), ids)


def _compute_digests(sketches: Sketches, ids: Array) -> Array:
    """Return, per text, its unit id in the high 32 bits and a sum of its hashes in the low."""
    sums = np.zeros(len(sketches.tokens) + 1, np.uint32)
    np.cumsum(sketches.tokens, dtype=np.uint32, out=sums[1:])
    ends = np.cumsum(sketches.lengths)
    content = sums[ends] - sums[ends - sketches.lengths] + sketches.marks + sketches.numbers
    digests: Array = ids.astype(np.uint64) << 32 | content
    return digests
