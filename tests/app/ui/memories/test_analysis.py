from PySide6.QtCore import Qt

from app.analysis.report import write_html
from app.ui.core.actions import Action
from tests.app.ui.editing.test_editor import type_text
from tests.app.ui.memories.conftest import get_active_dialog
from tm.search.bands import Band


def read_word_counts(dialog):
    """Return the displayed word count and weighted word count of each non-empty band."""
    table = dialog.table
    rows = ([table.item(row, c).text() for c in (0, 2, 6)] for row in range(table.rowCount()))
    return {band: (words, weighted_words) for band, words, weighted_words in rows if words not in ("", "0")}


def test_weights_and_options_update_table_and_html_report(
    window, open_project, cli, tmp_path, monkeypatch, qtbot, wait_until
):
    open_project("Open the red valve", "Open the blue valve")
    window.commands.trigger_action(Action.ANALYSE)
    dialog = get_active_dialog()
    wait_until(lambda: dialog.analysis)
    assert read_word_counts(dialog) == {"No match": ("8", "8.00"), "Total": ("8", "8.00")}
    dialog.internal_checkbox.click()
    dialog.weight_fields[Band.FUZZY_75].setValue(25)
    qtbot.keyClick(dialog.weight_fields[Band.FUZZY_75], Qt.Key.Key_Return)
    assert dialog.isVisible()
    wait_until(lambda: dialog.analysis)
    assert read_word_counts(dialog)["75-84"] == ("4", "1.00")
    monkeypatch.setattr(window.files, "choose_save_path", lambda *_: tmp_path / "quote.html")
    dialog.save_report("html", write_html)
    assert ">5.00<" in (tmp_path / "quote.html").read_text()
    assert {row["band"]: row["weight"] for row in cli.json("analyse", "P")}["75-84"] == 25


def test_edit_distance_report_saves_its_segments_in_a_job(window, open_project, tmp_path, monkeypatch, wait_until):
    open_project("Open the red valve", "Close it")
    type_text(window.grid.target, "Ventil auf")
    window.commands.trigger_action(Action.CONFIRM)
    window.commands.trigger_action(Action.BILL)
    dialog, path = get_active_dialog(), tmp_path / "segments.csv"
    wait_until(lambda: dialog.analysis)
    monkeypatch.setattr(window.files, "choose_save_path", lambda *_: path)
    dialog.save_segments()
    wait_until(lambda: dialog.status.text() == f"Wrote {path}.")
    _, row = path.read_text("utf-8-sig").splitlines()
    assert row.split(",")[2:4] == ["4", "typed"]
