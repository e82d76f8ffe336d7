"""Search a chunk for every entry that could reach a minimum score.

A text that scores t against a query shares at least t% of the longer text's keys with it. Four
filters follow, each more expensive and more selective than the last:

1. Prefix filter: their rarest common key is among the rarest keys of each. So only the posting
lists of the query's rarest keys are read, and of those only the lengths that can match.
2. Their other common keys are more frequent than that one. Each posting has a signature of the
entry's more frequent keys, so a sequential pass bounds their number without reading the entry.
3. The common bits of the wider signatures of both whole texts bound the number of common keys.
4. Edit distances between hashes, and the hashes of marks and numbers, bound the score itself.
"""

from bisect import bisect_left
from collections.abc import Callable, Sequence
from functools import lru_cache

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import Levenshtein

from tm.search.hashes import Array, Sketch
from tm.search.postings import LENGTH_COLUMNS, SIGNATURE_BITS, list_posting_bits

type ScoreBound = tuple[int, int, int]  # A unit's maximum score, its time and its id.

MIN_INDEXED_SCORE = 50  # Below this score, every entry goes to the third filter.

_MAX_UNFILTERED = 24  # This many entries are cheaper to compare than to filter.
_BITS = [1 << bit for bit in range(SIGNATURE_BITS)]
_SIGNATURE_BYTES = SIGNATURE_BITS // 8 + 1
_SUM_OF_BYTES = np.uint32(0x01010101)  # Multiplying by it sums four bytes into the highest.
_BYTES = [bytes([value]) for value in range(65)]


