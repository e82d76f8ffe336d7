"""`caesura log merge`."""

from collections.abc import Sequence
from pathlib import Path

import click

from app.cli.common import PATH, json_option, open_project, print_result, show_progress
lazy from app.research.interchange.inputlog.merging import merge_inputlog


@click.command("merge")
@click.argument("project_name", metavar="PROJECT")
@click.argument("files", nargs=-1, required=True, type=PATH)
@click.option("--recording", "recording_number", type=int, help="By default, each recording that shares its keys.")
@click.option("--keep-text", is_flag=True, help="Also store window titles and what was typed in other programs.")
@json_option
def merge_idfx_files(
    project_name: str, files: Sequence[Path], recording_number: int | None, keep_text: bool, as_json: bool
) -> None:
    """Add the look-ups in other programs from Inputlog IDFX files."""
    store, project = open_project(project_name)
    with show_progress("Merging") as progress:
        results = merge_inputlog(store, project.id, files, keep_text, recording_number, progress)
    for result in results:
        record = {
            "file": result.file, "recording": result.recording_number, "participant": result.participant,
            "lookups": result.added_count, "duplicates": result.duplicate_count, "unrecorded": result.unrecorded_count,
            "matched_keys": result.clock.pair_count, "residual_ms": result.clock.residual_ms,
        }  # fmt: skip
        print_result(record, as_json, str(result))
