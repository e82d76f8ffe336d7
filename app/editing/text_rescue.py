"""Saving an open project's targets as plain text when the store cannot be written."""

from datetime import datetime
from pathlib import Path

from app.editing.session import EditSession
from app.projects.rescue_files import RESCUE_INFIX
from tm.errors import add_path_to_errors


def write_rescue_file(session: EditSession) -> Path:
    """Write each loaded segment that has a target to a new file beside the store."""
    store_path, cache = session.store.path, session.cache
    path = store_path.with_name(f"{store_path.stem}{RESCUE_INFIX}{datetime.now():%Y-%m-%d-%H%M%S-%f}.txt")
    # Loading further segments would read the store that has been replaced.
    segments = [cache[segment_id] for segment_id in cache.order if segment_id in cache.search_texts]
    entries = [
        f"{cache.get_number(segment.id)} ({segment.status.value})\n{segment.source}\n{segment.target}\n"
        for segment in segments
        if segment.target
    ]
    with add_path_to_errors(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(mode=0o600, exist_ok=False)
        # Line breaks are not translated, so that `remove_rescued_segments` can compare the sources.
        path.write_text("\n".join([f"{session.project.name}\n", *entries]), encoding="utf-8", newline="")
    return path
