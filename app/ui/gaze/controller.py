"""Running the capture process and the layout log beside a window's recording, and showing their state."""

from collections.abc import Sequence

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtGui import QCursor, QScreen
from PySide6.QtWidgets import QToolButton

from app.gaze.live.messages import (
    CaptureGap,
    CaptureStatus,
    Checkpoint,
    Command,
    ConnectionState,
    MarkerMessage,
    MonitorRequest,
    MouseSamples,
    RecordingKey,
    Report,
    ValidationResult,
    read_system_time,
)
from app.gaze.live.process import CaptureProcess
from app.gaze.live.settings import TrackerSettings, TrackerType
from app.projects.settings import load_settings, save_settings
from app.ui.core.actions import Action
from app.ui.core.shell import Shell
from app.ui.gaze.layout_logger import LayoutLogger
from app.ui.gaze.screens import ScreenTransform, find_position_error, get_tracked_screen, measure_screen
from app.ui.widgets.banner import Banner
from app.ui.widgets.forms import to_tooltip
from tm.records.event import Event, EventKind
from tm.store.database import Store

_CHECKPOINT_MS = 1000
_RESTART_MS = 3000
_MOUSE_INTERVAL_MS = 10
_MOUSE_BATCH_SIZE = 5
_MARKER_KINDS = frozenset({EventKind.VISIT_START, EventKind.VISIT_END, EventKind.PAUSE, EventKind.RESUME})
_STATE_LABELS = {
    ConnectionState.NO_TRACKER: "layout only",
    ConnectionState.CONNECTING: "connecting…",
    ConnectionState.CONNECTED: "tracking",
    ConnectionState.LOST: "tracker lost",
}


