import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QFileDialog, QMessageBox

from app.terminology.term_bases import add_term, import_into_term_base
from app.ui.core.actions import Action
from app.ui.terminology.entry_dialog import EntryDialog
from app.ui.terminology.pane import TermsPane
from tests.app.qa.projects import EN_DE, make_project, make_segment
from tests.app.ui.conftest import press_keys, wait_for_jobs
from tests.app.ui.memories.conftest import accept_prompt
from tests.tm.exchange.test_tbx import DETAILED_TBX
from tm.records.event import ChangeCause
from tm.records.term import TermStatus
from tm.store import terms
from tm.store.projects import get_project

TIMEOUT_MS = 60_000


@pytest.fixture
def pane(window, store, qtbot):
    project, _ = make_project(store, make_segment("Open the <b>files</b> in the folder."))
    add_term(store, project, EN_DE, "file", "Datei", note="<i>On disk</i>")
    add_term(store, project, EN_DE, "file", "Akte", status=TermStatus.FORBIDDEN)
    with store.begin_read() as connection:
        window.context.open_project(get_project(connection, "Job"))
    terms_pane = window.findChild(TermsPane)
    qtbot.waitUntil(lambda: bool(terms_pane.hits), timeout=TIMEOUT_MS)
    return terms_pane


def get_rows(pane):
    items = map(pane.rows.topLevelItem, range(pane.rows.topLevelItemCount()))
    return [(item.text(0), item.text(1)) for item in items]


def test_terms_are_shown_added_and_inserted_by_keyboard(window, pane, qtbot, monkeypatch):
    assert get_rows(pane) == [("file", "Datei"), ("", "✕ not Akte"), ("<i>On disk</i>", "")]
    source, target = window.grid.source, window.grid.target
    assert [selection.cursor.selectedText() for selection in source.extraSelections()] == ["files"]
    causes, edit = [], window.context.session.apply_edit
    monkeypatch.setattr(window.context.session, "apply_edit", lambda e, cause: causes.append(cause) or edit(e, cause))

    press_keys(qtbot, "Ctrl+Shift+L")
    assert (str(window.context.session.current.target), causes) == ("Datei", [ChangeCause.TERM])

    qtbot.keyClicks(target, " im Ordner ")
    source.set_selection(28, 35)
    target.set_selection(9, 16)
    press_keys(qtbot, "Ctrl+F2")
    assert QApplication.activeModalWidget() is None
    qtbot.waitUntil(lambda: ("folder", "Ordner") in get_rows(pane), timeout=TIMEOUT_MS)

    press_keys(qtbot, "Ctrl+Shift+L")
    qtbot.keyClick(QApplication.activePopupWidget(), "2")
    assert str(window.context.session.current.target) == "Datei im Ordner Ordner"


def test_source_only_selection_opens_entry_dialog(window, pane, qtbot):
    window.grid.source.set_selection(0, 4)
    press_keys(qtbot, "Ctrl+F2")
    dialog = QApplication.activeModalWidget()
    assert [fields.text.text() for fields in dialog.fields] == ["Open", ""]
    dialog.do_not_translate.setChecked(True)
    dialog.accept()
    qtbot.waitUntil(lambda: get_rows(pane)[0] == ("Open", "= do not translate"), timeout=TIMEOUT_MS)


