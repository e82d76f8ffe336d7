"""Tokens, word links and aligned sentence pairs. This module does not import numpy."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache

import regex

from tm.text.tagged import TaggedText
from tm.text.tokens import Token, fold_text, get_token_pattern

type Link = tuple[int, int]  # The indexes of a source token and a target token.
type Span = tuple[int, int]  # A half-open range.

# Any character except whitespace. `\s` alone would omit the non-ASCII spaces under `re.ASCII`.
_MARK = r"[^\s\x1c-\x1f\x85\xa0\u2000-\u200f\u2028-\u202f\u205f-\u206f]"


@dataclass(frozen=True, slots=True)
class AlignedPair:
    """A source and a target with the sorted `links` between their tokens."""

    source: TaggedText
    target: TaggedText
    source_tokens: Sequence[Token]
    target_tokens: Sequence[Token]
    links: Sequence[Link]

    def reverse(self) -> AlignedPair:
        """Return the pair with source and target swapped."""
        links = sorted((second, first) for first, second in self.links)
        return AlignedPair(self.target, self.source, self.target_tokens, self.source_tokens, links)

    def project_tokens(self, start: int, end: int) -> Span | None:
        """Return the target token range of the source tokens `start:end`; see `project_range`."""
        return project_range(self.links, start, end)

    def project_offsets(self, start: int, end: int) -> list[Span]:
        """Return the offsets of each run of target tokens linked to the source offsets `start:end`."""
        tokens = self.source_tokens
        indexes = {second for first, second in self.links if tokens[first].start < end and tokens[first].end > start}
        spans: list[Span] = []
        for index in sorted(indexes):
            token = self.target_tokens[index]
            spans.append((spans.pop()[0] if index - 1 in indexes else token.start, token.end))
        return spans


def project_range(links: Sequence[Link], start: int, end: int) -> Span | None:
    """Return the smallest target token range that holds the links of the source tokens `start:end`.

    Return None if they have no link, or if a token in that range is linked only to other source tokens.
    """
    indexes = {second for first, second in links if start <= first < end}
    if not indexes:
        return None
    low, high = min(indexes), max(indexes) + 1
    return None if any(low <= second < high and second not in indexes for _, second in links) else (low, high)


def fold_token(token: str, language: str) -> str:
    """Return the folded `token`. A lone soft hyphen, which folding would remove, is returned as it is."""
    return fold_text(token, language) or token


_fold_token = lru_cache(maxsize=16_384)(fold_token)


def split_tokens(text: TaggedText, language: str = "") -> list[Token]:
    """Return the folded words, numbers, placeholders and punctuation marks of `text`, without its codes."""
    masked = text.mask_codes(" ")
    return [Token(_fold_token(match[0], language), *match.span()) for match in _get_pattern(masked).finditer(masked)]


def find_token_spans(text: TaggedText) -> tuple[Span, ...]:
    """Return the offsets of each token of `split_tokens(text)`."""
    masked = text.mask_codes(" ")
    return tuple([match.span() for match in _get_pattern(masked).finditer(masked)])


def split_folded_tokens(masked_text: str, language: str) -> list[str]:
    """Return the words of `split_tokens`, for a text whose codes are masked with spaces."""
    return [_fold_token(token, language) for token in split_raw_tokens(masked_text)]


def split_raw_tokens(masked_text: str) -> list[str]:
    """Return the tokens of `split_tokens`, unfolded, for a text whose codes are masked with spaces."""
    return _get_pattern(masked_text).findall(masked_text)


def _get_pattern(text: str) -> re.Pattern[str] | regex.Pattern[str]:
    pattern = get_token_pattern(text)
    return _add_marks(pattern.pattern, isinstance(pattern, re.Pattern))


@cache
def _add_marks(token_expression: str, is_simple: bool) -> re.Pattern[str] | regex.Pattern[str]:
    expression = f"{token_expression}|{_MARK}"
    return re.compile(expression, re.ASCII) if is_simple else regex.compile(expression, regex.V1)
