"""Suggestions for the current segment: queries the workers, prefetches, and prefills."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import partial
from random import Random

from app.editing.context import list_confirmed_neighbours
from app.editing.session import EditSession
from app.suggestions.calibration import MIN_CALIBRATION_MATCH, CalibrationArm, CalibrationSettings, draw_arm
from app.suggestions.duplicates import merge_identical
from app.suggestions.mt_requests import MtRequests, keep_shown_order
from app.suggestions.prefetch import LookupArguments, PrefetchCache
from app.suggestions.providers import MatchProvider, MtQuery, MtResult
from app.suggestions.repair_queue import EngineRepairQueue
from app.suggestions.staleness import ConfirmationTracker, describe_edit
from app.tasks.worker import Worker, WorkerCall, bind_service_call
from tm.records.event import EventKind
from tm.records.project import Prefill
from tm.records.segment import Origin, Segment
from tm.records.suggestion import Fragment, Suggestion
from tm.store.settings import load_settings, save_settings
lazy from app.editing import prefill


class MtState(Enum):
    """The state of a segment's MT request."""

    NOT_ASKED = auto()
    WAITING = auto()
    ANSWERED = auto()
    NO_ENGINE = auto()


@dataclass(frozen=True, slots=True)
class SuggestionList:
    query: MtQuery
    suggestions: tuple[Suggestion, ...]  # MT comes last, so a late reply renumbers nothing.
    mt_state: MtState
    arm: CalibrationArm | None = None
    fragments: tuple[Fragment, ...] = ()


