"""The input and result types of source checks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from app.nlp.pos_tagger import Word, tag_sentences

type Span = tuple[int, int]


class SourceViolation(NamedTuple):
    message: str
    start: int
    end: int
    key_span: Span | None = None  # The violation is dropped if an approved term covers this span.


@dataclass(frozen=True)
class SourceCheckInput:
    """The plain text of one segment's source, with its context."""

    text: str
    term_spans: Sequence[Span] = ()  # Of approved terms.
    max_words: int = 25
    next_text: str = ""  # The next segment's text, if it is of the same paragraph.
    is_misspelt: Callable[[str], bool] | None = None

    @cached_property
    def sentences(self) -> list[list[Word]]:
        return tag_sentences(self.text)

    def is_in_term(self, start: int, end: int) -> bool:
        return any(first <= start and end <= last for first, last in self.term_spans)


def flag_words(message: str, first: Word, last: Word, key_word: Word | None = None) -> SourceViolation:
    return SourceViolation(message, first.start, last.end, (key_word.start, key_word.end) if key_word else None)
