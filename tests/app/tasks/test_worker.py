import os
import queue
from itertools import count

import pytest

from app.tasks.worker import Worker, WorkerCall, WorkerInternalError
from tm.errors import CaesuraError, CancelledError, InputError


def get_process_id(progress):
    return os.getpid()


def raise_input_error(progress):
    raise InputError("it is empty", 3, "a.xlf")


def divide_by_zero(progress):
    return 1 / 0


def exit_process(progress):
    os._exit(1)


def report_progress_forever(progress):
    for number in count():
        progress(number, 0)


@pytest.fixture
def worker():
    callbacks = queue.Queue()
    task_worker = Worker(callbacks.put)

    def run_call(function, **options):
        results = []
        call = WorkerCall(function, results.append, results.append, **options)
        call.on_progress = lambda done, total: setattr(call, "cancelled", True)
        task_worker.submit(call)
        while not results:
            callbacks.get(timeout=60)()
        return results[0]

    task_worker.outcome = run_call
    yield task_worker
    task_worker.close()


def test_worker_reports_results_input_errors_internal_errors_and_cancellation(worker):
    assert worker.outcome(get_process_id) not in (None, os.getpid())
    assert str(worker.outcome(raise_input_error)) == "a.xlf, line 3: it is empty."
    error = worker.outcome(divide_by_zero)
    assert isinstance(error, WorkerInternalError)
    assert "ZeroDivisionError" in str(error)
    assert isinstance(worker.outcome(report_progress_forever), CancelledError)


def test_paused_worker_starts_no_call_until_it_is_resumed():
    callbacks, results = queue.Queue(), []
    task_worker = Worker(callbacks.put, in_thread=True)
    task_worker.set_paused(True)
    task_worker.submit(WorkerCall(get_process_id, results.append, results.append))
    with pytest.raises(queue.Empty):
        callbacks.get(timeout=0.1)
    task_worker.set_paused(False)
    callbacks.get(timeout=60)()
    task_worker.close()
    assert results == [os.getpid()]


def test_crashed_worker_process_is_reported_and_restarted(worker):
    first_pid = worker.outcome(get_process_id)
    assert isinstance(worker.outcome(exit_process), CaesuraError)
    assert worker.outcome(get_process_id) != first_pid


def test_newer_call_with_same_topic_cancels_older_call_and_drops_its_callbacks(worker):
    stale_results = []
    worker.submit(WorkerCall(report_progress_forever, stale_results.append, stale_results.append, topic="t"))
    assert isinstance(worker.outcome(get_process_id, topic="t"), int)
    assert stale_results == []
