"""Fits the sentence aligner's feature weights by maximum conditional likelihood."""

import numpy as np
from scipy.optimize import minimize

from app.alignment.search.evidence import iter_content_features
from app.alignment.search.features import iter_form_features, iter_side_features, sum_side_feature
from app.alignment.search.lattice import compute_posteriors, sum_spans

_GOLD_BONUS = 40


class Example:
    """One pass over one gold document, with every pair's feature vector."""

    def __init__(self, texts, problem, gold_links, names, importance=1.0):
        self.lattice = lattice = problem.lattice
        self.importance = importance
        indices = {name: index for index, name in enumerate(names)}
        features = np.zeros((len(names), *lattice.predecessors.shape), np.float32)
        for name, values in iter_form_features(lattice, texts, problem.statistics):
            features[indices[name]] = values
        self.gold_scores = np.zeros(lattice.predecessors.shape, np.float32)
        sides = (lattice.rows, lattice.source_sizes), (lattice.columns, lattice.target_sizes)
        for side, (text, (ends, sizes)) in enumerate(zip(texts, sides, strict=True)):
            for name, is_boundary, values in iter_side_features(text):
                features[indices[name]] += sum_side_feature(values, is_boundary, sizes)[ends]
            is_unmatched = np.zeros(len(text))
            is_unmatched[[*link[side] for link in gold_links if not all(link)]] = 1
            self.gold_scores -= _GOLD_BONUS * sum_spans(is_unmatched, sizes)[ends]
        for name, cells, values in iter_content_features(lattice, problem.evidence):
            features[indices[name], cells] = values
        # A gold link that the lattice cannot express leaves its sentences unconstrained.
        for sources, targets in filter(all, gold_links):
            shape = max(sources) - min(sources) + 1, max(targets) - min(targets) + 1
            cell = lattice.locate_cells(np.array(max(sources) + 1), np.array(max(targets) + 1))
            if cell >= 0 and shape in lattice.shapes and shape == (len(sources), len(targets)):
                self.gold_scores[cell, lattice.shapes.index(shape)] += _GOLD_BONUS
        self.features = features.reshape(len(names), -1)

    def compute_posteriors(self, vector, gap_probability, is_gold=False):
        scores = (vector.astype(np.float32) @ self.features).reshape(self.gold_scores.shape)
        return compute_posteriors(self.lattice, scores + self.gold_scores * is_gold, gap_probability)

    def select_features(self, posteriors):
        """Return the feature vectors and probabilities of the pairs that are not negligible."""
        indices = np.flatnonzero(posteriors.pairs > 1e-6)
        return self.features[:, indices].astype(float), posteriors.pairs.ravel()[indices]


def list_feature_names(weights):
    return [name for name in weights if name != "gap_probability"]


def fit_weights(examples, weights, regularisation=1.0, iteration_count=14):
    """Return new `weights`. The L2 penalty `regularisation` pulls each towards 0."""
    names, gap_probability = list_feature_names(weights), weights["gap_probability"]
    start = np.array([weights[name] for name in names], float)
    gold_features, hessian = np.zeros(len(names)), regularisation * np.eye(len(names))
    for example in examples:
        features, probabilities = example.select_features(example.compute_posteriors(start, gap_probability, True))
        gold_features += example.importance * features @ probabilities
        # The variance of the features in a few rows approximates the Hessian, which preconditions the search.
        posteriors = example.compute_posteriors(start, gap_probability)
        hessian += example.importance * _estimate_covariance(example, posteriors)
    transform = np.linalg.inv(np.linalg.cholesky(hessian)).T

    def compute_loss(step):
        vector = start + transform @ step
        loss = regularisation * vector @ vector / 2 - vector @ gold_features
        gradient = regularisation * vector - gold_features
        for example in examples:
            posteriors = example.compute_posteriors(vector, gap_probability)
            features, probabilities = example.select_features(posteriors)
            loss += example.importance * posteriors.log_partition
            gradient += example.importance * features @ probabilities
        return loss, transform.T @ gradient

    result = minimize(compute_loss, 0 * start, jac=True, method="L-BFGS-B", options={"maxiter": iteration_count})
    return {**weights, **dict(zip(names, np.round(start + transform @ result.x, 3).tolist(), strict=True))}


def _estimate_covariance(example, posteriors, sample_count=3):
    """Estimate the covariance of the feature sums from paths that are sampled backwards from the posteriors."""
    lattice, rng = example.lattice, np.random.default_rng(0)
    features = example.features.reshape(len(example.features), *posteriors.pairs.shape)
    means = np.einsum("fck,ck->cf", features, posteriors.pairs)
    covariance = np.zeros((len(features), len(features)))
    boundaries = lattice.offsets[:-1:8]
    for _ in range(sample_count):
        deviations, cell = -means, len(means) - 1
        while cell > 0:
            cumulative = np.cumsum(posteriors.pairs[cell])
            if cumulative[-1] < 1e-4:  # In a gap: continue from the most probable earlier cell.
                window = posteriors.pairs[max(cell - 200, 0) : cell].sum(axis=1)
                cell -= len(window) - (np.flatnonzero(window > 0.3).tolist() or [0])[-1]
                continue
            index = np.searchsorted(cumulative, rng.random() * cumulative[-1])
            deviations[cell] += features[:, cell, index]
            cell = lattice.predecessors[cell, index]
        sums = np.add.reduceat(deviations, boundaries).astype(float)
        covariance += sums.T @ sums / sample_count
    return covariance
