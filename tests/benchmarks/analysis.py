"""How analysis scales; the analysis of 100,000 words against a large memory; and full memory scans.

    python -m tests.benchmarks.analysis scaling PAIRS.tsv.xz
    python -m tests.benchmarks.analysis large MEMORY.tmx SENTENCES.txt

`scaling` analyses the document and memory of the `everywhere` benchmark, at its size and at ten times both.
"""

import argparse
import random
import shutil
import tempfile
from functools import partial
from itertools import cycle
from pathlib import Path

from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from app.documents.importer import ImportOptions, import_files
from app.memories import maintenance
from app.memories.audit import find_duplicate_groups, find_rule_violations
from tests.benchmarks.baseline import run_caesura
from tests.benchmarks.everywhere_data import SEGMENTS, UNITS, read_shuffled_pairs, write_document_and_memory
from tests.benchmarks.report import print_header, print_row, record_time
from tests.benchmarks.search_data import MEMORY_NAME, add_cache_option, get_cached_path, get_memory_store
from tests.memories import write_xliff
from tm.records.memory import UnitScope
from tm.store import memories, units
from tm.store.database import Store

WORD_COUNT = 100_000
SCAN_SAMPLE_SIZE = 20
RUN_COUNT = 3


def generate_sources(sentences, min_words):
    """Return `min_words` words of `sentences`; repeats have a fifth of their words replaced."""
    rng = random.Random(1)
    vocabulary = " ".join(sentences).split()
    sources, word_count = [], 0
    for index, sentence in enumerate(cycle(sentences)):
        words = sentence.split()
        if index >= len(sentences):
            words = [rng.choice(vocabulary) if rng.random() < 0.2 else word for word in words]
        sources.append(" ".join(words))
        word_count += sum(any(map(str.isalnum, word)) for word in words)
        if word_count >= min_words:
            return sources
    raise SystemExit("The file has no sentences.")


def time_call(function):
    samples = []
    with record_time(samples):
        function()
    return samples[0]


def run_analysis(store_path, project, *options):
    """Return the `Usage` of the fastest run of `caesura analyse`, including process start-up."""
    return min(run_caesura("--db", store_path, "analyse", project, *options) for _ in range(RUN_COUNT))


def time_analysis(store, project, *options):
    return run_analysis(store.path, project, *options).wall_seconds


def write_job_store(corpus, scale, path):
    write_document_and_memory(read_shuffled_pairs(corpus), path.parent, scale)
    with Store(path) as store:
        import_files(
            store, [path.with_name("job.xlf"), path.with_name("client.tmx")], ImportOptions("Job", split=False)
        )


def measure_scaling(arguments):
    corpus = arguments.pairs
    paths = [
        get_cached_path(arguments.cache, corpus, f"job-{n}.db", partial(write_job_store, corpus, n)) for n in (1, 10)
    ]
    small, large = (run_analysis(path, "Job") for path in paths)
    print_header()
    print_row(
        f"`caesura analyse`: {10 * SEGMENTS:,} segments, {10 * UNITS:,} units",
        f"{large}: {large.wall_seconds / small.wall_seconds:.1f}x ({large.cpu_seconds / small.cpu_seconds:.1f}x CPU)",
        f"a tenth of both: {small}",
        "11x",
    )


def estimate_scan_seconds(store, memory, sources):
    """Extrapolate the time of a rapidfuzz scan of `memory` from a sample of `sources`."""
    code_points = {}

    def encode_words(text):
        words = text.lower().split()
        return "".join([code_points.setdefault(word, chr(len(code_points) % 0x110000)) for word in words])

    choices = [encode_words(unit.unpack_texts()[0].plain) for *_, unit in units.stream_units(store, memory.id)]
    sample = [encode_words(source) for source in random.Random(1).choices(sources, k=SCAN_SAMPLE_SIZE)]
    options = {"scorer": Levenshtein.normalized_similarity, "score_cutoff": 0.5, "limit": 1}
    elapsed = time_call(lambda: [process.extract(query, choices, **options) for query in sample])
    return elapsed * len(sources) / SCAN_SAMPLE_SIZE


def run_benchmark(store, directory, sentences):
    sources = generate_sources(sentences, WORD_COUNT)
    for name, texts, memory in (
        ("matched", sources, MEMORY_NAME),
        ("alone", sources, ""),
        ("fourfold", generate_sources(sentences, 4 * WORD_COUNT), ""),
    ):
        path = write_xliff(directory / f"{name}.xlf", *texts)
        import_files(store, [path], ImportOptions(name, memory, split=False))
    with store.begin_read() as connection:
        memory = memories.get_memory(connection, MEMORY_NAME)
        unit_count = units.count_units(connection, memory.id)
    print_header()
    scan = f"{estimate_scan_seconds(store, memory, sources):,.0f} s: a scan, from {SCAN_SAMPLE_SIZE} of the segments"
    title = f"`caesura analyse`: {WORD_COUNT:,} words, {len(sources):,} segments, {unit_count:,} units"
    print_row(title, f"{time_analysis(store, 'matched'):.2f} s", scan, "3 s")
    print_row("The same with `--internal`", f"{time_analysis(store, 'matched', '--internal'):.2f} s")
    base_seconds, fourfold = (time_analysis(store, name, "--internal") for name in ("alone", "fourfold"))
    print_row("`--internal` alone, four times the words", f"{fourfold:.2f} s", f"{base_seconds:.2f} s for once")
    read_seconds = time_call(lambda: sum(1 for _ in units.stream_units(store, memory.id)))
    search = maintenance.UnitSearch(UnitScope(memory.id), "window")
    for title, function in (
        ("Browser: first rows of a search", lambda: maintenance.search_batch(store, search)),
        ("Browser: the whole search", lambda: list(maintenance.find_units(store, search))),
        ("Duplicates and conflicts", lambda: find_duplicate_groups(store, memory.id)),
        ("All nine cleaning rules", lambda: find_rule_violations(store, memory.id)),
    ):
        print_row(title, f"{time_call(function):.2f} s", f"{read_seconds:.2f} s to read every unit")


def measure_large_memory(arguments):
    sentences = [line for line in arguments.sentences.read_text("utf-8").split("\n") if line.strip()]
    cached_path = get_memory_store(arguments.cache, arguments.tmx)
    with tempfile.TemporaryDirectory() as directory, Store(Path(shutil.copy(cached_path, directory))) as store:
        run_benchmark(store, Path(directory), sentences)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    scaling, large = commands.add_parser("scaling"), commands.add_parser("large")
    scaling.add_argument("pairs", type=Path, help="lines of a package, a source and a target")
    large.add_argument("tmx", type=Path, help="an English-German memory")
    large.add_argument("sentences", type=Path, help="English sentences, one to a line")
    for command, measure in ((scaling, measure_scaling), (large, measure_large_memory)):
        add_cache_option(command)
        command.set_defaults(measure=measure)
    arguments = parser.parse_args()
    arguments.measure(arguments)


if __name__ == "__main__":
    main()
