"""Store integrity after its files are reopened in the same process, deleted or replaced."""

import pickle
import shutil
import sqlite3
import stat
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.platforms import skip_on_windows
from tm.errors import StoreReplacedError
from tm.store import file_guard, file_locks
from tm.store.database import Store
from tm.store.memories import create_memory, list_memories
from tm.store.recovery import adopt_replacement, recover_store
from tm.store.unit_reader import UnitReader

needs_posix = skip_on_windows("Windows has no permission bits, and no file guard: it cannot delete an open file")

SUFFIXES = ("", "-wal", "-shm")
SQL_SCRIPT = """
import sqlite3, sys
connection = sqlite3.connect(sys.argv[1], timeout=0, isolation_level=None)
connection.executescript(sys.argv[2])
connection.close()
"""
WRITER_SCRIPT = """
import pathlib, sys
from tm.store import database
assert hasattr(database, "_BUSY_TIMEOUT")
database._BUSY_TIMEOUT = 0.05
with database.Store(pathlib.Path(sys.argv[1])) as store, store.begin_write():
    pass
"""


def drop_posix_locks(store):
    for suffix in SUFFIXES:
        Path(f"{store.path}{suffix}").open("rb").close()


def read_shm_header(store):
    with Path(f"{store.path}-shm").open(
        "rb", buffering=0
    ) as file:  # Windows forbids reading the locked bytes after it.
        return file.read(96)


def run_sql_in_subprocess(store, sql):
    subprocess.run([sys.executable, "-c", SQL_SCRIPT, store.path, sql], check=True)


def add_memory(store, name):
    with store.begin_write() as connection:
        create_memory(connection, name)


def read_memory_names(path):
    with Store(path) as store, store.begin_read() as connection:
        return sorted(memory.name for memory in list_memories(connection))


def test_another_process_neither_deletes_nor_reinitialises_the_wal(store):
    add_memory(store, "First")
    drop_posix_locks(store)
    header = read_shm_header(store)  # Rebuilding it would reset its change counter.
    run_sql_in_subprocess(store, "SELECT * FROM memories")
    assert read_shm_header(store) == header
    add_memory(store, "Second")
    store.close()
    assert [path.name for path in store.path.parent.iterdir()] == [store.path.name]
    assert read_memory_names(store.path) == ["First", "Second"]


def test_a_write_transaction_still_excludes_other_writers(store):
    with store.begin_write():
        drop_posix_locks(store)
        command = [sys.executable, "-c", WRITER_SCRIPT, store.path]
        result = subprocess.run(command, capture_output=True, text=True, check=False)
    assert "is locked by another program" in result.stderr


@needs_posix
def test_a_waiting_writer_goes_between_consecutive_transactions(store, monkeypatch):
    is_waiting = threading.Event()

    def record_wait(seconds):
        is_waiting.set()
        time.sleep(seconds)

    monkeypatch.setattr(file_locks, "time", SimpleNamespace(monotonic=time.monotonic, sleep=record_wait))
    monkeypatch.setattr(file_guard, "_HANDOVER_TIMEOUT", 10)
    with Store(store.path) as other_store, ThreadPoolExecutor(1) as executor:
        with store.begin_write():
            executor.submit(add_memory, other_store, "Waiting")
            assert is_waiting.wait(10)
        with store.begin_write() as connection:
            assert [memory.name for memory in list_memories(connection)] == ["Waiting"]


@needs_posix
def test_a_suspended_waiter_does_not_block_writers(store):
    with Path(f"{store.path}-wal").open("rb") as file:
        assert file_locks.set_lock(file.fileno(), file_locks.LockMode.SHARED, file_guard._WAITER_OFFSET)
        add_memory(store, "First")
    assert read_memory_names(store.path) == ["First"]


@pytest.mark.parametrize("is_checkpointed", [False, True])
def test_a_read_transaction_keeps_its_snapshot_across_a_checkpoint(store, is_checkpointed):
    add_memory(store, "Before")
    run_sql_in_subprocess(store, "UPDATE memories SET name = 'Expected'")  # Expires page caches.
    if is_checkpointed:
        store.checkpoint_wal()
    with store.begin_read() as connection:
        connection.exec_driver_sql("SELECT * FROM projects").all()
        drop_posix_locks(store)
        run_sql_in_subprocess(store, "UPDATE memories SET name = 'Later'; PRAGMA wal_checkpoint(TRUNCATE)")
        assert [memory.name for memory in list_memories(connection)] == ["Expected"]


def test_closing_one_store_leaves_another_in_the_same_process_protected(store):
    Store(store.path).close()
    run_sql_in_subprocess(store, "SELECT * FROM memories")
    add_memory(store, "Client")
    store.close()
    assert read_memory_names(store.path) == ["Client"]


