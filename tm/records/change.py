"""A change to a segment that is to be written to the store."""

from dataclasses import dataclass

from tm.records.event import Event
from tm.records.segment import Segment


@dataclass(frozen=True, slots=True)
class SegmentChange:
    before: Segment
    after: Segment
    events: tuple[Event, ...]  # To append to the log. Empty while recording is off.
    add_to_history: bool = False  # Keep `before` in the segment's history.
