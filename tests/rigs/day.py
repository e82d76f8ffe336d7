"""Simulate a working day in the real window, without pauses, to detect growth in latency and memory.

python -m tests.rigs.day MEMORY.tmx

Each segment is looked up, filled from the memory or by prepared MT, edited with prediction, checked and confirmed.
The preview is open, and a simulated tracker sends gaze. Latency is the CPU time of the GUI thread, which other
processes do not affect. The exit status is 1 if one of these features was inactive or the log does not replay.
"""

import argparse
import gc
import os
import random
import statistics
import sys
import tempfile
import time
from collections import Counter
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path

# Worker processes import this module too, and their memory is measured.
lazy import psutil
lazy from PySide6.QtCore import Qt, QTimer
lazy from PySide6.QtTest import QTest
lazy from PySide6.QtWidgets import QApplication

import app.main  # noqa: F401 (it sets the collector's thresholds, as for the real program)
lazy from app.documents.importer import ImportOptions, import_files
lazy from app.gaze.fixations import read_fixations
lazy from app.gaze.live.messages import ConnectionState
lazy from app.gaze.settings import DEFAULT_FIXATION_SETTINGS
lazy from app.mt.configuration import add_model_to_project
lazy from app.projects.integrity import find_store_errors
lazy from app.projects.settings import save_settings, update_settings
lazy from app.recording.replay import verify_replay
lazy from app.tasks.worker import WorkerCall
lazy from app.ui.application import get_application, launch_window
lazy from app.ui.core.actions import Action
lazy from app.ui.core.task_runner import WorkerRole
lazy from app.ui.gaze import GazeSwitch
lazy from app.ui.preview.view import PreviewView
lazy from mt_connectors.local.install import install_model
lazy from tests.benchmarks.report import compute_percentile
lazy from tests.projects import load_events, load_segments, write_tmx_file, write_xliff_file
lazy from tests.rigs.gaze_tracker import RATE_HZ, SimulatedTracker
lazy from tests.screen import start_virtual_display
lazy from tm.exchange.tmx import SkippedUnit, TmxReader
lazy from tm.records.event import ChangeCause, EventKind
lazy from tm.records.gaze import Pane
lazy from tm.records.project import ProjectSettings
lazy from tm.store.database import Store
lazy from tm.store.gaze import list_streams
lazy from tm.store.log import list_recordings

WORDS = "die gespeicherte datei konnte wegen eines unbekannten fehlers nicht gelesen werden"
SCREEN_SIZE = 1440, 900
POLL_MS = 5
PREDICTION_DELAY_MS = 12  # Longer than the window's delay before it requests a prediction.
TIMEOUT_SECONDS = 120
PREFILL_TIMEOUT_SECONDS = 3


