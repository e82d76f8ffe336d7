"""Caesura's native, lossless JSON Lines log format. The schema is in resources/research."""

import json
import uuid
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import datetime
from functools import lru_cache
from itertools import batched
from pathlib import Path
from typing import Any

from app.recording.replay import TEXT_KINDS, Replay
from app.research.interchange.jsonl_events import (
    MAX_INTEGER,
    EventRecord,
    decode_event_record,
    encode_event_records,
    list_flag_names,
    parse_flags,
)
from app.research.interchange.jsonl_gaze import GAZE_RECORD_TYPES, GazeRecordReader, iter_gaze_records
from app.research.interchange.jsonl_links import LINK_RECORD_TYPE, iter_link_records, parse_link_record
from app.research.interchange.options import LogExportOptions, ReplayError
from app.research.log.masking import mask_log
from app.research.log.model import Log, LoggedSegment
from app.research.log.original_xml import parse_original, remove_identifiers, serialize_original
from app.research.log.session_names import SESSION_SUFFIX
from app.research.measures.tables import format_utc
from app.research.measures.visits import parse_provenance
from tm.errors import InputError
from tm.limits import check_segment_length
from tm.progress import Progress
from tm.records.event import (
    CAUSE_NAMES,
    CAUSES_BY_NAME,
    KIND_NAMES,
    KINDS_BY_NAME,
    Event,
    EventKind,
    Recording,
)
from tm.records.project import Task
from tm.records.segment import Status
from tm.records.word_links import LinkKey, WordLinks
from tm.text.languages import LanguagePair
from tm.text.tagged import EMPTY, Code, CodeKind, TaggedText

FORMAT, VERSION = "caesura-log", 1


_BATCH_SIZE = 2000
_SEGMENT_KINDS = frozenset({EventKind.VISIT_START, EventKind.CHANGE, EventKind.GAP, EventKind.STATUS})
# JSON allows these bare; some readers split at them.
_LINE_END_ESCAPES = {character.encode(): f"\\u{ord(character):04x}".encode() for character in "\x85\u2028\u2029"}
_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def text_to_json(text: TaggedText) -> str | list[Any]:
    """Serialise `text` without its tags' native markup, which may contain paths."""
    if (bare := text.bare) is not None:
        return bare
    return [p if isinstance(p, str) else {"tag": p.kind.value, "id": p.id} for p in text.parts]


def text_from_json(value: object) -> TaggedText:
    parts = [value] if isinstance(value, str) else _require_type(value, list)
    text = TaggedText.of(*(p if isinstance(p, str) else Code(CodeKind(p["tag"]), _require_int(p["id"])) for p in parts))
    text.plain.encode()  # Rejects a lone surrogate, which JSON can escape but UTF-8 cannot encode.
    check_segment_length(len(text))
    return text


def write_jsonl(log: Log, directory: Path, options: LogExportOptions, progress: Progress) -> None:
    log, path = mask_log(log) if options.mask else log, directory / "log.jsonl"
    with path.open("wb") as file:
        for data in _iter_line_batches(log):
            for line_end, escape in _LINE_END_ESCAPES.items():
                data = data.replace(line_end, escape)
            file.write(data)
    with path.open("rb") as input_file:
        events = _JsonlReader(retain_attachments=False).read_events(input_file)
        replayed = Replay(event for event in events if event.kind in TEXT_KINDS).targets
    if _serialise_targets(replayed) != _serialise_targets(log.replay.targets):
        raise ReplayError(path.name)


def read_jsonl(data: bytes) -> Log:
    reader = _JsonlReader()
    events = list(reader.read_events(data.splitlines()))
    log = Log.from_events(reader.segments.values(), reader.recordings.values(), events, reader.originals)
    return replace(log, load_links=reader.links.copy, load_gaze=reader.gaze.load_gaze)


def _serialise_targets(targets: Mapping[int, TaggedText]) -> dict[int, object]:
    return {segment_id: text_to_json(text) for segment_id, text in targets.items()}


def _iter_header_records(log: Log) -> Iterator[dict[str, Any]]:
    yield {"type": "log", "format": FORMAT, "version": VERSION}
    for recording in log.recordings.values():
        yield {
            "type": "recording", "uuid": recording.uuid, "participant": recording.participant,
            "started": format_utc(recording.started), "tool": recording.tool, "settings": recording.settings,
        }  # fmt: skip
        if original_xml := log.load_original(recording.id):
            yield {"type": "original", "recording": recording.uuid, "xml": original_xml}
    for s in log.segments.values():
        yield {
            "type": "segment", "id": s.id, "document": s.document, "number": s.number,
            "source_language": s.languages.source, "target_language": s.languages.target,
            "source": text_to_json(s.source), "target": text_to_json(s.target), "words": s.words,
            "status": s.status.value, "locked": s.locked, **s.provenance.detail,
            "successors": s.successors, "unlogged": s.unlogged,
            "session_suffix": s.session_suffix,
        }  # fmt: skip
    yield from iter_link_records(log)
    for recording in log.recordings.values():
        if gaze := log.load_gaze(recording.id):
            yield from iter_gaze_records(gaze, recording.uuid)


