"""The attached memories as a corpus: units related to a source, target n-gram counts and target words.

Everything is read from the search index, so nothing more is stored and an erased unit leaves no trace.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from tm.records.memory import Attachment
from tm.search.chunk_builder import Array
from tm.search.hashes import Lexicon
from tm.search.indexing import compact_index
from tm.search.token_table import SEPARATOR, RecentTokens, TokenTable, WordList
from tm.search.view import MemoryView, list_variant_pairs
from tm.store.database import Store
from tm.store.unit_reader import UnitReader
from tm.text.languages import LanguagePair
from tm.text.tagged import TaggedText

_UNITS_PER_SENTENCE = 24
_UNITS_PER_WORD = 6
_MAX_UNIT_COUNT = 110
_MAX_UNIT_LENGTH = 1000  # Characters.
_CONTEXT_BONUS = 0.12  # For each neighbour, and for the inflection, that an occurrence shares with the query.
_RECENT_BONUS = 0.3  # For a unit that was added or changed since the index was last compacted.
_MAX_CACHED_CONTEXTS = 512

type _View = MemoryView[TokenTable, RecentTokens]


class RelatedUnit(NamedTuple):
    unit_id: int
    source: TaggedText
    target: TaggedText
    similarity: float  # 0 to 1: the share of common words, weighted by rarity, less the memory's penalties.
    project: str  # The project in which it was confirmed, if known.
    time: int


class TokenCounts(NamedTuple):
    tokens: Array  # Sorted hashes.
    counts: Array

    def get_counts(self, tokens: Array) -> Array:
        if not len(self.tokens):
            return np.zeros(len(tokens))
        indexes = self.tokens.searchsorted(tokens).clip(max=len(self.tokens) - 1)
        return np.where(self.tokens[indexes] == tokens, self.counts[indexes], 0)


class MemoryCorpus:
    """Reusable while the attachments are unchanged. Not thread-safe. Call `refresh` before each group of queries."""

    def __init__(self, store: Store, attachments: Sequence[Attachment], languages: LanguagePair) -> None:
        compact_index(store, memory_ids=[attachment.memory.id for attachment in attachments])
        self._languages, self._reader = languages, UnitReader(store)
        self._source_lexicon, self._target_lexicon = Lexicon(languages.source), Lexicon(languages.target)
        self._source_views = [_create_view(attachment, languages.source) for attachment in attachments]
        # The index cannot tell which words belong to the units that an attachment's filters exclude.
        unfiltered = [a for a in attachments if not a.author and a.since is None and a.until is None]
        self._target_views = [_create_view(attachment, languages.target) for attachment in unfiltered]
        self._target_tables: list[TokenTable] = []
        self._neighbour_counts: dict[tuple[tuple[int, ...], bool], TokenCounts] = {}
        self.revision = 0  # Changes whenever the indexed texts change.
        self._tables: list[TokenTable] = []

    def close(self) -> None:
        self._reader.close()

    def refresh(self) -> None:
        with self._reader:
            if not self._reader.poll_changes():
                return
            for view in (*self._source_views, *self._target_views):
                view.refresh(self._reader)
        self._target_tables = [*_list_tables(view) for view in self._target_views]
        tables = [*self._target_tables, *[*_list_tables(view) for view in self._source_views]]
        if tables != self._tables:
            self._tables, self.revision = tables, self.revision + 1
            self._neighbour_counts.clear()

    @property
    def unit_count(self) -> int:
        return sum(len(table.units) for view in self._source_views for table in _list_tables(view))

    def hash_word(self, word: str) -> int:
        """Return the hash of the target-language token `word`, or `SEPARATOR` for a punctuation mark."""
        return self._target_lexicon[word] & 0xFFFF_FFFF

    def count_words(self, tokens: Array) -> Array:
        """Return how often each hash in `tokens` occurs in the targets."""
        return sum((TokenCounts(*t.frequencies).get_counts(tokens) for t in self._target_tables), np.zeros(len(tokens)))

    def count_neighbours(self, context: tuple[int, ...], is_following: bool = True) -> TokenCounts:
        """Count the target tokens that follow, or else precede, the hashes in `context`."""
        key = context, is_following
        if key not in self._neighbour_counts:
            if len(self._neighbour_counts) >= _MAX_CACHED_CONTEXTS:
                self._neighbour_counts.clear()
            neighbours = [table.find_neighbours(context, is_following) for table in self._target_tables]
            tokens = np.concatenate([np.zeros(0, np.uint32), *neighbours])
            self._neighbour_counts[key] = TokenCounts(*np.unique(tokens, return_counts=True))
        return self._neighbour_counts[key]

    def find_words(self, prefix: str, context: tuple[int, ...], limit: int) -> list[str]:
        """Return up to `limit` words per chunk that start with `prefix` in any case, likeliest after `context`."""
        followers = self.count_neighbours(context)
        words = []
        for word_list in self._iter_word_lists():
            indexes = word_list.find_by_prefix(prefix) if prefix else word_list.find_by_hash(_get_top(followers, limit))
            scores = 1000 * followers.get_counts(word_list.hashes[indexes]) + np.log1p(word_list.frequencies[indexes])
            words += [word_list.words[index] for index in indexes[_select_largest(scores, limit)].tolist()]
        return words

    def find_inflections(self, word: str, limit: int) -> list[str]:
        """Return up to `limit` target words per chunk that have the stem of `word`."""
        token = self.hash_word(word)
        return [*word_list.find_by_stem(token >> 8, limit) for word_list in self._iter_word_lists()]

    def find_related_units(self, source: TaggedText) -> list[RelatedUnit]:
        """Return the units most similar to `source`, and for each of its words the best units that contain it."""
        query = self._source_lexicon.sketch_texts([source.plain]).tokens
        tables = [(view, table) for view in self._source_views for table in _list_tables(view)]
        if not (len(query) and tables):
            return []
        occurrences = [{stem: t.find_stem(stem) for stem in set((query >> 8).tolist())} for _, t in tables]
        counts = np.array([sum(len(positions[stem]) for positions in occurrences) for stem in (query >> 8).tolist()])
        weights = np.log((self.unit_count + 20) / (counts + 1)).clip(min=0.5)
        # Slot 0 ranks units for the whole sentence, and slot n for its nth word.
        slots: list[list[tuple[float, int, float, int]]] = [[] for _ in range(len(query) + 1)]
        for (view, table), positions in zip(tables, occurrences, strict=True):
            bonus = _RECENT_BONUS * (table is view.recent.table)
            for slot, score, similarity, unit_id in _iter_best_entries(table, query, weights, positions):
                slots[slot].append((score + bonus, unit_id, similarity, self._source_views.index(view)))
        ranked_hits = []
        for slot, hits in enumerate(slots):
            limit = _UNITS_PER_WORD if slot else _UNITS_PER_SENTENCE
            ranked_hits += [(rank / limit, *hit[1:]) for rank, hit in enumerate(sorted(hits, reverse=True)[:limit])]
        selected = {unit_id: (similarity, order) for _, unit_id, similarity, order in sorted(ranked_hits)}
        with self._reader:
            units = [
                *self._iter_units(unit_id, similarity, self._source_views[order].attachment)
                for unit_id, (similarity, order) in list(selected.items())[:_MAX_UNIT_COUNT]
            ]
        return sorted(units, key=lambda unit: (-unit.similarity, -unit.time, -unit.unit_id))

    def _iter_units(self, unit_id: int, similarity: float, attachment: Attachment) -> Iterator[RelatedUnit]:
        unit = self._reader.get_unit(unit_id)
        if unit is None or unit.raw_mt:
            return
        for first, second, penalties in list_variant_pairs(unit, attachment, self._languages)[:1]:
            texts = unit.unpack_texts()
            if all(0 < len(texts[index]) <= _MAX_UNIT_LENGTH for index in (first, second)):
                net_similarity = max(similarity - sum(penalty.points for penalty in penalties) / 100, 0)
                time = unit.changed or unit.created or 0
                yield RelatedUnit(unit_id, texts[first], texts[second], net_similarity, unit.project, time)

    def _iter_word_lists(self) -> Iterator[WordList]:
        return (table.word_list for table in self._target_tables)


def _create_view(attachment: Attachment, language: str) -> _View:
    open_chunk: Callable[[Callable[[str], Array]], TokenTable] = partial(TokenTable.from_chunk, language)
    return MemoryView(attachment, language, open_chunk, partial(RecentTokens, language))


def _list_tables(view: _View) -> list[TokenTable]:
    return [*view.chunks.values(), *filter(None, [view.recent.table])]


def _select_largest(scores: Array, limit: int) -> Array:
    return np.argpartition(-scores, limit)[:limit] if len(scores) > limit else np.arange(len(scores))


def _get_top(counts: TokenCounts, limit: int) -> Array:
    tokens: Array = counts.tokens[_select_largest(counts.counts, limit)]
    return tokens


def _iter_best_entries(
    table: TokenTable, query: Array, weights: Array, occurrences: dict[int, Array]
) -> Iterator[tuple[int, float, float, int]]:
    """Yield the slot, score, similarity and unit id of the best entries of `table` for each slot."""
    stems = [SEPARATOR, *(query >> 8).tolist(), SEPARATOR]
    overlaps = np.zeros(len(table.units), np.float32)
    word_hits = []
    for index, (token, weight) in enumerate(zip(query.tolist(), weights.tolist(), strict=True), 1):
        positions = occurrences[stems[index]]
        entries = table.entries[positions]
        shares_left, shares_right = (table.tokens[positions + step] >> 8 == stems[index + step] for step in (-1, 1))
        share = 0.7 * (stems[index] not in stems[1:index]) + 0.15 * shares_left + 0.15 * shares_right
        overlaps[entries] += weight * share
        word_hits.append((entries, (table.tokens[positions] == token) * 1.0 + shares_left + shares_right))
    similarities = (2 * overlaps / (weights.sum() + table.lengths * weights.mean())).clip(max=1)
    slots = [(np.flatnonzero(overlaps), np.zeros(1)), *word_hits]
    for slot, (entries, context_counts) in enumerate(slots):
        # The tiny last term prefers the newer of two equally similar units.
        scores = similarities[entries] + _CONTEXT_BONUS * context_counts + 1e-12 * table.units[entries]
        for index in _select_largest(scores, _UNITS_PER_WORD if slot else _UNITS_PER_SENTENCE).tolist():
            yield slot, float(scores[index]), float(similarities[entries[index]]), int(table.units[entries[index]])
