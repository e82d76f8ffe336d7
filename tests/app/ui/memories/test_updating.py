from app.ui.core.actions import Action
from tests.app.ui.memories.conftest import get_active_dialog
from tests.projects import write_xliff_file
from tm.records.segment import Status


def test_dialog_stays_open_until_a_status_selects_units(window, cli, tmp_path, monkeypatch, wait_until):
    path = write_xliff_file(tmp_path / "done.xlf", ("Wait.", "Warten."))
    monkeypatch.setattr(window.files, "choose_files", lambda *_: [path])
    window.commands.trigger_action(Action.UPDATE_MEMORY)
    dialog = get_active_dialog()
    dialog.choose_files()
    dialog.accept()
    assert "Choose a translation memory" in dialog.error_label.text()
    dialog.memory.setEditText("Client")
    dialog.accept()
    wait_until(lambda: "Left out by status: 1 draft" in dialog.error_label.text())
    dialog.statuses[Status.DRAFT].setChecked(True)
    dialog.accept()
    wait_until(lambda: not window.tasks.jobs)
    assert "1 unit added" in get_active_dialog().text()
    assert [entry["file"] for entry in cli.json("memory", "imports", "Client")] == ["done.xlf"]
