import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.qa.check_input import CheckInput, CheckResources
from app.qa.consistency import TranslationIndex
from app.qa.finding import Severity
from app.qa.registry import CHECKS, CheckSettings, run_checks
from app.qa.spell_checker import Dictionary, select_dictionary
from app.qa.tags import find_tag_violations
from tests.app.qa.projects import EN_DE, make_segment, write_dictionary
from tm.records.segment import Origin, Provenance, Remarks, Side, Status
from tm.records.term import Term, TermEntry, TermStatus
from tm.search.terms import TermIndex
from tm.text.languages import LanguagePair
from tm.text.tagged import TaggedText

FORBIDDEN = TermStatus.FORBIDDEN
ENTRIES = [
    TermEntry((Term("en", "file"), Term("de", "Datei"), Term("de", "Akte", FORBIDDEN))),
    TermEntry((Term("en", "file system"), Term("de", "Speicherordnung"))),
    TermEntry((Term("en", "record"), Term("de", "Akte"))),
    TermEntry((Term("en", "Deep Blue Sea"),), keep=True),
]


def get_findings(check_name, checked_segment, speller=None):
    terms, forbidden_terms = TermIndex(EN_DE), TermIndex(LanguagePair("de", ""))
    terms.set_batch(1, ENTRIES)
    forbidden_terms.set_batch(1, [TermEntry((Term("de", "Handy", FORBIDDEN),))])
    checks = [check for check in CHECKS if check_name in (check.name, None)]
    assert checks
    return run_checks(
        checks, [CheckInput(checked_segment, CheckResources(terms, forbidden_terms, TranslationIndex(), speller))]
    )


def describe_finding_spans(check_name, source, target, language="de", speller=None):
    """Return each finding's span: "s:" or "t:" plus its text, or "whole" if it has no side."""
    checked_segment = make_segment(source, target, LanguagePair("en", language))
    texts = {Side.SOURCE: checked_segment.source, Side.TARGET: checked_segment.target}
    return [
        f"{f.side[0]}:{texts[f.side][f.start : f.end]}" if f.side else "whole"
        for f in get_findings(check_name, checked_segment, speller)
    ]


