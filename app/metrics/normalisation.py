"""Unicode normalisation, which every metric applies to its input."""

import unicodedata
from collections.abc import Callable
from functools import wraps


def normalise_unicode(text: str) -> str:
    """Return `text` in NFC, in which canonically equivalent strings are identical."""
    return unicodedata.normalize("NFC", text)


def normalise_inputs[R](metric: Callable[[str, str], R]) -> Callable[[str, str], R]:
    """Decorate `metric` so that it receives its hypothesis and reference in NFC."""

    @wraps(metric)
    def compute_score(hypothesis: str, reference: str) -> R:
        return metric(normalise_unicode(hypothesis), normalise_unicode(reference))

    return compute_score
