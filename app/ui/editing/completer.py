"""Shows the predictor's grey text at the caret, and handles the keys that accept it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QMenu

from app.editing import commands
from app.editing.marked_spans import find_next_span, list_marked_spans
from app.prediction.completion import Candidate, Completion, Prediction, PredictionOrigin, get_next_word
from app.suggestions.controller import SuggestionList
from app.ui.core.actions import Action
from app.ui.core.shell import Shell
from app.ui.core.task_runner import WorkerRole
from app.ui.core.view_policy import DockId
from tm.errors import CaesuraError
from tm.records.event import ChangeCause, EventKind
from tm.records.segment import Segment
from tm.records.suggestion import MarkedSpan, SpanOrigin
from tm.text.edits import Edit
from tm.text.tagged import TaggedText
lazy from app.suggestions.prediction import PredictionProvider, PredictionQuery, build_query, find_word_edges

_TYPING_DELAY_MS = 10  # The worker is queried after the key has been painted and logged.
_MOVEMENT_DELAY_MS = 150  # After a caret movement, a deletion or an input method's text.
_REACTION_MS = 250  # A completion that replaces another between two presses of Tab is unseen for this long.

type _Anchor = tuple[TaggedText, tuple[int, int]]  # The target and its selection.


def select_marked_span(shell: Shell, shown: SuggestionList | None) -> MarkedSpan | None:
    """Select and return the target's next marked span, if it has one."""
    segment, box = shell.context.session.current, shell.grid.target
    spans = list_marked_spans(segment, shown.suggestions) if segment and shown else []
    if span := find_next_span(spans, *box.selection):
        box.set_selection(span.start, span.end)
    return span


