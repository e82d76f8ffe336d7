"""The files of an import: unpacking packages, and detecting each file's role and name."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path

from app.documents.import_records import ImportOptions, ImportRole
from app.formats.packages import PackageContents, unpack_contents
from app.formats.packages.contents import PackageInfo
from app.formats.pdf import PDF
from app.formats.registry import SUFFIXES
from tm.errors import InputError, add_path_to_errors
from tm.files import read_file
from tm.records.project import ReadOptions
from tm.text.languages import LanguagePair
lazy from app.memories.maintenance import MAX_PENALTY
lazy from app.terminology.term_bases import is_term_file


@dataclass(frozen=True, slots=True)
class ImportFile:
    role: ImportRole
    name: str
    path: Path
    languages: LanguagePair
    penalty: int = 0  # For a memory, as its package declares it.
    is_packaged: bool = False  # A package's glossary is already converted to UTF-8 or TBX.
    package: PackageInfo | None = None  # Of a document that is a package.
    encoding: str = ""  # As its package declares it.

    def complete_options(self, options: ReadOptions) -> ReadOptions:
        """Return `options` with this file's declared encoding, unless they name one."""
        return replace(options, encoding=options.encoding or self.encoding)


def detect_role(path: Path) -> ImportRole:
    if path.suffix.lower() in (".tmx", ".sdltm"):
        return ImportRole.MEMORY
    return ImportRole.TERMS if is_term_file(path) else ImportRole.DOCUMENT


def collect_files(paths: Sequence[Path], options: ImportOptions, temp_directory: Path) -> Iterator[ImportFile | str]:
    """Yield the files to import, with packages unpacked, and a message per skipped part."""
    languages = options.languages
    for index, (path, name) in enumerate(zip(paths, _get_unique_names(paths), strict=True)):
        with add_path_to_errors(path):
            contents = unpack_contents(path, temp_directory / str(index), SUFFIXES, options.reading.encoding)
            if contents is None:
                yield ImportFile(options.role or detect_role(path), name, path, languages)
                continue
        yield from contents.skipped
        with add_path_to_errors(path):
            yield from _select_package_files(path, contents, options)


def _select_package_files(path: Path, contents: PackageContents, options: ImportOptions) -> Iterator[ImportFile | str]:
    """Yield the package's files that have `options.role`, and a message for each other file."""
    requested, declared = options.languages, contents.languages
    languages = LanguagePair(requested.source or declared.source, requested.target or declared.target)
    files = [ImportFile(ImportRole.DOCUMENT, *entry, languages, package=contents.info) for entry in contents.documents]
    for memory_path in contents.memories:
        penalty = min(contents.penalties.get(memory_path, 0), MAX_PENALTY)
        files.append(ImportFile(ImportRole.MEMORY, memory_path.name, memory_path, languages, penalty))
    files += [ImportFile(ImportRole.TERMS, p.name, p, languages) for p in contents.glossaries]
    if options.role and all(file.role is not options.role for file in files):
        raise InputError(f"it contains nothing that can be imported as {options.role}")
    for file in files:
        if options.role not in (None, file.role):
            yield f"{path.name}: {file.name} ({file.role}) was not imported as {options.role}."
        elif cause := _find_conversion_error(file):
            yield f"{file.name} was not imported: {cause}."
        else:
            yield replace(file, is_packaged=True, encoding=contents.encodings.get(file.path, ""))


def _find_conversion_error(file: ImportFile) -> str:
    """Return why `file` cannot be converted to a translatable format, as with a scanned PDF, or ""."""
    if file.role is not ImportRole.DOCUMENT or file.path.suffix.lower() not in PDF.suffixes:
        return ""
    try:
        PDF.prepare_original(read_file(file.path))
    except InputError as error:
        return error.cause
    return ""


def _get_unique_names(paths: Sequence[Path]) -> list[str]:
    """Return each file's name, with enough parent directories to make it unique."""
    counts = Counter(path.name for path in paths)
    duplicates = {path: path.resolve() for path in paths if counts[path.name] > 1}
    # On Windows they may be on different drives, with no common directory.
    parts = {path: (re.sub(r"\W", "", p.drive), *p.parts[1:]) for path, p in duplicates.items()}
    levels = zip(*(names[:-1] for names in parts.values()), strict=False)
    depth = len(list(takewhile(lambda level: len(set(level)) == 1, levels)))
    return ["/".join(parts[path][depth:]) if path in parts else path.name for path in paths]
