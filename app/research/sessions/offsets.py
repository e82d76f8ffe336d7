"""A document as one string with a segment on each line, as Translog-II and the TPR-DB have it."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from app.research.sessions.model import BREAK, SessionLine
from tm.exchange.xml import FORBIDDEN_CHARACTERS
from tm.records.event import ChangeCause, Event, EventKind
from tm.text.tagged import TaggedText

_COMPOSITION_ENDS = (EventKind.CHANGE, EventKind.PREEDIT, EventKind.VISIT_START, EventKind.CLICK, BREAK)
_BREAKS = re.compile("[\t\n\r\x85\u2028\u2029]")


def sanitise_text(text: str) -> str:
    """Replace line breaks, tabs and characters invalid in XML, preserving the length."""
    return text if text.isprintable() else FORBIDDEN_CHARACTERS.sub("\ufffd", _BREAKS.sub(" ", text))


def flatten_text(text: TaggedText) -> str:
    """Return `text` sanitised and with each tag as one U+FFFC, preserving offsets."""
    return sanitise_text(text.mask_codes())


class OffsetMapper:
    """Turns offsets in segments into offsets in the whole target, while it changes."""

    def __init__(self, lines: Mapping[int, SessionLine]) -> None:
        self._indexes = {segment_id: index for index, segment_id in enumerate(lines)}
        self._lengths = [len(line.initial) for line in lines.values()]
        self._index = self._start = 0

    def map_step(self, step: Event) -> int:
        index = self._indexes[step.segment_id or 0]
        if index != self._index:
            skipped_lengths = self._lengths[min(index, self._index) : max(index, self._index)]
            self._start += (sum(skipped_lengths) + len(skipped_lengths)) * (1 if index > self._index else -1)
            self._index = index
        offset = min(step.offset or 0, self._lengths[index])
        if step.kind is EventKind.CHANGE:
            self._lengths[index] += len(step.inserted) - len(step.removed)
        return self._start + offset


class Composition(NamedTuple):
    start: int
    strokes: int


class CompositionTracker:
    """Follows an input method from its first pre-edit to its commit."""

    def __init__(self) -> None:
        self.current: Composition | None = None

    def track_step(self, step: Event) -> Composition | None:
        """Return the composition that `step` commits, if any. The commit counts as a stroke."""
        previous = self.current
        if step.kind is EventKind.PREEDIT and step.inserted:
            self.current = Composition(previous.start, previous.strokes + 1) if previous else Composition(step.time, 2)
        elif previous and step.kind in _COMPOSITION_ENDS:
            self.current = None
        return previous if step.cause is ChangeCause.INPUT_METHOD and step.inserted else None
