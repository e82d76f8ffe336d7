"""Fit the weights of the next-word predictor, in two steps.

    python -m tests.benchmarks.prediction_training dump en-de.tsv.xz DIRECTORY --first 1 --last 700
    python -m tests.benchmarks.prediction_training dump en-de.tsv.xz DIRECTORY --first 701 --last 1000 --no-engine
    python -m tests.benchmarks.prediction_training fit en-de.tsv.xz DIRECTORY

`dump` stores the candidates and features at the carets that turning each prefill into its reference passes through.
t5-small must be installed, and the weights of `tests.benchmarks.adaptation` must be fitted first.
"""

import argparse
import pickle
import random
import time
from contextlib import closing
from dataclasses import replace
from difflib import SequenceMatcher
from pathlib import Path
from unittest.mock import patch

import numpy as np

from app.alignment.pairs import split_tokens
from app.prediction.evidence import is_word_form
from app.prediction.features import OTHER, STOP
from app.prediction.predictor import split_following_text, split_text
from app.suggestions.caret_completion import ProjectCompleter
from tests.benchmarks import prediction_data as data
from tm.records.term import Term, TermHit
from tm.text.tagged import TaggedText


def iter_boundaries(draft, reference, rng):
    """Yield the token index, the text after the caret, and whether that token is still to be written there."""
    old, new = (split_tokens(TaggedText.of(text)) for text in (draft, reference))
    old_ends = [0, *(token.end for token in old)]
    matcher = SequenceMatcher(None, *([t[x.start : x.end] for x in xs] for t, xs in ((draft, old), (reference, new))))
    for operation, old_start, old_end, start, end in matcher.get_opcodes():
        after = draft[old_ends[old_end] :]
        if operation != "equal":
            yield from ((index, after, True) for index in range(start, end) if draft or rng.random() < 0.5)
            if rng.random() < 0.5:
                yield end, after, False
        elif rng.random() < 0.15:  # The caret merely passes through correct text.
            offset = rng.randrange(end - start)
            yield start + offset, draft[old_ends[old_start + offset] :], False
    if draft and rng.random() < 0.3:  # The translator deletes more than is wrong, and writes it again.
        start = rng.choice([0, rng.randrange(len(new))])
        yield from ((index, "", True) for index in range(start, min(start + 4, len(new))))


def iter_examples(predictor, draft, reference, has_engine, rng):
    """Yield a feature matrix and the index of its right row."""
    tokens, forms = split_tokens(TaggedText.of(reference)), split_text(reference)
    ends = [0, *(token.end for token in tokens)]

    def build_example(index, after, use_engine, gap, typed, expected):
        boundary, _ = predictor.get_boundary(reference[: ends[index]], split_following_text(after), use_engine)
        candidates, features = boundary.build_features(gap, typed)
        return features.astype(np.float16), candidates.index(expected if expected in candidates else OTHER)

    previous_index = None
    for index, after, is_missing in iter_boundaries(draft, reference, rng):
        if not is_missing:
            yield build_example(index, after, has_engine and rng.random() < 0.4, "", "", STOP)
            continue
        if index and previous_index != index - 1 and is_word_form(finished := forms[index - 1]):
            gap = reference[ends[index - 1] : tokens[index - 1].start]
            yield build_example(index - 1, after, has_engine and rng.random() < 0.1, gap, finished, finished)
        previous_index, form, gap = index, forms[index], reference[ends[index] : tokens[index].start]
        prefixes = [("", "")]
        prefixes += [(gap, "")] * (bool(gap) and rng.random() < 0.5)
        if is_word_form(form):
            lengths = {1, rng.randint(2, 3), rng.randint(1, len(form)), rng.choice([1, len(form)])}
            prefixes += [(gap, form[:length]) for length in sorted(lengths) if length <= len(form)]
        for use_engine in [True, *[False] * (rng.random() < 0.5)] if has_engine else [False]:
            yield from (build_example(index, after, use_engine, *prefix, form) for prefix in prefixes)


