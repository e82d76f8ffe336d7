"""The editor rejects input that exceeds the segment length limit, and preserves the text."""

import pytest
from PySide6.QtCore import Qt
from PySide6.QtGui import QInputMethodEvent
from PySide6.QtWidgets import QApplication

from tests.app.ui.conftest import press_keys
from tests.app.ui.documents.test_exporter import accept_dialog, find_error_list, start_export
from tests.faults.test_segment_limit import create_format1_project
from tests.projects import load_targets, make_project


@pytest.mark.parametrize("input_kind", ["key", "paste", "input method"])
def test_input_exceeding_length_limit_is_rejected(window, qtbot, tmp_path, monkeypatch, input_kind):
    monkeypatch.setattr("tm.limits.MAX_SEGMENT_LENGTH", 5)
    project = make_project(window.context.store, tmp_path, "One")
    window.context.open_project(project)
    editor = window.grid.target
    qtbot.keyClicks(editor, "abcde")
    with qtbot.waitSignal(editor.edit_rejected) as signal:
        if input_kind == "key":
            qtbot.keyClicks(editor, "f")
        elif input_kind == "paste":
            QApplication.clipboard().setText("f")
            press_keys(qtbot, "Ctrl+V")
        else:
            event = QInputMethodEvent()
            event.setCommitString("f")
            QApplication.sendEvent(editor, event)
    assert signal.args == ["A segment can hold at most 100,000 characters."]
    assert editor.toPlainText() == "abcde"
    press_keys(qtbot, "Backspace")
    qtbot.keyClicks(editor, "x")
    window.context.session.save()
    assert load_targets(window.context.store, project) == ["abcdx"]


def test_export_error_navigates_to_stored_overlong_target(window, qtbot, tmp_path):
    window.context.open_project(create_format1_project(window.context.store, tmp_path))
    start_export(qtbot, window)
    accept_dialog(qtbot, window)
    qtbot.keyClick(find_error_list(window), Qt.Key.Key_Return)
    assert window.context.session.cache.get_number(window.context.session.current.id) == 2
    assert not (tmp_path / "de" / "job.xlf").exists()
