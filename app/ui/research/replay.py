"""The replay window: a recording played back as the translator saw it."""

from dataclasses import replace
from functools import partial
from operator import attrgetter

from PySide6.QtCore import QElapsedTimer, Qt, QTimer, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QGridLayout, QHBoxLayout, QSizePolicy, QSlider, QSplitter, QWidget

from app.projects.settings import load_settings
from app.research.measures.parameters import MeasureParameters
from app.research.playback import Frame, Playback, Player, iter_linear_tokens, load_playback
from app.research.progression.model import format_time
from app.ui.core.shell import Shell
from app.ui.editing.marks import ORIGIN_NAMES, get_badge
from app.ui.research.linear import LinearView
from app.ui.research.progression_panel import ProgressionPanel
from app.ui.research.replay_extensions import REPLAY_EXTENSIONS
from app.ui.research.replay_text import ReplayText
from app.ui.widgets import forms
from app.ui.widgets.tagged_table import Cell, ItemTable
from app.ui.widgets.theme import get_text_font
from tm.local_time import to_local_time
from tm.records.event import Recording
from tm.records.segment import Provenance
from tm.text.edits import DiffKind
from tm.text.tagged import TaggedText

_SPEEDS = (0.5, 1, 2, 4, 8, 16, 32)
_TICK_MS = 25
_SKIPPED_PAUSE_MS = 400  # The remaining duration of a skipped pause.
_SLIDER_STEPS = 10_000
_PAGE_STEP = 75  # Segments. Twice as many are displayed, so that a long document opens quickly.


def _format_suggestion_row(suggestion: tuple[Provenance, TaggedText]) -> list[Cell]:
    provenance, text = suggestion
    return [get_badge(provenance)[0] or ORIGIN_NAMES[provenance.origin], [(text, DiffKind.KEPT)], provenance.system]


def _format_title(recording: Recording, document: str) -> str:
    started = to_local_time(recording.started / 1000)
    date_text = f" · {started:%Y-%m-%d %H:%M}" if recording.started else ""  # PET has no date.
    return f"{recording.participant}{date_text} · {document}"


