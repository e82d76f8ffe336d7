import re

import pytest

from app.formats.registry import detect_format
from tests.app.formats.bilingual import (
    SDL_NAMESPACE,
    build_mqxliff,
    build_mxliff,
    build_sdlxliff,
    build_trados_unit,
    build_txlf,
    build_unit,
    collect_tag_errors,
    read_passages,
    read_sources,
    read_targets,
    translate_file,
)
from tm.records.segment import Note, NoteKind, Origin, Provenance, Side, Status

CONTEXT_MATCH = Provenance(Origin.TM, 101, "Main")
MT_PROVENANCE = Provenance(Origin.MT, None, "opus")
UNTRANSLATED_FILES = {
    "sdlxliff": build_sdlxliff(build_trados_unit("a")),
    "mqxliff": build_mqxliff(build_unit("a", "<target/>", ' mq:status="NotStarted"')),
    "mxliff": build_mxliff(build_unit("a", "<target/>", ' m:confirmed="0" m:trans-origin="null"')),
    "txlf": build_txlf(build_unit("a")),
}


@pytest.mark.parametrize("name", UNTRANSLATED_FILES)
def test_dialect_is_detected_by_content_and_is_not_resegmented(name):
    assert detect_format("plain.xlf", UNTRANSLATED_FILES[name].encode()).name == name
    assert not read_passages(UNTRANSLATED_FILES[name])[0].splittable


@pytest.mark.parametrize("name", UNTRANSLATED_FILES)
@pytest.mark.parametrize("status", [Status.DRAFT, Status.TRANSLATED])
@pytest.mark.parametrize("provenance", [Provenance(Origin.TM, 87), Provenance(Origin.MT)])
@pytest.mark.parametrize("edited", [False, True])
def test_status_and_origin_round_trip(name, status, provenance, edited):
    result = translate_file(UNTRANSLATED_FILES[name], "b", status=status, provenance=provenance, edited=edited)
    (passage,) = read_passages(result)
    assert (str(passage.target), passage.status, passage.provenance) == ("b", status, provenance)


@pytest.mark.parametrize("name", ["sdlxliff", "mqxliff", "mxliff"])
def test_lock_can_be_set_and_cleared(name):
    locked_file = translate_file(UNTRANSLATED_FILES[name], "b", locked=True)
    assert read_passages(locked_file)[0].locked
    assert not read_passages(translate_file(locked_file, "b", locked=False))[0].locked


@pytest.mark.parametrize("name", UNTRANSLATED_FILES)
def test_comments_round_trip_and_accumulate(name):
    first_output = translate_file(UNTRANSLATED_FILES[name], "b", comments=(Note("<One>", "me"),))
    second_output = translate_file(first_output, "b", comments=(Note("Two", "me"),))
    notes = read_passages(second_output)[0].remarks.notes
    assert sorted((note.text, note.author) for note in notes) == [("<One>", "me"), ("Two", "me")]
    assert read_targets(second_output) == ["b"]


def test_trados_uses_sdl_attributes_and_no_xliff_state():
    seg = (
        '<sdl:seg id="4 a" origin="tm" origin-system="Main" percent="100" '
        'text-match="SourceAndTarget" conf="Translated"/>'
    )
    data = build_sdlxliff(build_trados_unit("a", "", '<sdl:seg id="4 a"/>', "4_x0020_a"))
    result = translate_file(data, "b", provenance=CONTEXT_MATCH)
    assert result == build_sdlxliff(build_trados_unit("a", "b", seg, "4_x0020_a"))
    assert read_passages(result)[0].provenance == CONTEXT_MATCH


def test_editing_a_trados_match_keeps_its_history():
    history = '<sdl:prev-origin origin="source"/>'
    seg = f'<sdl:seg id="1" conf="Draft" origin="tm" percent="99">{history}</sdl:seg>'
    assert (
        '<sdl:seg id="1" conf="Translated" origin="interactive" percent="99">'
        f'<sdl:prev-origin origin="tm" percent="99">{history}</sdl:prev-origin></sdl:seg>'
    ) in translate_file(build_sdlxliff(build_trados_unit("a", "b", seg)), "c")


def test_trados_mt_origin_ignores_the_percent_attribute():
    seg = '<sdl:seg id="1" conf="ApprovedSignOff" origin="mt" origin-system="opus" percent="100"/>'
    (passage,) = read_passages(build_sdlxliff(build_trados_unit("a", "b", seg)))
    assert (passage.status, passage.provenance) == (Status.REVIEWED, MT_PROVENANCE)


def test_missing_trados_segment_definition_is_added():
    result = translate_file(build_sdlxliff(build_trados_unit("a", seg="")), "b")
    assert '<sdl:seg-defs><sdl:seg id="1" origin="interactive" conf="Translated"/>' in result


def test_trados_tag_definitions_are_resolved_and_tag_only_units_are_skipped():
    tag = '<tag id="5"><bpt name="cf">&lt;cf bold=True&gt;</bpt></tag>'
    header = f'<header><tag-defs xmlns="{SDL_NAMESPACE}">{tag}</tag-defs></header>'
    tag_only_unit = build_unit('<x id="1"/>', '<seg-source><x id="1"/></seg-source>')
    (passage,) = read_passages(build_sdlxliff(tag_only_unit + build_trados_unit('<g id="5">a</g>'), header))
    assert (passage.source.codes[0].label, passage.source.codes[0].data) == ("cf", "<cf bold=True>")


