"""A C array in a field or a variable, as a live sequence of fixed length."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterable, Iterator, Sequence
from copy import copy
from itertools import islice
from typing import Any

from ._native import IndexedPointer, Pointer

Accessor = Callable[..., Any]


def array_accessors(shape: tuple[int, ...], get: Accessor, set_: Accessor | None) -> tuple[Accessor, Accessor | None]:
    """From the accessors of one element to those of the whole array. A field's also take the object."""

    def view(*subject: object) -> Array:
        return Array(shape, get, set_, subject)

    def assign(*arguments: Any) -> None:
        view(*arguments[:-1])[:] = arguments[-1]

    return view, assign if set_ else None


class Array(Sequence[Any]):
    __slots__ = ("_get", "_prefix", "_set", "_shape")

    def __init__(
        self, shape: tuple[int, ...], get: Accessor, set_: Accessor | None, prefix: tuple[object, ...]
    ) -> None:
        self._shape = shape
        self._get = get
        self._set = set_
        self._prefix = prefix  # the object, if any, and the indexes of the outer dimensions

    def __len__(self) -> int:
        return self._shape[0]

    def __iter__(self) -> Iterator[Any]:
        return map(self._item, range(len(self)))

    def __getitem__(self, index: int | slice) -> Any:
        if isinstance(index, slice):
            return [self._item(i) for i in range(len(self))[index]]
        return self._item(self._checked(index))

    def __setitem__(self, index: int | slice, value: Any) -> None:
        if self._set is None:
            raise TypeError("the array is read-only")
        if isinstance(index, slice):
            self._assign(range(len(self))[index], value)
        elif len(self._shape) > 1:
            self._item(self._checked(index))[:] = value
        else:
            self._set(*self._prefix, self._checked(index), value)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Array | list | tuple):
            return NotImplemented
        return len(self) == len(other) and all(map(operator.eq, self, other))

    def __repr__(self) -> str:
        return repr(list(self))

    def _checked(self, index: int) -> int:
        if not -len(self) <= operator.index(index) < len(self):
            raise IndexError(f"index {index} is out of range for an array of {len(self)}")
        return operator.index(index) % len(self)

    def _item(self, index: int) -> Any:
        if len(self._shape) > 1:
            return Array(self._shape[1:], self._get, self._set, (*self._prefix, index))
        return self._get(*self._prefix, index)

    def _assign(self, indexes: range, values: Iterable[Any]) -> None:
        """All or nothing. The values may be views of this very array."""
        new = [self._detached(value) for value in islice(values, len(indexes) + 1)]  # there may be no end to them
        if len(new) != len(indexes):
            raise ValueError(f"expected {len(indexes)} values, got {'more' if len(new) > len(indexes) else len(new)}")
        old = [self._detached(self._item(index)) for index in indexes]
        done = 0
        try:
            for done, index in enumerate(indexes):
                self[index] = new[done]
        except BaseException:
            for index, value in zip(indexes[:done], old, strict=False):
                self[index] = value
            raise

    def _detached(self, value: Any) -> Any:
        holds_pointers = (self._get.__doc__ or "").endswith("| None") and not isinstance(value, Array)
        if isinstance(value, Array | IndexedPointer | list | tuple) and not holds_pointers:
            return [self._detached(each) for each in value]
        return copy(value) if isinstance(value, Pointer) and not holds_pointers else value
