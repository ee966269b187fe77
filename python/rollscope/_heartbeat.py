"""Tells readers that the trainer is still there."""

import contextlib
import os
import socket
from pathlib import Path
from typing import Any

from . import _layout

INTERVAL_SECONDS = 5.0


def _identity(pid: int) -> dict[str, Any]:
    identity: dict[str, Any] = {"host": socket.gethostname(), "pid": pid}
    with contextlib.suppress(OSError):
        identity["pid_namespace"] = os.readlink("/proc/self/ns/pid")
        # The fields after the command's name, which may hold anything, begin with the third.
        fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].split()
        if fields[0] != b"Z":
            identity["process_start"] = fields[19].decode()
    return identity


def beat(attempt: Path, counter: int, final_path: Path | None = None) -> None:
    """It names its folder, so that a copy of the folder is not taken for the live run."""
    folder = {"folder": final_path or attempt, "folder_id": str(attempt.stat().st_ino)}
    heartbeat = {**_identity(os.getpid()), "counter": counter, **folder}
    _layout.write_json(attempt / "heartbeat.json", heartbeat)


def counter_of(attempt: Path) -> object:
    return _layout.json_if_there(attempt / "heartbeat.json").get("counter")


def is_surely_alive(attempt: Path) -> bool:
    """Only Linux can say so, and only of a process on this machine."""
    last = _layout.json_if_there(attempt / "heartbeat.json")
    if "process_start" not in last or not isinstance(last.get("pid"), int):
        return False
    original = Path(last.get("folder", attempt))
    if original.is_dir() and not original.samefile(attempt):
        return False
    keys = ("host", "pid_namespace", "process_start")
    identity = _identity(last["pid"])
    return all(identity.get(key) == last.get(key) for key in keys)
