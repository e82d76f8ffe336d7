"""XLIFF 1.0 to 1.2. Dialects are subclasses that store state in their own attributes."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import ClassVar, override

from app.formats.base import UnwritableTargetError
from app.formats.patch import Attributes, escape_text, format_element, qualify_name
from app.formats.xliff.document import XliffDocument
from app.formats.xliff.inline import CLOSE, OPEN, STANDALONE, Piece, Tag, filter_tags
from app.formats.xliff.rids import repair_rids
from app.formats.xliff.subflows import get_native_code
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
from tm.exchange.xml import FORBIDDEN_CHARACTERS, XML_LANG, Element, get_local_name
from tm.records.project import ReadOptions
from tm.records.segment import NO_PROVENANCE, AlternativeTranslation, Note, Origin, Provenance, Status
from tm.text.languages import LanguagePair, normalise_tag

_STATUSES = {
    "new": Status.UNTRANSLATED,
    "needs-translation": Status.UNTRANSLATED,
    "translated": Status.TRANSLATED,
    "signed-off": Status.REVIEWED,
    "final": Status.REVIEWED,
}
STATES = {
    Status.UNTRANSLATED: "needs-translation",
    Status.DRAFT: "needs-review-translation",
    Status.REJECTED: "needs-review-translation",
    Status.TRANSLATED: "translated",
    Status.REVIEWED: "signed-off",
}
_PROGRESS_ORDER = (
    Status.UNTRANSLATED, Status.REJECTED, Status.DRAFT, Status.TRANSLATED, Status.REVIEWED,
)  # fmt: skip
_QUALIFIERS = {
    "exact-match": make_tm_provenance(100),
    "fuzzy-match": make_tm_provenance(None),
    "id-match": make_tm_provenance(None),
    "leveraged-tm": make_tm_provenance(None),
    "leveraged-repository": make_tm_provenance(None),
    "tm-suggestion": make_tm_provenance(None),
    "leveraged-inherited": Provenance(Origin.PROPAGATED),
    "leveraged-mt": Provenance(Origin.MT),
    "mt-suggestion": Provenance(Origin.MT),
}
_KINDS = {"x": STANDALONE, "ph": STANDALONE, "bx": OPEN, "bpt": OPEN, "ex": CLOSE, "ept": CLOSE}
_RID_ATTRIBUTE = re.compile(rb"rid\s*=")
_ORIGIN_QUALIFIERS = {Origin.MT: "mt-suggestion", Origin.PROPAGATED: "leveraged-inherited"}
_MT_ORIGIN = re.compile(r"(?<![a-z])n?mt(?![a-z])|machine|google|deepl|microsoft.?translat|modernmt|systran", re.I)


class Xliff1(XliffDocument):
    UNIT = "trans-unit"
    CONTAINERS = frozenset({"body", "group", "bin-unit"})
    SEGMENTED: ClassVar[bool] = False  # True if the authoring tool has already split sentences.

    def __init__(self, data: bytes, options: ReadOptions, in_parts: bool) -> None:
        super().__init__(data, options, in_parts)
        self.source, self.target, self.note = (self.ns + n for n in ("source", "target", "note"))
        self.seg_source, self.alt_trans = self.ns + "seg-source", self.ns + "alt-trans"
        self._has_qualifiers = self.root.get("version") != "1.0"
        self._orphan_end_tags: set[Element] = set()  # Their start tag is not in the new target.

    @override
    def build_file_scope(self, file: Element) -> Scope:
        source, target = file.get("source-language", ""), file.get("target-language", "")
        if not target.strip():
            self.require_whole_tree_if(b"xml:lang")
            element = next(file.iterfind(f".//{self.ns}trans-unit/{self.target}[@{XML_LANG}]"), None)
            target = "" if element is None else element.get(XML_LANG, "")
        return Scope(file, LanguagePair(normalise_tag(source), normalise_tag(target)))

    @override
    def build_group_scope(self, scope: Scope, group: Element) -> Scope:
        translate, notes = group.get("translate"), self._read_child_notes(group)
        if translate is None and not notes and group.get("maxwidth") is None:
            return scope
        return replace(
            scope,
            translatable=translate != "no" if translate else scope.translatable,
            max_length=_read_max_width(group) or scope.max_length,
            notes=scope.notes + notes,
        )

    def is_translatable(self, element: Element, scope: Scope) -> bool:
        translate = element.get("translate")
        return translate != "no" if translate else scope.translatable

    @override
    def parse_unit(self, element: Element, scope: Scope, key: str) -> Unit | None:
        if not self.is_translatable(element, scope):
            return None
        children = {str(child.tag): child for child in element[::-1]}
        source, target = children.get(self.source), children.get(self.target)
        seg_source = children.get(self.seg_source)
        if seg_source is not None and (segments := self._find_segments(seg_source)):
            return Unit(element, scope, self._build_slots(key, seg_source, segments, target), children)
        if source is None or (seg_source is not None and len(seg_source) and not _has_text(seg_source)):
            return None  # The segmenting tool found only tags.
        splittable = seg_source is None and not self.SEGMENTED
        return Unit(element, scope, [SegmentSlot(key + "1", source, target)], children, splittable)

    def _find_segments(self, parent: Element) -> list[Element]:
        segments = []
        for child in parent[:]:  # A slice costs less than an iterator.
            if child.get("mtype") == "seg":
                segments.append(child)
            elif len(child):
                segments += self._find_segments(child)
        return segments

    def _build_slots(
        self, key: str, seg_source: Element, segments: Sequence[Element], target: Element | None
    ) -> list[SegmentSlot]:
        slots = [SegmentSlot(f"{key}{n}", segment, None) for n, segment in enumerate(segments, 1)]
        if target is None:
            return slots
        marks = self._find_segments(target)
        if len(marks) == len(slots) == 1:
            slots[0].target_element = marks[0]
            return slots
        mids = [segment.get("mid") for segment in segments]
        by_mid = {mark.get("mid"): mark for mark in marks}
        targets: Sequence[Element | None]
        if marks and len(by_mid) == len(marks) and by_mid.keys() <= set(mids):
            targets = [by_mid.pop(mid, None) for mid in mids]
        elif len(marks) == len(segments):
            targets = marks
        elif not marks and get_element_text(target).split() == get_element_text(seg_source).split():
            targets = segments
        elif get_element_text(target).strip():
            # The target is segmented differently: treat the segments as merged.
            targets = [target]
            if len(slots) > 1:
                slots[0].notes = (Note("The file translates this paragraph as a whole."),)
        else:
            targets = []
        for slot, mark in zip(slots, targets, strict=False):
            slot.target_element = mark
        return slots

    @override
    def read_state(self, unit: Unit, slot: SegmentSlot) -> State:
        target = unit.children.get(self.target)
        if target is None:
            return None, False, NO_PROVENANCE
        state, qualifier = target.get("state"), target.get("state-qualifier", "")
        status = _STATUSES.get(state, Status.DRAFT) if state else None
        if status in (None, Status.TRANSLATED) and unit.element.get("approved") == "yes":
            status = Status.REVIEWED
        elif "rejected" in qualifier and not (status and status.is_confirmed):
            status = Status.REJECTED
        return status, False, _QUALIFIERS.get(qualifier, NO_PROVENANCE)

    @override
    def parse_tag(self, element: Element, name: str) -> Piece | None:
        if name in ("g", "mrk"):
            return None
        kind = _KINDS.get(name)
        if name == "it":
            kind = CLOSE if element.get("pos") in ("close", "end") else OPEN
        if kind is None:
            return self.parse_unknown_tag(element, name)
        tag_id, native = element.get("id", ""), get_element_text(element)
        ctype = native and element.get("ctype", "")
        label, data = self.describe_tag(element, name)
        # memoQ numbers ids and rids separately; other tools pair a rid with another tag's id.
        rid = element.get("rid")
        by_rid, by_id = f"rid {rid or tag_id}", f"id {rid or tag_id}"
        return Tag(
            kind,
            name,
            tag_id,
            self.serialiser.serialise_element(element),
            element,
            f"{name[1:]} {by_rid if rid else by_id}",
            label or (native and parse_tag_name(native)),
            native or data,
            native and ctype + (native if self.options.reader_version == 1 else get_native_code(element)),
            fallback_link=f"{name[1:]} {by_id if rid else by_rid}",
        )

    @override
    def describe_tag(self, element: Element, name: str) -> tuple[str, str]:
        label = element.get("ctype") or element.get("mtype") or ""
        if not label and name == "x":  # Angular names its placeholders.
            tag_id = element.get("id", "")
            label = tag_id if tag_id.isupper() else ""
        return label.removeprefix("x-"), element.get("equiv-text", "")

    @override
    def parse_annotation(self, element: Element, name: str) -> tuple[Note, ...] | None:
        if name != "mrk":
            return None
        kind = element.get("mtype", "")
        if kind == "seg":
            return ()
        comment = element.get("comment")
        return (Note(comment),) if comment and kind not in ("protected", "term") else None

    @override
    def read_notes(self, unit: Unit, slot: SegmentSlot) -> tuple[Note, ...]:
        return self._read_child_notes(unit.element) if self.note in unit.children else ()

    @override
    def read_file_notes(self, file: Element) -> tuple[Note, ...]:
        header = file.find(self.ns + "header")
        return () if header is None else self._read_child_notes(header)

    def _read_child_notes(self, parent: Element) -> tuple[Note, ...]:
        return tuple(
            [
                Note(text, note.get("from", ""))
                for note in parent.iterchildren(self.note)
                if (text := get_element_text(note).strip())
            ]
        )

    @override
    def read_proposals(self, unit: Unit, slot: SegmentSlot) -> tuple[AlternativeTranslation, ...]:
        return tuple(self._iter_alternatives(unit, slot)) if self.alt_trans in unit.children else ()

    def _iter_alternatives(self, unit: Unit, slot: SegmentSlot) -> Iterator[AlternativeTranslation]:
        mid = slot.source_element.get("mid")
        for alt_trans in unit.element.iterchildren(self.alt_trans):
            if alt_trans.get("alttranstype") == "rejected":
                continue
            if len(unit.slots) > 1 and alt_trans.get("mid") != mid:
                continue
            for target in alt_trans.iterchildren(self.target):
                language, expected = target.get(XML_LANG), unit.scope.languages.target
                if language and expected and normalise_tag(language)[:2] != expected[:2]:
                    continue
                provenance = self.parse_provenance(alt_trans, target)
                yield from self.build_proposal(slot, alt_trans.find(self.source), target, provenance)

    def parse_provenance(self, alt_trans: Element, target: Element) -> Provenance:
        system, quality = alt_trans.get("origin", ""), alt_trans.get("match-quality", "")
        hints = (system, quality, alt_trans.get("extype", ""), target.get("state-qualifier", ""))
        if _MT_ORIGIN.search(" ".join(hints)):
            return Provenance(Origin.MT, None, system)
        percent = self.parse_percent(quality)
        return make_tm_provenance(percent, system) if percent else replace(FROM_FILE, system=system)

    def parse_percent(self, quality: str) -> int | None:
        return parse_positive_int(quality)

    @override
    def read_max_length(self, unit: Unit) -> int | None:
        return _read_max_width(unit.element) or unit.scope.max_length

    @override
    def check_text(self, text: str) -> None:
        if not text.isprintable() and (match := FORBIDDEN_CHARACTERS.search(text)):
            raise UnwritableTargetError(f"XML cannot hold the control character U+{ord(match[0]):04X}")

    @cached_property
    def _has_rids(self) -> bool:
        """False only if no tag in the file has a `rid`. A file in parts is UTF-8 and has no entities."""
        return not self.partition.has_parts or _RID_ATTRIBUTE.search(self.data) is not None

    @override
    def write_unit(self, unit: Unit) -> None:
        outer_tags = self._find_outer_tags(unit) if self._has_rids else []
        if outer_tags or (self._has_rids and any(slot.numbering for slot in unit.slots)):
            links = repair_rids(unit, outer_tags, self.serialiser)
            self._orphan_end_tags = {tag.element for tag in outer_tags if tag.link in links}
        attributes = self.write_state(unit)
        target = unit.children.get(self.target)
        content = self._build_target_content(unit, target)
        anchor = unit.children.get(self.seg_source)
        if anchor is None:
            anchor = unit.children[self.source]
        if target is not None:
            self.patch.set_attributes(target, attributes)
            if content is not None:
                self.patch.set_content(target, content)
        elif content is not None:
            source = unit.children.get(self.source, anchor)
            attributes = {"xml:space": source.get(XML_SPACE), **attributes}
            self.patch.insert_after(anchor, format_element(qualify_name(anchor, "target"), attributes, content))
        for slot in unit.slots:
            if slot.change and slot.change.comments:
                self.write_comments(unit, slot, anchor if target is None else target)

    @override
    def locate_language_attribute(self, file: Element) -> tuple[Element, str]:
        return file, "target-language"

    def _find_outer_tags(self, unit: Unit) -> list[Tag]:
        """Return the tags with a `rid` that are outside the unit's segments."""
        seg_source = unit.children.get(self.seg_source)
        if seg_source is None or seg_source.find(".//*[@rid]") is None:
            return []
        inner_elements = {*slot.source_element.iter() for slot in unit.slots}
        outer_elements = (e for e in seg_source.iterfind(".//*[@rid]") if e not in inner_elements)
        return filter_tags(self.parse_tag(element, get_local_name(element)) or "" for element in outer_elements)

    def _build_target_content(self, unit: Unit, target: Element | None) -> str | None:
        """Return the target's complete markup, or None if it is unchanged or patched per segment."""
        first_slot = unit.slots[0]
        changed_slots = [slot for slot in unit.slots if slot.pieces is not None or slot.wrapper]
        if not changed_slots and (target is not None or all(s.new_status is Status.UNTRANSLATED for s in unit.slots)):
            return None
        if first_slot.source_element is unit.children.get(self.source):
            return self.format_content(first_slot, first_slot.pieces or ())
        if all([_has_own_mark(slot, target) for slot in unit.slots]):  # noqa: C419
            for slot in changed_slots:
                if slot.target_element is not None:
                    self.patch.set_content(slot.target_element, self._format_segment(slot, target))
            return None
        marks = {slot.source_element: self._format_marker(slot, target) for slot in unit.slots}
        if target is not None and first_slot.target_element is target:
            # The first segment contains the tags between the source's segments.
            return "".join(
                mark + (" " if (tail := segment.tail) and tail.isspace() else "") for segment, mark in marks.items()
            ).rstrip()
        return self._substitute_segments(unit.children[self.seg_source], marks)

    def _format_segment(self, slot: SegmentSlot, target: Element | None) -> str:
        if slot.pieces is not None:
            content = self.format_content(slot, slot.pieces)
        elif slot.target_element is not None and _has_own_mark(slot, target):
            content = self.serialiser.serialise_content(slot.target_element)
        else:
            content = self.format_content(slot, slot.old_pieces)
        if slot.wrapper:
            name, attributes = slot.wrapper
            return format_element(qualify_name(slot.source_element, name), attributes, content)
        return content

    def _format_marker(self, slot: SegmentSlot, target: Element | None) -> str:
        content = self._format_segment(slot, target)
        name, start = self.serialiser.format_start_tag(slot.source_element)
        return f"{start}>{content}</{name}>" if content else f"{start}/>"

    def _substitute_segments(self, parent: Element, marks: Mapping[Element, str]) -> str:
        """Return the content of `parent` with each segment replaced by its markup in `marks`."""
        content = escape_text(parent.text or "")
        for child in parent:
            if child in marks:
                content += marks[child]
            elif len(child):
                name, start = self.serialiser.format_start_tag(child)
                content += f"{start}>{self._substitute_segments(child, marks)}</{name}>"
            else:
                content += self.copy_tag(child)
            content += escape_text(child.tail or "")
        return content

    def copy_tag(self, element: Element) -> str:
        """Serialise the source tag `element` for use in the target."""
        return self.serialiser.serialise_element(element, {"rid": None} if element in self._orphan_end_tags else None)

    def write_state(self, unit: Unit) -> Attributes:
        """Patch the state into `unit`, and return the attributes to set on its target."""
        # All segments share one state, so use that of the least advanced segment.
        slots = unit.slots
        if len(slots) > 1:
            slots = [slot for slot in slots if slot.source or slot.pieces] or slots
            slots = [min(slots, key=lambda slot: _PROGRESS_ORDER.index(slot.new_status))]
        slot = slots[0]
        status, target = slot.new_status, unit.children.get(self.target)
        old_state = None if target is None else target.get("state")
        attributes: dict[str, str | None] = {}
        if status is not slot.status or not old_state or _STATUSES.get(old_state, Status.DRAFT) is not status:
            attributes["state"] = STATES[status]
        if status is not Status.REVIEWED and unit.element.get("approved") == "yes":
            self.patch.set_attributes(unit.element, {"approved": "no"})
        elif status is Status.REVIEWED and unit.element.get("approved") == "no":
            self.patch.set_attributes(unit.element, {"approved": "yes"})
        if not self._has_qualifiers:
            return attributes
        provenance = slot.new_provenance
        if status is Status.REJECTED:
            if slot.status is not Status.REJECTED:
                attributes["state-qualifier"] = "x-rejected"
        elif provenance and len(unit.slots) == 1:
            attributes["state-qualifier"] = get_state_qualifier(provenance)
        elif slot.status is Status.REJECTED or any(s.new_provenance for s in unit.slots):
            attributes["state-qualifier"] = None
        return attributes

    def write_comments(self, unit: Unit, slot: SegmentSlot, target: Element) -> None:
        anchor = next(unit.element.iterchildren(self.note, reversed=True), target)
        for note in slot.change.comments if slot.change else ():
            attributes = {"from": sanitise_xml_text(note.author) or None}
            name = qualify_name(unit.element, "note")
            self.patch.insert_after(anchor, format_element(name, attributes, escape_text(sanitise_xml_text(note.text))))


def _has_own_mark(slot: SegmentSlot, target: Element | None) -> bool:
    return slot.target_element not in (None, target, slot.source_element)


def _has_text(element: Element) -> bool:
    return bool(get_element_text(element).strip())


def _read_max_width(element: Element) -> int | None:
    """Return `maxwidth` if its unit is characters. The default unit is pixels."""
    return parse_positive_int(element.get("maxwidth")) if element.get("size-unit") == "char" else None


def get_state_qualifier(provenance: Provenance) -> str | None:
    if provenance.origin is Origin.TM:
        return "exact-match" if (provenance.match or 0) >= 100 else "fuzzy-match"
    return _ORIGIN_QUALIFIERS.get(provenance.origin)
