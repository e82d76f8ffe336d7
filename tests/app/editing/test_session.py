import sqlite3
import time
from contextlib import closing

import pytest

from app.documents.exporter import export_project
from app.editing import commands
from app.editing.confirmation import confirm_segment
from app.editing.session import EditSession
from app.editing.split_merge import merge_with_next, split_current_segment
from app.recording.replay import verify_replay
from app.suggestions.pretranslation import pretranslate_project
from tests.projects import load_events, load_targets
from tests.sessions import go_to_segment, list_session_statuses, list_session_targets, type_text
from tm.errors import CaesuraError
from tm.records.event import ChangeCause, EventKind
from tm.records.project import Task
from tm.records.segment import Origin, Provenance, Status
from tm.records.suggestion import Suggestion
from tm.store.log import erase_log, list_recordings
from tm.store.memories import get_memory
from tm.store.projects import get_project
from tm.store.segments import list_versions
from tm.store.units import read_unit_page
from tm.text.tagged import TaggedText


def list_memory_units(store, name="Job"):
    with store.begin_read() as connection:
        return read_unit_page(connection, get_memory(connection, name).id)


def list_memory_pairs(store, name="Job"):
    return [tuple(str(variant.text) for variant in unit.variants) for unit in list_memory_units(store, name)]


def test_only_confirmation_writes_to_memory_and_reconfirmation_replaces_the_unit(open_session, store):
    session = open_session("Before", "Open {1>it<1}", "After", memory=[("Other", "Anders")], client="Acme")
    go_to_segment(session, 2)
    type_text(session, "Öffne {1>es<1}")
    session.save()
    assert list_memory_pairs(store) == []
    confirm_segment(session)
    type_text(session, "!")
    assert session.current.status is Status.DRAFT
    confirm_segment(session)
    assert list_memory_pairs(store) == [("Open {1>it<1}", "Öffne {1>es<1}!")]
    (unit,) = list_memory_units(store)
    assert (unit.context.before, unit.context.after, unit.client) == ("Before", "After", "Acme")
    assert list_memory_pairs(store, "client") == [("Other", "Anders")]


def test_an_empty_or_locked_segment_is_not_confirmed(open_session):
    session = open_session("One")
    with pytest.raises(CaesuraError, match="Type a translation"):
        confirm_segment(session)
    commands.set_locked(session, session.cache.order, True)
    with pytest.raises(CaesuraError, match="locked"):
        type_text(session, "x")


def test_propagation_skips_locked_edited_and_confirmed_repetitions_and_is_one_undo_step(open_session):
    source = "Save {1}"
    session = open_session(
        source, source, source, source, (source, "Sichern {1}", "translated"), (source, source), "Save"
    )
    commands.set_locked(session, [session.cache.order[2]], True)
    go_to_segment(session, 4)
    type_text(session, "Mein")
    go_to_segment(session, 1)
    type_text(session, "Speichern {1}")
    assert confirm_segment(session).propagated_count == 2
    target = "Speichern {1}"
    assert list_session_targets(session) == [target, target, "", "Mein", "Sichern {1}", target, ""]
    assert list_session_statuses(session)[:2] == ["translated", "draft"]
    session.undo()
    assert list_session_targets(session) == [target, "", "", "Mein", "Sichern {1}", source, ""]


@pytest.mark.parametrize("recording", [True, False])
def test_propagation_in_a_later_session_does_not_overwrite_a_selected_suggestion(open_session, recording):
    session = open_session("Save", "Save", "Save", recording=recording)
    suggestion = Suggestion(TaggedText.of("Sichern"), Provenance(Origin.MT))
    for number, rank in ((2, 1), (3, None)):  # Selected by the user, then prefilled.
        go_to_segment(session, number)
        session.apply_suggestion(suggestion, rank)
    session.save()
    session = open_session(project=session.project, recording=recording)
    assert not any(segment.edited for segment in session.cache)
    type_text(session, "Speichern")
    confirm_segment(session)
    assert list_session_targets(session) == ["Speichern", "Sichern", "Speichern"]


def test_revision_confirms_as_reviewed_and_propagates_correction_to_equal_targets(open_session):
    repeated_unit, other_unit = ("Yes", "Ja", "translated"), ("Yes", "Doch", "translated")
    session = open_session(repeated_unit, repeated_unit, other_unit, task=Task.REVISE)
    assert not session.is_done(session.current)
    type_text(session, "wohl")
    confirm_segment(session)
    assert list_session_targets(session) == ["Jawohl", "Jawohl", "Doch"]
    assert list_session_statuses(session) == ["reviewed", "draft", "translated"]


def test_undo_and_redo_put_the_caret_after_the_trailing_space(open_session):
    session = open_session("One")
    type_text(session, "ein Wort ")
    session.undo()
    assert session.caret == len("ein ")
    session.redo()
    assert session.caret == len("ein Wort ")


