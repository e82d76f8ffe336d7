from pathlib import Path

import pytest
from PySide6.QtWidgets import QApplication, QMessageBox

from app.research.comparison.scorecard import read_scorecard
from app.research.corpus import CorpusLine, EvaluationCorpus
from app.research.judging.design import create_judgement_task
from app.research.judging.results import load_task_results
from app.research.judging.task import read_judging_key
from app.ui.core.actions import Action
from tests.app.research.judging.simulated_judges import get_table_records, make_corpus, make_design
from tests.app.ui.conftest import press_keys, wait_for_jobs
from tests.projects import make_project


@pytest.fixture
def open_dialog(window, qtbot):
    """A function that triggers `action`, if given, and returns the active modal dialog."""

    def activate_dialog(action=None):
        if action:
            window.commands.trigger_action(action)
        dialog = QApplication.activeModalWidget()
        dialog.activateWindow()
        qtbot.waitUntil(dialog.isActiveWindow)
        return dialog

    yield activate_dialog
    while modal_widget := QApplication.activeModalWidget():
        modal_widget.done(0)


@pytest.fixture
def open_judge_window(window, open_dialog):
    def open_package(package):
        window.files.choose_files = lambda *_: [package]
        return open_dialog(Action.JUDGE)

    return open_package


@pytest.fixture
def text_paths(tmp_path):
    contents = {"source": "Eins\nZwei\n", "old": "Won\nToo\n", "new": "One\nTwo\n"}
    for name, text in contents.items():
        (tmp_path / f"{name}.txt").write_text(text)
    return [tmp_path / f"{name}.txt" for name in contents]


def test_judging_task_runs_from_text_files_to_results(
    window, open_dialog, open_judge_window, text_paths, qtbot, tmp_path
):
    dialog = open_dialog(Action.DESIGN_JUDGING)
    dialog.form.outputs.add_paths(text_paths[1:])
    dialog.variant.setCurrentText("Which of two is better")
    dialog.directory.line_edit.setText(str(tmp_path / "task"))
    dialog.accept()
    wait_for_jobs(qtbot, window)
    assert "give its file" in dialog.error_label.text()
    dialog.form.source.line_edit.setText(str(text_paths[0]))
    dialog.accept()
    wait_for_jobs(qtbot, window)
    assert read_judging_key(tmp_path / "task").systems == ("old", "new")
    open_dialog().close()

    for package in (tmp_path / "task" / "for-judges").glob("*.caesura-task"):
        judge_window = open_judge_window(package)
        for _ in range(2):
            lines = judge_window.card.toPlainText().split("\n")
            press_keys(qtbot, "1" if lines[lines.index("A") + 1] in ("One", "Two") else "3")
        assert "Send back" in judge_window.card.toPlainText()
        press_keys(qtbot, "Escape")

    dialog = open_dialog(Action.JUDGING_RESULTS)
    dialog.directory.line_edit.setText(str(tmp_path / "task"))
    dialog.accept()
    wait_for_jobs(qtbot, window)
    report = open_dialog()
    (weak_test_row,) = get_table_records(report.report)["weak"]
    assert (weak_test_row["for_second"], weak_test_row["winner"]) == (8, "new")
    assert "Weak test" in report.page.toPlainText()
    window.files.choose_directory = lambda title: tmp_path / "out"
    report.save_report()
    assert len((tmp_path / "out" / "votes.csv").read_text().splitlines()) == 9
    report.save_report()
    assert "report.html" in open_dialog().text()


def test_judging_works_with_keyboard_only_and_resumes(open_judge_window, qtbot, tmp_path):
    (package,) = create_judgement_task(tmp_path, make_corpus(3, ["MT"]), make_design("quality", 1)).packages
    judge_window = open_judge_window(package)
    for key in ("9", "Return", "2", "Left"):
        press_keys(qtbot, key)
    assert [choice.isChecked() for choice in judge_window.choices].index(True) == 1
    press_keys(qtbot, "C")
    qtbot.keyClicks(QApplication.focusWidget(), "2 commas")
    for key in ("Return", "4", "Escape"):
        press_keys(qtbot, key)
    assert open_judge_window(package).position.text() == "2 of 3"
    (vote,) = get_table_records(load_task_results(tmp_path))["votes"]
    assert (vote["value"], vote["comment"]) == (4, "2 commas")


