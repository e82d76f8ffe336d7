"""Text inside the native code of an XLIFF 1 tag (`sub`), such as a picture's alternative text."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from app.formats.base import Translation, UnwritableTargetError
from app.formats.patch import ElementSerialiser
from app.formats.xliff.inline import Piece, Tag, filter_tags
from app.formats.xliff.units import SegmentSlot, Unit
from app.formats.xliff.values import get_element_text
from tm.exchange.xml import Element, get_local_name
from tm.records.segment import Note

_NOTE = Note("Text inside a tag of an earlier segment")


@dataclass(frozen=True, slots=True)
class Subflow:
    slot: SegmentSlot  # Its source and target elements are `sub` elements.
    parent: SegmentSlot


def list_subflows(unit: Unit) -> list[Subflow]:
    """Return the subflows with text in the segments of `unit`, each paired with its target by tag."""
    if next(unit.element.iter("{*}sub"), None) is None:
        return []
    targets = dict(_iter_sub_elements([slot.target_element for slot in unit.slots]))
    sources = {element: key for key, element in _iter_sub_elements([slot.source_element for slot in unit.slots])}
    subflows = []
    for parent in unit.slots:
        for number, element in enumerate(filter(sources.__contains__, parent.source_element.iter("{*}sub")), 1):
            # With an `xid`, the text is a copy of that of another unit.
            if get_element_text(element).strip() and not element.get("xid"):
                key, target = f"{parent.key}/sub{number}", targets.get(sources[element])
                subflows.append(
                    Subflow(SegmentSlot(key, element, target, parent.state_element, notes=(_NOTE,)), parent)
                )
    return subflows


def get_parent_key(key: str) -> str:
    """Return the key of the segment that contains the subflow `key`, or `key` itself if it is a segment's."""
    return key.rpartition("/")[0] if key.rstrip("0123456789").endswith("/sub") else key


def get_native_code(tag: Element) -> str:
    """Return the text of `tag` without that of its subflows, which differs between source and target."""
    pieces = [(get_local_name(child) != "sub") * get_element_text(child) + (child.tail or "") for child in tag]
    return (tag.text or "") + "".join(pieces)


def embed_subflow(unit: Unit, subflow: Subflow, content: str, serialiser: ElementSerialiser) -> None:
    """Make the markup `content` the text of `subflow` in the target of `unit`.

    If the subflow has a new target, its tag must be written, so an empty parent gets a copy of its source.
    """
    slot, parent = subflow.slot, subflow.parent
    elements = [element for element in (slot.source_element, slot.target_element) if element is not None]
    serialiser.content_overrides |= dict.fromkeys(elements, content)
    tags = {element.getparent() for element in elements}
    owners = [s for s in unit.slots if any(tag.element in tags for tag in filter_tags(_get_target_pieces(s)))]
    if slot.change and slot.pieces is not None:
        if not owners and (parent.target if parent.change is None else parent.change.target):
            raise UnwritableTargetError("the tag that contains this text is missing from its segment's target")
        for owner in owners or [parent]:
            owner.pieces = list(_get_target_pieces(owner) if owners else _get_source_pieces(owner))
            owner.change = _ensure_change(owner, slot.change)
    for owner in unit.slots:
        for index, piece in enumerate(owner.pieces or ()):
            if owner.pieces and isinstance(piece, Tag) and piece.element in tags:
                owner.pieces[index] = replace(piece, markup=serialiser.serialise_element(piece.element))


def move_comments(subflow: Subflow) -> None:
    """Add the new comments of `subflow` to those of its parent, which has a place for them."""
    if (change := subflow.slot.change) and change.comments:
        parent_change = _ensure_change(subflow.parent, change)
        subflow.parent.change = replace(parent_change, comments=parent_change.comments + change.comments)


def _ensure_change(slot: SegmentSlot, subflow_change: Translation) -> Translation:
    """Return the change of `slot`, or one that keeps its state."""
    return slot.change or Translation(slot.target, slot.status, subflow_change.languages, slot.locked, slot.provenance)


def _get_target_pieces(slot: SegmentSlot) -> Sequence[Piece]:
    return slot.old_pieces if slot.pieces is None else slot.pieces


def _get_source_pieces(slot: SegmentSlot) -> list[Piece]:
    tags = (tag for tag, _ in (slot.numbering.codes if slot.numbering else ()))
    return [part if isinstance(part, str) else next(tags) for part in slot.source.parts]


def _iter_sub_elements(segments: Sequence[Element | None]) -> Iterator[tuple[tuple[str, int], Element]]:
    """Yield the outermost `sub` elements, keyed by their tag's name and id and by their number among those."""
    counts: Counter[str] = Counter()
    for element in (*segment.iter("{*}sub") for segment in segments if segment is not None):
        if next(element.iterancestors("{*}sub"), None) is None:
            tag = next(element.iterancestors())
            counts[name := f"{get_local_name(tag)} {tag.get('id', '')}"] += 1
            yield (name, counts[name]), element
