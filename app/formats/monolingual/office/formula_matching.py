"""Whether two sets of texts compare the same before and after translation, by each of Excel's ways of matching."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import accumulate
from operator import attrgetter
from typing import NamedTuple

from app.formats.monolingual.office.formula_collation import PrefixIndex
from app.formats.monolingual.office.formula_texts import (
    CHANGED,
    NUMBER,
    PLACEHOLDER,
    ComputedText,
    Groups,
    TextGroup,
    WorkBudget,
    is_number,
    is_unknown,
    make_computed_text,
    match_template,
    may_be_converted,
)
from app.formats.monolingual.office.formula_usage import Matching
from app.formats.monolingual.office.xlsx_texts import Text

_CRITERION = re.compile(r"(<>|[<>]=?|=|)(.*)", re.DOTALL)
_WILDCARD = re.compile(r"~[~*?]|[*?]")
_SYMBOL = re.compile(rf"[^\w\s{NUMBER}]|_")
_NUMERIC_BOUND = re.compile(rf"[-+]?\.?[\d{NUMBER}][\d{NUMBER}.,:/%-]*")  # It is compared with no text.
_DIGITS = re.compile(r"\d+")

type _SortKey = tuple[tuple[tuple[int, str], ...], str]
type _SortedText = tuple[_SortKey, Text]


class Conflict(NamedTuple):
    """Two texts whose comparison may have another result after translation."""

    left: Text
    right: Text
    matching: Matching  # EQUAL, ORDER, PATTERN, or CRITERION for one that is converted to a date.


class Pattern(NamedTuple):
    operator: str  # Empty if there is none.
    body: str

    @property
    def is_ordering(self) -> bool:
        return self.operator in ("<", "<=", ">", ">=")

    @property
    def has_wildcards(self) -> bool:
        return any(len(wildcard) == 1 for wildcard in _WILDCARD.findall(self.body))

    @property
    def literal(self) -> str:
        """The text that it matches, if it has no wildcards."""
        return _WILDCARD.sub(lambda match: match[0][-1], self.body)

    def matches(self, text: str) -> bool:
        glob = re.sub(r"~([~*?])|(\[)", lambda match: f"[{match[1] or match[2]}]", self.body)
        return fnmatchcase(_fold_characters(text), _fold_characters(glob).replace(NUMBER, "*"))


def _fold_characters(text: str) -> str:
    """Fold the case of `text` and keep its length, since the wildcard `?` matches ß as one character."""
    if len(folded := text.casefold()) == len(text):
        return folded
    return "".join([c.casefold() if len(c.casefold()) == 1 else c.lower()[0] for c in text])


def parse_pattern(string: str, matching: Matching) -> Pattern:
    if matching is Matching.CONTAINS:
        return Pattern("", f"*{string}*")
    if matching not in (Matching.PATTERN, Matching.CRITERION, Matching.PREFIX):
        return Pattern("", escape_wildcards(string))
    match = None if matching is Matching.PATTERN else _CRITERION.fullmatch(string)
    operator, body = match.groups() if match else ("", string)
    return Pattern(operator, body + "*" * (matching is Matching.PREFIX and not operator and not is_number(body)))


def format_pattern(operator: str, text: str, matching: Matching) -> str:
    """Return the string with `operator` that matches only `text`."""
    if matching not in (Matching.PATTERN, Matching.CRITERION):
        return text
    return (operator or "=" * (matching is Matching.CRITERION and text[:1] in tuple("<>="))) + escape_wildcards(text)


def escape_wildcards(text: str) -> str:
    return re.sub(r"[~*?]", r"~\g<0>", text)


class ConflictFinder:
    """Compares groups of texts. Each pair of groups is compared once."""

    def __init__(self, budget: WorkBudget) -> None:
        self._budget = budget
        self._conflicts: dict[tuple[TextGroup, TextGroup, Matching], Conflict | None] = {}
        self._empty_group = TextGroup(())
        self._orders: dict[TextGroup, _OrderIndex] = {}

    def find_conflict(self, left: Groups, right: Groups, matching: Matching) -> Conflict | None:
        right = right or [self._empty_group]  # A criterion still matches the numbers of a range without text.
        for key in ((first, second, matching) for first in left for second in right if first.changed or second.changed):
            if key not in self._conflicts:
                self._conflicts[key] = next(self._iter_conflicts(*key), None)
            if conflict := self._conflicts[key]:
                return conflict
        return None

    def _iter_conflicts(self, left: TextGroup, right: TextGroup, matching: Matching) -> Iterator[Conflict]:
        if matching is Matching.ORDER:
            return self._iter_order_conflicts(left, right)
        if matching in (Matching.EQUAL, Matching.EXACT):
            return self._iter_equality_conflicts(left, right, matching is Matching.EXACT)
        return self._iter_pattern_conflicts(left, right, matching)

    def _iter_equality_conflicts(self, left: TextGroup, right: TextGroup, is_exact: bool) -> Iterator[Conflict]:
        fold = str if is_exact else str.casefold
        smaller, larger = sorted((left, right), key=len)
        self._budget.spend_steps(len(smaller))
        for text in smaller.texts:
            for other in larger.find_equal_texts(text):
                if (fold(text.source) == fold(other.source)) != (fold(text.target) == fold(other.target)):
                    yield Conflict(text, other, Matching.EQUAL)
        for first, second in ((left, right), (right, left)):
            for template, other in _iter_template_pairs(first, second) if first.templates else ():
                self._budget.spend_steps(2)
                if (template.is_changed or other.is_changed) and not _is_template_match_preserved(template, other):
                    yield Conflict(template, other, Matching.EQUAL)

    def _iter_pattern_conflicts(self, left: TextGroup, right: TextGroup, matching: Matching) -> Iterator[Conflict]:
        keys: list[Text] = []
        bounds: list[Text] = []
        self._budget.spend_steps(len(left))
        for text in left.texts:
            before, after = parse_pattern(text.source, matching), parse_pattern(text.target, matching)
            # A criterion also matches numbers, which are not in `right`.
            if matching in (Matching.CRITERION, Matching.PREFIX) and _changes_numeric_matches(before, after):
                yield Conflict(text, text, Matching.PATTERN)
            elif before.is_ordering:
                bounds += [_replace_strings(text, before.body, after.body)] * (
                    not _NUMERIC_BOUND.fullmatch(before.body)
                )
            elif before.has_wildcards or after.has_wildcards:
                others = right.texts if text.is_changed else right.changed
                self._budget.spend_steps(len(others))
                for other in others:
                    if not _is_wildcard_match_preserved(text, before, after, other):
                        yield Conflict(text, other, Matching.PATTERN)
            else:
                keys.append(_replace_strings(text, before.literal, after.literal))
        yield from self._iter_equality_conflicts(TextGroup(keys), right, False)
        yield from self._iter_order_conflicts(TextGroup(bounds), right)

    def _iter_order_conflicts(self, left: TextGroup, right: TextGroup) -> Iterator[Conflict]:
        smaller, larger = sorted((left, right), key=len)
        if not smaller:
            return
        if larger not in self._orders:
            self._budget.spend_steps(len(larger))
            self._orders[larger] = _OrderIndex(larger)
        self._budget.spend_steps(len(smaller))
        for text in smaller.texts:
            if other := self._orders[larger].find_reordered_text(text):
                yield Conflict(text, other, Matching.ORDER)


class _OrderIndex:
    """The texts of a group in source order, with the extreme targets before and after each position."""

    def __init__(self, group: TextGroup) -> None:
        self._group = group
        # By whether a text is changed, the indexes of those against which its order may change.
        self._prefix_indexes = [
            [PrefixIndex(candidates, attrgetter(side)) for side in ("source", "target")]
            for candidates in (group.changed, group.texts)
        ]
        unpredictable_texts = [text for text in group.texts if not _has_predictable_order(text)]
        symbol_texts = [text for text in group.texts if _has_symbol(text)]
        # By whether a text has a symbol, those against which its order is not known; the changed ones first.
        self._incomparable_texts = [
            sorted(texts, key=lambda text: not text.is_changed)
            for texts in (unpredictable_texts, unpredictable_texts + symbol_texts)
        ]
        texts = sorted(group.texts, key=lambda text: get_sort_key(text.source))
        self._source_keys = [get_sort_key(text.source) for text in texts]
        targets = [(get_sort_key(text.target), text) for text in texts]
        self._maxima = list(accumulate(targets, _choose_later))
        self._minima = list(accumulate(reversed(targets), _choose_earlier))[::-1]

    def find_reordered_text(self, text: Text) -> Text | None:
        """Return a text of the group that may sort differently against `text` after translation."""
        if not (text.source or text.target):
            return None
        if _has_predictable_order(text):
            incomparable_texts = self._incomparable_texts[_has_symbol(text)]
        else:
            incomparable_texts = self._group.texts if text.is_changed else self._group.changed
        for other in incomparable_texts:
            if not (text.is_changed or other.is_changed):
                break
            is_same = (text.source, text.target) == (other.source, other.target) and not is_unknown(text)
            if other.source and not is_same:
                return other
        ambiguous_texts = (*index.iter_ambiguous_texts(text) for index in self._prefix_indexes[text.is_changed])
        if ambiguous_text := next(ambiguous_texts, None):
            return ambiguous_text
        source, target = get_sort_key(text.source), get_sort_key(text.target)
        start, end = bisect_left(self._source_keys, source), bisect_right(self._source_keys, source)
        if start and self._maxima[start - 1][0] >= target:
            return self._maxima[start - 1][1]
        if end < len(self._minima) and self._minima[end][0] <= target:
            return self._minima[end][1]
        if start < end and self._maxima[end - 1][0] > target:
            return self._maxima[end - 1][1]
        return self._minima[start][1] if start < end and self._minima[start][0] < target else None


def _choose_later(first: _SortedText, second: _SortedText) -> _SortedText:
    return second if second[0] > first[0] else first


def _choose_earlier(first: _SortedText, second: _SortedText) -> _SortedText:
    return second if second[0] < first[0] else first


@lru_cache(1 << 14)
def get_sort_key(text: str) -> _SortKey:
    """Approximate Excel's collation: it ignores case, and compares accents, hyphens and apostrophes last."""
    decomposed = unicodedata.normalize("NFD", text.casefold().replace(NUMBER, "0"))
    characters = (c for c in decomposed if not unicodedata.combining(c) and c not in "-'")
    return tuple((c.isalnum() + c.isalpha(), c) for c in characters), decomposed


