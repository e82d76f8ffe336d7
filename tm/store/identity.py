"""Recognising the same row in another copy of a store.

Row ids alone do not suffice: after a restore, the store allocates ids that later backups already
use for other rows. So each backup and each restore starts an epoch with a random token, and a row
is identified by its id and the token of the epoch that allocated it. Rows from format 1 have no
epoch, and are compared by digests of the values that edits leave unchanged.
"""

import hashlib
import json
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

IN_JSON_ARRAY = "IN (SELECT value FROM json_each(?))"

_FIRST_SEGMENT = "segments ON segments.id = (SELECT min(id) FROM segments WHERE document_id = documents.id)"
# For each table, a query with one or more rows per id. `key` is the id; the rest is digested.
_FINGERPRINT_QUERIES = {
    "projects": f"SELECT project_id AS key, segments.id, source FROM documents JOIN {_FIRST_SEGMENT}",
    "documents": f"SELECT documents.id AS key, segments.id, source FROM documents JOIN {_FIRST_SEGMENT}",
    "recordings": "SELECT id AS key, uuid FROM recordings",
    "gaze_streams": "SELECT id AS key, uuid FROM gaze_streams",
    "memories": "SELECT memory_id AS key, id, file, time FROM batches",
    "batches": "SELECT id AS key, memory_id, file, time FROM batches",
    "units": "SELECT units.id AS key, batches.file, time, created, segment_id"
    " FROM units JOIN batches ON batches.id = batch_id",
    "bitexts": "SELECT id AS key, memory_id, source_name, target_name FROM bitexts",
    "term_bases": "SELECT term_base_id AS key, term_entries.id, terms FROM term_entries"
    " JOIN term_batches ON term_batches.id = batch_id WHERE term_entries.id IN"
    " (SELECT id FROM term_entries WHERE batch_id = term_batches.id ORDER BY id LIMIT 20)",
    "term_entries": "SELECT term_entries.id AS key, batch_id, json_extract(value, '$[1]')"
    " FROM term_entries, json_each(terms)",
    "rule_sets": "SELECT rule_set_id AS key, id, fields FROM rules",
    "rules": "SELECT id AS key, rule_set_id, fields FROM rules",
    "comments": "SELECT id AS key, time, author, text FROM comments",
    "error_marks": "SELECT id AS key, time, reviewer, source FROM error_marks",
    "personal_words": "SELECT id AS key, language, word FROM personal_words",
    "templates": "SELECT id AS key, name FROM templates",
}
_NAMED_TABLES = ("projects", "documents", "memories", "term_bases", "rule_sets")
_TABLES_THAT_REUSE_IDS = ("comments",)


class RowIdentity(NamedTuple):
    """It contains none of the row's text."""

    id: int
    epoch: str  # Empty if unknown.
    name_digest: str  # This and `fingerprints` may be empty if `epoch` is known.
    fingerprints: list[str]

    def matches(self, other: RowIdentity) -> bool:
        if self.epoch or other.epoch:
            return self.epoch == other.epoch
        if self.fingerprints and other.fingerprints:
            return not set(self.fingerprints).isdisjoint(other.fingerprints)
        return self.name_digest == other.name_digest


def identify_rows(
    database: sqlite3.Connection, table: str, ids: Collection[int], with_digests: bool = False
) -> list[RowIdentity]:
    """Return the identity of each of `ids` that exists in `table`.

    A row with an epoch gets digests only if `with_digests` is True.
    """
    epochs = [] if table in _TABLES_THAT_REUSE_IDS else _list_epochs(database)[::-1]
    name_column = "name" if table in _NAMED_TABLES else "''"
    query = f"SELECT id, {name_column} FROM {table} WHERE id {IN_JSON_ARRAY}"
    identities, digested_rows = [], {}
    for row_id, name in database.execute(query, (json.dumps(list(ids)),)):
        token = next((t for t, last_ids in epochs if row_id > last_ids.get(table, 0)), "")
        if token and not with_digests:
            identities.append(RowIdentity(row_id, token, "", []))
        else:
            digested_rows[row_id] = token, name
    if digested_rows:
        fingerprints = defaultdict(list)
        query = f"SELECT * FROM ({_FINGERPRINT_QUERIES[table]}) WHERE key {IN_JSON_ARRAY}"
        for row in database.execute(query, (json.dumps(list(digested_rows)),)):
            fingerprints[row[0]].append(_compute_digest(row))
        identities += [
            RowIdentity(row_id, token, _compute_digest(name), fingerprints[row_id])
            for row_id, (token, name) in digested_rows.items()
        ]
    return identities


