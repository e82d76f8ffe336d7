"""Open file description (OFD) locks, which survive the close of any other descriptor."""

import errno
import struct
import sys
import time
from enum import Enum

_POLL_SECONDS = 0.002


class LockMode(Enum):
    """The values name constants of `fcntl`."""

    SHARED = "F_RDLCK"
    EXCLUSIVE = "F_WRLCK"
    UNLOCKED = "F_UNLCK"


def set_lock(descriptor: int, mode: LockMode, offset: int, length: int = 1, timeout: float = 0) -> bool:
    """Set `mode` on a byte range. Return False if another lock conflicts for `timeout` seconds.

    Where the system or file system has no OFD locks, do nothing and return True.
    """
    if sys.platform == "win32":
        return True
    import fcntl

    lock_type = getattr(fcntl, mode.value)
    if sys.platform == "darwin":  # Older SDKs omit the constant, and `struct flock` differs.
        command = getattr(fcntl, "F_OFD_SETLK", 90)
        request = struct.pack("qqihh", offset, length, 0, lock_type, 0)
    elif sys.platform == "linux":
        command = fcntl.F_OFD_SETLK
        request = struct.pack("hhqqi0q", lock_type, 0, offset, length, 0)
    else:
        return True
    deadline = time.monotonic() + timeout
    while True:
        try:
            fcntl.fcntl(descriptor, command, request)
        except OSError as error:
            if error.errno not in (errno.EAGAIN, errno.EACCES):
                return True
        else:
            return True
        if time.monotonic() >= deadline:
            return False
        time.sleep(_POLL_SECONDS)
