"""A thread that does the writing, behind a queue that is bounded in bytes."""

import threading
import time
from collections import deque
from collections.abc import Callable

# A step of the DAPO paper is about 1 GB. One that is larger still passes, alone.
MAX_WAITING_BYTES = 2**30


class Background:
    def __init__(self) -> None:
        self._jobs: deque[tuple[Callable[[], None], int]] = deque()
        self._changed = threading.Condition()
        self._waiting_bytes = 0
        self._last_progress = time.monotonic()
        self._closing = False
        self._thread = threading.Thread(target=self._work, name="rollscope", daemon=True)
        self._thread.start()

    def is_full(self) -> bool:
        return self._waiting_bytes >= MAX_WAITING_BYTES

    def add(self, job: Callable[[], None], size: int = 0) -> None:
        """It never waits. The job must catch its own errors."""
        with self._changed:
            self._jobs.append((job, size))
            self._waiting_bytes += size
            self._changed.notify()

    def finish(self, patience: float) -> bool:
        """Returns whether all jobs were done. It gives up on one that takes `patience` seconds."""
        with self._changed:
            self._closing = True
            self._last_progress = time.monotonic()
            self._changed.notify()
        while self._thread.is_alive() and time.monotonic() - self._last_progress < patience:
            self._thread.join(0.1)
        return not self._thread.is_alive()

    def _work(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._jobs or self._closing)
                if not self._jobs:
                    return
                job, size = self._jobs.popleft()
            job()
            # It holds its step's arrays.
            del job
            with self._changed:
                self._waiting_bytes -= size
                self._last_progress = time.monotonic()
