"""Bulk hashing of texts without creating a string for each word.

Texts are split at spaces. Most pieces, such as `file,`, recur and are found by a vectorised lookup
of their bytes in a hash table. Only cache misses go through the tokeniser.
"""

from collections import defaultdict
from collections.abc import Sequence
from itertools import count, repeat

import numpy as np
from numpy.typing import NDArray

from tm.search.hashes import Lexicon, Sketches
from tm.text.tokens import has_spaced_token

_MAX_SLOTS = 1 << 18
_MAX_PIECE_BYTES = 15  # The bytes and their count form a key of two 64-bit halves.
_MIXERS = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F], np.uint64)
_SIZES = range(_MAX_PIECE_BYTES + 2)
_LOW_MASKS = np.array([(1 << 8 * min(size, 8)) - 1 for size in _SIZES], np.uint64)
_HIGH_MASKS = np.array([(1 << 8 * min(max(size - 8, 0), 7)) - 1 for size in _SIZES], np.uint64)


class BulkHasher:
    """A faster equivalent of `Lexicon.sketch_texts`."""

    def __init__(self, language: str) -> None:
        self.lexicon = Lexicon(language)
        # Columns: both key halves, and the packed token, marks and numbers. Collisions evict.
        self._table = np.zeros((0, 3), np.uint64)
        self._piece_count = 0

    def trim(self) -> None:
        self.lexicon.trim()
        self._table.fill(0)

    def sketch_texts(self, texts: Sequence[str]) -> Sketches:
        joined = " ".join(texts)
        if has_spaced_token(joined):
            return self.lexicon.sketch_texts(texts)
        data = np.frombuffer(f"{joined} ".encode() + bytes(16), np.uint8)
        sizes, low, high = _split_pieces(data)
        self._piece_count += len(sizes)
        if len(self._table) < min(self._piece_count // 4 + 1, _MAX_SLOTS):
            self._table = np.zeros((min(4 * self._piece_count, _MAX_SLOTS), 3), np.uint64)
        mixed = (low * _MIXERS[0] ^ high) * _MIXERS[1] >> 32
        slots = (mixed * len(self._table) >> 32).view(np.int64)
        rows = self._table.take(slots, 0)
        is_new = (rows[:, 0] != low) | (rows[:, 1] != high)
        values = rows[:, 2].copy()
        counts = (values.astype(np.uint32) != 0).astype(np.int64)

        new = np.flatnonzero(is_new)
        pieces = data[:-16][np.repeat(is_new, sizes + 1)].tobytes().decode().split(" ")
        # A piece that is missing from the table can occur many times in `texts`, and is tokenised once.
        index_by_piece = defaultdict[str, int](count().__next__)
        indexes = np.fromiter(map(index_by_piece.__getitem__, pieces), np.int64, len(pieces))[:-1]  # The last is empty.
        computed = self.lexicon.sketch_texts(list(index_by_piece))
        lengths = counts[new] = computed.lengths.astype(np.int64)[indexes]
        ends = np.cumsum(computed.lengths, dtype=np.int64)[indexes]
        packed = (computed.numbers.astype(np.uint64) << 16 | computed.marks)[indexes] << 32
        packed[lengths == 1] |= computed.tokens[ends[lengths == 1] - 1]
        values[new] = packed
        cached = new[(lengths <= 1) & (sizes[new] <= _MAX_PIECE_BYTES)]
        self._table[slots[cached]] = np.column_stack((low[cached], high[cached], values[cached]))

        tokens = np.repeat(values.astype(np.uint32), counts)
        shifts = np.repeat(ends - np.cumsum(lengths), lengths)
        tokens[np.repeat(is_new, counts)] = computed.tokens[shifts + np.arange(len(shifts))]
        per_text = np.fromiter(map(str.count, texts, repeat(" ")), np.int64, len(texts)) + 1
        firsts = np.cumsum(per_text) - per_text
        return Sketches(
            tokens,
            np.add.reduceat(counts, firsts).astype(np.uint32),
            np.add.reduceat(values >> 32, firsts).astype(np.uint16),
            np.add.reduceat(values >> 48, firsts).astype(np.uint16),
        )


def _split_pieces(data: NDArray[np.uint8]) -> tuple[NDArray[np.int64], NDArray[np.uint64], NDArray[np.uint64]]:
    """Return each piece's size and key halves. No key is zero, which marks an empty slot."""
    ends = np.flatnonzero(data == ord(" "))
    sizes = np.diff(ends, prepend=-1) - 1
    windows = np.ndarray(len(data) - 15, "V16", data.data, strides=(1,))
    halves = windows[ends - sizes].view("<u8").reshape(-1, 2)
    clipped = np.minimum(sizes, _MAX_PIECE_BYTES + 1)
    low = halves[:, 0] & _LOW_MASKS.take(clipped)
    high = halves[:, 1] & _HIGH_MASKS.take(clipped) | (clipped.view(np.uint64) + 1) << 56
    return sizes, low, high
