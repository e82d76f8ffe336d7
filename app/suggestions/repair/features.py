"""The numeric features of a candidate patch. None of them depends on a particular language."""

from collections import Counter
from collections.abc import Collection, Container, Iterable, Sequence
from dataclasses import dataclass
from itertools import compress, pairwise
from math import log1p, sqrt
from operator import itemgetter
from typing import NamedTuple

from rapidfuzz.distance import Indel, Levenshtein

from app.alignment.pairs import split_folded_tokens
from app.suggestions.repair.candidates import Candidate, Evidence, Placement, Proposal, Source
from app.suggestions.repair.differences import RepairProblem, normalise_value
from tm.text.tokens import is_generic

type Features = dict[str, float]
type Lexicon = dict[str, float]  # A probability by target word.
type Bigram = tuple[str, str]

_VOTED_SOURCES = (Source.MEMORY, Source.TERM)
_TERM_VOTE_COUNT = 10  # A term counts as this many unanimous votes.
_CONTEXT_SHARE_NAMES = [f"share_with_context_{size}" for size in range(3)]
_NO_PROPOSAL_FEATURES: Features = {
    **{source.value: 0 for source in Source if source not in _VOTED_SOURCES},
    **{placement.value: 0 for placement in Placement},
    **dict.fromkeys([*_CONTEXT_SHARE_NAMES, "left_context", "right_context", "votes", "best_share"], 0),
    "recased": True,
}


@dataclass(frozen=True, slots=True)
class Coverage:
    """What the candidates that cover the same changed source tokens have in common."""

    old_words: list[str]
    new_words: list[str]
    old_lexicon: Lexicon
    new_lexicon: Lexicon
    linked_indexes: set[int]  # Of the target tokens linked to the covered tokens.
    other_linked_indexes: set[int]  # Of those linked to any other token.
    similar_words: set[str]  # The target words of the similar units that have all `new_words`.
    overlapping: list[tuple[float, Candidate]]  # The candidates that share a covered token, by descending support.
    unchanged_support: float  # Of the one among them that leaves the target unchanged.


class WordChange(NamedTuple):
    """The folded words of a candidate's target, and how they differ from the unpatched target's."""

    words: list[str]
    inserted: list[str]
    removed: list[str]


