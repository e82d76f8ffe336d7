"""Removing deleted units' source text from the context that their neighbours store."""

import json
import sqlite3
from collections.abc import Collection

from tm.store.identity import IN_JSON_ARRAY
from tm.text.tagged import TaggedText

_IN_MEMORY = "+batch_id IN (SELECT id FROM batches WHERE memory_id = ?)"


def find_neighbours(database: sqlite3.Connection, unit_ids: Collection[int]) -> list[int]:
    """Return the units whose context quotes one of `unit_ids`, which are about to be deleted.

    A text that stays in the memory as another unit's source does not count, so that removing
    duplicates costs no context match.
    """
    query = (
        "SELECT memory_id, json_group_array(units.id) FROM units"
        f" JOIN batches ON batches.id = batch_id WHERE units.id {IN_JSON_ARRAY} GROUP BY memory_id"
    )
    groups = database.execute(query, (json.dumps(list(unit_ids)),)).fetchall()
    return [*_find_neighbours_in_memory(database, memory_id, set(json.loads(ids))) for memory_id, ids in groups]


def clear_contexts(database: sqlite3.Connection, unit_ids: Collection[int]) -> None:
    """Remove both sides, since an empty side would mean the start or end of a document."""
    database.execute(
        f'UPDATE units SET "before" = NULL, "after" = NULL WHERE id {IN_JSON_ARRAY} AND "before" IS NOT NULL',
        (json.dumps(list(unit_ids)),),
    )


def _find_neighbours_in_memory(database: sqlite3.Connection, memory_id: int, deleted_ids: set[int]) -> list[int]:
    plain_by_stored = _collect_sources(database, deleted_ids)
    texts = set(plain_by_stored.values()) - {""}
    rows = database.execute(
        'SELECT id, "before", "after" FROM units WHERE "before" IS NOT NULL'
        f' AND ("before" {IN_JSON_ARRAY} OR "after" {IN_JSON_ARRAY}) AND {_IN_MEMORY}',
        (*[json.dumps(list(texts))] * 2, memory_id),
    )
    contexts = {unit_id: sides for unit_id, *sides in rows if unit_id not in deleted_ids}
    if contexts:
        rows = database.execute(
            f"SELECT id, CAST(source AS TEXT) AS stored FROM units WHERE stored {IN_JSON_ARRAY} AND {_IN_MEMORY}",
            (json.dumps([*plain_by_stored, *texts]), memory_id),
        )
        texts -= {plain_by_stored.get(stored, stored) for unit_id, stored in rows if unit_id not in deleted_ids}
    return [unit_id for unit_id, sides in contexts.items() if not texts.isdisjoint(sides)]


def _collect_sources(database: sqlite3.Connection, unit_ids: set[int]) -> dict[str, str]:
    """Map the stored form of each unit's source to its plain text.

    If a source was edited, the adjacent units still quote its earlier wording; that is included.
    """
    nearby_ids = list({unit_id + offset for unit_id in unit_ids for offset in (-1, 0, 1)})
    query = f'SELECT id, CAST(source AS TEXT), source, "before", "after" FROM units WHERE id {IN_JSON_ARRAY}'
    plain_by_stored, sources, contexts = {}, {}, {}
    for unit_id, stored, packed, before, after in database.execute(query, (json.dumps(nearby_ids),)):
        sources[unit_id] = packed if isinstance(packed, str) else TaggedText.unpack(packed).plain
        contexts[unit_id] = {-1: before, 1: after}
        if unit_id in unit_ids:
            plain_by_stored[stored] = sources[unit_id]
    for unit_id in unit_ids:
        for offset, text in contexts[unit_id].items():
            adjacent_id = unit_id + offset
            is_neighbour = text and text == sources.get(adjacent_id)
            if is_neighbour and (quoted := contexts[adjacent_id][-offset]):
                plain_by_stored.setdefault(quoted, quoted)
    return plain_by_stored
