from dataclasses import replace

import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication, QLabel, QLineEdit, QPushButton

from app.qa.runner import Checker
from app.review.config_files import find_review_config
from app.review.specification import Specification
from app.ui.core.actions import Action
from app.ui.editing.marks import RowFlags, format_tooltip, get_badge
from app.ui.editing.row_context import NO_CONTEXT
from app.ui.review.errors import ErrorsPane
from app.ui.review.guidelines import GuidelinesPane
from tests.app.ui.conftest import press_keys, wait_for_suggestions
from tests.projects import make_project, write_xliff_file
from tm.records.event import ChangeCause
from tm.records.segment import Origin, Provenance, Status
from tm.text.tagged import TaggedText

TIMEOUT_MS = 60_000


@pytest.fixture
def project(window, tmp_path):
    project = make_project(
        window.context.store,
        tmp_path,
        ("The house is red", "Das Huas ist rot", "translated"),
        ("We close at 7 p.m.", "Wir schließen um 7", "translated"),
        memory=[("The house is blue", "Das Haus ist blau")],
    )
    window.context.open_project(project)
    return project


def wait_for_dialog(qtbot):
    qtbot.waitUntil(lambda: (dialog := QApplication.activeModalWidget()) is not None and dialog.isActiveWindow())
    return QApplication.activeModalWidget()


def reactivate_window(qtbot, window):
    qtbot.waitUntil(lambda: QApplication.activeModalWidget() is None)
    window.activateWindow()
    qtbot.waitUntil(window.isActiveWindow)


def click_button(widget, text):
    next(button for button in widget.findChildren(QPushButton) if button.text() == text).click()


def fill_target(window, provenance, text):
    before = window.context.session.current
    after = replace(before, target=TaggedText.of(text), provenance=provenance, status=Status.TRANSLATED)
    window.context.session.apply_changes("fill", [(before, after)], ChangeCause.MT)


def test_project_without_review_has_no_review_panes(window, project):
    assert not {"Errors", "Guidelines"} & {pane.objectName() for pane in window.docks.panes}


def test_an_error_is_marked_changed_and_deleted_by_keyboard(window, project, qtbot, cli):
    window.grid.target.set_selection(4, 8)
    press_keys(qtbot, "Ctrl+Shift+A")
    wait_for_dialog(qtbot)
    qtbot.keyClicks(QApplication.focusWidget(), "spel")
    press_keys(qtbot, "Alt+2")
    qtbot.waitUntil(lambda: QApplication.activeModalWidget().severities.checkedId() == 1)
    press_keys(qtbot, "Return")
    reactivate_window(qtbot, window)
    pane = window.findChild(ErrorsPane)
    qtbot.waitUntil(lambda: len(pane.list.items) == 1, timeout=TIMEOUT_MS)
    (error,) = cli.json("review", "errors", "Job")
    assert [error[key] for key in ("marked", "type", "severity")] == ["Huas", "Spelling", "Major"]
    assert window.grid.target.hasFocus()
    assert "Huas" in [selection.cursor.selectedText() for selection in window.grid.target.extraSelections()]

    window.commands.trigger_action(Action.MARK_REVIEWED)
    qtbot.waitUntil(lambda: "1,250.0 points" in pane.summary.text(), timeout=TIMEOUT_MS)
    window.commands.trigger_action(Action.ERRORS)
    press_keys(qtbot, "F2")
    wait_for_dialog(qtbot)
    press_keys(qtbot, "Down")
    press_keys(qtbot, "Return")
    reactivate_window(qtbot, window)
    assert [mark["type"] for mark in cli.json("review", "errors", "Job")] == ["Unintelligible"]
    press_keys(qtbot, "Delete")
    wait_for_dialog(qtbot)
    press_keys(qtbot, "Return")
    qtbot.waitUntil(lambda: not pane.list.items, timeout=TIMEOUT_MS)


