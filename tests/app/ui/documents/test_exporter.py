import openpyxl
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QFileDialog, QMessageBox, QPushButton

from app.projects.catalog import get_project
from app.ui.core.actions import Action
from app.ui.widgets.tagged_table import ItemTable
from tests.app.formats.monolingual.test_xlsx_dataflow import import_pseudo_translated_workbook
from tests.app.ui.conftest import wait_for_jobs
from tests.projects import make_project
from tm.outputs import write_output


def start_export(qtbot, window):
    window.commands.trigger_action(Action.EXPORT)
    wait_for_jobs(qtbot, window)
    return QApplication.activeModalWidget()


def accept_dialog(qtbot, window):
    QApplication.activeModalWidget().accept()
    wait_for_jobs(qtbot, window)
    return QApplication.activeModalWidget()


def find_error_list(window):
    (error_list,) = (
        table for table in window.findChildren(ItemTable) if table.isVisible() and table.window() != window
    )
    return error_list


def click_button(dialog, text):
    next(button for button in dialog.findChildren(QPushButton) if text in button.text()).click()


def test_export_asks_once_before_replacing_a_foreign_file(window, qtbot, store, tmp_path):
    window.context.open_project(make_project(store, tmp_path, ("One", "Eins", "translated")))
    (tmp_path / "de").mkdir()
    (path := tmp_path / "de" / "job.xlf").write_text("foreign")
    assert start_export(qtbot, window).directory.text() == str(path.parent)
    message_box = accept_dialog(qtbot, window)
    assert str(path) in message_box.text()
    message_box.button(QMessageBox.StandardButton.Cancel).click()
    assert (window.tasks.jobs, path.read_text()) == ([], "foreign")
    start_export(qtbot, window)
    click_button(accept_dialog(qtbot, window), "Replace")
    wait_for_jobs(qtbot, window)
    assert "Eins" in path.read_text()
    start_export(qtbot, window)
    assert accept_dialog(qtbot, window) is None


def test_export_stops_at_a_missing_tag_and_can_be_continued(window, qtbot, store, tmp_path):
    window.context.open_project(make_project(store, tmp_path, ("One", "Eins"), ("Press {1}", "Drücken")))
    assert start_export(qtbot, window) is None
    error_list = find_error_list(window)
    qtbot.keyClick(error_list, Qt.Key.Key_Return)
    assert window.context.session.cache.get_number(window.context.session.current.id) == 2
    assert not (tmp_path / "de").exists()
    click_button(error_list.window(), "anyway")
    accept_dialog(qtbot, window)
    assert (tmp_path / "de" / "job.xlf").exists()


def test_export_stops_at_a_changed_formula_and_can_be_continued(window, qtbot, store, cli, tmp_path):
    import_pseudo_translated_workbook(cli, tmp_path)
    window.context.open_project(get_project(store, "P"))
    start_export(qtbot, window)
    accept_dialog(qtbot, window)
    assert not (tmp_path / "de" / "a.xlsx").exists()
    dialog = find_error_list(window).window()
    assert "the formula in Sheet!B1 passes it to MYMACRO" in find_error_list(window).model().index(0, 1).data()
    click_button(dialog, "anyway")
    wait_for_jobs(qtbot, window)
    assert next(openpyxl.load_workbook(tmp_path / "de" / "a.xlsx").active.values) == (
        "⟦Apples⟧", "=MYMACRO(A1)", '=LEN(SUBSTITUTE(A1,"⟦Apples⟧","Apples"))',
    )  # fmt: skip
    start_export(qtbot, window)  # The choice applies to one export.
    accept_dialog(qtbot, window)
    assert find_error_list(window).model().rowCount() == 1


def test_save_dialog_approves_only_the_path_that_it_returned(window, tmp_path, monkeypatch):
    confirmed_path, other_path = tmp_path / "report", tmp_path / "report.html"
    monkeypatch.setattr(QFileDialog, "getSaveFileName", lambda *_: (str(confirmed_path), ""))
    for path, expected_text in ((confirmed_path, "new"), (other_path, "foreign")):
        path.write_text("foreign")

        def write_file(path=path):
            with write_output(path) as temporary_path:
                temporary_path.write_text("new")

        window.files.choose_save_path("Save", "report.html")
        window.files.save_output(write_file)
        assert path.read_text() == expected_text
    message_box = QApplication.activeModalWidget()
    assert str(other_path) in message_box.text()
    message_box.reject()
