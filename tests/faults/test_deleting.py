"""Deleted data leaves no trace in the data directory."""

import random
import threading

import pytest
from PySide6.QtWidgets import QApplication

from app.editing import commands
from app.editing.confirmation import confirm_segment
from app.editing.session import EditSession
from app.projects.preferences import Preferences
from app.ui.core.actions import Action
from tests.app.ui.conftest import wait_for_jobs, wait_for_suggestions
from tests.faults.traces import MARKER, find_marker_files
from tests.projects import load_targets, make_project, write_tmx_file, write_xliff_file
from tests.sessions import go_to_segment, type_text
from tm.errors import StoreError
from tm.records.event import EventKind
from tm.store import erasure
from tm.store.backups import list_backups, rotate_backups
from tm.store.projects import erase_project, get_project, list_projects
from tm.store.settings import save_settings
from tm.store.staging import clean_up_store


def test_project_deletion_erases_the_data_of_every_feature(cli, store, tmp_path):
    name, directory = f"Job {MARKER}", tmp_path / MARKER
    sources = [f"Feed the {MARKER}.", f"{MARKER} sleep by day.", f"Count all {MARKER} twice."]
    cli("import", write_xliff_file(directory / f"{MARKER}.xlf", *sources), "--project", name)
    cli("import", write_xliff_file(tmp_path / "other.xlf", ("Stay.", "Bleib.")), "--project", "Other")
    cli("mt", "install", write_tmx_file(tmp_path / "mt.tmx", [(s, f"{s}!") for s in sources]), "--as", "E")
    cli("mt", "use", name, "E")
    cli("rules", "add", "--project", name, "--find", "Feed", "--replace", MARKER, "--note", MARKER)
    cli("terms", "add", name, MARKER, f"{MARKER}e")
    cli("project", "settings", name, f"client={MARKER}")
    cli("pretranslate", name)
    with store.begin_write() as connection:
        save_settings(connection, Preferences(last_directory=str(directory)))
        project = get_project(connection, name)
    session = EditSession(store, project)
    go_to_segment(session, 1)
    type_text(session, f" {MARKER} {MARKER}")
    confirm_segment(session)
    commands.add_comment(session, session.current.id, MARKER)
    session.close()
    cli("memory", "reindex")
    cli("review", "mark", name, 1, "omission", "--comment", MARKER)
    cli("send", name, "--out", tmp_path / "sent.xlf")
    rotate_backups(store)
    assert len(find_marker_files(store)) >= 2
    cli("project", "delete", name, "--with-memory", "--yes")
    assert find_marker_files(store) == []
    assert [row["target"] for row in cli.json("segments", "Other")] == ["Bleib."]
    assert len(list_backups(store.path)) == 1
    cli("check")


def test_deletion_leaves_no_copies_in_pages_shared_with_another_project(cli, store, tmp_path):
    rng = random.Random(2)
    for number in range(6):
        name, word = ("Secret", MARKER) if number % 2 else ("Other", "Ordinaryanimals")
        sources = [f"{word} " * rng.randrange(1, 9) for _ in range(rng.randrange(20, 90))]
        cli("import", write_xliff_file(tmp_path / f"{number}.xlf", *sources), "--project", name)
    for name in ("Secret", "Other"):
        cli("pretranslate", name, "--pseudo")
    cli("project", "delete", "Secret", "--yes")
    assert find_marker_files(store) == []


@pytest.mark.parametrize("deletion", [("delete", "client", "--yes"), ("delete-units", "client", 1), ("undo-import",)])
def test_memory_or_unit_deletion_leaves_no_trace_in_the_index(cli, store, tmp_path, deletion):
    pairs = [(f"Feed the {MARKER}.", f"Füttere die {MARKER}."), ("Stay here.", "Bleib hier.")]
    cli("import", write_tmx_file(tmp_path / "client.tmx", pairs))
    rotate_backups(store)
    assert find_marker_files(store)
    cli("memory", *deletion, *("client", 1, "--yes") * (len(deletion) == 1))
    assert find_marker_files(store) == []


def test_term_base_deletion_leaves_no_trace(cli, store, tmp_path):
    (tmp_path / "terms.csv").write_text(f"en,de\n{MARKER},Tier\n")
    cli("terms", "import", "Animals", tmp_path / "terms.csv")
    rotate_backups(store)
    assert find_marker_files(store)
    cli("terms", "delete", "Animals", "--yes")
    assert find_marker_files(store) == []


def test_log_erasure_leaves_no_trace_and_keeps_targets(cli, store, open_session):
    session = open_session("One")
    session.record_event(EventKind.LOOKUP, detail={"tool": "concordance", "query": MARKER})
    type_text(session, "Eins")
    session.save()
    rotate_backups(store)
    assert find_marker_files(store)
    cli("log", "erase", "Job", "--yes")
    assert (find_marker_files(store), load_targets(store, session.project)) == ([], ["Eins"])


def test_deletion_waits_for_an_open_read_transaction(store, tmp_path):
    project, read_started = make_project(store, tmp_path, MARKER), threading.Event()

    def hold_read_transaction():
        with store.begin_read() as connection:
            list_projects(connection)
            read_started.set()
            threading.Event().wait(0.5)

    threading.Thread(target=hold_read_transaction).start()
    read_started.wait()
    erase_project(store, project.id)
    assert find_marker_files(store) == []


def test_reader_timeout_is_reported_and_erasure_finishes_at_next_start(store, tmp_path, monkeypatch):
    project = make_project(store, tmp_path, MARKER)
    monkeypatch.setattr(erasure, "_READER_TIMEOUT", 0.2)
    with store.begin_read() as connection:
        list_projects(connection)
        with pytest.raises(StoreError, match="traces of it remain until the next start"):
            erase_project(store, project.id)
    assert find_marker_files(store)
    monkeypatch.setattr("tm.files.has_process_exited", lambda process: True)
    clean_up_store(store)
    assert find_marker_files(store) == []
    assert not list(store.path.parent.glob(".*"))


@pytest.mark.parametrize("directory", ["jobs", MARKER])
def test_window_deletes_a_project_that_its_workers_have_open(window, qtbot, store, tmp_path, directory):
    pairs = [(f"Feed the {MARKER}.", f"Füttere die {MARKER}.")]
    project = make_project(store, tmp_path, *pairs)
    window.context.open_project(project)
    window.context.update_preferences(last_directory=f"/clients/{directory}")
    wait_for_suggestions(qtbot, window)
    window.commands.trigger_action(Action.CONFIRM_HERE)
    rotate_backups(store)
    window.commands.trigger_action(Action.DELETE_PROJECT)
    message_box = QApplication.activeModalWidget()
    message_box.checkBox().setChecked(True)
    next(button for button in message_box.buttons() if button.text() == "Delete").click()
    wait_for_jobs(qtbot, window)
    window.context.update_preferences(font_size=12)
    assert find_marker_files(store) == []


def test_memory_is_erased_while_the_lookup_worker_has_it_open(window, qtbot, cli, store, tmp_path):
    pairs = [(f"Feed the {MARKER}.", f"Füttere die {MARKER}.")]
    window.context.open_project(make_project(store, tmp_path, "Something else entirely", memory=pairs))
    wait_for_suggestions(qtbot, window)
    assert find_marker_files(store)
    cli("memory", "delete", "client", "--yes")
    assert find_marker_files(store) == []
