"""Importing files: documents into a project, TMX into a memory, terms into its termbase."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from app.documents.import_inputs import ImportFile, collect_files
from app.documents.import_languages import NO_LANGUAGES, complete_languages, is_monolingual_path
from app.documents.import_records import FileImportResult, ImportOptions, ImportReport, ImportRole
from app.documents.project_setup import ProjectSetup, get_default_languages, open_project, save_job_details
from app.formats.conversion import is_original_of
from app.formats.registry import detect_format
from tm.errors import CaesuraError, InputError, add_path_to_errors
from tm.files import create_temporary_directory, read_file
from tm.progress import Progress, ignore_progress, scale_progress
from tm.records.memory import Attachment, Memory
from tm.records.project import Project, ReadOptions
from tm.store.database import Store
from tm.store.staging import open_staging
from tm.text.languages import LanguagePair, check_tag
lazy from app.documents.document_import import DocumentImporter
lazy from app.documents.xml_rules import may_be_xml_document
lazy from app.formats.segmenter import read_segments
lazy from app.memories.tmx_io import import_tmx
lazy from app.nlp.sentences import validate_srx
lazy from app.projects.lifecycle import create_unique_memory, make_unique_name
lazy from app.projects.templates import get_template
lazy from app.terminology.term_bases import import_terms, is_term_table, is_text_table
lazy from tm.exchange.term_file_options import TermFileOptions
lazy from tm.records.template import Template
lazy from tm.search.indexing import compact_index
lazy from tm.store import memories, projects

__all__ = ["ImportOptions", "ImportReport", "ImportRole", "find_project_by_file", "import_files"]


def import_files(
    store: Store, paths: Sequence[Path], options: ImportOptions, progress: Progress = ignore_progress
) -> ImportReport:
    """Import all of the files, or none of them."""
    if options.srx and not options.split:
        raise CaesuraError("SRX rules cannot be used when sentence splitting is off.")
    template = get_template(store, options.setup.template) if options.setup.template else None
    with create_temporary_directory() as temp_directory:
        items = list(collect_files(list(dict.fromkeys(paths)), options, temp_directory))
        files = [item for item in items if isinstance(item, ImportFile)]
        files.sort(key=lambda file: list(ImportRole).index(file.role))
        targets = _list_targets(options, template, files)
        has_memories = any(file.role is ImportRole.MEMORY for file in files)
        with open_staging(store) as staging_id:
            importers = [_Importer(store, options, staging_id, files, template, target) for target in targets]
            steps = [(importer, importer.resolve_languages(file)) for importer in importers for file in files]
            if has_memories:
                _precheck_documents([file for _, file in steps], options.reading)
            results = []
            for index, (importer, file) in enumerate(steps):
                if file.role is ImportRole.MEMORY and importer is not importers[0]:
                    importer.open_memory(importers[0].memory_names[file.path], file.penalty)
                    continue
                with add_path_to_errors(file.path):
                    results.append(importer.add_file(file, scale_progress(progress, index, len(steps))))
    packages = tuple(file.package for file in files if file.package)
    for importer in importers:
        if importer.project:
            save_job_details(store, importer.project.id, options.setup, packages)
    if has_memories:
        compact_index(store)
    warnings = (
        *(item for item in items if isinstance(item, str)),
        *dict.fromkeys([*importer.warnings for importer in importers]),
        *_list_unused_options(options, files, importers[0].has_used_encoding),
    )
    language_warnings = (*(*importer.language_warnings for importer in importers),)
    return ImportReport(importers[0].project, tuple(results), warnings, language_warnings, packages)


def _list_targets(options: ImportOptions, template: Template | None, files: Sequence[ImportFile]) -> list[str]:
    """Return the target language of each project if there are several projects, else one empty tag."""
    targets = list(dict.fromkeys(filter(None, (options.languages.target, *options.more_targets))))
    paths = [file.path for file in files if file.role is ImportRole.DOCUMENT]
    if template and not targets and all(map(is_monolingual_path, paths)):
        targets = list(template.target_languages)
    if len(targets) < 2 or not paths:
        return [""]
    for target in targets:
        check_tag(target)
    if any(file.role is ImportRole.TERMS and is_term_table(file.path) and not file.is_packaged for file in files):
        raise CaesuraError("A term table cannot be imported for several target languages; add it to each project.")
    return targets


def find_project_by_file(store: Store, paths: Sequence[Path]) -> Project | None:
    """Return the project into which one of `paths` was imported, if that file is unchanged."""
    by_absolute_path = {str(path.absolute()): path for path in paths}
    with store.begin_read() as connection:
        for project in projects.list_projects(connection):
            for document in projects.list_documents(connection, project.id):
                path = by_absolute_path.get(document.path)
                if path and is_original_of(projects.load_original(connection, document.id), read_file(path)):
                    return project
    return None


def _list_unused_options(options: ImportOptions, files: Sequence[ImportFile], has_used_encoding: bool) -> Iterator[str]:
    """Yield a message for each option in `options` that applies to none of `files`."""
    roles = {file.role for file in files}
    has_tables = any(file.role is ImportRole.TERMS and is_term_table(file.path) for file in files)
    if options.reading.encoding and not has_used_encoding:
        yield "The encoding was not used: it applies to text and CSV files only."
    if options.reading.its_rules and not any(may_be_xml_document(file.path) for file in files):
        yield "The ITS rules were not used: they apply to XML and DITA files only."
    if options.status_map and ImportRole.TERMS not in roles:
        yield "The term statuses were not used: no terms were imported."
    if (options.srx or not options.split) and ImportRole.DOCUMENT not in roles:
        yield "The sentence splitting options were not used: no document was imported."
    if options.languages != NO_LANGUAGES and ImportRole.DOCUMENT not in roles and not has_tables:
        yield "The languages were not used: memories and TBX files keep all of their own."


def _precheck_documents(files: Sequence[ImportFile], read_options: ReadOptions) -> None:
    """Raise for missing languages or an invalid document before a slow memory import starts."""
    for file in files:
        if file.role is ImportRole.DOCUMENT:
            with add_path_to_errors(file.path):
                data = read_file(file.path)
                format = detect_format(file.name, data).with_options(file.complete_options(read_options))
                next(read_segments(data, format, file.languages, 0, None), None)


class _Importer:
    """One staged import, and the project and memory that its files go to."""

    def __init__(
        self,
        store: Store,
        options: ImportOptions,
        staging_id: int,
        files: Sequence[ImportFile],
        template: Template | None,
        target: str,
    ) -> None:
        """`target` is empty unless the import sets up one project for each of several target languages."""
        self._template, self._target = template, target
        self.memory_names: dict[Path, str] = {}  # By the path of each imported memory file.
        self._store, self._options, self._staging_id = store, options, staging_id
        self._documents: DocumentImporter | None = None
        self._term_warnings: list[str] = []
        self._has_text_table = False
        self._srx = None
        if options.srx:
            self._srx = read_file(options.srx)
            with add_path_to_errors(options.srx):
                validate_srx(self._srx)
        self.project = self._choose_project(files)
        self._default_languages = get_default_languages(store, self.project, template)
        self._named_memory = self.open_memory(options.memory) if options.memory else None

    @property
    def warnings(self) -> list[str]:
        return [*(self._documents.warnings if self._documents else ()), *self._term_warnings]

    @property
    def language_warnings(self) -> list[str]:
        return self._documents.language_warnings if self._documents else []

    @property
    def has_used_encoding(self) -> bool:
        return self._has_text_table or bool(self._documents and self._documents.has_used_encoding)

    def resolve_languages(self, file: ImportFile) -> ImportFile:
        """Return `file` with this importer's target language, and with defaults for those that it does not name."""
        if file.role is not ImportRole.DOCUMENT or self.project is None:
            return file
        languages = LanguagePair(file.languages.source, self._target or file.languages.target)
        if self._default_languages != NO_LANGUAGES:
            with add_path_to_errors(file.path):
                data = read_file(file.path)
                format = detect_format(file.name, data).with_options(file.complete_options(self._options.reading))
                languages = complete_languages(data, format, languages, self._default_languages)
        return replace(file, languages=languages)

    def add_file(self, file: ImportFile, progress: Progress) -> FileImportResult:
        if file.role is ImportRole.MEMORY:
            if file.penalty:  # A penalty applies to a whole memory, so the file gets its own.
                memory = self._open_file_memory(f"{file.path.stem}-penalty-{file.penalty}", file.penalty)
            else:
                memory = self._named_memory or self._open_file_memory(file.path.stem)
            self.memory_names[file.path] = memory.name
            units = import_tmx(self._store, file.path, memory, self._staging_id, progress)
            counts = units.added, units.duplicates, len(units.skipped)
            return FileImportResult(file.name, file.role, memory.name, *counts, units.skipped)
        if self.project is None:
            raise InputError("terms belong to a project, and none was named")
        if file.path.suffix.lower() != ".tmx":  # TMX variants may have any language code.
            check_tag(self._options.languages.source)
            check_tag(self._options.languages.target)
        if file.role is ImportRole.DOCUMENT:
            if self._documents is None:
                self._documents = DocumentImporter(
                    self._store, self.project, self._options, self._srx, self._staging_id
                )
            return self._documents.add_document(file, progress)
        encoding = "" if file.is_packaged else self._options.reading.encoding
        self._has_text_table |= is_text_table(file.path)
        term_options = TermFileOptions(encoding, self._options.status_map)
        terms = import_terms(
            self._store, file.path, self.project.id, self._staging_id, file.languages, progress, term_options
        )
        self._term_warnings += terms.warnings
        counts = terms.added, terms.duplicates, terms.skipped
        return FileImportResult(file.name, file.role, self.project.name, *counts)

    def _choose_project(self, files: Sequence[ImportFile]) -> Project | None:
        name = self._options.project
        document = next((file for file in files if file.role is ImportRole.DOCUMENT), None)
        with self._store.begin_write() as connection:
            used_names = {project.name for project in projects.list_projects(connection, self._staging_id)}
            suffix = f" ({self._target})" if self._target else ""
            if name:
                name += suffix
            elif document:
                name = make_unique_name(Path(document.name).stem + suffix, used_names)
            elif self._options.setup == ProjectSetup():
                return None
            else:
                raise CaesuraError("A template, client, due date or attachment needs a project or a document.")
            return open_project(connection, name, self._options.setup, self._template, self._staging_id)

    def open_memory(self, name: str, penalty: int = 0) -> Memory:
        with self._store.begin_write() as connection:
            memory = memories.find_memory(connection, name, self._staging_id)
            memory = memory or memories.create_memory(connection, name, self._staging_id)
            if self.project:
                attachment = Attachment(memory, penalty)
                memories.attach_memory(connection, self.project.id, attachment, self._staging_id)
        return memory

    def _open_file_memory(self, stem: str, penalty: int = 0) -> Memory:
        """Return the memory for a TMX file, never reusing a same-named one of another project."""
        with self._store.begin_write() as connection:
            owners = [self.project] if self.project else projects.list_projects(connection)
            attachments = [*memories.list_attachments(connection, project.id, self._staging_id) for project in owners]
            if self.project:
                candidates = [attachment.memory for attachment in attachments]
            else:
                in_use = {attachment.memory for attachment in attachments}
                candidates = [m for m in memories.list_memories(connection) if m not in in_use]
            matches = (m for m in candidates if re.sub(r" \(\d+\)$", "", m.name) == stem or m.name == stem)
            memory = next(matches, None) or create_unique_memory(connection, stem, self._staging_id)
        return self.open_memory(memory.name, penalty)
