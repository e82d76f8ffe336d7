"""The time from a TMX file to its first match, as whole commands, against translate-toolkit.

    python -m tests.benchmarks.search_import MEMORY.tmx [--units 165296] [--scaling]

Caesura's time is that of `caesura import` and then `caesura match`, which leave a store on disk. The baseline is one
process that parses the file, builds translate-toolkit's matcher and asks it the same query.
"""

import argparse
import json
import tempfile
import time
from functools import partial
from pathlib import Path

from tests.benchmarks.baseline import add_baseline_option, run_caesura, run_python
from tests.benchmarks.report import compute_percentile, print_header, print_row, record_time
from tests.benchmarks.search_data import MEMORY_NAME, add_cache_option, create_pool, get_cached_path, write_first_units
from tm.exchange.tmx import TmxReader
from tm.records.memory import Unit, UnitVariant
from tm.store.database import Store
from tm.store.memories import create_memory
from tm.store.units import count_units, save_confirmed_unit
from tm.text.tagged import TaggedText

TOOLKIT_SCRIPT = """
import sys
from translate.search.match import matcher
from translate.storage.tmx import tmxfile
print(len(matcher(tmxfile.parsefile(sys.argv[1])).matches(sys.argv[2])))
"""


def run_import(tmx, store_path, **options):
    return run_caesura("--db", store_path, "import", tmx, "--memory", MEMORY_NAME, **options)


def measure_first_match(tmx, source, target_language, **options):
    """Return the wall time, and a description, of importing `tmx` into a new store and matching `source`."""
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory, "store.db")
        imported = run_import(tmx, path, **options)
        arguments = ("--memory", MEMORY_NAME, "--source-lang", source.language, "--target-lang", target_language)
        matched = run_caesura("--db", path, "match", "--json", *arguments, stdin=f"{source.text.plain}\n", **options)
    assert json.loads(matched.stdout)["matches"]
    return imported.wall_seconds + matched.wall_seconds, f"import {imported}; match {matched}"


def measure_against_toolkit(title, tmx, args):
    units = (unit for unit in TmxReader(tmx) if isinstance(unit, Unit))
    # The toolkit's matcher ignores sources of over 70 characters.
    source, target = next(unit.variants[:2] for unit in units if 20 <= len(unit.variants[0].text) <= 60)
    checkouts = {"": {}} | (
        {", baseline checkout": {"checkout": args.baseline_checkout}} if args.baseline_checkout else {}
    )
    baselines, samples = [], {label: [] for label in checkouts}
    for _ in range(args.runs):
        baselines.append(run_python("-c", TOOLKIT_SCRIPT, tmx, source.text.plain))
        for label, options in checkouts.items():
            samples[label].append(measure_first_match(tmx, source, target.language, **options))
    baseline = min(baselines)
    assert int(baseline.stdout)
    for label, runs in samples.items():
        seconds, description = min(runs)
        figure = f"{seconds:.2f} s, {baseline.wall_seconds / seconds:.2f}x as fast ({description})"
        print_row(f"{title}, {tmx.stat().st_size / 1e6:.0f} MB{label}", figure, f"translate-toolkit {baseline}", "2x")


def time_commits_during_import(tmx, path):
    """Return the commit times during another process's import, and the number of lost units."""
    pair = tuple(UnitVariant(language, TaggedText.of("Some words")) for language in ("en", "de"))
    samples = []
    with Store(path) as store, create_pool() as pool:
        with store.begin_write() as connection:
            memory = create_memory(connection, "own")
        future = pool.submit(run_import, tmx, path)
        while not future.done():
            with record_time(samples), store.begin_write() as connection:
                save_confirmed_unit(connection, memory.id, Unit(pair), 0, len(samples))
            time.sleep(0.03)
        future.result()
        with store.begin_read() as connection:
            return samples, len(samples) - count_units(connection, memory.id)


def measure_scaling(tmx, cache_directory):
    with tempfile.TemporaryDirectory() as directory:
        whole = run_import(tmx, Path(directory, "whole.db"))
        with Store(Path(directory, "whole.db")) as store, store.begin_read() as connection:
            unit_count = count_units(connection, 1)
        tenth_path = get_cached_path(
            cache_directory, tmx, "tenth.tmx", partial(write_first_units, tmx, unit_count // 10)
        )
        tenth = run_import(tenth_path, Path(directory, "tenth.db"))
        samples, lost_count = time_commits_during_import(tmx, Path(directory, "shared.db"))
    ratios = whole.wall_seconds / tenth.wall_seconds, tmx.stat().st_size / tenth_path.stat().st_size
    figure = "{}: {:.1f}x for {:.1f}x the bytes".format(whole, *ratios)
    print_row(f"Import of all {unit_count:,} units", figure, f"the first tenth {tenth}", "12x")
    figure = f"p95 {compute_percentile(samples, 0.95) * 1e3:.0f} ms, worst {max(samples) * 1e3:.0f} ms"
    print_row("Confirming during that import", f"{figure}, {lost_count} of {len(samples)} lost", "", "none lost")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tmx", type=Path)
    parser.add_argument("--units", type=int, default=165_296, help="how many units to compare on")
    parser.add_argument("--runs", type=int, default=1, help="report the best of this many runs")
    parser.add_argument("--scaling", action="store_true", help="instead, import the whole file and a tenth of it")
    add_cache_option(parser)
    add_baseline_option(parser, required=False)
    args = parser.parse_args()
    print_header()
    if args.scaling:
        measure_scaling(args.tmx, args.cache)
        return
    for name, with_properties in (("plain", False), ("annotated", True)):
        write_file = partial(write_first_units, args.tmx, args.units, with_properties=with_properties)
        path = get_cached_path(args.cache, args.tmx, f"{args.units}-{name}.tmx", write_file)
        measure_against_toolkit(f"Import and first match: {args.units:,} {name} units", path, args)


if __name__ == "__main__":
    main()
