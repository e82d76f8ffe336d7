"""How often words are linked in an aligned corpus: the lexicon, and the prior for aligning new pairs."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from app.alignment.corpus import CorpusLinks, Floats, Integers, Sentences, pack_keys, unpack_keys

_FIRST_BLOCK_SIZE = 128  # Postings.


@dataclass(frozen=True)
class ClassCounts:
    """The counts of one language's word classes. Each array ends with a 0, for the unknown id -1."""

    ids: dict[str, int]
    token_counts: Integers
    link_counts: Integers

    def find_ids(self, names: Iterable[str]) -> Integers:
        return np.array([self.ids.get(name, -1) for name in names], np.int64)


@dataclass(frozen=True)
class LinkCounts:
    """The number of links between each source class and target class."""

    source: ClassCounts
    target: ClassCounts
    keys: Integers  # Sorted; see `pack_keys`.
    counts: Integers

    def get_counts(self, source_ids: Integers, target_ids: Integers) -> Integers:
        keys = pack_keys(source_ids, target_ids)
        if not len(self.keys):
            return np.zeros_like(keys)
        positions = np.minimum(np.searchsorted(self.keys, keys), len(self.keys) - 1)
        return np.where(self.keys[positions] == keys, self.counts[positions], 0)


class AlignedCorpus:
    """Sentence pairs with their links, and the jump weights [direction, jump] of the model that made them."""

    def __init__(self, source: Sentences, target: Sentences, links: CorpusLinks, jump_weights: Floats) -> None:
        self.source, self.target, self.links, self.jump_weights = source, target, links, jump_weights
        self._class_counts: dict[int, LinkCounts] = {}

    def select(self, indexes: Integers) -> AlignedCorpus:
        """Return a corpus of the pairs at `indexes`."""
        source, target = self.source.select(indexes), self.target.select(indexes)
        return AlignedCorpus(source, target, self.links.select(indexes), self.jump_weights)

    def concatenate(self, other: AlignedCorpus) -> AlignedCorpus:
        """Return a corpus of these pairs followed by those of `other`, with this corpus's jump weights."""
        source, target = self.source.concatenate(other.source), self.target.concatenate(other.target)
        return AlignedCorpus(source, target, self.links.concatenate(other.links), self.jump_weights)

    @cached_property
    def reversed(self) -> AlignedCorpus:
        """The corpus with source and target swapped, for searching the targets. Its links are unsorted."""
        links = CorpusLinks(self.links.indexes[::-1], self.links.offsets)
        return AlignedCorpus(self.target, self.source, links, self.jump_weights[::-1])

    def count_class_links(self, prefix_length: int) -> LinkCounts:
        """Return the link counts between the word classes of `prefix_length`. The result is cached."""
        if prefix_length not in self._class_counts:
            sides, link_ids = [], []
            for sentences, word_ids in zip((self.source, self.target), self._list_linked_words(), strict=True):
                classes = sentences.classify_words(prefix_length)
                link_ids.append(classes.word_class_ids[word_ids])
                size = len(classes.ids) + 1
                token_counts = np.bincount(classes.word_class_ids[sentences.word_ids], minlength=size)
                sides.append(ClassCounts(classes.ids, token_counts, np.bincount(link_ids[-1], minlength=size)))
            keys, counts = np.unique(pack_keys(*link_ids), return_counts=True)
            self._class_counts[prefix_length] = LinkCounts(sides[0], sides[1], keys, counts)
        return self._class_counts[prefix_length]

    def count_translations(self, word: str) -> dict[str, int]:
        """Return the number of links from the folded source `word` to each target word."""
        word_id = self.source.ids_by_word.get(word)
        if word_id is None:
            return {}
        keys, counts = self._word_links
        start, end = np.searchsorted(keys, [word_id << 32, word_id + 1 << 32])
        words = map(self.target.words.__getitem__, unpack_keys(keys[start:end])[1].tolist())
        return dict(zip(words, counts[start:end].tolist(), strict=True))

    def iter_phrase(self, words: Sequence[str]) -> Iterator[tuple[int, int]]:
        """Yield the pair index and token index of each occurrence of the source `words`, last first."""
        for pair_indexes, token_indexes in self._iter_phrase_blocks(words):
            yield from zip(reversed(pair_indexes.tolist()), reversed(token_indexes.tolist()), strict=True)

    def _iter_phrase_blocks(self, words: Sequence[str]) -> Iterator[tuple[Integers, Integers]]:
        """Search growing blocks of postings from the end, so that a frequent phrase's last occurrences are cheap."""
        source, (postings, bounds) = self.source, self._postings
        word_ids = [source.ids_by_word.get(word, -1) for word in words]
        if not word_ids or -1 in word_ids:
            return
        ranges = [(bounds.item(word_id), bounds.item(word_id + 1)) for word_id in word_ids]
        rarest_index, *other_indexes = sorted(range(len(ranges)), key=lambda n: ranges[n][1] - ranges[n][0])
        (first, end), block_size = ranges[rarest_index], _FIRST_BLOCK_SIZE
        while end > first:
            starts = postings[max(first, end - block_size) : end] - rarest_index
            end, block_size = end - block_size, block_size * 8
            for index in other_indexes:
                if len(starts):
                    starts = starts[source.word_ids.take(starts + index, mode="clip") == word_ids[index]]
            if len(starts):
                pair_indexes = source.offsets.searchsorted(starts, "right") - 1
                is_inside = (starts >= 0) & (starts + len(word_ids) <= source.offsets[pair_indexes + 1])
                yield pair_indexes[is_inside], (starts - source.offsets[pair_indexes])[is_inside]

    def count_phrase(self, words: Sequence[str]) -> int:
        """Return the number of occurrences of the consecutive folded source `words`."""
        if len(words) == 1:
            return self.count_word(words[0])
        if len(words) != 2:
            return sum(len(pair_indexes) for pair_indexes, _ in self._iter_phrase_blocks(words))
        first, second = (self.source.ids_by_word.get(word, -1) for word in words)
        if min(first, second) < 0:
            return 0
        start, end = self._bigram_keys.searchsorted([key := first << 32 | second, key + 1])
        return int(end - start)

    def count_word(self, word: str) -> int:
        """Return the number of occurrences of the folded source `word`."""
        word_id, (_, bounds) = self.source.ids_by_word.get(word), self._postings
        return 0 if word_id is None else int(bounds[word_id + 1] - bounds[word_id])

    @cached_property
    def _word_links(self) -> tuple[Integers, Integers]:
        keys, counts = np.unique(pack_keys(*self._list_linked_words()), return_counts=True)
        return keys, counts

    @cached_property
    def _bigram_keys(self) -> Integers:
        """The sorted keys of all pairs of adjacent source tokens; see `pack_keys`."""
        word_ids, offsets = self.source.word_ids, self.source.offsets
        boundaries = offsets[(offsets > 0) & (offsets < len(word_ids))]
        return np.sort(np.delete(pack_keys(word_ids[:-1], word_ids[1:]), boundaries - 1))

    @cached_property
    def _postings(self) -> tuple[Integers, Integers]:
        """The source token positions sorted by word id, and each word's bounds in them."""
        word_ids = self.source.word_ids
        sorted_ids, positions = unpack_keys(np.sort(pack_keys(word_ids, np.arange(len(word_ids)))))
        return positions.astype(np.int32), np.searchsorted(sorted_ids, np.arange(len(self.source.words) + 1))

    def _list_linked_words(self) -> list[Integers]:
        """Return the source word id and the target word id of each link."""
        link_counts = np.diff(self.links.offsets)
        return [
            sentences.word_ids[np.repeat(sentences.offsets[:-1], link_counts) + indexes]
            for sentences, indexes in zip((self.source, self.target), self.links.indexes, strict=True)
        ]


# Earlier corpora and their weights. A weight of -1 cancels pairs that were edited or deleted.
type Prior = Sequence[tuple[AlignedCorpus, int]]
