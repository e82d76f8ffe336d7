"""Tests of Windows and macOS start-up and shortcuts that can run on any platform."""

import json
import subprocess
import sys
from dataclasses import replace

import pytest

from app.projects.preferences import Preferences, ShortcutPreset
from app.ui.core.actions import Action
from app.ui.editing.keys import parse_chords
from tests.projects import write_xliff_file
from tests.screen import WindowProcess, wait_until

FINDER_SCRIPT = """
import json
from app.ui.application import get_application  # Before Qt, as in the program.
from PySide6.QtGui import QFileOpenEvent
app = get_application()
app.files_opened.connect(lambda files: (print(json.dumps([f.name for f in files])), app.quit()))
for name in ('argument.xlf', 'job.xlf', 'client.tmx'):
    app.sendEvent(app, QFileOpenEvent(name))
app.exec()
"""


@pytest.mark.parametrize("preset", ShortcutPreset)
def test_macos_shortcuts_are_unique_unreserved_and_complete(preset, monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    keys = {action: action.get_keys(replace(Preferences(), preset=preset)) for action in Action}
    all_chords = [chord for shortcut in keys.values() for chord in parse_chords(shortcut)]
    assert len(all_chords) == len(set(all_chords))
    assert not set(all_chords) & set(parse_chords("Ctrl+H; Ctrl+M; Ctrl+Q; Ctrl+Tab; Ctrl+Space; Ctrl+,"))
    assert not [shortcut for shortcut in keys.values() if "Ins" in shortcut]
    assert {a for a in Action if a.get_preset_keys(preset) and not keys[a]} <= {Action.QUIT}


def test_finder_open_events_are_batched_and_exclude_argv_files():
    command = [sys.executable, "-c", FINDER_SCRIPT, "argument.xlf"]
    stdout = subprocess.run(command, capture_output=True, check=True, timeout=60).stdout
    assert json.loads(stdout) == ["job.xlf", "client.tmx"]


def test_concurrent_launches_leave_one_instance(tmp_path):
    with (
        WindowProcess({}, write_xliff_file(tmp_path / "one.xlf", "One.")) as first,
        WindowProcess({}, write_xliff_file(tmp_path / "two.xlf", "Two.")) as second,
    ):
        wait_until(lambda: 0 in (first.process.poll(), second.process.poll()))
        assert None in (first.process.poll(), second.process.poll())
