"""Queries on MT services, on projects' consent to them, and on cached output."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict
from itertools import batched
from typing import NamedTuple

from sqlalchemy import delete, insert, select
from sqlalchemy.dialects.sqlite import insert as upsert

from tm.records.engine import SavedService
from tm.store.database import Connection
from tm.store.schema.mt import consents, mt_outputs, services
from tm.store.schema.projects import projects
from tm.text.tagged import TaggedText

_KEYS_PER_QUERY = 500


class CachedOutput(NamedTuple):
    source: bytes
    engine: str
    conditions: bytes
    target: TaggedText


def list_services(connection: Connection) -> list[SavedService]:
    return [SavedService(*row) for row in connection.execute(select(services).order_by("name"))]


def save_service(connection: Connection, service: SavedService) -> None:
    row = asdict(service)
    connection.execute(upsert(services).on_conflict_do_update(["name"], set_=row), row)


def delete_service(connection: Connection, name: str) -> None:
    connection.execute(delete(services).where(services.c.name == name))


def get_consented_hosts(connection: Connection, project_id: int) -> dict[str, str]:
    """Return the host that the project may send its text to, by service name."""
    query = select(consents.c.service, consents.c.host).where(consents.c.project_id == project_id)
    return {row.service: row.host for row in connection.execute(query)}


def set_consents(connection: Connection, project_id: int, hosts: Mapping[str, str]) -> None:
    connection.execute(delete(consents).where(consents.c.project_id == project_id))
    for service, host in hosts.items():
        row = {"project_id": project_id, "service": service, "host": host}
        connection.execute(insert(consents), row)


def load_cached_outputs(connection: Connection, project_id: int, sources: Collection[bytes]) -> list[CachedOutput]:
    """Return every engine's cached output for `sources`, oldest first for each source."""
    table, keys = mt_outputs, list(sources)
    query = select(*(table.c[name] for name in CachedOutput._fields))
    query = query.where(table.c.project_id == project_id).order_by(table.c.id)
    return [
        CachedOutput(*row)
        for batch in batched(keys, _KEYS_PER_QUERY, strict=False)
        for row in connection.execute(query.where(table.c.source.in_(batch)))
    ]


def cache_outputs(connection: Connection, project_id: int, outputs: Sequence[CachedOutput]) -> None:
    """Cache `outputs`. Do nothing if the project has been deleted meanwhile."""
    if outputs and connection.scalar(select(projects.c.id).where(projects.c.id == project_id)):
        rows = [output._asdict() | {"project_id": project_id} for output in outputs]
        connection.execute(insert(mt_outputs).prefix_with("OR REPLACE"), rows)
