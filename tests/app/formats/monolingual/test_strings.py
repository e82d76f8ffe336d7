"""Resource files of software strings: JSON plurals, YAML, properties, .resx and Apple's formats."""

import json
import plistlib

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.app.formats.samples import SAMPLES
from tests.app.formats.translation_helpers import FORMATS, list_notes, read_passages, read_sources, translate_file
from tm.errors import InputError
from tm.records.project import ReadOptions
from tm.records.segment import Status
from tm.text.languages import LanguagePair
from tm.text.tagged import TaggedText

DAYS = '{\n  "day_one": "A day",\n  "day_other": "{{count}} days",\n  "end": "End"\n}\n'
TEXTS = st.text(" ab\n\t\"'\\#:=;,[]{}&*!|>-%/ü😀1", min_size=1, max_size=12).filter(
    lambda text: text.strip() and "{1" not in text and "1}" not in text
)


def list_forms(name, data, language):
    return [passage.remarks.plural and passage.remarks.plural.name for passage in read_passages(name, data, language)]


def test_i18next_gains_the_keys_of_the_target_language():
    assert list_forms("json", DAYS, "ru") == ["one", "few", "many", "other", None]
    assert translate_file("json", DAYS, "1", "2", None, "4", language="ru") == (
        '{\n  "day_one": "1",\n  "day_few": "2",\n  "day_many": "{{count}} days",\n  "day_other": "4",\n'
        '  "end": "End"\n}\n'
    )


@pytest.mark.parametrize("keys", [["zero", "one", "other"], ["other", "zero", "one"]])
def test_i18next_loses_unused_keys_except_zero(keys):
    data = json.dumps({"a": {f"day_{key}": "{{count}}" for key in keys}})
    assert json.loads(translate_file("json", data, "日", "日", language="ja")) == {
        "a": {"day_zero": "日", "day_other": "日"}
    }


def test_i18next_ordinals_follow_the_ordinal_categories():
    data = json.dumps({f"rank_ordinal_{key}": "{{count}}." for key in ("one", "two", "few", "other")})
    assert list(json.loads(translate_file("json", data, "a", "b", language="it"))) == [
        "rank_ordinal_many",
        "rank_ordinal_other",
    ]


@pytest.mark.parametrize("keys", [["kind_other"], ["step_one", "step_two", "step_other"], ["red", "other"]])
def test_keys_that_only_look_like_a_plural_are_left_alone(keys):
    assert list_forms("json", json.dumps(dict.fromkeys(keys, "Text")), "pl") == [None] * len(keys)


def test_reader_version_1_numbers_json_strings_and_adds_none():
    passages = FORMATS["json"].with_options(ReadOptions(reader_version=1)).read(DAYS.encode(), LanguagePair("en", "pl"))
    assert [passage.key for passage in passages] == ["1", "2", "3"]


def test_arb_names_the_target_language():
    output = translate_file("json", '{"@@locale": "en", "a": "Open"}', "Abrir", language="pt-BR")
    assert output == '{"@@locale": "pt_BR", "a": "Abrir"}'


def test_android_plural_knows_the_placeholders_of_its_other_form():
    data = (
        '<resources xmlns:x="urn:oasis:names:tc:xliff:document:1.2"><plurals name="a"><item quantity="one">A day</item>'
        '<item quantity="other"><x:g>%d</x:g> days</item></plurals></resources>'
    )
    form = read_passages("android", data, "ru")[0].remarks.plural
    assert (form.name, form.implies_count, form.plural) == ("one", False, "%d days")


def test_yaml_keeps_comments_anchors_and_styles_and_renames_its_locale():
    data = (
        "en:\n  # A verb\n  a: &a Open  # Short\n  b: *a\n  c: 'It''s'\n  d: [Yes, 3, true, ~]\n"
        "  e: >-\n    One\n    line\n\n  f: |\n    Two\n    lines\n  g: !ruby/regexp /x/\n  h: [:day, :month]\n"
    )
    passages = read_passages("yaml", data)
    assert [str(passage.source) for passage in passages] == ["Open", "It's", "Yes", "One line", "Two\nlines"]
    assert list_notes(passages[0]) == ["a", "A verb"]
    assert translate_file("yaml", data, "Åpne: nå", "Det's", "Ja, takk", "En\nto", "Tre\nfire", language="no") == (
        '"no":\n  # A verb\n  a: &a "Åpne: nå"  # Short\n  b: *a\n'
        "  c: 'Det''s'\n  d: [\"Ja, takk\", 3, true, ~]\n"
        "  e: >-\n    En\n\n    to\n\n  f: |\n    Tre\n    fire\n  g: !ruby/regexp /x/\n  h: [:day, :month]\n"
    )


