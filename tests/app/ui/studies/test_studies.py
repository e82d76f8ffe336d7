from dataclasses import replace

import pytest
from PySide6.QtWidgets import QApplication, QComboBox, QLabel, QPlainTextEdit, QPushButton, QTextEdit

from app.research.package_file import read_package_file
from app.research.studies.definition import StudyText, SuggestionMode
from app.research.studies.merging import merge_results
from app.research.studies.review_project import import_for_review
from app.research.studies.study_file import read_study
from app.ui.core.actions import Action
from app.ui.editing import marks
from app.ui.review.errors import ErrorsPane
from app.ui.studies import open_package
from app.ui.studies.designer import StudyDesigner
from app.ui.studies.pages import PagedTextView
from app.ui.studies.participant_window import ParticipantWindow
from app.ui.studies.results import ResultsDialog
from tests.app.research.studies.simulation import (
    BLIND,
    EDITING,
    SCRATCH,
    get_package_path,
    simulate_participation,
    write_result_file,
)
from tests.app.research.studies.test_study import read_all_files, read_table
from tests.app.ui.conftest import press_keys, wait_for_jobs, wait_for_prediction
from tests.projects import load_targets

TWO_SEGMENT_TEXTS = (StudyText("A", "texts.txt", 2, 3),)


@pytest.fixture
def join_study(window, qtbot, make_study):
    """Return a function that opens P01's package and, if `consented`, starts the editor."""

    def join_study(condition, consented=True, **changes):
        study = make_study(conditions=(condition,), texts=TWO_SEGMENT_TEXTS, **changes)
        open_study_package(qtbot, window, study)
        participant_window = ParticipantWindow.current
        if consented:
            participant_window.participation.record_consent()
            participant_window.close()
            open_study_package(qtbot, window, study)
            participant_window = ParticipantWindow.current
            start_editor(qtbot, participant_window)
        return study, participant_window

    yield join_study
    while dialog := QApplication.activeModalWidget():
        dialog.close()
    if participant_window := ParticipantWindow.current:
        if participant_window.editor:
            participant_window.editor.close()
        participant_window.close()


def open_study_package(qtbot, window, study):
    open_package(window, get_package_path(study))
    qtbot.waitUntil(lambda: ParticipantWindow.current is not None, timeout=60_000)


def start_editor(qtbot, participant_window):
    participant_window.next_button.click()
    wait_for_editor(qtbot, participant_window)


def wait_for_editor(qtbot, participant_window):
    qtbot.waitUntil(lambda: participant_window.editor is not None, timeout=60_000)
    participant_window.editor.activateWindow()
    qtbot.waitUntil(participant_window.editor.grid.target.hasFocus)


def get_visible_actions(editor):
    return {action for action, menu_item in editor.menus.actions.items() if menu_item.isVisible()}


def test_participant_consents_edits_rates_and_saves_result_file(
    store, join_study, window, qtbot, tmp_path, monkeypatch
):
    study, participant_window = join_study(EDITING, False, before=("background",), rating=("effort",))
    qtbot.waitUntil(window.isHidden)
    assert not participant_window.participation.directory.exists()
    participant_window.next_button.click()
    qtbot.waitUntil(lambda: participant_window.job is None, timeout=60_000)
    participant_window.page.widget().options["years_tools"][2].click()
    participant_window.next_button.click()
    start_editor(qtbot, participant_window)
    qtbot.keyClicks(participant_window.editor.grid.target, "Den ")
    for rating in "42":
        wait_for_editor(qtbot, participant_window)
        press_keys(qtbot, "Ctrl+Return")
        assert participant_window.editor.context.session.recorder.segment_id is None
        qtbot.keyClicks(QApplication.activeModalWidget(), rating)
    qtbot.waitUntil(lambda: participant_window.editor is None)
    assert participant_window.heading.text() == "Thank you"
    path = tmp_path / "P01.caesura-result"
    monkeypatch.setattr(window.files, "choose_save_path", lambda *args: path)
    participant_window.preview_button.click()
    qtbot.waitUntil(lambda: participant_window.job is None, timeout=60_000)
    dialog = QApplication.activeModalWidget()
    preview_texts = [view.toPlainText() for view in dialog.findChildren(QPlainTextEdit)]
    dialog.accept()
    qtbot.waitUntil(lambda: participant_window.job is None, timeout=60_000)
    assert all(data.decode() in preview_texts for data in read_package_file(path).members.values())
    merge_results(store, study, [path])
    assert [(r["final"], r["keystrokes"], r["rating_effort"]) for r in read_table(study)] == [
        ("Den Deckel fest zu.", "4", "4"),
        ("Regen fiel.", "0", "2"),
    ]
    assert read_table(study, "answers")[0]["answer"] == "2 to under 4"


