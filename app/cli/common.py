"""Helpers shared by the subcommands: store access, JSON Lines output and progress."""

import io
import json
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import wraps
from pathlib import Path

import click

from app.projects.catalog import get_project
from app.projects.erasure import resume_erasures
from tm.errors import CaesuraError, InputError
from tm.limits import check_segment_length
from tm.outputs import Approval, OutputConflictError, approve_replacement
from tm.progress import Progress
from tm.records.project import Project
from tm.store.database import Store, get_default_path
from tm.store.staging import clean_up_store

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON Lines.")

# Paths are validated where they are used, so that all file errors have one format.
PATH = click.Path(path_type=Path)


def get_store_path() -> Path:
    path: Path | None = click.get_current_context().find_root().params["db"]
    return path or get_default_path()


def open_store() -> Store:
    """Open the store given by `--db`. It is closed when the command ends."""
    context = click.get_current_context().find_root()
    store = context.with_resource(Store(get_store_path()))
    store.waits_for_erasure = True
    context.call_on_close(lambda: resume_erasures(store))
    clean_up_store(store)
    return store


def open_project(name: str) -> tuple[Store, Project]:
    store = open_store()
    return store, get_project(store, name)


def replace_option(command: Callable[..., None]) -> Callable[..., None]:
    """Add `--replace` to a command that writes outputs. The command does not receive its value."""

    @click.option(
        "--replace",
        "replace_existing",
        is_flag=True,
        help="Also replace files that are not this output's unmodified earlier version.",
    )
    @wraps(command)
    def run_command(replace_existing: bool, **arguments: object) -> None:
        try:
            with approve_replacement(Approval(all_files=replace_existing)):
                command(**arguments)
        except OutputConflictError as error:
            hint = "choose another path, or give --replace"
            raise CaesuraError(f"{str(error).removesuffix('.')}; {hint}.") from error

    return run_command


def read_stdin_lines(encoding: str) -> Iterator[str]:
    """Yield the lines of standard input without their line endings."""
    if encoding not in ("", "utf-8") and isinstance(sys.stdin, io.TextIOWrapper):
        sys.stdin.reconfigure(encoding=encoding)
    try:
        for number, line in enumerate(sys.stdin, 1):
            check_segment_length(len(line.rstrip("\r\n")), number)
            yield line.rstrip("\r\n")
    except UnicodeDecodeError as error:
        cause = f"the text is not {encoding.upper() or 'UTF-8'}; name its encoding with --encoding"
        raise InputError(cause, None, "standard input") from error


def print_result(record: Mapping[str, object], as_json: bool, text: str) -> None:
    """Print `record` as a JSON line if `as_json` is set, otherwise `text`."""
    sys.stdout.write((json.dumps(record, ensure_ascii=False) if as_json else text) + "\n")


@contextmanager
def show_progress(label: str) -> Iterator[Progress]:
    """Yield a progress callback that draws a bar on stderr if it is a terminal."""
    is_hidden = not sys.stderr.isatty()
    with click.progressbar(length=1000, label=label, file=sys.stderr, hidden=is_hidden) as bar:
        yield lambda done, total: bar.update(1000 * done // max(total, 1) - bar.pos)
