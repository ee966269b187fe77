"""Copies a step out of the caller's tensors. This is all that recording costs its thread."""

from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from . import _json
from ._arrays import (
    Array,
    Span,
    Tensor,
    flattened,
    heads,
    is_matrix,
    offsets_of,
    rows_of,
    span_length,
    spans_in,
    to_numpy,
)
from ._rollouts import FLAGS, JSONS, NUMBERS, SIDES, TEXTS, UNUSED, MicroBatch, Rollouts

_COLUMN_TYPES: dict[object, DTypeLike] = {int: np.int64, int | None: np.int64, float: np.float64}


@dataclass
class Snapshot:
    """By their names in a step file."""

    tensors: dict[str, Array] = field(default_factory=dict)
    texts: dict[str, list[bytes]] = field(default_factory=dict)
    # Each is text, or token ids that are still to be decoded.
    prompts: list[str | Array] | None = None

    def size(self) -> int:
        texts = sum(len(text) for column in self.texts.values() for text in column)
        prompts = 4 * sum(len(prompt) for prompt in self.prompts or ())
        return texts + prompts + sum(tensor.nbytes for tensor in self.tensors.values())


def items_of(values: Any) -> list[Any]:
    return list(values.tolist() if hasattr(values, "tolist") else values)


def _spans_of(rollouts: Rollouts) -> list[Span]:
    if rollouts.attention_mask is not None:
        return spans_in(rollouts.attention_mask)
    if rollouts.lengths is not None:
        return heads(to_numpy(rollouts.lengths))
    return heads([len(row) for row in rows_of(rollouts.ids)])


class _Tokens:
    """Where each rollout's tokens are, in the fields that the caller gives."""

    def __init__(self, rollouts: Rollouts) -> None:
        self.spans = _spans_of(rollouts)
        self.lengths = [span_length(span) for span in self.spans]
        self.widths = [len(row) for row in rows_of(rollouts.ids)]
        self.is_padded = is_matrix(rollouts.ids)
        if len(self.spans) != len(self.widths):
            raise ValueError(f"ids has {len(self.widths)} rows, with {len(self.spans)} lengths")

    def take(
        self, name: str, values: Tensor, owners: Sequence[int], keep: set[int], trimmed: bool
    ) -> list[Tensor]:
        """Row i of `values` is that of rollout `owners[i]`. It may have had padding `trimmed`."""
        rows, taken = rows_of(values), []
        if len(rows) != len(owners):
            raise ValueError(f"{name} has {len(rows)} rows, and must have {len(owners)}")
        is_padded = is_matrix(values)
        for i, owner in enumerate(owners):
            if owner not in keep:
                continue
            row, length = rows[i], self.lengths[owner]
            width, full = len(row), self.widths[owner]
            # One that is wider than padded ids holds something else too, such as the prompt.
            may_differ = (trimmed and width < full) if self.is_padded else True
            if width != length and (width == full or (is_padded and may_differ)):
                row = (row if hasattr(row, "shape") else np.asarray(row))[self.spans[owner]]
            if len(row) != length or getattr(row, "ndim", 1) != 1:
                raise ValueError(f"row {i} of {name} has {width} values, for {length} tokens")
            taken.append(row)
        return taken


def _add_tokens(out: Snapshot, rollouts: Rollouts, tokens: _Tokens, kept: list[int]) -> None:
    owners, keep = range(len(rollouts.group)), set(kept)
    columns: list[tuple[str, str, Tensor, DTypeLike]] = [
        ("ids", "token/id", rollouts.ids, np.int32),
        ("mask", "token/mask", rollouts.mask, np.uint8),
        *((name, f"signal/{name}", v, np.float32) for name, v in rollouts.signals.items()),
    ]
    for name, stored, values, dtype in columns:
        if values is not None:
            out.tensors[stored] = flattened(tokens.take(name, values, owners, keep, False), dtype)
    out.tensors["token/offsets"] = offsets_of([tokens.lengths[row] for row in kept])


