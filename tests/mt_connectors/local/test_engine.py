"""The engine's guarantees must hold for any model output, so these stubs return bad output."""

import re
from collections import Counter
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.nlp.sentences import find_sentence_spans
from mt_connectors import tags
from mt_connectors.local.engine import NeuralEngine
from mt_connectors.local.install import install_model
from mt_connectors.local.model_store import Model, ModelCard, ModelKind
from mt_connectors.protocol import EngineError, Example, Failure, Request, TermHint
from tests.mt_connectors.local import models
from tm.text.languages import LanguagePair
from tm.text.tagged import TaggedText

T = TaggedText.parse
EN_DE = LanguagePair("en", "de")


class StubDecoder:
    """A decoder that supports only ASCII and returns `respond(source)` for each input."""

    source = SimpleNamespace(supports_character=str.isascii)

    def __init__(self, respond):
        self.respond, self.inputs = respond, []

    def translate(self, jobs, route, strict=False, is_greedy=False):
        self.inputs += jobs
        return [self.respond(source) for source, _ in jobs]

    def align(self, pairs, route):
        return [tags.align_proportionally(*pair) for pair in pairs]


def run_engine(source, respond=str.upper, **fields):
    decoder = StubDecoder(respond)
    model = Model("scripted", Path(), ModelCard(ModelKind.OPUS_MT, {"en": ()}, {"de": ()}), "")
    engine = NeuralEngine(model, find_sentence_spans, decoder)
    (output,) = engine.translate([Request(T(source), **fields)], EN_DE)
    return output, decoder.inputs


@pytest.mark.parametrize(
    ("source", "target"),
    [
        ("copy %s to {name}", "COPY %s TO {name}"),
        ("see https://example.com/a.html, or <b>ask</b>", "SEE https://example.com/a.html, OR <b>ASK</b>"),
        ("ask Ångström about 日本語 😀", "ASK Ångström ABOUT 日本語 😀"),
        ("set max_size to 5mm", "SET max_size TO 5MM"),
        ("{1} of {2} files", "{1} OF {2} FILES"),
        ("the X1 takes %s", "THE X1 TAKES %s"),
        ("  One.  Two!\n\nThree\tfour ", "  ONE.  TWO!\n\nTHREE\tFOUR "),
        ("one two\nsix ten", "ONE TWO\nSIX TEN"),
        ("one two{1}six ten", "ONE TWO{1}SIX TEN"),
        ("{1>Stop now. Wait<1} a bit.", "{1>STOP NOW. WAIT<1} A BIT."),
    ],
)
def test_non_translatable_text_is_preserved(source, target):
    assert str(run_engine(source)[0].target) == target


@pytest.mark.parametrize("source", ["{1}", "{1><1} {2}", "3.5", " %s: %d ", "→"])
def test_segment_without_words_is_copied_without_calling_the_model(source):
    output, inputs = run_engine(source)
    assert (str(output.target), inputs) == (source, [])


def test_blank_segment_has_no_output():
    assert run_engine(" ") == (None, [])


def test_input_is_split_into_sentences_of_limited_length():
    _, inputs = run_engine("Close the valve. Never open it! " + "And so on, " * 200)
    assert [source for source, _ in inputs[:2]] == ["Close the valve.", "Never open it!"]
    assert max(len(source) for source, _ in inputs) <= 400


def test_omitted_clause_is_translated_separately():
    output, _ = run_engine("Close the valve; never open the cover", lambda s: s.upper().split("; ")[0])
    assert str(output.target) == "CLOSE THE VALVE; NEVER OPEN THE COVER"


def test_term_is_tried_unchanged_then_as_context_then_substituted_then_masked():
    terms = (TermHint("poison", "Gift"),)
    output, inputs = run_engine("a poison b", lambda s: s.replace("Gift", "Geschenk"), terms=terms)
    assert [source for source, _ in inputs] == ["a poison b", "poison; a poison b", "a Gift b", "a Q1 b"]
    assert str(output.target) == "a Gift b"


def test_untranslated_source_term_does_not_count_as_an_inflected_target_term():
    assert str(run_engine("the pump", str, terms=(TermHint("pump", "Pumpe"),))[0].target) == "the Pumpe"


def test_term_may_be_inflected_but_an_untranslated_name_may_not():
    def inflect_terms(source):
        return source.replace("Ventil", "Ventils").replace("Flow", "Flows")

    terms = TermHint("valve", "Ventil"), TermHint("Flow", "Flow")
    assert str(run_engine("the valve of Flow", inflect_terms, terms=terms)[0].target) == "the Ventils of Flow"


