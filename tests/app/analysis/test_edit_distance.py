"""Billing by edit distance after splits and merges."""

import random
from itertools import combinations_with_replacement

import pytest
from rapidfuzz.distance import Levenshtein

from app.analysis.counting import analyse_project
from app.analysis.model import AnalysisOptions
from app.editing.confirmation import confirm_segment
from app.editing.session import EditSession
from app.editing.split_merge import merge_with_next, split_current_segment
from app.metrics.edit_distance import compute_relative_substring_distance
from tests.projects import make_project
from tm.records.event import ChangeCause
from tm.records.segment import Origin, Provenance
from tm.records.suggestion import Suggestion
from tm.text.edits import Edit
from tm.text.tagged import EMPTY, TaggedText

SOURCE, MATCH = "Open the lid. Add the oil.", "Deckel auf. Motoröl rein."


@pytest.fixture(params=[True, False], ids=["recorded", "unrecorded"])
def session(request, cli, store, tmp_path):
    """Return a session whose only segment has been filled with `MATCH`, and then split."""
    project = make_project(store, tmp_path, SOURCE, memory=[(SOURCE, MATCH)])
    cli("project", "settings", "Job", f"recording={request.param}")
    cli("pretranslate", "Job")
    session = EditSession(store, project)
    session.enter_segment(session.cache.order[0])
    split_current_segment(session, SOURCE.index("Add"))
    yield session
    session.close()


def finish_and_list_edits(session, *targets):
    for segment_id, target in zip(list(session.cache.order), targets, strict=True):
        session.enter_segment(segment_id)
        session.apply_edit(Edit(0, session.cache[segment_id].target, TaggedText.of(target)), ChangeCause.PASTE)
        confirm_segment(session)
    session.save()
    analysis = analyse_project(session.store, session.project, AnalysisOptions(edit_distance=True))
    return [(str(edit.category), edit.distance) for edit in analysis.edits]


def test_each_half_of_a_split_is_compared_with_its_part_of_the_match(session):
    assert finish_and_list_edits(session, "Deckel auf.", "Motoröl hinein.") == [("exact", 0), ("75-84", 3 / 15)]


def test_half_that_shares_no_text_with_the_match_is_no_match(session):
    assert finish_and_list_edits(session, "Deckel auf.", "xyz")[1] == ("no match", 1)


def test_merging_the_halves_again_keeps_the_starting_text(session):
    merge_with_next(session)
    assert finish_and_list_edits(session, "Deckel auf! Motoröl rein.") == [("95-99", 1 / 25)]


def test_undone_split_leaves_the_whole_starting_text(session):
    session.undo()
    assert finish_and_list_edits(session, "Deckel auf.") == [("no match", 14 / 11)]


def test_edited_mt_is_compared_with_its_raw_output_after_an_undone_fill(session):
    session.undo()
    for engine, text in (("first", "Deckel zu."), ("second", "Klappe auf.")):
        session.apply_suggestion(Suggestion(TaggedText.of(text), Provenance(Origin.MT, None, engine)), 1)
        session.apply_edit(Edit(0, EMPTY, TaggedText.of("x")), ChangeCause.TYPING)
    session.undo()
    session.undo()
    assert finish_and_list_edits(session, "Deckel zu!") == [("85-94", 1 / 10)]


def test_without_a_stored_starting_text_the_log_or_the_match_score_is_used(session):
    session.undo()
    finish_and_list_edits(session, "Deckel auf.")
    with session.store.begin_write() as connection:
        connection.exec_driver_sql("DELETE FROM starting_texts")
    (edit,) = analyse_project(session.store, session.project, AnalysisOptions(edit_distance=True)).edits
    expected = ("no match", 14 / 11, False) if session.recorder.enabled else ("95-99", None, True)
    assert (edit.category, edit.distance, edit.is_unrecorded) == expected


def test_merged_segment_is_compared_with_the_joined_matches(cli, store, tmp_path):
    memory = [("Open the lid.", "Deckel auf."), ("Add the oil.", "Motoröl rein.")]
    project = make_project(store, tmp_path, SOURCE, memory=memory)
    session = EditSession(store, project)
    session.enter_segment(session.cache.order[0])
    split_current_segment(session, SOURCE.index("Add"))
    session.close()
    cli("pretranslate", "Job")
    session = EditSession(store, project)
    session.enter_segment(session.cache.order[0])
    session.apply_edit(Edit(10, TaggedText.of("."), TaggedText.of("!")), ChangeCause.TYPING)
    merge_with_next(session)
    assert finish_and_list_edits(session, "Deckel auf! Motoröl rein!") == [("85-94", 2 / 25)]
    session.close()


def test_substring_distance_is_the_minimum_over_all_substrings():
    rng = random.Random(1)
    for _ in range(100):
        text, target = ("".join(rng.choices("abc", k=rng.randint(minimum, 8))) for minimum in (0, 1))
        spans = combinations_with_replacement(range(len(text) + 1), 2)
        expected = min(Levenshtein.distance(text[start:end], target) for start, end in spans) / len(target)
        assert compute_relative_substring_distance(text, target) == expected
