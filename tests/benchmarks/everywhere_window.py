"""Runs the script in the real window, and measures how long the GUI thread is blocked."""

import gc
import multiprocessing
import sys
import time
from contextlib import contextmanager
from math import inf

from PySide6.QtCore import QEventLoop, Qt, QTimer
from PySide6.QtGui import QDesktopServices
from PySide6.QtWidgets import QApplication, QDialog, QMessageBox

from app.tasks import worker
from app.ui.application import get_application, launch_window
from app.ui.core.actions import Action
from tests.benchmarks.everywhere_cache import STORE_NAME
from tests.benchmarks.everywhere_fork import list_preloaded_modules
from tests.benchmarks.everywhere_runner import Timing, read_cpu_seconds
from tests.benchmarks.everywhere_script import ROWS, SKIPPED_ACTIONS
from tm.errors import CaesuraError
from tm.store.database import Store
from tm.store.projects import get_project

SKIPPED = {action.title: reason for action, reason in SKIPPED_ACTIONS.items()}
_IDLE_SECONDS = 0.025  # A step ends after this much idle time.


def list_uncovered_features():
    steps = [*steps for _, steps in ROWS.values()]
    covered = {*SKIPPED_ACTIONS, *steps, *[*step for step in steps if isinstance(step, tuple)]}
    return [action.name for action in Action if action not in covered]


def _read_clocks():
    return time.thread_time(), time.perf_counter()


