"""Learns readable rules from pairs of MT and confirmed text.

Transformation-based learning (Brill 1995): apply the replacement that brings the MT closest to the
confirmed text, then re-evaluate the rest, so no two proposals claim the same correction.
"""

import hashlib
import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from app.rules.candidates import RuleCandidate, extract_candidates, tokenise
from app.rules.engine import CompiledRule, describe_rule
from tm.progress import Progress, ignore_progress, scale_progress
from tm.records.rule import MatchPosition, Rule
from tm.text.substitution import apply_edits, strip_formatting
from tm.text.tagged import TaggedText

_MAX_EXAMPLES = 12  # Per proposal, for examples and for counter-examples.
_MAX_CONDITIONS = 3
_MIN_TERM_AGREEMENT = 0.7
_MAX_SEGMENT_LENGTH = 5_000  # Characters. Comparing takes quadratic time.


@dataclass(frozen=True, slots=True)
class LearningThresholds:
    min_support: int = 3  # Distinct segments that a rule must improve.
    min_precision: float = 0.6  # Their fraction of all segments that it changes.
    min_odds: int = 6  # Improved segments required per worsened segment.
    min_dice: float = 0.25  # Dice coefficient from which a source word is a condition.


DEFAULT_THRESHOLDS = LearningThresholds()


class Correction(NamedTuple):
    source: TaggedText
    mt: TaggedText
    final: TaggedText  # Equals `mt` if the translator changed nothing.
    number: int = 0  # The segment's.


@dataclass(frozen=True, slots=True)
class RuleProposal:
    """A proposed rule with its evidence."""

    rule: Rule
    support_count: int  # Segments that it would have brought closer to the confirmed text.
    contradiction_count: int  # Other segments that it would have changed.
    saved_edits: int  # Net character edits that it would have saved.
    examples: tuple[Correction, ...]
    counter_examples: tuple[Correction, ...]
    term: tuple[str, str] | None = None  # Source and translation, if it could be a term instead.

    @property
    def key(self) -> str:
        """A short hash that stays the same as the evidence grows."""
        rule = self.rule
        identity = rule.pattern, rule.replacement, rule.target_languages, rule.engine
        return hashlib.blake2b(repr(identity).encode(), digest_size=4).hexdigest()


class _RuleEvaluation(NamedTuple):
    better: dict[int, TaggedText]  # The rewritten MT, by correction index.
    same: dict[int, TaggedText]
    worse: dict[int, TaggedText]

    @property
    def changed(self) -> dict[int, TaggedText]:
        return self.better | self.same | self.worse

    @property
    def score(self) -> int:
        return 2 * len(self.better) - len(self.same) - 4 * len(self.worse)


def learn_rules(
    corrections: Iterable[Correction],
    template: Rule,
    thresholds: LearningThresholds = DEFAULT_THRESHOLDS,
    progress: Progress = ignore_progress,
) -> list[RuleProposal]:
    """Return proposals, best first, with the languages and the engine of `template`."""
    # A repeated segment is one piece of evidence.
    distinct = {
        (c.source.plain, c.mt.plain, c.final.plain): c
        for c in corrections
        if max(len(c.mt), len(c.final)) <= _MAX_SEGMENT_LENGTH
    }
    corpus = _Corpus(list(distinct.values()), thresholds)
    recurring = corpus.find_recurring(scale_progress(progress, 0, 3))
    queue: list[tuple[tuple[int, ...], int, CompiledRule]] = []
    for done, (candidate, indices) in enumerate(recurring.items()):
        scale_progress(progress, 1, 3)(done, len(recurring))
        for condition in corpus.iter_conditions(candidate, indices):
            rule = replace(template, pattern=candidate.old, replacement=candidate.new)
            compiled_rule = CompiledRule(replace(rule, condition=condition, place=candidate.position))
            if evaluation := corpus.evaluate_rule(compiled_rule):
                queue.append((_compute_rank(compiled_rule.rule, evaluation), len(queue), compiled_rule))
    heapq.heapify(queue)
    proposals, total = [], len(queue)
    while queue:
        scale_progress(progress, 2, 3)(total - len(queue), total)
        rank, order, compiled_rule = heapq.heappop(queue)
        if evaluation := corpus.evaluate_rule(compiled_rule):
            if (current_rank := _compute_rank(compiled_rule.rule, evaluation)) > rank:
                heapq.heappush(queue, (current_rank, order, compiled_rule))
            elif corpus.count_saved_edits(evaluation) > 0 and corpus.is_valid_alone(compiled_rule):
                proposals.append(corpus.adopt_rule(compiled_rule.rule, evaluation))
    return proposals


