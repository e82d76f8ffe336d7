"""The window's handle on the capture process. No method but `join` can block."""

import multiprocessing
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from app.gaze.live.messages import Command, Report
from app.gaze.live.settings import TrackerSettings
from app.tasks.worker import PostFunction
from tm.records.gaze import ScreenGeometry
lazy from app.gaze.live.capture import run_capture

_STOP_TIMEOUT_SECONDS = 5.0


def _run_child(*arguments: Any) -> None:
    """Import the capture code, with NumPy, only in the child process."""
    run_capture(*arguments)


class CaptureProcess:
    """`on_report` runs on the GUI thread. It receives None if the process exits without a call of `stop`."""

    def __init__(
        self,
        store_path: Path,
        settings: TrackerSettings,
        screen: ScreenGeometry,
        post: PostFunction,
        on_report: Callable[[Report | None], None],
    ) -> None:
        self.settings, self.screen = settings, screen
        self._post, self._on_report = post, on_report
        self._commands: SimpleQueue[Command | None] = SimpleQueue()
        self._is_stopped = self._has_reported = False
        context = multiprocessing.get_context("spawn")
        child_commands, self._command_pipe = context.Pipe(duplex=False)
        self._report_pipe, child_reports = context.Pipe(duplex=False)
        arguments = child_commands, child_reports, store_path, settings, screen
        self._process = context.Process(target=_run_child, args=arguments, name="gaze", daemon=True)
        with child_commands, child_reports:
            self._process.start()
        for target in (self._send_commands, self._receive_reports):
            threading.Thread(target=target, name="gaze", daemon=True).start()

    def send_command(self, command: Command) -> None:
        self._commands.put(command)

    def stop(self) -> None:
        self._is_stopped = True
        self._commands.put(None)

    def join(self) -> None:
        """After `stop`, wait until the confirmed samples are stored and the process has released the store."""
        self._process.join(_STOP_TIMEOUT_SECONDS if self._has_reported else 0)
        self._process.kill()
        self._process.join()

    def _send_commands(self) -> None:
        with self._command_pipe, suppress(OSError):
            while (command := self._commands.get()) is not None:
                self._command_pipe.send(command)

    def _receive_reports(self) -> None:
        with self._report_pipe, suppress(EOFError, OSError):
            while True:
                report = self._report_pipe.recv()
                self._has_reported = True
                self._post_report(report)
        self._post_report(None)

    def _post_report(self, report: Report | None) -> None:
        if not self._is_stopped:
            self._post(partial(self._deliver_report, report))

    def _deliver_report(self, report: Report | None) -> None:
        if not self._is_stopped:
            self._on_report(report)
