"""Measure disk size, and time and memory to build the segment table, for a million events.

python -m tests.benchmarks.log_speed [EVENTS]
"""

import multiprocessing
import resource
import sqlite3
import sys
import tempfile
import time
from collections import deque
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from random import Random

from app.research.log.model import load_log
from app.research.measures.tables import MeasureTables
from tests.app.research.recorded_session import make_project
from tests.benchmarks.report import print_header, print_row
from tm.records.change import SegmentChange
from tm.records.event import ChangeCause, Event, EventFlag, EventKind, Recording
from tm.records.segment import Origin, Provenance, Status
from tm.store.changes import commit_changes
from tm.store.database import Store
from tm.store.segments import iter_project_segments
from tm.text.tagged import TaggedText

KEYS_PER_SEGMENT = 65  # With its other events, a visit has 200.
VISITS_PER_SESSION = 250


def generate_sentence(rng, word_count):
    return " ".join("".join(rng.choices("etaoinshrdlu", k=rng.randint(2, 9))) for _ in range(word_count))


def simulate_post_edit(rng, segment, visit, now):
    """Return the entries and end time of a visit: an MT prefill, then deletions and typing."""
    text, provenance = generate_sentence(rng, 18), Provenance(Origin.MT, None, "opus-mt-en-de")
    base = Event(EventKind.VISIT_START, now, segment.id, visit)
    shown_detail = {"suggestions": [provenance.detail | {"target": text}], "best_match": None}
    events = [
        base._replace(kind=EventKind.SHOWN, detail=shown_detail),
        base._replace(
            kind=EventKind.CHANGE,
            offset=0,
            inserted=TaggedText.of(text),
            cause=ChangeCause.MT,
            detail=provenance.detail,
        ),
    ]
    caret = len(text) // 2
    for _ in range(KEYS_PER_SEGMENT):
        now += round(rng.lognormvariate(5.3, 0.9))
        key = "Backspace" if caret and rng.random() < 0.25 else rng.choice("etaoinshr ")
        key_event = base._replace(time=now, flags=EventFlag.STAMPED, lag=1)
        removed, inserted = (text[caret - 1], "") if len(key) > 1 else ("", key)
        caret -= len(removed)
        text = text[:caret] + inserted + text[caret + len(removed) :]
        events += [
            key_event._replace(kind=EventKind.KEY_DOWN, key=key),
            key_event._replace(
                kind=EventKind.CHANGE, offset=caret, removed=TaggedText.of(removed),
                inserted=TaggedText.of(inserted), cause=ChangeCause.TYPING if inserted else ChangeCause.DELETE,
            ),
            key_event._replace(kind=EventKind.KEY_UP, key=key),
        ]  # fmt: skip
        caret += len(inserted)
    events.append(base._replace(kind=EventKind.STATUS, time=now, detail={"status": "translated", "locked": False}))
    after = replace(segment, target=TaggedText.of(text), status=Status.TRANSLATED, provenance=provenance)
    return [
        base,
        SegmentChange(segment, after, tuple(events), False),
        base._replace(kind=EventKind.VISIT_END, time=now),
    ], now


def write_log(path, event_count):
    rng = Random(0)
    with Store(path) as store:
        project = make_project(store, [generate_sentence(rng, 17) for _ in range(event_count // 200)])
        with store.begin_read() as connection:
            segments = list(iter_project_segments(connection, project.id))
        for start in range(0, len(segments), VISITS_PER_SESSION):
            entries, now = [], 0
            for visit, segment in enumerate(segments[start : start + VISITS_PER_SESSION], 1):
                visit_entries, now = simulate_post_edit(rng, segment, visit, now)
                entries += visit_entries
            recording = Recording(0, f"{start:032x}", project.id, "P01", start * 10**6, "window", {})
            with store.begin_write() as connection:
                commit_changes(connection, recording, entries)


def measure_call(function, path):
    """Return wall time, CPU time and peak MB of `function(path)`. Call in a new process."""
    wall, cpu = time.perf_counter(), time.process_time()
    function(path)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return time.perf_counter() - wall, time.process_time() - cpu, peak


def build_segment_table(path):
    with Store(path) as store, store.begin_read() as connection:
        rows = list(MeasureTables(load_log(connection, 1)).iter_segment_rows(include_hter=False))
    assert all(row["keys"] == KEYS_PER_SEGMENT for row in rows)


def read_rows(path):
    with closing(sqlite3.connect(path)) as connection:
        deque(connection.execute("SELECT * FROM events"), maxlen=0)


def measure_event_size(path):
    """Delete all events and return their count and the bytes freed per event, index included."""
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        size_query = (
            "SELECT (page_count - freelist_count) * page_size"
            " FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
        )
        (count,), (before,) = (
            connection.execute("SELECT count(*) FROM events").fetchone(),
            connection.execute(size_query).fetchone(),
        )
        connection.execute("DELETE FROM events")
        return count, (before - connection.execute(size_query).fetchone()[0]) / count


def main(event_count=1_000_000):
    spawn = multiprocessing.get_context("spawn")
    with tempfile.TemporaryDirectory() as directory, spawn.Pool(1, maxtasksperchild=1) as pool:
        path = Path(directory) / "log.db"
        pool.apply(write_log, (path, event_count))
        baseline, usage = (pool.apply(measure_call, (function, path)) for function in (read_rows, build_segment_table))
        count, size = measure_event_size(path)
    print_header()
    print_row(
        f"{count:,} events to the per-segment table, HTER aside",
        f"{usage[0]:.2f} s ({usage[1]:.2f} s CPU)",
        f"{baseline[0]:.2f} s ({baseline[1]:.2f} s CPU) to read the bare rows with sqlite3",
        "5 s a million",
    )
    print_row("Its peak memory", f"{usage[2]:.0f} MB", f"{baseline[2]:.0f} MB for the bare rows", "500 MB")
    print_row("On disk, with the index", f"{size:.1f} bytes an event", "", "100 bytes")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
