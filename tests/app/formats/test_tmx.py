import pytest

from tests.app.formats.bilingual import (
    EN_DE,
    NO_LANGUAGES,
    build_tmx,
    read_passages,
    read_sources,
    read_targets,
    translate_file,
)
from tm.errors import LanguagesNeededError
from tm.records.segment import Note, Origin, Status
from tm.text.languages import LanguagePair

TRILINGUAL_TMX = build_tmx({"en": "a", "de": "b", "fr": "c"}, {"en": "d", "fr": "e"}, source="*all*")


def test_revising_a_unit_changes_only_its_target_segment():
    format_bold = '<bpt i="1" x="1">&lt;b&gt;</bpt>{}<ept i="1">&lt;/b&gt;</ept>'.format
    data = build_tmx({"de": format_bold("alt"), "EN-us": format_bold("old")}, {"en-US": "a", "de": "b"})
    first, _ = read_passages(data)
    assert (str(first.source), str(first.languages)) == ("{1>old<1}", "en-US → de")
    assert first.status is Status.DRAFT
    assert translate_file(data, "{1>neu<1}", "b") == data.replace("alt", "neu")


@pytest.mark.parametrize(
    ("languages", "message"),
    [(NO_LANGUAGES, "en, de, fr, so say which of them is the source"), (LanguagePair("en", ""), "target")],
)
def test_multilingual_file_requires_source_and_target_languages(languages, message):
    with pytest.raises(LanguagesNeededError, match=message):
        read_passages(TRILINGUAL_TMX, languages)


def test_missing_target_variant_is_added():
    assert read_targets(TRILINGUAL_TMX, EN_DE) == ["b", ""]
    new_variant = '<seg>e</seg></tuv><tuv xml:lang="de"><seg>f</seg></tuv>'
    assert translate_file(TRILINGUAL_TMX, None, "f", languages=EN_DE) == TRILINGUAL_TMX.replace(
        "<seg>e</seg></tuv>", new_variant
    )


def test_target_language_alone_selects_the_reverse_direction():
    assert read_sources(build_tmx({"en": "a", "de": "b"}), LanguagePair("", "en")) == ["b"]


def test_variant_of_another_region_is_not_overwritten():
    data, languages = build_tmx({"en": "a", "pt-PT": "b"}), LanguagePair("en", "pt-BR")
    result = translate_file(data, "c", languages=languages)
    assert read_targets(result, languages) == ["c"]
    assert read_targets(result, LanguagePair("en", "pt-PT")) == ["b"]


def test_mt_units_have_mt_origin_and_comments_become_notes():
    data = build_tmx({"en": "a", "de": "b"}).replace("<tu>", '<tu creationid="MT!">')
    (passage,) = read_passages(translate_file(data, "b", comments=(Note("Check"),)))
    assert (passage.provenance.origin, passage.remarks.notes) == (Origin.MT, (Note("Check"),))
