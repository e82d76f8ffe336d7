"""The editor for one text of a study, limited to the features that its condition allows."""

from dataclasses import replace
from functools import partial
from typing import override

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QCloseEvent, QGuiApplication
from PySide6.QtWidgets import QDockWidget, QFrame, QHBoxLayout, QPlainTextEdit, QWidget

from app.editing.confirmation import confirm_segment
from app.editing.undo import UndoHistory
from app.projects.preferences import Preferences
from app.projects.settings import load_settings
from app.research.studies.fixed_suggestions import FrozenSuggestionController
from app.research.studies.package import BLINDED_PROVENANCE, StudyPart
from app.research.studies.participation import Participation
from app.ui.core.actions import Action
from app.ui.core.idle_tasks import IdleTaskRunner
from app.ui.core.shell import Shell
from app.ui.core.view_commands import ViewCommands
from app.ui.core.view_policy import DockId, ViewPolicy
from app.ui.editing.completer import Completer
from app.ui.editing.header import GridHeader
from app.ui.editing.navigation import NavigationCommands
from app.ui.editing.segment_commands import SegmentCommands
from app.ui.editing.word_completer import WordCompleter
from app.ui.gaze import GazeSwitch
from app.ui.memories.concordance import ConcordancePane
from app.ui.status import StatusStrip
from app.ui.studies.questions import RatingDialog
from app.ui.suggestions.controller import SuggestionsPaneController
from app.ui.widgets import forms
from tm.errors import StoreError
from tm.records.project import Project, ProjectSettings
from tm.store.database import Store

_A = Action
_BASE_ACTIONS = {
    _A.UNDO, _A.REDO, _A.CLEAR, _A.CHANGE_CASE, _A.NO_BREAK_SPACE, _A.QUOTES, _A.TAB, _A.NEXT_TAG,
    _A.ALL_TAGS, _A.REMOVE_TAGS, _A.OTHER_SIDE, _A.PAUSE, _A.LARGER, _A.SMALLER, _A.WHITESPACE,
    _A.CONFIRM, _A.QUIT, _A.TAKE, _A.INSERT, _A.NEXT_SUGGESTION, _A.PREVIOUS_SUGGESTION,
    *(Action[f"TAKE_{number}"] for number in range(1, 10)),
}  # fmt: skip
_NAVIGATION_ACTIONS = {_A.NEXT, _A.PREVIOUS, _A.FIRST, _A.LAST, _A.GO_TO}


def _build_view_policy(part: StudyPart) -> ViewPolicy:
    actions = (
        _BASE_ACTIONS
        | (_NAVIGATION_ACTIONS if part.rules.free_movement else set())
        | ({_A.CONCORDANCE} if part.rules.concordance else set())
        | ({_A.INSERT_FRAGMENT} if part.rules.fragments else set())
        | ({_A.TAKE_UNREPAIRED} if any(item.repair for item in part.items) else set())
        | ({_A.ACCEPT_PREDICTION, _A.ALTERNATIVES} if part.rules.prediction else set())
        | (set() if part.rules.hide_source else {_A.COPY_SOURCE})
    )
    docks = frozenset({DockId.SUGGESTIONS, DockId.CONCORDANCE, DockId.BRIEF})
    return ViewPolicy(frozenset(actions), docks, shows_provenance=True, hidden_provenance=BLINDED_PROVENANCE)


