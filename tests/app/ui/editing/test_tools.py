import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QApplication, QLineEdit, QMessageBox

from app.ui.core.actions import Action
from tests.app.ui.conftest import press_keys, wait_for_jobs, wait_for_suggestions
from tests.app.ui.editing.test_editor import type_text
from tests.projects import load_events, make_project
from tests.sessions import list_session_statuses, list_session_targets
from tm.records.event import ChangeCause, EventKind


@pytest.fixture
def open_project(window, tmp_path):
    def open_units(*units, **options):
        window.context.open_project(make_project(window.context.store, tmp_path, *units, **options))
        return window.context.session

    return open_units


def click_row(qtbot, grid, index, modifier):
    qtbot.mouseClick(
        grid.viewport(), Qt.MouseButton.LeftButton, modifier, QPoint(10, grid._visible_rows[index][0] + 10)
    )


def choose_menu_item(prefix):
    menu = QApplication.activePopupWidget()
    items = [item for action in menu.actions() for item in (action.menu().actions() if action.menu() else [action])]
    menu.close()
    next(item for item in items if item.text().startswith(prefix)).trigger()


def test_commands_apply_to_the_selected_rows(window, open_project, qtbot):
    session = open_project(("a", "x"), ("b", "y"), ("c", "z"), ("d", "w"))
    press_keys(qtbot, "Alt+Shift+Down")
    click_row(qtbot, window.grid, 3, Qt.KeyboardModifier.ControlModifier)
    assert window.tools.selection.label.text() == "3 segments selected"
    press_keys(qtbot, "Ctrl+Return")
    assert list_session_statuses(session) == ["translated", "translated", "draft", "translated"]
    click_row(qtbot, window.grid, 2, Qt.KeyboardModifier.ShiftModifier)
    press_keys(qtbot, "Ctrl+L")
    press_keys(qtbot, "Alt+Shift+A")
    press_keys(qtbot, "Alt+Delete")
    assert list_session_targets(session) == ["", "", "z", "w"]
    press_keys(qtbot, "Ctrl+Z")
    press_keys(qtbot, "Escape")
    press_keys(qtbot, "Alt+Insert")
    assert list_session_targets(session) == ["a", "y", "z", "w"]


def test_autocorrect_has_its_own_cause_and_undo_step_and_symbols_are_inserted(window, open_project, qtbot):
    session = open_project("Say it")
    type_text(window.grid.target, 'Sag "es" -- ')
    assert str(session.current.target) == "Sag „es“ – "
    press_keys(qtbot, "Ctrl+Z")
    type_text(window.grid.target, "x")
    window.commands.trigger_action(Action.SYMBOL)
    choose_menu_item("Right-to-left mark")
    assert str(window.grid.target.text) == "Sag „es“ -- x\u200f"
    session.save()
    events = load_events(session.store, session.project, EventKind.CHANGE)
    assert [str(e.inserted) for e in events if e.cause is ChangeCause.AUTOCORRECT] == ["„", "“", "– "]


def test_web_lookup_opens_only_after_a_site_is_chosen_and_is_logged(window, open_project, qtbot, monkeypatch):
    urls = []
    monkeypatch.setattr("app.ui.editing.web_lookup.open_url", lambda url: urls.append(url) or True)
    session = open_project("R&D costs rise")
    window.grid.source.setFocus()
    window.grid.source.set_selection(0, 9)
    press_keys(qtbot, "Ctrl+F3")
    assert urls == []
    choose_menu_item("Wikipedia")
    assert urls == ["https://en.wikipedia.org/w/index.php?search=R%26D%20costs"]
    session.save()
    (event,) = load_events(session.store, session.project, EventKind.LOOKUP)
    assert (str(event.inserted), event.detail) == ("R&D costs", {"tool": "web"})


def test_tracking_asks_for_a_name_and_changes_are_resolved_by_key(window, open_project, qtbot):
    session = open_project(("One", "Eins"))
    press_keys(qtbot, "Ctrl+Shift+F9")
    dialog = QApplication.activeModalWidget()
    dialog.findChild(QLineEdit).setText("R1")
    dialog.accept()
    window.grid.target.set_selection(0, 4)
    type_text(window.grid.target, "Ein")
    pane = window.tools.tracked_changes
    assert [(c.kind, str(c.text), c.revision.author) for c in pane.list.items] == [
        ("deleted", "Eins", "R1"),
        ("inserted", "Ein", "R1"),
    ]
    window.commands.trigger_action(Action.REJECT_CHANGE)
    window.commands.trigger_action(Action.NEXT_CHANGE)
    window.commands.trigger_action(Action.REJECT_CHANGE)
    assert (str(window.grid.target.text), session.current.tracked_runs) == ("Eins", ())


@pytest.mark.parametrize("is_large_store", [False, True])
def test_unit_is_edited_and_deleted_from_the_match_pane(window, open_project, qtbot, monkeypatch, is_large_store):
    if is_large_store:
        monkeypatch.setattr("app.memories.maintenance._MAX_DISCARD_STORE_BYTES", 0)

    def list_targets():
        shown = window.suggestions.pane.suggestion_list
        return shown and [str(suggestion.target) for suggestion in shown.suggestions]

    open_project("Open the file", memory=[("Open the file", "Datei öffnen")])
    wait_for_suggestions(qtbot, window)
    window.commands.trigger_action(Action.EDIT_UNIT)
    dialog = QApplication.activeModalWidget()
    type_text(dialog.boxes[1], "!")
    dialog.accept()
    qtbot.waitUntil(lambda: list_targets() == ["Datei öffnen!"], timeout=60_000)
    window.commands.trigger_action(Action.DELETE_UNIT)
    box = QApplication.activeModalWidget()
    next(b for b in box.buttons() if box.buttonRole(b) is QMessageBox.ButtonRole.AcceptRole).click()
    assert bool(window.tasks.jobs) == is_large_store
    qtbot.waitUntil(lambda: list_targets() == [], timeout=60_000)


def test_regex_check_from_the_dialog_is_in_the_exported_report(window, open_project, qtbot, tmp_path, monkeypatch):
    open_project(("Save 5%", "5% sparen"))
    window.commands.trigger_action(Action.REGEX_CHECKS)
    dialog = QApplication.activeModalWidget()
    dialog.editor.append_row(["Percent", "", r"\d%(", "found", "error", "False"])
    dialog.accept()
    assert "“Percent”" in dialog.error_label.text()
    dialog.editor.table.item(0, 2).setText(r"\d%")
    dialog.accept()
    monkeypatch.setattr(window.files, "choose_save_path", lambda *arguments: tmp_path / "qa.html")
    window.commands.trigger_action(Action.EXPORT_QA)
    wait_for_jobs(qtbot, window)
    assert "Percent: The target has “5%”." in (tmp_path / "qa.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(("typed", "expected"), [("1", ".234,5"), ("2", ".5"), ("3", ".75")])
def test_completion_localises_amounts_but_not_labels(window, open_project, qtbot, typed, expected):
    open_project("Pay 1,234.5 as in section 2.5 of Android 3.75")
    type_text(window.grid.target, typed)
    qtbot.waitUntil(lambda: window.grid.target.ghost_text.partition(" ")[0] == expected, timeout=60_000)
