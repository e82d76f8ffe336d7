"""Backing up and checking the whole store."""

from pathlib import Path

from tm.progress import Progress, ignore_progress
from tm.store.database import Store
from tm.store.generation import get_generation
from tm.store.log import list_recordings
from tm.store.projects import list_projects
lazy from app.recording.replay import verify_replay
lazy from tm.search.integrity import find_index_errors
lazy from tm.store.copies import write_backup
lazy from tm.store.gaze import find_gaze_errors


def back_up_store(store: Store, path: Path, progress: Progress = ignore_progress) -> str:
    """Write a consistent copy of the store to `path`, and return a message for the user."""
    write_backup(store, path)
    return f"Wrote {path}. It holds all projects, memories and terms, and the keystroke log."


def find_store_errors(store: Store, progress: Progress = ignore_progress) -> list[str]:
    """Return one message for each integrity error in the file, the index and the logs."""
    errors = [f"the file: {error}" for error in store.find_integrity_errors()]
    if errors:
        return errors  # Nothing else that is read from a damaged file can be trusted.
    errors += [f"the index: {error}" for error in find_index_errors(store)]
    with store.begin_read() as connection:
        projects = list_projects(connection)
        for index, project in enumerate(projects):
            progress(index, len(projects))
            log_errors = list(verify_replay(connection, project.id).errors)
            for recording in list_recordings(connection, project.id):
                log_errors += find_gaze_errors(connection, recording.id)
            errors += [f"the log of “{project.name}”: {error}" for error in log_errors]
    return errors


def read_generation(store: Store) -> str:
    with store.begin_read() as connection:
        return get_generation(connection)
