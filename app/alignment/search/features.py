"""Features of a pair's form: its shape, lengths, punctuation and document structure."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from app.alignment.search.lattice import Array, Lattice, Pair, Posteriors, Shape, sum_spans
from app.alignment.search.lexicon import Texts
from app.alignment.search.text import ENDINGS, Text

# Each shape's prior frequency, in descending order.
SHAPE_FREQUENCIES: dict[Shape, float] = {
    (1, 1): 0.7, (1, 2): 0.1, (2, 1): 0.1, (2, 2): 0.02, (1, 3): 0.02, (3, 1): 0.02, (2, 3): 0.005, (3, 2): 0.005,
    (1, 4): 0.005, (4, 1): 0.005, (3, 3): 0.002, (1, 5): 0.001, (5, 1): 0.001, (2, 4): 0.001, (4, 2): 0.001,
    (1, 6): 0.0005, (6, 1): 0.0005,
}  # fmt: skip

_PRIOR_LINK_COUNT = 30  # The weight of the defaults in each estimate.
_DEFAULT_DEVIATION = 1.0


@dataclass(frozen=True, slots=True)
class Statistics:
    """Properties of one pair of documents, re-estimated after each pass."""

    length_ratio: float  # Target length per source length.
    length_deviation: float = _DEFAULT_DEVIATION
    shape_frequencies: tuple[float, ...] = tuple(SHAPE_FREQUENCIES.values())
    paragraph_agreement: float = 0.6  # The share of paragraph starts that are at the start of a link on both sides.
    role_agreement: float = 0.6


def estimate_statistics(texts: Texts, posteriors: Posteriors, pairs: Sequence[Pair], old: Statistics) -> Statistics:
    if not pairs:
        return old
    source, target = texts
    source_starts, source_ends, target_starts, target_ends = np.array([pair[:4] for pair in pairs]).T
    weights = np.array([pair.probability for pair in pairs])
    source_totals, target_totals = (np.cumulative_sum(text.lengths, include_initial=True) for text in texts)
    source_lengths = source_totals[source_ends] - source_totals[source_starts]
    target_lengths = target_totals[target_ends] - target_totals[target_starts]
    ratio = (weights @ target_lengths + 300 * old.length_ratio) / (weights @ source_lengths + 300)
    deviations = np.abs(_compute_length_differences(source_lengths, target_lengths, ratio))
    counts = _PRIOR_LINK_COUNT * np.array(list(SHAPE_FREQUENCIES.values()))
    shape_count = posteriors.pairs.shape[1]
    counts[:shape_count] += posteriors.pairs.sum(axis=0)
    counts[shape_count:] *= counts[4:6].sum() / (_PRIOR_LINK_COUNT * 0.04) if shape_count < len(counts) else 1
    both_start = source.starts_paragraph[source_starts] & target.starts_paragraph[target_starts]
    paragraph_count = max(
        sum(text.starts_paragraph[start:end].sum() for start, end in ranges)
        for text, ranges in zip(texts, ([p[:2] for p in pairs], [p[2:4] for p in pairs]), strict=True)
    )
    source_roles, target_roles = _number_labels(texts, "role")
    same_role_count = (source_roles[source_starts] == target_roles[target_starts]).sum()
    return Statistics(
        float(ratio),
        float((weights @ np.minimum(deviations, 4) + 10 * _DEFAULT_DEVIATION) / (weights.sum() + 10)),
        tuple((counts / counts.sum()).tolist()),
        float((both_start.sum() + 4) / (paragraph_count + 5)),
        float((same_role_count + 4) / (len(pairs) + 5)),
    )


def iter_form_features(lattice: Lattice, texts: Texts, statistics: Statistics) -> Iterator[tuple[str, Array]]:
    """Yield (name, values) for the features that depend on both sides. Values broadcast to the lattice's pairs."""
    source, target = texts
    rows, columns, source_sizes, target_sizes = (
        lattice.rows,
        lattice.columns,
        lattice.source_sizes,
        lattice.target_sizes,
    )
    smaller, larger = np.minimum(source_sizes, target_sizes), np.maximum(source_sizes, target_sizes)
    yield "pair", np.ones(1)
    yield "shape_frequency", np.log(statistics.shape_frequencies[: len(smaller)])
    yield "one_to_one", larger == 1
    yield "smaller_size", smaller - 1
    yield "larger_size", larger - 1
    source_lengths = sum_spans(source.lengths, source_sizes)[rows] + 1
    target_lengths = sum_spans(target.lengths, target_sizes)[columns] + 1
    differences = _compute_length_differences(source_lengths, target_lengths, statistics.length_ratio)
    yield "length_difference", np.log(1 + (differences / statistics.length_deviation) ** 2 / 8)
    yield "length_ratio", np.abs(np.log((source_lengths * statistics.length_ratio + 8) / (target_lengths + 8)))
    yield "log_length", np.log((source_lengths + target_lengths) / 200)
    clause_ratio = float(target.clause_counts.sum() / target.lengths.sum() * statistics.length_ratio)
    clause_ratio /= float(source.clause_counts.sum() / source.lengths.sum())
    source_clauses = sum_spans(source.clause_counts, source_sizes)[rows] + 1
    target_clauses = sum_spans(target.clause_counts, target_sizes)[columns] + 1
    yield "clause_difference", np.abs(_compute_length_differences(source_clauses, target_clauses, clause_ratio))

    source_endings, target_endings = source.endings[rows - 1, None], target.endings[columns - 1, None]
    yield "same_ending", source_endings == target_endings
    for name, marks in (("question", "?"), ("exclamation", "!"), ("colon", ":"), ("open_ending", "")):
        yield f"one_{name}", (source_endings == ENDINGS.index(marks)) != (target_endings == ENDINGS.index(marks))
    yield "both_marked_endings", (source_endings == target_endings) & (source_endings > 0)
    source_quotes, target_quotes = source.ends_quote[rows - 1, None], target.ends_quote[columns - 1, None]
    yield "one_closing_quote", source_quotes != target_quotes
    yield "both_closing_quotes", source_quotes & target_quotes
    source_quotes, target_quotes = _get_first_values(lattice, source.starts_quote, target.starts_quote)
    yield "one_opening_quote", source_quotes != target_quotes
    yield "both_opening_quotes", source_quotes & target_quotes


