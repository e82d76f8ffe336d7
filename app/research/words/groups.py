"""Alignment groups: the connected components of a segment's word links."""

from collections.abc import Iterable, Sequence
from itertools import product
from typing import NamedTuple

from tm.records.word_links import IndexPair


class AlignmentGroup(NamedTuple):
    sources: tuple[int, ...]
    targets: tuple[int, ...]


def find_groups(links: Iterable[IndexPair]) -> list[AlignmentGroup]:
    """Return the groups that `links` form, in the order of their first source token."""
    targets_by_source: dict[int, list[int]] = {}
    sources_by_target: dict[int, list[int]] = {}
    for source, target in links:
        targets_by_source.setdefault(source, []).append(target)
        sources_by_target.setdefault(target, []).append(source)
    groups = []
    for first_source in sorted(targets_by_source):
        sources, targets, pending = set[int](), set[int](), [first_source]
        while pending:
            source = pending.pop()
            for target in targets_by_source.pop(source, ()):
                sources.add(source)
                targets.add(target)
                pending += sources_by_target.pop(target, ())
        if sources:
            groups.append(AlignmentGroup(tuple(sorted(sources)), tuple(sorted(targets))))
    return groups


def link_groups(groups: Iterable[AlignmentGroup]) -> tuple[IndexPair, ...]:
    """Return the sorted links from every source token of each group to every target token of it."""
    return tuple(sorted(link for group in groups for link in product(group.sources, group.targets)))


def complete_groups(links: Sequence[IndexPair]) -> tuple[IndexPair, ...]:
    """Return `links` sorted, with every source token of a group linked to every target token of it."""
    is_one_to_one = len(dict(links)) == len(links) == len({target for _, target in links})
    return tuple(sorted(links)) if is_one_to_one else link_groups(find_groups(links))