def test_sequential_mode_blocks_backward_navigation_and_resumes_at_same_segment(join_study, qtbot):
    _, participant_window = join_study(SCRATCH)
    editor = participant_window.editor
    hidden_actions = {Action.SPLIT, Action.MERGE, Action.ASK_MT, Action.CONCORDANCE, Action.PREVIOUS}
    assert not get_visible_actions(editor) & (hidden_actions | {Action.FILTER, Action.HISTORY, Action.PREFERENCES})
    qtbot.keyClicks(editor.grid.target, "Eins")
    for keys in ("Ctrl+Return", "Up", "Alt+Up", "PageUp", "Ctrl+Home", "Ctrl+Z", "Ctrl+Z"):
        press_keys(qtbot, keys)
    first, second = editor.context.session.cache
    assert (editor.context.session.current, list(editor.grid.shown_ids)) == (second, [second.id])
    assert (str(first.target), first.status.is_confirmed) == ("Eins", True)
    editor.close()
    start_editor(qtbot, participant_window)
    assert participant_window.editor.context.session.current.id == second.id


def test_pausing_hides_the_text_and_stops_editing(join_study, qtbot):
    editor = join_study(EDITING)[1].editor
    press_keys(qtbot, "F4")
    assert not editor.grid.isVisible()
    assert not editor.suggestions.pane.isVisible()
    editor.commands.trigger_action(Action.CLEAR)
    editor.commands.trigger_action(Action.PAUSE)
    assert editor.grid.isVisible()
    assert str(editor.context.session.current.target) == "Deckel fest zu."


@pytest.mark.parametrize("blind", [False, True])
def test_match_and_mt_render_identically_only_when_blind(store, join_study, qtbot, tmp_path, blind):
    study, participant_window = join_study(replace(BLIND, blind=blind, free_movement=True))
    editor, renderings = participant_window.editor, []
    for target in ("Deckel sanft schließen.", "Regen fiel."):
        assert str(editor.context.session.current.target) == target
        displayed_segment = editor.grid.row_painter.view_policy.mask_segment(editor.context.session.current)
        pane = editor.suggestions.pane
        page = pane.findChild(QTextEdit).toHtml().replace(target, "")
        labels = [label.text() for label in pane.findChildren(QLabel)]
        renderings.append(
            (
                marks.get_badge(displayed_segment.provenance),
                marks.format_tooltip(displayed_segment, marks.RowFlags(False, False)),
                page,
                labels,
            )
        )
        press_keys(qtbot, "Alt+Down")
    assert (renderings[0] == renderings[1]) is blind
    press_keys(qtbot, "Ctrl+1")
    editor.close()
    merge_results(store, study, [write_result_file(participant_window.participation, tmp_path)])
    assert [(r["origin"], r["match"]) for r in read_table(study)] == [("tm", "80"), ("mt", "")]
    assert '"file"' not in (study / "results" / "log-P01.jsonl").read_text("utf-8")


def test_the_concordance_searches_the_packages_memory(join_study, qtbot):
    _, participant_window = join_study(replace(SCRATCH, concordance=True), concordance_memory="Acme memory")
    pane = participant_window.editor.concordance
    press_keys(qtbot, "F3")
    pane.query.setText("button")
    pane.run_search()
    qtbot.waitUntil(lambda: bool(pane.hits), timeout=60_000)
    assert [str(hit.target) for hit in pane.hits] == ["Grüne Taste einmal drücken."]


def test_withdrawal_deletes_participant_data_and_shows_main_window(join_study, window, qtbot):
    _, participant_window = join_study(SCRATCH)
    participant_window.editor.close()
    participant_window.withdraw_button.click()
    box = QApplication.activeModalWidget()
    next(button for button in box.buttons() if button.text() == "Withdraw and erase").click()
    qtbot.waitUntil(lambda: ParticipantWindow.current is None, timeout=60_000)
    assert not participant_window.participation.directory.exists()
    assert window.isVisible()