class StudyTextWindow(Shell):
    exited = Signal()

    def __init__(self, store: Store, participation: Participation, index: int, preferences: Preferences) -> None:
        """Take the appearance and shortcuts from the user's `preferences`."""
        self._participation, self._index = participation, index
        self._part = part = participation.package.parts[index]
        super().__init__(store)
        self.context.set_view_policy(_build_view_policy(part))
        if not part.rules.free_movement:
            self.context.segment_entering.connect(self._isolate_segment)
        # Hints show an action's shortcut, so unavailable actions must have none.
        empty_shortcuts = {a.value.id: "" for a in Action if a not in self.context.view_policy.actions}
        shortcuts = tuple((dict(preferences.shortcuts) | empty_shortcuts).items())
        completion = part.rules.completion or part.rules.prediction
        self.context.preferences = replace(
            preferences, completion=completion, shortcuts=shortcuts, panes="", last_directory=""
        )
        self._idle_runner = IdleTaskRunner(self)
        self.gaze: GazeSwitch | None = None
        self._rated_orders = {
            order for stage, order, _, _ in participation.load_progress().answers if stage == "rating"
        }
        self._visible_panes: list[QDockWidget] = []
        self.setWindowTitle(f"{participation.package.title} – {part.title}")
        self._view, self.status = ViewCommands(self), StatusStrip(self)
        self.status.speed.hide()  # Displaying the speed would influence it.
        self._commands = NavigationCommands(self), SegmentCommands(self)
        self._install_panes()
        self._build_layout()
        self.commands.bind_action(_A.CONFIRM, self._confirm_segment)
        self.commands.bind_action(_A.QUIT, self.close)
        self.menus.actions[_A.QUIT].setText("Stop for now")
        self.menus.actions[_A.PAUSE].triggered.connect(self._on_pause_toggled)

    def start(self, project: Project, user_store: Store) -> None:
        """Open the text, after the eye tracker's set-up if it has gaze on. `user_store` has the tracker's settings."""
        (self.show if self.context.preferences.geometry else self.showMaximized)()
        if not load_settings(self.context.store, ProjectSettings, project.id).gaze:
            self._open_text(project)
            return
        policy = self.context.view_policy
        self.context.set_view_policy(replace(policy, actions=policy.actions | {_A.TRACKER_SETUP}))
        self.gaze = GazeSwitch(self, user_store)
        dialog = self.gaze.open_setup("Start")
        dialog.accepted.connect(partial(self._open_text, project))
        dialog.rejected.connect(self._close_later)

    def _open_text(self, project: Project) -> None:
        self.context.open_project(project)
        self.activateWindow()

    def _close_later(self) -> None:
        """Close once the key or dialog handler has stopped using the session, unless the window is closed by then."""
        QTimer.singleShot(0, self, lambda: self.isVisible() and self.close())

    def _isolate_segment(self, segment_id: int) -> None:
        self.grid.show_segments([segment_id])
        self.context.session.history = UndoHistory()  # Undo must not navigate back either.

    @override
    def closeEvent(self, event: QCloseEvent) -> None:
        try:
            self.context.close_project()
        except StoreError as error:
            self.notifier.show_warning(error)
            event.ignore()
            return
        if self.gaze:
            self.gaze.stop_controller()
            self.context.wait_for_pending_writes()
        self.notifier.run_guarded(self._view.save_geometry)
        self.exited.emit()
        event.accept()

    def _install_panes(self) -> None:
        rules, self.suggestions = self._part.rules, None
        has_aid = rules.completion or rules.prediction or rules.fragments or rules.confirmed_units
        if has_aid or any(i.suggestions for i in self._part.items):
            suggester = partial(FrozenSuggestionController, self._part.items)
            completer = Completer if rules.prediction else WordCompleter
            self.suggestions = SuggestionsPaneController(self, suggester, completer)
            self.suggestions.pane.status_label.hide()  # It would reveal matches and MT.
            self.suggestions.pane.list.setContextMenuPolicy(Qt.ContextMenuPolicy.PreventContextMenu)
        if rules.concordance:
            self.concordance = ConcordancePane(self)
            self.commands.bind_action(_A.CONCORDANCE, self.concordance.search_selection)
        if brief := "\n\n".join(filter(None, (self._participation.package.brief, rules.brief))):
            view = QPlainTextEdit(readOnly=True)
            view.setPlainText(brief)
            view.setFrameShape(QFrame.Shape.NoFrame)
            view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            view.document().setDocumentMargin(10)
            self.docks.add_pane(view, DockId.BRIEF, at_side=True)

    def _build_layout(self) -> None:
        header, self._footer, self._pause_screen = GridHeader(self.grid), QWidget(), QWidget()
        self.context.segment_entered.connect(header.show_languages)
        keys = self.menus.format_shortcut(_A.CONFIRM)
        buttons = [
            forms.make_button(f"Confirm and go to next ({keys})", lambda: self.commands.trigger_action(_A.CONFIRM))
        ]
        buttons.append(forms.make_button("Pause", lambda: self.commands.trigger_action(_A.PAUSE)))
        if self._part.rules.free_movement:
            buttons.append(forms.make_button("Finish this &text", self._confirm_finish))
        layout = QHBoxLayout(self._footer)
        layout.addStretch()
        for button in buttons:
            button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            layout.addWidget(button)
        resume = forms.make_button("Resume", lambda: self.commands.trigger_action(_A.PAUSE))
        QHBoxLayout(self._pause_screen).addWidget(resume, alignment=Qt.AlignmentFlag.AlignCenter)
        self._editor_widgets = header, self.grid, self._footer
        for widget in (*self._editor_widgets, self._pause_screen):
            self.central_layout.addWidget(widget, int(widget in (self.grid, self._pause_screen)))
        self._pause_screen.hide()

    def _on_pause_toggled(self) -> None:
        """Hide the text while recording is paused, so that it cannot be read or edited."""
        paused = self.context.session.recorder.paused
        if paused:
            self._visible_panes = [pane for pane in self.docks.panes if pane.isVisible()]
        for widget in (*self._editor_widgets, *self._visible_panes):
            widget.setVisible(not paused)
        self._pause_screen.setVisible(paused)
        self.menus.set_project_open(not paused)
        self.menus.actions[_A.PAUSE].setEnabled(True)
        (self._pause_screen if paused else self.grid.target).setFocus()

    def _confirm_segment(self) -> None:
        QGuiApplication.inputMethod().commit()
        session, segment = self.context.session, self.context.session.editable_segment
        self.context.segment_confirmed.emit(segment.id, confirm_segment(session).word_count)
        number = session.cache.get_number(segment.id)
        order = self._participation.get_item_order(self._index, number)
        questions = self._participation.get_rating_questions(segment)
        if not questions or order in self._rated_orders:
            self._go_to_next(number)
            return
        self._rated_orders.add(order)
        session.enter_segment(None)  # Rating time must not count towards the segment.
        dialog = RatingDialog(self, questions)

        def on_rated(accepted: int) -> None:
            if accepted:
                replies = dialog.form.get_replies()
                self.notifier.run_guarded(partial(self._participation.save_answers, "rating", replies, order))
            self._go_to_next(number)

        dialog.finished.connect(on_rated)
        dialog.open()

    def _go_to_next(self, number: int) -> None:
        session, order = self.context.session, self.context.session.cache.order
        unfinished_ids = (s for s in order[number:] + order[:number] if not session.is_done(session.cache[s]))
        if next_id := next(unfinished_ids, None):
            self.context.go_to_segment(next_id)
        elif self._part.rules.free_movement:
            self.context.go_to_segment(order[number - 1])
            self.notifier.notice.show_message("All are confirmed. Revise as you like, then finish the text.", False)
        else:
            self._finish_text()

    def _confirm_finish(self) -> None:
        session = self.context.session
        segment_id, remaining = (session.recorder.segment_id, sum(not session.is_done(s) for s in session.cache))
        session.enter_segment(None)
        question = "You cannot come back to a text that you have finished."
        question += (
            f" Segments that are not confirmed: {remaining:,}. They are submitted as they are." if remaining else ""
        )
        box = forms.ask_confirmation(self, question, "Finish", self._finish_text, default_accept=not remaining)
        box.rejected.connect(lambda: self.context.go_to_segment(segment_id or session.cache.order[0]))

    def _finish_text(self) -> None:
        self.context.session.enter_segment(None)
        self.context.session.save()
        self._participation.finish_part(self._index)
        if grid := self.gaze and self.gaze.repeat_validation():
            grid.finished.connect(self._close_later)
        else:
            self._close_later()
