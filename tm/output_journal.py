"""Renames several files as one transaction, with a rollback journal and a watchdog process.

The watchdog runs this file as a script, so it imports only the standard library.
"""

import json
import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple
lazy import subprocess

PENDING_SUFFIX = ".pending"
COMMITTED_SUFFIX = ".committed"
WATCHDOG_OPTION = "--watch-output-journal"


class Rename(NamedTuple):
    """One file of a transaction. All paths are absolute."""

    destination: str
    draft: str  # Empty if `destination` is only removed.
    draft_signature: str
    backup: str  # Holds the previous file until the commit. Empty if there is none.


class Journal(NamedTuple):
    renames: Sequence[Rename]
    existing_directories: Sequence[str]
    new_directories: Sequence[str]  # Parents before their children.
    temporary_paths: Sequence[str]


class RollbackError(OSError):
    """A rename failed, and so did restoring a previous file. The journal is kept."""


def get_file_signature(path: Path) -> str:
    """Return the size and modification time of `path`, or "" if it does not exist."""
    try:
        status = path.stat()
    except FileNotFoundError, NotADirectoryError:
        return ""
    return f"{status.st_size}:{status.st_mtime_ns}"


def apply_journal(journal: Journal, journal_path: Path) -> None:
    """Perform all of the renames in `journal`, or none. `journal_path` ends in PENDING_SUFFIX."""
    with _run_watchdog(journal_path):
        try:
            with journal_path.open("x", encoding="utf-8") as file:
                json.dump(journal, file)
                file.flush()
                os.fsync(file.fileno())
            for directory in journal.new_directories:
                Path(directory).mkdir(exist_ok=True)
            for rename in journal.renames:
                _apply_rename(rename)
            journal_path.replace(journal_path.with_suffix(COMMITTED_SUFFIX))
        except BaseException:
            try:
                recover_journal(journal_path)
            except OSError as error:
                raise RollbackError(*error.args, error.filename2 or error.filename) from error
            raise
        with suppress(OSError):  # The next start repeats the cleanup.
            recover_journal(journal_path)


def recover_journal(journal_path: Path) -> None:
    """Roll back a pending journal, or clean up after a committed one. This is idempotent."""
    for suffix in (PENDING_SUFFIX, COMMITTED_SUFFIX):
        path = journal_path.with_suffix(suffix)
        try:
            renames, *other_fields = json.loads(path.read_bytes())
        except FileNotFoundError:
            continue
        except ValueError:  # Incompletely written, so no rename has started.
            path.unlink(missing_ok=True)
            continue
        journal = Journal([Rename(*fields) for fields in renames], *other_fields)
        if suffix == PENDING_SUFFIX:
            _roll_back(journal)
        for temporary_path in journal.temporary_paths:
            remove_path(Path(temporary_path))
        # A directory on an unmounted volume is recovered at a later start.
        if all(Path(directory).is_dir() for directory in journal.existing_directories):
            path.unlink(missing_ok=True)


def remove_path(path: Path) -> None:
    """Remove the file or directory tree at `path`, if it exists."""
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


def watch_journal(journal_path: Path) -> None:
    """The watchdog's entry point: recover `journal_path` when the parent closes stdin or dies."""
    os.write(1, b"\n")
    os.read(0, 1)
    recover_journal(journal_path)


def _apply_rename(rename: Rename) -> None:
    try:
        if rename.backup:
            Path(rename.destination).replace(rename.backup)
        if rename.draft:
            Path(rename.draft).replace(rename.destination)
    except OSError as error:
        raise OSError(error.errno, error.strerror, rename.destination) from error


def _roll_back(journal: Journal) -> None:
    for rename in reversed(journal.renames):
        destination = Path(rename.destination)
        if get_file_signature(destination) not in ("", rename.draft_signature):
            continue  # Either not replaced yet, or edited by the user since.
        with suppress(FileNotFoundError):
            if rename.backup:
                Path(rename.backup).replace(destination)
            else:
                destination.unlink()
    for directory in reversed(journal.new_directories):
        with suppress(OSError):  # It is kept if it is not empty.
            Path(directory).rmdir()


@contextmanager
def _run_watchdog(journal_path: Path) -> Iterator[None]:
    """Run a process in a session of its own, which survives a kill of this process group."""
    arguments = [WATCHDOG_OPTION] if getattr(sys, "frozen", False) else ["-I", "-S", __file__]
    with subprocess.Popen(
        [sys.executable, *arguments, journal_path],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
        creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
    ) as watchdog:
        if watchdog.stdout:
            watchdog.stdout.read(1)  # Block until it is ready.
        yield


if __name__ == "__main__":
    watch_journal(Path(sys.argv[1]))
