"""`caesura import`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import click

from app.cli.common import PATH, json_option, open_store, print_result, show_progress
from app.cli.read_options import encoding_option, status_option
from app.cli.setting_options import add_setting_options
from app.documents.importer import ImportOptions, ImportRole, import_files
from app.documents.project_setup import ProjectSetup
from tm.exchange.term_status import parse_status_map
from tm.records.project import DEFAULT_READ_OPTIONS, ReadOptions
from tm.text.due_dates import normalise_due_date
from tm.text.languages import LanguagePair, normalise_tag
lazy from app.formats.monolingual.its.rule_sources import read_rule_file
lazy from app.projects.templates import describe_template, get_template


@click.command("import")
@click.argument("files", nargs=-1, required=True, type=PATH)
@click.option("--project", default="", help="For documents and terms. Made if it is new.")
@click.option("--memory", default="", help="For TMX. Made if new, and attached to the project.")
@click.option("--source-lang", default="", help="In place of the files' own.")
@click.option(
    "--target-lang",
    "target_langs",
    multiple=True,
    help="In place of the files' own. Repeat it for one project per language.",
)
@click.option("--template", default="", help="Set up the new project from this client template.")
@click.option("--attach-memory", "memory_names", multiple=True, help="Attach this memory, read-only. May be repeated.")
@click.option(
    "--attach-termbase", "term_base_names", multiple=True, help="Attach this termbase, read-only. May be repeated."
)
@click.option("--client", default="", help="The project's client.")
@click.option("--due", default="", help="The project's due date: 2027-03-31 or '2027-03-31 17:00'.")
@click.option("--no-split", is_flag=True, help="Keep units and paragraphs whole.")
@click.option("--srx", type=PATH, help="Split sentences by the rules in this SRX file.")
@click.option(
    "--as",
    "role",
    type=click.Choice([role.value for role in ImportRole]),
    help="Import every file in this role: a TMX as a document is opened for revision. "
    "Of a package, only the files in this role are imported.",
)
@click.option("--its", "its_path", type=PATH, help="Read XML and DITA files by the rules in this ITS 2.0 file.")
@encoding_option
@add_setting_options(DEFAULT_READ_OPTIONS)
@status_option
@json_option
def import_paths(
    files: Sequence[Path],
    project: str,
    memory: str,
    source_lang: str,
    target_langs: Sequence[str],
    template: str,
    memory_names: Sequence[str],
    term_base_names: Sequence[str],
    client: str,
    due: str,
    no_split: bool,
    srx: Path | None,
    role: str | None,
    its_path: Path | None,
    status_assignments: Sequence[str],
    as_json: bool,
    **read_options: Any,
) -> None:
    """Import documents, memories and terms: all of the files, or none."""
    target, *more_targets = map(normalise_tag, target_langs or [""])
    languages = LanguagePair(normalise_tag(source_lang), target)
    options = ImportOptions(
        project,
        memory,
        languages,
        not no_split,
        srx,
        ImportRole(role) if role else None,
        ReadOptions(**read_options, its_rules=read_rule_file(its_path) if its_path else ()),
        parse_status_map(status_assignments),
        more_targets=tuple(more_targets),
        setup=ProjectSetup(
            template, tuple(memory_names), tuple(term_base_names), client.strip(), normalise_due_date(due)
        ),
    )
    store = open_store()
    with show_progress("Importing") as progress:
        report = import_files(store, files, options, progress)
    for result in report.files:
        record = {
            "file": result.file,
            "as": result.role,
            "into": result.destination,
            "added": result.added,
            "duplicate": result.duplicates,
            "skipped": result.skipped,
            "skips": [{"line": skip.line, "reason": skip.reason} for skip in result.skips],
        }
        skips = (f"  skipped at line {skip.line}: {skip.reason}" for skip in result.skips)
        print_result(record, as_json, "\n".join([str(result), *skips]))
    template_summary = describe_template(get_template(store, template)) if template else ""
    details = filter(None, (template_summary, *map(str, report.packages)))
    for message in (*details, *report.warnings, *report.language_warnings):
        click.echo(message, err=True)
