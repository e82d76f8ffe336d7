"""MXLIFF, the bilingual format of Phrase TMS (formerly Memsource). Tags are stored as text."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import override

from app.formats.base import UnwritableTargetError
from app.formats.patch import Attributes, escape_text, format_element, to_prefixed_name
from app.formats.xliff.document import XliffDocument
from app.formats.xliff.inline import CLOSE, OPEN, STANDALONE, Piece, Tag, filter_tags
from app.formats.xliff.units import Annotations, Scope, SegmentSlot, State, Unit
from app.formats.xliff.values import get_element_text, make_tm_provenance, parse_positive_int, parse_tag_name
from app.formats.xliff.version1 import Xliff1
from app.formats.xliff.version2 import Xliff2
from tm.exchange.xml import Element
from tm.records.segment import NO_PROVENANCE, Note, Origin, Provenance, Side, Status

NAMESPACE = "http://www.memsource.com/mxlf/2.0"
_M = f"{{{NAMESPACE}}}"
_TAG = re.compile(r"(\{(?:\d+|[biu_^]{1,5})>|<(?:\d+|[biu_^]{1,5})\}|\{(?:\d+|j)\})")
_FORMATTING = {"b": "bold", "i": "italic", "u": "underline", "_": "subscript", "^": "superscript"}
_ORIGIN_NAMES = {Origin.TM: "tm", Origin.MT: "mt"}


class _TextTagMixin(XliffDocument):
    @override
    def parse_content(self, element: Element, side: Side) -> tuple[list[Piece], Annotations | None]:
        pieces, marks = super().parse_content(element, side)
        if not any(isinstance(piece, str) and _TAG.search(piece) for piece in pieces):
            return pieces, marks
        unit = next(element.iterancestors(self.ns + self.UNIT))
        tag_data = {
            mark.get("id"): mark.findtext(_M + "content") or ""
            for name in ("tunit-target-metadata", "tunit-metadata")
            for mark in unit.iterfind(f"{_M}{name}/{_M}mark")
        }
        return [*_split_text_tags(piece, element, tag_data) for piece in pieces], marks

    @override
    def check_text(self, text: str) -> None:
        super().check_text(text)
        if match := _TAG.search(text):
            raise UnwritableTargetError(f"Phrase would take the typed text {match[0]} for a tag")

    @override
    def write_unit(self, unit: Unit) -> None:
        super().write_unit(unit)  # type: ignore[safe-super]  # A version's class follows this one.
        metadata = unit.children.get(_M + "tunit-metadata")
        has_tags = any(filter_tags(slot.pieces or ()) for slot in unit.slots)
        if has_tags and metadata is not None and _M + "tunit-target-metadata" not in unit.children:
            name = to_prefixed_name(metadata, _M + "tunit-target-metadata")
            self.patch.insert_after(metadata, format_element(name, {}, self.serialiser.serialise_content(metadata)))


class Phrase(_TextTagMixin, Xliff1):
    SEGMENTED = True

    @property
    def _workflow_step(self) -> int:
        """The workflow step for which the file was exported."""
        return parse_positive_int(self.root.get(_M + "level")) or 1

    @override
    def read_state(self, unit: Unit, slot: SegmentSlot) -> State:
        get = unit.element.get
        confirmed = get(_M + "confirmed")
        if confirmed is None:
            return super().read_state(unit, slot)
        step = self._workflow_step if confirmed == "true" else parse_positive_int(confirmed) or 0
        status = Status.REVIEWED if step > 1 else Status.TRANSLATED if step else None
        provenance = NO_PROVENANCE
        if get(_M + "trans-origin") == "mt":
            provenance = Provenance(Origin.MT)
        elif get(_M + "trans-origin") == "tm":
            provenance = make_tm_provenance(self.parse_percent(get(_M + "score", "")))
        return status, get(_M + "locked") == "true", provenance

    @override
    def parse_percent(self, quality: str) -> int | None:
        """Scores are fractions, up to 1.01 for a context match, but some files give percentages."""
        if not re.fullmatch(r"\d{1,3}(\.\d+)?", quality):
            return None
        score = float(quality)
        return int(score if score > 1.02 else score * 100 + 1e-6) or None

    @override
    def read_notes(self, unit: Unit, slot: SegmentSlot) -> tuple[Note, ...]:
        comments = unit.element.iterchildren(_M + "comment")
        comment_notes = tuple(Note(text) for comment in comments if (text := get_element_text(comment).strip()))
        return super().read_notes(unit, slot) + comment_notes

    @override
    def read_max_length(self, unit: Unit) -> int | None:
        group = unit.element.getparent()
        if group is None or group.tag != self.ns + "group":
            return super().read_max_length(unit)
        units = group.iterchildren(self.ns + self.UNIT)
        if next(units) is unit.element and next(units, None) is None:
            path = f"{self.ns}context-group/{self.ns}context[@context-type='x-max-len']"
            return parse_positive_int(group.findtext(path)) or super().read_max_length(unit)
        return super().read_max_length(unit)

    @override
    def write_state(self, unit: Unit) -> Attributes:
        slot = unit.slots[0]
        if slot.change is None or len(unit.slots) > 1 or not unit.element.get(_M + "confirmed"):
            return super().write_state(unit)
        change, attributes = slot.change, {}
        if change.status is not slot.status or slot.pieces is not None:
            attributes["confirmed"] = str(self._workflow_step if change.status.is_confirmed else 0)
        if slot.pieces is not None and unit.element.get(_M + "level-edited"):
            attributes["level-edited"] = "true"
        if change.locked != slot.locked:
            attributes["locked"] = "true" if change.locked else "false"
        if provenance := slot.new_provenance:
            attributes["trans-origin"] = _ORIGIN_NAMES.get(provenance.origin, "null")
            attributes["score"] = attributes["gross-score"] = str((provenance.match or 0) / 100)
            self.patch.set_attributes(unit.element, {_M + "trans-origin-detail": None})
        self.patch.set_attributes(unit.element, {_M + name: value for name, value in attributes.items()})
        return {}


class ConvertedPhrase(_TextTagMixin, Xliff2):
    """A Phrase file converted to XLIFF 2 by another tool, with tags still stored as text."""

    @override
    def read_state(self, unit: Unit, slot: SegmentSlot) -> State:
        status, _, provenance = super().read_state(unit, slot)
        return status, unit.element.get(_M + "locked") == "true", provenance

    @override
    def build_group_scope(self, scope: Scope, group: Element) -> Scope:
        return replace(super().build_group_scope(scope, group), splittable=False)


def _split_text_tags(piece: Piece, element: Element, tag_data: dict[str | None, str]) -> Iterator[Piece]:
    if not isinstance(piece, str):
        yield piece
        return
    for index, part in enumerate(_TAG.split(piece)):
        if index % 2:
            name = part[1:-1]
            kind = CLOSE if part[0] == "<" else OPEN if part[-1] == ">" else STANDALONE
            data = tag_data.get(name, "")
            label = " ".join(filter(None, map(_FORMATTING.get, name))) or parse_tag_name(data)
            yield Tag(kind, "phrase", "", escape_text(part), element, name, label, data)
        elif part:
            yield part
