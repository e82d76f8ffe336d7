"""Building a chunk: the immutable index of some of a memory's texts in one language.

An *entry* is one text. Entries are numbered by length, so a range of lengths is a range of
numbers, and the entries of one length are the rows of a matrix.
"""

from collections.abc import Iterator, Sequence
from itertools import compress
from tempfile import SpooledTemporaryFile

import numpy as np

from tm.search.bulk_hashes import BulkHasher
from tm.search.hashes import GENERIC_STEM, Array, Lexicon
from tm.search.postings import build_posting_arrays

__all__ = ["Array", "ChunkBuilder"]

_MAX_SPOOL_BYTES = 2 << 20  # Hashes beyond this size spill to a temporary file.


class ChunkBuilder:
    def __init__(self, language: str) -> None:
        self._hasher = BulkHasher(language)
        self._spellings: list[tuple[str, Array]] = []
        self.entry_count = self.token_count = 0
        self._spool = SpooledTemporaryFile(_MAX_SPOOL_BYTES)  # noqa: SIM115 (see `close`)
        self._columns: dict[str, list[Array]] = {}

    def close(self) -> None:
        self._spool.close()

    @property
    def atom_count(self) -> int:
        """The number of atoms cached in the lexicon."""
        return len(self._hasher.lexicon)

    def trim(self) -> None:
        """Free most of the lexicon's memory, keeping its spellings for the vocabulary."""
        self._spellings.append(_extract_spellings(self._hasher.lexicon))
        self._hasher.trim()

    def add(self, texts: Sequence[str], unit_ids: Sequence[int], times: Sequence[int]) -> None:
        sketches = self._hasher.sketch_texts(texts)
        self._spool.write(sketches.tokens.tobytes())
        self.entry_count += len(texts)
        self.token_count += len(sketches.tokens)
        for name, values in (
            ("lengths", sketches.lengths),
            ("marks", sketches.marks),
            ("numbers", sketches.numbers),
            ("units", _narrow_dtype(unit_ids)),
            ("times", _narrow_dtype(times)),
        ):
            self._columns.setdefault(name, []).append(values)

    def build_arrays(self) -> Iterator[tuple[str, Array]]:
        """Yield each of the chunk's arrays with its name, lazily to limit peak memory."""
        self._spellings.append(_extract_spellings(self._hasher.lexicon))
        del self._hasher
        batches = self._columns.pop("lengths")
        lengths = np.concatenate(batches)
        order = np.argsort(lengths, kind="stable")
        for name in list(self._columns):
            yield name, np.concatenate(self._columns.pop(name))[order]
        lengths = lengths[order]
        starts = np.zeros(self.entry_count + 1, np.uint32)
        np.cumsum(lengths, out=starts[1:])
        yield "starts", starts
        firsts = np.searchsorted(lengths, np.arange(lengths[-1] + 2)).astype(np.uint32)
        yield "firsts", firsts
        tokens = self._read_sorted_tokens(batches, order, starts)
        del order, batches
        yield from _build_vocabulary(self._spellings, tokens)
        yield "words", tokens.astype(np.uint8)
        tokens >>= 8
        yield "stems", tokens.astype(np.uint8)
        yield "stem_tops", np.right_shift(tokens, 8, out=np.empty(self.token_count, np.uint16))
        tokens[tokens.astype(np.uint8) == 0] = GENERIC_STEM
        yield from build_posting_arrays(tokens, starts, firsts)

    def _read_sorted_tokens(self, batches: list[Array], order: Array, starts: Array) -> Array:
        tokens = np.empty(self.token_count, np.uint32)
        offsets = np.empty(self.entry_count, np.int64)
        offsets[order] = starts[:-1]
        self._spool.seek(0)
        first = 0
        for batch in batches:
            lengths = batch.astype(np.int64)
            ends = np.cumsum(lengths)
            shifts = np.repeat(offsets[first : first + len(batch)] - ends + lengths, lengths)
            spooled = np.frombuffer(self._spool.read(4 * len(shifts)), np.uint32)
            tokens[shifts + np.arange(len(shifts))] = spooled
            first += len(batch)
        return tokens


def _narrow_dtype(values: Sequence[int]) -> Array:
    wide = np.array(values, np.int64)
    return wide.astype(np.uint32) if wide.min() >= 0 and wide.max() < 1 << 32 else wide


def _extract_spellings(lexicon: Lexicon) -> tuple[str, Array]:
    """Return the words of two or more characters in `lexicon`, one per line, and their hashes."""
    values = np.fromiter(lexicon.values(), np.uint64, len(lexicon))
    is_word = (values >> 32 == 0) & (np.fromiter(map(len, lexicon), np.int64, len(lexicon)) > 1)
    return "\n".join(compress(lexicon, is_word.tolist())), values[is_word].astype(np.uint32)


def _build_vocabulary(spellings: list[tuple[str, Array]], tokens: Array) -> Iterator[tuple[str, Array]]:
    """Yield the words (newline-prefixed, most frequent first), frequencies and stem hashes."""
    hashes = np.concatenate([array for _, array in spellings])
    order = np.argsort(hashes)
    sorted_tokens, counts = np.sort(tokens), np.empty(len(hashes), np.int64)
    counts[order] = sorted_tokens.searchsorted(hashes[order], "right")
    counts[order] -= sorted_tokens.searchsorted(hashes[order])
    del sorted_tokens
    words = [*lines.split("\n") for lines, _ in spellings if lines]
    # A word's last spelling wins: lower case is preferred, then mixed case, then upper case.
    priority = np.fromiter(map(str.islower, words), np.int8, len(words))
    priority -= np.fromiter(map(str.isupper, words), np.int8, len(words))
    ranking = np.argsort(priority, kind="stable").tolist()
    index_by_word = dict(zip(map(str.lower, map(words.__getitem__, ranking)), ranking, strict=True))
    indexes = np.fromiter(index_by_word.values(), np.int64, len(index_by_word))
    del index_by_word, ranking
    indexes = indexes[np.argsort(-counts[indexes], kind="stable")]
    lines = "\n".join(["", *map(words.__getitem__, indexes.tolist())])
    del words
    yield "vocabulary", np.frombuffer(lines.encode(), np.uint8)
    yield "frequencies", counts[indexes].astype(np.uint32)
    yield "vocabulary_stems", hashes[indexes] >> 8
