"""Erasure inside the automatic backups, and in the context of neighbouring units."""

import lzma
import os
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path
from subprocess import Popen

import pytest

from app.editing import commands as editing_commands
from app.projects.lifecycle import OwnedResources, delete_project
from tests.faults.traces import MARKER, find_marker_files
from tests.projects import make_project, write_tmx_file, write_xliff_file
from tests.tm.store.released import test_released as released
from tm.errors import StoreError
from tm.records.memory import SegmentContext, Unit, UnitVariant
from tm.store import erasure, memories, quality, segments, units
from tm.store.backups import list_backups, rotate_backups
from tm.store.erasure_records import list_record_paths, record_erasure
from tm.store.schema.projects import projects
from tm.text.tagged import TaggedText

SECRET = f"Feed the {MARKER}."
LANGUAGES = "--source-lang", "en", "--target-lang", "de"


def query_column(path, sql):
    with closing(sqlite3.connect(path)) as connection:
        return [row[0] for row in connection.execute(sql)]


def list_project_names(path):
    return query_column(path, "SELECT name FROM projects ORDER BY id")


def add_consecutive_units(store, *sources):
    with store.begin_write() as connection:
        memory = memories.find_memory(connection, "M") or memories.create_memory(connection, "M")
        for before, source, after in zip(("", *sources), sources, (*sources[1:], ""), strict=False):
            variants = (UnitVariant("en", TaggedText((source,))), UnitVariant("de", TaggedText(("Satz",))))
            units.add_unit(connection, memory.id, Unit(variants, context=SegmentContext(before, after)))


@pytest.fixture
def large_store(monkeypatch):
    """Treat every store as too large to erase in the foreground; collect the spawned commands."""
    commands = []

    def intercept_popen(command, **options):
        return commands.append(command) if "finish-erasing" in command else Popen(command, **options)

    monkeypatch.setattr(erasure, "_MAX_FOREGROUND_BYTES", 0)
    monkeypatch.setattr(subprocess, "Popen", intercept_popen)
    return commands


@pytest.fixture
def format1_path():
    path = Path(os.environ["CAESURA_DB"])
    path.parent.mkdir()
    path.write_bytes(lzma.decompress((released.DIRECTORY / "1.db.xz").read_bytes()))
    return path


def test_commands_that_delete_nothing_leave_the_backup_directory_unchanged(store, cli, tmp_path):
    cli("import", write_tmx_file(tmp_path / "m.tmx", [("Yes.", "Ja.")]))
    rotate_backups(store)
    expected = {path: path.read_bytes() for path in store.backup_directory.iterdir()}
    cli("memory", "reindex")
    cli("memory", "clean", "m", "--rule", "identical", "--apply")
    assert {path: path.read_bytes() for path in store.backup_directory.iterdir()} == expected


def test_deletion_leaves_user_files_and_unaffected_backups_unchanged(store, cli, tmp_path):
    rotate_backups(store)
    make_project(store, tmp_path, SECRET)
    cli("backup", store.backup_directory / "automatic_mine.db")
    (store.backup_directory / "notes.txt").write_text("Notes")
    expected = {path: path.read_bytes() for path in store.backup_directory.iterdir()}
    cli("project", "delete", "Job", "--yes")
    assert {path: path.read_bytes() for path in store.backup_directory.iterdir()} == expected


def test_row_id_allocated_again_after_restore_does_not_erase_the_earlier_row(store, cli, tmp_path):
    rotate_backups(store)
    cli("import", write_xliff_file(tmp_path / "a.xlf", "Only in the backup."), "--project", "Job")
    cli("restore", list_backups(store.path)[0].path, "--yes")
    cli("import", write_xliff_file(tmp_path / "a.xlf", SECRET), "--project", "Job")
    rotate_backups(store)
    cli("project", "delete", "Job", "--with-memory", "--yes")
    assert find_marker_files(store) == []
    assert [list_project_names(backup.path) for backup in list_backups(store.path)] == [[], ["Job"], []]


def test_renamed_project_is_erased_from_format1_backups_but_not_another_with_its_id(format1_path, cli):
    (diverged_path := format1_path.with_name("diverged.db")).write_bytes(format1_path.read_bytes())
    with closing(sqlite3.connect(diverged_path)) as connection, connection:
        connection.execute("UPDATE segments SET source = 'Another document'")
    expected = list_project_names(diverged_path)
    cli("check")
    (backup,) = list_backups(format1_path)
    diverged_path = diverged_path.rename(backup.path.with_name("automatic_2020-01-01-120000-000000.db"))
    with closing(sqlite3.connect(format1_path)) as connection, connection:
        connection.execute("UPDATE projects SET name = 'Renamed' WHERE name = 'Sample'")
    cli("project", "delete", "Renamed", "--yes")
    assert list_project_names(diverged_path) == expected
    assert list_project_names(backup.path) == [name for name in expected if name != "Sample"]
    assert query_column(backup.path, "PRAGMA user_version") == [1]
    cli("restore", backup.path, "--yes")
    cli("check")


