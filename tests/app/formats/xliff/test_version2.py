import pytest

from app.formats.base import Translation
from tests.app.formats.bilingual import (
    EN_DE,
    build_segment,
    build_xliff2,
    build_xliff2_unit,
    collect_tag_errors,
    read_passages,
    translate_file,
    write_translations,
)
from tm.records.segment import Note, Origin, Provenance, Side, Status
from tm.text.tagged import EMPTY

SPAN = build_xliff2_unit(build_segment('<sc id="1"/>One.'), build_segment('Two.<ec startRef="1"/>'))


def test_writing_target_sets_state_xml_space_and_missing_target_language():
    source = '<source xml:space="preserve">a</source>'
    result = translate_file(build_xliff2(build_xliff2_unit(f"<segment>{source}</segment>"), root=""), "b")
    target = '<target xml:space="preserve">b</target>'
    assert result == build_xliff2(build_xliff2_unit(f'<segment state="translated">{source}{target}</segment>'))


def test_state_change_removes_substate():
    data = build_xliff2(build_xliff2_unit(build_segment("a", "<target>b</target>", ' state="final" subState="my:x"')))
    expected = build_xliff2(build_xliff2_unit(build_segment("a", "<target>c</target>", ' state="initial"')))
    assert translate_file(data, "c", status=Status.DRAFT) == expected
    assert 'state="final" subState="my:x"' in translate_file(data, "c", status=Status.REVIEWED)


@pytest.mark.parametrize("status", list(Status)[1:])
def test_status_round_trips(status):
    assert (
        read_passages(translate_file(build_xliff2(build_xliff2_unit(build_segment("a"))), "b", status=status))[0].status
        is status
    )


def test_only_single_untranslated_resegmentable_segment_is_splittable():
    units = (
        build_xliff2_unit(build_segment("a")),
        build_xliff2_unit(build_segment("a"), attributes=' canResegment="no"'),
        f'<group id="g" canResegment="no">{build_xliff2_unit(build_segment("a"))}</group>',
        build_xliff2_unit(build_segment("a", "<target>b</target>")),
        build_xliff2_unit(build_segment("a"), "<ignorable><source> </source></ignorable>", build_segment("b")),
        build_xliff2_unit(build_segment("hidden"), attributes=' translate="no"'),
    )
    assert [passage.splittable for passage in read_passages(build_xliff2("".join(units)))] == [True] + [False] * 5


def test_codes_expose_label_and_original_data():
    data = '<originalData><data id="d">&lt;br/></data></originalData>'
    content = '<pc id="1" type="fmt" subType="xlf:b">a</pc><ph id="2" dataRef="d"/><cp hex="0007"/>'
    file = build_xliff2(build_xliff2_unit(data, build_segment(content)))
    (passage,) = read_passages(file)
    assert str(passage.source) == "{1>a<1}{2}\a"
    assert [(c.label, c.data) for c in passage.source.codes[::2]] == [("bold", ""), ("br", "<br/>")]
    assert f"<target>{content}</target>" in translate_file(file, "{1>a<1}{2}\a")


def test_duplicated_code_gets_unique_id():
    data = build_xliff2(build_xliff2_unit(build_segment('<pc id="c1">a</pc><sc id="2"/><ec startRef="2"/>')))
    assert (
        '<target><pc id="c1">b</pc><pc id="c2" copyOf="c1">c</pc>'
        '<sc id="2"/><ec startRef="2"/><sc id="c3" copyOf="2"/><ec startRef="c3"/></target>'
    ) in translate_file(data, "{1>b<1}{1>c<1}{2><2}{2><2}")


def test_tag_constraint_violations_are_rejected():
    units = (
        build_xliff2_unit(build_segment('<ph id="1" canCopy="no"/>')),
        build_xliff2_unit(build_segment('<ph id="1" canDelete="no"/>')),
        build_xliff2_unit(build_segment('<sc id="1"/><ec startRef="1"/>')),
        build_xliff2_unit(build_segment('<sm id="m"/><em startRef="m"/>')),
    )
    assert collect_tag_errors(build_xliff2("".join(units)), "{1}{1}", "none", "<1}{1>", "{1>half") == [
        'the file forbids repeating the tag with id "1"',
        "the file forbids leaving out tag {1}",
        'the tag with id "1" is closed before it is opened',
        'the tag with id "m" is missing its start or end marker',
    ]


