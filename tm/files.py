"""Size-limited reads, atomic writes and temporary files."""

import errno
import ntpath
import os
import platform
import re
import secrets
import shutil
import sys
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

lazy import psutil

from tm.errors import InputError, add_path_to_errors
from tm.limits import check_file_size

# Includes a host name hash: a shared directory may hold another computer's process ids.
_TEMPORARY_PREFIX = f".caesura-{zlib.crc32(platform.node().encode()):08x}"


def read_file(path: Path) -> bytes:
    """Return the content of `path`. Raise `InputError` if it exceeds the size limit."""
    with add_path_to_errors(path):
        check_file_size(path.stat().st_size)
        return path.read_bytes()


@contextmanager
def replace_atomically(path: Path) -> Iterator[Path]:
    """Yield a temporary path that replaces `path` on success, without asking for approval.

    This is for Caesura's internal files. User-visible files go through `tm.outputs`.
    """
    with add_path_to_errors(path):
        reject_live_database(path)
        path.parent.mkdir(parents=True, exist_ok=True)
        _remove_orphaned_files_once(path.parent.absolute(), os.getpid())
        temporary_path = make_temporary_path(path.parent)
        try:
            yield temporary_path
            with temporary_path.open("rb+") as file:
                os.fsync(file.fileno())
            temporary_path.replace(path)
        finally:
            temporary_path.unlink(missing_ok=True)


def reject_live_database(path: Path) -> None:
    """Raise InputError if `path` is an open SQLite database, its WAL or its shared-memory file."""
    database = os.path.realpath(path).removesuffix("-wal").removesuffix("-shm")
    if Path(f"{database}-wal").exists():
        raise InputError("this is a database that is in use; name another file")


def reject_reserved_name(path: Path) -> None:
    """Raise InputError for a name that Windows would turn into a device, a hidden stream or another name."""
    if sys.platform == "win32" and ntpath.isreserved(path):
        raise InputError(
            'Windows does not allow this name; avoid < > : " | ? *, a final dot or space, and device names such as CON'
        )


def to_portable_name(name: str) -> str:
    """Return `name` as a file name that is valid on every system."""
    name = re.sub(r'[<>:"/\\|?*\x00-\x1f]', "-", name).rstrip(". ")
    return f"_{name}" if ntpath.isreserved(name) else name


def find_existing_directory(directory: Path) -> Path:
    """Return `directory`, or its nearest ancestor that exists. Raise NotADirectoryError if that is a file."""
    directory = directory.resolve()
    existing_path = next((path for path in (directory, *directory.parents) if path.exists()), directory)
    if existing_path.is_file():  # Windows reports a path below a file as missing, and `mkdir` as existing.
        raise NotADirectoryError(errno.ENOTDIR, os.strerror(errno.ENOTDIR))
    return existing_path


def is_temporary_path(path: Path) -> bool:
    """Return whether `path` is, or is inside, a temporary path of this process."""
    return any(part.startswith(f"{_TEMPORARY_PREFIX}-{os.getpid()}-") for part in path.parts)


@contextmanager
def create_temporary_directory(parent_directory: Path | None = None) -> Iterator[Path]:
    """Yield a temporary directory in `parent_directory`, by default the system's.

    If the process is killed, a later call removes it.
    """
    parent = parent_directory or Path(tempfile.gettempdir())
    remove_orphaned_files(parent)
    directory = make_temporary_path(parent)
    with add_path_to_errors(parent):
        directory.mkdir(mode=0o700, parents=True)
    try:
        yield directory
    finally:
        shutil.rmtree(directory, ignore_errors=True)


def make_temporary_path(directory: Path, suffix: str = ".part") -> Path:
    """Return a new path in `directory` whose name contains this process's id."""
    return directory / f"{_TEMPORARY_PREFIX}-{os.getpid()}-{secrets.token_hex(4)}{suffix}"


def find_orphaned_paths(directory: Path, suffix: str) -> list[Path]:
    """Return the temporary paths in `directory` whose process has exited."""
    owners = {path: path.name.split("-")[2] for path in directory.glob(f"{_TEMPORARY_PREFIX}-*-*{suffix}")}
    return [path for path, owner in owners.items() if owner.isdecimal() and has_process_exited(int(owner))]


def remove_orphaned_files(directory: Path | None = None) -> None:
    """Remove the temporary files that killed processes have left."""
    with suppress(OSError):  # Owned by another user, or in use, and harmless.
        for path in find_orphaned_paths(directory or Path(tempfile.gettempdir()), ".part*"):
            shutil.rmtree(path, ignore_errors=True) if path.is_dir() else path.unlink()


def has_process_exited(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.Error as error:
        return isinstance(error, psutil.NoSuchProcess)


@cache
def _remove_orphaned_files_once(directory: Path, pid: int) -> None:
    """Cached, so that an export of thousands of files lists `directory` only once."""
    remove_orphaned_files(directory)
