"""Erasure in the files that a recovery leaves: displaced copies of the store, and rescue files."""

import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from app.editing.text_rescue import write_rescue_file
from app.projects.lifecycle import OwnedResources, delete_project, get_owned_resources
from app.projects.rescue_files import link_rescue_file
from tests.faults.traces import MARKER, find_marker_files
from tests.platforms import skip_on_windows
from tests.projects import load_segments, make_project, write_xliff_file
from tests.sessions import type_text
from tm.store import identity
from tm.store.copies import DISPLACED_OCCASION, create_backup_directory, list_backups, make_copy_name, write_backup
from tm.store.database import Store, get_raw_connection
from tm.store.erasure_records import list_record_paths
from tm.store.projects import list_projects
from tm.store.recovery import recover_store

SECRET = f"Feed the {MARKER}."


def make_displaced_path(store):
    return create_backup_directory(store.path) / make_copy_name(DISPLACED_OCCASION)


def list_project_names(path):
    with Store(path) as store, store.begin_read() as connection:
        return [project.name for project in list_projects(connection)]


@skip_on_windows("an open file cannot be replaced")
def test_deleted_project_and_memory_are_erased_from_displaced_copy(store, tmp_path):
    make_project(store, tmp_path, "Unrelated.", name="Other")
    project = make_project(store, tmp_path, SECRET)
    write_backup(store, tmp_path / "copy.db")
    (tmp_path / "copy.db").replace(store.path)
    displaced_path = recover_store(store).displaced_path
    assert displaced_path.name in find_marker_files(store)
    assert list_backups(store.path) == []
    delete_project(store, project.id, get_owned_resources(store, project.id))
    assert find_marker_files(store) == []
    assert list_project_names(displaced_path) == ["Other"]


def test_other_project_with_same_id_and_epoch_in_displaced_copy_is_kept(store, tmp_path):
    with store.begin_write():
        pass
    assert store.truncate_wal()
    displaced_path = shutil.copyfile(store.path, make_displaced_path(store))
    with Store(displaced_path) as copy:
        other_project = make_project(copy, tmp_path, "Only in the copy.")
    project = make_project(store, tmp_path, SECRET)
    assert (project.id, project.name) == (other_project.id, other_project.name)
    delete_project(store, project.id, OwnedResources())
    with Store(displaced_path) as copy:
        assert [str(segment.source) for segment in load_segments(copy, other_project)] == ["Only in the copy."]


def test_displaced_files_of_other_programs_are_unchanged(store, tmp_path):
    make_displaced_path(store).write_text("Not a database. " * 20)
    with closing(
        sqlite3.connect(make_displaced_path(store).with_name("replaced_2020-01-01-120000-000000.db"))
    ) as other:
        other.executescript("CREATE TABLE projects (id); INSERT INTO projects VALUES (1)")
    expected = {path: path.read_bytes() for path in store.backup_directory.iterdir()}
    delete_project(store, make_project(store, tmp_path, SECRET).id, OwnedResources())
    assert {path: path.read_bytes() for path in store.backup_directory.iterdir()} == expected
    assert list_record_paths(store.path) == []


def test_fingerprint_queries_fit_the_current_schema(store):
    with store.begin_read() as connection:
        for query in identity._FINGERPRINT_QUERIES.values():
            assert get_raw_connection(connection).execute(query).description[0][0] == "key"


def test_only_linked_rescue_files_are_deleted_with_project(store, tmp_path):
    project = make_project(store, tmp_path, SECRET)
    linked_path, other_path = (store.path.with_name(f"caesura-rescued-{index}.txt") for index in range(2))
    linked_path.touch()
    other_path.touch()
    assert link_rescue_file(store, project, linked_path)
    assert not link_rescue_file(store, replace(project, id=project.id + 1), other_path)
    delete_project(store, project.id, OwnedResources())
    assert list(store.path.parent.glob("*.txt")) == [other_path]


def test_removed_file_is_erased_from_the_rescue_files_of_its_project(store, cli, tmp_path, open_session):
    project = make_project(store, tmp_path, (f"First line\n{SECRET}", "Füttern."), ("Shared", "Geteilt"))
    cli("import", write_xliff_file(tmp_path / "b.xlf", ("Shared", "Gemeinsam")), "--project", "Job")
    session = open_session(project=project)
    list(session.cache)
    session.save()
    path = write_rescue_file(session)
    link_rescue_file(store, project, path)
    assert path.name in find_marker_files(store)
    cli("project", "remove-file", "Job", "job.xlf", "--yes")
    assert find_marker_files(store) == []
    assert path.read_text("utf-8") == "Job\n\n2 (draft)\nShared\nGeteilt\n\n3 (draft)\nShared\nGemeinsam\n"


def test_edits_are_saved_after_another_process_removes_the_current_file(store, cli, tmp_path, open_session):
    project = make_project(store, tmp_path, "One")
    cli("import", write_xliff_file(tmp_path / "b.xlf", "Two"), "--project", "Job")
    session = open_session(project=project)
    _, remaining_segment = session.cache
    session.save()
    cli("project", "remove-file", "Job", "job.xlf", "--yes")
    type_text(session, "Eins")
    session.enter_segment(remaining_segment.id)
    type_text(session, "Zwei")
    session.save()
    assert [str(segment.target) for segment in load_segments(store, project)] == ["Zwei"]
    cli("log", "verify", "Job")


@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_removed_source_with_a_carriage_return_is_erased_from_a_rescue_file(
    store, cli, tmp_path, open_session, newline
):
    project = make_project(store, tmp_path, ("One", "Eins"))
    xliff_path = write_xliff_file(tmp_path / "b.xlf", (f"First line|{SECRET}", "Füttern."))
    xliff_path.write_bytes(xliff_path.read_bytes().replace(b"|", newline.replace("\r", "&#13;").encode()))
    cli("import", xliff_path, "--project", "Job")
    session = open_session(project=project)
    assert str(list(session.cache)[1].source) == f"First line{newline}{SECRET}"
    path = write_rescue_file(session)
    link_rescue_file(store, project, path)
    cli("project", "remove-file", "Job", "b.xlf", "--yes")
    assert path.read_text("utf-8").rstrip() == "Job\n\n1 (draft)\nOne\nEins"