class SuggestionController:
    def __init__(
        self,
        session: EditSession,
        lookup_worker: Worker,
        mt_worker: Worker,
        show_suggestions: Callable[[SuggestionList], None],
        show_error: Callable[[str], None],
        create_worker: Callable[[], Worker] | None = None,
    ) -> None:
        """`create_worker` returns the worker for a service. Without it, services share `mt_worker`."""
        self._session, self._lookup_worker = session, lookup_worker
        self._show_suggestions, self._show_error = show_suggestions, show_error
        self.suggestion_list: SuggestionList | None = None  # Set once the matches arrive.
        self._prefetch_ids: Sequence[int] = ()
        self._prefetch_cache = PrefetchCache(session.store, session.project.id)
        self._is_provisional = False  # `suggestion_list` is prefetched, and the segment's own lookup is pending.
        self._mt_requested = False
        self._mt_requests = MtRequests(
            session, mt_worker, create_worker or (lambda: mt_worker), self._prepare_mt_query, self._on_translated
        )
        self._confirmations = ConfirmationTracker(session.cache)
        self._reported_errors: set[str] = set()
        self._arms: dict[int, CalibrationArm | None] = {}
        self._rng = Random()
        self._repairs = EngineRepairQueue(session, mt_worker, self._republish_suggestions)
        self.invalidate_cache()

    def enter_segment(self, prefetch_ids: Sequence[int]) -> None:
        """Look up the current segment, then prefetch the segments in `prefetch_ids`."""
        self.suggestion_list, self._prefetch_ids, self._mt_requested = None, prefetch_ids, False
        self._mt_requests.clear_pending()
        self._discard_stale_results()
        self._repairs.clear_pending()
        if segment := self._session.current:
            self._confirmations.track_segment(segment)
            self._request_matches(self._build_arguments(segment), self._on_looked_up)

    def show_prefetched(self) -> None:
        """After `enter_segment`, show the prefetched matches, unless a change to the memories may affect them."""
        segment = self._session.current
        if segment is None or self.suggestion_list:
            return
        if query := self._prefetch_cache.get_valid_query(self._build_arguments(segment)):
            self._is_provisional = True
            self._on_matches_found(query)

    def invalidate_cache(self) -> None:
        """Discard cached results after memories, terms, engines or settings have changed."""
        self._prefetch_cache.clear()
        self._mt_requests.invalidate_cache()
        self._repairs.invalidate_cache()
        self._retry_engines()
        with self._session.store.begin_read() as connection:
            self._calibration = load_settings(connection, CalibrationSettings, self._session.project.id)

    def request_mt(self) -> None:
        """Request MT for the current segment, regardless of its matches."""
        self._mt_requested = True
        if self.suggestion_list:
            segment_id = self.suggestion_list.query.segment.id
            self._arms[segment_id] = None
            self._mt_requests.discard_results()
            self._retry_engines()
            self._session.record_event(EventKind.LOOKUP, detail={"tool": "mt"})
            self._on_matches_found(self.suggestion_list.query)

    def _discard_stale_results(self) -> None:
        """Discard the adapted MT that an edit confirmed since the last call may change."""
        edits = [
            describe_edit(segment, self._mt_requests.list_main_suggestions(segment.id))
            for segment in self._confirmations.iter_new_edits()
        ]
        self._mt_requests.discard_results(edits)

    def _build_arguments(self, segment: Segment, with_fragments: bool = True) -> LookupArguments:
        session = self._session
        minimum = MIN_CALIBRATION_MATCH if self._calibration.remaining else session.settings.minimum_match
        settings = session.settings if with_fragments else replace(session.settings, fragments=False)
        return LookupArguments(segment, session.cache.get_context(segment.id), minimum, settings)

    def _request_matches(self, arguments: LookupArguments, on_done: Callable[[MtQuery], None]) -> None:
        session = self._session
        work = bind_service_call(
            session.store, session.project.id, MatchProvider, MatchProvider.build_query, *arguments
        )
        self._lookup_worker.submit(WorkerCall(work, on_done, self._on_lookup_failed, topic=self))

    def _on_looked_up(self, query: MtQuery) -> None:
        self._is_provisional = False
        self._on_matches_found(query)

    def _on_matches_found(self, query: MtQuery) -> None:
        segment = self._session.current
        if segment is None or segment.id != query.segment.id:
            return
        self._draw_arm(segment, query)
        if self._needs_mt(query, self._mt_requested):
            self._mt_requests.request_translation(query, is_current=True)
        self._repairs.request_repair(query, is_current=True)
        self._publish_suggestions(query)
        if not self._is_provisional:  # A prefetch would supersede the pending lookup.
            self._prefetch_segments(self._prefetch_ids)

    def _prefetch_segments(self, ids: Sequence[int]) -> None:
        """Look up the next segment for `show_prefetched`, and request MT for all of `ids`."""
        cache, next_ids = self._session.cache, self._prefetch_ids[:1]
        ids = [i for i in ids if i in cache and (i in next_ids or not self._mt_requests.is_complete(i))]
        if not ids:
            return
        if is_next := ids[0] in next_ids:
            self._prefetch_cache.begin_lookup()
        arguments = self._build_arguments(cache[ids[0]], with_fragments=is_next)

        def on_prefetched(query: MtQuery) -> None:
            if is_next:
                self._prefetch_cache.put(arguments, query)
            if self._calibration.remaining or self._needs_mt(query, False):
                self._mt_requests.request_translation(query, is_current=False)
            if not prefill.should_request_mt(query.matches, self._session.settings):
                self._repairs.request_repair(query, is_current=False)
            self._prefetch_segments(ids[1:])

        self._request_matches(arguments, on_prefetched)

    def _needs_mt(self, query: MtQuery, mt_requested: bool) -> bool:
        segment, settings = query.segment, self._session.settings
        if arm := self._arms.get(segment.id):
            return arm is CalibrationArm.MT
        hidden = segment.is_protected or settings.prefill is Prefill.HIDE_MT
        return mt_requested or (not hidden and prefill.should_request_mt(query.matches, settings))

    def _prepare_mt_query(self, query: MtQuery) -> MtQuery:
        cache, segment_id = self._session.cache, query.segment.id
        if self._calibration.remaining or self._arms.get(segment_id):
            return replace(query, is_plain=True)
        if segment_id not in cache:  # It was split or merged while queued.
            return query
        neighbours = list_confirmed_neighbours(cache.get_number(segment_id) - 1, len(cache), cache.get_at)
        return replace(query, neighbours=neighbours)

    def _retry_engines(self) -> None:
        if self._reported_errors:
            self._reported_errors.clear()
            self._mt_requests.reset_backoff(self._on_lookup_failed)

    def _on_translated(self, segment_id: int, mt_result: MtResult) -> None:
        for message in mt_result.problems:
            self._show_error_once(message)
        self._republish_suggestions(segment_id)

    def _republish_suggestions(self, segment_id: int) -> None:
        current = self._session.current
        if self.suggestion_list and current and self.suggestion_list.query.segment.id == current.id == segment_id:
            self._publish_suggestions(self.suggestion_list.query)

    def _publish_suggestions(self, query: MtQuery) -> None:
        arm, matches = self._arms.get(query.segment.id), query.substitute_repair(self._repairs.get_repair(query))
        state, mt_suggestions, leading_suggestions = self._get_mt_state(query)
        if arm:
            matches = matches if arm is CalibrationArm.MATCH else ()
        if arm or (self._session.settings.prefill is Prefill.HIDE_MT and not self._mt_requested):
            matches = tuple(s for s in matches if s.provenance.origin is not Origin.MT)
        is_waiting = state is MtState.WAITING and not leading_suggestions
        suggestion = None if is_waiting else self._select_prefill(matches, leading_suggestions, arm)
        if suggestion and suggestion.provenance.origin is Origin.TM:
            # A target is filled only once, so a fuzzy match waits for the patches of the latest units and the engine.
            may_change = self._is_provisional and (suggestion.provenance.match or 0) < 100
            suggestion = None if may_change or self._repairs.is_waiting(query) else suggestion
        mt_suggestions = keep_shown_order(
            mt_suggestions, self.suggestion_list.suggestions if self.suggestion_list else ()
        )
        suggestions, fragments = merge_identical(matches + mt_suggestions), () if arm else query.fragments
        self._present_suggestions(SuggestionList(query, suggestions, state, arm, fragments), suggestion)

    def _present_suggestions(self, shown: SuggestionList, prefill_suggestion: Suggestion | None) -> None:
        """Log `shown` if it has changed, apply `prefill_suggestion`, then display `shown`."""
        previous, self.suggestion_list = self.suggestion_list, shown
        if previous is None or (previous.suggestions, previous.fragments) != (shown.suggestions, shown.fragments):
            details = [s.detail | {"target": str(s.target)} for s in shown.suggestions]
            detail = {"suggestions": details, "best_match": prefill.get_best_score(shown.query.matches) or None}
            calibration = {"calibration": shown.arm.value} if shown.arm else {}
            fragments = {"fragments": [fragment.detail for fragment in shown.fragments]} if shown.fragments else {}
            self._session.record_event(EventKind.SHOWN, detail=detail | calibration | fragments)
        if prefill_suggestion:
            self._session.apply_suggestion(prefill_suggestion)
        self._show_suggestions(shown)

    def _get_mt_state(self, query: MtQuery) -> tuple[MtState, tuple[Suggestion, ...], tuple[Suggestion, ...]]:
        """Return the state, the MT suggestions so far, and those of them that no pending engine precedes."""
        if not self._needs_mt(query, self._mt_requested):
            return MtState.NOT_ASKED, (), ()
        progress = self._mt_requests.get_progress(query)
        final_state = MtState.ANSWERED if progress.has_engine or progress.suggestions else MtState.NO_ENGINE
        return (
            MtState.WAITING if progress.is_pending else final_state,
            progress.suggestions,
            progress.leading_suggestions,
        )

    def _select_prefill(
        self, matches: Sequence[Suggestion], mt_suggestions: Sequence[Suggestion], arm: CalibrationArm | None
    ) -> Suggestion | None:
        segment = self._session.current
        if segment is None or not self._can_prefill(segment):
            return None
        if arm is CalibrationArm.MATCH:
            return prefill.get_best_match(matches)
        return prefill.select_prefill(segment, matches, mt_suggestions, self._session.settings)

    def _can_prefill(self, segment: Segment) -> bool:
        session = self._session
        cleared = segment.edited or segment.id in session.declined_ids or session.is_composing
        return prefill.can_prefill(segment) and not cleared and session.settings.prefill is not Prefill.SHOW

    def _draw_arm(self, segment: Segment, query: MtQuery) -> None:
        remaining = self._calibration.remaining
        if not remaining or segment.id in self._arms or not self._can_prefill(segment):
            return
        self._arms[segment.id] = draw_arm(prefill.get_best_score(query.matches), self._rng)
        if self._arms[segment.id]:
            self._calibration = replace(self._calibration, remaining=remaining - 1)
            self._session.enqueue_write(
                partial(save_settings, group=self._calibration, project_id=self._session.project.id)
            )

    def _on_lookup_failed(self, error: Exception) -> None:
        self._show_error_once(f"Matches could not be looked up. {error}")

    def _show_error_once(self, message: str) -> None:
        if message not in self._reported_errors:
            self._reported_errors.add(message)
            self._show_error(message)
