"""What `attach` was given, and the check of a trainer's version."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from .._attempts import Target
from .._problems import Problems
from .._sampling import Sampling
from .._session import Session

# The name of a loss that a viewer must not run.
UNCHECKED_LOSS = "unchecked"

Version = tuple[int, ...]


@dataclass(frozen=True)
class Options:
    # Takes the trainer's own name for the run.
    target: Callable[[str | None], Target]
    sampling: Sampling
    check_version: bool
    problems: Problems

    def session(self, name: str | None, writer: int, writers: int) -> Session:
        sampling = Sampling(self.sampling.every, self.sampling.groups, self.sampling.max_gb)
        return Session(self.target(name), sampling, writer, writers, self.problems)

    def knows(self, trainer: str, version: str, first: Version, last: Version) -> bool:
        """Trainers change how they scale a loss, with nothing to show it but their version."""
        found = tuple(int(part) for part in re.findall(r"\d+", version)[:2])
        if first <= found <= last or not self.check_version:
            return True
        known = " to ".join(dict.fromkeys(".".join(map(str, v)) for v in (first, last)))
        self.problems.warn(
            "version",
            f"The recorder knows {trainer} {known}, and this is {version}. Rollouts and curves are"
            " recorded, but its loss is not recomputed, so there are no ratios or clipped tokens."
            " Update the recorder, or set check_version=False and see if what-if matches the log.",
        )
        return False
