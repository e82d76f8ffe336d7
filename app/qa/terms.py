"""Checks of a target against the termbases."""

from collections.abc import Iterator
from functools import lru_cache

from app.qa.check_input import CheckInput, quote_excerpt
from app.qa.finding import Severity, Violation
from tm.records.segment import Side
from tm.records.term import Term
from tm.search.terms import build_term_detector, filter_outermost, find_occurrences
from tm.text.languages import LanguageFit, compare_languages


def check_missing_terms(pair: CheckInput) -> Iterator[Violation]:
    """Report each source term that has none of its translations in the target."""
    if not pair.hits:
        return
    language = pair.segment.languages.target
    is_used, seen = build_term_detector(pair.target, language), set()
    for hit in filter_outermost([hit for hit in pair.hits if hit.targets or hit.keep]):
        expected, message = _get_required_terms(hit.text, hit.term, hit.targets, hit.keep, language)
        if expected and hit.term not in seen and not any(map(is_used, expected)):
            seen.add(hit.term)
            yield Violation(message, Side.SOURCE, hit.start, hit.end, Severity.WARNING, hit.term)


def check_forbidden_terms(pair: CheckInput) -> Iterator[Violation]:
    """Report translations forbidden for a source term, and terms forbidden everywhere."""
    target, language = pair.segment.target, pair.segment.languages.target
    matches = {(hit.start, hit.end): (hit.term, "") for hit in pair.forbidden_hits}
    restricted_hits = {hit.term: hit for hit in pair.hits if hit.targets and hit.targets[-1].is_forbidden}
    for hit in restricted_hits.values():
        hint = f"; use {quote_excerpt(hit.translations[0])}" if hit.translations else ""
        for term in hit.targets:
            if term.is_forbidden and compare_languages(term.language, language) >= LanguageFit.GENERAL:
                spans = find_occurrences(term.text, target, language)
                matches |= dict.fromkeys(spans, (term.text, hint))
    if not matches:
        return
    allowed, masked = _index_allowed_terms(pair), target.mask_codes("\0")
    for (start, end), (forbidden, hint) in sorted(matches.items()):
        actual = masked[start:end].replace("\0", "").casefold()
        # The words may be part of an allowed term, or be correct for another source term. If both
        # have the same stem, the one that equals `actual` takes precedence.
        if not any(
            right > end or (right == end and (left < start or actual == text or actual != forbidden.casefold()))
            for left, right, text in allowed.get(start, ())
        ):
            message = f"{quote_excerpt(forbidden)} is forbidden{hint}."
            yield Violation(message, Side.TARGET, start, end, Severity.WARNING, forbidden)


def _index_allowed_terms(pair: CheckInput) -> dict[int, list[tuple[int, int, str]]]:
    """Map each target offset to the (start, end, term) of the allowed translations covering it."""
    covering: dict[int, list[tuple[int, int, str]]] = {}
    for text in {*hit.translations for hit in pair.hits}:
        for left, right in find_occurrences(text, pair.segment.target, pair.segment.languages.target):
            for offset in range(left, right):
                covering.setdefault(offset, []).append((left, right, text.casefold()))
    return covering


@lru_cache(maxsize=100_000)
def _get_required_terms(
    source_text: str, term: str, targets: tuple[Term, ...], keep: bool, language: str
) -> tuple[list[str], str]:
    """Return the acceptable translations, and the message for a target that has none of them.

    Another region's translations are shown, but not required.
    """
    translations = [
        t.text for t in targets if not t.is_forbidden and compare_languages(t.language, language) >= LanguageFit.GENERAL
    ]
    if keep:
        return [source_text, term, *translations], f"{quote_excerpt(source_text)} is not to be translated."
    return (
        translations,
        f"{quote_excerpt(source_text)} should be {' or '.join(map(quote_excerpt, translations[:3]))}.",
    )
