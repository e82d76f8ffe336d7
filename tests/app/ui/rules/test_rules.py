import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication

from app.ui.core.actions import Action
from app.ui.rules.trial import TrialResultsDialog
from tests.app.ui.conftest import wait_for_jobs
from tests.rule_projects import add_rule, correct_segments, make_layers_project
from tests.sessions import list_session_targets
from tm.store.rules import list_project_rules

TIMEOUT_MS = 60_000


@pytest.fixture
def rules_window(window, tmp_path):
    window.context.open_project(make_layers_project(window.context.store, tmp_path))
    return window


def open_dialog(window, action):
    window.commands.trigger_action(action)
    return QApplication.activeModalWidget()


def load_active_rules(window):
    with window.context.store.begin_read() as connection:
        return list_project_rules(connection, window.context.session.project.id)


def test_return_key_accepts_rule_proposal_and_one_undo_restores_drafts(rules_window, qtbot):
    correct_segments(rules_window.context.session, 1, 2, 3, 4)
    before = list_session_targets(rules_window.context.session)
    dialog = open_dialog(rules_window, Action.LEARN)
    qtbot.waitUntil(lambda: dialog.learning_result is not None, timeout=TIMEOUT_MS)
    assert [case.correction.number for case in dialog.evidence_list.items] == [1, 2, 3]
    assert load_active_rules(rules_window) == []
    with qtbot.waitSignal(rules_window.context.resources_changed):
        qtbot.keyClick(dialog.proposal_list, Qt.Key.Key_Return)
    dialog.close()
    qtbot.waitUntil(
        lambda: list_session_targets(rules_window.context.session)[5] == "Welche Ebene folgt?", timeout=TIMEOUT_MS
    )
    rules_window.commands.trigger_action(Action.UNDO)
    assert list_session_targets(rules_window.context.session) == before


def test_rule_editor_previews_hits_and_rejects_invalid_regex(rules_window, qtbot):
    dialog = open_dialog(rules_window, Action.RULES)
    dialog.add_rule()
    editor = QApplication.activeModalWidget()
    editor.is_regex.setChecked(True)
    editor.pattern.setText("(Schicht")
    editor.accept()
    assert "faulty" in editor.error_label.text()
    editor.pattern.setText("Schicht")
    editor.replacement.setText("Ebene")
    editor.condition.setText("layer")
    counts = "Hits: 6 in the project, 1 in its memories."
    qtbot.waitUntil(lambda: editor.count_label.text() == counts, timeout=TIMEOUT_MS)
    editor.accept()
    qtbot.waitUntil(lambda: not dialog.repairs.is_busy, timeout=TIMEOUT_MS)
    assert list_session_targets(rules_window.context.session)[0] == "Ebene hinzufügen"
    dialog.toggle_rule()
    qtbot.waitUntil(
        lambda: list_session_targets(rules_window.context.session)[0] == "Schicht hinzufügen", timeout=TIMEOUT_MS
    )
    dialog.sets.item(1).setCheckState(Qt.CheckState.Checked)
    assert [rule.enabled for rule in load_active_rules(rules_window)] == [True, True, True, False]


def test_rule_trial_reports_carry_over(rules_window, qtbot):
    correct_segments(rules_window.context.session, 1, 2, 3)
    add_rule(rules_window.context.store, rules_window.context.session.project)
    open_dialog(rules_window, Action.AB_TEST).accept()
    wait_for_jobs(qtbot, rules_window)
    results = rules_window.findChild(TrialResultsDialog)
    assert results.measures.items[0] == ("Affected", "100.0% (3 of 3)", "83.3% (5 of 6)")
    assert results.summary.text().startswith("Carry-over: 41.7%")
