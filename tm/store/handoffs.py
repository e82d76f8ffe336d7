"""Queries on what was sent to colleagues and reviewers."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import batched
from typing import Any

from sqlalchemy import insert, select

from tm.records.segment import Status
from tm.store.database import Connection, Store, get_raw_connection
from tm.store.schema.handoffs import handoffs
from tm.store.staging import is_visible
from tm.text.tagged import TaggedText

_INSERT_BATCH_SIZE = 5000
_COLUMNS = "number, segment_id, target, status, tags, comments"


@dataclass(frozen=True, slots=True)
class SentSegment:
    """A segment's state at the time of the handoff."""

    number: int
    segment_id: int
    target: TaggedText
    status: Status
    tags: tuple[int, ...]  # The ids of the source's codes.
    comments: tuple[str, ...]  # A digest of each.


def add_handoff(store: Store, project_id: int, reference: str, sent: Sequence[SentSegment], staging_id: int) -> None:
    row = {"project_id": project_id, "reference": reference, "staging_id": staging_id}
    with store.begin_write() as connection:
        handoff_id = connection.execute(insert(handoffs), row).lastrowid
    for batch in batched(sent, _INSERT_BATCH_SIZE, strict=False):
        rows = [(handoff_id, *_to_row(segment)) for segment in batch]
        with store.begin_write() as connection:
            get_raw_connection(connection).executemany(
                f"INSERT INTO sent_segments (sending_id, {_COLUMNS}) VALUES (?{', ?' * 6})", rows
            )


def find_handoff_project_id(connection: Connection, reference: str) -> int | None:
    """Return the id of the project that created the handoff `reference`, or None."""
    query = select(handoffs.c.project_id).where(handoffs.c.reference == reference)
    project_id: int | None = connection.scalar(query.where(is_visible(handoffs)))
    return project_id


def load_sent_segments(connection: Connection, reference: str) -> dict[int, SentSegment]:
    """Return the segments of the handoff `reference`, by their number at that time."""
    rows = get_raw_connection(connection).execute(
        f"SELECT {_COLUMNS} FROM sent_segments WHERE sending_id = (SELECT id FROM sendings WHERE reference = ?)",
        (reference,),
    )
    return {row[0]: _from_row(row) for row in rows}


def _to_row(sent: SentSegment) -> tuple[Any, ...]:
    tags, comments = " ".join(map(str, sent.tags)), " ".join(sent.comments)
    return sent.number, sent.segment_id, sent.target.pack(), sent.status.value, tags, comments


def _from_row(row: Any) -> SentSegment:
    number, segment_id, target, status, tags, comments = row
    lists = tuple(map(int, tags.split())), tuple(comments.split())
    return SentSegment(number, segment_id, TaggedText.unpack(target), Status(status), *lists)
