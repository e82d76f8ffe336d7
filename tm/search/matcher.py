"""The best matches for a segment in a project's memories: exactly those that a full scan finds."""

from collections.abc import Iterator, Sequence
from functools import partial
from heapq import heapify, heappop, heappush
from itertools import batched
from typing import Any, NamedTuple, Self

from tm.records.memory import Attachment, Match, Memory, Penalty, SegmentContext
from tm.records.packed import PackedUnit
from tm.search.adapt import adapt_target
from tm.search.chunk import Chunk
from tm.search.hashes import Lexicon, Sketch
from tm.search.indexing import compact_index
from tm.search.plural_forms import list_plural_penalties
from tm.search.scan import RecentSketches
from tm.search.score import IDENTICAL, TextProfile, compare_profiles
from tm.search.view import MemoryView, list_variant_pairs
from tm.store.database import Store
from tm.store.unit_reader import UnitReader
from tm.text.languages import LanguagePair
from tm.text.tagged import TaggedText

type Query = tuple[TaggedText, SegmentContext | None]
# A heap item: the negated score or its bound, the memory's order, the negated time and unit id, and after scoring,
# the index of the variant pair and its `RankedMatch`.
type _Candidate = tuple[int, int, int, int, int, Any]

CONTEXT_SCORE = 101

_FIRST_THRESHOLD = 85
_MAX_GROUP_CANDIDATES = 10_000
_QUERIES_PER_SNAPSHOT = 200  # A long read transaction would block WAL truncation.


class RankedMatch(NamedTuple):
    """A match before its unit is unpacked and its target adapted."""

    score: int
    unit_id: int
    unit: PackedUnit
    source: TaggedText
    target: TaggedText
    memory: Memory
    penalties: tuple[Penalty, ...]


