from difflib import SequenceMatcher

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.metrics.edit_distance import compute_relative_edit_distance
from app.metrics.joint_fuzzy import compute_joint_fuzzy_score
from app.metrics.similar_text import similar_text
from app.metrics.ter import count_edits
from app.metrics.tokens import tokenise
from tests.conftest import SHARED, needs_shared

# MT, post-edit and score as printed by Depraetere, De Sutter and Tezcan (2014).
COURSES = "En outre, je ne finis pas mes courses."
STRONGEST = "Le type le plus fort au monde ne peut pas faire ce que nous faisons."
LEARNING = "Il est difficile d'apprendre."
HUMOUR = "Ce que travaillé pour moi était l'humeur."
PUBLISHED_SCORES = [
    (COURSES, "En outre, je ne finis pas mes mouvements.", 88.61),
    (COURSES, "De plus, je ne finis pas mes mouvements de bras.", 65.12),
    (STRONGEST, STRONGEST.replace(" au ", " du "), 98.53),
    (LEARNING, "C'est difficile à apprendre.", 82.76),
    (LEARNING, "L'apprentissage est difficile.", 50.85),
    (HUMOUR, "Ce qui a fonctionné pour moi c'était l'humour.", 72.53),
    (HUMOUR, "C'est l'humour qui a fait ma force.", 30.77),
    ("L'eau se sent aussi épaisse que la boue.", "L'eau me semble aussi épaisse que la boue.", 90.48),
    ("C'est seulement 60 pour cent de force.", "Il ne représente que 60% de force.", 49.32),
]


@pytest.mark.parametrize(("mt_output", "post_edit", "score"), PUBLISHED_SCORES)
def test_similar_text_matches_published_scores(mt_output, post_edit, score):
    assert round(similar_text(mt_output, post_edit), 2) == score


@given(st.text("abé ", max_size=30), st.text("abé ", max_size=30))
def test_similar_text_agrees_with_difflib(mt_output, post_edit):
    matcher = SequenceMatcher(None, post_edit.encode(), mt_output.encode(), autojunk=False)
    assert similar_text(mt_output, post_edit) == pytest.approx(100 * matcher.ratio())


@pytest.mark.parametrize(("pair_index", "score"), [(0, 85.37), (2, 93.75), (5, 53.85)])
def test_joint_fuzzy_score_is_the_lower_of_two_similarities(pair_index, score):
    assert round(compute_joint_fuzzy_score(*PUBLISHED_SCORES[pair_index][:2]), 2) == score


def test_edit_metrics_match_example_of_aziz_koponen_and_specia():
    mt_output = (
        "El acuerdo fue consignado en una declaración conjunta emitida después de que la "
        "secretaria de Estado Hillary Rodham Clinton se reunió con el ministro de Relaciones "
        "Exteriores Sergei Martynov Belarusan al margen de una cumbre sobre seguridad aquí."
    )
    post_edit = (
        "El acuerdo fue anunciado en una declaración conjunta emitida después de que la "
        "Secretaria de Estado Hillary Rodham Clinton se reuniese con el Ministro de Relaciones "
        "Exteriores bielorruso Sergei Martynov en las actividades subsidiarias de una cumbre "
        "sobre seguridad celebrada aquí."
    )
    assert count_edits(*(" ".join(tokenise(text)) for text in (mt_output, post_edit))) == (8, 42)
    assert count_edits(mt_output, post_edit) == (8, 41)
    assert compute_relative_edit_distance(mt_output, post_edit) == 57 / len(post_edit)


def test_scripts_without_spaces_are_tokenised_by_character():
    assert tokenise("猫がいる。PDF's") == ["猫", "が", "い", "る", "。", "PDF", "'", "s"]


@pytest.fixture
def run_score(cli, tmp_path):
    def run_command(hypotheses, references, *options, metric="hter", status=0):
        (tmp_path / "hyp").write_bytes(hypotheses)
        (tmp_path / "ref").write_bytes(references)
        files = "--hyp", tmp_path / "hyp", "--ref", tmp_path / "ref"
        call = cli if status else cli.json
        return call("score", "--metric", metric, *files, *options, status=status)

    return run_command


def test_hter_counts_a_shift_as_one_edit_and_is_capped(run_score):
    texts = b"\xef\xbb\xbfc d a b\r\nw x y z\r\n\r\n", b"A b c d\nq\n\n"
    assert [row["score"] for row in run_score(*texts, "--segments")] == [0.25, 1, 0]
    assert [row["score"] for row in run_score(*texts, "--segments", metric="ter")] == [25, 400, 0]
    assert run_score(b"a b c\nd", b"a b x\nd")[0]["score"] == 0.25


def test_line_count_mismatch_and_invalid_utf8_are_rejected(run_score):
    assert "has 2 lines, but" in run_score(b"a\nb\n", b"a\n", status=1).stderr
    assert "line 2: the text is not valid UTF-8" in run_score(b"a\n\xe9\n", b"a\nb\n", status=1).stderr


@needs_shared
@pytest.mark.parametrize("pair", ["en-de", "en-zh", "ro-en"])
def test_hter_matches_the_published_mlqe_pe_values(run_score, pair):
    """Check the first 250 rows; `tests.benchmarks.log_accuracy` checks all rows."""
    base_path = SHARED / "data" / "research" / "hter" / "mlqe-pe" / f"{pair}-dev"
    mt_output, post_edit, expected_scores = (
        base_path.with_suffix(suffix).read_bytes().splitlines()[:250] for suffix in (".mt", ".pe", ".hter")
    )
    scores = [row["score"] for row in run_score(b"\n".join(mt_output), b"\n".join(post_edit), "--segments")]
    assert scores == pytest.approx(list(map(float, expected_scores)), abs=1e-5)
