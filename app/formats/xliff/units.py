"""The in-memory state of an XLIFF file's units and segments during reading and writing."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from app.formats.base import Translation
from app.formats.patch import Attributes
from app.formats.xliff.inline import Piece, Tag, TagNumbering
from app.formats.xliff.values import get_element_text
from tm.exchange.xml import Element
from tm.records.segment import NO_PROVENANCE, Note, Origin, Provenance, Side, Status
from tm.records.tracking import Revision, TrackedRuns
from tm.text.languages import LanguagePair
from tm.text.tagged import EMPTY, CodeKind, TaggedText

# (status, locked, provenance) as declared by the file. The status is None if undeclared.
type State = tuple[Status | None, bool, Provenance]


@dataclass(slots=True)
class Scope:
    """What a unit inherits from its file and groups."""

    file: Element
    languages: LanguagePair
    translatable: bool = True
    splittable: bool = True
    max_length: int | None = None
    notes: tuple[Note, ...] = ()


@dataclass(frozen=True, slots=True)
class Deletion:
    """The content of a tracked deletion, at `offset` in the remaining text."""

    offset: int
    pieces: Sequence[Piece]
    revision: Revision
    insertion: Revision | None  # Set if the deleted text is itself a tracked insertion.


@dataclass(slots=True)
class Annotations:
    """The comments and tracked changes in one source or target."""

    side: Side
    notes: list[Note] = field(default_factory=list)
    # Indexes into `notes`, by marker id.
    open_ranges: dict[str, range] = field(default_factory=dict)
    opening: str = ""  # Comment marker tags, wrapped around a new target to preserve them.
    closing: str = ""
    insertions: list[tuple[int, int, Revision]] = field(default_factory=list)  # With their start and end.
    deletions: list[Deletion] = field(default_factory=list)
    open_insertion: Revision | None = None  # The insertion whose content is being parsed.
    # Each marker by its revision and whether it is a deletion.
    markers: dict[tuple[Revision, bool], Element] = field(default_factory=dict)


@dataclass(slots=True)
class SegmentSlot:
    """One segment's elements and, after `load_slot`, their parsed values."""

    key: str
    source_element: Element
    target_element: Element | None
    state_element: Element | None = None  # Stores the segment's state, if any.
    source: TaggedText = EMPTY
    target: TaggedText = EMPTY
    status: Status = Status.UNTRANSLATED
    locked: bool = False
    provenance: Provenance = NO_PROVENANCE
    numbering: TagNumbering | None = None
    old_pieces: Sequence[Piece] = ()
    notes: tuple[Note, ...] = ()
    marks: Annotations | None = None  # The target's annotations.
    tracked_runs: TrackedRuns = ()  # The file's, until `assign_changes` sets those of a new target.
    change: Translation | None = None
    pieces: list[Piece] | None = None  # The new target, if its text or its tracked changes differ.
    known_tags: dict[tuple[CodeKind, str], Tag] | None = None  # The unit's tags by kind and markup.
    wrapper: tuple[str, Attributes] | None = None  # A new element to wrap the target in.

    @property
    def new_status(self) -> Status:
        return self.change.status if self.change else self.status

    @property
    def new_provenance(self) -> Provenance | None:
        """The provenance to write, or None if the file's existing one is still valid."""
        if self.change is None or self.change.provenance == self.provenance:
            return None
        if self.pieces is None and self.change.provenance.origin in (Origin.NONE, Origin.FILE):
            return None
        return self.change.provenance


@dataclass(slots=True)
class Unit:
    element: Element
    scope: Scope
    slots: list[SegmentSlot]
    children: dict[str, Element]  # Keyed by lxml tag name.
    splittable: bool = False
    _separator_length: int | None = None

    @property
    def separator_length(self) -> int:
        """The number of target characters outside the segments, such as spaces between them."""
        if self._separator_length is None:
            self._separator_length = self._count_separator_characters()
        return self._separator_length

    def _count_separator_characters(self) -> int:
        # XLIFF 1.2: the text around the segment markers. A new target copies the source's.
        markers = [slot.target_element for slot in self.slots if slot.target_element is not None]
        markers = markers or [slot.source_element for slot in self.slots]
        for container in markers[0].iterancestors("{*}target", "{*}seg-source"):
            return len(get_element_text(container)) - sum(len(get_element_text(marker)) for marker in markers)
        # XLIFF 2: each <ignorable> has a source, followed by an optional target.
        return sum(
            len(get_element_text(side))
            for ignorable in self.element.iterchildren("{*}ignorable")
            for side in list(ignorable.iterchildren("{*}source", "{*}target"))[-1:]
        )
