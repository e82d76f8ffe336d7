from xml.dom.minidom import parseString

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mt_connectors.tags import has_valid_tags, insert_tags, repair_tags
from tm.text.tagged import Code, CodeKind, TaggedText

T = TaggedText.parse


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        ("{1>a<1} {2>b<2}", "{2>y<2} {1>x<1}", True),
        ("{1>a<1} {2>b<2}", "{1>x {2>y<1}<2}", False),
        ("{1>a<1}", "<1}x{1>", False),
        ("a{1}", "x{1}{1}", False),
        ("a{1}", "x", False),
        ("a<1} {2>b<2}", "{2>y<1} x<2}", False),
        ("{1>a {2>b<1} c<2}", "{1>x {2>y<1} z<2}", True),
    ],
)
def test_validity_needs_each_code_once_and_no_new_crossing(source, target, expected):
    assert has_valid_tags(T(source), T(target)) is expected


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        ("Click {1>OK<1} now.", "Klicken Sie jetzt auf OK.", "Klicken Sie jetzt auf {1>OK<1}."),
        ("{1>Save the file.<1}", "Datei speichern.", "{1>Datei speichern.<1}"),
        ("{1}Save{2}", "Speichern", "{1}Speichern{2}"),
        ("{1>Note: <1}hot", "Hinweis: heiß", "{1>Hinweis: <1}heiß"),
        ("one {1>two<1} six", "uno {1>dos<1} {7}seis{1>", "uno {1>dos<1} seis"),
        ("one {1>two<1} six", "uno <1}dos{1> seis", "uno {1>dos<1} seis"),
        ("one {1>two<1} six", "uno {1>dos seis", "uno {1>dos<1} seis"),
        ("{1>a<1} {2>b<2}", "{1>x {2>y<1} z<2}", "{1>x y<1}{2> z<2}"),
        ("one<1} two {2>six", "uno dos seis", "uno<1} dos {2>seis"),
        ("{1}{2}", "", "{1}{2}"),
        ("{1>a<1} bcde", "%1$s x", "{1>%1$s<1} x"),
    ],
)
def test_repair_keeps_valid_codes_and_inserts_the_rest(source, target, expected):
    assert str(repair_tags(T(source), T(target))) == expected


def test_repaired_codes_keep_the_source_markup():
    code = Code(CodeKind.STANDALONE, 1, "br", "<br/>", "<x id='1'/>")
    assert repair_tags(TaggedText.of("a", code), T("x{1}")).codes == (code,)


words = st.sampled_from(["a", "cat ", " ", "dog.", "語"])
codes = st.builds(Code, st.sampled_from(CodeKind), st.integers(1, 3))
tagged_texts = st.lists(words | codes, max_size=10).map(TaggedText.from_parts)


@settings(max_examples=600)
@given(tagged_texts, tagged_texts)
def test_repair_yields_source_codes_and_target_text_for_any_input(source, target):
    repaired = repair_tags(source, target)
    assert repaired.plain == target.plain
    assert sorted(map(str, repaired.codes)) == sorted(map(str, source.codes))
    assert has_valid_tags(source, repaired)


@given(tagged_texts)
def test_a_nested_source_gives_well_formed_markup(target):
    source = T("{1>a {2>cat<2} {3}<1} and {4>a dog<4}.")
    tag_templates = {CodeKind.OPEN: "<t{}>", CodeKind.CLOSE: "</t{}>", CodeKind.STANDALONE: "<t{}/>"}
    for result in (repair_tags(source, target), insert_tags(source, target.plain)):
        xml = "".join(p if isinstance(p, str) else tag_templates[p.kind].format(p.id) for p in result.parts)
        assert len(parseString(f"<r>{xml}</r>").getElementsByTagName("*")) == 5
