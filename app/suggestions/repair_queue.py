"""Asks the MT worker to patch what terms and memories could not, for the current and the next segments."""

from collections.abc import Callable
from functools import partial

from app.editing.session import EditSession
from app.suggestions.providers import MtProvider, MtQuery
from app.tasks.worker import Worker, WorkerCall, bind_service_call
from tm.records.suggestion import Suggestion

_CACHE_SIZE = 200


class EngineRepairQueue:
    """Submits one call at a time, so that the current segment never waits behind prefetched ones."""

    def __init__(self, session: EditSession, mt_worker: Worker, on_repaired: Callable[[int], None]) -> None:
        """`on_repaired` receives the segment id of each finished repair."""
        self._session, self._mt_worker, self._on_repaired = session, mt_worker, on_repaired
        self._pending: list[MtQuery] = []
        self._active_query: MtQuery | None = None
        # By segment id: the repair without the engine, and the result for it.
        self._results: dict[int, tuple[Suggestion | None, Suggestion | None]] = {}

    def is_waiting(self, query: MtQuery) -> bool:
        """Return whether the engine has yet to improve the repair of `query`."""
        return query.needs_engine_repair and self._results.get(query.segment.id, (None, None))[0] != query.repair

    def get_repair(self, query: MtQuery) -> Suggestion | None:
        """Return the best repair of `query` so far."""
        has_result = query.needs_engine_repair and not self.is_waiting(query)
        return self._results[query.segment.id][1] if has_result else query.repair

    def request_repair(self, query: MtQuery, is_current: bool) -> None:
        self._pending.insert(0 if is_current else len(self._pending), query)
        self._submit_next()

    def clear_pending(self) -> None:
        self._pending.clear()

    def invalidate_cache(self) -> None:
        self._results.clear()
        self._active_query = None

    def _submit_next(self) -> None:
        while self._pending and self._active_query is None:
            query, session = self._pending.pop(0), self._session
            if self.is_waiting(query):
                self._active_query = query
                work = bind_service_call(session.store, session.project.id, MtProvider, MtProvider.repair_match, query)
                # If the worker fails, the repair from terms and memories stands.
                on_error = partial(self._on_failed, query)
                self._mt_worker.submit(WorkerCall(work, partial(self._store_result, query), on_error))

    def _on_failed(self, query: MtQuery, error: Exception) -> None:
        self._store_result(query, query.repair)

    def _store_result(self, query: MtQuery, repair: Suggestion | None) -> None:
        if query is not self._active_query:
            return  # Requested before `invalidate_cache`.
        self._active_query = None
        self._results.pop(query.segment.id, None)
        self._results[query.segment.id] = query.repair, repair
        if len(self._results) > _CACHE_SIZE:
            del self._results[next(iter(self._results))]
        self._on_repaired(query.segment.id)
        self._submit_next()
