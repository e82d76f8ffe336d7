"""Infers translations of a term from the TM units that contain it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from app.terminology.phrases import NOUN_CAPITALISING_LANGUAGES, Phrase, iter_phrases
from tm.records.memory import ConcordanceHit
from tm.records.segment import Side
from tm.search.terms import build_term_detector, find_occurrences
from tm.text.languages import LanguagePair, get_primary_language
from tm.text.tokens import fold_text

type ConcordanceSearch = Callable[[str, Side, int], list[ConcordanceHit]]

MIN_STRENGTH = 0.3
_MAX_SOURCE_HITS = 40  # Per term.
_MAX_REVERSE_HITS = 16  # Per evaluated translation.
_MAX_EVALUATED = 4
_MAX_PROPOSALS = 3
_MAX_EXAMPLES = 3
_MAX_TARGET_LENGTH = 400
_STRIP_CHARACTERS = " \u00a0.:…"


class Example(NamedTuple):
    source: str
    target: str
    memory: str
    start: int  # Offset of the translation in `target`.
    end: int


@dataclass(frozen=True, slots=True)
class TranslationProposal:
    translation: str
    unit_count: int  # Units that contain the translation.
    total_count: int  # Retrieved units that contain the term.
    strength: float  # From 0 to 1.
    examples: tuple[Example, ...]


class _Occurrence(NamedTuple):
    phrase: Phrase
    hit: ConcordanceHit
    is_whole_unit: bool  # The unit consists of exactly the term and this phrase.


def propose_translations(term: str, languages: LanguagePair, search: ConcordanceSearch) -> list[TranslationProposal]:
    """Return translations of `term` by descending strength.

    The strength is Dice's coefficient: the harmonic mean of the share of the term's units that
    contain the translation, and the share of the translation's units that contain the term. It is
    raised if the pair is a whole unit, and lowered if the phrase does not look like a term.
    """
    hits = [
        hit
        for hit in search(f'"{term}"', Side.SOURCE, _MAX_SOURCE_HITS)
        if _is_evidence(hit) and find_occurrences(term, hit.source, languages.source)
    ]
    uses: dict[tuple[str, ...], list[_Occurrence]] = defaultdict(list)
    for hit in hits:
        is_whole_source = _normalise_text(hit.source.plain) == _normalise_text(term)
        for phrase in _get_unique_phrases(hit.target.plain, languages.target):
            is_whole_unit = is_whole_source and _normalise_text(phrase.text) == _normalise_text(hit.target.plain)
            uses[phrase.key].append(_Occurrence(phrase, hit, is_whole_unit))
    support = {key: len(key_uses) + 2 * any(use.is_whole_unit for use in key_uses) for key, key_uses in uses.items()}
    # A single unit cannot identify which of its words is the translation.
    candidate_keys = [key for key, count in support.items() if count > 1 and count * 8 >= len(hits)]
    candidate_keys = _drop_fragments(candidate_keys, support)
    candidate_keys.sort(key=lambda key: (-support[key], -len(key), key))
    scored_pairs = [
        (_score_translation(term, uses[key], len(hits), languages, search), key)
        for key in candidate_keys[:_MAX_EVALUATED]
    ]
    scored_pairs.sort(key=lambda pair: -pair[0].strength)
    proposals = _drop_collocates([(proposal, {id(u.hit) for u in uses[key]}) for proposal, key in scored_pairs])
    threshold = max(MIN_STRENGTH, scored_pairs[0][0].strength / 2) if scored_pairs else 0
    return [proposal for proposal in proposals if proposal.strength >= threshold][:_MAX_PROPOSALS]


def _drop_collocates(ranked_pairs: list[tuple[TranslationProposal, set[int]]]) -> list[TranslationProposal]:
    """Drop proposals that mostly co-occur with a stronger one, as they are no alternative."""
    proposals: list[TranslationProposal] = []
    covered_units: set[int] = set()
    for proposal, units in ranked_pairs:
        if 2 * len(units & covered_units) <= len(units):
            proposals.append(proposal)
            covered_units |= units
        elif proposal.strength > 0.95 * proposals[0].strength and _are_disjoint(proposal, proposals[0]):
            return []  # The units are too similar to distinguish the two proposals.
    return proposals


def _are_disjoint(first: TranslationProposal, second: TranslationProposal) -> bool:
    return set(fold_text(first.translation).split()).isdisjoint(fold_text(second.translation).split())


def _is_evidence(hit: ConcordanceHit) -> bool:
    """Reject raw MT (it only repeats an engine's choice), untranslated and long targets."""
    target = hit.target.plain
    is_copy = target == hit.source.plain and target.count(" ") > 2
    return not (hit.unit.raw_mt or is_copy) and len(target) <= _MAX_TARGET_LENGTH


@lru_cache(maxsize=20_000)
def _get_unique_phrases(text: str, language: str) -> Sequence[Phrase]:
    return list({phrase.key: phrase for phrase in iter_phrases(text, language)}.values())


def _drop_fragments(keys: list[tuple[str, ...]], support: dict[tuple[str, ...], int]) -> list[tuple[str, ...]]:
    """Drop phrases that rarely occur outside a longer phrase."""
    fragments = {
        part
        for key in keys
        for size in range(1, len(key))
        for part in (key[start : start + size] for start in range(len(key) - size + 1))
        if support[key] >= 0.75 * support.get(part, 0)
    }
    return [key for key in keys if key not in fragments]


def _score_translation(
    term: str, uses: list[_Occurrence], total: int, languages: LanguagePair, search: ConcordanceSearch
) -> TranslationProposal:
    first = uses[0].phrase
    reverse_hits = [h for h in search(f'"{first.text}"', Side.TARGET, _MAX_REVERSE_HITS) if _is_evidence(h)]
    agreement_count = sum(build_term_detector(hit.source.plain, languages.source)(term) for hit in reverse_hits)
    translation = _select_spelling(term, uses, reverse_hits, languages.target)
    forward, backward = len(uses) / total, (agreement_count + 0.5) / (len(reverse_hits) + 1)
    strength = 2 * forward * backward / (forward + backward)
    if any(use.is_whole_unit for use in uses):
        strength = (1 + strength) / 2
    else:
        strength *= _score_term_likeness(term, translation, languages.target)
    example_uses = sorted(uses, key=lambda use: not use.is_whole_unit)[:_MAX_EXAMPLES]
    examples = (
        Example(hit.source.plain, hit.target.plain, hit.memory.name, phrase.start, phrase.end)
        for phrase, hit, _ in example_uses
    )
    return TranslationProposal(translation, len(uses), total, strength, tuple(examples))


def _score_term_likeness(term: str, translation: str, language: str) -> float:
    """Return a factor below 1 if `translation` probably has extra words or is not a noun."""
    words = translation.split()
    extra_word_count = max(sum(len(word) > 3 for word in words) - len(term.split()), 0)
    lacks_noun = get_primary_language(language) in NOUN_CAPITALISING_LANGUAGES and words[-1].islower()
    return 0.75**extra_word_count * (0.6 if lacks_noun else 1)


def _select_spelling(term: str, uses: list[_Occurrence], reverse_hits: list[ConcordanceHit], language: str) -> str:
    """Return the most likely dictionary form, with its mid-sentence capitalisation."""
    key = uses[0].phrase.key
    reverse_phrases = [
        p for hit in reverse_hits for p in _get_unique_phrases(hit.target.plain, language) if p.key == key
    ]
    votes: Counter[str] = Counter()
    for phrase, hit, is_whole_unit in uses:
        spans = (hit.source[start:end].plain for start, end in hit.source_spans)
        same_form = any(fold_text(span) == fold_text(term) for span in spans)
        # A phrase at the start of its unit is rarely inflected.
        votes[fold_text(phrase.text)] += 1 + same_form * (1 + 8 * phrase.starts_sentence) + 200 * is_whole_unit
    for phrase in reverse_phrases:
        votes[fold_text(phrase.text)] += 1 + 4 * phrase.starts_sentence
    # Plural and case endings mostly add letters.
    min_length = min(len(form.split()[-1]) for form in votes)
    form = max(votes, key=lambda f: votes[f] * (3 if len(f.split()[-1]) == min_length else 1))
    matching_phrases = [p for p in (*(use.phrase for use in uses), *reverse_phrases) if fold_text(p.text) == form]
    return _select_case(term, matching_phrases, language)


def _select_case(term: str, matching_phrases: list[Phrase], language: str) -> str:
    capitalises_nouns = get_primary_language(language) in NOUN_CAPITALISING_LANGUAGES
    counts = Counter(phrase.text for phrase in matching_phrases)

    def get_sort_key(phrase: Phrase) -> tuple[bool, bool, bool, int]:
        text = phrase.text
        is_all_caps = text.isupper() and not term.isupper()
        return (is_all_caps, capitalises_nouns and text.islower(), phrase.starts_sentence, -counts[text])

    best = min(matching_phrases, key=get_sort_key)
    first, *rest = best.text.split()
    if not (best.starts_sentence and term[0].islower() and first[1:].islower()):
        return best.text
    is_adjective = bool(rest) and rest[0][0].isupper() and first.endswith(("e", "er", "es", "en"))
    return best.text if capitalises_nouns and not is_adjective else best.text[0].lower() + best.text[1:]


def _normalise_text(text: str) -> str:
    return fold_text(text).strip(_STRIP_CHARACTERS).replace("_", "").replace("~", "").replace("&", "")
