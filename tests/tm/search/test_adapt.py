import pytest

from tests.tm.search.memories import EN_DE, parse_text
from tm.search.adapt import adapt_target
from tm.text.languages import LanguagePair
from tm.text.tagged import Code, CodeKind, TaggedText


@pytest.mark.parametrize(
    ("query", "source", "target", "expected"),
    [
        ("Copy 7 files", "Copy 3 files", "3 Dateien kopieren", "7 Dateien kopieren"),
        ("Page 2 of 1", "Page 1 of 2", "Von 2 Seite 1", "Von 1 Seite 2"),
        ("Take 3 of 13", "Take 1 of 13", "1 von 13", "3 von 13"),
        ("It costs 2,500.75", "It costs 1,000.5", "Es kostet 1.000,5", "Es kostet 2.500,75"),
        ("It weighs 1,200.5", "It weighs 2.5", "Es wiegt 2,5", "Es wiegt 1.200,5"),
        ("Room 45", "Room 12", "الغرفة ١٢", "الغرفة ٤٥"),
        ("Hello {name}", "Hello %s", "Hallo %s", "Hallo {name}"),
        ("Add 5 and then 5", "Add 2 and then 2", "2 und dann 2", "5 und dann 5"),
        # Ambiguous, so the target is unchanged:
        ("From 4 to 5", "From 2 to 2", "Von 2 bis 2", "Von 2 bis 2"),
        ("From 2 to 5", "From 2 to 2", "Von 2 bis 2", "Von 2 bis 2"),
        ("Wait 4 days", "Wait 3 days", "Drei Tage warten", "Drei Tage warten"),
        ("Wait 4 days", "Wait 3 days", "3 Tage, 3 Nächte", "3 Tage, 3 Nächte"),
        ("Use 4 or 5 screws", "Use 3 screws", "3 Schrauben", "3 Schrauben"),
        ("Use 2 or 3 screws", "Use 3 screws", "3 Schrauben", "3 Schrauben"),
        ("At 6 pm", "At 5 pm", "Um 17 Uhr", "Um 17 Uhr"),
        ("Play mp3 4", "Play mp3 3", "mp3 3 spielen", "mp3 4 spielen"),
        # Tags:
        ("{5>a<5} {6>b<6}", "{1>a<1} {2>b<2}", "{2>B<2} {1>A<1}", "{6>B<6} {5>A<5}"),
        ("a b", "{1>a<1} b", "B {1>A<1}", "B A"),
        ("a {3}b", "{1>a<1} {2}b", "{2}B {1>A<1}", "{3}B A"),
        ("a {1}b", "a {1}b", "A {1}B{2}", "A {1}B"),
        ("{1>a b<1}{2}", "a b", "A B", "{1>A B<1}{2}"),
        ("{1>a<1} b", "a b", "A B", "A B"),
    ],
)
def test_numbers_placeholders_and_tags_are_adapted(query, source, target, expected):
    assert str(adapt_target(parse_text(query), parse_text(source), parse_text(target), EN_DE)) == expected


@pytest.mark.parametrize(
    ("pair", "query", "source", "target", "expected"),
    [
        ("en de", "Add 1,500 ml", "Add 500 ml", "500 ml zugeben", "1.500 ml zugeben"),
        ("en de", "Add 2.5 l", "Add 5 l", "5 l zugeben", "2,5 l zugeben"),
        ("en de", "Pay USD 2.50", "Pay USD 5", "5 USD zahlen", "2,50 USD zahlen"),
        ("en fr", "Add 1,500.5 ml", "Add 5 ml", "Ajouter 5 ml", "Ajouter 1\u00a0500,5 ml"),
        ("en fr", "Add 1,500.5 ml", "Add 0.5 ml", "Ajouter 0,5 ml", "Ajouter 1\u00a0500,5 ml"),
        ("de en", "1.500,5 ml zugeben", "5 ml zugeben", "Add 5 ml", "Add 1,500.5 ml"),
        # Not quantities, or the translator or target locale uses the source notation:
        ("en de", "See section 2.5", "See section 2", "Siehe Abschnitt 2", "Siehe Abschnitt 2.5"),
        ("en de", "Get Android 2.5", "Get Android 2", "Android 2 holen", "Android 2.5 holen"),
        ("en de", "Use 1.2.3", "Use 1", "1 verwenden", "1.2.3 verwenden"),
        ("en de", "Add 2.5 l", "Add 1.5 l", "1.5 l zugeben", "2.5 l zugeben"),
        ("en de-CH", "Add 2.5 l", "Add 5 l", "5 l zugeben", "2.5 l zugeben"),
        ("en ja", "Add 1,500 ml", "Add 5 ml", "5 ml を加える", "1,500 ml を加える"),
    ],
)
def test_new_number_separator_follows_the_target_locale(pair, query, source, target, expected):
    languages = LanguagePair(*pair.split())
    assert str(adapt_target(parse_text(query), parse_text(source), parse_text(target), languages)) == expected


def test_query_codes_are_matched_by_data_when_structures_differ():
    def make_code(number, data, markup=""):
        return Code(CodeKind.STANDALONE, number, data=data, markup=markup)

    query = TaggedText.of("a", make_code(1, "<br>", "new"), "b")
    source = TaggedText.of("a", make_code(1, "<img>"), make_code(2, "<br>"), "b")
    target = TaggedText.of(make_code(1, "<img>"), "A", make_code(2, "<br>"), "B")
    assert adapt_target(query, source, target, EN_DE) == TaggedText.of("A", make_code(1, "<br>", "new"), "B")
