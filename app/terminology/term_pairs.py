"""Proposes term pairs from aligned sentences, through their word links."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from math import log2
from typing import NamedTuple

from app.alignment.pairs import AlignedPair, split_tokens
from app.terminology.candidates import MIN_OCCURRENCES
from app.terminology.phrases import Phrase, iter_phrases, iter_source_phrases
from tm.progress import Progress, ignore_progress
from tm.text.languages import LanguagePair
from tm.text.tagged import TaggedText
from tm.text.tokens import fold_text
lazy from app.alignment.encoder_install import load_encoder
lazy from app.alignment.encoder_words import align_encoded_corpus
lazy from app.alignment.training import MAX_TOKENS
lazy from app.alignment.words import align_corpus

type Key = tuple[str, ...]

_MIN_SCORE = 0.5


class TermPair(NamedTuple):
    source: str
    target: str
    pair_count: int  # Distinct sentence pairs in which the two are linked.
    score: float  # Dice's coefficient of the two phrases' occurrences, from 0 to 1.


def propose_term_pairs(
    pairs: Sequence[tuple[str, str]], languages: LanguagePair, *, model: str = "", progress: Progress = ignore_progress
) -> list[TermPair]:
    """Return the recurring source phrases that have a consistent translation in `pairs`, best first.

    `model` names the encoder that links the words; by default the links are learnt from `pairs`.
    """
    source_counts: Counter[Key] = Counter()
    target_counts: Counter[Key] = Counter()
    occurrences: dict[tuple[Key, Key], list[tuple[Phrase, Phrase]]] = defaultdict(list)
    for pair in _align_words(pairs, languages, model, progress):
        sources = list(iter_source_phrases(pair.source.plain, languages.source))
        targets = {(phrase.start, phrase.end): phrase for phrase in iter_phrases(pair.target.plain, languages.target)}
        source_counts.update({phrase.key for phrase in sources})
        target_counts.update({phrase.key for phrase in targets.values()})
        linked = {(s.key, t.key): (s, t) for s in sources if (t := _project_phrase(s, pair, targets))}
        for keys, phrases in linked.items():
            occurrences[keys].append(phrases)
    best_pairs: dict[Key, TermPair] = {}
    for (source_key, target_key), phrase_pairs in sorted(occurrences.items(), key=lambda item: -len(item[1])):
        score = 2 * len(phrase_pairs) / (source_counts[source_key] + target_counts[target_key])
        if len(phrase_pairs) >= MIN_OCCURRENCES and score >= _MIN_SCORE and source_key not in best_pairs:
            best_pairs[source_key] = TermPair(*_select_spellings(phrase_pairs), len(phrase_pairs), round(score, 2))
    # A phrase that occurs only inside a longer term is no term itself.
    fragments = {
        part
        for key, pair in best_pairs.items()
        for part in _iter_parts(key)
        if source_counts[part] - pair.pair_count < MIN_OCCURRENCES
    }
    proposals = [p for key, p in best_pairs.items() if key not in fragments and p.source.lower() != p.target.lower()]
    return sorted(proposals, key=lambda pair: -(pair.score**2) * log2(1 + pair.pair_count))


def _align_words(
    pairs: Sequence[tuple[str, str]], languages: LanguagePair, model: str, progress: Progress
) -> Iterator[AlignedPair]:
    texts = [
        (TaggedText.of(source), TaggedText.of(target)) for source, target in dict.fromkeys(pairs) if source != target
    ]
    tokens = [
        (split_tokens(source, languages.source)[:MAX_TOKENS], split_tokens(target, languages.target)[:MAX_TOKENS])
        for source, target in texts
    ]
    words = [
        ([source.plain[t.start : t.end] for t in sources], [target.plain[t.start : t.end] for t in targets])
        for (source, target), (sources, targets) in zip(texts, tokens, strict=True)
    ]
    if model:
        links = align_encoded_corpus(words, load_encoder(model), progress)
    else:
        links = align_corpus(words, languages, progress)
    return (
        AlignedPair(*pair, *pair_tokens, pair_links)
        for pair, pair_tokens, pair_links in zip(texts, tokens, links, strict=True)
    )


def _project_phrase(phrase: Phrase, pair: AlignedPair, targets: dict[tuple[int, int], Phrase]) -> Phrase | None:
    """Return the longest of `targets` in the span that `phrase` is linked to; that leaves out linked articles."""
    start = bisect_right(pair.source_tokens, phrase.start, key=lambda token: token.end)
    end = bisect_left(pair.source_tokens, phrase.end, key=lambda token: token.start)
    if not (span := pair.project_tokens(start, end)):
        return None
    tokens = pair.target_tokens[span[0] : span[1]]
    if len(tokens) > 3 * (end - start) + 3:
        return None
    inside = [targets[key] for first in tokens for last in tokens if (key := (first.start, last.end)) in targets]
    return max(inside, key=lambda target: target.end - target.start, default=None)


def _select_spellings(phrase_pairs: list[tuple[Phrase, Phrase]]) -> tuple[str, str]:
    """Return the shortest source form, which is rarely inflected, with its most frequent translation."""
    source_form = min((fold_text(source.text) for source, _ in phrase_pairs), key=len)
    candidates = [pair for pair in phrase_pairs if fold_text(pair[0].text) == source_form]
    counts = Counter(fold_text(target.text) for _, target in candidates)
    source, target = min(
        candidates,
        key=lambda pair: (
            -counts[fold_text(pair[1].text)],
            pair[0].starts_sentence + pair[1].starts_sentence,
            len(pair[1].text),
        ),
    )
    return source.text, target.text


def _iter_parts(key: Key) -> Iterator[Key]:
    return (key[start : start + size] for size in range(1, len(key)) for start in range(len(key) - size + 1))