class FeatureExtractor:
    """Compares each of `candidates` with the unpatched target and with its competitors."""

    def __init__(self, problem: RepairProblem, evidence: Evidence, candidates: Sequence[Candidate]) -> None:
        self._problem, self._evidence, self._statistics = problem, evidence, evidence.statistics
        self._supports = sorted([(_sum_shares(c.proposals), c) for c in candidates], key=itemgetter(0), reverse=True)
        self._query_words = [token.word for token in problem.query_tokens]
        self._source_words = [token.word for token in problem.pair.source_tokens]
        self._target_words = [token.word for token in problem.pair.target_tokens]
        self._mt_words = [token.word for token in evidence.mt.target_tokens] if evidence.mt else []
        self._target_counts, self._target_bigrams = Counter(self._target_words), set(pairwise(self._target_words))
        self._query_lexicons = [*map(self._statistics.get_lexicon, self._query_words)]
        self._unpatched_scores = [_score_translation(lexicon, self._target_counts) for lexicon in self._query_lexicons]
        self._unchanged_lexicon = _merge_lexicons(
            lexicon for index, lexicon in enumerate(self._query_lexicons) if index not in problem.changed_new
        )
        self._changed_lexicon = _merge_lexicons(self._query_lexicons[index] for index in problem.changed_new)
        self._unchanged_parts = [w for w, share in self._unchanged_lexicon.items() if share > 0.05 and len(w) > 3]
        self._coverages: dict[tuple[frozenset[int], frozenset[int]], tuple[Coverage, Features]] = {}

    def compare_words(self, candidate: Candidate) -> WordChange:
        words = split_folded_tokens(candidate.text.replace("\ufffc", " "), self._problem.languages.target)
        counts, old_counts = Counter(words), self._target_counts
        return WordChange(words, _subtract_words(counts, old_counts), _subtract_words(old_counts, counts))

    def corrupts_values(self, change: WordChange) -> bool:
        """Return whether `change` loses a number or placeholder of the query, or gains one that it lacks."""
        if not any(map(is_generic, change.inserted + change.removed)):
            return False
        query, old, new = map(_count_values, (self._query_words, self._target_words, change.words))
        return bool((new - old) - (query - old) or (old & query) - new)

    def extract_features(self, candidate: Candidate, change: WordChange) -> Features:
        key = candidate.covered_old, candidate.covered_new
        if key not in self._coverages:
            coverage = self._build_coverage(candidate)
            self._coverages[key] = coverage, self._describe_coverage(candidate, coverage)
        coverage, coverage_features = self._coverages[key]
        added_bigrams = (bigrams := set(pairwise(change.words))) - self._target_bigrams
        return {
            **coverage_features,
            **self._describe_proposals(candidate, coverage),
            **self._describe_shape(candidate, change, coverage),
            **self._describe_links(candidate, coverage),
            **self._describe_adequacy(change, coverage),
            **self._describe_fluency(change, added_bigrams, self._target_bigrams - bigrams),
            **self._describe_agreement(change, coverage, added_bigrams),
        }

    def _build_coverage(self, candidate: Candidate) -> Coverage:
        problem, get_lexicon = self._problem, self._statistics.get_lexicon
        old_words = [self._source_words[index] for index in sorted(candidate.covered_old)]
        new_words = [self._query_words[index] for index in sorted(candidate.covered_new)]
        overlapping = [entry for entry in self._supports if entry[1].shares_tokens(candidate)]
        similar_words = {
            token.word
            for _, pair in self._evidence.similar_units
            if new_words and {token.word for token in pair.source_tokens}.issuperset(new_words)
            for token in pair.target_tokens
        }
        return Coverage(
            old_words,
            new_words,
            _merge_lexicons(map(get_lexicon, old_words)),
            _merge_lexicons(map(get_lexicon, new_words)),
            set(problem.get_linked_indexes(candidate.covered_old)),
            {second for first, second in problem.pair.links if first not in candidate.covered_old},
            similar_words,
            overlapping,
            sum([support for support, other in overlapping if other.text == problem.target_text]),
        )

    def _describe_coverage(self, candidate: Candidate, coverage: Coverage) -> Features:
        problem, old_words, new_words = self._problem, coverage.old_words, coverage.new_words
        touched_count = sum(
            len(old) + len(new)
            for old, new in ((range(*d.old), range(*d.new)) for d in problem.differences)
            if not (candidate.covered_old.isdisjoint(old) and candidate.covered_new.isdisjoint(new))
        )
        source_counts = [self._statistics.count_source_phrase((word,)) for word in new_words]
        return {
            "unchanged_support": log1p(coverage.unchanged_support),
            "new_words": log1p(len(new_words)),
            "old_words": log1p(len(old_words)),
            "only_marks": not any(word[-1].isalnum() for word in new_words + old_words),
            "values": any(map(is_generic, new_words + old_words)),
            "coverage": (len(old_words) + len(new_words)) / touched_count,
            "changed_share": len(problem.changed_new) / len(self._query_words),
            "query_length": log1p(len(self._query_words)),
            "source_similarity": Indel.normalized_similarity(" ".join(new_words), " ".join(old_words)),
            "new_words_moved": _compute_share(new_words, [self._source_words[i] for i in problem.changed_old]),
            "old_words_moved": _compute_share(old_words, [self._query_words[i] for i in problem.changed_new]),
            "new_translated_before": _average([self._unpatched_scores[index] for index in candidate.covered_new]),
            "least_source_count": log1p(min(source_counts, default=0)),
            "has_similar_unit": bool(coverage.similar_words),
            "has_mt": bool(self._evidence.mt),
        }

    def _describe_proposals(self, candidate: Candidate, coverage: Coverage) -> Features:
        features = _NO_PROPOSAL_FEATURES.copy()
        source_counts: dict[Source, int] = {}
        for window, (_, source, share, vote_count, is_recased), placement in candidate.proposals:
            left, right = self._problem.count_context(window)
            source_counts[source] = source_counts.get(source, 0) + 1
            features[placement] = True
            features["best_share"] = max(features["best_share"], share)
            features["recased"] = features["recased"] and is_recased
            if source is not Source.COPY:
                features["left_context"] = features["left_context"] or left > 0
                features["right_context"] = features["right_context"] or right > 0
            if source in _VOTED_SOURCES:
                name = _CONTEXT_SHARE_NAMES[min(left + right, 2)]
                features[name] = max(features[name], share)
                features["votes"] = max(features["votes"], log1p(vote_count or _TERM_VOTE_COUNT))
        for source, count in source_counts.items():
            if source not in _VOTED_SOURCES:
                features[source] = log1p(count)
        rival_support = next((support for support, other in coverage.overlapping if other is not candidate), 0)
        features["support"], features["rival_support"] = log1p(_sum_shares(candidate.proposals)), log1p(rival_support)
        return features

    def _describe_shape(self, candidate: Candidate, change: WordChange, coverage: Coverage) -> Features:
        target, first = self._problem.target_text, candidate.splices[0]
        old_text, new_text = target[first.start : first.end].strip(), first.text.strip()
        (_, inserted, removed), old_words, new_words = change, coverage.old_words, coverage.new_words
        # In a good patch, these two lists have about the same size by any measure.
        surplus, deficit = inserted + old_words, removed + new_words
        return {
            "inserted": log1p(len(inserted)),
            "removed": log1p(len(removed)),
            "growth": max(-3, min(3, len(inserted) - len(removed))),
            "growth_error": min(3, abs(len(surplus) - len(deficit))),
            "letter_error": log1p(abs(len("".join(surplus)) - len("".join(deficit)))),
            "mark_error": min(3, abs(_count_marks(surplus) - _count_marks(deficit))),
            "is_case_changed": bool(old_text and new_text) and old_text[0].isupper() != new_text[0].isupper(),
            "inserts_capital": first.start > 0 and new_text[:1].isupper() and not old_text[:1].isupper(),
            "at_start": first.start == 0,
            "at_end": candidate.splices[-1].end == len(target),
            "underscore_error": ("_" in "".join(inserted)) != ("_" in "".join(new_words)),
            "target_similarity": Indel.normalized_similarity(" ".join(inserted), " ".join(removed)),
            "duplicates": _compute_share(inserted, self._target_counts),
            "old_words_copied": _compute_share([w for w in old_words if w[-1].isalnum()], removed),
            "new_words_copied": _compute_share([w for w in new_words if w[-1].isalnum()], inserted),
        }

    def _describe_links(self, candidate: Candidate, coverage: Coverage) -> Features:
        replaced = {
            index
            for start, end, _ in candidate.splices
            for index, token in enumerate(self._problem.pair.target_tokens)
            if start < token.end and token.start < end
        }
        expected, others = coverage.linked_indexes, coverage.other_linked_indexes
        return {
            "replaces_other_links": log1p(len(replaced & others)),
            "replaces_unlinked": log1p(len(replaced - others - expected)),
            "leaves_links": log1p(len(expected - replaced)),
        }

    def _describe_adequacy(self, change: WordChange, coverage: Coverage) -> Features:
        (words, inserted, removed), old_lexicon, new_lexicon = change, coverage.old_lexicon, coverage.new_lexicon
        unchanged_lexicon, changed_lexicon = self._unchanged_lexicon, self._changed_lexicon
        inserted_scores = [max(unchanged_lexicon.get(w, 0), changed_lexicon.get(w, 0)) ** 0.5 for w in inserted]
        present, edited, get_lexicon = set(words), inserted + removed, self._statistics.get_lexicon
        gains = [
            _score_translation(lexicon, present) - score
            for lexicon, score in zip(self._query_lexicons, self._unpatched_scores, strict=True)
            if not lexicon.keys().isdisjoint(edited)
        ]
        # A word that only the replaced text translated, as a part of a compound, is lost.
        remaining, removed_text = " ".join(words), " ".join(removed)
        return {
            "inserted_from_new": _average([new_lexicon.get(word, 0) ** 0.5 for word in inserted]),
            "inserted_from_query": _average(inserted_scores),
            "least_inserted_from_query": min(inserted_scores, default=0),
            "removed_from_old": _average([old_lexicon.get(word, 0) ** 0.5 for word in removed]),
            "removed_from_new": max([new_lexicon.get(word, 0) for word in removed], default=0) ** 0.5,
            "removed_from_unchanged": max([unchanged_lexicon.get(word, 0) for word in removed], default=0) ** 0.5,
            "loses_part": any(part in removed_text and part not in remaining for part in self._unchanged_parts),
            "new_translated_after": _average([_score_translation(get_lexicon(w), present) for w in coverage.new_words]),
            "old_translated_after": _average([_score_translation(get_lexicon(w), present) for w in coverage.old_words]),
            "query_translation_gain": sum(gains),
        }

    def _describe_fluency(self, change: WordChange, added_bigrams: set[Bigram], lost_bigrams: set[Bigram]) -> Features:
        count = self._statistics.count_target_phrase
        added, lost = sorted(map(count, added_bigrams)), sorted(map(count, lost_bigrams))
        return {
            "unseen_bigrams": log1p(added.count(0)),
            "least_bigram_count": log1p(min(added, default=0)),
            "mean_bigram_count": _average([*map(log1p, added)]),
            "lost_bigram_count": _average([*map(log1p, lost)]),
            "least_word_count": log1p(min([count((word,)) for word in change.inserted], default=0)),
        }

    def _describe_agreement(self, change: WordChange, coverage: Coverage, added_bigrams: set[Bigram]) -> Features:
        """Compare `change` with the engine's translation, and with similar units that have the new words."""
        (words, inserted, removed), mt_words = change, self._mt_words
        mt_gain = 0
        if self._evidence.mt:
            mt_gain = Levenshtein.distance(self._target_words, mt_words) - Levenshtein.distance(words, mt_words)
        return {
            "inserted_in_similar": _compute_share(inserted, coverage.similar_words),
            "removed_in_similar": _compute_share(removed, coverage.similar_words),
            "inserted_in_mt": _compute_share(inserted, mt_words),
            "removed_in_mt": _compute_share(removed, mt_words),
            "bigrams_in_mt": _compute_share(added_bigrams, set(pairwise(mt_words))),
            "mt_gain": max(-3, min(3, mt_gain)),
        }


