"""Tidy CSV tables with their data dictionary."""

import csv
import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import cache, partial
from itertools import batched, chain
from operator import itemgetter
from pathlib import Path
from typing import Any, NamedTuple

from app.research.gaze_tables.tables import GAZE_LEVELS, GazeTables
from app.research.interchange.options import LogExportOptions, ReplayError
from app.research.log.event_classes import classify_key
from app.research.log.masking import mask_log
from app.research.log.model import Log
from app.research.measures.tables import (
    LEVELS,
    LOCATION_COLUMNS,
    Cell,
    MeasureRow,
    MeasureTables,
    format_utc,
    get_location_cells,
    load_data_dictionary,
)
from app.tasks.side_worker import SideWorker
from tm.exchange.dictionary_columns import encode_rows
from tm.exchange.tables import unescape_cell, write_columns, write_table
from tm.limits import MAX_FILE_BYTES
from tm.progress import Progress
from tm.records.event import CAUSE_NAMES, FLAG_NAMES, KIND_NAMES, EventFlag, EventKind

type ColumnBlock = Sequence[Sequence[Cell]]  # The columns of consecutive rows.

MIN_PARALLEL_EVENTS = 100_000  # Fewer are written sooner than a process starts.

_BLOCK_ROW_COUNT = 2048
# A table without rows still needs its header. These are the ones that can be empty.
_VISIT_COLUMNS = ("participant", "recording", "visit", "document", "segment", "segment_id", "start_ms")
_HEADERS = {
    "pauses": (*_VISIT_COLUMNS, "duration_ms", "band", "position", "previous", "next", "offset", "boundary"),
    "units": (*_VISIT_COLUMNS, "duration_ms", "pause_before_ms", "pause_after_ms", "inserted", "deleted", "edits"),
}
_FLAGS = {EventFlag(bits): "+".join(FLAG_NAMES[flag] for flag in EventFlag(bits)) for bits in range(2 * max(EventFlag))}
_encode_detail = json.JSONEncoder(ensure_ascii=False).encode
_GUARD_NOTE = (
    "A text cell that starts with = + - @ ' a tab or a line break has one ' put before it, so that "
    "no spreadsheet runs it. Remove one leading ' from any text cell to get the exact text."
)


class TableStream(NamedTuple):
    header: Sequence[str]
    blocks: Iterable[ColumnBlock]


def stream_rows(rows: Iterable[MeasureRow], empty_header: Sequence[str]) -> TableStream:
    """The header is the first row's keys. If there are no `rows`, it is `empty_header` and `blocks` is falsy."""
    iterator = iter(rows)
    if (first_row := next(iterator, None)) is None:
        return TableStream(empty_header, ())
    return TableStream(list(first_row), transpose_rows(row.values() for row in chain([first_row], iterator)))


def transpose_rows(rows: Iterable[Iterable[Cell]]) -> Iterator[ColumnBlock]:
    return (list(zip(*batch, strict=True)) for batch in batched(rows, _BLOCK_ROW_COUNT, strict=False))


class _WrittenEvents(NamedTuple):
    snapshot: object  # Equal for two logs whose event tables are equal.
    texts: dict[int, str]  # The targets that the written file replays to, by segment id.


def write_tables(log: Log, directory: Path, options: LogExportOptions, progress: Progress) -> None:
    """For a long log, a second process writes the events from its own snapshot of the store."""
    events_path, is_long_job = directory / "events.csv", log.event_count >= MIN_PARALLEL_EVENTS
    with SideWorker(is_long_job and log.reopen is not None, __name__) as side_worker:
        wait_for_events = side_worker.submit(
            partial(_reopen_and_write_events, log.reopen, options.mask, events_path),
            lambda _: _write_events(tables.output_log, events_path),
        )
        tables = MeasureTables(log, options.definitions, options.mask, progress)
        _write_measures(log, tables, GazeTables.from_log(log, options.mask), directory)
        snapshot, texts = wait_for_events(progress)
    if snapshot != _describe_snapshot(tables.output_log):  # The window has written in between.
        texts = _write_events(tables.output_log, events_path).texts
    if texts != {segment_id: text.mask_codes() for segment_id, text in tables.output_log.replay.targets.items()}:
        raise ReplayError(events_path.name)


def _write_measures(log: Log, tables: MeasureTables, gaze_tables: GazeTables, directory: Path) -> None:
    """Write every table but the events, and the dictionary of all."""
    dictionary_rows = [("all", "", "", _GUARD_NOTE)]
    for name in (*TABLE_NAMES, *(GAZE_LEVELS if gaze_tables.sessions else ())):
        header: Sequence[str] = _EVENT_HEADER
        if name != "events":
            rows = gaze_tables.iter_rows(name) if name in GAZE_LEVELS else iter_table_rows(log, tables, name)
            header, blocks = stream_rows(rows, list_empty_header(name))
            write_columns(directory / f"{name}.csv", header, blocks, convert=to_csv_cell)
        meanings = ((column, load_data_dictionary()[column]) for column in header)
        dictionary_rows += [(f"{name}.csv", column, m.unit, m.description) for column, m in meanings]
    write_table(directory / "dictionary.csv", ("table", "column", "unit", "description"), dictionary_rows)


def _reopen_and_write_events(
    reopen: Callable[[], AbstractContextManager[Log]] | None, mask: bool, path: Path, progress: Progress
) -> _WrittenEvents:
    assert reopen is not None
    with reopen() as log:
        return _write_events(mask_log(log) if mask else log, path)


