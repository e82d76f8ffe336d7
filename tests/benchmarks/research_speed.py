"""Time log exports, study packages and a study merge against release 0.1.0.

python -m tests.benchmarks.research_speed PAIRS.tsv.xz DIRECTORY --baseline-checkout PATH [--scale N] [--rows PATTERN]

The inputs are those of the `everywhere` benchmark. At scale 10: 50,000 segments, 2,000 visits of simulated typing,
300,000 units, and four study results of 1,000 items each. DIRECTORY caches them.
"""

import argparse
import re
import shutil
from pathlib import Path

from tests.benchmarks.baseline import CURRENT_CHECKOUT, add_baseline_option, print_comparison, run_caesura, run_python
from tests.benchmarks.report import print_header

# Runs in the checkout of release 0.1.0 and uses its function names, so that both checkouts can open the inputs.
_INPUT_SCRIPT = """
import shutil, sys
from dataclasses import replace
from pathlib import Path
from tests.benchmarks import everywhere_data as data, everywhere_research as research

corpus, directory, scale = Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3])
data._write_files(data._real_pairs(corpus), directory, scale)
with data.Store(directory / "baseline.db") as store:
    files = [directory / name for name in ("job.xlf", "client.tmx", "terms.csv")]
    data._work_on(store, data.import_files(store, files, data.ImportOptions("Job", split=False)).project, scale)
    research.write_study(directory / "study.toml", study := research._study(directory, scale))
    # A result file does not depend on the concordance memory, which each participant would import.
    conditions = tuple(replace(condition, concordance=False) for condition in study.conditions)
    research.write_study(directory / "merge.toml", replace(study, conditions=conditions, concordance_memory=""))
    research.pack(store, directory / "merge.toml", directory / "study")
for code in research.RETURNED:
    research._take_part(directory, code)
shutil.rmtree(directory / "study" / "packages")
"""
_RESULT_FILES = [f"P0{number}.caesura-result" for number in range(1, 5)]
# By title, the arguments that precede and follow the output directory.
_COMMANDS = {
    "Log export as Translog-II": (["log", "export", "Job", "--format", "translog", "--out"], []),
    "Log export as CSV": (["log", "export", "Job", "--format", "csv", "--out"], []),
    "Log export as TPR-DB": (["log", "export", "Job", "--format", "tprdb", "--out"], []),
    "Study pack": (["study", "pack", "study.toml", "--out"], []),
    "Study merge": (["study", "merge"], _RESULT_FILES),
}


def build_inputs(corpus, directory, scale, baseline_checkout):
    """Create baseline.db, its migrated copy current.db, and the study's files, unless they exist."""
    if (directory / "complete").exists():
        return
    directory.mkdir(parents=True)
    run_python("-c", _INPUT_SCRIPT, corpus, directory, scale, checkout=baseline_checkout)
    shutil.copy(directory / "baseline.db", directory / "current.db")
    (directory / "complete").touch()


def measure_command(title, directory, name, checkout):
    """Run the command `title` on the store `name`.db, with a new output directory under out/`name`."""
    before, after = _COMMANDS[title]
    output_directory = directory / "out" / name / title.split()[-1].lower()
    shutil.rmtree(output_directory, ignore_errors=True)
    if after:  # A merge writes into the study's directory.
        shutil.copytree(directory / "study", output_directory)
    return run_caesura("--db", f"{name}.db", *before, output_directory, *after, checkout=checkout, cwd=directory)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--scale", type=int, default=10)
    parser.add_argument("--rows", default="", help="a regular expression that selects rows by title")
    add_baseline_option(parser)
    arguments = parser.parse_args()
    directory = arguments.directory.resolve() / f"scale-{arguments.scale}"
    build_inputs(arguments.corpus.resolve(), directory, arguments.scale, arguments.baseline_checkout)
    # Migrates the store, and rebuilds its search index if the format has changed.
    search = ["match", "--memory", "client", "--source-lang", "en", "--target-lang", "de"]
    run_caesura("--db", "current.db", *search, cwd=directory, stdin="Save the file\n")
    print_header()
    for title in _COMMANDS:
        if re.search(arguments.rows, title, re.IGNORECASE):
            usage = measure_command(title, directory, "current", CURRENT_CHECKOUT)
            baseline_usage = measure_command(title, directory, "baseline", arguments.baseline_checkout)
            print_comparison(title, usage, baseline_usage, "0.33x")


if __name__ == "__main__":
    main()