def draw_terms(aligner, source, reference, rng):
    """Return simulated term hits: long source words with their translation in `reference`, or sometimes another."""
    pair, hits = aligner.align_pair(source, TaggedText.of(reference)), []
    for first, second in pair.links:
        token, target = (
            pair.source_tokens[first],
            reference[pair.target_tokens[second].start : pair.target_tokens[second].end],
        )
        if min(len(token.word), len(target)) > 4 and target.isalpha() and rng.random() < 0.5:
            if rng.random() < 0.25 and (others := aligner.get_translations(token.word, 3)):
                target = rng.choice(others).word
            text = source[token.start : token.end].plain
            hits.append(TermHit(token.start, token.end, text, text, (Term(language="", text=target),), False, ()))
    return hits


def dump_examples(options):
    directory = options.directory / "small" if options.small_memory else options.directory
    store, project, pairs = data.open_sample(
        directory, options.pairs, memory_size=1500 if options.small_memory else None
    )
    examples, has_engine = [], not options.no_engine
    cache = data.cache_decoder_outputs(options.directory)
    with store, cache, closing(ProjectCompleter(store, project.id)) as completer:
        mt_provider = completer.provider.mt_provider
        for number in range(options.first, options.last + 1):
            (segment, reference), rng = pairs[number - 1], random.Random(number)
            query = completer.get_query(number, use_mt=has_engine)
            query = replace(query, use_memory=not options.small_memory or number % 3 > 0)
            aligner = mt_provider.aligners.get_aligner(segment.languages)
            terms = draw_terms(aligner, segment.source, reference, rng) if number % 7 == 0 else []
            with patch.object(mt_provider.glossary, "find_terms", return_value=terms):
                predictor = completer.provider.get_predictor(query)
                draft = query.draft[0].plain if query.draft else ""
                examples += iter_examples(predictor, draft, reference, has_engine, rng)
    (options.directory / f"examples-{options.first}.pickle").write_bytes(pickle.dumps(examples))
    print(f"{len(examples):,} examples; the right token is a candidate in {np.mean([r != 1 for _, r in examples]):.1%}")


def fit_weights(options):
    examples = [*pickle.loads(path.read_bytes()) for path in sorted(options.directory.glob("examples-*.pickle"))]
    groups = [(features, np.arange(len(features)) == row) for features, row in examples]
    validation_count = int(len(groups) * options.validation)
    network = data.fit_network(
        groups[validation_count:], data.compute_softmax_gradient, options.hidden, options.epochs, options.decay
    )
    data.save_network("next-word", network)
    for name, sample in (("validation", examples[:validation_count]), ("training", examples[validation_count::10])):
        scores = [(network.compute_scores(features.astype(np.float32)), row) for features, row in sample]
        if scores:
            loss = np.mean([np.logaddexp.reduce(values) - values[row] for values, row in scores])
            print(
                f"{name}: loss {loss:.3f}, accuracy {np.mean([values.argmax() == row for values, row in scores]):.3f}"
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("step", choices=("dump", "fit"))
    parser.add_argument("pairs", type=Path, help="package, source and target on each line; xz")
    parser.add_argument("directory", type=Path)
    parser.add_argument("--first", type=int, default=1)
    parser.add_argument("--last", type=int, default=700)
    parser.add_argument("--no-engine", action="store_true")
    parser.add_argument("--small-memory", action="store_true", help="1,500 units, and none for every third segment")
    parser.add_argument("--hidden", type=int, default=48)
    parser.add_argument("--epochs", type=int, default=5)
    parser.add_argument("--decay", type=float, default=0.2)
    parser.add_argument("--validation", type=float, default=0, help="the share of the examples to leave out")
    options = parser.parse_args()
    (dump_examples if options.step == "dump" else fit_weights)(options)
    print(f"{time.process_time():.0f} s of CPU")


if __name__ == "__main__":
    main()
