import random
import re
from contextlib import closing

import pytest

from app.editing import commands, split_merge
from app.editing.confirmation import confirm_segment
from app.editing.session import EditSession
from app.research.studies.definition import AssignmentMode, StudyText
from app.research.studies.merging import erase_participant, merge_results
from app.research.studies.review_project import import_for_review
from tests.app.research.studies.simulation import EDITING, SCRATCH, join_study, simulate_participation
from tests.app.research.studies.test_study import SINGLE_TEXT, read_all_files, read_table
from tests.projects import load_segments, load_targets
from tm.errors import CaesuraError
from tm.records.event import ChangeCause
from tm.text.tagged import TaggedText

REVIEW_PROJECT = "Review of Speed"


def find_segment_number(cli, source, target):
    segments = cli.json("segments", REVIEW_PROJECT)
    return next(s["number"] for s in segments if source in s["source"] and target in s["target"])


@pytest.fixture
def study(store, make_study):
    """A study where two participants each did one practice, three unaided and three MT items."""
    texts = StudyText("warm-up", "texts.txt", 1, 1, practice=True), *SINGLE_TEXT
    directory = make_study(conditions=(SCRATCH, EDITING), texts=texts, assign=AssignmentMode.BY_SEGMENT,
                  participants=("P01", "P02"))  # fmt: skip
    merge_results(store, directory, [simulate_participation(directory, code) for code in ("P01", "P02")])
    return directory


def test_error_scores_are_reported_with_speed_per_condition(study, cli):
    assert cli.json("study", "review", study) == [{"project": REVIEW_PROJECT, "added": 12}]
    cli("review", "mark", REVIEW_PROJECT, find_segment_number(cli, "Rain", "Regen"), "omission", "--severity", "major")
    cli("review", "mark", REVIEW_PROJECT, find_segment_number(cli, "Owls", "Eulen"), "grammar", "--text", "jagen")
    cli("review", "mark", REVIEW_PROJECT, find_segment_number(cli, "Rain", "wort"), "spelling", "--comment", "=1")
    assert "There is no score until" in cli("study", "merge", study).stdout
    assert {row["errors"] for row in read_table(study)} == {""}

    cli("review", "settings", REVIEW_PROJECT, "all-read=yes")
    # Each condition has six items of five words: 1 point unaided, and 5 + 1 with MT.
    assert cli("study", "merge", study).stdout.splitlines()[1:] == [
        "unaided: 900 words an hour, error score 33.3 in 30 reviewed words",
        "editing: 1,800 words an hour, error score 200.0 in 30 reviewed words",
    ]
    page = re.sub(r"(<[^>]*>)+", " ", (study / "results" / "report.html").read_text("utf-8"))
    assert " unaided 6 30 2.0 900 33.3 " in page
    assert " editing 6 30 1.0 1,800 200.0 +100% " in page
    rows = read_table(study)
    assert {row["errors"] for row in rows if row["practice"] == "true"} == {""}
    scores = {
        (r["item"], r["condition"]): [float(r[n]) for n in ("errors", "error_points", "error_score")]
        for r in rows
        if r["practice"] == "false"
    }
    assert {item: values for item, values in scores.items() if any(values)} == {
        ("all:3", "editing"): [1, 5, 1000],
        ("all:5", "editing"): [1, 1, 200],
        ("all:3", "unaided"): [1, 1, 200],
    }
    errors = read_table(study, "errors")
    assert {(e["item"], e["condition"], e["error_type"], e["comment"]) for e in errors} == {
        ("all:3", "editing", "Omission", ""),
        ("all:5", "editing", "Grammar", ""),
        ("all:3", "unaided", "Spelling", "'=1"),
    }
    assert {d["column"] for d in read_table(study, "dictionary")} >= {*rows[0], *errors[0]}
    cli("check")


def test_only_reviewed_items_are_scored_and_corrections_change_no_measure(store, study, cli):
    before, project = read_table(study), import_for_review(store, study).project
    other_targets = load_targets(store, project)[6:]
    with closing(EditSession(store, project)) as session:
        session.enter_segment(session.cache.order[0])
        commands.insert_text(session, 0, 0, TaggedText.of("Korrigiert "), ChangeCause.TYPING)
        confirm_segment(session)
        session.enter_segment(session.cache.order[1])
        split_merge.split_current_segment(session, 9)
    cli("review", "mark", REVIEW_PROJECT, 3, "omission", "--source", "--text", "quiet")
    assert load_targets(store, project)[7:] == other_targets
    merge_results(store, study, [])
    after = read_table(study)
    assert [(r["item"], r["errors"]) for r in after if r["errors"]] == [("all:2", "0"), ("all:3", "1")]
    empty_scores = dict.fromkeys(("errors", "error_points", "error_score"), "")
    assert [row | empty_scores for row in after] == before


