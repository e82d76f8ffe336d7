"""Withdrawing and restoring the memory units that confirming a segment stored."""

from collections.abc import Iterable
from dataclasses import dataclass

from tm.records.memory import Unit
from tm.store import units
from tm.store.database import Connection, get_raw_connection


@dataclass(frozen=True, slots=True)
class ConfirmedUnit:
    unit: Unit
    memory_id: int
    project_id: int
    segment_id: int


def find_confirmed_units(connection: Connection, segment_id: int) -> list[ConfirmedUnit]:
    """Return the units that confirming `segment_id` stored, in all memories."""
    query = (
        "SELECT units.id, memory_id, project_id, segment_id"
        " FROM units JOIN batches ON batches.id = batch_id"
        " WHERE segment_id = ?"
    )
    rows = get_raw_connection(connection).execute(query, (segment_id,))
    owner_ids = {row[0]: row[1:] for row in rows}
    return [ConfirmedUnit(unit, *owner_ids[unit.id]) for unit in units.get_units(connection, owner_ids)]


def is_project_unit(connection: Connection, unit_id: int, project_id: int) -> bool:
    """Return whether the unit was confirmed in, or copied from, the project."""
    query = "SELECT 1 FROM units WHERE id = ? AND project_id = ?"
    return bool(get_raw_connection(connection).execute(query, (unit_id, project_id)).fetchall())


def withdraw_units(connection: Connection, segment_id: int) -> list[ConfirmedUnit]:
    """Delete and return the units that confirming `segment_id` stored."""
    if confirmed_units := find_confirmed_units(connection, segment_id):
        units.delete_units(connection, [confirmed.unit.id for confirmed in confirmed_units])
    return confirmed_units


def restore_units(connection: Connection, withdrawn_units: Iterable[ConfirmedUnit]) -> None:
    """Store `withdrawn_units` again, except in memories that were deleted since."""
    memory_ids = {row[0] for row in get_raw_connection(connection).execute("SELECT id FROM memories")}
    for withdrawn in withdrawn_units:
        if withdrawn.memory_id in memory_ids:
            units.save_confirmed_unit(
                connection, withdrawn.memory_id, withdrawn.unit, withdrawn.project_id, withdrawn.segment_id
            )