class GazeController(QObject):
    """It connects to the tracker at once, but stores nothing until `observe_events` shows it a recording."""

    status_changed = Signal()
    validation_finished = Signal(object)  # A Validation, or None if no target had gaze.
    stopped = Signal()

    def __init__(self, shell: Shell, settings_store: Store) -> None:
        super().__init__(shell)
        self._shell, self._settings_store = shell, settings_store
        self.settings = load_settings(settings_store, TrackerSettings)
        self.status = CaptureStatus(ConnectionState.NO_TRACKER)
        self._has_validation = False
        self._process: CaptureProcess | None = None
        self._logger: LayoutLogger | None = None
        self._recording: RecordingKey | None = None
        self._is_recording = self._is_monitored = False
        self._mouse_samples: list[tuple[float, float, float]] = []
        self._warning = ""
        self._checkpoint_ms = 0.0
        self._gap: CaptureGap | None = None  # Until a restarted process reports.
        self.banner, self.indicator = Banner(), QToolButton(autoRaise=True)
        self.indicator.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.indicator.clicked.connect(lambda: shell.commands.trigger_action(Action.TRACKER_SETUP))
        shell.statusBar().addPermanentWidget(self.indicator)
        shell.banner_layout.addWidget(self.banner)
        self._checkpoint_timer = QTimer(self, interval=_CHECKPOINT_MS)
        self._checkpoint_timer.timeout.connect(self._on_checkpoint_due)
        self._restart_timer = QTimer(self, singleShot=True, interval=_RESTART_MS)
        self._restart_timer.timeout.connect(self._start_process)
        self._mouse_timer = QTimer(self, interval=_MOUSE_INTERVAL_MS, timerType=Qt.TimerType.PreciseTimer)
        self._mouse_timer.timeout.connect(self._sample_mouse)
        self._checkpoint_timer.start()
        self._restart_process()

    @property
    def can_repeat_validation(self) -> bool:
        return self._has_validation and self.status.state is ConnectionState.CONNECTED

    def get_screen(self) -> QScreen:
        return get_tracked_screen(self.settings)

    def apply_settings(self, settings: TrackerSettings) -> None:
        """Save `settings` and connect with them. It needs a new process, since liblsl is configured only once."""
        if settings != self.settings:
            save_settings(self._settings_store, settings)
            self.settings = settings
            self._restart_process()

    def set_monitored(self, is_monitored: bool) -> None:
        self._is_monitored = is_monitored
        self.send_command(MonitorRequest(is_monitored))

    def send_command(self, command: Command) -> None:
        if self._process:
            self._process.send_command(command)

    def observe_events(self, events: Sequence[Event]) -> None:
        """Follow the session's recorder, and publish the visits and pauses among `events`."""
        session = self._shell.context.session
        recorder = session.recorder
        key = RecordingKey(session.project.id, recorder.recording.uuid, recorder.clock.origin_ms)
        if self._logger is None:
            self._logger = LayoutLogger(self._shell, session, self.get_screen)
        is_recording = recorder.active and not recorder.read_only
        self._logger.set_active(is_recording)
        if (key, is_recording) != (self._recording, self._is_recording):
            self._recording, self._is_recording = key, is_recording
            self._send_checkpoint()
            self._show_status()
        for event in events if self.settings.markers else ():
            if event.kind in _MARKER_KINDS:
                segment_id = event.segment_id
                number = session.cache.get_number(segment_id) if segment_id and segment_id in session.cache else ""
                text = f"caesura {key.uuid} {event.time} {event.kind.name.lower()} {number}".rstrip()
                self.send_command(MarkerMessage(key.origin_ms + event.time, text))

    def flush_layouts(self) -> None:
        if self._logger:
            self._logger.flush()

    def end_recording(self) -> None:
        if self._logger:
            self._logger.stop()
        self._logger, self._recording, self._is_recording = None, None, False
        self._send_checkpoint()

    def stop(self) -> None:
        """The last samples are stored in the background; see `ProjectContext.add_pending_write`."""
        self._checkpoint_timer.stop()
        self.end_recording()
        self._stop_process()
        self.stopped.emit()
        for widget in (self.indicator, self.banner):
            widget.hide()
            widget.deleteLater()
        self.deleteLater()

    def _restart_process(self) -> None:
        self._stop_process()
        has_tracker = self.settings.tracker is not TrackerType.FILE
        self.status = CaptureStatus(ConnectionState.CONNECTING if has_tracker else ConnectionState.NO_TRACKER)
        self._start_process()
        self._show_status()

    def _start_process(self) -> None:
        if not self.settings.needs_worker:
            return
        shell, screen = self._shell, measure_screen(self.settings)
        try:
            self._process = CaptureProcess(shell.context.store.path, self.settings, screen, shell.post, self._on_report)
        except OSError:
            self._on_report(None)
            return
        self._send_checkpoint()
        if self._gap:
            self.send_command(self._gap)
        self.set_monitored(self._is_monitored)
        if self.settings.tracker is TrackerType.MOUSE:
            self._mouse_timer.start()

    def _stop_process(self) -> None:
        self._mouse_timer.stop()
        self._restart_timer.stop()
        self._send_mouse_samples()
        self._send_checkpoint()
        process, self._process = self._process, None
        if process:
            process.stop()
            self._shell.context.add_pending_write(process.join)

    def _on_checkpoint_due(self) -> None:
        self.flush_layouts()
        self._send_checkpoint()
        if self._process and self._process.screen != measure_screen(self.settings):
            self._restart_process()
        self._show_status()

    def _send_checkpoint(self) -> None:
        self._checkpoint_ms = read_system_time()
        self.send_command(Checkpoint(self._checkpoint_ms, self._recording, self._is_recording))

    def _sample_mouse(self) -> None:
        point = QCursor.pos()
        x, y = ScreenTransform.for_screen(self.get_screen()).map_point(point.x(), point.y())
        self._mouse_samples.append((read_system_time(), x, y))
        if len(self._mouse_samples) >= _MOUSE_BATCH_SIZE:
            self._send_mouse_samples()

    def _send_mouse_samples(self) -> None:
        samples, self._mouse_samples = self._mouse_samples, []
        if samples:
            self.send_command(MouseSamples(samples))

    def _on_report(self, report: Report | None) -> None:
        if isinstance(report, ValidationResult):
            self._has_validation |= report.validation is not None
            self.validation_finished.emit(report.validation)
            return
        self._gap = None if report else self._gap or CaptureGap(self._checkpoint_ms)
        if report is None:
            self._stop_process()
            self._restart_timer.start()
        self.status = report or CaptureStatus(ConnectionState.LOST, "The capture process stopped unexpectedly.")
        self._show_status()

    def _show_status(self) -> None:
        state, error, _ = self.status
        label = _STATE_LABELS[state]
        if self._recording and not self._is_recording:
            label = "not recorded"
        elif state is ConnectionState.CONNECTED and self.settings.tracker is TrackerType.MOUSE:
            label = "simulated (mouse)"
        if state is ConnectionState.LOST:
            error = f"No gaze is being recorded. {error} Caesura keeps trying, and you can go on typing."
        warning = " ".join(filter(None, (error, find_position_error(self._shell, self.get_screen()))))
        if self.indicator.text() != (text := f"{'⚠ ' if warning else ''}Gaze: {label}"):
            self.indicator.setText(text)
        if warning != self._warning:  # Only on a change, so that a dismissed banner stays hidden.
            self._warning = warning
            self.banner.show_message(warning)
            self.indicator.setToolTip(to_tooltip(warning))
        self.status_changed.emit()
