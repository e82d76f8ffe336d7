"""Telling a section or version number, such as "2.1", from an amount, such as "12.50", by its document."""

from collections.abc import Sequence
from functools import cached_property

import regex

from tm.records.segment import Segment
from tm.text.tokens import AMOUNT_LIKE, LABEL_WORD, NUMBER, VERSION_LIKE

_NEIGHBOUR_DISTANCE = 12  # In segments. It reaches the adjacent rows of most tables.
_LEADING_NUMBER = regex.compile(rf"\W*+({VERSION_LIKE.pattern})(?!\d)")
_LABELLED_NUMBER = regex.compile(rf"(?:{LABEL_WORD})s?[.:]?\s?({VERSION_LIKE.pattern})(?!\d)")
_VERSION_LABEL = regex.compile(r"(?i:§|version|release|revision)[.:]?\s*")


class SectionNumbers:
    """The numbering in `segments`, which are all those of one document."""

    def __init__(self, segments: Sequence[Segment]) -> None:
        self._texts = [segment.source.plain.strip() for segment in segments]
        self._index_by_id = {segment.id: index for index, segment in enumerate(segments)}

    def is_amount(self, segment: Segment, numbers: Sequence[str]) -> bool | None:
        """Classify the number-only `segment`, whose `numbers` match `VERSION_LIKE`. Return None if it is ambiguous."""
        if (index := self._index_by_id.get(segment.id)) is None:  # It was merged after the caller read it.
            return None
        if any(map(self._is_identifier, numbers)) or (index and _VERSION_LABEL.fullmatch(self._texts[index - 1])):
            return False
        if any(map(AMOUNT_LIKE.fullmatch, numbers)):
            return True
        if (text := self._texts[index]) not in numbers:  # As in "2.10." or "(3.4)".
            return False
        chapter, section = text.split(".")
        neighbours = self._texts[max(index - _NEIGHBOUR_DISTANCE, 0) : index + _NEIGHBOUR_DISTANCE + 1]
        if any(len(other.partition(".")[2]) == len(section) and self._is_certain_amount(other) for other in neighbours):
            return True
        is_in_sequence = any(f"{chapter}.{int(section) + step}" in self._leading_numbers for step in (-1, 1))
        return False if section == "1" or is_in_sequence else None

    def _is_certain_amount(self, text: str) -> bool:
        if VERSION_LIKE.fullmatch(text):
            return bool(AMOUNT_LIKE.fullmatch(text)) and not self._is_identifier(text)
        return bool(NUMBER.fullmatch(text)) and text.count(".") == 1  # As in "1,234.5".

    def _is_identifier(self, number: str) -> bool:
        """Return whether `number` follows a word such as "section", or continues a numbering from 1."""
        chapter, section = number.split(".")
        values = range(1, max(int(section), 2) + 1)
        return number in self._labelled_numbers or any(
            number == f"{chapter}.{int(section):0{width}}"
            and all(f"{chapter}.{value:0{width}}" in self._leading_numbers for value in values)
            for width in (1, 2)
            if chapter != "0" and int(section)
        )

    @cached_property
    def _leading_numbers(self) -> set[str]:
        return {match[1] for text in self._texts if (match := _LEADING_NUMBER.match(text))}

    @cached_property
    def _labelled_numbers(self) -> set[str]:
        return {*_LABELLED_NUMBER.findall(text) for text in self._texts}
