import random

import pytest
from sacrebleu.metrics.lib_ter import translation_edit_rate

from app.metrics.shifts import count_edits_with_shifts


def generate_pair(rng, max_length, vocabulary_size):
    """Return a reference, after a hypothesis that differs from it by moved, removed and inserted blocks."""
    words = [f"w{number}" for number in range(vocabulary_size)]
    reference = rng.choices(words, k=rng.randint(0, max_length))
    hypothesis = list(reference)
    for _ in range(rng.randrange(6)):
        start, length = rng.randint(0, len(hypothesis)), rng.randint(1, max_length // 3)
        block = rng.choice([hypothesis[start : start + length], [], rng.choices(words, k=length)])
        del hypothesis[start : start + length]
        index = rng.randint(0, len(hypothesis))
        hypothesis[index:index] = block
    return hypothesis, reference


@pytest.mark.parametrize(("max_length", "vocabulary_size", "pair_count"), [(12, 3, 150), (20, 30, 100), (70, 500, 6)])
def test_edit_count_equals_that_of_sacrebleu(max_length, vocabulary_size, pair_count):
    rng = random.Random(1)
    for pair in (generate_pair(rng, max_length, vocabulary_size) for _ in range(pair_count)):
        assert count_edits_with_shifts(*pair) == translation_edit_rate(*pair)[0], pair


@pytest.mark.parametrize("offset", [22, 23, 24, 25, 26, 55])
def test_edit_count_equals_that_of_sacrebleu_where_the_optimal_path_leaves_its_beam(offset):
    common, other = ([f"{prefix}{number}" for number in range(offset)] for prefix in "ab")
    for pair in ((other + common[:3], common[:3]), (common[:3], other + common[:3]), (other, []), ([], other)):
        assert count_edits_with_shifts(*pair) == translation_edit_rate(*pair)[0], pair
