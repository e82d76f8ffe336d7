"""With no remote engine enabled, no Caesura process creates a network socket."""

import re
import shutil
import subprocess
import sys

import pytest

from tests.projects import write_tmx_file, write_xliff_file

WORKFLOW_SCRIPT = """
import sys
from pathlib import Path
from click.testing import CliRunner
from app.cli.root import caesura
from app.ui.core.actions import Action
from app.ui.application import get_application, launch_window
from tm.store.database import Store
from tm.store.projects import get_project
from PySide6.QtTest import QTest  # After app.ui, which must load pyexpat before Qt.

def run_cli(line):
    result = CliRunner().invoke(caesura, ["--db", "c.db", *line.split()], catch_exceptions=False)
    assert result.exit_code == 0, result.output

def wait_until(condition):
    while not condition():
        QTest.qWait(20)

run_cli("mt add libretranslate --as Remote --url https://engine.invalid")
run_cli("import job.xlf client.tmx")
run_cli("mt install mt.tmx --as Local --project job")
with Store(Path("c.db")) as store:
    application, window = get_application(), launch_window(store)
    with store.begin_read() as connection:
        window.context.open_project(get_project(connection, "job"))
    for _ in range(2):
        wait_until(lambda: window.context.session.current.target)
        QTest.keyClicks(window.grid.target, "So ")
        window.commands.trigger_action(Action.CONFIRM)
    window.commands.trigger_action(Action.CHECK_PROJECT)
    window.commands.trigger_action(Action.PRETRANSLATE)
    application.activeModalWidget().accept()
    wait_until(lambda: not window.tasks.jobs)
    window.close()
run_cli("export job --out out")
run_cli("memory export job --out out/job.tmx")
run_cli("log export job --format csv --out out")
run_cli("check")
"""
WITHOUT_NETWORK = ["unshare", "--map-root-user", "--net"]


def trace_socket_families(directory, script):
    """Run `script` in an empty network namespace; return its process tree's socket families."""
    strace_command = ["strace", "-fqq", "--seccomp-bpf", "-e", "trace=socket,execve", "-o", "trace"]
    if not shutil.which("strace") or subprocess.call([*WITHOUT_NETWORK, *strace_command, "true"], cwd=directory):
        pytest.skip("needs strace and a network namespace")
    subprocess.run([*WITHOUT_NETWORK, *strace_command, sys.executable, "-c", script], cwd=directory, check=True)
    return set(re.findall(r"socket\((\w+)", (directory / "trace").read_text()))


def test_trace_detects_a_socket(tmp_path):
    assert "AF_INET" in trace_socket_families(tmp_path, "import socket; socket.socket().close()")


def test_main_workflow_creates_no_network_socket(tmp_path):
    write_xliff_file(tmp_path / "job.xlf", "Open the door.", "The house is small.")
    write_tmx_file(tmp_path / "client.tmx", [("Open the door.", "Öffne die Tür.")])
    write_tmx_file(tmp_path / "mt.tmx", [("The house is small.", "Das Haus ist klein.")])
    assert trace_socket_families(tmp_path, WORKFLOW_SCRIPT) <= {"AF_UNIX"}
    assert (tmp_path / "trace").read_text().count("execve(") > 3  # Workers were traced too.
    assert "Haus" in (tmp_path / "out" / "job.xlf").read_text()
