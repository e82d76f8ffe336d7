"""Finding a project's term candidates, and their translations in its memories."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from app.tasks.gc_control import disable_gc
from app.terminology.candidates import Candidate, rank_candidates
from app.terminology.equivalents import ConcordanceSearch, TranslationProposal, propose_translations
from app.terminology.term_bases import Glossary
from tm.progress import Progress, ignore_progress
from tm.records.memory import Attachment
from tm.records.segment import Segment
from tm.records.settings import declare_stored
from tm.search.terms import TermIndex
from tm.search.terms_forms import UnformattedText
from tm.store.database import Store
from tm.store.memories import list_attachments
from tm.store.segments import iter_project_segments
from tm.store.settings import load_settings, save_settings
from tm.text.languages import LanguagePair
from tm.text.tagged import TaggedText
from tm.text.tokens import fold_text
lazy from tm.search.concordance import Concordance


@dataclass(frozen=True, slots=True)
class _DismissedTerms:
    GROUP = "term-candidates"

    terms: tuple[str, ...] = declare_stored("terms", ())


@disable_gc()
def find_candidates(store: Store, project_id: int, progress: Progress = ignore_progress) -> list[Candidate]:
    """Return candidates by descending score, excluding terms in the project's termbases."""
    by_languages: dict[LanguagePair, list[Segment]] = defaultdict(list)
    with store.begin_read() as connection:
        for segment in iter_project_segments(connection, project_id):
            by_languages[segment.languages].append(segment)
    total, done = sum(map(len, by_languages.values())), 0

    def iter_sources(segments: list[Segment]) -> Iterator[tuple[int, str]]:
        nonlocal done
        for segment in segments:
            progress(done := done + 1, total)
            yield segment.id, UnformattedText(segment.source).text

    glossary = Glossary(store, project_id)
    glossary.refresh()
    candidates = [
        *rank_candidates(iter_sources(segments), languages, partial(_is_listed, glossary.get_source_index(languages)))
        for languages, segments in by_languages.items()
    ]
    return sorted(candidates, key=lambda candidate: -candidate.score)


def set_terms_dismissed(store: Store, project_id: int, terms: Iterable[str], dismissed: bool = True) -> None:
    """Exclude `terms` from the project's candidates, or restore them if not `dismissed`."""
    with store.begin_write() as connection:
        old_terms, folded_terms = (
            set(load_settings(connection, _DismissedTerms, project_id).terms),
            map(fold_text, terms),
        )
        new_terms = old_terms.union(folded_terms) if dismissed else old_terms.difference(folded_terms)
        save_settings(connection, _DismissedTerms(tuple(sorted(new_terms))), project_id)


def load_dismissed_terms(store: Store, project_id: int) -> set[str]:
    """Return the project's dismissed terms, case-folded."""
    with store.begin_read() as connection:
        return set(load_settings(connection, _DismissedTerms, project_id).terms)


class TranslationProposer:
    """Proposes translations from the project's currently attached memories."""

    def __init__(self, store: Store, project_id: int) -> None:
        self._store, self._project_id = store, project_id
        self._cache_key: tuple[list[Attachment], LanguagePair] | None = None
        self._search: ConcordanceSearch

    def propose_translations(self, candidates: Sequence[Candidate]) -> list[list[TranslationProposal]]:
        return [propose_translations(c.term, c.languages, self._get_search(c.languages)) for c in candidates]

    def _get_search(self, languages: LanguagePair) -> ConcordanceSearch:
        # Deferred, so that the GUI process does not import numpy.
        with self._store.begin_read() as connection:
            cache_key = list_attachments(connection, self._project_id), languages
        if cache_key != self._cache_key:
            self._search, self._cache_key = Concordance(self._store, *cache_key).search, cache_key
        return self._search


def _is_listed(terms: TermIndex, term: str) -> bool:
    return any(hit.text == term for hit in terms.find_terms(UnformattedText(TaggedText.of(term))))
