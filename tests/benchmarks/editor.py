"""Benchmark the window under Xvfb with 100,000 segments, a large memory and 50,000 terms.

python -m tests.benchmarks.editor LARGE.tmx OUTPUT_DIRECTORY [--parts PART...]

OUTPUT_DIRECTORY caches the store between runs. Sources come from the memory, each with one word changed.
"""

import argparse
import csv
import os
import random
import shutil
import signal
import statistics
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import cycle, islice, pairwise
from pathlib import Path

from PySide6.QtCore import QEvent, QEventLoop, QObject, QTimer
from PySide6.QtWidgets import QTextEdit

from app.alignment.projects import AlignmentTrainer
from app.documents.importer import ImportOptions, import_files
from app.memories.maintenance import compact_indexes
from app.projects.catalog import get_project, list_language_pairs
from app.suggestions.pretranslation import pretranslate_project
from app.ui.application import get_application, launch_window
from app.ui.core.actions import Action
from app.ui.preview.outlines import OutlineCache
from tests.benchmarks.keyboard import start_typing
from tests.benchmarks.report import compute_percentile, print_header, print_row, record_time
from tests.projects import load_events, write_xliff_file
from tests.screen import start_virtual_display
from tm.exchange.tmx import TmxReader
from tm.progress import ignore_progress
from tm.records.event import EventKind
from tm.records.segment import Origin
from tm.store.database import Store
from tm.store.memories import list_attachments
from tm.store.projects import find_project

TERM_COUNT = 50_000
SENTENCE = "die gespeicherte datei konnte wegen eines unbekannten fehlers nicht gelesen werden "
TAG_PAIR_COUNT = 500
PARTS = ("open", "confirm", "commands", "typing", "tags", "launch")
# With arguments, it runs `caesura ARGUMENTS`. It exits once a typed key is painted and, in Caesura, saved.
FIRST_KEY_SCRIPT = """
import os, sys

def type_key(application):
    from PySide6.QtCore import QEvent, Qt
    from PySide6.QtGui import QKeyEvent
    (window,) = (widget for widget in application.topLevelWidgets() if widget.isVisible())
    while not window.windowHandle().isExposed():
        application.processEvents()
    application.processEvents()
    editor = window.grid.target if sys.argv[1:] else window
    application.sendEvent(editor, QKeyEvent(QEvent.Type.KeyPress, Qt.Key.Key_X, Qt.KeyboardModifier.NoModifier, "x"))
    editor.viewport().repaint()
    if sys.argv[1:]:
        window.context.session.save()
        assert window.context.session.current.target.plain.startswith("x")
    os._exit(0)

if sys.argv[1:]:
    import app.main, app.ui
    from PySide6.QtWidgets import QApplication
    QApplication.exec = type_key
    app.main.main()
else:
    from PySide6.QtWidgets import QApplication, QTextEdit
    application, editor = QApplication([]), QTextEdit()
    editor.show()
    type_key(application)
"""


