"""Generating candidate patches for the differences of a fuzzy match (after Ortega et al. 2016).

Each window of the query is translated by every source of translations, and each translation replaces the target
tokens that are aligned with the window. Proposals that give the same target are merged into one candidate.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import StrEnum, auto
from itertools import pairwise
from typing import NamedTuple

from app.alignment.pairs import AlignedPair, Span
from app.suggestions.repair.differences import RepairProblem, Window, list_forms, slice_tokens
from app.suggestions.repair.splicing import (
    Splice,
    apply_splices,
    capitalise,
    delete_tokens,
    insert_words,
    replace_tokens,
)
from app.suggestions.repair.statistics import MemoryStatistics
from tm.records.term import TermHit

_MAX_TRANSLATIONS = 4  # Of one window, from the memories' votes.
_MIN_SUBWORD_LENGTH = 4  # Letters of a compound's part.


class Source(StrEnum):
    """What proposed a patch. The values name features of the network."""

    TERM = auto()
    COPY = auto()
    DELETION = auto()
    MEMORY = auto()  # The votes of the units that contain the window.
    SIMILAR_UNIT = auto()  # Another fuzzy match.
    SUBWORD = auto()  # The memories' translation, as a part of a compound.
    MT = auto()


class Placement(StrEnum):
    """How the position of a patch in the target was found. The values name features of the network."""

    ALIGNED = auto()  # The window's links form a consistent range.
    SPLIT = auto()  # They form several runs. One is replaced, and the others are removed.
    WIDENED = auto()  # The range includes an adjacent token without links.
    AFTER = auto()  # The window has no links, so the patch follows the translation of the previous token.
    BEFORE = auto()


class Translation(NamedTuple):
    text: str
    source: Source
    share: float = 0.0  # Of the votes; for a similar unit, its match score from 0 to 1.
    vote_count: int = 0
    is_recased: bool = False  # The first letter was changed to lower case.


class Proposal(NamedTuple):
    window: Window
    translation: Translation
    placement: Placement


@dataclass(slots=True)
class Candidate:
    splices: tuple[Splice, ...]  # Sorted and disjoint.
    text: str  # The patched target, with masked codes.
    proposals: list[Proposal] = field(default_factory=list)
    covered_old: frozenset[int] = frozenset()  # The changed tokens of the proposals' windows.
    covered_new: frozenset[int] = frozenset()

    def has_source(self, source: Source) -> bool:
        return any(proposal.translation.source is source for proposal in self.proposals)

    def shares_tokens(self, other: Candidate) -> bool:
        return not (self.covered_old.isdisjoint(other.covered_old) and self.covered_new.isdisjoint(other.covered_new))


@dataclass(frozen=True, slots=True)
class Evidence:
    """The sources of translations for one query."""

    statistics: MemoryStatistics
    terms: Sequence[tuple[Span, TermHit]] = ()  # With their ranges of query tokens.
    similar_units: Sequence[tuple[int, AlignedPair]] = ()  # With their match scores.
    mt: AlignedPair | None = None  # The query and the local engine's translation.


def generate_candidates(problem: RepairProblem, evidence: Evidence) -> list[Candidate]:
    """Return the candidates. One of them leaves the target unchanged if a proposal does."""
    candidates: dict[str, Candidate] = {}
    for window in dict.fromkeys([*problem.iter_windows(), *_iter_term_windows(problem, evidence)]):
        covered_old = problem.changed_old.intersection(range(*window.old))
        covered_new = problem.changed_new.intersection(range(*window.new))
        for translation, placement, splices in _iter_splices(problem, evidence, window):
            text = apply_splices(problem.target_text, splices)
            candidate = candidates.setdefault(text, Candidate(splices, text, [], covered_old, covered_new))
            candidate.proposals.append(Proposal(window, translation, placement))
            candidate.covered_old |= covered_old
            candidate.covered_new |= covered_new
    return list(candidates.values())


def find_insertion_offset(problem: RepairProblem, source_index: int) -> int:
    """Return the target offset after the translation of the nearest linked token before `source_index`."""
    previous = max((link for link in problem.pair.links if link[0] < source_index), default=None)
    return problem.pair.target_tokens[previous[1]].end if previous else 0


def _iter_term_windows(problem: RepairProblem, evidence: Evidence) -> Iterator[Window]:
    """Yield a window for each term that holds a whole difference, however much context that takes."""
    for (start, end), _ in evidence.terms:
        for (old_start, old_end), (new_start, new_end) in problem.differences:
            old = old_start - (new_start - start), old_end + (end - new_end)
            is_inside = start <= new_start < end and start < new_end <= end
            if is_inside and old[0] >= 0 and old[1] <= len(problem.pair.source_tokens):
                yield Window(old, (start, end))


def _iter_splices(
    problem: RepairProblem, evidence: Evidence, window: Window
) -> Iterator[tuple[Translation, Placement, tuple[Splice, ...]]]:
    target, tokens = problem.target_text, problem.pair.target_tokens
    locations = list(_iter_locations(problem, window))
    if window.new[0] == window.new[1]:
        for placement, span, other_spans in locations:
            if splices := _join_splices([delete_tokens(target, tokens, s) for s in (span, *other_spans)]):
                yield Translation("", Source.DELETION), placement, splices
        return
    is_insertion = not locations and problem.count_context(window) == (0, 0)
    for translation in _iter_translations(problem, evidence, window) if locations or is_insertion else ():
        for placement, span, other_spans in locations:
            if placement is Placement.WIDENED:
                continue
            deletions = [delete_tokens(target, tokens, other_span) for other_span in other_spans]
            for variant in _iter_case_variants(translation, problem, span):
                splice = replace_tokens(target, tokens, span, variant.text)
                if variant.source is Source.COPY and splice and splice.start == splice.end and not splice.text:
                    splice = Splice(tokens[span[0]].start, tokens[span[1] - 1].end, variant.text)  # Only its case.
                    splice = None if "\ufffc" in target[splice.start : splice.end] else splice
                if splices := _join_splices([splice, *deletions]):
                    yield variant, placement, splices
        if is_insertion:
            yield from _iter_insertions(problem, window, translation)
    yield from _iter_subword_splices(problem, evidence, window)


def _join_splices(splices: Sequence[Splice | None]) -> tuple[Splice, ...]:
    """Return `splices` in order, or () if one is None or two overlap."""
    ordered = sorted(filter(None, splices))
    is_disjoint = all(first.end < second.start for first, second in pairwise(ordered))
    return tuple(ordered) if is_disjoint and len(ordered) == len(splices) else ()


def _iter_locations(problem: RepairProblem, window: Window) -> Iterator[tuple[Placement, Span, list[Span]]]:
    """Yield the target token range that `window` replaces, and the ranges that it removes."""
    indexes = problem.get_linked_indexes(range(*window.old))
    if not indexes:
        return
    all_linked = {second for _, second in problem.pair.links}
    runs: list[Span] = []
    for index in indexes:
        is_adjacent = runs and all_linked.isdisjoint(range(runs[-1][1], index))
        runs.append((runs.pop()[0] if is_adjacent else index, index + 1))
    if len(runs) == 1:
        low, high = runs[0]
        yield Placement.ALIGNED, runs[0], []
        if low and low - 1 not in all_linked:
            yield Placement.WIDENED, (low - 1, high), []
        if high < len(problem.pair.target_tokens) and high not in all_linked:
            yield Placement.WIDENED, (low, high + 1), []
    elif len(runs) == 2 and problem.count_context(window) == (0, 0):
        yield Placement.SPLIT, runs[0], runs[1:]
        yield Placement.SPLIT, runs[1], runs[:1]


def _iter_translations(problem: RepairProblem, evidence: Evidence, window: Window) -> Iterator[Translation]:
    words = tuple(token.word for token in problem.query_tokens[slice(*window.new)])
    for span, hit in evidence.terms:
        if span == window.new:
            yield Translation(hit.text if hit.keep else hit.translations[0], Source.TERM, 1.0)
    if problem.count_context(window) == (0, 0) or len(words) <= 3:
        yield Translation(slice_tokens(problem.query_text, problem.query_tokens, window.new), Source.COPY)
    phrases = evidence.statistics.find_phrase_translations(words)
    for phrase in phrases.translations[:_MAX_TRANSLATIONS]:
        share = phrase.vote_count / phrases.occurrence_count
        yield Translation(phrase.text, Source.MEMORY, share, phrase.vote_count)
    for score, pair in evidence.similar_units:
        tokens = pair.source_tokens
        starts = [index for index, token in enumerate(tokens) if token.word == words[0]]
        start = next((n for n in starts if tuple([token.word for token in tokens[n : n + len(words)]]) == words), None)
        if start is not None and (text := _project_text(pair, (start, start + len(words)))):
            yield Translation(text, Source.SIMILAR_UNIT, score / 100)
    if evidence.mt and (text := _project_text(evidence.mt, window.new)):
        yield Translation(text, Source.MT)


def _project_text(pair: AlignedPair, span: Span) -> str:
    target_span = pair.project_tokens(*span)
    return slice_tokens(pair.target.mask_codes(), pair.target_tokens, target_span) if target_span else ""


def _iter_case_variants(translation: Translation, problem: RepairProblem, span: Span) -> Iterator[Translation]:
    """Yield `translation` with each plausible case of its first letter in the target token range `span`."""
    tokens, text = problem.pair.target_tokens, translation.text
    replaced = problem.target_text[tokens[span[0]].start : tokens[span[0]].end]
    starts_sentence = span[0] == 0 or tokens[span[0] - 1].word in ".!?"
    if (
        starts_sentence
        and replaced[0].isupper()
        and translation.source is not Source.COPY
        and text.split()[0].islower()
    ):
        yield translation._replace(text=capitalise(text))
        return
    yield translation
    if replaced.islower() and text.split()[0].istitle() and translation.source not in (Source.COPY, Source.TERM):
        yield translation._replace(text=text[0].lower() + text[1:], is_recased=True)


def _iter_insertions(
    problem: RepairProblem, window: Window, translation: Translation
) -> Iterator[tuple[Translation, Placement, tuple[Splice, ...]]]:
    """Yield insertions next to the translations of the window's neighbours, spaced as in the query."""
    target, tokens, query = problem.target_text, problem.pair.target_tokens, problem.query_text
    start, end = problem.query_tokens[window.new[0]].start, problem.query_tokens[window.new[1] - 1].end
    lead, trail = " " * query[:start][-1:].isspace(), " " * query[end : end + 1].isspace()
    previous = problem.get_linked_indexes(range(window.old[0] - 1, window.old[0]))
    following = problem.get_linked_indexes(range(window.old[1], window.old[1] + 1))
    after_offsets = [tokens[index].end for index in previous[-1:]]
    before_offsets = [tokens[index].start for index in following[:1]]
    after_offsets += [tokens[-1].end] * (window.old[1] == len(problem.pair.source_tokens))
    before_offsets += [tokens[0].start] * (window.old[0] == 0)
    for offset in dict.fromkeys(after_offsets):
        yield translation, Placement.AFTER, (insert_words(target, offset, lead + translation.text),)
    for offset in dict.fromkeys(before_offsets):
        yield translation, Placement.BEFORE, (insert_words(target, offset, translation.text + trail),)


