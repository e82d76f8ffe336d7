import random
import re
import time

import pytest
from lxml import etree

from app.documents.exporter import export_project
from app.documents.importer import ImportOptions, import_files
from app.editing import commands
from app.editing.confirmation import confirm_segment
from app.editing.split_merge import merge_with_next, split_current_segment
from app.editing.tracked_changes import (
    Decision,
    list_tracked_changes,
    resolve_current_change,
    resolve_in_segments,
    set_tracking,
)
from tests.app.formats.bilingual import build_mqxliff, build_sdlxliff, build_trados_unit, build_unit, read_passages
from tests.app.formats.corpus import CORPUS_DIRECTORY
from tests.conftest import needs_shared
from tests.sessions import go_to_segment, list_session_targets, type_text
from tm.records.event import ChangeCause
from tm.records.segment import Comment
from tm.records.tracking import get_final_text, join_run_texts
from tm.store.segments import add_comment
from tm.text.tagged import TaggedText

SOURCE = 'A <g id="1">new</g> word'
SDL_TARGET = (
    "Ein <mrk mtype='x-sdl-deleted' sdl:revid='d'><g id='1'>altes</g></mrk>"
    "<mrk mtype='x-sdl-added' sdl:revid='i'><g id='1'>neues</g></mrk> Wort"
)
SDL_INFO = (
    '<rev-defs><rev-def id="d" type="Delete" author="R1" date="03/04/2021 10:00:00"/>'
    '<rev-def id="i" author="R2" date="03/04/2021 10:00:05"/></rev-defs>'
)
MQ_PAIR = '<bpt id="1" rid="1">{{}}</bpt>{}<ept id="2" rid="1">{{}}</ept>'
MQ_MARK = "<mrk mtype='x-mq-tc' mq:tctype='{}' mq:tcuser='{}' mq:tctime='2021-03-04T10:00:00Z'>{}</mrk>"
MQ_DELETION = MQ_MARK.format("del", "R1", MQ_PAIR.format("altes"))
MQ_TARGET = f"Ein {MQ_DELETION}{MQ_MARK.format('ins', 'R2', MQ_PAIR.format('neues'))} Wort"
FILES = {
    "sdlxliff": build_sdlxliff(build_trados_unit(SOURCE, SDL_TARGET) + build_trados_unit("Two", "Zwei"), info=SDL_INFO),
    "mqxliff": build_mqxliff(
        build_unit(f"A {MQ_PAIR.format('new')} word", f"<target>{MQ_TARGET}</target>")
        + build_unit("Two", "<target>Zwei</target>", id="v")
    ),
}
TARGETS = {"sdlxliff": SDL_TARGET, "mqxliff": MQ_TARGET}
PUBLIC_FILES = ["sdlxliff/disfr/ChangeTracking_Trados_1.sdlxliff", "mqxliff/disfr/ChangeTracking_memoQ_1.mqxliff"]
each_format = pytest.mark.parametrize("suffix", FILES)


@pytest.fixture
def open_file(open_session, store, tmp_path):
    def open_data(data, suffix, author=""):
        path = tmp_path / f"job.{suffix}"
        path.write_bytes(data.encode() if isinstance(data, str) else data)
        project = import_files(store, [path], ImportOptions("Job")).project
        set_tracking(store, project.id, bool(author), author)
        return open_session(project=project, propagate=False)

    return open_data


@pytest.fixture
def export(store, tmp_path):
    def export_text(session):
        session.save()
        return export_project(store, session.project.id, tmp_path / "out")[0][0].read_bytes().decode()

    return export_text


def describe_changes(segment):
    return [(change.kind, str(change.text), change.revision.author) for change in list_tracked_changes(segment)]


def replace_span(session, start, end, text=""):
    commands.insert_text(session, start, end, TaggedText.parse(text), ChangeCause.TYPING)


def read_versions(data):
    """Return each target's text with all changes rejected and accepted, read with XPath alone."""
    inserted = '@mtype="x-sdl-added" or @*[local-name()="tctype"]="ins"'
    deleted = '@mtype="x-sdl-deleted" or @*[local-name()="tctype"]="del"'
    is_code = 'local-name()="bpt" or local-name()="ept"'
    targets = etree.fromstring(data.encode()).xpath('//*[local-name()="trans-unit"]/*[local-name()="target"]')
    return [
        ["".join(target.xpath(f".//text()[not(ancestor::*[{hidden} or {is_code}])]")) for target in targets]
        for hidden in (inserted, deleted)
    ]


