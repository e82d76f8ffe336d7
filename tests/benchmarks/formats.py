"""Import and export of a large XLIFF file: `python -m tests.benchmarks.formats [--segments N] [--formats ...]`.

Each figure is a whole `caesura` command. The baseline only parses the file with translate-toolkit and reads its units,
or sets every target and saves. Peak memory is that of the largest process.
"""

import argparse
import random
import tempfile
from pathlib import Path

from tests.app.formats import bilingual
from tests.benchmarks.baseline import print_comparison, run_caesura, run_python
from tests.benchmarks.report import print_header, print_row

TOOLKIT_SCRIPT = """
import sys
from translate.storage import xliff, xliff2
store = (xliff2.Xliff2File if sys.argv[1] == "xliff2" else xliff.xlifffile).parsefile(sys.argv[2])
texts = [(unit.source, unit.target) for unit in store.units]
if sys.argv[3:]:
    for unit, (source, _) in zip(store.units, texts):
        unit.target = f"[{source}]"
    store.savefile(sys.argv[3])
"""


def generate_sentences(count, paired_tag, standalone_tag):
    """Yield sentences of 12 words on average; a fifth have a tag pair, a tenth a placeholder."""
    rng = random.Random(1)
    words = ["".join(rng.choices("etaoinshrdlu", k=rng.randint(2, 9))) for _ in range(20_000)]
    for number in range(count):
        tokens = rng.choices(words, k=rng.randint(4, 20))
        if number % 5 == 0:
            tokens[1] = f'<{paired_tag} id="1">{tokens[1]}</{paired_tag}>'
        if number % 10 == 1:
            tokens[2] = f'<{standalone_tag} id="2"/>'
        yield f"The {' '.join(tokens)}."


def build_document(kind, count):
    if kind == "xliff2":
        units = (
            f'<unit id="u{number}">{bilingual.build_segment(text)}</unit>'
            for number, text in enumerate(generate_sentences(count, "pc", "ph"))
        )
        return bilingual.build_xliff2("\n".join(units))
    texts = enumerate(generate_sentences(count, "g", "x"))
    if kind == "xliff1":
        return bilingual.build_xliff1("\n".join(bilingual.build_unit(text, id=n) for n, text in texts))
    units = (bilingual.build_trados_unit(text).replace('id="u"', f'id="{n}"') for n, text in texts)
    return bilingual.build_sdlxliff("\n".join(units))


def measure_format(kind, count, directory):
    """Return the generated file's path, and the `Usage` of its import and of its export."""
    path, store = directory / f"{kind}-{count}.xlf", ("--db", directory / f"{kind}-{count}.db")
    path.write_text(build_document(kind, count), encoding="utf-8")
    import_usage = run_caesura(*store, "import", path, "--project", "p")
    run_caesura(*store, "pretranslate", "p", "--pseudo")
    return path, import_usage, run_caesura(*store, "export", "p", "--out", directory / "out")


def print_format_rows(kind, count, directory, with_scaling):
    path, *usages = measure_format(kind, count, directory)
    baselines = [run_python("-c", TOOLKIT_SCRIPT, kind, path, *output) for output in ([], [directory / "toolkit.xlf"])]
    jobs, targets = ("Import", "Export with every target new"), ("1x", "0.5x, 400 MB")
    for job, usage, baseline, target in zip(jobs, usages, baselines, targets, strict=True):
        print_comparison(f"{job}, {kind}, {count:,} segments, against translate-toolkit", usage, baseline, target)
    if with_scaling:
        _, *quarter_usages = measure_format(kind, count // 4, directory)
        for job, usage, quarter_usage in zip(jobs, usages, quarter_usages, strict=True):
            growth = f"{usage.cpu_seconds / quarter_usage.cpu_seconds:.1f}x the CPU time"
            print_row(f"{job}, {kind}: four times the segments", growth, quarter_usage, "4x")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--segments", type=int, default=100_000)
    kinds = ["xliff1", "xliff2", "sdlxliff"]
    parser.add_argument("--formats", nargs="+", choices=kinds, default=kinds[:1])
    parser.add_argument("--scaling", action="store_true", help="also measure a quarter of the segments")
    options = parser.parse_args()
    print_header()
    with tempfile.TemporaryDirectory() as name:
        measure_format("xliff1", 10, Path(name))  # Compiles the modules and fills the disk cache.
        for kind in options.formats:
            print_format_rows(kind, options.segments, Path(name), options.scaling)


if __name__ == "__main__":
    main()
