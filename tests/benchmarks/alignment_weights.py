"""Refits resources/alignment/weights.json on development sets, starting from the current weights.

    python -m tests.benchmarks.alignment_weights DATA_SET_DIRECTORY... WORD_LINKS.tsv...

It needs the installed encoder. Never give it a test set.
"""

import json
import sys
from importlib.resources import files
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from app.alignment.encoder_install import load_encoder
from app.alignment.encoder_words import find_link_candidates
from app.alignment.search.comparable import SectionOrder
from app.alignment.search.embeddings import EmbeddingEvidence, Embeddings
from app.alignment.search.lexicon import extract_literals
from app.alignment.search.passes import Aligner
from app.alignment.search.seeds import find_candidates
from app.alignment.search.text import Text
from app.alignment.sentence_links import NO_KNOWN_TRANSLATIONS
from app.alignment.weights import load_weights
from tests.benchmarks.alignment_data import drop_sides, load_documents, select_sentences
from tests.benchmarks.alignment_training import Example, fit_weights, list_feature_names
from tests.benchmarks.word_alignment import read_rows


def analyse_document(document):
    return Text(document.source, document.languages.source), Text(document.target, document.languages.target)


def encode_texts(texts, encoder):
    return tuple([s.vectors for s in encoder.encode_words([string.split() for string in t.strings])] for t in texts)


def fit_pass(name, aligners, problems, documents):
    """Refit the weights `name`. Each language pair counts about equally, whatever its number of documents."""
    weights = load_weights()
    examples = []
    for aligner, problem, document in zip(aligners, problems, documents, strict=True):
        importance = 2 / sum(other.languages == document.languages for other in documents) ** 0.4
        examples.append(Example(aligner.texts, problem, document.links, list_feature_names(weights[name]), importance))
    weights[name] = fit_weights(examples, weights[name])


def fit_passes(prefix, aligners, evidence, documents):
    weights = load_weights()
    solutions = [aligner.solve_coarse_pass(weights[f"{prefix}coarse"]) for aligner in aligners]
    problems = [
        aligner.build_coarse_problem(np.full(len(aligner.texts[0]) + 1, 14), solution.statistics.length_ratio)
        for aligner, solution in zip(aligners, solutions, strict=True)
    ]
    fit_pass(f"{prefix}coarse", aligners, problems, documents)
    solutions = [aligner.solve_coarse_pass(weights[f"{prefix}coarse"]) for aligner in aligners]
    solutions = [
        aligner.solve_problem(aligner.build_fine_problem(solution), weights[f"{prefix}lexical"])
        for aligner, solution in zip(aligners, solutions, strict=True)
    ]
    fit_pass(
        f"{prefix}lexical", aligners, list(map(Aligner.build_fine_problem, aligners, solutions, strict=True)), documents
    )
    problems = list(map(Aligner.build_fine_problem, aligners, solutions, evidence, strict=True))
    fit_pass(f"{prefix}encoder", aligners, problems, documents)


def fit_parallel_weights(documents, encoder):
    aligners = [Aligner(analyse_document(document)) for document in documents]
    evidence = [[EmbeddingEvidence(*map(Embeddings, encode_texts(a.texts, encoder)))] for a in aligners]
    fit_passes("", aligners, evidence, documents)


def fit_seed_weights(name, documents, encoder):
    """Fit a logistic regression for whether a candidate is exactly a gold link."""
    matrices, labels = [], []
    for document in documents:
        texts = analyse_document(document)
        embeddings = encoder and tuple(map(Embeddings, encode_texts(texts, encoder)))
        candidates = find_candidates(texts, extract_literals(texts, NO_KNOWN_TRANSLATIONS), embeddings)
        matrices.append(np.stack(list(candidates.features.values()), axis=1))
        labels += [((row,), (column,)) in document.links for row, column in candidates.points.tolist()]
    fit_logistic_regression(name, candidates.features, np.concatenate(matrices), np.array(labels), 0.01)


def fit_word_link_weights(paths, encoder):
    matrices, labels = [], []
    for source, target, links in [*read_rows(path) for path in paths]:
        pair = source.split(), target.split()
        points, features = find_link_candidates(pair, *encoder.encode_words(pair))
        matrices.append(np.stack(list(features.values()), axis=1))
        labels += [f"{row}-{column}" in links.split() for row, column in points.tolist()]
    fit_logistic_regression("word_links", features, np.concatenate(matrices), np.array(labels), 0.1)


def fit_logistic_regression(name, feature_names, matrix, labels, regularisation):

    def compute_loss(vector):
        log_odds = matrix @ vector
        loss = np.logaddexp(0, log_odds).sum() - labels @ log_odds + regularisation * vector @ vector
        return loss, (expit(log_odds) - labels) @ matrix + 2 * regularisation * vector

    vector = minimize(compute_loss, np.zeros(matrix.shape[1]), jac=True).x
    load_weights()[name] = dict(zip(feature_names, np.round(vector, 3).tolist(), strict=True))


def select_unrelated_parts(document):
    """Return the start of the source with the end of the target."""
    source_count, target_count = len(document.source), len(document.target)
    return select_sentences(document, range(source_count // 4), range(3 * target_count // 4, target_count))


def fit_comparable_weights(documents, encoder):
    documents = [*documents, documents[0]]  # The first data set gets two samples.
    unrelated = list(map(select_unrelated_parts, documents))
    documents = [drop_sides(document, seed) for seed, document in enumerate(documents)]
    fit_seed_weights("lexical_seeds", documents + unrelated, None)
    fit_seed_weights("encoder_seeds", documents + unrelated, encoder)
    documents += unrelated[:3]
    orders = [
        SectionOrder(texts, NO_KNOWN_TRANSLATIONS, encode_texts(texts, encoder))
        for texts in map(analyse_document, documents)
    ]
    documents = [select_sentences(d, range(len(d.source)), o.order) for d, o in zip(documents, orders, strict=True)]
    fit_passes("comparable_", [order.aligner for order in orders], [order.evidence for order in orders], documents)


def save_weights():
    Path(files("resources") / "alignment" / "weights.json").write_text(json.dumps(load_weights(), indent=1) + "\n")


def main():
    paths = list(map(Path, sys.argv[1:]))
    documents = [*load_documents(path) for path in paths if path.is_dir()]
    encoder = load_encoder()
    fit_parallel_weights(documents, encoder)
    fit_comparable_weights(documents, encoder)
    fit_word_link_weights([path for path in paths if path.is_file()], encoder)
    save_weights()


if __name__ == "__main__":
    main()
