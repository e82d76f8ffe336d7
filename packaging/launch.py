"""The entry point of the bundle and of its worker processes."""

import os
import sys
from contextlib import suppress
from pathlib import Path

from app.main import main


def restore_environment() -> None:
    """Restore the environment, so that external programs do not load the bundled libraries."""
    for name in ("QT_PLUGIN_PATH", "QML2_IMPORT_PATH"):
        os.environ.pop(name, None)
    if sys.platform == "linux":
        os.environ.pop("LD_LIBRARY_PATH", None)
        if original := os.environ.pop("LD_LIBRARY_PATH_ORIG", None):
            os.environ["LD_LIBRARY_PATH"] = original
        os.environ["PYINSTALLER_RESET_ENVIRONMENT"] = "1"  # A worker sets the path again.
    # PyInstaller creates a matplotlib directory per process, which a killed worker would leak.
    with suppress(KeyError, OSError):
        Path(os.environ.pop("MPLCONFIGDIR")).rmdir()


if __name__ == "__main__":
    restore_environment()
    main()
