import pytest

from app.editing import commands, split_merge
from app.editing.confirmation import confirm_segment
from app.research.measures.parameters import MeasureParameters
from tests.app.research.recorded_session import SimulatedTranslator, compute_rows, make_project
from tm.records.event import ChangeCause, EventFlag, EventKind
from tm.records.project import Task
from tm.records.segment import Origin, Provenance
from tm.records.suggestion import Suggestion
from tm.text.tagged import TaggedText


@pytest.fixture
def job(store):
    return make_project(store, ["One two three four.", "Five six.", "Seven."])


def select_columns(row, columns):
    return tuple(row[name] for name in columns.split())


@pytest.mark.parametrize(
    ("short_pauses", "long_pauses", "average_ms", "average_ratio", "pauses_per_word"),
    [
        ([1000], [9750] * 4, 8000, 8 / 3, 0.25),
        ([800] * 5, [7200] * 5, 4000, 4 / 3, 0.5),
        ([625] * 16, [7500] * 4, 2000, 2 / 3, 1),
    ],
)
def test_pause_measures_match_examples_of_lacruz_and_shreve(
    store, short_pauses, long_pauses, average_ms, average_ratio, pauses_per_word
):
    project = make_project(store, [" ".join(["word"] * 20)])
    with SimulatedTranslator(store, project) as session:
        session.enter_segment(1)
        for gap in [*short_pauses, *long_pauses, *[400] * 50]:
            session.press_key("Left", gap)
    (row,) = compute_rows(store, project)
    assert select_columns(row, "total_time_ms pause_time_ms seconds_per_word") == (60_000, 40_000, 3)
    assert select_columns(row, "short_pauses long_pauses") == (len(short_pauses), len(long_pauses))
    actual = select_columns(row, "average_pause_ms average_pause_ratio pause_ratio pause_to_word_ratio")
    assert actual == pytest.approx((average_ms, average_ratio, 2 / 3, pauses_per_word))


def test_measures_match_logged_example_of_lacruz_and_shreve(store):
    source = "Con cualquier otra red sería un éxito absoluto tras un año y medio de vida."
    project = make_project(store, [source])
    with SimulatedTranslator(store, project) as session:
        session.enter_segment(1)
        session.apply_suggestion("With any other network would be an absolute success after a year and a half old.")
        session.move_caret(5, 36_863)
        session.move_caret(6)
        session.press_backspace(6, 17_051)
        session.type_text("A", 936)
        session.move_caret(10, 23_088)
        session.move_caret(len(session.text) - 1, 1451)
        session.press_backspace(3, 1210)
        session.type_text("after its creation", 858)
        session.move_caret(53, 2730)
        session.press_backspace(6, 718)
    (row,) = compute_rows(store, project)
    final = "Any other network would be an absolute success a year and a half after its creation."
    assert select_columns(row, "final source_words prefill_words final_words") == (final, 15, 16, 16)
    assert select_columns(row, "short_pauses intermediate_pauses long_pauses pause_time_ms") == (5, 1, 3, 84_905)
    assert select_columns(row, "estimated_editing_events pause_to_word_ratio") == (2, 0.6)
    assert (round(row["average_pause_ms"]), round(row["event_to_word_ratio"], 3)) == (9434, 0.133)
    pause_counts = [
        compute_rows(store, project, "segments", MeasureParameters(ms))[0]["pauses"] for ms in (1000, 2000, 5000)
    ]
    assert pause_counts == [6, 4, 3]


def test_production_unit_ends_at_one_second_pause_or_caret_move(store, job):
    with SimulatedTranslator(store, job) as session:
        session.enter_segment(1)
        session.type_text("ab", delay_ms=300, interval_ms=999)
        session.press_backspace(delay_ms=999)
        session.type_text("c", delay_ms=1000)
        session.move_caret(0)
        session.type_text("de")
        session.advance_clock(50)
    columns = "duration_ms pause_before_ms pause_after_ms inserted deleted"
    units = [select_columns(row, columns) for row in compute_rows(store, job, "units")]
    assert units == [(1998, 300, 1000, 2, 1), (0, 1000, 200, 1, 0), (100, 200, 50, 2, 0)]


