"""The log as Translog-II and TPR-DB sessions: one participant, one text and a continuous clock."""

import re
from bisect import bisect_right
from dataclasses import dataclass, field
from itertools import chain, count
from operator import itemgetter

from app.recording.replay import Replay
from app.research.log.event_classes import is_edit
from app.research.log.model import Log, LoggedSegment
from app.research.log.session_names import SESSION_SUFFIX
from app.research.measures.segment_activity import get_participant_and_task, measure_activities
from app.research.measures.visits import parse_provenance
from app.research.sessions.merges import NO_MERGE_CONTEXT, MergeIndex
from tm.records.event import ChangeCause, Event, EventKind, Recording
from tm.records.project import Task
from tm.records.segment import NO_PROVENANCE, Origin, Provenance
from tm.text.edits import compute_edit
from tm.text.tagged import EMPTY, TaggedText

type _SessionKey = tuple[str, Task, str]  # A participant, a task and a document.

_EXPORTED_KINDS = frozenset(EventKind) - {EventKind.KEY_UP, EventKind.PAUSE, EventKind.RESUME}
BREAK = EventKind.PAUSE  # As a step: the clock was stopped for the `duration` in its detail.
MIXED_TASK = "TP"  # Some segments were translated from scratch, and others post-edited.


@dataclass(slots=True)
class SessionLine:
    """A segment in a session. Fills before its first edit are part of the initial text."""

    segment: LoggedSegment
    initial: TaggedText
    provenance: Provenance
    final: TaggedText
    edited: bool = False


@dataclass(slots=True)
class LogSession:
    participant: str
    task: Task
    started: int  # UTC, in milliseconds.
    masked: bool
    lines: dict[int, SessionLine]  # By segment id, in order.
    # Events on the session's clock, which stops between visits and away from the window.
    steps: list[Event] = field(default_factory=list)
    duration: int = 0
    text_number: int = 0
    task_code: str = ""  # As in `name`: the imported session's own, else `task_letter`.
    recording_ids: set[int] = field(default_factory=set)
    name: str = ""  # As the TPR-DB names files: P01_T1.
    # By recording id, the intervals in which the clock ran: start and end in the recording, start in the session.
    clock_spans: dict[int, list[tuple[int, int, int]]] = field(default_factory=dict)

    @property
    def task_letter(self) -> str:
        if self.task is Task.REVISE:
            return "R"
        if not any(line.provenance.origin is Origin.MT for line in self.lines.values()):
            return "T"
        return MIXED_TASK if any(line.edited and not line.initial for line in self.lines.values()) else "P"

    def get_task_code(self, line: SessionLine) -> str:
        """Return the task of `line`, which differs from the session's only if that is mixed."""
        if self.task_code != MIXED_TASK:
            return self.task_code
        return "P" if line.provenance.origin is Origin.MT else "T"

    def convert_time(self, recording_id: int, time: float) -> float | None:
        """Return the session's time at the recording's `time`, or None if the session's clock was stopped."""
        spans = self.clock_spans.get(recording_id, [])
        if not (index := bisect_right(spans, time, key=itemgetter(0))):
            return None
        start, end, session_start = spans[index - 1]
        return session_start + time - start if time <= end else None

    def advance_clock(self, event: Event, elapsed: int) -> None:
        """Run the clock for the `elapsed` milliseconds that end at `event`."""
        spans = self.clock_spans.setdefault(event.recording_id, [])
        start, session_start = event.time - elapsed, self.duration
        if spans and spans[-1][1] == start:
            start, _, session_start = spans.pop()
        spans.append((start, event.time, session_start))
        self.duration += elapsed

    def add_step(self, segment_id: int, event: Event) -> None:
        """Append `event` as a step of `segment_id`, at the current time."""
        self.steps.append(tuple.__new__(Event, (event.kind, self.duration, segment_id, *event[3:])))

    def apply_change(self, segment_id: int, event: Event, result: TaggedText | None = None) -> None:
        """`result` is the new target, if `event` is known to apply to the current one."""
        line = self.lines[segment_id]
        if result is None or event.offset is None:
            start = min(event.offset or 0, len(line.final))
            removed = line.final[start : start + len(event.removed)] if event.removed else EMPTY
            event = event._replace(offset=start, removed=removed)
            result = event.edit.apply(line.final)
        line.final, line.edited = result, True
        self.add_step(segment_id, event)

    def sync_target(self, segment_id: int, text: TaggedText, provenance: Provenance) -> None:
        """Set the target to `text` after it was changed outside the session's visits."""
        line = self.lines[segment_id]
        if not line.edited:
            line.initial, line.final, line.provenance = text, text, provenance
        elif line.final is not text and line.final != text:
            edit = compute_edit(line.final, text)
            update = Event(EventKind.CHANGE, 0, segment_id, None, edit.offset, None, edit.removed, edit.inserted)
            self.apply_change(segment_id, update._replace(cause=ChangeCause.UPDATE))


def build_sessions(log: Log) -> list[LogSession]:
    """Return one session for each participant, task and document."""
    builder = _SessionBuilder(log)
    for event in log.events(_EXPORTED_KINDS):
        builder.add_event(event)
    builder.finish_sessions()
    numbers = {name: number for number, name in enumerate(builder.documents, 1)}
    used_names: set[str] = set()
    for (_, _, document), session in builder.sessions.items():
        match = SESSION_SUFFIX.fullmatch(builder.documents[document][0].session_suffix)
        text_number = match["text_number"] if match else str(numbers[document])
        session.text_number = int(text_number)
        session.task_code = (match and match["task_code"]) or session.task_letter
        session.name = _choose_session_name(session.participant, f"_{session.task_code}{text_number}", used_names)
        used_names.add(session.name)
    return list(builder.sessions.values())


