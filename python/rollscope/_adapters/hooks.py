"""Watches a trainer's calls. Its arguments, results and errors pass as they would have."""

import contextlib
import functools
from collections.abc import Callable, Iterator
from typing import Any

from .._problems import Problems

Watcher = Callable[..., None]


class Hooks:
    def __init__(self, problems: Problems) -> None:
        self._problems = problems

    def guarded(self, watcher: Watcher | None, *args: Any, **kwargs: Any) -> None:
        if watcher:
            with self._problems.caught("record", "Some rollouts were not recorded"):
                watcher(*args, **kwargs)

    def watched(
        self, original: Callable[..., Any], before: Watcher | None, after: Watcher | None
    ) -> Callable[..., Any]:
        """`before` takes the call's arguments. `after` takes its result, and then those."""

        @functools.wraps(original)
        def call(*args: Any, **kwargs: Any) -> Any:
            self.guarded(before, *args, **kwargs)
            result = original(*args, **kwargs)
            self.guarded(after, result, *args, **kwargs)
            return result

        return call

    def watch(
        self, owner: Any, name: str, before: Watcher | None = None, after: Watcher | None = None
    ) -> None:
        setattr(owner, name, self.watched(getattr(owner, name), before, after))

    @contextlib.contextmanager
    def watching(
        self, owner: Any, name: str, before: Watcher | None = None, after: Watcher | None = None
    ) -> Iterator[None]:
        """Only for a while, and only if `owner` has it."""
        if not hasattr(owner, name):
            yield
            return
        own = vars(owner).get(name)
        self.watch(owner, name, before, after)
        try:
            yield
        finally:
            if own is None:
                delattr(owner, name)
            else:
                setattr(owner, name, own)

    def surround(
        self,
        owner: Any,
        name: str,
        enter: Callable[[contextlib.ExitStack], None] | None = None,
        leave: Callable[[BaseException | None], None] | None = None,
    ) -> None:
        """What `enter` puts on the stack lasts for the call. `leave` takes its error, if any."""
        original = getattr(owner, name)

        @functools.wraps(original)
        def call(*args: Any, **kwargs: Any) -> Any:
            with contextlib.ExitStack() as stack:
                self.guarded(enter, stack)
                try:
                    result = original(*args, **kwargs)
                except BaseException as error:
                    self.guarded(leave, error)
                    raise
                self.guarded(leave, None)
                return result

        setattr(owner, name, call)