@pytest.mark.parametrize("model_output", ["1.024,5", "1 024,5", "1,042.5", "many"])
def test_altered_number_is_corrected(model_output):
    output, _ = run_engine("takes 1,024.5 MB", lambda source: source.replace("1,024.5", model_output))
    assert str(output.target) == "takes 1.024,5 MB"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("add 1,500 ml and 0.125 g", "add 1.500 ml and 0,125 g"),
        ("swap 1,500 and 1.500", "swap 1.500 and 1,500"),
        ("{1>1,500<1}", "{1>1.500<1}"),
        ("add 1.5 kg, 2.5ml and 0.75% for $9.99", "add 1,5 kg, 2,5ml and 0,75% for $9,99"),
        ("wait 1.5-2.5 hours at 3.5 A", "wait 1,5-2,5 hours at 3,5 A"),
        ("version 1.5 makes 2.5 m of v3.5s", "version 1.5 makes 2,5 m of v3.5s"),
        ("12.50", "12,50"),
        ("it costs 12.50, or 0.5 less", "it costs 12,50, or 0,5 less"),
        ("3.25 Using sections 4.05 and 2.10 of Ubuntu 22.04", "3.25 Using sections 4.05 and 2.10 of Ubuntu 22.04"),
        ("see 1.5 A first example", "see 1.5 A first example"),
        ("use 1.5 or 2.10.3 from 10.0.0.1", "use 1.5 or 2.10.3 from 10.0.0.1"),
        ("see https://example.com/1.500/a", "see https://example.com/1.500/a"),
    ],
)
def test_numbers_keep_their_value_in_the_target_notation(source, expected):
    assert str(run_engine(source, lambda text: text)[0].target) == expected


@pytest.mark.parametrize("model_output", ["X1", "x1", "X 1", "Х1"])
def test_mask_token_is_recognised_in_variant_spellings_but_not_inside_a_word(model_output):
    output, _ = run_engine("array 1 of %s", lambda _: f"Matrix 1 von {model_output}")
    assert str(output.target) == "Matrix 1 von %s"


@pytest.mark.parametrize("source", ["{1>key<1} is to be held down", "{1>a key<1} is to be held down"])
def test_no_tag_is_placed_inside_a_term(source):
    output, _ = run_engine(source, lambda _: "Ein/Aus-Taste halten", terms=(TermHint("key", "Ein/Aus-Taste"),))
    assert str(output.target) == "{1>Ein/Aus-Taste<1} halten"


def test_sentence_initial_term_is_capitalised():
    output, _ = run_engine("Valve open.", str, terms=(TermHint("Valve", "vanne"),))
    assert str(output.target) == "Vanne open."


def test_match_is_passed_as_the_target_prefix():
    example = Example("Copy %s now.", "Kopiere %s jetzt.")
    output, inputs = run_engine("Move %s now.", lambda _: "verschiebe X1 jetzt.", example=example)
    assert inputs == [("Copy X1 now; Move X1 now.", "Kopiere X1 jetzt;")]
    assert (str(output.target), output.used_example) == ("Verschiebe %s jetzt.", True)


@pytest.mark.parametrize("continuation", ["", "Jetzt."])
def test_truncated_output_after_the_match_falls_back_to_plain_mt(continuation):
    example = Example("Copy it now.", "Kopiere es jetzt.")
    output, _ = run_engine("Move it now.", lambda s: continuation if ";" in s else s.upper(), example=example)
    assert (str(output.target), output.used_example) == ("MOVE IT NOW.", False)


pieces = st.sampled_from(
    ["word ", "Word", ". ", "\n", "%s ", " 12 ", "語", " pump ", "{1}", " {2} ", "{3>", "<3}", "; "]
)
responders = st.sampled_from(
    [lambda s: "", lambda s: "nonsense", lambda s: f"{s} {s}", lambda s: " ".join(s.split()[::-1])]
)


@given(st.lists(pieces, min_size=1, max_size=12).map("".join).filter(str.strip), responders)
def test_tags_placeholders_numbers_and_terms_survive_any_model_output(source, respond):
    target = run_engine(source, respond, terms=(TermHint("pump", "Pumpe"),))[0].target
    assert tags.has_valid_tags(T(source), target)
    expected = Counter(re.findall("%s|12|語|Pumpe", source.replace("pump", "Pumpe")))
    assert expected <= Counter(re.findall("%s|12|語|Pumpe", target.plain))


def test_generated_opus_mt_model_supports_every_engine_feature(tmp_path):
    model = install_model(str(models.write_opus_model(tmp_path / "opus", is_random=True)), "tiny", checks_output=False)
    engine = NeuralEngine(model, find_sentence_spans)
    request = Request(T("Open the {1>file<1} %s, and wait 12 seconds."), (TermHint("wait", "Hund"),))
    (output,) = engine.translate([request], LanguagePair("en-US", "de-DE"))
    assert list(map(str, output.target.codes)) == ["{1>", "<1}"]
    assert all(token in output.target.plain for token in ("%s", "12", "Hund"))
    assert engine.place_tags(request.source, T("Der Fuchs."), EN_DE).plain == "Der Fuchs."
    assert engine.find_low_confidence_spans(request, T("{1>Der<1} Hund"), EN_DE) == ((1, 4),)
    assert engine.complete(request, EN_DE, "Der Fu")
    with pytest.raises(EngineError, match="translates en → de, not en → fr") as raised:
        engine.translate([request], LanguagePair("en", "fr"))
    assert raised.value.failure is Failure.LANGUAGE
