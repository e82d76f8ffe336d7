"""The texts of a chunk, or the recent texts, as one array of token hashes with their spellings."""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Self
from zlib import crc32

import numpy as np

from tm.search.chunk_builder import Array
from tm.search.hashes import Lexicon
from tm.text.tokens import fold_text, get_token_pattern, is_generic

SEPARATOR = 0  # Stands before and after each text. No token has this hash.

type Vocabulary = tuple[list[str], Array, Array]  # Words, their stem hashes and their frequencies.


class WordList:
    """A table's words in alphabetical order, ignoring case."""

    def __init__(self, vocabulary: Vocabulary, language: str) -> None:
        words, stems, frequencies = vocabulary
        keys = [word.lower() for word in words]
        order = sorted(range(len(words)), key=keys.__getitem__)
        self.words, self._keys = [words[index] for index in order], [keys[index] for index in order]
        folded_words = fold_text("\n".join(self.words), language).encode().split(b"\n")[: len(words)]
        word_hashes = np.array([*map(crc32, folded_words)], np.uint32) >> 24
        self.hashes: Array = stems[order].astype(np.uint32) << 8 | word_hashes
        self.frequencies: Array = frequencies[order]
        self._hash_order = np.argsort(self.hashes, kind="stable")
        self._sorted_hashes = self.hashes[self._hash_order]

    def find_by_prefix(self, prefix: str) -> Array:
        key = prefix.lower()
        return np.arange(bisect_left(self._keys, key), bisect_left(self._keys, key + "\U0010ffff"))

    def find_by_hash(self, hashes: Array) -> Array:
        positions = self._sorted_hashes.searchsorted(hashes)
        is_inside = positions < len(self.words)
        indexes = self._hash_order[positions[is_inside]]
        return indexes.compress(self.hashes[indexes] == hashes[is_inside])

    def find_by_stem(self, stem: int, limit: int) -> list[str]:
        start, end = self._sorted_hashes.searchsorted(np.array([stem << 8, stem << 8 | 255], np.uint32))
        indexes = sorted(self._hash_order[start:end].tolist(), key=lambda index: -int(self.frequencies[index]))
        return [self.words[index] for index in indexes[:limit]]


class TokenTable:
    """Immutable. An *entry* is one text, and a *position* is an index in `tokens`."""

    def __init__(
        self, tokens: Array, lengths: Array, units: Array, language: str, load_vocabulary: Callable[[], Vocabulary]
    ) -> None:
        self.lengths, self.units = lengths.astype(np.int32), units
        self.tokens: Array = np.insert(tokens, np.concatenate(([0], np.cumsum(self.lengths))), SEPARATOR)
        self._language, self._load_vocabulary = language, load_vocabulary

    @classmethod
    def from_chunk(cls, language: str, load: Callable[[str], Array]) -> Self:
        tokens = load("stem_tops").astype(np.uint32) << 16 | load("stems").astype(np.uint32) << 8 | load("words")
        lines, stems, frequencies = load("vocabulary"), load("vocabulary_stems"), load("frequencies")

        def load_vocabulary() -> Vocabulary:
            return lines.tobytes().decode().split("\n")[1:], stems, frequencies

        return cls(tokens, np.diff(load("starts")), load("units"), language, load_vocabulary)

    @cached_property
    def entries(self) -> Array:
        """The entry at each position."""
        return np.repeat(np.arange(len(self.units), dtype=np.int32), self.lengths + 1)

    @cached_property
    def frequencies(self) -> tuple[Array, Array]:
        """The sorted distinct tokens, and the count of each."""
        tokens, counts = np.unique(self.tokens, return_counts=True)
        return tokens, counts

    @cached_property
    def word_list(self) -> WordList:
        return WordList(self._load_vocabulary(), self._language)

    @cached_property
    def _postings(self) -> tuple[Array, Array]:
        """The positions grouped by their tokens' high 16 bits, and each group's start."""
        high_bits = (self.tokens >> 16).astype(np.uint16)
        starts = np.concatenate(([0], np.cumsum(np.bincount(high_bits, minlength=1 << 16))))
        return np.argsort(high_bits, kind="stable").astype(np.int32), starts.astype(np.int32)

    def _get_positions(self, high_bits: int) -> Array:
        positions, starts = self._postings
        return positions[starts[high_bits] : starts[high_bits + 1]]

    def find_stem(self, stem: int) -> Array:
        """Return the ascending positions of the tokens with the stem hash `stem`."""
        positions = self._get_positions(stem >> 8).astype(np.intp)
        return positions.compress(self.tokens[positions] >> 8 == stem)

    def find_neighbours(self, context: Sequence[int], is_following: bool) -> Array:
        """Return the token after, or else before, each occurrence of the hashes in `context`."""
        postings = [self._get_positions(token >> 16) for token in context]
        rarest_index = min(range(len(context)), key=lambda index: len(postings[index]))
        starts = postings[rarest_index].astype(np.intp) - rarest_index
        for offset, token in enumerate(context):
            starts = starts.compress(self.tokens.take(starts + offset, mode="clip") == token)
        return self.tokens.take(starts + len(context) if is_following else starts - 1, mode="clip")


class RecentTokens:
    """Collects the texts that are not yet in a chunk."""

    def __init__(self, language: str) -> None:
        self._language, self._lexicon = language, Lexicon(language)
        self._texts: list[str] = []
        self._unit_ids: list[int] = []
        self._table: TokenTable | None = None

    def add(self, text: str, unit_id: int, time: int) -> None:
        self._texts.append(text)
        self._unit_ids.append(unit_id)
        self._table = None

    @property
    def table(self) -> TokenTable | None:
        if self._table is None and self._texts:
            sketches = self._lexicon.sketch_texts(self._texts)
            self._table = TokenTable(
                sketches.tokens, sketches.lengths, np.array(self._unit_ids), self._language, self._build_vocabulary
            )
        return self._table

    def _build_vocabulary(self) -> Vocabulary:
        text = "\n".join(self._texts)
        tokens = [token for token in get_token_pattern(text).findall(text) if not is_generic(token)]
        words = list(dict.fromkeys(tokens))
        stems = np.array([self._lexicon[word] >> 8 & 0xFFFFFF for word in words], np.uint32)
        return words, stems, np.ones(len(words), np.uint32)