def _iter_line_batches(log: Log) -> Iterator[bytes]:
    yield from (f"{_encode(record)}\n".encode() for record in _iter_header_records(log))
    count, uuids = 0, {recording_id: recording.uuid for recording_id, recording in log.recordings.items()}
    for events in batched(log.events(frozenset(EventKind)), _BATCH_SIZE, strict=False):
        count += len(events)
        yield encode_event_records(_serialise_events(events, uuids))
    yield f"{_encode({'type': 'end', 'events': count})}\n".encode()


def _serialise_events(events: Iterable[Event], uuids: Mapping[int, str]) -> list[EventRecord]:
    """`uuids` are by recording id."""
    return [
        EventRecord(
            "event", uuids[recording_id], sequence, time, KIND_NAMES[kind], segment_id, visit, offset, anchor,
            text_to_json(removed) if removed.parts else None, text_to_json(inserted) if inserted.parts else None,
            CAUSE_NAMES[cause] if cause else None, key, list_flag_names(flags), lag,
            None if detail is None else dict(detail),
        )
        for (
            kind, time, segment_id, visit, offset, anchor, removed, inserted, cause, key, flags, lag, detail,
            recording_id, sequence,
        ) in events
    ]  # fmt: skip


def _parse_event_text(value: str | list[Any]) -> TaggedText:
    return _parse_character(value) if isinstance(value, str) and len(value) == 1 else text_from_json(value)


_parse_character = lru_cache(maxsize=8192)(text_from_json)


