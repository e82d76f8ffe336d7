from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QLineEdit

from app.ui.core.actions import Action
from tests.app.ui.memories.conftest import accept_prompt, get_active_dialog
from tests.memories import add_memory_units, make_unit, write_tmx
from tm.store.erasure_records import list_record_paths


def list_attachments(cli):
    return cli.json("memory", "list", "--project", "P")


def list_memory_names(dialog):
    return [dialog.table.item(row, 0).text() for row in range(dialog.table.rowCount())]


def test_memory_can_be_attached_reordered_and_filtered(window, open_project, store, cli, qtbot):
    open_project("Anything")
    add_memory_units(store, "M", ("One", "Eins"))
    window.commands.trigger_action(Action.MEMORIES)
    dialog = get_active_dialog()
    dialog.table.setCurrentCell(1, 0)
    qtbot.keyClick(dialog.table, Qt.Key.Key_Space)
    dialog.attachment_form.up_button.click()
    dialog.attachment_form.penalty.setValue(4)
    dialog.attachment_form.reverse.click()
    dialog.attachment_form.filters.from_date.setText("1.2.2024")
    dialog.reject()
    assert "year-month-day" in dialog.error_label.text()
    dialog.attachment_form.filters.from_date.setText("2024-02-01")
    with qtbot.waitSignal(window.context.resources_changed):
        dialog.reject()
    first, second = list_attachments(cli)
    assert first == {
        "position": 1, "memory": "M", "penalty": 4, "writable": False, "reverse": False,
        "since": "2024-02-01", "until": None, "author": None,
    }  # fmt: skip
    assert (second["memory"], second["penalty"], second["writable"]) == ("P", 0, True)


def test_detaching_only_writable_memory_shows_warning(window, open_project, cli):
    open_project("Anything")
    window.commands.trigger_action(Action.MEMORIES)
    get_active_dialog().table.item(0, 0).setCheckState(Qt.CheckState.Unchecked)
    assert list_attachments(cli) == []
    assert "No memory is writable" in get_active_dialog().status.text()


def test_memory_create_rename_import_and_delete_work_without_project(window, cli, tmp_path, monkeypatch, wait_until):
    tmx_path = write_tmx(tmp_path / "in.tmx", ("One", "Eins"), ("Two", "Zwei"))
    monkeypatch.setattr(window.files, "choose_files", lambda *_: [tmx_path])
    window.commands.trigger_action(Action.MEMORIES)
    dialog = get_active_dialog()
    for command, name in ((dialog.create_memory, "A"), (dialog.rename_memory, "<b>B")):
        command()
        get_active_dialog().findChild(QLineEdit).setText(name)
        get_active_dialog().accept()
    dialog.import_tmx()
    get_active_dialog().findChild(QComboBox).setCurrentText("<b>B")
    get_active_dialog().accept()
    wait_until(lambda: dialog.table.item(0, 1).text() == "2")
    assert "2 units added to memory “<b>B”" in get_active_dialog().text()
    get_active_dialog().accept()
    dialog.delete_memory()
    assert "2 units" in accept_prompt()
    wait_until(lambda: not list_memory_names(dialog))
    assert cli.json("memory", "list") == []


def test_export_defaults_to_project_memory_and_omits_client_name(
    window, open_project, store, tmp_path, monkeypatch, wait_until
):
    open_project("Anything")
    add_memory_units(store, "Another", ("Theirs", "Ihres"))
    add_memory_units(store, "P", make_unit("Ours", "Unseres", client="Acme"))
    monkeypatch.setattr(window.files, "choose_save_path", lambda title, name, file_filter: tmp_path / name)
    window.commands.trigger_action(Action.EXPORT_MEMORY)
    get_active_dialog().accept()
    wait_until(lambda: not window.tasks.jobs)
    tmx_text = (tmp_path / "P.tmx").read_text()
    assert "Unseres" in tmx_text
    assert "Acme" not in tmx_text


def test_deleted_unit_is_erased_from_database_file_after_dialog_closes(window, store, cli, tmp_path, wait_until):
    pairs = [(f"Filler {letter}", f"Füller {letter}") for letter in "abcdefg"]
    cli("import", write_tmx(tmp_path / "m.tmx", *pairs, ("Secret", "Vertraulich")))
    window.commands.trigger_action(Action.MEMORIES)
    dialog = get_active_dialog()
    dialog.browse_memory()
    browser = get_active_dialog()
    wait_until(lambda: browser.table.unit_model.ids)
    browser.table.selectRow(0)
    browser.delete_selected()
    accept_prompt()
    browser.reject()
    dialog.reject()
    assert get_active_dialog() is None
    wait_until(lambda: not list_record_paths(store.path))
    assert b"Vertraulich" not in store.path.read_bytes()
