import multiprocessing
import os
import threading
import time
from contextlib import closing, suppress
from functools import partial

import psutil
import pytest

from app.tasks import parallel
from app.tasks.parallel import JobWorker, map_parallel
from app.tasks.worker import start_process
from tm.errors import CaesuraError, InputError

ITEM_COUNT = 2000


@pytest.fixture
def two_cores(monkeypatch):
    monkeypatch.setenv("CAESURA_PARALLEL", "1")
    monkeypatch.setattr(os, "process_cpu_count", lambda: 2)
    monkeypatch.setattr(parallel, "MIN_PARALLEL_SECONDS", 0)


def tag_with_pid(caller_pid, marker_path, worker_error, item):
    """The caller is slow until a worker has computed an item."""
    if os.getpid() != caller_pid:
        marker_path.touch()
        if worker_error:
            raise worker_error
    elif not marker_path.exists():
        time.sleep(0.02)
    return item, os.getpid()


def test_results_keep_their_order_across_processes(two_cores, tmp_path):
    function = partial(tag_with_pid, os.getpid(), tmp_path / "marker", None)
    items, pids = zip(*map_parallel(function, range(ITEM_COUNT)), strict=True)
    assert items == tuple(range(ITEM_COUNT))
    assert len(set(pids)) == 2


def test_a_worker_error_follows_all_earlier_results(two_cores, tmp_path):
    function = partial(tag_with_pid, os.getpid(), tmp_path / "marker", InputError("bad item"))
    results = []
    with pytest.raises(InputError, match="Bad item"):
        results += map_parallel(function, range(ITEM_COUNT))
    assert results == [(item, os.getpid()) for item in range(len(results))]
    assert len(results) >= 2


def test_closing_the_iterator_stops_the_worker(two_cores, tmp_path):
    results = map_parallel(partial(tag_with_pid, os.getpid(), tmp_path / "marker", None), range(ITEM_COUNT))
    worker_pid = next(pid for _, pid in results if pid != os.getpid())
    assert worker_pid in {child.pid for child in multiprocessing.active_children()}
    results.close()
    assert worker_pid not in {child.pid for child in multiprocessing.active_children()}


def test_a_worker_that_dies_between_items_is_reported_as_a_crash():
    with closing(parallel._MapWorker(get_pid)) as worker:
        pid = worker.submit_item(None).result(timeout=30)
        (process,) = (child for child in multiprocessing.active_children() if child.pid == pid)
        process.kill()
        process.join()
        with pytest.raises(CaesuraError, match="stopped unexpectedly"):
            worker.submit_item(None).result(timeout=30)


def get_pid(item):
    return os.getpid()


def send_pid_and_block(pipe, progress):
    pipe.send(os.getpid())
    threading.Event().wait()


def run_blocked_job(pipe):
    JobWorker().submit(partial(send_pid_and_block, pipe)).result()


def test_a_busy_worker_ends_when_its_parent_is_killed():
    parent, pipe = start_process(run_blocked_job)
    worker_process = psutil.Process(pipe.recv())
    parent.kill()
    parent.join()
    try:
        assert multiprocessing.connection.wait([pipe], timeout=30)  # End of file: the worker had the last other end.
    finally:
        with suppress(psutil.NoSuchProcess):
            worker_process.kill()


def test_a_script_that_uses_the_api_starts_no_process(two_cores, monkeypatch):
    monkeypatch.delenv("CAESURA_PARALLEL")
    monkeypatch.setattr(parallel, "Worker", None)
    assert list(map_parallel(abs, range(-5, 0))) == [5, 4, 3, 2, 1]