def _has_predictable_order(text: Text) -> bool:
    """Return False for an unknown text, or for letters without case, which each locale sorts in its own way."""
    string = text.source + text.target
    return not is_unknown(text) and (string.isascii() or all(unicodedata.category(c) != "Lo" for c in string))


def _has_symbol(text: Text) -> bool:
    """Return True for punctuation or a symbol, which Excel and LibreOffice sort differently among each other."""
    return bool(_SYMBOL.search(text.source + text.target))


def _replace_strings(text: Text, source: str, target: str) -> Text:
    is_same = (source, target) == (text.source, text.target)
    return text if is_same else make_computed_text(source, target, [text])


def _changes_numeric_matches(before: Pattern, after: Pattern) -> bool:
    if CHANGED in after.body or before.operator.strip("=") != after.operator.strip("="):
        return True
    is_numeric = any(is_number(body) or body.casefold() in ("true", "false") for body in (before.body, after.body))
    # A bound such as "1 March 2027" is compared with dates.
    is_numeric |= before.is_ordering and may_be_converted(make_computed_text(before.body, after.body))
    return (is_numeric and before.body != after.body) or (before.is_ordering and before.operator != after.operator)


def _is_wildcard_match_preserved(text: Text, before: Pattern, after: Pattern, other: Text) -> bool:
    if is_unknown(text) or is_unknown(other):
        return before == after and before.body in ("*", "?*", "*?")
    if (was_match := before.matches(other.source)) != after.matches(other.target):
        return False
    return not (was_match and NUMBER in before.body) or _DIGITS.findall(other.source) == _DIGITS.findall(other.target)