def test_trados_tracked_changes_are_notes_and_are_kept_until_the_target_changes():
    target = (
        'Ein <mrk mtype="x-sdl-deleted" sdl:revid="r">altes</mrk>'
        '<mrk mtype="x-sdl-added" sdl:revid="r">neues</mrk> Wort'
    )
    data = build_sdlxliff(build_trados_unit("a", target), info='<rev-defs><rev-def id="r" author="rev"/></rev-defs>')
    (passage,) = read_passages(data)
    assert str(passage.target) == "Ein neues Wort"
    assert passage.remarks.notes == (
        Note("altes", "rev", NoteKind.DELETED, Side.TARGET, 4, 4),
        Note("neues", "rev", NoteKind.INSERTED, Side.TARGET, 4, 9),
    )
    assert target in translate_file(data, "Ein neues Wort")
    assert "altes" not in translate_file(data, "Anders")


def test_each_reference_to_locked_trados_text_gets_a_separate_unit():
    locked_unit = build_unit("ACME", attributes=' translate="no"', id="lockTU_a")
    data = build_sdlxliff(locked_unit + build_trados_unit('By <x id="locked1" xid="lockTU_a"/>'))
    assert read_passages(data)[0].source.codes[0].data == "ACME"
    result = translate_file(data, "Von {1}")
    (name,) = re.findall('Von <x id="locked2" xid="(lockTU_[-0-9a-f]{36})"/>', result)
    assert locked_unit + locked_unit.replace("lockTU_a", name) in result
    assert translate_file(result, "{1} allein").count("<trans-unit") == 3
    assert read_targets(result) == ["Von {1}"]


def test_memoq_codes_are_matched_by_content_because_ids_are_positional():
    bold = '<bpt id="{0}" ctype="bold">{{}}</bpt>b<ept id="{0}">{{}}</ept>'
    italic = bold.replace("bold", "italic")
    target = f"<target>{italic.format(1)}{bold.format(2)}</target>"
    assert read_targets(build_mqxliff(build_unit(bold.format(1) + italic.format(2), target))) == ["{2>b<2}{1>b<1}"]


def test_memoq_pairs_by_id_and_by_rid_are_distinguished():
    source = '<bpt id="1"/><bpt id="2" rid="1"/>a<ept id="1"/>b<ept id="3" rid="1"/>'
    assert read_sources(build_mqxliff(build_unit(source))) == ["{1>{2>a<1}b<2}"]


def test_memoq_history_and_deletions_are_excluded_from_the_target():
    history = "<mq:historical-unit><target>x</target></mq:historical-unit>"
    target = '<target><mrk mtype="x-mq-tc" mq:tctype="del">alt </mrk>neu</target>'
    data = build_mqxliff(build_unit("a", target + history, ' mq:status="Unheard" mq:maxlengthchars="9"'))
    (passage,) = read_passages(data)
    assert (str(passage.target), passage.remarks.max_length) == ("neu", 9)
    assert '"Unheard"' in translate_file(data, "neu", status=Status.DRAFT, locked=True)
    assert 'mq:status="ManuallyConfirmed"' in translate_file(data, "neu")


@pytest.mark.parametrize(
    ("provenance", "edited", "status"),
    [
        (MT_PROVENANCE, False, "MachineTranslated"),
        (CONTEXT_MATCH, False, "PreTranslated"),
        (MT_PROVENANCE, True, "PartiallyEdited"),
    ],
)
def test_memoq_draft_status_depends_on_origin_and_edited_flag(provenance, edited, status):
    data = UNTRANSLATED_FILES["mqxliff"]
    result = translate_file(data, "b", status=Status.DRAFT, provenance=provenance, edited=edited)
    assert f'mq:status="{status}"' in result


def test_phrase_tags_in_the_text_are_codes():
    marks = '<m:mark id="1"><m:content>&lt;br/&gt;</m:content></m:mark>'
    extra_xml = f"<target/><m:tunit-metadata>{marks}</m:tunit-metadata>"
    data = build_mxliff(build_unit("{b&gt;Go&lt;b}{1}{2&gt;on&lt;2} {name}", extra_xml, ' m:confirmed="0"'), level=2)
    (passage,) = read_passages(data)
    assert str(passage.source) == "{1>Go<1}{2}{3>on<3} {name}"
    assert [code.label for code in passage.source.codes[1:3]] == ["bold", "br"]
    result = translate_file(data, "{2}{1>Los<1}")
    assert "<target>{1}{b&gt;Los&lt;b}</target>" in result
    assert f"<m:tunit-target-metadata>{marks}</m:tunit-target-metadata>" in result
    assert 'm:confirmed="2"' in result
    assert collect_tag_errors(data, "{b>typed") == ["Phrase would take the typed text {b> for a tag"]


@pytest.mark.parametrize(("score", "match"), [("1.01", 101), ("0.58", 58), ("90.9", 90), ("0.0", None)])
def test_phrase_scores_are_percentages(score, match):
    attributes = f' m:confirmed="1" m:trans-origin="tm" m:score="{score}"'
    (passage,) = read_passages(build_mxliff(build_unit("a", "<target>b</target>", attributes)))
    assert passage.provenance == Provenance(Origin.TM, match)


def test_a_wordfast_copy_of_the_source_is_untranslated():
    target = '<target gs4tr:score="-1" state="needs-translation" state-qualifier="x-no-match">a</target>'
    data = build_txlf(build_unit("a", target, ' gs4tr:editStatus="leveraged"'))
    assert read_passages(data)[0].status is Status.UNTRANSLATED
    target = target.replace("needs-translation", "translated").replace(">a<", ">b<")
    expected = build_txlf(build_unit("a", target, ' gs4tr:editStatus="modified"'))
    assert translate_file(data, "b", provenance=Provenance(Origin.TYPED)) == expected
