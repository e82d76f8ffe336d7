"""`caesura draft`."""

import sys

import click

from app.cli.common import open_project, show_progress
from app.documents.draft import export_draft
from app.documents.files import get_document
from app.projects.catalog import list_documents
from tm.errors import CaesuraError
from tm.files import create_temporary_directory


@click.command("draft")
@click.argument("project")
@click.argument("file", required=False)
def open_draft(project: str, file: str | None) -> None:
    """Open a temporary export of FILE, by default the project's first, in its own application."""
    if not sys.stdin.isatty():
        raise CaesuraError("A draft is deleted when you press Enter, so it needs a terminal; use `caesura export`.")
    store, project_record = open_project(project)
    documents = [get_document(store, project_record.id, file)] if file else list_documents(store, project_record.id)
    if not documents:
        raise CaesuraError("The project has no document to open.")
    with create_temporary_directory() as directory:
        with show_progress("Exporting") as progress:
            path = export_draft(store, documents[0], directory, progress)
        if click.launch(str(path)):
            raise CaesuraError(f"No application on this computer opens {path.suffix} files.")
        click.echo(f"Opened {path}\nPress Enter to delete it.")
        sys.stdin.readline()
