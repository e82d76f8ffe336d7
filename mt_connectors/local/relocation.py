"""Moving models from the cache directory, where release 0.1.0 kept them, to the data directory.

A model is complete in at least one of the two at every moment, and is found in either, so the move may be
interrupted or fail at any step.
"""

import os
import secrets
import shutil
from contextlib import suppress
from itertools import count
from pathlib import Path
lazy import filecmp

from mt_connectors.local.model_store import (
    CARD_FILE,
    create_staging_directory,
    get_legacy_directory,
    get_models_directory,
)
from tm.errors import InputError
from tm.progress import Progress, ignore_progress

_TRASH_PREFIX = ".moved-"


def has_legacy_models() -> bool:
    root = get_legacy_directory()
    return root is not None and bool(_list_directories(root) or any(root.glob(f"{_TRASH_PREFIX}*")))


def move_legacy_models(progress: Progress = ignore_progress) -> None:
    """Move the models, encoders and partial downloads. One that cannot be moved stays until the next call."""
    if (root := get_legacy_directory()) is None:
        return
    directories = _list_directories(root)
    for index, directory in enumerate(directories):
        progress(index, len(directories))
        with suppress(OSError, InputError):
            _move_directory(directory, get_models_directory() / directory.relative_to(root), root)
    for path in root.glob(f"{_TRASH_PREFIX}*"):
        shutil.rmtree(path, ignore_errors=True)
    for path in (root / ".encoders", root):
        with suppress(OSError):
            path.rmdir()


def _list_directories(root: Path) -> list[Path]:
    models = (path.parent for path in root.glob(f"[!.]*/{CARD_FILE}"))
    paths = [*models, *root.glob(".encoders/*"), root / ".downloads"]
    return sorted(path for path in paths if path.is_dir() and not path.is_symlink())


def _move_directory(source: Path, destination: Path, root: Path) -> None:
    if (source / CARD_FILE).exists():  # Another model of the same name gets a number.
        names = (source.name if number == 1 else f"{source.name[:72]} ({number})" for number in count(1))
        paths = map(destination.with_name, names)
        destination = next(path for path in paths if not path.exists() or _has_same_files(source, path))
    if not destination.exists():
        destination.parent.mkdir(parents=True, exist_ok=True)
        with suppress(OSError):  # It fails across file systems.
            source.rename(destination)
            return
        with create_staging_directory() as staging_directory:
            copy = shutil.copytree(source, staging_directory / "copy", copy_function=_copy_durably)
            if not _has_same_files(source, copy):
                return
            copy.rename(destination)
        _sync_directory(destination)
    source.rename(root / f"{_TRASH_PREFIX}{secrets.token_hex(6)}")


def _copy_durably(source: str, destination: str) -> None:
    shutil.copyfile(source, destination)
    with Path(destination).open("rb+") as file:
        os.fsync(file.fileno())


def _sync_directory(directory: Path) -> None:
    """Persist the copy's directory entries before the original is deleted. Windows cannot open a directory."""
    for path in (directory, directory.parent) if os.name == "posix" else ():
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def _has_same_files(source: Path, other: Path) -> bool:
    names = [str(path.relative_to(source)) for path in source.rglob("*") if path.is_file()]
    return filecmp.cmpfiles(source, other, names, shallow=False)[0] == names
