"""Candidate rules derived from the replacements in one correction."""

from collections.abc import Iterator
from typing import NamedTuple

import regex
from rapidfuzz.distance import Indel

from app.rules.engine import UNSPACED_SCRIPTS
from tm.records.rule import MatchPosition
from tm.text.substitution import TAG

_TOKEN = regex.compile(rf"%?[^\W{UNSPACED_SCRIPTS}]+|\S")
_UNLEARNABLE = regex.compile(rf"[\d{TAG}%{{}}\n]").search  # Numbers, tags and placeholders.
_MAX_TOKENS = 4  # Tokens on either side of a replacement.


class RuleCandidate(NamedTuple):
    old: str
    new: str
    position: MatchPosition


def tokenise(text: str) -> list[str]:
    return _TOKEN.findall(text)


class _TokenisedText:
    def __init__(self, text: str) -> None:
        self.text = text
        self.spans = [match.span() for match in _TOKEN.finditer(text)]
        self.tokens = [text[start:end] for start, end in self.spans]

    def get_span_text(self, first: int, end: int) -> str:
        return self.text[self.spans[first][0] : self.spans[end - 1][1]]

    def get_adjacency(self, first: int, end: int) -> tuple[bool, bool]:
        """Return whether the token range touches its left and its right neighbour."""
        spans = self.spans
        return (
            first > 0 and spans[first - 1][1] == spans[first][0],
            end < len(spans) and spans[end - 1][1] == spans[end][0],
        )


def extract_candidates(mt: str, final: str) -> set[RuleCandidate]:
    old, new = _TokenisedText(mt), _TokenisedText(final)
    return {*_iter_candidates(old, new, *change) for change in _iter_changed_ranges(old.tokens, new.tokens)}


def _iter_changed_ranges(old: list[str], new: list[str]) -> Iterator[tuple[int, int, int, int]]:
    """Yield each changed token range, and those subranges that clearly correspond."""
    i = j = 0
    for block in Indel.opcodes(old, new).as_matching_blocks():
        removed, added = block.a - i, block.b - j
        if removed or added:
            yield i, block.a, j, block.b
        if removed == added:
            for size in range(1, min(removed, 3)):
                steps = range(removed - size + 1)
                yield from ((i + n, i + n + size, j + n, j + n + size) for n in steps)
        elif removed and added:
            for index, new_index in ((i, j), (block.a - 1, block.b - 1)):
                if _are_similar(old[index], new[new_index]):
                    yield index, index + 1, new_index, new_index + 1
        i, j = block.a + block.size, block.b + block.size


def _are_similar(old: str, new: str) -> bool:
    """Return whether both tokens are punctuation or have a similar spelling."""
    return not (old.isalnum() or new.isalnum()) or Indel.normalized_similarity(old, new) >= 0.6


def _iter_candidates(
    old: _TokenisedText, new: _TokenisedText, i: int, i_end: int, j: int, j_end: int
) -> Iterator[RuleCandidate]:
    """Yield the change alone, and with the unchanged word on its left or right."""
    if max(i_end - i, j_end - j) > _MAX_TOKENS:
        return
    ranges = [(i, i_end, j, j_end)] if i < i_end and j < j_end else []
    if i and j and old.tokens[i - 1] == new.tokens[j - 1]:
        ranges.append((i - 1, i_end, j - 1, j_end))
    if (following := old.tokens[i_end : i_end + 1]) and following == new.tokens[j_end : j_end + 1]:
        ranges.append((i, i_end + 1, j, j_end + 1))
    for first, end, new_first, new_end in ranges:
        before, after = old.get_span_text(first, end), new.get_span_text(new_first, new_end)
        adjacency = old.get_adjacency(first, end)
        if adjacency != new.get_adjacency(new_first, new_end) or _UNLEARNABLE(before + after):
            continue
        if any(before[edge].isalnum() != after[edge].isalnum() for edge in (0, -1)):
            continue  # Elsewhere it could run two words together.
        yield RuleCandidate(before, after, MatchPosition.ANYWHERE)
        if first == new_first == 0:
            yield RuleCandidate(before, after, MatchPosition.START)
        if end == len(old.tokens) and new_end == len(new.tokens):
            yield RuleCandidate(before, after, MatchPosition.END)
        if len(before) == 1 and not before.isalnum() and adjacency[0] != adjacency[1]:
            yield RuleCandidate(before, after, MatchPosition.CLOSING if adjacency[0] else MatchPosition.OPENING)
