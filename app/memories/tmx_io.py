"""Importing and exporting a memory as TMX."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import batched, compress
from pathlib import Path
from weakref import WeakKeyDictionary

lazy import numpy as np

from app.memories.tmx_batches import open_batches
from app.tasks.gc_control import disable_gc
from tm.errors import add_path_to_errors
from tm.exchange.tmx import SkippedUnit
from tm.exchange.tmx_inline import serialise_seg
from tm.exchange.tmx_metadata import parse_annotations
from tm.exchange.tmx_writer import ANY_LANGUAGE, write_packed_tmx
from tm.outputs import output_transaction
from tm.progress import Progress, ignore_progress, scale_progress
from tm.records.memory import Memory
from tm.records.packed import PackedUnit
from tm.records.segment import Origin
from tm.store import units
from tm.store.database import Store
from tm.store.output_identity import get_output_identity
lazy from tm.search.indexing import UNIT_BATCH_SIZE, Indexer

__all__ = ["MemoryImport", "SkippedUnit", "export_tmx", "import_tmx"]

_ALIGNED_ORIGIN = Origin.ALIGNED.value


@dataclass(frozen=True, slots=True)
class MemoryImport:
    added: int
    duplicates: int
    skipped: tuple[SkippedUnit, ...]


@disable_gc()
def import_tmx(
    store: Store, path: Path, memory: Memory, staging_id: int, progress: Progress = ignore_progress
) -> MemoryImport:
    """Add and index a file's units. They become visible when the caller's staging ends.

    A unit is a duplicate if the memory has one with the same texts, context, notes and properties.
    """
    skipped: list[SkippedUnit] = []
    import_id = added_count = duplicate_count = 0
    with add_path_to_errors(path):
        size = path.stat().st_size
    with (
        open_batches(path, size) as batches,
        # The last tenth is for writing the index.
        Indexer(store, memory.id, staging_id, progress=scale_progress(progress, 9, 10)) as indexer,
    ):
        known_units = _load_known_units(store, memory, staging_id, progress)
        for batch in batches:
            new_units = known_units.add_units(batch.units)
            skipped += batch.skipped
            added_count += len(new_units)
            duplicate_count += len(batch.units) - len(new_units)
            if new_units and not import_id:
                with store.begin_write() as connection:
                    import_id = units.begin_import(connection, memory.id, path.name, batch.header, staging_id)
            if new_units:
                indexer.add(units.insert_imported_units(store, import_id, new_units), new_units)
            progress(9 * batch.bytes_read, 10 * size)
    _HASH_SET_CACHE[store] = (staging_id, memory.id), known_units
    return MemoryImport(added_count, duplicate_count, tuple(skipped))


def export_tmx(
    store: Store,
    memory: Memory,
    path: Path,
    project_id: int | None = None,
    with_properties: bool = False,
    progress: Progress = ignore_progress,
) -> int:
    """Write `memory`, or only the units of `project_id`, as TMX 1.4b. Return the unit count."""
    identity = get_output_identity(store, "memories", memory.id, project_id)
    with store.begin_read() as connection:
        headers = units.get_batch_headers(connection, memory.id)
        languages = units.count_units_by_languages(connection, memory.id, project_id)
    sources = {tags[0] for tags in languages}
    total = sum(languages.values())

    def iter_units() -> Iterator[tuple[str, PackedUnit]]:
        stream = units.stream_units(store, memory.id, project_id)
        for done, (_, batch_id, unit) in enumerate(stream):
            if done % UNIT_BATCH_SIZE == 0:
                progress(done, total)
            yield headers.get(batch_id, ""), unit

    with output_transaction(identity, [path]):
        return write_packed_tmx(
            path,
            iter_units(),
            sources.pop() if len(sources) == 1 else ANY_LANGUAGE,
            list(headers.values()) if project_id is None else [],
            with_properties,
        )


class _UnitHashSet:
    """A set of 8-byte unit hashes, stored as sorted runs, each over twice the size of the next."""

    def __init__(self) -> None:
        self._runs: list[np.typing.NDArray[np.int64]] = []

    def add_units(self, batch: Sequence[PackedUnit]) -> list[PackedUnit]:
        """Add the units of `batch` and return those that were not already in the set."""
        hashes, indexes = np.unique(np.fromiter(map(_hash_unit, batch), np.int64), return_index=True)
        for run in self._runs:
            mask = run.take(run.searchsorted(hashes), mode="clip") != hashes
            hashes, indexes = hashes[mask], indexes[mask]
        if len(hashes):
            while self._runs and len(self._runs[-1]) <= 2 * len(hashes):
                hashes = np.concatenate((self._runs.pop(), hashes))
                hashes.sort()
            self._runs.append(hashes)
        is_new = np.zeros(len(batch), bool)
        is_new[indexes] = True
        return list(compress(batch, is_new.tolist()))


# Cached between the files of one import, so that each need not rehash all earlier units.
_HASH_SET_CACHE: WeakKeyDictionary[Store, tuple[tuple[int, int], _UnitHashSet]] = WeakKeyDictionary()


def _load_known_units(store: Store, memory: Memory, staging_id: int, progress: Progress) -> _UnitHashSet:
    last_import, known_units = _HASH_SET_CACHE.pop(store, (None, _UnitHashSet()))
    if last_import != (staging_id, memory.id):
        known_units = _UnitHashSet()
        stored_units = (unit for *_, unit in units.stream_units(store, memory.id, staging_id=staging_id))
        for stored_batch in batched(stored_units, UNIT_BATCH_SIZE, strict=False):
            progress(0, 1)
            known_units.add_units(stored_batch)
    return known_units


def _hash_unit(unit: PackedUnit) -> int:
    languages, source, target, _, _, _, _, raw_mt, others, before, after, origin = unit[:12]
    texts: object = source, target
    if others or type(source) is bytes or type(target) is bytes:
        texts = tuple(map(serialise_seg, unit.unpack_texts()))
    notes = tuple(parse_annotations(unit.tmx)) if unit.tmx else ()
    return hash((languages, texts, before, after, raw_mt, origin == _ALIGNED_ORIGIN, notes))
