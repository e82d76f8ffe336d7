"""Compact hashes of texts, which are all that the index stores of them.

A collision can only make two texts look more similar. So a score computed from hashes is an upper
bound on the real score, and the index has no false negatives.
"""

from collections.abc import Sequence
from itertools import islice
from typing import Any, NamedTuple
from zlib import crc32

import numpy as np
from numpy.typing import NDArray

from tm.text.tokens import END, GENERIC, build_atom_analyser, split_all_atoms, split_atoms

type Array = NDArray[Any]

# An atom's hash has four fields. A token has a stem of 24 bits, never 0, above a word of 8 bits.
# Above those come 16 bits for a mark, and 16 for a number or placeholder. Only a number's stem ends
# in a zero byte: its upper part tells numbers apart for the concordance, and matching ignores it.
_TOKEN_MASK = 0xFFFF_FFFF
_END = 0xFFFF_FFFF << 32

GENERIC_STEM = 0x100
REPEAT_STEP = 20_011  # Added to a stem's hash for each repetition within one text.

_MAX_CACHED_ATOMS = 50_000


class Sketch(NamedTuple):
    """The hashes of one text."""

    stems: bytes  # A byte per word.
    words: bytes
    keys: list[int]  # Its stems as a set, with a distinct key for each repetition.
    marks: int
    numbers: int


class Sketches(NamedTuple):
    """The hashes of many texts, as arrays."""

    tokens: NDArray[np.uint32]  # Stem and word, one text after another.
    lengths: NDArray[np.uint32]
    marks: NDArray[np.uint16]
    numbers: NDArray[np.uint16]


class Lexicon(dict[str, int]):
    """A lazily filled cache of the hashes of a language's atoms."""

    def __init__(self, language: str) -> None:
        self._analyse_atom = build_atom_analyser(language)

    def __missing__(self, atom: str) -> int:
        if analysis := self._analyse_atom(atom):
            word, stem = analysis
            if word is GENERIC:
                number = crc32(atom.encode()) >> 16 or 1
                value = number << 48 | number << 16
            else:
                stem_hash = crc32(stem.encode()) >> 8
                value = (stem_hash if stem_hash & 255 else stem_hash + 1) << 8
                value |= crc32(word.encode()) >> 24
        elif atom == END:
            value = _END
        else:
            value = (crc32(atom.encode()) >> 16) << 32
        self[atom] = value
        return value

    def trim(self) -> None:
        """Keep only the earliest cached atoms, which are the frequent ones."""
        items = list(islice(self.items(), min(len(self), _MAX_CACHED_ATOMS) // 2))
        self.clear()
        self.update(items)

    def sketch_text(self, text: str) -> Sketch:
        if len(self) > _MAX_CACHED_ATOMS:
            self.trim()
        stems, words = bytearray(), bytearray()
        keys: list[int] = []
        seen: dict[int, int] = {}
        marks = numbers = 0
        for value in map(self.__getitem__, split_atoms(text)):
            if value > _TOKEN_MASK:
                marks += value >> 32
                numbers += value >> 48
                value = GENERIC_STEM << 8 if value >> 48 else 0
            if value:
                stem = value >> 8
                key = seen[stem] = seen[stem] + REPEAT_STEP if stem in seen else stem
                keys.append(key)
                stems.append(stem & 255)
                words.append(value & 255)
        return Sketch(bytes(stems), bytes(words), keys, marks & 0xFFFF, numbers & 0xFFFF)

    def hash_stems(self, text: str) -> list[int]:
        """Return the stem hashes of `text`, with a distinct hash for each number and placeholder."""
        return [stem for atom in split_atoms(text) if (stem := (self[atom] & _TOKEN_MASK) >> 8)]

    def sketch_texts(self, texts: Sequence[str]) -> Sketches:
        atoms = split_all_atoms(texts)
        values = np.fromiter(map(self.__getitem__, atoms), np.uint64, len(atoms))
        ends = np.flatnonzero(values == _END)
        values[ends] = 0
        starts = np.concatenate(([0], ends[:-1] + 1))
        tokens = values.astype(np.uint32)
        is_token = tokens != 0
        return Sketches(
            tokens[is_token],
            np.add.reduceat(is_token, starts, dtype=np.uint32),
            np.add.reduceat(values >> 32, starts).astype(np.uint16),
            np.add.reduceat(values >> 48, starts).astype(np.uint16),
        )