def test_span_code_is_isolated_only_while_its_counterpart_is_missing():
    assert "isolated" not in translate_file(build_xliff2(SPAN), "{1>Eins.")
    with_both_codes = translate_file(build_xliff2(SPAN), "{1>Eins.", "Zwei.<1}")
    assert "isolated" not in with_both_codes
    assert '<target><sc id="1" isolated="yes"/>' in translate_file(with_both_codes, None, "Zwei.")
    without_start_code = translate_file(with_both_codes, "Eins.")
    assert 'Zwei.<ec isolated="yes" id="1"/></target>' in without_start_code
    assert "isolated" not in translate_file(without_start_code, "{1>Eins.")


def test_merged_segment_gets_empty_target_to_prevent_source_fallback():
    first, second = read_passages(build_xliff2(SPAN))
    translations = {
        first.key: Translation(first.source + second.source, Status.DRAFT, EN_DE),
        second.key: Translation(EMPTY, Status.DRAFT, EN_DE),
    }
    result = write_translations(build_xliff2(SPAN), translations)
    assert '<target><sc id="1"/>One.Two.<ec startRef="1"/></target>' in result
    assert "<target/></segment></unit>" in result


def test_new_target_gets_unused_order_index():
    data = build_xliff2(build_xliff2_unit(build_segment("a", '<target order="2">A</target>'), build_segment("b")))
    result = translate_file(data, "Ä", "B")
    assert '<target order="2">Ä</target>' in result
    assert '<target order="1">B</target>' in result


def test_matches_and_notes_attach_to_referenced_segments():
    matches = (
        '<mtc:matches><mtc:match ref="#s2" similarity="80.5" origin="main"><source>c</source>'
        '<target>C</target></mtc:match><mtc:match ref="#s2" similarity="100" type="mt">'
        "<source>b</source><target>M</target></mtc:match></mtc:matches>"
    )
    notes = "<notes><note>For both</note></notes>"
    first, second = read_passages(
        build_xliff2(build_xliff2_unit(matches, notes, build_segment("a"), build_segment("b", "", ' id="s2"')))
    )
    assert first.remarks.proposals == ()
    assert [proposal.provenance for proposal in second.remarks.proposals] == [
        Provenance(Origin.TM, 80, "main"),
        Provenance(Origin.MT),
    ]
    assert first.remarks.notes == second.remarks.notes == (Note("For both"),)


@pytest.mark.parametrize(
    "markup",
    [
        '<mrk id="m" type="comment" value="Sure?">Wort</mrk>',
        '<sm id="m" type="comment" value="Sure?"/>Wort<em startRef="m"/>',
    ],
)
def test_comment_marker_is_read_as_note_and_survives_target_replacement(markup):
    data = build_xliff2(build_xliff2_unit(build_segment("a", f"<target>Ein {markup}.</target>")))
    (passage,) = read_passages(data)
    assert str(passage.target) == "Ein Wort."
    assert passage.remarks.notes == (Note("Sure?", side=Side.TARGET, start=4, end=8),)
    assert f"<target>{markup.replace('Wort', 'Neu')}</target>" in translate_file(data, "Neu")


def test_comments_are_written_between_modules_and_segments():
    result = translate_file(
        build_xliff2(build_xliff2_unit("<mtc:matches/>", build_segment("a"))), "b", comments=(Note("Hm"),)
    )
    assert '<mtc:matches/><notes><note appliesTo="target">Hm</note></notes><segment' in result


def test_non_reorderable_sequence_can_move_but_not_be_reordered():
    hints = 'canCopy="no" canDelete="no" canReorder'
    codes = f'<ph id="1" {hints}="firstNo"/><ph id="2" {hints}="no"/><ph id="3"/>'
    data = build_xliff2(build_xliff2_unit(build_segment(f"a{codes}")))
    assert collect_tag_errors(data, "b{2}{1}{3}") == ['the file forbids reordering the tag with id "2"']
    assert '<target><ph id="3"/>b<ph id="1"' in translate_file(data, "{3}b{1}c{2}")
