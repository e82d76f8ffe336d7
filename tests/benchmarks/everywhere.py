"""Benchmark every feature in the window, on the command line and in the API, at a typical size and at ten times that.

python -m tests.benchmarks.everywhere PAIRS.tsv.xz DIRECTORY [--only PART...] [--rows PATTERN] [--scales 1 10]

PAIRS has a label, an English and a German sentence on each line. DIRECTORY caches the inputs, and `--only` without a
part just builds them. Each part works on its own copy, so parts can run at the same time. Processes are forked with
their modules loaded, so times exclude Python's start-up. A row is marked ⚠ if it fails, blocks the event loop for over
100 ms or scales superlinearly. The exit status is 1 if a row fails, or if an action, command or API function has
neither a row nor a reason in its part's SKIPPED.
"""

import argparse
import importlib
import os
import re
import shutil
import sys
import time
from pathlib import Path

# Worker processes import this module too.
import app.main  # noqa: F401 (it sets the collector's thresholds, as for the real program)
lazy from tests.benchmarks.everywhere_cache import build_inputs, create_working_directory
lazy from tests.benchmarks.everywhere_runner import iter_timings
lazy from tests.screen import start_virtual_display

PARTS = ("window", "commands", "api")
MAX_BLOCK_SECONDS = 0.1
MAX_GROWTH = 1.5  # CPU time over input size, relative to the smallest scale. The margin is for sorts and cache misses.
MIN_JUDGED_CPU_SECONDS = 1  # The growth of shorter rows is noise.


def _format_timing(timing, smallest_timing):
    text = f"{timing.seconds:.2f} s, CPU {timing.cpu_seconds:.2f} s"
    if timing is not smallest_timing and smallest_timing.cpu_seconds:
        text += f" ({timing.cpu_seconds / smallest_timing.cpu_seconds:.1f}x)"
    return text + (f", block {1000 * timing.wall:.0f} ms (CPU {1000 * timing.thread_cpu:.0f})" if timing.wall else "")


def _list_violations(timings, scales):
    """Return the summary headings that apply to a row, which has one of `timings` for each of `scales`."""
    if any(timing.has_failed for timing in timings):
        return ["Failed"]
    max_cpu_seconds = MAX_GROWTH * timings[0].cpu_seconds * scales[-1] / scales[0]
    conditions = {
        "Blocked for over 100 ms, by the wall clock": any(timing.wall > MAX_BLOCK_SECONDS for timing in timings),
        "Blocked for over 100 ms of CPU time": any(timing.thread_cpu > MAX_BLOCK_SECONDS for timing in timings),
        "Superlinear": timings[-1].cpu_seconds > max(max_cpu_seconds, MIN_JUDGED_CPU_SECONDS),
    }
    return [heading for heading, applies in conditions.items() if applies]


def run_part(part, module, options):
    """Print a table for each scale, row by row. Return the summary's lines, and whether no row failed."""
    start, lines_by_heading = time.perf_counter(), {}
    timings_by_name = {name: [] for name in module.ROWS if re.search(options.rows, name, re.IGNORECASE)}
    for scale in options.scales:
        directory = options.directory / f"{part}-{scale:g}"
        create_working_directory(options.directory / f"inputs-{scale:g}", directory)
        print(f"\n## {part}, scale {scale:g}\n\n| Task | Result |\n|---|---|", flush=True)
        for name, timing in iter_timings(module.__name__, directory, timings_by_name, options.timeout):
            (timings := timings_by_name[name]).append(timing)
            violations = _list_violations(timings, options.scales[: len(timings)])
            result = f"{_format_timing(timing, timings[0])} {timing.message}".strip()
            print(f"| {'⚠ ' * bool(violations)}{name} | {result} |", flush=True)
        shutil.rmtree(directory)
    for name, timings in timings_by_name.items():
        for heading in _list_violations(timings, options.scales):
            results = "; ".join(f"{_format_timing(t, timings[0])} {t.message}".strip() for t in timings)
            lines_by_heading.setdefault(heading, []).append(f"    {name}: {results}")
    lines = [f"{part}: {len(timings_by_name)} tasks in {time.perf_counter() - start:.0f} s"]
    lines += [f"  Skipped {name}: {reason}" for name, reason in module.SKIPPED.items()]
    lines += [*(f"  {heading}: {len(rows)}", *rows) for heading, rows in lines_by_heading.items()]
    return lines if lines_by_heading else [*lines, "  No row is marked."], "Failed" not in lines_by_heading


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("pairs", type=Path)
    parser.add_argument("directory", type=lambda name: Path(name).resolve())
    parser.add_argument("--only", nargs="*", choices=PARTS, default=PARTS)
    parser.add_argument("--rows", default="", help="a regular expression for the rows' names")
    parser.add_argument("--scales", nargs="+", type=float, default=[1, 10], help="ascending; 1 is 5,000 segments")
    parser.add_argument("--timeout", type=float, default=180, help="seconds for one row")
    options = parser.parse_args()
    modules = {part: importlib.import_module(f"tests.benchmarks.everywhere_{part}") for part in options.only}
    if uncovered_features := [*module.list_uncovered_features() for module in modules.values()]:
        sys.exit(f"Neither driven nor skipped: {', '.join(uncovered_features)}")
    for scale in options.scales:
        build_inputs(options.pairs, options.directory / f"inputs-{scale:g}", scale)
    with start_virtual_display() as variables:
        os.environ.update(variables)
        summaries = [run_part(part, module, options) for part, module in modules.items()]
    print("\n## Summary\n", *[*lines for lines, _ in summaries], sep="\n")
    return 0 if all(has_passed for _, has_passed in summaries) else 1


if __name__ == "__main__":
    sys.exit(main())