def test_source_selection_creates_source_side_error_mark(window, project, qtbot, cli):
    press_keys(qtbot, "F6")
    window.grid.source.set_selection(13, 16)
    press_keys(qtbot, "Ctrl+Shift+A")
    wait_for_dialog(qtbot).search.setText("omis")
    press_keys(qtbot, "Return")
    (error,) = cli.json("review", "errors", "Job")
    assert [error[key] for key in ("side", "marked", "type")] == ["source", "red", "Omission"]


def set_blind(qtbot, window, blind):
    window.commands.trigger_action(Action.ERRORS)
    click_button(window.findChild(ErrorsPane), "Settings…")
    dialog = wait_for_dialog(qtbot)
    dialog.form.fields["blind"].setChecked(blind)
    dialog.accept()
    reactivate_window(qtbot, window)


def test_blind_review_hides_all_provenance_until_disabled(window, project, qtbot):
    fill_target(window, Provenance(Origin.TM, 87, "Secret memory"), "Das Haus ist blau")
    wait_for_suggestions(qtbot, window)

    def get_indicators():
        row = window.grid.row_painter.lay_out_row(window.context.session.current, "", NO_CONTEXT, None)
        window.grid.setFocus()
        press_keys(qtbot, "Ctrl+F")
        window.grid.setFocus()
        press_keys(qtbot, "Ctrl+Shift+H")
        findings = Checker(window.context.store, project.id).check_segment(window.context.session.current)
        trait_model = window.filter.choices["trait"].model()
        return {
            "badge": get_badge(row.segment.provenance)[0] == "87",
            "tooltip": "Secret" in format_tooltip(row.segment, RowFlags(False, False)),
            "changes": bool(row.segment.imported),
            "suggestions": window.suggestions.pane.isVisible(),
            "offer": window.suggestions.pane.suggestion_list is not None,
            "history": window.history.isVisible(),
            "origin filter": window.filter.choices["origin"].isVisible(),
            "match filter": window.filter.choices["band"].isVisible(),
            "changed filter": trait_model.findItems("Changed since import")[0].isEnabled(),
            "replay": window.menus.actions[Action.REPLAY].isVisible(),
            "check": any("87" in finding.message for finding in findings),
        }

    assert all(get_indicators().values()), get_indicators()
    set_blind(qtbot, window, True)
    pane = window.findChild(ErrorsPane)
    qtbot.waitUntil(lambda: "0 errors" in pane.summary.text(), timeout=TIMEOUT_MS)
    assert [name for name, is_visible in get_indicators().items() if is_visible] == []
    window.commands.trigger_action(Action.MEMORIES)
    assert QApplication.activeModalWidget() is None
    assert "Blind review" in [e.text() for e in window.findChildren(QLabel) if e.isVisible()]
    window.context.open_project(project)
    assert not any(get_indicators().values())
    set_blind(qtbot, window, False)
    wait_for_suggestions(qtbot, window)
    assert all(get_indicators().values()), get_indicators()


def test_guidelines_track_current_project_and_segment(window, project, qtbot, cli, tmp_path):
    cli("review", "guidelines", "Job", "--add", "en-es")
    window.context.open_project(project)
    pane = window.findChild(GuidelinesPane)
    assert pane.isVisible()
    assert window.grid.target.hasFocus()
    window.commands.trigger_action(Action.NEXT)
    qtbot.waitUntil(lambda: pane.list.current.name == "Times")
    assert "19:00" in pane.cards.toPlainText()

    fill_target(window, Provenance(Origin.MT), "Um 7 p.m. zu")
    window.commands.trigger_action(Action.PREVIOUS)
    window.commands.trigger_action(Action.NEXT)
    window.grid.target.set_selection(3, 9)
    qtbot.keyClicks(window.grid.target, "<b>19")
    click_button(pane, "Card from this segment…")
    wait_for_dialog(qtbot).accept()
    card = cli.json("review", "guidelines", "Job")[0]["rules"][1]["cards"][1]
    assert (card["machine"], card["edited"]) == ("Um 7 p.m. zu", "Um <b>19 zu")
    assert "<b>19" in pane.cards.toPlainText()
    window.context.open_project(make_project(window.context.store, tmp_path, "Text", name="Other"))
    assert not pane.isVisible()


