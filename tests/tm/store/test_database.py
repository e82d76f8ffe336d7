import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
import sqlalchemy as sa

from tests.projects import load_targets, make_project
from tm.errors import StoreError
from tm.store import migrations
from tm.store.database import Store
from tm.store.memories import create_memory, list_memories
from tm.store.staging import clean_up_store, open_staging


def run_query(path, sql):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute(sql).fetchall()


def list_memory_names(store):
    with store.begin_read() as connection:
        return [memory.name for memory in list_memories(connection)]


def test_commits_are_durable_and_deletions_overwritten(store):
    with store.begin_read() as connection:
        pragmas = ("journal_mode", "synchronous", "secure_delete", "foreign_keys")
        values = [connection.exec_driver_sql(f"PRAGMA {name}").scalar() for name in pragmas]
    assert values == ["wal", 2, 1, 1]


@pytest.mark.parametrize(
    ("statement", "cause"),
    [("PRAGMA user_version=99", "from a newer Caesura"), ("PRAGMA application_id=7", "not a Caesura")],
)
def test_newer_or_foreign_database_is_rejected_unmodified(store, statement, cause):
    store.close()
    run_query(store.path, statement)
    before = store.path.read_bytes()
    with pytest.raises(StoreError, match=cause):
        Store(store.path)
    assert store.path.read_bytes() == before


def test_non_database_file_is_rejected(tmp_path):
    (tmp_path / "notes.db").write_text("Not a database at all. " * 20)
    with pytest.raises(StoreError, match="not a Caesura file"):
        Store(tmp_path / "notes.db")


def rebuild_projects(operations):
    with operations.batch_alter_table("projects", recreate="always") as table:
        table.add_column(sa.Column("colour", sa.Text))


def test_migration_backs_up_and_preserves_child_rows(store, tmp_path, monkeypatch):
    project = make_project(store, tmp_path, ("One", "Eins"))
    store.close()
    old_version = migrations.get_current_version()
    monkeypatch.setattr(migrations, "STEPS", [*migrations.STEPS, rebuild_projects])
    with Store(store.path) as upgraded_store:
        assert load_targets(upgraded_store, project) == ["Eins"]
    assert run_query(store.path, "SELECT colour, user_version FROM projects, pragma_user_version") == [
        (None, old_version + 1)
    ]
    (backup,) = store.backup_directory.glob("*.db")
    assert run_query(backup, "PRAGMA user_version") == [(old_version,)]


def test_a_failed_migration_changes_nothing(store, monkeypatch):
    def fail_migration(operations):
        operations.add_column("projects", sa.Column("colour", sa.Text))
        raise RuntimeError("half done")

    store.close()
    before = run_query(store.path, "SELECT sql, user_version FROM sqlite_master, pragma_user_version")
    monkeypatch.setattr(migrations, "STEPS", [*migrations.STEPS, fail_migration])
    with pytest.raises(RuntimeError):
        Store(store.path)
    assert run_query(store.path, "SELECT sql, user_version FROM sqlite_master, pragma_user_version") == before


def test_staged_rows_survive_cleanup_and_are_hidden_until_commit(store):
    with open_staging(store) as staging_id:
        with store.begin_write() as connection:
            create_memory(connection, "Client", staging_id)
        clean_up_store(store)
        assert list_memory_names(store) == []
    assert list_memory_names(store) == ["Client"]


def test_cleanup_removes_rows_of_a_crashed_import(store):
    script = (
        "import os, sys, pathlib\n"
        "from tm.store import database, memories, staging\n"
        "store = database.Store(pathlib.Path(sys.argv[1]))\n"
        "with staging.open_staging(store) as staging_id:\n"
        "    with store.begin_write() as connection:\n"
        "        memories.create_memory(connection, 'Half', staging_id)\n"
        "    os._exit(0)\n"
    )
    subprocess.run([sys.executable, "-c", script, store.path], check=True)
    assert run_query(store.path, "SELECT name FROM memories") == [("Half",)]
    clean_up_store(store)
    assert run_query(store.path, "SELECT name FROM memories") == []
