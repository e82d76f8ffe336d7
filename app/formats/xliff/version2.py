"""XLIFF 2.0 to 2.2."""

from collections.abc import Iterator
from dataclasses import replace
from typing import override

from app.formats.patch import escape_text, format_element, get_indentation, qualify_name
from app.formats.xliff.code_validation import TargetCodeValidator, has_source_codes
from app.formats.xliff.document import XliffDocument
from app.formats.xliff.inline import CLOSE, OPEN, STANDALONE, Piece, Tag, serialise_piece
from app.formats.xliff.units import Scope, SegmentSlot, State, Unit
from app.formats.xliff.values import (
    FROM_FILE,
    XML_SPACE,
    get_element_text,
    make_tm_provenance,
    parse_positive_int,
    parse_tag_name,
    sanitise_xml_text,
)
from tm.exchange.xml import FORBIDDEN_CHARACTERS, Element, get_local_name
from tm.records.project import ReadOptions
from tm.records.segment import NO_PROVENANCE, AlternativeTranslation, Note, Origin, Provenance, Status
from tm.text.languages import LanguagePair, normalise_tag

_MATCHES = "{urn:oasis:names:tc:xliff:matches:2.0}"
_SIZES = "{urn:oasis:names:tc:xliff:sizerestriction:2.0}"
_REJECTED = "caesura:rejected"
_STATUSES = {"translated": Status.TRANSLATED, "reviewed": Status.REVIEWED, "final": Status.REVIEWED}
_STATES = {Status.TRANSLATED: "translated", Status.REVIEWED: "reviewed"}
_KINDS = {"ph": STANDALONE, "sc": OPEN, "ec": CLOSE, "sm": OPEN, "em": CLOSE}
_LABELS = {"b": "bold", "i": "italic", "u": "underline", "lb": "line break", "pb": "page break"}


