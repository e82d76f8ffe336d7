"""Gold sentence alignments and their scores.

A data set is a directory of NAME.src and NAME.tgt files with a sentence per line, and NAME.links files with a
link such as `[0, 1]:[2]` per line. Its name holds its languages, as in `textberg-de-fr-dev`.
"""

import json
import random
from dataclasses import dataclass, replace

from app.alignment.reading import read_sentences
from tm.text.languages import LanguagePair


@dataclass(frozen=True)
class GoldDocument:
    source: list
    target: list
    languages: LanguagePair
    links: set  # Of (source indices, target indices).


def load_documents(directory):
    languages = LanguagePair(*directory.name.split("-")[1:3])
    return [
        GoldDocument(
            read_sentences(path.with_suffix(".src"), languages.source, one_per_line=True),
            read_sentences(path.with_suffix(".tgt"), languages.target, one_per_line=True),
            languages,
            {tuple(tuple(json.loads(side)) for side in line.split(":")[:2]) for line in path.read_text().splitlines()},
        )
        for path in sorted(directory.glob("*.links"))
    ]


def select_sentences(document, source_indices, target_indices):
    """Return `document` with only these sentences, in this order."""
    new_indices = [{old: new for new, old in enumerate(indices)} for indices in (source_indices, target_indices)]
    links = set()
    for link in document.links:
        sources, targets = (
            tuple(sorted(new[i] for i in side if i in new)) for new, side in zip(new_indices, link, strict=True)
        )
        if sources and targets:
            links.add((sources, targets))
        else:
            links |= {((i,), ()) for i in sources} | {((), (i,)) for i in targets}
    source, target = [document.source[i] for i in source_indices], [document.target[i] for i in target_indices]
    return replace(document, source=source, target=target, links=links)


def drop_sides(document, seed, share=0.5):
    """Return `document` without one side of `share` of its pairs."""
    rng, dropped = random.Random(seed), (set(), set())
    for link in sorted(filter(all, document.links)):
        if rng.random() < share:
            side = rng.randrange(2)
            dropped[side].update(link[side])
    return select_sentences(
        document,
        [i for i in range(len(document.source)) if i not in dropped[0]],
        [i for i in range(len(document.target)) if i not in dropped[1]],
    )


def shuffle_sections(document, seed, link_count):
    """Return `document` with the target cut into sections of `link_count` pairs, in random order."""
    starts = sorted({0, *sorted(link[1][0] for link in document.links if all(link))[link_count::link_count]})
    sections = [range(start, end) for start, end in zip(starts, [*starts[1:], len(document.target)], strict=True)]
    random.Random(seed).shuffle(sections)
    return select_sentences(document, range(len(document.source)), [i for section in sections for i in section])


def score_links(documents, predictions):
    """Return strict F1 as Vecalign defines it, and the F1 and precision of the links with two sides."""
    gold = {(index, *link) for index, document in enumerate(documents) for link in document.links}
    predicted = {
        (index, link.source_indices, link.target_indices) for index, links in enumerate(predictions) for link in links
    }
    gold_pairs, pairs = ({link for link in links if all(link[1:])} for links in (gold, predicted))
    precision, recall = len(gold & predicted) / len(predicted), len(gold_pairs & pairs) / len(gold_pairs)
    return {
        "strict_f1": round(2 * precision * recall / max(precision + recall, 1e-9), 4),
        "pair_f1": round(2 * len(gold_pairs & pairs) / (len(gold_pairs) + len(pairs)), 4),
        "pair_precision": round(len(gold_pairs & pairs) / max(len(pairs), 1), 4),
    }