def _iter_template_pairs(group: TextGroup, others: TextGroup) -> Iterator[tuple[Text, Text]]:
    """Yield each template of `group` with the texts of `others` that may equal it."""
    templates = group.templates
    if len(templates) <= len(others):
        yield from ((template, other) for template in templates.texts for other in others.find_by_letters(template))
    else:
        yield from ((template, other) for other in others.texts for template in templates.find_by_letters(other))
    for template in group.unknown_texts:
        yield from ((template, other) for other in (others.texts if template.is_changed else others.changed))


def _is_template_match_preserved(template: Text, other: Text) -> bool:
    if CHANGED in template.target:
        return not (other.source or other.target)
    if isinstance(template, ComputedText) and (superstring := template.superstring) is not None:
        pieces = (PLACEHOLDER.split(string.casefold())[::2] for string in (other.source, other.target))
        if not any(all(piece in superstring for piece in string_pieces) for string_pieces in pieces):
            return True
    before, after = match_template(template.source, other.source), match_template(template.target, other.target)
    if before is after is None and is_unknown(template) and is_unknown(other):
        return not (_may_overlap(template.source, other.source) or _may_overlap(template.target, other.target))
    return before == after


def _may_overlap(first: str, second: str) -> bool:
    """Return True if the known starts and ends of two templates allow a string that matches both."""
    pieces = [PLACEHOLDER.split(template.casefold()) for template in (first, second)]
    starts, ends = (sorted((piece[index] for piece in pieces), key=len) for index in (0, -1))
    return starts[1].startswith(starts[0]) and ends[1].endswith(ends[0])
