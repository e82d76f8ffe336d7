import pytest
from PySide6.QtCore import Qt

from app.memories import maintenance
from app.ui.memories.browser import BrowserView, MemoryBrowser
from tests.app.ui.memories.conftest import accept_prompt, get_active_dialog
from tests.memories import add_memory_units, write_tmx
from tm.search.cleaning import CleaningRule
from tm.store.memories import get_memory
from tm.text.tagged import TaggedText

Key = Qt.Key


@pytest.fixture
def open_browser(window, store, wait_until):
    def open_view(view=BrowserView.UNITS):
        with store.begin_read() as connection:
            browser = MemoryBrowser(window, get_memory(connection, "M"), window)
        browser.open()
        browser.tabs.setCurrentIndex(view)
        wait_until(lambda: not window.tasks.is_busy(browser))
        return browser

    return open_view


def list_stored_units(cli):
    return [(unit["source"], unit["target"]) for unit in cli.json("memory", "units", "M")]


def test_tagged_unit_can_be_searched_edited_and_deleted(open_browser, store, cli, qtbot, wait_until):
    unit_id, _ = add_memory_units(store, "M", ("Main {1>street<1}", "{1>Weg<1}"), ("Other", "Anderes"))
    browser = open_browser()
    qtbot.keyClicks(browser.search_controls.text, "N STR")
    wait_until(lambda: browser.table.unit_model.ids == [unit_id])
    assert browser.table.unit_model.get_cell(browser.table.unit_model.index(0, 1)).highlights == [(3, 9)]
    browser.table.setFocus()
    browser.table.selectRow(0)
    qtbot.keyClick(browser.table, Key.Key_Return)
    editor = get_active_dialog().boxes[1]
    qtbot.keyClicks(editor, " 12")
    qtbot.keyClick(editor, Key.Key_Z, Qt.KeyboardModifier.ControlModifier)
    qtbot.keyClick(editor, Key.Key_Return)
    assert list_stored_units(cli)[1] == ("Main {1>street<1}", "{1>Weg<1} 1")
    assert browser.table.unit_model.index(0, 2).data() == "Weg 1"
    qtbot.keyClick(browser.table, Key.Key_Delete)
    assert accept_prompt() == "Delete 1 unit for good?"
    assert (list_stored_units(cli), browser.status.text()) == ([("Other", "Anderes")], "0 units")


def test_deleting_duplicates_retains_one_original_after_retained_unit_is_edited(open_browser, store, cli, qtbot):
    add_memory_units(store, "M", *[("Open", "Auf")] * 3)
    browser = open_browser(BrowserView.DUPLICATES)
    browser.table.selectRow(0)
    browser.edit_unit()
    qtbot.keyClicks(get_active_dialog().boxes[1], "!")
    get_active_dialog().accept()
    browser.duplicates.delete_button.click()
    accept_prompt()
    assert list_stored_units(cli) == [("Open", "Auf!"), ("Open", "Auf")]


def test_cleaning_rule_deletes_previewed_units_except_excluded_ones(open_browser, store, cli, wait_until):
    identical_pairs = [(f"Name{letter * count}",) * 2 for letter in "abcdefghij" for count in range(1, 25)]
    add_memory_units(store, "M", ("Fine", "Gut"), *identical_pairs, ("Linux", "Linux"))
    browser = open_browser(BrowserView.CLEANING)
    assert not browser.cleaning.delete_button.isEnabled()
    browser.cleaning.choices[CleaningRule.IDENTICAL].click()
    browser.table.selectRow(0)
    browser.keep_selected()
    browser.cleaning.delete_button.click()
    assert "240 units" in accept_prompt()
    wait_until(lambda: not browser.table.unit_model.ids)
    assert list_stored_units(cli) == [("Linux", "Linux"), ("Fine", "Gut")]


def test_conflicting_unit_is_removed_by_undoing_its_import(open_browser, store, cli, tmp_path, wait_until):
    (unit_id,) = add_memory_units(store, "M", ("Open", "Öffnen"))
    cli("import", write_tmx(tmp_path / "bad.tmx", ("Open", "Offen"), ("A", "B")), "--memory", "M")
    browser = open_browser(BrowserView.CONFLICTS)
    rows = browser.table.unit_model
    assert [rows.index(row, 2).data() for row in range(rows.rowCount())] == ["Offen", "Öffnen"]
    browser.tabs.setCurrentIndex(BrowserView.UNITS)
    browser.search_controls.origin.setCurrentIndex(1)
    browser.undo_import()
    assert "2 units from bad.tmx" in accept_prompt()
    wait_until(lambda: rows.ids == [unit_id])
    assert list_stored_units(cli) == [("Open", "Öffnen")]


@pytest.mark.parametrize(
    ("text", "query", "expected"),
    [("Maß{1}e, Masse", "MASSE", [(0, 5), (7, 12)]), ("Öl O\u0308l", "öl", [(0, 2), (3, 6)])],
)
def test_highlight_spans_cover_search_matches(text, query, expected):
    assert maintenance.find_match_spans(TaggedText.parse(text), query) == expected
