"""Cleanup after a killed process. `tests.rigs.kills` kills processes at random times."""

import subprocess
import sys
import tempfile

from tests.projects import make_project
from tm.files import replace_atomically
from tm.store.backups import list_backups, rotate_backups
from tm.store.staging import clean_up_store

CRASH_SCRIPT = """
import os, pathlib, sys
from tm import files
from tm.store import database, staging
store, output_path = database.Store(pathlib.Path(sys.argv[1])), pathlib.Path(sys.argv[2])
with staging.open_staging(store), files.create_temporary_directory() as temp_directory:
    with files.replace_atomically(output_path) as temp_path:
        (temp_directory / "unpacked").write_text("A client's text")
        temp_path.write_text("Half")
        os._exit(0)
"""


def test_temp_files_of_a_killed_process_are_removed_and_backups_are_kept(store, tmp_path, monkeypatch):
    make_project(store, tmp_path, "One")
    rotate_backups(store)
    backups, output_directory, temp_directory = (list_backups(store.path), tmp_path / "out", tmp_path / "tmp")
    temp_directory.mkdir()
    monkeypatch.setenv("TMPDIR", str(temp_directory))
    monkeypatch.setattr(tempfile, "tempdir", str(temp_directory))
    subprocess.run([sys.executable, "-c", CRASH_SCRIPT, store.path, output_directory / "a.txt"], check=True)
    assert len([*output_directory.iterdir(), *temp_directory.iterdir()]) == 2
    clean_up_store(store)
    with replace_atomically(output_directory / "a.txt") as temp_path:
        temp_path.write_text("Whole")
    assert [path.name for path in (*output_directory.iterdir(), *temp_directory.iterdir())] == ["a.txt"]
    assert list_backups(store.path) == backups


def test_temp_file_of_a_running_process_is_kept(store):
    with replace_atomically(store.path.with_name("copy.txt")) as temp_path:
        temp_path.write_text("Whole")
        clean_up_store(store)
    assert store.path.with_name("copy.txt").read_text() == "Whole"
