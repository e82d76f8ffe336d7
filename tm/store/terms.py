"""Queries on termbases, their entries, and their attachment to projects."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import batched
from typing import Any

from sqlalchemy import Select, delete, func, insert, select, update
from sqlalchemy.dialects.sqlite import insert as upsert

from tm.errors import CaesuraError
from tm.records.term import Term, TermAttachment, TermBase, TermEntry, TermStatus
from tm.records.term_detail import TermDetail, iter_visible_details
from tm.store.database import Connection, Store, get_raw_connection
from tm.store.erasure_records import record_erasure
from tm.store.schema.projects import documents, projects, segments
from tm.store.schema.terms import term_attachments, term_bases, term_batches, term_entries, term_headers
from tm.store.staging import erase_rows, is_visible
from tm.text.languages import LanguagePair

ENTRIES_PER_BATCH = 1000

_STATUSES = {status.value: status for status in TermStatus}
_ENTRY_COLUMNS = tuple(term_entries.c[name] for name in ("terms", "note", "keep", "id", "details"))


def list_term_bases(connection: Connection, staging_id: int | None = None) -> list[TermBase]:
    query = select(term_bases.c.id, term_bases.c.name).where(is_visible(term_bases, staging_id))
    return [TermBase(*row) for row in connection.execute(query.order_by(term_bases.c.name))]


def find_term_base(connection: Connection, name: str, staging_id: int | None = None) -> TermBase | None:
    return next((b for b in list_term_bases(connection, staging_id) if b.name == name), None)


def get_term_base(connection: Connection, name: str) -> TermBase:
    term_base = find_term_base(connection, name)
    if term_base is None:
        raise CaesuraError(f"There is no termbase named “{name}”.")
    return term_base


def create_term_base(connection: Connection, name: str, staging_id: int | None = None) -> TermBase:
    _check_name(connection, name, staging_id)
    row = {"name": name, "staging_id": staging_id}
    return TermBase(connection.execute(insert(term_bases), row).lastrowid, name)


def rename_term_base(connection: Connection, term_base: TermBase, name: str) -> None:
    _check_name(connection, name, None)
    connection.execute(update(term_bases).where(term_bases.c.id == term_base.id).values(name=name))


def delete_term_base(store: Store, term_base: TermBase) -> None:
    erase_rows(store, term_bases, term_bases.c.id == term_base.id)


def list_term_attachments(
    connection: Connection, project_id: int, staging_id: int | None = None
) -> list[TermAttachment]:
    """Return the project's termbase attachments in order of preference."""
    rows = connection.execute(
        select(term_bases.c.id, term_bases.c.name, term_attachments.c.writable)
        .join_from(term_attachments, term_bases, term_attachments.c.term_base_id == term_bases.c.id)
        .where(term_attachments.c.project_id == project_id)
        .where(is_visible(term_attachments, staging_id), is_visible(term_bases, staging_id))
        .order_by(term_attachments.c.position)
    )
    return [TermAttachment(TermBase(*row[:2]), row[2]) for row in rows]


def attach_term_base(
    connection: Connection, project_id: int, attachment: TermAttachment, staging_id: int | None = None
) -> None:
    """Add a termbase after the project's others. Only one of them is ever writable."""
    in_project = term_attachments.c.project_id == project_id
    if attachment.writable:
        connection.execute(update(term_attachments).where(in_project).values(writable=False))
    last = connection.scalar(select(func.max(term_attachments.c.position)).where(in_project))
    row = {
        "project_id": project_id,
        "term_base_id": attachment.term_base.id,
        "position": (last or 0) + 1,
        "writable": attachment.writable,
        "staging_id": staging_id,
    }
    connection.execute(upsert(term_attachments).on_conflict_do_update(set_={"writable": attachment.writable}), row)


def detach_term_base(connection: Connection, project_id: int, term_base: TermBase) -> None:
    connection.execute(
        delete(term_attachments).where(
            term_attachments.c.project_id == project_id, term_attachments.c.term_base_id == term_base.id
        )
    )


