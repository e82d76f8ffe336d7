"""XLIFF 2 constraints on the inline codes of a unit's target: unique ids and paired spans."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count

from app.formats.patch import Attributes
from app.formats.xliff.document import XliffDocument
from app.formats.xliff.inline import CLOSE, OPEN, Piece, Tag, filter_tags
from app.formats.xliff.units import SegmentSlot, Unit
from app.formats.xliff.values import parse_positive_int
from tm.exchange.xml import Element
from tm.records.segment import Side
from tm.text.tagged import CodeKind


def has_source_codes(unit: Unit) -> bool:
    """Return whether the unit is one segment whose new target has its source's `pc` and `ph` tags, in their order."""
    slot = unit.slots[0]
    if len(unit.slots) > 1 or slot.numbering is None or slot.pieces is None:
        return False
    tags = filter_tags(slot.pieces)
    return tags == [tag for tag, _ in slot.numbering.codes] and {tag.name for tag in tags} <= {"pc", "ph"}


class TargetCodeValidator:
    """`parts` are the unit's segments and ignorables, each with its source and target."""

    def __init__(
        self, document: XliffDocument, unit: Unit, parts: Sequence[tuple[Element, Element | None, Element | None]]
    ) -> None:
        self._document, self._unit, self._parts = document, unit, parts

    def repair_codes(self) -> None:
        """Rewrite the codes that can be made valid, and add the rest to the document's errors."""
        self._renumber_copies()
        self._pair_spans()
        self._check_code_order()

    def _check_code_order(self) -> None:
        """Record an error if the target reorders or splits a `canReorder` sequence.

        A sequence is a code with `firstNo` and the following codes with `no`.
        """
        predecessors: dict[tuple[CodeKind, str], tuple[CodeKind, str] | None] = {}
        previous = None
        for source_slot in self._unit.slots:
            for tag, _ in source_slot.numbering.codes if source_slot.numbering else ():
                if (value := _get_reorder_hint(tag)) != "yes":
                    predecessors[tag.kind, tag.link] = previous if value == "no" else None
                    previous = tag.kind, tag.link
        if not predecessors:
            return
        previous, previous_slot = None, None
        for tag, slot, _ in self._iter_target_tags():
            key = tag.kind, tag.link
            if key not in predecessors:
                continue
            if predecessors[key] not in (None, previous) and (edited_slot := slot or previous_slot):
                self._document.errors.setdefault(edited_slot.key, f"the file forbids reordering {_describe_tag(tag)}")
            previous, previous_slot = key, slot

    def _renumber_copies(self) -> None:
        """Assign a new id to each repeated code: ids must be unique among a unit's targets."""
        source_tags = [tag for s in self._unit.slots if s.numbering for tag, _ in s.numbering.codes]
        source_counts = Counter((tag.kind, tag.id) for tag in source_tags)
        counts = Counter(
            (tag.kind, tag.id)
            for slot in self._unit.slots
            if slot.pieces is None
            for tag in filter_tags(slot.old_pieces)
        )
        unused_ids = _iter_unused_ids(self._unit.element)
        copies: dict[str, list[str]] = {}
        for slot in self._unit.slots:
            pieces = slot.pieces or []
            for index, tag in enumerate(pieces):
                if isinstance(tag, str) or not tag.id or (tag.end and tag.kind is CLOSE):
                    continue
                counts[tag.kind, tag.id] += 1
                if counts[tag.kind, tag.id] <= max(source_counts[tag.kind, tag.id], 1):
                    continue
                if tag.element.get("canCopy") == "no":
                    self._document.errors[slot.key] = f"the file forbids repeating {_describe_tag(tag)}"
                elif tag.kind is not CLOSE:
                    new_id = next(unused_ids)
                    copies.setdefault(tag.link, []).append(new_id)
                    pieces[index] = self._copy_tag(tag, new_id)
                elif copies.get(tag.link):
                    new_id = copies[tag.link].pop()
                    pieces[index] = self._rewrite_tag(tag, new_id, {"startRef": new_id})
                else:
                    self._document.errors[slot.key] = f"{_describe_tag(tag)} is closed twice"
        for slot in self._unit.slots:
            for tag, code in slot.numbering.codes if slot.pieces and slot.numbering else ():
                is_missing = not (tag.end and tag.kind is CLOSE) and not counts[tag.kind, tag.id]
                if is_missing and tag.element.get("canDelete") == "no":
                    self._document.errors[slot.key] = f"the file forbids leaving out tag {code}"

    def _copy_tag(self, tag: Tag, new_id: str) -> Tag:
        has_data = tag.element.get("dataRef") or tag.element.get("dataRefStart")
        original_id = None if has_data or tag.name in ("mrk", "sm") else tag.id
        return self._rewrite_tag(tag, new_id, {"id": new_id, "copyOf": original_id})

    def _rewrite_tag(self, tag: Tag, tag_id: str, changes: Attributes) -> Tag:
        start = self._document.serialiser.format_start_tag(tag.element, changes)[1] + (">" if tag.end else "/>")
        return replace(tag, id=tag_id, link=tag.name[1] + tag_id, markup=start)

    def _pair_spans(self) -> None:
        """Mark a start or end code `isolated` if and only if the target lacks its partner."""
        span_tags = [entry for entry in self._iter_target_tags() if entry[0].name in ("sc", "ec", "sm", "em")]
        invalid_links = self._find_invalid_spans() if span_tags else set()
        positions = {}
        for position, (tag, slot, _) in enumerate(span_tags):
            if slot is not None or (tag.kind, tag.link) not in positions:
                positions[tag.kind, tag.link] = position
        for position, (tag, slot, index) in enumerate(span_tags):
            if slot is None or tag.link in invalid_links:
                continue
            partner = positions.get((CLOSE if tag.kind is OPEN else OPEN, tag.link))
            if partner is not None and tag.kind is CLOSE and partner > position:
                self._document.errors[slot.key] = f"{_describe_tag(tag)} is closed before it is opened"
            elif tag.name in ("sm", "em"):
                if partner is None:
                    self._document.errors[slot.key] = f"{_describe_tag(tag)} is missing its start or end marker"
            elif (partner is None) != (tag.element.get("isolated") == "yes"):
                changes = _get_isolation_attributes(tag, partner is None)
                if slot.pieces is None:
                    self._document.patch.set_attributes(tag.element, changes)
                else:
                    slot.pieces[index] = self._rewrite_tag(tag, tag.id, changes)

    def _find_invalid_spans(self) -> set[str]:
        """Return the links of spans that are invalid in the source, and so cannot be fixed."""
        kinds: dict[str, list[CodeKind]] = {}
        for _, source, _ in self._parts:
            for tag in () if source is None else filter_tags(self._document.parse_content(source, Side.SOURCE)[0]):
                kinds.setdefault(tag.link, []).append(tag.kind)
        return {
            link
            for link, link_kinds in kinds.items()
            if link_kinds != [OPEN, CLOSE] and (len(link_kinds) > 1 or link.startswith("m"))
        }

    def _iter_target_tags(self) -> Iterator[tuple[Tag, SegmentSlot | None, int]]:
        """Yield the unit's target tags in order, using the source of a part with no target."""
        slots = {slot.state_element: slot for slot in self._unit.slots}
        entries = []
        for position, (part, source, target) in enumerate(self._parts, 1):
            order = None if target is None else parse_positive_int(target.get("order"))
            slot = slots.get(part)
            pieces: Sequence[Piece] = ()
            if slot and (slot.pieces is not None or target is not None):
                pieces = slot.old_pieces if slot.pieces is None else slot.pieces
            elif (element := source if target is None else target) is not None:
                slot, pieces = None, self._document.parse_content(element, Side.TARGET)[0]
            entries.append((order or position, slot, pieces))
        for _, slot, pieces in sorted(entries, key=lambda part: part[0]):
            yield from ((p, slot, i) for i, p in enumerate(pieces) if not isinstance(p, str))


def _get_isolation_attributes(tag: Tag, is_isolated: bool) -> Attributes:
    changes = {"isolated": "yes" if is_isolated else None, "id": tag.id}
    if tag.kind is CLOSE:
        changes |= {"id": tag.id if is_isolated else None, "startRef": None if is_isolated else tag.id}
    return changes


def _iter_unused_ids(unit: Element) -> Iterator[str]:
    used_ids = {element.get("id") for element in unit.iter()}
    yield from (name for number in count(1) if (name := f"c{number}") not in used_ids)


def _describe_tag(tag: Tag) -> str:
    return f'the tag with id "{tag.id}"'


def _get_reorder_hint(tag: Tag) -> str:
    """Return the tag's `canReorder` value. The end tag of a `pc` has none of its own."""
    return "yes" if tag.end and tag.kind is CLOSE else tag.element.get("canReorder", "yes")
