"""`caesura project`: listing, setting up, renaming and deleting projects."""

from collections.abc import Sequence
from pathlib import Path

import click

from app.cli.common import PATH, json_option, open_project, open_store, print_result, replace_option
from app.cli.project_files import list_project_files, remove_project_file, save_reference
from app.projects import catalog
from app.projects.settings import load_settings
from tm.records.project import ProjectSettings
from tm.text.plurals import format_count
lazy from app.cli.settings import show_or_update_settings
lazy from app.projects.lifecycle import OwnedResources, delete_project, get_owned_resources
lazy from app.review.change_report import write_change_report


@click.group("project")
def project_group() -> None:
    """List, set up, rename and delete projects, and manage their files."""


for _command in (list_project_files, remove_project_file, save_reference):
    project_group.add_command(_command)


@project_group.command("list")
@json_option
def list_projects(as_json: bool) -> None:
    """List the projects, the most recently opened first."""
    store = open_store()
    for project in catalog.list_projects(store):
        counts, pairs = catalog.summarise_project(store, project.id)
        settings = load_settings(store, ProjectSettings, project.id)
        record = {
            "project": project.name, "languages": [{"source": p.source, "target": p.target} for p in pairs],
            "segments": counts.segments, "words": counts.words, "confirmed_segments": counts.confirmed_segments,
            "confirmed_words": counts.confirmed_words, "client": settings.client, "due": settings.due,
        }  # fmt: skip
        summary = f"{counts.confirmed_segments:,} of {counts.segments:,} segments confirmed"
        print_result(
            record,
            as_json,
            "\t".join([project.name, ", ".join(map(str, pairs)), summary, settings.client, settings.due]).rstrip(),
        )


@project_group.command("settings")
@click.argument("name")
@click.argument("assignments", nargs=-1, metavar="[SETTING=VALUE]...")
@json_option
def configure_project(name: str, assignments: Sequence[str], as_json: bool) -> None:
    """Show a project's settings, or change them: mt-threshold=80."""
    store = open_store()
    project_id = catalog.get_project(store, name).id
    show_or_update_settings(store, ProjectSettings, project_id, assignments, as_json)


@project_group.command("changes")
@click.argument("name")
@click.option("--out", "path", required=True, type=PATH, help="The HTML file to write.")
@replace_option
def report_changes(name: str, path: Path) -> None:
    """Report what differs from the imported targets, with the comments."""
    store = open_store()
    project = catalog.get_project(store, name)
    changed_count = write_change_report(store, project, path)
    click.echo(f"Wrote {path}: changes in {format_count(changed_count, 'segment')}.")


@project_group.command("rename")
@click.argument("name")
@click.argument("new_name")
def rename_project(name: str, new_name: str) -> None:
    """Give a project another name."""
    store, project = open_project(name)
    catalog.rename_project(store, project.id, new_name)


@project_group.command("delete")
@click.argument("name")
@click.option("--with-memory", is_flag=True, help="Also delete its own memory and termbase.")
@click.confirmation_option(prompt="Delete the project, with its files and its log, for good?")
def remove_project(name: str, with_memory: bool) -> None:
    """Delete a project with its files, history, log and cached MT."""
    store = open_store()
    project_id = catalog.get_project(store, name).id
    resources = get_owned_resources(store, project_id)
    delete_project(store, project_id, resources if with_memory else OwnedResources())
    if str(resources) and not with_memory:
        click.echo(f"Kept {resources}.")