def test_keys_are_classified_and_only_text_changing_presses_are_keystrokes(store, job):
    with SimulatedTranslator(store, job) as session:
        session.enter_segment(1)
        session.apply_suggestion("0123456789")
        session.press_key("Shift", flags=EventFlag.SHIFT)
        session.type_text("É7 ,")
        session.press_key("@", flags=EventFlag.CONTROL | EventFlag.ALT)
        session.press_key("Right", flags=EventFlag.CONTROL)
        session.press_key("Delete")
        session.replace_text(4, 9, "", ChangeCause.DELETE)
        session.press_key("V", flags=EventFlag.CONTROL)
        session.replace_text(0, 0, "pasted", ChangeCause.PASTE)
        session.press_key("Tab")
        session.replace_text(0, 0, "completed", ChangeCause.COMPLETION)
    row = compute_rows(store, job)[0]
    classes = "letter digit space symbol erase navigation modifier command"
    assert [row[f"keys_{name}"] for name in classes.split()] == [1, 1, 1, 2, 1, 1, 1, 2]
    assert select_columns(row, "keys keystrokes typed inserted deleted machine_inserted") == (10, 7, 4, 10, 5, 19)
    assert select_columns(row, "keystroke_ratio_prefill keystroke_ratio_final") == (7 / 10, 7 / 24)


def test_suggestion_inserted_at_caret_changes_no_condition_and_is_not_typing(store, job):
    with SimulatedTranslator(store, job) as session:
        session.enter_segment(1)
        session.apply_suggestion("alt", Origin.TM, 80)
        session.replace_text(3, 3, " maschinell", ChangeCause.MT)
    columns = "condition origin prefill keystrokes typed inserted machine_inserted"
    assert select_columns(compute_rows(store, job)[0], columns) == ("75-84", "tm", "alt", 1, 0, 0, 14)


def test_pause_records_previous_and_next_key(store, job):
    with SimulatedTranslator(store, job) as session:
        session.enter_segment(1)
        session.type_text("ab", interval_ms=600)
        session.move_caret(0, delay_ms=600)
        session.advance_clock(600)
    actual = [select_columns(row, "previous next position") for row in compute_rows(store, job, "pauses")]
    assert actual == [("a", "b", "inner"), ("b", "Left", "inner"), ("Left", "visit_end", "trailing")]


def test_delayed_prefill_neither_ends_pause_nor_counts_as_typing(store, job):
    with SimulatedTranslator(store, job) as session:
        session.enter_segment(1)
        session.apply_suggestion("Eins zwei.", delay_ms=900)
        session.confirm_segment(delay_ms=2100)
    columns = "pauses pause_time_ms keystrokes typed inserted production_units unedited hter"
    assert select_columns(compute_rows(store, job)[0], columns) == (1, 3000, 0, 0, 0, 0, True, 0)


def test_unfocused_and_paused_time_is_excluded_from_total_time_and_pauses(store, job):
    with SimulatedTranslator(store, job) as session:
        session.enter_segment(1)
        session.type_text("a")
        session.lose_focus(90_000, delay_ms=300)
        session.type_text("b", delay_ms=300)
        session.session.set_paused(True)
        session.advance_clock(50_000)
        session.session.set_paused(False)
        session.session.record_event(EventKind.FOCUS_OUT)
        session.enter_segment(2, delay_ms=7000)
        session.advance_clock(8000)
        session.session.record_event(EventKind.FOCUS_IN)
        session.type_text("c")
    first, second, _ = compute_rows(store, job)
    assert select_columns(first, "total_time_ms away_ms pauses") == (700, 97_000, 0)
    assert select_columns(second, "total_time_ms away_ms pauses") == (100, 8000, 0)


def test_time_before_first_focus_in_counts_as_away(store, job):
    with SimulatedTranslator(store, job) as session:
        session.enter_segment(1)
        session.advance_clock(20_000)
        session.session.record_event(EventKind.FOCUS_IN)
        session.type_text("a")
    assert select_columns(compute_rows(store, job)[0], "total_time_ms away_ms pauses") == (100, 20_000, 0)


def test_visit_interrupted_by_crash_ends_at_its_last_event(store, job):
    session = SimulatedTranslator(store, job)
    session.enter_segment(1)
    session.type_text("ab", delay_ms=700)
    session.session.save()
    session.session.journal.close()
    with SimulatedTranslator(store, job) as session:
        session.enter_segment(1)
        session.type_text("c")
    assert select_columns(compute_rows(store, job)[0], "visits first_time_ms total_time_ms typed") == (2, 800, 900, 3)


def test_activity_on_split_and_merged_segments_is_attributed_to_successors(store, job):
    with SimulatedTranslator(store, job) as session:
        session.enter_segment(2)
        session.type_text("Fünf")
        session.enter_segment(1)
        session.type_text("Eins")
        split_merge.split_current_segment(session.session, 8)
        session.enter_segment(2)
        session.type_text("drei")
        split_merge.merge_with_next(session.session)
        session.enter_segment(2)
        session.type_text("x")
    actual = [select_columns(row, "segment typed total_time_ms condition") for row in compute_rows(store, job)]
    assert actual == [(1, 4, 400, "resegmented"), (2, 9, 900, "resegmented"), (3, None, None, None)]