class ReplayDialog(forms.Dialog):
    playback_changed = Signal()
    time_changed = Signal(int)

    def __init__(self, shell: Shell, playback: Playback) -> None:
        self.shell, self.player, self.time = shell, Player(playback), 0
        self._displayed_state: tuple[int, Frame | None] = -1, None
        self._min_pause_ms = load_settings(shell.context.store, MeasureParameters).pause
        self.recordings = forms.name_widget(QComboBox(), "Recording")
        self.recordings.addItems([_format_title(*choice) for choice in playback.available_recordings])
        self.position_label = forms.make_label()
        font = get_text_font(shell.context.preferences)
        self.source, self.target = ReplayText("Source", font), ReplayText("Target", font)
        self.whole_text = QCheckBox("Whole text")
        self.whole_text.setChecked(True)
        self._options = QHBoxLayout(top_row := QWidget())
        self._options.setContentsMargins(0, 0, 0, 0)
        for widget in (self.recordings, self.position_label, self.whole_text):
            self._options.addWidget(widget, int(widget is self.position_label))
        self.suggestions = ItemTable(("From", "Suggestion", "Name"), _format_suggestion_row, wide_column=1)
        self.suggestions.horizontalHeader().hide()
        self.suggestions.setAccessibleName("Suggestions on screen")
        self.linear, self.graph_panel = LinearView(), ProgressionPanel(shell)
        self.graph = self.graph_panel.graph
        super().__init__(shell, "Replay", [top_row, self._build_panels(), self._build_controls()])
        self.setWindowFlag(Qt.WindowType.WindowMaximizeButtonHint)
        self.resize(1180, 820)
        self._elapsed, self._timer = QElapsedTimer(), QTimer(self, interval=_TICK_MS)
        self._timer.timeout.connect(lambda: self.advance_playback(self._elapsed.restart()))
        self.finished.connect(self._timer.stop)
        self.linear.seek_requested.connect(lambda time: self.seek(time, self.player.index))
        self.graph.seek_requested.connect(self.seek)
        self.slider.valueChanged.connect(self._on_slider_moved)
        self.recordings.activated.connect(lambda: forms.run_guarded(self._load_recording, self))
        self.whole_text.toggled.connect(lambda: self._show_frame(self.player.frame))
        for install_extension in REPLAY_EXTENSIONS:
            install_extension(self)
        self._set_playback(playback)
        current = shell.context.session.current
        indexes = (i for i, s in enumerate(playback.visits) if current and s.segment.id == current.id)
        edited_indexes = (index for index in indexes if playback.visits[index].edited)
        self.step_visits(next(edited_indexes, 0))
        self.play_button.setFocus()

    def add_option(self, widget: QWidget) -> None:
        """Add `widget` to the row above the text."""
        self._options.addWidget(widget)

    def toggle_playback(self) -> None:
        if self._timer.isActive():
            self._timer.stop()
        else:
            start, end = self.player.playback.span
            if self.time >= end:
                self.seek(start)
            self._elapsed.start()
            self._timer.start()
        self.play_button.setText("Pause" if self._timer.isActive() else "Play")

    def advance_playback(self, milliseconds: int) -> None:
        """Advance by `milliseconds` of real time, scaled by the selected speed."""
        time, playback = self.time, self.player.playback
        if self.skip_pauses.isChecked():
            time = playback.skip_idle_time(time, _SKIPPED_PAUSE_MS)
        self.seek(time + round(milliseconds * _SPEEDS[self.speed.currentIndex()]))
        if self.time >= playback.span[1] and self._timer.isActive():
            self.toggle_playback()

    def step_visits(self, visit_count: int) -> None:
        visits = self.player.playback.visits
        index = max(min(self.player.index + visit_count, len(visits) - 1), 0)
        self.seek(visits[index].start, index)

    def seek(self, time: int, index: int | None = None) -> None:
        start, end = self.player.playback.span
        self.time = max(min(time, end), start)
        self._show_frame(self.player.seek(self.time, index))
        self.linear.show_time(self.time)
        self.graph.show_time(self.time)
        self.time_label.setText(f"{format_time(self.time)} / {format_time(end)}")
        self.slider.blockSignals(True)
        self.slider.setValue(_SLIDER_STEPS * (self.time - start) // max(end - start, 1))
        self.slider.blockSignals(False)
        self.time_changed.emit(self.time)

    def _build_panels(self) -> QWidget:
        panels = QWidget()
        grid = QGridLayout(panels)
        grid.setContentsMargins(0, 0, 0, 0)
        for row, column, title, widget in (
            (0, 0, "Source", self.source),
            (0, 1, "Target", self.target),
            (2, 0, "Suggestions on screen", self.suggestions),
            (2, 1, "Keys and pauses in this visit", self.linear),
        ):
            grid.addWidget(forms.make_label(title, muted=True), row, column)
            grid.addWidget(widget, row + 1, column)
            widget.setMinimumHeight(60)
            widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        for index, row_stretch in enumerate((3, 1)):
            grid.setRowStretch(2 * index + 1, row_stretch)
            grid.setColumnStretch(index, 1)
        splitter = QSplitter(Qt.Orientation.Vertical)
        splitter.addWidget(panels)
        splitter.addWidget(self.graph_panel)
        splitter.setSizes([1000, 1100])
        splitter.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        return splitter

    def _build_controls(self) -> QWidget:
        self.play_button = forms.make_button("Play", self.toggle_playback)
        self.slider = forms.name_widget(QSlider(Qt.Orientation.Horizontal), "Time")
        self.slider.setRange(0, _SLIDER_STEPS)
        self.slider.setSingleStep(10)
        self.slider.setPageStep(500)
        self.time_label, self.speed = forms.make_label(), forms.name_widget(QComboBox(), "Speed")
        self.speed.addItems([f"{speed}×" for speed in _SPEEDS])
        self.speed.setCurrentIndex(_SPEEDS.index(1))
        self.skip_pauses = QCheckBox("Skip pauses")
        previous_button = forms.make_button("Previous visit", partial(self.step_visits, -1))
        next_button = forms.make_button("Next visit", partial(self.step_visits, 1))
        controls = QWidget()
        layout = QHBoxLayout(controls)
        layout.setContentsMargins(0, 0, 0, 0)
        for widget in (
            self.play_button,
            previous_button,
            next_button,
            self.slider,
            self.time_label,
            self.speed,
            self.skip_pauses,
        ):
            layout.addWidget(widget, int(widget is self.slider))
        return controls

    def _on_slider_moved(self, value: int) -> None:
        start, end = self.player.playback.span
        self.seek(start - (start - end) * value // _SLIDER_STEPS)

    def _load_recording(self) -> None:
        shell, (recording, _) = (self.shell, self.player.playback.available_recordings[self.recordings.currentIndex()])
        work = partial(load_playback, shell.context.store, shell.context.session.project.id, recording.id, None)
        shell.tasks.run_job("Loading the recording", work, self._set_playback, owner=self)

    def _set_playback(self, playback: Playback) -> None:
        self.player, self._displayed_state = Player(playback), (-1, None)
        self.recordings.setCurrentIndex(
            [recording for recording, _ in playback.available_recordings].index(playback.recording)
        )
        self.graph_panel.load_recording(playback.recording)
        self.playback_changed.emit()
        self.seek(playback.span[0], 0)

    def _show_frame(self, frame: Frame) -> None:
        player, visit, (last_index, last_frame) = (self.player, self.player.visit, self._displayed_state)
        self._displayed_state = player.index, frame
        if last_index != player.index:
            self.linear.show_pieces(iter_linear_tokens(player.events, self._min_pause_ms))
        if last_frame is None or last_frame.suggestions != frame.suggestions:
            self.suggestions.show_items(frame.suggestions, -1)
        self._show_text(frame)
        state = "away from the window" if frame.away else frame.status
        parts = (
            f"Segment {visit.number}" if visit.number else "A removed segment",
            f"visit {player.index + 1:,} of {len(player.playback.visits):,}",
            "recording paused" if self.time > visit.end else state,
        )
        self.position_label.setText(" · ".join(filter(None, parts)))

    def _show_text(self, frame: Frame) -> None:
        visit, history = self.player.visit, self.player.playback.text
        page, index = [visit.live_segment], 0
        if self.whole_text.isChecked() and visit.number is not None:
            document, index = history.locate_segment(visit.live_segment)
            first = max(index - _PAGE_STEP // 2, 0) // _PAGE_STEP * _PAGE_STEP
            page, index = document[first : first + 2 * _PAGE_STEP], index - first
        targets = self.player.get_targets(page)
        page[index] = (
            visit.segment if visit.segment is visit.live_segment else replace(visit.segment, number=visit.number)
        )
        self.source.show_segments(page, [segment.source for segment in page], index, attrgetter("source"))
        # Text that is not yet part of the target is shown at the caret, underlined.
        pending, offset = frame.preedit or frame.completion, min(frame.caret, len(frame.text))
        if pending:
            targets[index] = frame.text[:offset] + TaggedText.of(pending) + frame.text[offset:]
        self.target.show_segments(page, targets, index, attrgetter("target"))
        caret = offset + len(frame.preedit)
        self.target.show_caret(caret if pending else frame.anchor, caret, (offset, offset + len(pending)))


def show_replay(shell: Shell) -> None:
    current = shell.context.session.recorder.segment_id
    work = partial(load_playback, shell.context.store, shell.context.session.project.id, None, current)
    shell.tasks.run_job(
        "Loading the recording", work, lambda result: ReplayDialog(shell, result).open(), owner=shell.context
    )
