"""SDLXLIFF, the bilingual file of Trados Studio."""

import uuid
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import count
from typing import override

from app.formats.patch import Attributes, escape_text, format_element, qualify_name
from app.formats.timestamps import parse_timestamp, to_local_time_or_now
from app.formats.xliff.document import Definition
from app.formats.xliff.inline import Piece, Tag
from app.formats.xliff.units import Scope, SegmentSlot, State, Unit
from app.formats.xliff.values import get_element_text, make_tm_provenance, parse_positive_int, sanitise_xml_text
from app.formats.xliff.version1 import Xliff1
from tm.exchange.xml import Element
from tm.records.project import ReadOptions
from tm.records.segment import NO_PROVENANCE, Note, NoteKind, Origin, Provenance, Status
from tm.records.tracking import Revision

NAMESPACE = "http://sdl.com/FileTypes/SdlXliff/1.0"
_SDL = f"{{{NAMESPACE}}}"
_LOCKED_UNIT = "lockTU_"  # Id prefix of a unit that contains a segment's locked text.

_CONFIRMATIONS = {
    Status.DRAFT: "Draft",
    Status.REJECTED: "RejectedTranslation",
    Status.TRANSLATED: "Translated",
    Status.REVIEWED: "ApprovedTranslation",
}
STATUSES = {name: status for status, name in _CONFIRMATIONS.items()} | {
    "RejectedSignOff": Status.REJECTED,
    "ApprovedSignOff": Status.REVIEWED,
}
_ORIGIN_NAMES = {
    Origin.TM: "tm",
    Origin.MT: "mt",
    Origin.SOURCE: "source",
    Origin.PROPAGATED: "auto-propagated",
    Origin.TYPED: "interactive",
}
ORIGINS = {name: origin for origin, name in _ORIGIN_NAMES.items()} | {
    "document-match": Origin.TM,
    "auto-aligned": Origin.TM,
    "nmt": Origin.MT,
    "amt": Origin.MT,
    "automatic-translation": Origin.MT,
}
_ORIGIN_ATTRIBUTES = ("origin", "origin-system", "percent", "struct-match", "text-match")
_REVISION_KINDS = {"added": NoteKind.INSERTED, "deleted": NoteKind.DELETED}
_REVISION_DATE = "%m/%d/%Y %H:%M:%S"  # Local time, month first in every locale.
_DEFINITION_LISTS = ("rep-defs", "cmt-defs", "rev-defs")  # The children of `doc-info`, in order.


