"""Joint Fuzzy Score (Zhechev 2014)."""

from rapidfuzz.distance import Levenshtein

from app.metrics.normalisation import normalise_inputs
from app.metrics.tokens import tokenise


@normalise_inputs
def compute_joint_fuzzy_score(hypothesis: str, reference: str) -> float:
    """Return the lower of the character and token scores, 100 * (1 - distance / max length)."""
    by_character = Levenshtein.normalized_similarity(hypothesis, reference)
    by_token = Levenshtein.normalized_similarity(tokenise(hypothesis), tokenise(reference))
    return 100 * min(by_character, by_token)
