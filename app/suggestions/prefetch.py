"""The next segment's prefetched matches, and whether the memories would still give them."""

from contextlib import suppress
from typing import NamedTuple

from app.suggestions.providers import MtQuery
from tm.errors import StoreError
from tm.records.memory import Attachment, SegmentContext
from tm.records.project import ProjectSettings
from tm.records.segment import Segment
from tm.store.database import Connection, Store
lazy from tm.search.score import compute_score
lazy from tm.store import chunks
lazy from tm.store.memories import list_attachments
lazy from tm.store.units import get_units

_MAX_CHANGED_UNITS = 10  # Scoring more on the GUI thread would take longer than a new lookup.


class LookupArguments(NamedTuple):
    """The arguments of `MatchProvider.build_query`."""

    segment: Segment
    context: SegmentContext
    min_score: int
    settings: ProjectSettings


class MemoryVersion(NamedTuple):
    attachment: Attachment
    chunk_ids: list[int]
    last_change_id: int


class PrefetchCache:
    """Holds one result. It is checked against the store, so the changes of every process invalidate it."""

    def __init__(self, store: Store, project_id: int) -> None:
        self._store, self._project_id = store, project_id
        self._versions: list[MemoryVersion] = []  # From before the cached lookup.
        self._entry: tuple[LookupArguments, MtQuery] | None = None

    def begin_lookup(self) -> None:
        """Discard the result and record the memories' versions. Call it before submitting the lookup."""
        self.clear()
        with suppress(StoreError), self._store.begin_read() as connection:  # Older versions are only stricter.
            self._versions, _ = self._read_changes(connection)

    def put(self, arguments: LookupArguments, query: MtQuery) -> None:
        self._entry = arguments, query

    def clear(self) -> None:
        self._entry = None

    def get_valid_query(self, arguments: LookupArguments) -> MtQuery | None:
        """Return the result for `arguments` if a new lookup would find the same units with the same scores.

        Its repair, tag placement and fragments may still lack the word alignment of the latest units.
        """
        if self._entry is None or self._entry[0] != arguments:
            return None
        query = self._entry[1]
        with suppress(StoreError), self._store.begin_read() as connection:
            if self._has_same_matches(connection, query, arguments.min_score):
                return query
        return None

    def _has_same_matches(self, connection: Connection, query: MtQuery, min_score: int) -> bool:
        versions, changed_ids = self._read_changes(connection)
        if [v[:2] for v in versions] != [v[:2] for v in self._versions] or len(changed_ids) > _MAX_CHANGED_UNITS:
            return False
        matched_units = [suggestion.match.unit for suggestion in query.matches if suggestion.match]
        if get_units(connection, [unit.id for unit in matched_units]) != matched_units:
            return False
        # Penalties only lower a score, so this is an upper bound for any variant in any direction.
        source, language = query.segment.source, query.segment.languages.source
        variants = [*unit.variants for unit in get_units(connection, changed_ids)]
        return all(compute_score(source, variant.text, language) < min_score for variant in variants)

    def _read_changes(self, connection: Connection) -> tuple[list[MemoryVersion], list[int]]:
        """Return the attached memories' versions, and the ids of the units changed since `_versions`."""
        last_change_ids = {version.attachment.memory.id: version.last_change_id for version in self._versions}
        versions, changed_ids = [], []
        for attachment in list_attachments(connection, self._project_id):
            memory_id = attachment.memory.id
            last_change_id, unit_ids = chunks.list_changes(connection, memory_id, last_change_ids.get(memory_id, 0))
            versions.append(MemoryVersion(attachment, chunks.list_chunk_ids(connection, memory_id), last_change_id))
            changed_ids += unit_ids
        return versions, changed_ids
