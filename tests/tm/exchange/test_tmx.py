import pytest
from lxml import etree

from tests.tm.search.memories import make_unit, parse_text
from tm.errors import InputError
from tm.exchange.tmx import SkippedUnit, TmxReader, list_unit_annotations
from tm.exchange.tmx_inline import fill_seg, read_segs, serialise_seg
from tm.exchange.tmx_writer import write_tmx
from tm.records.memory import SegmentContext
from tm.records.segment import Origin
from tm.text.tagged import Code, CodeKind, TaggedText


def make_tu(source="Open", target="Öffnen", attributes="", children=""):
    return (
        f'<tu{attributes}>{children}<tuv xml:lang="en"><seg>{source}</seg></tuv>'
        f'<tuv xml:lang="de"><seg>{target}</seg></tuv></tu>'
    )


def make_tmx(*tus, srclang="en", root='<tmx version="1.4">'):
    return f'{root}<header srclang="{srclang}"/><body>\n' + "\n".join(tus) + "\n</body></tmx>"


def parse_segs(*contents):
    return read_segs(etree.fromstring(f"<seg>{content}</seg>") for content in contents)


@pytest.fixture
def read_tmx(tmp_path):
    def read_units(content):
        path = tmp_path / "memory.tmx"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(TmxReader(path))

    return read_units


@pytest.mark.parametrize(
    "content",
    [
        make_tmx(make_tu()).encode("utf-8-sig"),
        make_tmx(make_tu()).encode("utf-16"),
        ('<?xml version="1.0" encoding="UTF-16BE"?>' + make_tmx(make_tu())).encode("utf-16-be"),
        ('<?xml version="1.0" encoding="windows-1252"?>' + make_tmx(make_tu())).encode("cp1252"),
        make_tmx(make_tu()).replace('xml:lang="en"', 'lang="EN"').replace("xml:lang", "lang"),
        make_tmx(make_tu(), root='<tmx xmlns="http://www.lisa.org/tmx14">'),
        make_tmx(make_tu(), root='<!DOCTYPE tmx SYSTEM "tmx14.dtd"><tmx>'),
        make_tmx(make_tu("&o;"), root='<!DOCTYPE tmx [<!ENTITY o "Open">]><tmx>'),
        make_tmx("<!-- a --><?b?>", make_tu("O<!-- c -->p<![CDATA[en]]>")),
        make_tmx(make_tu(), srclang="*all*"),
        make_tmx(make_tu(), srclang="French"),
    ],
)
def test_encodings_and_xml_variants_yield_the_same_unit(read_tmx, content):
    assert read_tmx(content) == [make_unit("Open", "Öffnen")]


def test_the_source_language_comes_first(read_tmx):
    units = read_tmx(make_tmx(make_tu(), make_tu(attributes=' srclang="en"'), srclang="DE-de"))
    assert [unit.variants[0].language for unit in units] == ["de", "en"]


def test_skipped_units_report_line_and_reason(read_tmx):
    monolingual_tu = '<tu><tuv xml:lang="en"><seg>a</seg></tuv></tu>'
    unlabelled_tu = make_tu().replace(' xml:lang="de"', "")
    assert read_tmx(make_tmx("<tu/>", monolingual_tu, unlabelled_tu, "\n" * 70_000 + make_tu(target=" "))) == [
        SkippedUnit(2, "it has no variants"),
        SkippedUnit(3, "it has only one language"),
        SkippedUnit(4, "one of its variants names no language"),
        SkippedUnit(70_005, "its de segment is empty"),
    ]


def test_units_are_intact_across_parser_block_boundaries(read_tmx):
    units = read_tmx(make_tmx(*(make_tu(f"Source {n} " + "é" * (n % 90)) for n in range(3000))))
    assert [str(unit.variants[0].text) for unit in units] == [f"Source {n} " + "é" * (n % 90) for n in range(3000)]


