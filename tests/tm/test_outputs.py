import errno
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from tests.platforms import IS_WINDOWS
from tests.screen import wait_until
from tm import output_journal
from tm.errors import InputError
from tm.files import to_portable_name
from tm.output_records import get_state_directory
from tm.outputs import Approval, OutputConflictError, approve_replacement, output_transaction, write_output
from tm.store.staging import clean_up_store

NAMES = ("a.txt", "b.txt", "sub/c.txt")
OLD_FILES = {"a.txt": "old", "b.txt": "old"}
NEW_FILES = dict.fromkeys(NAMES, "new")
RENAME_COUNT = 6  # Two for each old file, one for the new file, and one for the journal.

KILLED_EXPORT = """
import contextlib, os, pathlib, signal, sys
from tm import output_journal, outputs
directory, remaining, replace = pathlib.Path(sys.argv[1]), int(sys.argv[2]), os.replace
def replace_then_kill(*paths):
    global remaining
    replace(*paths)
    remaining -= 1
    if not remaining:
        os.kill(os.getpid(), signal.SIGTERM) if sys.platform == "win32" else os.killpg(0, signal.SIGKILL)
os.replace = replace_then_kill
if sys.argv[3] == "False":
    output_journal._run_watchdog = contextlib.nullcontext
with outputs.output_transaction("job") as transaction:
    for name in sys.argv[4:]:
        transaction.add_file(directory / name).write_text("new")
"""


@pytest.fixture
def directory(tmp_path):
    write_files(tmp_path / "out", OLD_FILES)
    return tmp_path / "out"


def write_files(directory, files, identity="job"):
    with output_transaction(identity):
        for name, text in files.items():
            with write_output(directory / name) as draft:
                draft.write_text(text)


def read_files(directory):
    paths = filter(Path.is_file, directory.rglob("*"))
    return {path.relative_to(directory).as_posix(): path.read_text() for path in paths}


def list_journals():
    return list(get_state_directory().glob(".caesura-*"))


def kill_export(directory, rename_count, watchdog):
    command = [sys.executable, "-c", KILLED_EXPORT, directory, str(rename_count), str(watchdog)]
    result = subprocess.run([*command, *NAMES], start_new_session=True, check=False)
    assert result.returncode == (signal.SIGTERM if IS_WINDOWS else -signal.SIGKILL)


def test_earlier_version_is_replaced_and_keeps_its_permissions(directory):
    (directory / "a.txt").chmod(0o600)
    mode = (directory / "a.txt").stat().st_mode
    write_files(directory, NEW_FILES)
    assert (read_files(directory), list_journals()) == (NEW_FILES, [])
    assert (directory / "a.txt").stat().st_mode == mode


@pytest.mark.parametrize("identity", ["other job", ""])
def test_files_of_another_output_are_all_reported_and_kept(directory, identity):
    with pytest.raises(OutputConflictError) as exc_info:
        write_files(directory, NEW_FILES, identity)
    assert exc_info.value.paths == [directory / name for name in OLD_FILES]
    assert read_files(directory) == OLD_FILES


def test_modified_earlier_version_needs_an_approval_that_is_current(directory):
    path = directory / "b.txt"
    path.write_text("OLD")
    with pytest.raises(OutputConflictError, match=r"b\.txt"):
        write_files(directory, NEW_FILES)
    expired_approval = Approval.for_paths([path])
    path.write_text("edited again")
    with approve_replacement(expired_approval), pytest.raises(OutputConflictError):
        write_files(directory, NEW_FILES)
    with approve_replacement(Approval.for_paths([path])):
        write_files(directory, NEW_FILES)
    assert read_files(directory) == NEW_FILES


def test_file_that_appears_during_the_write_is_kept(tmp_path):
    path = tmp_path / "late.txt"

    def write_both_files():
        with write_output(path) as draft:
            draft.write_text("new")
            path.write_text("late")

    with pytest.raises(OutputConflictError):
        write_both_files()
    assert path.read_text() == "late"


