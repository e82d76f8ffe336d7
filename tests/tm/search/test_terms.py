import pytest

from tm.records.term import Term, TermEntry, TermStatus
from tm.search.terms import TermIndex, build_term_detector, filter_outermost
from tm.search.terms_forms import UnformattedText
from tm.text.languages import LanguagePair
from tm.text.tagged import TaggedText


def find_hits(entries, text, source="en", target="de"):
    index = TermIndex(LanguagePair(source, target))
    index.set_batch(1, entries)
    return index.find_terms(UnformattedText(TaggedText.parse(text)))


def find_forms(term, text, language="en", keep=False):
    return [h.text for h in find_hits([TermEntry((Term(language, term),), keep=keep)], text, language)]


@pytest.mark.parametrize(
    ("language", "term", "text", "expected"),
    [
        ("en", "file", "Open Files.", "Files"),
        ("en", "copy", "It copied.", "copied"),
        ("en", "stop", "Stopping now", "Stopping"),
        ("en", "settings", "One setting", "setting"),
        ("en", "user name", "the user-names here", "user-names"),
        ("en", "Windows 10", "On Windows 10.", "Windows 10"),
        ("en", "C++", "In C++, not in C.", "C++"),
        ("en", ".NET", "The NET of .NET", ".NET"),
        ("en", "user's guide", "The user’s guide", "user’s guide"),
        ("de", "rotes Haus", "in roten Häusern", "roten Häusern"),
        ("fr", "fichier", "l'ouverture des fichiers", "fichiers"),
        ("ru", "жёсткий диск", "на жёстком диске", "жёстком диске"),
        ("uk", "таблиця", "у таблиці", "таблиці"),
        ("tr", "ışık", "IŞIK yok", "IŞIK"),
        ("ko", "파일", "파일을 엽니다", "파일을"),
        ("zh", "文件", "打开文件夹", "文件"),
        ("ja", "USBメモリー", "このUSBメモリーを", "USBメモリー"),
    ],
)
def test_term_matches_its_inflected_forms(language, term, text, expected):
    assert find_forms(term, text, language) == [expected]


@pytest.mark.parametrize(
    ("language", "term", "text"),
    [
        ("en", "file", "A profile"),
        ("en", "organ", "The organization"),
        ("en", "setting", "Set it"),
        ("en", "IT", "Do it"),
        ("en", "save file", "Save. Files follow"),
        ("en", "save file", "Save{1}file"),
        ("en", "Windows 10", "Windows 11"),
        ("uk", "таблиця", "табір"),
        ("zh", "文件", "中文，件"),
    ],
)
def test_similar_text_does_not_match_a_term(language, term, text):
    assert find_forms(term, text, language) == []


def test_do_not_translate_term_is_case_sensitive():
    assert find_forms("Word", "A word in Word", keep=True) == ["Word"]


def test_term_matches_across_formatting_and_offsets_include_codes():
    (hit,) = find_hits([TermEntry((Term("en", "save as"),))], "😀 {3}{1>S<1}ave {2>as<2} it")
    assert (hit.start, hit.end, hit.text) == (4, 13, "Save as")


def test_longer_terms_precede_nested_terms():
    entries = [TermEntry((Term("en", text),)) for text in ("hard", "disk", "hard disk")]
    hits = find_hits(entries, "A hard disk, a disk")
    assert [hit.term for hit in hits] == ["hard disk", "hard", "disk", "disk"]
    assert [hit.start for hit in filter_outermost(hits)] == [2, 15]


def test_entries_for_one_term_merge_with_the_preferred_target_first():
    file = Term("en", "file")
    entries = [
        TermEntry((file, Term("de", "Akte"), Term("de", "Feile"), Term("fr", "fichier"))),
        TermEntry((file, Term("de", "Akte", TermStatus.FORBIDDEN))),
        TermEntry((file, Term("de-DE", "Datei", TermStatus.PREFERRED))),
    ]
    (hit,) = find_hits(entries, "file", "en-GB")
    assert [target.text for target in hit.targets] == ["Datei", "Feile", "Akte"]
    assert hit.translations == ("Datei", "Feile")


def test_lookup_falls_back_to_another_region_but_not_another_script():
    file, bus = Term("en", "file"), Term("en", "bus")
    entries = [
        TermEntry((file, Term("pt-PT", "ficheiro"), Term("pt-BR", "arquivo"), Term("zh-CN", "文件"))),
        TermEntry((bus, Term("pt-PT", "autocarro"))),
    ]
    hits = find_hits(entries, "file bus", target="pt-BR")
    assert [hit.translations for hit in hits] == [("arquivo",), ("autocarro",)]
    assert find_hits(entries, "file", target="zh-TW")[0].translations == ()


@pytest.mark.parametrize(
    ("language", "term", "text", "expected"),
    [
        ("de", "Datei", "Der Dateiname", True),
        ("de", "Haus", "Zwei Hochhäuser", True),
        ("de", "Datei", "Die Da_tei", True),
        ("de", "Datei", "Die Akte", False),
        ("de", "Ei", "Die Datei", False),
        ("en", "library", "Two libraries", True),
        ("fr", "disque dur", "Les disques durs", True),
        ("zh", "文件", "中文零件", False),
    ],
)
def test_term_usage_is_detected_in_compounds(language, term, text, expected):
    assert build_term_detector(text, language)(term) is expected