class Xliff2(XliffDocument):
    UNIT = "unit"
    CONTAINERS = frozenset({"group"})

    def __init__(self, data: bytes, options: ReadOptions, in_parts: bool) -> None:
        super().__init__(data, options, in_parts)
        self.source, self.target, self.segment = (self.ns + name for name in ("source", "target", "segment"))
        self._notes, self._ignorable = self.ns + "notes", self.ns + "ignorable"
        self._counts_characters = True
        self._unit = self.root
        self._owners: tuple[Unit | None, dict[str | None, Element]] = (None, {})
        self._original_data: tuple[Element | None, dict[str | None, str]] = (None, {})

    @override
    def build_file_scope(self, file: Element) -> Scope:
        profiles = file.find(_SIZES + "profiles")
        profile = None if profiles is None else profiles.get("generalProfile")
        self._counts_characters = profile in (None, "xliff:codepoints")
        source, target = self.root.get("srcLang", ""), self.root.get("trgLang", "")
        scope = Scope(file, LanguagePair(normalise_tag(source), normalise_tag(target)))
        return replace(self.build_group_scope(scope, file), notes=())

    @override
    def build_group_scope(self, scope: Scope, group: Element) -> Scope:
        return replace(
            scope,
            translatable=_read_flag(group, "translate", scope.translatable),
            splittable=_read_flag(group, "canResegment", scope.splittable),
            notes=scope.notes + self.read_file_notes(group),
        )

    @override
    def parse_unit(self, element: Element, scope: Scope, key: str) -> Unit | None:
        if not _read_flag(element, "translate", scope.translatable):
            return None
        self._unit = element
        slots: list[SegmentSlot] = []
        children = {}
        for child in element[:]:
            children[tag := str(child.tag)] = child
            if tag == self.segment:
                source, target = self._get_source_and_target(child)
                if source is not None and child.get("translate") != "no":
                    slots.append(SegmentSlot(f"{key}{len(slots) + 1}", source, target, child))
        if not slots:
            return None
        can_resegment = children[self.segment].get("canResegment") or element.get("canResegment")
        splittable = len(slots) == 1 and (can_resegment != "no" if can_resegment else scope.splittable)
        return Unit(element, scope, slots, children, splittable)

    def _get_source_and_target(self, part: Element) -> tuple[Element | None, Element | None]:
        source = target = None
        for child in part[::-1]:
            if (tag := child.tag) == self.source:
                source = child
            elif tag == self.target:
                target = child
        return source, target

    @override
    def read_state(self, unit: Unit, slot: SegmentSlot) -> State:
        segment = _get_segment(slot)
        if segment.get("subState") == _REJECTED:
            return Status.REJECTED, False, NO_PROVENANCE
        return _STATUSES.get(segment.get("state", "")), False, NO_PROVENANCE

    @override
    def parse_tag(self, element: Element, name: str) -> Piece | None:
        if name in ("pc", "mrk"):
            return None
        if name == "cp" and (character := _decode_code_point(element)):
            return character
        kind = _KINDS.get(name)
        if kind is None:
            return self.parse_unknown_tag(element, name)
        tag_id = element.get("startRef") or element.get("id", "")
        label, data = self.describe_tag(element, name)
        native = self._get_original_data(element, "dataRef")
        tag_markup = self.serialiser.serialise_element(element)
        return Tag(kind, name, tag_id, tag_markup, element, name[1] + tag_id, label, data, native)

    @override
    def describe_tag(self, element: Element, name: str) -> tuple[str, str]:
        get, suffix = dict(element.items()).get, "Start" if name == "pc" else ""
        native = self._get_original_data(element, "dataRef" + suffix)
        subtype = get("subType", "").rpartition(":")[2]
        label = _LABELS.get(subtype) or (native and parse_tag_name(native)) or subtype or get("type", "")
        if get("translate") == "no":
            label = "do not translate"
        return label, native or get("disp" + suffix) or get("equiv" + suffix) or get("value", "")

    def _get_original_data(self, element: Element, attribute: str) -> str:
        reference = element.get(attribute)
        if reference is None:
            return ""
        owner = next(element.iterancestors(_MATCHES + "match"), self._unit)
        if self._original_data[0] is not owner:
            elements = owner.iterfind(f"{self.ns}originalData/{self.ns}data")
            self._original_data = (owner, {data.get("id"): get_element_text(data) for data in elements})
        return self._original_data[1].get(reference, "")

    @override
    def parse_annotation(self, element: Element, name: str) -> tuple[Note, ...] | None:
        if name == "em":
            starts = self._unit.iter(self.ns + "sm")
            start = next((sm for sm in starts if sm.get("id") == element.get("startRef")), None)
            return () if start is not None and start.get("type") == "comment" else None
        if name not in ("mrk", "sm") or element.get("type") != "comment":
            return None
        text = element.get("value")
        if text is None:
            target_id = element.get("ref", "").rpartition("n=")[2]
            notes = self._unit.iterfind(f"{self._notes}/{self.ns}note")
            text = next((get_element_text(note) for note in notes if note.get("id") == target_id), "")
        return (Note(text.strip()),)

    @override
    def read_notes(self, unit: Unit, slot: SegmentSlot) -> tuple[Note, ...]:
        if self._notes not in unit.children:
            return ()
        inline_notes = {note.text for note in slot.notes}
        return tuple(
            Note(text, note.get("category", ""))
            for note in unit.children[self._notes].iterchildren(self.ns + "note")
            if (text := get_element_text(note).strip())
            and text not in inline_notes
            and self._is_relevant(unit, slot, note.get("ref"))
        )

    @override
    def read_file_notes(self, file: Element) -> tuple[Note, ...]:
        return tuple(
            Note(text, note.get("category", ""))
            for note in file.iterfind(f"{self._notes}/{self.ns}note")
            if (text := get_element_text(note).strip())
        )

    def _is_relevant(self, unit: Unit, slot: SegmentSlot, reference: str | None) -> bool:
        """Return True if `reference` points into `slot`, or into none of the unit's segments."""
        if not reference or len(unit.slots) == 1:
            return True
        if self._owners[0] is not unit:
            segments = map(_get_segment, unit.slots)
            self._owners = unit, {e.get("id"): seg for seg in segments for e in seg.iter()}
        return self._owners[1].get(_parse_fragment_id(reference), slot.state_element) is slot.state_element

    @override
    def read_proposals(self, unit: Unit, slot: SegmentSlot) -> tuple[AlternativeTranslation, ...]:
        matches = unit.children.get(_MATCHES + "matches")
        return () if matches is None else tuple(self._iter_matches(matches, unit, slot))

    def _iter_matches(self, matches: Element, unit: Unit, slot: SegmentSlot) -> Iterator[AlternativeTranslation]:
        for match in matches.iterchildren(_MATCHES + "match"):
            # A reference match is a translation into another language.
            if match.get("reference") == "yes" or not self._is_relevant(unit, slot, match.get("ref")):
                continue
            system, percent = match.get("origin", ""), parse_positive_int(match.get("similarity"))
            if match.get("type") == "mt":
                provenance = Provenance(Origin.MT, None, system)
            elif percent and self._is_full_match(slot, match.get("ref", "")):
                provenance = make_tm_provenance(percent, system)
            else:
                provenance = replace(FROM_FILE, system=system)
            yield from self.build_proposal(slot, match.find("{*}source"), match.find("{*}target"), provenance)

    def _is_full_match(self, slot: SegmentSlot, reference: str) -> bool:
        """Return True if `reference` spans the whole segment, so that its percentage applies."""
        target_id = _parse_fragment_id(reference)
        marks = slot.source_element.iter(self.ns + "mrk")
        span = next((mark for mark in marks if mark.get("id") == target_id), None)
        return span is None or get_element_text(span).strip() == get_element_text(slot.source_element).strip()

    @override
    def read_max_length(self, unit: Unit) -> int | None:
        limits = unit.element.get(_SIZES + "sizeRestriction")
        if not limits or not self._counts_characters:
            return None
        return parse_positive_int(limits.rpartition(",")[2])

    @override
    def format_text(self, slot: SegmentSlot, text: str) -> str:
        has_code_points = not text.isprintable() and FORBIDDEN_CHARACTERS.search(text)
        return self.format_piece(text) if has_code_points else super().format_text(slot, text)

    @override
    def format_piece(self, piece: Piece) -> str:
        if not isinstance(piece, str):
            return serialise_piece(piece)
        if piece.isprintable():
            return escape_text(piece)
        name = qualify_name(self._unit, "cp")
        return FORBIDDEN_CHARACTERS.sub(lambda match: f'<{name} hex="{ord(match[0]):04X}"/>', escape_text(piece))

    @override
    def write_unit(self, unit: Unit) -> None:
        has_codes = has_comments = False
        for slot in unit.slots:
            has_codes |= slot.numbering is not None
            if change := slot.change:
                has_comments |= bool(change.comments)
                # A missing target would default to the source, so write an empty one.
                if slot.pieces is None and slot.target_element is None and change.status is not Status.UNTRANSLATED:
                    slot.pieces = []
        if has_codes and not has_source_codes(unit):
            parts = [(part, *self._get_source_and_target(part)) for part in self._list_parts(unit)]
            TargetCodeValidator(self, unit, parts).repair_codes()
        orders = self._assign_orders(unit)
        for slot in unit.slots:
            if slot.change is None:
                continue
            if slot.pieces is not None:
                self._write_target(slot, self.format_content(slot, slot.pieces), orders)
            if slot.change.status is not slot.status:
                self._write_state(_get_segment(slot), slot.change.status)
        if has_comments:
            self._write_comments(unit)

    @override
    def locate_language_attribute(self, file: Element) -> tuple[Element, str]:
        return self.root, "trgLang"

    def _write_target(self, slot: SegmentSlot, content: str, orders: dict[Element, str]) -> None:
        if slot.target_element is not None:
            self.patch.set_content(slot.target_element, content)
            return
        source = slot.source_element
        attributes = {"xml:space": source.get(XML_SPACE), "order": orders.get(_get_segment(slot))}
        self.patch.insert_after(source, format_element(qualify_name(source, "target"), attributes, content))

    def _write_state(self, segment: Element, status: Status) -> None:
        state, substate = _STATES.get(status, "initial"), None
        if status is Status.REJECTED:
            substate = _REJECTED
        elif state == segment.get("state", "initial") and segment.get("subState") != _REJECTED:
            return
        self.patch.set_attributes(segment, {"state": state, "subState": substate})

    def _list_parts(self, unit: Unit) -> list[Element]:
        return list(unit.element.iterchildren(self.segment, self._ignorable))

    def _assign_orders(self, unit: Unit) -> dict[Element, str]:
        """Return `order` values for new targets whose default position is already used."""
        if len(unit.slots) == 1 and self._ignorable not in unit.children:
            return {}
        parts = self._list_parts(unit)
        targets = [self._get_source_and_target(part)[1] for part in parts]
        positions = [str(position) for position in range(1, len(parts) + 1)]
        used_orders = {t.get("order", p) for t, p in zip(targets, positions, strict=True) if t is not None}
        pending_parts = [(part, p) for part, t, p in zip(parts, targets, positions, strict=True) if t is None]
        reserved_orders = {position for _, position in pending_parts}
        free_orders = (
            position for position in positions if position not in used_orders and position not in reserved_orders
        )
        return {part: next(free_orders, position) for part, position in pending_parts if position in used_orders}

    def _write_comments(self, unit: Unit) -> None:
        comments = [*slot.change.comments for slot in unit.slots if slot.change]
        name = qualify_name(unit.element, "note")
        notes = "".join(
            format_element(name, {"appliesTo": "target"}, escape_text(sanitise_xml_text(note.text)))
            for note in comments
        )
        if self._notes in unit.children:
            self.patch.append(unit.children[self._notes], notes)
            return
        # Notes follow the module elements and precede the core elements.
        core = ("originalData", "segment", "ignorable")
        first = next(child for child in unit.element if get_local_name(child) in core)
        notes = format_element(qualify_name(unit.element, "notes"), {}, notes)
        module = next((e for e in first.itersiblings(preceding=True) if get_local_name(e)), None)
        if module is None:
            self.patch.prepend(unit.element, get_indentation(first) + notes)
        else:
            self.patch.insert_after(module, notes)


def _get_segment(slot: SegmentSlot) -> Element:
    return slot.source_element if slot.state_element is None else slot.state_element


def _parse_fragment_id(reference: str) -> str:
    """Return the id in `reference`: `m1` for `#m1`, `#t=m1` or `#/f=f1/u=u1/m1`."""
    return reference.rpartition("#")[2].rpartition("/")[2].rpartition("=")[2]


def _read_flag(element: Element, name: str, default: bool) -> bool:
    value = element.get(name)
    return value != "no" if value else default


def _decode_code_point(cp: Element) -> str:
    """Return the character of `cp`, or "" for an invalid code point, which remains a tag."""
    try:
        character = chr(int(cp.get("hex", ""), 16))
    except ValueError, OverflowError:
        return ""
    return "" if "\ud800" <= character <= "\udfff" else character
