import pytest
from PySide6.QtWidgets import QApplication

from app.bitext import storage
from app.bitext.model import SOURCE, Bitext, LinkState
from app.terminology import catalog
from app.ui.bitext.editor import AlignmentEditor
from app.ui.bitext.link_table import format_status
from app.ui.core.actions import Action
from tests.app.bitext.documents import GARDEN, PUMP, format_links, make_link, write_html
from tests.app.memories.test_from_bilingual import find_matches
from tests.app.ui.conftest import press_keys, wait_for_jobs
from tests.app.ui.memories.conftest import accept_prompt, get_active_dialog
from tm.text.languages import LanguagePair


@pytest.fixture
def press(qtbot):
    """A function that presses each of `chords` in the active dialog, once that has the focus."""

    def press_chords(*chords):
        for chord in chords:
            get_active_dialog().activateWindow()
            qtbot.waitUntil(lambda: QApplication.activeWindow() is get_active_dialog())
            press_keys(qtbot, chord)

    return press_chords


@pytest.fixture
def open_editor(window, store, wait_until):
    def open_links(links, comparable=False):
        storage.save_bitexts(store, "M", [Bitext("a.html", "b.html", LanguagePair("en", "de"), links, comparable)])
        window.commands.trigger_action(Action.ALIGN_DOCUMENTS)
        get_active_dialog().open_selected()
        wait_until(lambda: isinstance(get_active_dialog(), AlignmentEditor))
        return get_active_dialog()

    yield open_links
    if isinstance(editor := get_active_dialog(), AlignmentEditor):  # It closes only once it has saved.
        wait_until(lambda: not editor.session.unsaved_splices)


def test_documents_are_aligned_reviewed_and_added_to_a_memory(window, cli, qtbot, tmp_path, press, wait_until):
    window.commands.trigger_action(Action.ALIGN_DOCUMENTS)
    dialog = get_active_dialog()
    dialog.source.setText(str(write_html(tmp_path / "pump.html", PUMP, 0)))
    dialog.target.setText(str(write_html(tmp_path / "garten.html", GARDEN, 1)))
    for box, text in ((dialog.form.source, "en"), (dialog.form.target, "de"), (dialog.memory, "M")):
        box.setEditText(text)
    dialog.accept()
    wait_for_jobs(qtbot, window)
    assert "translations of each other" in dialog.error_label.text()
    assert cli.json("memory", "list") == []
    dialog.target.setText(str(write_html(tmp_path / "pumpe.html", PUMP, 1)))
    dialog.accept()
    wait_until(lambda: isinstance(get_active_dialog(), AlignmentEditor))
    editor = get_active_dialog()
    press("Home", "Ctrl+Return", "Ctrl+M")
    wait_until(lambda: get_active_dialog() is not editor)
    press("Return")
    wait_for_jobs(qtbot, window)
    assert "7 units added" in get_active_dialog().text()
    assert [find_matches(cli, PUMP[row][0])[0]["score"] for row in (0, 2)] == [100, 95]


def test_rows_of_one_line_have_equal_heights_after_the_columns_stretch(open_editor, qtbot):
    texts = ["Lid", "Close the lid before you start."]
    editor = open_editor([make_link([text], [text], 0.9) for text in texts])
    editor.resize(1600, 600)
    qtbot.waitUntil(lambda: editor.table.rowHeight(0) == editor.table.rowHeight(1))


def test_keyboard_corrections_realign_are_undone_and_are_saved(store, open_editor, press, wait_until):
    sources = [f"Valve {100 + 7 * n} opens at {n + 3} bar." for n in range(12)]
    targets = ["Vorwort.", *(f"Ventil {100 + 7 * n} öffnet bei {n + 3} bar." for n in range(12))]
    links = [make_link(sources[n : n + 1], [targets[n]], 0.9 if n else 0.2) for n in range(13)]
    editor = open_editor(list(links))
    assert (editor.table.row, format_status(links[0])) == (0, "? Uncertain 20%")
    press("Ctrl+Down")
    wait_until(lambda: all(link.state is not LinkState.STALE for link in editor.session.links))
    expected = " ".join([":Vorwort.", *map("{}:{}".format, sources, targets[1:], strict=True)]).replace(
        "bei 3 bar.", "bei 3 bar.!"
    )
    assert (format_links(editor.session.links), editor.table.row) == (expected, 1)
    press("Ctrl+Z")
    assert editor.session.links == links
    press("Ctrl+Y", "Home", "Delete", "Escape")
    wait_until(lambda: not isinstance(get_active_dialog(), AlignmentEditor))
    assert format_links(storage.load_alignment(store, 1)[1]) == expected.replace("Vorwort.", "Vorwort.-")


def test_cells_are_edited_split_found_and_linked_by_keyboard(open_editor, press, qtbot):
    editor = open_editor([make_link(["Stop Go"], ["Eins"], 0.1), make_link(["Wait"], ["Los"])], comparable=True)
    press("Left", "Return", "Home", *["Right"] * 4, "Ctrl+T")
    assert [str(sentence.text) for sentence in editor.session.links[0].sides[SOURCE]] == ["Stop", "Go"]
    press("Space", "Ctrl+F")
    qtbot.keyClicks(editor.search, "los")
    press("Return", "Space")
    assert format_links(editor.session.links).replace("~", "") == "StopGo:Los! :Eins Wait:"


def test_book_opens_at_its_least_certain_link_and_lays_out_only_nearby_rows(open_editor, press):
    links = [make_link([f"Source {n}. " * 30], [f"Ziel {n}."], {4000: 0.1, 77: 0.2}.get(n, 0.9)) for n in range(6000)]
    editor = open_editor(links)
    table = editor.table
    assert table.row == 4000
    press("Ctrl+Return")
    assert table.row == 77
    assert table.viewport().rect().contains(table.visualRect(table.currentIndex()))
    assert sum(table.rowHeight(row) != table.rowHeight(2000) for row in range(6000)) < 100


def test_corrections_that_conflict_with_another_window_are_not_lost_silently(store, open_editor, press, wait_until):
    editor = open_editor([make_link("a", "A")])
    storage.save_splices(store, 1, 0, [])
    press("Delete", "Escape")
    wait_until(lambda: get_active_dialog() is not editor)
    assert "another window" in accept_prompt()


def test_proposed_term_pair_is_corrected_and_added_to_a_termbase(store, open_editor, press, wait_until):
    verbs = [("Open", "öffnen"), ("Close", "schließen"), ("Clean", "reinigen"), ("Test", "prüfen")]
    nouns = [("safety valve", "Sicherheitsventil"), ("water filter", "Wasserfilter"), ("drive belt", "Antriebsriemen")]
    editor = open_editor([make_link([f"{a} the {c}."], [f"{d} {b}."]) for a, b in verbs for c, d in nouns])
    editor.propose_terms()
    dialog = get_active_dialog()
    wait_until(lambda: dialog.rows.items)
    source = dialog.source.text()
    dialog.target.setText("Korrigiert")
    press("Return")
    (entry,) = catalog.list_entries(store, catalog.get_term_base(store, "M"))
    assert [term.text for term in entry.terms] == [source, "Korrigiert"]
