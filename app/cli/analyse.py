"""`caesura analyse`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import click

from app.analysis import counting
from app.analysis.model import CATEGORIES, MAX_WEIGHT, AnalysisLine, AnalysisOptions, Weights, get_weight_name
from app.analysis.pricing import Rates
from app.analysis.report import build_table, line_to_record, list_notes, write_csv, write_html, write_segment_edits
from app.cli.common import PATH, json_option, open_store, print_result, replace_option, show_progress
from app.cli.settings import apply_assignments
from app.projects.catalog import get_project
from app.projects.settings import load_settings, save_settings
from tm.errors import CaesuraError
from tm.outputs import output_transaction
from tm.store.output_identity import get_output_identity


@click.command("analyse")
@click.argument("project")
@click.option("--internal", is_flag=True, help="Count fuzzy matches with earlier segments too.")
@click.option("--confirmed-apart", is_flag=True, help="Put finished segments on a line of their own.")
@click.option("--per-document", is_flag=True, help="Print each document's figures.")
@click.option(
    "--weight",
    "assignments",
    multiple=True,
    metavar="BAND=PERCENT",
    help="Change a weight, and keep it for the project: 95-99=40. May be repeated.",
)
@click.option(
    "--rates",
    "rate_assignments",
    multiple=True,
    metavar="SETTING=VALUE",
    help="Set word-rate, currency or minimum-fee, and keep it for the project. May be repeated.",
)
@click.option("--edit-distance", is_flag=True, help="Count finished segments by how much was edited, for billing.")
@click.option("--segments-csv", "edits_path", type=PATH, help="With --edit-distance, write each segment's figures.")
@click.option("--csv", "csv_path", type=PATH, help="Also write the analysis to this CSV file.")
@click.option("--html", "html_path", type=PATH, help="Also write it to this HTML file.")
@replace_option
@json_option
def analyse_project(
    project: str,
    internal: bool,
    confirmed_apart: bool,
    per_document: bool,
    assignments: Sequence[str],
    rate_assignments: Sequence[str],
    edit_distance: bool,
    edits_path: Path | None,
    csv_path: Path | None,
    html_path: Path | None,
    as_json: bool,
) -> None:
    """Count a project's words and segments by match band, and price them."""
    if edit_distance and internal:
        raise click.UsageError("--internal and --edit-distance cannot be used together.")
    if edits_path and not edit_distance:
        raise click.UsageError("--segments-csv needs --edit-distance.")
    store = open_store()
    project_record = get_project(store, project)
    weights = load_settings(store, Weights, project_record.id)
    for assignment in assignments:
        weights = _apply_assignment(weights, assignment)
    rates = apply_assignments(load_settings(store, Rates, project_record.id), rate_assignments)
    if rate_assignments:
        save_settings(store, rates, project_record.id)
    if assignments:
        save_settings(store, weights, project_record.id)
    options = AnalysisOptions(internal, confirmed_apart, edit_distance)
    with show_progress("Analysing") as progress:
        analysis = counting.analyse_project(store, project_record, options, progress)
    with output_transaction(
        get_output_identity(store, "projects", project_record.id, "edit distance" if edit_distance else "analysis")
    ):
        if edits_path:
            write_segment_edits(edits_path, analysis)
        if csv_path:
            write_csv(csv_path, analysis, weights, rates)
        if html_path:
            write_html(html_path, analysis, weights, rates)
    for name, counts in analysis.documents if per_document else ():
        _print_lines(analysis.build_lines(weights, counts, rates), rates, name, as_json)
    # JSON omits totals, so that a program can sum all of its lines.
    if not (per_document and as_json):
        _print_lines(analysis.build_lines(weights, rates=rates), rates, "", as_json)
    for note in list_notes(analysis, weights, rates):
        click.echo(note, err=as_json)


def _apply_assignment(weights: Weights, assignment: str) -> Weights:
    name, _, text = assignment.partition("=")
    bands = {str(category).replace(" ", "-"): category for category in CATEGORIES}
    band = bands.get(name.strip().lower().replace(" ", "-"))
    if band is None:
        raise CaesuraError(f"There is no band “{name}”; there are {', '.join(bands)}.")
    percent = text.strip().removesuffix("%").strip()
    if not (percent.isdecimal() and len(percent) <= 3 and int(percent) <= MAX_WEIGHT):
        raise CaesuraError(f"A weight is a whole percentage from 0 to {MAX_WEIGHT}, not “{text}”.")
    return replace(weights, **{get_weight_name(band): int(percent)})


def _print_lines(lines: list[AnalysisLine], rates: Rates, document: str, as_json: bool) -> None:
    if as_json:
        for line in lines[:-1]:
            print_result({**({"document": document} if document else {}), **line_to_record(line, rates)}, True, "")
        return
    click.echo(build_table(document, lines, rates).to_text() + ("\n" if document else ""))
