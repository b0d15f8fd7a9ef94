"""Pointers to numbers and to pointers. One implementation serves them all."""

from __future__ import annotations

from . import _native
from ._native import Pointer
from .pointer import add_members

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator
    from typing import Any

_TRAITS = 0b111000  # plain, trivially copyable, and counted in the totals
_IS_HANDLE = 0b100


class _Elements:
    """Indexes count from the position, and stop at the limit."""

    def __init__(self: Any, contents: int | Iterable[Any] | None = None) -> None:
        """A number gives that many zeros, an iterable is copied, and nothing gives a null pointer."""
        if contents is None:
            _native.set_bounds(self, 0, 0, 0, 0, 0)
        elif hasattr(contents, "__index__") and not hasattr(contents, "__len__"):
            _native.allocate_in(self, contents)  # type: ignore[arg-type]
        else:
            values = self._prepare(contents)
            _native.allocate_in(self, len(values))
            self._copy_in(values)

    def _prepare(self: Any, values: Any) -> Any:
        """A buffer that has this very type of element, or else a list."""
        try:
            buffer = memoryview(values)
        except (TypeError, ValueError):
            return list(values)
        is_same = buffer.format == self._code != "P" and buffer.ndim == 1
        return buffer if is_same else list(values)

    def _copy_in(self: Any, values: Any) -> None:
        if isinstance(values, memoryview):
            memoryview(self)[:] = values
            return
        for i, value in enumerate(values):
            self[i] = value

    def _indexes(self: Any, key: slice) -> range:
        _native.require_live(self)
        if self.limit is None and key.stop is not None and min(key.start or 0, key.stop, key.step or 1) >= 0:
            return range(key.stop)[key]
        return range(len(self))[key]

    def _get_slice(self: Any, key: slice) -> Any:
        """A view, or for a slice with a step a list."""
        indexes = self._indexes(key)
        if indexes.step != 1:
            return [self[i] for i in indexes]
        view = self.get_pointer()
        _native.set_bounds(view, view.address + indexes.start * self.sizeof(), 0, len(indexes), len(indexes), 0)
        return view

    def _set_slice(self: Any, key: slice, values: Any) -> None:
        """All or nothing: the values are converted first."""
        values = self._prepare(values)
        indexes = self._indexes(key)
        if len(values) != len(indexes):
            raise ValueError(f"expected {len(indexes)} values, got {len(values)}")
        if isinstance(values, list):
            staged = BY_CODE[self._code](values)
            values = list(staged) if self._code == "P" else memoryview(staged)
        if indexes.step == 1:
            self._get_slice(key)._copy_in(values)
            return
        for i, value in zip(indexes, list(values), strict=True):
            self[i] = value

    def __iter__(self: Any) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))

    def __reversed__(self: Any) -> Iterator[Any]:
        return map(self.__getitem__, reversed(range(len(self))))

    def __bool__(self: Any) -> bool:
        return not self.is_null()

    def __eq__(self: Any, other: object) -> bool:
        """By address, like any pointer. Against a list or a tuple, by value."""
        return list(self) == list(other) if isinstance(other, list | tuple) else Pointer.__eq__(self, other)

    __ne__ = object.__ne__
    __hash__ = Pointer.__hash__


class _Bytes:
    def __init__(self: Any, contents: int | str | Iterable[int] | None = None) -> None:
        """Text and bytes get a terminator, which lies just past the limit."""
        if not isinstance(contents, str | bytes | bytearray):
            _Elements.__init__(self, contents)
            return
        data = contents.encode(errors="surrogateescape") if isinstance(contents, str) else contents
        _native.allocate_in(self, len(data) + 1)
        self.limit = len(data)
        self[:] = data

    def _prepare(self: Any, values: Any) -> Any:
        return (
            memoryview(values).cast(self._code)
            if isinstance(values, bytes | bytearray)
            else _Elements._prepare(self, values)
        )

    @property
    def string(self) -> str:
        """The text from the position to the first NUL, or to the limit."""
        return _native.read_string(self)


class _Pointers:
    def _prepare(self, values: Iterable[Any]) -> list[Any]:
        return [BytePointer(each) if isinstance(each, str) else each for each in values]


def _define(name: str, code: str, size: int, element: int, *more: type) -> Any:
    body = {"__module__": "ferrule", "__slots__": (), "__doc__": _Elements.__doc__, "_code": code}
    traits = _TRAITS | _IS_HANDLE * (code == "P")
    cls = _native.define_class(
        (name, (_native.IndexedPointer,), body),
        None,
        size=size,
        alignment=size,
        element=element,
        code=code,
        traits=traits,
    )
    for members in more:
        add_members(cls, members)
    _native.complete_class(cls, None, None, None, None)
    return cls


def _integers(name: str, code: str, size: int) -> Any:
    element = _native.converter_makers["integer"](size, code.islower(), 8 * size, 0)
    return _define(name, code, size, element, *[_Bytes] * (size == 1))


add_members(_native.IndexedPointer, _Elements)
_makers = _native.converter_makers

BytePointer, UBytePointer = _integers("BytePointer", "b", 1), _integers("UBytePointer", "B", 1)
ShortPointer, UShortPointer = _integers("ShortPointer", "h", 2), _integers("UShortPointer", "H", 2)
IntPointer, UIntPointer = _integers("IntPointer", "i", 4), _integers("UIntPointer", "I", 4)
LongPointer, ULongPointer = _integers("LongPointer", "l", 8), _integers("ULongPointer", "L", 8)
SizeTPointer = _integers("SizeTPointer", "L", 8)
BoolPointer = _define("BoolPointer", "?", 1, _makers["bool"](0))
FloatPointer = _define("FloatPointer", "f", 4, _makers["real"](4, 0))
DoublePointer = _define("DoublePointer", "d", 8, _makers["real"](8, 0))
# Its elements are converted as for a `const void*` that C++ stores.
PointerPointer = _define(
    "PointerPointer", "P", 8, _makers["buffer"](ord("v"), 1, 0, False, True, False, True, 0), _Pointers
)

BY_CODE = {
    cls._code: cls
    for cls in (
        *(BytePointer, UBytePointer, ShortPointer, UShortPointer, IntPointer, UIntPointer, LongPointer, ULongPointer),
        *(BoolPointer, FloatPointer, DoublePointer, PointerPointer),
    )
}
