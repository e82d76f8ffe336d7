"""Commands under system failures: a one-line error, no data changed, and recovery is possible."""

import os
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from tests.platforms import skip_on_windows
from tests.projects import make_project, write_tmx_file, write_xliff_file
from tests.screen import CAESURA, wait_until
from tm.store import database
from tm.store.backups import rotate_backups
from tm.store.erasure_markers import is_erased_by_other_process, make_marker_path

needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's namespaces, display or file names")

MOUNT_NAMESPACE = ["unshare", "--map-root-user", "--mount"]
# In a user namespace without a mapping, even root is bound by permissions.
UNPRIVILEGED = ["unshare", "--user"] if sys.platform == "linux" and not os.geteuid() else []


def require_namespace(prefix):
    if prefix and (not shutil.which("unshare") or subprocess.call([*prefix, "true"])):
        pytest.skip("this system allows no namespace")


def run_command(*arguments, prefix=(), **options):
    command = [*prefix, *CAESURA, *map(str, arguments)]
    options = {"stdout": subprocess.PIPE} | options
    return subprocess.run(command, stderr=subprocess.PIPE, text=True, check=False, **options)


def get_error_message(result):
    assert (result.returncode, result.stderr.count("\n")) == (1, 1), result.stderr
    return result.stderr


def make_pairs(count):
    return [(f"Open valve {n}.", f"Öffne Ventil {n}.") for n in range(count)]


FULL_DISK_SCRIPT = """
import os, pathlib, subprocess, sys
from click.testing import CliRunner
from app.cli.root import caesura
os.chdir(sys.argv[1])
subprocess.run("mount -t tmpfs -o size=4m tmpfs disk".split(), check=True)
def run(line):
    result = CliRunner().invoke(caesura, f"--db {line}".split(), catch_exceptions=False)
    print(result.exit_code, result.output.strip().replace(os.getcwd(), ""))
run("disk/c.db import job.xlf")
run("roomy.db import job.xlf")
pathlib.Path("disk/filler").write_bytes(bytes(os.statvfs("disk").f_bavail * 4096 - 120_000))
run("disk/c.db import large.tmx")
run("roomy.db export job --out disk")
run("roomy.db backup disk/copy.db")
run("disk/c.db memory list --json")
print(sorted(os.listdir("disk")))
os.unlink("disk/filler")
run("disk/c.db import large.tmx")
run("disk/c.db check")
"""


@needs_linux
def test_full_disk_is_reported_and_leaves_no_partial_output(tmp_path):
    require_namespace(MOUNT_NAMESPACE)
    (tmp_path / "disk").mkdir()
    write_xliff_file(tmp_path / "job.xlf", *((f"Line {n} " + "of text " * 80, "Zeile") for n in range(250)))
    write_tmx_file(tmp_path / "large.tmx", make_pairs(2000))
    command = [*MOUNT_NAMESPACE, sys.executable, "-c", FULL_DISK_SCRIPT, tmp_path]
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert not result.stderr
    _, _, import_line, export_line, backup_line, memories, files, retry_line, check_line = result.stdout.splitlines()
    assert import_line == "1 Error: The store /disk/c.db cannot grow because the disk is full."
    assert export_line == "1 Error: disk/job.xlf: no space left on device."
    assert backup_line.startswith("1 Error: disk/copy.db: the copy could not be written")
    assert memories.startswith("0 ")
    assert "large" not in memories
    assert files == "['c.db', 'filler']"
    assert "2,000 units added" in retry_line
    assert check_line == "0 All is sound."


@needs_linux
def test_read_only_directory_is_reported(store, tmp_path):
    require_namespace(UNPRIVILEGED)
    make_project(store, tmp_path, ("One", "Eins"))
    store.close()
    read_only_directory = tmp_path / "closed"
    read_only_directory.mkdir(0o555)
    for command in (("export", "Job", "--out", read_only_directory), ("backup", read_only_directory / "copy.db")):
        assert get_error_message(run_command(*command, prefix=UNPRIVILEGED)).endswith(": permission denied.\n")
    store.path.parent.chmod(0o555)
    message = get_error_message(run_command("segments", "Job", prefix=UNPRIVILEGED))
    store.path.parent.chmod(0o755)
    assert f"The store {store.path} " in message
    assert "its directory is read-only" in message