def test_checkpoint_completes_the_database_file_while_a_reader_is_open(store, tmp_path):
    add_memory(store, "Client")
    with store.begin_read() as connection:
        list_memories(connection)
        store.checkpoint_wal()
        shutil.copyfile(store.path, tmp_path / "copy.db")
    assert read_memory_names(tmp_path / "copy.db") == ["Client"]


def test_a_search_connection_blocks_checkpoints_only_during_a_search(store):
    reader = UnitReader(store)
    with reader:
        reader.poll_changes()
        add_memory(store, "Client")
        drop_posix_locks(store)
        run_sql_in_subprocess(store, "PRAGMA wal_checkpoint(PASSIVE)")
        assert b"Client" not in store.path.read_bytes()
    store.checkpoint_wal()
    assert b"Client" in store.path.read_bytes()
    reader.close()


@needs_posix
def test_a_new_store_is_readable_by_its_owner_only(store):
    modes = [stat.S_IMODE(Path(f"{store.path}{suffix}").stat().st_mode) for suffix in SUFFIXES]
    assert modes == [0o600] * 3


@needs_posix
def test_a_store_in_rollback_mode_is_switched_to_wal_and_guarded(store):
    store.close()
    with closing(sqlite3.connect(store.path)) as connection:
        connection.execute("PRAGMA journal_mode=DELETE")
    with Store(store.path) as reopened:
        drop_posix_locks(reopened)
        run_sql_in_subprocess(reopened, "SELECT * FROM memories")
        add_memory(reopened, "Client")
    assert read_memory_names(store.path) == ["Client"]


@needs_posix
@pytest.mark.parametrize("suffixes", [[""], ["-wal"], ["-shm"], SUFFIXES])
def test_deleted_files_fail_the_next_write_and_are_recovered(store, suffixes):
    add_memory(store, "First")
    for suffix in suffixes:
        Path(f"{store.path}{suffix}").unlink()
    with pytest.raises(StoreReplacedError):
        add_memory(store, "Second")
    assert recover_store(store)
    add_memory(store, "Second")
    store.close()
    assert read_memory_names(store.path) == ["First", "Second"]


@needs_posix
def test_deletion_during_a_transaction_fails_its_commit(store):
    def write_and_delete_wal():
        with store.begin_write() as connection:
            create_memory(connection, "Client")
            Path(f"{store.path}-wal").unlink()

    with pytest.raises(StoreReplacedError):
        write_and_delete_wal()
    assert recover_store(store)
    assert read_memory_names(store.path) == []


@needs_posix
def test_recovery_keeps_the_file_that_replaced_the_store(store, tmp_path):
    with Store(tmp_path / "other.db") as other:
        add_memory(other, "Other")
    add_memory(store, "Client")
    other.path.replace(store.path)
    recovery = recover_store(store)
    assert read_memory_names(store.path) == ["Client"]
    assert read_memory_names(recovery.displaced_path) == ["Other"]


@needs_posix
def test_overwriting_in_place_fails_the_next_write_and_the_old_wal_is_discarded(store, tmp_path):
    shutil.copyfile(store.path, tmp_path / "earlier.db")
    add_memory(store, "Client")
    store.checkpoint_wal()
    shutil.copy2(tmp_path / "earlier.db", store.path)
    with pytest.raises(StoreReplacedError):
        add_memory(store, "Second")
    assert recover_store(store) is None
    adopt_replacement(store)
    assert store.find_integrity_errors() == []
    assert read_memory_names(store.path) == []


def test_checkpoints_by_another_process_are_not_reported_as_an_overwrite(store):
    add_memory(store, "First")
    for mode in ("PASSIVE", "TRUNCATE"):
        run_sql_in_subprocess(store, f"PRAGMA wal_checkpoint({mode})")
        store.verify_files()
    add_memory(store, "Second")
    assert read_memory_names(store.path) == ["First", "Second"]


def test_worker_does_not_recreate_a_deleted_store(tmp_path):
    with Store(tmp_path / "directory" / "a.db") as store:
        pickled_store = pickle.dumps(store)
    shutil.rmtree(store.path.parent)
    with pytest.raises(StoreReplacedError, match="deleted or replaced"):
        pickle.loads(pickled_store)
    assert not store.path.parent.exists()


@needs_posix
def test_overwritten_store_is_not_recovered_with_its_deleted_wal(tmp_path):
    with Store(tmp_path / "other.db") as other, other.begin_write() as connection:
        connection.exec_driver_sql("CREATE TABLE other (value)")
    with Store(tmp_path / "a.db") as store:
        with store.begin_write() as connection:
            connection.exec_driver_sql("CREATE TABLE original (value)")
        store.checkpoint_wal()
        shutil.copyfile(other.path, store.path)
        Path(f"{store.path}-wal").unlink()
        assert recover_store(store) is None
