import pytest
from PySide6.QtWidgets import QApplication, QMessageBox

from tests.memories import write_xliff
from tm.store.projects import get_project


@pytest.fixture
def open_project(window, cli, store, tmp_path):
    """A function that opens project P, containing `sources`, with the writable memory P."""

    def open_sources(*sources):
        cli("import", write_xliff(tmp_path / "a.xlf", *sources), "--project", "P")
        with store.begin_read() as connection:
            window.context.open_project(get_project(connection, "P"))

    return open_sources


def get_active_dialog():
    return QApplication.activeModalWidget()


def accept_prompt():
    """Accept the active message box and return its text."""
    message_box = get_active_dialog()
    text = message_box.text()
    next(b for b in message_box.buttons() if message_box.buttonRole(b) is QMessageBox.ButtonRole.AcceptRole).click()
    return text


@pytest.fixture
def wait_until(qtbot):
    """A function that waits up to 60 s for `condition`, since workers start slowly under load."""
    return lambda condition: qtbot.waitUntil(lambda: bool(condition()), timeout=60_000)
