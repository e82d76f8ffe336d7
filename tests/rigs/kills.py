"""Send SIGKILL at random times during each operation, and verify the resulting state.

python -m tests.rigs.kills [--kills 200]

Each trial runs on a fresh copy of one store, in a forked process group that is killed as a whole.
"""

import argparse
import os
import random
import shutil
import signal
import sqlite3
import sys
import tempfile
import time
import traceback
from collections import Counter
from collections.abc import Callable
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from unittest.mock import patch

import sqlalchemy as sa
from click.testing import CliRunner

from app.cli.root import caesura
from app.documents.importer import ImportOptions, import_files
from app.editing.confirmation import confirm_segment
from app.editing.session import EditSession
from app.projects.integrity import find_store_errors
from tests.projects import load_segments, write_tmx_file, write_xliff_file
from tests.rigs import export_kills
from tests.sessions import go_to_segment, type_text
from tm.store import erasure, migrations
from tm.store.backups import list_backups, restore_backup, rotate_backups
from tm.store.database import Store
from tm.store.projects import erase_project, get_project

SECRET = b"Zanzibar"  # Only in the project that gets deleted.
SEGMENT_COUNT = 12  # Segments that an uninterrupted typing trial confirms.


def run_cli(*arguments):
    result = CliRunner().invoke(caesura, ["--db", "data/c.db", *arguments], catch_exceptions=False)
    assert result.exit_code == 0, result.output


RESTART = partial(run_cli, "project", "list")


def create_template(directory, size):
    """Create the store and the input files that every trial copies."""

    def make_pairs(word, count=size):
        return [(f"Open {word} valve {n} now.", f"Öffne {word} Ventil {n}.") for n in range(count)]

    for name in ("one", "two", "three"):
        write_xliff_file(directory / f"{name}.xlf", *make_pairs(name))
    write_xliff_file(directory / "new.xlf", *make_pairs("new", 2 * size))
    write_tmx_file(directory / "new.tmx", make_pairs("new", 10 * size))
    rows = "".join(f"valve{n},Ventil{n}\n" for n in range(4 * size))
    (directory / "new.csv").write_text(f"en,de\n{rows}", encoding="utf-8")
    projects = {
        "Job": [directory / f"{name}.xlf" for name in ("one", "two", "three")]
        + [write_tmx_file(directory / "old.tmx", make_pairs("old", 4 * size))],
        "Empty": [write_xliff_file(directory / "e.xlf", *(f"{chr(65 + n) * 5}." for n in range(SEGMENT_COUNT + 1)))],
        "Secret": [write_xliff_file(directory / "secret.xlf", *make_pairs(SECRET.decode()))],
    }
    with Store(directory / "data" / "c.db") as store:
        for name, files in projects.items():
            import_files(store, files, ImportOptions(name))
        for _ in range(3):
            rotate_backups(store)
    (directory / "tmp").mkdir()


def run_query(sql):
    with closing(sqlite3.connect("data/c.db")) as connection:
        return connection.execute(sql).fetchall()


def take_snapshot():
    """Return the row count of each table, hidden rows included, and the exported files."""
    tables = [name for (name,) in run_query("SELECT name FROM sqlite_master WHERE type = 'table'")]
    counts = {t: run_query(f'SELECT count(*) FROM "{t}"') for t in tables if t != "sqlite_sequence"}
    files = {path.name: path.read_bytes() for path in Path("out").glob("[!.]*")}
    return counts | {"version": run_query("PRAGMA user_version")}, files


@contextmanager
def open_empty_project():
    with Store(Path("data/c.db")) as store:
        with store.begin_read() as connection:
            project = get_project(connection, "Empty")
        yield store, project


def make_target(number):
    return f"satz nummer {number}"


def type_in_session(report):
    with open_empty_project() as (store, project):
        session = EditSession(store, project)
        report(b"!")
        for number in range(1, SEGMENT_COUNT + 1):
            go_to_segment(session, number)
            type_text(session, make_target(number))
            confirm_segment(session)
            report(b".")
        session.close()


def type_in_window(report):
    from PySide6.QtTest import QTest

    from app.ui.application import get_application, launch_window
    from app.ui.core.actions import Action

    with open_empty_project() as (store, project):
        get_application()
        window = launch_window(store)
        window.context.open_project(project)
        report(b"!")
        for number in range(1, SEGMENT_COUNT + 1):
            for key in make_target(number):
                QTest.keyClick(window.grid.target, key)
                QTest.qWait(3)
            window.commands.trigger_action(Action.CONFIRM)
            report(b".")
        window.close()


def wrap_command(*arguments):
    def run_command(report):
        report(b"!")
        run_cli(*arguments)

    return run_command