def test_a_specification_is_written_and_its_rubric_graded(window, project, qtbot, cli):
    window.commands.trigger_action(Action.SPECIFICATION)
    dialog = wait_for_dialog(qtbot)
    dialog.merge_specification(find_review_config(Specification, "post-editing"))
    dialog.list.selectRow(9)
    dialog.value.setPlainText("Formal")
    dialog.edit_directive(None)
    directive_dialog = wait_for_dialog(qtbot)
    directive_dialog.findChild(QLineEdit).setText("Say Sie")
    directive_dialog.accept()
    dialog.list.selectRow(0)
    dialog.tabs.setCurrentIndex(1)
    click_button(dialog, "Tic&k all")
    dialog.checklist.setCurrentItem(dialog.checklist.topLevelItem(0))
    qtbot.keyClick(dialog.checklist, " ")
    assert "Overall 78.7%" in dialog.score.text()
    dialog.accept()
    register = cli.json("review", "specification", "Job")[0]["parameters"][9]
    assert (register["value"], register["directives"][1]["text"]) == ("Formal", "Say Sie")
    overall = cli.json("review", "rubric", "Job")[-1]
    assert (overall["met"], overall["possible"]) == (185, 235)


def test_a_mark_whose_segment_was_removed_is_listed_and_can_be_deleted(window, project, qtbot, cli, tmp_path):
    cli("review", "mark", "Job", 2, "omission")
    window.context.close_project()
    cli("update", "Job", write_xliff_file(tmp_path / "next" / "job.xlf", "The house is red"), "--no-split")
    window.context.open_project(project)
    window.commands.trigger_action(Action.ERRORS)
    pane = window.findChild(ErrorsPane)
    qtbot.waitUntil(lambda: bool(pane.list.items), timeout=TIMEOUT_MS)
    model = pane.list.model()
    assert [model.index(0, n).data() for n in range(4)] == ["Removed", "Omission", "Minor", "0"]
    pane.confirm_delete()
    click_button(wait_for_dialog(qtbot), "Delete")
    assert cli.json("review", "errors", "Job") == []


def test_grader_agreement_is_shown_for_checked_projects(window, qtbot, cli, tmp_path):
    spec = tmp_path / "spec.toml"
    directives = ", ".join(f'{{ text = "Rule {n}", priority = 1 }}' for n in range(10))
    spec.write_text(
        f'title = "Ten"\n[[parameters]]\nname = "Register"\nstatus = "approved"\ndirectives = [{directives}]'
    )
    grades = {"A": (9, 8), "B": (6, 2), "C": (8, 8), "<b>D": (7,)}
    for name, met_counts in grades.items():
        make_project(window.context.store, tmp_path, "Text", name=name)
        cli("review", "specification", name, "--add", spec)
        for grader, met_count in zip(("G1", "G2"), met_counts, strict=False):
            failed_options = (f"--failed={n}" for n in range(met_count + 1, 11))
            cli("review", "rubric", name, "--grader", grader, *failed_options)
    window.commands.trigger_action(Action.AGREEMENT)
    dialog = wait_for_dialog(qtbot)
    single_grader_item = dialog.projects.topLevelItem(0)
    assert [single_grader_item.text(n) for n in range(3)] == ["<b>D", "70.0%", "–"]
    # Mean squares: project 73/6, grader 25/6, error 13/6. The ICCs are 60/94 and 60/77.
    assert dialog.result_label.text() == "ICC: 0.638 for one grader, 0.779 for the mean of G1, G2."
    assert cli("review", "agreement", *"ABC").stdout.strip() == dialog.result_label.text()
    single_grader_item.setCheckState(0, Qt.CheckState.Checked)
    assert "graded all of them" in dialog.result_label.text()