class WindowDriver:
    def __init__(self, store, directory, timeout=180):
        """`timeout` is in seconds, for one step."""
        self.store, self.directory, self.selected_path, self.messages = store, directory, None, []
        self._calls, self._last_clocks, self._max_gaps, self._timeout = [], _read_clocks(), (0, 0), timeout
        self._track_worker_calls()
        self.window = window = launch_window(store)
        gc.freeze()  # As `run_application` does.
        # These would start at arbitrary times and be charged to other rows, so they have their own.
        window.backups.timer.stop()
        window.backups.erasure_timer.stop()
        window.files.choose_files = lambda *_: sorted(self.selected_path.parent.glob(self.selected_path.name))
        window.files.choose_directory = lambda *_: self.selected_path
        window.files.choose_save_path = lambda title, name, kinds="": directory / "out" / name
        window.notifier.show_warning = lambda error: self._record_failure(str(error).strip().splitlines()[-1])
        window.notifier.run_guarded = self._run_guarded
        sys.excepthook = lambda kind, error, trace: self._record_failure(repr(error))
        QDesktopServices.openUrl = lambda url: True  # No other program is started.

    @property
    def dialog(self):
        dialogs = [w for w in QApplication.topLevelWidgets() if isinstance(w, QDialog) and w.isVisible()]
        return QApplication.activeModalWidget() or next(iter(dialogs), None)

    @property
    def participant_window(self):
        # Importing it is part of what is timed.
        module = sys.modules.get("app.ui.studies.participant_window")
        return module and module.ParticipantWindow.current

    def open_project(self, name):
        with self.store.begin_read() as connection:
            self.window.context.open_project(get_project(connection, name))

    def accept_dialog(self):
        dialog = self.dialog
        if isinstance(dialog, QMessageBox):
            roles = {dialog.buttonRole(button): button for button in dialog.buttons()}
            roles[QMessageBox.ButtonRole.AcceptRole].click()
        else:
            dialog.accept()

    def time_row(self, name):
        (project_name, steps), context = ROWS[name], self.window.context
        if project_name and not (context.has_project and context.session.project.name == project_name):
            self.time_steps([lambda _: self.open_project(project_name)])
        return self.time_steps(steps)

    def time_steps(self, steps, close_dialogs=True):
        """Time `steps`, and wait until the window is idle after each.

        A step is an action, a tuple of actions that are triggered at once, the path for the next file dialog, seconds
        of idle time to wait for, or a function of the driver.
        """
        self.messages, self._max_gaps, seconds, cpu_start = [], (0, 0), 0, read_cpu_seconds()
        for number, step in enumerate(steps, 1):
            try:
                seconds += self._run_step(step)
            except Exception as error:
                self._record_failure(f"step {number}: {error!r}")
                break
        while close_dialogs and (widget := QApplication.activePopupWidget() or self.dialog):
            self._run_step(lambda _: self._close_widget(widget))
        message = "; ".join(sorted(dict.fromkeys(self.messages), key=lambda text: "FAILED" not in text))
        return Timing(seconds, read_cpu_seconds() - cpu_start, *self._max_gaps, message[:200])

    def _close_widget(self, widget):
        if isinstance(widget, QMessageBox) and widget.icon() is QMessageBox.Icon.Warning:
            self._record_failure(widget.text())
        elif hasattr(widget, "error_label") and widget.error_label.isVisible():
            self._record_failure(widget.error_label.text())
        if not widget.close():
            self._wait_until_idle(time.perf_counter(), _IDLE_SECONDS)  # It may close once it has saved.
            if self.dialog is widget:
                widget.hide()

    def _record_failure(self, text):
        self.messages.append(f"FAILED: {text}")

    def _run_guarded(self, handler):
        """Report the status message of a command that has no effect, such as inserting a ninth match."""
        try:
            handler()
        except CaesuraError as error:
            (self.messages.append if type(error) is CaesuraError else self._record_failure)(str(error))

    def _run_step(self, step):
        self._last_clocks, start, idle_seconds = _read_clocks(), time.perf_counter(), _IDLE_SECONDS
        match step:
            case str():
                self.selected_path = self.directory / step
                return 0
            case float():
                idle_seconds = step
            case Action():
                self._trigger_actions([step])
            case tuple():
                self._trigger_actions(step)
            case _:
                step(self)
        return self._wait_until_idle(start, idle_seconds) - start

    def _trigger_actions(self, actions):
        """Open the first action's menu, as a user would, and wait for the modules that this loads."""
        self.window.menus.get_menu(actions[0].value.menu).aboutToShow.emit()
        if self._is_busy():
            self._wait_until_idle(time.perf_counter(), 0)
        for action in actions:
            qt_action = self.window.menus.actions[action]
            if not (qt_action.isVisible() and qt_action.isEnabled()):
                raise LookupError(f"{action.name} is not available")
            self.window.commands.trigger_action(action)

    def _wait_until_idle(self, start, idle_seconds):
        """Wait until idle for `idle_seconds`. Return the time at which the last work ended."""
        loop, busy_at, was_busy = QEventLoop(), start, True
        # The window's periodic polls take a few milliseconds, and would restart a long wait indefinitely.
        max_idle_cpu_seconds = 0.005 if idle_seconds <= _IDLE_SECONDS else 0.02

        def on_tick():
            nonlocal busy_at, was_busy
            cpu_gap, now = self._record_gap()
            if was_busy or cpu_gap > max_idle_cpu_seconds:
                busy_at = now
            was_busy = self._is_busy()
            if now - start > self._timeout:
                self._record_failure(f"still busy after {self._timeout} s")
                loop.quit()
            elif not was_busy and now - busy_at > idle_seconds:
                loop.quit()

        timer = QTimer(interval=5, timerType=Qt.TimerType.PreciseTimer)
        timer.timeout.connect(on_tick)
        timer.start()
        loop.exec()
        timer.stop()
        return busy_at

    def _record_gap(self):
        """Return the thread's CPU time since the last call or the start of the step, and the wall clock."""
        clocks = _read_clocks()
        gaps = [after - before for before, after in zip(self._last_clocks, clocks, strict=True)]
        self._max_gaps, self._last_clocks = tuple(map(max, self._max_gaps, gaps, strict=True)), clocks
        return gaps[0], clocks[1]

    def _is_busy(self):
        self._calls = [(w, c) for w, c in self._calls if not (w._closed or c.superseded)]
        window = getattr(self.participant_window, "editor", None) or self.window
        session = window.context.session if window.context.has_project else None
        return bool(
            self._calls
            or window.context._deferred_calls
            or window.context.has_bulk_work
            or (session and (session.idle_queue or not (session.cache.is_fully_loaded and session.journal.is_idle)))
        )

    def _track_worker_calls(self):
        submit = worker.Worker.submit

        def submit_and_track(called_worker, call):
            def wrap_callback(callback):
                def on_finished(value):
                    self._calls = [entry for entry in self._calls if entry[1] is not call]
                    callback(value)

                return on_finished

            call.on_success, call.on_error = (wrap_callback(call.on_success), wrap_callback(call.on_error))
            self._calls.append((called_worker, call))
            submit(called_worker, call)

        worker.Worker.submit = submit_and_track


@contextmanager
def open_part(directory):
    worker._CONTEXT = context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["__main__", *list_preloaded_modules()])
    (process := context.Process()).start()  # Loads the modules before the first row.
    process.join()
    with Store(directory / STORE_NAME) as store:
        application, driver = get_application(), WindowDriver(store, directory, timeout=inf)
        driver.time_steps([0.2])
        yield driver.time_row
        driver.window.close()
        application.shutdown()
