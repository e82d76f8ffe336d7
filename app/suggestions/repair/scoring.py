"""Predicting how many word edits a patch saves, with a small neural network over its features.

`tests/benchmarks/repair_training.py` fits the weights.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from operator import itemgetter

import numpy as np
from numpy.typing import NDArray

from app.suggestions.repair.features import Features
from resources import ROOT

type Matrix = NDArray[np.float64]

WEIGHTS_PATH = ROOT / "repair" / "weights.json"
# The network's classes are the numbers of saved edits. Each has a utility, in which a loss outweighs an equal gain.
# Saving no edit is a small gain, since a translation of the new words then replaces that of the old ones.
UTILITIES = {-2: -4.5, -1: -3.0, 0: 0.2, 1: 1.0, 2: 2.0, 3: 3.0, 4: 4.2}


@dataclass(frozen=True, slots=True)
class PatchScorer:
    """A perceptron with one hidden layer. The last row of each matrix is its bias."""

    feature_names: Sequence[str]
    hidden_weights: Matrix
    output_weights: Matrix

    def compute_utilities(self, rows: Sequence[Features]) -> list[float]:
        """Return the expected utility of each patch in `rows`."""
        inputs = np.array([*map(itemgetter(*self.feature_names), rows)], np.float64)
        hidden = np.maximum(inputs @ self.hidden_weights[:-1] + self.hidden_weights[-1], 0)
        probabilities = compute_softmax(hidden @ self.output_weights[:-1] + self.output_weights[-1])
        return [float(utility) for utility in probabilities @ np.array(list(UTILITIES.values()))]


def compute_softmax(logits: Matrix) -> Matrix:
    exponentials = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(exponentials / exponentials.sum(axis=1, keepdims=True))


@cache
def load_scorer() -> PatchScorer:
    weights = json.loads(WEIGHTS_PATH.read_bytes())
    hidden = np.array([*weights["features"].values(), weights["hidden_bias"]])
    return PatchScorer(list(weights["features"]), hidden, np.array(weights["output"]))