class Matcher:
    """Reusable while the attachments are unchanged. Not thread-safe.

    With `staging_id`, it also searches the staged units of that import. It skips the units that were made in the
    project `excluded_project_id`.
    """

    def __init__(
        self,
        store: Store,
        attachments: Sequence[Attachment],
        languages: LanguagePair,
        staging_id: int | None = None,
        excluded_project_id: int | None = None,
    ) -> None:
        compact_index(store, memory_ids=[attachment.memory.id for attachment in attachments])
        self._languages, self._staging_id = languages, staging_id
        self._reader = UnitReader(store, staging_id, excluded_project_id)
        self._lexicon = Lexicon(languages.source)
        recent = partial(RecentSketches, self._lexicon)
        self._views = [MemoryView(attachment, languages.source, Chunk, recent) for attachment in attachments]
        self._views_stale = True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._reader.close()

    def find_matches(
        self, source: TaggedText, context: SegmentContext | None = None, minimum: int = 60, limit: int = 5
    ) -> list[Match]:
        """Return the matches, best first. Ties are ordered by memory, then newest first."""
        return self._build_matches(source, self.rank_matches(source, context, minimum, limit))

    def find_batch_matches(self, queries: Sequence[Query], minimum: int, limit: int) -> list[list[Match]]:
        """Return the result of `find_matches` for each of `queries`, with few transactions."""
        rankings = self.rank_batch_matches(queries, minimum, limit)
        return [self._build_matches(source, ranking) for (source, _), ranking in zip(queries, rankings, strict=True)]

    def rank_matches(
        self, source: TaggedText, context: SegmentContext | None = None, minimum: int = 60, limit: int = 5
    ) -> list[RankedMatch]:
        sketch = self._lexicon.sketch_text(source.plain)
        # Most queries have no candidate, and a snapshot costs as much as a search of the index.
        candidates = self._find_candidates(sketch, context, minimum)
        if not (candidates or self._views_stale or self._reader.has_changes()):
            return []
        with self._reader:
            if self._refresh_views():
                candidates = self._find_candidates(sketch, context, minimum)
            return self._rank_candidates(candidates, source, context, minimum, limit)

    def rank_batch_matches(
        self, queries: Sequence[Query], minimum: int, limit: int, with_mt: bool = True
    ) -> list[list[RankedMatch]]:
        """Each stage runs for many queries in turn, which keeps its code and data in the CPU cache."""
        rankings: list[list[RankedMatch]] = []
        for batch in batched(queries, _QUERIES_PER_SNAPSHOT, strict=False):
            sketches = [self._lexicon.sketch_text(source.plain) for source, _ in batch]
            with self._reader:
                self._refresh_views()
                for group in self._iter_candidate_groups(batch, sketches, minimum):
                    rankings += [
                        self._rank_candidates(queue, *query, minimum, limit, with_mt) for queue, query in group
                    ]
        return rankings

    def find_best_scores(
        self, sources: Sequence[TaggedText], contexts: Sequence[SegmentContext | None] | None = None, minimum: int = 50
    ) -> list[int]:
        """Return the score of each source's best match, or 0 if none reaches `minimum`.

        Units marked as MT are excluded: they never count in a match band.
        """
        queries = list(zip(sources, contexts or [None] * len(sources), strict=True))
        scores = [0] * len(queries)
        # A search at a high minimum reads few postings, and its best match is the best at any minimum.
        for threshold in (_FIRST_THRESHOLD, minimum) if minimum < _FIRST_THRESHOLD else (minimum,):
            indexes = [index for index, score in enumerate(scores) if not score]
            rankings = self.rank_batch_matches([queries[index] for index in indexes], threshold, 1, with_mt=False)
            for index, ranking in zip(indexes, rankings, strict=True):
                scores[index] = ranking[0].score if ranking else 0
        return scores

    def _iter_candidate_groups(
        self, queries: Sequence[Query], sketches: Sequence[Sketch], minimum: int
    ) -> Iterator[list[tuple[list[_Candidate], Query]]]:
        """Yield each of `queries` with its candidates, in groups of limited size."""
        group, candidate_count = [], 0
        for query, sketch in zip(queries, sketches, strict=True):
            candidates = self._find_candidates(sketch, query[1], minimum)
            group.append((candidates, query))
            candidate_count += len(candidates)
            if candidate_count > _MAX_GROUP_CANDIDATES:
                yield group
                group, candidate_count = [], 0
        yield group

    def _build_matches(self, source: TaggedText, ranking: Sequence[RankedMatch]) -> list[Match]:
        return [
            Match(
                match.score,
                match.source,
                adapt_target(source, match.source, match.target, self._languages),
                match.unit.unpack(match.unit_id),
                match.memory,
                match.penalties,
            )
            for match in ranking
        ]

    def _refresh_views(self) -> bool:
        """Load the commits since the last call, and return whether there were any."""
        self._views_stale |= self._reader.poll_changes()
        if not self._views_stale:
            return False
        for view in self._views:
            view.refresh(self._reader, self._staging_id)
        self._views_stale = False
        return True

    def _rank_candidates(
        self,
        queue: list[_Candidate],
        source: TaggedText,
        context: SegmentContext | None,
        minimum: int,
        limit: int,
        with_mt: bool = True,
    ) -> list[RankedMatch]:
        """Pop candidates by score bound, and push each back with its real score.

        A real score at the top of the heap cannot be exceeded by any remaining candidate.
        """
        if not queue:
            return []
        minimum = max(minimum, 1)
        heapify(queue)
        query = TextProfile.from_text(source, self._languages.source)
        best: dict[object, RankedMatch] = {}
        scored_ids: set[int] = set()
        while queue and len(best) < limit:
            _, order, _, negated_id, _, ranked = heappop(queue)
            if ranked:
                # A pair that was confirmed in several segments is returned once.
                pair = (order, ranked.source.plain, str(ranked.target), ranked.source.structure)
                best.setdefault(pair, ranked)
            elif negated_id not in scored_ids:
                scored_ids.add(negated_id)
                matches = self._score_unit(query, context, self._views[order].attachment, -negated_id)
                for index, match in enumerate(matches):
                    if match.score >= minimum and (with_mt or not match.unit.raw_mt):
                        time = match.unit.changed or match.unit.created or 0
                        heappush(queue, (-match.score, order, -time, negated_id, index, match))
        return list(best.values())

    def _find_candidates(self, sketch: Sketch, context: SegmentContext | None, minimum: int) -> list[_Candidate]:
        queue = []
        for order, view in enumerate(self._views):
            penalty = max(view.attachment.penalty, 0)
            min_score = max(minimum, 1) + penalty
            if min_score > (100 if penalty else CONTEXT_SCORE):
                continue
            max_score = CONTEXT_SCORE if context and not penalty else 100
            parts: tuple[Chunk | RecentSketches, ...] = (*view.chunks.values(), view.recent)
            for part in parts:
                for bound, time, unit_id in part.find_score_bounds(sketch, min(min_score, 100)):
                    net_bound = (max_score if bound == 100 else bound) - penalty
                    queue.append((-net_bound, order, -time, -unit_id, -1, None))
        return queue

    def _score_unit(
        self, query: TextProfile, context: SegmentContext | None, attachment: Attachment, unit_id: int
    ) -> list[RankedMatch]:
        unit = self._reader.get_unit(unit_id)
        if unit is None:
            return []
        matches = []
        for first, second, penalties in list_variant_pairs(unit, attachment, self._languages):
            texts = unit.unpack_texts()
            source, target = texts[first], texts[second]
            if not (source and target):
                continue
            if source.parts == query.text.parts:
                score = IDENTICAL
            else:
                score = compare_profiles(query, TextProfile.from_text(source, self._languages.source))
            if context and context.plural_form != unit.plural_form:
                penalties += list_plural_penalties(context.plural_form, unit.plural_form, self._languages.target)
            value = score.value
            for penalty in penalties:
                value -= penalty.points
            if value == 100 and first == 0 and context and unit.context == context:
                value = CONTEXT_SCORE
            penalties = score.penalties + penalties
            matches.append(RankedMatch(value, unit_id, unit, source, target, attachment.memory, penalties))
        return matches