def build_project(store, directory, memory, segment_count):
    rng = random.Random(7)
    units = (unit for unit in islice(TmxReader(memory), 60_000) if not isinstance(unit, SkippedUnit))
    pairs = {u.variants[0].text.plain: u.variants[1].text.plain for u in units}
    candidates = [
        (" ".join(source.split()), target)
        for source, target in pairs.items()
        if 3 < len(source.split()) < 25 and not set("{}") & set(source + target)
    ]
    rng.shuffle(candidates)
    job_pairs, memory_pairs = candidates[:segment_count], candidates[segment_count // 2 :]
    sources = [f"{source} {rng.choice(['{1>now<1}', 'again'])}" for source, _ in job_pairs]
    mt_pairs = [(source, target) for source, (_, target) in zip(sources, job_pairs, strict=True)]
    model = install_model(str(write_tmx_file(directory / "mt.tmx", mt_pairs)), "Prepared")
    rng.shuffle(sources)
    words = sorted({w for source, _ in job_pairs for w in source.split() if w.isalpha() and len(w) > 5})
    terms = directory / "terms.csv"
    terms.write_text("en,de\n" + "".join(f"{w},{w}ung\n" for w in words), encoding="utf-8")
    files = [
        write_xliff_file(directory / "day.xlf", *sources),
        write_tmx_file(directory / "client.tmx", memory_pairs),
        terms,
    ]
    project = import_files(store, files, ImportOptions("Day", split=False)).project
    add_model_to_project(store, project.id, model)
    return project


def measure_rss_mb(processes):
    return sum(process.memory_info().rss for process in processes) / 1e6


def wait_until(condition):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not condition():
        assert time.monotonic() < deadline, f"the condition is still false after {TIMEOUT_SECONDS} s"
        yield POLL_MS


class DaySimulation:
    """Its generators yield the milliseconds for which the event loop should run."""

    def __init__(self, window, tracker):
        self._window, self._tracker, self._editor = window, tracker, window.grid.target
        self._rng, self._preview = random.Random(7), None
        self._key_times, self._confirm_times = [], []
        self.key_count = self.previewed_count = self.prefilled_count = 0
        self.gaze_seconds = 0.0

    def simulate_day(self, segment_count, key_count):
        self._window.commands.trigger_action(Action.PREVIEW)
        self._preview = self._window.findChild(PreviewView)
        controller = self._window.findChild(GazeSwitch).controller
        yield from wait_until(lambda: controller.status.state is ConnectionState.CONNECTED)
        start = time.perf_counter()
        print("| Tenth | Window, MB | Workers, MB | Objects | Key, ms: median | p99 | Confirm, ms |")
        print("|---|---|---|---|---|---|---|")
        for number in range(1, segment_count + 1):
            yield from self._translate_segment(number * key_count // segment_count)
            if 10 * number % segment_count < 10:
                self._print_row(10 * number // segment_count)
        self.gaze_seconds = time.perf_counter() - start

    def _translate_segment(self, total_key_count):
        """Retype the prefill from its middle until `key_count` is `total_key_count`, and confirm the segment."""
        window, editor, pane = self._window, self._editor, self._window.suggestions.pane
        deadline = time.monotonic() + PREFILL_TIMEOUT_SECONDS  # A fuzzy match is listed before it fills the target.
        yield from wait_until(lambda: editor.text or (pane.suggestion_list and time.monotonic() > deadline))
        self.prefilled_count += bool(editor.text)
        if not editor.text:
            print(f"No prefill for {window.context.session.current.source}: {pane.suggestion_list}", file=sys.stderr)
        start = editor.text.mask_codes().rfind(" ", 0, len(editor.text) // 2) + 1
        words = [word for word in editor.text[start:].plain.split() if word.isascii() and word.isprintable()]
        editor.set_selection(start, len(editor.text))
        for word in chain(words, iter(lambda: self._rng.choice(WORDS.split()), None)):
            if self.key_count >= total_key_count:
                break
            self._tracker.move_gaze(editor.viewport().mapToGlobal(editor.cursorRect().center()).toTuple())
            if editor.ghost_text and self._rng.random() < 0.5:
                self._press_key(Qt.Key.Key_Tab)
            else:
                self._type_word(word, total_key_count)
            yield from self._wait_for_prediction()
        segment = window.context.session.current
        self.previewed_count += bool(self._preview.isVisible() and self._preview.page.find_span(segment.id))
        window.context.segment_settled.emit(segment)  # Simulate the debounce timeout.
        yield 0
        self._time_action(self._confirm_times, window.commands.trigger_action, Action.CONFIRM)
        yield 0

    def _type_word(self, word, total_key_count):
        """Type `word` and a space, correcting a typo at one character in twenty."""
        typo_keys = "x", Qt.Key.Key_Backspace
        keys = [*(*(typo_keys if self._rng.random() < 0.05 else ()), character) for character in f"{word} "]
        for key in keys[: total_key_count - self.key_count]:
            self._press_key(key)

    def _wait_for_prediction(self):
        """A worker runs its calls in order, so the reply to a trivial call follows the prediction."""
        yield PREDICTION_DELAY_MS
        replies = []
        self._window.tasks.workers[WorkerRole.PREDICTION].submit(WorkerCall(callable, replies.append, replies.append))
        yield from wait_until(lambda: replies)

    def _press_key(self, key):
        self.key_count += 1
        self._time_action(self._key_times, QTest.keyClick, self._editor, key)

    def _time_action(self, samples, action, *arguments):
        start = time.thread_time()
        action(*arguments)
        QApplication.processEvents()
        samples.append(1000 * (time.thread_time() - start))

    def _print_row(self, tenth):
        process = psutil.Process()
        workers = (c for c in process.children() if c.name() != "Xvfb" and c.pid != self._tracker.process.pid)
        cells = (
            f"{measure_rss_mb([process]):.0f}",
            f"{measure_rss_mb(workers):.0f}",
            f"{len(gc.get_objects()) + gc.get_freeze_count():,}",
            f"{statistics.median(self._key_times):.1f}",
            f"{compute_percentile(self._key_times, 0.99):.1f}",
            f"{statistics.median(self._confirm_times):.1f}",
        )
        print(f"| {tenth} | {' | '.join(cells)} |", flush=True)
        self._key_times, self._confirm_times = [], []


def run_steps(application, steps):
    def run_step():
        try:
            delay_ms = next(steps, None)
        except BaseException:
            application.exit(1)
            raise
        if delay_ms is None:
            application.exit()
        else:
            timer.start(delay_ms)

    timer = QTimer(singleShot=True, timerType=Qt.TimerType.PreciseTimer)
    timer.timeout.connect(run_step)
    timer.start(0)
    assert application.exec() == 0


def verify_day(store, project, simulation):
    """Print what the store holds, and return whether every count reaches its minimum and there is no error."""
    segments = load_segments(store, project)
    events = load_events(store, project, EventKind.KEY_DOWN, EventKind.OFFERED, EventKind.CHANGE)
    kind_counts = Counter(event.kind for event in events)
    with store.begin_read() as connection:
        verification, recordings = verify_replay(connection, project.id), list_recordings(connection, project.id)
        sample_count = sum(stream.sample_count for stream in list_streams(connection, project.id))
    fixations = [*read_fixations(store, recording, DEFAULT_FIXATION_SETTINGS) for recording in recordings]
    locations = [fixation.hit.location for fixation in fixations]
    counts_and_minimums = {
        "Segments confirmed": (sum(segment.status.is_confirmed for segment in segments), len(segments)),
        "Segments prefilled": (simulation.prefilled_count, 0.99 * len(segments)),
        "Segments shown in the preview": (simulation.previewed_count, 0.99 * len(segments)),
        "Segments that replay exactly": (verification.segment_count - len(verification.results), len(segments)),
        "Keys logged": (kind_counts[EventKind.KEY_DOWN], simulation.key_count),
        "Predictions offered": (kind_counts[EventKind.OFFERED], len(segments)),
        "Predictions accepted": (sum(event.cause is ChangeCause.COMPLETION for event in events), len(segments) / 4),
        "Gaze samples stored": (sample_count, 0.99 * simulation.gaze_seconds * RATE_HZ),
        "Fixations on a target": (
            sum(bool(item and item.pane is Pane.TARGET) for item in locations),
            len(segments) / 4,
        ),
    }
    for title, (count, minimum) in counts_and_minimums.items():
        print(f"{'⚠ ' * (count < minimum)}{title}: {count:,} (minimum {minimum:,.0f})")
    print(f"Store errors: {(errors := find_store_errors(store))}")
    return not errors and all(count >= minimum for count, minimum in counts_and_minimums.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("memory", type=Path)
    parser.add_argument("--segments", type=int, default=2000)
    parser.add_argument("--keys", type=int, default=50_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name, start_virtual_display("{}x{}".format(*SCREEN_SIZE)) as variables:
        directory = Path(name)
        os.environ.update(variables, CAESURA_MODELS=str(directory / "models"))
        with Store(directory / "day.db") as store:
            project = build_project(store, directory, options.memory, options.segments)
            tracker = SimulatedTracker("gazepoint", SCREEN_SIZE, batch_seconds=0.05)
            save_settings(store, tracker.settings)
            update_settings(store, ProjectSettings, project.id, lambda settings: replace(settings, gaze=True))
            application, window = get_application(), launch_window(store)
            window.context.open_project(project)
            window.activateWindow()
            simulation = DaySimulation(window, tracker)
            run_steps(application, simulation.simulate_day(options.segments, options.keys))
            window.close()
            is_verified = verify_day(store, project, simulation)
            application.shutdown()
    return 0 if is_verified else 1


if __name__ == "__main__":
    sys.exit(main())