@pytest.mark.parametrize(
    ("check", "source", "target", "expected"),
    [
        ("numbers", "{1>Wait<1} 15 s", "{1>Warte<1} 16 s", ["s:15", "t:16"]),
        ("numbers", "1.5 l", "15 l", ["s:1.5", "t:15"]),
        ("numbers", "1,500 m", "1,500 m", ["t:1,500"]),
        ("numbers", "5 of 5", "5 von 6", ["s:5", "t:6"]),
        ("numbers", "Page 7", "Seite", ["s:7"]),
        ("numbers", "On 12/31/2020", "Am 30.12.2020", ["s:31", "t:30"]),
        ("numbers", "1,234.50 and 0.5", "0,5 und 1.234,5", []),
        ("numbers", "10,000 m", "10 000 m", []),
        ("numbers", "Version 2.10.1", "Version 2.10.1", []),
        ("numbers", "On 12/31/2020", "Am 31.12.2020", []),
        ("numbers", "It&#8217;s on", "Es ist an", []),
        ("numbers", "At 5 pm", "Um 17:00", []),
        ("numbers", "2 files", "Zwei Dateien", []),
        ("numbers", "%s of %d", "%2$d von %1$s", []),
        ("placeholders", "Open %s", "Öffnen", ["s:%s"]),
        ("placeholders", "Hi {name}", "Hallo {Name}", ["s:{name}", "t:{Name}"]),
        ("placeholders", "%s has %d", "%d hat %s", ["t:%d"]),
        ("placeholders", "%s has %d", "%2$d hat %1$s", []),
        ("placeholders", "{a} {b}", "{b} {a} {a}", []),
        ("placeholders", "100%% sure", "100%%ig", []),
        ("placeholders", "%b %e, %Y", "%e. %B %Y", []),
        ("placeholders", "{n, plural, one {file}}", "{n, plural, one {Datei}}", []),
        ("markup", "<b>Go</b>", "<b>Los", ["whole"]),
        ("markup", "Use <file>", "Nimm <Datei>", []),
        ("addresses", "See http://a.example/x.", "Siehe http://a.example/y.", ["s:http://a.example/x"]),
        ("addresses", "See http://a.example/.", "Siehe https://a.example!", []),
        ("addresses", "Ask me@a.example", "Frag mich@b.example", ["s:me@a.example"]),
        ("terms", "Two {1>files<1}", "Zwei {1>Akten<1}", ["s:files"]),
        ("terms", "File name", "Dateiname", []),
        ("terms", "File system", "Speicherordnung", []),
        ("terms", "Play Deep Blue Sea", "Spiele Tiefsee", ["s:Deep Blue Sea"]),
        ("terms", "Play Deep Blue Sea", "Spiele Deep Blue Sea", []),
        ("forbidden-terms", "Two files", "Zwei Akten", ["t:Akten"]),
        ("forbidden-terms", "A dossier", "Eine Akte", []),
        ("forbidden-terms", "File or record", "Datei oder Akte", []),
        ("forbidden-terms", "A file, a file", "Eine {1>A<1}kte", ["t:A<1}kte"]),
        ("forbidden-terms", "Your phone", "Dein Handy", ["t:Handy"]),
        ("empty", "Open", " ", ["whole"]),
        ("empty", "Open{1}", "{1}", ["whole"]),
        ("untranslated", "Open the door.", "Open the door.", ["whole"]),
        ("untranslated", "Adobe Type Manager", "Adobe Type Manager", []),
        ("spacing", "A b", "A  b", ["t:  "]),
        ("spacing", "A  b", "A  b", []),
        ("spacing", "Name: ", "Name:", ["s: "]),
        ("spacing", "Why?", "Warum ?", ["t: ?"]),
        ("spacing", "Red, blue", "Rot,blau", ["t:,"]),
        ("end-punctuation", "Done.", "Fertig", ["s:."]),
        ("end-punctuation", "Quit?", "Beenden.", ["t:."]),
        ("end-punctuation", "Open...", "Öffnen …", []),
        ("end-punctuation", 'Say "no."', "Sag „nein“.", []),
        ("end-punctuation", "And so on", "usw.", []),
        ("doubled-punctuation", "Done.", "Fertig..", ["t:.."]),
        ("doubled-punctuation", "Wait…", "Warte...", []),
        ("brackets", "A (b)", "A (b", ["t:("]),
        ("brackets", "First", "a) Zuerst (bald)", []),
        ("repeated-words", "Up and down", "Auf und und ab", ["t:und"]),
        ("repeated-words", "Those who", "Alle, die die Tür", []),
        ("number-format", "1.5 l", "1.5 l", ["t:1.5"]),
        ("number-format", "1.5 l", "1,5 l", []),
        ("shortcut-keys", "&File", "Datei", ["whole"]),
        ("shortcut-keys", "&File", "&Datei", []),
        ("acronyms", "Use USB now", "Nimm das Kabel", ["whole"]),
        ("capitals", "Open it", "öffne es", ["whole"]),
    ],
)
def test_check_reports_exactly_the_expected_spans(check, source, target, expected):
    assert describe_finding_spans(check, source, target) == expected


@pytest.mark.parametrize(
    ("language", "source", "target"),
    [
        ("fr", "Really: 1,234.5?", "Vraiment\u00a0: 1\u202f234,5 ?"),
        ("de-CH", "It costs 1,234.50.", "Es kostet 1'234.50."),
        ("ar", "Is it 25.5?", "هل هو ٢٥٫٥؟"),
        ("hi", "It is 1,234,567.", "यह 12,34,567 है।"),
        ("tr", "Up 50%.", "%50 arttı."),
        ("el", "Why?", "Γιατί;"),
        ("ja", "Delete 3 items (all)? ", "３件（すべて）を削除しますか。"),
        ("zh", "March 25.", "3月25日。"),
        ("th", "Done.", "เสร็จแล้ว"),
    ],
)
def test_locale_conventions_produce_no_findings(language, source, target):
    checked_segment = make_segment(source, target, LanguagePair("en", language))
    default_checks = {check.name for check in CheckSettings().checks}
    assert [f.message for f in get_findings(None, checked_segment) if f.check in default_checks] == []


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("{3}{2>b<2} {1>a<1}", []),
        ("{1>a {2>b<2}<1}{3}", []),
        ("a {2>b<2}{3}", [("Tags {1> and <1} are missing.", "warning")]),
        ("{1>a<1} {2>b<2}", [("Tag {3} is missing.", "warning")]),
        ("{1>a {2>b<2}{3}", [("Tag <1} is missing.", "error")]),
        ("<1}a{1> {2>b<2}{3}", [("Tag <1} stands before its opening tag.", "error")]),
        ("{1>a {2>b<1}<2}{3}", [("Tag <1} crosses the pair 2.", "error")]),
        ("{1>a<1} {2>b<2}{3}{3}", [("Tag {3} is there twice.", "error")]),
        ("{1>a<1} {2>b<2}{3}{4}", [("Tag {4} is not in the source.", "error")]),
        ("{1><1}a {2>b<2}{3}", [("Tag {1> encloses no text.", "warning")]),
    ],
)
def test_invalid_tag_structure_is_error_and_omitted_tag_is_warning(target, expected):
    violations = find_tag_violations(TaggedText.parse("{1>a<1} {2>b<2}{3}"), TaggedText.parse(target))
    assert [(violation.message, violation.severity) for violation in violations] == expected


