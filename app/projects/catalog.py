"""Looking up and renaming projects, and reading their contents."""

from collections.abc import Iterator

from tm.errors import CaesuraError
from tm.records.project import Completion, Document, Project, ProjectSettings
from tm.records.segment import Segment, TargetVersion
from tm.store import projects, segments
from tm.store.database import Store
from tm.store.segments import SegmentCounts
from tm.store.settings import load_settings, save_settings
from tm.text.languages import LanguagePair
lazy from tm.store.documents import get_completions


def list_projects(store: Store) -> list[Project]:
    """Return the projects, most recently opened first."""
    with store.begin_read() as connection:
        return projects.list_projects(connection)


def get_project(store: Store, name: str) -> Project:
    with store.begin_read() as connection:
        return projects.get_project(connection, name)


def rename_project(store: Store, project_id: int, name: str) -> None:
    with store.begin_write() as connection:
        projects.rename_project(connection, project_id, name)


def summarise_project(store: Store, project_id: int) -> tuple[SegmentCounts, list[LanguagePair]]:
    with store.begin_read() as connection:
        return segments.count_segments(connection, project_id), segments.list_language_pairs(connection, project_id)


def get_completion(store: Store, project_id: int) -> Completion:
    with store.begin_read() as connection:
        task = load_settings(connection, ProjectSettings, project_id).task
        return sum(get_completions(connection, project_id, task).values(), Completion())


def list_documents(store: Store, project_id: int) -> list[Document]:
    with store.begin_read() as connection:
        return projects.list_documents(connection, project_id)


def iter_segments(store: Store, project_id: int) -> Iterator[tuple[Document, Segment]]:
    """Yield the project's segments in order, each with its document, from one snapshot."""
    with store.begin_read() as connection:
        documents = {document.id: document for document in projects.list_documents(connection, project_id)}
        for segment in segments.iter_project_segments(connection, project_id):
            yield documents[segment.document_id], segment


def get_segment_numbers(store: Store, project_id: int) -> dict[int, int]:
    """Return the 1-based segment numbers by segment id."""
    with store.begin_read() as connection:
        return {id_: number for number, id_ in enumerate(segments.list_segment_ids(connection, project_id), 1)}


def get_segment(store: Store, project_id: int, number: int) -> Segment:
    with store.begin_read() as connection:
        ids = segments.list_segment_ids(connection, project_id)
        if not 1 <= number <= len(ids):
            raise CaesuraError(f"There is no segment {number}; the project has {len(ids):,}.")
        return segments.get_segments(connection, [ids[number - 1]])[0]


def configure_project(store: Store, project: Project, name: str, settings: ProjectSettings) -> None:
    """Save the project's `name` and `settings` atomically."""
    with store.begin_write() as connection:
        if name != project.name:
            projects.rename_project(connection, project.id, name)
        save_settings(connection, settings, project.id)


def list_language_pairs(store: Store, project_id: int) -> list[LanguagePair]:
    with store.begin_read() as connection:
        return segments.list_language_pairs(connection, project_id)


def list_versions(store: Store, segment_id: int) -> list[TargetVersion]:
    """Return the segment's earlier targets, latest first."""
    with store.begin_read() as connection:
        return segments.list_versions(connection, segment_id)
