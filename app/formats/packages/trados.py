"""Trados packages: imports a project package and exports its return package."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from app.formats.base import Format, Passage, Translation, make_bilingual_format
from app.formats.xliff import SDLXLIFF
from tm.errors import CaesuraError, InputError, LanguagesNeededError
from tm.exchange import xml
from tm.files import read_file
from tm.records.project import DEFAULT_READ_OPTIONS, ReadOptions
from tm.text.due_dates import normalise_due_date
from tm.text.languages import LanguagePair, compare_languages, normalise_tag
lazy from app.formats.archive import Archive, add_member_to_errors, contains_member, get_base_name
lazy from app.formats.packages.contents import PackageContents, PackageInfo
lazy from app.formats.packages.members import read_members, write_members
lazy from app.formats.packages.trados_return import ReturnedFile, ReturnProject, normalise_path
lazy from tm.exchange.tmx_writer import write_tmx
lazy from tm.store.sdltm import TradosMemory


class _Package:
    def __init__(self, data: bytes) -> None:
        self.archive = Archive(data)
        projects = self.archive.find_by_suffix(".sdlproj")
        if not projects:
            raise InputError("the package holds no Trados project file (.sdlproj)")
        self.project = projects[0]
        with add_member_to_errors(self.project):
            self.root = xml.parse_xml(self.archive.read(self.project))
        directions = list(self.root.iter("{*}LanguageDirection"))
        sources = [normalise_tag(element.get("SourceLanguageCode", "")) for element in directions]
        targets = {normalise_tag(element.get("TargetLanguageCode", "")) for element in directions}
        self.source = sources[0] if sources else ""
        # There is one directory per language. Source-language copies are not translated.
        self.files: dict[str, list[str]] = {}
        for member in self.archive.find_by_suffix(".sdlxliff"):
            if (language := _get_language(member)) in targets:
                self.files.setdefault(language, []).append(member)
        if not self.files:
            raise InputError("the package holds no SDLXLIFF file for a target language")

    def list_members(self, target_language: str) -> list[str]:
        if len(self.files) == 1:
            return next(iter(self.files.values()))
        scores = {language: compare_languages(language, target_language) for language in self.files}
        best_languages = [language for language, score in scores.items() if score == max(scores.values())]
        if len(best_languages) > 1:
            raise LanguagesNeededError(f"the package has files for {', '.join(self.files)}, so say which is the target")
        return self.files[best_languages[0]]

    def list_key_names(self, target_language: str, options: ReadOptions) -> Sequence[str]:
        """Return the names whose index starts a passage key. Version 1 counts members that a return package lacks."""
        return self.archive.names if options.reader_version == 1 else self.list_members(target_language)

    def get_info(self) -> PackageInfo:
        # The package's own task comes first, since the whole project may be due later.
        task_guids = {reference.get("TaskGuid") for reference in self.root.iter("{*}TaskRef")}
        tasks = [task for task in self.root.iter("{*}ManualTask") if not task_guids or task.get("Guid") in task_guids]
        elements = [*tasks, self.root, *self.root.iter("{*}GeneralProjectInfo")]
        comments = dict.fromkeys(element.get("Comment", "").strip() for element in elements)
        due = next((date for element in elements if (date := _read_due_date(element.get("DueDate", "")))), "")
        reference_files = tuple(dict.fromkeys(self._iter_reference_files()))
        return PackageInfo(self.source, tuple(self.files), "\n".join(filter(None, comments)), due, reference_files)

    def _iter_reference_files(self) -> Iterator[str]:
        """Yield the first member of each project file that is not for translation; each language may have a copy."""
        members = {normalise_path(name): name for name in self.archive.names}
        for file in self.root.iter("{*}ProjectFile"):
            if file.get("Role") in ("Reference", "Localizable"):
                paths = (normalise_path(v.get("PhysicalPath", "")) for v in file.iter("{*}FileVersion"))
                yield from [members[path] for path in paths if path in members][:1]


def _read_due_date(value: str) -> str:
    """Return "" for an invalid `value`, and for .NET's minimum and maximum dates, which mean no due date."""
    with suppress(CaesuraError):
        return "" if value.startswith(("0001", "9999")) else normalise_due_date(value)
    return ""