def _add_uses(
    out: Snapshot, batches: Sequence[MicroBatch], tokens: _Tokens, kept: list[int], step: int
) -> None:
    place, keep = {row: i for i, row in enumerate(kept)}, set(kept)
    is_weighted = any(batch.token_weights is not None for batch in batches)
    uses: list[tuple[int, int]] = []
    log_probs, weights = [], []
    for number, batch in enumerate(batches):
        owners = [int(row) for row in items_of(batch.rollouts)]
        if not all(0 <= row < len(tokens.lengths) for row in owners):
            raise ValueError(f"micro-batch {number} names a rollout that the step does not have")
        uses += [(row, number) for row in owners if row in keep]
        rows = tokens.take("log_probs", batch.log_probs, owners, keep, True)
        log_probs += rows
        if batch.token_weights is not None:
            weights += tokens.take("token_weights", batch.token_weights, owners, keep, True)
        elif is_weighted:
            weights += [np.ones(len(row), np.float32) for row in rows]

    out.tensors |= {
        "use/rollout": np.array([place[row] for row, _ in uses], np.int64),
        "use/micro_batch": np.array([number for _, number in uses], np.int64),
        "use/weight": np.ones(len(uses)),
        "use/offsets": offsets_of([tokens.lengths[row] for row, _ in uses]),
        "use/log_prob": flattened(log_probs, np.float32),
        "micro_batch/scale": np.ones(len(batches)),
        "micro_batch/tis_imp_ratio_cap": np.full(len(batches), -1.0),
    }
    if is_weighted:
        out.tensors["use/token_weight"] = flattened(weights, np.float32)
    for column in fields(MicroBatch):
        name, values = f"micro_batch/{column.name}", [getattr(b, column.name) for b in batches]
        if column.type is str:
            out.texts[name] = [_json.utf8(value) for value in values]
        elif column.type in _COLUMN_TYPES:
            numbers = [step if value is None else float(value) for value in values]
            out.tensors[name] = np.array(numbers).astype(_COLUMN_TYPES[column.type])


def _add_facts(out: Snapshot, rollouts: Rollouts, kept: list[int]) -> None:
    count = len(rollouts.group)

    def items(name: str, values: Any) -> list[Any]:
        if len(values) != count:
            raise ValueError(f"{name} has {len(values)} entries, for {count} rollouts")
        return [values[row] for row in kept]

    def numbers(name: str, values: Tensor) -> Array:
        array = to_numpy(values).astype(np.float64)
        if array.shape not in ((count,), (count, 1)):
            raise ValueError(f"{name} has the shape {array.shape}, for {count} rollouts")
        return array.reshape(count)[kept]

    def codes(name: str, values: Any, known: tuple[str | None, ...]) -> Array:
        if unknown := [value for value in values if value not in known]:
            raise ValueError(f"{name} holds {unknown[0]!r}, which is none of {known}")
        return np.array([known.index(value) for value in items(name, values)], np.uint8)

    for name, values in vars(rollouts).items():
        stored = f"rollout/{name}"
        if values is None:
            continue
        if name in NUMBERS:
            out.tensors[stored] = numbers(name, values)
        elif name in FLAGS:
            out.tensors[stored] = (numbers(name, values) != 0).astype(np.uint8)
        elif name in TEXTS or name == "response":
            out.texts[stored] = [_json.utf8(str(item)) for item in items(name, items_of(values))]
        elif name in JSONS:
            given = items(name, items_of(values))
            if any(item is not None for item in given):
                out.texts[stored] = [b"" if item is None else _json.dumps(item) for item in given]
        elif name in ("unused", "side"):
            out.tensors[stored] = codes(name, values, UNUSED if name == "unused" else SIDES)
    for name, values in rollouts.reward_parts.items():
        out.tensors[f"reward_part/{name}"] = numbers(name, values)
    if rollouts.prompt is not None:
        out.prompts = [
            prompt if isinstance(prompt, str) else to_numpy(prompt).astype(np.int32)
            for prompt in items("prompt", rows_of(rollouts.prompt))
        ]
    if rollouts.turns is not None and any(turns := items("turns", rollouts.turns)):
        out.tensors["turn/offsets"] = offsets_of([len(row) for row in turns])
        out.tensors["turn/start"] = np.array([int(t[1]) for row in turns for t in row], np.int64)
        out.texts["turn/role"] = [_json.utf8(role) for row in turns for role, _ in row]


def snapshot(
    step: int, rollouts: Rollouts, batches: Sequence[MicroBatch], kept: list[int]
) -> Snapshot:
    """Of the rollouts whose indexes are `kept`. Raises ValueError where shapes do not agree."""
    out = Snapshot()
    _add_facts(out, rollouts, kept)
    if rollouts.ids is not None:
        tokens = _Tokens(rollouts)
        _add_tokens(out, rollouts, tokens, kept)
        if batches:
            _add_uses(out, batches, tokens, kept, step)
    elif batches or rollouts.signals:
        raise ValueError("signals and micro-batches need the tokens' ids")
    return out
