"""Choosing the patches of a fuzzy match, applying them, and marking what remains different."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from math import expm1

from app.alignment.pairs import Span, split_tokens
from app.suggestions.repair.candidates import (
    Candidate,
    Evidence,
    Placement,
    Source,
    find_insertion_offset,
    generate_candidates,
)
from app.suggestions.repair.differences import RepairProblem, slice_tokens
from app.suggestions.repair.features import FeatureExtractor, Features, WordChange
from app.suggestions.repair.scoring import load_scorer
from app.suggestions.repair.splicing import Splice
from tm.records.suggestion import MarkedSpan, SpanOrigin
from tm.records.term import TermHit
from tm.search.terms_forms import get_word_forms
from tm.text.edits import Edit
from tm.text.substitution import apply_edits
from tm.text.tagged import TaggedText
from tm.text.tokens import TOKEN, fold_text

MIN_UTILITY = 0.0
_MIN_PHRASE_SHARE = 0.5  # Of the memories' votes, for a phrase that replaces a bare term.
# In order of precedence, for a patch that several sources proposed.
_ORIGINS = {
    Source.TERM: SpanOrigin.TERM,
    Source.DELETION: SpanOrigin.DELETION,
    Source.COPY: SpanOrigin.COPY,
    Source.MEMORY: SpanOrigin.MEMORY,
    Source.SIMILAR_UNIT: SpanOrigin.MEMORY,
    Source.SUBWORD: SpanOrigin.MEMORY,
    Source.MT: SpanOrigin.MT,
}


def list_valid_candidates(problem: RepairProblem, evidence: Evidence) -> list[tuple[Candidate, Features]]:
    """Return the candidates that translate what they change, and respect the query's terms and values."""
    candidates = generate_candidates(problem, evidence)
    extractor = FeatureExtractor(problem, evidence, candidates)
    return [
        (candidate, extractor.extract_features(candidate, change))
        for candidate in candidates
        if candidate.text != problem.target_text
        and all(_respects_term(problem, candidate, *term) for term in evidence.terms)
        and not extractor.corrupts_values(change := extractor.compare_words(candidate))
        and not _leaves_untranslated(problem, candidate, change)
    ]


def select_patches(problem: RepairProblem, evidence: Evidence) -> list[Candidate]:
    """Return the compatible candidates that are expected to save edits."""
    rows = [row for row in list_valid_candidates(problem, evidence) if not removes_too_much(row[1])]
    utilities = load_scorer().compute_utilities([features for _, features in rows]) if rows else []
    # The term base outranks the network, which was trained without terms.
    floors = [MIN_UTILITY if _is_term_substitution(problem, *row) else -float("inf") for row in rows]
    patches = select_compatible([candidate for candidate, _ in rows], list(map(max, utilities, floors, strict=True)))
    for index, patch in enumerate(patches):
        others = patches[:index] + patches[index + 1 :]
        phrases = _iter_agreeing_phrases(problem, evidence, patch, rows) if patch.has_source(Source.TERM) else ()
        patches[index] = next((p for p in phrases if not any(_are_in_conflict(p, other) for other in others)), patch)
    return patches


def removes_too_much(features: Features) -> bool:
    """Return whether a patch may drop the translation of unchanged words. A reader easily misses an omission."""
    shortfall = expm1(features["removed"]) - expm1(features["inserted"])
    expected_shortfall = expm1(features["old_words"]) - expm1(features["new_words"])
    only_removes = not features["inserted"] and bool(features["removed"])
    return shortfall > max(expected_shortfall, 0) + 1.5 or (
        only_removes and bool(features["new_words"] or features["replaces_other_links"] or features["loses_part"])
    )


def select_compatible(candidates: Sequence[Candidate], utilities: Sequence[float]) -> list[Candidate]:
    """Take `candidates` greedily by utility, skipping those that overlap a better one in the source or target."""
    selected: list[Candidate] = []
    for utility, candidate in sorted(zip(utilities, candidates, strict=True), key=lambda pair: -pair[0]):
        if utility >= MIN_UTILITY and not any(_are_in_conflict(candidate, other) for other in selected):
            selected.append(candidate)
    return selected


def apply_patches(problem: RepairProblem, patches: Sequence[Candidate]) -> tuple[TaggedText, tuple[MarkedSpan, ...]]:
    """Return the patched target, and the spans of its patches and unpatched differences."""
    target = problem.pair.target
    patches_by_splice = {splice: patch for patch in patches for splice in patch.splices}
    splices, spans = sorted(patches_by_splice), []
    for splice, patch in patches_by_splice.items():
        words, removed = splice.text.strip(), target[splice.start : splice.end].plain.strip()
        start = _shift_offset(splices, splice.start) + (splice.text.index(words) if words else 0)
        origin = next(origin for source, origin in _ORIGINS.items() if patch.has_source(source))
        source = _format_query_words(problem, sorted(patch.covered_new))
        spans.append(MarkedSpan(start, start + len(words), origin if words else SpanOrigin.DELETION, source, removed))
    for span in _iter_unpatched_spans(problem, patches):
        start = _shift_offset(splices, span.start)
        spans.append(replace(span, start=start, end=start + span.end - span.start))
    edits = [Edit(start, target[start:end], TaggedText.of(text)) for start, end, text in splices]
    return apply_edits(target, edits), tuple(sorted(spans, key=lambda span: (span.start, span.end)))


