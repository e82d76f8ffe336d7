"""Job functions that fail. A worker imports this module, so it must not load Qt before `app.ui`."""

import os


def exit_process(progress):
    os._exit(1)


def raise_memory_error(progress):
    raise MemoryError