def test_undo_reverts_one_word_per_step_and_moves_to_its_segment(open_session):
    session = open_session("One", "Two")
    type_text(session, "ein Wort")
    go_to_segment(session, 2)
    session.undo()
    assert (session.cache.get_number(session.current.id), list_session_targets(session)) == (1, ["ein ", ""])
    session.undo()
    assert list_session_statuses(session) == ["untranslated"] * 2
    session.redo()
    session.redo()
    assert list_session_targets(session) == ["ein Wort", ""]


def test_tag_commands_insert_wrap_and_remove(open_session):
    session = open_session("{1}Press {2>OK<2} {3>now<3}")
    type_text(session, "OK drücken")
    commands.insert_next_tag(session, 0, 2)
    commands.insert_next_tag(session, 0, 0)
    assert list_session_targets(session) == ["{1}{2>OK<2} drücken"]
    commands.insert_all_tags(session, len(session.current.target))
    assert session.current.target.codes == session.current.source.codes
    with pytest.raises(CaesuraError, match="No tag is missing"):
        commands.insert_next_tag(session, 0, 0)
    commands.remove_tags(session)
    assert list_session_targets(session) == ["OK drücken"]


def test_case_cycles_through_title_upper_and_lower(open_session):
    session, targets_by_step = open_session(("A road", "die straße")), []
    for _ in range(3):
        commands.change_case(session, 4, len(session.current.target))
        targets_by_step += list_session_targets(session)
    assert targets_by_step == ["die Straße", "die STRASSE", "die strasse"]


def test_history_stores_the_target_at_each_visit_start_and_restores_it(open_session, store):
    session = open_session(("One", "Eins"), "Two")
    type_text(session, " a")
    go_to_segment(session, 2)
    go_to_segment(session, 1)
    type_text(session, "b")
    session.save()
    with store.begin_read() as connection:
        versions = list_versions(connection, session.current.id)
    assert [str(version.target) for version in versions] == ["Eins a", "Eins"]
    commands.restore_version(session, versions[1])
    assert list_session_targets(session)[0] == "Eins"


def test_reopening_restores_the_current_segment_and_comments(open_session, store):
    session = open_session("One", "Two")
    go_to_segment(session, 2)
    commands.add_comment(session, session.current.id, "Ask the client")
    session.save()
    with store.begin_read() as connection:
        project = get_project(connection, "Job")
    reopened_session = EditSession(store, project)
    reopened_session.close()
    assert project.segment_id == session.cache.order[1]
    assert [comment.text for comment in reopened_session.comments[project.segment_id]] == ["Ask the client"]


def test_split_and_merge_are_exported_and_can_be_undone(open_session, store, tmp_path):
    session = open_session("First {1>part, second<1} part", "Other")
    original_id = session.current.id
    type_text(session, "Erster {1>Teil,")
    split_current_segment(session, 12)
    assert [str(s.source) for s in session.cache] == ["First {1>part,", "second<1} part", "Other"]
    go_to_segment(session, 2)
    type_text(session, "zweiter<1} Teil")
    expected = '>Erster <g id="1">Teil, zweiter</g> Teil</target>'

    def export_text():
        session.save()
        (path,), _ = export_project(store, session.project.id, tmp_path / "out")
        return path.read_text(encoding="utf-8")

    assert expected in export_text()
    with pytest.raises(CaesuraError, match="one paragraph"):
        merge_with_next(session)
    go_to_segment(session, 1)
    merge_with_next(session)
    assert list_session_targets(session) == ["Erster {1>Teil, zweiter<1} Teil", ""]
    assert "zweiter<1} Teil" in [str(v.target) for v in commands.list_versions(session, session.current)]
    assert expected in export_text()
    for _ in range(4):
        session.undo()
    assert (session.current.id, list_session_targets(session)) == (original_id, ["Erster {1>Teil,", ""])


def test_segments_defined_in_file_are_merged_into_the_first(open_session, store, tmp_path, cli):
    (tmp_path / "two.xlf").write_text(
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" version="2.0" '
        'srcLang="en" trgLang="de">'
        '<file id="f"><unit id="u"><segment><source>See fig.<ph id="a"/></source></segment>'
        "<ignorable><source> </source></ignorable>"
        '<segment><source>3 <ph id="b"/></source></segment>'
        "</unit></file></xliff>"
    )
    cli("import", tmp_path / "two.xlf", "--project", "Two")
    with store.begin_read() as connection:
        session = open_session(project=get_project(connection, "Two"))
    merge_with_next(session)
    assert str(session.current.source) == "See fig.{1} 3 {2}"
    type_text(session, "Siehe Abb.{1} 3{2}")
    session.save()
    cli("export", "Two", "--out", tmp_path / "out")
    output = (tmp_path / "out" / "two.xlf").read_text()
    assert '<target>Siehe Abb.<ph id="a"/> 3<ph id="b"/></target>' in output


def test_external_pretranslation_is_loaded_but_never_overwrites_typed_text(open_session, store):
    session = open_session("One", "Two", memory=[("One", "Eins"), ("Two", "Zwei")])
    session.save()
    pretranslate_project(store, session.project.id)
    type_text(session, "Meins")
    session.save()
    session.refresh()
    assert list_session_targets(session) == load_targets(store, session.project) == ["Meins", "Zwei"]
    assert session.cache.get_at(1).provenance.origin is Origin.TM


