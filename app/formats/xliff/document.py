"""The base class of the XLIFF dialects: locating units, loading their segments and formatting targets."""

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from functools import partial
from typing import ClassVar, override

from app.formats.patch import ElementSerialiser, XmlPatch
from app.formats.shards import IndivisibleFileError
from app.formats.xliff.content import ContentParser
from app.formats.xliff.inline import Piece, TagNumbering, serialise_piece
from app.formats.xliff.partition import Part, Partition
from app.formats.xliff.tracked_changes import format_tracked_content, read_tracked_runs
from app.formats.xliff.units import Scope, SegmentSlot, State, Unit
from app.formats.xliff.values import FROM_FILE, get_element_text
from tm.errors import InputError
from tm.exchange.xml import Element, get_local_name
from tm.records.project import ReadOptions
from tm.records.segment import (
    NO_PROVENANCE,
    NO_REMARKS,
    AlternativeTranslation,
    Note,
    Provenance,
    Remarks,
    Side,
    Status,
)
from tm.records.tracking import Revision
from tm.text.tagged import EMPTY, TaggedText

type ScopedNode = tuple[Element, Scope]
type Definition = tuple[str, str]  # The name of a list outside the units, and the markup of a new item for it.


class XliffDocument(ContentParser):
    """A parsed XLIFF file. Subclasses locate its segments and interpret its attributes."""

    UNIT: ClassVar[str]
    CONTAINERS: ClassVar[frozenset[str]]
    TRACKS_CHANGES: ClassVar[bool] = False  # True if the dialect implements `format_change_marker`.

    def __init__(self, data: bytes, options: ReadOptions, in_parts: bool) -> None:
        """With `in_parts`, any method may raise IndivisibleFileError, except those that read one unit."""
        self.options, self.data = options, data
        self.partition = Partition(data, in_parts)
        self.root = self.partition.root  # It lacks the units that are in parts.
        if get_local_name(self.root) != "xliff":
            raise InputError(
                f"it is not XLIFF, since its root element is <{get_local_name(self.root)}>", self.root.sourceline
            )
        self.ns = str(self.root.tag).removesuffix("xliff")
        self.serialiser = ElementSerialiser(self.root)
        self.errors: dict[str, str] = {}
        self.part: Part | None = None  # The one that contains the current unit.
        self.patch = self.partition.patch  # For the current unit.
        self._absent_markers: set[bytes] = set()  # Each `file` may ask, and a search reads all of `data`.
        self.has_subflows = self._contains_subflows(self.root)  # False only if the current unit has none.

    @abstractmethod
    def build_file_scope(self, file: Element) -> Scope: ...

    @abstractmethod
    def build_group_scope(self, scope: Scope, group: Element) -> Scope: ...

    @abstractmethod
    def parse_unit(self, element: Element, scope: Scope, key: str) -> Unit | None:
        """Return the unit with its slots, or None if it has nothing to translate."""

    @abstractmethod
    def read_state(self, unit: Unit, slot: SegmentSlot) -> State: ...

    @abstractmethod
    def read_notes(self, unit: Unit, slot: SegmentSlot) -> tuple[Note, ...]: ...

    @abstractmethod
    def read_file_notes(self, file: Element) -> tuple[Note, ...]: ...

    @abstractmethod
    def read_proposals(self, unit: Unit, slot: SegmentSlot) -> tuple[AlternativeTranslation, ...]: ...

    @abstractmethod
    def read_max_length(self, unit: Unit) -> int | None: ...

    def format_change_marker(self, slot: SegmentSlot, content: str, revision: Revision, is_deletion: bool) -> str:
        """Return `content` inside a new tracked-change marker."""
        raise NotImplementedError

    def check_text(self, text: str) -> None:
        """Raise `UnwritableTargetError` if `text` would not survive a round trip."""

    @abstractmethod
    def write_unit(self, unit: Unit) -> None: ...

    @abstractmethod
    def locate_language_attribute(self, file: Element) -> tuple[Element, str]:
        """Return the element and attribute that declare the target language of `file`."""

    def take_definitions(self) -> list[Definition]:
        """Return and forget the new definitions that the written units refer to."""
        return []

    def write_definitions(self, definitions: Sequence[Definition]) -> None:
        """Write the results of `take_definitions`, after all units are written."""

    def require_whole_tree_if(self, marker: bytes) -> None:
        """Call this before searching `root` for units or content whose markup contains `marker`."""
        if self.partition.has_parts and marker not in self._absent_markers and marker in self.data:
            raise IndivisibleFileError
        self._absent_markers.add(marker)

    @override
    def get_line(self, element: Element) -> int | None:
        line = element.sourceline
        return line + self.part.line_offset if line and self.part else line

    def list_files(self) -> list[Element]:
        return list(self.root.iterchildren(self.ns + "file"))

    def list_units(self, parent: Element, scope: Scope, other_nodes: list[ScopedNode]) -> list[ScopedNode]:
        """Return the units below `parent`, and add its comments and processing instructions to `other_nodes`."""
        unit_tag, units = self.ns + self.UNIT, []
        for child in parent:
            if child.tag == unit_tag:
                units.append((child, scope))
            elif (name := get_local_name(child)) in self.CONTAINERS:
                units += self.list_units(child, self.build_group_scope(scope, child), other_nodes)
            elif not name:
                other_nodes.append((child, scope))
        return units

    def enter_part(self, part: Part, scope: Scope) -> list[ScopedNode]:
        """Parse `part`, make it the current one, and return its units."""
        root, container = part.parse_data()
        self.part, self.patch = part, XmlPatch(part.data, root)
        self.has_subflows = self._contains_subflows(container)
        self.serialiser.content_overrides.clear()
        return self.list_units(container, scope, [])

    def _contains_subflows(self, element: Element) -> bool:
        return self.options.reader_version > 1 and next(element.iter("{*}sub"), None) is not None

    def load_slot(self, unit: Unit, slot: SegmentSlot) -> None:
        pieces, marks = self.parse_content(slot.source_element, Side.SOURCE)
        if marks:
            slot.notes += tuple(marks.notes)
        if len(pieces) == 1 and isinstance(pieces[0], str):
            slot.source = TaggedText((pieces[0],))
        else:
            slot.numbering = TagNumbering(pieces)
            slot.source = slot.numbering.source
        status, slot.locked, provenance = self.read_state(unit, slot)
        if slot.target_element is not None:
            slot.old_pieces, slot.marks = self.parse_content(slot.target_element, Side.TARGET)
            if slot.marks:
                slot.notes += tuple(slot.marks.notes)
            slot.target = self.to_tagged_text(slot, slot.old_pieces)
            if slot.marks and slot.marks.markers:
                slot.numbering = slot.numbering or TagNumbering(())
                slot.tracked_runs = read_tracked_runs(slot.target, slot.marks, slot.numbering)
        if status is None or status is Status.UNTRANSLATED:
            if slot.old_pieces and is_indentation(slot.old_pieces) and slot.source.plain.strip():
                slot.target, slot.tracked_runs = EMPTY, ()
            has_draft = slot.target.parts and slot.target != slot.source
            status = Status.DRAFT if has_draft else Status.UNTRANSLATED
        elif not slot.target.parts and (slot.target_element is None or not status.is_confirmed):
            status = Status.UNTRANSLATED
        slot.status = status
        if slot.target.parts:
            slot.provenance = FROM_FILE if provenance is NO_PROVENANCE else provenance

    def read_target(self, slot: SegmentSlot) -> TaggedText:
        """Return the target of an unloaded `slot`, with its codes numbered independently of the source's."""
        pieces = () if slot.target_element is None else self.parse_content(slot.target_element, Side.TARGET)[0]
        if len(pieces) == 1 and isinstance(pieces[0], str):
            return TaggedText((pieces[0],))
        return TagNumbering(pieces).source

    def to_tagged_text(self, slot: SegmentSlot, pieces: Sequence[Piece]) -> TaggedText:
        if not pieces:
            return EMPTY
        if len(pieces) == 1 and isinstance(pieces[0], str):
            return TaggedText((pieces[0],))
        slot.numbering = slot.numbering or TagNumbering(())
        return slot.numbering.number_target(pieces)

    def read_remarks(self, unit: Unit, slot: SegmentSlot) -> Remarks:
        notes = unit.scope.notes + self.read_notes(unit, slot) + slot.notes
        proposals = self.read_proposals(unit, slot)
        if limit := self.read_max_length(unit):
            return Remarks(notes, proposals, limit, unit.separator_length)
        return Remarks(notes, proposals) if notes or proposals else NO_REMARKS

    def build_proposal(
        self, slot: SegmentSlot, source: Element | None, target: Element | None, provenance: Provenance
    ) -> Iterator[AlternativeTranslation]:
        """Yield a proposal that uses the segment's codes, or nothing if `target` is blank."""
        if target is None or not get_element_text(target).strip():
            return
        target_text = self.to_tagged_text(slot, self.parse_content(target, Side.TARGET)[0])
        source_text = slot.source
        if source is not None:
            source_text = self.to_tagged_text(slot, self.parse_content(source, Side.SOURCE)[0])
        yield AlternativeTranslation(source_text, target_text.copy_codes_from(slot.source), provenance)

    def format_content(self, slot: SegmentSlot, pieces: Sequence[Piece]) -> str:
        if slot.tracked_runs:
            format_marker = partial(self._format_tracked_markup, slot)
            content = format_tracked_content(
                slot.tracked_runs, pieces, slot.known_tags or {}, slot.numbering, self.format_piece, format_marker
            )
        elif len(pieces) == 1 and isinstance(pieces[0], str):
            content = self.format_text(slot, pieces[0])
        else:
            content = "".join([self.format_piece(piece) for piece in pieces])
        return slot.marks.opening + content + slot.marks.closing if slot.marks else content

    def _format_tracked_markup(self, slot: SegmentSlot, content: str, revision: Revision, is_deletion: bool) -> str:
        """Wrap `content` in the file's own marker for `revision`, or else in a new one."""
        mark = slot.marks.markers.get((revision, is_deletion)) if slot.marks else None
        if mark is None:
            return self.format_change_marker(slot, content, revision, is_deletion)
        name, start = self.serialiser.format_start_tag(mark)
        return f"{start}>{content}</{name}>"

    def format_text(self, slot: SegmentSlot, text: str) -> str:
        return self.patch.format_text(slot.source_element, text)

    def format_piece(self, piece: Piece) -> str:
        return serialise_piece(piece)


def is_indentation(pieces: Sequence[object]) -> bool:
    """Return True if `pieces` is only a pretty-printer's line break and indentation."""
    text = pieces[0] if len(pieces) == 1 else None
    return isinstance(text, str) and text[0] == "\n" and not text.strip(" \t\n")
