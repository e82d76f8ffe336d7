"""Mining translated sentences from texts that are only partly parallel, or in a different order.

Seeds are the sentences that match anywhere. Runs of seeds show which sections correspond; the target's sections are
put in the source's order and aligned with weights that expect gaps. Confident seeds outside any run are then added.
"""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from app.alignment.search.band import find_ascending_chain
from app.alignment.search.embeddings import EmbeddingEvidence, Embeddings, SubwordVectors
from app.alignment.search.lattice import Array, Pair
from app.alignment.search.lexicon import Texts, extract_literals
from app.alignment.search.parallel import align_parallel_texts, build_links
from app.alignment.search.passes import Aligner
from app.alignment.search.seeds import find_candidates
from app.alignment.search.text import Text
from app.alignment.sentence_links import MIN_CONFIDENCE, KnownTranslations, Link, UnrelatedDocumentsError
from app.alignment.weights import load_weights
from tm.progress import Progress

_MIN_SEED_PROBABILITY = 0.1
_MAX_RUN_STEP, _MAX_RUN_DRIFT = 12, 6  # In sentences, between two seeds of a run.
_MIN_RUN_SUPPORT = 1.5  # The sum of a run's seed probabilities.
_MIN_RUN_PURITY = 0.6  # A run's share of the support in and next to its range.
_MIN_ISOLATED_PROBABILITY, _MIN_OVERRIDING_PROBABILITY = 0.45, 0.7
_MAX_ANCHOR_DISTANCE = 8  # In sentences. Further from any run, a pair is mostly a coincidence of lengths.


class SectionOrder:
    """The seeds of two texts, and an `aligner` for the source and the reordered target."""

    def __init__(self, texts: Texts, known: KnownTranslations, vectors: SubwordVectors | None) -> None:
        source, target = texts
        embeddings = (Embeddings(vectors[0]), Embeddings(vectors[1])) if vectors else None
        candidates = find_candidates(texts, extract_literals(texts, known), embeddings)
        probabilities = candidates.compute_probabilities(
            load_weights()["encoder_seeds" if vectors else "lexical_seeds"]
        )
        is_seed = probabilities > _MIN_SEED_PROBABILITY
        self.seeds, self.seed_probabilities = candidates.points[is_seed], probabilities[is_seed]
        runs = _find_runs(self.seeds, self.seed_probabilities)
        self.order = _order_sections(runs, len(target))
        anchors = np.concatenate([np.zeros((0, 2), np.int64), *runs])
        anchors[:, 1] = np.argsort(self.order)[anchors[:, 1]]
        self.anchors = anchors
        reordered = Text([target.sentences[index] for index in self.order], target.language)
        self.aligner = Aligner((source, reordered), known, anchors=find_ascending_chain(anchors))
        self.evidence = []
        if vectors and embeddings:
            self.evidence = [EmbeddingEvidence(embeddings[0], Embeddings([vectors[1][index] for index in self.order]))]


def align_comparable_texts(
    texts: Texts, known: KnownTranslations, vectors: SubwordVectors | None, progress: Progress
) -> list[Link]:
    """Return links that hold each sentence once, in no particular order."""
    weights = load_weights()
    progress(0, 4)
    sections = SectionOrder(texts, known, vectors)
    aligner = sections.aligner
    if not (vectors or len(sections.anchors) or (sections.seed_probabilities >= MIN_CONFIDENCE).any()):
        # Texts that share no tokens can still be parallel.
        return align_parallel_texts(texts, known, (), None, progress)
    progress(1, 4)
    solution = aligner.solve_coarse_pass(weights["comparable_coarse"])
    progress(2, 4)
    solution = aligner.solve_problem(aligner.build_fine_problem(solution), weights["comparable_lexical"])
    progress(3, 4)
    problem = aligner.build_fine_problem(solution, sections.evidence)
    solution = aligner.solve_problem(problem, weights["comparable_encoder" if vectors else "comparable_lexical"])
    anchor_columns = dict(sections.anchors.tolist())
    pairs = [pair for pair in solution.pairs if _is_near_anchor(pair, anchor_columns)]
    links = [
        replace(link, target_indices=tuple(sections.order[index] for index in link.target_indices))
        for link in build_links(replace(solution, pairs=pairs))
    ]
    links = _demote_number_conflicts(_add_seeds(links, sections.seeds, sections.seed_probabilities), texts)
    if not any(link.source_indices and link.target_indices and link.confidence >= MIN_CONFIDENCE for link in links):
        raise UnrelatedDocumentsError("The documents have no sentences that appear to be translations of each other.")
    return links


def _demote_number_conflicts(links: list[Link], texts: Texts) -> list[Link]:
    """Make a pair uncertain if its sides have only different numbers, as in two instances of one template."""
    source_numbers, target_numbers = (
        [{literal for literal in literals if literal[0] == "#"} for literals in text.list_literals()] for text in texts
    )
    demoted = []
    for link in links:
        source = {*source_numbers[index] for index in link.source_indices}
        target = {*target_numbers[index] for index in link.target_indices}
        has_conflict = source and target and source.isdisjoint(target)
        demoted.append(replace(link, confidence=round(0.4 * link.confidence, 4)) if has_conflict else link)
    return demoted


