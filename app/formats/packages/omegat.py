"""An OmegaT project directory: its source files, memories and glossaries."""

import csv
import io
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from fnmatch import fnmatch
from pathlib import Path

from app.formats.packages.contents import PackageContents
from app.formats.packages.omegat_tags import convert_tags
from tm.decoding import normalise_encoding, read_text
from tm.errors import InputError, add_path_to_errors
from tm.exchange import xml
from tm.exchange.tmx import SkippedUnit, TmxReader
from tm.exchange.tmx_writer import write_tmx
from tm.files import read_file
from tm.records.memory import Unit
from tm.records.segment import Origin
from tm.text.languages import LanguagePair, normalise_tag

_GLOSSARY_SUFFIXES = (".txt", ".tab", ".tsv", ".utf8", ".csv")
_PENALTY_DIRECTORY = re.compile(r"(?:^|/)penalty-(\d{1,3})/")


class _Project:
    def __init__(self, settings_path: Path, encoding: str) -> None:
        self._encoding = encoding
        self.directory = settings_path.resolve().parent
        with add_path_to_errors(settings_path):
            self.root = xml.parse_xml(read_file(settings_path))
        self.languages = LanguagePair(
            normalise_tag(self.get_setting("source_lang")), normalise_tag(self.get_setting("target_lang"))
        )
        self.skipped: list[str] = []
        self.penalties: dict[Path, int] = {}

    def get_setting(self, name: str) -> str:
        return (self.root.findtext(f"project/{name}") or "").strip()

    def iter_files(self, kind: str) -> Iterator[tuple[str, Path]]:
        """Yield (relative name, path) for each file in the source, tm or glossary directory."""
        setting = self.get_setting(f"{kind}_dir").replace("\\", "/")
        directory = (self.directory / (kind if setting in ("", "__DEFAULT__") else setting)).resolve()
        # An untrusted project must not access files outside its own directory.
        if not directory.is_relative_to(self.directory):
            self.skipped.append(f"The {kind} folder lies outside the project; import it by itself.")
            return
        for path in sorted(directory.rglob("*")):
            name = path.relative_to(directory).as_posix()
            if "/." in f"/{name}" or not path.is_file():
                continue
            if path.resolve().is_relative_to(self.directory):
                yield name, path
            else:
                self.skipped.append(f"{name} is a link out of the project; import it by itself.")

    def iter_documents(self, suffixes: Collection[str]) -> Iterator[tuple[str, Path]]:
        masks = [(mask.text or "").strip() for mask in self.root.iter("mask")]
        for name, path in self.iter_files("source"):
            if any(fnmatch(f"/{name}", f"*/{mask.removeprefix('**/')}") for mask in masks):
                continue
            if path.suffix.lower() in suffixes:
                yield name, path
            else:
                self.skipped.append(f"{name} is in a format that Caesura cannot translate.")

    def iter_declared_encodings(self, paths: Iterable[Path]) -> Iterator[tuple[Path, str]]:
        """Yield (path, encoding) for each of `paths` whose first matching file filter has a source encoding."""
        filters_path = self.directory / "omegat" / "filters.xml"
        if self._encoding or not filters_path.is_file():
            return
        with add_path_to_errors(filters_path):
            filters = xml.parse_xml(read_file(filters_path)).iterfind("filter")
            patterns = [*element.iterfind("files") for element in filters if element.get("enabled") != "false"]
            for path in paths:
                matches = (p for p in patterns if fnmatch(path.name.lower(), p.get("sourceFilenameMask", "").lower()))
                name = next((pattern.get("sourceEncoding", "") for pattern in matches), "")
                # The default, UTF-8, also reads ASCII.
                if (encoding := normalise_encoding(name)) not in ("", "ascii"):
                    yield path, encoding

    def iter_memories(self, temp_directory: Path) -> Iterator[Path]:
        if (project_memory := self.directory / "omegat" / "project_save.tmx").is_file():
            yield self._convert_memory(project_memory.name, project_memory, temp_directory / "project")
        for number, (name, path) in enumerate(self.iter_files("tm")):
            if path.suffix.lower() != ".tmx":
                self.skipped.append(f"{name} is not a TMX file.")
                continue
            memory_path = self._convert_memory(name, path, temp_directory / f"tm{number}")
            if match := _PENALTY_DIRECTORY.search(name):
                self.penalties[memory_path] = int(match[1])
            yield memory_path

    def _convert_memory(self, name: str, path: Path, output_directory: Path) -> Path:
        """Return `path`, or a copy with MT labels and inline codes if it needs either."""
        is_mt = name.startswith("mt/")  # OmegaT's directory for machine translation.
        units = (unit for unit in TmxReader(path) if not isinstance(unit, SkippedUnit))
        with add_path_to_errors(path):
            if not is_mt and all(convert_tags(unit) is unit for unit in units):
                return path
        output_path = output_directory / path.name
        write_tmx(output_path, self._convert_units(name, path, is_mt), self.languages.source, True)
        return output_path

    def _convert_units(self, name: str, path: Path, is_mt: bool) -> Iterator[Unit]:
        for unit in TmxReader(path):
            if isinstance(unit, SkippedUnit):
                self.skipped.append(f"{name}, line {unit.line}: {unit.reason}.")
            else:
                yield convert_tags(replace(unit, raw_mt=True, origin=Origin.MT) if is_mt else unit)

    def iter_glossaries(self, temp_directory: Path) -> Iterator[Path]:
        for number, (name, path) in enumerate(self.iter_files("glossary")):
            if path.suffix.lower() == ".tbx":
                yield path
            elif path.suffix.lower() not in _GLOSSARY_SUFFIXES:
                self.skipped.append(f"{name} is not a glossary that Caesura can read.")
            elif rows := list(self._read_terms(name, path)):
                table_path = temp_directory / f"glossary{number}" / f"{path.stem}.tsv"
                table_path.parent.mkdir(parents=True, exist_ok=True)
                with table_path.open("w", encoding="utf-8", newline="") as file:
                    header = [self.languages.source, self.languages.target, "note"]
                    csv.writer(file, "excel-tab").writerows([header, *rows])
                yield table_path

    def _read_terms(self, name: str, path: Path) -> Iterator[list[str]]:
        """Yield [source, target, comment] rows. There is no header; `#` starts a comment line."""
        with add_path_to_errors(path):
            try:
                lines = io.StringIO(read_text(path, self._encoding), newline="")
                if path.suffix.lower() == ".csv":
                    rows = list(csv.reader(lines))
                else:
                    rows = [re.split("\t" if "\t" in line else "  +", line, maxsplit=2) for line in lines]
            except csv.Error as error:
                raise InputError(f"the glossary is not a table ({error})") from error
        for line, row in enumerate(rows, 1):
            source, target, comment, *_ = *(cell.strip() for cell in row), "", "", ""
            if source.startswith("#") or not (source or target):
                continue
            if source and target:
                yield [source, target, comment]
            else:
                self.skipped.append(f"{name}, line {line}: it lacks a term or its translation.")


def unpack_project(
    settings_path: Path, temp_directory: Path, suffixes: Collection[str], encoding: str = ""
) -> PackageContents:
    project = _Project(settings_path, encoding)
    documents = tuple(project.iter_documents(suffixes))
    memories, glossaries = (
        tuple(project.iter_memories(temp_directory)),
        tuple(project.iter_glossaries(temp_directory)),
    )
    skipped = tuple(project.skipped)
    encodings = dict(project.iter_declared_encodings(path for _, path in documents))
    return PackageContents(
        documents, memories, glossaries, project.languages, skipped, project.penalties, encodings=encodings
    )