def iter_side_features(text: Text) -> Iterator[tuple[str, bool, Array]]:
    """Yield (name, is_boundary, value per sentence) for the features that are summed over each side of a pair.

    A boundary feature describes the boundary after its sentence, and counts only inside a pair.
    """
    relative_lengths = np.log(text.lengths / np.median(text.lengths))
    is_unpunctuated = text.endings == ENDINGS.index("")
    yield "sentence_length", False, relative_lengths
    yield "tiny_sentence", False, np.maximum(np.log(12 / text.lengths), 0)
    yield "few_letters", False, text.letter_shares < 0.5
    yield "unpunctuated", False, is_unpunctuated * (1 - is_unpunctuated.mean())
    yield "joins_colon", True, text.endings == ENDINGS.index(":")
    yield "joins_clause", True, np.isin(text.endings, [ENDINGS.index(";"), ENDINGS.index(",")])
    yield "joins_question", True, np.isin(text.endings, [ENDINGS.index("?"), ENDINGS.index("!")])
    yield "joins_unpunctuated", True, is_unpunctuated
    yield "joins_lowercase", True, np.roll(text.starts_lowercase, -1)
    yield "joins_closing_quote", True, text.ends_quote
    yield "joins_opening_quote", True, np.roll(text.starts_quote, -1)
    yield "joins_quotations", True, text.ends_quote & np.roll(text.starts_quote, -1)
    yield "joins_abbreviation", True, text.ends_abbreviation
    yield "joins_brackets", True, (text.bracket_balances > 0) | np.roll(text.bracket_balances < 0, -1)
    yield "joins_after_short", True, np.minimum(relative_lengths, 0)
    yield "joins_before_short", True, np.roll(np.minimum(relative_lengths, 0), -1)


