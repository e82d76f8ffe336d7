"""The entry point, which starts the GUI or a CLI command.

Worker processes re-import this module, so its top-level imports must be lightweight.
"""

import atexit
import gc
import os
import sys
from collections.abc import Sequence
from pathlib import Path
lazy import multiprocessing

lazy from app.cli.root import run_cli
lazy from app.ui.application import run_application
lazy from tm.output_journal import WATCHDOG_OPTION, watch_journal

# Large files allocate millions of small objects but few cycles. Also applies to workers.
gc.set_threshold(50_000, 20, 20)


def _open_window(database: Path | None, files: Sequence[Path], sample: bool) -> int:
    gc.disable()  # `run_application` enables it when the window is open. Until then, it would find no garbage.
    return run_application(database, files, sample)


def main() -> None:
    atexit.register(gc.freeze)  # Otherwise shutdown collects every imported class and function, for up to 0.1 s.
    if getattr(sys, "frozen", False):
        multiprocessing.freeze_support()
    if sys.argv[1:2] == [WATCHDOG_OPTION]:  # A bundle has no interpreter to run the script with.
        watch_journal(Path(sys.argv[2]))
        return
    os.environ.setdefault("CAESURA_PARALLEL", "1")  # See app.tasks.parallel.
    run_cli(_open_window)


if __name__ == "__main__":
    main()
