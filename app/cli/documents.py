"""`caesura segments` and `caesura export`."""

from collections.abc import Sequence
from pathlib import Path

import click

from app.cli.common import PATH, json_option, open_project, open_store, print_result, replace_option, show_progress
from app.projects.catalog import get_project, iter_segments
lazy from app.documents.export_preflight import export_and_check
lazy from app.documents.files import get_document


@click.command("segments")
@click.argument("project")
@json_option
def list_segments(project: str, as_json: bool) -> None:
    """List a project's translatable segments."""
    store, project_record = open_project(project)
    for number, (document, segment) in enumerate(iter_segments(store, project_record.id), 1):
        source, target = str(segment.source), str(segment.target)
        record = {
            "document": document.name,
            "number": number,
            "source": source,
            "target": target,
            "status": segment.status,
            "locked": segment.locked,
            **segment.provenance.detail,
        }
        print_result(record, as_json, f"{number}\t{segment.status}\t{source}\t{target}")


@click.command("export")
@click.argument("project")
@click.option("--out", "output_directory", required=True, type=PATH, help="The folder to write to.")
@click.option("--replace-originals", is_flag=True, help="Replace the imported files, and no others.")
@click.option("--file", "file_names", multiple=True, help="Export only this file of the project. May be repeated.")
@click.option("--allow-formula-changes", is_flag=True, help="Export even if an Excel formula's result may change.")
@replace_option
@json_option
def export_documents(
    project: str,
    output_directory: Path,
    replace_originals: bool,
    file_names: Sequence[str],
    allow_formula_changes: bool,
    as_json: bool,
) -> None:
    """Write each document under its own name, in its own format."""
    store = open_store()
    project_id = get_project(store, project).id
    document_ids = {get_document(store, project_id, name).id for name in file_names}
    with show_progress("Exporting") as progress:
        paths, readiness, errors = export_and_check(
            store, project_id, output_directory, replace_originals, progress, document_ids, allow_formula_changes
        )
    for error in errors:
        click.echo(f"Exported with an error in segment {error.number}: {error.cause}", err=True)
    record = {
        "files": list(map(str, paths)),
        "segments": readiness.segments,
        "empty": readiness.empty,
        "unconfirmed": readiness.unconfirmed,
        "machine_filled": readiness.auto_filled,
        "errors": [{"number": error.number, "message": error.cause} for error in errors],
    }
    print_result(record, as_json, "\n".join([str(readiness), *(f"Wrote {path}" for path in paths)]))