def test_review_project_contains_no_participant_code_or_condition_name(store, make_study, cli):
    study = make_study(conditions=(EDITING,), texts=SINGLE_TEXT)
    merge_results(store, study, [simulate_participation(study, code) for code in ("P01", "P02")])
    cli("study", "review", study)
    assert not re.search("P0|editing", cli("segments", REVIEW_PROJECT, "--json").stdout)
    assert cli.json("review", "settings", REVIEW_PROJECT)[0]["blind"] is True


def test_version_order_is_randomised_across_participants(store, make_study, cli):
    study, first_targets = make_study(conditions=(SCRATCH,), texts=SINGLE_TEXT), set()
    merge_results(store, study, [simulate_participation(study, code) for code in ("P01", "P02")])
    for seed in range(4):
        random.seed(seed)
        first_targets.add(load_targets(store, import_for_review(store, study).project)[0])
        cli("project", "delete", REVIEW_PROJECT, "--yes")
    assert first_targets == {"P01wort ", "P02wort "}


def test_review_project_inherits_typology_of_study_project(store, study, cli):
    cli("review", "typology", "texts", "--use", "tilde")
    cli("study", "review", study, "--project", "Mine")
    assert "Left-overs" in cli("review", "typology", "Mine").stdout


def test_late_result_is_added_to_review_and_existing_marks_are_preserved(store, make_study, cli):
    study = make_study(conditions=(SCRATCH,), texts=SINGLE_TEXT)
    merge_results(store, study, [simulate_participation(study, "P02")])
    import_for_review(store, study)
    cli("review", "mark", REVIEW_PROJECT, 1, "grammar")
    cli("review", "settings", REVIEW_PROJECT, "all-read=yes")
    merge_results(store, study, [simulate_participation(study, "P01")])
    assert [r["errors"] for r in read_table(study)] == [""] * 6 + list("100000")
    assert [import_for_review(store, study).added for _ in range(2)] == [6, 0]
    merge_results(store, study, [])
    assert [r["errors"] for r in read_table(study)] == list("000000100000")


def test_marks_are_not_applied_to_a_replacement_result_file(store, make_study, cli):
    study = make_study(conditions=(SCRATCH,), texts=SINGLE_TEXT)
    merge_results(store, study, [simulate_participation(study, "P01")])
    import_for_review(store, study)
    cli("review", "mark", REVIEW_PROJECT, 1, "grammar")
    cli("review", "settings", REVIEW_PROJECT, "all-read=yes")
    (study / "returned" / "P01.caesura-result").unlink()
    join_study(study).withdraw_consent()
    merge_results(store, study, [simulate_participation(study, "P01")])
    assert {r["errors"] for r in read_table(study)} == {""}


def test_erasing_participant_removes_their_data_from_review_project(store, study, cli):
    project = import_for_review(store, study).project
    with closing(EditSession(store, project)) as session:
        for segment_id in session.cache.order:
            session.enter_segment(segment_id)
            commands.insert_text(session, 0, 0, TaggedText.of("So "), ChangeCause.TYPING)
            confirm_segment(session)
    for code in ("P01", "P02"):
        number = find_segment_number(cli, "", f"{code}wort")
        cli("review", "mark", REVIEW_PROJECT, number, "grammar", "--comment", f"About {code}")
    result = erase_participant(store, study, "P02")
    remaining_text = "".join([*read_all_files(store.path.parent).values(), *read_all_files(study).values()])
    assert not re.search("P02wort|About P02", remaining_text)
    assert len(load_segments(store, project)) == 6
    assert [e["comment"] for e in read_table(study, "errors")] == ["About P01"]
    assert [condition.reviewed_words for condition in result.conditions] == [15, 15]
    cli("check")


@pytest.mark.parametrize(("mask", "cause"), [(True, "masks"), (False, "apart from practice")])
def test_no_review_project_is_created_without_reviewable_text(store, make_study, cli, mask, cause):
    study = make_study(mask=mask)
    merge_results(store, study, [simulate_participation(study, "P01", part_count=1)])
    with pytest.raises(CaesuraError, match=cause):
        import_for_review(store, study)
    assert REVIEW_PROJECT not in cli("project", "list").stdout
