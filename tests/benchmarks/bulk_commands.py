"""Measure how long commands on all rows block the GUI thread.

python -m tests.benchmarks.bulk_commands [ROW_COUNT]

Steps are in CPU time of the calling thread. The baseline is the same command run in one step.
"""

import gc
import resource
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

from app.editing import commands
from app.editing.confirmation import confirm_segments
from app.editing.session import EditSession
from app.editing.tracked_changes import Decision, resolve_in_segments
from tests.projects import make_project
from tm.store.database import Store


def measure_command(session, name, command):
    durations, step, start = [], command, time.process_time()
    while step is command or session.idle_queue:
        step_start = time.thread_time()
        step()
        durations.append(time.thread_time() - step_start)
        step = session.idle_queue.run_step
        gc.freeze()  # As the window does after each step.
    assert session.journal.flush(600)
    longest, total = max(durations), sum(durations)
    print(
        f"{name:20} longest step {1000 * longest:5.1f} ms ({longest / total:.1%} of one step for all), "
        f"CPU with writing {time.process_time() - start:5.1f} s",
        flush=True,
    )


def run_benchmark(row_count):
    units = ((f"Open file {n} in the editor.", f"Datei {n} im Editor öffnen.") for n in range(row_count))
    with tempfile.TemporaryDirectory() as directory, Store(Path(directory, "store.db")) as store:
        session = EditSession(store, make_project(store, Path(directory), *units))
        session.cache.load_all()
        gc.freeze()
        ids = session.cache.order
        measure_command(session, "Confirm", partial(confirm_segments, session, ids))
        session.recorder.tracking_author = "Reviser"
        measure_command(session, "Copy source, tracked", partial(commands.copy_sources, session, ids))
        measure_command(session, "Reject all", partial(resolve_in_segments, session, ids, Decision.REJECT))
        measure_command(session, "Undo", session.undo)
        session.close()
    print(f"Peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


if __name__ == "__main__":
    run_benchmark(int(sys.argv[1]) if sys.argv[1:] else 50_000)
