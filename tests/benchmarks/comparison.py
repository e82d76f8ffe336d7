"""Benchmark engine comparison against sacreBLEU, and the latency of saving a judgement.

python -m tests.benchmarks.comparison MT_FILE POST_EDITED_FILE

The second system is the MT without each line's first word, so that no output is scored twice.
"""

import logging
import sys
import tempfile
from pathlib import Path

from sacrebleu.metrics import BLEU, CHRF, TER
from sacrebleu.significance import PairedTest

from app.research.comparison.runner import ComparisonOptions, compare_systems
from app.research.corpus import CorpusLine, EvaluationCorpus, read_lines
from app.research.judging.design import TaskDesign, create_judgement_task
from app.research.judging.session import JudgingSession
from app.research.judging.task import Judgement, build_answers_file
from app.research.judging.variants import find_variant
from app.research.package_file import write_package_file
from tests.benchmarks.report import compute_percentile, print_header, print_row, record_time


def measure_scoring(corpus):
    systems = [(n, [e.outputs[i] for e in corpus.lines]) for i, n in enumerate(corpus.systems)]
    references = [[line.references[0] for line in corpus.lines]]
    times = []
    with record_time(times):
        comparison = compare_systems(corpus, ComparisonOptions(("bleu", "chrf", "ter")), {})
    with record_time(times):
        metrics = {"BLEU": BLEU(), "chrF2": CHRF(), "TER": TER()}
        _, baseline_results = PairedTest(systems, metrics, references, "bs")()
    with record_time(times):
        compare_systems(corpus, ComparisonOptions(), {})
    size = f"2 systems, {len(corpus.lines):,} segments"
    caesura_time, baseline_time, all_metrics_time = (f"{seconds:.1f} s" for seconds in times)
    print_row(f"BLEU, chrF and TER with paired bootstrap, {size}", caesura_time, f"sacreBLEU: {baseline_time}", "half")
    expected = [result.score for name in metrics for result in baseline_results[name]]
    max_difference = max(
        abs(r["score"] - e) for r, e in zip(comparison.tables[0].iter_records(), expected, strict=True)
    )
    print_row("Largest difference from sacreBLEU's scores", f"{max_difference:g}", target="0")
    print_row(f"All eight metrics, {size}", all_metrics_time)


def measure_answer_latency(corpus):
    with tempfile.TemporaryDirectory() as directory:
        design = TaskDesign(find_variant("quality"), ["J1"], repeats=0)
        (package,) = create_judgement_task(Path(directory), corpus, design).packages
        initial_session = JudgingSession(package)
        previous_answers = dict.fromkeys(range(max(initial_session.question_count - 100, 0)), Judgement(0))
        write_package_file(initial_session.answers_file, build_answers_file(initial_session.package, previous_answers))
        session, times = JudgingSession(package), []
        while not session.is_at_end:
            with record_time(times):
                session.submit_answer(1)
    figure = f"{1000 * compute_percentile(times, 0.95):.1f} ms"
    print_row(f"Saving one of the last of {session.question_count:,} answers, p95", figure, target="50 ms")


if __name__ == "__main__":
    logging.disable(logging.WARNING)
    pairs = enumerate(zip(*(read_lines(Path(path)) for path in sys.argv[1:3]), strict=True))
    lines = tuple(CorpusLine(n, final, (mt, mt.partition(" ")[2]), (final,)) for n, (mt, final) in pairs)
    print_header()
    measure_scoring(EvaluationCorpus(("MT", "cut"), lines))
    measure_answer_latency(EvaluationCorpus(("MT", "cut"), lines))
