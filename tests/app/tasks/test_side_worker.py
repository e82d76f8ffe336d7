import multiprocessing
import os
import threading
from functools import partial

import pytest

from app.tasks import side_worker
from app.tasks.side_worker import SideWorker
from tm.errors import CancelledError, InputError
from tm.progress import ignore_progress


def get_pid(progress):
    return os.getpid()


def raise_error(error, *arguments):
    raise error


def block_forever(progress):
    threading.Event().wait()


def test_work_runs_in_a_process_that_has_ended_after_a_cancellation(monkeypatch):
    monkeypatch.setattr(side_worker, "count_available_workers", lambda: 1)
    with SideWorker(True, "json") as worker:
        pid = worker.submit(get_pid)(ignore_progress)
        assert pid in {child.pid for child in multiprocessing.active_children()}
        with pytest.raises(InputError, match="Bad row"):
            worker.submit(partial(raise_error, InputError("bad row")))(ignore_progress)
        with pytest.raises(CancelledError):
            worker.submit(block_forever)(partial(raise_error, CancelledError()))
    assert pid not in {child.pid for child in multiprocessing.active_children()}


@pytest.mark.parametrize(("is_long_job", "worker_count"), [(False, 1), (True, 0)])
def test_work_runs_inline_for_a_short_job_or_without_a_second_core(monkeypatch, is_long_job, worker_count):
    monkeypatch.setattr(side_worker, "count_available_workers", lambda: worker_count)
    with SideWorker(is_long_job, "json") as worker:
        assert worker.submit(get_pid)(ignore_progress) == os.getpid()
        assert worker.submit(get_pid, lambda progress: "inline")(ignore_progress) == "inline"
