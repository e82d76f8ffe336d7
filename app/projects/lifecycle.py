"""Creating and deleting projects."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from itertools import count
from typing import override

from app.projects.preferences import Preferences
from tm.progress import Progress, ignore_progress
from tm.records.memory import Attachment, Memory
from tm.records.project import DEFAULT_AUTHOR, Project, ProjectSettings, UserSettings
from tm.records.term import TermBase
from tm.store.database import Connection, Store
from tm.store.erasure import clear_traces_after
from tm.store.settings import load_settings, save_settings
lazy from app.projects.rescue_files import remove_rescue_files
lazy from tm.store import memories, projects, templates, terms


def make_unique_name(base_name: str, used_names: Collection[str]) -> str:
    """Return `base_name`, with the suffix " (2)", " (3)"… if it is in `used_names`."""
    candidates = (f"{base_name} ({number})" for number in count(2))
    return next(name for name in candidates if name not in used_names) if base_name in used_names else base_name


def create_unique_memory(connection: Connection, base_name: str, staging_id: int | None) -> Memory:
    """Create a memory with a unique name. An existing `base_name` may be another client's."""
    used_names = {memory.name for memory in memories.list_memories(connection, staging_id)}
    return memories.create_memory(connection, make_unique_name(base_name, used_names), staging_id)


def create_project(connection: Connection, name: str, staging_id: int | None = None) -> Project:
    """Create a project without resources, which records if the user's default says so."""
    project = projects.create_project(connection, name, staging_id)
    if not load_settings(connection, UserSettings).record_new_projects:
        save_settings(connection, ProjectSettings(recording=False), project.id)
    return project


def create_project_with_memory(connection: Connection, name: str, staging_id: int | None = None) -> Project:
    """Create a project and attach a new writable memory to it."""
    project = create_project(connection, name, staging_id)
    attachment = Attachment(create_unique_memory(connection, name, staging_id), writable=True)
    memories.attach_memory(connection, project.id, attachment, staging_id)
    return project


def get_author_name(connection: Connection) -> str:
    return load_settings(connection, UserSettings).author or DEFAULT_AUTHOR


@dataclass(frozen=True, slots=True)
class OwnedResources:
    """The memories and termbases that one project writes to and no other project or template uses."""

    memories: tuple[Memory, ...] = ()
    term_bases: tuple[TermBase, ...] = ()

    @override
    def __str__(self) -> str:
        labels = [f"the memory “{memory.name}”" for memory in self.memories]
        return " and ".join(labels + [f"the termbase “{base.name}”" for base in self.term_bases])


def get_owned_resources(store: Store, project_id: int) -> OwnedResources:
    with store.begin_read() as connection:

        def get_writable_flags(project: int) -> dict[Memory | TermBase, bool]:
            return {
                **{a.memory: a.writable for a in memories.list_attachments(connection, project)},
                **{a.term_base: a.writable for a in terms.list_term_attachments(connection, project)},
            }

        other_ids = [project.id for project in projects.list_projects(connection) if project.id != project_id]
        shared_resources = {*get_writable_flags(other_id) for other_id in other_ids}
        for template in templates.list_templates(connection):
            shared_resources |= {a.memory for a in template.memories} | {a.term_base for a in template.term_bases}
        owned = [
            resource
            for resource, writable in get_writable_flags(project_id).items()
            if writable and resource not in shared_resources
        ]
        return OwnedResources(
            tuple(resource for resource in owned if isinstance(resource, Memory)),
            tuple(resource for resource in owned if isinstance(resource, TermBase)),
        )


def delete_project(
    store: Store, project_id: int, resources: OwnedResources, progress: Progress = ignore_progress
) -> None:
    """Erase a project with its files, history, log, cached MT and rescue files, and also `resources`."""
    remove_rescue_files(store, project_id)
    with clear_traces_after(store):
        projects.erase_project(store, project_id)
        for memory in resources.memories:
            memories.delete_memory(store, memory)
        for term_base in resources.term_bases:
            terms.delete_term_base(store, term_base)
        with store.begin_write() as connection:  # A directory is often named after the client.
            preferences = load_settings(connection, Preferences)
            if preferences.last_directory:
                save_settings(connection, replace(preferences, last_directory=""))
