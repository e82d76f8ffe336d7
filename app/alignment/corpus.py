"""Tokenised sentence pairs and their word links, as integer arrays."""

from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from app.alignment.pairs import Link, fold_token
from tm.text.tokens import GENERIC

type Integers = NDArray[np.integer[Any]]
type Booleans = NDArray[np.bool_]
type Floats = NDArray[np.floating[Any]]


@dataclass(frozen=True)
class WordClasses:
    """Groups words by prefix, so that inflected forms share their counts in any language."""

    ids: dict[str, int]  # By prefix.
    word_class_ids: Integers  # By word id.


@dataclass(frozen=True)
class Sentences:
    """One language's side of a corpus. Sentence `n` is `word_ids[offsets[n] : offsets[n + 1]]`."""

    words: list[str]  # Folded, by word id.
    word_ids: Integers
    offsets: Integers

    @cached_property
    def lengths(self) -> Integers:
        return np.diff(self.offsets)

    @cached_property
    def ids_by_word(self) -> dict[str, int]:
        return {word: word_id for word_id, word in enumerate(self.words)}

    def get_words(self, index: int) -> list[str]:
        """Return the folded tokens of sentence `index`."""
        return [*map(self.words.__getitem__, self.word_ids[self.offsets[index] : self.offsets[index + 1]].tolist())]

    def classify_words(self, prefix_length: int) -> WordClasses:
        """Return the classes of the words' first `prefix_length` letters. All numbers share one class."""
        ids: dict[str, int] = {}
        prefixes = (GENERIC if word[:1].isdigit() else word.replace("_", "")[:prefix_length] for word in self.words)
        return WordClasses(ids, np.array([ids.setdefault(prefix, len(ids)) for prefix in prefixes], np.int32))

    def select(self, indexes: Integers) -> Sentences:
        """Return the sentences at `indexes`, with only their own words."""
        positions, offsets = select_ranges(self.offsets, indexes)
        used_ids, word_ids = np.unique(self.word_ids[positions], return_inverse=True)
        return Sentences([self.words[word_id] for word_id in used_ids.tolist()], word_ids.astype(np.int32), offsets)

    def concatenate(self, other: Sentences) -> Sentences:
        """Return these sentences followed by those of `other`."""
        ids = self.ids_by_word.copy()
        other_ids = np.array([ids.setdefault(word, len(ids)) for word in other.words], np.int32)
        word_ids = np.concatenate([self.word_ids, other_ids[other.word_ids]])
        return Sentences(list(ids), word_ids, _concatenate_offsets(self.offsets, other.offsets))


class SentenceEncoder(dict[str, int]):
    """Builds `Sentences`. As a dictionary, it maps each unfolded token to its word id."""

    def __init__(self, language: str = "") -> None:
        self._language = language
        self._ids_by_word: dict[str, int] = {}
        self._word_ids, self._offsets = array("i"), array("q", [0])

    def __missing__(self, token: str) -> int:
        self[token] = self._ids_by_word.setdefault(fold_token(token, self._language), len(self._ids_by_word))
        return self[token]

    def add_sentence(self, tokens: Iterable[str]) -> None:
        self._word_ids.extend(map(self.__getitem__, tokens))
        self._offsets.append(len(self._word_ids))

    def build_sentences(self) -> Sentences:
        return Sentences(list(self._ids_by_word), np.array(self._word_ids, np.int32), np.array(self._offsets))


@dataclass(frozen=True)
class CorpusLinks:
    """The sorted links of pair `n` are the columns `offsets[n] : offsets[n + 1]` of `indexes`."""

    indexes: Integers  # Two rows: token indexes within the source and within the target.
    offsets: Integers

    @staticmethod
    def from_lists(links: Sequence[Sequence[Link]]) -> CorpusLinks:
        indexes = np.array([*pair_links for pair_links in links], np.int16).reshape(-1, 2).T
        return CorpusLinks(indexes, np.cumsum([0, *map(len, links)]))

    def get_links(self, pair_index: int) -> list[Link]:
        sources, targets = self.indexes[:, self.offsets[pair_index] : self.offsets[pair_index + 1]].tolist()
        return list(zip(sources, targets, strict=True))

    def select(self, indexes: Integers) -> CorpusLinks:
        positions, offsets = select_ranges(self.offsets, indexes)
        return CorpusLinks(self.indexes[:, positions], offsets)

    def concatenate(self, other: CorpusLinks) -> CorpusLinks:
        return CorpusLinks(np.hstack([self.indexes, other.indexes]), _concatenate_offsets(self.offsets, other.offsets))


def encode_sentences(sentences: Iterable[Iterable[str]], language: str = "") -> Sentences:
    encoder = SentenceEncoder(language)
    for tokens in sentences:
        encoder.add_sentence(tokens)
    return encoder.build_sentences()


def select_ranges(offsets: Integers, indexes: Integers) -> tuple[Integers, Integers]:
    """Return the positions in the ranges of `offsets` at `indexes`, and those ranges' new offsets."""
    lengths = offsets[indexes + 1] - offsets[indexes]
    new_offsets = np.concatenate([[0], np.cumsum(lengths)])
    return np.repeat(offsets[indexes] - new_offsets[:-1], lengths) + np.arange(new_offsets[-1]), new_offsets


def _concatenate_offsets(first: Integers, second: Integers) -> Integers:
    return np.concatenate([first, first[-1] + second[1:]])


def pack_keys(first_ids: Integers, second_ids: Integers) -> Integers:
    """Return one sortable 64-bit key for each pair of ids. A negative id gives a negative key."""
    return first_ids.astype(np.int64) << 32 | second_ids


def unpack_keys(keys: Integers) -> tuple[Integers, Integers]:
    return keys >> 32, keys & 0xFFFFFFFF
