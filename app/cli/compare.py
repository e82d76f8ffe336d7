"""`caesura compare`, and the corpus options that it shares with `caesura judge`."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import click

from app.cli.common import PATH, json_option, open_store, print_result, replace_option, show_progress
from app.cli.read_options import encoding_option
from app.metrics.registry import COMPARISON_METRICS
from app.projects.catalog import get_project
from app.reports.table import TableReport
from app.research.comparison import scorecard
from app.research.comparison.project_corpus import FINAL_TARGET, SHOWN_MT, ProjectCorpusSource
from app.research.comparison.runner import ComparisonOptions, run_comparison
from app.research.corpus import CorpusSource, TextFiles, derive_system_names
from tm.errors import CaesuraError
from tm.store.output_identity import get_output_identity

out_option = click.option("--out", type=PATH, help="A folder for a report and CSV tables.")


def add_corpus_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(
        (
            click.option("--project", help="Use this project's confirmed segments."),
            click.option("--engine", "engines", multiple=True, help="A system. By default, the project's engines."),
            click.option("--shown", is_flag=True, help="A system: the MT that the translator got."),
            click.option("--hyp", multiple=True, metavar="[NAME=]FILE", help="A system's lines."),
            click.option("--ref", multiple=True, type=PATH, help="The reference lines."),
            click.option("--source", type=PATH, help="The source lines."),
            click.option("--target-lang", default="", help="The language of the translations."),
            encoding_option,
        )
    ):
        command = option(command)
    return command


def resolve_corpus(
    project: str | None,
    engines: Sequence[str],
    shown: bool,
    hyp: Sequence[str],
    ref: Sequence[Path],
    source: Path | None,
    target_lang: str,
    encoding: str,
    final: bool = False,
    strata: Path | None = None,
    times: Path | None = None,
) -> CorpusSource:
    if project is None:
        if engines or shown or final or not hyp:
            raise CaesuraError("Give a --project with its engines, or a --hyp file for each system.")
        return TextFiles(_parse_systems(hyp), source, ref, strata, times, target_lang, encoding)
    if hyp or ref or source or strata or times or encoding:
        raise CaesuraError("Give a --project or text files, not both; --encoding is for text files.")
    store = open_store()
    project_record = get_project(store, project)
    systems = [*engines, *[SHOWN_MT] * shown, *[FINAL_TARGET] * final]
    return ProjectCorpusSource(store, project_record.id, systems, target_lang)


def print_findings(findings: TableReport, out: Path | None, as_json: bool, identity: str) -> None:
    page = out and findings.save(out, identity)
    if not as_json:
        click.echo(findings.to_text() + (f"\n\nSaved as {page}, with CSV tables." if page else ""))
        return
    for note in findings.notes:
        print_result({"table": "notes", "note": note}, True, "")
    for table in findings.summaries:
        for record in table.iter_records():
            print_result({"table": table.key, **record}, True, "")


@click.command("compare")
@add_corpus_options
@click.option(
    "--metric",
    "metrics",
    multiple=True,
    type=click.Choice(COMPARISON_METRICS, case_sensitive=False),
    help="By default, all of them.",
)
@click.option("--ignore-case", is_flag=True, help="In every metric; TER and METEOR always do.")
@click.option("--times", type=PATH, help="Seconds spent post-editing each line of the first --hyp.")
@click.option("--judgements", type=PATH, help="A judgement task's folder, to correlate with.")
@click.option("--scorecard", "card", type=PATH, help="A weighted scorecard to total.")
@click.option("--new-scorecard", type=PATH, help="Write a scorecard to fill in, and stop.")
@out_option
@replace_option
@json_option
def compare_engines(
    metrics: Sequence[str],
    ignore_case: bool,
    judgements: Path | None,
    card: Path | None,
    new_scorecard: Path | None,
    out: Path | None,
    as_json: bool,
    **texts: Any,
) -> None:
    """Compare engines on a project's confirmed segments, or on text files.

    Give --engine or --hyp once for each system. The first is the baseline.
    """
    if new_scorecard:
        systems = list(texts["engines"] or _parse_systems(texts["hyp"]))
        scorecard.write_scorecard(new_scorecard, scorecard.create_blank_scorecard(systems))
        print_result({"file": str(new_scorecard)}, as_json, f"Fill in {new_scorecard}.")
        return
    weights = card and scorecard.read_scorecard(card, texts["encoding"])
    if weights and not texts["hyp"]:
        texts["encoding"] = ""  # The scorecard is the only text file.
    identity = _get_comparison_identity(texts, card)
    if weights and not any(texts.values()):
        print_findings(
            TableReport("Engine comparison", (), [scorecard.compute_totals(weights)]), out, as_json, identity
        )
        return
    options = ComparisonOptions(metrics or COMPARISON_METRICS, ignore_case, judgements)
    with show_progress("Comparing") as progress:
        findings = run_comparison(resolve_corpus(**texts), options, progress)
    if weights:
        totals = scorecard.compute_totals(scorecard.fill_metric_scores(weights, findings))
        findings = replace(findings, tables=[*findings.tables, totals])
    print_findings(findings, out, as_json, identity)


def _get_comparison_identity(texts: dict[str, Any], scorecard_path: Path | None) -> str:
    """Return an identity that is equal for comparisons of the same systems on the same inputs."""
    if texts["project"] is None:
        paths = [*_parse_systems(texts["hyp"]).values(), *texts["ref"], texts["source"], scorecard_path]
        return repr(["comparison", *(str(path.resolve()) for path in paths if path)])
    store = open_store()
    project_id = get_project(store, texts["project"]).id
    return get_output_identity(store, "projects", project_id, "comparison", *texts["engines"])


def _parse_systems(specs: Sequence[str]) -> dict[str, Path]:
    parts = [e.split("=", 1) if "=" in e and not Path(e).exists() else ["", e] for e in specs]
    unnamed = iter(derive_system_names([Path(path) for name, path in parts if not name]))
    systems = {name or next(unnamed): Path(path) for name, path in parts}
    if len(systems) < len(specs):
        raise CaesuraError("Two systems have the same name.")
    return systems
