"""Concordance search in the memories currently attached to a project."""

from app.alignment.projects import uses_word_alignment
from tm.records.memory import Attachment, ConcordanceHit
from tm.records.segment import Side
from tm.store.database import Store
from tm.store.memories import list_attachments
from tm.text.languages import LanguagePair
lazy from app.alignment.aligner import ProjectAligners
lazy from app.alignment.highlights import highlight_translations
lazy from tm.search.concordance import Concordance

MAX_HITS = 100


class Concordancer:
    """Caches the open index between searches. The GUI runs one instance in a worker process."""

    def __init__(self, store: Store, project_id: int) -> None:
        self._store, self._project_id = store, project_id
        self._aligners = ProjectAligners(store, project_id)
        self._cache_key: tuple[list[Attachment], LanguagePair] | None = None
        self._concordance: Concordance | None = None

    def search(self, languages: LanguagePair, query: str, side: Side) -> list[ConcordanceHit]:
        """Return the hits, with the translation of `query` marked if the project uses word alignment."""
        with self._store.begin_read() as connection:
            key = list_attachments(connection, self._project_id), languages
        if self._concordance is None or key != self._cache_key:
            self._concordance, self._cache_key = Concordance(self._store, *key), key
        hits = self._concordance.search(query, side, MAX_HITS)
        if hits and uses_word_alignment(self._store, self._project_id):
            return highlight_translations(self._aligners.get_aligner(languages), hits)
        return hits