@pytest.mark.parametrize("suffix", ["", "-wal", "-shm"])
def test_live_store_is_not_replaced_even_with_approval(store, suffix):
    clean_up_store(store)  # As at every start.
    with approve_replacement(Approval(all_files=True)), pytest.raises(InputError, match="in use"):
        write_files(store.path.parent, {store.path.name + suffix: "new"})


def test_read_only_file_stops_the_whole_output(directory):
    (directory / "b.txt").chmod(0o444)
    with pytest.raises(InputError, match=r"b\.txt: the file is read-only"):
        write_files(directory, NEW_FILES)
    assert read_files(directory) == OLD_FILES


@pytest.mark.parametrize("failing_index", range(RENAME_COUNT))
def test_failed_rename_restores_every_file(directory, monkeypatch, failing_index):
    replace, indices = os.replace, iter(range(100))

    def replace_or_fail(*paths):
        if next(indices) == failing_index:
            raise PermissionError(errno.EPERM, "Locked by another program")
        replace(*paths)

    monkeypatch.setattr(os, "replace", replace_or_fail)
    with pytest.raises(InputError, match="ocked by another program; no file was changed"):
        write_files(directory, NEW_FILES)
    assert read_files(directory) == OLD_FILES
    assert not (directory / "sub").exists()
    write_files(directory, NEW_FILES)  # The restored files still count as the earlier version.


def test_new_directory_appears_complete_by_its_first_rename(tmp_path):
    kill_export(tmp_path / "new" / "de", 1, watchdog=False)
    assert read_files(tmp_path / "new" / "de") == NEW_FILES


@pytest.mark.parametrize("rename_count", range(1, RENAME_COUNT + 1))
def test_watchdog_leaves_all_or_none_after_a_kill(directory, rename_count):
    kill_export(directory, rename_count, watchdog=True)
    wait_until(lambda: not list_journals())
    assert read_files(directory) == (NEW_FILES if rename_count == RENAME_COUNT else OLD_FILES)


def test_next_start_rolls_back_but_keeps_a_file_edited_since(directory, store):
    kill_export(directory, 4, watchdog=False)
    assert read_files(directory).items() >= {"a.txt": "new", "b.txt": "new"}.items()
    (directory / "b.txt").write_text("edited")
    clean_up_store(store)
    assert (read_files(directory), list_journals()) == ({"a.txt": "old", "b.txt": "edited"}, [])


def test_output_is_written_although_the_state_directory_is_unusable(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    (tmp_path / "out").mkdir()
    monkeypatch.setenv("CAESURA_OUTPUT_STATE", str(tmp_path / "file" / "state"))
    write_files(tmp_path / "out", NEW_FILES)
    assert read_files(tmp_path / "out") == NEW_FILES


def test_entry_point_runs_the_watchdog_for_a_bundle(tmp_path):
    (journal_path := tmp_path / "journal.pending").write_text("[")
    command = [sys.executable, "-m", "app.main", output_journal.WATCHDOG_OPTION, journal_path]
    subprocess.run(command, input=b"", capture_output=True, check=True)
    assert not journal_path.exists()


@pytest.mark.parametrize(
    ("name", "portable_name"),
    [
        ("Acme: manual.tmx", "Acme- manual.tmx"),
        ("a?.txt", "a-.txt"),
        ("con.txt", "_con.txt"),
        ("Acme Inc.", "Acme Inc"),
    ],
)
def test_name_that_windows_reserves_is_rejected_there_and_has_a_portable_form(
    tmp_path, monkeypatch, name, portable_name
):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "win32")
        with pytest.raises(InputError, match="Windows does not allow this name"):
            write_files(tmp_path / "out", {"a.txt": "new", name: "new"})
    write_files(tmp_path / "out", {to_portable_name(name): "new"})
    assert read_files(tmp_path / "out") == {portable_name: "new"}


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows refuses to replace an open file")
@pytest.mark.parametrize("files", [{"b.txt": "new"}, NEW_FILES])
def test_file_that_is_open_in_another_program_stops_the_whole_output(directory, files):
    with (directory / "b.txt").open(), pytest.raises(InputError, match=r"b\.txt: .*close it there"):
        write_files(directory, files)
    assert read_files(directory) == OLD_FILES
