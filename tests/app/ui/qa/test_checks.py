import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QMenu, QStyleOptionViewItem

from app.documents.importer import ImportOptions, import_files
from app.editing.replace import ReplaceQuery, preview_replacements, replace_all
from app.qa.dictionaries import get_dictionary_directory
from app.qa.finding import Finding
from app.ui.core.actions import Action
from app.ui.core.view_policy import DockId
from app.ui.qa.indicator import CheckIndicator
from app.ui.qa.monitor import CheckMonitor
from app.ui.qa.table import TARGET_COLUMN
from tests.app.qa.projects import make_project, make_segment, write_dictionary
from tests.app.ui.conftest import create_pane, press_keys, wait_for_jobs
from tests.projects import write_xliff_file
from tests.sessions import type_text
from tm.store.projects import get_project
from tm.store.quality import list_personal_words
from tm.text.languages import LanguagePair


@pytest.fixture
def stored_segments(window, store):
    write_dictionary(get_dictionary_directory(store))
    _, segments = make_project(
        store,
        make_segment("😀 Open the file", "😀 Die Dtaei öffnen"),
        make_segment("Window 25", "Fenster 26"),
        make_segment("{1>Name<1}", "{1>Name"),
    )
    with store.begin_read() as connection:
        window.context.open_project(get_project(connection, "Job"))
    return segments


@pytest.fixture
def wait_until(qtbot):
    return lambda condition: qtbot.waitUntil(lambda: bool(condition()), timeout=60_000)


def list_underlined_texts(editor):
    return [selection.cursor.selectedText() for selection in editor.extraSelections()]


def list_messages(pane):
    return [finding.message for finding in pane.rows.findings]


def test_misspelling_is_underlined_and_can_be_corrected_or_added_to_dictionary(
    window, stored_segments, qtbot, wait_until, store
):
    target = window.grid.target
    wait_until(lambda: list_underlined_texts(target) == ["Dtaei"])
    context_menu = QMenu(target)
    target.menu_opening.emit(context_menu, 8)
    wait_until(lambda: context_menu.actions()[0].text() == "Datei")

    press_keys(qtbot, "F7")
    wait_until(lambda: (menu := QApplication.activePopupWidget()) and menu.activeAction())
    qtbot.keyClick(QApplication.activePopupWidget(), Qt.Key.Key_Return)
    assert str(window.context.session.current.target) == "😀 Die Datei öffnen"

    qtbot.keyClicks(target, " Dingsda")
    qtbot.keyClick(target, Qt.Key.Key_Right)
    wait_until(lambda: list_underlined_texts(target) == ["Dingsda"])
    press_keys(qtbot, "Shift+F7")
    wait_until(lambda: not list_underlined_texts(target))
    with store.begin_read() as connection:
        assert list_personal_words(connection, "de") == ["Dingsda"]


def test_caret_position_is_restored_after_spelling_correction(window, stored_segments, qtbot, wait_until):
    press_keys(qtbot, "End")
    press_keys(qtbot, "F7")
    wait_until(lambda: (menu := QApplication.activePopupWidget()) and menu.activeAction())
    qtbot.keyClick(QApplication.activePopupWidget(), Qt.Key.Key_Return)
    wait_until(lambda: window.grid.target.caret == len("😀 Die Datei öffnen"))
    assert str(window.context.session.current.target) == "😀 Die Datei öffnen"


def test_missing_number_is_not_marked_while_target_is_incomplete(window, stored_segments, qtbot, wait_until):
    window.context.go_to_segment(stored_segments[1].id)
    monitor, indicator = window.findChild(CheckMonitor), window.findChild(CheckIndicator)
    press_keys(qtbot, "Alt+Delete")
    qtbot.keyClicks(window.grid.target, "Fenster ")
    wait_until(lambda: monitor.result and str(monitor.result.segment.target) == "Fenster ")
    assert monitor.result.active_findings
    assert (list_underlined_texts(window.grid.source), indicator.isVisible()) == ([], False)
    press_keys(qtbot, "Backspace")
    wait_until(lambda: list_underlined_texts(window.grid.source) == ["25"])
    assert indicator.text() == "⚠ Number 25 is missing."


def test_report_navigates_to_findings_and_updates_after_edits(window, stored_segments, qtbot, wait_until):
    failing_id_sets = []
    window.context.checks_finished.connect(failing_id_sets.append)
    pane = create_pane(window, DockId.CHECKS)
    press_keys(qtbot, "F8")
    wait_for_jobs(qtbot, window)
    assert list_messages(pane)[::3] == ["Tag <1} is missing.", "“Dtaei” is not in the dictionary."]
    assert pane.summary.text().startswith("1 error, 2 warnings, 1 spelling finding.")
    pane.order.setCurrentText("By segment")
    pane.order.activated.emit(pane.order.currentIndex())
    assert list_messages(pane) == [
        "“Dtaei” is not in the dictionary.",
        "Number 25 is missing.",
        "Number 26 is not in the source.",
        "Tag <1} is missing.",
    ]
    assert failing_id_sets[-1] == {segment.id for segment in stored_segments}

    press_keys(qtbot, "Delete")
    assert len(list_messages(pane)) == 3
    press_keys(qtbot, "Down")
    press_keys(qtbot, "Return")
    assert (window.context.session.current.id, str(window.grid.target.selected_text)) == (stored_segments[1].id, "26")
    qtbot.keyClicks(QApplication.focusWidget(), "25")
    window.context.go_to_segment(stored_segments[0].id)  # Before the debounce timer fires.
    wait_until(lambda: list_messages(pane) == ["Tag <1} is missing."])
    assert failing_id_sets[-1] == {stored_segments[2].id}