def read_package_info(data: bytes) -> PackageInfo:
    return _Package(data).get_info()


def _read_passages(
    data: bytes, languages: LanguagePair, options: ReadOptions, original: bytes | None = None
) -> Iterator[Passage]:
    """Yield the passages of the package `data`, keyed as in `original` if `data` was written from that."""
    package = _Package(data)
    key_names = (_Package(original) if original else package).list_key_names(languages.target, options)
    members = package.list_members(languages.target)
    return read_members(package.archive, members, SDLXLIFF.with_options(options), languages, key_names)


def _write_translations(
    data: bytes, languages: LanguagePair, translations: Mapping[str, Translation], options: ReadOptions
) -> bytes:
    package, format_, time = _Package(data), SDLXLIFF.with_options(options), datetime.now(UTC)
    archive, members = package.archive, package.list_members(languages.target)
    key_names = package.list_key_names(languages.target, options)
    contents = {member: archive.read(member) for member in members}
    contents |= write_members(archive, members, format_, languages, translations, key_names)
    job_languages = LanguagePair(package.source, _get_language(members[0]))
    project = ReturnProject(archive.read(package.project), package.root, job_languages)
    files = {
        normalise_path(member): ReturnedFile(len(content), format_.read(content, languages))
        for member, content in contents.items()
    }
    contents[package.project] = project.build_file(files, time)
    used_paths = project.file_paths
    removed_names = [
        name
        for name in (*archive.names, *archive.directory_names)
        if _get_language(name) not in (job_languages.source, job_languages.target)
        and normalise_path(name) not in used_paths
    ]
    return archive.rewrite_members({**dict.fromkeys(removed_names), **contents}, time=time)


def _get_language(member: str) -> str:
    """Return the top-level directory of `member` as a language tag."""
    return normalise_tag(re.split(r"[/\\]", member)[0])


def unpack_package(path: Path, temp_directory: Path) -> PackageContents:
    package = _Package(read_file(path))
    archive = package.archive
    memories, glossaries = [], []
    for number, member in enumerate(archive.find_by_suffix(".sdltm", ".tmx", ".tbx")):
        # Use only the sanitised base name, to prevent path traversal.
        copy_path = temp_directory / str(number) / re.sub(r"[^\w .-]", "_", get_base_name(member))[-100:]
        copy_path.parent.mkdir(parents=True, exist_ok=True)
        copy_path.write_bytes(archive.read(member))
        if member.lower().endswith(".tbx"):
            glossaries.append(copy_path)
        elif member.lower().endswith(".tmx"):
            memories.append(copy_path)
        else:
            with add_member_to_errors(member):
                memories += unpack_memory(copy_path, copy_path.parent).memories
    target = next(iter(package.files)) if len(package.files) == 1 else ""
    skipped = tuple(
        f"{member} is a MultiTerm termbase, which cannot be read; ask for it as TBX."
        for member in archive.find_by_suffix(".sdltb")
    )
    languages = LanguagePair(package.source, target)
    return PackageContents(
        ((path.name, path),), tuple(memories), tuple(glossaries), languages, skipped, info=package.get_info()
    )


def unpack_memory(path: Path, temp_directory: Path) -> PackageContents:
    tmx_path = temp_directory / f"{path.stem}.tmx"
    with TradosMemory(path) as memory:
        write_tmx(tmx_path, memory.iter_units(), memory.languages.source, with_properties=True)
    return PackageContents((), (tmx_path,), (), memory.languages)


def _bind_options(options: ReadOptions) -> Format:
    format_ = make_bilingual_format(
        "sdlppx",
        "Trados package",
        (".sdlppx", ".sdlrpx"),
        _read_passages,
        _write_translations,
        recognises=lambda data: contains_member(data, ".sdlproj"),
        exported_suffix=".sdlrpx",
    )
    return replace(
        format_.with_options(options),
        bind_options=_bind_options,
        read_back=lambda original, data, languages, _: _read_passages(data, languages, options, original),
    )


SDLPPX = _bind_options(DEFAULT_READ_OPTIONS)
