"""`caesura log links`: the word links of a project's sessions."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import click

from app.cli.common import PATH, json_option, open_store, print_result, show_progress
from app.projects.catalog import get_project
from tm.records.word_links import LinkOrigin
from tm.text.plurals import format_count
lazy from app.research.interchange.atag.importer import import_link_files
lazy from app.research.words.correction import align_with_encoder, load_linked_segments


@click.group("links")
def links_group() -> None:
    """Import, compute and count the word links of the TPR-DB tables."""


@links_group.command("import")
@click.argument("project")
@click.argument("files", nargs=-1, required=True, type=PATH)
@json_option
def import_links(project: str, files: Sequence[Path], as_json: bool) -> None:
    """Read .atag files, each named after its session and with its .src and .tgt beside it."""
    store = open_store()
    with show_progress("Importing") as progress:
        results = import_link_files(store, get_project(store, project).id, files, progress)
    for name, matched in results:
        record = {
            "session": name, "segments": len(matched.links), "mismatched_segments": matched.mismatch_count,
            "crossing_links": matched.crossing_count,
        }  # fmt: skip
        print_result(record, as_json, f"{name}: {matched}")


@links_group.command("align")
@click.argument("project")
@click.option("--model", default="labse", show_default=True, help="An encoder from `caesura align install`.")
@json_option
def align_links(project: str, model: str, as_json: bool) -> None:
    """Replace the automatic links with a multilingual encoder's. Imported and checked links stay."""
    store = open_store()
    with show_progress("Aligning") as progress:
        segment_count = align_with_encoder(store, get_project(store, project).id, model, progress)
    print_result({"segments": segment_count}, as_json, f"Aligned {format_count(segment_count, 'segment')}.")


@links_group.command("status")
@click.argument("project")
@json_option
def print_link_status(project: str, as_json: bool) -> None:
    """Count each session's segments with automatic, imported and checked links."""
    store = open_store()
    counts: dict[str, Counter[LinkOrigin]] = {}
    with show_progress("Aligning") as progress:
        for segment in load_linked_segments(store, get_project(store, project).id, progress):
            counts.setdefault(segment.session_name, Counter())[segment.links.origin] += 1
    for name, counter in counts.items():
        record = {origin.value: counter[origin] for origin in LinkOrigin if origin is not LinkOrigin.NONE}
        text = ", ".join(f"{count:,} {origin}" for origin, count in record.items())
        print_result({"session": name, **record}, as_json, f"{name}: {text}")
