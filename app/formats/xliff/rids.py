"""Keeps an XLIFF 1 target's `rid`s valid: one pair per `rid` and no unmatched closing tag."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import count, islice

from app.formats.patch import ElementSerialiser
from app.formats.xliff.inline import CLOSE, OPEN, Tag, filter_tags
from app.formats.xliff.units import Unit


def repair_rids(unit: Unit, outer_tags: Sequence[Tag], serialiser: ElementSerialiser) -> set[str]:
    """Rewrite invalid `rid`s in the new targets. Return the links that lost their start tag.

    `outer_tags` are the tags outside the unit's segments, which every target contains.
    """
    source_tags = [tag for s in unit.slots if s.numbering for tag, _ in s.numbering.codes]
    source_counts = Counter((tag.kind, tag.link) for tag in (*source_tags, *outer_tags) if _has_rid(tag))
    if not source_counts:
        return set()
    targets = [slot.old_pieces if slot.pieces is None else slot.pieces for slot in unit.slots]
    target_keys = {(tag.kind, tag.link) for tags in (*targets, outer_tags) for tag in filter_tags(tags)}
    unopened_links = {link for kind, link in source_counts if kind is OPEN and (kind, link) not in target_keys}
    used_rids = {element.get("rid") for element in unit.element.iter()}
    counts = Counter((tag.kind, tag.link) for tag in outer_tags)
    for slot, old_pieces in zip(unit.slots, targets, strict=True):
        pieces = list(old_pieces)
        for index, tag in enumerate(old_pieces):
            if isinstance(tag, str) or not _has_rid(tag):
                continue
            counts[tag.kind, tag.link] += 1
            copy_number = counts[tag.kind, tag.link] - max(source_counts[tag.kind, tag.link], 1)
            rid = None
            if copy_number > 0 and counts[OPEN, tag.link] >= counts[tag.kind, tag.link]:
                stem = tag.element.get("rid")
                unused_rids = (name for n in count(1) if (name := f"{stem}{n:03}") not in used_rids)
                rid = next(islice(unused_rids, copy_number - 1, None))
            elif tag.kind is not CLOSE or tag.link not in unopened_links:
                continue
            pieces[index] = replace(tag, markup=serialiser.serialise_element(tag.element, {"rid": rid}))
            slot.pieces = pieces
    return unopened_links


def _has_rid(tag: Tag) -> bool:
    return tag.name in ("bpt", "ept", "bx", "ex") and tag.element.get("rid") is not None
