"""Loading the user's translations that can help to align a document."""

import heapq
from collections.abc import Iterator, Sequence

from app.alignment.sentence_links import KnownTranslations, Sentence
from tm.records.memory import Memory
from tm.records.segment import Origin
from tm.store.database import Store
from tm.store.memories import find_memory
from tm.store.terms import find_term_base, list_entries
from tm.store.units import read_unit_page
from tm.text.languages import LanguagePair, compare_languages
from tm.text.tokens import extract_words

_MAX_UNIT_COUNT = 10_000  # More would add little to the lexicon, and slow each pass.
_PAGE_SIZE = 2_000


def load_known_translations(
    store: Store, memory_names: Sequence[str], languages: LanguagePair, source: Sequence[Sentence]
) -> KnownTranslations:
    """Return the units most relevant to `source`, and all terms, from the memories and term bases of these names."""
    with store.begin_read() as connection:
        memories = [memory for name in memory_names if (memory := find_memory(connection, name))]
        term_bases = [term_base for name in memory_names if (term_base := find_term_base(connection, name))]
        entries = [entry for term_base in term_bases for entry in list_entries(connection, term_base)]
    terms = [
        (source_term.text, target_term.text)
        for entry in entries
        for source_term in entry.get_terms(languages.source)
        for target_term in entry.get_terms(languages.target)
    ]
    if not memories:
        return KnownTranslations((), terms)
    texts = {sentence.text.plain for sentence in source}
    vocabulary = {word for text in texts for word in extract_words(text, languages.source)}

    def compute_relevance(pair: tuple[str, str]) -> tuple[bool, float]:
        words = set(extract_words(pair[0], languages.source))
        return pair[0] in texts, len(words & vocabulary) / (len(words) + 1)

    pairs = (pair for memory in memories for pair in _iter_unit_pairs(store, memory, languages))
    return KnownTranslations(list(dict.fromkeys(heapq.nlargest(_MAX_UNIT_COUNT, pairs, compute_relevance))), terms)


def _iter_unit_pairs(store: Store, memory: Memory, languages: LanguagePair) -> Iterator[tuple[str, str]]:
    last_id = 0
    while True:
        with store.begin_read() as connection:
            units = read_unit_page(connection, memory.id, last_id, _PAGE_SIZE)
        if not units:
            return
        last_id = max(unit.id for unit in units)
        for unit in units:
            # An unreviewed aligned unit would only confirm an earlier run's errors.
            if unit.origin is Origin.ALIGNED:
                continue
            source, target = (
                max(unit.variants, key=lambda variant: compare_languages(variant.language, language))
                for language in (languages.source, languages.target)
            )
            fits = (
                compare_languages(source.language, languages.source),
                compare_languages(target.language, languages.target),
            )
            if source is not target and all(fits):
                yield source.text.plain, target.text.plain