class _JsonlReader:
    def __init__(self, retain_attachments: bool = True) -> None:
        self._retain_attachments = retain_attachments
        self.originals: dict[int, str] = {}  # By recording id.
        self.links: dict[LinkKey, WordLinks] = {}
        self.gaze = GazeRecordReader()
        self.recordings: dict[str, Recording] = {}
        self.segments: dict[int, LoggedSegment] = {}
        self._last_records: dict[int, EventRecord] = {}  # By recording id.
        self._event_count = 0
        self._has_header = self._has_end = False

    def read_events(self, lines: Iterable[bytes]) -> Iterator[Event]:
        for number, line in enumerate(lines, 1):
            try:
                try:
                    record = decode_event_record(line) if self._has_header and not self._has_end else None
                except ValueError:  # Another type of line, or an error that `_read_record` reports.
                    record = None
                event = self._read_other_line(line) if record is None else self._read_event(record)
            except InputError as error:
                raise InputError(error.cause, number) from error
            except (json.JSONDecodeError, UnicodeError, RecursionError) as error:
                raise InputError("the line is not valid JSON in UTF-8", number) from error
            except KeyError as error:
                raise InputError(f"{error} is missing or unknown", number) from error
            except (TypeError, ValueError) as error:
                raise InputError(f"a value does not fit the schema ({error})", number) from error
            if event:
                yield event
        if not self._has_end:
            raise InputError("the log is cut short: its last line is missing")

    def _read_other_line(self, line: bytes) -> Event | None:
        return self._read_record(_require_type(json.loads(line), dict)) if line.strip() else None

    def _read_record(self, record: dict[str, Any]) -> Event | None:
        kind = record.get("type")
        if not self._has_header:
            if (kind, record.get("format")) != ("log", FORMAT):
                raise InputError("it is not a Caesura log")
            if _require_int(record["version"]) != VERSION:
                raise InputError("the log is from a newer Caesura; upgrade to read it")
            self._has_header = True
        elif self._has_end:
            raise InputError("unexpected data after the line of type “end”")
        elif kind == "event":
            # JSON Schema counts 1.0 as an integer.
            record = {name: _require_int(v, -MAX_INTEGER) if isinstance(v, float) else v for name, v in record.items()}
            return self._read_event(decode_event_record(_encode(record).encode()))
        elif kind == "segment":
            self._read_segment(record)
        elif kind == "recording":
            self._read_recording(record)
        elif kind == "original":
            self._read_original(record)
        elif kind == LINK_RECORD_TYPE:
            key, links = parse_link_record(record, self.segments)
            self.links[key] = links
        elif kind in GAZE_RECORD_TYPES:
            recording_id = self.recordings[record["recording"]].id
            if self._retain_attachments:
                self.gaze.read_record(recording_id, record)
        elif kind == "end":
            self._read_end(record)
        else:
            raise InputError(f"unexpected line of type “{kind}”")
        return None

    def _read_recording(self, record: dict[str, Any]) -> None:
        settings = _require_type(record["settings"], dict)
        Task(settings.get("task", Task.TRANSLATE))
        started = round(datetime.fromisoformat(record["started"]).timestamp() * 1000)
        recording_uuid = _require_type(record["uuid"], str)
        if recording_uuid in self.recordings:
            raise InputError(f"duplicate recording {recording_uuid}")
        self.recordings[recording_uuid] = Recording(
            len(self.recordings) + 1, str(uuid.UUID(recording_uuid)), 0, _require_str(record["participant"]),
            _require_int(started), _require_str(record["tool"]), _require_encodable(settings),
        )  # fmt: skip

    def _read_original(self, record: dict[str, Any]) -> None:
        recording_id = self.recordings[record["recording"]].id
        root = parse_original(_require_str(record["xml"]))
        if recording_id in self.originals:
            raise InputError(f"recording {record['recording']} has two lines of type “original”")
        if self._retain_attachments:
            remove_identifiers(root)
            self.originals[recording_id] = serialize_original(root)

    def _read_segment(self, r: dict[str, Any]) -> None:
        segment_id = _require_int(r["id"])
        if segment_id in self.segments:
            raise InputError(f"duplicate segment {segment_id}")
        validate_detail(r)
        suffix = _require_str(r.get("session_suffix", ""))
        if suffix and not SESSION_SUFFIX.fullmatch(suffix):
            raise InputError(f"session_suffix is “{suffix[:40]}”; expected a value like P4 or 4")
        self.segments[segment_id] = LoggedSegment(
            segment_id, _require_str(r["document"]), _require_optional_int(r["number"]),
            LanguagePair(_require_str(r["source_language"]), _require_str(r["target_language"])),
            text_from_json(r["source"]), text_from_json(r["target"]), _require_int(r["words"]),
            Status(r["status"]), _require_type(r["locked"], bool), parse_provenance(r),
            tuple(map(_require_int, r["successors"])), _require_type(r["unlogged"], bool), True, suffix,
        )  # fmt: skip

    def _read_event(self, r: EventRecord) -> Event:
        kind, recording_id = KINDS_BY_NAME[r.kind], self.recordings[r.recording].id
        event = tuple.__new__(Event, (
            kind, r.time, r.segment, r.visit, r.offset, r.anchor,
            EMPTY if r.removed is None else _parse_event_text(r.removed),
            EMPTY if r.inserted is None else _parse_event_text(r.inserted),
            None if r.cause is None else CAUSES_BY_NAME[r.cause], r.key, parse_flags(r.flags), r.lag,
            r.detail and validate_detail(r.detail, kind), recording_id, r.sequence,
        ))  # fmt: skip
        if r.segment not in self.segments and (r.segment is not None or kind in _SEGMENT_KINDS):
            raise InputError("the event's segment is not in the log")
        if (r.kind == "change") != (r.cause is not None):
            raise InputError("`cause` is required for a change event, and invalid for other kinds")
        if r.visit is None and kind is EventKind.VISIT_START:
            raise InputError("the visit_start event has no `visit` number")
        last = self._last_records.get(recording_id)
        if last is not None and (r.sequence <= last.sequence or r.time < last.time):
            raise InputError("the events of a recording are out of order")
        self._last_records[recording_id] = r
        self._event_count += 1
        return event

    def _read_end(self, record: dict[str, Any]) -> None:
        if record["events"] != self._event_count:
            raise InputError(f"the log should have {record['events']} events, not {self._event_count}")
        if any(segment_id not in self.segments for s in self.segments.values() for segment_id in s.successors):
            raise InputError("a segment's successor is not in the log")
        self.gaze.check_sample_counts()
        self._has_end = True


def validate_detail(detail: Any, kind: EventKind = EventKind.CHANGE) -> Any:
    """Validate the fields of an event's `detail` that measures and replay read, and return it."""
    if detail is None:
        return None
    _require_encodable(_require_type(detail, dict))
    if kind is EventKind.CHANGE:  # A completion has origins of its own.
        parse_provenance(detail)
    Status(detail.get("status", Status.DRAFT))
    for name in ("match", "best_match", "duration"):
        _require_optional_int(detail.get(name))
    for name in ("system", "calibration"):
        _require_str(detail.get(name, ""))
    for suggestion in _require_type(detail.get("suggestions", []), list):
        _require_str(validate_detail(_require_type(suggestion, dict))["target"])
    return detail


def _require_encodable[T](value: T) -> T:
    _encode(value).encode()
    return value


def _require_str(value: object) -> str:
    text = _require_type(value, str)
    text.encode()
    return text


def _require_type[T](value: object, expected_type: type[T]) -> T:
    if type(value) is not expected_type:
        raise TypeError(f"{str(value)[:40]} is not of type {expected_type.__name__}")
    return value


def _require_int(value: object, minimum: int = 0) -> int:
    number = int(value) if isinstance(value, float) and value.is_integer() else _require_type(value, int)
    if not minimum <= number < MAX_INTEGER:
        raise ValueError(f"{number} is out of range")
    return number


def _require_optional_int(value: object) -> int | None:
    return None if value is None else _require_int(value)