def _write_events(log: Log, path: Path) -> _WrittenEvents:
    write_columns(path, _EVENT_HEADER, iter_event_blocks(log, _map_locations(log)))
    return _WrittenEvents(_describe_snapshot(log), _replay_events_file(path))


def _describe_snapshot(log: Log) -> object:
    """A recording's events are never changed or removed singly, so their total count shows any change."""
    return log.event_count, [(r.uuid, r.participant) for r in log.recordings.values()], _map_locations(log)


def _map_locations(log: Log) -> dict[int | None, tuple[Cell, ...]]:
    return {segment_id: get_location_cells(log, segment_id) for segment_id in (None, *log.segments)}


def iter_table_rows(log: Log, tables: MeasureTables, name: str) -> Iterator[MeasureRow]:
    """Yield the rows of the table `name`, which is one of `TABLE_NAMES`. `tables` has the measures of `log`."""
    rows = _ROW_BUILDERS[name](tables)
    if name == "segments":
        return (row | {"replays": row["segment_id"] not in log.inconsistent_segment_ids} for row in rows)
    return rows


def list_empty_header(name: str) -> list[str]:
    """Return the columns of the table `name` when it has no rows."""
    return [*_HEADERS.get(name, ("participant",)), "definitions"]


def to_csv_cell(value: Cell) -> Cell:
    if isinstance(value, bool):
        return "true" if value else "false"
    return round(value, 6) if isinstance(value, float) else value


def list_event_columns(location_columns: Iterable[str]) -> list[str]:
    return [
        "participant", "recording", "sequence", "time_ms", "kind", "visit", *location_columns, "key", "key_code",
        "key_class", "flags", "lag_ms", "offset", "anchor", "removed", "inserted", "inserted_tags", "cause", "detail",
    ]  # fmt: skip


_EVENT_HEADER = list_event_columns(LOCATION_COLUMNS)


def iter_event_blocks(log: Log, locations: Mapping[Any, Sequence[Cell]]) -> Iterator[ColumnBlock]:
    """Yield the columns of `list_event_columns`. `locations` has the location cells by segment id, and for None."""
    recordings = {recording_id: (r.participant, r.uuid) for recording_id, r in log.recordings.items()}
    get_key_cells = cache(_build_key_cells)
    for events in batched(log.events(frozenset(EventKind)), _BLOCK_ROW_COUNT, strict=False):
        (
            kinds, times, segment_ids, visits, offsets, anchors, removals, insertions, causes, keys, flags, lags,
            details, recording_ids, sequences,
        ) = zip(*events, strict=True)  # fmt: skip
        yield [
            *encode_rows(recording_ids, recordings.__getitem__),
            sequences,
            times,
            [KIND_NAMES[kind] for kind in kinds],
            *encode_rows(zip(visits, segment_ids, strict=True), lambda pair: (pair[0], *locations[pair[1]])),
            *encode_rows(zip(keys, flags, strict=True), lambda pair: get_key_cells(*pair)),
            lags,
            offsets,
            anchors,
            [text.mask_codes() if text.parts else "" for text in removals],
            [text.mask_codes() if text.parts else "" for text in insertions],
            ["".join(map(str, text.codes)) if text.parts and text.bare is None else "" for text in insertions],
            [cause and CAUSE_NAMES[cause] for cause in causes],
            [_encode_detail(detail) if detail else None for detail in details],
        ]


def _build_key_cells(key: str, flags: EventFlag) -> tuple[Cell, ...]:
    return key, ord(key) if len(key) == 1 else None, key and classify_key(key, flags), _FLAGS[flags]


def _iter_event_rows(tables: MeasureTables) -> Iterator[MeasureRow]:
    blocks = iter_event_blocks(tables.output_log, _map_locations(tables.output_log))
    rows = (*zip(*block, strict=True) for block in blocks)
    return (dict(zip(_EVENT_HEADER, cells, strict=True)) for cells in rows)


def _iter_recording_rows(tables: MeasureTables) -> Iterator[MeasureRow]:
    for recording in tables.output_log.recordings.values():
        yield {
            "participant": recording.participant,
            "recording": recording.uuid,
            "started": format_utc(recording.started),
            "tool": recording.tool,
            "settings": json.dumps(recording.settings, ensure_ascii=False),
            "clock_resolution_ms": recording.settings.get("clock_resolution_ms"),
        }


_ROW_BUILDERS: dict[str, Callable[[MeasureTables], Iterator[MeasureRow]]] = LEVELS | {
    "events": _iter_event_rows,
    "recordings": _iter_recording_rows,
}
TABLE_NAMES = tuple(_ROW_BUILDERS)


def _replay_events_file(path: Path) -> dict[int, str]:
    """Replay the written table, as a program that reads it would."""
    csv.field_size_limit(MAX_FILE_BYTES)
    texts: dict[int, str] = {}
    with path.open(encoding="utf-8", newline="") as file:
        rows = csv.reader(file)
        select_cells = itemgetter(*map(next(rows).index, ("kind", "segment_id", "offset", "removed", "inserted")))
        for kind, segment_id, offset, removed, inserted in map(select_cells, rows):
            if kind == "change":
                text, start = texts.get(int(segment_id), ""), int(offset or 0)
                end = start + len(unescape_cell(removed))
                texts[int(segment_id)] = text[:start] + unescape_cell(inserted) + text[end:]
            elif kind in ("visit_start", "gap") and segment_id:
                texts[int(segment_id)] = unescape_cell(inserted)
    return texts