@each_format
def test_untouched_changes_are_exported_byte_for_byte(open_file, export, suffix):
    session = open_file(FILES[suffix], suffix, "Me")
    assert describe_changes(session.current) == [("deleted", "{1>altes<1}", "R1"), ("inserted", "{1>neues<1}", "R2")]
    assert export(session) == FILES[suffix]
    type_text(session, "!")
    session.undo()
    confirm_segment(session)
    go_to_segment(session, 2)
    type_text(session, "!")
    assert TARGETS[suffix] in export(session)


@each_format
@pytest.mark.parametrize(
    ("decision", "expected"), [("accept", "Ein {1>neues<1} Wort"), ("reject", "Ein {1>altes<1} Wort")]
)
def test_decision_removes_the_markers_and_is_undone_in_one_step(open_file, export, suffix, decision, expected):
    session = open_file(FILES[suffix], suffix, "Me")
    resolve_in_segments(session, session.cache.order, Decision(decision))
    passage = read_passages(export(session))[0]
    assert (str(passage.target), passage.tracked_runs) == (expected, None)
    session.undo()
    assert TARGETS[suffix] in export(session)


@each_format
def test_one_change_is_rejected_and_the_other_keeps_its_author_and_time(open_file, export, suffix):
    session = open_file(FILES[suffix], suffix)
    deletion, insertion = list_tracked_changes(session.current)
    resolve_current_change(session, Decision.REJECT, insertion)
    passage = read_passages(export(session))[0]
    assert str(passage.target) == "Ein  Wort"
    assert [change.revision for change in list_tracked_changes(passage)] == [deletion.revision]


@each_format
def test_own_changes_are_written_with_author_and_time(open_file, export, suffix, monkeypatch):
    session = open_file(FILES[suffix], suffix, "A & <B>")
    monkeypatch.setattr("app.recording.tracking.time", type("Clock", (), {"time": lambda: 1_700_000_000}))
    go_to_segment(session, 2)
    replace_span(session, 0, 4)
    type_text(session, "Dreix")
    replace_span(session, 4, 5)  # The author's own insertion is removed, not marked.
    session.undo()
    session.redo()
    data = export(session)
    changes = list_tracked_changes(read_passages(data)[1])
    assert [(c.kind, str(c.text), c.revision.author, c.revision.time) for c in changes] == [
        ("deleted", "Zwei", "A & <B>", 1_700_000_000),
        ("inserted", "Drei", "A & <B>", 1_700_000_000),
    ]
    local_date = time.strftime("%m/%d/%Y %H:%M:%S", time.localtime(1_700_000_000))
    expected = {
        "sdlxliff": f'type="Delete" author="A &amp; &lt;B&gt;" date="{local_date}"/>',
        "mqxliff": 'mq:tctype="del" mq:tcuser="A &amp; &lt;B&gt;" mq:tctime="2023-11-14T22:13:20Z">Zwei</mrk>',
    }
    assert expected[suffix] in data


def test_deletion_of_another_authors_insertion_is_nested(open_file, export):
    session = open_file(FILES["sdlxliff"], "sdlxliff", "Me")
    replace_span(session, 4, 11)
    runs = read_passages(export(session))[0].tracked_runs
    assert [(str(r.text), r.insertion.author, r.deletion.author) for r in runs if r.insertion] == [
        ("{1>neues<1}", "R2", "Me")
    ]


def test_deletion_of_another_authors_insertion_is_a_comment_in_mqxliff(open_file, export):
    session = open_file(FILES["mqxliff"], "mqxliff", "Me")
    replace_span(session, 4, 11)
    output = export(session)
    assert read_versions(output) == [["Ein altes Wort", "Zwei"], ["Ein  Wort", "Zwei"]]
    notes = read_passages(output)[0].remarks.notes
    assert [(n.author, n.text) for n in notes if n.kind == "comment"] == [
        ("Me", "Deleted “neues”, which R2 had inserted.")
    ]


def test_moved_tag_is_written_as_a_replacement_of_its_pair(open_file, export):
    data = build_sdlxliff(build_trados_unit(SOURCE, 'Ein <g id="1">neues</g> Wort hier'))
    session = open_file(data, "sdlxliff", "Me")
    replace_span(session, 10, 11)
    replace_span(session, 15, 15, "<1}")
    commands.add_comment(session, session.current.id, "Moved")
    output = export(session)
    assert describe_changes(read_passages(output)[0]) == [
        ("deleted", "{1>neues<1} Wort", "Me"),
        ("inserted", "{1>neues Wort<1}", "Me"),
    ]
    assert re.search("<doc-info [^>]*><cmt-defs>.*</cmt-defs><rev-defs>.*</rev-defs></doc-info>", output)


