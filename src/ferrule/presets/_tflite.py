"""The helpers of the `tflite` preset."""

from __future__ import annotations

from typing import Any

import numpy as np

from ._arrays import view_of

# By the numbers of TfLiteType.
_DTYPES = {
    1: "f4",
    2: "i4",
    3: "u1",
    4: "i8",
    6: "?",
    7: "i2",
    8: "c8",
    9: "i1",
    10: "f2",
    11: "f8",
    12: "c16",
    13: "u8",
    16: "u4",
    17: "u2",
}


def shape(tensor: Any) -> tuple[int, ...]:
    """The sizes in `dims`."""
    return tuple(tensor.dims.data[: tensor.dims.size]) if tensor.dims else ()


def as_array(tensor: Any, dtype: Any = None, copy: bool | None = None) -> Any:
    """A view, which is valid until the interpreter allocates its tensors again."""
    if tensor.type not in _DTYPES:
        raise TypeError(f"NumPy has no dtype for {tensor.type!r}")
    array = view_of(tensor.data.data, tensor.bytes, _DTYPES[tensor.type], shape(tensor))
    array.flags.writeable = tensor.allocation_type.name != "kTfLiteMmapRo"  # the model's file
    return np.array(array, dtype, copy=copy)
