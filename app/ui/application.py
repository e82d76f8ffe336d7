"""Application startup."""

import gc
import sys
import traceback
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from functools import partial
from pathlib import Path
from types import TracebackType
from typing import override

from PySide6.QtCore import QEvent, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QFileOpenEvent, QIcon
from PySide6.QtWidgets import QApplication

from app.projects.catalog import list_projects
from app.ui.core import single_instance
from app.ui.core.task_runner import TaskMode
from app.ui.widgets.forms import Dialog, make_label
from app.ui.window import MainWindow
from tm.errors import CaesuraError, DamagedStoreError
from tm.store.database import Store, get_default_path
from tm.store.staging import clean_up_store
lazy from app.ui.projects.restore_dialog import RestoreDialog
lazy from tm.store.backups import restore_backup

_FILE_BATCH_DELAY_MS = 100
_SWEEP_DELAY_MS = 300  # Until the window is painted, the thread would compete for the GIL.
_STYLE = "Fusion"
# A collection blocks the window. These limit it to 30,000 objects, except for one in 30 million net allocations.
_GC_THRESHOLDS = (5000, 4, 1000)


class Application(QApplication):
    """Handles the per-file open events that the macOS Finder sends instead of arguments."""

    files_opened = Signal(list)

    def __init__(self) -> None:
        self._files: list[Path] = []
        self._arguments = set(sys.argv)  # These also arrive as events, once each.
        super().__init__(["caesura", "-style", _STYLE])  # `setStyle` would create QStyle's 600 enum members.

    @override
    def event(self, event: QEvent) -> bool:
        if not isinstance(event, QFileOpenEvent):
            return super().event(event)
        if event.file() in self._arguments:
            self._arguments.remove(event.file())
        elif event.file():
            self._files.append(Path(event.file()))
            QTimer.singleShot(_FILE_BATCH_DELAY_MS, self._emit_files_opened)
        return True

    def _emit_files_opened(self) -> None:
        files, self._files = self._files, []
        if files:
            self.files_opened.emit(files)


def get_application() -> QApplication:
    instance = QApplication.instance()
    app = instance if isinstance(instance, QApplication) else Application()
    app.setApplicationName("Caesura")
    app.setDesktopFileName("caesura")
    if not isinstance(app, Application):
        app.setStyle(_STYLE)
    # Qt otherwise searches the system's icon themes for each standard button's icon, for up to 0.1 s the first time.
    QIcon.setThemeSearchPaths([":/icons"])
    return app


def launch_window(store: Store, files: Sequence[Path] = (), sample: bool = False) -> MainWindow:
    """Show the window with `files`, the sample project, or else the last open project."""
    gc.set_threshold(*_GC_THRESHOLDS)
    window = MainWindow(store)
    window.open_files(files, sample)
    if not (files or sample):
        last_projects = [p for p in list_projects(store) if p.id == window.context.preferences.last_project]
        for project in last_projects:
            window.notifier.run_guarded(partial(window.context.open_project, project))
    window.show()
    window.grid.scroll_to_current()
    QTimer.singleShot(_SWEEP_DELAY_MS, window, partial(_start_sweep, window))
    return window


def run_application(database: Path | None, files: Sequence[Path], sample: bool) -> int:
    app = get_application()
    path = database or get_default_path()
    with ExitStack() as startup_stack:
        startup_stack.callback(single_instance.acquire_startup_lock(path).unlock)
        if single_instance.forward_request(path, files, sample):
            return 0
        window = _open_window(path, files, sample)
        if window is None:
            return 1
        single_instance.start_server(path, window, partial(_handle_open_request, window))
    gc.freeze()
    gc.enable()
    with window.context.store:
        if isinstance(app, Application):
            app.files_opened.connect(partial(_handle_open_request, window, sample=False))
        sys.excepthook = partial(_handle_uncaught_exception, window)
        exit_code = app.exec()
        _detach_clipboard(app)
        return exit_code


def _open_window(path: Path, files: Sequence[Path], sample: bool) -> MainWindow | None:
    """Launch the window, offering to restore a backup if the store is damaged."""
    while True:
        try:
            with ExitStack() as on_failure:
                window = launch_window(on_failure.enter_context(Store(path)), files, sample)
                on_failure.pop_all()
            return window
        except CaesuraError as error:
            print(error, file=sys.stderr)
            if not isinstance(error, DamagedStoreError):
                Dialog(None, "Caesura", [make_label(str(error), wrap=True)]).exec()
                return None
            if not RestoreDialog(None, path, partial(restore_backup, path), str(error)).exec():
                return None


def _handle_open_request(window: MainWindow, files: Sequence[Path], sample: bool) -> None:
    window.setWindowState(window.windowState() & ~Qt.WindowState.WindowMinimized)
    window.raise_()
    window.activateWindow()
    window.open_files(files, sample)


def _start_sweep(window: MainWindow) -> None:
    store = window.context.store
    if not store.is_closed:  # A transaction would reopen it.
        window.tasks.run_task(QObject(window), lambda _: _sweep_staging(store), lambda _: None, mode=TaskMode.THREAD)


def _sweep_staging(store: Store) -> None:
    with suppress(CaesuraError):  # Retried at the next startup.
        clean_up_store(store)


def _detach_clipboard(app: QApplication) -> None:
    """Replace Python-owned clipboard data with a Qt copy; it would crash Qt at exit."""
    if app.clipboard().ownsClipboard():
        app.clipboard().setText(app.clipboard().text())


def _handle_uncaught_exception(
    window: MainWindow, error_type: type[BaseException], error: BaseException, trace: TracebackType | None
) -> None:
    if isinstance(error, KeyboardInterrupt):
        window.close()
    elif isinstance(error, CaesuraError):
        window.notifier.show_warning(error)
    else:
        text = "".join(traceback.format_exception(error))
        print(text, end="", file=sys.stderr)  # On Windows, `sys.stderr` may be None.
        window.notifier.show_warning(RuntimeError(text))
