"""Read a store through the Python API while a window process starts, writes and exits.

python -m tests.rigs.api_beside_window

The window gets simulated typing under Xvfb. The rig fails if a read fails, is inconsistent or goes back in time, or if
the window loses a translation.
"""

import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from string import ascii_lowercase

from app.api import open_store
from tests.projects import write_xliff_file
from tests.screen import WindowProcess, start_virtual_display
from tm.store.database import Store

PROJECT_NAME = "job"
SEGMENT_COUNT = 8
TIMEOUT_SECONDS = 300
READ_INTERVAL_SECONDS = 0.5


def translate_segments(path, document_path, targets, imported_event):
    """Import the document in a new window process, type and confirm `targets`, and close the window."""
    with start_virtual_display() as display, WindowProcess(display, "--db", path, document_path) as window:
        assert imported_event.wait(TIMEOUT_SECONDS)
        window.focus(PROJECT_NAME)
        for target in targets:
            window.type_text(target)
            window.press_keys("ctrl+Return")
        window.press_keys("ctrl+q")
        assert window.process.wait(TIMEOUT_SECONDS) == 0


def read_state(store, project):
    """Check that the tables of one call agree. Return the event count and the final targets."""
    segments, events, keystrokes = project.load_tables(["segments", "events", "kd"]).values()
    assert all(segments["replays"])
    typed_count = sum(count or 0 for count in segments["typed"])
    assert typed_count == events.get("cause", []).count("typing") == keystrokes.get("Cause", []).count("typing")
    confirmed = [(s, t) for s, t, ok in zip(*map(segments.get, ("source", "final", "confirmed")), strict=True) if ok]
    for source, target in confirmed[-1:]:  # A unit is written in the transaction that confirms its segment.
        assert store.find_matches(store.list_memories()[0], [source], "en", "de")["target"][0] == target
        project.load_replay()
    return len(events.get("kind", ())), segments["final"]


def main():
    with tempfile.TemporaryDirectory() as directory, ThreadPoolExecutor() as executor:
        path, targets = Path(directory, "caesura.db"), [f"Das ist Satz {n} von vielen" for n in range(SEGMENT_COUNT)]
        sources = [f"x{letter} y{letter} z{letter}" for letter in ascii_lowercase[:SEGMENT_COUNT]]
        document_path = write_xliff_file(Path(directory, f"{PROJECT_NAME}.xlf"), *sources)
        Store(path).close()
        with open_store(path) as store:
            imported_event = threading.Event()
            window_run = executor.submit(translate_segments, path, document_path, targets, imported_event)
            while not (store.list_projects() or window_run.done()):
                time.sleep(READ_INTERVAL_SECONDS)
            imported_event.set()
            project, is_last_read = store.get_project(PROJECT_NAME), False
            read_counts = Counter()  # By event count.
            while not is_last_read:
                is_last_read = window_run.done()
                event_count, finals = read_state(store, project)
                assert event_count >= max(read_counts, default=0)
                read_counts[event_count] += 1
                time.sleep(READ_INTERVAL_SECONDS)
        window_run.result()
    assert finals == targets
    print(f"{read_counts.total()} consistent reads of {len(read_counts)} states, up to {event_count:,} events")


if __name__ == "__main__":
    main()
