from unicodedata import normalize

import pytest

from app.metrics.registry import METRICS, score_pairs
from app.metrics.ter import count_untokenised_edits
from tm.progress import ignore_progress

PAIRS = [
    ("Die Größe wurde für uns geändert", "Die Größe wird für uns geändert"),
    ("파일 을 열기 が ≠ việt", "파일 을 열기 が ≠ việt"),
]


@pytest.mark.parametrize("name", METRICS)
@pytest.mark.parametrize("forms", [("NFD", "NFC"), ("NFC", "NFD"), ("NFD", "NFD")])
def test_score_is_independent_of_normalisation_form(name, forms):
    pairs = [tuple(map(normalize, forms, pair, strict=False)) for pair in PAIRS]
    assert score_pairs(name, pairs, "de", ignore_progress) == score_pairs(name, PAIRS, "de", ignore_progress)


def test_text_is_normalised_before_tokenisation():
    assert count_untokenised_edits("が≠", normalize("NFD", "が≠")) == (0, 2)


def test_compatibility_characters_remain_different():
    assert count_untokenised_edits("m²", "m2").edits > 0