def rebuild_segments(operations):
    with operations.batch_alter_table("segments", recreate="always") as table:
        table.add_column(sa.Column("colour", sa.Text))
    operations.execute("UPDATE segments SET colour = 'red'")


def patch_migrations():
    return patch.object(migrations, "STEPS", [*migrations.STEPS, rebuild_segments])


def run_migration(report):
    with patch_migrations():
        wrap_command("project", "list")(report)


def check_confirmed_segments(confirmed_count, before, after):
    with open_empty_project() as (store, project):
        segments = load_segments(store, project)
    units = {target for (target,) in run_query("SELECT target FROM units WHERE segment_id")}
    for number, segment in enumerate(segments, 1):
        assert make_target(number).startswith(segment.target.plain)
        if number <= confirmed_count or segment.status.is_confirmed:
            assert segment.status.is_confirmed, f"segment {number} was lost"
            assert segment.target.plain == make_target(number)
            assert make_target(number) in units, f"segment {number} is not in the memory"
    return "kept"


def check_import_atomicity(confirmed_count, before, after):
    run_cli("check")
    assert take_snapshot() in (before, after), "a partial import"
    assert list_backups(Path("data/c.db")) == BACKUPS, "the backups have changed"
    return "all" if take_snapshot() == after else "nothing"


def check_migration_atomicity(confirmed_count, before, after):
    snapshot = take_snapshot()
    assert snapshot in (before, after), "a partial migration"
    assert bool(run_query("SELECT 1 FROM sqlite_master WHERE sql LIKE '%colour%'")) == (snapshot == after)
    return "all" if snapshot == after else "nothing"


def check_backups_restore():
    """Assert that every backup is listed and restores to a valid store with the project Job."""
    paths = [backup.path for backup in list_backups(Path("data/c.db"))]
    assert paths == [backup.path for backup in BACKUPS], "a backup was lost"
    for path in paths:
        with tempfile.TemporaryDirectory() as temp_directory:
            restore_backup(Path(temp_directory, "c.db"), path)
            with Store(Path(temp_directory, "c.db")) as store, store.begin_read() as connection:
                assert not find_store_errors(store), f"{path} is damaged"
                assert len(load_segments(store, get_project(connection, "Job"))) > 0


def erase_in_backups(report):
    """Delete the project first, so that the kill interrupts the background erasure."""
    with Store(Path("data/c.db")) as store:
        with store.begin_read() as connection:
            project = get_project(connection, "Secret")
        with patch.object(erasure, "_MAX_FOREGROUND_BYTES", 0):
            erase_project(store, project.id)
        with patch.object(erasure, "list_backups", partial(signal_and_list_backups, report)):
            erasure.finish_erasures(store)


def signal_and_list_backups(report, store_path, with_displaced=False):
    report(b"!")
    return list_backups(store_path, with_displaced)


def check_erased_in_backups(confirmed_count, before, after):
    check_backups_restore()
    outcome = check_deletion_atomicity(confirmed_count, before, after)
    assert outcome == "all", "the deleted project still exists"
    check_backups_restore()
    return outcome


def check_deletion_atomicity(confirmed_count, before, after):
    run_cli("finish-erasing")
    run_cli("check")
    assert take_snapshot() in (before, after), "a partial deletion"
    if take_snapshot() == before:
        return "nothing"
    leaks = [p for p in Path("data").rglob("*") if p.is_file() and SECRET in p.read_bytes()]
    assert not leaks, f"deleted text is in {leaks}"
    return "all"


@dataclass(frozen=True)
class Scenario:
    name: str
    share: int  # Number of kills out of 200.
    run: Callable
    check: Callable
    rerun: Callable = RESTART  # The user's next action.


def create_export_scenario(name, share, *arguments):
    check = partial(export_kills.check_all_or_none, previous_files={})
    return Scenario(name, share, wrap_command(*arguments), check, partial(run_cli, *arguments))


def create_rename_scenario(name, share, existing_directory, watchdog=True):
    return Scenario(
        name,
        share,
        partial(export_kills.export_slowly, run_cli, existing_directory=existing_directory, watchdog=watchdog),
        partial(
            export_kills.check_all_or_none,
            previous_files=export_kills.PREVIOUS_FILES if existing_directory else {},
            recover=export_kills.wait_for_watchdog if watchdog else RESTART,
        ),
        partial(run_cli, "export", "Job", "--out", "out", "--replace"),
    )


def create_import_scenario(name, share, *files):
    return Scenario(name, share, wrap_command("import", *files, "--project", "Job"), check_import_atomicity)


