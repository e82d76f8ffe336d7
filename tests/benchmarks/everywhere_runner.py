"""Runs the rows of one part in a child process, and restarts it after a crash or a timeout."""

import importlib
import multiprocessing
import os
import time
from contextlib import suppress
from typing import NamedTuple

lazy import psutil

lazy from tests.benchmarks.everywhere_cache import isolate_environment


class Timing(NamedTuple):
    seconds: float = 0
    cpu_seconds: float = 0  # Including all child processes.
    # In the window, the longest interval between event loop iterations, by two clocks.
    thread_cpu: float = 0
    wall: float = 0
    message: str = ""

    @property
    def has_failed(self):
        return "FAILED" in self.message


def read_cpu_seconds():
    """Return the CPU time of this process and all its descendants, including those that have ended."""
    seconds = time.process_time() + sum(os.times()[2:4])
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            seconds += sum(child.cpu_times()[:4])
    return seconds


def _serve_rows(module_name, directory, names, pipe):
    os.chdir(directory)
    isolate_environment(directory)
    with importlib.import_module(module_name).open_part(directory) as time_row:
        pipe.send(None)
        for name in names:
            pipe.send(time_row(name))


def _kill_process_tree(process):
    with suppress(psutil.Error):
        parent = psutil.Process(process.pid)
        for member in (*parent.children(recursive=True), parent):
            with suppress(psutil.Error):
                member.kill()
    process.join()


def iter_timings(module_name, directory, names, timeout):
    """Yield each of `names` with its `Timing`.

    The module has a context manager `open_part(directory)`, whose value is a function from a name to a `Timing`.
    """
    context, remaining_names = multiprocessing.get_context("spawn"), list(names)

    def receive_result():
        if not receiver.poll(timeout):
            raise TimeoutError(f"no result after {timeout} s")
        return receiver.recv()

    while remaining_names:
        receiver, sender = context.Pipe(duplex=False)
        process = context.Process(target=_serve_rows, args=(module_name, directory, remaining_names, sender))
        process.start()
        sender.close()
        try:
            receive_result()
            while remaining_names:
                timing = receive_result()
                yield remaining_names.pop(0), timing
            process.join(timeout)
        except (EOFError, TimeoutError) as error:
            yield remaining_names.pop(0), Timing(message=f"FAILED: {str(error) or 'the process crashed'}")
        finally:
            if process.is_alive():
                _kill_process_tree(process)
