"""Rebuilding targets from the log, and checking that it gives the stored text."""

from collections.abc import Iterable
from dataclasses import dataclass

from tm.records.event import Event, EventKind
from tm.store.database import Connection
from tm.store.log import count_missing_events, iter_project_events
from tm.store.segments import get_segments, get_unlogged_ids, iter_project_segments, load_successors
from tm.text.tagged import EMPTY, TaggedText

TEXT_KINDS = (EventKind.CHANGE, EventKind.GAP, EventKind.VISIT_START)


class Replay:
    """The targets after the events applied so far."""

    def __init__(self, events: Iterable[Event] = ()) -> None:
        self.targets: dict[int, TaggedText] = {}
        self.gaps: set[int] = set()
        self.errors: dict[int, str] = {}  # The first error of each segment, by id.
        for event in events:
            self.apply_event(event)

    def apply_event(self, event: Event) -> None:
        kind, segment_id = event.kind, event.segment_id
        if segment_id is None or kind not in TEXT_KINDS:
            return
        text = self.targets.get(segment_id, EMPTY)
        if kind is EventKind.CHANGE:
            offset, removed = event.offset or 0, event.removed
            if not text.contains_at(offset, removed):
                self.errors.setdefault(segment_id, f"change {event.sequence} does not fit the text")
            self.targets[segment_id] = text.splice(offset, len(removed) if removed.parts else 0, event.inserted)
            return
        if kind is EventKind.GAP:
            self.gaps.add(segment_id)
        elif text != event.inserted:
            self.errors.setdefault(segment_id, f"snapshot {event.sequence} differs from the replayed text")
        self.targets[segment_id] = event.inserted


@dataclass(frozen=True, slots=True)
class ReplayResult:
    segment_id: int
    number: int | None  # None for a retired segment.
    error: str  # Empty if it replays.
    gap: bool  # It changed while nothing was being recorded.


@dataclass(frozen=True, slots=True)
class Verification:
    segment_count: int
    results: tuple[ReplayResult, ...]  # Only segments with an error or a gap.
    lost_events: dict[str, int]  # By recording UUID.

    @property
    def errors(self) -> list[str]:
        """One message per error. Gaps are not errors."""
        return [f"recording {uuid} has lost {count} events" for uuid, count in self.lost_events.items()] + [
            f"segment {r.number or f'with id {r.segment_id} (retired)'}: {r.error}" for r in self.results if r.error
        ]


def verify_replay(connection: Connection, project_id: int) -> Verification:
    """Replay every segment, retired ones too, and compare it with its stored target."""
    replay = Replay(iter_project_events(connection, project_id, TEXT_KINDS))
    unlogged_segment_ids = get_unlogged_ids(connection, project_id)
    live = list(iter_project_segments(connection, project_id))
    retired = get_segments(connection, load_successors(connection, project_id))
    results = []
    for number, segment in [*enumerate(live, 1), *((None, s) for s in retired)]:
        error = replay.errors.get(segment.id, "")
        if segment.id not in unlogged_segment_ids and replay.targets.get(segment.id, EMPTY) != segment.target:
            error = error or "its changes do not give the stored target"
        gap = segment.id in unlogged_segment_ids or segment.id in replay.gaps
        if error or gap:
            results.append(ReplayResult(segment.id, number, error, gap))
    return Verification(len(live), tuple(results), count_missing_events(connection, project_id))