class Chunk:
    def __init__(self, load: Callable[[str], Array]) -> None:
        self._stems = load("stems").tobytes()
        self._stem_array = np.frombuffer(self._stems, np.uint8)
        self._words = load("words").tobytes()
        self._signatures = load("signatures").reshape(-1, _SIGNATURE_BYTES)
        self._start_array, self._mark_array = load("starts"), load("marks")
        self._firsts: list[int] = load("firsts").tolist()
        # Scalar indexing is several times faster on a memoryview than on a numpy array.
        self._starts, self._marks = self._start_array.data, self._mark_array.data
        self._numbers, self._units = load("numbers").data, load("units").data
        self._times, self._ranks = load("times").data, load("ranks").data
        self._offsets, self._postings = load("offsets").data, load("postings").data
        self._length_offsets = load("length_offsets").reshape(-1).data
        self._posting_bits = list_posting_bits(len(self._units))
        self._entry_shift = np.array(len(self._posting_bits) // 2, np.uint64)

    def find_score_bounds(self, query: Sketch, minimum: int) -> list[ScoreBound]:
        """Return a score bound for every entry that may reach `minimum` (1 to 100)."""
        times, units = self._times, self._units
        if not query.keys:
            matches = np.flatnonzero(self._mark_array[: self._firsts[1]] == query.marks)
            return [(100, times[entry], units[entry]) for entry in matches.tolist()]
        entries = self._find_candidates(query.keys, minimum)
        if not entries:
            return []
        starts, stems, words = self._starts, self._stems, self._words
        marks, numbers = self._marks, self._numbers
        bounds = []
        texts = [stems[starts[entry] : starts[entry + 1]] for entry in entries]
        for _, stem_distance, index in find_similar(query, texts, minimum):
            entry = entries[index]
            entry_words = words[starts[entry] : starts[entry + 1]]
            bound = compute_score_bound(query, stem_distance, entry_words, marks[entry], numbers[entry])
            if bound >= minimum:
                bounds.append((bound, times[entry], units[entry]))
        return bounds

    def _find_candidates(self, keys: list[int], minimum: int) -> list[int]:
        min_shared = -(-minimum * len(keys) // 100)
        rank_by_bucket = self._ranks
        mask = len(rank_by_bucket) - 1
        ranks = sorted([rank_by_bucket[key & mask] for key in keys])
        del ranks[bisect_left(ranks, len(self._offsets) - 1) :]  # The keys that no entry has.
        if len(ranks) < min_shared:
            return []
        if minimum < MIN_INDEXED_SCORE:
            entries = np.arange(self._firsts[1], self._firsts[-1])
        else:
            postings = self._filter_postings(ranks, minimum, min_shared)
            if not len(postings):
                return []
            entries = (postings >> self._entry_shift).view(np.int64)
        if len(entries) > _MAX_UNFILTERED:
            entries = self._filter_by_signature(entries, ranks, minimum, min_shared)
            if len(entries) > _MAX_UNFILTERED:
                # Prefetch: one batched read pays the memory latency once, not per entry.
                self._stem_array.take(self._start_array.take(entries))
        return list(set(entries.tolist()))

    def _filter_postings(self, ranks: list[int], minimum: int, min_shared: int) -> Array:
        """Return the postings that pass the first two filters. `ranks` is ascending."""
        offsets, length_offsets, postings = self._offsets, self._length_offsets, self._postings
        bits = self._posting_bits
        cycle_length, partitioned_count = len(bits), len(length_offsets) // LENGTH_COLUMNS
        first_column = min(min_shared, LENGTH_COLUMNS - 2)
        lists, sizes, signatures, thresholds = [], [], [], []
        signature = 0
        for count, rank in enumerate(ranks, 1):
            signature |= bits[rank % cycle_length]
            if count < min_shared:
                continue
            if rank < partitioned_count:
                # If this is the rarest common key, at most `count` keys are common, which limits the entry's length.
                row, too_long = rank * LENGTH_COLUMNS, 100 * count // minimum + 1
                start = length_offsets[row + first_column]
                end = length_offsets[row + (too_long if too_long < LENGTH_COLUMNS else LENGTH_COLUMNS - 1)]
            else:
                start, end = offsets[rank], offsets[rank + 1]
            lists.append(postings[start:end])
            sizes.append(end - start)
            signatures.append(signature)
            # Each key that shares its bit with another lowers the number of common bits that a match must have.
            min_bits = min_shared - count + signature.bit_count()
            thresholds.append(_BYTES[min_bits if min_bits > 0 else 0] * (end - start))
        candidates = np.frombuffer(b"".join(lists), np.uint64)
        common = np.array(signatures, np.uint64).repeat(sizes)
        common &= candidates
        return candidates.compress(np.bitwise_count(common) >= np.frombuffer(b"".join(thresholds), np.uint8))

    def _filter_by_signature(self, entries: Array, ranks: list[int], minimum: int, min_shared: int) -> Array:
        signature = sum({_BITS[rank % SIGNATURE_BITS] for rank in ranks})
        rows = self._signatures.take(entries, 0)
        tiled = signature.to_bytes(_SIGNATURE_BYTES, "little") * len(entries)
        common = np.bitwise_count(rows.ravel().view(np.uint64) & np.frombuffer(tiled, np.uint64))
        bits = (common.view(np.uint32) * _SUM_OF_BYTES).view(np.uint8)[3::4]
        bits_needed = _compute_min_bits(minimum, min_shared, len(ranks) - signature.bit_count())
        return entries.compress(bits >= bits_needed.take(rows[:, -1]))


def find_similar(query: Sketch, stems: Sequence[bytes], minimum: int) -> list[tuple[bytes, float, int]]:
    """Return the items of `stems` that permit score `minimum`, each with its normalised edit distance and index."""
    cutoff = min(1.0, 1.0001 - minimum / 100)
    return process.extract(query.stems, stems, scorer=Levenshtein.normalized_distance, score_cutoff=cutoff, limit=None)


def compute_score_bound(query: Sketch, stem_distance: float, words: bytes, marks: int, numbers: int) -> int:
    """Return an upper bound on the score of a text with these hashes. `stem_distance` is from `find_similar`."""
    _, query_words, _, query_marks, query_numbers = query
    length = max(len(query_words), len(words))
    if not length:
        return 100 if marks == query_marks else 0
    stem_edits = round(stem_distance * length)
    word_edits = max(stem_edits, Levenshtein.distance(query_words, words))
    return 50 * (2 * length - stem_edits - word_edits) // length - (marks != query_marks) - (numbers != query_numbers)


@lru_cache(maxsize=2048)
def _compute_min_bits(minimum: int, min_shared: int, collision_count: int) -> Array:
    """Index by entry length. `collision_count` query keys share a signature bit with another."""
    keys = np.maximum(-(-minimum * np.arange(256) // 100), min_shared)
    bits: Array = (keys - collision_count).clip(0, 255).astype(np.uint8)
    return bits