def _choose_session_name(participant: str, suffix: str, used_names: set[str]) -> str:
    """Return an unused name that starts with P and digits, which CRITT's entropy script requires.

    In any other code, each letter becomes its two-digit position in the alphabet: X01 gives P2401.
    """
    code = re.sub(r"[^A-Z0-9]", "", participant.upper())[:40]
    if not re.fullmatch(r"P[0-9]+", code):
        code = "P" + (re.sub(r"[A-Z]", lambda match: f"{ord(match[0]) - ord('A') + 1:02}", code) or "00")
    names = chain([code + suffix], (f"{code}{number:02}{suffix}" for number in count(2)))
    return next(name for name in names if name not in used_names)


class _SessionBuilder:
    def __init__(self, log: Log) -> None:
        self._log, self._replay = log, Replay()
        self._merges = MergeIndex(log, self._replay.targets)
        self.sessions: dict[_SessionKey, LogSession] = {}
        self.documents: dict[str, list[LoggedSegment]] = {}
        for segment in log.segments.values():
            if log.live_successors[segment.id] is segment:
                self.documents.setdefault(segment.document, []).append(segment)
        self._keys: dict[tuple[int, str], _SessionKey] = {}  # By recording id and document.
        self._provenances: dict[int, Provenance] = {}
        # The time of each session's last event, in UTC. The latest in the log comes last.
        self._last_times: dict[_SessionKey, int] = {}
        self._unfocused_ids: set[int] = set()  # Recording ids.

    def add_event(self, event: Event) -> None:
        segment_id, kind, recording = event.segment_id, event.kind, event.recording_id
        if segment_id is not None:
            before = self._replay.targets.get(segment_id, EMPTY)
            provenance = self._provenances.get(segment_id, NO_PROVENANCE)
            self._replay.apply_event(event)
            if is_fill := kind is EventKind.CHANGE and not is_edit(event):
                self._provenances[segment_id] = parse_provenance(event.detail)
            if event.visit is not None or kind is EventKind.FIXATION:
                self._add_step(segment_id, event, is_fill, before, provenance)
        if kind is EventKind.FOCUS_OUT:
            self._unfocused_ids.add(recording)
        elif kind in (EventKind.FOCUS_IN, EventKind.KEY_DOWN):
            self._unfocused_ids.discard(recording)

    def _add_step(
        self, segment_id: int, event: Event, is_fill: bool, before: TaggedText, provenance: Provenance
    ) -> None:
        """`before` and `provenance` are the segment's before `event`."""
        successor, kind = self._log.live_successors[segment_id], event.kind
        session, context = self._advance_clock(event, successor), NO_MERGE_CONTEXT
        if successor.id != segment_id:
            context = self._merges.build_context(segment_id)
            event = context.shift_event(event)
        if kind is not EventKind.CHANGE:
            if kind is EventKind.VISIT_START:
                session.sync_target(successor.id, context.embed_text(event.inserted), provenance)
            session.add_step(successor.id, event)
        elif is_fill and not session.lines[successor.id].edited:
            text = context.embed_text(self._replay.targets[segment_id])
            session.sync_target(successor.id, text, self._provenances[segment_id])
        elif context is NO_MERGE_CONTEXT and segment_id not in self._replay.errors:
            session.sync_target(successor.id, before, provenance)
            session.apply_change(successor.id, event, self._replay.targets[segment_id])
        else:
            session.sync_target(successor.id, context.embed_text(before), provenance)
            session.apply_change(successor.id, event)

    def finish_sessions(self) -> None:
        """Sync a document's last session to the stored targets, and others to their final texts."""
        self._log.adopt_replay(self._replay)
        last = {key[2]: key for key in self._last_times}
        finals = {}
        if len(last) < len(self.sessions):
            finals = {(w.participant, w.task, w.segment.id): w.final for w in measure_activities(self._log)}
        for key, session in self.sessions.items():
            for segment_id, line in session.lines.items():
                if last[key[2]] == key:
                    session.sync_target(
                        segment_id, line.segment.target, self._provenances.get(segment_id, NO_PROVENANCE)
                    )
                else:
                    session.sync_target(segment_id, finals.get((*key[:2], segment_id), line.final), line.provenance)

    def _advance_clock(self, event: Event, successor: LoggedSegment) -> LogSession:
        recording = self._log.recordings[event.recording_id]
        if (key := self._keys.get((recording.id, successor.document))) is None:
            key = self._keys[recording.id, successor.document] = self._join_session(
                recording, successor.document, event
            )
        now = recording.started + event.time
        session, elapsed = self.sessions[key], now - self._last_times.pop(key, now)
        self._last_times[key] = now
        if elapsed > 0 and (event.kind is EventKind.VISIT_START or recording.id in self._unfocused_ids):
            session.steps.append(Event(BREAK, session.duration, detail={"duration": elapsed}))
        elif elapsed > 0:
            session.advance_clock(event, elapsed)
        return session

    def _join_session(self, recording: Recording, document: str, event: Event) -> _SessionKey:
        """Add `recording` to its session of `document`, which starts at `event` if it is new."""
        key = (*get_participant_and_task(recording), document)
        if key not in self.sessions:
            lines = {}
            for segment in self.documents[document]:
                text = self._replay.targets.get(segment.id, EMPTY)
                provenance = self._provenances.get(segment.id, NO_PROVENANCE)
                lines[segment.id] = SessionLine(segment, text, provenance, text)
            masked = bool(recording.settings.get("masked"))
            self.sessions[key] = LogSession(*key[:2], recording.started + event.time, masked, lines)
        self.sessions[key].recording_ids.add(recording.id)
        return key
