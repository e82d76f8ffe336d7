"""Setting up the project that an import goes to: its template, resources, client and due date."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from app.documents.import_languages import NO_LANGUAGES, get_common_languages, merge_languages
from app.formats.packages.contents import PackageInfo
from tm.errors import CaesuraError
from tm.records.memory import Attachment
from tm.records.project import Project, ProjectSettings
from tm.records.term import TermAttachment
from tm.store.database import Connection, Store
from tm.text.languages import LanguagePair
lazy from app.projects.catalog import list_language_pairs
lazy from app.projects.lifecycle import create_project, create_project_with_memory
lazy from app.projects.settings import update_settings
lazy from app.projects.templates import apply_template
lazy from tm.records.template import Template
lazy from tm.store import memories, projects, terms


@dataclass(frozen=True, slots=True)
class ProjectSetup:
    template: str = ""
    memories: tuple[str, ...] = ()  # Existing memories to attach read-only,
    term_bases: tuple[str, ...] = ()  # and existing termbases.
    client: str = ""
    due: str = ""  # See `tm.text.due_dates`.


def open_project(
    connection: Connection, name: str, setup: ProjectSetup, template: Template | None, staging_id: int
) -> Project:
    """Return the project `name` with the resources of `setup`. If it is new, create it from `template`."""
    if template and setup.client and setup.client.casefold() != template.client.casefold():
        raise CaesuraError(f"The template “{template.name}” is for “{template.client}”, not for “{setup.client}”.")
    project = projects.find_project(connection, name)
    if project is None:
        has_writable_memory = template and any(attachment.writable for attachment in template.memories)
        project = (create_project if has_writable_memory else create_project_with_memory)(connection, name, staging_id)
        if template:
            apply_template(connection, template, project.id, staging_id)
    elif template:
        raise CaesuraError(f"A template applies only to a new project, and “{name}” exists.")
    for memory_name in setup.memories:
        attachment = Attachment(memories.get_memory(connection, memory_name))
        memories.attach_memory(connection, project.id, attachment, staging_id)
    attached = {attachment.term_base for attachment in terms.list_term_attachments(connection, project.id, staging_id)}
    for term_base in (terms.get_term_base(connection, term_base_name) for term_base_name in setup.term_bases):
        if term_base not in attached:
            terms.attach_term_base(connection, project.id, TermAttachment(term_base, False), staging_id)
    return project


def get_default_languages(store: Store, project: Project | None, template: Template | None) -> LanguagePair:
    """Return the languages for files that name none: the project's, else the template's, where unambiguous."""
    project_languages = get_common_languages(list_language_pairs(store, project.id)) if project else NO_LANGUAGES
    if template is None:
        return project_languages
    targets = template.target_languages
    template_languages = LanguagePair(template.source_language, targets[0] if len(targets) == 1 else "")
    return merge_languages(project_languages, template_languages)


def save_job_details(store: Store, project_id: int, setup: ProjectSetup, packages: Sequence[PackageInfo]) -> None:
    """Save the client and due date of `setup`. A project without a due date takes the earliest in `packages`."""
    package_due = min((package.due for package in packages if package.due), default="")

    def update_details(settings: ProjectSettings) -> ProjectSettings:
        return replace(settings, client=setup.client or settings.client, due=setup.due or settings.due or package_due)

    if setup.client or setup.due or package_due:
        update_settings(store, ProjectSettings, project_id, update_details)
