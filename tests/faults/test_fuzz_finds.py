"""Minimised inputs with which `tests.rigs.fuzz` crashed a reader."""

import io
import sqlite3
from contextlib import closing
from dataclasses import replace

import openpyxl
import pytest

from app.formats.archive import Archive
from app.research.judging.task import KEY_FILE, read_judging_key
from app.research.judging.variants import find_variant
from app.research.package_file import PackageFile, PackageKind, read_package_file, write_package_file
from app.research.studies.package import read_study_package
from app.research.studies.study_file import read_study
from tests.app.formats.bilingual import build_mqxliff, build_unit, translate_file
from tests.app.formats.monolingual.office_files import build_zip
from tests.app.formats.packages.test_trados import MEMORY_SQL
from tests.app.research.judging import simulated_judges
from tests.app.research.studies import simulation
from tests.projects import write_xliff_file
from tests.rigs.fuzz_seeds import SRX, read_zip_members
from tm.errors import InputError
from tm.exchange import xml
from tm.exchange.term_table import has_term_header

HUGE_GROUP = f"(?({'9' * 5000})a)"


def test_rule_with_5000_digit_group_reference_is_rejected(cli):
    arguments = "--set", "S", "--regex", "--find", HUGE_GROUP, "--replace", "b"
    assert "faulty" in cli("rules", "add", *arguments, status=1).stderr


def test_srx_rule_with_5000_digit_group_reference_is_rejected(cli, tmp_path):
    (rules := tmp_path / "rules.srx").write_bytes(SRX.replace(b"[.?]", HUGE_GROUP.encode()))
    job = write_xliff_file(tmp_path / "job.xlf", "One. Two.")
    assert "rules.srx" in cli("import", job, "--srx", rules, status=1).stderr


def test_invalid_namespace_followed_by_a_warning_is_rejected():
    with pytest.raises(InputError, match="not a valid URI"):
        xml.parse_xml(b'<w:hdr xmlns:w="a b"><w:t xml:space="{}"/></w:hdr>')


def test_5000_digit_character_reference_is_rejected(cli, tmp_path):
    (page := tmp_path / "page.html").write_text(f"<p>One\n<p>&#{'9' * 5000};")
    message = cli("import", page, "--source-lang", "en", "--target-lang", "de", status=1).stderr
    assert "page.html, line 2: a character reference" in message


@pytest.mark.parametrize("read", [read_study, lambda path: find_variant(str(path))])
def test_5000_digit_toml_number_is_rejected(tmp_path, read):
    (path := tmp_path / "a.toml").write_text(f"seed = {'9' * 5000}")
    with pytest.raises(InputError, match=r"a\.toml: a number in it is too long"):
        read(path)


def test_trados_memory_with_a_space_in_a_language_tag_is_rejected(cli, tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "a.sdltm")) as connection:
        connection.executescript(MEMORY_SQL.replace("de-DE", "de DE"))
    assert "a.sdltm: it is not a Trados memory" in cli("import", path, status=1).stderr
    assert cli.json("memory", "list") == []


def patch_package_member(path, member, old, new):
    """Replace `old` with `new` once in `member` of the package, and update its checksum."""
    package_file = read_package_file(path)
    content = package_file.members[member].decode()
    assert old in content
    path.unlink()
    write_package_file(path, replace(package_file, members={member: content.replace(old, new, 1).encode()}))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"words": 5', '"words": Infinity'),
        ('"words": 5', f'"words": {"9" * 30}'),
        ('"mt_threshold": 75', '"mt_threshold": 1e999'),
    ],
)
def test_study_package_with_out_of_range_number_is_rejected(store, tmp_path, old, new):
    simulation.create_study_project(store, tmp_path)
    patch_package_member(
        path := simulation.get_package_path(simulation.build_study(store, tmp_path)), "study.json", old, new
    )
    with pytest.raises(InputError, match="it is damaged"):
        read_study_package(path)


def test_answer_with_a_lone_surrogate_is_rejected():
    package_file = PackageFile(PackageKind.STUDY_RESULT, "id", "P01", {"answers.json": rb'["\ud800"]'})
    with pytest.raises(InputError, match="It is damaged"):
        package_file.decode_member("answers.json", list[str])


@pytest.mark.parametrize(
    ("variant", "old", "new"),
    [
        ("pairwise", '"item": 0', '"item": 99'),
        ("pairwise", '"item": 0', '"item": 1.5'),
        ("pairwise", '"old"', '"x"'),
        ("pairwise", '"lines": 3', '"lines": "a"'),
        ("adequacy", '"swapped": false', '"swapped": true'),
    ],
)
def test_inconsistent_judging_key_is_rejected(tmp_path, variant, old, new):
    simulated_judges.simulate_judges(
        tmp_path, simulated_judges.make_corpus(3), simulated_judges.make_design(variant, 1), lambda *_: 1
    )
    patch_package_member(tmp_path / KEY_FILE, "task.json", old, new)
    with pytest.raises(InputError, match="it is damaged"):
        read_judging_key(tmp_path)


def test_trados_memory_with_undecodable_schema_is_rejected(cli, tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "a.sdltm")) as connection:
        connection.executescript(MEMORY_SQL)
    path.write_bytes(path.read_bytes().replace(b"TABLE attributes", b"T\x8cBLE attributes"))
    assert "or it is damaged" in cli("import", path, status=1).stderr


def generate_corrupt_workbooks():
    workbook, buffer = openpyxl.Workbook(), io.BytesIO()
    workbook.active.append(["en", "de"])
    workbook.save(buffer)
    members = read_zip_members(buffer.getvalue())
    data = build_zip(members)
    start = data.index(b"[Content_Types].xml") + len("[Content_Types].xml")
    yield data[:start] + b"\xff" + data[start + 1 :], "or it is damaged"  # An invalid deflate block type.
    method_offset = data.rindex(b"PK\x01\x02") + 10
    yield data[:method_offset] + b"\x62" + data[method_offset + 1 :], "compressed by a method that cannot be read"


@pytest.mark.parametrize(("data", "cause"), list(generate_corrupt_workbooks()), ids=["stream", "method"])
def test_corrupt_term_workbook_is_rejected(tmp_path, data, cause):
    (path := tmp_path / "a.xlsx").write_bytes(data)
    with pytest.raises(InputError, match=cause):
        has_term_header(path)


def test_archive_member_without_a_name_is_rejected():
    with pytest.raises(InputError, match="damaged"):
        Archive(build_zip({"name": "a"}).replace(b"name", b"\0ame"))


def test_unit_that_rebinds_the_tool_namespace_prefix_is_rejected():
    with pytest.raises(InputError, match="is redefined inside a unit"):
        translate_file(build_mqxliff(build_unit("One", attributes=' xmlns:mq="other"')), "Eins")
