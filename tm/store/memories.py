"""Queries on memories and on their attachment to projects."""

from collections.abc import Sequence
from functools import lru_cache

from sqlalchemy import Executable, delete, func, insert, select, update
from sqlalchemy.dialects.sqlite import insert as upsert

from tm.errors import CaesuraError
from tm.records.memory import Attachment, Memory
from tm.store.database import Connection, Store
from tm.store.schema.memories import attachments, memories
from tm.store.staging import erase_rows, is_visible

_ATTACHMENT_FIELDS = ("penalty", "writable", "reverse", "since", "until", "author")


def list_memories(connection: Connection, staging_id: int | None = None) -> list[Memory]:
    query = select(memories.c.id, memories.c.name).where(is_visible(memories, staging_id))
    return [Memory(*row) for row in connection.execute(query.order_by(memories.c.name))]


def find_memory(connection: Connection, name: str, staging_id: int | None = None) -> Memory | None:
    return next((m for m in list_memories(connection, staging_id) if m.name == name), None)


def get_memory(connection: Connection, name: str) -> Memory:
    memory = find_memory(connection, name)
    if memory is None:
        raise CaesuraError(f"There is no memory named “{name}”.")
    return memory


def create_memory(connection: Connection, name: str, staging_id: int | None = None) -> Memory:
    _check_name(connection, name, staging_id)
    row = {"name": name, "staging_id": staging_id}
    return Memory(connection.execute(insert(memories), row).lastrowid, name)


def rename_memory(connection: Connection, memory: Memory, name: str) -> None:
    _check_name(connection, name, None)
    connection.execute(update(memories).where(memories.c.id == memory.id).values(name=name))


def delete_memory(store: Store, memory: Memory) -> None:
    erase_rows(store, memories, memories.c.id == memory.id)


def list_attachments(connection: Connection, project_id: int, staging_id: int | None = None) -> list[Attachment]:
    """Return the project's memory attachments in order of preference."""
    rows = connection.execute(_build_attachments_query(project_id, staging_id))
    return [Attachment(Memory(row[0], row[1]), *row[2:]) for row in rows]


def attach_memory(
    connection: Connection, project_id: int, attachment: Attachment, staging_id: int | None = None
) -> None:
    """Append `attachment` to the project's memories. Do nothing if it is already attached."""
    last = connection.scalar(select(func.max(attachments.c.position)).where(attachments.c.project_id == project_id))
    row = {name: getattr(attachment, name) for name in _ATTACHMENT_FIELDS} | {
        "project_id": project_id,
        "memory_id": attachment.memory.id,
        "position": (last or 0) + 1,
        "staging_id": staging_id,
    }
    connection.execute(upsert(attachments).on_conflict_do_nothing(), row)


def set_attachments(connection: Connection, project_id: int, new_attachments: Sequence[Attachment]) -> None:
    in_project = attachments.c.project_id == project_id
    connection.execute(delete(attachments).where(in_project, is_visible(attachments)))
    for attachment in new_attachments:
        attach_memory(connection, project_id, attachment)


@lru_cache  # Building the statement costs more than executing it, and each confirmed segment executes it.
def _build_attachments_query(project_id: int, staging_id: int | None) -> Executable:
    return (
        select(memories.c.id, memories.c.name, *(attachments.c[name] for name in _ATTACHMENT_FIELDS))
        .join_from(attachments, memories, attachments.c.memory_id == memories.c.id)
        .where(attachments.c.project_id == project_id)
        .where(is_visible(attachments, staging_id), is_visible(memories, staging_id))
        .order_by(attachments.c.position)
    )


def _check_name(connection: Connection, name: str, staging_id: int | None) -> None:
    if not name.strip():
        raise CaesuraError("A memory needs a name.")
    if find_memory(connection, name, staging_id):
        raise CaesuraError(f"There is already a memory named “{name}”.")