def test_failed_answer_save_does_not_advance_to_next_item(open_judge_window, qtbot, tmp_path):
    (package,) = create_judgement_task(tmp_path, make_corpus(3, ["MT"]), make_design("quality", 1)).packages
    judge_window = open_judge_window(package)
    judge_window.session.answers_file.mkdir()
    press_keys(qtbot, "3")
    assert (judge_window.position.text(), judge_window.progress_bar.value()) == ("1 of 3", 0)
    assert "not saved" in judge_window.error_label.text()


def test_dropped_package_opens_and_markup_is_shown_as_plain_text(window, open_dialog, tmp_path):
    corpus = EvaluationCorpus(("MT",), (CorpusLine(1, "<i>a</i> [[<b>]]", ("<img src=x> &amp;",)),))
    window.open_files(create_judgement_task(tmp_path, corpus, make_design("span", 1)).packages, False)
    judge_window = open_dialog()
    assert judge_window.card.toPlainText() == "Source\n<i>a</i> <b>\nTranslation\n<img src=x> &amp;"


def test_comparison_scores_populate_scorecard(window, open_dialog, text_paths, qtbot, tmp_path):
    dialog = open_dialog(Action.COMPARE_ENGINES)
    dialog.form.outputs.add_paths(text_paths[1:])
    dialog.form.reference.line_edit.setText(str(text_paths[2]))
    for name, checkbox in dialog.metrics.items():
        checkbox.setChecked(name == "wer")
    dialog.accept()
    wait_for_jobs(qtbot, window)
    assert [row["score"] for row in get_table_records(open_dialog().report)["scores"]] == [100, 0]
    open_dialog().close()

    dialog.show_scorecard()
    scorecard = open_dialog()
    scorecard.table.item(0, 1).setText("WER")
    scorecard.table.item(1, 4).setText("x")
    assert scorecard.totals.text() == "⚠ Row 2: under “old”, “x” is not a number."
    scorecard.table.item(1, 4).setText("2,5")
    scorecard.table.item(1, 5).setText("1")
    assert scorecard.totals.text().startswith("old: 7.5 (75.0%)\nnew: 103.0 (55.0%)")
    scorecard.reject()
    assert isinstance(open_dialog(), QMessageBox)
    open_dialog().reject()
    window.files.choose_save_path = lambda *_: tmp_path / "card.csv"
    scorecard.save_scorecard()
    assert read_scorecard(tmp_path / "card.csv").criteria[0].scores == (0, 100)


def test_comparison_defaults_to_open_project(window, open_dialog, qtbot, tmp_path):
    window.context.open_project(make_project(window.context.store, tmp_path, ("Hello", "Hallo", "translated")))
    dialog = open_dialog(Action.COMPARE_ENGINES)
    assert dialog.form.get_system_names() == ["MT as shown"]
    dialog.accept()
    wait_for_jobs(qtbot, window)
    assert "no confirmed segment started from MT" in dialog.error_label.text()


@pytest.mark.parametrize("language", ["ar", ""])
def test_text_direction_is_not_determined_by_first_word(open_judge_window, tmp_path, language):
    line = CorpusLine(1, "שלום is a greeting", ("Linux نظام تشغيل حر",))
    corpus = EvaluationCorpus(("MT",), (line,), language)
    (package,) = create_judgement_task(tmp_path, corpus, make_design("quality", 1)).packages
    document = open_judge_window(package).card.document()
    blocks = map(document.findBlockByNumber, range(document.blockCount()))
    directions = {block.text(): block.textDirection().name for block in blocks}
    assert [directions[line.source], directions[line.outputs[0]]] == ["LeftToRight", "RightToLeft"]


def test_project_task_takes_text_direction_from_project_languages(open_judge_window, store, cli, tmp_path):
    make_project(store, tmp_path, ("Windows و", "Windows و", "translated"), languages=("fa", "ar"))
    options = "--project", "Job", "--final", "--variant", "quality", "--judges", 1
    (result,) = cli.json("judge", "make", tmp_path / "task", *options)
    document = open_judge_window(Path(result["packages"][0])).card.document()
    assert [document.findBlockByNumber(n).textDirection().name for n in (1, 3)] == ["RightToLeft"] * 2