@pytest.mark.parametrize(
    ("table", "command"),
    [
        ("units", "memory delete-units manuals {id}"),
        ("memories", "memory delete manuals --yes"),
        ("recordings", "log erase Sample --yes"),
        ("term_bases", "terms delete {term_base} --yes"),
    ],
)
def test_same_rows_are_erased_from_format1_backup_and_store(format1_path, cli, table, command):
    query = f"SELECT id FROM {table} ORDER BY id"
    original_ids = query_column(format1_path, query)
    unit_id = cli("memory", "units", "manuals").stdout.split()[0]
    term_base = query_column(format1_path, "SELECT name FROM term_bases")[0]
    cli(*(word.format(id=unit_id, term_base=term_base) for word in command.split()))
    (backup,) = list_backups(format1_path)
    assert query_column(backup.path, query) == query_column(format1_path, query) != original_ids
    cli("restore", backup.path, "--yes")
    cli("check")


def test_format1_backup_file_is_replaced_only_if_nothing_in_it_is_lost(format1_path, cli, tmp_path):
    for name in ("first.db", "second.db"):
        (tmp_path / name).write_bytes(format1_path.read_bytes())
    cli("backup", tmp_path / "first.db")
    cli("project", "delete", "Sample", "--yes")
    cli("backup", tmp_path / "second.db", status=1)


def test_previous_unit_text_is_erased_from_backups_and_other_units_stay_searchable(store, cli, tmp_path):
    cli("import", write_tmx_file(tmp_path / "m.tmx", [(SECRET, "Füttern."), ("Stay here.", "Bleib hier.")]))
    rotate_backups(store)
    cli("memory", "edit-unit", "m", 1, "--source", "Feed them.")
    cli("memory", "delete-units", "m", 1)
    assert find_marker_files(store) == []
    cli("restore", list_backups(store.path)[0].path, "--yes")
    cli("check")
    (result,) = cli.json("match", "--memory", "m", *LANGUAGES, input="Stay here.")
    assert [match["target"] for match in result["matches"]] == ["Bleib hier."]


@pytest.mark.parametrize("is_edited", [False, True])
def test_deleted_unit_is_erased_from_the_context_of_its_neighbours(store, cli, tmp_path, is_edited):
    add_consecutive_units(store, "Open it.", SECRET, "Close it.", "Leave.")
    rotate_backups(store)
    if is_edited:
        cli("memory", "edit-unit", "M", 2, "--source", "Feed them.")
    cli("memory", "delete-units", "M", 2)
    assert find_marker_files(store) == []
    assert query_column(store.path, 'SELECT "before" FROM units') == [None, None, "Close it."]


def test_deleting_a_duplicate_keeps_the_context_of_its_neighbours(store, cli):
    add_consecutive_units(store, "Open it.", "Wait.")
    add_consecutive_units(store, "Wait.")
    cli("memory", "delete-units", "M", 2)
    assert query_column(store.path, 'SELECT "after" FROM units') == ["Wait.", ""]


def test_deleted_rule_comment_and_word_are_erased_from_backups(store, cli, open_session):
    session = open_session("One")
    cli("rules", "add", "--project", "Job", "--find", MARKER, "--replace", "b")
    editing_commands.add_comment(session, session.current.id, MARKER)
    with store.begin_write() as connection:
        quality.add_words(connection, "de", [MARKER])
    rotate_backups(store)
    with store.begin_write() as connection:
        segments.delete_comment(connection, 1)
    quality.remove_words(store, "de", [MARKER])
    cli("rules", "remove", 1)
    assert find_marker_files(store) == []
    assert list_project_names(list_backups(store.path)[0].path) == ["Job"]


def test_large_store_is_erased_by_a_detached_command(store, cli, tmp_path, large_store):
    cli("import", write_tmx_file(tmp_path / "m.tmx", [(SECRET, "Füttern.")]))
    rotate_backups(store)
    cli("memory", "delete-units", "m", 1)
    (record_path,) = list_record_paths(store.path)
    assert find_marker_files(store)
    assert record_path.name not in find_marker_files(store)
    rotate_backups(store)
    (command,) = large_store
    assert Popen(command).wait() == 0
    assert (find_marker_files(store), list_record_paths(store.path)) == ([], [])


