"""Importing documents into one project."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace

from app.documents.document_rows import DocumentRowReader
from app.documents.import_inputs import ImportFile
from app.documents.import_records import FileImportResult, ImportOptions
from app.documents.splitting import create_segmentation
from app.documents.xml_rules import resolve_its_rules, uses_proposed_rules
from app.formats.conversion import is_original_of
from app.formats.registry import detect_format
from app.formats.stated_language import should_relabel
from app.recording.recorder import Recorder
from tm.errors import InputError
from tm.files import read_file
from tm.progress import Progress
from tm.records.event import ChangeCause
from tm.records.project import Document, Project
from tm.store import changes, projects
from tm.store.database import Store
from tm.text.languages import LanguagePair


class DocumentImporter:
    """Adds hidden documents to `project`. Create it after the import's memories have been attached."""

    def __init__(
        self, store: Store, project: Project, options: ImportOptions, srx: bytes | None, staging_id: int
    ) -> None:
        self._store, self._project, self._staging_id = store, project, staging_id
        self._read_options = options.reading
        self._segmentation = create_segmentation(store, project.id, srx, staging_id) if options.split else None
        with store.begin_read() as connection:
            self._documents = {d.name: d for d in projects.list_documents(connection, project.id, staging_id)}
        self.warnings: list[str] = []
        self.language_warnings: list[str] = []
        self.has_used_encoding = False

    def add_document(self, file: ImportFile, progress: Progress) -> FileImportResult:
        data = read_file(file.path)
        requested_options = file.complete_options(self._read_options)
        format = detect_format(file.name, data).with_options(requested_options)
        encoding = requested_options.encoding if format.is_text else ""
        self.has_used_encoding |= bool(encoding)
        if file.name in self._documents:
            self._check_is_duplicate(self._documents[file.name], data, encoding)
            return FileImportResult(file.name, file.role, self._project.name, 0, 1)
        conversion = format.prepare_original(data)
        self.warnings += (f"{file.name}: {warning}." for warning in conversion.warnings)
        data, path = conversion.data, str(file.path.absolute())
        read_options = resolve_its_rules(format, data, file.path, replace(self._read_options, encoding=encoding))
        if uses_proposed_rules(self._read_options, read_options):
            self.warnings.append(
                f"{file.name} was read by rules proposed from its content. To review them, use XML rules in the "
                "import dialog or `caesura its propose`."
            )
        document = Document(
            0, self._project.id, file.name, format.name, file.languages, path, read_options=read_options
        )
        document = replace(document, id=projects.add_document(self._store, document, data, self._staging_id))
        self._documents[file.name] = document
        added_count = self._add_segments(document, data, format.bilingual, progress)
        return FileImportResult(file.name, file.role, self._project.name, added_count)

    def _check_is_duplicate(self, document: Document, data: bytes, encoding: str) -> None:
        """Raise InputError unless `document` was imported from `data` with `encoding`."""
        with self._store.begin_read() as connection:
            original = projects.load_original(connection, document.id)
        if encoding not in ("", document.read_options.encoding or "utf-8") or not is_original_of(original, data):
            raise InputError(
                f"project “{self._project.name}” has a different document of this name; rename the "
                "file, or bring it in as a new version of that document"
            )

    def _add_segments(self, document: Document, data: bytes, is_bilingual: bool, progress: Progress) -> int:
        """Store the segments of `document`, whose original is `data`, and return their number."""
        with self._store.begin_read() as connection:
            recorder = Recorder.for_project(connection, document.project_id, "import")
        declared_pairs: list[LanguagePair] = []
        added_count, has_removed_targets, line_count = 0, False, data.count(b"\n") + 1
        with closing(DocumentRowReader(document, data, self._segmentation).iter_batches()) as batches:
            for batch in batches:
                timestamp = recorder.time_if_active
                with self._store.begin_staged_write() as connection:
                    changes.create_segments_from_rows(
                        connection, recorder.recording, batch.rows, ChangeCause.FILE, timestamp, self._staging_id
                    )
                added_count += len(batch.rows)
                declared_pairs += batch.declared_pairs
                has_removed_targets |= batch.has_removed_targets
                progress(min(batch.line, line_count), line_count)
        if is_bilingual:
            warnings = _iter_language_warnings(document, declared_pairs, has_removed_targets)
            self.language_warnings += dict.fromkeys(warnings)
        return added_count


def _iter_language_warnings(
    document: Document, declared_pairs: Sequence[LanguagePair], has_removed_targets: bool
) -> Iterator[str]:
    """Yield a warning on how each overridden target language will be exported."""
    override = document.languages.target
    for pair in declared_pairs:
        if not override or pair.target in ("", override):
            continue
        prefix = f"{document.name} names {pair.target} as its target language"
        if not should_relabel(pair, override):
            yield f"{prefix}, and keeps that tag on export; Caesura works in {override}."
        else:
            message = f"{prefix}; once translated, it is exported as {override}."
            if has_removed_targets:
                message += f" Its translations into {pair.target} are shown as notes, not as targets."
            yield message
