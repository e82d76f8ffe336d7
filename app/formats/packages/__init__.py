"""Other tools' packages and project directories of documents, memories and terms."""

import tempfile
from pathlib import Path

from app.formats.packages.memoq import MQXLZ
from app.formats.packages.trados import SDLPPX, unpack_memory, unpack_package
from tm.errors import add_path_to_errors
lazy from app.formats.packages.contents import PackageContents
lazy from app.formats.packages.omegat import unpack_project

__all__ = ["FORMATS", "PackageContents", "unpack_contents"]

FORMATS = (SDLPPX, MQXLZ)

_OMEGAT_SETTINGS = "omegat.project"


def unpack_contents(
    path: Path, temp_directory: Path, suffixes: tuple[str, ...], encoding: str = ""
) -> PackageContents | None:
    """Unpack a Trados package, Trados memory or OmegaT project. Return None for other paths.

    Converted and extracted files are written under `temp_directory`, which the caller removes.
    An OmegaT project's documents are those with `suffixes`; `encoding` applies to its text glossaries.
    """
    with add_path_to_errors(path):
        settings_path = path / _OMEGAT_SETTINGS if path.is_dir() else path
        if settings_path.name == _OMEGAT_SETTINGS and settings_path.is_file():
            return unpack_project(settings_path, _make_subdirectory(temp_directory), suffixes, encoding)
        if path.suffix.lower() in SDLPPX.suffixes:
            return unpack_package(path, _make_subdirectory(temp_directory))
        if path.suffix.lower() == ".sdltm":
            return unpack_memory(path, _make_subdirectory(temp_directory))
    return None


def _make_subdirectory(temp_directory: Path) -> Path:
    temp_directory.mkdir(parents=True, exist_ok=True)
    return Path(tempfile.mkdtemp(dir=temp_directory))