def find_rows(database: sqlite3.Connection, table: str, identities: Iterable[RowIdentity]) -> list[int]:
    """Return the ids of the rows in `table` that have one of `identities`."""
    expected = {identity.id: identity for identity in identities}
    candidates = identify_rows(database, table, expected)
    return [candidate.id for candidate in candidates if candidate.matches(expected[candidate.id])]


def filter_by_content(database: sqlite3.Connection, table: str, identities: Iterable[RowIdentity]) -> list[RowIdentity]:
    """Return those of `identities` whose digests match the row with the same id in `table`.

    A plain file copy starts no epoch, so it can allocate the same id and token as the store to another row.
    """
    if not has_table(database, table):
        return []
    expected = {identity.id: identity for identity in identities}
    return [
        expected[row.id]
        for row in identify_rows(database, table, expected, with_digests=True)
        if not set(row.fingerprints).isdisjoint(expected[row.id].fingerprints)
        or (not row.fingerprints and row.name_digest == expected[row.id].name_digest)
    ]


def start_epoch(database: sqlite3.Connection, is_backup: bool) -> None:
    """Give the ids that `database` allocates from now on a new token. Format 1 stays unchanged."""
    if has_table(database, "epochs"):
        database.execute(
            "INSERT INTO epochs (token, sequences, backup_revision) VALUES (hex(randomblob(16)), ?, ?)",
            (json.dumps(_get_sequences(database)), _sum_revisions(database) if is_backup else None),
        )


def is_backup_of(candidate: sqlite3.Connection, store: sqlite3.Connection) -> bool:
    """Return whether `candidate` was copied from `store` and has not been worked in since."""
    if not has_table(candidate, "epochs"):
        return _is_contained_in(candidate, store)
    *earlier_epochs, (_, sequences) = _list_epochs(candidate)
    query = "SELECT backup_revision FROM epochs ORDER BY id DESC"
    return (
        candidate.execute(query).fetchone() == (_sum_revisions(candidate),)
        and sequences == _get_sequences(candidate)
        and earlier_epochs[-1] in _list_epochs(store)
    )


def has_table(database: sqlite3.Connection, table: str) -> bool:
    return bool(database.execute("SELECT 1 FROM sqlite_master WHERE name = ?", (table,)).fetchall())


def _is_contained_in(candidate: sqlite3.Connection, store: sqlite3.Connection) -> bool:
    """Format 1 does not mark backups, so require that `store` has all that `candidate` has."""
    for table in ("projects", "documents", "recordings", "memories", "batches", "term_bases"):
        ids = [row_id for (row_id,) in candidate.execute(f"SELECT id FROM {table}")]
        if len(find_rows(store, table, identify_rows(candidate, table, ids))) < len(ids):
            return False
    last_ids = _get_sequences(store)
    return _sum_revisions(candidate) <= _sum_revisions(store) and all(
        last_id <= last_ids.get(table, 0)
        for table, last_id in _get_sequences(candidate).items()
        if table in _FINGERPRINT_QUERIES
    )


def _list_epochs(database: sqlite3.Connection) -> list[tuple[str, dict[str, int]]]:
    if not has_table(database, "epochs"):
        return []
    rows = database.execute("SELECT token, sequences FROM epochs ORDER BY id")
    return [(token, json.loads(sequences)) for token, sequences in rows]


def _get_sequences(database: sqlite3.Connection) -> dict[str, int]:
    return dict(database.execute("SELECT name, seq FROM sqlite_sequence").fetchall())


def _sum_revisions(database: sqlite3.Connection) -> int:
    return int(database.execute("SELECT total(revision) FROM projects").fetchone()[0])


def _compute_digest(value: object) -> str:
    return hashlib.blake2b(ascii(value).encode(), digest_size=8).hexdigest()
