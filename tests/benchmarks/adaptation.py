"""Measure the TER of adapted against plain MT where there is no 75% match. With --train, fit the weights first.

    python -m tests.benchmarks.adaptation en-de.tsv.xz DIRECTORY --seed 1

DIRECTORY keeps the store and the model's outputs for one sample. t5-small must be installed.
"""

import argparse
import json
import time
from contextlib import closing
from functools import partial
from itertools import batched

import numpy as np
from rapidfuzz.distance import Levenshtein
from sacrebleu.metrics import CHRF, TER

from app.alignment.pairs import split_tokens
from app.editing.prefill import get_best_score
from app.nlp.sentences import find_sentence_spans
from app.prediction.adaptation import MtAdapter
from app.prediction.builder import EvidenceBuilder
from app.suggestions.providers import MatchProvider
from mt_connectors.local.engine import NeuralEngine
from mt_connectors.local.model_store import list_installed_models
from mt_connectors.protocol import Request
from tests.benchmarks import prediction_data as data
from tm.records.memory import SegmentContext
from tm.text.tagged import TaggedText


def count_edits(target, reference):
    texts = target, TaggedText.of(reference)
    return Levenshtein.distance(*([text[t.start : t.end].plain for t in split_tokens(text)] for text in texts))


def list_cases(store, project, pairs):
    """Return the selector, hypotheses and reference of each segment without a 75% match."""
    provider, context = MatchProvider(store, project.id, build_missing=True), SegmentContext("", "")
    pairs = [pair for pair in pairs if get_best_score(provider.find_suggestions(pair[0], context, 75)) < 75]
    adapter, languages = MtAdapter(EvidenceBuilder(store, project.id, provider.aligners)), pairs[0][0].languages
    model = list_installed_models()["t5-small"]
    cases = []
    with closing(NeuralEngine(model, find_sentence_spans)) as engine:
        translate = partial(engine.try_examples, languages=languages)
        for batch in batched(pairs, 64, strict=False):
            requests = [Request(segment.source) for segment, _ in batch]
            outputs = engine.translate(requests, languages)
            drafts = [(request, output.target) for request, output in zip(requests, outputs, strict=True)]
            results = adapter.list_hypotheses(drafts, languages, translate, model.name)
            cases += [(*result, reference) for result, (_, reference) in zip(results, batch, strict=True)]
    return cases


def train_networks(cases):
    cases, groups = [case for case in cases if case[0]], []
    for selector, hypotheses, reference in cases:
        for target, replacements in selector.list_replacements(hypotheses).items():
            if replacements:
                edit_count = count_edits(target, reference)
                gains = [edit_count - count_edits(r.apply_to(target), reference) for r in replacements]
                groups.append((np.array([r.features for r in replacements]), np.array(gains)))
    data.save_network("replacement", data.fit_network(groups, data.compute_squared_gradient, 12, 25, 0.3, 16))
    groups = []
    for selector, hypotheses, reference in cases:
        improved = selector.improve_hypotheses(hypotheses)
        edit_counts = np.array([count_edits(hypothesis.target, reference) for hypothesis in improved])
        groups.append((selector.build_features(improved), (edit_counts.mean() - edit_counts) / 2))
    data.save_network("hypothesis", data.fit_network(groups, data.compute_squared_gradient, 4, 60, 0.3, 16))


def measure_cases(cases):
    references = [reference for *_, reference in cases]
    plain = [hypotheses[0].target for _, hypotheses, _ in cases]
    adapted = [selector.select_target(h) if selector else h[0].target for selector, h, _ in cases]
    report = {"segments": len(cases)}
    for name, metric in (("ter", TER(normalized=True, case_sensitive=True)), ("chrf", CHRF())):
        scores = [metric.corpus_score([t.plain for t in side], [references]).score for side in (plain, adapted)]
        report[name] = {"plain": round(scores[0], 1), "adapted": round(scores[1], 1)}
        report[name]["change"] = f"{scores[1] / scores[0] - 1:+.1%}"
    changes = [count_edits(a, r) - count_edits(p, r) for p, a, r in zip(plain, adapted, references, strict=True)]
    return report | {"better": sum(change < 0 for change in changes), "worse": sum(change > 0 for change in changes)}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    data.add_sample_arguments(parser)
    parser.add_argument("--train", action="store_true", help="fit on 3/4 of the training sample, measure on the rest")
    options = parser.parse_args()
    store, project, pairs = data.open_requested_sample(options, options.train)
    with store, data.cache_decoder_outputs(options.directory):
        cases = list_cases(store, project, pairs[: options.size])
        if options.train:
            train_networks(cases[len(cases) // 4 :])
            cases = cases[: len(cases) // 4]
        print(json.dumps(measure_cases(cases) | {"cpu_seconds": round(time.process_time())}))


if __name__ == "__main__":
    main()
