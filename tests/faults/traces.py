"""Search the data directory for a marker word."""

import subprocess
import sys

MARKER = "Zanzibarquokkas"
# The marker's lower-case stem in each encoding, to match any letter case or inflection.
_ENCODED_STEMS = [MARKER[:13].lower().encode(encoding) for encoding in ("utf-8", "utf-16-le", "utf-32-le")]


def find_marker_files(store):
    """Return the names of the files that contain `MARKER`. A subprocess reads them, because closing
    a database file in this process would release SQLite's locks on it.
    """
    script = (
        "import pathlib, sys\n"
        "for path in pathlib.Path(sys.argv[1]).rglob('*'):\n"
        "    data = (path.read_bytes() if path.is_file() else b'') + bytes(path)\n"
        f"    if any(form in data.lower() for form in {_ENCODED_STEMS}): print(path.name)"
    )
    command = [sys.executable, "-IS", "-c", script, store.path.parent]
    return subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
