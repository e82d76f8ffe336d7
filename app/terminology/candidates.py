"""Ranks the recurring phrases of a source text as term candidates."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from math import log2

from app.nlp.pos_tagger import get_tag_scores
from app.terminology.phrases import Phrase, iter_source_phrases
from tm.text.languages import LanguagePair, get_primary_language

MIN_OCCURRENCES = 2  # Occurrences outside a longer phrase.
_MAX_LOCATIONS = 3


@dataclass(frozen=True, slots=True)
class TermLocation:
    segment_id: int
    start: int  # Offset in the source's prose text.
    end: int


@dataclass(frozen=True, slots=True)
class Candidate:
    term: str
    languages: LanguagePair
    count: int
    score: float
    locations: tuple[TermLocation, ...]  # At most the first `_MAX_LOCATIONS`.


@dataclass(slots=True)
class _PhraseStats:
    count: int = 0
    spellings: Counter[tuple[str, bool]] = field(default_factory=Counter)
    locations: list[TermLocation] = field(default_factory=list)


def rank_candidates(
    sources: Iterable[tuple[int, str]], languages: LanguagePair, is_listed: Callable[[str], bool]
) -> list[Candidate]:
    """Return candidates by descending score. `sources` yields (segment id, text) pairs.

    Like the C-value (Frantzi, Ananiadou and Mima, 2000), the score grows with a phrase's length and
    its frequency outside longer phrases. Common English words get a lower weight.
    """
    stats_by_key: dict[tuple[str, ...], _PhraseStats] = defaultdict(_PhraseStats)
    phrases_by_text: dict[str, list[Phrase]] = {}
    repetition_counts: Counter[str] = Counter()
    for segment_id, text in sources:
        repetition_counts[text] += 1
        if text not in phrases_by_text:
            phrases_by_text[text] = list(iter_source_phrases(text, languages.source))
            for phrase in phrases_by_text[text]:
                stats = stats_by_key[phrase.key]
                stats.spellings[phrase.text, phrase.starts_sentence] += 1
                if len(stats.locations) < _MAX_LOCATIONS:
                    stats.locations.append(TermLocation(segment_id, phrase.start, phrase.end))
    for text, phrases in phrases_by_text.items():
        for phrase in phrases:
            stats_by_key[phrase.key].count += repetition_counts[text]
    # A repeated segment counts once here: the memory already keeps it consistent.
    recurring_keys = {key for key, stats in stats_by_key.items() if stats.spellings.total() >= MIN_OCCURRENCES}
    standalone_counts: Counter[tuple[str, ...]] = Counter()
    for phrases in phrases_by_text.values():
        standalone_counts.update(_iter_outermost_keys([phrase for phrase in phrases if phrase.key in recurring_keys]))
    candidates = []
    for key, count in standalone_counts.items():
        stats = stats_by_key[key]
        if count >= MIN_OCCURRENCES and not is_listed(term := _select_spelling(stats, languages.source)):
            score = log2(1 + count) * _compute_weight(term, len(key), languages.source)
            candidates.append(Candidate(term, languages, stats.count, score, tuple(stats.locations)))
    return sorted(candidates, key=lambda candidate: (-candidate.score, candidate.term))


def _iter_outermost_keys(phrases: list[Phrase]) -> Iterable[tuple[str, ...]]:
    max_end = 0
    for phrase in sorted(phrases, key=lambda phrase: (phrase.start, -phrase.end)):
        if phrase.end > max_end:
            max_end = phrase.end
            yield phrase.key


def _select_spelling(stats: _PhraseStats, language: str) -> str:
    """Return the shortest frequent form, with its mid-sentence capitalisation."""
    lengths: Counter[int] = Counter()
    for (text, _), count in stats.spellings.items():
        lengths[len(text)] += count
    is_english = get_primary_language(language) == "en"
    # English forms differ only in number. In other languages, a stem may merge distinct words.
    length = min(n for n, count in lengths.items() if is_english or count * 4 >= max(lengths.values()))
    forms = {form: count for form, count in stats.spellings.items() if len(form[0]) == length}
    # Headings and labels capitalise ordinary words, so lower case has a higher weight.
    text, starts_sentence = max(forms, key=lambda f: (not f[1], forms[f] * (4 if f[0].islower() else 1)))
    return text[0].lower() + text[1:] if is_english and starts_sentence and text[1:].islower() else text


def _compute_weight(term: str, word_count: int, language: str) -> float:
    if word_count > 1:
        return 1.5 if " " in term else 1 + word_count / 8
    if get_primary_language(language) != "en":
        return min(len(term), 14) / 10  # Long words tend to be the rare ones.
    if len(term) < 4 and term.islower():
        return 0.5  # Rare ones are mostly abbreviations from code.
    rarity = -max(get_tag_scores(term.lower()).values())  # About 6.5 for "time", 13 for "gasket".
    return min(max(rarity - 6, 0.5), 7) / 6
