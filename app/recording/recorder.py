"""Converts the actions of an editing session into events and changes."""

import uuid
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from typing import Any

from app.recording.clock import Clock, EventTime
from app.recording.tracking import load_tracking_author, track_edits
from tm.limits import check_target_length
from tm.records.event import NO_FLAGS, ChangeCause, Event, EventFlag, EventKind, Recording
from tm.records.project import ProjectSettings, UserSettings
from tm.records.segment import Segment
from tm.store.database import Connection
from tm.store.settings import load_settings
from tm.text.tagged import EMPTY, TaggedText
lazy from tm.records.change import SegmentChange
lazy from tm.text.edits import Edit

# These causes give a target a new starting text, whose provenance is logged.
FILL_CAUSES = frozenset(
    {ChangeCause.TM, ChangeCause.MT, ChangeCause.FILE, ChangeCause.SOURCE, ChangeCause.PROPAGATION, ChangeCause.PSEUDO}
)


class Recorder:
    """Adds time, segment and visit to events. The caller stores the returned records."""

    def __init__(
        self, project_id: int, tool: str, settings: ProjectSettings, participant: str, clock: Clock | None = None
    ) -> None:
        self.clock = clock or Clock()
        metadata = {
            "task": settings.task, "mt_threshold": settings.mt_threshold,
            "minimum_match": settings.minimum_match, "prefill": settings.prefill,
            "repair": settings.repair, "fragments": settings.fragments,
            "adapted_mt": settings.adapted_mt, "prediction": settings.prediction,
            "clock_resolution_ms": self.clock.input_clock.resolution_ms,
        }  # fmt: skip
        self.recording = Recording(0, str(uuid.uuid4()), project_id, participant, self.clock.started, tool, metadata)
        self.enabled = settings.recording
        self.paused = False
        self.tracking_author = ""  # The author of new tracked changes; empty while tracking is off.
        self.segment_id: int | None = None  # The segment being visited.
        self.read_only = False  # The visited segment is read-only, so the visit is not recorded.
        self._focus_lost = False  # The last recorded focus event was FOCUS_OUT.
        self._visit_count = 0
        self._input_time: EventTime | None = None

    @staticmethod
    def for_project(connection: Connection, project_id: int, tool: str) -> Recorder:
        settings = load_settings(connection, ProjectSettings, project_id)
        participant = load_settings(connection, UserSettings).participant
        recorder = Recorder(project_id, tool, settings, participant)
        recorder.tracking_author = load_tracking_author(connection, project_id)
        return recorder

    @property
    def active(self) -> bool:
        return self.enabled and not self.paused

    @property
    def event_time(self) -> EventTime:
        return self._input_time or self.clock.now()

    @property
    def time_if_active(self) -> int | None:
        return self.event_time.time if self.active else None

    def use_input_timestamp(self, timestamp: int) -> AbstractContextManager[None]:
        """Give all events in the block the `timestamp` of the input event that causes them."""
        return self.use_time(self._input_time or self.clock.convert_timestamp(timestamp))

    @contextmanager
    def use_time(self, event_time: EventTime) -> Iterator[None]:
        outer, self._input_time = self._input_time, event_time
        try:
            yield
        finally:
            self._input_time = outer

    def record_event(
        self,
        kind: EventKind,
        *,
        offset: int | None = None,
        anchor: int | None = None,
        inserted: TaggedText = EMPTY,
        key: str = "",
        flags: EventFlag = NO_FLAGS,
        detail: Mapping[str, Any] | None = None,
    ) -> list[Event]:
        """Return a list with the event in the current visit, or an empty list if not recording."""
        # A recorded FOCUS_OUT needs its FOCUS_IN, or later visits would count as time away.
        restores_focus = kind is EventKind.FOCUS_IN and self._focus_lost
        if not self.active or (self.read_only and not restores_focus):
            return []
        if kind in (EventKind.FOCUS_OUT, EventKind.FOCUS_IN):
            self._focus_lost = kind is EventKind.FOCUS_OUT
        base = self._build_event(kind, None if self.read_only else self.segment_id, flags)
        return [base._replace(offset=offset, anchor=anchor, inserted=inserted, key=key, detail=detail)]

    def record_visit(self, segment_id: int | None) -> list[Event]:
        """End the current visit, if any, and start one in `segment_id` unless it is None."""
        end_events = self.record_event(EventKind.VISIT_END) if self.segment_id is not None else []
        self.segment_id = segment_id
        if segment_id is None or self.read_only or not self.active:
            return end_events
        self._visit_count += 1
        return end_events + self.record_event(EventKind.VISIT_START)

    def set_paused(self, paused: bool) -> list[Event]:
        """Pausing ends the visit, and resuming starts another. Return the resulting events."""
        if paused == self.paused:
            return []
        segment_id = self.segment_id
        events = self.record_visit(None) + self.record_event(EventKind.PAUSE)
        self.paused = paused
        return events + self.record_event(EventKind.RESUME) + self.record_visit(segment_id)

    def record_change(
        self,
        before: Segment,
        after: Segment,
        cause: ChangeCause | None = None,
        edits: Sequence[Edit] = (),
        remember: bool = False,
        detail: Mapping[str, Any] | None = None,
    ) -> SegmentChange:
        """Return the change from `before` to `after`: `edits` in order, or one full replacement."""
        # Undo may bring back a longer text from a format-1 store.
        if cause is not ChangeCause.UNDO:
            check_target_length(len(after.target), len(before.target))
        after = replace(track_edits(before, after, cause, edits, self.tracking_author), touched=True)
        if not self.active:
            return SegmentChange(before, after, (), remember)
        is_partial = bool(edits)  # A match or MT inserted at the caret is not a fill.
        if not edits and (before.target != after.target or (cause in FILL_CAUSES and after.target)):
            edits = [Edit(0, before.target, after.target)]
        has_new_provenance = (cause in FILL_CAUSES and not is_partial) or (
            before.provenance != after.provenance and cause in (ChangeCause.UNDO, ChangeCause.REDO, ChangeCause.RESTORE)
        )
        detail = detail or (after.provenance.detail if has_new_provenance else None)
        events = [
            self._build_event(EventKind.CHANGE, before.id)._replace(
                offset=e.offset, removed=e.removed, inserted=e.inserted, cause=cause, detail=detail
            )
            for e in edits
        ]
        if (before.status, before.locked) != (after.status, after.locked):
            state = {"status": after.status.value, "locked": after.locked}
            events.append(self._build_event(EventKind.STATUS, before.id)._replace(detail=state))
        return SegmentChange(before, after, tuple(events), remember)

    def _build_event(self, kind: EventKind, segment_id: int | None, flags: EventFlag = NO_FLAGS) -> Event:
        time, has_timestamp, lag = self.event_time
        visit = self._visit_count if segment_id is not None and segment_id == self.segment_id else None
        flags = flags | EventFlag.STAMPED if has_timestamp else flags
        return Event(kind, time, segment_id, visit, flags=flags, lag=lag)