def _compute_rank(rule: Rule, evaluation: _RuleEvaluation) -> tuple[int, ...]:
    """Return the sort key. Ties prefer a rule with a source condition, then the simplest."""
    complexity = rule.place is not MatchPosition.ANYWHERE, len(tokenise(rule.pattern))
    return -evaluation.score, not rule.condition, *complexity


class _Corpus:
    def __init__(self, corrections: Sequence[Correction], thresholds: LearningThresholds) -> None:
        self._corrections, self._thresholds = corrections, thresholds
        self._original_mt = [c.mt for c in corrections]
        self._current_mt = list(self._original_mt)  # With the adopted rules applied.
        self._final = [tokenise(strip_formatting(c.final)) for c in corrections]
        self._source_words = [
            {word for word in tokenise(strip_formatting(c.source).lower()) if word.isalpha()} for c in corrections
        ]
        self._source_index = _build_inverted_index(self._source_words)
        mt = [tokenise(strip_formatting(text)) for text in self._current_mt]
        self._token_index = _build_inverted_index(mt)
        self._distance = list(map(Levenshtein.distance, mt, self._final, strict=False))
        self._original_distance = list(self._distance)
        self._containing_cache: dict[tuple[str, MatchPosition], set[int]] = {}

    def find_recurring(self, progress: Progress) -> dict[RuleCandidate, set[int]]:
        """Return each candidate with enough support, and the indices of its corrections."""
        indices: dict[RuleCandidate, list[int]] = defaultdict(list)
        for index, correction in enumerate(self._corrections):
            progress(index, len(self._corrections))
            if self._distance[index]:
                for candidate in extract_candidates(
                    strip_formatting(correction.mt), strip_formatting(correction.final)
                ):
                    indices[candidate].append(index)
        min_support = self._thresholds.min_support
        return {c: set(indices[c]) for c in sorted(c for c in indices if len(indices[c]) >= min_support)}

    def iter_conditions(self, candidate: RuleCandidate, indices: set[int]) -> Iterator[str]:
        """Yield the source words worth trying as the condition of `candidate`; "" for none."""
        containing = self._find_containing(candidate.old, candidate.position)
        # Alignment misses some supporting cases, so this prefilter is lenient.
        min_precision = self._thresholds.min_precision / 2
        if len(indices) >= min_precision * len(containing):
            yield ""
        predictors = [
            (joint_count - len(containing & self._source_index[word]) / 2, dice, word)
            for word, joint_count, dice in self._iter_associated_words(indices)
            if joint_count >= min_precision * len(containing & self._source_index[word])
        ]
        yield from (word for *_, word in heapq.nlargest(_MAX_CONDITIONS, predictors))

    def evaluate_rule(self, compiled_rule: CompiledRule) -> _RuleEvaluation | None:
        """Evaluate the rule on the current MT. Return None if it misses the thresholds."""
        return self._evaluate_on(compiled_rule, self._current_mt, self._distance)

    def is_valid_alone(self, compiled_rule: CompiledRule) -> bool:
        """Return whether the rule also meets the thresholds without the other proposals."""
        return self._evaluate_on(compiled_rule, self._original_mt, self._original_distance) is not None

    def count_saved_edits(self, evaluation: _RuleEvaluation) -> int:
        saved_edits = 0
        for index, text in evaluation.changed.items():
            final = self._corrections[index].final.plain
            saved_edits += Levenshtein.distance(self._current_mt[index].plain, final)
            saved_edits -= Levenshtein.distance(text.plain, final)
        return saved_edits

    def adopt_rule(self, rule: Rule, evaluation: _RuleEvaluation) -> RuleProposal:
        saved_edits = self.count_saved_edits(evaluation)
        for index, text in evaluation.changed.items():
            self._current_mt[index] = text
            new_tokens = tokenise(strip_formatting(text))
            self._distance[index] = Levenshtein.distance(new_tokens, self._final[index])
            for token in new_tokens:
                self._token_index[token].add(index)
        self._containing_cache.clear()
        contradicting = [*evaluation.worse, *evaluation.same]
        return RuleProposal(
            replace(rule, name=describe_rule(rule)),
            len(evaluation.better),
            len(contradicting),
            saved_edits,
            tuple(self._corrections[n] for n in list(evaluation.better)[:_MAX_EXAMPLES]),
            tuple(self._corrections[n] for n in contradicting[:_MAX_EXAMPLES]),
            self._infer_term(rule),
        )

    def _evaluate_on(
        self, compiled_rule: CompiledRule, mt: list[TaggedText], distances: list[int]
    ) -> _RuleEvaluation | None:
        rule, limits, evaluation = compiled_rule.rule, self._thresholds, _RuleEvaluation({}, {}, {})
        indices = self._find_containing(rule.pattern, rule.place)
        indices = indices & self._source_index[rule.condition] if rule.condition else indices
        for index in sorted(indices):
            if edits := compiled_rule.find_edits(self._corrections[index].source, mt[index]):
                text = apply_edits(mt[index], edits)
                new_tokens, final = tokenise(strip_formatting(text)), self._final[index]
                gain = distances[index] - Levenshtein.distance(new_tokens, final)
                if gain >= len(edits) and not _is_only_reordering(mt[index], new_tokens, final):
                    evaluation.better[index] = text
                else:
                    (evaluation.worse if gain < 0 else evaluation.same)[index] = text
                if len(evaluation.worse) * (limits.min_odds + 1) > len(indices):
                    return None
        better, same, worse = map(len, evaluation)
        minimums = (limits.min_support, limits.min_precision * (better + same + worse), limits.min_odds * worse)
        return evaluation if better >= max(minimums) else None

    def _find_containing(self, text: str, position: MatchPosition) -> set[int]:
        """Return a superset of the corrections whose MT has `text` at `position`."""
        if (text, position) not in self._containing_cache:
            words = tokenise(text)
            indices = set.intersection(*sorted((self._token_index[w] for w in words), key=len))
            if position in (MatchPosition.START, MatchPosition.END) or len(words) > 1:
                predicates = {MatchPosition.START: str.startswith, MatchPosition.END: str.endswith}
                predicate, unspaced = predicates.get(position, str.__contains__), "".join(words)
                indices = {n for n in indices if self._matches_mt(n, predicate, unspaced)}
            self._containing_cache[text, position] = indices
        return self._containing_cache[text, position]

    def _matches_mt(self, index: int, predicate: Callable[[str, str], bool], unspaced: str) -> bool:
        texts = self._current_mt[index], self._original_mt[index]
        return any(predicate("".join(strip_formatting(text).split()), unspaced) for text in texts)

    def _iter_associated_words(self, indices: set[int]) -> Iterator[tuple[str, int, float]]:
        """Yield (source word, joint count, Dice coefficient) for the corrections at `indices`."""
        counts = Counter(*self._source_words[index] for index in indices)
        for word, joint_count in counts.items():
            dice = 2 * joint_count / (len(indices) + len(self._source_index[word]))
            if joint_count >= self._thresholds.min_support and dice >= self._thresholds.min_dice:
                yield word, joint_count, dice

    def _infer_term(self, rule: Rule) -> tuple[str, str] | None:
        """Return (source word, replacement) if the word is nearly always translated that way."""
        new_tokens = tokenise(rule.replacement)
        if not rule.condition or not rule.replacement.replace("-", "").isalpha():
            return None
        sources = self._source_index[rule.condition]
        agreeing_count = sum(set(new_tokens) <= set(self._final[index]) for index in sources)
        return (rule.condition, rule.replacement) if agreeing_count >= _MIN_TERM_AGREEMENT * len(sources) else None


def _is_only_reordering(mt: TaggedText, repaired: list[str], final: list[str]) -> bool:
    """Return whether a gain is spurious because the translator only reordered the words."""
    before, after, expected = (
        Counter(map(str.lower, words)) for words in (tokenise(strip_formatting(mt)), repaired, final)
    )
    return before != after and bool((before - after) & (expected - after) or (after - before) - (expected - before))


def _build_inverted_index(rows: Iterable[Iterable[str]]) -> dict[str, set[int]]:
    index: dict[str, set[int]] = defaultdict(set)
    for row_index, words in enumerate(rows):
        for word in words:
            index[word].add(row_index)
    return index