class Trados(Xliff1):
    SEGMENTED = True
    TRACKS_CHANGES = True

    def __init__(self, data: bytes, options: ReadOptions, in_parts: bool) -> None:
        super().__init__(data, options, in_parts)
        self.require_whole_tree_if(_LOCKED_UNIT.encode())
        self._prefix = next((p for p, uri in self.root.nsmap.items() if uri == NAMESPACE), None)
        self._info = self.root.find(_SDL + "doc-info")
        self._definitions: dict[str | None, Element] = {}
        self._comments: dict[str | None, Element] = {}
        self._revisions: dict[str | None, Element] = {}
        if self._info is not None:
            self._comments = {e.get("id"): e for e in self._info.iter(_SDL + "cmt-def")}
            self._revisions = {e.get("id"): e for e in self._info.iter(_SDL + "rev-def")}
        self._new_comments: defaultdict[str, str] = defaultdict(str)
        self._new_revision_ids: dict[tuple[Revision, bool], str] = {}
        self._referenced_ids: set[str] = set()
        self._lock_numbers = count(1)

    @override
    def build_file_scope(self, file: Element) -> Scope:
        tags = file.iterfind(f"{self.ns}header/{_SDL}tag-defs/{_SDL}tag")
        self._definitions = {tag.get("id"): tag for tag in tags}
        return super().build_file_scope(file)

    @override
    def parse_unit(self, element: Element, scope: Scope, key: str) -> Unit | None:
        unit = super().parse_unit(element, scope, key)
        if unit is not None and (definitions := unit.children.get(_SDL + "seg-defs")) is not None:
            segments = {segment.get("id"): segment for segment in definitions[:]}
            for slot in unit.slots:
                slot.state_element = segments.get(_get_segment_id(slot))
        return unit

    @override
    def read_state(self, unit: Unit, slot: SegmentSlot) -> State:
        segment = slot.state_element
        if segment is None:
            return super().read_state(unit, slot)
        status = STATUSES.get(segment.get("conf", ""))
        return status, segment.get("locked") in ("true", "1"), _parse_provenance(segment)

    @override
    def describe_tag(self, element: Element, name: str) -> tuple[str, str]:
        if (locked_unit := self._find_locked_unit(element)) is not None:
            return "locked", locked_unit.xpath("string(*[1])")
        definition = self._definitions.get(element.get("id"))
        if definition is None or not len(definition):
            return super().describe_tag(element, name)
        return definition[0].get("name", ""), definition[0].text or ""

    @override
    def parse_tag(self, element: Element, name: str) -> Piece | None:
        tag = super().parse_tag(element, name)
        if isinstance(tag, Tag) and self._find_locked_unit(element) is not None:
            tag.native = f"locked {tag.data}"  # Each reference has its own id and unit.
        return tag

    @cached_property
    def _locked_units(self) -> dict[str, Element]:
        units = self.root.iter(self.ns + self.UNIT)
        return {name: u for u in units if (name := u.get("id", "")).startswith(_LOCKED_UNIT)}

    @cached_property
    def _placeholder_ids(self) -> set[str | None]:
        return {placeholder.get("id") for placeholder in self.root.iter(self.ns + "x")}

    def _find_locked_unit(self, element: Element) -> Element | None:
        name = element.get("xid")
        return self._locked_units.get(name) if name and name.startswith(_LOCKED_UNIT) else None

    @override
    def parse_annotation(self, element: Element, name: str) -> tuple[Note, ...] | None:
        kind = element.get("mtype", "")
        if not kind.startswith("x-sdl-"):
            return super().parse_annotation(element, name)
        if kind == "x-sdl-comment":
            return self._read_comments(element.get(_SDL + "cid"))
        change = _REVISION_KINDS.get(kind.rpartition("-")[2])
        if change is None:
            return ()
        revision = self._revisions.get(element.get(_SDL + "revid"))
        if revision is None:
            return (Note(get_element_text(element), kind=change),)
        date = revision.get("date")
        time = parse_timestamp(date, _REVISION_DATE) or parse_timestamp(date)
        return (Note(get_element_text(element), revision.get("author", ""), change, time=time),)

    @override
    def read_revision(self, mark: Element, note: Note) -> Revision:
        return Revision(note.author, note.time, mark.get(_SDL + "revid", ""))

    @override
    def format_change_marker(self, slot: SegmentSlot, content: str, revision: Revision, is_deletion: bool) -> str:
        revision_id = self._new_revision_ids.setdefault((revision, is_deletion), str(uuid.uuid4()))
        marker_type = "x-sdl-deleted" if is_deletion else "x-sdl-added"
        attributes = {"mtype": marker_type, self._qualify_name("revid"): revision_id}
        return format_element(qualify_name(slot.source_element, "mrk"), attributes, content)

    def _read_comments(self, comment_id: str | None) -> tuple[Note, ...]:
        definition = self._comments.get(comment_id)
        comments = () if definition is None else definition.iter(_SDL + "Comment")
        return tuple(
            Note(get_element_text(comment), comment.get("user", ""), time=parse_timestamp(comment.get("date")))
            for comment in comments
        )

    @override
    def read_notes(self, unit: Unit, slot: SegmentSlot) -> tuple[Note, ...]:
        reference = unit.children.get(_SDL + "cmt")
        comment_notes = () if reference is None else self._read_comments(reference.get("id"))
        return super().read_notes(unit, slot) + comment_notes

    @override
    def read_file_notes(self, file: Element) -> tuple[Note, ...]:
        references = file.iterfind(f"{self.ns}header/{_SDL}cmt")
        comment_notes = tuple(*self._read_comments(ref.get("id")) for ref in references)
        return super().read_file_notes(file) + comment_notes

    @override
    def format_piece(self, piece: Piece) -> str:
        if isinstance(piece, str) or not piece.native:
            return super().format_piece(piece)
        return self.copy_tag(piece.element)

    @override
    def copy_tag(self, element: Element) -> str:
        """Serialise `element`. A new reference to locked text gets its own copy of the unit."""
        locked_unit = self._find_locked_unit(element)
        if locked_unit is None:
            return super().copy_tag(element)
        name = element.get("xid", "")
        in_target = next(element.iterancestors(self.target), None) is not None
        if in_target and name not in self._referenced_ids:
            self._referenced_ids.add(name)
            return super().copy_tag(element)
        name = f"{_LOCKED_UNIT}{uuid.uuid4()}"
        names = (f"locked{number}" for number in self._lock_numbers)
        new_id = next(candidate for candidate in names if candidate not in self._placeholder_ids)
        self.patch.insert_after(locked_unit, self.serialiser.serialise_element(locked_unit, {"id": name}))
        return self.serialiser.serialise_element(element, {"id": new_id, "xid": name})

    @override
    def write_unit(self, unit: Unit) -> None:
        for slot in unit.slots:
            if slot.change and slot.change.comments and _get_segment_id(slot):
                self._mark_comments(slot, slot.change.comments)
        super().write_unit(unit)

    def _mark_comments(self, slot: SegmentSlot, comments: tuple[Note, ...]) -> None:
        name = str(uuid.uuid4())
        for note in comments:
            date = to_local_time_or_now(note.time).isoformat()
            metadata = {"severity": "Low", "user": sanitise_xml_text(note.author), "date": date, "version": "1.0"}
            self._new_comments[name] += format_element("Comment", metadata, escape_text(sanitise_xml_text(note.text)))
        attributes = {"mtype": "x-sdl-comment", self._qualify_name("cid"): name}
        slot.wrapper = ("mrk", attributes)

    @override
    def write_comments(self, unit: Unit, slot: SegmentSlot, target: Element) -> None:
        if slot.wrapper is None:
            super().write_comments(unit, slot, target)

    @property
    def _list_namespace(self) -> Attributes:
        return {"xmlns": NAMESPACE if self._info is not None and self._info.prefix else None}

    @override
    def take_definitions(self) -> list[Definition]:
        namespace = self._list_namespace
        comments = [
            ("cmt-defs", format_element("cmt-def", {**namespace, "id": name}, format_element("Comments", {}, comments)))
            for name, comments in self._new_comments.items()
        ]
        revisions = [
            ("rev-defs", format_element("rev-def", {**namespace, "id": name, **_build_revision_attributes(*key)}))
            for key, name in self._new_revision_ids.items()
        ]
        self._new_comments.clear()
        self._new_revision_ids.clear()
        return comments + revisions

    @override
    def write_definitions(self, definitions: Sequence[Definition]) -> None:
        lists = {
            name: content
            for name in _DEFINITION_LISTS
            if (content := "".join(markup for list_name, markup in definitions if list_name == name))
        }
        if self._info is not None:
            for name, content in lists.items():
                self._add_definitions(self._info, name, content, self._list_namespace)
        elif lists:
            content = "".join(format_element(name, {}, content) for name, content in lists.items())
            self.partition.patch.prepend(self.root, format_element("doc-info", {"xmlns": NAMESPACE}, content))

    def _add_definitions(self, info: Element, name: str, content: str, namespace: Attributes) -> None:
        """Append `content` to the list `name` of `info`, which is created if necessary."""
        earlier_tags = [_SDL + other for other in _DEFINITION_LISTS[: _DEFINITION_LISTS.index(name)]]
        if (definitions := info.find(_SDL + name)) is not None:
            self.partition.patch.append(definitions, content)
        elif (previous := next(info.iterchildren(*earlier_tags, reversed=True), None)) is not None:
            self.partition.patch.insert_after(previous, format_element(name, namespace, content))
        else:
            self.partition.patch.prepend(info, format_element(name, namespace, content))

    @override
    def write_state(self, unit: Unit) -> Attributes:
        if not unit.slots[0].source_element.get("mid"):
            return super().write_state(unit)
        new_definitions = ""
        for slot in unit.slots:
            if slot.change is None:
                continue
            attributes, previous_origin = self._build_origin(slot)
            if slot.change.status is not slot.status or slot.state_element is None:
                attributes["conf"] = _CONFIRMATIONS.get(slot.change.status)
            if slot.change.locked != slot.locked:
                attributes["locked"] = "true" if slot.change.locked else None
            if slot.state_element is None:
                new_definitions += format_element(
                    self._qualify_name("seg"), {"id": _get_segment_id(slot), **attributes}, previous_origin
                )
                continue
            self.patch.set_attributes(slot.state_element, attributes)
            if previous_origin:
                self.patch.prepend(slot.state_element, previous_origin)
                if (previous := slot.state_element.find(_SDL + "prev-origin")) is not None:
                    self.patch.remove(previous)
        if new_definitions and (definitions := unit.children.get(_SDL + "seg-defs")) is not None:
            self.patch.append(definitions, new_definitions)
        elif new_definitions:
            self.patch.append(unit.element, format_element(self._qualify_name("seg-defs"), {}, new_definitions))
        # Trados ignores the XLIFF `read_state`, but an existing one must be kept up to date.
        target = unit.children.get(self.target)
        return super().write_state(unit) if target is not None and target.get("state") else {}

    def _build_origin(self, slot: SegmentSlot) -> tuple[dict[str, str | None], str]:
        """Return the segment's new origin attributes and its `prev-origin` history markup."""
        definition, provenance = slot.state_element, slot.new_provenance
        if provenance is None and slot.pieces is None:
            return {}, ""
        history: list[dict[str, str | None]] = []
        if definition is not None and definition.get("origin"):
            history.append({name: definition.get(name) for name in _ORIGIN_ATTRIBUTES})
        if provenance and provenance.origin in _ORIGIN_NAMES:
            history.append(_build_origin_attributes(provenance))
        is_edited = provenance is None or (slot.change is not None and slot.change.edited)
        if is_edited or provenance is None or provenance.origin not in _ORIGIN_NAMES:
            # Trados keeps the percentage of a match that has been edited.
            percent = history[-1]["percent"] if history and is_edited else None
            history.append({"origin": "interactive", "percent": percent})
        if len(history) > 1 and history[-2]["origin"] == history[-1]["origin"] == "interactive":
            del history[-2]
        previous_origin = ""
        if len(history) > 1:
            previous = None if definition is None else definition.find(_SDL + "prev-origin")
            previous_origin = "" if previous is None else self.serialiser.serialise_element(previous)
            for attributes in history[:-1]:
                previous_origin = format_element(self._qualify_name("prev-origin"), attributes, previous_origin)
        return dict.fromkeys(_ORIGIN_ATTRIBUTES) | history[-1], previous_origin

    def _qualify_name(self, name: str) -> str:
        return f"{self._prefix}:{name}" if self._prefix else name


