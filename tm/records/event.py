"""The log: recordings and their events."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum, IntFlag
from typing import Any, NamedTuple

from tm.text.tagged import EMPTY, TaggedText
lazy from tm.text.edits import Edit


class EventKind(IntEnum):
    """The type of an event. The numbers are stored, so they must never change."""

    VISIT_START = 1  # `inserted` is a snapshot of the target.
    VISIT_END = 2
    KEY_DOWN = 3  # `key`, `flags`.
    KEY_UP = 4
    CHANGE = 5  # `offset`, `removed`, `inserted`, `cause`; a fill has its provenance in `detail`.
    PREEDIT = 6  # `inserted` is the input method's unfinished text at `offset`.
    CARET = 7  # `offset` is the caret, `anchor` the other end of the selection.
    CLICK = 8  # `offset`.
    SHOWN = 9  # `detail`: suggestions (each origin, match, system, target), best_match and any fragments.
    TAKEN = 10  # `detail`: origin, match, system, and rank in the list.
    LOOKUP = 11  # `inserted` is the query; `detail`: tool.
    STATUS = 12  # `detail`: status and locked.
    FOCUS_OUT = 13  # The window lost the focus.
    FOCUS_IN = 14
    PAUSE = 15  # The user paused the recording.
    RESUME = 16
    GAP = 17  # The target changed unrecorded; `inserted` is the new target.
    OFFERED = 18  # `inserted` is a completion shown at `offset`; `detail`: origin.
    FIXATION = 19  # From another tool's log. `offset`; `detail`: side, duration, x, y.


class ChangeCause(IntEnum):
    """Why a target changed. The numbers are stored, so they never change."""

    TYPING = 1
    DELETE = 2
    PASTE = 3
    UNDO = 4
    INPUT_METHOD = 5
    TM = 6
    MT = 7
    COMPLETION = 8
    PROPAGATION = 9
    REPLACE = 10
    FILE = 11  # The target imported from the file.
    REDO = 12
    CUT = 13
    DROP = 14
    TAG = 15  # A tag command.
    SOURCE = 16  # Copy source.
    TERM = 17
    SPELLING = 18
    RESTORE = 19  # From the segment's history.
    RESEGMENT = 20  # Split, merge, or a new version of the source.
    PSEUDO = 21
    UPDATE = 22  # From a colleague's or reviewer's file.
    CASE = 23
    FRAGMENT = 24  # A fragment match, inserted at the caret.
    AUTOCORRECT = 25
    REJECT_CHANGE = 26  # A tracked change was rejected.


class EventFlag(IntFlag):
    SHIFT = 1
    CONTROL = 2
    ALT = 4
    META = 8
    REPEAT = 16  # The key is being held down.
    STAMPED = 32  # `time` is the input event's timestamp, not the time it was handled.


NO_FLAGS = EventFlag(0)

# The names in exported logs, in the order of the members. They must never change.
KIND_NAMES = dict(zip(EventKind, (
    "visit_start", "visit_end", "key_down", "key_up", "change", "preedit", "caret", "click", "shown", "taken", "lookup",
    "status", "focus_out", "focus_in", "pause", "resume", "gap", "offered", "fixation",
), strict=True))  # fmt: skip
CAUSE_NAMES = dict(zip(ChangeCause, (
    "typing", "delete", "paste", "undo", "input_method", "tm", "mt", "completion", "propagation", "replace", "file",
    "redo", "cut", "drop", "tag", "source", "term", "spelling", "restore", "resegment", "pseudo", "update", "case",
    "fragment", "autocorrect", "reject_change",
), strict=True))  # fmt: skip
FLAG_NAMES = dict(zip(EventFlag, ("shift", "control", "alt", "meta", "repeat", "stamped"), strict=True))
KINDS_BY_NAME = {name: kind for kind, name in KIND_NAMES.items()}
CAUSES_BY_NAME = {name: cause for cause, name in CAUSE_NAMES.items()}


class Event(NamedTuple):
    """One row of the log. A named tuple, because a million of them are read at a time."""

    kind: EventKind
    time: int  # Milliseconds since the recording started, on a monotonic scale.
    segment_id: int | None = None
    visit: int | None = None  # Counted from 1 in each recording. A change may belong to none.
    offset: int | None = None
    anchor: int | None = None
    removed: TaggedText = EMPTY
    inserted: TaggedText = EMPTY
    cause: ChangeCause | None = None
    key: str = ""  # The character that the key types, else its name: "Backspace", "Left".
    flags: EventFlag = NO_FLAGS
    lag: int = 0  # Milliseconds from the input timestamp until the event was handled.
    detail: Mapping[str, Any] | None = None
    recording_id: int = 0  # Set by the store.
    sequence: int = 0  # Set by the store, from 1 in each recording.

    @property
    def edit(self) -> Edit:
        return Edit(self.offset or 0, self.removed, self.inserted)


@dataclass(frozen=True, slots=True)
class Recording:
    """One session of one user, or one run of a command."""

    id: int
    uuid: str
    project_id: int
    participant: str
    started: int  # The UTC anchor of its events' times, in milliseconds since the epoch.
    tool: str  # "window", "import", "pretranslate", or the other tool whose log it was.
    settings: Mapping[str, Any]  # The active thresholds, prefill mode and task.
