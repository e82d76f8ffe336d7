from collections import Counter

import numpy as np
import pytest

from app.alignment.search.band import find_ascending_chain, normalise_band
from app.alignment.search.lattice import Lattice, compute_posteriors, decode_pairs

SHAPES = (1, 1), (1, 2), (2, 1)
GAP_PROBABILITY = 0.2


def iter_paths(lattice, scores, row=0, column=0, is_in_gap=False):
    """Yield the weight and the (cell, shape index) pairs of every path, by exhaustive search."""
    if (row, column) == (lattice.rows[-1], lattice.columns[-1]):
        yield 1.0, ()
    for index, (row_step, column_step) in enumerate([*SHAPES, (1, 0), (0, 1)]):
        end_row, end_column, is_gap = row + row_step, column + column_step, index >= len(SHAPES)
        if end_row > lattice.rows[-1] or (cell := int(lattice.locate_cells(end_row, np.array(end_column)))) < 0:
            continue
        factor = (1 if is_in_gap else GAP_PROBABILITY) if is_gap else np.exp(scores[cell, index])
        for weight, pairs in iter_paths(lattice, scores, end_row, end_column, is_gap):
            yield factor * weight, pairs if is_gap else ((cell, index), *pairs)


@pytest.mark.parametrize("seed", range(3))
def test_posteriors_equal_those_of_an_exhaustive_search(seed):
    lattice = Lattice(normalise_band(np.array([0, 0, 1, 2, 3]), np.array([2, 3, 3, 5, 5]), 5), SHAPES)
    scores = np.random.default_rng(seed).normal(size=lattice.predecessors.shape).astype(np.float32)
    totals, partition = Counter(), 0
    for weight, pairs in iter_paths(lattice, scores):
        partition += weight
        for pair in pairs:
            totals[pair] += weight
    expected = np.zeros(scores.shape)
    for pair, weight in totals.items():
        expected[pair] = weight / partition

    posteriors = compute_posteriors(lattice, scores, GAP_PROBABILITY)

    assert posteriors.log_partition == pytest.approx(np.log(partition), abs=1e-5)
    assert posteriors.pairs == pytest.approx(expected, abs=1e-5)
    assert posteriors.unmatched_sources.sum() == pytest.approx(4 - (expected @ lattice.source_sizes).sum(), abs=1e-4)


def test_decoding_skips_the_sentences_between_probable_pairs():
    lattice = Lattice(normalise_band(np.zeros(5), np.full(5, 4), 4), SHAPES)
    scores = np.full(lattice.predecessors.shape, -20, np.float32)
    scores[lattice.locate_cells(1, np.array(2)), 1] = scores[lattice.locate_cells(4, np.array(4)), 0] = 10

    pairs = decode_pairs(compute_posteriors(lattice, scores, GAP_PROBABILITY))

    assert [pair[:4] for pair in pairs] == [(0, 1, 0, 2), (3, 4, 3, 4)]


def test_chain_ascends_strictly_in_both_coordinates():
    points = np.array([[0, 9], [1, 1], [1, 2], [2, 2], [3, 0], [4, 5], [5, 5]])
    chain = find_ascending_chain(points)
    assert len(chain) == 3
    assert (np.diff(chain, axis=0) > 0).all()
