"""Queries on stored document alignments."""

from collections.abc import Collection, Sequence
from itertools import batched
from typing import Any, NamedTuple

from sqlalchemy import delete, func, insert, select, update

from tm.errors import CaesuraError
from tm.records.bitext import Alignment
from tm.records.memory import Memory
from tm.store.database import Connection, Store
from tm.store.schema.bitexts import bitext_pages as pages
from tm.store.schema.bitexts import bitexts
from tm.store.schema.memories import memories
from tm.store.staging import erase_rows, is_visible
from tm.text.languages import LanguagePair

_LINKS_PER_PAGE = 64
_PAGES_PER_TRANSACTION = 32


class StoredLink(NamedTuple):
    is_reviewed: bool
    is_uncertain: bool
    data: Any  # A JSON value that the store does not interpret.


class AlignmentConflictError(CaesuraError):
    """The alignment was changed or deleted after it was loaded, so a retry cannot succeed."""


def add_alignment(store: Store, alignment: Alignment, links: Sequence[StoredLink], staging_id: int) -> int:
    """Store `alignment` with `links` in short transactions, and return its id."""
    row = {
        "memory_id": alignment.memory.id,
        "source_name": alignment.source_name,
        "target_name": alignment.target_name,
        "source_language": alignment.languages.source,
        "target_language": alignment.languages.target,
        "comparable": alignment.comparable,
        "revision": 0,
        "import_ids": [],
        "staging_id": staging_id,
    }
    with store.begin_write() as connection:
        alignment_id = connection.execute(insert(bitexts), row).lastrowid
    page_rows = (_to_page_row(alignment_id, *page) for page in enumerate(batched(links, _LINKS_PER_PAGE, strict=False)))
    for batch in batched(page_rows, _PAGES_PER_TRANSACTION, strict=False):
        with store.begin_write() as connection:
            connection.execute(insert(pages), list(batch))
    return alignment_id


def list_alignments(connection: Connection, alignment_id: int | None = None) -> list[Alignment]:
    """Return all alignments in the order of their creation, or only the one with `alignment_id`."""
    counts = [func.sum(pages.c[name]).label(name) for name in ("link_count", "reviewed_count", "uncertain_count")]
    query = (
        select(bitexts, memories.c.name, *counts)
        .join_from(bitexts, memories, bitexts.c.memory_id == memories.c.id)
        .join(pages, pages.c.bitext_id == bitexts.c.id)
        .where(is_visible(bitexts), is_visible(memories))
        .group_by(bitexts.c.id)
        .order_by(bitexts.c.id)
    )
    return [
        Alignment(
            row.id, Memory(row.memory_id, row.name), row.source_name, row.target_name,
            LanguagePair(row.source_language, row.target_language), row.comparable,
            row.revision, tuple(row.import_ids), row.written_revision,
            row.link_count, row.reviewed_count, row.uncertain_count,
        )
        for row in connection.execute(query if alignment_id is None else query.where(bitexts.c.id == alignment_id))
    ]  # fmt: skip


def get_alignment(connection: Connection, alignment_id: int) -> Alignment:
    for alignment in list_alignments(connection, alignment_id):
        return alignment
    raise CaesuraError(f"There is no alignment {alignment_id}.")


def load_links(connection: Connection, alignment_id: int) -> list[StoredLink]:
    query = select(pages.c.links).where(pages.c.bitext_id == alignment_id).order_by(pages.c.number)
    return [StoredLink(*link) for page in connection.scalars(query) for link in page]


def increment_revision(connection: Connection, alignment_id: int, revision: int) -> int:
    """Return the next revision. Raise AlignmentConflictError unless `revision` is the current one."""
    statement = update(bitexts).where(bitexts.c.id == alignment_id, bitexts.c.revision == revision, is_visible(bitexts))
    if not connection.execute(statement.values(revision=revision + 1)).rowcount:
        raise AlignmentConflictError("This alignment was changed or deleted in another window; open it again.")
    return revision + 1


def splice_links(connection: Connection, alignment_id: int, start: int, stop: int, links: Sequence[StoredLink]) -> None:
    """Replace the non-empty range of links from `start` to `stop` with `links`."""
    query = select(pages.c.id, pages.c.link_count).where(pages.c.bitext_id == alignment_id)
    offset = 0
    for page_id, link_count in connection.execute(query.order_by(pages.c.number)).all():
        if link_count and offset < stop and start < offset + link_count:
            statement = delete(pages).where(pages.c.id == page_id).returning(pages.c.number, pages.c.links)
            number, stored = connection.execute(statement).one()
            page = [StoredLink(*link) for link in stored]
            is_last = stop <= offset + link_count
            first = max(start - offset, 0)
            size = len(links) if is_last else link_count - first  # Keeps the pages near their original size.
            page[first : stop - offset], links = links[:size], links[size:]
            # A new id advances the table's sequence, which shows that a copy of the store has been worked in.
            connection.execute(insert(pages), _to_page_row(alignment_id, number, page))
        offset += link_count


def record_write(connection: Connection, alignment: Alignment, import_id: int | None) -> None:
    """Record that the units of `alignment.revision` were added to the memory, as `import_id` if any was new."""
    import_ids = [*alignment.import_ids, *filter(None, [import_id])]
    statement = update(bitexts).where(bitexts.c.id == alignment.id)
    connection.execute(statement.values(import_ids=import_ids, written_revision=alignment.revision))


def erase_alignments(store: Store, alignment_ids: Collection[int]) -> None:
    erase_rows(store, bitexts, bitexts.c.id.in_(alignment_ids))


def _to_page_row(alignment_id: int, number: int, links: Sequence[StoredLink]) -> dict[str, object]:
    return {
        "bitext_id": alignment_id,
        "number": number,
        "link_count": len(links),
        "reviewed_count": sum(link.is_reviewed for link in links),
        "uncertain_count": sum(link.is_uncertain for link in links),
        "links": links,
    }
