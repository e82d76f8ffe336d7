"""Benchmark document updates and returned files against an import of the same document.

python -m tests.benchmarks.exchange [SEGMENTS]
"""

import random
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from app.documents.update.updater import update_document
from app.handoff.receive import preview_return
from app.handoff.send import send_project
from tests.app.handoff.sample_project import SampleProject, build_xliff
from tests.benchmarks.report import print_header, print_row, record_time
from tm.store.database import Store

WORDS = ["open", "close", "press", "valve", "pump", "lid", "cable", "the", "with", "after", "turn"]


class LockTimingStore(Store):
    """A store that records how long each transaction holds the write lock."""

    def __init__(self, path):
        self.lock_times = []
        super().__init__(path)

    @contextmanager
    def begin_write(self):
        with record_time(self.lock_times), super().begin_write() as connection:
            yield connection


def generate_units(count, rng):
    """Return `count` units; a fifth repeat an earlier unit, and a fifth have tags."""
    units = []
    for number in range(count):
        text = " ".join(rng.choices(WORDS, k=10))
        if number % 5 == 4:
            text = rng.choice(units)[1]
        elif number % 5 == 2:
            text += ' <g id="1">now</g>'
        units.append((f"u{number}", text, f'<target state="translated">De {text}</target>'))
    return units


def revise_units(units, rng):
    """Prepend a unit, change 5% of `units`, delete 1%, and move a tenth to the end."""
    changed = [
        (name, f"Then {text}") if rng.random() < 0.05 else (name, text, target)
        for name, text, target in units
        if rng.random() > 0.01
    ]
    split_index = len(changed) // 10
    return [("top", "A new title"), *changed[split_index:], *changed[:split_index]]


def time_call(function, *args):
    wall, cpu = time.perf_counter(), time.process_time()
    result = function(*args)
    figure = f"{time.perf_counter() - wall:.1f} s ({time.process_time() - cpu:.1f} s CPU)"
    return result, figure


def run_benchmark(count, directory, should_send):
    rng = random.Random(1)
    units = generate_units(count, rng)
    with LockTimingStore(directory / "store.db") as store:
        job, import_time = time_call(SampleProject, store, directory, "a.xlf", build_xliff(*units))
        baseline = f"import: {import_time}"
        revised_path = directory / "b.xlf"
        revised_path.write_text(build_xliff(*revise_units(units, rng)), encoding="utf-8")
        store.lock_times.clear()
        update, figure = time_call(update_document, store, job.document, revised_path)
        summary = f"{count:,} segments, {update.retained:,} kept"
        print_row(f"New version, {summary}", figure, baseline, "near-linear")
        print_row("  longest write lock", f"{max(store.lock_times):.2f} s")
        for format in ("xliff", "docx") if should_send else ():
            path = directory / f"sent.{format}"
            _, figure = time_call(send_project, store, job.project.id, format, path)
            print_row(f"Send {count:,} segments as {format}", figure, baseline)
            print_row("  preview it", time_call(preview_return, store, job.project.id, path)[1], baseline)


if __name__ == "__main__":
    max_size = int(sys.argv[1]) if len(sys.argv) > 1 else 100_000
    print_header()
    for size in (max_size // 10, max_size):
        with tempfile.TemporaryDirectory() as directory:
            run_benchmark(size, Path(directory), should_send=size < max_size)
