"""Queries on user-level and project-level settings."""

from collections.abc import Collection, Mapping
from dataclasses import fields, replace
from functools import lru_cache
from typing import Any, cast

from sqlalchemy import ColumnElement, Executable, delete, insert, select

from tm.records.settings import Settings, get_keys_by_field
from tm.schemas import convert_data
from tm.store.database import Connection
from tm.store.schema.projects import settings


def load_settings[S: Settings](connection: Connection, group: type[S], project_id: int | None = None) -> S:
    """Return the defaults of `group`, overlaid with the saved values."""
    saved = connection.scalar(_build_values_query(group().GROUP, project_id))
    return decode_settings(group, saved or {})


def decode_settings[S: Settings](group: type[S], saved: Mapping[str, Any]) -> S:
    defaults = group()
    keys, subject = get_keys_by_field(defaults), f"the stored settings “{defaults.GROUP}”"
    values = {
        f.name: convert_data(saved[key], cast(Any, f.type), f"“{key}” of {subject}")
        for f in fields(defaults)
        if (key := keys[f.name]) in saved
    }
    return replace(defaults, **values)


def encode_settings(group: Settings) -> dict[str, Any]:
    return {key: getattr(group, name) for name, key in get_keys_by_field(group).items()}


def save_settings(connection: Connection, group: Settings, project_id: int | None = None) -> None:
    save_groups(connection, project_id, {group.GROUP: encode_settings(group)})


def load_groups(connection: Connection, project_id: int, names: Collection[str]) -> dict[str, Mapping[str, Any]]:
    """Return the stored values of the project's groups in `names`, by group name."""
    query = select(settings.c.group, settings.c["values"]).where(settings.c.project_id == project_id)
    return {name: values for name, values in connection.execute(query) if name in names}


def save_groups(connection: Connection, project_id: int | None, groups: Mapping[str, Mapping[str, Any]]) -> None:
    for name, values in groups.items():
        connection.execute(delete(settings).where(_build_row_filter(name, project_id)))
        connection.execute(insert(settings), {"project_id": project_id, "group": name, "values": values})


@lru_cache  # Building the statement costs more than executing it, and each confirmed segment executes it.
def _build_values_query(group_name: str, project_id: int | None) -> Executable:
    return select(settings.c["values"]).where(_build_row_filter(group_name, project_id))


def _build_row_filter(group_name: str, project_id: int | None) -> ColumnElement[bool]:
    return (settings.c.group == group_name) & settings.c.project_id.is_(project_id)
