"""A draft export of one document, for viewing in its own application."""

import os
import stat
from pathlib import Path

from app.documents.exporter import export_project, ignore_formula_change
from app.formats.registry import get_format
from tm.errors import add_path_to_errors
from tm.progress import Progress, ignore_progress
from tm.records.project import Document
from tm.store.database import Store


def export_draft(store: Store, document: Document, directory: Path, progress: Progress = ignore_progress) -> Path:
    """Write `document` with its present targets into the temporary `directory`, and return its path."""
    (path,), _ = export_project(
        store, document.project_id, directory, False, progress, [document.id], on_formula_change=ignore_formula_change
    )
    format_ = get_format(document.format)
    suffixes = (format_.exported_suffix,) if format_.exported_suffix else format_.suffixes
    with add_path_to_errors(path):
        # Formats are detected by content, but the system picks the program to run by the suffix.
        if path.suffix.lower() not in suffixes:
            path = path.rename(path.with_name(path.name + suffixes[0]))
        if os.name == "posix":  # On Windows, a read-only file would survive the removal of `directory`.
            path.chmod(stat.S_IRUSR)  # Edits to it would be lost.
    return path
