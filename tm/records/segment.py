"""A segment of a project, and its metadata from the original file."""

from dataclasses import dataclass
from enum import StrEnum

from tm.records.tracking import TrackedRuns
from tm.text.languages import LanguagePair
from tm.text.tagged import EMPTY, TaggedText
from tm.value_class import value_class


class Status(StrEnum):
    UNTRANSLATED = "untranslated"
    DRAFT = "draft"
    REJECTED = "rejected"
    TRANSLATED = "translated"
    REVIEWED = "reviewed"

    @property
    def is_confirmed(self) -> bool:
        return self in (Status.TRANSLATED, Status.REVIEWED)


class Origin(StrEnum):
    """Where a target started from."""

    NONE = "none"
    TYPED = "typed"
    TM = "tm"
    MT = "mt"
    SOURCE = "source"
    PROPAGATED = "propagated"
    FILE = "file"  # Imported from the file, which does not state its origin.
    PSEUDO = "pseudo"
    ALIGNED = "aligned"  # Of memory units only: linked by an aligner, and not reviewed since.

    @property
    def unit_origin(self) -> Origin:
        """The origin of a memory unit whose segment has this origin."""
        return {Origin.TM: Origin.TM, Origin.PROPAGATED: Origin.TM, Origin.MT: Origin.MT}.get(self, Origin.TYPED)

    @property
    def is_automatic(self) -> bool:
        return self in (Origin.TM, Origin.MT, Origin.PROPAGATED, Origin.PSEUDO)


class Aid(StrEnum):
    """How a match or MT was changed before it became a starting point."""

    NONE = ""
    REPAIR = "repair"  # A fuzzy match with patches. Its score is that of the unrepaired match.
    ADAPTED = "adapted"  # MT that was guided by the attached memories.
    NUMBERS = "numbers"  # A match whose source differs only in its numbers, which were substituted.


@value_class
class Provenance:
    """A target's starting point. Editing the target does not change it."""

    origin: Origin = Origin.NONE
    match: int | None = None  # 0 to 101. MT never has one, whatever a file claims.
    system: str = ""  # The memory's or engine's name.
    aid: Aid = Aid.NONE

    @property
    def detail(self) -> dict[str, str | int | None]:
        """The fields as written to the log and to JSON output."""
        aid = {"aid": self.aid.value} if self.aid else {}
        return {"origin": self.origin.value, "match": self.match, "system": self.system, **aid}


class Side(StrEnum):
    SOURCE = "source"
    TARGET = "target"


class NoteKind(StrEnum):
    COMMENT = "comment"
    INSERTED = "inserted"  # A tracked insertion.
    DELETED = "deleted"  # A tracked deletion: its text is in the note, not in the segment.


@value_class
class Note:
    """A comment or tracked change: on a span if `side` is set, else on the whole segment."""

    text: str
    author: str = ""
    kind: NoteKind = NoteKind.COMMENT
    side: Side | None = None
    start: int = 0
    end: int = 0
    time: int | None = None  # When it was written, in seconds since the epoch, if known.


@dataclass(frozen=True, slots=True)
class AlternativeTranslation:
    """A candidate translation imported from the file, such as an XLIFF `alt-trans`."""

    source: TaggedText
    target: TaggedText
    provenance: Provenance


@dataclass(frozen=True, slots=True)
class PluralForm:
    """The form of a message that a segment translates. Segments of different forms are never repetitions."""

    name: str  # The CLDR category in the target language, where one fits.
    implies_count: bool = False  # It serves so few counts that its text may omit the count.
    singular: str = ""  # The source texts of the message, if known.
    plural: str = ""


@value_class
class Remarks:
    """The file's notes, alternative translations, length limit and plural form for a segment."""

    notes: tuple[Note, ...] = ()
    proposals: tuple[AlternativeTranslation, ...] = ()
    max_length: int | None = None  # In characters, for all targets of the XLIFF unit together.
    separator_length: int = 0  # The unit's characters outside its segments, if it has a limit.
    plural: PluralForm | None = None


NO_PROVENANCE = Provenance()
NO_REMARKS = Remarks()


@value_class
class Anchor:
    """The location of a segment in its original file."""

    key: str  # The format's name for the passage.
    position: int  # The passage's index in the document.
    offset: int = 0  # Where the segment starts in the passage's source.
    paragraph: str = ""  # Passages that share a non-empty value may be merged.
    lead: TaggedText = EMPTY  # Spaces and codes of the passage before the segment,
    trail: TaggedText = EMPTY  # and after it, which export puts back.
    absorbed: tuple[str, ...] = ()  # Keys of later passages merged into this segment.


@value_class
class Segment:
    id: int  # Permanent: never reused, and kept after the segment is retired.
    document_id: int
    anchor: Anchor
    languages: LanguagePair
    source: TaggedText
    target: TaggedText = EMPTY
    status: Status = Status.UNTRANSLATED
    locked: bool = False
    provenance: Provenance = NO_PROVENANCE
    words: int = 0
    imported: TaggedText = EMPTY  # The target imported from the file.
    remarks: Remarks = NO_REMARKS
    touched: bool = False  # Caesura has changed its target, status or lock.
    edited: bool = False  # The user has changed the target since it was last filled.
    user_selected: bool = False  # The target is a suggestion that the user selected and has not edited.
    read_only: bool = False  # The flag of its document, which is an imported log.
    # Empty once all are accepted. None if there never were any, or if the import did not record them.
    tracked_runs: TrackedRuns | None = None

    def list_file_notes(self) -> list[Note]:
        """Return the file's notes, except for tracked changes that `tracked_runs` represents."""
        has_runs = self.tracked_runs is not None
        notes = self.remarks.notes
        return [n for n in notes if not (has_runs and n.side is Side.TARGET and n.kind is not NoteKind.COMMENT)]

    @property
    def plural_form(self) -> str:
        """The name of its plural form; empty if it has none."""
        return self.remarks.plural.name if self.remarks.plural else ""

    @property
    def is_protected(self) -> bool:
        """Whether editing and filling must skip the segment: it is locked or read-only."""
        return self.locked or self.read_only

    @property
    def is_pseudo_translation(self) -> bool:
        return self.provenance.origin is Origin.PSEUDO and "⟦" in self.target.plain

    @property
    def is_empty(self) -> bool:
        """Whether it counts as empty: no target, or an untouched, unconfirmed source copy."""
        if not self.target.parts:
            return True
        is_intentional = self.touched or self.locked or self.edited or self.status.is_confirmed
        return not is_intentional and self.target.plain == self.source.plain and str(self.target) == str(self.source)


@dataclass(frozen=True, slots=True)
class TargetVersion:
    """An earlier target of a segment."""

    time: int | None  # Creation time in seconds since the epoch; None if it was imported.
    target: TaggedText
    status: Status
    provenance: Provenance


@dataclass(frozen=True, slots=True)
class Comment:
    """A comment made in Caesura."""

    segment_id: int
    time: int
    author: str
    text: str
    id: int = 0

    def to_note(self) -> Note:
        return Note(self.text, self.author, time=self.time)
