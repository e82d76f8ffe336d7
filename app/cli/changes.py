"""`caesura changes`: a project's tracked changes."""

from collections.abc import Callable, Sequence

import click

from app.cli.common import json_option, open_project, print_result
from app.editing.tracked_changes import (
    AuthorNeededError,
    Decision,
    list_tracked_changes,
    resolve_stored_changes,
    set_tracking,
)
from app.formats.timestamps import format_utc_time
from app.projects.catalog import get_segment, iter_segments
from app.reports.table import replace_control_characters
from tm.errors import CaesuraError
from tm.text.plurals import format_count


@click.group("changes")
def changes_group() -> None:
    """List, accept and reject tracked changes."""


@changes_group.command("list")
@click.argument("project_name", metavar="PROJECT")
@json_option
def list_changes(project_name: str, as_json: bool) -> None:
    """List the tracked changes in a project's targets."""
    store, project = open_project(project_name)
    for number, (_, segment) in enumerate(iter_segments(store, project.id), 1):
        for change in list_tracked_changes(segment):
            author, timestamp = change.revision.author, change.revision.time
            time = None if timestamp is None else format_utc_time(timestamp)
            record = {
                "number": number, "kind": change.kind, "text": str(change.text), "author": author, "time": time,
                "start": change.start, "end": change.end,
            }  # fmt: skip
            cells = str(number), change.kind, author, time or "", str(change.text)
            print_result(record, as_json, "\t".join(map(replace_control_characters, cells)))


def _make_decision_command(decision: Decision) -> Callable[..., None]:
    @click.argument("project_name", metavar="PROJECT")
    @click.option("--segment", "numbers", multiple=True, type=int, metavar="NUMBER", help="Only in this segment.")
    @click.option("--author", help="Only this author's changes.")
    @json_option
    def apply_decision(project_name: str, numbers: Sequence[int], author: str | None, as_json: bool) -> None:
        store, project = open_project(project_name)
        ids = {get_segment(store, project.id, number).id for number in numbers} or None
        count = resolve_stored_changes(store, project.id, decision, ids, author)
        print_result({"segments": count}, as_json, f"{decision.title()}ed changes in {format_count(count, 'segment')}.")

    return apply_decision


for _decision in Decision:
    _help = f"{_decision.title()} the tracked changes in unlocked segments."
    changes_group.command(_decision.value, help=_help)(_make_decision_command(_decision))


@changes_group.command("track")
@click.argument("project_name", metavar="PROJECT")
@click.argument("state", type=click.Choice(["on", "off"]))
def switch_tracking(project_name: str, state: str) -> None:
    """Mark, or stop marking, new changes with your name and the time."""
    store, project = open_project(project_name)
    try:
        author = set_tracking(store, project.id, state == "on")
    except AuthorNeededError as error:
        raise CaesuraError(f"{error} Set it with “caesura settings author=NAME”.") from error
    click.echo(f"Changes are tracked as {author}." if author else "Changes are not tracked.")
