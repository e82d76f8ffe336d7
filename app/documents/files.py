"""A project's file list: each document's progress, its package information, and removing it."""

from dataclasses import dataclass
from pathlib import Path

from app.formats.archive import Archive
from app.formats.packages.contents import PackageInfo
from app.formats.packages.trados import SDLPPX, read_package_info
from app.mt.cache import compute_source_key
from app.projects.rescue_files import remove_rescued_segments
from tm.errors import CaesuraError
from tm.files import read_file
from tm.outputs import write_output
from tm.progress import Progress, ignore_progress
from tm.records.project import Completion, Document, ProjectSettings
from tm.store import documents, projects, segments
from tm.store.database import Store
from tm.store.erasure import clear_traces_after
from tm.store.settings import load_settings
from tm.store.unit_erasure import erase_units


@dataclass(frozen=True, slots=True)
class FileSummary:
    document: Document
    completion: Completion
    package: PackageInfo | None


def list_files(store: Store, project_id: int, progress: Progress = ignore_progress) -> list[FileSummary]:
    with store.begin_read() as connection:
        task = load_settings(connection, ProjectSettings, project_id).task
        completions = documents.get_completions(connection, project_id, task)
        return [
            FileSummary(
                document,
                completions.get(document.id, Completion()),
                read_package_info(projects.load_original(connection, document.id))
                if document.format == SDLPPX.name
                else None,
            )
            for document in projects.list_documents(connection, project_id)
        ]


def read_package_file(path: Path, progress: Progress = ignore_progress) -> PackageInfo | None:
    """Return what the package at `path` says about its job; None if `path` is no package."""
    return read_package_info(read_file(path)) if path.suffix.lower() in SDLPPX.suffixes else None


def get_document(store: Store, project_id: int, name: str) -> Document:
    with store.begin_read() as connection:
        documents_by_name = {document.name: document for document in projects.list_documents(connection, project_id)}
    if name not in documents_by_name:
        raise CaesuraError(f"The project has no file named “{name}”; it has {', '.join(documents_by_name) or 'none'}.")
    return documents_by_name[name]


def remove_document(store: Store, document: Document, with_units: bool, progress: Progress = ignore_progress) -> None:
    """Erase `document` with its history, log and cached MT; if `with_units`, also the units confirmed in it."""
    if document.read_only:
        raise CaesuraError(f"“{document.name}” is an imported log, so it is erased only with its project.")
    with store.begin_read() as connection:
        unit_ids = documents.list_confirmed_unit_ids(connection, document.id) if with_units else []
        retained_mt_keys = {
            compute_source_key(segment.source, segment.languages)
            for segment in segments.iter_project_segments(connection, document.project_id)
            if segment.document_id != document.id
        }
    remove_rescued_segments(store, document)
    with clear_traces_after(store):
        if unit_ids:  # Units go first: after an interruption, only the segments could identify them.
            erase_units(store, unit_ids)
        documents.erase_document(store, document, retained_mt_keys)


def save_reference_file(
    store: Store, document: Document, member: str, path: Path, progress: Progress = ignore_progress
) -> None:
    """Write the reference file `member` of the package `document` to `path`."""
    with store.begin_read() as connection:
        package_data = projects.load_original(connection, document.id)
    reference_files = read_package_info(package_data).reference_files if document.format == SDLPPX.name else ()
    if member not in reference_files:
        names = ", ".join(reference_files) or "none"
        raise CaesuraError(f"“{document.name}” has no reference file “{member}”; it has {names}.")
    with write_output(path) as temp_path:
        temp_path.write_bytes(Archive(package_data).read(member))