def _iter_subword_splices(
    problem: RepairProblem, evidence: Evidence, window: Window
) -> Iterator[tuple[Translation, Placement, tuple[Splice, ...]]]:
    """Yield replacements of the part of a compound that translates the window's only old word."""
    if window.old[1] - window.old[0] != 1 or window.new[1] - window.new[0] != 1:
        return
    old_word, new_word = problem.pair.source_tokens[window.old[0]].word, problem.query_tokens[window.new[0]].word
    old_parts = [w for w in evidence.statistics.get_lexicon(old_word) if len(w) >= _MIN_SUBWORD_LENGTH][:5]
    shares: Counter[str] = Counter()
    phrases = evidence.statistics.find_phrase_translations((new_word,))
    for phrase in phrases.translations:
        shares[phrase.text.lower()] += phrase.vote_count * phrase.text.isalpha()
    tokens = problem.pair.target_tokens
    for token, form in zip(tokens, list_forms(problem.target_text, tokens), strict=True):
        lowered = form.lower()
        part = next((part for part in old_parts if part in lowered and len(form) - len(part) >= 3), None)
        if part is None or len(lowered) != len(form):
            continue
        index = lowered.index(part)
        for text, vote_count in (+shares).most_common(2):
            compound = form[:index] + (capitalise(text) if form[index].isupper() else text) + form[index + len(part) :]
            translation = Translation(compound, Source.SUBWORD, vote_count / phrases.occurrence_count, vote_count)
            yield translation, Placement.ALIGNED, (Splice(token.start, token.end, compound),)
