"""Candidate units for a concordance query, from a chunk or from the recent texts."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from tm.search.chunk_builder import Array
from tm.search.hashes import Lexicon
from tm.text.tokens import fold_text

_BLOCK_SIZE = 1 << 18  # Tokens scanned at a time, which fit the CPU cache. A frequent word ends the search early.
_NUMBER_LEVEL = 130  # Individual numbers are not counted, so assume this frequency level.


class Phrase(NamedTuple):
    """One or more words in a row."""

    stems: list[str]  # A number or placeholder is its own stem.
    hashes: list[int]


class Wildcard(NamedTuple):
    pattern: re.Pattern[str]  # For a folded word.
    literal: str  # Its longest substring without `*`.


class ChunkStems:
    """Scans for a query's rarest word, and checks the others only in entries that contain it."""

    def __init__(self, language: str, load: Callable[[str], Array]) -> None:
        self._language, self._load = language, load
        self._high_bits, self._low_bits = load("stem_tops"), load("stems")
        self._starts, self._units, self._levels = load("starts"), load("units"), load("levels")
        self._scan_cache: tuple[int, list[Array]] = (0, [])  # The last stem's positions by group of blocks.

    def find_unit_ids(self, phrases: Sequence[Phrase], wildcards: Sequence[Wildcard]) -> Iterator[int]:
        """Yield the ids of candidate units, shortest first."""
        runs = sorted((phrase.hashes for phrase in phrases), key=lambda run: min(map(self._get_level, run)))
        choices = sorted(map(self._find_matching_stems, wildcards), key=len)
        if not all(map(len, choices)):
            return
        for positions in self._scan_for_run(runs.pop(0)) if runs else self._scan_for_any(choices.pop(0)):
            for run in runs:
                positions = self._filter_by_run(self._expand_to_entries(positions), run)
            for stems in choices:
                positions = self._filter_by_stems(self._expand_to_entries(positions), stems)
            yield from self._units[self._find_entries(positions)].tolist()

    @cached_property
    def _vocabulary(self) -> tuple[list[str], Array]:
        lines = fold_text(self._load("vocabulary").tobytes().decode(), self._language)
        return lines.split("\n")[1:], self._load("vocabulary_stems")

    def _find_matching_stems(self, wildcard: Wildcard) -> Array:
        (words, stems), (pattern, literal) = self._vocabulary, wildcard
        indexes = [i for i, word in enumerate(words) if literal in word and pattern.match(word)]
        return np.unique(stems[indexes])

    def _scan_for_run(self, run: list[int]) -> Iterator[Array]:
        anchor = min(run, key=self._get_level)
        return (self._filter_by_run(positions - run.index(anchor), run) for positions in self._scan_blocks(anchor))

    def _scan_for_any(self, stems: Array) -> Iterator[Array]:
        mask = np.zeros(1 << 16, bool)
        mask[stems >> 8] = True
        for start in range(0, len(self._high_bits), _BLOCK_SIZE):
            positions = mask.take(self._high_bits[start : start + _BLOCK_SIZE]).nonzero()[0]
            yield self._filter_by_stems(positions + start, stems)

    def _filter_by_stems(self, positions: Array, stems: Array) -> Array:
        hashes = self._high_bits[positions].astype(np.uint32) << 8 | self._low_bits[positions]
        return positions.compress(stems.take(stems.searchsorted(hashes), mode="clip") == hashes)

    def _get_level(self, stem: int) -> int:
        is_number = stem & 255 == 0
        return _NUMBER_LEVEL if is_number else int(self._levels[stem & len(self._levels) - 1])

    def _scan_blocks(self, stem: int) -> Iterator[Array]:
        if self._scan_cache[0] != stem:
            self._scan_cache = (stem, [])
        groups = self._scan_cache[1]
        for index, starts in enumerate(self._block_groups):
            if index == len(groups):
                blocks = ((start, self._high_bits[start : start + _BLOCK_SIZE]) for start in starts)
                groups.append(np.concatenate([(block == stem >> 8).nonzero()[0] + start for start, block in blocks]))
            if len(groups[index]):
                yield groups[index]

    @cached_property
    def _block_groups(self) -> list[range]:
        """The blocks' offsets, in groups of doubling size. Filtering a few positions costs as much as many."""
        starts = range(0, len(self._high_bits), _BLOCK_SIZE)
        return [starts[(1 << index) - 1 : (2 << index) - 1] for index in range(len(starts).bit_length())]

    def _filter_by_run(self, positions: Array, term: list[int]) -> Array:
        """Return the `positions` at which `term` starts."""
        for hashes, shift, mask in ((self._high_bits, 8, 0xFFFF), (self._low_bits, 0, 0xFF)):
            for offset, stem in enumerate(term):
                is_match = hashes.take(positions + offset, mode="wrap") == stem >> shift & mask
                positions = positions.compress(is_match)
        return positions.compress(positions >= 0)

    def _find_entries(self, positions: Array) -> Array:
        entries = self._starts.searchsorted(positions.astype(np.uint32), "right") - 1
        return np.concatenate([entries[:1], entries[1:][entries[1:] != entries[:-1]]])

    def _expand_to_entries(self, positions: Array) -> Array:
        """Return every position in the entries that contain `positions`."""
        entries = self._find_entries(positions)
        starts = self._starts[entries].astype(np.int64)
        lengths = self._starts[entries + 1] - starts
        shifts = np.repeat(starts - np.cumsum(lengths) + lengths, lengths)
        expanded: Array = shifts + np.arange(len(shifts))
        return expanded


class RecentStems:
    def __init__(self, language: str) -> None:
        self._language, self._lexicon = language, Lexicon(language)
        self._entries: list[tuple[frozenset[int], str, int]] = []

    def add(self, text: str, unit_id: int, time: int) -> None:
        stems = frozenset(self._lexicon.hash_stems(text))
        self._entries.append((stems, fold_text(text, self._language), unit_id))

    def find_unit_ids(self, phrases: Sequence[Phrase], wildcards: Sequence[Wildcard]) -> Iterator[int]:
        """Yield the ids of candidate units, latest first."""
        required = {*phrase.hashes for phrase in phrases}
        for stems, folded, unit_id in reversed(self._entries):
            if required <= stems and all(wildcard.literal in folded for wildcard in wildcards):
                yield unit_id
