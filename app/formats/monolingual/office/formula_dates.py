"""Recognising the criteria that Excel converts to a date, a time or an amount instead of comparing them as text."""

from functools import cache

from app.formats.monolingual.office.formula_matching import parse_pattern
from app.formats.monolingual.office.formula_texts import has_digit, list_words
from app.formats.monolingual.office.formula_usage import Matching
from tm.text.languages import LanguagePair
lazy from tm.text.cldr import list_month_names

_MAX_MARKER_LENGTH = 3  # Of a word such as "PM", "de", "年" or "kr".


def may_match_dates(criterion: str, languages: LanguagePair) -> bool:
    """Return True if `criterion` has a digit, and only short words or month names of `languages` or English."""
    if not has_digit(criterion) or parse_pattern(criterion, Matching.CRITERION).has_wildcards:
        return False
    return all(
        len(word) <= _MAX_MARKER_LENGTH or word in _load_month_words(languages) for word in list_words(criterion)
    )


@cache
def _load_month_words(languages: LanguagePair) -> frozenset[str]:
    """Excel also accepts the start of a name, such as "Sept"."""
    tags = languages.source, languages.target, "en"
    words = {*list_words(name) for tag in tags for _, name in list_month_names(tag, "wide")}
    return frozenset(word[:end] for word in words for end in range(1, len(word) + 1))