def test_tags_and_overlaps_from_original_file_are_not_violations():
    imported_target = TaggedText.parse("a{7}")
    assert find_tag_violations(TaggedText.of("b"), imported_target, imported=imported_target) == []
    assert find_tag_violations(*map(TaggedText.parse, ["{1>a{2>b<1}c<2}{3}", "{3}{1>a{2>b<1}c<2}"])) == []


def test_length_check_counts_characters_and_marks_excess():
    (finding,) = get_findings("length", make_segment("Go", "{1>Weiter<1}", remarks=Remarks(max_length=4)))
    assert (finding.start, finding.end, finding.severity) == (5, 7, Severity.ERROR)
    assert not get_findings("length", make_segment("Go", "{1>Weiter<1}", remarks=Remarks(max_length=6)))


@pytest.mark.parametrize(
    ("match", "fields", "is_reported"),
    [
        (87, {}, True),
        (100, {}, False),
        (87, {"edited": True}, False),
        (87, {"status": Status.DRAFT}, False),
        (87, {"imported": TaggedText.of("Los")}, False),
    ],
)
def test_unedited_fuzzy_match_confirmed_locally_is_reported(match, fields, is_reported):
    checked_segment = make_segment("Go", "Los", provenance=Provenance(Origin.TM, match), **fields)
    assert bool(get_findings("unedited-fuzzy", checked_segment)) is is_reported


def test_empty_target_produces_only_empty_finding():
    assert [f.check for f in get_findings(None, make_segment("{1>Open<1} 25 files."))] == ["empty"]


@pytest.fixture(scope="module")
def speller(tmp_path_factory):
    return Dictionary(write_dictionary(tmp_path_factory.mktemp("dictionary")))


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("Die „Dateein“ öffnen.", ["t:Dateein"]),
        ("{1>D<1}atei {2>öffnnen<2}", ["t:öffnnen"]),
        ("Datei-Nmae, DAtei", ["t:Nmae", "t:DAtei"]),
        ("&Dtaei Da&tei", ["t:&Dtaei"]),
        ("Dateiname Fensterdateinamen Dateiiname", ["t:Dateiiname"]),
        ("Datei bzw. E-Mail, geht’s? o\u0308ffnen", []),
        ("Zorblax Zorblaxs", []),
        ("USB iPhone x86 %(count)s /usr/bni a@b.example --frob", []),
    ],
)
def test_spelling_marks_words_but_not_names_and_code(speller, target, expected):
    assert describe_finding_spans("spelling", "Ask Zorblax", target, speller=speller) == expected


def test_dictionary_selection_matches_region_or_falls_back_if_region_is_unspecified():
    dictionaries = {tag: tag for tag in ("de-AT", "de-DE", "en-AU", "en-US", "fr")}
    selected_tags = [select_dictionary(tag, dictionaries) for tag in ("de", "de-AT", "en", "fr-CA", "en-GB")]
    assert selected_tags == ["de-DE", "de-AT", "en-US", "fr", None]


FRAGMENTS = "{1> <1} {2} %s %1$d {a} 1,500 ٣ ² 0 . .. , ( ) & _ - ' file Akte İ ß 文 😀 www.a @ <b>"
TEXTS = st.lists(st.sampled_from([*FRAGMENTS.split(), " ", "\n", "\u00a0"]), max_size=12).map("".join)


@given(TEXTS, TEXTS)
def test_finding_offsets_are_within_text_bounds(speller, source, target):
    checked_segment = make_segment(source, target)
    for finding in get_findings(None, checked_segment, speller):
        text = checked_segment.source if finding.side is Side.SOURCE else checked_segment.target
        assert 0 <= finding.start <= finding.end <= len(text)
