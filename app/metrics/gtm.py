"""General Text Matcher (Turian, Shen and Melamed 2003)."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple


class Overlap(NamedTuple):
    size: float
    hypothesis_words: float
    reference_words: float

    @property
    def score(self) -> float:
        """The F-measure of size / hypothesis words and size / reference words; 0 to 1."""
        words = self.hypothesis_words + self.reference_words
        return 2 * self.size / words if words else 1.0


def compute_overlap(hypothesis: Sequence[str], reference: Sequence[str], exponent: int = 2) -> Overlap:
    """Size = (sum of run length ** e) ** (1 / e), over matching runs taken longest first."""
    size = sum(run**exponent for run in _iter_run_lengths(hypothesis, reference)) ** (1 / exponent)
    return Overlap(size, len(hypothesis), len(reference))


def _iter_run_lengths(hypothesis: Sequence[str], reference: Sequence[str]) -> Iterator[int]:
    # Encode each word as one character for substring search. 0 and 1 mask the matched runs.
    word_codes = {word: chr(n) for n, word in enumerate({*hypothesis, *reference}, 2)}
    first, second = ("".join(word_codes[word] for word in text) for text in (hypothesis, reference))
    while length := _find_longest_run(first, second):
        for start in range(len(first) - length + 1):
            run = first[start : start + length]
            if run in second:
                first = first[:start] + "\0" * length + first[start + length :]
                second = second.replace(run, "\1" * length, 1)
                yield length


def _find_longest_run(first: str, second: str) -> int:
    length = 0
    for start in range(len(first)):
        while start + length < len(first) and first[start : start + length + 1] in second:
            length += 1
    return length
