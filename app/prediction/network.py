"""The small neural network that scores a candidate from its features."""

import json
from dataclasses import dataclass
from functools import cache

import numpy as np

from resources import ROOT
from tm.search.chunk_builder import Array

WEIGHTS_DIRECTORY = ROOT / "prediction"


@dataclass(frozen=True, slots=True)
class Network:
    """One hidden layer of rectified units, beside a linear term."""

    hidden_weights: Array
    hidden_bias: Array
    output_weights: Array
    linear_weights: Array

    def compute_scores(self, features: Array) -> Array:
        hidden = np.maximum(features @ self.hidden_weights + self.hidden_bias, 0)
        scores: Array = hidden @ self.output_weights + features @ self.linear_weights
        return scores


@cache
def load_network(name: str) -> Network:
    weights = json.loads((WEIGHTS_DIRECTORY / f"{name}.json").read_text("utf-8"))
    return Network(**{key: np.array(values, np.float32) for key, values in weights.items()})