def ensure_writable_term_base(connection: Connection, project_id: int, staging_id: int | None = None) -> TermBase:
    """Return the project's writable termbase. If it has none, create and attach a new one."""
    for attachment in list_term_attachments(connection, project_id, staging_id):
        if attachment.writable:
            return attachment.term_base
    project = connection.scalar(select(projects.c.name).where(projects.c.id == project_id))
    if project is None:
        raise CaesuraError("The project has been deleted.")
    taken = set(connection.scalars(select(term_bases.c.name)))
    names = [project, *(f"{project} ({number})" for number in range(2, len(taken) + 2))]
    term_base = create_term_base(connection, next(n for n in names if n not in taken), staging_id)
    attach_term_base(connection, project_id, TermAttachment(term_base, writable=True), staging_id)
    return term_base


def get_first_language_pair(connection: Connection, project_id: int, staging_id: int | None = None) -> LanguagePair:
    """Return the languages of the project's first segment; empty tags if it has none."""
    row = connection.execute(
        select(segments.c.source_language, segments.c.target_language)
        .join_from(documents, segments, segments.c.document_id == documents.c.id)
        .where(documents.c.project_id == project_id, is_visible(documents, staging_id))
        .limit(1)
    ).first()
    return LanguagePair(*(row or ("", "")))


def add_batch(
    connection: Connection, term_base: TermBase, entries: Sequence[TermEntry], staging_id: int | None = None
) -> int:
    """Store up to `ENTRIES_PER_BATCH` entries as a new batch, and return its id."""
    row = {"term_base_id": term_base.id, "staging_id": staging_id}
    batch_id: int = connection.execute(insert(term_batches), row).lastrowid
    if entries:
        connection.execute(insert(term_entries), [_to_row(e) | {"batch_id": batch_id} for e in entries])
    return batch_id


def add_headers(connection: Connection, term_base: TermBase, headers: Iterable[str], staging_id: int) -> None:
    for markup in headers:
        connection.execute(
            insert(term_headers), {"term_base_id": term_base.id, "markup": markup, "staging_id": staging_id}
        )


def list_headers(connection: Connection, term_base: TermBase, staging_id: int | None = None) -> list[str]:
    """Return the headers and back matter of the TBX files in `term_base`, in import order."""
    query = select(term_headers.c.markup).where(
        term_headers.c.term_base_id == term_base.id, is_visible(term_headers, staging_id)
    )
    return list(connection.scalars(query.order_by(term_headers.c.id)))


def add_entry(connection: Connection, term_base: TermBase, entry: TermEntry) -> TermEntry:
    batch_id = connection.scalar(
        select(func.max(term_batches.c.id)).where(term_batches.c.term_base_id == term_base.id, is_visible(term_batches))
    )
    size = connection.scalar(select(func.count()).where(term_entries.c.batch_id == batch_id))
    if batch_id is None or (size or 0) >= ENTRIES_PER_BATCH:
        batch_id = add_batch(connection, term_base, ())
    result = connection.execute(insert(term_entries), _to_row(entry) | {"batch_id": batch_id})
    _increment_revisions(connection, [result.lastrowid])
    return replace(entry, id=result.lastrowid)


def update_entry(connection: Connection, entry: TermEntry) -> None:
    result = connection.execute(update(term_entries).where(term_entries.c.id == entry.id).values(_to_row(entry)))
    if not result.rowcount:
        raise CaesuraError("This entry has been deleted meanwhile.")
    _increment_revisions(connection, [entry.id])


def delete_entries(store: Store, entry_ids: Sequence[int]) -> None:
    with store.begin_write() as connection:
        for ids in batched(entry_ids, ENTRIES_PER_BATCH, strict=False):
            _increment_revisions(connection, ids)
            record_erasure(connection, term_entries, ids)
            connection.execute(delete(term_entries).where(term_entries.c.id.in_(ids)))
    store.truncate_wal()


def list_entries(
    connection: Connection, term_base: TermBase, containing: str = "", *, staging_id: int | None = None
) -> list[TermEntry]:
    """Return entries in insertion order. `containing` filters displayed text, ignoring case."""
    query = _filter_entries(select(*_ENTRY_COLUMNS), term_base, containing, staging_id)
    return _deserialise_entries(connection.execute(query.order_by(term_entries.c.id)))


def list_sorted_entry_ids(connection: Connection, term_base: TermBase, containing: str) -> list[int]:
    """Return the ids of the entries of `list_entries`, sorted alphabetically by first term."""
    query = _filter_entries(select(term_entries.c.id), term_base, containing, None)
    ids = query.order_by(term_entries.c.folded, term_entries.c.id).subquery().c.id
    # One row, so that a thread takes the GIL only once. An aggregate reads an ordered subquery in its order.
    return list(json.loads(connection.execute(select(func.json_group_array(ids))).scalar_one()))


