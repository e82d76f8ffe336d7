from app.rules.effect import Effect, Retranslation
from app.rules.learning import DEFAULT_THRESHOLDS, Correction, learn_rules
from tests.benchmarks.rules import cross_validate, read_post_edits
from tests.conftest import SHARED, needs_shared
from tm.records.rule import Rule
from tm.text.tagged import TaggedText

NOUNS = ["Haus", "Boot", "Rad", "Zelt", "Dach", "Tor"]


def learn_proposals(*rows):
    corrections = [Correction(*map(TaggedText.parse, row)) for row in rows]
    return learn_rules(corrections, Rule("", "", ""))


def make_layer_rows(row_count):
    return [(f"{n} layer", f"{n} hat Schicht", f"{n} hat Ebene") for n in NOUNS[:row_count]]


def test_source_word_that_predicts_correction_becomes_rule_condition():
    shift_rows = [(f"{n} shift", f"{n} hat Schicht", f"{n} hat Schicht") for n in NOUNS]
    (proposal,) = learn_proposals(*make_layer_rows(4), *shift_rows)
    assert proposal.rule == Rule("Schicht → Ebene (source: layer)", "Schicht", "Ebene", condition="layer")
    # "Schicht" and "Ebene" share no letter, so each correction takes seven keystrokes.
    assert (proposal.support_count, proposal.contradiction_count, proposal.saved_edits) == (4, 0, 28)
    assert proposal.term == ("layer", "Ebene")


def test_counter_example_is_counted_and_reduces_saved_keystrokes():
    (proposal,) = learn_proposals(*make_layer_rows(6), ("Oil layer", "Öl hat Schicht", "Öl hat Schicht"))
    assert (proposal.support_count, proposal.contradiction_count, proposal.saved_edits) == (6, 1, 35)
    assert [example.source.plain for example in proposal.counter_examples] == ["Oil layer"]


def test_no_rule_is_proposed_for_rare_duplicate_or_inconsistent_corrections():
    unedited_rows = [(f"{n} layer", f"{n} hat Schicht", f"{n} hat Schicht") for n in ("Öl", "Eis")]
    assert (
        learn_proposals(*make_layer_rows(2))
        == learn_proposals(*make_layer_rows(1) * 9)
        == learn_proposals(*make_layer_rows(4), *unedited_rows)
        == []
    )


def test_no_rule_is_proposed_for_numbers_or_placeholders():
    assert learn_proposals(*((n, f"{n} 5", f"{n} 6") for n in NOUNS)) == []
    assert learn_proposals(*((n, f"{n} %s", f"{n} %d") for n in NOUNS)) == []


def test_no_replacement_is_proposed_for_reordered_words():
    rows = [(f"Make {n}", f"Baue das {n} nun da", f"Bitte das {n} nun da baue") for n in NOUNS]
    assert "Baue" not in [proposal.rule.pattern for proposal in learn_proposals(*rows)]


def test_opening_and_closing_quotation_marks_get_separate_rules():
    proposals = learn_proposals(*((n, f'{n} "{n}" {n}', f"{n} „{n}“ {n}") for n in NOUNS))
    assert {proposal.rule.name for proposal in proposals} == {'" → „ in front of a word', '" → “ behind a word'}


def test_rule_is_learnt_across_formatting_tags():
    rows = [("battery", f"{n} die {{1>Akku<1}}", f"{n} der {{1>Akku<1}}") for n in NOUNS]
    (proposal,) = learn_proposals(*rows, *(("battery", f"die {n}", f"die {n}") for n in NOUNS))
    assert (proposal.rule.pattern, proposal.rule.replacement) == ("die Akku", "der Akku")


@needs_shared
def test_rules_from_real_post_edits_improve_four_times_as_many_segments_as_they_degrade():
    datasets = read_post_edits(SHARED / "data/research/hter/mlqe-pe")
    effect = Effect.from_retranslations(
        [row for _, corrections in datasets for row in cross_validate(corrections, DEFAULT_THRESHOLDS, False)[1]]
    )
    assert effect.better >= max(4 * effect.worse, 100)


def test_effect_measures_match_published_systran_values():
    """63% affected and 79% improved give 50% overall, in SYSTRAN's evaluation of 1977."""
    effect = Effect(10_000, 6300, 4977, 630, 693, None, None)
    assert [round(x, 3) for x in (effect.affected, effect.improved, effect.overall)] == [0.63, 0.79, 0.498]
    assert round(effect.net, 4) == 0.4347
    assert round(Effect(7000, 7000, 3500, 0, 3500, None, None).margin / 2, 5) == 0.00598


def test_change_without_confirmed_translation_is_not_rated():
    old, new = TaggedText.of("a b c d"), TaggedText.of("a b c e")
    unrated_change = Retranslation.from_texts(old, old, new, None)
    assert Effect.from_retranslations([unrated_change]).overall is None
    effect = Effect.from_retranslations([unrated_change, Retranslation.from_texts(old, old, new, new)])
    assert (effect.affected, effect.improved, effect.ter_without, effect.ter_with) == (1, 1, 0.25, 0)
