"""The TM look-ups and match repairs of a pretranslation, which may run in several processes."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import replace
from typing import NamedTuple, Self, override

from app.editing.prefill import get_best_match, get_best_score, should_request_mt
from app.suggestions.providers import MatchProvider, MtQuery
from app.tasks.parallel import map_parallel
from tm.limits import is_target_too_long
from tm.records.memory import SegmentContext
from tm.records.project import ProjectSettings
from tm.records.segment import Segment
from tm.records.suggestion import Suggestion
from tm.store.database import Store
lazy from app.alignment.aligner import TrainingRequiredError
lazy from app.suggestions.repair.repairer import may_need_repair

type Batch = Sequence[tuple[Segment, SegmentContext]]  # Of one language pair.

_MIN_STORED_MT_SCORE = 75  # A unit marked as MT has the same source text, so it scores at least this.


class LookupResult(NamedTuple):
    """The fields of an `MtQuery` that a look-up adds. They cost far less to pickle than the whole query."""

    matches: Sequence[Suggestion]
    repair: Suggestion | None = None
    needs_engine_repair: bool = False

    def build_query(self, segment: Segment, context: SegmentContext) -> MtQuery:
        return MtQuery(segment, context, self.matches, repair=self.repair, needs_engine_repair=self.needs_engine_repair)


class PrefillLookup:
    """A picklable function from a batch to its results.

    An unpickled copy never trains a word alignment: every process would train the same one, each with its own memory.
    """

    def __init__(self, store: Store, project_id: int, settings: ProjectSettings, may_train: bool = True) -> None:
        self.provider = MatchProvider(store, project_id, build_missing=True)
        self.provider.aligners.may_train = may_train
        self._store, self._project_id, self._settings = store, project_id, settings

    @override
    def __reduce__(self) -> tuple[Callable[..., Self], tuple[object, ...]]:
        return type(self), (self._store, self._project_id, self._settings, False)

    def map_batches(self, batches: Sequence[Batch], has_engine: bool) -> Generator[list[LookupResult]]:
        """Yield the results of each of `batches`, in order."""
        if has_engine:  # An engine takes far longer than the look-ups, and needs the cores itself.
            yield from (self(batch, has_engine) for batch in batches)
            return
        with closing(map_parallel(self._try_lookup, batches)) as all_results:
            for batch, results in zip(batches, all_results, strict=True):
                yield self(batch) if results is None else results

    def _try_lookup(self, batch: Batch) -> list[LookupResult] | None:
        """Return None if this copy may not train an alignment that `batch` needs."""
        try:
            return [*map(_remove_units, self(batch))]
        except TrainingRequiredError:
            return None

    def __call__(self, batch: Batch, has_engine: bool = False) -> list[LookupResult]:
        matches = self._find_matches(batch, has_engine)
        results = [*map(LookupResult, matches)]
        indexes = [
            index for index, suggestions in enumerate(matches) if self._needs_repair(batch[index][0], suggestions)
        ]
        queries = [MtQuery(*batch[index], matches[index]) for index in indexes]
        for index, query in zip(indexes, self.provider.add_batch_aids(queries, self._settings), strict=True):
            results[index] = LookupResult(query.matches, query.repair, query.needs_engine_repair)
        return results

    def _find_matches(self, batch: Batch, has_engine: bool) -> list[list[Suggestion]]:
        """Find each segment's best match, and all of its matches only if the best one is not enough.

        Weaker matches only guide an engine or a repair, and are slow to find.
        """
        settings, find_suggestions = self._settings, self.provider.find_batch_suggestions
        min_score = max(settings.minimum_match, min(settings.mt_threshold, _MIN_STORED_MT_SCORE))
        results = find_suggestions(batch, 100 if has_engine else min_score, limit=1)
        indexes = [
            index
            for index, suggestions in enumerate(results)
            if (suggestions or has_engine) and not self._is_sufficient(batch[index][0], suggestions, has_engine)
        ]
        all_matches = find_suggestions([batch[index] for index in indexes], settings.minimum_match)
        for index, suggestions in zip(indexes, all_matches, strict=True):
            results[index] = suggestions
        return results

    def _is_sufficient(self, segment: Segment, suggestions: Sequence[Suggestion], has_engine: bool) -> bool:
        """Return whether further matches cannot change the prefill, given the memories' best in `suggestions`."""
        if any(is_target_too_long(len(s.target)) or (s.match and s.match.unit.raw_mt) for s in suggestions):
            return False
        if has_engine:
            return get_best_score(suggestions) >= max(100, self._settings.mt_threshold)
        return not (should_request_mt(suggestions, self._settings) or self._needs_repair(segment, suggestions))

    def _needs_repair(self, segment: Segment, suggestions: Sequence[Suggestion]) -> bool:
        if not (self._settings.repair and self._settings.mt_threshold <= get_best_score(suggestions) < 100):
            return False
        best = get_best_match(suggestions)
        return best is not None and may_need_repair(segment.source, best)


def _remove_units(result: LookupResult) -> LookupResult:
    """Only an engine's repair needs the matches' units, and they are slow to pickle."""
    if not result.matches:
        return result
    repair = replace(result.repair, match=None) if result.repair else None
    return LookupResult([replace(suggestion, match=None) for suggestion in result.matches], repair)