SCENARIOS = [
    Scenario("Typing and confirming, without the window", 25, type_in_session, check_confirmed_segments),
    create_import_scenario("Importing a document", 20, "new.xlf"),
    create_import_scenario("Importing a TMX", 20, "new.tmx"),
    create_import_scenario("Importing terms", 20, "new.csv"),
    create_export_scenario("Exporting three documents", 6, "export", "Job", "--out", "out"),
    create_rename_scenario("Renaming an export, new directory", 4, existing_directory=False),
    create_rename_scenario("Renaming an export, existing directory", 9, existing_directory=True),
    create_rename_scenario("Renaming an export, no watchdog", 6, existing_directory=True, watchdog=False),
    create_export_scenario("Exporting a TMX", 15, "memory", "export", "old", "--out", "out/memory.tmx"),
    Scenario("Migrating", 20, run_migration, check_migration_atomicity, partial(run_migration, len)),
    Scenario("Deleting a project", 15, wrap_command("project", "delete", "Secret", "--yes"), check_deletion_atomicity),
    Scenario("Erasing inside backups", 20, erase_in_backups, check_erased_in_backups),
    Scenario("Typing and confirming, in the window", 20, type_in_window, check_confirmed_segments),
]
BACKUPS = []


@contextmanager
def enter_copy(directory):
    """Change to a copy of `directory`, and redirect temporary files into that copy."""
    with tempfile.TemporaryDirectory() as temp_directory:
        previous_directory, copy = (Path.cwd(), shutil.copytree(directory, Path(temp_directory, "trial")))
        os.chdir(copy)
        try:
            with patch.object(tempfile, "tempdir", str(copy / "tmp")):
                BACKUPS[:] = list_backups(Path("data/c.db"))
                yield
        finally:
            os.chdir(previous_directory)


def run_and_kill(scenario, delay):
    """Kill `scenario` after `delay` seconds, or never if `delay` is None.

    Return (was killed, number of progress reports, elapsed seconds).
    """
    read_fd, write_fd = os.pipe()
    if not (child_pid := os.fork()):
        os.setsid()
        try:
            scenario.run(partial(os.write, write_fd))
        except BaseException:
            traceback.print_exc()
            os._exit(1)
        os._exit(0)
    os.close(write_fd)
    os.read(read_fd, 1)
    start_time = time.monotonic()
    if delay is not None:
        time.sleep(delay)
        os.killpg(child_pid, signal.SIGKILL)
    status = os.waitstatus_to_exitcode(os.waitpid(child_pid, 0)[1])
    assert status in (0, -signal.SIGKILL)
    with os.fdopen(read_fd, "rb") as pipe:
        return bool(status), len(pipe.read()), time.monotonic() - start_time


def run_trials(scenario, directory, kill_count, rng):
    """Yield the outcome of each kill that interrupted `scenario`."""
    with enter_copy(directory):
        before = take_snapshot()
        *_, duration = run_and_kill(scenario, None)
        after = take_snapshot()
    while kill_count:
        with enter_copy(directory):
            delay = rng.uniform(0, duration)
            was_killed, confirmed_count, _ = run_and_kill(scenario, delay)
            duration *= 1.02 if was_killed else 0.9  # Adapt to the system load.
            if was_killed:
                kill_count -= 1
                outcome = scenario.check(confirmed_count, before, after)
                scenario.rerun()
                with patch_migrations() if scenario.run is run_migration else nullcontext():
                    run_cli("check")
                stray_files = [*Path().rglob(".*"), *Path("tmp").iterdir()]
                assert not stray_files, f"left behind: {stray_files}"
                yield outcome


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--only", default="", help="text in the names of the scenarios that share the kills")
    options, rng, has_failed = parser.parse_args(), random.Random(9), False
    scenarios = [scenario for scenario in SCENARIOS if options.only in scenario.name.lower()]
    total_share = sum(scenario.share for scenario in scenarios)
    os.environ["QT_QPA_PLATFORM"] = "offscreen"
    import app.ui.application  # noqa: F401 (once, and not in every trial)

    with tempfile.TemporaryDirectory() as temp_directory:
        os.environ["CAESURA_OUTPUT_STATE"] = "output-state"  # In the directory of each trial.
        os.environ["CAESURA_MODELS"] = f"{temp_directory}/models"
        create_template(Path(temp_directory), 600)
        print("| Killed while | Kills | State after the kill |\n|---|---|---|")
        for scenario in scenarios:
            outcomes, kill_count = Counter(), max(1, scenario.share * options.kills // total_share)
            try:
                for outcome in run_trials(scenario, temp_directory, kill_count, rng):
                    outcomes[outcome] += 1
            except AssertionError as error:
                outcomes[f"FAILED ({error})"], has_failed = 1, True
            summary = ", ".join(f"{name}: {count}" for name, count in sorted(outcomes.items()))
            print(f"| {scenario.name} | {outcomes.total()} | {summary} |", flush=True)
    sys.exit(has_failed)


if __name__ == "__main__":
    main()
