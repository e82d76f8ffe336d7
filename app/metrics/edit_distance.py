"""Relative edit distance (Elming, Winther Balling and Carl 2014)."""

from rapidfuzz.distance import Levenshtein
lazy import numpy as np

from app.metrics.normalisation import normalise_inputs


@normalise_inputs
def compute_relative_edit_distance(hypothesis: str, reference: str) -> float | None:
    """Return character Levenshtein distance / `len(reference)`; None if `reference` is empty."""
    return Levenshtein.distance(hypothesis, reference) / len(reference) if reference else None


@normalise_inputs
def compute_relative_substring_distance(hypothesis: str, reference: str) -> float | None:
    """Like `compute_relative_edit_distance`, for the substring of `hypothesis` that is closest to `reference`."""
    code_points = np.array([ord(character) for character in hypothesis], np.int64)
    offsets = np.arange(len(hypothesis) + 1)
    distances = np.zeros(len(offsets), np.int64)  # By the substring's end offset. Any start offset costs nothing.
    for length, character in enumerate(reference, 1):
        costs = np.full(len(offsets), length, np.int64)
        costs[1:] = np.minimum(distances[:-1] + (code_points != ord(character)), distances[1:] + 1)
        distances[:] = np.minimum.accumulate(costs - offsets) + offsets  # Allows deletions from the substring.
    return int(distances.min()) / len(reference) if reference else None
