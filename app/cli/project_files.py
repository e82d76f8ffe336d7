"""The subcommands of `caesura project` for single files."""

from pathlib import Path

import click

from app.cli.common import PATH, json_option, open_project, print_result, replace_option
lazy from app.documents.files import get_document, list_files, remove_document, save_reference_file


@click.command("files")
@click.argument("name")
@json_option
def list_project_files(name: str, as_json: bool) -> None:
    """List a project's files with their progress, and each package's comment, due date and reference files."""
    store, project = open_project(name)
    for summary in list_files(store, project.id):
        completion, package = summary.completion, summary.package
        record = {
            "document": summary.document.name, "format": summary.document.format, "segments": completion.segments,
            "words": completion.words, "done_segments": completion.done_segments, "done_words": completion.done_words,
            "package": package and {
                "comment": package.comment, "due": package.due, "reference_files": package.reference_files,
            },
        }  # fmt: skip
        details = "".join(f"\n  {line}" for line in str(package or "").splitlines())
        print_result(record, as_json, f"{summary.document.name}\t{completion}{details}")


@click.command("remove-file")
@click.argument("name")
@click.argument("file")
@click.option("--with-units", is_flag=True, help="Also delete its confirmed translations from the memories.")
@click.confirmation_option(prompt="Remove the file, with its translations and its log, for good?")
def remove_project_file(name: str, file: str, with_units: bool) -> None:
    """Erase one file of a project with its history, log and cached MT."""
    store, project = open_project(name)
    remove_document(store, get_document(store, project.id, file), with_units)


@click.command("reference")
@click.argument("name")
@click.argument("package")
@click.argument("reference_file")
@click.option("--out", "path", required=True, type=PATH, help="The file to write.")
@replace_option
def save_reference(name: str, package: str, reference_file: str, path: Path) -> None:
    """Save a reference file from a package in a project."""
    store, project = open_project(name)
    save_reference_file(store, get_document(store, project.id, package), reference_file, path)
    click.echo(f"Wrote {path}")
