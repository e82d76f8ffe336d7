"""No operation stores a target that exceeds the segment length limit."""

from dataclasses import replace

import pytest

from app.editing import commands, prefill
from app.editing.confirmation import confirm_segment
from app.editing.replace import ReplaceQuery, preview_replacements
from app.editing.split_merge import merge_with_next, split_current_segment
from app.recording.recorder import Recorder
from tests.projects import load_segments, load_targets, make_project, write_tmx_file
from tests.sessions import go_to_segment, list_session_targets, type_text
from tm.errors import CaesuraError
from tm.limits import MAX_SEGMENT_LENGTH
from tm.records.event import ChangeCause
from tm.records.project import ProjectSettings
from tm.records.segment import Origin, Provenance, Status, TargetVersion
from tm.records.suggestion import Suggestion
from tm.store.database import get_raw_connection
from tm.text.tagged import TaggedText

MAX_LENGTH_TEXT = "abc " * (MAX_SEGMENT_LENGTH // 4 - 1) + "abcd"
LONG_TEXT = TaggedText.of(MAX_LENGTH_TEXT + "ef")
MATCH = Provenance(Origin.TM, 100)
ERROR_PATTERN = r"a target of 100,0\d\d characters is over the limit of 100,000"


def create_format1_project(store, directory):
    """Return a project whose second target is over the limit, as format 1 allowed."""
    project = make_project(store, directory, "One", ("Two", "Zwei"))
    with store.begin_write() as connection:
        get_raw_connection(connection).execute(
            "UPDATE segments SET target = ?, touched = 1, unlogged = 1 WHERE position = 1", (LONG_TEXT.pack(),)
        )
    return project


@pytest.mark.parametrize(
    "change_target",
    [
        lambda session: commands.insert_text(session, 0, 0, TaggedText.of("x"), ChangeCause.COMPLETION),
        lambda session: session.apply_suggestion(Suggestion(LONG_TEXT, MATCH), 1),
        lambda session: commands.restore_version(session, TargetVersion(None, LONG_TEXT, Status.DRAFT, MATCH)),
    ],
    ids=["insert", "suggestion", "restore"],
)
def test_rejected_change_keeps_text_and_undo_history(open_session, change_target):
    session = open_session("One")
    commands.insert_text(session, 0, 0, TaggedText.of(MAX_LENGTH_TEXT), ChangeCause.PASTE)
    with pytest.raises(CaesuraError, match=ERROR_PATTERN):
        change_target(session)
    assert list_session_targets(session) == [MAX_LENGTH_TEXT]
    session.undo()
    assert list_session_targets(session) == [""]


def test_recorder_rejects_an_oversized_target(store, tmp_path):
    project = make_project(store, tmp_path, "One")
    (segment,) = load_segments(store, project)
    recorder = Recorder(project.id, "rules", ProjectSettings(), "P01")
    with pytest.raises(CaesuraError, match=ERROR_PATTERN):
        recorder.record_change(segment, replace(segment, target=LONG_TEXT), ChangeCause.MT)


def test_rejected_merge_keeps_both_segments(open_session):
    session = open_session("One two")
    split_current_segment(session, 4)
    for number, text in ((2, "x"), (1, MAX_LENGTH_TEXT)):
        go_to_segment(session, number)
        commands.insert_text(session, 0, 0, TaggedText.of(text), ChangeCause.PASTE)
    with pytest.raises(CaesuraError, match=ERROR_PATTERN):
        merge_with_next(session)
    assert list_session_targets(session) == [MAX_LENGTH_TEXT, "x"]


def test_replace_error_names_the_oversized_segment(store, tmp_path):
    project = make_project(store, tmp_path, "One", ("Two", MAX_LENGTH_TEXT))
    with pytest.raises(CaesuraError, match=f"in segment 2, {ERROR_PATTERN}"):
        preview_replacements(store, project.id, ReplaceQuery("d", "de"))


def test_oversized_match_is_not_prefilled(store, tmp_path):
    (segment,) = load_segments(store, make_project(store, tmp_path, "One"))
    assert prefill.select_prefill(segment, [Suggestion(LONG_TEXT, MATCH)], [], ProjectSettings()) is None


def test_pretranslate_drops_long_mt_and_fills_the_rest(cli, store, tmp_path):
    project = make_project(store, tmp_path, "One{1}", "Two")  # The missing tag gets added.
    tmx_path = write_tmx_file(tmp_path / "mt.tmx", [("One", MAX_LENGTH_TEXT), ("Two", "Zwei")])
    cli("mt", "install", tmx_path, "--project", "Job")
    assert "output of mt was dropped" in cli("pretranslate", "Job", status=1).stderr
    assert load_targets(store, project) == ["", "Zwei"]


def test_pseudo_translation_error_names_the_oversized_segment(cli, store, tmp_path):
    project = make_project(store, tmp_path, "One", MAX_LENGTH_TEXT)
    assert "in segment 2" in cli("pretranslate", "Job", "--pseudo", status=1).stderr
    assert load_targets(store, project) == ["", ""]


def test_returned_long_target_is_not_applied(cli, store, tmp_path):
    project = make_project(store, tmp_path, ("One", "Eins"))
    path = tmp_path / "sent.xlf"
    cli("send", "Job", "--format", "xliff", "--out", path)
    path.write_text(path.read_text().replace("Eins", LONG_TEXT.plain))
    assert "over the limit" in cli("receive", "Job", path, "--apply", status=1).stderr
    assert load_targets(store, project) == ["Eins"]


def test_stored_long_target_can_shrink_but_not_grow_or_be_confirmed(store, tmp_path, open_session):
    session = open_session(project=create_format1_project(store, tmp_path))
    go_to_segment(session, 2)
    with pytest.raises(CaesuraError, match=ERROR_PATTERN):
        type_text(session, "x")
    commands.insert_text(session, 0, 1, TaggedText(), ChangeCause.DELETE)
    with pytest.raises(CaesuraError, match="Shorten the target before confirming"):
        confirm_segment(session)
    session.undo()
    assert session.current.target == LONG_TEXT
    commands.insert_text(session, 0, 2, TaggedText(), ChangeCause.DELETE)
    confirm_segment(session)
    assert session.current.status is Status.TRANSLATED


def test_propagation_skips_a_repetition_that_would_be_too_long(open_session, monkeypatch):
    monkeypatch.setattr("app.editing.propagation.adapt_target", lambda *arguments: LONG_TEXT)
    session = open_session("One", "One")
    type_text(session, "Eins")
    assert confirm_segment(session).propagated_count == 0
    assert (list_session_targets(session), session.current.status) == (["Eins", ""], Status.TRANSLATED)


@pytest.mark.parametrize("command", [["export"], ["send", "--format", "xliff"]])
def test_export_names_the_stored_long_target(cli, store, tmp_path, command):
    create_format1_project(store, tmp_path)
    message = cli(*command, "Job", "--out", tmp_path / "out.xlf", status=1).stderr
    assert "segment 2: a target of 100,002 characters" in message
    assert not (tmp_path / "out.xlf").is_file()


def test_export_names_the_longest_segment_of_a_long_passage(cli, open_session, tmp_path):
    session = open_session("One two")
    split_current_segment(session, 4)
    for number, text in ((1, "x"), (2, MAX_LENGTH_TEXT)):
        go_to_segment(session, number)
        commands.insert_text(session, 0, 0, TaggedText.of(text), ChangeCause.PASTE)
    session.save()
    assert "segment 2: a target" in cli("export", "Job", "--out", tmp_path / "out", status=1).stderr
