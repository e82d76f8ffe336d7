"""Work for worker processes, in a module that does not import Qt."""

import os
import time


def block_until_released(directory, progress):
    """Publish the process id, and wait for the file `release` without reporting progress."""
    (directory / f"{os.getpid()}.pid").touch()
    while not (directory / "release").exists():
        time.sleep(0.02)
    return "finished"