@pytest.mark.parametrize("data", ["a:\n  one: A day\n  other: Days\n", "a: {one: A day, other: Days}"])
def test_yaml_plural_gains_the_categories_of_the_target_language(data):
    output = translate_file("yaml", data, "b", "c", "d", "e", language="pl")
    assert yaml.safe_load(output) == {"a": {"one": "b", "few": "c", "many": "d", "other": "e"}}


@settings(max_examples=60, derandomize=True, deadline=None)
@given(TEXTS)
def test_any_target_reads_back_from_every_yaml_style(text):
    data = "- ü😀\n- 'b'\n- \"c\"\n- [d]\n- |-\n  e\n- >2-\n   f\n  g\n- end"
    values = yaml.safe_load(translate_file("yaml", data, *[text] * 6))
    assert values[:5] == [text, text, text, [text], text.strip()]
    assert (values[5].split(), values[6]) == (text.split(), "end")


@pytest.mark.parametrize("name", ["properties", "apple-strings", "resx", "stringsdict"])
@settings(max_examples=25, derandomize=True, deadline=None)
@given(text=TEXTS)
def test_any_target_reads_back(name, text):
    assert read_sources(name, translate_file(name, SAMPLES[name], text, text)) == [text, text]


def test_properties_keep_keys_and_stay_ascii():
    data = "! A note\r\nsome\\ key:Two \\\r\n   lines\\\\\r\nb   Tab\\there\r\n"
    assert [(str(p.source), list_notes(p)) for p in read_passages("properties", data)] == [
        ("Two lines\\", ["some key", "A note"]),
        ("Tab\there", ["b"]),
    ]
    output = translate_file("properties", data, " ü\n😀", "= x")
    assert output == "! A note\r\nsome\\ key:\\ \\u00FC\\n\\uD83D\\uDE00\r\nb   \\= x\r\n"
    assert translate_file("properties", "a=Größe", "Taille é") == "a=Taille é"


def test_resx_skips_designer_data_and_locked_strings():
    names = ("&gt;&gt;ok.Name", "ok.ImageKey", "ok.Text")
    data = "".join(f'<data name="{name}"><value>OK</value></data>' for name in names)
    data = f'<root>{data}<data name="a"><value>Brand</value><comment>{{Locked}}</comment></data></root>'
    assert [list_notes(passage) for passage in read_passages("resx", data)] == [["ok.Text"]]
    assert '"ok.Text" xml:space="preserve"><value>A &amp; B </value>' in translate_file("resx", data, "A & B ")


def test_apple_strings_keep_their_encoding_and_comments():
    data = '/* A verb */\n"a" = "Say \\"%@\\"";\n'
    assert list_notes(read_passages("apple-strings", data)[0]) == ["a", "A verb"]
    output = translate_file("apple-strings", data.encode("utf-16"), 'Sag "%@"')
    assert output == data.replace("Say", "Sag").encode("utf-16")


def test_stringsdict_gains_the_categories_of_the_target_language():
    output = translate_file("stringsdict", SAMPLES["stringsdict"], "a", "b", "c", "d", language="pl")
    forms = plistlib.loads(output.encode(), fmt=plistlib.FMT_XML)["a"]["n"]
    assert [forms[category] for category in ("one", "few", "many", "other")] == ["a", "b", "c", "d"]


