"""Records of which output was written to which path, so that its earlier version is recognised.

They are per user and outside the store, since some commands open no store and others export from a
locked one. They hold only hashes. A lost record only causes one more confirmation prompt.
"""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

import platformdirs


def get_state_directory() -> Path:
    """Return the directory of the records and the rollback journals."""
    default = platformdirs.user_data_path("caesura", appauthor=False) / "outputs"
    return Path(os.environ.get("CAESURA_OUTPUT_STATE") or default).absolute()


def is_earlier_version(path: Path, identity: str) -> bool:
    """Return whether the file at `path` was written there as `identity` and is unmodified."""
    try:
        digests = _get_record_path(path).read_text("ascii", "replace").split()
        return bool(identity) and _compute_digest(path, identity) in digests
    except OSError:
        return False


def record_version(path: Path, identity: str, draft: Path) -> None:
    """Record that `draft` will replace `path`. A rollback leaves the previous record valid."""
    record_path = _get_record_path(path)
    with suppress(OSError):
        digests = [_compute_digest(draft, identity)]
        if record_path.exists() and path.is_file():
            recorded_digests = record_path.read_text("ascii", "replace").split()
            digests += {_compute_digest(path, identity)}.intersection(recorded_digests)
        record_path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        record_path.write_text("\n".join(digests), "ascii")


def _get_record_path(path: Path) -> Path:
    name = hashlib.sha256(os.fsencode(os.path.normcase(path))).hexdigest()
    return get_state_directory() / "records" / name


def _compute_digest(path: Path, identity: str) -> str:
    with path.open("rb") as file:
        content_digest = hashlib.file_digest(file, "sha256").hexdigest()
    return hashlib.sha256(ascii((identity, content_digest)).encode()).hexdigest()
