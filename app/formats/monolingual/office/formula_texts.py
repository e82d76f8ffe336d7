"""The texts that a formula's value can be, each as a pair of its source and its translation.

Where a part of a computed text is not known, it is one of three placeholders, which are Unicode noncharacters.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import override

from app.formats.monolingual.office.xlsx_texts import Text

NUMBER = "\ufdd0"  # Any characters but letters, the same before and after translation.
UNKNOWN = "\ufdd1"  # Any characters, the same before and after translation.
CHANGED = "\ufdd2"  # As a target: any characters, which may differ from the source.
PLACEHOLDER = re.compile(f"([{NUMBER}{UNKNOWN}{CHANGED}])")
_PLACEHOLDER_PATTERNS = {NUMBER: r"([\W\d_]*)", UNKNOWN: "(.*)", CHANGED: "(.*)"}
_MAX_UNKNOWN_PARTS = 2  # Matching takes polynomial time in their number.
_WORD = re.compile(r"[^\W\d_]+")
_DIGIT = re.compile(rf"[\d{NUMBER}]")
_MAX_DATE_WORDS = 3  # As in "1 March 2027 9:00 PM", or 2027年3月1日.


class WorkLimitError(Exception):
    """The analysis of a formula has exceeded its `WorkBudget`."""


class WorkBudget:
    """A limit on the analysis steps, which keeps the time linear in the size of the workbook."""

    def __init__(self, step_count: int) -> None:
        self._remaining_count = step_count

    def add_steps(self, step_count: int) -> None:
        self._remaining_count = max(self._remaining_count, 0) + step_count

    def spend_steps(self, step_count: int) -> None:
        self._remaining_count -= step_count
        if self._remaining_count < 0:
            raise WorkLimitError


@dataclass(slots=True, eq=False)
class ComputedText(Text):
    origin: Text | None = None  # A translated text from which it is computed.
    superstring: str | None = None  # If its source is `UNKNOWN`, a case-folded text of which it is a part.

    @override
    def get_passage(self) -> Text | None:
        return self.origin.get_passage() if self.origin else None


def make_computed_text(source: str, target: str | None = None, inputs: Iterable[Text] = ()) -> ComputedText:
    origin = next(filter(None, (text.get_passage() for text in inputs if text.is_changed)), None)
    return ComputedText(source, "", "", translation=target, origin=origin)


class TextGroup:
    """One of `texts` for each pair of source and target, with indexes that are built on demand."""

    def __init__(self, texts: Iterable[Text]) -> None:
        unique_texts: dict[object, Text] = {}
        for text in texts:
            unique_texts.setdefault(get_identity(text), text)
        self.texts = list(unique_texts.values())

    def __len__(self) -> int:
        return len(self.texts)

    @cached_property
    def changed(self) -> list[Text]:
        return [text for text in self.texts if text.is_changed]

    @cached_property
    def changed_numbers(self) -> list[Text]:
        """The changed texts that Excel may convert to a number, date or Boolean."""
        return [text for text in self.changed if may_be_converted(text)]

    @cached_property
    def has_changed_number(self) -> bool:
        """True if a changed text has digits and no letters."""
        return any(is_number(text.source) or is_number(text.target) for text in self.changed_numbers)

    @cached_property
    def has_computed_text(self) -> bool:
        return any(isinstance(text, ComputedText) for text in self.texts)

    @cached_property
    def templates(self) -> TextGroup:
        """The texts with a placeholder."""
        return TextGroup(filter(is_template, self.texts))

    @cached_property
    def unknown_texts(self) -> list[Text]:
        return list(filter(is_unknown, self.texts))

    @cached_property
    def _by_text(self) -> tuple[dict[str, list[Text]], ...]:
        return self._build_indexes(str.casefold)

    @cached_property
    def _by_letters(self) -> tuple[dict[str, list[Text]], ...]:
        return self._build_indexes(_extract_letters)

    def find_by_source(self, source: str) -> Sequence[Text]:
        """Return the texts whose source equals `source`, ignoring case."""
        return self._by_text[0].get(source.casefold(), ())

    def find_equal_texts(self, text: Text) -> Sequence[Text]:
        """Return the texts that equal `text` before or after translation, ignoring case."""
        return [*self.find_by_source(text.source), *self._by_text[1].get(text.target.casefold(), ())]

    def find_by_letters(self, text: Text) -> Sequence[Text]:
        """Return the texts that have the letters of `text` before or after translation."""
        by_source, by_target = self._by_letters
        return [*by_source.get(_extract_letters(text.source), ()), *by_target.get(_extract_letters(text.target), ())]

    def _build_indexes(self, get_key: Callable[[str], str]) -> tuple[dict[str, list[Text]], ...]:
        by_source, by_target = defaultdict(list), defaultdict(list)
        for text in self.texts:
            by_source[get_key(text.source)].append(text)
            by_target[get_key(text.target)].append(text)
        return by_source, by_target


type Groups = Sequence[TextGroup]


def get_identity(text: Text) -> tuple[str, str, object]:
    return text.source, text.target, isinstance(text, ComputedText) and (text.superstring or True)


def list_texts(groups: Groups) -> list[Text]:
    return [*group.texts for group in groups]


def find_changed_text(groups: Groups) -> Text | None:
    return next((group.changed[0] for group in groups if group.changed), None)


def is_template(text: Text) -> bool:
    return isinstance(text, ComputedText) and bool(PLACEHOLDER.search(text.source + text.target))


def is_unknown(text: Text) -> bool:
    return isinstance(text, ComputedText) and (UNKNOWN in text.source or UNKNOWN in text.target)


def has_digit(string: str) -> bool:
    return bool(_DIGIT.search(string))


def list_words(string: str) -> list[str]:
    return _WORD.findall(string.casefold())


def is_number(string: str) -> bool:
    return has_digit(string) and not _WORD.search(string)


def may_be_converted(text: Text) -> bool:
    """Return True if Excel, in some locale, may convert the source or target to a number, date or Boolean."""
    return CHANGED in (target := text.target) or _is_convertible(text.source) or _is_convertible(target)


def _is_convertible(string: str) -> bool:
    if _DIGIT.search(string):
        return len(_WORD.findall(string)) <= _MAX_DATE_WORDS
    return string.strip().casefold() in ("true", "false")


def match_template(template: str, string: str) -> tuple[str, ...] | None:
    """Return the parts of `string` for which the placeholders of `template` stand, or None if it does not match."""
    match = _compile_template(template).fullmatch(string)
    return match.groups() if match else None


def fill_template(text: Text, source: str) -> str | None:
    """Return the translation of `source` if it is an instance of the template `text`, else None."""
    parts, pieces = match_template(text.source, source), PLACEHOLDER.split(text.target)
    if parts is None or len(parts) != len(pieces) // 2 or CHANGED in text.target:
        return None
    pieces[1::2] = parts
    return "".join(pieces)


@lru_cache(1024)
def _compile_template(template: str) -> re.Pattern[str]:
    pieces = PLACEHOLDER.split(template)
    patterns = []
    for index in range(1, len(pieces), 2):
        pattern, following_text = _PLACEHOLDER_PATTERNS[pieces[index]], re.escape(pieces[index + 1])
        # Only the last placeholders backtrack; an earlier one ends at the first occurrence of the text after it.
        is_atomic = len(pieces) - index > 2 * _MAX_UNKNOWN_PARTS
        patterns.append(f"(?>{pattern[:-1]}?){following_text})" if is_atomic else pattern + following_text)
    return re.compile(re.escape(pieces[0]) + "".join(patterns), re.IGNORECASE | re.DOTALL)


def _extract_letters(string: str) -> str:
    return "".join(list_words(string))
