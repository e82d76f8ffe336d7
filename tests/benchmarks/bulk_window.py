"""Measure bulk changes in the real window, with the QA report open, against importing the same segments.

python -m tests.benchmarks.bulk_window PAIRS.tsv.xz OUTPUT_DIRECTORY [--segments 50000] [--rows PATTERN]

CPU time covers the window and all its worker processes. The baseline is the whole `caesura import` command on the
translated document. Half of the sources are in the memory, whose word alignment is already trained.
OUTPUT_DIRECTORY caches the store between runs.
"""

import argparse
import os
import re
import resource
import shutil
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import psutil

from app.alignment.projects import AlignmentTrainer
from app.documents.importer import ImportOptions, import_files
from app.ui.application import get_application
from app.ui.core.actions import Action
from tests.benchmarks.checks import build_term_rows
from tests.benchmarks.checks_alarms import LANGUAGES
from tests.benchmarks.everywhere_data import read_shuffled_pairs
from tests.benchmarks.everywhere_script import DEBOUNCE, accept_dialog, set_text
from tests.benchmarks.everywhere_window import WindowDriver
from tests.benchmarks.report import print_row
from tests.projects import write_tmx_file, write_xliff_file
from tests.screen import start_virtual_display
from tm.exchange.tables import write_table
from tm.store.database import Store

TERM_COUNT = 3000


def enable_regex(driver):
    driver.dialog.options[0].setChecked(True)


def disable_repair(driver):
    session = driver.window.context.session
    session.enqueue_settings(replace(session.settings, repair=False), session.project.id)


def confirm_all_and_close(driver):
    driver.window.commands.trigger_action(Action.SELECT_SHOWN)
    driver.window.commands.trigger_action(Action.CONFIRM)
    driver.window.close()


UNDO = [Action.UNDO, DEBOUNCE]
PRETRANSLATE = [Action.PRETRANSLATE, accept_dialog, DEBOUNCE]
# A row without a name is not reported. The pattern matches the first word of each target.
ROWS = [
    (None, [lambda driver: driver.open_project("Empty"), 2.0, Action.CHECK_PROJECT]),
    ("Pretranslate", PRETRANSLATE),
    ("Pretranslate: undo", UNDO),
    ("Pretranslate without match repair", [disable_repair, *PRETRANSLATE]),
    (None, [lambda driver: driver.open_project("Translated"), 2.0]),
    ("Run QA", [Action.CHECK_PROJECT]),
    ("Run QA again", [Action.CHECK_PROJECT]),
    ("Replace: preview", [Action.REPLACE, enable_regex, set_text("pattern", r"^\S+"),
                          set_text("replacement", r"\0 neu"), DEBOUNCE]),
    ("Replace", [accept_dialog, DEBOUNCE]),
    ("Replace: undo", UNDO),
    ("Lock", [Action.LOCK_SHOWN, DEBOUNCE]),
    ("Lock: undo", UNDO),
    ("Confirm all, and close the window at once", [confirm_all_and_close]),
]  # fmt: skip


def read_cpu_seconds():
    """Return the CPU time of this process, and that of its Python child processes, including ended ones."""
    process = psutil.Process()
    times = process.cpu_times()
    child_seconds = times.children_user + times.children_system
    for child in process.children():
        with suppress(psutil.Error):
            child_seconds += sum(child.cpu_times()[:2]) * (child.name() != "Xvfb")
    return times.user + times.system, child_seconds


def build_store(pairs_path, directory, segment_count):
    """Create the projects Translated and Empty with the same sources, a tenth of them with tags."""
    corpus = read_shuffled_pairs(pairs_path)
    pairs = corpus[:segment_count]
    tagged_pairs = [[f"{{1>{text}<1}}" if n % 10 == 0 else text for text in pair] for n, pair in enumerate(pairs)]
    translated_path = write_xliff_file(directory / "translated.xlf", *map(tuple, tagged_pairs))
    empty_path = write_xliff_file(directory / "empty.xlf", *(source for source, _ in tagged_pairs))
    memory_path = write_tmx_file(directory / "client.tmx", pairs[: segment_count // 2])
    terms_path = directory / "terms.csv"
    write_table(terms_path, ["en", "de"], build_term_rows([("", *pair) for pair in corpus], TERM_COUNT))
    with Store(directory / "building.db") as store:
        import_files(store, [translated_path, terms_path], ImportOptions("Translated", split=False))
        report = import_files(store, [empty_path, memory_path, terms_path], ImportOptions("Empty", split=False))
        AlignmentTrainer(store, report.project.id).train_memories(LANGUAGES)
    (directory / "building.db").rename(directory / "built.db")


def measure_import(directory):
    """Return the CPU and wall-clock seconds of `caesura import`."""
    arguments = ["--db", directory / "run" / "built.db", "import", directory / "translated.xlf", "--no-split"]
    cpu_start, start = read_cpu_seconds()[1], time.perf_counter()
    command = [sys.executable, "-m", "app.main", *arguments, "--project", "Baseline"]
    subprocess.run(command, check=True, capture_output=True)
    return read_cpu_seconds()[1] - cpu_start, time.perf_counter() - start


def measure_rows(driver, row_pattern, baseline):
    print_row("Task", "CPU time: window + workers", "Wall-clock time", "Longest UI block: CPU, wall clock")
    print("|---|---|---|---|")
    print_row("`caesura import`", *(f"{seconds:.2f} s" for seconds in baseline))
    for name, steps in ROWS:
        if name and not re.search(row_pattern, name):
            continue
        start = read_cpu_seconds()
        timing = driver.time_steps(steps, close_dialogs=False)
        window, workers = (after - before for before, after in zip(start, read_cpu_seconds(), strict=True))
        if name or timing.message:
            print_row(
                f"{name or 'Setup'} {timing.message}".strip(),
                f"{window:.2f} + {workers:.2f} s ({(window + workers) / baseline[0]:.2f}x)",
                f"{timing.seconds:.2f} s ({timing.seconds / baseline[1]:.2f}x)",
                f"{1000 * timing.thread_cpu:.0f} ms, {1000 * timing.wall:.0f} ms",
            )
        if "FAILED" in timing.message:
            raise SystemExit("The row failed or timed out. Later rows depend on it, so the run stops here.")


def main():
    import app.main  # noqa: F401 (it sets the collector's thresholds, as for the real program)

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", type=Path)
    parser.add_argument("output_directory", type=Path)
    parser.add_argument("--segments", type=int, default=50_000)
    parser.add_argument("--rows", default="", help="a regular expression for the rows' names")
    options = parser.parse_args()
    directory = options.output_directory.resolve() / str(options.segments)
    if not (directory / "built.db").exists():
        shutil.rmtree(directory, ignore_errors=True)
        build_store(options.pairs, directory, options.segments)
    shutil.rmtree(directory / "run", ignore_errors=True)
    (directory / "run").mkdir()
    store_path = Path(shutil.copy(directory / "built.db", directory / "run"))
    baseline = measure_import(directory)
    with start_virtual_display() as variables, Store(store_path) as store:
        os.environ.update(variables, CAESURA_MODELS=str(directory / "models"))  # Empty, so that no engine runs.
        os.environ.setdefault("CAESURA_PARALLEL", "1")  # As `app.main.main` does.
        application, driver = get_application(), WindowDriver(store, directory)
        driver.time_steps([0.2])
        measure_rows(driver, options.rows, baseline)
        driver.window.close()
        application.shutdown()
    print(f"\nPeak memory of the window: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


if __name__ == "__main__":
    main()
