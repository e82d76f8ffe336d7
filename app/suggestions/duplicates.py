"""Shows suggestions with identical targets once."""

from collections.abc import Iterable
from dataclasses import replace

from tm.records.suggestion import Suggestion


def merge_identical(suggestions: Iterable[Suggestion]) -> tuple[Suggestion, ...]:
    """Keep the first of each group with the same target, and list the others' other systems in it."""
    by_target: dict[str, Suggestion] = {}
    for suggestion in suggestions:
        first = by_target.setdefault(str(suggestion.target), suggestion)
        system = suggestion.provenance.system
        if system and system not in (first.provenance.system, *first.other_systems):
            by_target[str(suggestion.target)] = replace(first, other_systems=(*first.other_systems, system))
    return tuple(by_target.values())
