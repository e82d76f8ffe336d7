import pytest

from app.terminology.candidates import rank_candidates
from tm.text.languages import LanguagePair


def rank_terms(language, *texts):
    return rank_candidates(enumerate(texts), LanguagePair(language, "xx"), lambda term: False)


def test_inflected_forms_are_merged_and_parts_of_longer_terms_are_excluded():
    candidates = rank_terms(
        "en",
        "Brake pads wear out.",
        "Replace the brake pad in time.",
        "Check the _brake pads and the gasket.",
        "The gasket leaks all the time.",
    )
    assert [(candidate.term, candidate.count) for candidate in candidates] == [
        ("brake pad", 3),
        ("gasket", 2),
        ("time", 2),
    ]
    assert [(p.segment_id, p.start, p.end) for p in candidates[0].locations[:2]] == [(0, 0, 10), (1, 12, 21)]


def test_word_that_also_occurs_outside_its_phrase_is_a_separate_candidate():
    texts = "Clean the air filter.", "Dry the air filter.", "Tap the filter.", "Turn the filter."
    assert [(c.term, c.count) for c in rank_terms("en", *texts)] == [("air filter", 2), ("filter", 4)]


def test_duplicate_segments_produce_no_candidates():
    assert rank_terms("en", *["Replace the brake pad."] * 5) == []


def test_placeholders_are_not_candidates():
    assert [c.term for c in rank_terms("en", "Open {name} in the editor", "Close {name} now")] == []
    assert [c.term for c in rank_terms("fr", "Ouvrir {name}", "Fermer {name}")] == []


@pytest.mark.parametrize(
    ("language", "texts", "term"),
    [
        ("de", ["Prüfen Sie die hintere Bremse.", "Die hintere Bremse ist heiß."], "hintere Bremse"),
        ("fr", ["Ouvrez la pompe à eau.", "Les pompes à eau fuient."], "pompe à eau"),
        ("es", ["Abra la bomba de agua.", "La bomba de agua gotea."], "bomba de agua"),
        ("ja", ["電源ボタンを押す。", "電源ボタンが光る。"], "電源ボタン"),
        ("zh", ["按下电源按钮。", "电源按钮会闪烁。"], "电源按钮"),
    ],
)
def test_candidates_are_found_in_other_languages_without_pos_tagger(language, texts, term):
    assert [candidate.term for candidate in rank_terms(language, *texts)] == [term]
