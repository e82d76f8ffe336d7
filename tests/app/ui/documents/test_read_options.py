"""The window asks for an encoding or a status map, and reads the file again."""

from PySide6.QtWidgets import QApplication

from app.ui.core.actions import Action
from tests.app.ui.conftest import wait_for_jobs


def test_import_dialog_asks_for_the_encoding(window, qtbot, cli, tmp_path, monkeypatch):
    (tmp_path / "a.txt").write_bytes("Größe".encode("cp1252"))
    monkeypatch.setattr(window.files, "choose_files", lambda *_: [tmp_path / "a.txt"])
    window.commands.trigger_action(Action.NEW_PROJECT)
    dialog = QApplication.activeModalWidget()
    dialog.source.setEditText("de")
    dialog.target.setEditText("en")
    dialog.accept()
    wait_for_jobs(qtbot, window)

    dialog = QApplication.activeModalWidget()
    assert dialog.focusWidget() is dialog.encoding
    dialog.encoding.setCurrentText("Western European (Windows-1252)")
    dialog.accept()
    wait_for_jobs(qtbot, window)
    assert [segment["source"] for segment in cli.json("segments", "a")] == ["Größe"]


def test_term_import_asks_for_encoding_and_statuses(sample_window, qtbot, tmp_path, monkeypatch):
    (tmp_path / "t.csv").write_bytes("en,de,status\nsize,Maß,old".encode("cp1252"))
    monkeypatch.setattr(sample_window.files, "choose_files", lambda *_: [tmp_path / "t.csv"])
    sample_window.commands.trigger_action(Action.TERM_BASES)
    term_dialog = QApplication.activeModalWidget()
    term_dialog.import_file()
    wait_for_jobs(qtbot, sample_window)
    dialog = QApplication.activeModalWidget()
    dialog.encoding.setCurrentText("windows-1252")
    dialog.accept()
    wait_for_jobs(qtbot, sample_window)
    dialog = QApplication.activeModalWidget()
    dialog.statuses.setText("old=forbidden")
    dialog.accept()
    wait_for_jobs(qtbot, sample_window)
    assert term_dialog.status.text() == "t.csv: 1 entry added."
