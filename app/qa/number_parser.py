"""Finding the numbers of a text and their values, with magnitudes ("2.5 million", 3万5000) and era years."""

import re
import unicodedata
from decimal import Decimal
from typing import NamedTuple

import regex

from app.qa.number_words import Magnitude, match_magnitude
from tm.text.language_data import load_language_data
from tm.text.languages import get_primary_language
from tm.text.numbers import parse_number
from tm.text.tokens import NUMBER

_CHARACTER_REFERENCE = re.compile(r"&#\w+;")
_ARABIC_MARKS = str.maketrans("٫٬", ".\u00a0")
_WIDE_SEPARATOR = re.compile(r"(?<=\d)(?:．(?=\d)|(?<=[０-９])，(?=\d{3}(?!\d)))")
_FOLLOWING_WORD = regex.compile(r"[\s-]?(?P<word>[\p{L}\p{M}]{1,24})")
_HAN_QUALIFIER = regex.compile(r"[\p{Han}&&\p{Numeric_Type=None}](?=\P{Numeric_Type=None})", regex.V1)
_WIDE_LETTER = regex.compile(r"\p{ea=W}")
_MAX_SCALED_LENGTH = 20  # Characters of a number that can have a magnitude.
_MAX_RANGE_GAP = 6  # Characters between two numbers that share a magnitude: "2 to 3 million".
_MAX_ERA_NAME_LENGTH = 20


class Number(NamedTuple):
    text: str  # With ASCII digits.
    values: frozenset[str]  # Empty for a date, a version or a list.
    start: int
    end: int
    is_scaled: bool = False  # Whether it certainly has a magnitude.


def parse_numbers(text: str, language: str) -> list[Number]:
    """Return the numbers that `text` has in digits, without signs or magnitudes."""
    if "&#" in text:
        text = _CHARACTER_REFERENCE.sub(lambda match: " " * len(match[0]), text)
    if not text.isascii():
        text = _WIDE_SEPARATOR.sub(lambda match: "." if match[0] == "．" else ",", text.translate(_ARABIC_MARKS))
    return [Number(*parse_number(match[0], language), *match.span()) for match in NUMBER.finditer(text)]


def scale_numbers(numbers: list[Number], text: str, language: str) -> list[Number]:
    """Return `numbers` with the values that their magnitudes or eras give them. 3万5000 becomes one number."""
    scaled: list[Number] = []
    previous_factor, previous_end = 1, 0
    for number in numbers:
        if not number.values or len(number.text) > _MAX_SCALED_LENGTH:
            scaled.append(number)
            previous_factor = 1
            continue
        factor, length, is_certain = _read_magnitudes(text, number.end, language)
        end, values = number.end + length, _multiply_values(number.values, factor)
        gap = text[previous_end : number.start]
        is_adjacent = gap in ("", " ") or (len(gap) == 1 and unicodedata.numeric(gap, None) == 0)
        if previous_factor > 1 and is_adjacent and _WIDE_LETTER.match(text, previous_end - 1):
            scaled[-1] = _add_part(scaled[-1], previous_factor, number, factor, end, text)
        elif factor == 1:
            scaled.append(_convert_era_year(number, text, language))
        else:
            first = scaled[-1] if scaled and number.start - scaled[-1].end <= _MAX_RANGE_GAP else None
            if first and not first.is_scaled and len(first.text) <= _MAX_SCALED_LENGTH:
                scaled[-1] = first._replace(values=first.values | _multiply_values(first.values, factor))
            if is_certain:
                scaled.append(Number(text[number.start : end], values, number.start, end, is_scaled=True))
            else:
                scaled.append(number._replace(values=number.values | values))
        previous_factor, previous_end = factor, end
    return scaled


def _read_magnitudes(text: str, start: int, language: str) -> Magnitude:
    """Return the product of the rising magnitudes at `start`, as in 千万 or "mil millones"; 1 if there is none."""
    if _HAN_QUALIFIER.match(text, start):  # "More than" in 100多万, or a unit before another word.
        factor, length, _ = _read_magnitudes(text, start + 1, language)
        return Magnitude(factor, length + 1 if length else 0, False)
    factor, end, is_certain = 1, start, False
    while (match := _FOLLOWING_WORD.match(text, end)) and (magnitude := match_magnitude(match["word"], language)):
        if factor > 1 and (magnitude.factor <= factor or (match["word"].isascii() and not magnitude.is_certain)):
            break
        factor, end, is_certain = (
            factor * magnitude.factor,
            match.start("word") + magnitude.length,
            magnitude.is_certain,
        )
    return Magnitude(factor, end - start, is_certain)


def _add_part(head: Number, head_factor: int, part: Number, factor: int, end: int, text: str) -> Number:
    """Join an East Asian number's `head` and its next `part`, whose magnitude is `factor`."""
    total, addend = max(map(Decimal, head.values)), max(map(Decimal, part.values))
    # In 1億2千5百万, 万 also applies to the preceding 2千.
    outer_factor = 10 ** (4 * ((len(str(factor)) - 1) // 4))
    pending = total % 10_000 if head_factor < 10_000 else 0
    value = total - pending + pending * outer_factor + addend * factor
    return Number(text[head.start : end], frozenset([_format_value(value)]), head.start, end, head.is_scaled)


def _convert_era_year(number: Number, text: str, language: str) -> Number:
    """Add the Gregorian year if `number` follows an era's name, or can be a year of the language's usual calendar."""
    if text.isascii() or not number.text.isdecimal():
        return number
    eras, language = load_language_data("eras"), get_primary_language(language)
    before = text[max(number.start - _MAX_ERA_NAME_LENGTH, 0) : number.start].rstrip(". ")
    named_offsets = eras["by_name"].get(language, {}).items()
    default_offset = eras["by_language"].get(language, 0) if len(number.text) == 4 else 0
    offset = next((offset for name, offset in named_offsets if before.endswith(name.rstrip("."))), default_offset)
    return number._replace(values=number.values | {str(int(number.text) + offset)}) if offset else number


def _multiply_values(values: frozenset[str], factor: int) -> frozenset[str]:
    return values if factor == 1 else frozenset(_format_value(Decimal(value) * factor) for value in values)


def _format_value(value: Decimal) -> str:
    return f"{value.normalize():f}"
