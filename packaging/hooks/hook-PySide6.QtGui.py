"""Qt's plugins, less those that bring GTK, QML or OpenGL drivers which the window never uses."""

import re

from PyInstaller.utils.hooks.qt import add_qt6_dependencies

_UNUSED = re.compile(r"gtk3|virtualkeyboard|egl|glintegration|graphics-integration|linuxfb|vnc|vkkhr|generic|qpdf")

hiddenimports, qt_binaries, datas = add_qt6_dependencies(__file__)
binaries = [binary for binary in qt_binaries if not _UNUSED.search(binary[0].rpartition("plugins")[2])]
