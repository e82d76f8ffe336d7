"""Agreement with published values, and coverage of the threshold's interval in simulation.

python -m tests.benchmarks.log_accuracy RESEARCH_DATA [TRANSLATORS]
"""

import sys
from pathlib import Path
from statistics import median

from app.metrics.ter import count_edits
from app.research.threshold.regression import estimate_threshold
from tests.app.research.interchange.test_tprdb import recompute_tables
from tests.app.research.simulation import is_crossover_covered, simulate_samples
from tests.benchmarks.report import print_header, print_row

# Name, segments, true crossover, calibrating, and how the translator departs from the model.
SCENARIOS = [
    ("default routing", 300, 82, False, {}),
    ("default routing, 120 segments", 120, 82, False, {}),
    ("default routing, crossover below every match", 300, 70, False, {}),
    ("default routing, linear times", 300, 82, False, {"is_linear": True}),
    ("default routing, matched segments are easier", 300, 82, False, {"match_speedup": 0.005}),
    ("calibration", 300, 82, True, {}),
    ("calibration, crossover at 70", 300, 70, True, {}),
    ("calibration, linear times", 300, 82, True, {"is_linear": True}),
    ("calibration, matched segments are easier", 300, 82, True, {"match_speedup": 0.005}),
]


def measure_hter_agreement(data_directory):
    equal_count = row_count = 0
    for path in sorted((data_directory / "hter" / "mlqe-pe").glob("*.hter")):
        columns = (path.with_suffix(s).read_bytes().splitlines() for s in (".mt", ".pe", ".hter"))
        for mt, edited, expected in zip(*columns, strict=True):
            actual = count_edits(mt.decode(), edited.decode()).hter
            equal_count, row_count = (equal_count + (abs(actual - float(expected)) < 1e-5), row_count + 1)
    print_row("HTER equal to MLQE-PE's", f"{equal_count:,} of {row_count:,}", "", "99.9%")


def measure_tprdb_agreement(data_directory):
    tables = [recompute_tables(kd) for kd in sorted((data_directory / "tprdb-tables" / "LeConTra").glob("*.kd"))]
    for index, (name, target) in enumerate((("PU", "all"), ("SG", "99%"))):
        matches = [a == b for table in tables for a, b in zip(*table[index], strict=True)]
        print_row(f"{name} rows equal to LeConTra's", f"{sum(matches):,} of {len(matches):,}", "", target)


def measure_coverage(translator_count):
    for name, count, crossover, is_calibrating, options in SCENARIOS:
        datasets = (
            simulate_samples(seed, count, crossover, is_calibrating, **options) for seed in range(translator_count)
        )
        estimates = [result for result in (estimate_threshold(dataset, 400) for dataset in datasets) if result.observed]
        coverage = sum(is_crossover_covered(result, crossover) for result in estimates) / len(estimates)
        width = median((e.upper or e.observed[1]) - (e.lower or e.observed[0]) for e in estimates if e.upper or e.lower)
        print_row(f"Coverage: {name}", f"{coverage:.1%} of {len(estimates)}; median width {width:.0f}", "", "about 95%")


def main(data_directory, translator_count=400):
    print_header()
    measure_hter_agreement(Path(data_directory))
    measure_tprdb_agreement(Path(data_directory))
    measure_coverage(int(translator_count))


if __name__ == "__main__":
    main(*sys.argv[1:])