def test_the_dialog_imports_exports_searches_edits_deletes_and_detaches(
    window, pane, qtbot, store, tmp_path, monkeypatch
):
    (tmp_path / "more.csv").write_text("folder;Mappe\nwindow;Fenster")
    monkeypatch.setattr(window.files, "choose_files", lambda *_: [tmp_path / "more.csv"])
    window.commands.trigger_action(Action.TERM_BASES)
    dialog = QApplication.activeModalWidget()
    dialog.import_file()
    wait_for_jobs(qtbot, window)
    qtbot.waitUntil(lambda: not window.tasks.is_busy(dialog))
    assert dialog.status.text() == "more.csv: 2 entries added."

    def choose_last_file_type(parent, title, path, file_types):
        return str(tmp_path / "old.tbx"), file_types.split(";;")[-1]

    monkeypatch.setattr(QFileDialog, "getSaveFileName", choose_last_file_type)
    dialog.export_file()
    wait_for_jobs(qtbot, window)
    assert "<martif " in (tmp_path / "old.tbx").read_text()

    dialog.search.setText("MAPP")
    qtbot.waitUntil(lambda: dialog.entries.rowCount() == 1)
    dialog.table.selectRow(0)
    dialog.edit_entry()
    editor = QApplication.activeModalWidget()
    editor.fields[1].text.setText("Mappenordner")
    editor.accept()
    assert dialog.isVisible()
    qtbot.waitUntil(lambda: ("folder", "Mappenordner") in get_rows(pane), timeout=TIMEOUT_MS)

    dialog.delete_entries()
    box = QApplication.activeModalWidget()
    next(b for b in box.buttons() if box.buttonRole(b) is QMessageBox.ButtonRole.AcceptRole).click()
    with store.begin_read() as connection:
        remaining_entries = terms.list_entries(connection, terms.get_term_base(connection, "Job"))
    assert [entry.terms[0].text for entry in remaining_entries] == ["file", "window"]

    dialog.term_bases.item(0).setCheckState(Qt.CheckState.Unchecked)
    qtbot.waitUntil(lambda: get_rows(pane) == [], timeout=TIMEOUT_MS)


def test_many_selected_entries_are_deleted_by_a_job(window, pane, qtbot, store, tmp_path):
    (tmp_path / "many.csv").write_text("\n".join(f"part {n:03};Teil {n}" for n in reversed(range(300))))
    import_into_term_base(store, tmp_path / "many.csv", "Job", EN_DE)
    window.commands.trigger_action(Action.TERM_BASES)
    dialog = QApplication.activeModalWidget()
    dialog.search.setText("part")
    qtbot.waitUntil(lambda: dialog.entries.rowCount() == 300)
    assert [dialog.entries.index(row, 0).data() for row in (0, 199, 200)] == ["part 000", "part 199", "part 200"]
    assert dialog.status.text() == "300 entries"
    dialog.table.selectAll()
    selection = dialog.table.selectionModel()
    selection.select(dialog.entries.index(7, 0), selection.SelectionFlag.Deselect | selection.SelectionFlag.Rows)
    dialog.delete_entries()
    assert accept_prompt() == "Delete 299 entries? This cannot be undone."
    wait_for_jobs(qtbot, window)
    with store.begin_read() as connection:
        remaining_entries = terms.list_entries(connection, terms.get_term_base(connection, "Job"))
    assert [entry.terms[0].text for entry in remaining_entries] == ["file", "part 007"]


def test_imported_tbx_fields_are_shown_and_preserved_on_edit(window, pane, store, qtbot, tmp_path):
    (tmp_path / "client.tbx").write_text(DETAILED_TBX.replace(">file</term>", ">folder</term>"))
    import_into_term_base(store, tmp_path / "client.tbx", "Job", EN_DE)
    window.context.resources_changed.emit()
    qtbot.waitUntil(lambda: len(pane.hits) == 2, timeout=TIMEOUT_MS)
    assert [first for first, _ in get_rows(pane)[5:]] == [
        "Subject: Computing",
        "Definition: Stored data.",
        "Definition: Named bytes. (Source: Manual)",
        "noun",
        "Datei: noun, feminine",
    ]
    (before,) = pane.hits[1].entries
    dialog = EntryDialog(window, window.context, before)
    dialog.details.item(0, 2).setText("IT")
    dialog.details.item(2, 2).setText("")
    dialog.accept()
    with store.begin_read() as connection:
        (after,) = terms.list_entries(connection, terms.get_term_base(connection, "Job"), "feminine")
    assert after.terms == before.terms
    assert [detail.value for detail in after.details] == ["e7", "IT", "", "origination", "Stored data."]