@each_format
def test_untracked_edit_split_and_merge_keep_the_files_changes(open_file, export, suffix):
    session = open_file(FILES[suffix], suffix)
    expected = describe_changes(session.current)
    replace_span(session, 0, 3, "Das")
    split_current_segment(session, 8)
    assert describe_changes(read_passages(export(session))[0]) == expected
    merge_with_next(session)
    assert describe_changes(read_passages(export(session))[0]) == expected


@each_format
def test_document_imported_without_tracked_runs_exports_as_released(open_file, export, store, suffix):
    session = open_file(FILES[suffix], suffix)
    with store.begin_write() as connection:
        connection.exec_driver_sql("UPDATE segments SET tracked_runs = NULL")
    session.cache = type(session.cache)(store, session.project.id)
    confirm_segment(session)
    assert TARGETS[suffix] in export(session)
    type_text(session, "!")
    assert read_versions(export(session)) == [["Ein neues Wort!", "Zwei"]] * 2


@each_format
def test_comment_is_exported_with_the_time_when_it_was_written(open_file, export, store, suffix):
    session = open_file(FILES[suffix], suffix)
    with store.begin_write() as connection:
        add_comment(connection, Comment(session.cache.order[1], 1_600_000_000, "Me", "Why?"))
    assert [(n.text, n.time) for n in read_passages(export(session))[1].remarks.notes] == [("Why?", 1_600_000_000)]


@each_format
def test_command_line_lists_and_resolves_changes_by_author(cli, tmp_path, suffix):
    (tmp_path / f"job.{suffix}").write_text(FILES[suffix])
    cli("import", tmp_path / f"job.{suffix}", "--project", "Job")
    assert [(c["number"], c["kind"], c["author"]) for c in cli.json("changes", "list", "Job")] == [
        (1, "deleted", "R1"),
        (1, "inserted", "R2"),
    ]
    assert cli.json("changes", "accept", "Job", "--segment", 2) == [{"segments": 0}]
    cli("changes", "reject", "Job", "--author", "R2")
    assert [change["author"] for change in cli.json("changes", "list", "Job")] == ["R1"]
    cli("changes", "reject", "Job")
    assert cli.json("segments", "Job")[0]["target"] == "Ein {1>altes<1} Wort"
    cli("log", "verify", "Job")
    assert "settings author=NAME" in cli("changes", "track", "Job", "on", status=1).stderr


def edit_randomly(session, rng):
    """Replace a random span of text, or move a random tag past one character."""
    target = session.current.target
    start = rng.randrange(len(target) + 1)
    span = target[start : start + rng.randrange(4)]
    if not span.codes:
        replace_span(session, start, start + len(span), rng.choice(["", "x", " & <y>"]))
    elif len(span) == 2 and len(span.codes) == 1:
        moved = target[:start] + span[1:] + span[:1] + target[start + 2 :]
        commands.set_target(session, moved, ChangeCause.TAG)


@pytest.mark.parametrize("name", [*FILES, *(pytest.param(name, marks=needs_shared) for name in PUBLIC_FILES)])
def test_random_edits_round_trip_and_can_all_be_rejected(open_file, export, name):
    data = FILES[name] if name in FILES else (CORPUS_DIRECTORY / name).read_bytes().decode()
    suffix, rng = name.rpartition(".")[2], random.Random(1)
    session = open_file(data, suffix, "Me")
    assert export(session) == data
    originals = [
        join_run_texts(r for r in s.tracked_runs if not r.insertion) if s.tracked_runs else s.target
        for s in session.cache
    ]
    for _ in range(6):
        for number in range(1, len(session.cache) + 1):
            go_to_segment(session, number)
            for _ in range(5):
                edit_randomly(session, rng)
            assert (
                get_final_text(session.current.tracked_runs or ()) == session.current.target
                or not session.current.tracked_runs
            )
        rejected, accepted = read_versions(export(session))
        assert list(filter(None, accepted)) == [s.target.plain for s in session.cache if s.target.plain]
        assert rejected == read_versions(data)[0]
    resolve_in_segments(session, session.cache.order, Decision.REJECT)
    assert list_session_targets(session) == list(map(str, originals))
    assert read_versions(export(session)) == [read_versions(data)[0]] * 2
