import pytest
from PySide6.QtWidgets import QApplication

from app.qa.source.runner import check_source
from app.terminology.extraction import load_dismissed_terms
from app.ui.core.actions import Action
from app.ui.qa.source.candidates import CandidatesDialog
from app.ui.qa.source.pane import SourcePane
from tests.app.terminology.test_extraction import MEMORY, SOURCES
from tests.app.ui.conftest import press_keys, wait_for_jobs
from tests.projects import make_project
from tm.store import terms


@pytest.fixture
def wait_until(qtbot):
    return lambda condition: qtbot.waitUntil(lambda: bool(condition()), timeout=60_000)


def test_source_violation_can_be_explained_selected_and_ignored(window, store, tmp_path, qtbot):
    sources = "Stop.", "😀 Open the folder containing the <b> report.", "The door was removed."
    project = make_project(store, tmp_path, *sources)
    window.context.open_project(project)
    window.commands.trigger_action(Action.SOURCE_CHECKS)
    wait_for_jobs(qtbot, window)
    pane = window.findChild(SourcePane)
    assert [violation.words for violation in pane.rows.items] == ["folder containing", "<b>", "was removed"]
    assert sources[1] in pane.explanation.toPlainText()
    assert "the hose that shows cracks" in pane.explanation.toPlainText()

    press_keys(qtbot, "Return")
    editor = window.grid.source
    assert editor.selected_text.plain == "folder containing"
    assert "folder containing" in [selection.cursor.selectedText() for selection in editor.extraSelections()]

    pane.setFocus()
    press_keys(qtbot, "Delete")
    assert [violation.words for violation in pane.rows.items] == ["<b>", "was removed"]
    assert [f.finding.ignored for f in check_source(store, project.id).flags] == [True, False, False]

    pane.open_settings()
    dialog = QApplication.activeModalWidget()
    dialog.boxes["passive"].setChecked(False)
    dialog.accept()
    wait_for_jobs(qtbot, window)
    assert [violation.words for violation in pane.rows.items] == ["<b>"]
    window.context.close_project()
    assert not pane.rows.items


def test_return_adds_candidate_term_and_delete_dismisses_it(window, store, tmp_path, qtbot, wait_until):
    extra_sources = "Oil the sprocket.", "Turn the sprocket."
    project = make_project(store, tmp_path, *SOURCES, *extra_sources, memory=MEMORY)
    window.context.open_project(project)
    window.commands.trigger_action(Action.TERM_CANDIDATES)
    dialog = window.findChild(CandidatesDialog)
    wait_until(lambda: dialog.rows.items and dialog.rows.hasFocus())
    wait_until(lambda: dialog.translation.currentText() == "Bremsbelag")
    assert "Der Bremsbelag ist abgenutzt." in dialog.evidence.toPlainText()

    press_keys(qtbot, "Return")
    dismissed_term = dialog.rows.current.term
    press_keys(qtbot, "Delete")
    manual_term = dialog.rows.current.term
    # The term has no proposal, so the dialog prompts for a translation.
    press_keys(qtbot, "Return")
    qtbot.keyClicks(QApplication.focusWidget(), "Teil")
    press_keys(qtbot, "Return")
    assert dialog.isVisible()
    with qtbot.waitSignal(window.context.resources_changed):
        press_keys(qtbot, "Escape")

    assert {dismissed_term, manual_term} == {"gasket", "sprocket"}
    assert load_dismissed_terms(store, project.id) == {dismissed_term}
    with store.begin_write() as connection:
        entries = terms.list_entries(connection, terms.ensure_writable_term_base(connection, project.id))
    pairs = {tuple(term.text for term in entry.terms) for entry in entries}
    assert pairs == {("brake pad", "Bremsbelag"), (manual_term, "Teil")}
