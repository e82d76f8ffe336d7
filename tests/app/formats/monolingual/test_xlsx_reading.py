"""Tests of the thread that parses a workbook's first sheet, and of the units that an export reads."""

import pytest

from app.formats.registry import get_format
from tests.app.formats.monolingual.office_files import build_zip
from tests.benchmarks.documents import build_large_workbook
from tests.rigs.fuzz_seeds import read_zip_members
from tm.errors import InputError
from tm.text.languages import LanguagePair

XLSX, LANGUAGES = get_format("xlsx"), LanguagePair("en", "de")


def test_syntax_error_in_the_first_sheet_names_its_part():
    members = read_zip_members(build_large_workbook(20))
    data = build_zip(members | {"xl/sheet.xml": members["xl/sheet.xml"].replace(b"</row>", b"\n</rows>")})
    with pytest.raises(InputError, match=r"xl/sheet\.xml, line 2, the XML is not well-formed"):
        list(XLSX.read(data, LANGUAGES))


def test_read_back_yields_each_used_string_once_like_an_import():
    data = build_large_workbook(40)
    passages = list(XLSX.read(data, LANGUAGES))
    assert len(passages) == 4 * 7 + 3 + 1  # Unique texts, repeated texts and the sheet's name.
    assert [(p.key, p.source) for p in XLSX.read_written(data, data, LANGUAGES, {})] == [
        (p.key, p.source) for p in passages
    ]
