"""Checks that delegate to translate-toolkit.

It is slow to import and to run, so each check first tests whether it could find anything.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

lazy from translate.filters import checks, decoration
lazy from translate.filters.checks import FilterFailure

from app.qa.check_input import CheckInput
from app.qa.finding import Violation
from tm.text.languages import LanguagePair, get_primary_language

_SHORTCUT = re.compile(r"([&_~])[^\W_]")
_MARKUP = re.compile(r"</\w+>|<\w+ ?/>")
_CAPITALS = re.compile(r"[A-Z]{2}")


def check_addresses(pair: CheckInput) -> Iterator[Violation]:
    """Report web and e-mail addresses of the source that the target lacks."""
    source = pair.source
    if not ("://" in source or "www." in source or "@" in source):
        return
    addresses = decoration.geturls(source)
    addresses += [a for a in decoration.getemails(source) if "." in a]
    for address in dict.fromkeys(url.partition("&gt")[0].rstrip(".,:;-/") for url in addresses):
        pattern = re.escape(address.rpartition("://")[2])  # A translator may prefer https.
        if not re.search(f"(?<![A-Za-z0-9.]){pattern}(?![A-Za-z0-9])", pair.target):
            start = source.index(address)
            yield pair.flag_source(f"The address {address} is missing.", start, start + len(address))


def check_markup(pair: CheckInput) -> Iterator[Violation]:
    """Compare the HTML or XML markup that a file holds as plain text."""
    if "<" in pair.source and _MARKUP.search(pair.source):
        yield from _run_filter(pair, "xmltags", "The markup differs from the source's.")


def check_shortcut_keys(pair: CheckInput) -> Iterator[Violation]:
    marks = _SHORTCUT.findall(pair.source)
    if len(marks) == 1:
        message = f"The shortcut mark “{marks[0]}” is missing, misplaced or repeated."
        yield from _run_filter(pair, "accelerators", message, marks[0])


def check_acronyms(pair: CheckInput) -> Iterator[Violation]:
    if _CAPITALS.search(pair.source):
        yield from _run_filter(pair, "acronyms", "An acronym of the source is missing.")


def check_initial_capital(pair: CheckInput) -> Iterator[Violation]:
    if pair.source[:1].isupper() != pair.target[:1].isupper():
        yield from _run_filter(pair, "startcaps", "Only one side starts with a capital letter.")


def _run_filter(pair: CheckInput, name: str, message: str, shortcut_mark: str = "") -> Iterator[Violation]:
    try:
        getattr(_build_checker(pair.segment.languages, shortcut_mark), name)(pair.source, pair.target)
    except FilterFailure:
        yield Violation(message)


@lru_cache(maxsize=32)
def _build_checker(languages: LanguagePair, shortcut_mark: str) -> Any:
    config = checks.CheckerConfig(
        targetlanguage=get_primary_language(languages.target),
        accelmarkers=list(shortcut_mark),
        canchangetags=[(None, name, None) for name in ("alt", "title", "href")],
    )
    return checks.StandardChecker(checkerconfig=config)
