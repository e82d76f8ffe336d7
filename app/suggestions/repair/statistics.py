"""Cached look-ups in the attached memories' word alignment."""

import weakref
from functools import lru_cache

lazy from app.alignment.aligner import MemoryAligner, PhraseTranslations

_MAX_OCCURRENCES = 20  # Units read for one phrase.
_LEXICON_SIZE = 20  # Translations of one word.
_CACHE_SIZE = 20_000  # Entries for each kind of look-up.

type Words = tuple[str, ...]


class MemoryStatistics:
    """Valid for one `revision` of its aligner, which it does not keep alive."""

    def __init__(self, aligner: MemoryAligner) -> None:
        self.revision, cache = aligner.revision, lru_cache(_CACHE_SIZE)
        proxy: MemoryAligner = weakref.proxy(aligner)

        @cache
        def find_phrase_translations(words: Words) -> PhraseTranslations:
            return proxy.find_phrase_translations(words, _MAX_OCCURRENCES)

        @cache
        def get_lexicon(word: str) -> dict[str, float]:
            """Return the probability of each translation of `word`, best first."""
            return {entry.word: entry.probability for entry in proxy.get_translations(word, _LEXICON_SIZE)}

        @cache
        def count_source_phrase(words: Words) -> int:
            return proxy.count_phrase(words)

        @cache
        def count_target_phrase(words: Words) -> int:
            return proxy.count_target_phrase(words)

        self.find_phrase_translations, self.get_lexicon = find_phrase_translations, get_lexicon
        self.count_source_phrase, self.count_target_phrase = count_source_phrase, count_target_phrase


_statistics_by_aligner: weakref.WeakKeyDictionary[MemoryAligner, MemoryStatistics] = weakref.WeakKeyDictionary()


def get_statistics(aligner: MemoryAligner) -> MemoryStatistics:
    """Return the statistics of `aligner`, which all repairs share until its memories change."""
    statistics = _statistics_by_aligner.get(aligner)
    if statistics is None or statistics.revision != aligner.revision:
        statistics = _statistics_by_aligner[aligner] = MemoryStatistics(aligner)
    return statistics
