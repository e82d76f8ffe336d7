"""Tests of reading a workbook's values, and of detecting term lists by them."""

import io
from datetime import UTC, datetime, time, timedelta

import openpyxl
import pytest
from openpyxl.utils.datetime import MAC_EPOCH, WINDOWS_EPOCH

from app.documents.import_inputs import detect_role
from app.documents.import_records import ImportRole
from tests.app.formats.monolingual.office_files import build_zip
from tests.benchmarks.documents import build_large_workbook
from tests.rigs.fuzz_seeds import read_zip_members
from tm.errors import InputError
from tm.exchange.workbook_reader import open_workbook

SHEET = "xl/worksheets/sheet1.xml"


def replace_in_member(data, name, old, new):
    members = read_zip_members(data)
    assert old in members[name]
    return build_zip(members | {name: members[name].replace(old, new)})


def build_workbook(*rows, epoch=WINDOWS_EPOCH):
    workbook, buffer = openpyxl.Workbook(), io.BytesIO()
    workbook.epoch = epoch
    for row in rows:
        workbook.active.append(row)
    workbook.save(buffer)
    return buffer.getvalue()


def read_rows(data):
    with open_workbook(data) as workbook:
        return [*workbook.iter_rows(part) for part in workbook.sheet_titles]


@pytest.mark.parametrize("epoch", [WINDOWS_EPOCH, MAC_EPOCH])
def test_values_are_formatted_by_type_and_keep_their_positions(epoch):
    date = datetime(2020, 1, 2, 3, 4, tzinfo=UTC).replace(tzinfo=None)
    data = build_workbook([None, "a", 3, 1.5, True], [], [date, time(3, 4), timedelta(hours=30)], epoch=epoch)
    assert read_rows(data) == [
        (1, ["", "a", "3", "1.5", "True"]),
        (3, ["2020-01-02 03:04:00", "03:04:00", "1 day, 6:00:00"]),
    ]


def test_rich_text_is_joined_and_unescaped_without_its_readings():
    rich_text = b"<r><t>Clo_x000D_\n</t></r><r><t>sed_x005F_</t></r><rPh sb='0' eb='1'><t>reading</t></rPh>"
    data = replace_in_member(build_large_workbook(50), "xl/strings.xml", b"<t>Closed</t>", rich_text)
    assert read_rows(data)[0][1][7:] == ["Clo\nsed_", "1", "2"]


@pytest.mark.parametrize(("name", "end_tag"), [("xl/strings.xml", b"</sst>"), ("xl/sheet.xml", b"</worksheet>")])
def test_parts_are_parsed_only_as_far_as_they_are_read(name, end_tag):
    data = replace_in_member(build_large_workbook(10_000), name, end_tag, b"<x:y/>" + end_tag)
    with open_workbook(data) as workbook:
        assert next(workbook.iter_rows("xl/sheet.xml"))[1][7] == "Closed"
    with pytest.raises(InputError, match="not well-formed"):
        read_rows(data)


@pytest.mark.parametrize(("name", "end_tag"), [("xl/strings.xml", b"</si>"), ("xl/sheet.xml", b"</row>")])
def test_truncated_part_is_rejected(name, end_tag):
    members = read_zip_members(build_large_workbook(50))
    with pytest.raises(InputError, match="not well-formed"):
        read_rows(build_zip(members | {name: members[name].partition(end_tag)[0] + end_tag}))


@pytest.mark.parametrize(
    ("header", "role"), [(["en", "de"], ImportRole.TERMS), (["Name", "Town"], ImportRole.DOCUMENT)]
)
@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        pytest.param(SHEET, b'left="0.75"', b'left="a"', id="margin"),
        pytest.param(SHEET, b'r="B2"', b'r="B"', id="address"),
        pytest.param(SHEET, b"<sheetData", b'<sheetData xmlns:x="not a uri"', id="namespace name"),
        pytest.param("[Content_Types].xml", b' ContentType="application/xml"', b"", id="content type"),
        pytest.param("xl/styles.xml", b'<cellStyle name="Normal"', b"<cellStyle", id="style name"),
        pytest.param(
            SHEET, b"schemas.openxmlformats.org/spreadsheetml/2006", b"purl.oclc.org/ooxml/spreadsheetml", id="strict"
        ),
    ],
)
def test_role_does_not_depend_on_markup_that_holds_no_values(tmp_path, name, old, new, header, role):
    data = replace_in_member(build_workbook(header, ["valve", "Ventil"]), name, old, new)
    (path := tmp_path / "a.xlsx").write_bytes(data)
    assert detect_role(path) is role
    assert read_rows(data)[1] == (2, ["valve", "Ventil"])


def test_workbook_over_the_limit_of_a_term_table_is_a_document(tmp_path, monkeypatch):
    monkeypatch.setattr("tm.exchange.workbook_reader.MAX_WORKBOOK_CELLS", 3)
    (path := tmp_path / "a.xlsx").write_bytes(build_workbook(["Name", "Town"], ["Mill", "Bath"]))
    assert detect_role(path) is ImportRole.DOCUMENT
