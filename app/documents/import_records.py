"""The options and results of an import."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from pathlib import Path
from typing import override

from app.documents.import_languages import NO_LANGUAGES
from app.documents.project_setup import ProjectSetup
from app.formats.packages.contents import PackageInfo
from tm.exchange.tmx import SkippedUnit
from tm.records.project import DEFAULT_READ_OPTIONS, Project, ReadOptions
from tm.records.term import TermStatus
from tm.text.languages import LanguagePair
from tm.text.plurals import format_count


class ImportRole(StrEnum):
    """What a file is imported as. Members are declared in import order."""

    MEMORY = "memory"
    DOCUMENT = "document"
    TERMS = "terms"


@dataclass(frozen=True, slots=True)
class ImportOptions:
    project: str = ""  # Default: a new project named after the first document.
    memory: str = ""  # Default: one memory per TMX, named after the file.
    languages: LanguagePair = NO_LANGUAGES  # Overrides the files' languages.
    split: bool = True
    srx: Path | None = None
    role: ImportRole | None = None  # Default: detected per file. In a package, selects the files.
    reading: ReadOptions = DEFAULT_READ_OPTIONS  # Its encoding also applies to term tables.
    status_map: Mapping[str, TermStatus] = field(default_factory=dict)  # See `parse_status_map`.
    more_targets: tuple[str, ...] = ()  # Target languages after `languages.target`. Each gets its own project.
    setup: ProjectSetup = field(default_factory=ProjectSetup)


@dataclass(frozen=True, slots=True)
class FileImportResult:
    """The result of importing one file. Counts are of segments, units or terms."""

    file: str
    role: ImportRole
    destination: str
    added: int
    duplicates: int = 0
    skipped: int = 0
    skips: tuple[SkippedUnit, ...] = ()  # The line and reason of each skipped unit.

    @override
    def __str__(self) -> str:
        if self.role is ImportRole.DOCUMENT:
            if self.duplicates:
                return f"{self.file}: already in project “{self.destination}”; nothing added."
            return f"{self.file}: {format_count(self.added, 'segment')} added to project “{self.destination}”."
        noun, owner = ("unit", "memory") if self.role is ImportRole.MEMORY else ("term", "project")
        return (
            f"{self.file}: {format_count(self.added, noun)} added to {owner} “{self.destination}”, "
            f"{self.duplicates:,} duplicate, {self.skipped:,} skipped."
        )


@dataclass(frozen=True, slots=True)
class ImportReport:
    project: Project | None
    files: tuple[FileImportResult, ...]
    warnings: tuple[str, ...] = ()  # A message for each unread part of a file, or unused option.
    language_warnings: tuple[str, ...] = ()  # One for each target language that was overridden.
    packages: tuple[PackageInfo, ...] = ()
