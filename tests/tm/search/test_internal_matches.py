import random

from tm.search import internal_matches
from tm.search.internal_matches import InternalMatcher
from tm.search.score import TextProfile, compare_profiles
from tm.text.tagged import TaggedText

THRESHOLDS = (50, 75, 85, 95)
WORDS = "open close save file files window the a new old print page pages 1 2 文 件 {1} ,".split()  # noqa: SIM905


def test_match_band_equals_that_of_pairwise_comparison(monkeypatch):
    monkeypatch.setattr(internal_matches, "_SCAN_LIMIT", 4)
    rng = random.Random(1)
    sentences = [["{1}"], [","], ["{1}"]]
    for _ in range(300):
        words = list(rng.choice(sentences))
        words[rng.randrange(len(words))] = rng.choice(WORDS)
        new_words = rng.choices(WORDS, k=rng.randint(1, 14))
        sentences.append(rng.choice([words, new_words]))
    texts = [TaggedText.parse(" ".join(words)) for words in sentences]
    profiles = [TextProfile.from_text(text, "en") for text in texts]
    index, seen_bands = InternalMatcher("en"), set()
    for position, text in enumerate(texts):
        best_score = max(
            (compare_profiles(profiles[position], other).value for other in profiles[:position]), default=0
        )
        expected = max((threshold for threshold in THRESHOLDS if threshold <= best_score), default=0)
        assert index.find_highest_threshold(text, THRESHOLDS) == expected
        index.add(text)
        seen_bands.add(expected)
    assert seen_bands == {0, *THRESHOLDS}
