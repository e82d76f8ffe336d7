from dataclasses import replace

import pytest

from app.editing.autocorrect import AutoCorrectSettings, Replacement, find_correction
from app.ui.editing.quotation_marks import get_quotation_marks
from tm.records.segment import Anchor, Segment
from tm.text.languages import LanguagePair
from tm.text.tagged import TaggedText

USER_ENTRIES = Replacement("teh", "the", "en"), Replacement('"', "«»", "de-CH")
SETTINGS = AutoCorrectSettings(replacements=AutoCorrectSettings().replacements + USER_ENTRIES)


def type_with_autocorrect(keys, language, source="Text", settings=SETTINGS, label=""):
    segment = Segment(1, 1, Anchor("", 0), LanguagePair("it", language), TaggedText.of(source))
    marks = get_quotation_marks(language), get_quotation_marks(language, True)
    for part in TaggedText.parse(keys).map_codes(lambda code: replace(code, label=label)):
        segment = replace(segment, target=segment.target + TaggedText.of(part))
        if isinstance(part, str) and (edit := find_correction(segment, len(segment.target), settings, *marks)):
            assert edit.can_apply(segment.target)
            segment = replace(segment, target=edit.apply(segment.target))
    return str(segment.target)


@pytest.mark.parametrize(
    ("language", "keys", "expected"),
    [
        ("de", 'Er sagt "ja" und ("nein").', "Er sagt „ja“ und („nein“)."),
        ("de-CH", '"ja"', "«ja»"),
        ("pl", '"tak"', "„tak”"),
        ("de", "\"Ein 'geht's' hier\"", "„Ein ‚geht’s‘ hier“"),
        ("de", 'Auf "{1>%s<1}" und {2>"b"<2}', "Auf „{1>%s<1}“ und {2>„b“<2}"),
        ("de", '"a_b" ist gut', "„a_b“ ist gut"),
        ("en", "It's 'Tom's' and the boys' \"turn\"", "It’s ‘Tom’s’ and the boys’ “turn”"),
        ("fr", 'L\'option "Oui" ou " Non "', "L’option «\xa0Oui\xa0» ou «\xa0Non\xa0»"),
        ("sv", '"a" och "b"', "”a” och ”b”"),
        ("ja", 'これは"本"です', "これは「本」です"),
        ("nl", "Om 's avonds", "Om 's avonds"),
        ("he", 'צה"ל', 'צה"ל'),
        ("en", "Wait... then -- teh end. Teh, steh ", "Wait… then – the end. The, steh "),
        ("de", "Ich teh ", "Ich teh "),
    ],
)
def test_typing_is_corrected_for_the_target_language(language, keys, expected):
    assert type_with_autocorrect(keys, language) == expected


@pytest.mark.parametrize(
    "keys",
    [
        'Ein <a href="x" title="y z">',
        'Setze name="a b" ein',
        'Setze x = "a" ein',
        'Rufe print("a") oder d["k"] auf',
        "Nutze `echo \"a\" -- 'b'` hier",
        'Sende {"a": "b"}',
        'Mit git commit -m "a" oder --name "b"',
        "Ein 27\" Monitor, 1'000 Stück",
        'Pfad C:\\a\\"b" und ../... ',
        "Trennlinie --- ",
    ],
)
def test_code_like_text_is_not_corrected(keys):
    assert type_with_autocorrect(keys, "de") == keys


def test_text_in_code_tags_or_copied_from_the_source_is_not_corrected():
    assert type_with_autocorrect('{1>say "a"<1} "b"', "de", label="code") == '{1>say "a"<1} „b“'
    assert type_with_autocorrect('echo "a"', "de", source='echo "a"') == 'echo "a"'
    assert type_with_autocorrect("Mit git log -- a", "de", source="Use git log -- a") == "Mit git log -- a"


def test_nothing_is_corrected_when_switched_off():
    assert type_with_autocorrect('"a" -- ', "de", settings=AutoCorrectSettings(False, False)) == '"a" -- '
