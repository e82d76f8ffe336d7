import pytest
from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QApplication, QDockWidget

from app.documents.sample import get_or_create_sample
from app.tasks.worker import WorkerCall
from app.ui.application import get_application, launch_window
from app.ui.core.task_runner import WorkerRole


@pytest.fixture(scope="session")
def qapp(qapp):
    yield get_application()
    qapp.clipboard().clear()  # Clipboard data created in Python would crash Qt at exit.


@pytest.fixture
def window(qapp, qtbot, store):
    """The main window on the test's store, with no project open."""
    main_window = launch_window(store)
    qtbot.waitUntil(main_window.isActiveWindow)
    yield main_window
    while dialog := QApplication.activeModalWidget():
        dialog.close()
    for job in main_window.tasks.jobs:
        job.dispose()
    main_window.tasks.jobs.clear()
    main_window.close()
    main_window.deleteLater()
    qapp.sendPostedEvents(None, QEvent.Type.DeferredDelete)


@pytest.fixture
def sample_window(window, qtbot):
    """The main window with the sample project open and its first segment prefilled."""
    window.context.open_project(get_or_create_sample(window.context.store))
    wait_for_suggestions(qtbot, window)
    return window


def create_pane(window, dock_id):
    """Return the widget of a hidden pane, which is created when the pane is first shown."""
    dock = window.findChild(QDockWidget, dock_id)
    if dock.widget() is None:
        dock.show()
        dock.hide()
    return dock.widget()


def wait_for_suggestions(qtbot, window):
    """Wait until the current segment has all of its suggestions."""

    def has_all_suggestions():
        suggestions = window.suggestions.pane.suggestion_list
        return suggestions is not None and suggestions.mt_state.name != "WAITING"

    qtbot.waitUntil(has_all_suggestions, timeout=60_000)


def wait_for_prediction(qtbot, window):
    """Wait for the reply to the last input. The request is debounced, and the worker runs calls in order."""
    qtbot.waitUntil(lambda: not window.suggestions.completer._request_timer.isActive())
    results = []
    window.tasks.workers[WorkerRole.PREDICTION].submit(WorkerCall(callable, results.append, results.append))
    qtbot.waitUntil(lambda: bool(results), timeout=60_000)


def wait_for_jobs(qtbot, window):
    qtbot.waitUntil(lambda: not window.tasks.jobs, timeout=60_000)


def press_keys(qtbot, keys):
    """Send the key combination `keys`, such as "Ctrl+Return", to the focused widget."""
    *modifier_names, key = keys.split("+")
    modifiers = Qt.KeyboardModifier.NoModifier
    for name in modifier_names:
        modifiers |= Qt.KeyboardModifier[f"{name.replace('Ctrl', 'Control')}Modifier"]
    qtbot.keyClick(QApplication.focusWidget(), Qt.Key[f"Key_{key}"], modifiers)
