"""The adapter of the `eigen` preset."""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from ..runtime.codes import NUMBER_CODES

_DENSE = re.compile(r"Eigen::(?:Matrix|Array)<(.+?), (-?\d+), (-?\d+)(?:, (\d+))?")


class Dense:
    def __init__(self, cpp_type: str) -> None:
        dense = _DENSE.search(cpp_type)
        if not dense or dense[1] not in NUMBER_CODES:
            raise TypeError(f"NumPy has no element type for {cpp_type}")
        self._dtype = np.dtype(NUMBER_CODES[dense[1]])
        self._shape = int(dense[2]), int(dense[3])
        by_rows = int(dense[4]) & 1 if dense[4] else self._shape[0] == 1 != self._shape[1]
        self._order: Any = "C" if by_rows else "F"
        view = re.search(r"Eigen::(Ref|Map)<(const )?", cpp_type)
        self._is_view = bool(view)
        self._is_reference = cpp_type.endswith("&")
        self._writes = not view[2] if view else self._is_reference and not cpp_type.startswith("const ")
        self._takes_any_step = not view or bool(re.search(r"Eigen::(InnerStride<(-1)?>|Stride<-1, -1>)", cpp_type))
        self._takes_outer_step = bool(view and (view[1] == "Ref" or "Stride<" in cpp_type))
        self._alignment = int(found[1]) if view and (found := re.search(r">, (\d+)[,>]", cpp_type)) else 0

    def fit(self, value: object) -> int | None:
        if not isinstance(value, np.ndarray | list | tuple):
            return None
        try:
            self.to_cpp(value)
        except (TypeError, ValueError, OverflowError):
            return -1
        return 0 if isinstance(value, np.ndarray) and value.dtype == self._dtype else 1

    def to_cpp(self, value: Any) -> tuple[Any, list[int]]:
        matrix = self._as_matrix(np.asarray(value))
        if self._writes:
            if not (isinstance(value, np.ndarray) and value.flags.writeable and matrix.dtype == self._dtype):
                raise TypeError(f"C++ may write to it, so it must be a writable array of {self._dtype}")
            if not self._has_usable_layout(matrix):
                raise TypeError(f"C++ writes to it in place, so it must be aligned and have order={self._order!r}")
        elif matrix.dtype != self._dtype or not self._has_usable_layout(matrix):
            matrix = self._converted(matrix)
        steps = self._steps(matrix)
        extent = (
            1 + sum(step * (length - 1) for step, length in zip(steps, matrix.shape, strict=True)) if matrix.size else 0
        )
        return np.lib.stride_tricks.as_strided(matrix, (extent,), (matrix.itemsize,)), [*matrix.shape, *steps]

    def to_python(self, parts: list[Any]) -> Any:
        data, rows, columns, by_rows = parts
        # It is a copy, so a change to what C++ still has would be lost.
        memory = data if self._is_view or self._is_reference else bytearray(data)
        flat = np.frombuffer(memory, self._dtype)
        return flat if 1 in self._shape else flat.reshape((rows, columns), order="C" if by_rows else "F")

    def _as_matrix(self, array: Any) -> Any:
        if array.ndim == 1:
            array = array[None, :] if self._shape[0] == 1 != self._shape[1] else array[:, None]
        if array.ndim != 2 or any(
            wanted not in (-1, length) for wanted, length in zip(self._shape, array.shape, strict=True)
        ):
            raise ValueError(f"expected an array of shape {self._shape}, where -1 is any length, got {array.shape}")
        return array

    def _converted(self, matrix: Any) -> Any:
        is_whole = matrix.dtype.kind in "iu" and self._dtype.kind in "iu"
        converted = matrix.astype(
            self._dtype, order=self._order, casting="unsafe" if is_whole or not matrix.size else "same_kind"
        )
        if is_whole and (converted != matrix).any():
            raise OverflowError(f"an element is out of range for {self._dtype}")
        return converted

    def _steps(self, matrix: Any) -> list[int]:
        """Along a dimension of one, any step is as good as the one that Eigen expects."""
        packed = (1, matrix.shape[0]) if self._order == "F" else (matrix.shape[1], 1)
        pairs = zip(matrix.strides, matrix.shape, packed, strict=True)
        return [stride // matrix.itemsize if length > 1 else max(usual, 1) for stride, length, usual in pairs]

    def _has_usable_layout(self, matrix: Any) -> bool:
        steps = self._steps(matrix)
        if not matrix.flags.aligned or min(steps) <= 0 or (self._alignment and matrix.ctypes.data % self._alignment):
            return False
        if any(stride % matrix.itemsize for stride in matrix.strides):
            return False
        inner = steps[0 if self._order == "F" else 1]
        return self._takes_any_step or (
            inner == 1 if self._takes_outer_step else matrix.flags[f"{self._order}_CONTIGUOUS"]
        )
