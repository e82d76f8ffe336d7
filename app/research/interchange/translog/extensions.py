"""Reading the Translog-II files that Caesura wrote, including its extensions to the format."""

import json
from collections.abc import Callable, Iterable
from datetime import UTC, datetime

from app.research.interchange.jsonl import text_from_json, validate_detail
from app.research.interchange.log_builder import LogBuilder, get_int_attribute, locate_errors, parse_participant_code
from app.research.log.model import TRANSLOG_TOOL, Log
from app.research.measures.visits import parse_provenance
from tm.errors import InputError
from tm.exchange.xml import Element
from tm.records.event import CAUSES_BY_NAME, KINDS_BY_NAME, Event, EventFlag, EventKind, Recording
from tm.records.project import Task
from tm.records.segment import Status
from tm.text.languages import LanguagePair
from tm.text.tagged import EMPTY, TaggedText

type _ParsedEvent = tuple[Event, int, int | None]  # With the length that it removes, and its line number.

VERSION_STRING = "Caesura-1"
_FLAGS = [EventFlag(bits) for bits in range(2 * max(EventFlag))]


def parse_recording(root: Element, name: str, masked: bool = False) -> Recording:
    """Return the participant, start time and task of a Translog-II log as a `Recording`."""
    start, started = root.find("startTime"), 0
    if start is not None:
        with locate_errors(start):
            start_time = datetime.fromisoformat((start.text or "").strip())
            started = round(start_time.replace(tzinfo=start_time.tzinfo or UTC).timestamp() * 1000)
    languages = root.find("Project/Languages")
    is_native = root.findtext("VersionString") == VERSION_STRING
    # In other files, "editing" means editing MT without its source, which is not revision.
    is_revision = is_native and languages is not None and languages.get("task") == "editing"
    settings = {"task": Task.REVISE if is_revision else Task.TRANSLATE} | ({"masked": True} if masked else {})
    subject = (root.findtext("Subject") or "").strip()
    participant = subject if is_native else parse_participant_code(name) or parse_participant_code(f"{subject}_")
    return Recording(0, "", 0, participant, max(started, 0), TRANSLOG_TOOL, settings)


def read_native_translog(root: Element, name: str, identity: str) -> Log:
    builder, masked_flags = LogBuilder(name), [False]
    events = _parse_events(root.iterfind("Events/*"), lambda e: masked_flags.append(_add_segment(builder, e)))
    _add_events(builder, events)
    return builder.build_log(parse_recording(root, name, masked_flags[-1]), identity)


def replay_native_changes(elements: Iterable[Element]) -> list[TaggedText]:
    """Return the final targets that the children of `Events` give, in the order of their segments."""
    texts: list[TaggedText] = []

    def add_segment(element: Element) -> None:
        texts.append(text_from_json(json.loads(element.attrib["Detail"])["initial"]))

    for event, removed_length, _ in _parse_events(elements, add_segment):
        if event.kind is EventKind.CHANGE:
            index = (event.segment_id or 0) - 1
            texts[index] = texts[index].splice(event.offset or 0, removed_length, event.inserted)
    return texts


def _parse_events(elements: Iterable[Element], add_segment: Callable[[Element], None]) -> list[_ParsedEvent]:
    """Return the events among the children of `Events` in order of time, and pass on each `Segment`."""
    break_ms, events = 0, []
    for element in elements:
        with locate_errors(element):
            if (tag := element.tag) == "Segment":
                add_segment(element)
            elif tag == "Break":
                break_ms += get_int_attribute(element, "Length")
            elif kind_name := element.get("Kind"):
                removed_length = get_int_attribute(element, "Removes", 0)
                event = _parse_event(element, KINDS_BY_NAME[kind_name.lower()], break_ms)
                events.append((event, removed_length, element.sourceline))
    # A composition's commit is written at its start, but happened at its end.
    return sorted(events, key=lambda item: item[0].time)


def _add_events(builder: LogBuilder, events: Iterable[_ParsedEvent]) -> None:
    for event, removed_length, line in events:
        if event.segment_id not in builder.texts:
            raise InputError("the event's segment is not in the log", line)
        if event.kind is EventKind.VISIT_START:
            builder.switch_visit(None, builder.time)
            builder.switch_visit(event.segment_id, event.time)
        elif event.kind is EventKind.VISIT_END:
            builder.switch_visit(None, event.time)
        elif event.kind is EventKind.CHANGE:
            if event.key:
                builder.add_event(
                    Event(EventKind.KEY_DOWN, event.time, event.segment_id, key=event.key, flags=event.flags)
                )
            builder.add_change(event._replace(key="", flags=event.flags & EventFlag.STAMPED), removed_length)
        else:
            builder.add_event(event)


def _add_segment(builder: LogBuilder, element: Element) -> bool:
    d = validate_detail(json.loads(element.attrib["Detail"]))
    source, initial, final = (text_from_json(d[key]) for key in ("source", "initial", "final"))
    languages = LanguagePair(*map(str, d["languages"]))
    words = max(min(int(d["words"]), len(source)), 0)
    provenance, status = parse_provenance(d), Status(d["status"])
    builder.add_segment(source, initial, final, provenance, languages, status, words)
    return bool(d["masked"])


def _parse_event(element: Element, kind: EventKind, break_ms: int) -> Event:
    get = element.get
    inserted, time = EMPTY, get_int_attribute(element, "Time") + break_ms
    if kind is EventKind.CHANGE:
        inserted = TaggedText.of(get("Value" if get("Type") == "insert" else "Paste", ""))
        time += get_int_attribute(element, "Dur", 0) + get_int_attribute(element, "Early", 0)
    return Event(
        kind, time, get_int_attribute(element, "Unit"), None,
        get_int_attribute(element, "Offset") if get("Offset") else None,
        get_int_attribute(element, "Anchor") if get("Anchor") else None,
        EMPTY, text_from_json(json.loads(exact)) if (exact := get("Exact")) else inserted,
        CAUSES_BY_NAME[element.attrib["Cause"].lower()] if kind is EventKind.CHANGE else None,
        get("Pressed", ""), _FLAGS[get_int_attribute(element, "Flags", 0) % len(_FLAGS)], 0,
        None if (detail := get("Detail")) is None else validate_detail(json.loads(detail), kind),
    )  # fmt: skip