class Completer:
    def __init__(self, shell: Shell, get_suggestions: Callable[[], SuggestionList | None]) -> None:
        self._shell, self._get_suggestions, self._box = shell, get_suggestions, shell.grid.target
        self._draft: Segment | None = None  # The current segment before the current edits.
        self._anchor: _Anchor | None = None  # Where a completion is requested.
        self._completion, self._previous_completion = Completion(), Completion()
        self._prediction, self._predicted_after = Prediction(), ""
        self._follows_tab = False
        self._last_error = ""
        self._request_timer = QTimer(shell, singleShot=True)
        self._request_timer.timeout.connect(self._request_prediction)
        self._reaction_timer = QTimer(shell, singleShot=True, interval=_REACTION_MS)
        shell.context.segment_entered.connect(self._reset_state)
        shell.context.project_closed.connect(self._reset_state)
        shell.context.segments_changed.connect(self._update_draft)
        self._box.edited.connect(self._on_edited)
        self._box.input_handled.connect(self._on_input_handled)
        self._box.completion_dismissed.connect(self._dismiss_completion)
        self._box.tab_pressed.connect(lambda: shell.notifier.run_guarded(self._on_tab_pressed))
        shell.commands.bind_action(Action.ACCEPT_PREDICTION, self._accept_all)
        shell.commands.bind_action(Action.ALTERNATIVES, self._request_alternatives)

    def refresh_completion(self) -> None:
        """Predict again, since the suggestions have changed. An untouched draft is not completed until an input."""
        if not self._is_anchor_current():
            self._anchor = self._get_anchor()
        if self._box.text and self._draft and self._box.text == self._draft.target and not self._box.ghost_text:
            if query := self._build_query():
                self._call_worker(PredictionProvider.prepare_segment, query, on_success=lambda _: None)
        else:
            self._request_timer.start(_TYPING_DELAY_MS)

    def _reset_state(self, segment: Segment | None = None) -> None:
        self._draft, self._prediction, self._follows_tab = segment, Prediction(), False
        self._dismiss_completion()

    def _update_draft(self) -> None:
        segment = self._shell.context.session.current
        if segment and not segment.edited:
            self._draft = segment

    def _dismiss_completion(self) -> None:
        self._request_timer.stop()
        self._reaction_timer.stop()
        self._anchor = self._get_anchor()  # A new object, so that a pending reply is dropped.
        self._show_completion(Completion())

    def _get_anchor(self) -> _Anchor:
        return self._box.text, self._box.selection

    def _is_anchor_current(self) -> bool:
        return self._anchor == self._get_anchor() and not self._box.composing

    def _split_target(self) -> tuple[str, str]:
        """Return the text before and after the selection, without tags."""
        text, (start, end) = self._get_anchor()
        return text[:start].plain, text[end:].plain

    def _on_input_handled(self) -> None:
        if not self._is_anchor_current():
            self._follows_tab = False
            self._dismiss_completion()
            self._request_timer.start(_MOVEMENT_DELAY_MS)

    def _on_edited(self, edit: Edit, cause: ChangeCause) -> None:
        """Complete at once from the last prediction's candidates; the worker's reply then refines the result."""
        typed_text, ghost_text, completion = edit.inserted.plain, self._box.ghost_text, self._completion
        self._follows_tab = False
        self._dismiss_completion()
        # The key that ends a composition may start the next, or be a Tab that would accept unseen text.
        self._request_timer.start(_TYPING_DELAY_MS if cause is ChangeCause.TYPING else _MOVEMENT_DELAY_MS)
        if cause is not ChangeCause.TYPING or not self._shell.context.preferences.completion:
            return
        if typed_text and ghost_text.startswith(typed_text) and ghost_text != typed_text:
            self._show_completion(completion.remove_start(len(typed_text)), is_new=False)
            return
        before, after = self._split_target()
        if after == self._predicted_after:
            self._show_completion(self._prediction.filter_completion(before))

    def _show_completion(self, completion: Completion, is_new: bool = True) -> None:
        if is_new and completion.text and completion.text != self._box.ghost_text:
            self._record_completion(completion.text, completion.origin, self._box.selection[0])
        self._completion, self._box.ghost_text = completion, completion.text

    def _record_completion(self, text: str, origin: PredictionOrigin, offset: int) -> None:
        self._shell.context.session.record_event(
            EventKind.OFFERED, offset=offset, inserted=TaggedText.of(text), detail={"origin": origin.value}
        )

    def _build_query(self) -> PredictionQuery | None:
        """Return None if no completion may be shown, or not yet: the suggestions may restrict the sources."""
        context, shown = self._shell.context, self._get_suggestions()
        if self._draft is None or self._box.isReadOnly() or not context.preferences.completion:
            return None
        settings = context.session.settings
        if DockId.SUGGESTIONS not in context.view_policy.docks:
            return build_query(self._draft, (), replace(settings, prediction=False), use_memory=False)
        if shown is None:
            return None
        if shown.arm:
            return build_query(self._draft, shown.suggestions, replace(settings, prediction=False), use_memory=False)
        use_engine = Action.ASK_MT in context.view_policy.actions
        return build_query(self._draft, shown.suggestions, settings, use_engine=use_engine)

    def _call_worker[R](self, method: Callable[..., R], *arguments: object, on_success: Callable[[R], None]) -> None:
        anchor = self._anchor

        def deliver_result(result: R) -> None:
            if self._anchor is anchor and self._is_anchor_current():
                on_success(result)

        self._shell.tasks.call_service(
            WorkerRole.PREDICTION,
            PredictionProvider,
            method,
            *arguments,
            on_success=deliver_result,
            topic=self,
            on_error=self._show_error_once,
        )

    def _show_error_once(self, error: Exception) -> None:
        if str(error) != self._last_error:
            self._last_error = str(error)
            self._shell.notifier.show_warning(error)

    def _request_prediction(self) -> None:
        query = self._build_query()
        # Accepting a completion replaces the selection, which must not cost a tag.
        if query and self._is_anchor_current() and not self._box.selected_text.codes:
            before, after = self._split_target()
            self._call_worker(
                PredictionProvider.predict, query, before, after, on_success=partial(self._on_predicted, after)
            )

    def _on_predicted(self, after: str, prediction: Prediction) -> None:
        self._prediction, self._predicted_after = prediction, after
        if self._follows_tab and get_next_word(prediction.completion.text) != get_next_word(self._box.ghost_text):
            self._previous_completion = self._completion
            self._reaction_timer.start()
        self._show_completion(prediction.completion)

    def _on_tab_pressed(self) -> None:
        completion = self._completion if self._box.ghost_text else Completion()
        completion = self._previous_completion if self._reaction_timer.isActive() else completion
        if completion.text:
            self._accept_text(completion, get_next_word(completion.text))
        else:
            self._select_marked_span()
        self._follows_tab = True

    def _accept_all(self) -> None:
        if not self._box.ghost_text:
            raise CaesuraError("There is no grey text to accept.")
        self._accept_text(self._completion, self._completion.text)

    def _accept_text(self, completion: Completion, text: str) -> None:
        """Insert `text`, which is the start of `completion`."""
        self._insert_text(*self._box.selection, text, completion.origin)
        self._show_completion(completion.remove_start(len(text)), is_new=False)

    def _insert_text(self, start: int, end: int, text: str, origin: PredictionOrigin) -> None:
        session = self._shell.context.session
        session.record_event(EventKind.TAKEN, detail={"origin": origin.value, "completion": True})
        commands.insert_text(session, start, end, TaggedText.of(text), ChangeCause.COMPLETION)
        self._box.set_selection(start + len(text), start + len(text))
        self._dismiss_completion()
        self._request_timer.start(_TYPING_DELAY_MS)

    def _select_marked_span(self) -> None:
        if span := select_marked_span(self._shell, self._get_suggestions()):
            self._dismiss_completion()
            if span.origin is SpanOrigin.UNPATCHED:  # A patch is probably right, so the next Tab should pass it.
                self._request_timer.start(_TYPING_DELAY_MS)

    def _request_alternatives(self) -> None:
        query = self._build_query()
        if query is None or query.words_only:
            raise CaesuraError("Alternatives need an editable segment, with prediction switched on.")
        text, (start, end) = self._get_anchor()
        if start == end:
            masked = text.mask_codes()
            left_length, right_length = find_word_edges(masked[:start], masked[end:])
            start, end = start - left_length, end + right_length
        if text[start:end].codes:
            raise CaesuraError("Select words without tags to see alternatives.")
        self._dismiss_completion()
        texts = text[:start].plain, text[start:end].plain, text[end:].plain
        on_success = partial(self._show_alternatives, start, end)
        self._call_worker(PredictionProvider.list_alternatives, query, *texts, on_success=on_success)

    def _show_alternatives(self, start: int, end: int, candidates: Sequence[Candidate]) -> None:
        box, anchor = self._box, self._anchor
        if not candidates:
            self._shell.notifier.show_status("No alternatives were found.")
            return

        def accept_candidate(candidate: Candidate) -> None:
            if self._anchor is anchor and self._is_anchor_current():
                self._insert_text(start, end, candidate.text, candidate.origin)

        menu = QMenu(box)
        menu.aboutToHide.connect(menu.deleteLater)
        for number, candidate in enumerate(candidates, 1):
            self._record_completion(candidate.text, candidate.origin, start)
            on_triggered = partial(self._shell.notifier.run_guarded, partial(accept_candidate, candidate))
            menu.addAction(f"&{number}  {candidate.text.replace('&', '&&')}", on_triggered)
        menu.popup(box.viewport().mapToGlobal(box.cursorRect().bottomLeft()))
        menu.setActiveAction(menu.actions()[0])
