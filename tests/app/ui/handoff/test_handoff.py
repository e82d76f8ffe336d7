import pytest
from PySide6.QtWidgets import QApplication

from app.ui.core.actions import Action
from tests.app.handoff.sample_project import SampleProject, build_xliff
from tests.app.ui.conftest import press_keys, wait_for_jobs


@pytest.fixture
def job(window, tmp_path):
    handoff_job = SampleProject(
        window.context.store, tmp_path, "a.xlf", build_xliff(("a", "One"), ("b", "Two"), ("c", "Three"))
    )
    handoff_job.set_targets("Eins", "Zwei", "Drei")
    window.context.open_project(handoff_job.project)
    return handoff_job


def list_targets(window):
    return [str(segment.target) for segment in window.context.session.cache]


def test_returned_file_is_previewed_partially_applied_and_undone(window, qtbot, job, monkeypatch):
    path = job.directory / "sent.xlf"
    monkeypatch.setattr(window.files, "choose_save_path", lambda *_: path)
    monkeypatch.setattr(window.files, "choose_files", lambda *_: [path])
    window.commands.trigger_action(Action.EXPORT_XLIFF)
    wait_for_jobs(qtbot, window)
    path.write_bytes(path.read_bytes().replace(b"</target>", b"!</target>"))
    window.commands.trigger_action(Action.IMPORT_EDITS)
    wait_for_jobs(qtbot, window)
    dialog = QApplication.activeModalWidget()
    qtbot.waitUntil(dialog.edits.hasFocus)
    press_keys(qtbot, "Space")
    dialog.accept()
    assert list_targets(window) == ["Eins", "Zwei!", "Drei!"]
    window.commands.trigger_action(Action.UNDO)
    assert list_targets(window) == ["Eins", "Zwei", "Drei"]


def test_new_document_version_is_summarised_before_update(window, qtbot, job, monkeypatch):
    path = job.directory / "a2.xlf"
    path.write_text(build_xliff(("c", "Three"), ("a", "One")))
    monkeypatch.setattr(window.files, "choose_files", lambda *_: [path])
    window.commands.trigger_action(Action.NEW_VERSION)
    dialog = QApplication.activeModalWidget()
    qtbot.waitUntil(dialog.update_button.isEnabled, timeout=60_000)
    assert "unchanged 2, changed 0, removed 1" in dialog.outcome.text()
    assert list_targets(window) == ["Eins", "Zwei", "Drei"]
    dialog.update_button.click()
    wait_for_jobs(qtbot, window)
    assert list_targets(window) == ["Drei", "Eins"]
    assert QApplication.activeModalWidget() is None


def test_cancelling_update_reopens_project(window, qtbot, job, monkeypatch):
    path = job.directory / "a2.xlf"
    path.write_text(build_xliff(("a", "One")))
    monkeypatch.setattr(window.files, "choose_files", lambda *_: [path])
    window.commands.trigger_action(Action.NEW_VERSION)
    dialog = QApplication.activeModalWidget()
    qtbot.waitUntil(dialog.update_button.isEnabled, timeout=60_000)
    dialog.update_button.click()
    window.tasks.jobs[0].cancel()
    qtbot.waitUntil(lambda: window.context.has_project, timeout=60_000)
    assert list_targets(window) == ["Eins", "Zwei", "Drei"]
