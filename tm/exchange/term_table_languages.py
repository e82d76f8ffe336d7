"""Column headings that are both a language code and an ordinary word, such as `id` or `to`."""

import re
from collections.abc import Sequence
from enum import Enum, auto

from tm.exchange.term_table_words import normalise_words, parse_boolean, parse_language_name
from tm.text.languages import LanguagePair, compare_languages

AMBIGUOUS_CODES = {
    "am": "Amharic", "an": "Aragonese", "as": "Assamese", "be": "Belarusian", "id": "Indonesian",
    "is": "Icelandic", "it": "Italian", "my": "Burmese", "no": "Norwegian", "nr": "South Ndebele",
    "or": "Odia", "so": "Somali", "to": "Tongan",
}  # fmt: skip
IDENTIFIER_CODES = ("id", "no", "nr")
_IDENTIFIER = re.compile(r"(?=.*(?:\d|_|\w\.\w|[a-z][A-Z]))\S+")


class ColumnKind(Enum):
    LANGUAGE = auto()
    IDENTIFIER = auto()
    AMBIGUOUS = auto()


def classify_column(
    index: int, headings: Sequence[str], rows: Sequence[Sequence[str]], languages: LanguagePair
) -> ColumnKind:
    """Classify column `index`, whose heading is in AMBIGUOUS_CODES, by the `rows` below it."""
    codes = [normalise_words(heading) for heading in headings]
    code = codes[index]
    values = [value for row in rows if index < len(row) and (value := row[index].strip())]
    identifier_count = sum(bool(_IDENTIFIER.fullmatch(value)) for value in values)
    has_identifiers = 2 * identifier_count > len(values)
    if has_identifiers and code in IDENTIFIER_CODES:
        return ColumnKind.IDENTIFIER
    # An `ID` column beside an `Indonesian` column is not a second Indonesian column.
    has_named_column = any(
        other != code and compare_languages(parse_language_name(other), code) for other in codes if other
    )
    is_requested = compare_languages(code, languages.source) or compare_languages(code, languages.target)
    if is_requested and not has_named_column:
        return ColumnKind.LANGUAGE
    if not values:
        return ColumnKind.IDENTIFIER if code in IDENTIFIER_CODES else ColumnKind.LANGUAGE
    if has_identifiers or all(parse_boolean(value) is not None for value in values):
        return ColumnKind.AMBIGUOUS
    # Identifiers usually precede the languages, so only a code to their left counts for them.
    neighbours = codes[:index] if code in IDENTIFIER_CODES else codes[:index] + codes[index + 1 :]
    return ColumnKind.LANGUAGE if any(map(_is_language_code, neighbours)) else ColumnKind.AMBIGUOUS


def _is_language_code(words: str) -> bool:
    return words not in IDENTIFIER_CODES and words == normalise_words(parse_language_name(words)) != ""
