"""Kill trials that interrupt an export between its renames, for `tests.rigs.kills`."""

import os
import time
from contextlib import nullcontext
from pathlib import Path
from unittest.mock import patch

from tests.screen import wait_until
from tm import output_journal
from tm.output_records import get_state_directory

OUTPUT_DIRECTORY = Path("out")
PREVIOUS_FILES = {"one.xlf": b"previous", "three.xlf": b"previous", "notes.txt": b"unrelated"}
RENAME_DELAY = 0.02  # Seconds before and after each rename, so that random kills fall between.


def export_slowly(run_command, report, *, existing_directory, watchdog=True):
    """Report "!" before the first rename, which starts the kill timer, and "." after each."""
    if existing_directory:
        OUTPUT_DIRECTORY.mkdir()
        for name, content in PREVIOUS_FILES.items():
            (OUTPUT_DIRECTORY / name).write_bytes(content)
    replace, start_signals = os.replace, [b"!"]

    def replace_slowly(source, destination):
        if start_signals:
            report(start_signals.pop())
        time.sleep(RENAME_DELAY)
        replace(source, destination)
        report(b".")
        time.sleep(RENAME_DELAY)

    run_watchdog = output_journal._run_watchdog if watchdog else nullcontext
    with patch.object(os, "replace", replace_slowly), patch.object(output_journal, "_run_watchdog", run_watchdog):
        run_command("export", "Job", "--out", str(OUTPUT_DIRECTORY), "--replace")


def wait_for_watchdog():
    wait_until(lambda: not list(get_state_directory().glob(".caesura-*")), 10)


def check_all_or_none(rename_count, before, after, *, previous_files, recover=wait_for_watchdog):
    recover()
    files = {path.name: path.read_bytes() for path in OUTPUT_DIRECTORY.glob("[!.]*")}
    assert files in (previous_files, after[1]), "a partial export"
    if files == after[1]:
        return "all"
    return "rolled back" if previous_files and rename_count else "nothing"
