"""The real window while other processes open its store."""

import json
import subprocess
import time
from pathlib import Path

import pytest

from tests.projects import write_xliff_file
from tests.screen import CAESURA, WindowProcess, needs_screen, start_virtual_display

pytestmark = needs_screen


def run_command(store_path, *arguments):
    command = [*CAESURA, "--db", store_path, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout


def get_first_segment(store_path):
    segment = json.loads(run_command(store_path, "segments", "job", "--json").splitlines()[0])
    return segment["target"], segment["status"]


@pytest.fixture
def store_path(tmp_path, monkeypatch):
    """A store in the working directory, which the file dialog lists first."""
    directory = tmp_path / "work"
    directory.mkdir()
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[2]))
    monkeypatch.chdir(directory)
    return directory / "a.db"


@pytest.fixture
def window(store_path, tmp_path):
    """The window on its start page, where no worker runs whose locks would protect the WAL."""
    run_command(store_path, "import", write_xliff_file(tmp_path / "job.xlf", "Open the door.", "Close it."))
    with start_virtual_display() as screen, WindowProcess(screen, "--db", store_path) as window:
        window.focus("^Caesura$")
        yield window


def test_confirmation_survives_a_file_dialog_and_a_second_process(window, store_path):
    window.press_keys("ctrl+n")
    window.focus("Files for a new project")
    time.sleep(1.5)  # The dialog reads each listed file in the background.
    window.press_keys("Escape")
    window.focus("^Caesura$")
    run_command(store_path, "project", "list")
    window.press_keys("Return")
    window.focus("job")
    window.type_text("Mein Text")
    window.press_keys("ctrl+Return")
    segment_while_open = get_first_segment(store_path)
    window.press_keys("ctrl+q")
    assert window.process.wait(60) == 0
    file_names = [path.name for path in store_path.parent.iterdir()]
    assert [segment_while_open, get_first_segment(store_path)] == [("Mein Text", "translated")] * 2
    # A recovery from a deleted WAL would have left a backup directory.
    assert file_names == ["a.db"]
