"""Native tensors as NumPy arrays, for the presets that have them."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np


def view_of(data: Any, size: int, dtype: Any, shape: Sequence[int]) -> Any:
    """`data` is a Pointer to `size` bytes, which the array keeps alive."""
    if not math.prod(shape):
        return np.empty(shape, dtype)
    if data is None:
        raise ValueError("the tensor has no memory yet")
    data.capacity = size
    return np.frombuffer(data.as_byte_buffer(), dtype, math.prod(shape)).reshape(shape)
