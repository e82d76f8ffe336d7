"""A store that is open for reading, and searches in its translation memories."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Literal, Self, override

from app.api.columns import Columns, collect_columns
from app.api.options import TableOptions, check_range
from app.api.project import Project
from app.api.scoring import list_texts
from app.api.study import Study
from app.memories import catalog as memory_catalog
from app.memories.hit_records import HIT_COLUMNS, describe_hit
from app.projects import catalog as project_catalog
from tm.errors import CaesuraError
from tm.records.memory import Attachment
from tm.records.segment import Side
from tm.store import database
from tm.store.read_only import ReadOnlyStore
from tm.text.languages import LanguagePair, normalise_tag
from tm.text.tagged import TaggedText
lazy from tm.search.concordance import Concordance
lazy from tm.search.indexing import has_stale_index
lazy from tm.search.matcher import CONTEXT_SCORE, Matcher

_MAX_LIMIT = 1_000_000


def open_store(path: str | os.PathLike[str] | None = None) -> Store:
    """Open the store or backup at `path` read-only. The default is `CAESURA_DB`, else the user's own store."""
    return Store(Path(path or os.environ.get("CAESURA_DB") or database.get_default_path()).expanduser())


class Store:
    """A store that is open for reading. Each call sees the latest saved state, also while a window is editing."""

    def __init__(self, path: Path) -> None:
        self._file = ReadOnlyStore(path)
        self._is_closed = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @override
    def __repr__(self) -> str:
        return f"<caesura.Store {str(self._file.path)!r}>"

    def close(self) -> None:
        """Delete the temporary copy, if one was needed. No connection is held between calls."""
        self._is_closed = True
        self._file.close()

    def list_projects(self) -> list[str]:
        """Return the projects' names, the most recently opened first."""
        return [project.name for project in project_catalog.list_projects(self._get_database())]

    def get_project(self, name: str) -> Project:
        """Return the project called `name`."""
        return Project(self._get_database, project_catalog.get_project(self._get_database(), name))

    def load_study(self, directory: str | os.PathLike[str], options: TableOptions | None = None) -> Study:
        """Read the merged results in the study's `directory`. This store supplies error marks and word links.

        Without `options`, the thresholds are those of the last merge.
        """
        return Study(self._get_database(), Path(directory).expanduser(), options)

    def list_memories(self) -> list[str]:
        """Return the translation memories' names."""
        return [memory.name for memory in memory_catalog.list_memories(self._get_database())]

    def find_matches(
        self, memory: str, queries: Iterable[str], source_lang: str, target_lang: str, minimum: int = 60, limit: int = 5
    ) -> Columns:
        """Return up to `limit` fuzzy matches of at least `minimum` for each of `queries`, like `caesura match`.

        There is one row per match, best first. `query_index` is the position in `queries`, from 0.
        """
        check_range("minimum", minimum, 0, CONTEXT_SCORE)
        check_range("limit", limit, 1, _MAX_LIMIT)
        with Matcher(*self._prepare_search(memory, source_lang, target_lang)) as matcher:
            records = [
                {"query_index": index, "query": query, "score": match.score, **describe_hit(match)}
                for index, query in enumerate(list_texts("queries", queries))
                for match in matcher.find_matches(TaggedText.of(query), None, minimum, limit)
            ]
        return collect_columns(records, ("query_index", "query", "score", *HIT_COLUMNS))

    def search_concordance(
        self,
        memory: str,
        query: str,
        source_lang: str,
        target_lang: str,
        side: Literal["source", "target"] = "source",
        limit: int = 100,
    ) -> Columns:
        """Return up to `limit` units whose `side` has the words of `query`, like `caesura concordance`."""
        check_range("limit", limit, 1, _MAX_LIMIT)
        if side not in Side:
            raise CaesuraError(f"side is {side!r}; expected source or target.")
        with Concordance(*self._prepare_search(memory, source_lang, target_lang)) as concordance:
            return collect_columns(map(describe_hit, concordance.search(query, Side(side), limit)), HIT_COLUMNS)

    def _get_database(self) -> database.Store:
        if self._is_closed:
            raise CaesuraError(f"The store {self._file.path} has been closed.")
        return self._file.get_private_copy() if self._file.needs_migration else self._file

    def _prepare_search(
        self, memory: str, source_lang: str, target_lang: str
    ) -> tuple[database.Store, list[Attachment], LanguagePair]:
        store, languages = self._get_database(), LanguagePair(normalise_tag(source_lang), normalise_tag(target_lang))
        attachment = Attachment(memory_catalog.get_memory(store, memory))
        if available := memory_catalog.find_language_mismatch(store, attachment, languages):
            raise CaesuraError(f"“{memory}” has no units for {languages}; it holds {', '.join(available)}.")
        if has_stale_index(store, attachment.memory.id):  # Searching rebuilds it.
            store = self._file.get_private_copy()
        return store, [attachment], languages
