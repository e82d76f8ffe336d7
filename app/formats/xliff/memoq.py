"""MQXLIFF, the bilingual file of memoQ."""

import re
import uuid
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import override

from app.formats.patch import Attributes, escape_text, format_element, qualify_name, to_prefixed_name
from app.formats.timestamps import format_utc_time, parse_timestamp
from app.formats.xliff.inline import Piece, Tag
from app.formats.xliff.units import Scope, SegmentSlot, State, Unit
from app.formats.xliff.values import (
    get_element_text,
    make_tm_provenance,
    parse_positive_int,
    parse_tag_name,
    sanitise_xml_text,
)
from app.formats.xliff.version1 import Xliff1
from tm.decoding import unescape_html
from tm.exchange.xml import Element
from tm.records.segment import NO_PROVENANCE, AlternativeTranslation, Note, NoteKind, Origin, Provenance, Status
from tm.records.tracking import Revision, TrackedRuns

NAMESPACE = "MQXliff"
_MQ = f"{{{NAMESPACE}}}"
_MT_PREFIX = "MT / "  # Starts the `source` of an inserted match that came from MT.
_DISPLAY_TEXT = re.compile(r'<mq:\S+ (?:displaytext|val)="([^"]*)"')

_STATUS_NAMES = {
    Status.UNTRANSLATED: "NotStarted",
    Status.DRAFT: "PartiallyEdited",
    Status.REJECTED: "Rejected",
    Status.TRANSLATED: "ManuallyConfirmed",
    Status.REVIEWED: "Reviewer1Confirmed",
}
_STATUSES = {name: status for status, name in _STATUS_NAMES.items()} | {
    "Confirmed": Status.TRANSLATED,
    "Proofread": Status.REVIEWED,
}
_PRETRANSLATED_STATUSES = {Origin.TM: "PreTranslated", Origin.MT: "MachineTranslated"}


