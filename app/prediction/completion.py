"""The completion at the caret. It needs no numpy, so the window can filter it while the user types."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from itertools import combinations
from typing import NamedTuple

import regex
lazy from rapidfuzz.distance import Prefix

MIN_PROBABILITY = 0.55  # Of the first word. docs/prediction.md has the trade-off between keystrokes and errors.
MIN_WORD_PREFIX = 2  # The characters to type before a word is completed, if prediction is switched off.

_LENGTH_EXPONENT = 0.3  # The weight of a completion's length against its probability.
_MIN_PREFIX_GAIN = 3  # Characters.
_MAX_PREFIX_SOURCES = 4
_MAX_COMPARED = 8
_NEXT_WORD = regex.compile(r"\s*\S+")


class PredictionOrigin(StrEnum):
    """The main source of a predicted word. The values are written to the log."""

    TERM = "term"
    SOURCE = "source"
    TM = "tm"
    MT = "mt"


class Candidate(NamedTuple):
    text: str  # A token, with the white space before it.
    probability: float
    origin: PredictionOrigin


@dataclass(frozen=True, slots=True)
class Completion:
    text: str = ""  # To insert at the caret.
    origins: tuple[tuple[int, PredictionOrigin], ...] = ()  # The start offset in `text` and the origin of each token.

    @property
    def origin(self) -> PredictionOrigin:
        return self.origins[0][1]

    def remove_start(self, length: int) -> Completion:
        """Return the rest of the completion after its first `length` characters were typed or accepted."""
        if length >= len(self.text):
            return Completion()
        current = [origin for offset, origin in self.origins if offset <= length][-1]
        later = [(offset - length, origin) for offset, origin in self.origins if offset > length]
        return Completion(self.text[length:], ((0, current), *later))


@dataclass(frozen=True, slots=True)
class Prediction:
    completion: Completion = Completion()
    prefix: str = ""  # The text before the token that `candidates` are for.
    candidates: tuple[Candidate, ...] = ()  # Likeliest first.

    def filter_completion(self, before: str) -> Completion:
        """Return a provisional completion for `before`, which is `prefix` plus whatever was typed since."""
        if not before.startswith(self.prefix):
            return Completion()
        typed = before[len(self.prefix) :]
        matching = [candidate for candidate in self.candidates if candidate.text.startswith(typed)]
        # The probability that no candidate has is that of other words, few of which start with `typed`.
        other = max(1 - sum(candidate.probability for candidate in self.candidates), 0) / 8 ** len(typed.strip())
        total = other + sum(candidate.probability for candidate in matching)
        best = select_candidate([c._replace(probability=c.probability / total) for c in matching if total], typed)
        return Completion(best.text[len(typed) :], ((0, best.origin),)) if best else Completion()


def select_candidate(candidates: Sequence[Candidate], typed: str) -> Candidate | None:
    """Return the best text to show for `candidates`, which start with `typed` and are sorted by probability.

    The text is a candidate, or the common prefix of two if only the ending is uncertain. Its probability is the sum
    over the candidates that start with it. Return None if no text reaches `MIN_PROBABILITY`.
    """
    extending = [candidate for candidate in candidates[:_MAX_COMPARED] if len(candidate.text) > len(typed)]
    options = {candidate.text: candidate for candidate in extending}
    for first, second in combinations(extending[:_MAX_PREFIX_SOURCES], 2):
        text = first.text[: Prefix.similarity(first.text, second.text)]
        if _is_useful_prefix(text, typed) and text.strip().isalpha():
            options.setdefault(text, first._replace(text=text))
    for text, option in options.items():
        if _is_useful_prefix(text, typed):
            options[text] = option._replace(
                probability=sum(c.probability for c in candidates if c.text.startswith(text))
            )

    def compute_utility(option: Candidate) -> float:
        return float(option.probability * (len(option.text) - len(typed) - 0.5) ** _LENGTH_EXPONENT)

    return max((o for o in options.values() if o.probability >= MIN_PROBABILITY), key=compute_utility, default=None)


def _is_useful_prefix(text: str, typed: str) -> bool:
    """Return whether accepting `text` saves keystrokes even if the word continues after it."""
    return len(text.strip()) - len(typed.strip()) >= _MIN_PREFIX_GAIN


def get_next_word(text: str) -> str:
    match = _NEXT_WORD.match(text)
    return match[0] if match else text
