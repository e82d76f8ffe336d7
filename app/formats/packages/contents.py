"""The importable contents of a package."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import override

from tm.text.languages import LanguagePair


@dataclass(frozen=True, slots=True)
class PackageInfo:
    """What the sender of a package says about the job."""

    source_language: str
    target_languages: tuple[str, ...]
    comment: str = ""
    due: str = ""  # See `tm.text.due_dates`.
    reference_files: tuple[str, ...] = ()  # Archive member names.

    @override
    def __str__(self) -> str:
        values = {"Comment": self.comment, "Due": self.due, "Reference files": ", ".join(self.reference_files)}
        return "\n".join(f"{label}: {value}" for label, value in values.items() if value)


@dataclass(frozen=True, slots=True)
class PackageContents:
    documents: tuple[tuple[str, Path], ...]  # (name, path); a name may include directories.
    memories: tuple[Path, ...]  # TMX files.
    glossaries: tuple[Path, ...]  # TBX, or tab-separated under a header row of language tags.
    languages: LanguagePair  # The target is empty where the package has several.
    skipped: tuple[str, ...] = ()  # One user-facing sentence per item that was skipped.
    penalties: Mapping[Path, int] = field(default_factory=dict)  # By path in `memories`.
    info: PackageInfo | None = None
    encodings: Mapping[Path, str] = field(default_factory=dict)  # As declared, by path in `documents`.
