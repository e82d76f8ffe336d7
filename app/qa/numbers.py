"""Checks that source and target have the same numbers, each parsed by its locale's conventions."""

import re
from collections import Counter
from collections.abc import Iterator

from app.qa.check_input import CheckInput
from app.qa.finding import Severity, Violation
lazy from app.qa.number_parser import Number, parse_numbers, scale_numbers
lazy from app.qa.number_words import has_magnitude_names, has_minus_word, is_spelled_out
lazy from app.qa.placeholders import mask_placeholders
lazy from tm.text.cldr import list_month_names
lazy from tm.text.numbers import parse_number
lazy from tm.text.signs import MINUS_CHARACTER, Sign, classify_sign, find_minus_offset

_DIGITS = re.compile(r"\d+")
_DIGIT = re.compile(r"\d")
_SPACED_THOUSANDS = re.compile(r"(?<![\d.,])\d{1,3}(?:[ '’\u2009]\d{3})+(?!\d)")
_AM_PM = re.compile(r"\d\s?[ap]\.?m\b", re.IGNORECASE)
_THOUSANDS_OR_FRACTION = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_MAX_SPELLED_OUT = 12  # Style guides spell out the numbers up to here, and months have names.
_MAX_SPELLED_DIGITS = 15
_MAX_SPELLING_LOOKUPS = 20  # A segment with more mismatches is wrong in any case.

type _ParsedSide = tuple[str, list[Number], str]  # A text, its numbers and its language.


def check_numbers(pair: CheckInput) -> Iterator[Violation]:
    if not (_DIGIT.search(pair.source) or _DIGIT.search(pair.target)):
        return
    languages = pair.segment.languages
    source_text = mask_placeholders(pair.source, languages.source)
    target_text = mask_placeholders(pair.target, languages.target)
    source, target = parse_numbers(source_text, languages.source), parse_numbers(target_text, languages.target)
    if not (source or target):  # All digits are in placeholders.
        return
    yield from _check_copied_separators(pair, source, target)
    yield from _check_signs(pair, source, target)
    missing, extra = _compare_numbers((source_text, source, languages.source), (target_text, target, languages.target))
    if not (missing or extra):
        return
    # "1 000" may be one number or two, so use the reading with fewer mismatches.
    regrouped = _compare_numbers(
        _parse_regrouped(source_text, languages.source), _parse_regrouped(target_text, languages.target)
    )
    missing, extra = min((missing, extra), regrouped, key=lambda sides: sum(map(len, sides)))
    if _AM_PM.search(source_text) or _AM_PM.search(target_text):
        missing, extra = (_drop_converted_times(missing, extra), _drop_converted_times(extra, missing))
    if not missing:  # An extra small number stands for a word; a repeated one is style.
        extra = [n for n in _filter_absent(extra, source) if not _is_small(n) or _is_month(n, pair)]
    elif not extra:
        missing = _filter_absent(missing, target)
    if len(missing) + len(extra) <= _MAX_SPELLING_LOOKUPS:
        missing = [n for n in missing if not _is_reworded(n, pair.source, pair.target, languages.target)]
        extra = [n for n in extra if not _is_reworded(n, pair.target, pair.source, languages.source)]
    for number in missing:
        text = pair.source[number.start : number.end]
        yield pair.flag_source(f"Number {text} is missing.", number.start, number.end)
    for number in extra:
        text = pair.target[number.start : number.end]
        yield pair.flag_target(f"Number {text} is not in the source.", number.start, number.end)


def check_number_formats(pair: CheckInput) -> Iterator[Violation]:
    """Report numbers that retain source separators which are invalid in the target language."""
    if not _DIGIT.search(pair.target):
        return
    languages = pair.segment.languages
    source_texts = {n.text for n in parse_numbers(pair.source, languages.source) if n.values}
    for number in parse_numbers(mask_placeholders(pair.target, languages.target), languages.target):
        if not number.values and number.text in source_texts:
            message = f"Number {number.text} keeps the source's separators."
            yield pair.flag_target(message, number.start, number.end)


def _check_copied_separators(pair: CheckInput, source: list[Number], target: list[Number]) -> Iterator[Violation]:
    """Report copied numbers whose value changes: English 1,500 means 1.5 in German."""
    ambiguous_numbers = [n for n in target if n.values and _THOUSANDS_OR_FRACTION.fullmatch(n.text)]
    if ambiguous_numbers:
        source_values = {*number.values for number in source}
        source_texts = {number.text for number in source if number.values}
        for number in ambiguous_numbers:
            if number.text in source_texts and source_values.isdisjoint(number.values):
                message = f"Number {number.text} has another value in the target language."
                yield pair.flag_target(message, number.start, number.end)


def _check_signs(pair: CheckInput, source: list[Number], target: list[Number]) -> Iterator[Violation]:
    """Report each number that has a minus sign on one side and occurs without one on the other."""
    if not (source and target and (MINUS_CHARACTER.search(pair.source) or MINUS_CHARACTER.search(pair.target))):
        return
    languages = pair.segment.languages
    sides = (pair.source, source, languages.source), (pair.target, target, languages.target)
    for start, end in _iter_unmatched_negatives(*sides):
        message = f"The minus sign of {pair.source[start:end]} is missing."
        yield pair.flag_source(message, start, end, Severity.ERROR)
    for start, end in _iter_unmatched_negatives(*reversed(sides)):
        message = f"The minus sign of {pair.target[start:end]} is not in the source."
        yield pair.flag_target(message, start, end, Severity.ERROR)