def build_store(memory, directory, segment_count):
    rng = random.Random(7)
    pairs = [[v.text.plain for v in unit.variants] for unit in islice(TmxReader(memory, ignore_progress), 160_000)]
    usable_pairs = [pair for pair in pairs if len(pair[0].split()) > 3 and not set("{}") & set("".join(pair))]
    units = []
    for number in range(segment_count):
        source, target = rng.choice(usable_pairs)
        words = source.split()
        words[rng.randrange(len(words))] = rng.choice(["{1>lamp<1}", "river", "quietly"])
        units.append((" ".join(words), target, "translated") if number % 2 else " ".join(words))
    phrases = {" ".join(s.split()[:2]).lower(): " ".join(t.split()[:2]) for s, t in pairs}
    with (directory / "terms.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("en", "de"), *islice(phrases.items(), TERM_COUNT)])
    files = [write_xliff_file(directory / "large.xlf", *units), memory, directory / "terms.csv"]
    with Store(directory / "built.db") as store:
        import_files(store, files, ImportOptions("Large", split=False))


def update_derived_data(path):
    """Build the index and the word alignment if they are outdated, so that the window need not."""
    with Store(path) as store:
        project = get_project(store, "Large")
        compact_indexes(store, project.id, ignore_progress)
        AlignmentTrainer(store, project.id).train_memories(list_language_pairs(store, project.id)[0])


def create_project(store, name, path):
    """Import the document at `path` into a new project that uses the large memory."""
    with store.begin_read() as connection:
        memory_name = list_attachments(connection, find_project(connection, "Large").id)[-1].memory.name
    import_files(store, [path], ImportOptions(name, memory=memory_name, split=False))
    return get_project(store, name)


def open_project(window, project):
    window.context.open_project(project)
    wait_until(lambda: window.context.session.cache.is_fully_loaded)
    wait_until(lambda: window.suggestions.pane.suggestion_list is not None)
    # The outline is parsed in a background process, which must not compete with the measurement.
    outlines = window.findChild(OutlineCache)
    wait_until(lambda: all(map(outlines.is_loaded, window.context.session.documents)), 50)
    run_event_loop(2)


@dataclass(frozen=True)
class TypingTimes:
    """All times are in seconds. CPU times are those of the GUI thread."""

    latencies: list[float]  # Per key, from sending it to the end of its paint.
    send_times: list[list[float]]  # Per sentence and key.
    paint_cpu_times: list[float]  # Per key, from its first event to the end of its paint.
    cpu_time_per_key: float  # The mean, including all work after the paint.


class PaintRecorder(QObject):
    """Record the end time of the paint that follows each key press, and the CPU time until then."""

    def __init__(self, widget):
        super().__init__()
        self.pending_keys, self.paint_times, self.cpu_times = [], [], []
        self.override_cpu_time = None
        widget.installEventFilter(self)
        widget.window().installEventFilter(self)

    def eventFilter(self, watched, event):  # noqa: N802
        kind = event.type()
        if kind is QEvent.Type.ShortcutOverride:  # It precedes the KeyPress of the same key.
            self.override_cpu_time = self.override_cpu_time or time.thread_time()
        elif kind is QEvent.Type.KeyPress:
            self.pending_keys.append(self.override_cpu_time or time.thread_time())
            self.override_cpu_time = None
        elif kind is QEvent.Type.UpdateRequest and self.pending_keys:
            watched.event(event)
            self.paint_times += [time.perf_counter()] * len(self.pending_keys)
            self.cpu_times += [time.thread_time() - start for start in self.pending_keys]
            self.pending_keys.clear()
            return True
        return False


class WindowPaintRecorder(QObject):
    """Record the wall and CPU time at the end of each paint of `window` while `condition` is true."""

    def __init__(self, window, condition):
        super().__init__()
        self.times, self._condition = [], condition
        window.installEventFilter(self)

    def eventFilter(self, watched, event):  # noqa: N802
        if event.type() is not QEvent.Type.UpdateRequest or not self._condition():
            return False
        watched.event(event)
        self.times.append((time.perf_counter(), time.thread_time()))
        return True


def wait_until(condition, interval_ms=5):
    loop, timer = QEventLoop(), QTimer(interval=interval_ms)
    timer.timeout.connect(lambda: condition() and loop.quit())
    timer.start()
    if not condition():
        loop.exec()


def run_event_loop(seconds):
    end = time.monotonic() + seconds
    wait_until(lambda: time.monotonic() > end, 50)


def time_typing(widget, sentence_count, before_sentence):
    """Type `SENTENCE` into `widget` `sentence_count` times, and return the `TypingTimes`."""
    widget.window().activateWindow()
    widget.setFocus()
    wait_until(widget.hasFocus)
    recorder, send_times, cpu_time = PaintRecorder(widget), [], 0
    for _ in range(sentence_count):
        before_sentence()
        run_event_loop(0.5)
        pipe = start_typing(SENTENCE)
        cpu_start = time.thread_time()
        wait_until(pipe.poll, 200)
        cpu_time += time.thread_time() - cpu_start
        send_times.append(pipe.recv())
    timestamps = [timestamp for sentence in send_times for timestamp in sentence]
    latencies = [end - start for start, end in zip(timestamps, recorder.paint_times, strict=True)]
    return TypingTimes(latencies, send_times, recorder.cpu_times, cpu_time / len(latencies))


def format_ms(seconds):
    return f"{1000 * seconds:.1f} ms"


def time_bare_editor(sentence_count):
    """Return the key latencies of a QTextEdit."""
    editor = QTextEdit()
    editor.resize(500, 80)
    editor.show()
    latencies = time_typing(editor, sentence_count, editor.clear).latencies
    editor.close()
    return latencies


def measure_typing(window, memory, sentence_count, baseline_latencies):
    def open_empty_segment():
        window.commands.trigger_action(Action.NEXT_UNFINISHED)
        wait_until(lambda: window.suggestions.pane.suggestion_list is not None)
        window.commands.trigger_action(Action.CLEAR)

    store, project = window.context.store, window.context.session.project
    loads = {
        "idle": None,
        "during an import": partial(import_files, store, [memory], ImportOptions(memory="Again")),
        "during pretranslation": partial(pretranslate_project, store, project.id, None),
    }
    for name, function in loads.items():
        job = function and window.tasks.run_job(name, function)
        times = time_typing(window.grid.target, min(sentence_count, 2) if job else sentence_count, open_empty_segment)
        latencies, send_times = times.latencies, times.send_times
        note = " (the job ended first)" if job and not window.tasks.jobs else ""
        ratio = compute_percentile(latencies, 0.99) / compute_percentile(baseline_latencies, 0.99)
        print_row(
            f"Key to paint, median and p99, {name}{note}",
            f"{format_ms(statistics.median(latencies))}, {format_ms(compute_percentile(latencies, 0.99))}",
            f"Bare QTextEdit, idle: {format_ms(statistics.median(baseline_latencies))}, "
            f"{format_ms(compute_percentile(baseline_latencies, 0.99))} ({ratio:.1f}x)",
            "16.7 ms" if job else "2x",
        )
        window.context.session.save()
        keys = load_events(store, project, EventKind.KEY_DOWN)[-len(latencies) :]
        timestamps = [timestamp for sentence in send_times for timestamp in sentence]
        errors = [
            abs((b.time - a.time) / 1000 - (d - c))
            for (a, b), (c, d) in zip(pairwise(keys), pairwise(timestamps), strict=True)
        ]
        print_row(
            f"Error of logged key intervals, p99, {name}",
            format_ms(compute_percentile(errors, 0.99)),
            "The sender's clock",
            "2 ms",
        )
        if job and window.tasks.jobs:
            job.cancel()
            wait_until(lambda: not window.tasks.jobs, 100)


def measure_confirmation(window, title, count, baseline_latencies, target=""):
    """Time `count` confirmations until the next segment's matches are painted, and until its target is filled."""
    confirm_times, cpu_times, prefill_times, change_times = [], [], [], []
    context, pane = window.context, window.suggestions.pane

    def record_change(ids):
        change_times.append((time.perf_counter(), ids))

    context.segments_changed.connect(record_change)
    paints = WindowPaintRecorder(window, lambda: pane.suggestion_list is not None)
    window.activateWindow()
    for _ in range(count):
        window.commands.trigger_action(Action.COPY_SOURCE)
        run_event_loop(0.15)
        start, cpu_start = time.perf_counter(), time.thread_time()
        window.commands.trigger_action(Action.CONFIRM)
        change_times.clear()
        paints.times.clear()
        wait_until(lambda: paints.times, 50)
        confirm_times.append(paints.times[0][0] - start)
        cpu_times.append(paints.times[0][1] - cpu_start)
        run_event_loop(0.1)
        if (segment := context.session.current).provenance.origin is Origin.TM:
            prefill_times += [end - start for end, ids in change_times if segment.id in ids][:1]
    context.segments_changed.disconnect(record_change)
    window.removeEventFilter(paints)
    key_time, p95 = statistics.median(baseline_latencies), compute_percentile(confirm_times, 0.95)
    print_row(
        f"{title}, median and p95",
        f"{format_ms(statistics.median(confirm_times))}, {format_ms(p95)} ({p95 / key_time:.0f}x); GUI thread CPU "
        f"{format_ms(statistics.median(cpu_times))}, {format_ms(compute_percentile(cpu_times, 0.95))}",
        f"A bare QTextEdit's median key: {format_ms(key_time)}",
        target,
    )
    print_row(
        f"The same until a match fills the target ({len(prefill_times)} segments)",
        f"{format_ms(statistics.median(prefill_times))}, {format_ms(compute_percentile(prefill_times, 0.95))}",
    )


def measure_similar_confirmations(window, directory, baseline_latencies):
    """Each confirmed unit is the next segment's best match, so no prefetched list can be shown."""
    words = [*SENTENCE.split(), "lamp", "river", "quietly", "stone", "window", "garden"]
    sources = [f"The {a} of the selected {b} could not be opened for reading." for a in words[-2:] for b in words]
    path = write_xliff_file(directory / "similar.xlf", *sources)
    open_project(window, create_project(window.context.store, "Similar", path))
    measure_confirmation(window, "Confirm, if the unit matches the next segment", len(sources) - 2, baseline_latencies)


def measure_tagged_typing(window, directory):
    words = list(islice(cycle(SENTENCE.split()), TAG_PAIR_COUNT))
    notation = " ".join(f"{{{number}>{word}<{number}}}" for number, word in enumerate(words, 1))
    for name, attribute in {"tags": "", "bold text": ' ctype="bold"'}.items():
        path = write_xliff_file(directory / f"{name}.xlf", (notation, notation, "needs-review-translation"))
        path.write_text(path.read_text(encoding="utf-8").replace("<g ", f"<g{attribute} "), encoding="utf-8")
        open_project(window, create_project(window.context.store, name, path))
        box = window.grid.target
        assert (len(box.text.codes), bool(box.hidden_offsets)) == (2 * TAG_PAIR_COUNT, bool(attribute))
        offset = len(box.text) // 4
        times = time_typing(box, 1, partial(box.set_selection, offset, offset))
        print_row(
            f"Key to paint among {TAG_PAIR_COUNT} tag pairs shown as {name}, median and p95",
            f"{format_ms(statistics.median(times.latencies))}, {format_ms(compute_percentile(times.latencies, 0.95))}; "
            f"GUI thread CPU {format_ms(statistics.median(times.paint_cpu_times))}, and "
            f"{format_ms(times.cpu_time_per_key)} with the work after the paint",
            "",
            "16.7 ms",
        )


def measure_opening(window, project):
    """Time the call that opens `project`, and every pass of the event loop until its segments are loaded."""
    block_times = []
    for _ in range(3):
        window.context.close_project()
        run_event_loop(0.5)
        ticks = [(time.perf_counter(), time.thread_time())]
        window.context.open_project(project)
        wait_until(partial(record_tick, window, ticks), 1)
        block_times.append([max(b - a for a, b in pairwise(clock)) for clock in zip(*ticks, strict=True)])
    wall_time, cpu_time = map(statistics.median, zip(*block_times, strict=True))
    print_row(
        "Opening: longest UI block",
        f"{format_ms(wall_time)}; GUI thread CPU {format_ms(cpu_time)}",
        "",
        "100 ms",
    )


def record_tick(window, ticks):
    """Append the wall and CPU time to `ticks`, and return whether all segments are loaded."""
    ticks.append((time.perf_counter(), time.thread_time()))
    return window.context.session.cache.is_fully_loaded


def measure_commands(app, window):
    def time_until_painted(samples, action):
        with record_time(samples):
            action()
            app.processEvents()

    def apply_filter(text):
        window.filter.text.setText(text)
        window.filter.apply_filter()

    window.commands.trigger_action(Action.FILTER)
    for name, actions in {
        "Filter": [partial(apply_filter, text) for text in ("e", "file", "Datei", "zzz", "")],
        "Jump to the end or start": [
            partial(window.commands.trigger_action, a) for a in (Action.LAST, Action.FIRST) * 3
        ],
        "Resize": [partial(window.resize, width, 860) for width in (1000, 1360, 1180, 1400)],
    }.items():
        samples = []
        for action in actions:
            time_until_painted(samples, action)
            run_event_loop(0.2)
        print_row(f"{name}, worst", format_ms(max(samples)), "", "100 ms")


def time_launch(*arguments):
    """Return the wall and CPU time of `FIRST_KEY_SCRIPT`, without the CPU time of its worker processes."""
    start = time.perf_counter()
    pid = os.posix_spawn(sys.executable, [sys.executable, "-c", FIRST_KEY_SCRIPT, *arguments], os.environ, setpgroup=0)
    _, status, usage = os.wait4(pid, 0)
    wall_time = time.perf_counter() - start
    with suppress(ProcessLookupError):
        os.killpg(pid, signal.SIGTERM)  # Its workers.
    assert status == 0
    time.sleep(0.3)
    return wall_time, usage.ru_utime + usage.ru_stime


def measure_launch(path):
    samples = [(*time_launch("--db", str(path)), *time_launch()) for _ in range(7)]
    wall_time, cpu_time, bare_wall_time, bare_cpu_time = map(statistics.median, zip(*samples, strict=True))
    print_row(
        "Launch to a saved key in the last project",
        f"{format_ms(wall_time)} ({wall_time / bare_wall_time:.1f}x); "
        f"CPU {format_ms(cpu_time)} ({cpu_time / bare_cpu_time:.1f}x)",
        f"A key in a bare Qt window: {format_ms(bare_wall_time)}; CPU {format_ms(bare_cpu_time)}",
        "3x",
    )


def measure_window(app, window, options):
    parts, project = set(options.parts), get_project(window.context.store, "Large")
    baseline_latencies = []
    if parts & {"confirm", "typing"}:
        baseline_latencies = time_bare_editor(options.sentences if "typing" in parts else 1)
    if "open" in parts:
        measure_opening(window, project)
    if parts & {"confirm", "commands", "typing"}:
        open_project(window, project)
    if "confirm" in parts:
        title = "Confirm to the next segment with its matches"
        measure_confirmation(window, title, options.confirmations, baseline_latencies, "15x at p95")
    if "commands" in parts:
        measure_commands(app, window)
        window.filter.dismiss_filter()
    if "typing" in parts:
        measure_typing(window, options.memory, options.sentences, baseline_latencies)
    if "confirm" in parts:
        measure_similar_confirmations(window, options.output_directory, baseline_latencies)
    if "tags" in parts:
        measure_tagged_typing(window, options.output_directory)
    window.context.open_project(project)  # The last project, for `measure_launch`.


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("memory", type=Path)
    parser.add_argument("output_directory", type=Path)
    parser.add_argument("--sentences", type=int, default=5, help="of 83 keys each")
    parser.add_argument("--segments", type=int, default=100_000, help="in a store that is not cached yet")
    parser.add_argument("--confirmations", type=int, default=100)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    options = parser.parse_args()
    options.output_directory.mkdir(parents=True, exist_ok=True)
    if not (options.output_directory / "built.db").exists():
        build_store(options.memory, options.output_directory, options.segments)
    update_derived_data(options.output_directory / "built.db")
    for stale_path in options.output_directory.glob("run.db*"):
        stale_path.unlink() if stale_path.is_file() else shutil.rmtree(stale_path)
    path = shutil.copy(options.output_directory / "built.db", options.output_directory / "run.db")
    os.sync()
    with start_virtual_display() as variables, Store(path) as store:
        os.environ.update(variables)
        app = get_application()
        window = launch_window(store)
        print_header()
        measure_window(app, window, options)
        window.close()
        if "launch" in options.parts:
            store.close()
            measure_launch(path)
        sys.stdout.flush()
        app.shutdown()


if __name__ == "__main__":
    import app.main  # noqa: F401 (it sets the collector's thresholds, as for the real program)

    main()
