"""How the script ended, for a handler that runs at exit.

Python gives such a handler an uncaught error, but never the exit code. So `sys.exit` and `exit` are
watched, and the script's outermost frame tells whether it came to its last line.
"""

import builtins
import dis
import functools
import sys
import threading
from collections.abc import Callable
from types import FrameType
from typing import Any


class UnknownExit(BaseException):
    """The script raised SystemExit itself, or called a `sys.exit` that it had looked up earlier."""


class _Watch:
    def __init__(self) -> None:
        self.exit: SystemExit | None = None
        self.outermost: FrameType | None = sys._current_frames().get(
            threading.main_thread().ident or 0
        )
        while self.outermost and self.outermost.f_back:
            self.outermost = self.outermost.f_back
        for module, name in ((sys, "exit"), (builtins, "exit"), (builtins, "quit")):
            if hasattr(module, name):
                setattr(module, name, self._watched(getattr(module, name)))

    def _watched(self, leave: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(leave)
        def watched(*args: Any, **kwargs: Any) -> Any:
            try:
                return leave(*args, **kwargs)
            except SystemExit as raised:
                # In any other thread, it ends only that thread.
                if threading.current_thread() is threading.main_thread():
                    self.exit = SystemExit(raised.code)
                raise

        return watched


@functools.cache
def watch() -> _Watch:
    """Call it before the script can end."""
    return _Watch()


def cause() -> BaseException | None:
    """What ended the script, or None if it came to its end."""
    seen = watch()
    # A prompt or a notebook outlives its errors.
    if hasattr(sys, "ps1") or seen.outermost is None:
        return None
    last_instruction = seen.outermost.f_code.co_code[seen.outermost.f_lasti]
    if "RETURN" in dis.opname[last_instruction]:
        return None
    return getattr(sys, "last_value", None) or seen.exit or UnknownExit()
