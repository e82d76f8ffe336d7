"""The graphical interface. Only this package imports Qt, and it is imported before any module that does."""

import builtins
import importlib

# Qt loads the system's libexpat through fontconfig. If that is older than the one that Python was
# built with, a later `import pyexpat` fails, and with it openpyxl and all else that uses `xml`.
import pyexpat  # noqa: F401

# For `from __feature__ import ...`, which Caesura does not use, PySide6 installs an import hook that reads the source
# of every module imported afterwards. That would add a quarter to the time of all imports.
_builtin_import = builtins.__import__
importlib.import_module("PySide6.QtCore")
builtins.__import__ = _builtin_import
