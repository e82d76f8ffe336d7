"""The fitted feature weights of the aligners; `tests.benchmarks.alignment_weights` refits them."""

import json
from collections.abc import Mapping
from functools import cache
from importlib.resources import files

type Weights = Mapping[str, float]


@cache
def load_weights() -> dict[str, Weights]:
    """Return each model's weights by feature name."""
    weights: dict[str, Weights] = json.loads(files("resources").joinpath("alignment/weights.json").read_bytes())
    return weights
