"""MQXLZ: a memoQ bilingual file zipped with the skeleton of its original."""

from collections.abc import Iterator, Mapping

from app.formats.base import Passage, Translation, make_bilingual_format
from app.formats.xliff import MQXLIFF
from tm.errors import InputError
from tm.records.project import ReadOptions
from tm.text.languages import LanguagePair
lazy from app.formats.archive import Archive, contains_member
lazy from app.formats.packages.members import read_members, write_members


def _list_members(archive: Archive) -> list[str]:
    members = archive.find_by_suffix(".mqxliff")
    if not members:
        raise InputError("the archive holds no memoQ bilingual file")
    return members


def _read_passages(data: bytes, languages: LanguagePair, options: ReadOptions) -> Iterator[Passage]:
    archive = Archive(data)
    return read_members(archive, _list_members(archive), MQXLIFF.with_options(options), languages)


def _write_translations(
    data: bytes, languages: LanguagePair, translations: Mapping[str, Translation], options: ReadOptions
) -> bytes:
    archive = Archive(data)
    changes = write_members(archive, _list_members(archive), MQXLIFF.with_options(options), languages, translations)
    return archive.rewrite_members(changes)


MQXLZ = make_bilingual_format(
    "mqxlz",
    "memoQ MQXLZ",
    (".mqxlz",),
    _read_passages,
    _write_translations,
    recognises=lambda data: contains_member(data, ".mqxliff"),
)
