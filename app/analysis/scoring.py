"""The best memory score of each segment of an analysis. A large project uses several cores."""

from collections.abc import Callable, Generator, Hashable, Sequence
from contextlib import closing
from itertools import batched
from typing import Self, override

from app.editing.segment_cache import get_source_key
from app.tasks.parallel import map_parallel
from tm.records.memory import Attachment, SegmentContext
from tm.records.segment import Segment
from tm.search.matcher import Matcher, Query
from tm.store.database import Store
from tm.text.languages import LanguagePair

MIN_SCORE = 50

_BATCH_SIZE = 200


class _ScoreLookup:
    """A picklable function from queries to their best scores."""

    def __init__(
        self, store: Store, attachments: Sequence[Attachment], languages: LanguagePair, excluded_project_id: int | None
    ) -> None:
        self._arguments = store, attachments, languages, excluded_project_id
        self._matcher = Matcher(store, attachments, languages, excluded_project_id=excluded_project_id)
        self.close = self._matcher.close

    @override
    def __reduce__(self) -> tuple[Callable[..., Self], tuple[object, ...]]:
        return type(self), self._arguments

    def __call__(self, queries: Sequence[Query]) -> list[int]:
        sources, contexts = [source for source, _ in queries], [context for _, context in queries]
        return self._matcher.find_best_scores(sources, contexts, MIN_SCORE)


def score_segments(
    store: Store,
    attachments: Sequence[Attachment],
    languages: LanguagePair,
    pending: Sequence[tuple[Segment, SegmentContext]],
    excluded_project_id: int | None = None,
) -> Generator[tuple[Segment, int, bool]]:
    """Yield each segment in `pending`, its best memory score, and whether its source occurred earlier."""
    queries = [(segment.source, context) for segment, context in pending]
    index_by_key: dict[Hashable, int] = {}
    # For each segment, the index of the first one with the same source.
    first_indexes = [index_by_key.setdefault(get_source_key(s), index) for index, (s, _) in enumerate(pending)]
    batches = list(batched(range(len(pending)), _BATCH_SIZE, strict=False))
    new_indexes = [[index for index in batch if first_indexes[index] == index] for batch in batches]
    scores: dict[int, int] = {}
    with (
        closing(_ScoreLookup(store, attachments, languages, excluded_project_id)) as lookup,
        closing(map_parallel(lookup, [[queries[index] for index in indexes] for indexes in new_indexes])) as results,
    ):
        for batch, indexes, new_scores in zip(batches, new_indexes, results, strict=True):
            scores.update(zip(indexes, new_scores, strict=True))
            # Only context can change a repetition's score, and that requires an exact match.
            repeated = [index for index in batch if index not in scores and scores[first_indexes[index]] >= 100]
            scores.update(zip(repeated, lookup([queries[index] for index in repeated]), strict=True))
            for index in batch:
                first_index = first_indexes[index]
                yield pending[index][0], scores.get(index, scores[first_index]), first_index != index