def _merge_lexicons(lexicons: Iterable[Lexicon]) -> Lexicon:
    """Return each target word's highest probability in `lexicons`."""
    merged: Lexicon = {}
    for lexicon in lexicons:
        higher = {word: merged[word] for word in lexicon.keys() & merged.keys() if merged[word] > lexicon[word]}
        merged |= lexicon
        merged |= higher
    return merged


def _score_translation(lexicon: Lexicon, target_words: Container[str]) -> float:
    """Return the square root of the probability mass that `target_words` hold in a source word's `lexicon`."""
    return sqrt(min(sum(compress(lexicon.values(), map(target_words.__contains__, lexicon))), 1))


def _count_marks(words: Sequence[str]) -> int:
    return len([word for word in words if not word[-1].isalnum()])


def _count_values(words: Iterable[str]) -> Counter[str]:
    return Counter(map(normalise_value, filter(is_generic, words)))


def _subtract_words(first: Counter[str], second: Counter[str]) -> list[str]:
    """Return the multiset difference, in the order of `first`."""
    return [*[word] * surplus for word, count in first.items() if (surplus := count - second.get(word, 0)) > 0]


def _sum_shares(proposals: Iterable[Proposal]) -> float:
    return sum([p.translation.share for p in proposals if p.translation.source in _VOTED_SOURCES])


def _average(values: Sequence[float]) -> float:
    return sum(values) / len(values) if values else 0


def _compute_share[T](items: Collection[T], others: Collection[T]) -> float:
    """Return the fraction of `items` that are in `others`, or 0 if there are no `items`."""
    return sum(map(others.__contains__, items)) / len(items) if items and others else 0
