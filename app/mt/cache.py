"""A per-project cache of MT output, which avoids repeated requests and charges."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from mt_connectors.tags import repair_tags
from tm.store.database import Connection, Store
from tm.store.mt import CachedOutput, cache_outputs, load_cached_outputs
from tm.text.languages import LanguagePair
from tm.text.tagged import Code, TaggedText


def cache_output(
    connection: Connection,
    project_id: int,
    engine: str,
    languages: LanguagePair,
    source: TaggedText,
    target: TaggedText,
) -> None:
    """Store an engine's output, to be suggested while that engine is not installed."""
    cache_outputs(connection, project_id, [_build_row(engine, b"", languages, source, target)])


def compute_digest(*values: object) -> bytes:
    return hashlib.blake2b(json.dumps(values).encode(), digest_size=16).digest()


def compute_source_key(source: TaggedText, languages: LanguagePair) -> bytes:
    """Return a key that repetitions share, even if their tags differ in number and markup."""
    return compute_digest(languages.source, languages.target, source.plain, source.structure)


class MtCache:
    """One project's cached MT outputs for `sources`."""

    def __init__(self, store: Store, project_id: int, languages: LanguagePair, sources: Iterable[TaggedText]) -> None:
        self._store, self._project_id, self._languages = store, project_id, languages
        self._rows: dict[bytes, dict[tuple[str, bytes], TaggedText]] = defaultdict(dict)
        with store.begin_read() as connection:
            keys = {compute_source_key(source, languages) for source in sources}
            self._index_rows(load_cached_outputs(connection, project_id, keys))

    def get(self, engine: str, conditions: bytes, source: TaggedText) -> TaggedText | None:
        target = self._rows[compute_source_key(source, self._languages)].get((engine, conditions))
        return target and _restore_codes(source, target)

    def iter_latest_outputs(self, source: TaggedText) -> Iterator[tuple[str, TaggedText]]:
        """Yield each engine's latest output for `source`, regardless of its conditions."""
        rows = self._rows[compute_source_key(source, self._languages)]
        targets = {engine: target for (engine, _), target in rows.items()}
        return ((engine, _restore_codes(source, target)) for engine, target in targets.items())

    def put(self, engine: str, outputs: Sequence[tuple[bytes, TaggedText, TaggedText]]) -> None:
        """Store `outputs`, which are (conditions, source, target) triples."""
        rows = [_build_row(engine, key, self._languages, *texts) for key, *texts in outputs]
        self._index_rows(rows)
        with self._store.begin_write() as connection:
            cache_outputs(connection, self._project_id, rows)

    def _index_rows(self, rows: Iterable[CachedOutput]) -> None:
        for row in rows:
            self._rows[row.source][row.engine, row.conditions] = row.target


def _build_row(
    engine: str, conditions: bytes, languages: LanguagePair, source: TaggedText, target: TaggedText
) -> CachedOutput:
    """Build a cache row, with the codes of `target` renumbered by their order in `source`."""
    ids = _list_code_ids(source)
    normalised_target = target.map_codes(lambda code: Code(code.kind, ids.index(code.id)) if code.id in ids else None)
    return CachedOutput(compute_source_key(source, languages), engine, conditions, normalised_target)


def _restore_codes(source: TaggedText, target: TaggedText) -> TaggedText:
    ids = _list_code_ids(source)
    return repair_tags(source, target.map_codes(lambda code: Code(code.kind, ids[code.id])))


def _list_code_ids(source: TaggedText) -> list[int]:
    return list(dict.fromkeys(code.id for code in source.codes))
