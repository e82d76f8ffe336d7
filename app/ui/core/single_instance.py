"""One window per store: a second launch forwards its files to the first."""

import hashlib
import json
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from PySide6.QtCore import QDir, QLockFile, QObject
lazy from PySide6.QtNetwork import QLocalServer, QLocalSocket

_SOCKET_TIMEOUT_MS = 3000
_STARTUP_TIMEOUT_MS = 30_000


def _get_server_name(store_path: Path) -> str:
    digest = hashlib.sha256(bytes(store_path.resolve())).hexdigest()
    return f"caesura-{digest[:20]}"


def acquire_startup_lock(store_path: Path) -> QLockFile:
    """Wait until an earlier launch listens. Windows starts one process per selected file."""
    lock = QLockFile(QDir.temp().filePath(f"{_get_server_name(store_path)}.lock"))
    lock.tryLock(_STARTUP_TIMEOUT_MS)
    return lock


def forward_request(store_path: Path, files: Sequence[Path], sample: bool) -> bool:
    """Send the request to a running window. Return False if none is listening."""
    socket = QLocalSocket()
    socket.connectToServer(_get_server_name(store_path))
    if not socket.waitForConnected(_SOCKET_TIMEOUT_MS):
        return False
    if sys.platform == "win32":
        import ctypes

        # Otherwise the window only flashes in the taskbar.
        ctypes.windll.user32.AllowSetForegroundWindow(-1)
    request = {"files": [str(file.absolute()) for file in files], "sample": sample}
    socket.write(json.dumps(request).encode() + b"\n")
    socket.waitForBytesWritten(_SOCKET_TIMEOUT_MS)
    socket.disconnectFromServer()
    return True


def start_server(store_path: Path, parent: QObject, on_request: Callable[[list[Path], bool], None]) -> None:
    """Listen for requests on a local socket or pipe that only this user can open."""
    server = QLocalServer(parent)
    server.setSocketOptions(QLocalServer.SocketOption.UserAccessOption)
    # Remove a stale socket left by a killed process.
    QLocalServer.removeServer(_get_server_name(store_path))
    server.listen(_get_server_name(store_path))

    def accept_connection() -> None:
        socket = server.nextPendingConnection()

        def read_request() -> None:
            if socket.canReadLine():
                request = json.loads(bytes(socket.readLine().data()))
                socket.deleteLater()
                on_request(list(map(Path, request["files"])), request["sample"])

        socket.readyRead.connect(read_request)
        read_request()

    server.newConnection.connect(accept_connection)