def test_report_that_is_refreshed_in_steps_is_ranked_filtered_and_counted(
    window, stored_segments, qtbot, wait_until, monkeypatch
):
    monkeypatch.setattr("app.ui.qa.pane._SEGMENTS_PER_STEP", 1)
    pane = create_pane(window, DockId.CHECKS)
    press_keys(qtbot, "F8")
    wait_until(lambda: pane.summary.text().startswith("1 error, 2 warnings, 1 spelling finding."))
    assert [finding.check for finding in pane.rows.findings] == ["tags", "numbers", "numbers", "spelling"]
    pane.check_filter.setCurrentIndex(pane.check_filter.findData("numbers"))
    pane.check_filter.activated.emit(pane.check_filter.currentIndex())
    wait_until(lambda: pane.summary.text().startswith("2 warnings."))
    assert list_messages(pane) == ["Number 25 is missing.", "Number 26 is not in the source."]


def test_disabled_check_reports_no_findings(window, stored_segments, wait_until):
    window.context.go_to_segment(stored_segments[1].id)
    pane = create_pane(window, DockId.CHECKS)
    window.commands.trigger_action(Action.CHECKS)
    wait_until(lambda: len(list_messages(pane)) == 2)
    assert window.findChild(CheckIndicator).text() == "⚠ Number 25 is missing. +1"
    window.commands.trigger_action(Action.CHECK_SETTINGS)
    dialog = QApplication.activeModalWidget()
    dialog.boxes["numbers"].setChecked(False)
    dialog.accept()
    wait_until(lambda: not list_messages(pane))
    assert not window.findChild(CheckIndicator).isVisible()


def test_ignoring_many_findings_runs_as_background_job(window, stored_segments, qtbot, wait_until, monkeypatch):
    monkeypatch.setattr("app.ui.qa.monitor._MAX_SYNC_IGNORES", 1)
    pane = create_pane(window, DockId.CHECKS)
    window.commands.trigger_action(Action.CHECK_PROJECT)
    wait_for_jobs(qtbot, window)
    qtbot.wait(10)
    original_messages = list_messages(pane)
    pane.table.selectAll()
    pane.toggle_ignored()
    assert window.tasks.jobs
    wait_for_jobs(qtbot, window)
    wait_until(lambda: not list_messages(pane))
    pane.show_ignored.setChecked(True)
    assert list_messages(pane) == original_messages


def test_findings_are_restored_when_merge_is_undone(window, store, tmp_path, wait_until):
    path = write_xliff_file(tmp_path / "job.xlf", "Open the valve. Close valve 25 now.")
    window.context.open_project(import_files(store, [path], ImportOptions()).project)
    session, monitor = window.context.session, window.findChild(CheckMonitor)
    first_id, second_id = session.cache.order
    window.context.go_to_segment(second_id)
    type_text(session, "Ventil 26 schließen.")
    window.context.go_to_segment(first_id)
    wait_until(lambda: second_id in monitor.findings)
    window.commands.trigger_action(Action.MERGE)
    wait_until(lambda: second_id not in monitor.findings)
    window.commands.trigger_action(Action.UNDO)
    assert session.current.id == first_id
    wait_until(lambda: second_id in monitor.findings)


def test_target_column_has_the_direction_of_the_target_language(window, store):
    hebrew_segment = make_segment("Open file 25.", "פתח את file 26.", LanguagePair("en", "he"))
    _, segments = make_project(store, hebrew_segment, make_segment("Window 25", "Fenster 26"))
    with store.begin_read() as connection:
        window.context.open_project(get_project(connection, "Job"))
    pane = create_pane(window, DockId.CHECKS)
    pane.rows.set_findings([Finding(segment.id, "numbers", "Number 25 is missing.") for segment in segments])
    options = [QStyleOptionViewItem(), QStyleOptionViewItem()]
    for row, option in enumerate(options):
        index = pane.rows.index(row, TARGET_COLUMN)
        pane.table.itemDelegateForIndex(index).initStyleOption(option, index)
    assert [option.direction for option in options] == [Qt.LayoutDirection.RightToLeft, Qt.LayoutDirection.LeftToRight]


def test_report_follows_bulk_change_and_its_undo(window, store, qtbot, wait_until):
    _, segments = make_project(store, *(make_segment(f"{n} 7000", f"{n} 7000") for n in range(200)))
    with store.begin_read() as connection:
        window.context.open_project(get_project(connection, "Job"))
    session, pane = window.context.session, create_pane(window, DockId.CHECKS)
    window.commands.trigger_action(Action.CHECK_PROJECT)
    wait_for_jobs(qtbot, window)
    replace_all(session, preview_replacements(store, session.project.id, ReplaceQuery(" 7000", "")))
    window.findChild(CheckMonitor)._precheck_timer.timeout.emit()  # As during a longer change.
    wait_until(lambda: list_messages(pane) == ["Number 7000 is missing."] * len(segments))
    window.commands.trigger_action(Action.UNDO)
    wait_until(lambda: not list_messages(pane))
