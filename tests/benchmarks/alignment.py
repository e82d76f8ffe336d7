"""Quality and cost of document alignment.

    python -m tests.benchmarks.alignment DATA_SET_DIRECTORY... [--model labse] [--comparable]
    python -m tests.benchmarks.alignment WORD_LINKS.tsv... --model labse

`--comparable` drops one side of half the pairs; `--sections N` then shuffles the target in sections of N pairs.
The baseline is the aligner's own first pass, which learns no lexicon; for words, it is the HMM without a model.
"""

import argparse
import resource
import time
from pathlib import Path

from app.alignment.encoder_install import load_encoder
from app.alignment.encoder_words import align_encoded_corpus
from app.alignment.search.parallel import build_links
from app.alignment.search.passes import Aligner
from app.alignment.search.text import Text
from app.alignment.sentences import MIN_CONFIDENCE, align_sentences
from app.alignment.weights import load_weights
from app.alignment.words import align_corpus
from tests.benchmarks.alignment_data import drop_sides, load_documents, score_links, shuffle_sections
from tests.benchmarks.report import print_header, print_row
from tests.benchmarks.word_alignment import compute_error_rate, read_rows


def align_first_pass(document):
    texts = Text(document.source, document.languages.source), Text(document.target, document.languages.target)
    return build_links(Aligner(texts).solve_coarse_pass(load_weights()["coarse"]))


def measure_data_set(directory, model="", comparable=False, sections=0):
    documents = load_documents(directory)
    if comparable:
        documents = [drop_sides(document, 1000 + index) for index, document in enumerate(documents)]
    if sections:
        documents = [shuffle_sections(document, index, sections) for index, document in enumerate(documents)]
    start = time.process_time()
    links = [align_sentences(d.source, d.target, d.languages, model=model, comparable=comparable) for d in documents]
    seconds, start = time.process_time() - start, time.process_time()
    baseline_links = list(map(align_first_pass, documents))
    baseline_seconds = time.process_time() - start
    scores, baseline = score_links(documents, links), score_links(documents, baseline_links)
    for name, score in scores.items():
        print_row(f"{directory.name}: {name}", score, baseline[name])
    confident = score_links(documents, [[link for link in item if link.confidence >= MIN_CONFIDENCE] for item in links])
    print_row(f"{directory.name}: pair_precision of confident links", confident["pair_precision"])
    print_row(f"{directory.name}: CPU seconds", f"{seconds:.1f}", f"{baseline_seconds:.1f}")


def measure_word_links(path, model):
    rows = read_rows(path)
    pairs = [(source.split(), target.split()) for source, target, _ in rows]
    links = align_encoded_corpus(pairs, load_encoder(model))
    rates = (f"{compute_error_rate(rows, item):.2f}" for item in (links, align_corpus(pairs)))
    print_row(f"{path.stem}: alignment error rate", *rates)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("paths", nargs="+", type=Path)
    parser.add_argument("--model", default="")
    parser.add_argument("--comparable", action="store_true")
    parser.add_argument("--sections", type=int, default=0)
    arguments = parser.parse_args()
    print_header()
    for path in arguments.paths:
        if path.is_dir():
            measure_data_set(path, arguments.model, arguments.comparable, arguments.sections)
        else:
            measure_word_links(path, arguments.model)
    print_row("Peak memory, MB", resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024)


if __name__ == "__main__":
    main()