def test_large_project_loads_external_changes_when_idle_and_keeps_text_typed_meanwhile(
    open_session, store, monkeypatch
):
    monkeypatch.setattr("app.editing.session._MAX_IMMEDIATE_RELOAD_SIZE", 1)
    session = open_session("One", "Two", memory=[("One", "Eins"), ("Two", "Zwei")])
    session.save()
    pretranslate_project(store, session.project.id)
    session.refresh()
    assert list_session_targets(session) == ["", ""]
    type_text(session, "Meins")
    session.save()
    assert list_session_targets(session) == load_targets(store, session.project) == ["Meins", "Zwei"]


def test_nothing_is_logged_while_paused_and_verify_lists_the_gap(open_session, store):
    session = open_session("One", "Two")
    type_text(session, "a")
    session.set_paused(True)
    type_text(session, "secret")
    commands.set_target(session, TaggedText.of("ab"), ChangeCause.TYPING)
    session.set_paused(False)
    type_text(session, "c")
    session.save()
    events = load_events(store, session.project)
    assert [event.kind.name for event in events if event.kind is not EventKind.STATUS] == [
        "VISIT_START", "CHANGE", "VISIT_END", "PAUSE", "RESUME", "GAP", "VISIT_START", "CHANGE",
    ]  # fmt: skip
    assert "s" not in "".join(event.inserted.plain for event in events)
    with store.begin_read() as connection:
        assert [(v.number, v.gap) for v in verify_replay(connection, session.project.id).results] == [(1, True)]


def test_disabled_recording_and_erased_log_keep_the_target_and_log_no_events(open_session, store):
    session = open_session(("One", "Eins"), recording=False)
    erase_log(store, session.project.id)
    type_text(session, "!")
    session.save()
    assert (load_targets(store, session.project), load_events(store, session.project)) == (["Eins!"], [])


@pytest.mark.parametrize(
    ("corrupt_sql", "repair_sql", "message"),
    [
        ("UPDATE segments SET target = 'abd'", "UPDATE segments SET target = 'abc'", "stored target"),
        ("UPDATE events SET offset = offset + 9", "UPDATE events SET offset = offset - 9", "not fit"),
        ("UPDATE recordings SET length = length + 1", "UPDATE recordings SET length = length - 1", "lost 1"),
    ],
)
def test_verify_detects_a_log_that_fails_replay(open_session, store, cli, corrupt_sql, repair_sql, message):
    session = open_session("One")
    type_text(session, "abc")
    session.save()
    with closing(sqlite3.connect(store.path, isolation_level=None)) as connection:
        connection.execute(corrupt_sql)
        assert message in cli("check", status=1).stdout
        connection.execute(repair_sql)
    assert cli.json("check") == [{"sound": True, "faults": []}]


def test_bulk_change_runs_in_batches_between_keystrokes_and_is_one_undo_step(open_session):
    session = open_session(*[(f"Line {number}", "alt") for number in range(1000)])
    commands.set_status(session, session.cache.order, Status.REJECTED)
    assert 0 < list_session_statuses(session).count("rejected") < 1000
    go_to_segment(session, 1000)
    type_text(session, "!")
    session.save()
    assert (set(list_session_statuses(session)), list_session_targets(session)[-1]) == ({"rejected"}, "alt!")
    session.undo()
    session.undo()
    session.save()
    assert (set(list_session_statuses(session)), set(list_session_targets(session))) == ({"draft"}, {"alt"})


def test_typing_during_a_long_reload_is_not_overwritten(open_session, store):
    session = open_session(*["One"] * 1000, memory=[("One", "Eins")])
    session.cache.load_all()
    session.save()
    pretranslate_project(store, session.project.id)
    session.refresh()
    go_to_segment(session, 1000)
    type_text(session, "Meins")
    session.save()
    assert list_session_targets(session) == load_targets(store, session.project) == ["Eins"] * 999 + ["Meins"]


@pytest.mark.parametrize("offset_seconds", [8 * 3600, -3600])
def test_system_sleep_or_clock_change_starts_a_new_recording(open_session, store, monkeypatch, offset_seconds):
    session = open_session("One")
    type_text(session, "a")
    session.check_interruption()
    real_time_ns = time.time_ns
    monkeypatch.setattr(time, "time_ns", lambda: real_time_ns() + offset_seconds * 10**9)
    session.check_interruption()
    type_text(session, "b")
    session.save()
    with store.begin_read() as connection:
        first, second = list_recordings(connection, session.project.id)
    assert round((second.started - first.started) / 3_600_000) == offset_seconds / 3600
    visits = load_events(store, session.project, EventKind.VISIT_START, EventKind.VISIT_END)
    assert [(e.recording_id, e.kind.name) for e in visits] == [
        (first.id, "VISIT_START"),
        (first.id, "VISIT_END"),
        (second.id, "VISIT_START"),
    ]
