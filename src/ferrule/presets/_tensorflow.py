"""The helpers of the `tensorflow` preset: NumPy arrays in and out of tensors."""

from __future__ import annotations

from typing import Any

import ml_dtypes
import numpy as np

from ..runtime.codes import NUMBER_CODES
from ._arrays import view_of

_STRING = 7
# By the numbers of tensorflow::DataType.
_DTYPES: dict[int, Any] = {
    **{1: "f4", 2: "f8", 3: "i4", 4: "u1", 5: "i2", 6: "i1", 8: "c8", 9: "i8", 10: "?", 14: ml_dtypes.bfloat16},
    **{17: "u2", 18: "c16", 19: "f2", 22: "u4", 23: "u8"},
}
_NUMBERS = {np.dtype(dtype): number for number, dtype in _DTYPES.items()}
_CPP_NAMES = NUMBER_CODES | {f"{sign}int{bits}_t": f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)}


def as_array(tensor: Any, dtype: Any = None, copy: bool | None = None) -> Any:
    """A view, but for strings, which are copied as bytes."""
    shape = tensor.shape().dim_sizes()
    if tensor.dtype() == _STRING:
        strings = tensor.__ferrule__.root.ferrule_tensorflow.strings_of(tensor)
        array = np.array([each.encode(errors="surrogateescape") for each in strings], object).reshape(shape)
    elif tensor.dtype() in _DTYPES:
        # Through a copy, which shares the memory, and keeps it if this tensor is given another's.
        array = view_of(type(tensor)(tensor).data(), tensor.TotalBytes(), _DTYPES[tensor.dtype()], shape)
    else:
        raise TypeError(f"NumPy has no dtype for {tensor.dtype()!r}")
    return np.array(array, dtype, copy=copy)


def from_array(cls: Any, array: Any) -> Any:
    """A copy, since TensorFlow needs its memory aligned to 64 bytes."""
    if array.dtype.kind in "OSUT":
        return cls.__ferrule__.root.ferrule_tensorflow.of_strings(np.ravel(array).tolist(), array.shape)
    number = _NUMBERS.get(array.dtype.newbyteorder("="))
    if number is None:
        raise TypeError(f"TensorFlow has no dtype for {array.dtype}")
    tensor = cls(number, array.shape)
    as_array(tensor)[...] = array
    return tensor


def from_literal(cls: Any, value: Any) -> Any:
    """As in TensorFlow's Python API, floats are float32, and integers are int32 if they fit."""
    array = np.asarray(value)
    has_own_dtype = isinstance(value, np.generic)
    if array.dtype == np.float64 and not has_own_dtype:
        array = array.astype(np.float32)
    elif array.dtype == np.int64 and not has_own_dtype and (array.astype(np.int32) == array).all():
        array = array.astype(np.int32)
    return cls(array)


def from_sizes(cls: Any, sizes: Any) -> Any:
    shape = cls()
    for size in sizes:
        shape.AddDim(size)
    return shape


def check(status: Any) -> None:
    """Raises unless it is OK."""
    if not status.ok():
        raise RuntimeError(status.ToString())


def is_ok(status: Any) -> Any:
    return status.ok()


def describe(status: Any) -> Any:
    return status.ToString()


class TypedView:
    """`tensor.vec["float"]()` and its kin give an array, and raise where C++'s would abort."""

    def __init__(self, rank: int | None, tensor: Any = None, dtype: Any = None, flattens: bool = False) -> None:
        self._rank, self._tensor, self._dtype, self._flattens = rank, tensor, dtype, flattens

    def __get__(self, tensor: Any, _: type | None = None) -> TypedView:
        return self if tensor is None else TypedView(self._rank, tensor, None, self._flattens)

    def __getitem__(self, arguments: Any) -> TypedView:
        element, rank = arguments if isinstance(arguments, tuple) else (arguments, self._rank)
        dtype = np.dtype("i" if element is int else _CPP_NAMES.get(element, element))
        return TypedView(rank, self._tensor, dtype, self._flattens)

    def __call__(self) -> Any:
        array = as_array(self._tensor)
        if self._dtype is not None and array.dtype != self._dtype:
            raise TypeError(f"the tensor holds {array.dtype}, and not {self._dtype}")
        if self._rank is not None and array.ndim != self._rank:
            raise ValueError(f"expected a tensor of {self._rank} dimension(s), got the shape {array.shape}")
        return array.reshape(-1) if self._flattens else array


scalar, vec, matrix, tensor, flat = *map(TypedView, (0, 1, 2, None)), TypedView(None, flattens=True)
TENSORS = dict.fromkeys((np.ndarray, np.generic), from_array)
LITERALS = dict.fromkeys((np.generic, int, float, complex, str, bytes, list, tuple), from_literal)
SHAPES = dict.fromkeys((list, tuple), from_sizes)

HELPERS: dict[str, dict[str, object]] = {
    "tensorflow::Tensor": {
        **{"__accepts__": TENSORS, "__array__": as_array},
        **{"scalar": scalar, "vec": vec, "matrix": matrix, "tensor": tensor, "flat": flat},
    },
    "absl::Status": {"check": check, "__bool__": is_ok, "__str__": describe},
    "tensorflow::TensorShape": {"__accepts__": SHAPES},
    "tensorflow::PartialTensorShape": {"__accepts__": SHAPES},
    "tensorflow::Input": {"__accepts__": LITERALS},
    "tensorflow::Input::Initializer": {"__accepts__": LITERALS},
}
