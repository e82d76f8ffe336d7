"""A session's insertions and deletions, as the rows of the TPR-DB's keystroke table."""

from dataclasses import dataclass

from app.research.log.event_classes import MANUAL_CAUSES
from app.research.sessions.model import LogSession
from app.research.sessions.offsets import CompositionTracker, OffsetMapper, flatten_text
from tm.records.event import ChangeCause, EventKind

# These changes happen while the participant is elsewhere, so they end no pause.
_PASSIVE_CAUSES = frozenset(
    {ChangeCause.PROPAGATION, ChangeCause.FILE, ChangeCause.RESEGMENT, ChangeCause.PSEUDO, ChangeCause.UPDATE}
)


@dataclass(slots=True)
class Keystroke:
    """One insertion or deletion. A replacement is a deletion followed by an insertion."""

    time: int
    type: str  # Mins and Mdel are manual; Ains and Adel are automatic.
    segment: int  # The 1-based number in the session.
    strokes: int  # The characters, or an input method's key presses; 0 if automatic.
    text: str = ""
    token: int = 0  # The id of the final target token, or 0 if the segment has none.
    offset: int = 0  # Within the segment.
    cursor: int = 0  # Within the whole target, which has one line per segment.
    duration: int = 0  # Of an input method's composition, which starts at `time`.
    step_index: int = 0  # Into `LogSession.steps`.
    is_action: bool = True  # The participant caused it, if only by a command.

    @property
    def is_manual(self) -> bool:
        return self.type[0] == "M"

    @property
    def is_deletion(self) -> bool:
        return self.type[1] == "d"

    @property
    def end(self) -> int:
        return self.time + self.duration


def list_keystrokes(session: LogSession) -> list[Keystroke]:
    """Return the keystrokes of `session` in order, without their tokens."""
    numbers = {segment_id: number for number, segment_id in enumerate(session.lines, 1)}
    offsets, composition = OffsetMapper(session.lines), CompositionTracker()
    rows: list[Keystroke] = []
    for index, step in enumerate(session.steps):
        composed = composition.track_step(step)
        if step.kind is not EventKind.CHANGE or step.segment_id is None:
            continue
        is_manual, cursor = step.cause in MANUAL_CAUSES, offsets.map_step(step)
        time = composed.start if composed else step.time
        for kind, tagged_text in (("del", step.removed), ("ins", step.inserted)):
            if tagged_text.parts:
                text = flatten_text(tagged_text)
                row = Keystroke(
                    time, ("M" if is_manual else "A") + kind, numbers[step.segment_id], len(text) * is_manual, text,
                    0, step.offset or 0, cursor, 0, index, step.cause not in _PASSIVE_CAUSES,
                )  # fmt: skip
                rows.append(row)
        if composed:
            rows[-1].strokes, rows[-1].duration = composed.strokes, step.time - time
    # The TPR-DB identifies a character by its time, so each reserves a millisecond, counting backwards.
    for index in reversed(range(len(rows) - 1)):
        row, next_row = rows[index], rows[index + 1]
        if row.time > (latest_time := next_row.time - len(next_row.text)):
            row.time = max(latest_time, 0)
    return rows
