"""One memory's word alignment as a process sees it: the stored part, plus the changes since."""

from collections.abc import Iterator, Sequence

import numpy as np

from app.alignment.counts import AlignedCorpus, Prior
from app.alignment.pairs import Link
from app.alignment.storage import MAX_RECENT_UNITS, AlignedUnits, AlignmentScope, TextPair, encode_pairs, load_alignment
from app.alignment.training import align_sentences
from tm.store.alignments import AlignmentState, find_unit_ids_changed_since, list_changed_unit_ids, list_new_unit_ids
from tm.store.unit_reader import UnitReader

# Recent units are trained together again once this share of them was aligned singly.
_RETRAINING_SHARE = 0.2


class MemoryAlignment:
    """Call `read_changes` inside a snapshot, and then `align_recent_units` outside it."""

    def __init__(self, scope: AlignmentScope) -> None:
        self.scope = scope
        self._state: AlignmentState | None = None
        self._stored: AlignedUnits | None = None
        self._changed_ids: set[int] = set()
        self._outdated: AlignedCorpus | None = None  # The stored pairs of `_changed_ids`.
        self._recent_texts: dict[int, TextPair] = {}  # By unit id, oldest first.
        self._recent_indexes: dict[TextPair, int] = {}  # In the corpus of `_recent`.
        self._recent: AlignedUnits | None = None
        self._untrained_count = 0

    @property
    def weighted_corpora(self) -> Prior:
        """The corpora whose weighted counts sum to the memory's current counts."""
        corpora = [(units.corpus, 1) for units in (self._stored, self._recent) if units]
        return [*corpora, (self._outdated, -1)] if self._outdated else corpora

    def read_changes(self, reader: UnitReader) -> bool:
        """Read what changed in the memory since the last call, and return whether anything did."""
        connection = reader.connection
        state = self.scope.get_state(connection)
        if state == self._state:
            return False
        if not self._state or state.alignment != self._state.alignment:
            self._stored = load_alignment(connection, state.alignment.id) if state.alignment else None
            self._changed_ids, self._outdated = set(), None
        changed_ids = list_changed_unit_ids(connection, state)
        # An alignment's changes only accumulate, and most are additions, which outdate nothing.
        if self._stored and np.isin(self._stored.unit_ids, list(set(changed_ids) - self._changed_ids)).any():
            self._outdated = self._stored.corpus.select(np.flatnonzero(np.isin(self._stored.unit_ids, changed_ids)))
        self._changed_ids = set(changed_ids)
        recent_ids = list(dict.fromkeys(changed_ids + list_new_unit_ids(connection, state, MAX_RECENT_UNITS)))
        unchanged_texts = self._select_unchanged_texts(reader, state)
        self._recent_texts = {
            unit_id: texts
            for unit_id in reversed(recent_ids[:MAX_RECENT_UNITS])
            if (texts := unchanged_texts.get(unit_id) or self.scope.select_texts(reader.get_unit(unit_id)))
        }
        self._state = state
        return True

    def _select_unchanged_texts(self, reader: UnitReader, state: AlignmentState) -> dict[int, TextPair]:
        """Return the items of `_recent_texts` that the memory's change log proves to be the same in `state`."""
        old = self._state
        if old is None or (old.alignment, old.new_batch_ids) != (state.alignment, state.new_batch_ids):
            return {}
        changed_ids = find_unit_ids_changed_since(reader.connection, self.scope.attachment.memory.id, old)
        if changed_ids is None:
            return {}
        return {unit_id: texts for unit_id, texts in self._recent_texts.items() if unit_id not in changed_ids}

    def align_recent_units(self, other_memories: Prior) -> None:
        """Align the recent units that have no links yet, with the counts of this and `other_memories`."""
        pairs, languages, indexes = list(self._recent_texts.values()), self.scope.languages, self._recent_indexes
        new_pairs = [pair for pair in pairs if pair not in indexes]
        self._untrained_count += len(new_pairs)
        if not pairs:
            self._recent, self._recent_indexes = None, {}
            return
        if self._recent is None or self._untrained_count > _RETRAINING_SHARE * len(pairs):
            self._recent, self._untrained_count = None, 0
            corpus = align_sentences(*encode_pairs(pairs, languages), [*other_memories, *self.weighted_corpora])
        else:
            prior = [*other_memories, *self.weighted_corpora]
            new_corpus = align_sentences(*encode_pairs(new_pairs, languages), prior, train=False)
            indexes = indexes | {pair: index for index, pair in enumerate(new_pairs, len(self._recent.unit_ids))}
            corpus = self._recent.corpus.concatenate(new_corpus).select(np.array([indexes[pair] for pair in pairs]))
        self._recent_indexes = {pair: index for index, pair in enumerate(pairs)}
        self._recent = AlignedUnits(corpus, np.array(list(self._recent_texts)))

    def find_pair(self, unit_id: int) -> tuple[AlignedCorpus, int] | None:
        """Return the corpus and pair index of `unit_id`, or None if it is not aligned in this memory."""
        if self._recent and (texts := self._recent_texts.get(unit_id)):
            return self._recent.corpus, self._recent_indexes[texts]
        index = self._stored.find_index(unit_id) if self._stored and unit_id not in self._changed_ids else None
        return (self._stored.corpus, index) if self._stored and index is not None else None

    def iter_occurrences(self, words: Sequence[str]) -> Iterator[tuple[int, int, list[Link]]]:
        """Yield the unit id, source token index and unit's links of each occurrence of `words`, newest first."""
        for units in filter(None, (self._recent, self._stored)):
            for pair_index, token_index in units.corpus.iter_phrase(words):
                unit_id = units.unit_ids.item(pair_index)
                if units is self._recent or unit_id not in self._changed_ids:
                    yield unit_id, token_index, units.corpus.links.get_links(pair_index)
