"""Times a call in a forked process, which has its parent's modules but no cache from an earlier row."""

import gc
import importlib
import multiprocessing
import time

from tests.benchmarks.everywhere_runner import Timing, read_cpu_seconds
from tests.startup_cache import WORKER_LIBRARIES, list_worker_modules


def list_preloaded_modules():
    return [*WORKER_LIBRARIES, "matplotlib.figure", *list_worker_modules()]


def preload_modules():
    for name in list_preloaded_modules():
        importlib.import_module(name)
    gc.freeze()


def _time_call(function, pipe):
    cpu_start, start, message = read_cpu_seconds(), time.perf_counter(), ""
    try:
        function()
    except Exception as error:
        message = f"FAILED: {type(error).__name__}: {error}"[:200]
    pipe.send(Timing(time.perf_counter() - start, read_cpu_seconds() - cpu_start, message=message))


def time_in_fork(function):
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=_time_call, args=(function, sender))
    process.start()
    sender.close()
    timing = receiver.recv()
    process.join()
    return timing
