"""Queries on projects and their documents."""

import json
import time
from collections.abc import Collection
from functools import lru_cache

from sqlalchemy import Text, func, insert, select, type_coerce, update

from tm.errors import CaesuraError
from tm.records.project import Document, Project, ReadOptions
from tm.store.database import Connection, Store, get_raw_connection
from tm.store.schema.projects import documents, originals, projects
from tm.store.settings import decode_settings, encode_settings
from tm.store.staging import erase_rows, is_visible
from tm.text.languages import LanguagePair

_PIECE_BYTES = 4_000_000


def list_projects(connection: Connection, staging_id: int | None = None) -> list[Project]:
    """Return the projects, most recently opened first."""
    query = select(projects.c.id, projects.c.name, projects.c.opened, projects.c.segment_id)
    query = query.where(is_visible(projects, staging_id))
    rows = connection.execute(query.order_by(projects.c.opened.desc(), projects.c.id.desc()))
    return [Project(*row) for row in rows]


def find_project(connection: Connection, name: str, staging_id: int | None = None) -> Project | None:
    return next((p for p in list_projects(connection, staging_id) if p.name == name), None)


def get_project(connection: Connection, name: str) -> Project:
    project = find_project(connection, name)
    if project is None:
        raise CaesuraError(f"There is no project named “{name}”.")
    return project


def create_project(connection: Connection, name: str, staging_id: int | None = None) -> Project:
    _check_name(connection, name, staging_id)
    now = int(time.time())
    row = {"name": name, "opened": now, "staging_id": staging_id}
    return Project(connection.execute(insert(projects), row).lastrowid, name, now)


def rename_project(connection: Connection, project_id: int, name: str) -> None:
    _check_name(connection, name, None)
    connection.execute(update(projects).where(projects.c.id == project_id).values(name=name))


def save_bookmark(connection: Connection, project_id: int, segment_id: int | None) -> None:
    """Set the project's last-opened time to now and its current segment to `segment_id`."""
    values = {"opened": int(time.time()), "segment_id": segment_id}
    connection.execute(update(projects).where(projects.c.id == project_id), values)


def erase_project(store: Store, project_id: int) -> None:
    erase_rows(store, projects, projects.c.id == project_id)


def get_revision(connection: Connection, project_id: int) -> int:
    revision = connection.scalar(select(projects.c.revision).where(projects.c.id == project_id, is_visible(projects)))
    if revision is None:
        raise CaesuraError("The project has been deleted.")
    return int(revision)


def increment_revision(connection: Connection, project_id: int) -> int:
    """Increment and return the revision. Call it in each transaction that changes segments."""
    statement = "UPDATE projects SET revision = revision + 1 WHERE id = ? RETURNING revision"
    rows = get_raw_connection(connection).execute(statement, (project_id,)).fetchall()
    revision = rows[0][0] if rows else None
    if revision is None:
        raise CaesuraError("The project has been deleted.")
    return int(revision)


def list_documents(connection: Connection, project_id: int, staging_id: int | None = None) -> list[Document]:
    columns = [type_coerce(column, Text) if column is documents.c.read_options else column for column in documents.c]
    query = select(*columns).where(documents.c.project_id == project_id)
    return [
        Document(
            row.id,
            project_id,
            row.name,
            row.format,
            LanguagePair(row.source_language, row.target_language),
            row.path,
            row.read_only,
            row.session_suffix,
            _decode_read_options(row.read_options),
        )
        for row in connection.execute(query.where(is_visible(documents, staging_id)).order_by(documents.c.id))
    ]


@lru_cache(maxsize=32)  # A project's documents share few values.
def _decode_read_options(stored_json: str) -> ReadOptions:
    return decode_settings(ReadOptions, json.loads(stored_json))


def add_document(store: Store, document: Document, original: bytes, staging_id: int) -> int:
    """Store a hidden document with its original bytes, and return its id."""
    row = {
        "project_id": document.project_id,
        "name": document.name,
        "format": document.format,
        "source_language": document.languages.source,
        "target_language": document.languages.target,
        "path": document.path,
        "read_only": document.read_only,
        "session_suffix": document.session_suffix,
        "read_options": encode_settings(document.read_options),
        "staging_id": staging_id,
    }
    with store.begin_staged_write() as connection:
        document_id = connection.execute(insert(documents), row).lastrowid
    for start in range(0, len(original), _PIECE_BYTES):
        with store.begin_staged_write() as connection:
            piece = {"piece": start, "data": original[start : start + _PIECE_BYTES]}
            connection.execute(insert(originals), piece | {"document_id": document_id})
    return document_id


def erase_documents(store: Store, ids: Collection[int]) -> None:
    erase_rows(store, documents, documents.c.id.in_(ids))


def load_original(connection: Connection, document_id: int) -> bytes:
    query = select(originals.c.data).where(originals.c.document_id == document_id)
    return b"".join(connection.scalars(query.order_by(originals.c.piece)))


def get_original_size(connection: Connection, document_id: int) -> int:
    query = select(func.sum(func.length(originals.c.data))).where(originals.c.document_id == document_id)
    return int(connection.scalar(query) or 0)


def _check_name(connection: Connection, name: str, staging_id: int | None) -> None:
    if not name.strip():
        raise CaesuraError("A project needs a name.")
    if find_project(connection, name, staging_id):
        raise CaesuraError(f"There is already a project named “{name}”.")
