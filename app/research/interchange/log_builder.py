"""Building a log from another tool's file, whose events carry less information than Caesura's."""

import re
import uuid
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import PurePath
from typing import override

from app.research.log.model import Log, LoggedSegment
from tm.errors import InputError
from tm.exchange.xml import Element, get_local_name
from tm.limits import check_segment_length
from tm.records.event import ChangeCause, Event, EventKind, Recording
from tm.records.segment import Origin, Provenance, Status
from tm.text.languages import LanguagePair
from tm.text.tagged import EMPTY, TaggedText
from tm.text.words import count_words

_MAX_INTEGER = 2**40  # Milliseconds of 35 years.


def get_int_attribute(element: Element, name: str, default: int | None = None) -> int:
    text = element.get(name)
    if text is None and default is not None:
        return default
    if text and len(text) < 13 and text.isascii() and text.isdecimal():
        return int(text)
    if not re.fullmatch(r"\s*-?[0-9]{1,13}\s*", text or "") or abs(int(text or 0)) > _MAX_INTEGER:
        raise InputError(f"{get_local_name(element)} needs a whole number as its {name}", element.sourceline)
    return int(text or 0)


class locate_errors(AbstractContextManager[None]):  # noqa: N801
    """Turn a bad value inside the block into an input error at the element's line.

    A class, since it wraps each event of a log and a generator costs several times as much.
    """

    def __init__(self, element: Element) -> None:
        self._element = element

    @override
    def __enter__(self) -> None:
        return None

    @override
    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, (KeyError, TypeError, ValueError, RecursionError)):
            cause = f"{get_local_name(self._element)} has a missing or unknown value ({error})"
            raise InputError(cause, self._element.sourceline) from error


def parse_participant_code(name: str) -> str:
    """Return the code in a file name such as P01_T1.xml, else "": it may be a personal name."""
    match = re.match(r"[A-Za-z]{1,3}\d+(?=[_.])", name)
    return match[0] if match else ""


class LogBuilder:
    """Builds one recording, by default on one document. It numbers visits and takes their snapshots."""

    def __init__(self, name: str) -> None:
        self._document = PurePath(name).name
        self._segments: dict[int, LoggedSegment] = {}
        self._events: list[Event] = []
        self._visit_count = 0
        self.texts: dict[int, TaggedText] = {}
        self.current_id: int | None = None
        self.time = 0

    def add_segment(
        self,
        source: TaggedText,
        initial: TaggedText,
        final: TaggedText,
        provenance: Provenance,
        languages: LanguagePair,
        status: Status = Status.TRANSLATED,
        words: int | None = None,
        document: str = "",
    ) -> int:
        check_segment_length(max(len(source), len(initial), len(final)))
        segment_id = len(self._segments) + 1
        origin = provenance if initial else Provenance(Origin.TYPED if final else Origin.NONE)
        words = count_words(source) if words is None else words
        self._segments[segment_id] = LoggedSegment(
            segment_id, document or self._document, segment_id, languages, source, final, words,
            status if final else Status.UNTRANSLATED, provenance=origin, imported=True,
        )  # fmt: skip
        self.texts[segment_id] = EMPTY
        if initial:
            self.add_change(
                Event(EventKind.CHANGE, 0, segment_id, inserted=initial, cause=ChangeCause.FILE, detail=origin.detail)
            )
        return segment_id

    def switch_visit(self, segment_id: int | None, time: int) -> None:
        if self.current_id is not None:
            self.add_event(Event(EventKind.VISIT_END, time, self.current_id))
        self.current_id = segment_id
        if segment_id is not None:
            self._visit_count += 1
            self.add_event(Event(EventKind.VISIT_START, time, segment_id, inserted=self.texts[segment_id]))

    def add_event(self, event: Event) -> None:
        self.time = max(self.time, event.time)
        visit = self._visit_count if event.segment_id == self.current_id is not None else None
        sequence = len(self._events) + 1
        self._events.append(event._replace(time=self.time, visit=visit, recording_id=1, sequence=sequence))

    def add_change(self, event: Event, removed_length: int = 0) -> None:
        """Apply and add `event`. The removed text is read from the target, as some logs mask it."""
        segment_id = event.segment_id or 0
        text = self.texts[segment_id]
        start = max(min(event.offset or 0, len(text)), 0)
        event = event._replace(offset=start, removed=text[start : start + removed_length] if removed_length else EMPTY)
        self.texts[segment_id] = event.edit.apply(text)
        check_segment_length(len(self.texts[segment_id]))
        self.add_event(event)

    def confirm_segment(self, segment_id: int, time: int) -> None:
        status = {"status": Status.TRANSLATED.value, "locked": False}
        self.add_event(Event(EventKind.STATUS, time, segment_id, detail=status))

    def build_log(self, recording: Recording, identity: str) -> Log:
        """Return the log. Its UUID is derived from `identity`, so a repeated import is detected."""
        self.switch_visit(None, self.time)
        log_uuid = str(uuid.uuid5(uuid.NAMESPACE_OID, identity))
        return Log.from_events(self._segments.values(), [replace(recording, id=1, uuid=log_uuid)], self._events)
