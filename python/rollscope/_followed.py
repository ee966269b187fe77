"""A folder that the user may rename or move while it is being written to."""

import contextlib
import os
import sys
import weakref
from pathlib import Path


def _path_of(descriptor: int) -> Path:
    if sys.platform == "darwin":
        import fcntl

        found = fcntl.fcntl(descriptor, fcntl.F_GETPATH, bytes(1024))
        return Path(os.fsdecode(found.rstrip(b"\0")))
    return Path(os.readlink(f"/proc/self/fd/{descriptor}"))


class FollowedFolder:
    """It holds the folder open, and the system keeps track of it. Windows cannot open a folder."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._descriptor: int | None = None
        with contextlib.suppress(OSError):
            self._descriptor = os.open(path, os.O_RDONLY)
            weakref.finalize(self, os.close, self._descriptor).atexit = False

    @property
    def path(self) -> Path:
        """Where it is now, or where it last was if it has been deleted."""
        if self._descriptor is not None:
            with contextlib.suppress(OSError):
                now = _path_of(self._descriptor)
                if now.is_dir() and not (self._path.is_dir() and self._path.samefile(now)):
                    self._path = now
        return self._path