def test_history_and_third_party_properties_are_read(read_tmx):
    attributes = ' creationdate="20010909T014640Z" creationid="MT!" usagecount="3" changedate="?"'
    children = (
        '<note>Check</note><prop type="x-Client:SinglePicklist">C</prop>'
        '<prop type="Att::Subject">Law</prop><prop type="prev">Before.</prop>'
    )
    (unit,) = read_tmx(make_tmx(make_tu(attributes=attributes, children=children)))
    assert (unit.created, unit.changed, unit.uses) == (1_000_000_000, None, 3)
    assert (unit.raw_mt, unit.origin) == (True, Origin.MT)
    assert (unit.client, unit.subject, unit.context) == ("C", "Law", SegmentContext("Before.", ""))
    assert list_unit_annotations(unit)[:2] == [("note", "Check"), ("x-Client:SinglePicklist", "C")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "memory.tmx: the file is empty"),
        ("source,target", "line 1: the XML is not well-formed"),
        ("<xliff/>", "line 1: this is not a TMX file: it starts with <xliff>"),
        (make_tmx(make_tu(), make_tu("a & b")), "line 3: the XML is not well-formed"),
        (make_tmx(make_tu(), make_tu("a&nbsp;b")), "line 3: .*nbsp"),
        (make_tmx(make_tu("&nbsp;"), root='<!DOCTYPE tmx SYSTEM "t.dtd"><tmx>'), "line 2: .*nbsp"),
        (make_tmx(make_tu())[:-9], "the XML is not well-formed"),
        (make_tmx(make_tu("a" * 100_001)), "line 2: a segment of 100,001 characters is over the limit"),
        (make_tmx(make_tu("a" * 11_000_000)), "line 2: a text is far over the limit of 100,000"),
        (make_tmx(make_tu("<hi>" * 300 + "</hi>" * 300)), "nested deeper than the limit"),
    ],
    ids=range(10),
)
def test_invalid_file_error_names_line_and_cause(read_tmx, content, message):
    with pytest.raises(InputError, match=message):
        read_tmx(content)


def test_an_external_entity_is_not_loaded(read_tmx, tmp_path):
    (tmp_path / "private.txt").write_text("private")
    prologue = f'<!DOCTYPE tmx [<!ENTITY x SYSTEM "{(tmp_path / "private.txt").as_uri()}">]><tmx>'
    with pytest.raises(InputError, match="not well-formed"):
        read_tmx(make_tmx(make_tu("&x;"), root=prologue))


@pytest.mark.parametrize(
    ("content", "notation"),
    [
        ('<bpt i="4" x="9" type="bold">&lt;b&gt;</bpt>a<ept i="4">&lt;/b&gt;</ept>', "{1>a<1}"),
        ('<bpt i="1"/>a<bpt i="2"/>b<ept i="1"/>c<ept i="2"/>', "{1>a{2>b<1}c<2}"),
        ('<it pos="end" x="1">}</it>a<it pos="begin">{</it><ut>u</ut>', "<1}a{2>{3}"),
        ('<ph assoc="p">&lt;img alt="<sub type="alt">A <ph/></sub>"&gt;</ph>', "{1}"),
        ('<hi type="term">a<hi>b</hi><ph x="1"/></hi> &amp;&#13;\n', "{1>a{2>b<2}{3}<1} &\r\n"),
    ],
)
def test_native_tmx_codes_round_trip(content, notation):
    (tagged,) = parse_segs(content)
    assert (str(tagged), serialise_seg(tagged)) == (notation, content)


def test_target_codes_are_numbered_after_matching_source_codes():
    _, by_x = parse_segs('<ph x="1"/><ph x="2"/>', '<ph x="2"/><ph x="3"/><ph x="1"/>')
    _, by_data = parse_segs("<ph>a</ph><ph>b</ph>", "<ph>b</ph><ph>a</ph>")
    assert (str(by_x), str(by_data)) == ("{2}{3}{1}", "{2}{1}")


def test_codes_from_other_formats_are_converted_to_tmx():
    bold = Code(CodeKind.OPEN, 1, "bold", "<b>", '<g id="1">')
    assert serialise_seg(TaggedText.of(bold) + parse_text("a<1}{2}<3}")) == (
        '<bpt i="1" x="1" type="bold">&lt;b&gt;</bpt>a<ept i="1"/><ph x="2"/><it pos="end" x="3"/>'
    )


def test_overlapping_highlights_produce_well_formed_xml():
    (tagged,) = parse_segs("<hi>a</hi><hi>b</hi>")
    first, _, first_end, second, _, second_end = tagged.parts
    seg = etree.fromstring('<seg xmlns="urn:x">old<ph/></seg>')
    fill_seg(seg, TaggedText.of(first, "a", second, "b", first_end, "c", second_end))
    assert str(read_segs([seg])[0]) == "{1>a{2>b<1}c<2}"
    assert {etree.QName(element).namespace for element in seg.iter()} == {"urn:x"}


def test_units_round_trip_with_private_fields_only_on_request(tmp_path):
    shared = {
        "context": SegmentContext("", 'A "b" <c>'), "origin": Origin.TM, "subject": "Law",
        "created": 10**9, "created_by": 'T "1"\t&', "used": 2 * 10**9, "used_by": "T2", "uses": 2,
    }  # fmt: skip
    private = {"project": "P", "file": "a.xlf", "client": "C"}
    texts = (" a\x0b\r\n]]> ", "\u00a0🙂")
    path = tmp_path / "out.tmx"
    write_tmx(path, [make_unit(*texts, **shared, **private)])
    assert list(TmxReader(path)) == [make_unit(*texts, **shared)]
    path = tmp_path / "with_properties.tmx"
    write_tmx(path, [make_unit(*texts, **shared, **private)], with_properties=True)
    assert list(TmxReader(path)) == [make_unit(*texts, **shared, **private)]
