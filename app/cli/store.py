"""`caesura backup`, `caesura restore`, `caesura finish-erasing` and `caesura check`."""

from pathlib import Path

import click

from app.cli.common import PATH, get_store_path, json_option, open_store, print_result, show_progress
from app.projects.integrity import back_up_store, find_store_errors
from tm.errors import StoreError
from tm.store import backups
from tm.store.database import Store, get_backup_directory
from tm.store.erasure import finish_erasures
from tm.store.staging import clean_up_store
from tm.text.plurals import format_count


@click.command("backup")
@click.argument("file", type=PATH)
def create_backup(file: Path) -> None:
    """Write a consistent copy of all your work, even while Caesura is open."""
    click.echo(back_up_store(open_store(), file))


@click.command("restore")
@click.argument("file", type=PATH, required=False)
@click.option("--yes", is_flag=True, help="Do not ask.")
def restore_backup(file: Path | None, yes: bool) -> None:
    """Go back to a backup; without a file, list the automatic ones."""
    path = get_store_path()
    if file is None:
        for backup in backups.list_backups(path):
            click.echo(f"{backup.created_at:%Y-%m-%d %H:%M}\t{backup.occasion}\t{backup.path}")
    elif yes or click.confirm(f"Take all of {path} back to {file}?", abort=True):
        backups.restore_backup(path, file)
        click.echo(f"Restored. What was there is kept in {get_backup_directory(path)}.")


@click.command("finish-erasing")
def finish_erasing() -> None:
    """Clear what was deleted from the store and its backups now, and wait for the end."""
    # `open_store` would start this command again after a failure.
    with Store(get_store_path()) as store, show_progress("Erasing") as progress:
        store.waits_for_erasure = True
        clean_up_store(store)
        finish_erasures(store, progress)
    click.echo("Nothing is left to erase.")


@click.command("check")
@json_option
def check_store(as_json: bool) -> None:
    """Check the file, the search indexes and every project's log."""
    store = open_store()
    with show_progress("Checking") as progress:
        errors = find_store_errors(store, progress)
    print_result({"sound": not errors, "faults": errors}, as_json, "\n".join(errors) or "All is sound.")
    if errors:
        raise StoreError(f"The store {store.path} has {format_count(len(errors), 'fault')}.")