def test_undone_split_preserves_prefill_and_status(store, job):
    with SimulatedTranslator(store, job) as session:
        session.enter_segment(1)
        session.session.apply_suggestion(Suggestion(TaggedText.of("Eins"), Provenance(Origin.TM, 86)))
        confirm_segment(session.session)
        split_merge.split_current_segment(session.session, 8)
        session.enter_segment(2)
        session.session.apply_suggestion(Suggestion(TaggedText.of("drei"), Provenance(Origin.MT)))
        session.session.undo()
    assert select_columns(compute_rows(store, job)[0], "origin match prefill confirmed") == ("tm", 86, "Eins", True)


MT_SUGGESTION = Suggestion(TaggedText.of("alt"), Provenance(Origin.MT))


def clear_target(session):
    session.replace_text(0, len(session.text), "", ChangeCause.DELETE)


def record_shown_suggestion(session):
    session.session.record_event(
        EventKind.SHOWN, detail={"suggestions": [{"origin": "tm", "match": 60, "target": "x"}]}
    )


@pytest.mark.parametrize(
    ("run_steps", "condition"),
    [
        (lambda session: session.type_text("neu"), "scratch"),
        (lambda session: (session.type_text("x"), session.press_backspace(), session.type_text("neu")), "scratch"),
        (lambda session: (record_shown_suggestion(session), session.type_text("neu")), "aided"),
        (lambda session: (session.apply_suggestion("alt"), session.type_text("neu")), "mt"),
        (lambda session: session.apply_suggestion("alt", Origin.TM, 74, rank=1), "50-74"),
        (lambda session: session.apply_suggestion("alt", Origin.TM, 101), "context"),
        (lambda session: (session.apply_suggestion("alt"), clear_target(session), session.type_text("neu")), "cleared"),
        (
            lambda session: (session.apply_suggestion("alt"), session.replace_text(0, 3, "n", ChangeCause.TYPING)),
            "cleared",
        ),
        (
            lambda session: (
                session.session.apply_suggestion(MT_SUGGESTION, 1),
                session.session.undo(),
                session.type_text("neu"),
            ),
            "cleared",
        ),
        (lambda session: (session.apply_suggestion("alt"), clear_target(session), session.session.undo()), "mt"),
        (lambda session: (session.apply_suggestion("alt"), session.session.undo(), session.session.redo()), "mt"),
        (
            lambda session: (session.apply_suggestion("alt"), session.apply_suggestion("älter", Origin.TM, 70, rank=1)),
            "switched",
        ),
        (lambda session: (session.type_text("neu"), session.apply_suggestion("alt", rank=1)), "switched"),
        (
            lambda session: (
                session.type_text("neu"),
                session.enter_segment(2),
                session.enter_segment(1),
                session.apply_suggestion("alt", rank=1),
            ),
            "switched",
        ),
        (lambda session: (session.enter_segment(2), session.enter_segment(1), session.apply_suggestion("alt")), "mt"),
        (lambda session: commands.copy_source(session.session), "other"),
    ],
)
def test_condition_reflects_origin_of_initial_target(store, job, run_steps, condition):
    with SimulatedTranslator(store, job) as session:
        session.enter_segment(1)
        run_steps(session)
        session.confirm_segment()
    assert compute_rows(store, job)[0]["condition"] == condition


@pytest.mark.parametrize("session_options", [{"participant": "P02"}, {"task": Task.REVISE}])
def test_revision_has_separate_row_with_previous_target_as_prefill(store, job, session_options):
    with SimulatedTranslator(store, job) as session:
        session.enter_segment(1)
        session.apply_suggestion("b")
        session.type_text("a")
        session.confirm_segment()
    with SimulatedTranslator(store, job, **session_options) as session:
        session.enter_segment(1)
        session.type_text("c")
    actual = [select_columns(row, "condition prefill final confirmed") for row in compute_rows(store, job)[:2]]
    assert actual == [("mt", "b", "ab", True), ("revision", "ab", "cab", False)]


def test_phases_are_split_at_first_edit_and_last_segment_confirmation(cli, store, job):
    with SimulatedTranslator(store, job) as session:
        session.enter_segment(1)
        session.enter_segment(2, delay_ms=4000)
        session.type_text("a", delay_ms=1000)
        session.enter_segment(3)
        session.type_text("b", delay_ms=2000)
        session.confirm_segment(500)
        session.enter_segment(1, delay_ms=200)
        session.type_text("c", delay_ms=3000)
    for level in ("documents", "participants"):
        (row,) = cli.json("log", "measures", "job", "--by", level)
        assert select_columns(row, "orientation_ms drafting_ms revision_ms") == (5000, 2500, 3200)
        assert select_columns(row, "segments source_words visits total_time_ms") == (3, 7, 4, 10_700)