def _respects_term(problem: RepairProblem, candidate: Candidate, span: Span, hit: TermHit) -> bool:
    """Return whether `candidate` either leaves the term at `span` alone, or gives a form of its translation."""
    if candidate.covered_new.isdisjoint(range(*span)):
        return True
    # The term base already has a translation, so the alignment of a single unit is not worth its risk.
    translations = [proposal.translation for proposal in candidate.proposals]
    if not any(t.source in (Source.TERM, Source.MT) or t.vote_count > 1 for t in translations):
        return False
    language = problem.languages.target
    forms, text = get_word_forms(language), fold_text(candidate.text, language)
    # A stem may differ from its word in accents, so only its length is used.
    return any(
        all(fold_text(word, language)[: len(forms.get_root(word))] in text for word in TOKEN.findall(translation))
        for translation in hit.translations
    )


def _leaves_untranslated(problem: RepairProblem, candidate: Candidate, change: WordChange) -> bool:
    """Return whether `candidate` copies an ordinary word only because the memories do not know it."""
    if any(proposal.translation.source is not Source.COPY for proposal in candidate.proposals):
        return False
    old_words = (problem.pair.source_tokens[index].word for index in candidate.covered_old)
    replaces_copied_word = any(word[-1].isalnum() and word in change.removed for word in old_words)
    words = (*TOKEN.findall(splice.text) for splice in candidate.splices)
    return not replaces_copied_word and any(word.isalpha() and word.islower() for word in words)


def _is_term_substitution(problem: RepairProblem, candidate: Candidate, features: Features) -> bool:
    """Return whether `candidate` puts a term in place of exactly the translation of the words that it replaces."""
    return (
        any(p.translation.source is Source.TERM and p.placement is Placement.ALIGNED for p in candidate.proposals)
        and any(candidate.covered_old.intersection(range(*d.old)) for d in problem.differences)
        and features["coverage"] == 1
        and not (features["replaces_other_links"] or features["loses_part"] or features["duplicates"] == 1)
    )


def _iter_agreeing_phrases(
    problem: RepairProblem, evidence: Evidence, term_patch: Candidate, rows: Sequence[tuple[Candidate, Features]]
) -> Iterator[Candidate]:
    """Yield the patches that translate the term of `term_patch` together with a neighbour, best supported first.

    A neighbour such as an article agreed with the replaced word. It stays if the memories have it beside the term.
    """

    def find_bigrams(text: str) -> set[tuple[str, str]]:
        tokens = split_tokens(TaggedText.of(text.replace("\ufffc", " ")), problem.languages.target)
        return set(pairwise(token.word for token in tokens))

    new_bigrams = find_bigrams(term_patch.text) - find_bigrams(problem.target_text)
    first, last = term_patch.splices[0], term_patch.splices[-1]
    for candidate, _ in sorted(rows, key=lambda row: -row[1]["support"]):
        translations = (proposal.translation for proposal in candidate.proposals)
        if (
            (candidate.covered_old, candidate.covered_new) == (term_patch.covered_old, term_patch.covered_new)
            and (candidate.splices[0].start < first.start or last.end < candidate.splices[-1].end)
            and any(t.source is Source.MT or (t.vote_count > 1 and t.share >= _MIN_PHRASE_SHARE) for t in translations)
            and not any(map(evidence.statistics.count_target_phrase, new_bigrams - find_bigrams(candidate.text)))
        ):
            yield candidate


def _are_in_conflict(first: Candidate, second: Candidate) -> bool:
    return first.shares_tokens(second) or any(
        a.start <= b.end and b.start <= a.end for a in first.splices for b in second.splices
    )


def _shift_offset(splices: Sequence[Splice], offset: int) -> int:
    """Convert `offset` in the unpatched target to the patched one."""
    return offset + sum(len(s.text) - (s.end - s.start) for s in splices if s.end <= offset and s.start < offset)


def _iter_unpatched_spans(problem: RepairProblem, patches: Sequence[Candidate]) -> Iterator[MarkedSpan]:
    """Yield at least one span, in the unpatched target, for each difference that `patches` do not cover."""
    tokens, splices = problem.pair.target_tokens, [*patch.splices for patch in patches]
    covered_old, covered_new = {*patch.covered_old for patch in patches}, {*patch.covered_new for patch in patches}
    marked_indexes: set[int] = set()
    for difference in problem.differences:
        old = frozenset(range(*difference.old)) - covered_old
        new = sorted(set(range(*difference.new)) - covered_new)
        if not (old or new):
            continue
        linked = [
            index
            for index in problem.get_linked_indexes(old)
            if not any(s.start < tokens[index].end and tokens[index].start < s.end for s in splices)
        ]
        runs: list[Span] = []
        for index in sorted(set(linked) - marked_indexes):
            token = tokens[index]
            extends = runs and runs[-1][1] == tokens[index - 1].end
            extends = extends and not any(runs[-1][1] <= s.start <= token.start for s in splices)
            runs.append((runs.pop()[0] if extends else token.start, token.end))
        marked_indexes.update(linked)
        if not linked:
            offset = find_insertion_offset(problem, difference.old[0])
            offset = next((s.start for s in splices if s.start < offset < s.end), offset)
            runs = [(offset, offset)]
        yield from (MarkedSpan(*run, SpanOrigin.UNPATCHED, _format_query_words(problem, new)) for run in runs)


def _format_query_words(problem: RepairProblem, indexes: Sequence[int]) -> str:
    return slice_tokens(problem.query_text, problem.query_tokens, (indexes[0], indexes[-1] + 1)) if indexes else ""
