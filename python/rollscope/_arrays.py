"""Takes the real tokens out of a caller's tensors, without importing PyTorch."""

import sys
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import DTypeLike, NDArray

# A PyTorch tensor, a NumPy array or a list, or a list of them.
Tensor: TypeAlias = Any
Array: TypeAlias = NDArray[Any]
# Where a row's real tokens are.
Span: TypeAlias = slice | Array


def _is_torch(value: Tensor) -> bool:
    torch = sys.modules.get("torch")
    return torch is not None and isinstance(value, torch.Tensor)


def to_numpy(value: Tensor) -> Array:
    """It may share memory with `value`."""
    if isinstance(value, list | tuple) and value and _is_torch(value[0]):
        return np.stack([to_numpy(item) for item in value])
    if not _is_torch(value):
        return np.asarray(value)
    value = value.detach().cpu()
    # NumPy has no bfloat16 or float8.
    small = value.is_floating_point() and value.element_size() < 4
    return np.asarray((value.float() if small else value).numpy())


def is_matrix(value: Tensor) -> bool:
    """As against rows that each have their own length."""
    return not getattr(value, "is_nested", False) and getattr(value, "ndim", 0) == 2


def rows_of(value: Tensor) -> Any:
    """Something that gives a row by its index. A row that is never taken is never copied."""
    if not _is_torch(value):
        return value
    value = value.detach()
    if value.is_nested:
        is_packed = value.layout == sys.modules["torch"].jagged and value.lengths() is None
        if not is_packed or value.dim() != 2:
            return value.unbind()
        # Several times as fast as unbind.
        flat, ends = rows_of(value.values()), value.offsets().tolist()
        return [flat[start:end] for start, end in zip(ends, ends[1:], strict=False)]
    is_free = value.device.type == "cpu" and not (
        value.is_floating_point() and value.element_size() < 4
    )
    return value.numpy() if is_free else value


def spans_in(attention_mask: Tensor) -> list[Span]:
    spans: list[Span] = []
    for row in to_numpy(attention_mask):
        real = row != 0
        start, count = int(real.argmax()), int(np.count_nonzero(real))
        whole = real[start : start + count].all()
        spans.append(slice(start, start + count) if whole else np.flatnonzero(real))
    return spans


def span_length(span: Span) -> int:
    return int(span.stop - span.start) if isinstance(span, slice) else len(span)


def flattened(rows: Sequence[Tensor], dtype: DTypeLike) -> Array:
    """A new array. Rows on an accelerator are joined there, and cross in one piece."""
    if rows and all(_is_torch(row) for row in rows):
        return to_numpy(sys.modules["torch"].cat(list(rows))).astype(dtype, copy=False)
    arrays = [to_numpy(row) for row in rows] or [np.empty(0)]
    return np.concatenate(arrays, dtype=dtype, casting="unsafe")


def offsets_of(lengths: Sequence[int] | Array) -> Array:
    return np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)], dtype=np.int64)


def cut(values: Tensor, spans: Sequence[Span], dtype: DTypeLike) -> list[Array]:
    """Each row's real tokens, as a copy that is safe to keep."""
    rows = rows_of(values)
    flat = flattened([rows[i][span] for i, span in enumerate(spans)], dtype)
    ends = offsets_of([span_length(span) for span in spans])
    if len(flat) != ends[-1]:
        raise ValueError(f"{len(flat)} values were given for {ends[-1]} tokens")
    return [flat[start:end] for start, end in zip(ends, ends[1:], strict=False)]


def heads(lengths: Sequence[int] | Array) -> list[Span]:
    """For rows that are padded on the right, or not at all."""
    return [slice(0, int(length)) for length in lengths]
