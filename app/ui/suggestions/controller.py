"""Requests, shows and applies suggestions for the current segment."""

from collections.abc import Callable
from functools import partial
from itertools import islice

from app.editing import commands
from app.editing.marked_spans import list_marked_spans
from app.suggestions.controller import SuggestionController, SuggestionList
from app.ui.core.actions import Action
from app.ui.core.shell import Shell
from app.ui.core.task_runner import WorkerRole
from app.ui.core.view_policy import DockId
from app.ui.editing.completer import Completer
from app.ui.editing.text_box import Highlight, HighlightKind
from app.ui.suggestions.pane import SuggestionsPane, build_details_menu
from app.ui.suggestions.repair_marks import SpanOverlay
from app.ui.suggestions.unit_commands import bind_unit_commands
from tm.errors import CaesuraError
from tm.records.event import ChangeCause, EventKind
from tm.records.segment import Origin, Segment
from tm.records.suggestion import Suggestion
lazy from app.ui.editing.word_completer import WordCompleter
lazy from app.ui.suggestions.fragments import choose_fragment, insert_fragment

_PREFETCH_COUNT = 3
_PREFETCH_SCAN_ROWS = 60  # Rows scanned for unfinished segments to prefetch.


class SuggestionsPaneController:
    def __init__(
        self,
        shell: Shell,
        suggester: Callable[..., SuggestionController] = SuggestionController,
        completer: type[Completer | WordCompleter] = Completer,
    ) -> None:
        self._shell, self._suggester_class = shell, suggester
        self._suggester: SuggestionController | None = None
        self.pane = pane = SuggestionsPane(shell)
        self.completer = completer(shell, lambda: pane.suggestion_list)
        self.overlay = SpanOverlay(shell.grid.target)
        shell.context.segments_changed.connect(self._mark_spans)
        shell.context.view_policy_changed.connect(self._mark_spans)
        shell.docks.add_pane(pane, DockId.SUGGESTIONS, at_side=True)
        shell.context.project_opened.connect(self._on_opened)
        shell.context.project_closed.connect(lambda: pane.show_suggestions(None))
        shell.context.segment_entered.connect(self._on_entered)
        shell.context.resources_changed.connect(self._refresh_suggestions)
        pane.apply_requested.connect(lambda index: shell.notifier.run_guarded(partial(self._apply_suggestion, index)))
        pane.fragment_requested.connect(lambda f: shell.notifier.run_guarded(partial(insert_fragment, shell, f)))
        shell.commands.bind_action(Action.INSERT_FRAGMENT, lambda: choose_fragment(shell, pane.fragments))
        shell.commands.bind_action(Action.TAKE_UNREPAIRED, self._apply_unrepaired)
        for index in range(9):
            shell.commands.bind_action(Action[f"TAKE_{index + 1}"], partial(self._apply_suggestion, index))
        shell.commands.bind_action(Action.TAKE, lambda: self._apply_suggestion(pane.selected_index))
        bind_unit_commands(shell, lambda: self._get_suggestion(pane.selected_index))
        shell.commands.bind_action(Action.INSERT, self._insert_suggestion)
        shell.commands.bind_action(Action.NEXT_SUGGESTION, lambda: pane.select(pane.selected_index + 1))
        shell.commands.bind_action(Action.PREVIOUS_SUGGESTION, lambda: pane.select(pane.selected_index - 1))
        shell.commands.bind_action(Action.ASK_MT, lambda: self._suggester.request_mt() if self._suggester else None)
        shell.commands.bind_action(
            Action.MATCH_DETAILS,
            lambda: build_details_menu(shell.context, pane).popup(pane.mapToGlobal(pane.rect().topLeft())),
        )

    def _on_opened(self) -> None:
        shell = self._shell
        workers = shell.tasks.workers[WorkerRole.LOOKUP], shell.tasks.workers[WorkerRole.MT]
        self._suggester = self._suggester_class(
            shell.context.session,
            *workers,
            self._show_suggestions,
            shell.notifier.show_warning,
            shell.tasks.create_project_worker,
        )

    def _on_entered(self, segment: Segment) -> None:
        session, grid = self._shell.context.session, self._shell.grid
        self.pane.discard_suggestions()
        self._mark_spans()
        start = grid.get_row_index(segment.id) + 1
        next_ids = grid.shown_ids[start : start + _PREFETCH_SCAN_ROWS]
        unfinished_ids = (s for s in next_ids if not session.is_done(session.cache[s]))
        if self._suggester and DockId.SUGGESTIONS in self._shell.context.view_policy.docks:
            self._suggester.enter_segment(list(islice(unfinished_ids, _PREFETCH_COUNT)))
        # Queued: a prefill must follow the other handlers of `segment_entered`. It still precedes the paint.
        self._shell.post(self._show_prefetched)

    def _show_prefetched(self) -> None:
        context = self._shell.context
        if not context.has_project:
            return
        if self._suggester and DockId.SUGGESTIONS in context.view_policy.docks:
            self._suggester.show_prefetched()
            if self.pane.suggestion_list is None:  # The user waits for the lookup, so it must not wait for the paint.
                self._shell.tasks.workers[WorkerRole.LOOKUP].set_paused(False)
        if self.pane.suggestion_list is None:
            self.pane.show_suggestions(None)

    def _refresh_suggestions(self) -> None:
        if self._suggester and self._shell.context.has_project:
            self._suggester.invalidate_cache()
            if segment := self._shell.context.session.current:
                self._on_entered(segment)

    def _show_suggestions(self, suggestion_list: SuggestionList) -> None:
        if DockId.SUGGESTIONS in self._shell.context.view_policy.docks:
            self.pane.show_suggestions(suggestion_list)
            self.completer.refresh_completion()
            self._highlight_low_confidence()
            self._mark_spans()

    def _mark_spans(self) -> None:
        context = self._shell.context
        shown = self.pane.suggestion_list if DockId.SUGGESTIONS in context.view_policy.docks else None
        segment = context.session.current if shown else None
        self.overlay.show_spans(list_marked_spans(segment, shown.suggestions) if shown and segment else ())

    def _apply_unrepaired(self) -> None:
        suggestions = self.pane.suggestion_list.suggestions if self.pane.suggestion_list else ()
        index = next((n for n, item in enumerate(suggestions) if item.unrepaired_target is not None), None)
        if index is None:
            raise CaesuraError("This segment has no repaired match.")
        self._apply_suggestion(index, is_unrepaired=True)

    def _get_suggestion(self, index: int) -> Suggestion:
        suggestion_list = self.pane.suggestion_list
        if suggestion_list is None or index >= len(suggestion_list.suggestions):
            raise CaesuraError(f"There is no match {index + 1}.")
        return suggestion_list.suggestions[index]

    def _apply_suggestion(self, index: int, is_unrepaired: bool = False) -> None:
        session, suggestion = self._shell.context.session, self._get_suggestion(index)
        session.apply_suggestion(suggestion.unrepaired if is_unrepaired else suggestion, index + 1)
        # Even if the target is unchanged.
        self._shell.grid.target.set_selection(session.caret, session.caret)
        self.pane.select(index)
        self._highlight_low_confidence()
        self._shell.grid.target.setFocus()

    def _insert_suggestion(self) -> None:
        session, suggestion = self._shell.context.session, self._get_suggestion(self.pane.selected_index)
        if self._shell.grid.target.selected_text == session.editable_segment.target:
            self._apply_suggestion(self.pane.selected_index)  # The whole target is replaced.
            return
        session.record_event(EventKind.TAKEN, detail=suggestion.detail | {"rank": self.pane.selected_index + 1})
        cause = ChangeCause.MT if suggestion.provenance.origin is Origin.MT else ChangeCause.TM
        commands.insert_text(session, *self._shell.grid.target.selection, suggestion.target, cause)

    def _highlight_low_confidence(self) -> None:
        box, suggestion_list = self._shell.grid.target, self.pane.suggestion_list
        for item in suggestion_list.suggestions if suggestion_list else ():
            if item.low_confidence_spans and item.target == box.text:
                note = "The engine was unsure of this."
                box.set_highlights(
                    "doubt",
                    [Highlight(*span, HighlightKind.LOW_CONFIDENCE, note) for span in item.low_confidence_spans],
                )
