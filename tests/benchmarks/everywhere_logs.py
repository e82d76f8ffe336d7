"""The project Gaze, which has one simulated session with eye tracking, and the files of trackers and other loggers."""

from random import Random

from tests.app.research.gaze.simulation import SimulatedReader
from tests.app.research.recorded_session import SimulatedTranslator, make_project
from tests.benchmarks.everywhere_data import scale_count
from tests.benchmarks.everywhere_documents import select_plain_pairs
from tests.benchmarks.gaze_speed import simulate_rows, write_files
from tests.other_logs import make_idfx, make_qualitivity, make_record, make_stroke
from tm.records.gaze import Pane

# Counts at scale 1. Ten times as many segments take about an hour.
SESSION_SEGMENTS, QUALITIVITY_SEGMENTS, TRACKER_MINUTES = 20, 100, 0.5
_VISIBLE_ROW_COUNT = 6
_LOOKUP_MS = 5000


def add_gaze_project(store, pairs, directory, scale):
    """Translate from scratch, with a fixation after every second key and a look-up in every fifth segment."""
    rng, idfx_entries = Random(1), [(0, "focus", "Gaze – Caesura")]
    pairs = select_plain_pairs(pairs, scale_count(SESSION_SEGMENTS, scale))
    project = make_project(store, [source for source, _ in pairs], "Gaze")
    with SimulatedTranslator(store, project) as translator:
        reader = SimulatedReader(translator.session, translator.advance_clock, _VISIBLE_ROW_COUNT)
        for index, (source, target) in enumerate(pairs):
            translator.enter_segment(index + 1)
            reader.fixate(Pane.SOURCE, index % _VISIBLE_ROW_COUNT + 1, 0)
            for offset, character in enumerate(target):
                translator.type_text(character, rng.randrange(60, 200))
                idfx_entries.append((translator.now_ms, "keyboard", character))
                if offset % 2:
                    pane, length = rng.choice([(Pane.SOURCE, len(source)), (Pane.TARGET, offset)])
                    reader.fixate(pane, index % _VISIBLE_ROW_COUNT + 1, rng.randrange(min(length, 45)))
            if index % 5 == 0:
                idfx_entries.append((translator.now_ms + 100, "focus", "Dictionary - Mozilla Firefox"))
                translator.lose_focus(_LOOKUP_MS)
                idfx_entries.append((translator.now_ms, "focus", "Gaze – Caesura"))
            translator.confirm_segment()
        reader.save_gaze()
    (directory / "session.idfx").write_bytes(make_idfx([(time + 10**6, *rest) for time, *rest in idfx_entries]))


def write_log_files(pairs, directory, scale):
    records, start_ms = [], 0
    for number, (source, target) in enumerate(select_plain_pairs(pairs, scale_count(QUALITIVITY_SEGMENTS, scale)), 1):
        strokes = [make_stroke(start_ms + 200 * (n + 1), "", character, n) for n, character in enumerate(target)]
        end_ms = start_ms + 200 * (len(target) + 2)
        records.append(make_record(number, (start_ms, end_ms), source, "", target, strokes))
        start_ms = end_ms
    (directory / "qualitivity.xml").write_bytes(make_qualitivity(records))
    (directory / "trackers").mkdir(exist_ok=True)
    write_files(simulate_rows(TRACKER_MINUTES * scale), directory / "trackers")