def sum_side_feature(values: Array, is_boundary: bool, sizes: Array) -> Array:
    """Return the table of `sum_spans` for a feature of `iter_side_features`."""
    return sum_spans(np.roll(values, 1), sizes - 1) if is_boundary else sum_spans(values, sizes)


def score_structure(lattice: Lattice, texts: Texts, statistics: Statistics) -> Array:
    """Return log-odds from paragraphs, roles and keys, in proportion to how well the two structures agree."""
    source, target = texts
    scores = np.zeros(lattice.predecessors.shape, np.float32)
    if source.starts_paragraph.any() and target.starts_paragraph.any():
        weight = max(float(np.log(statistics.paragraph_agreement / (1 - statistics.paragraph_agreement))), 0)
        scores -= weight * sum_spans(source.starts_paragraph, lattice.source_sizes - 1)[lattice.rows]
        scores -= weight * sum_spans(target.starts_paragraph, lattice.target_sizes - 1)[lattice.columns]
        starts = _get_first_values(lattice, source.starts_paragraph, target.starts_paragraph)
        scores -= weight / 2 * (starts[0] != starts[1])
        source_ends, target_ends = (np.append(text.starts_paragraph, True) for text in texts)
        scores -= weight / 2 * (source_ends[lattice.rows] != target_ends[lattice.columns])[:, None]
    source_roles, target_roles = _number_labels(texts, "role")
    if source_roles.any() and target_roles.any():
        weight = max(float(np.log(statistics.role_agreement / (1 - statistics.role_agreement))), 0)
        first_roles = _get_first_values(lattice, source_roles, target_roles)
        scores += weight * np.where(first_roles[0] == first_roles[1], (first_roles[0] > 0) / 4, -1)
    source_keys, target_keys = _number_labels(texts, "key")
    if has_shared_keys(texts):
        first_keys = _get_first_values(lattice, source_keys, target_keys)
        is_same = (first_keys[0] == first_keys[1]) & (first_keys[0] == source_keys[lattice.rows - 1, None])
        is_same &= first_keys[0] == target_keys[lattice.columns - 1, None]
        scores += np.where(is_same, 6 * (first_keys[0] > 0) * (lattice.source_sizes + lattice.target_sizes), -np.inf)
    return scores


def has_shared_keys(texts: Texts) -> bool:
    """Return whether the texts have enough keys in common for a difference in keys to rule out a pair."""
    source_keys, target_keys = ({sentence.key for sentence in text.sentences} - {""} for text in texts)
    return 2 * len(source_keys & target_keys) > min(len(source_keys), len(target_keys))


def _compute_length_differences(source_lengths: Array, target_lengths: Array, ratio: float) -> Array:
    """Return the difference in units whose variance does not depend on the length (Gale and Church, 1993)."""
    scaled_source, scaled_target = source_lengths * ratio**0.5, target_lengths / ratio**0.5
    differences: Array = (scaled_target - scaled_source) / np.sqrt(scaled_source + scaled_target)
    return differences


def _get_first_values(lattice: Lattice, source_values: Array, target_values: Array) -> tuple[Array, Array]:
    """Return the values of each pair's first source sentence and first target sentence."""
    source_starts = np.arange(len(source_values) + 1)[:, None] - lattice.source_sizes
    target_starts = np.arange(len(target_values) + 1)[:, None] - lattice.target_sizes
    return (
        source_values.take(source_starts, mode="clip")[lattice.rows],
        target_values.take(target_starts, mode="clip")[lattice.columns],
    )


def _number_labels(texts: Texts, attribute: str) -> tuple[Array, Array]:
    """Return an id for each sentence's `attribute`; the empty string has id 0."""
    ids = {"": 0}
    source, target = (
        np.array([ids.setdefault(getattr(sentence, attribute), len(ids)) for sentence in text.sentences], np.int32)
        for text in texts
    )
    return source, target
