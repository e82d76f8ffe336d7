"""The status bar's permanent widgets: progress, throughput and the recording indicator."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPixmap
from PySide6.QtWidgets import QHBoxLayout, QProgressBar, QToolButton, QWidget

from app.editing.throughput import ThroughputMeter
from app.ui.core.actions import Action
from app.ui.core.shell import Shell
from app.ui.widgets.banner import Banner
from app.ui.widgets.forms import make_label, name_widget
from app.ui.widgets.theme import get_colours
from tm.records.project import READ_ONLY_MESSAGE, Task

_READ_ONLY_NOTICE = f"{READ_ONLY_MESSAGE} Nothing is recorded here. You can add comments and mark errors."


def _draw_indicator(state: str) -> QIcon:
    """Draw a disc while recording, two bars while paused, and a ring otherwise."""
    pixmap = QPixmap(32, 32)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        if state == "Paused":
            for left in (7, 18):
                painter.fillRect(left, 6, 7, 20, QColor(get_colours().warning))
        else:
            is_recording = state == "Recording"
            painter.setPen(QColor(get_colours().error if is_recording else get_colours().muted))
            painter.setBrush(QColor(get_colours().error) if is_recording else Qt.BrushStyle.NoBrush)
            painter.drawEllipse(7, 7, 18, 18)
    return QIcon(pixmap)


class StatusStrip(QWidget):
    def __init__(self, shell: Shell) -> None:
        super().__init__()
        self._shell, self._throughput = shell, ThroughputMeter()
        self._progress_key: object = None
        self.progress, self.speed = make_label(), make_label(muted=True)
        self._bar = name_widget(QProgressBar(textVisible=False), "Progress in words")
        self._bar.setFixedSize(90, 8)
        self.indicator = QToolButton(autoRaise=True)
        self.indicator.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.indicator.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self._paused_notice = Banner()
        self.read_only_notice = Banner()
        layout = QHBoxLayout(self)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.setSpacing(14)
        for widget in (self.speed, self.progress, self._bar, self.indicator):
            layout.addWidget(widget)
        shell.statusBar().addPermanentWidget(self)
        shell.banner_layout.addWidget(self._paused_notice)
        shell.banner_layout.addWidget(self.read_only_notice)
        self.hide()
        self.indicator.clicked.connect(lambda: shell.commands.trigger_action(Action.PAUSE))
        shell.commands.bind_action(Action.PAUSE, self._toggle_pause)
        shell.context.project_opened.connect(self._on_opened)
        shell.context.project_closed.connect(self.hide)
        shell.context.project_closed.connect(self._paused_notice.hide)
        shell.context.project_closed.connect(self.read_only_notice.hide)
        shell.context.segment_entered.connect(self._update_read_only_state)
        shell.context.segments_changed.connect(self.update_progress)
        shell.context.segments_reordered.connect(self.update_progress)
        shell.context.segment_confirmed.connect(self._on_confirmed)
        shell.context.resources_changed.connect(self._update_indicator)
        shell.context.preferences_changed.connect(self._update_indicator)
        shell.grid.target.input_handled.connect(self._on_activity)

    def update_progress(self) -> None:
        session = self._shell.context.session
        segment_cache, task = session.cache, session.settings.task
        done_states = [state for state in segment_cache.segment_counts if state[1] or task.is_done(state[0])]
        key = (
            sum(map(segment_cache.segment_counts.__getitem__, done_states)),
            len(segment_cache),
            task,
            segment_cache.is_fully_loaded,
        )
        if key == self._progress_key:
            return
        self._progress_key = key
        words, total = (sum(map(segment_cache.word_counts.__getitem__, done_states)), segment_cache.word_counts.total())
        verb = "reviewed" if task is Task.REVISE else "confirmed"
        text = f"{key[0]:,} of {len(segment_cache):,} {verb} · {total - words:,} words left"
        self.progress.setText(text if segment_cache.is_fully_loaded else f"{len(segment_cache):,} segments")
        self._bar.setValue(100 * words // max(total, 1) if segment_cache.is_fully_loaded else 0)

    def _on_opened(self) -> None:
        self._throughput, self._progress_key = ThroughputMeter(), None
        self.speed.clear()
        self.read_only_notice.show_message("")
        self._update_indicator()
        self._update_read_only_state()
        self.show()

    def _update_read_only_state(self) -> None:
        """Update the notice and indicator only on a change, so a dismissed notice stays hidden."""
        message = _READ_ONLY_NOTICE if self._shell.context.session.is_read_only else ""
        if message != self.read_only_notice.message.text():
            self.read_only_notice.show_message(message, warning=False)
            self._update_indicator()

    def _on_activity(self) -> None:
        if self._shell.context.has_project and not self._shell.context.session.recorder.paused:
            self._throughput.record_activity()

    def _on_confirmed(self, segment_id: int, word_count: int) -> None:
        if not self._shell.context.session.recorder.paused:
            self._throughput.record_confirmation(segment_id, word_count)
        if speed := self._throughput.words_per_hour:
            self.speed.setText(f"{speed:,} words an hour")

    def _toggle_pause(self) -> None:
        session = self._shell.context.session
        if session.is_read_only:
            self._shell.notifier.show_status(_READ_ONLY_NOTICE)
            return
        if not session.recorder.enabled:
            self._shell.commands.trigger_action(Action.SETTINGS)
            return
        session.set_paused(not session.recorder.paused)
        self._throughput.mark_idle()
        self._update_indicator()

    def _update_indicator(self) -> None:
        if not self._shell.context.has_project:
            return
        recorder, keys = (
            self._shell.context.session.recorder,
            self._shell.menus.format_shortcut(Action.PAUSE) or "A click",
        )
        state = (
            "Read-only"
            if recorder.read_only
            else "Not recording"
            if not recorder.enabled
            else "Paused"
            if recorder.paused
            else "Recording"
        )
        self.indicator.setText(state)
        self.indicator.setIcon(_draw_indicator(state))
        self.indicator.setToolTip(
            READ_ONLY_MESSAGE
            if recorder.read_only
            else f"{keys} pauses or resumes."
            if recorder.enabled
            else "Switched off in the project's settings."
        )
        self._paused_notice.show_message(
            f"Paused: nothing is being recorded. {keys} resumes." if state == "Paused" else ""
        )
        self.update_progress()