def test_the_designer_edits_a_file_and_writes_its_packages(window, qtbot, make_study, tmp_path, monkeypatch):
    make_study()
    designer = StudyDesigner(window)
    designer.load_study(tmp_path / "study.toml")
    designer.participants.setText("3")
    designer.conditions.remove()
    designer.conditions.add_record()
    designer.conditions.form.fields["suggestions"].setCurrentIndex(1)
    designer.conditions.list.setCurrentRow(0)
    monkeypatch.setattr(window.files, "choose_directory", lambda title: tmp_path / "out")
    designer.write_packages()
    wait_for_jobs(qtbot, window)
    saved_study = read_study(tmp_path / "study.toml")
    assert [c.suggestions for c in saved_study.conditions] == [
        SuggestionMode.MT,
        SuggestionMode.BOTH,
        SuggestionMode.MEMORY,
    ]
    assert len(list((tmp_path / "out" / "packages").iterdir())) == 3


def test_results_dialog_merges_file_and_reports_duplicate(window, qtbot, make_study, monkeypatch):
    study = make_study()
    paths = [simulate_participation(study, "P02", part_count=1)]
    monkeypatch.setattr(window.files, "choose_files", lambda *args: paths)
    dialog = ResultsDialog(window, study)
    for _ in range(2):
        dialog.add_files()
        wait_for_jobs(qtbot, window)
    assert dialog.summary.text() == "Returned: 1 of 6. Missing: P01, P03, P04, P05, P06."
    assert "a second file from P02" in dialog.error_label.text()


def click_button(widget, text):
    next(button for button in widget.findChildren(QPushButton) if text in button.text()).click()


@pytest.fixture
def merged_study(window, qtbot, store, make_study, monkeypatch):
    """Return a study with two merged files and a function that opens its results dialog."""
    study = make_study(conditions=(SCRATCH,), texts=TWO_SEGMENT_TEXTS)
    merge_results(store, study, [simulate_participation(study, code) for code in ("P01", "P02")])
    monkeypatch.setattr(window.files, "choose_directory", lambda title: study)

    def open_results():
        window.commands.trigger_action(Action.MERGE_STUDY)
        wait_for_jobs(qtbot, window)
        return QApplication.activeModalWidget()

    return study, open_results


def test_blind_review_adds_error_score_to_study_report(merged_study, window, qtbot):
    study, open_results = merged_study
    click_button(open_results(), "Review the translations")
    wait_for_jobs(qtbot, window)
    assert (window.context.view_policy.shows_provenance, len(window.context.session.cache)) == (False, 4)
    assert window.findChild(ErrorsPane).isVisible()
    assert window.focusWidget() is window.grid.target
    window.commands.trigger_action(Action.MARK_ERROR)
    mark_dialog = QApplication.activeModalWidget()
    mark_dialog.search.setText("grammar")
    mark_dialog.accept()
    for _ in range(2):
        window.commands.trigger_action(Action.CONFIRM)
    window.commands.trigger_action(Action.PROJECTS)
    qtbot.waitUntil(lambda: not window.context.has_project)
    page = " ".join(open_results().report.toPlainText().split())
    assert "Words/hour Error score Gain Time saved Unedited unaided 4 20 1.3 900 100.0" in page
    assert [e["marked_blind"] for e in read_table(study, "errors")] == ["true"]


def test_erase_button_deletes_all_data_of_participant(merged_study, window, qtbot, store, cli):
    study, open_results = merged_study
    project = import_for_review(store, study).project
    cli("review", "settings", project.name, "blind=no")
    window.context.open_project(project)
    dialog = open_results()

    def erase_participant(code):
        click_button(dialog, "Erase a participant")
        erase_dialog = QApplication.activeModalWidget()
        erase_dialog.findChild(QComboBox).setCurrentText(code)
        erase_dialog.accept()
        qtbot.waitUntil(lambda: bool(window.tasks.jobs))
        wait_for_jobs(qtbot, window)

    click_button(dialog, "Erase a participant")
    erase_dialog = QApplication.activeModalWidget()
    erase_dialog.accept()
    assert "Choose the participant" in erase_dialog.error_label.text()
    erase_dialog.reject()
    assert "Participant P02" in dialog.report.toPlainText()
    erase_participant("P02")
    assert dialog.summary.text().startswith("Returned: 1 of 6. Missing: P02, P03,")
    assert "P02" not in dialog.report.toPlainText()
    assert "P02wort" not in "".join(read_all_files(study).values())
    assert load_targets(store, project) == ["P01wort "] * 2
    erase_participant("P01")
    assert not dialog.report.toPlainText().strip()
    wait_for_jobs(qtbot, window)
    enabled_labels = [b.text() for b in dialog.findChildren(QPushButton) if b.isEnabled() and b.isVisible()]
    assert enabled_labels == ["&Add returned files…", "Close"]


