"""Automatic backups, their rotation, and restoring one."""

import sqlite3
import time
from datetime import datetime
from pathlib import Path

from tm.errors import DamagedStoreError, InputError, StoreError, add_path_to_errors
from tm.files import create_temporary_directory, remove_orphaned_files
from tm.progress import Progress, ignore_progress
from tm.store.backup_erasure import erase_in_copy
from tm.store.copies import (
    DAMAGED_OCCASION,
    Backup,
    create_automatic_backup,
    create_backup_directory,
    is_corruption,
    list_backups,
    make_copy_name,
    open_copy,
    overwrite_store,
    remove_backup,
    write_backup,
)
from tm.store.database import Store, get_raw_connection
from tm.store.erasure_markers import wait_for_running_erasure
from tm.store.erasure_records import ErasureRecord, read_committed_records, read_records
from tm.store.identity import start_epoch

__all__ = ["Backup", "is_due", "list_backups", "restore_backup", "rotate_backups"]

INTERVAL_SECONDS = 2 * 3600  # Between automatic backups.
_RETAINED_LATEST_COUNT = 3
_RETAINED_DAY_COUNT = 3
_AUTOMATIC = "automatic"


def is_due(store_path: Path) -> bool:
    """Return whether a backup is due. Backups dated in the future (clock change) are ignored."""
    ages = (time.time() - backup.created_at.timestamp() for backup in list_backups(store_path))
    return not any(-1 <= age < INTERVAL_SECONDS for age in ages)


def rotate_backups(store: Store, progress: Progress = ignore_progress) -> None:
    """Add a backup and prune older automatic ones. If `store` is corrupt, none is pruned."""
    remove_orphaned_files(store.backup_directory)
    new_path = create_automatic_backup(store, _AUTOMATIC)
    others = [b for b in list_backups(store.path) if b.occasion == _AUTOMATIC and b.path != new_path]
    latest, earlier = others[: _RETAINED_LATEST_COUNT - 1], others[_RETAINED_LATEST_COUNT - 1 :]
    days = {datetime.now().date(), *(backup.created_at.date() for backup in latest)}
    limit = len(days) + _RETAINED_DAY_COUNT
    for backup in earlier:
        if backup.created_at.date() in days or len(days) == limit:
            remove_backup(backup)
        else:
            days.add(backup.created_at.date())


def restore_backup(store_path: Path, backup: Path, progress: Progress = ignore_progress) -> None:
    """Replace the store with `backup`, less any rows whose erasure is pending.

    The store's previous contents are kept in the backup directory.
    """
    directory = create_backup_directory(store_path)
    with create_temporary_directory(directory) as scratch, _open_verified_copy(backup, scratch) as copy:
        try:
            with Store(store_path) as store:
                deleted, hidden = read_committed_records(store)
                wait_for_running_erasure(store_path)  # It rewrites the index in several steps.
                create_automatic_backup(store, "before-restoring")
                _prepare_copy(copy, deleted + hidden)
                overwrite_store(store, copy)
        except DamagedStoreError:
            _prepare_copy(copy, read_records(store_path))
            damaged_path = directory / make_copy_name(DAMAGED_OCCASION)
            with add_path_to_errors(store_path):
                for suffix in ("", "-wal", "-shm"):
                    if (part := Path(f"{store_path}{suffix}")).exists():
                        part.replace(f"{damaged_path}{suffix}")
            write_backup(copy, store_path, is_backup=False)


def _prepare_copy(copy: Store, records: list[ErasureRecord]) -> None:
    with copy.open_connection() as connection:
        erase_in_copy(get_raw_connection(connection), records)
        start_epoch(get_raw_connection(connection), is_backup=False)


def _open_verified_copy(backup: Path, scratch: Path) -> Store:
    """Open and verify a copy of `backup` in `scratch`, so that a migration leaves it unchanged."""
    copy_path = scratch / "copy.db"
    with add_path_to_errors(backup):
        is_empty = not backup.stat().st_size
        copy_path.touch()
    try:
        # A killed erasure leaves part of an automatic backup in its WAL, which SQLite reads too.
        with open_copy(backup, writable=False) as source, open_copy(copy_path, writable=True) as destination:
            source.backup(destination)
        copy = Store(copy_path)
        if not (is_empty or copy.find_integrity_errors()):
            return copy
        copy.close()
        cause = "it is damaged"
    except sqlite3.Error as error:
        cause = "it is damaged, or not a Caesura file"
        if not is_corruption(error):
            cause = f"it could not be copied ({error})"
    except StoreError as error:
        cause = str(error).replace(f"The store {copy_path}", "it").partition(";")[0].rstrip(".")
    raise InputError(f"this cannot be restored, because {cause}", None, str(backup))
