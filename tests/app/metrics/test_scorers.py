import math
import random

import pytest
import sacrebleu

from app.metrics.edit_distance import compute_relative_edit_distance
from app.metrics.gtm import compute_overlap
from app.metrics.registry import COMPARISON_METRICS, create_scorer
from app.metrics.scorers import References
from app.metrics.wer import count_word_errors
from tests.conftest import SHARED, needs_shared

OUTPUT = "Israeli officials responsibility of airport safety"
REFERENCE = "Israeli officials are responsible for airport security"


def generate_noisy_texts(line_count, seed=1, noise=0.25):
    """Return random hypotheses and references; the references depend only on `line_count`."""
    words, reference_rng, rng = [f"w{n}" for n in range(30)], random.Random(0), random.Random(seed)
    references = [reference_rng.choices(words, k=reference_rng.randint(4, 12)) for _ in range(line_count)]
    hypotheses = [
        [rng.choice(words) if rng.random() < noise else w for w in reference[rng.randrange(2) :]]
        for reference in references
    ]
    return list(map(" ".join, hypotheses)), list(map(" ".join, references))


def compute_score(name, hypotheses, *references, **options):
    lines = list(zip(*references, strict=True))
    scorer = create_scorer(name, References(lines, **options))
    return scorer.score_corpus(list(map(scorer.statistics, hypotheses, lines, strict=False)))


def test_wer_per_and_f_measure_match_published_values():
    output, reference = OUTPUT.split(), REFERENCE.split()
    assert [count_word_errors(output[:n], reference).edits for n in range(7)] == [7, 6, 5, 5, 5, 4, 4]
    assert compute_score("wer", [OUTPUT], [REFERENCE]) == pytest.approx(400 / 7)
    assert compute_score("per", [OUTPUT], [REFERENCE]) == pytest.approx(400 / 7)
    word_overlap = compute_overlap(output, reference, exponent=1)
    assert word_overlap.size / word_overlap.hypothesis_words == 0.5
    assert word_overlap.size / word_overlap.reference_words == pytest.approx(3 / 7)
    assert word_overlap.score == pytest.approx(6 / 13)


def test_per_ignores_order_and_counts_extra_words():
    assert compute_score("per", ["d c b a"], ["a b c d"]) == 0
    assert compute_score("per", ["a b c d e f"], ["a b c d"]) == 50


def test_wer_uses_closest_reference():
    assert compute_score("wer", ["a b c d"], ["w x y z"], ["a b c x"]) == 25


def test_gtm_matches_longest_runs_first_and_each_word_once():
    assert compute_score("gtm", [OUTPUT], [REFERENCE]) == pytest.approx(2 * math.hypot(2, 1) / 13)
    assert compute_overlap("abxabcd", "abcdyab").size == pytest.approx(math.hypot(4, 2))
    assert compute_overlap("aaaa", "aa").size == 2
    assert compute_score("gtm", [REFERENCE, "a"], [REFERENCE, "a"]) == 1


def test_nist_agrees_with_nltk():
    hypotheses, references = generate_noisy_texts(60)
    expected = 5.937812946885756  # From corpus_nist in NLTK 3.10.4.
    assert compute_score("nist", hypotheses, references) == pytest.approx(expected)


def test_nist_brevity_penalty_is_half_at_two_thirds_of_reference_length():
    assert compute_score("nist", ["a b"], ["a b c"]) == pytest.approx(math.log2(3) / 2)


def test_meteor_pairs_repeated_words_from_the_end():
    # The hypothesis aligns with "b" and the last "a", in two chunks.
    assert compute_score("meteor", ["a b"], ["a b a"]) == pytest.approx(10 * (2 / 3) / (2 / 3 + 9) * 0.5)


def test_meteor_follows_its_formula_and_matches_stems():
    precision, recall = 3 / 6, 3 / 7
    mean = 10 * precision * recall / (recall + 9 * precision)
    assert compute_score("meteor", [OUTPUT], [REFERENCE]) == pytest.approx(mean * (1 - 0.5 * (2 / 3) ** 3))
    texts = ["Alte Häuser"], ["altes Haus"]
    assert compute_score("meteor", *texts) == 0
    assert compute_score("meteor", *texts, language="de-AT") == pytest.approx(1 - 0.5 / 8)