def test_locked_store_is_readable_and_write_reports_the_lock(cli, store, tmp_path, monkeypatch):
    make_project(store, tmp_path, ("One", "Eins"))
    monkeypatch.setattr(database, "_BUSY_TIMEOUT", 0.05)
    with closing(sqlite3.connect(store.path)) as connection:
        connection.execute("BEGIN IMMEDIATE")
        assert cli.json("segments", "Job")[0]["target"] == "Eins"
        assert "is locked by another program" in cli("memory", "create", "M", status=1).stderr
    cli("memory", "create", "M")


@pytest.mark.parametrize("is_other_process", [True, False])
def test_write_waits_past_the_lock_timeout_only_for_an_erasure_in_another_process(
    cli, store, monkeypatch, is_other_process
):
    monkeypatch.setattr(database, "_BUSY_TIMEOUT", 0.05)
    with monkeypatch.context() as patch:
        patch.setattr(os, "getpid", os.getppid if is_other_process else os.getpid)
        make_marker_path(store.path).touch()
    with closing(sqlite3.connect(store.path)) as connection:

        def unlock_after_timeout(store_path):
            connection.rollback()
            return is_erased_by_other_process(store_path)

        connection.execute("BEGIN IMMEDIATE")
        monkeypatch.setattr(database, "is_erased_by_other_process", unlock_after_timeout)
        cli("memory", "create", "M", status=0 if is_other_process else 1)
    assert len(cli.json("memory", "list")) == is_other_process


@pytest.mark.parametrize("intact_fraction", [0.1, 0.5, 0.9])
def test_corrupt_store_is_reported_and_restored_from_backup(cli, store, tmp_path, intact_fraction):
    make_project(store, tmp_path, *make_pairs(300), memory=make_pairs(300))
    rotate_backups(store)
    store.close()
    data = store.path.read_bytes()
    store.path.write_bytes(data[: int(intact_fraction * len(data))].ljust(len(data), b"\xa5"))
    message = cli("check", status=1).stderr
    assert "is damaged" in message or "fault" in message
    (backup,) = store.backup_directory.glob("*.db")
    cli("restore", backup, "--yes")
    assert len(cli.json("segments", "Job")) == 300
    cli("check")


def test_missing_model_or_keyring_is_reported(cli, store, tmp_path):
    make_project(store, tmp_path, "One")
    cli("mt", "install", write_tmx_file(tmp_path / "mt.tmx", [("One", "Eins")]), "--as", "E")
    cli("mt", "use", "Job", "E")
    shutil.rmtree(tmp_path / "models")
    assert "“E”" in cli("pretranslate", "Job", "--engine", "E", status=1).stderr
    cli("mt", "add", "deepl", "--as", "D")
    assert "keyring" in cli("mt", "key", "D", input="invented\n", status=1).stderr


@skip_on_windows("Windows cannot send SIGINT to one process")
def test_sigint_rolls_back_an_import(cli, store, tmp_path):
    command = [*CAESURA, "import", write_tmx_file(tmp_path / "large.tmx", make_pairs(60_000))]
    with (
        subprocess.Popen(
            command, stderr=subprocess.PIPE, text=True, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
        ) as process,
        closing(sqlite3.connect(store.path)) as connection,
    ):
        wait_until(lambda: connection.execute("SELECT count(*) FROM units").fetchone()[0])
        process.send_signal(signal.SIGINT)
        assert (process.stderr.read().strip(), process.wait()) == ("Aborted!", 1)
        assert connection.execute("SELECT count(*) FROM units").fetchone() == (0,)
    assert cli.json("memory", "list") == []


@pytest.mark.parametrize("count", [1, 2000])
def test_closed_pipe_ends_a_command_without_a_message(store, tmp_path, count):
    make_project(store, tmp_path, *make_pairs(count))
    reader, writer = os.pipe()
    os.close(reader)
    result = run_command("segments", "Job", "--json", stdout=writer)
    os.close(writer)
    assert (result.returncode, result.stderr) == (1, "")


def test_unwritable_stdout_is_an_error(store, tmp_path):
    make_project(store, tmp_path, "One")
    with (tmp_path / "job.xlf").open() as read_only_file:
        assert "descriptor" in get_error_message(run_command("segments", "Job", stdout=read_only_file))


@needs_linux
def test_missing_display_is_reported(cli, monkeypatch):
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"):
        monkeypatch.delenv(name, raising=False)
    assert "no display" in cli(status=1).stderr


@needs_linux
def test_non_utf8_file_name_is_rejected(cli, tmp_path):
    path = write_xliff_file(tmp_path / os.fsdecode(b"Gr\xfc\xdfe.xlf"), "One")
    assert "rename" in get_error_message(run_command("import", path))
    assert cli.json("project", "list") == []
