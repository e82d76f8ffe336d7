import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.rules.engine import RuleEngine, validate_rule
from tm.errors import CaesuraError
from tm.records.rule import MatchPosition, Rule, RuleStage
from tm.text.languages import LanguagePair
from tm.text.tagged import TaggedText

EN_DE = LanguagePair("en-US", "de-DE")


def apply_rule(rule, output, source="", languages=EN_DE, engine="model"):
    texts = TaggedText.parse(source), TaggedText.parse(output)
    return str(RuleEngine([validate_rule(rule)]).rewrite_output(*texts, languages, engine).text)


@pytest.mark.parametrize(
    ("pattern", "replacement", "output", "expected"),
    [
        ("Akku", "Batterie", "Akku, Akkus und ein Akku", "Batterie, Akkus und ein Batterie"),
        ("die Akku", "der Akku", "ist die\u00a0Akku voll", "ist der Akku voll"),
        ("die Akku", "der Akku", "ist die {1>Akku<1} voll", "ist der {1>Akku<1} voll"),
        ("die Akku", "der Akku", "ist die {1} Akku voll", "ist die {1} Akku voll"),
        ("Ein Taste", "Einschalter", "{1>Ein<1} Taste", "{1>Ein<1} Taste"),
        ("Taste", "Taste bitte", "{1>Taste<1}.", "{1>Taste bitte<1}."),
        ("Taste", "die Taste", "Nun {1>Taste<1}", "Nun {1>die Taste<1}"),
        ("Akku", "Akku-Pack", "Akku und Akku-Pack", "Akku-Pack und Akku-Pack"),
        ("电脑", "计算机", "这台电脑很快", "这台计算机很快"),
        ("a.b", r"\1 $", "a.b axb", r"\1 $ axb"),
        ("Bitte", "", "Bitte", "Bitte"),
    ],
)
def test_rule_replaces_whole_words_and_preserves_tag_positions(pattern, replacement, output, expected):
    assert apply_rule(Rule("", pattern, replacement), output) == expected


@given(
    st.lists(st.sampled_from(["a", "b ", " ", "{1>", "<1}", "{2}", "."]), max_size=9),
    st.sampled_from([r"(a) ?(b)", r"(.)(.)", r"()(.*)", r"(\W)()", r"(\b)()"]),
    st.sampled_from([r"\2\1", "", r"x \1\1", r"\U<2>y"]),
)
def test_no_rule_moves_adds_or_drops_a_tag(parts, pattern, replacement):
    output = "".join(parts)
    result = TaggedText.parse(apply_rule(Rule("", pattern, replacement, is_regex=True), output))
    assert result.codes == TaggedText.parse(output).codes
    assert "\ufffc" not in result.plain


def test_condition_matches_whole_source_word_case_insensitively():
    rule = Rule("", "Schicht", "Ebene", condition="layer")
    assert apply_rule(rule, "Schicht", "{1>Layer<1} one") == "Ebene"
    assert apply_rule(rule, "Schicht", "Player one") == "Schicht"


def test_rule_applies_only_to_its_languages_and_engine():
    rule = Rule("", "a", "b", source_language="EN", target_languages=("de_de, fr",), engine="model")
    assert apply_rule(rule, "a") == apply_rule(rule, "a", languages=LanguagePair("en", "fr-CA")) == "b"
    assert apply_rule(rule, "a", languages=LanguagePair("en", "de-CH")) == "a"
    assert apply_rule(rule, "a", languages=LanguagePair("es", "de")) == "a"
    assert apply_rule(rule, "a", engine="other") == "a"


def test_match_position_restricts_rule_to_opening_closing_start_or_end():
    assert apply_rule(Rule("", '"', "„", place=MatchPosition.OPENING), 'Ein ("a") "b".') == 'Ein („a") „b".'
    assert apply_rule(Rule("", '"', "“", place=MatchPosition.CLOSING), 'Ein ("a") "b".') == 'Ein ("a“) "b“.'
    assert apply_rule(Rule("", ".", "。", place=MatchPosition.END), "3.5.") == "3.5。"
    assert apply_rule(Rule("", "a", "b", place=MatchPosition.START), "a a") == "b a"


def test_case_insensitive_rule_preserves_initial_capital():
    assert apply_rule(Rule("", "man", "sie", match_case=False), "Man sagt, man") == "Sie sagt, sie"


def test_rewrite_that_splits_a_term_is_skipped():
    engine = RuleEngine([Rule("r", "Reporting", "Report of", RuleStage.BEFORE)])
    source = TaggedText.of("Reporting Services")
    assert engine.rewrite_source(source, EN_DE, "", ["Reporting Services"]).fired == ()
    assert engine.rewrite_source(source, EN_DE, "").fired == ("r",)


def test_pattern_timeout_is_reported_once_and_other_rules_still_apply(monkeypatch):
    monkeypatch.setattr("tm.text.user_patterns.TIMEOUT_SECONDS", 0.02)
    engine = RuleEngine([Rule("slow", r"(a|aa)+$", "", is_regex=True), Rule("sound", "!", ".")])
    text = TaggedText.of("a" * 80 + "!")
    for _ in range(2):
        assert engine.rewrite_output(text, text, EN_DE, "").fired == ("sound",)
    assert engine.problems == ["The rule “slow” exceeded its time or size limit and was stopped; simplify its pattern."]


def test_rule_that_exceeds_output_length_limit_is_skipped():
    engine = RuleEngine([Rule(str(n), "a", "a" * 1000, is_regex=True) for n in range(3)])
    assert engine.rewrite_output(TaggedText(), TaggedText.of("a"), EN_DE, "").fired == ("0",)
    assert len(engine.problems) == 2


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        (Rule("", " ", "b"), "non-empty pattern"),
        (Rule("", "(a", "b", is_regex=True), "missing \\) at position 2"),
        (Rule("", "a", "b", is_regex=True, condition="["), "faulty"),
        (Rule("", "(a)", r"\2", is_regex=True), "faulty"),
        (Rule("", "(a)", r"\T<word>", is_regex=True), "faulty"),
        (Rule("", "(a)", r"\q", is_regex=True), "faulty"),
        (Rule("", r"\L<words>", "b", is_regex=True), "no table"),
        (Rule("", "((a{999}){999}){999}", "b", is_regex=True), "repeats too much"),
        (Rule("", "a", "\x01"), "control character"),
        (Rule("", "a", "b", target_languages=("German",)), "not a language tag"),
    ],
)
def test_invalid_rule_is_rejected_with_cause(rule, cause):
    with pytest.raises(CaesuraError, match=cause):
        validate_rule(rule)
