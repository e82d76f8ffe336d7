"""The sentence splitting of a project's imports, which keeps a passage whole if a memory has an exact match."""

from pathlib import Path
from typing import Self, override

from tm.records.segment import Segment
from tm.text.languages import LanguagePair
lazy from app.formats.segmenter import SegmentationConfig
lazy from tm.search.matcher import Matcher
lazy from tm.store import memories
lazy from tm.store.database import Store


def create_segmentation(
    store: Store, project_id: int, srx: bytes | None, staging_id: int | None = None
) -> SegmentationConfig:
    """Return a picklable configuration that searches the memories attached to the project."""
    return SegmentationConfig(srx, _ExactMatchFinder(store.path, project_id, staging_id, store).has_exact_match)


class _ExactMatchFinder:
    """An unpickled copy opens the store, and imports its slow modules, only if a passage has several sentences."""

    def __init__(self, store_path: Path, project_id: int, staging_id: int | None, store: Store | None = None) -> None:
        self._store_path, self._project_id, self._staging_id, self._store = store_path, project_id, staging_id, store
        self._matchers: dict[LanguagePair, Matcher] = {}

    @override
    def __reduce__(self) -> tuple[type[Self], tuple[Path, int, int | None]]:
        return type(self), (self._store_path, self._project_id, self._staging_id)

    def has_exact_match(self, segment: Segment) -> bool:
        if (languages := segment.languages) not in self._matchers:
            self._store = self._store or Store.open_existing(self._store_path)
            with self._store.begin_read() as connection:
                attachments = memories.list_attachments(connection, self._project_id, self._staging_id)
            self._matchers[languages] = Matcher(self._store, attachments, languages, self._staging_id)
        return bool(self._matchers[languages].find_matches(segment.source, minimum=100, limit=1))
