"""Completes a snapshot, and lays it out as a safetensors file."""

import hashlib
import json
from collections.abc import Iterator, Mapping

import numpy as np

from . import _json
from ._arrays import Array, offsets_of
from ._snapshot import Snapshot
from ._vocabulary import Vocabulary

_TYPE_NAMES = {"float64": "F64", "int64": "I64", "float32": "F32", "int32": "I32", "uint8": "U8"}


def _add_texts(step: Snapshot, vocabulary: Vocabulary | None) -> None:
    tensors, texts = step.tensors, step.texts
    if step.prompts is not None and (vocabulary or all(isinstance(p, str) for p in step.prompts)):
        texts["rollout/prompt"] = [
            _json.utf8(vocabulary.decode(p) if vocabulary and not isinstance(p, str) else str(p))
            for p in step.prompts
        ]
        hashes = [hashlib.sha256(p).hexdigest()[:16].encode() for p in texts["rollout/prompt"]]
        texts.setdefault("rollout/prompt_id", hashes)
    if vocabulary and "token/id" in tensors and "rollout/response" not in texts:
        texts["rollout/response"] = [
            _json.utf8(vocabulary.decode(tensors["token/id"][row])) for row in _rows(tensors)
        ]


def _rows(tensors: Mapping[str, Array]) -> list[slice]:
    offsets = tensors["token/offsets"].tolist()
    return [slice(start, end) for start, end in zip(offsets, offsets[1:], strict=False)]


def _add_signals(tensors: dict[str, Array]) -> None:
    """An advantage or a reward that was given for the rollout is the tokens' too, and back."""
    offsets = tensors["token/offsets"]
    lengths = np.diff(offsets)
    if "signal/advantage" not in tensors and "rollout/advantage" in tensors:
        advantages = tensors["rollout/advantage"].astype(np.float32)
        tensors["signal/advantage"] = np.repeat(advantages, lengths)
    elif "signal/advantage" in tensors and "rollout/advantage" not in tensors:
        values, mask = tensors["signal/advantage"], tensors.get("token/mask")
        counted = (values[r] if mask is None else values[r][mask[r] != 0] for r in _rows(tensors))
        means = [row.mean(dtype=np.float64) if len(row) else 0.0 for row in counted]
        tensors["rollout/advantage"] = np.array(means, np.float64)
    is_scored = "rollout/reward" in tensors and "rollout/side" not in tensors
    if is_scored and "signal/reward" not in tensors:
        tensors["signal/reward"] = np.zeros(offsets[-1], np.float32)
        last = offsets[1:][lengths > 0] - 1
        tensors["signal/reward"][last] = tensors["rollout/reward"][lengths > 0]


def encode(
    step: Snapshot, metadata: Mapping[str, object], vocabulary: Vocabulary | None
) -> Iterator[bytes | memoryview]:
    """The file, in pieces.

    The library is not used to write it: on a step of 1 GB, safetensors 0.6 holds the interpreter
    lock, and so the trainer, for 0.5 s or more, where `write` holds it for none.
    """
    tensors = step.tensors
    _add_texts(step, vocabulary)
    if "token/id" in tensors:
        _add_signals(tensors)
    pieces: dict[str, list[bytes | memoryview]] = {}
    for name, column in step.texts.items():
        tensors[f"{name}/offsets"] = offsets_of([len(text) for text in column])
        pieces[name] = list(column)

    header: dict[str, object] = {
        "__metadata__": {key: str(value) for key, value in metadata.items() if value is not None}
    }
    # With the widest types first, every tensor is aligned.
    names = [*sorted(tensors, key=lambda name: -tensors[name].itemsize), *step.texts]
    end = 0
    for name in names:
        dtype = tensors[name].dtype if name in tensors else np.dtype(np.uint8)
        if name in tensors:
            little = np.ascontiguousarray(tensors[name], dtype.newbyteorder("<"))
            pieces[name] = [little.view(np.uint8).data]
        size = sum(len(piece) for piece in pieces[name])
        header[name] = {
            "dtype": _TYPE_NAMES[dtype.name],
            "shape": [size // dtype.itemsize],
            "data_offsets": [end, end + size],
        }
        end += size
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    yield len(text).to_bytes(8, "little") + text
    for name in names:
        yield from pieces[name]
