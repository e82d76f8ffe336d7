"""Import, opening and export of many small documents: `python -m tests.benchmarks.many_documents [--documents N]`.

The documents are XLIFF, HTML and text files of ten sentences. Import and export are whole commands. Opening is measured
in the real window, until it is idle. Each time is also given net of that for one document, which is a fixed cost.
"""

import argparse
import os
import tempfile
from itertools import batched
from pathlib import Path

from app.ui.application import get_application
from tests.app.formats import bilingual
from tests.benchmarks.baseline import run_caesura
from tests.benchmarks.everywhere_window import WindowDriver
from tests.benchmarks.formats import generate_sentences
from tests.benchmarks.report import print_header, print_row
from tests.screen import start_virtual_display
from tm.store.database import Store

SENTENCES_PER_DOCUMENT = 10
JOBS = ("Import", "Opening", "Export")


def write_documents(directory, count):
    directory.mkdir(parents=True)
    sentences = generate_sentences(count * SENTENCES_PER_DOCUMENT, "g", "x")
    for number, texts in enumerate(batched(sentences, SENTENCES_PER_DOCUMENT, strict=True)):
        plain_texts = [text.partition("<")[0] + "end." for text in texts]
        suffix, content = (
            ("xlf", bilingual.build_xliff1("".join(bilingual.build_unit(t, id=n) for n, t in enumerate(texts)))),
            ("html", "<html><body>" + "".join(f"<p>{text}</p>" for text in plain_texts) + "</body></html>"),
            ("txt", "\n\n".join(plain_texts)),
        )[number % 3]
        (directory / f"{number}.{suffix}").write_text(content, encoding="utf-8")
    return sorted(path.name for path in directory.iterdir())


def measure_opening(directory):
    with Store(directory / "caesura.db") as store:
        driver = WindowDriver(store, directory)
        driver.time_steps([0.2])
        seconds, cpu_seconds, *_ = driver.time_steps([lambda _: driver.open_project("p")])
        if driver.messages:
            raise SystemExit(f"opening the project in {directory} failed: {driver.messages}")
        driver.window.close()
    return seconds, cpu_seconds


def measure_jobs(directory, count):
    """Return the wall seconds and CPU seconds of each of `JOBS`."""
    names, store = write_documents(directory / "in", count), ("--db", directory / "caesura.db")
    languages = "--source-lang", "en", "--target-lang", "de"
    import_usage = run_caesura(*store, "import", *names, "--project", "p", *languages, cwd=directory / "in")
    run_caesura(*store, "pretranslate", "p", "--pseudo")
    export_usage = run_caesura(*store, "export", "p", "--out", directory / "out")
    return import_usage[:2], measure_opening(directory), export_usage[:2]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=2000)
    count = parser.parse_args().documents
    with tempfile.TemporaryDirectory() as name, start_virtual_display() as variables:
        os.environ.update(variables)
        application = get_application()
        sizes = (3, 1, count // 4, count)  # The first run loads the window's modules.
        _, *results = [measure_jobs(Path(name, str(index)), size) for index, size in enumerate(sizes)]
        application.shutdown()
    print_header()
    for job, fixed, quarter, full in zip(JOBS, *results, strict=True):
        net_ratio = f"{(full[1] - fixed[1]) / (quarter[1] - fixed[1]):.1f}x" if quarter[1] > 1.2 * fixed[1] else "n/a"
        ratios = f"{full[0] / quarter[0]:.1f}x ({full[1] / quarter[1]:.1f}x CPU, net {net_ratio})"
        times = [f"{seconds:.2f} s ({cpu_seconds:.2f} s CPU)" for seconds, cpu_seconds in (full, quarter)]
        print_row(f"{job}, {count:,} documents", f"{times[0]}: {ratios}", f"{count // 4:,}: {times[1]}", "4x")


if __name__ == "__main__":
    main()