def _is_near_anchor(pair: Pair, anchor_columns: dict[int, int]) -> bool:
    rows = range(pair.source_start - _MAX_ANCHOR_DISTANCE, pair.source_end + _MAX_ANCHOR_DISTANCE)
    columns = range(pair.target_start - _MAX_ANCHOR_DISTANCE, pair.target_end + _MAX_ANCHOR_DISTANCE)
    return any(anchor_columns[row] in columns for row in rows if row in anchor_columns)


def _find_runs(seeds: Array, probabilities: Array) -> list[Array]:
    """Return chains of seeds that ascend in small steps, in target order. Their target ranges do not overlap."""
    if not len(seeds):
        return []
    chains: list[list[int]] = []
    open_chains: list[list[int]] = []
    points = seeds.tolist()
    for index in np.argsort(seeds[:, 1]).tolist():
        row, column = points[index]
        open_chains = [chain for chain in open_chains if column - points[chain[-1]][1] <= _MAX_RUN_STEP]
        for chain in sorted(open_chains, key=len, reverse=True):
            row_step, column_step = row - points[chain[-1]][0], column - points[chain[-1]][1]
            if 0 < row_step <= _MAX_RUN_STEP and abs(row_step - column_step) <= _MAX_RUN_DRIFT:
                chain.append(index)
                break
        else:
            chains.append([index])
            open_chains.append(chains[-1])
    is_covered = np.zeros(seeds[:, 1].max(initial=0) + 1, bool)
    runs = []
    totals = [np.cumulative_sum(np.bincount(side, probabilities), include_initial=True) for side in seeds.T]
    for chain in sorted(chains, key=lambda chain: -probabilities[chain].sum()):
        columns = slice(points[chain[0]][1], points[chain[-1]][1] + 1)
        # In shuffled text, seeds form chains by chance, but other seeds surround those on both sides.
        surrounding_support = max(
            total[min(last + 2, len(total) - 1)] - total[max(first - 1, 0)]
            for total, first, last in zip(totals, points[chain[0]], points[chain[-1]], strict=True)
        )
        min_support = max(_MIN_RUN_SUPPORT, _MIN_RUN_PURITY * surrounding_support)
        if probabilities[chain].sum() >= min_support and not is_covered[columns].any():
            is_covered[columns] = True
            runs.append(seeds[chain])
    return sorted(runs, key=lambda run: run[0, 1])


def _order_sections(runs: list[Array], target_count: int) -> list[int]:
    """Return the target's indices with each run's section at the run's position in the source."""
    cuts = [0, *((first[-1, 1] + second[0, 1] + 1) // 2 for first, second in pairwise(runs)), target_count]
    ranks = sorted(range(len(runs)), key=lambda index: float(np.median(runs[index][:, 0]))) or [0]
    return [index for rank in ranks for index in range(cuts[rank], cuts[rank + 1])]


def _add_seeds(links: list[Link], seeds: Array, probabilities: Array) -> list[Link]:
    """Add the confident seeds, in place of the pairs that they contradict. Drop pairs across two sections."""
    pairs = [link for link in links if link.source_indices and link.target_indices]
    by_source = {index: link for link in pairs for index in link.source_indices}
    by_target = {index: link for link in pairs for index in link.target_indices}
    rejected = {link for link in pairs if any(b != a + 1 for a, b in pairwise(link.target_indices))}
    seed_links = [
        Link((row,), (column,), round(probability, 4))
        for (row, column), probability in zip(seeds.tolist(), probabilities.tolist(), strict=True)
        if probability >= _MIN_ISOLATED_PROBABILITY
    ]
    seed_rivals = [
        {by_source.get(seed.source_indices[0]), by_target.get(seed.target_indices[0])} for seed in seed_links
    ]
    for seed, rivals in zip(seed_links, seed_rivals, strict=True):
        confidence = 1.0 if seed.confidence >= _MIN_OVERRIDING_PROBABILITY else seed.confidence
        if len(rivals) == 2 and all(rival.confidence <= confidence for rival in rivals if rival):
            rejected.update(filter(None, rivals))
    pairs = [link for link in pairs if link not in rejected]
    pairs += [seed for seed, rivals in zip(seed_links, seed_rivals, strict=True) if rivals - {None} <= rejected]
    sources, targets = {*link.source_indices for link in pairs}, {*link.target_indices for link in pairs}
    for link in links:
        confidence = round(1 - link.confidence, 4) if link in rejected else link.confidence
        pairs += [Link((index,), (), confidence) for index in link.source_indices if index not in sources]
        pairs += [Link((), (index,), confidence) for index in link.target_indices if index not in targets]
    return pairs
