"""Termbases, their entries, and terms found in a text."""

import re
import unicodedata
from dataclasses import dataclass
from enum import StrEnum
from functools import lru_cache
from typing import NamedTuple

from tm.records.term_detail import TermDetail
from tm.text.languages import LanguageFit, compare_languages

_cached_fit = lru_cache(maxsize=1024)(compare_languages)
# Also characters that segments forbid.
_WHITESPACE = re.compile("[\\x00-\\x20\\ufffc\\ufffe\\uffff]+")


@dataclass(frozen=True, slots=True)
class TermBase:
    id: int
    name: str


@dataclass(frozen=True, slots=True)
class TermAttachment:
    """How a project uses a termbase. New terms go to the one that is writable."""

    term_base: TermBase
    writable: bool = False


class TermStatus(StrEnum):
    PREFERRED = "preferred"
    ADMITTED = "admitted"
    FORBIDDEN = "forbidden"


_RANK = {status: rank for rank, status in enumerate(TermStatus)}


class Term(NamedTuple):
    """A named tuple, because a large termbase loads 100,000 of them."""

    language: str
    text: str
    status: TermStatus = TermStatus.ADMITTED
    note: str = ""
    details: tuple[TermDetail, ...] = ()

    @property
    def is_forbidden(self) -> bool:
        return self.status is TermStatus.FORBIDDEN


@dataclass(frozen=True, slots=True)
class TermEntry:
    """One concept, with any number of terms in any number of languages."""

    terms: tuple[Term, ...]
    note: str = ""
    keep: bool = False  # Do not translate.
    id: int = 0
    details: tuple[TermDetail, ...] = ()

    @property
    def all_details(self) -> list[TermDetail]:
        """The details of the entry and of its terms."""
        return [*self.details, *(*term.details for term in self.terms)]

    def get_terms(self, language: str) -> list[Term]:
        """Return the terms for `language`, best first, falling back to another region's."""
        fits = [(_cached_fit(term.language, language), term) for term in self.terms]
        matching_terms = [term for level, term in fits if level >= LanguageFit.GENERAL]
        return sort_by_status(matching_terms or [term for level, term in fits if level])


class TermHit(NamedTuple):
    """A term found in a source, with the data of all entries that contain it.

    A named tuple, because checking a project creates several for each segment.
    """

    start: int
    end: int
    text: str  # As it appears in the source.
    term: str  # As it appears in the termbase.
    targets: tuple[Term, ...]  # Preferred first, forbidden last.
    keep: bool
    entries: tuple[TermEntry, ...]

    @property
    def translations(self) -> tuple[str, ...]:
        """The allowed translations of the term, best first."""
        allowed = [target.text for target in self.targets if not target.is_forbidden]
        return tuple(dict.fromkeys([self.term, *allowed] if self.keep else allowed))


def sort_by_status(terms: list[Term]) -> list[Term]:
    return sorted(terms, key=lambda term: _RANK[term.status]) if len(terms) > 1 else terms


def normalise_term(text: str) -> str:
    """Return `text` as stored: NFC, on one line, with single spaces. No-break spaces stay."""
    return unicodedata.normalize("NFC", _WHITESPACE.sub(" ", text).strip())
