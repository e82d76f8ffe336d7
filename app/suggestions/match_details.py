"""The user-selectable details shown for a match."""

from collections.abc import Callable, Collection

from tm.local_time import to_local_time
from tm.records.memory import Match


def _format_date(label: str, seconds: int | None) -> str:
    return "" if seconds is None else f"{label} {to_local_time(seconds):%Y-%m-%d}"


# Name -> (label, formatter). A formatter returns "" if the match has no such value.
MATCH_DETAILS: dict[str, tuple[str, Callable[[Match], str]]] = {
    "memory": ("Memory", lambda m: m.memory.name),
    "author": ("Author", lambda m: m.unit.changed_by or m.unit.created_by),
    "created": ("Date created", lambda m: _format_date("created", m.unit.created)),
    "changed": ("Date changed", lambda m: _format_date("", m.unit.changed or m.unit.created).strip()),
    "used": ("Date last used", lambda m: _format_date("used", m.unit.used)),
    "uses": ("Use count", lambda m: f"{m.unit.uses}× used" if m.unit.uses else ""),
    "origin": ("Origin", lambda m: f"origin {m.unit.origin}"),
    "project": ("Project", lambda m: m.unit.project),
    "file": ("File", lambda m: m.unit.file),
    "client": ("Client", lambda m: m.unit.client),
    "subject": ("Subject", lambda m: m.unit.subject),
}


def format_match_details(match: Match, selected_names: Collection[str]) -> list[str]:
    """Return the details in `selected_names`. Penalties are always included."""
    details = [format_detail(match) for name, (_, format_detail) in MATCH_DETAILS.items() if name in selected_names]
    return [*filter(None, details), *(f"{p.reason}\xa0−{p.points}" for p in match.penalties)]
