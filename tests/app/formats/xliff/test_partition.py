"""A file that is read and written in parts gives the same result as one that is parsed whole."""

from itertools import count
from operator import attrgetter

import pytest

from app.formats import shards
from app.formats.registry import detect_format
from app.formats.shards import ShardCursor
from app.formats.xliff import partition
from tests.app.formats.bilingual import (
    NO_LANGUAGES,
    build_sdlxliff,
    build_segment,
    build_trados_unit,
    build_unit,
    build_xliff1,
    build_xliff2,
    build_xliff2_unit,
    read_passages,
    to_bytes,
    translate_file,
)
from tm.errors import InputError
from tm.records.segment import Note

SHARD_BYTES = 300
UNITS = "".join(build_unit(f'Text <g id="1">{n}</g>', id=n % 7) + "\n" for n in range(12))
TRADOS_UNITS = "".join(f"<group>{build_trados_unit(f'Text {n}')}</group>\n" for n in range(6))
XLIFF2_UNITS = "".join(build_xliff2_unit(build_segment(f"Text {n}")) + "\n" for n in range(12))
HEADER = "<header><note>For the whole file</note></header>"
LOCKED_UNIT = build_unit("Locked", attributes=' translate="no"', id="lockTU_1")
TWO_FILES = UNITS + '</body></file><file original="b" source-language="en" target-language="de"><body>' + UNITS

DIVISIBLE_FILES = {
    "repeated ids and file notes": build_xliff1(UNITS, header=HEADER),
    "untranslatable start": build_xliff1(build_unit("No", attributes=' translate="no"') * 9 + UNITS, header=HEADER),
    "no target language": build_xliff1(UNITS, file=""),
    "crlf": build_xliff1("\n" + UNITS.replace("<source>", "\n<source>")).replace("\n", "\r\n"),
    "two files": build_xliff1(TWO_FILES),
    "space in a file's end tag": build_xliff1(TWO_FILES.replace("</file>", "</file >")),
    "nested groups": build_xliff1(f'{UNITS}<group><note>N</note><group/><group id="g">{UNITS}</group></group>{UNITS}'),
    "tables": build_xliff1(f'<group restype="table"><group restype="row">{UNITS}</group></group>' * 3),
    "unusual ids": build_xliff1(
        (UNITS + build_unit("A", id="a&amp;b") + UNITS.replace('id="3"', "id='&#51;'") + "<!-- C -->") * 2 + UNITS
    ),
    "trados": build_sdlxliff(TRADOS_UNITS),
    "xliff2": build_xliff2("<notes><note>N</note></notes>" + XLIFF2_UNITS, root=""),
}
INDIVISIBLE_FILES = {
    "end tags in a comment": build_xliff1(f"{UNITS}<!-- {UNITS} -->{UNITS}"),
    "units in the header": build_xliff1(UNITS, header=f"<header><note><![CDATA[{UNITS}]]></note></header>"),
    "unit in CDATA": build_xliff1(UNITS + build_unit('<![CDATA[<trans-unit id="1">]]>') + UNITS),
    "two bodies": build_xliff1(f"{UNITS}</body><body>{UNITS}"),
    "note among units": build_xliff1(build_unit("A") + "<note>N</note>" + UNITS),
    "entity": '<!DOCTYPE xliff [<!ENTITY e "E">]>' + build_xliff1(UNITS + build_unit("&e;")),
    "latin-1": b'<?xml version="1.0" encoding="ISO-8859-1"?>'
    + build_xliff1(UNITS + build_unit("Ã©")).encode("latin-1"),
    "language of a target": build_xliff1(UNITS + build_unit("A", '<target xml:lang="fr">B</target>'), file=""),
    "relabelled targets": build_xliff1(
        UNITS + build_unit("A", '<target xml:lang="fr">B</target>'), file='target-language="fr"'
    ),
    "locked text": build_sdlxliff(LOCKED_UNIT + TRADOS_UNITS + build_trados_unit('<x id="1" xid="lockTU_1"/>')),
}


@pytest.fixture
def parsed_sizes(monkeypatch):
    """The size of each input that is parsed as a tree."""
    sizes, parse_xml = [], partition.parse_xml
    monkeypatch.setattr(partition, "parse_xml", lambda data, **k: sizes.append(len(data)) or parse_xml(data, **k))
    return sizes


def read_and_write(data, monkeypatch):
    monkeypatch.setattr("uuid.uuid4", count().__next__)
    comments = (Note("Comment", "Author", time=1_700_000_000),)
    return read_passages(data), translate_file(data, None, "Eins\nzwei", None, None, None, "Drei", comments=comments)


@pytest.mark.parametrize("name", [*DIVISIBLE_FILES, *INDIVISIBLE_FILES])
def test_result_in_parts_equals_that_of_the_whole_tree(name, monkeypatch, parsed_sizes):
    data = (DIVISIBLE_FILES | INDIVISIBLE_FILES)[name]
    expected = read_and_write(data, monkeypatch)
    parsed_sizes.clear()
    monkeypatch.setattr(shards, "SHARD_BYTES", SHARD_BYTES)
    assert read_and_write(data, monkeypatch) == expected
    assert (len(to_bytes(data)) in parsed_sizes) == (name in INDIVISIBLE_FILES)


@pytest.mark.parametrize("name", ["repeated ids and file notes", "untranslatable start", "two files", "unusual ids"])
def test_readers_that_skip_each_others_shards_yield_all_passages(name, monkeypatch):
    data = to_bytes(DIVISIBLE_FILES[name])
    expected = read_passages(data)
    monkeypatch.setattr(shards, "SHARD_BYTES", SHARD_BYTES)
    files = [detect_format("", data).divide(data, NO_LANGUAGES) for _ in range(2)]
    cursors = [ShardCursor(file.sections, attrgetter("shard_index")) for file in files]
    passages_by_shard = [
        [*section.format.read(section.data, NO_LANGUAGES) for section in cursors[index % 2].read_shard(index)]
        for index in range(shards.count_shards(data))
    ]
    assert [*passages for passages in passages_by_shard] == expected
    assert sum(map(bool, passages_by_shard)) > 2


@pytest.mark.parametrize(
    ("source", "cause"), [("<g>", "not well-formed"), ("x" * 100_001, "over the limit")], ids=["syntax", "length"]
)
def test_error_in_a_later_part_names_its_line_in_the_file(source, cause, monkeypatch):
    monkeypatch.setattr(shards, "SHARD_BYTES", SHARD_BYTES)
    with pytest.raises(InputError, match=cause) as error:
        read_passages(build_xliff1(UNITS + build_unit(source) + UNITS))
    assert error.value.line == 13
