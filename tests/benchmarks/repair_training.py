"""Fit the weights of the network that scores match repair patches, on the tuning splits. Needs a local engine."""

import argparse
import json
from itertools import islice

import numpy as np
from rapidfuzz.distance import Levenshtein

from app.metrics.tokens import tokenise
from app.suggestions.repair.patching import list_valid_candidates
from app.suggestions.repair.repairer import prepare_repair
from app.suggestions.repair.scoring import UTILITIES, WEIGHTS_PATH, PatchScorer, compute_softmax
from tests.benchmarks.repair_data import open_cases

HIDDEN_SIZE, EPOCH_COUNT, BATCH_SIZE, WEIGHT_DECAY = 32, 25, 256, 3e-4


def count_edits(text, reference):
    return Levenshtein.distance(tokenise(text), tokenise(reference))


def iter_examples(cases, engine_count):
    """Yield each case's problem, reference and (candidate, features, saved edits) rows.

    The first `engine_count` cases are yielded again with the engine's evidence.
    """
    for number, case in enumerate(case for case in cases if 60 <= case.score < 100):
        for continue_prefix in (None, case.continue_prefix)[: 1 + (number < engine_count)]:
            if prepared := prepare_repair(*case.arguments, continue_prefix):
                edit_count = count_edits(prepared[0].target_text, case.reference)
                rows = list_valid_candidates(*prepared)
                yield (
                    prepared[0],
                    case.reference,
                    [(c, f, edit_count - count_edits(c.text, case.reference)) for c, f in rows],
                )


def fit_scorer(rows):
    """Minimise the cross-entropy of the saved edits in `rows` with Adam (Kingma and Ba 2015)."""
    names, rng = list(rows[0][1]), np.random.default_rng(1)
    inputs = np.array([[features[name] for name in names] for _, features, _ in rows], np.float32)
    labels = np.clip([gain for *_, gain in rows], min(UTILITIES), max(UTILITIES)) - min(UTILITIES)
    mean, deviation = inputs.mean(axis=0), inputs.std(axis=0) + 0.05
    inputs = np.column_stack([(inputs - mean) / deviation, np.ones(len(inputs))])
    weights = [
        rng.normal(0, 0.1, shape) for shape in ((len(names) + 1, HIDDEN_SIZE), (HIDDEN_SIZE + 1, len(UTILITIES)))
    ]
    moments, variances = ([np.zeros_like(matrix) for matrix in weights] for _ in range(2))
    for epoch in range(EPOCH_COUNT):
        for batch in np.array_split(rng.permutation(len(inputs)), len(inputs) // BATCH_SIZE):
            hidden = np.column_stack([np.maximum(inputs[batch] @ weights[0], 0), np.ones(len(batch))])
            errors = compute_softmax(hidden @ weights[1])
            errors[np.arange(len(batch)), labels[batch]] -= 1
            gradients = inputs[batch].T @ (errors @ weights[1][:-1].T * (hidden[:, :-1] > 0)), hidden.T @ errors
            for matrix, moment, variance, total in zip(weights, moments, variances, gradients, strict=True):
                gradient = total / len(batch) + WEIGHT_DECAY * matrix
                moment += 0.1 * (gradient - moment)
                variance += 0.01 * (gradient**2 - variance)
                matrix -= 0.004 * (1 - epoch / EPOCH_COUNT) * moment / (np.sqrt(variance) + 1e-8)
    scaled = weights[0][:-1] / deviation[:, None]
    return PatchScorer(names, np.vstack([scaled, weights[0][-1] - mean @ scaled]), weights[1])


def write_scorer(scorer):
    *rows, bias = (json.dumps(row) for row in scorer.hidden_weights.round(3).tolist())
    features = ",\n".join(f'"{name}": {row}' for name, row in zip(scorer.feature_names, rows, strict=True))
    output = ",\n".join(map(json.dumps, scorer.output_weights.round(3).tolist()))
    WEIGHTS_PATH.write_text(f'{{"features": {{\n{features}\n}},\n"hidden_bias": {bias},\n"output": [\n{output}\n]}}\n')


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", help="an xz table of package, English source and target")
    parser.add_argument("work_directory")
    parser.add_argument("--target-lang", default="de")
    options, rows = parser.parse_args(), []
    for split, case_count, engine_count in (("tuning", 4500, 450), ("small", None, 100)):
        with open_cases(options.pairs, options.target_lang, split, options.work_directory) as cases:
            rows += [*case_rows for *_, case_rows in iter_examples(islice(cases, case_count), engine_count)]
    write_scorer(fit_scorer(rows))


if __name__ == "__main__":
    main()
