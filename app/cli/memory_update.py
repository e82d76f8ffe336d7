"""`caesura memory update`."""

from collections.abc import Sequence
from pathlib import Path

import click

from app.cli.common import PATH, json_option, open_store, print_result, show_progress
from app.cli.read_options import encoding_option
from app.projects.catalog import get_project
from tm.records.segment import Status
from tm.text.languages import LanguagePair, normalise_tag
lazy from app.memories.from_bilingual import DEFAULT_STATUSES, update_from_files, update_from_project


@click.command("update")
@click.argument("name")
@click.argument("files", nargs=-1, type=PATH)
@click.option("--project", help="Take the translations from this project, in place of files.")
@click.option(
    "--status",
    "status_names",
    multiple=True,
    type=click.Choice([status.value for status in Status if status is not Status.UNTRANSLATED]),
    help="Take the segments with this status. Can be repeated. Default: translated and reviewed.",
)
@click.option("--source-lang", default="", help="In place of the files' own.")
@click.option("--target-lang", default="", help="In place of the files' own.")
@encoding_option
@json_option
def update_memory(
    name: str,
    files: Sequence[Path],
    project: str | None,
    status_names: Sequence[str],
    source_lang: str,
    target_lang: str,
    encoding: str,
    as_json: bool,
) -> None:
    """Add the translations of bilingual files or of a project to a memory, which is made if it is new."""
    if bool(files) == (project is not None):
        raise click.UsageError("Give either bilingual files or --project.")
    if project is not None and (source_lang or target_lang or encoding):
        raise click.UsageError("--source-lang, --target-lang and --encoding apply to files, not to --project.")
    store, statuses = open_store(), [*map(Status, status_names)] or DEFAULT_STATUSES
    languages = LanguagePair(normalise_tag(source_lang), normalise_tag(target_lang))
    with show_progress("Updating") as progress:
        if project is None:
            updates = update_from_files(store, name, files, statuses, languages, encoding, progress)
        else:
            updates = update_from_project(store, name, get_project(store, project), statuses, progress)
    for update in updates:
        record = {
            "from": update.name,
            "into": update.memory,
            "import": update.import_id,
            "added": update.added,
            "duplicate": update.duplicates,
            "left_out": update.left_out,
        }
        print_result(record, as_json, str(update))
    if not status_names and any(update.left_out for update in updates):
        click.echo("To take other statuses, name each one with --status.", err=True)
