"""The marker files beside a store that show which processes are erasing in it."""

import os
import time
import zlib
from pathlib import Path

from tm.files import find_orphaned_paths, make_temporary_path

ERASURE_TIMEOUT = 300  # Seconds to wait for another process that is erasing.


def make_marker_path(store_path: Path) -> Path:
    """Return a new path for a marker of this process."""
    return make_temporary_path(store_path.parent, _get_suffix(store_path))


def list_stale_markers(store_path: Path) -> list[Path]:
    """Return the markers whose process has exited."""
    return find_orphaned_paths(store_path.parent, _get_suffix(store_path))


def list_live_markers(store_path: Path) -> set[Path]:
    """Return the markers of the live processes on this computer."""
    host_prefix = make_temporary_path(store_path.parent).name.rsplit("-", 2)[0]
    markers = set(store_path.parent.glob(f"{host_prefix}-*{_get_suffix(store_path)}"))
    return markers.difference(list_stale_markers(store_path))


def is_erased_by_other_process(store_path: Path) -> bool:
    process_prefix = make_temporary_path(store_path.parent).name.rpartition("-")[0]
    return any(not marker.name.startswith(f"{process_prefix}-") for marker in list_live_markers(store_path))


def wait_for_running_erasure(store_path: Path) -> None:
    deadline = time.monotonic() + ERASURE_TIMEOUT
    while list_live_markers(store_path) and time.monotonic() < deadline:
        time.sleep(0.2)


def _get_suffix(store_path: Path) -> str:
    return f".{zlib.crc32(os.fsencode(store_path.name)):08x}.erasing"
