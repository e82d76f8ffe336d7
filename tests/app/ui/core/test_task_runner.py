"""Cancellation of tasks and jobs by their owners."""

from functools import partial

import psutil
import pytest
from PySide6.QtCore import QObject
from PySide6.QtWidgets import QLabel

from app.documents.sample import get_or_create_sample
from app.ui.core.shell import Shell
from app.ui.core.task_runner import TaskMode
from app.ui.core.view_policy import DockId
from app.ui.widgets.forms import Dialog, make_progress_bar
from tests.app.ui.core.blocking_work import block_until_released

TIMEOUT_MS = 60_000


@pytest.fixture
def shell(qapp, qtbot, store):
    qtbot.addWidget(shell := Shell(store))
    shell.show()
    return shell


@pytest.fixture
def work(tmp_path):
    yield partial(block_until_released, tmp_path)
    (tmp_path / "release").touch()


@pytest.fixture
def wait_for_start(qtbot, tmp_path):
    def get_pid():
        qtbot.waitUntil(lambda: any(tmp_path.glob("*.pid")), timeout=TIMEOUT_MS)
        return int(next(tmp_path.glob("*.pid")).stem)

    return get_pid


def create_owner(shell, kind):
    """Return an owner of `kind` and the function that closes it."""
    if kind == "dialog":
        (dialog := Dialog(shell, "Owner", [])).open()
        return dialog, dialog.reject
    if kind == "pane":
        shell.docks.show_pane(shell.docks.add_pane(widget := QLabel(), DockId.COMMENTS))
        return widget, shell.docks.hide_bottom_panes
    if kind == "project":
        shell.context.open_project(get_or_create_sample(shell.context.store))
        return shell.context, shell.context.close_project
    return (owner := QObject(shell)), owner.deleteLater


@pytest.mark.parametrize("kind", ["dialog", "pane", "project", "object"])
def test_closing_owner_kills_task_without_callback(shell, qtbot, work, wait_for_start, kind):
    (owner, close_owner), results = create_owner(shell, kind), []
    shell.tasks.run_task(owner, work, results.append, results.append)
    pid = wait_for_start()
    close_owner()
    qtbot.waitUntil(lambda: not psutil.pid_exists(pid), timeout=TIMEOUT_MS)
    qtbot.wait(1)
    assert (results, shell.tasks.is_busy(owner)) == ([], False)


@pytest.mark.parametrize("kind", ["dialog", "project"])
def test_closing_owner_kills_job_without_callback(shell, qtbot, work, wait_for_start, kind):
    (owner, close_owner), results = create_owner(shell, kind), []
    shell.tasks.run_job("Reading", work, results.append, results.append, owner=owner)
    pid = wait_for_start()
    close_owner()
    qtbot.waitUntil(lambda: not psutil.pid_exists(pid), timeout=TIMEOUT_MS)
    qtbot.wait(1)
    assert (results, shell.tasks.jobs) == ([], [])


def test_job_without_owner_outlives_dialog_and_project(shell, qtbot, work, wait_for_start, tmp_path):
    (_, close_project), (dialog, close_dialog) = create_owner(shell, "project"), create_owner(shell, "dialog")
    results = []
    shell.tasks.run_job("Writing", work, results.append, results.append)
    wait_for_start()
    with qtbot.waitSignal(dialog.destroyed):
        close_dialog()
    close_project()
    (tmp_path / "release").touch()
    qtbot.waitUntil(lambda: results == ["finished"], timeout=TIMEOUT_MS)


def test_cancel_kills_blocking_job(shell, qtbot, work, wait_for_start):
    results = []
    job = shell.tasks.run_job("Waiting", work, results.append, results.append, kill_on_cancel=True)
    pid = wait_for_start()
    job.cancel()
    qtbot.waitUntil(lambda: not (shell.tasks.jobs or psutil.pid_exists(pid)), timeout=TIMEOUT_MS)
    assert (results, shell.statusBar().currentMessage()) == ([], "Cancelled.")


def test_new_task_supersedes_previous_task_of_same_owner(shell, qtbot, work, wait_for_start, tmp_path):
    results, bar = [], make_progress_bar()
    shell.central_layout.addWidget(bar)
    shell.tasks.run_task(shell, work, results.append, mode=TaskMode.THREAD)
    wait_for_start()
    shell.tasks.run_task(shell, lambda _: "second", results.append, progress_bar=bar, mode=TaskMode.THREAD)
    assert bar.isVisible()
    (tmp_path / "release").touch()
    qtbot.waitUntil(lambda: not shell.tasks.is_busy(shell))
    assert (results, bar.isVisible()) == (["second"], False)