def test_string_catalog_gains_the_target_language_in_the_layout_of_xcode():
    def build_localization(state, **forms):
        cases = {name: {"stringUnit": {"state": state, "value": text}} for name, text in sorted(forms.items())}
        substitution = {"argNum": 1, "formatSpecifier": "d", "variations": {"plural": cases}}
        return {"stringUnit": {"state": state, "value": "%#@n@"}, "substitutions": {"n": substitution}}

    def format_catalog(**localizations):
        content = {"sourceLanguage": "en", "strings": {"days": {"localizations": localizations}}, "version": "1.0"}
        return json.dumps(content, indent=2, separators=(",", " : "))

    english = build_localization("translated", one="A day", other="%arg days")
    czech = build_localization("needs_review", one="a", few="b", many="c", other="d")
    output = translate_file(
        "xcstrings", format_catalog(en=english), "%#@n@", *"abcd", language="cs", status=Status.DRAFT
    )
    assert output == format_catalog(cs=czech, en=english)


def test_string_catalog_plural_without_an_other_form_offers_the_forms_that_it_has():
    english = {"variations": {"plural": {"one": {"stringUnit": {"value": "A day"}}}}}
    data = json.dumps({"sourceLanguage": "en", "strings": {"a": {"localizations": {"en": english}}}})
    assert read_sources("xcstrings", data) == ["A day"]


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("yaml", "a: b\nc: d: e\n", "line 2: the YAML is not valid"),
        ("yaml", "a: &b:c d\n", "line 1: the anchor &b is not followed by a space"),
        ("yaml", "[" * 300, "nested deeper"),
        ("properties", "a=b\nc=C:\\users\n", r"line 2: a \\u escape"),
        ("properties", "a=\\ud83d", "unpaired UTF-16 surrogate"),
        ("apple-strings", '"a" = "b";\n"c" = "d"\n"e" = "f";', "line 2: an entry does not have the form"),
        ("resx", "<resources/>", "not a .NET resource file"),
        ("stringsdict", "<plist><dict><key>a</key></dict></plist>", "does not alternate"),
        ("xcstrings", "[]", "not an Xcode string catalog"),
    ],
)
def test_invalid_file_is_rejected_with_its_cause(name, data, message):
    with pytest.raises(InputError, match=message):
        read_passages(name, data)


@pytest.mark.parametrize("keys", [["day", "day_plural"], ["day_plural", "day"]])
@pytest.mark.parametrize(
    ("language", "expected"),
    [
        ("de", {"day": "one", "day_plural": "other"}),
        ("pl", {"day": "no count", "day_0": "one", "day_1": "few", "day_2": "many"}),
        ("sl", {"day": "no count", "day_0": "other", "day_1": "one", "day_2": "two", "day_3": "few"}),
        ("ja", {"day": "no count", "day_0": "other"}),
    ],
)
def test_i18next_format_3_has_the_keys_of_the_target_language(keys, language, expected):
    data = json.dumps(dict.fromkeys(keys, "{{count}} d"))
    targets = [form or "no count" for form in list_forms("json", data, language)]
    assert json.loads(translate_file("json", data, *targets, language=language)) == expected


def test_plural_suffix_without_a_count_is_an_ordinary_key():
    assert list_forms("json", '{"day": "Day", "day_plural": "Days"}', "pl") == [None, None]


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        ("Open {0}", "L'élément '{0}' d''ici", "L''élément ''{0}'' d''ici"),
        ("It''s '{'", "C'est '{'", "C''est '{'"),
        ("{0,choice,1#a|1<{0} b}", "{0,choice,1#l'a|1<{0} d'b} s'y", "{0,choice,1#l''a|1<{0} d''''b} s''y"),
        ("{0,choice,1<{0} b}", "{0,choice,1<{0} d''''b}", "{0,choice,1<{0} d''''b}"),
        ("Open", "L'ouvrir", "L'ouvrir"),
        ("Don't open {0}", "N'ouvrez pas {0}", "N'ouvrez pas {0}"),
    ],
)
def test_apostrophes_are_doubled_only_for_message_format(source, target, expected):
    format_ = FORMATS["properties"].with_options(ReadOptions())
    assert format_.repair_target(TaggedText.of(source), TaggedText.of(target)).plain == expected


def test_yaml_block_header_can_end_with_a_unicode_line_separator():
    output = translate_file("yaml", "a: >-\u2028  One\n  two\n", "Eins zwei")
    assert read_sources("yaml", output) == ["Eins zwei"]
