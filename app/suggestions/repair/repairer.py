"""Repairing a segment's best fuzzy match from a project's terms, memories and local engine."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from app.alignment.aligner import MemoryAligner
from app.alignment.pairs import AlignedPair, Span, split_raw_tokens
from app.editing.prefill import get_best_match
from app.suggestions.repair.candidates import Evidence, find_insertion_offset
from app.suggestions.repair.differences import RepairProblem
from app.suggestions.repair.patching import apply_patches, select_patches
from app.suggestions.repair.statistics import get_statistics
from tm.records.segment import Origin, Segment
from tm.records.suggestion import Suggestion
from tm.records.term import TermHit
from tm.search.terms import TermIndex, filter_outermost, find_occurrences
from tm.search.terms_forms import UnformattedText
from tm.text.languages import LanguagePair
from tm.text.tagged import EMPTY, TaggedText
from tm.text.tokens import Token

# Returns the local engine's continuation of a target prefix, or "".
type Continuer = Callable[[str], str]

MAX_REPAIRED_LENGTH = 1000  # Characters of a source or target. The cost of a repair is superlinear.


def repair_best_match(
    segment: Segment,
    matches: Sequence[Suggestion],
    aligner: MemoryAligner,
    term_index: TermIndex,
    continue_prefix: Continuer | None = None,
) -> Suggestion | None:
    """Return the best of `matches` with patches and marked spans, or None if there is no difference to mark."""
    prepared = prepare_repair(segment, matches, aligner, term_index, continue_prefix)
    best = get_best_match(matches)
    if prepared is None or best is None:
        return None
    problem, evidence = prepared
    return best.apply_repair(*apply_patches(problem, select_patches(problem, evidence)))


def prepare_repair(
    segment: Segment,
    matches: Sequence[Suggestion],
    aligner: MemoryAligner,
    term_index: TermIndex,
    continue_prefix: Continuer | None = None,
) -> tuple[RepairProblem, Evidence] | None:
    """Align the best of `matches` and collect the evidence. Return None if it needs or allows no repair."""
    query, languages, best = segment.source, segment.languages, get_best_match(matches)
    if best is None or not may_need_repair(query, best):
        return None
    units = [best, *(s for s in matches if s is not best and _is_repairable(s))]
    unit_ids = [s.match.unit.id if s.match else None for s in units]
    pair, *similar_pairs = aligner.align_pairs([(s.source or EMPTY, s.target) for s in units], unit_ids)
    problem = RepairProblem(query, _link_terms(pair, term_index, languages), languages)
    if not (pair.target_tokens and problem.query_tokens and problem.differences):
        return None
    terms = [(_find_token_span(problem.query_tokens, h.start, h.end), h) for h in _find_terms(term_index, query)]
    similar_units = [(s.provenance.match or 0, p) for s, p in zip(units[1:], similar_pairs, strict=True)]
    prefix = _get_unchanged_prefix(problem) if continue_prefix else ""
    continuation = continue_prefix(prefix) if continue_prefix else ""
    mt = aligner.align_pair(query, TaggedText.of(prefix + continuation)) if continuation else None
    return problem, Evidence(get_statistics(aligner), terms, similar_units, mt)


def may_need_repair(query: TaggedText, match: Suggestion) -> bool:
    """Return False if `match` allows no repair, or differs from `query` only in tags or spacing."""
    if not (match.source and _is_repairable(match)) or len(query) > MAX_REPAIRED_LENGTH:
        return False
    return split_raw_tokens(query.mask_codes(" ")) != split_raw_tokens(match.source.mask_codes(" "))


def _is_repairable(suggestion: Suggestion) -> bool:
    provenance, source = suggestion.provenance, suggestion.source
    if not source or provenance.origin is not Origin.TM or not 0 < (provenance.match or 0) < 100:
        return False
    return max(len(source), len(suggestion.target)) <= MAX_REPAIRED_LENGTH


def _find_terms(term_index: TermIndex, text: TaggedText) -> list[TermHit]:
    return filter_outermost(hit for hit in term_index.find_terms(UnformattedText(text)) if hit.translations)


def _find_token_span(tokens: Sequence[Token], start: int, end: int) -> Span:
    """Return the range of `tokens` that overlap the offsets `start:end`."""
    return sum(token.end <= start for token in tokens), sum(token.start < end for token in tokens)


def _link_terms(pair: AlignedPair, term_index: TermIndex, languages: LanguagePair) -> AlignedPair:
    """Link each term to the only occurrence of its translation, which a small memory may have misaligned."""
    links = set(pair.links)
    hits = _find_terms(term_index, pair.source)
    for hit in hits:
        occurrences = {*find_occurrences(text, pair.target, languages.target) for text in hit.translations}
        if len(occurrences) != 1 or sum(other.term == hit.term for other in hits) > 1:
            continue
        sources = range(*_find_token_span(pair.source_tokens, hit.start, hit.end))
        targets = range(*_find_token_span(pair.target_tokens, *occurrences.pop()))
        links = {(first, second) for first, second in links if first not in sources and second not in targets}
        links |= {(first, second) for first in sources for second in targets}
    return replace(pair, links=sorted(links))


def _get_unchanged_prefix(problem: RepairProblem) -> str:
    """Return the target before its first difference, less one word, which may have to agree with the patch."""
    tokens = problem.pair.target_tokens
    offsets = [tokens[index].start for index in problem.get_linked_indexes(problem.changed_old)]
    offsets += [find_insertion_offset(problem, problem.differences[0].old[0])]
    unchanged_count = sum(token.end <= min(offsets) for token in tokens) - 1
    return problem.pair.target[: tokens[unchanged_count].start].plain if unchanged_count > 0 else ""
