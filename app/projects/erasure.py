"""Finishing pending erasures after a command has returned."""

import sys
from contextlib import suppress
lazy import subprocess

from tm.errors import CaesuraError
from tm.store.database import Store
from tm.store.erasure import finish_erasures, has_unattended_erasures, is_quick_to_erase


def resume_erasures(store: Store) -> None:
    """Finish pending erasures, in a detached process if that is slow. Failures stay pending."""
    with suppress(CaesuraError, OSError):
        if not has_unattended_erasures(store.path):
            return
        if is_quick_to_erase(store.path):
            finish_erasures(store)
            return
        # A multiprocessing child would be joined when this process exits.
        is_frozen = getattr(sys, "frozen", False)
        entry_point = [] if is_frozen else ["-P", "-c", "from app.main import main; main()"]
        subprocess.Popen(
            [sys.executable, *entry_point, "--db", store.path, "finish-erasing"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            creationflags=getattr(subprocess, "DETACHED_PROCESS", 0),
        )
