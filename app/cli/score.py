"""`caesura score`."""

from pathlib import Path

import click

from app.cli.common import PATH, json_option, print_result, show_progress
from app.cli.read_options import encoding_option
from app.metrics.registry import METRICS, score_pairs
from app.research.corpus import read_lines
from tm.errors import CaesuraError


@click.command("score")
@click.option("--metric", required=True, type=click.Choice(list(METRICS), case_sensitive=False))
@click.option("--hyp", required=True, type=PATH, help="The MT or prefill, a segment per line.")
@click.option("--ref", required=True, type=PATH, help="The post-edit or reference, likewise.")
@click.option("--segments", "per_segment", is_flag=True, help="Score each line instead of the whole.")
@click.option("--target-lang", default="", help="For METEOR's stems and BLEU's tokeniser.")
@encoding_option
@json_option
def score_files(
    metric: str, hyp: Path, ref: Path, per_segment: bool, target_lang: str, encoding: str, as_json: bool
) -> None:
    """Score one text file against another: a translation, or how far it was edited."""
    hypotheses, references = read_lines(hyp, encoding), read_lines(ref, encoding)
    surplus = hypotheses[len(references) :] + references[len(hypotheses) :]
    if any(line.strip() for line in surplus):  # Blank lines at one file's end are no mismatch.
        raise CaesuraError(f"{hyp} has {len(hypotheses):,} lines, but {ref} has {len(references):,}.")
    with show_progress("Scoring") as progress:
        scores = score_pairs(metric, list(zip(hypotheses, references, strict=False)), target_lang, progress)
    if per_segment:
        for line, value in enumerate(scores.segments, 1):
            print_result({"line": line, "score": value}, as_json, _format_score(value))
        return
    signature = scores.signature
    record = {"score": scores.overall, "metric": metric, "signature": signature}
    print_result(record, as_json, f"{metric} = {_format_score(scores.overall)} ({signature})")


def _format_score(value: float | None) -> str:
    return "undefined" if value is None else f"{value:.6f}"