def test_withdrawal_is_cancellable_and_resets_consent(join_study, window, qtbot):
    study, participant_window = join_study(SCRATCH)
    participant_window.editor.close()
    participant_window.withdraw_button.click()
    click_button(QApplication.activeModalWidget(), "Cancel")
    assert participant_window.participation.has_consented
    participant_window.withdraw_button.click()
    click_button(QApplication.activeModalWidget(), "Withdraw and erase")
    qtbot.waitUntil(lambda: ParticipantWindow.current is None, timeout=60_000)
    open_study_package(qtbot, window, study)
    assert ParticipantWindow.current.next_button.text() == "I c&onsent"
    assert not ParticipantWindow.current.withdraw_button.isVisible()


@pytest.mark.parametrize("is_enabled", [False, True])
def test_study_condition_overrides_completion_preference(join_study, window, qtbot, store, tmp_path, is_enabled):
    window.context.update_preferences(completion=not is_enabled)
    study, participant_window = join_study(replace(EDITING, completion=is_enabled))
    box = participant_window.editor.grid.target
    box.set_selection(0, len(box.text))
    qtbot.keyClicks(box, "Dec")
    wait_for_prediction(qtbot, participant_window.editor)
    assert box.ghost_text == ("kel" if is_enabled else "")
    if is_enabled:
        press_keys(qtbot, "Tab")
    press_keys(qtbot, "Ctrl+Return")
    participant_window.editor.close()
    merge_results(store, study, [write_result_file(participant_window.participation, tmp_path)])
    row = read_table(study)[0]
    assert (row["final"], row["inserted"]) == ("Deckel" if is_enabled else "Dec", "3")
    assert window.context.preferences.completion is not is_enabled


@pytest.mark.parametrize("concordance", [False, True])
def test_completion_uses_memory_only_if_concordance_is_enabled(join_study, qtbot, concordance):
    condition = replace(SCRATCH, completion=True, concordance=concordance)
    editor = join_study(condition, concordance_memory="Acme memory")[1].editor
    box = editor.grid.target
    qtbot.keyClicks(box, "Kun")
    wait_for_prediction(qtbot, editor)
    assert box.ghost_text == ("densatz" if concordance else "")


def test_condition_without_prediction_completes_single_words_after_three_letters(join_study, qtbot):
    editor = join_study(replace(SCRATCH, completion=True, concordance=True), concordance_memory="Acme memory")[1].editor
    box, completions = editor.grid.target, []
    for text in ("Ku", "n", "\t", " "):
        qtbot.keyClicks(box, text)
        wait_for_prediction(qtbot, editor)
        completions.append(box.ghost_text)
    assert (completions, box.text.plain) == (["", "densatz", "", ""], "Kundensatz ")


def test_blind_completion_is_the_same_from_a_match_and_from_mt(join_study, qtbot):
    editor = join_study(replace(BLIND, completion=True))[1].editor
    box, completions = editor.grid.target, []
    for prefix in ("Dec", "Reg"):
        box.set_selection(0, len(box.text))
        qtbot.keyClicks(box, prefix)
        wait_for_prediction(qtbot, editor)
        completions.append(box.ghost_text)
        press_keys(qtbot, "Ctrl+Return")
    assert completions == ["kel", "en"]


def test_paginated_preview_contains_full_text(qtbot):
    text = "".join(f"Zeile {number}: größer\n" for number in range(20_000))
    pages, page_texts = PagedTextView(text.encode(), "log", wrap=False), []
    qtbot.addWidget(pages)
    for number in range(1, pages.page_number.maximum() + 1):
        pages.page_number.setValue(number)
        page_texts.append(pages.view.toPlainText())
    assert len(page_texts) > 1
    assert "".join(page_texts) == text


def test_designer_defaults_to_source_project_not_review_project(merged_study, window, store):
    import_for_review(store, merged_study[0])
    assert StudyDesigner(window).get_study().project == "texts"
