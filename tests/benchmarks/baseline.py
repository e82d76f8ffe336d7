"""Run commands of this or another checkout, and measure their wall time, CPU time and peak memory. POSIX only.

    add_baseline_option(parser)
    baseline = parser.parse_args().baseline_checkout
    command = ("--db", "copy.db", "export", "Job", "--out", "out")
    print_comparison("Export", run_caesura(*command), run_caesura(*command, checkout=baseline), "0.33")

A newer checkout migrates the store that it opens. Give each checkout its own copy, and migrate it before measuring.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

from tests.benchmarks.report import print_row

CURRENT_CHECKOUT = Path(__file__).resolve().parents[2]

# A process inherits its parent's peak RSS, so this small intermediate process is the parent of the measured one.
_LAUNCHER_SCRIPT = """
import json, os, sys, time
start = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawn(sys.executable, [sys.executable, *sys.argv[2:]], os.environ), 0)
peak_mb = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
with open(sys.argv[1], "w") as file:
    json.dump([time.perf_counter() - start, usage.ru_utime + usage.ru_stime, peak_mb], file)
sys.exit(os.waitstatus_to_exitcode(status))
"""


class Usage(NamedTuple):
    """`cpu_seconds` includes the command's child processes. `peak_mb` is the RSS of the largest single process."""

    wall_seconds: float
    cpu_seconds: float
    peak_mb: float
    stdout: str

    def __str__(self):
        return f"{self.wall_seconds:.2f} s ({self.cpu_seconds:.2f} s CPU), {self.peak_mb:.0f} MB"


def _parse_checkout(value):
    if not Path(value, "app", "main.py").is_file():
        raise argparse.ArgumentTypeError(f"{value} is not a Caesura checkout: it has no app/main.py")
    return Path(value).resolve()


def add_baseline_option(parser, *, required=True):
    parser.add_argument(
        "--baseline-checkout", type=_parse_checkout, required=required, metavar="PATH",
        help="a checkout of the commit to compare with, such as one from `git worktree add`",
    )  # fmt: skip


def run_python(*arguments, checkout=CURRENT_CHECKOUT, cwd=None, stdin=""):
    """Run this interpreter with `arguments` and the packages of `checkout`. Exit if the command fails."""
    with tempfile.TemporaryDirectory() as directory:
        usage_path = Path(directory, "usage.json")
        process = subprocess.run(
            [sys.executable, "-IS", "-c", _LAUNCHER_SCRIPT, usage_path, "-P", *map(str, arguments)],
            cwd=cwd, env=os.environ | {"PYTHONPATH": str(checkout)}, input=stdin, stdout=subprocess.PIPE,
            encoding="utf-8", check=False,
        )  # fmt: skip
        if process.returncode:
            raise SystemExit(f"exit status {process.returncode} from {arguments} in checkout {checkout}")
        return Usage(*json.loads(usage_path.read_text(encoding="utf-8")), process.stdout)


def run_caesura(*arguments, checkout=CURRENT_CHECKOUT, cwd=None, stdin=""):
    """Run the `caesura` command of `checkout` with `arguments`, and return its `Usage`."""
    return run_python("-m", "app.main", *arguments, checkout=checkout, cwd=cwd, stdin=stdin)


def print_comparison(title, usage, baseline_usage, target=""):
    """Print a table row with both `Usage`s, and the ratios of their wall times and CPU times."""
    wall_ratio = usage.wall_seconds / baseline_usage.wall_seconds
    cpu_ratio = usage.cpu_seconds / baseline_usage.cpu_seconds
    print_row(title, f"{usage}: {wall_ratio:.2f}x ({cpu_ratio:.2f}x CPU)", baseline_usage, target)
