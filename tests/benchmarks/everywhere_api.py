"""The rows of the Python API. Each is an expression of `caesura`, `store`, `job`, `gaze` and `read_lines`."""

import inspect
import os
from contextlib import contextmanager
from pathlib import Path

from app import api
from tests.benchmarks.everywhere_fork import preload_modules, time_in_fork

ROWS = """
store.list_projects(), store.list_memories(), job.list_tables(), job.list_recordings()
store.find_matches("client", read_lines("source.txt"), "en", "de")
store.search_concordance("client", "file", "en", "de")
caesura.compute_scores("ter", read_lines("a.txt"), read_lines("ref.txt"))
job.load_table("segments")
job.load_table("events", caesura.TableOptions(mask=True))
gaze.load_tables(["st", "tt", "kd", "pu", "au", "fd", "gaze_words"])
[replay.get_state(time) for replay in [gaze.load_replay()] for time in range(0, replay.end_ms, 1000)]
job.load_replay().get_text(60_000)
gaze.draw_progression().savefig("out/figure.png")
[(study.list_tables(), study.load_table("items"), study.fit_model()) for study in [store.load_study("merged")]]
""".strip().splitlines()
SKIPPED = {}
_COMMON_CALLS = "open_store(), get_project(), close()"  # See `_evaluate_row`.


def list_uncovered_features():
    members = [(name, getattr(api, name)) for name in api.__all__]
    members += [*vars(member).items() for _, member in members if inspect.isclass(member)]
    names = {name for name, member in members if inspect.isfunction(member)}
    text = " ".join([_COMMON_CALLS, *ROWS])
    return sorted(name for name in names - SKIPPED.keys() if not name.startswith("_") and f"{name}(" not in text)


def _read_lines(name):
    return Path(name).read_text(encoding="utf-8").removesuffix("\n").split("\n")


def _evaluate_row(expression):
    with api.open_store() as store:
        projects = {"job": store.get_project("Job"), "gaze": store.get_project("Gaze")}
        eval(expression, {"caesura": api, "store": store, "read_lines": _read_lines} | projects)


@contextmanager
def open_part(directory):
    os.environ.pop("CAESURA_PARALLEL", None)  # Only the program sets it; a user's script does not.
    preload_modules()
    yield lambda expression: time_in_fork(lambda: _evaluate_row(expression))
