"""`caesura memory`: memories, and their use in projects."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path

import click

from app.cli import memory_units, memory_update
from app.cli.common import PATH, json_option, open_store, print_result, replace_option, show_progress
from app.cli.memory_units import add_filter_options, open_memory
from app.memories import catalog, maintenance
from app.projects.catalog import get_project
from tm.records.memory import Attachment
lazy from app.memories.tmx_io import export_tmx


@click.group("memory", commands=[*memory_units.COMMANDS, memory_update.update_memory])
def memory_group() -> None:
    """Update, export, attach, browse and clean translation memories."""


@memory_group.command("export")
@click.argument("name")
@click.option("--out", "path", required=True, type=PATH, help="The TMX file to write.")
@click.option("--project", help="Only the units that were confirmed in this project.")
@click.option("--with-properties", is_flag=True, help="Name each unit's client, project and file.")
@replace_option
@json_option
def export_memory(name: str, path: Path, project: str | None, with_properties: bool, as_json: bool) -> None:
    """Write a memory as TMX 1.4b."""
    store, memory = open_memory(name)
    project_id = None if project is None else get_project(store, project).id
    with show_progress("Exporting") as progress:
        count = export_tmx(store, memory, path, project_id, with_properties, progress)
    print_result({"file": str(path), "units": count}, as_json, f"Wrote {path}: {maintenance.format_unit_count(count)}.")


@memory_group.command("list")
@click.option("--project", help="Only this project's memories, in order, and how it uses them.")
@json_option
def list_memories(project: str | None, as_json: bool) -> None:
    """List the memories."""
    store = open_store()
    if project is not None:
        _print_attachments(catalog.list_attachments(store, get_project(store, project).id), as_json)
        return
    for summary in maintenance.list_memory_summaries(store):
        name = summary.memory.name
        record = {"units": summary.unit_count, "languages": summary.languages, "projects": summary.projects}
        cells = [
            name,
            f"{maintenance.format_unit_count(summary.unit_count)}",
            " ".join(summary.languages),
            ", ".join(summary.projects),
        ]
        print_result({"memory": name, **record}, as_json, "\t".join(cells))


@memory_group.command("create")
@click.argument("name")
def create_memory(name: str) -> None:
    """Make an empty memory."""
    catalog.create_memory(open_store(), name)


@memory_group.command("rename")
@click.argument("name")
@click.argument("new_name")
def rename_memory(name: str, new_name: str) -> None:
    """Give a memory another name."""
    catalog.rename_memory(*open_memory(name), new_name)


@memory_group.command("delete")
@click.argument("name")
@memory_units.yes_option
def delete_memory(name: str, yes: bool) -> None:
    """Delete a memory with all its units."""
    store, memory = open_memory(name)
    question = maintenance.build_delete_prompt(store, memory)
    memory_units.ask_confirmation(question, yes)
    maintenance.delete_memory(store, memory)


@memory_group.command("attach")
@click.argument("name")
@click.option("--project", required=True)
@click.option("--position", type=click.IntRange(1), help="Its place in the order; 1 wins ties.")
@click.option("--penalty", type=click.IntRange(0, maintenance.MAX_PENALTY), help="Points off a match.")
@click.option("--writable/--read-only", default=None, help="Whether confirming writes to it.")
@click.option("--reverse/--no-reverse", default=None, help="Use units of the opposite direction.")
@add_filter_options
@click.option("--no-filters", is_flag=True, help="Drop the filters by date and author.")
@json_option
def attach_memory(
    name: str,
    project: str,
    position: int | None,
    penalty: int | None,
    writable: bool | None,
    reverse: bool | None,
    since: datetime | None,
    until: datetime | None,
    author: str | None,
    no_filters: bool,
    as_json: bool,
) -> None:
    """Use a memory in a project, or change how it is used. It starts read-only and last."""
    store, memory = open_memory(name)

    def apply_options(old: Attachment) -> Attachment:
        if no_filters:
            old = replace(old, since=None, until=None, author="")
        first, last = maintenance.timestamps_to_dates(old.since, old.until)
        start, end = maintenance.dates_to_timestamps(since.date() if since else first, until.date() if until else last)
        return Attachment(
            memory,
            old.penalty if penalty is None else penalty,
            old.writable if writable is None else writable,
            old.reverse if reverse is None else reverse,
            start,
            end,
            old.author if author is None else author,
        )

    index = None if position is None else position - 1
    attachments = catalog.attach_memory(store, get_project(store, project).id, memory, apply_options, index)
    _print_attachments(attachments, as_json)


@memory_group.command("detach")
@click.argument("name")
@click.option("--project", required=True)
@json_option
def detach_memory(name: str, project: str, as_json: bool) -> None:
    """Stop using a memory in a project. The memory is kept."""
    store, memory = open_memory(name)
    remaining = catalog.detach_memory(store, get_project(store, project), memory)
    _print_attachments(remaining, as_json)


@memory_group.command("reindex")
@click.argument("names", metavar="[NAME]...", nargs=-1)
def reindex_memories(names: Sequence[str]) -> None:
    """Build the search index of these memories afresh, or of all."""
    store = open_store()
    selected = [catalog.get_memory(store, name) for name in names] or catalog.list_memories(store)
    with show_progress("Indexing") as progress:
        maintenance.rebuild_indexes(store, selected, progress)


def _print_attachments(attachments: Sequence[Attachment], as_json: bool) -> None:
    for position, attachment in enumerate(attachments, 1):
        since, until = (day and str(day) for day in maintenance.timestamps_to_dates(attachment.since, attachment.until))
        record = {
            "position": position,
            "memory": attachment.memory.name,
            "penalty": attachment.penalty,
            "writable": attachment.writable,
            "reverse": attachment.reverse,
            "since": since,
            "until": until,
            "author": attachment.author or None,
        }
        print_result(
            record, as_json, f"{position}\t{attachment.memory.name}\t{maintenance.describe_attachment(attachment)}"
        )
    if not any(attachment.writable for attachment in attachments):
        click.echo(maintenance.NO_WRITABLE_MEMORY_MESSAGE, err=True)
