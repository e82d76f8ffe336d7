"""Formats the notes and fields of termbase entries as lines for display."""

from collections.abc import Iterator, Sequence

from tm.records.term import Term, TermEntry
from tm.records.term_detail import TermDetail, iter_visible_details

_GRAMMAR_FIELDS = ("partofspeech", "grammaticalgender", "grammaticalnumber")


def format_entry_notes(entry: TermEntry, terms: Sequence[Term]) -> list[str]:
    """Return the entry's note and fields, omitting fields in languages not in `terms`."""
    languages = {"", *(term.language for term in terms)}
    fields = _format_details([detail for detail in entry.details if detail.language in languages])
    return list(filter(None, (entry.note, *fields)))


def format_term_notes(term: Term) -> list[str]:
    """Return one line of grammar fields, then the term's note and other fields."""
    grammar = ", ".join(d.value for name in _GRAMMAR_FIELDS for d in term.details if d.name == name)
    fields = _format_details([detail for detail in term.details if detail.name not in _GRAMMAR_FIELDS])
    return list(filter(None, (grammar, term.note, *fields)))


def _format_details(details: Sequence[TermDetail]) -> Iterator[str]:
    for detail in details:
        if detail.label:
            members_text = "; ".join(
                f"{detail.label}: {detail.value}" for detail in iter_visible_details(detail.members)
            )
            yield f"{detail.label}: {detail.value}" + (f" ({members_text})" if members_text else "")
