"""File locks. The system drops one when its holder dies, so none is ever stale."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from relay.errors import Unavailable
from relay.files import StrPath

if sys.platform == "win32":
    import msvcrt

    def _acquire(descriptor: int) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)

else:
    import fcntl

    def _acquire(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)


@contextmanager
def locked(path: StrPath, seconds: float) -> Iterator[None]:
    """Hold the lock at `path`, waiting at most `seconds` for it."""
    deadline = time.monotonic() + seconds
    with open(path, "ab") as file:
        while True:
            try:
                _acquire(file.fileno())
                break
            except (BlockingIOError, PermissionError):
                if time.monotonic() >= deadline:
                    raise Unavailable("base.lock-timeout", path=path, seconds=seconds) from None
                time.sleep(0.02)
        yield
