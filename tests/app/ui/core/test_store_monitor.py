"""Tests of the main window while its store is copied, restored, deleted or overwritten."""

import shutil
import sys
from pathlib import Path

import pytest

from app.editing import commands
from app.editing.confirmation import confirm_segment
from app.projects.lifecycle import OwnedResources, delete_project
from tests.projects import load_targets, make_project
from tm.records.event import ChangeCause
from tm.store.database import Store
from tm.text.tagged import TaggedText

TIMEOUT_MS = 30_000
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="open files cannot be replaced")


@pytest.fixture
def project(window, store, tmp_path):
    project = make_project(store, tmp_path, ("One", "Eins"), ("Two", "Zwei"))
    window.context.open_project(project)
    return project


def confirm_target(window, text):
    commands.set_target(window.context.session, TaggedText.of(text), ChangeCause.TYPING)
    confirm_segment(window.context.session)


def wait_for_notice(qtbot, window, text):
    qtbot.waitUntil(lambda: text in window.notifier.notice.message.text(), timeout=TIMEOUT_MS)


def test_database_file_copy_contains_confirmation_after_idle_checkpoint(window, project, store, qtbot, tmp_path):
    confirm_target(window, "Mein Text")
    qtbot.waitUntil(lambda: b"Mein Text" in store.path.read_bytes(), timeout=TIMEOUT_MS)
    with store.begin_write():  # Waits for the checkpoint to finish.
        shutil.copyfile(store.path, tmp_path / "copy.db")
    with Store(tmp_path / "copy.db") as copy:
        assert load_targets(copy, project) == ["Mein Text", "Zwei"]


@pytest.mark.parametrize("is_typing", [False, True])
def test_restore_command_reloads_window(window, project, store, qtbot, cli, tmp_path, is_typing):
    cli("backup", tmp_path / "before.db")
    confirm_target(window, "Mein Text")
    cli("restore", tmp_path / "before.db", "--yes")
    if is_typing:
        confirm_target(window, "Zu spät")
    wait_for_notice(qtbot, window, "restored")
    assert str(window.context.session.current.target) == "Eins"
    assert load_targets(store, project) == ["Eins", "Zwei"]
    rescue_paths = store.path.parent.glob("*-rescued-*.txt")
    assert ["Zu spät" in path.read_text("utf-8") for path in rescue_paths] == [True] * is_typing
    cli("check")


@posix_only
@pytest.mark.parametrize("is_directory_deleted", [False, True])
def test_deleted_files_are_rewritten_with_every_confirmation(window, project, store, qtbot, cli, is_directory_deleted):
    confirm_target(window, "Vorher")
    window.context.go_to_segment(window.context.session.cache.order[1])
    if is_directory_deleted:
        shutil.rmtree(store.path.parent)
    else:
        Path(f"{store.path}-wal").unlink()
    confirm_target(window, "Nachher")
    assert window.context.session.journal.has_unsaved_changes
    wait_for_notice(qtbot, window, "All your work is saved")
    assert load_targets(store, project) == ["Vorher", "Nachher"]
    confirm_target(window, "Weiter")
    window.context.session.save()
    with Store(store.path) as reopened:
        assert load_targets(reopened, project) == ["Vorher", "Weiter"]
    cli("check")


@posix_only
def test_overwriting_the_store_rescues_the_text_and_reloads(window, project, store, qtbot, cli, tmp_path):
    cli("backup", tmp_path / "before.db")
    confirm_target(window, "Mein Text")
    shutil.copyfile(tmp_path / "before.db", store.path)
    wait_for_notice(qtbot, window, "The window shows what is there now")
    (rescue_path,) = store.path.parent.glob("*-rescued-*.txt")
    assert str(rescue_path) in window.notifier.notice.message.text()
    assert "1 (translated)\nOne\nMein Text\n" in rescue_path.read_text("utf-8")
    assert str(window.context.session.current.target) == "Eins"
    cli("check")
    window.context.close_project()
    delete_project(store, project.id, OwnedResources())
    assert not rescue_path.exists()
