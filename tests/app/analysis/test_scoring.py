import pickle

from app.analysis import scoring
from tests.tm.search.memories import EN_DE, make_memory, make_unit, parse_text
from tm.records.memory import SegmentContext
from tm.records.segment import Anchor, Segment


def map_unpickled(function, items):
    """Compute `items` as a worker process would."""
    copy = pickle.loads(pickle.dumps(function))
    yield from (copy(pickle.loads(pickle.dumps(item))) for item in items)


def test_a_worker_scores_first_occurrences_and_context_still_raises_a_repetition(store, monkeypatch):
    monkeypatch.setattr(scoring, "map_parallel", map_unpickled)
    monkeypatch.setattr(scoring, "_BATCH_SIZE", 2)
    context, other_context = SegmentContext("Before", "After"), SegmentContext("", "")
    memory = make_memory(store, [make_unit("Save file", context=context)])
    sources = ["Save file", "Save files", "Quit", "Save file", "Save files"]
    pending = [
        (Segment(index, 1, Anchor(source, index), EN_DE, parse_text(source)), context if index else other_context)
        for index, source in enumerate(sources)
    ]
    results = [result[1:] for result in scoring.score_segments(store, [memory], EN_DE, pending)]
    assert results == [(100, False), (75, False), (0, False), (101, True), (75, True)]
