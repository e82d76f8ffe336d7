"""Serves a study's frozen suggestions without calling an MT engine."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, override

from app.editing import prefill
from app.research.studies.package import StudyItem
from app.suggestions.controller import MtState, SuggestionController, SuggestionList
from app.suggestions.providers import MAX_MATCHES, MtQuery
from tm.records.memory import Attachment, SegmentContext
from tm.records.segment import Origin, Provenance, Segment
from tm.records.suggestion import Suggestion
from tm.search.matcher import Matcher
from tm.store.memories import list_attachments


class FrozenSuggestionController(SuggestionController):
    """Responds synchronously, so that no item's time includes waiting for a suggestion."""

    def __init__(self, items: Sequence[StudyItem], *arguments: Any) -> None:
        """`items` are those of the open text. The other `arguments` are passed to `SuggestionController`."""
        super().__init__(*arguments)
        self._items = items

    @override
    def enter_segment(self, prefetch_ids: Sequence[int]) -> None:
        session, segment = self._session, self._session.current
        if segment is None:
            return
        context = session.cache.get_context(segment.id)
        item = self._items[segment.anchor.position]
        frozen = item.list_suggestions()
        live_matches = self._find_live_matches(segment, context)
        best_score = prefill.get_best_score(live_matches)
        live_first = best_score >= session.settings.mt_threshold and best_score > prefill.get_best_score(frozen)
        suggestions = tuple(live_matches + frozen if live_first else frozen + live_matches)
        shown = SuggestionList(
            MtQuery(segment, context, suggestions), suggestions, MtState.NOT_ASKED, None, item.fragments
        )
        can_prefill = (frozen or live_first) and self._can_prefill(segment)
        self.suggestion_list = None  # Each visit logs its suggestions, even if they are unchanged.
        self._present_suggestions(shown, suggestions[0] if can_prefill else None)

    @override
    def request_mt(self) -> None:
        """Do nothing: a study has no MT engine."""

    @cached_property
    def _writable_attachments(self) -> list[Attachment]:
        """The memory of this text's confirmed units, if the condition has that aid."""
        with self._session.store.begin_read() as connection:
            return [a for a in list_attachments(connection, self._session.project.id) if a.writable]

    def _find_live_matches(self, segment: Segment, context: SegmentContext) -> list[Suggestion]:
        if not self._writable_attachments:
            return []
        matcher = Matcher(self._session.store, self._writable_attachments, segment.languages)
        matches = matcher.find_matches(segment.source, context, self._session.settings.minimum_match, MAX_MATCHES)
        return [Suggestion(m.target, Provenance(Origin.TM, m.score, m.memory.name), m.source) for m in matches]