def get_entries(connection: Connection, entry_ids: Sequence[int]) -> list[TermEntry]:
    """Return the entries with `entry_ids` that still exist, in any order."""
    return _deserialise_entries(connection.execute(select(*_ENTRY_COLUMNS).where(term_entries.c.id.in_(entry_ids))))


def count_entries(connection: Connection, term_base: TermBase) -> int:
    return connection.scalar(_filter_entries(select(func.count()), term_base, "", None)) or 0


def list_project_batches(connection: Connection, project_id: int) -> list[tuple[int, int]]:
    """Return the id and revision of each batch visible to the project, in order of preference.

    This runs before every lookup, so it bypasses SQLAlchemy.
    """
    rows = get_raw_connection(connection).execute(
        "SELECT batch.id, batch.revision FROM term_attachments AS used"
        " JOIN term_bases AS base ON base.id = used.term_base_id"
        " JOIN term_batches AS batch ON batch.term_base_id = base.id"
        " WHERE used.project_id = ?"
        " AND coalesce(used.staging_id, base.staging_id, batch.staging_id) IS NULL"
        " ORDER BY used.position, batch.id",
        (project_id,),
    )
    return rows.fetchall()


def list_batch_entries(connection: Connection, batch_id: int) -> list[TermEntry]:
    return _deserialise_entries(connection.execute(select(*_ENTRY_COLUMNS).where(term_entries.c.batch_id == batch_id)))


def _filter_entries(
    query: Select[*tuple[Any, ...]], term_base: TermBase, containing: str, staging_id: int | None
) -> Select[*tuple[Any, ...]]:
    query = query.join_from(term_batches, term_entries, term_entries.c.batch_id == term_batches.c.id).where(
        term_batches.c.term_base_id == term_base.id, is_visible(term_batches, staging_id)
    )
    substring = containing.strip().casefold()
    return query.where(func.instr(term_entries.c.folded, substring) > 0) if substring else query


def _increment_revisions(connection: Connection, entry_ids: Sequence[int]) -> None:
    batch_ids = select(term_entries.c.batch_id).where(term_entries.c.id.in_(entry_ids))
    connection.execute(
        update(term_batches).where(term_batches.c.id.in_(batch_ids)).values(revision=term_batches.c.revision + 1)
    )


def _to_row(entry: TermEntry) -> dict[str, object]:
    texts = [*(term.text for term in entry.terms), entry.note, *(t.note for t in entry.terms)]
    texts += [detail.value for detail in iter_visible_details(entry.all_details)]
    return {
        "terms": _to_json([(*term[:4], *term.details) for term in entry.terms]),
        "details": _to_json(entry.details) if entry.details else "",
        "note": entry.note,
        "keep": entry.keep,
        "folded": "\n".join(filter(None, texts)).casefold(),
    }


def _to_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _deserialise_entries(result: Iterable[Sequence[Any]]) -> list[TermEntry]:
    rows = list(result)
    # One call to the decoder for all rows takes a third of the time of one for each.
    decoded = json.loads(f"[{','.join([row[0] for row in rows])}]")
    return [
        TermEntry(
            tuple(
                [
                    Term(t[0], t[1], _STATUSES[t[2]], t[3], _deserialise_details(t[4:]) if len(t) > 4 else ())
                    for t in terms
                ]
            ),
            note,
            keep,
            id_,
            _deserialise_details(json.loads(details)) if details else (),
        )
        for terms, (_, note, keep, id_, details) in zip(decoded, rows, strict=True)
    ]


def _deserialise_details(decoded: Sequence[Any]) -> tuple[TermDetail, ...]:
    return tuple(
        [
            TermDetail(
                element,
                category,
                value,
                tuple(map(tuple, attributes)) if attributes else (),
                _deserialise_details(members) if members else (),
                language,
            )
            for element, category, value, attributes, members, language in decoded
        ]
    )


def _check_name(connection: Connection, name: str, staging_id: int | None) -> None:
    if not name.strip():
        raise CaesuraError("A termbase needs a name.")
    if find_term_base(connection, name, staging_id):
        raise CaesuraError(f"There is already a termbase named “{name}”.")