def _iter_unmatched_negatives(side: _ParsedSide, other_side: _ParsedSide) -> Iterator[tuple[int, int]]:
    """Yield the span, with its sign, of each negative number of `side` that is positive in `other_side`."""
    (text, numbers, language), (other_text, other_numbers, other_language) = side, other_side
    if all(find_minus_offset(text, number.start) is None for number in numbers):
        return
    if has_minus_word(other_text, other_language):
        return
    other_signs: Counter[tuple[str, bool]] = Counter()  # By spelling or value, and whether it can be negative.
    for number in scale_numbers(other_numbers, other_text, other_language):
        can_be_negative = classify_sign(other_text, number.start, number.end) is not Sign.NONE
        other_signs.update((key, can_be_negative) for key in {number.text, *number.values})
    for number in scale_numbers(numbers, text, language):
        if (offset := find_minus_offset(text, number.start)) is None:
            continue
        keys = {number.text, *number.values}
        if any(other_signs[key, True] > 0 for key in keys):
            other_signs.subtract((key, True) for key in keys)
        elif any(other_signs[key, False] for key in keys):
            yield offset, number.end


def _compare_numbers(source_side: _ParsedSide, target_side: _ParsedSide) -> tuple[list[Number], list[Number]]:
    """Return the numbers that only `source_side` has, and those that only `target_side` has."""
    (source_text, source, source_language), (target_text, target, target_language) = source_side, target_side
    is_copied = [number.text for number in source] == [number.text for number in target]
    unscaled = ([], []) if is_copied else _find_mismatches(source, target)
    scaled_source = scale_numbers(source, source_text, source_language)
    scaled_target = scale_numbers(target, target_text, target_language)
    is_scaled = any(number.is_scaled for number in (*scaled_source, *scaled_target))
    if (is_copied and not is_scaled) or (scaled_source, scaled_target) == (source, target):
        return unscaled
    scaled = _find_mismatches(scaled_source, scaled_target)
    # Equal digits are wrong only if a magnitude such as "million" certainly differs.
    is_certain = any(number.is_scaled for number in (*scaled[0], *scaled[1]))
    if is_certain and has_magnitude_names(source_language) and has_magnitude_names(target_language):
        return scaled
    return min(scaled, unscaled, key=lambda sides: sum(map(len, sides)))


def _find_mismatches(source: list[Number], target: list[Number]) -> tuple[list[Number], list[Number]]:
    missing, extra = _remove_matching(source, target)
    # Dates and lists change their separators and order, so they are compared in pieces.
    return (
        _remove_matching(_split_composites(missing), _split_composites(extra))
        if missing and extra
        else (missing, extra)
    )


def _remove_matching(source: list[Number], target: list[Number]) -> tuple[list[Number], list[Number]]:
    """Match numbers by text, then by value, and return the unmatched ones of each side."""
    for by_value in (False, True):
        candidates: dict[str, list[Number]] = {}
        for number in reversed(target):
            for key in number.values if by_value else (number.text,):
                candidates.setdefault(key, []).append(number)
        paired, missing = set(), []
        for number in source:
            keys = sorted(number.values) if by_value else (number.text,)
            if queue := next((candidates[key] for key in keys if candidates.get(key)), None):
                paired.add(queue.pop())
            else:
                missing.append(number)
        source, target = missing, [number for number in target if number not in paired]
        if not (source and target):
            break
    return source, target


def _split_composites(numbers: list[Number]) -> list[Number]:
    pieces = []
    for number in numbers:
        if number.values:
            pieces.append(number)
        else:
            pieces += [
                Number(*parse_number(p[0], "en"), number.start + p.start(), number.start + p.end())
                for p in _DIGITS.finditer(number.text)
            ]
    return pieces


def _parse_regrouped(text: str, language: str) -> _ParsedSide:
    """Parse `text` with spaces and apostrophes between groups of digits read as thousands separators."""
    joined = _SPACED_THOUSANDS.sub(lambda match: re.sub(r"\D", "\u00a0", match[0]), text)
    return joined, parse_numbers(joined, language), language


def _drop_converted_times(numbers: list[Number], other: list[Number]) -> list[Number]:
    """Return the `numbers` that a conversion such as 5 pm to 17:00 does not explain."""
    hours = {int(n.text) % 12 for n in other if n.text.isdigit() and len(n.text) <= 2}
    return [
        number
        for number in numbers
        if number.text != "00" and not (re.fullmatch(r"[01]?\d|2[0-4]", number.text) and int(number.text) % 12 in hours)
    ]


def _is_small(number: Number) -> bool:
    return len(number.text) <= 2 and number.text.isdecimal() and int(number.text) <= _MAX_SPELLED_OUT


def _is_month(number: Number, pair: CheckInput) -> bool:
    """Return whether `number` starts a month's name in the target, as in 3月."""
    names = list_month_names(pair.segment.languages.target, "abbreviated") if not pair.target.isascii() else []
    return any(name[0].isdecimal() and pair.target.startswith(name, number.start) for _, name in names)


def _is_reworded(number: Number, text: str, other_text: str, other_language: str) -> bool:
    """Return whether `other_text` has `number`, which is in `text`, as a word or as a Turkish percentage."""
    # Turkish writes 5% as %5, which looks like a placeholder.
    if text[number.end : number.end + 2].lstrip().startswith("%") and re.search(rf"%{number.text}(?!\d)", other_text):
        return True
    integers = (int(value) for value in number.values if value.isdecimal() and len(value) <= _MAX_SPELLED_DIGITS)
    return any(is_spelled_out(value, other_text, other_language) for value in integers)


def _filter_absent(numbers: list[Number], others: list[Number]) -> list[Number]:
    """Return the `numbers` that occur in `others` neither by text nor by value."""
    spellings = {number.text for number in others}
    values = {*number.values for number in others}
    return [n for n in numbers if n.text not in spellings and values.isdisjoint(n.values)]