class MemoQ(Xliff1):
    SEGMENTED = True
    TRACKS_CHANGES = True

    @override
    def is_translatable(self, element: Element, scope: Scope) -> bool:
        """Include locked rows: they are marked untranslatable, but memoQ can unlock them."""
        return _is_locked(element) or super().is_translatable(element, scope)

    @override
    def read_state(self, unit: Unit, slot: SegmentSlot) -> State:
        element, name = unit.element, unit.element.get(_MQ + "status")
        if name is None:
            status, _, provenance = super().read_state(unit, slot)
            return status, _is_locked(element), provenance
        match = unit.children.get(_MQ + "insertedmatch")
        provenance = _parse_provenance(match, element.get(_MQ + "percent"))
        if name == "MachineTranslated" and provenance.origin is not Origin.MT:
            provenance = Provenance(Origin.MT)
        return _STATUSES.get(name, Status.DRAFT), _is_locked(element), provenance

    @override
    def parse_tag(self, element: Element, name: str) -> Piece | None:
        tag = super().parse_tag(element, name)
        if isinstance(tag, Tag):
            if tag.data == "{}":  # A formatting tag with no native code.
                tag.data = ""
            elif match := _DISPLAY_TEXT.match(tag.data):
                tag.data = unescape_html(match[1])
                tag.label = parse_tag_name(tag.data)
        return tag

    @override
    def parse_annotation(self, element: Element, name: str) -> tuple[Note, ...] | None:
        if element.get("mtype") != "x-mq-tc":
            return super().parse_annotation(element, name)
        kind = NoteKind.DELETED if element.get(_MQ + "tctype") == "del" else NoteKind.INSERTED
        text = "".join([element.text or "", *(child.tail or "" for child in element)])
        return (Note(text, element.get(_MQ + "tcuser", ""), kind, time=parse_timestamp(element.get(_MQ + "tctime"))),)

    @override
    def format_change_marker(self, slot: SegmentSlot, content: str, revision: Revision, is_deletion: bool) -> str:
        values = {
            "tctype": "del" if is_deletion else "ins",
            "tcuser": sanitise_xml_text(revision.author),
            "tctime": None if revision.time is None else format_utc_time(revision.time),
        }
        attributes = {to_prefixed_name(slot.source_element, _MQ + name): value for name, value in values.items()}
        return format_element(qualify_name(slot.source_element, "mrk"), {"mtype": "x-mq-tc", **attributes}, content)

    @override
    def format_content(self, slot: SegmentSlot, pieces: Sequence[Piece]) -> str:
        """Omit deleted insertions, which neither accepting nor rejecting all changes keeps.

        No file from memoQ is known to nest markers, and a deletion alone would restore the text if it were rejected.
        """
        runs = tuple(run for run in slot.tracked_runs or () if not (run.insertion and run.deletion))
        return super().format_content(replace(slot, tracked_runs=runs) if slot.tracked_runs else slot, pieces)

    @override
    def write_unit(self, unit: Unit) -> None:
        for slot in unit.slots:
            if slot.change and slot.pieces is not None and slot.tracked_runs:
                comments = (*slot.change.comments, *_describe_deleted_insertions(slot.tracked_runs))
                slot.change = replace(slot.change, comments=comments)
        super().write_unit(unit)

    @override
    def read_notes(self, unit: Unit, slot: SegmentSlot) -> tuple[Note, ...]:
        comments = unit.children.get(_MQ + "comments")
        comment_notes = tuple(
            Note(get_element_text(comment), comment.get("creatoruser", ""), time=parse_timestamp(comment.get("time")))
            for comment in (() if comments is None else comments.iterchildren(_MQ + "comment"))
            if comment.get("deleted") != "true"
        )
        return super().read_notes(unit, slot) + comment_notes

    @override
    def read_proposals(self, unit: Unit, slot: SegmentSlot) -> tuple[AlternativeTranslation, ...]:
        return super().read_proposals(unit, slot) + tuple(self._iter_inserted_matches(unit, slot))

    def _iter_inserted_matches(self, unit: Unit, slot: SegmentSlot) -> Iterator[AlternativeTranslation]:
        match = unit.children.get(_MQ + "insertedmatch")
        if match is not None:
            provenance = _parse_provenance(match, match.get("matchrate"))
            source, target = match.find("{*}source"), match.find("{*}target")
            yield from self.build_proposal(slot, source, target, provenance)

    @override
    def read_max_length(self, unit: Unit) -> int | None:
        return parse_positive_int(unit.element.get(_MQ + "maxlengthchars")) or super().read_max_length(unit)

    @override
    def write_state(self, unit: Unit) -> Attributes:
        slot, element = unit.slots[0], unit.element
        if slot.change is None or len(unit.slots) > 1:
            return super().write_state(unit)
        change, provenance = slot.change, slot.new_provenance
        attributes: dict[str, str | None] = {}
        if change.status is Status.DRAFT and provenance and not change.edited:
            attributes[_MQ + "status"] = _PRETRANSLATED_STATUSES.get(provenance.origin, _STATUS_NAMES[change.status])
        elif change.status is not slot.status or (slot.pieces is not None and not change.status.is_confirmed):
            attributes[_MQ + "status"] = _STATUS_NAMES[change.status]
        if change.status is not slot.status:
            attributes[_MQ + "segmentproofread"] = None
        if change.locked != slot.locked:
            attributes[_MQ + "locked"] = "locked" if change.locked else None
            attributes["translate"] = "no" if change.locked else None
        if provenance:
            attributes[_MQ + "percent"] = str(provenance.match) if provenance.match else None
            self._write_match(unit, provenance)
        self.patch.set_attributes(element, attributes)
        return {}

    def _write_match(self, unit: Unit, provenance: Provenance) -> None:
        if (old_match := unit.children.get(_MQ + "insertedmatch")) is not None:
            self.patch.remove(old_match)
        if provenance.origin in _PRETRANSLATED_STATUSES:
            is_mt = provenance.origin is Origin.MT
            attributes = {
                "matchtype": "1" if is_mt else "0",
                "source": (_MT_PREFIX if is_mt else "") + sanitise_xml_text(provenance.system),
                "matchrate": str(provenance.match or 0),
            }
            name = to_prefixed_name(unit.element, _MQ + "insertedmatch")
            self.patch.append(unit.element, format_element(name, attributes))

    @override
    def write_comments(self, unit: Unit, slot: SegmentSlot, target: Element) -> None:
        content = ""
        for note in slot.change.comments if slot.change else ():
            attributes = {
                "id": str(uuid.uuid4()),
                "creatoruser": sanitise_xml_text(note.author),
                "time": format_utc_time(note.time),
                "deleted": "false",
                "category": "0",
                "appliesto": "Row",
                "origin": "User",
            }
            name = to_prefixed_name(unit.element, _MQ + "comment")
            content += format_element(name, attributes, escape_text(sanitise_xml_text(note.text)))
        if (comments := unit.children.get(_MQ + "comments")) is not None:
            self.patch.append(comments, content)
        else:
            name = to_prefixed_name(unit.element, _MQ + "comments")
            self.patch.append(unit.element, format_element(name, {}, content))


def _describe_deleted_insertions(runs: TrackedRuns) -> Iterator[Note]:
    for run in runs:
        if run.insertion and run.deletion:
            author = run.insertion.author or "another author"
            text = f"Deleted “{run.text.plain or run.text}”, which {author} had inserted."
            yield Note(text, run.deletion.author, time=run.deletion.time)


def _is_locked(unit: Element) -> bool:
    return unit.get(_MQ + "locked") in ("locked", "true")


def _parse_provenance(match: Element | None, rate: str | None) -> Provenance:
    system = "" if match is None else match.get("source", "")
    if system.startswith(_MT_PREFIX):
        return Provenance(Origin.MT, None, system.removeprefix(_MT_PREFIX))
    percent = parse_positive_int(rate)
    return make_tm_provenance(percent, system) if percent else NO_PROVENANCE
