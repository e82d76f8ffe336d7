"""Linking rescue files to their project, so that they are deleted with it."""

import re
from dataclasses import dataclass
from itertools import accumulate, filterfalse
from pathlib import Path

from tm.errors import add_path_to_errors
from tm.files import replace_atomically
from tm.records.project import Document, Project
from tm.records.settings import declare_stored
from tm.store.database import Store
from tm.store.settings import load_settings, save_settings
lazy from tm.store.projects import find_project
lazy from tm.store.segments import get_segments, iter_project_segments, load_successors

RESCUE_INFIX = "-rescued-"

_ENTRY_START = re.compile(r"(?<=\n\n)(?=\d+ \([a-z]+\)\n)")  # As `write_rescue_file` writes it.


@dataclass(frozen=True, slots=True)
class RescueFiles:
    GROUP = "rescue_files"

    names: tuple[str, ...] = declare_stored("names", ())  # Of files in the store's directory.


def link_rescue_file(store: Store, project: Project, path: Path) -> bool:
    """Record that `path` holds the text of `project`. Return False if `store` no longer has that project."""
    with store.begin_write() as connection:
        stored_project = find_project(connection, project.name)
        if stored_project is None or stored_project.id != project.id:
            return False
        names = load_settings(connection, RescueFiles, project.id).names
        save_settings(connection, RescueFiles((*names, path.name)), project.id)
    return True


def remove_rescue_files(store: Store, project_id: int) -> None:
    for path in _list_rescue_files(store, project_id):
        with add_path_to_errors(path):
            path.unlink(missing_ok=True)


def remove_rescued_segments(store: Store, document: Document) -> None:
    """Remove from the project's rescue files each entry whose source occurs only in `document`."""
    if not (paths := _list_rescue_files(store, document.project_id)):
        return
    with store.begin_read() as connection:
        retired_segments = get_segments(connection, load_successors(connection, document.project_id))
        segments = [*iter_project_segments(connection, document.project_id), *retired_segments]
    sources = {str(segment.source) for segment in segments if segment.document_id == document.id}
    sources -= {str(segment.source) for segment in segments if segment.document_id != document.id}

    def has_removed_source(entry: str) -> bool:
        """A source may have several lines."""
        return not sources.isdisjoint(accumulate(entry.split("\n")[1:], "{}\n{}".format))

    for path in paths:
        with replace_atomically(path) as temporary_path:
            title, *entries = _ENTRY_START.split(path.read_text("utf-8", "surrogateescape", newline=""))
            temporary_path.touch(mode=0o600)
            text = "".join([title, *filterfalse(has_removed_source, entries)])
            temporary_path.write_text(text, "utf-8", "surrogateescape", newline="")


def _list_rescue_files(store: Store, project_id: int) -> list[Path]:
    with store.begin_read() as connection:
        names = load_settings(connection, RescueFiles, project_id).names
    # The store may come from another person, so `names` are never joined to a path.
    return [path for path in store.path.parent.glob(f"*{RESCUE_INFIX}*.txt") if path.name in names]