@pytest.mark.parametrize("name", ["bleu", "chrf", "ter"])
def test_scores_and_signatures_match_sacrebleu(name):
    hypotheses, first_references = generate_noisy_texts(20)
    references = [first_references, generate_noisy_texts(20, seed=2)[0]]
    sacrebleu_metric = getattr(sacrebleu, name.upper())()
    assert compute_score(name, hypotheses, *references) == sacrebleu_metric.corpus_score(hypotheses, references).score
    scorer = create_scorer(name, References(list(zip(*references, strict=True))))
    assert scorer.signature == sacrebleu_metric.get_signature().format()


def test_segment_ter_matches_sacrebleu_with_and_without_shifts():
    rng, sacrebleu_metric, scorer = (random.Random(3), sacrebleu.TER(), create_scorer("ter", References([("a",)])))
    for _ in range(400):
        reference = rng.choices("abcdefgH", k=rng.choice((0, 3, 6, 9, 30)))
        words = list(reference)
        for _ in range(rng.randrange(4)):
            index = rng.randint(0, len(words))
            words[index : index + rng.randrange(3)] = rng.choices("abch", k=rng.randrange(3))
        index = rng.randrange(3)
        texts = " ".join(words[index:] + words[:index]), [" ".join(reference)]
        assert scorer.score_segment(scorer.statistics(*texts)) == sacrebleu_metric.sentence_score(*texts).score


@pytest.mark.parametrize("language", ["zh-CN", "ja", ""])
def test_text_without_spaces_is_scored_by_character(language):
    texts = ["我们明天去北京开会"], ["我们明天去上海开会"]
    assert 30 < compute_score("bleu", *texts, language=language) < 60
    assert compute_score("ter", *texts, language=language) == pytest.approx(200 / 9)
    assert compute_score("wer", *texts, language=language) == pytest.approx(200 / 9)


def test_published_span_has_edit_distance_17_and_ter_75():
    output, post_edit = "de error-administración", "de administración de errores"
    assert compute_score("ter", [output], [post_edit]) == 75
    assert compute_relative_edit_distance(output, post_edit) == 17 / len(post_edit)


@pytest.mark.parametrize(
    ("output", "bleu"),
    [
        ("resultados de los proyectos llevados a cabo por la Comisión Técnica", 91.28),
        ("hallazgos de los proyectos realizados por la Comisión técnica", 58.19),
    ],
)
def test_sentence_bleu_matches_published_values(output, bleu):
    format_sentence = "{} informe describe los principales {} durante el trienio 2008-2010.".format
    reference_phrase = "resultados de los proyectos llevados a cabo por la Comisión Técnica"
    texts = [format_sentence("Este", output)], [format_sentence("El presente", reference_phrase)]
    assert compute_score("bleu", *texts, ignore_case=True) == pytest.approx(bleu, abs=0.005)


@needs_shared
def test_published_outputs_tie_on_bleu_and_word_shift_is_one_edit():
    lines = next((SHARED / "spec" / "sources").glob("000_*")).read_text("utf-8").split("\n")
    texts = [[line.split("\t")[1]] for line in (*lines[762:769], *lines[1671:1673])]
    for ignore_case, expected in ((True, [41.84] * 3), (False, [40.05, 38.18, 40.05])):
        scores = [compute_score("bleu", hypotheses, *texts[:4], ignore_case=ignore_case) for hypotheses in texts[4:7]]
        assert scores == pytest.approx(expected, abs=0.005)
    tokenised_texts = [[" ".join(References([]).split_words(text))] for (text,) in texts[7:]]
    assert compute_score("ter", *tokenised_texts) == pytest.approx(100 / 24)


@pytest.mark.parametrize("name", COMPARISON_METRICS)
def test_every_metric_scores_files_with_empty_lines(cli, tmp_path, name):
    (tmp_path / "hyp").write_text(f"{OUTPUT}\n\nword\n\n")
    (tmp_path / "ref").write_text(f"{REFERENCE}\nword\n\n\n")
    command = "score", "--metric", name, "--hyp", tmp_path / "hyp", "--ref", tmp_path / "ref"
    scores = [row["score"] for row in cli.json(*command, "--segments")]
    assert len(scores) == 4
    assert all(map(math.isfinite, scores))
    assert scores[1] == (100 if name in ("ter", "wer", "per") else 0)
    expected = compute_score(name, [OUTPUT, "", "word", ""], [REFERENCE, "word", "", ""])
    assert cli.json(*command)[0]["score"] == expected
