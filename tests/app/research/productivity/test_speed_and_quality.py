"""tilde_tasks.csv and the expected values come from Tilde's ACCURAT report D5.4 (2012)."""

import csv
from dataclasses import replace
from pathlib import Path

import pytest
from lxml import html

from app.research.measures.selection import ActivitySelection
from app.research.productivity.report import build_productivity_report
from app.research.productivity.speed import compute_gain
from app.research.productivity.speed_and_quality import Assignment, compute_outcomes
from app.review.config_files import find_review_config
from app.review.scoring import Score
from app.review.typology import Typology
from tests.app.research.recorded_session import SimulatedTranslator, make_project
from tm.records.project import Task

ERROR_CLASSES = ("Accuracy", "Language quality", "Style", "Terminology")


@pytest.fixture(scope="module")
def tilde_outcomes():
    with Path(__file__).with_name("tilde_tasks.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 60
    tasks = []
    for row in rows:
        score = Score(float(row["words"]), {name: int(row[name]) for name in ERROR_CLASSES})
        group_key = row["participant"], row["condition"]
        tasks.append(Assignment(*group_key, score.words, float(row["hours"]), score))
    return compute_outcomes(tasks)


@pytest.mark.parametrize(
    ("participant", "condition", "expected"),
    [
        ("T1", "S1", (493.2, 110.7, 6.8, 8.0, 6.8, 1.6, 23.3)),
        ("T1", "S2", (667.7, 121.8, 9.9, 14.4, 7.8, 4.1, 36.3)),
        ("T2", "S1", (380.7, 34.2, 8.2, 10.1, 11.7, 0.0, 30.0)),
        ("T2", "S2", (430.3, 38.9, 3.8, 11.7, 7.6, 1.5, 24.6)),
        ("T3", "S1", (756.9, 113.8, 4.6, 9.5, 7.3, 0.0, 21.4)),
        ("T3", "S2", (712.3, 172.0, 3.0, 8.3, 6.0, 0.8, 18.1)),
        (None, "S1", (503.2, 186.8, 6.5, 9.3, 8.6, 0.5, 24.9)),
        (None, "S2", (571.9, 184.0, 5.4, 11.4, 7.1, 2.1, 26.0)),
    ],
)
def test_outcomes_match_published_tilde_tables(tilde_outcomes, participant, condition, expected):
    outcome = tilde_outcomes[participant][condition]
    scores = [outcome.score.per_thousand(name) for name in (*ERROR_CLASSES, None)]
    assert tuple(round(x, 1) for x in (outcome.words_per_hour, outcome.spread, *scores)) == expected


def test_gains_match_published_tilde_values(tilde_outcomes):
    gains = {
        participant: round(compute_gain(by_condition["S2"].words_per_hour, by_condition["S1"].words_per_hour), 2)
        for participant, by_condition in tilde_outcomes.items()
    }
    assert gains == {"T1": 35.39, "T2": 13.02, "T3": -5.89, None: 13.63}


def test_grade_uses_unrounded_score(tilde_outcomes):
    assert tilde_outcomes["T2"]["S1"].score.grade(find_review_config(Typology, "tilde")) == "Good"


def create_reviewed_project(store):
    """Translate two five-word segments from scratch and two from MT, then review three."""
    project = make_project(store, [f"one two three four {word}" for word in "abcd"])
    with SimulatedTranslator(store, project) as translator:
        for number in range(1, 5):
            translator.enter_segment(number)
            if number > 2:
                translator.apply_suggestion("eins zwei")
            translator.type_text("x", delay_ms=9000 if number <= 2 else 4000)
            translator.confirm_segment(delay_ms=1000)
    with SimulatedTranslator(store, project, "R01", task=Task.REVISE) as translator:
        for number in range(1, 4):
            translator.enter_segment(number)
            translator.confirm_segment(delay_ms=60_000)
    return project


def parse_table(page, heading):
    (table,) = html.fromstring(page).xpath(f"//h2[.='{heading}']/following-sibling::table[1]")
    header, *rows = ([cell.text_content() for cell in row] for row in table)
    return {row[0]: dict(zip(header, row, strict=True)) for row in rows}


def test_report_attributes_errors_to_translation_and_lists_them_with_speed(store, cli):
    selection = ActivitySelection(create_reviewed_project(store).id)
    assert "Error score" not in build_productivity_report(store, selection)
    cli("review", "typology", "job", "--use", "tilde")
    cli("review", "mark", "job", 1, "spelling")
    cli("review", "mark", "job", 3, "grammar", "--text", "eins")
    page = build_productivity_report(store, selection)
    speeds = parse_table(page, "Speed by starting point")
    assert {k: (row["Words/hour"], row["Error score"]) for k, row in speeds.items()} == {
        "From scratch": ("1,800", "100.0"),
        "MT": ("3,600", "400.0"),
    }
    assert parse_table(page, "Other work")["Revision"]["Error score"] == "–"
    mt_row = parse_table(page, "Speed and quality of the reviewed segments")["MT"]
    assert [mt_row[key] for key in ("Words", "Grade")] == ["5", "Very poor"]
    assert parse_table(page, "Error score by class")["MT"]["Language quality"] == "400.0"
    assert "eins" not in html.fromstring(page).text_content()
    reviewer_page = build_productivity_report(store, replace(selection, participant="R01"))
    assert "400.0" not in html.fromstring(reviewer_page).text_content()


def test_log_report_command_writes_error_score(store, cli, tmp_path):
    create_reviewed_project(store)
    cli("review", "mark", "job", 3, "grammar", "--severity", "major")
    cli("log", "report", "job", "--out", tmp_path / "report.html")
    speeds = parse_table((tmp_path / "report.html").read_text("utf-8"), "Speed by starting point")
    assert speeds["MT"]["Error score"] == "1,000.0"
