"""Scoring systems against references."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from operator import itemgetter
from pathlib import Path
from typing import Any

from app.metrics.registry import COMPARISON_METRICS, create_scorer
from app.metrics.scorers import References, Scorer
from app.reports.table import COUNT, P_VALUE, Column, Table, TableReport
from app.research.comparison.bootstrap import SAMPLE_COUNT, SEED, run_paired_bootstrap
from app.research.comparison.correlation import compute_correlation
from app.research.comparison.project_corpus import FINAL_TARGET
from app.research.corpus import CorpusLine, CorpusSource, EvaluationCorpus, Observation
from app.research.judging.votes import collect_votes, iter_observations
from app.research.measures.segment_activity import MAX_SCORED_LENGTH
from tm.errors import CaesuraError
from tm.progress import Progress, ignore_progress, scale_progress

_MIN_SEGMENTS = 30  # The bootstrap is unreliable with fewer.
_TIME_LABEL = "seconds per word"

_SCORE_COLUMNS = (
    Column("metric", "Metric"),
    Column("system", "System"),
    Column("score"),
    Column("low"),
    Column("high"),
    Column("shown", "Score (95% interval)", ">"),
    Column("p", "p", P_VALUE),
    Column("verdict", "Against the baseline"),
    Column("signature"),
)
_SIGNATURE_COLUMNS = (Column("metric", "Metric"), Column("signature", "Settings"))
_CORRELATION_COLUMNS = (
    Column("with", "With"),
    Column("metric", "Metric"),
    Column("items", "Items", COUNT),
    Column("pearson", "Pearson’s r", ".3f"),
    Column("pearson_p"),
    Column("spearman", "Spearman’s ρ", ".3f"),
    Column("spearman_p", "p of ρ", P_VALUE),
    Column("kendall", "Kendall’s τ-b", ".3f"),
    Column("kendall_p"),
    Column("by_level", "r of level means", ".3f"),
)


@dataclass(frozen=True, slots=True)
class ComparisonOptions:
    metrics: Sequence[str] = COMPARISON_METRICS
    ignore_case: bool = False
    task: Path | None = None  # The directory of a judgement task on the same translations.


def run_comparison(
    texts: CorpusSource, options: ComparisonOptions, progress: Progress = ignore_progress
) -> TableReport:
    if FINAL_TARGET in texts.systems:
        raise CaesuraError("The confirmed translation is the reference, so it cannot be scored.")
    votes = collect_votes(options.task) if options.task else None
    corpus = _filter_scorable(texts.load_corpus(scale_progress(progress, 0, 2)))
    judgements = dict(iter_observations(votes, corpus.lines)) if votes else {}
    if votes and not judgements:
        raise CaesuraError("None of the judged translations is among those compared.")
    return compare_systems(corpus, options, judgements, scale_progress(progress, 1, 2))


def compare_systems(
    corpus: EvaluationCorpus,
    options: ComparisonOptions,
    judgements: Mapping[str, Sequence[Observation]],
    progress: Progress = ignore_progress,
) -> TableReport:
    """Score the systems of `corpus`, with the first as the baseline."""
    lines, systems = corpus.lines, corpus.systems
    references = References([e.references for e in lines], corpus.language, options.ignore_case)
    line_numbers = {line.number for line in lines}
    by_measure = {**judgements, _TIME_LABEL: [t for t in corpus.times if t.line.number in line_numbers]}
    scores: list[Sequence[Any]] = []
    correlations: list[Sequence[Any]] = []
    by_segment, signatures = {}, []
    names = list(dict.fromkeys(options.metrics))
    for step, name in enumerate(names):
        scorer = create_scorer(name, references)
        # Systems often agree, and what was judged or post-edited is mostly one of their outputs.
        scorer = replace(scorer, statistics=cache(scorer.statistics))
        statistics = []
        for index, line in enumerate(lines):
            scale_progress(progress, step, len(names))(index, len(lines))
            statistics.append([scorer.statistics(text, line.references) for text in line.outputs])
        by_segment[name] = [scorer.score_segment(item) for row in statistics for item in row]
        signatures.append((scorer.title, f"{scorer.signature}|bs:{SAMPLE_COUNT}|seed:{SEED}"))
        scores += _build_score_rows(scorer, signatures[-1][1], systems, statistics)
        for measure, samples in by_measure.items():
            if samples:
                correlation = compute_correlation(
                    [e.value for e in samples], list(map(partial(_score_observation, scorer), samples))
                )
                correlations.append((measure, scorer.title, *correlation))
    keys = ((line.number, system) for line in lines for system in systems)
    segments = [(*key, *rest) for key, *rest in zip(keys, *by_segment.values(), strict=True)]
    notes = [f"Segments: {len(lines):,}. The baseline is {systems[0]}.", *corpus.notes]
    if len(lines) < _MIN_SEGMENTS:
        notes.append(f"With fewer than {_MIN_SEGMENTS} segments, no difference is called significant.")
    tables = (
        Table("scores", "Scores", _SCORE_COLUMNS, scores, "Lower is better in TER, WER and PER."),
        Table("correlations", "Correlations", _CORRELATION_COLUMNS, sorted(correlations, key=itemgetter(0))),
        Table("signatures", "Signatures", _SIGNATURE_COLUMNS, signatures),
        Table("segments", "", [Column(key) for key in ("segment", "system", *names)], segments),
    )
    return TableReport("Engine comparison", notes, tables)


def _filter_scorable(corpus: EvaluationCorpus) -> EvaluationCorpus:
    if not corpus.lines[0].references:
        raise CaesuraError("Give a file of reference translations.")

    def is_scorable(line: CorpusLine) -> bool:
        longest = max(map(len, (*line.outputs, *line.references)))
        return all(line.references) and longest <= MAX_SCORED_LENGTH

    lines = tuple(filter(is_scorable, corpus.lines))
    reason = f"an empty reference or over {MAX_SCORED_LENGTH:,} characters"
    if not lines:
        raise CaesuraError(f"Every segment has {reason}.")
    excluded_count = len(corpus.lines) - len(lines)
    notes = (f"Segments left out for {reason}: {excluded_count:,}.",) if excluded_count else ()
    return replace(corpus, lines=lines, notes=corpus.notes + notes)


def find_significant(p_values: Sequence[float]) -> set[float]:
    """Return the `p_values` that are significant at a family-wise 5% level (Holm 1979)."""
    significant = set()
    for index, p_value in enumerate(sorted(p_values)):
        if p_value * (len(p_values) - index) >= 0.05:
            break
        significant.add(p_value)
    return significant


def _build_score_rows(
    scorer: Scorer, signature: str, systems: Sequence[str], by_line: Sequence[Sequence[Any]]
) -> Iterator[Sequence[Any]]:
    estimates = run_paired_bootstrap(list(zip(*by_line, strict=True)), scorer.score)
    significant = find_significant([e.p for e in estimates if e.p is not None])
    for system, estimate in zip(systems, estimates, strict=True):
        if estimate.p is None:
            verdict = ""
        elif estimate.p not in significant or len(by_line) < _MIN_SEGMENTS:
            verdict = "no clear difference"
        else:
            is_lower = estimate.score < estimates[0].score
            verdict = "better" if is_lower == scorer.lower_is_better else "worse"
        numbers = estimate.score, estimate.low, estimate.high
        label = "{} ({} to {})".format(*(f"{n:.{scorer.decimals}f}" for n in numbers))
        yield scorer.title, system, *numbers, label, estimate.p, verdict, signature


def _score_observation(scorer: Scorer, observation: Observation) -> float:
    """Return the score of a single text, or for two texts the second's minus the first's."""
    references = observation.line.references
    first, *second = (scorer.score_segment(scorer.statistics(t, references)) for t in observation.texts)
    return second[0] - first if second else first