@pytest.mark.parametrize("is_damaged", [False, True])
def test_restore_omits_rows_whose_erasure_is_pending(store, cli, tmp_path, large_store, is_damaged):
    make_project(store, tmp_path, "One", name="Other")
    make_project(store, tmp_path, SECRET)
    rotate_backups(store)
    cli("project", "delete", "Job", "--yes")
    (backup,) = list_backups(store.path)
    assert list_project_names(backup.path) == ["Other", "Job"]
    store.close()
    if is_damaged:
        store.path.write_bytes(b"\xff" * 8192)
    cli("restore", backup.path, "--yes")
    assert list_project_names(store.path) == ["Other"]
    if is_damaged:
        (damaged_path,) = store.backup_directory.glob("damaged_*.sqlite")
        damaged_path.unlink()  # An unreadable copy keeps the erasure pending.
    cli("finish-erasing")
    assert find_marker_files(store) == []


def corrupt_file(path, part):
    """Overwrite the header, the page that holds the text `part` or the root page of the index `part`, or truncate."""
    data = bytearray(path.read_bytes())
    if part == "end":
        del data[-4096:]
    else:
        roots = query_column(path, f"SELECT rootpage - 1 FROM sqlite_master WHERE name = '{part}'")
        page = 0 if part == "header" else roots[0] if roots else data.rindex(part.encode()) // 4096
        data[page * 4096 : page * 4096 + 100] = b"\xff" * 100
    path.write_bytes(data)


@pytest.mark.parametrize(
    ("name", "part"),
    [
        *(("damaged_{}.sqlite", part) for part in ("Line 100.", "segment_order", "end")),
        ("before-upgrading_{}.db", "Line 100."),
        ("replaced_{}.db", "Line 100."),
    ],
)
def test_corrupt_copy_loses_the_deleted_project_and_keeps_its_other_readable_rows(store, cli, tmp_path, name, part):
    make_project(store, tmp_path, SECRET)
    make_project(store, tmp_path, *(f"Line {number}." for number in range(300)), name="Other")
    rotate_backups(store)
    path = list_backups(store.path)[0].path.rename(store.backup_directory / name.format("2027-01-01-120000-000000"))
    if part.startswith("Line"):
        with closing(sqlite3.connect(path)) as connection, connection:
            connection.execute("UPDATE segments SET source = 'Corrupt row' WHERE source = ?", (part,))
    corrupt_file(path, "Corrupt row" if part.startswith("Line") else part)
    cli("project", "delete", "Job", "--with-memory", "--yes")
    assert (find_marker_files(store), list_backups(store.path)) == ([], [])
    paths = list(store.backup_directory.iterdir())
    assert [list_project_names(path) for path in paths] == [["Other"]]
    for path in paths:
        assert {"Line 0.", "Line 200."} <= set(query_column(path, "SELECT source FROM segments"))


def create_damaged_copy(store, part):
    rotate_backups(store)
    path = list_backups(store.path)[0].path.rename(store.backup_directory / "damaged_2027-01-01-120000-000000.sqlite")
    corrupt_file(path, part)
    return path, path.read_bytes()


def test_unreadable_copy_is_kept_and_reported_until_the_user_removes_it(store, cli, tmp_path):
    project = make_project(store, tmp_path, SECRET)
    path, content = create_damaged_copy(store, "header")
    with pytest.raises(StoreError, match=f"{path.name} failed .it is unreadable"):
        delete_project(store, project.id, OwnedResources())
    make_project(store, tmp_path, "Two", name="Other")
    cli("analyse", "Other")  # Other work continues.
    assert path.read_bytes() == content
    path.unlink()
    cli("finish-erasing")
    assert not erasure.has_unattended_erasures(store.path)


def test_deleting_a_dictionary_word_leaves_a_corrupt_copy_unchanged(store):
    with store.begin_write() as connection:
        quality.add_words(connection, "de", ["Wort"])
    path, content = create_damaged_copy(store, "end")
    quality.remove_words(store, "de", ["Wort"])
    erasure.finish_erasures(store)
    assert (path.read_bytes(), erasure.has_unattended_erasures(store.path)) == (content, False)


def test_rolled_back_deletion_erases_nothing(store, cli, tmp_path):
    project = make_project(store, tmp_path, "One")
    rotate_backups(store)
    with store.begin_write() as connection:
        record_erasure(connection, projects, [project.id])
    cli("finish-erasing")
    assert list_record_paths(store.path) == []
    assert list_project_names(list_backups(store.path)[0].path) == ["Job"]


def test_window_finishes_a_pending_erasure(store, cli, tmp_path, large_store, window, qtbot):
    cli("import", write_tmx_file(tmp_path / "m.tmx", [(SECRET, "Füttern.")]))
    rotate_backups(store)
    cli("memory", "delete-units", "m", 1)
    window.backups.erasure_timer.setInterval(50)
    qtbot.waitUntil(lambda: not list_record_paths(store.path), timeout=60_000)
    assert find_marker_files(store) == []
