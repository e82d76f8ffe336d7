"""Building a chunk's inverted index and signatures. `tm.search.chunk` describes how they are searched.

A *key* is a stem's hash, made distinct for each repetition within one text. Keys are hashed into buckets, and a
bucket's *rank* is its index in order of descending frequency. A *posting* has 64 bits: an entry's number, above a
signature of the entry's keys up to the posting's rank.
"""

from collections.abc import Iterator

import numpy as np

from tm.search.hashes import REPEAT_STEP, Array

type _Block = tuple[int, Array]  # The number of the first entry, and a matrix with a row per entry.

SIGNATURE_BITS = 248  # Of a whole entry: 32 bytes, the last of which holds the length.
LENGTH_COLUMNS = 64  # Per row of `length_offsets`. The last column is the end of the posting list.

_MAX_BUCKET_BITS = 20
_MIN_PARTITIONED_COUNT = 128  # The posting list of a bucket with this many keys is partitioned by length.
_BLOCK_SIZE = 1 << 16  # Tokens processed at a time.


def list_posting_bits(entry_count: int) -> list[int]:
    """Return the signature bit of each rank in a posting, as a cycle: index it by `rank % len(result)`.

    The cycle ascends and then descends, so that the most frequent keys share their bits with the least frequent.
    """
    bits = [1 << bit for bit in range(64 - entry_count.bit_length())]
    return bits + bits[::-1]


def build_posting_arrays(stems: Array, starts: Array, firsts: Array) -> Iterator[tuple[str, Array]]:
    """Yield each array with its name. Overwrites `stems`, which has entry n's hashes from `starts[n]` on."""
    blocks = list(_iter_blocks(stems, starts, firsts))
    bucket_count = 1 << min(_MAX_BUCKET_BITS, max(len(stems) // 4, 1).bit_length())
    for _, block in blocks:
        _convert_stems_to_keys(block)
    stems &= bucket_count - 1
    counts = np.zeros(bucket_count, np.int64)
    for start in range(0, len(stems), 1 << 20):
        counts += np.bincount(stems[start : start + (1 << 20)], minlength=bucket_count)
    yield "levels", (10 * np.log2(counts + 1, dtype=np.float32)).clip(0, 255).astype(np.uint8)
    buckets = np.flatnonzero(counts)
    ranks = np.full(bucket_count, len(buckets), np.uint32)  # Empty buckets share the last rank.
    ranks[buckets[np.argsort(-counts[buckets], kind="stable")]] = np.arange(len(buckets))
    partitioned_count = int(np.count_nonzero(counts >= _MIN_PARTITIONED_COUNT))
    del counts
    yield "ranks", ranks
    for _, block in blocks:
        block[:] = ranks.take(block)
        block.sort()
    yield "signatures", _build_signatures(blocks, len(starts) - 1)
    yield from _build_postings(blocks, len(starts) - 1, len(buckets), partitioned_count)


def _iter_blocks(stems: Array, starts: Array, firsts: Array) -> Iterator[_Block]:
    """Yield views of `stems`. `firsts[n]` is the first entry with at least n tokens."""
    for length in (np.flatnonzero(np.diff(firsts[1:])) + 1).tolist():
        last, step = int(firsts[length + 1]), _BLOCK_SIZE // length + 1
        for first in range(firsts[length], last, step):
            yield first, stems[starts[first] : starts[min(first + step, last)]].reshape(-1, length)


def _convert_stems_to_keys(block: Array) -> None:
    block.sort()
    flat = block.reshape(-1)
    duplicates = np.flatnonzero(flat[1:] == flat[:-1]) + 1
    duplicates = duplicates[duplicates % block.shape[1] != 0]
    run_starts = np.where(np.diff(duplicates, prepend=-1) != 1, duplicates, 0)
    repeats = duplicates - np.maximum.accumulate(run_starts) + 1
    flat[duplicates] += (repeats * REPEAT_STEP).astype(np.uint32)


def _build_signatures(blocks: list[_Block], entry_count: int) -> Array:
    """Return a row per entry, in which each of its ranks sets a bit."""
    signatures = np.zeros((entry_count, SIGNATURE_BITS // 8 + 1), np.uint8)
    for first, ranks in blocks:
        bits = np.zeros((len(ranks), SIGNATURE_BITS + 8), bool)
        rows = np.arange(0, bits.size, bits.shape[1])[:, None]
        bits.reshape(-1)[rows + ranks % SIGNATURE_BITS] = True
        block = signatures[first : first + len(ranks)]
        block[:] = np.packbits(bits, bitorder="little").reshape(block.shape)
        block[:, -1] = min(ranks.shape[1], 255)
    return signatures


def _build_postings(
    blocks: list[_Block], entry_count: int, rank_count: int, partitioned_count: int
) -> Iterator[tuple[str, Array]]:
    """Yield the inverted index: per rank, the entries that have it in their rarer half of keys."""
    cycle = list_posting_bits(entry_count)
    bits, shift = np.resize(np.array(cycle, np.uint64), rank_count), len(cycle) // 2
    lengths = [ranks.shape[1] for _, ranks in blocks]
    block_offsets = np.cumsum([0, *(len(ranks) * (ranks.shape[1] // 2 + 1) for _, ranks in blocks)], dtype=np.uint64)
    # Each pair is a rank above an index in `unsorted`.
    pairs, unsorted = np.empty(block_offsets[-1], np.uint64), np.empty(block_offsets[-1], np.uint64)
    for (first, ranks), start, end in zip(blocks, block_offsets, block_offsets[1:], strict=False):
        skipped_count = (ranks.shape[1] - 1) // 2
        signatures = np.bitwise_or.accumulate(bits.take(ranks), axis=1)[:, skipped_count:]
        entries = np.arange(first, first + len(ranks), dtype=np.uint64)[:, None]
        unsorted[start:end] = (signatures | entries << shift).reshape(-1)
        pairs[start:end] = ranks[:, skipped_count:].astype(np.uint64).reshape(-1) << 32
        pairs[start:end] |= np.arange(start, end, dtype=np.uint64)
    pairs.sort()
    first_pairs = np.arange(rank_count + 1, dtype=np.uint64) << 32
    yield "offsets", pairs.searchsorted(first_pairs).astype(np.uint32)
    columns = np.append(block_offsets[np.searchsorted(lengths, range(LENGTH_COLUMNS - 1))], block_offsets[-1])
    yield "length_offsets", pairs.searchsorted(first_pairs[:partitioned_count, None] | columns).astype(np.uint32)
    for offset in range(0, len(pairs), _BLOCK_SIZE):  # In place, to save memory.
        pairs[offset : offset + _BLOCK_SIZE] = unsorted.take(pairs[offset : offset + _BLOCK_SIZE].astype(np.uint32))
    del unsorted
    yield "postings", pairs
