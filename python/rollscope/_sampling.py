"""What is kept. Each choice follows from the step and the group, so all processes agree."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field

from . import _json


@dataclass
class Sampling:
    every: int = 1
    groups: float = 1.0
    max_gb: float | None = None
    _last_kept: int | None = field(default=None, init=False, repr=False)

    def __post_init__(self) -> None:
        if not isinstance(self.every, int) or self.every < 1:
            raise ValueError(f"every must be a whole number from 1, not {self.every!r}")
        if not isinstance(self.groups, int | float) or not 0 < self.groups <= 1:
            raise ValueError(f"groups must be a share above 0, up to 1, not {self.groups!r}")
        limit = self.max_gb
        if limit is not None and not (isinstance(limit, int | float) and limit > 0):
            raise ValueError(f"max_gb must be a number above 0, not {limit!r}")

    def wants(self, step: int) -> bool:
        """The first in each run of `every` steps, since a trainer need not sample at each step."""
        last = self._last_kept
        return last is None or last == step or step // self.every != last // self.every

    def keep(self, step: int) -> None:
        self._last_kept = step

    def rows(self, step: int, groups: Sequence[object]) -> list[int]:
        def draw(group: object) -> float:
            digest = hashlib.sha256(_json.utf8(f"{step} {group}")).digest()
            return int.from_bytes(digest[:6], "big") / 2**48

        if self.groups == 1:
            return list(range(len(groups)))
        kept = {group for group in set(groups) if draw(group) < self.groups}
        return [row for row, group in enumerate(groups) if group in kept]

    def to_json(self) -> dict[str, float]:
        given = {"every": self.every, "groups": self.groups, "max_gb": self.max_gb}
        return {name: value for name, value in given.items() if value is not None}
