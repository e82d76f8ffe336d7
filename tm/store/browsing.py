"""Paginated reading of a memory's texts, newest first."""

import json
from typing import NamedTuple

from tm.records.memory import UnitScope
from tm.records.packed import unpack_extra_texts
from tm.store.database import Connection, get_raw_connection
from tm.store.units import get_batch_headers
from tm.text.tagged import Packed, TaggedText

_IDS_PER_PAGE = 20_000
_IN_BATCHES = "batch_id IN (SELECT value FROM json_each(:batches))"
_CONDITIONS = {
    "author": "casefold(:author) IN (casefold(created_by), casefold(changed_by))",
    "since": "ifnull(changed, created) >= :since",
    "until": "ifnull(changed, created) < :until",
}


class UnitTexts(NamedTuple):
    """The first fields of a `PackedUnit`, which are all that a pass over a memory needs."""

    id: int
    languages: str
    source: Packed
    target: Packed
    others: str

    def get_plain_texts(self) -> list[str]:
        """Return each variant's text without codes."""
        _, _, source, target, others = self
        if isinstance(source, str) and isinstance(target, str) and not others:
            return [source, target]
        texts = [TaggedText.unpack(source), TaggedText.unpack(target)]
        return [text.plain for text in texts + (unpack_extra_texts(others) if others else [])]


def read_id_page(connection: Connection, scope: UnitScope, before: int) -> tuple[list[int], int | None]:
    """Return the page of ids below `before`, and the next page's `before` or None."""
    rows, next_before = _read_page(connection, "id", scope, before)
    return [row[0] for row in rows], next_before


def read_text_page(connection: Connection, scope: UnitScope, before: int) -> tuple[list[UnitTexts], int | None]:
    """Like `read_id_page`, but return the units' texts."""
    rows, next_before = _read_page(connection, ", ".join(UnitTexts._fields), scope, before)
    return [tuple.__new__(UnitTexts, row) for row in rows], next_before


def _read_page(
    connection: Connection, columns: str, scope: UnitScope, before: int
) -> tuple[list[tuple[int, ...]], int | None]:
    batches = [
        batch_id for batch_id in get_batch_headers(connection, scope.memory_id) if scope.import_id in (None, batch_id)
    ]
    newest = _find_max_id(connection, batches, before)
    if newest is None:
        return [], None
    filters = {name: value for name in _CONDITIONS if (value := getattr(scope, name)) not in (None, "")}
    if scope.author:  # SQLite's own case folding covers ASCII only.
        get_raw_connection(connection).create_function("casefold", 1, str.casefold, deterministic=True)
    low = newest - _IDS_PER_PAGE + 1
    where = " AND ".join([_IN_BATCHES, "id BETWEEN :low AND :high", *map(_CONDITIONS.__getitem__, filters)])
    values = {"batches": json.dumps(batches), "low": low, "high": newest, **filters}
    rows = get_raw_connection(connection).execute(f"SELECT {columns} FROM units WHERE {where}", values).fetchall()
    rows.sort(reverse=True)  # Ids are unique, so nothing else is ever compared.
    return rows, None if _find_max_id(connection, batches, low) is None else low


def _find_max_id(connection: Connection, batches: list[int], before: int) -> int | None:
    # With one subquery per batch, SQLite does an index seek instead of a full index scan.
    query = "SELECT max((SELECT max(units.id) FROM units WHERE batch_id = value AND units.id < ?)) FROM json_each(?)"
    newest: int | None = get_raw_connection(connection).execute(query, (before, json.dumps(batches))).fetchone()[0]
    return newest
