"""The Python end of complex numbers, 128-bit integers, paths and times.

`fit` gives None for another type, 0 for the exact one, and 1 for one that converts.
"""

from __future__ import annotations

import numbers
import operator
import os
import pathlib
import re
from datetime import UTC, datetime, timedelta
from fractions import Fraction
from typing import Any

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


class Complex:
    def __init__(self, _: str) -> None:
        pass

    def fit(self, value: object) -> int | None:
        return 0 if isinstance(value, complex) else 2 if isinstance(value, numbers.Complex) else None

    def to_cpp(self, value: Any) -> tuple[float, float]:
        return complex(value).real, complex(value).imag

    def to_python(self, parts: tuple[float, float]) -> complex:
        return complex(*parts)


class UInt128:
    """Crosses as its two halves."""

    lowest = 0

    def __init__(self, _: str) -> None:
        pass

    def fit(self, value: Any) -> int | None:
        """An ordinary integer type is the better fit for a value that it holds."""
        return int(-(2**63) <= operator.index(value) < 2**64) if hasattr(value, "__index__") else None

    def to_cpp(self, value: Any) -> tuple[int, int]:
        number, highest = operator.index(value), self.lowest + 2**128 - 1
        if not self.lowest <= number <= highest:
            raise OverflowError(f"the integer is out of range: it must be from {self.lowest} to {highest}")
        return divmod(number % 2**128, 2**64)

    def to_python(self, halves: tuple[int, int]) -> int:
        return ((halves[0] << 64 | halves[1]) - self.lowest) % 2**128 + self.lowest


class Int128(UInt128):
    lowest = -(2**127)


class Path:
    def __init__(self, _: str) -> None:
        pass

    def fit(self, value: object) -> int | None:
        return 0 if isinstance(value, os.PathLike) else 1 if isinstance(value, str | bytes) else None

    def to_cpp(self, value: Any) -> bytes:
        encoded = os.fsencode(value)
        if b"\0" in encoded:
            raise ValueError("the path has an embedded NUL")
        return encoded

    def to_python(self, text: str) -> pathlib.Path:
        return pathlib.Path(os.fsdecode(text.encode(errors="surrogateescape")))


class Duration:
    """A timedelta, or a number of seconds. Whole ticks are cut toward zero, as by `duration_cast`."""

    def __init__(self, details: str) -> None:
        ratio, _, count_type = details.rpartition("> ")
        self._tick = Fraction(*map(int, re.findall(r"\d+", ratio)))
        self._is_whole = count_type != "double"

    def fit(self, value: object) -> int | None:
        return 0 if isinstance(value, timedelta) else 2 if type(value) in (int, float) else None

    def to_cpp(self, value: Any) -> float:
        seconds = Fraction(value // _MICROSECOND, 10**6) if isinstance(value, timedelta) else Fraction(str(value))
        return int(seconds / self._tick) if self._is_whole else float(seconds / self._tick)

    def to_python(self, ticks: float) -> Any:
        return round(Fraction(ticks) * self._tick * 10**6) * _MICROSECOND


class DateTime(Duration):
    """A naive datetime is local time. Results are in UTC."""

    def fit(self, value: object) -> int | None:
        return 0 if isinstance(value, datetime) else None

    def to_cpp(self, value: Any) -> float:
        return super().to_cpp(value.astimezone(UTC) - _EPOCH)

    def to_python(self, ticks: float) -> Any:
        return _EPOCH + super().to_python(ticks)
