"""An open project's segments in memory, loaded as they are needed."""

from collections import Counter
from collections.abc import Hashable, Iterable, Iterator

from app.editing.context import get_context
from tm.records.memory import SegmentContext
from tm.records.segment import Segment, Status
from tm.store.database import Store
from tm.store.repetitions import list_repetition_candidates
from tm.store.segments import get_segments, list_segment_ids

_PAGE_SIZE = 200
SIDE_SEPARATOR = "\0"


class SegmentCache:
    """A loaded segment may be newer than the stored one, so it is never reloaded."""

    def __init__(self, store: Store, project_id: int) -> None:
        self._store, self._project_id = store, project_id
        self._segments: dict[int, Segment] = {}
        self._by_source: dict[Hashable, list[int]] = {}
        self._next_page_start = 0
        self.order: list[int] = []
        self._index_by_id: dict[int, int] = {}
        # These cover the loaded segments only.
        self.search_texts: dict[int, str] = {}  # The folded source and target, joined by `SIDE_SEPARATOR`.
        self.segment_counts: Counter[tuple[Status, bool]] = Counter()  # By status and lock.
        self.word_counts: Counter[tuple[Status, bool]] = Counter()
        self.reload_order()

    def __len__(self) -> int:
        return len(self.order)

    def __contains__(self, segment_id: object) -> bool:
        return segment_id in self._index_by_id

    def __getitem__(self, segment_id: int) -> Segment:
        if segment_id not in self._segments:
            self._load_page(max(self._index_by_id[segment_id] - _PAGE_SIZE // 4, 0))
        return self._segments[segment_id]

    def __iter__(self) -> Iterator[Segment]:
        return iter(self.get_segments(self.order))

    def get_segments(self, ids: Iterable[int]) -> list[Segment]:
        self.load_all()
        return list(map(self._segments.__getitem__, ids))

    @property
    def is_fully_loaded(self) -> bool:
        return len(self._segments) == len(self.order)

    @property
    def unloaded_count(self) -> int:
        return len(self.order) - len(self._segments)

    def get_number(self, segment_id: int) -> int:
        return self._index_by_id[segment_id] + 1

    def get_at(self, index: int) -> Segment:
        return self[self.order[index]]

    def get_context(self, segment_id: int) -> SegmentContext:
        return get_context(self._index_by_id[segment_id], len(self), self.get_at)

    def get_repetition_ids(self, segment: Segment) -> list[int]:
        """Return the ids with the source, tag structure and plural form of `segment`, including its own."""
        if not self.is_fully_loaded:  # Loading 100,000 segments would block a confirmation for over a second.
            with self._store.begin_read() as connection:
                candidate_ids = list_repetition_candidates(connection, self._project_id, segment.source)
            self._load_segments(filter(self.__contains__, candidate_ids))
        return self._by_source[get_source_key(segment)]

    def get_repeated_ids(self) -> set[int]:
        self.load_all()
        return {*ids for ids in self._by_source.values() if len(ids) > 1}

    def load_next_page(self) -> None:
        """Load the next page, which takes a few milliseconds."""
        self._load_page(self._next_page_start)
        self._next_page_start += _PAGE_SIZE

    def load_all(self) -> None:
        if not self.is_fully_loaded:
            self._load_segments(self.order)

    def put(self, segment: Segment) -> None:
        self._update_counts(self[segment.id], -1)
        self._cache_segment(segment)

    def reload_order(self) -> None:
        """Reload `order` after segments were added or retired in the store."""
        with self._store.begin_read() as connection:
            self.order = list_segment_ids(connection, self._project_id)
        self._index_by_id = dict(zip(self.order, range(len(self.order)), strict=True))
        self._next_page_start = 0
        for retired_id in [id_ for id_ in self._segments if id_ not in self._index_by_id]:
            segment = self._segments.pop(retired_id)
            self._update_counts(segment, -1)
            self._by_source[get_source_key(segment)].remove(retired_id)
            del self.search_texts[retired_id]

    def clear_incrementally(self) -> Iterator[None]:
        """Clear the cache as an idle task, since freeing all segments at once is slow."""
        tables = self._segments, self._by_source, self.search_texts
        self._segments, self._by_source, self.search_texts = {}, {}, {}
        self.order, self._index_by_id = [], {}
        for table in tables:
            while table:
                for _ in range(min(len(table), 10 * _PAGE_SIZE)):
                    table.popitem()
                yield

    def _load_page(self, start: int) -> None:
        self._load_segments(self.order[start : start + _PAGE_SIZE])

    def _load_segments(self, ids: Iterable[int]) -> None:
        missing = [id_ for id_ in ids if id_ not in self._segments]
        if missing:
            with self._store.begin_read() as connection:
                loaded = get_segments(connection, missing)
            for segment in loaded:
                self._by_source.setdefault(get_source_key(segment), []).append(segment.id)
                self._cache_segment(segment)

    def _cache_segment(self, segment: Segment) -> None:
        self._segments[segment.id] = segment
        source, target = fold_search_text(segment.source.plain), fold_search_text(segment.target.plain)
        self.search_texts[segment.id] = f"{source}{SIDE_SEPARATOR}{target}"
        self._update_counts(segment, 1)

    def _update_counts(self, segment: Segment, sign: int) -> None:
        state = segment.status, segment.locked
        self.segment_counts[state] += sign
        self.word_counts[state] += sign * segment.words


def fold_search_text(text: str) -> str:
    """Return `text` case-folded and without `SIDE_SEPARATOR`."""
    return text.casefold().replace(SIDE_SEPARATOR, "\ufffd")


def get_source_key(segment: Segment) -> Hashable:
    source, languages = segment.source, segment.languages
    return source.plain, source.structure, languages.source, languages.target, segment.plural_form