def _build_revision_attributes(revision: Revision, is_deletion: bool) -> Attributes:
    return {
        "type": "Delete" if is_deletion else None,
        "author": sanitise_xml_text(revision.author),
        "date": None if revision.time is None else to_local_time_or_now(revision.time).strftime(_REVISION_DATE),
    }


def _get_segment_id(slot: SegmentSlot) -> str:
    """Return the segment id from `mid`, which escapes the space in a split id such as `4 a`."""
    return slot.source_element.get("mid", "").replace("_x0020_", " ")


def _parse_provenance(segment: Element) -> Provenance:
    origin = ORIGINS.get(segment.get("origin", ""))
    if origin is Origin.TYPED:
        previous = segment.find(_SDL + "prev-origin")
        initial = NO_PROVENANCE if previous is None else _parse_provenance(previous)
        if initial.origin in (Origin.TM, Origin.MT, Origin.PROPAGATED):
            return initial
    if origin is None:
        return NO_PROVENANCE
    system = segment.get("origin-system", "")
    if origin is not Origin.TM:
        return Provenance(origin, None, system)
    percent = parse_positive_int(segment.get("percent"))
    in_context = percent == 100 and segment.get("text-match") == "SourceAndTarget"
    return make_tm_provenance(101 if in_context else percent, system)


def _build_origin_attributes(provenance: Provenance) -> dict[str, str | None]:
    match = provenance.match
    return {
        "origin": _ORIGIN_NAMES[provenance.origin],
        "origin-system": sanitise_xml_text(provenance.system) or None,
        "percent": str(min(match, 100)) if match else None,
        "text-match": "SourceAndTarget" if match == 101 else None,
    }
