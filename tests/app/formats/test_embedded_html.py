import json
from html import escape

import pytest

from app.formats.base import TagError
from app.formats.embedded_html.codes import format_html, parse_html
from tests.app.formats import bilingual
from tests.app.formats.round_trip import RoundTrip
from tm.records.project import EmbeddedHtml
from tm.text.tagged import TaggedText

HTML = "<h2>Salt &amp; oil</h2>\n<p>Read <a href='b.html' title='The tip'>this tip</a>. Then stir.</p>"
TRANSLATED = "<h2>Salz &amp; Öl</h2>\n<p><a href='b.html' title='Der Tipp'>Tipp</a> lesen. Rühren.</p>"
PO_HEADER = 'msgid ""\nmsgstr "Content-Type: text/plain; charset=UTF-8\\n"\n\n'


def build_xliff(source, target=""):
    return bilingual.build_xliff1(bilingual.build_unit(source, f"<target>{target}</target>" * bool(target)))


@pytest.mark.parametrize("content", [f"<![CDATA[{HTML}]]>", escape(HTML)])
def test_xliff_html_is_split_into_paragraphs_sentences_and_attributes(content):
    document = RoundTrip("a.xlf", build_xliff(content))
    assert document.sources == ["Salt & oil", "Read {3>this tip<3}.", "Then stir.", "The tip"]
    assert sum(segment.words for segment in document.segments) == 9
    output = document.export_targets("Salz & Öl", "{3>Tipp<3} lesen.", "Rühren.", "Der Tipp")
    assert read_raw_target(output) == TRANSLATED


def read_raw_target(text):
    return RoundTrip("a.xlf", text, embedded_html=EmbeddedHtml.NEVER).segments[0].target.plain


@pytest.mark.parametrize(
    ("name", "template"),
    [("a.json", '{"a": %s}'), ("a.yaml", "a: %s\n"), ("a.po", PO_HEADER + 'msgid %s\nmsgstr ""\n')],
)
def test_software_strings_are_split_at_blocks_only(name, template):
    document = RoundTrip(name, template % json.dumps(HTML))
    assert document.sources == ["Salt & oil", "Read {3>this tip<3}. Then stir.", "The tip"]
    output = document.export_targets("Salz & Öl", "{3>Tipp<3} lesen. Rühren.", "Der Tipp")
    (segment,) = RoundTrip(name, output, embedded_html=EmbeddedHtml.NEVER).segments
    assert (segment.target or segment.source).plain == TRANSLATED


def test_existing_target_gets_the_tag_numbers_of_its_source_and_keeps_its_own_markup():
    source, target = '<b>A</b> <a href="en">B</a> <x id="1"/>', '<a href="de">b</a>&#38;nbsp;<b>a</b>'
    text = build_xliff(escape(source[:-11]) + source[-11:], escape(target))
    document = RoundTrip("a.xlf", text)
    assert document.sources == ["{2>A<2} {3>B<3} {1}"]
    assert document.segments[0].target.codes[0].id == 3
    assert document.export_targets() == text
    assert read_raw_target(document.export_targets("{2>c<2} <")) == "<b>c</b> &lt;"


@pytest.mark.parametrize("text", ["Use <file> or <name>", "The <b> tag", "a < b &amp; c", "<input> </output>"])
def test_angle_brackets_without_a_pair_of_html_tags_are_text(text):
    document = RoundTrip("a.json", json.dumps([text]))
    assert document.sources == [text]
    assert json.loads(document.export_targets("<i>x</i> & y")) == ["<i>x</i> & y"]


def test_target_without_tags_is_still_escaped():
    assert json.loads(RoundTrip("a.json", '["<b>A</b> b"]').export_targets("<i> & c")) == ["&lt;i> &amp; c"]


def test_access_keys_and_numbered_components_are_preserved():
    document = RoundTrip("a.json", '["&Open <b>it</b> <0>now</0>"]')
    assert json.loads(document.export_targets("{2}jetzt{3} {1>&Los<1}")) == ["<0>jetzt</0> <b>&Los</b>"]


def test_links_with_equal_addresses_keep_their_titles_when_swapped():
    document = RoundTrip("a.json", json.dumps(['<a title="one">A</a>, <a title="two">B</a>']))
    output = document.export_targets("{2>b<2}, {1>a<1}", "eins", "zwei")
    assert json.loads(output) == ['<a title="zwei">b</a>, <a title="eins">a</a>']


@pytest.mark.parametrize(("attribute", "cause"), [("href='%s'", "holds a placeholder"), ("title='T'", "title text")])
def test_tag_with_a_placeholder_or_text_cannot_be_omitted(attribute, cause):
    with pytest.raises(TagError) as error:
        RoundTrip("a.json", f'["See <a {attribute}>it</a>"]').export_targets("Siehe")
    assert cause in error.value.failures[0][1]


def test_tag_that_contains_a_code_of_the_file_stays_text():
    document = RoundTrip("a.xlf", build_xliff('&lt;a href="<x id="1"/>"&gt;A&lt;/a&gt;'))
    assert document.sources == ['<a href="{1}">A</a>']
    assert read_raw_target(document.export_targets('<a href="{1}">B</a>')) == '<a href="">B</a>'


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, ["{1>A<1}", "<x-y>B</x-y> &amp; C"]),
        ({"embedded_html": EmbeddedHtml.ALWAYS}, ["{1>A<1}", "{1>B<1} & C"]),
        ({"embedded_html": EmbeddedHtml.NEVER}, ["<b>A</b>", "<x-y>B</x-y> &amp; C"]),
        ({"reader_version": 1}, ["<b>A</b>", "<x-y>B</x-y> &amp; C"]),
    ],
)
def test_option_and_reader_version_decide_what_is_html(options, expected):
    assert RoundTrip("a.json", '["<b>A</b>", "<x-y>B</x-y> &amp; C"]', **options).sources == expected


@pytest.mark.parametrize("ending", ["<y holds", "<!-- <y>", "<![CDATA[<y>", '<y z="a>'])
def test_unterminated_markup_does_not_become_part_of_a_code(ending):
    text = TaggedText.of(f"<b>x</b>{ending}")
    assert parse_html(text, 1) == text


def test_bare_ampersand_stays_if_the_source_has_one():
    assert format_html(TaggedText.of("Salz & Pfeffer"), "<b>Salt</b> & pepper").plain == "Salz & Pfeffer"
