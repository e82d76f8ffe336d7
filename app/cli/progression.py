"""`caesura log recordings` and `caesura log graph`."""

from collections.abc import Sequence
from pathlib import Path

import click

from app.cli.common import PATH, json_option, open_project, print_result, replace_option, show_progress
from app.research.progression.figure import DEFAULT_WIDTH_MM, SIZE_RANGE_MM, check_figure_path, export_figure
from app.research.progression.model import format_time
from tm.store.output_identity import get_output_identity
lazy from app.research.playback import describe_recording, find_recording, list_recording_summaries
lazy from app.research.progression.loader import load_progression
lazy from app.research.progression.selection import select_hidden_names, select_view

_SIZE = click.IntRange(*SIZE_RANGE_MM)


@click.command("recordings")
@click.argument("project_name", metavar="PROJECT")
@json_option
def print_recordings(project_name: str, as_json: bool) -> None:
    """List the recordings that can be replayed, with their numbers."""
    store, project = open_project(project_name)
    for summary in list_recording_summaries(store, project.id):
        recording, span = summary.recording, f"{format_time(summary.start)}–{format_time(summary.end)}"
        text = f"{summary.number}\t{recording.participant}\t{summary.document}\t{span}\tvisits: {summary.visit_count:,}"
        print_result(describe_recording(summary), as_json, text)


@click.command("graph")
@click.argument("project_name", metavar="PROJECT")
@click.option("--out", "path", required=True, type=PATH, help="An .svg, .png or .pdf file.")
@click.option(
    "--recording", "recording_number", type=int, help="A number from `log recordings`; by default the latest."
)
@click.option("--from", "start", type=float, metavar="SECONDS", help="The start of the time axis.")
@click.option("--to", "end", type=float, metavar="SECONDS", help="The end of the time axis.")
@click.option("--words", type=(int, int), metavar="FIRST LAST", help="The source words, by their numbers on the axis.")
@click.option("--show", multiple=True, metavar="LAYER", help="Draw a layer that is hidden by default: units.")
@click.option("--hide", multiple=True, metavar="LAYER", help="Omit a layer, such as deletions, text or words.")
@click.option("--width", type=_SIZE, default=DEFAULT_WIDTH_MM, show_default=True, help="In millimetres.")
@click.option("--height", type=_SIZE, help="In millimetres; by default it fits the words.")
@replace_option
def export_graph(
    project_name: str,
    path: Path,
    recording_number: int | None,
    start: float | None,
    end: float | None,
    words: tuple[int, int] | None,
    show: Sequence[str],
    hide: Sequence[str],
    width: int,
    height: int | None,
) -> None:
    """Draw a recording's progression graph."""
    check_figure_path(path)
    store, project = open_project(project_name)
    recording = find_recording(store, project.id, recording_number)
    with show_progress("Aligning words") as progress:
        progression = load_progression(store, project.id, recording.id, progress)
    start_ms, end_ms = (None if seconds is None else 1000 * seconds for seconds in (start, end))
    view, hidden_names = select_view(progression, start_ms, end_ms, words), select_hidden_names(progression, show, hide)
    identity = get_output_identity(store, "projects", project.id, "progression", recording.uuid)
    export_figure(progression, view, hidden_names, path, width_mm=width, height_mm=height, identity=identity)
    click.echo(f"Wrote the graph of {recording.participant}’s recording to {path}.")
