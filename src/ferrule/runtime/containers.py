"""Python's protocols for live containers and native strings, on top of their primitive methods."""

from __future__ import annotations

import operator
from collections import abc
from collections.abc import Iterable
from typing import Any

from . import _native
from .elements import is_element, overwrite
from .parts import is_whole


def _detached(value: Any) -> Any:
    if type(value) is tuple:
        return tuple(map(_detached, value))
    if is_element(value):
        return value._copy() if hasattr(value, "_snapshot") else value.__copy__()
    return value


class _Live:
    def _element(self: Any, key: object) -> Any:
        """An object is found anew at each use, so it survives growth, and raises once it is gone."""
        return _native.element(self, key)

    def _replace(self: Any, key: object, value: object) -> None:
        """Views of a plain object stand for its place, and so go on to show a new value that isn't an element."""
        if hasattr(self, "_locate") and self._locate(key) and (is_element(value) or is_whole(self._get(key))):
            overwrite(self._element(key), self._set, key, value)
        else:
            self._set(key, value)

    def _detach(self: Any, key: object) -> Any:
        """For an element that is about to be erased."""
        if hasattr(self, "_take"):
            return self._take(key)
        return _detached(self._element(key))

    def _release(self: Any, keys: Iterable[Any]) -> None:
        """Ends the objects that unique_ptrs own, in a way that their views find out about."""
        for key in keys if hasattr(self, "_take") else ():
            self._take(key)

    def assign(self: Any, values: object) -> Any:
        self._assign(values)
        return self

    def copy(self: Any) -> Any:
        """The contents, as one of Python's own types."""
        return self._copy()

    def __copy__(self: Any, _: object = None) -> Any:
        return type(self)(self)

    __deepcopy__ = __copy__

    def __repr__(self: Any) -> str:
        return _native.Pointer.__repr__(self) if not _native.get_bounds(self)[0] else repr(self._snapshot())

    def __eq__(self: Any, other: object) -> bool:
        return bool(self._snapshot() == (other._snapshot() if hasattr(other, "_snapshot") else other))

    __ne__ = object.__ne__
    __hash__: Any = None


class _Bag(_Live, abc.Collection[Any]):
    def _snapshot(self: Any) -> list[Any]:
        return list(self)

    def __iter__(self: Any) -> Any:
        return iter(self._copy())

    def __contains__(self: Any, value: object) -> bool:
        return value in self._snapshot()


class _Array(_Live, abc.Sequence[Any]):
    def _snapshot(self: Any) -> list[Any]:
        return list(self)

    def _index(self: Any, index: int) -> int:
        position, length = operator.index(index), len(self)
        if not -length <= position < length:
            raise IndexError(f"index {index} is out of range for a length of {length}")
        return position % length

    # With a keyword-only parameter, the interpreter won't inline it in place of the native shortcut.
    def __getitem__(self: Any, index: int | slice, *, _: object = None) -> Any:
        if isinstance(index, slice):
            return [self._element(i) for i in range(len(self))[index]]
        return self._element(self._index(index))

    def __setitem__(self: Any, index: int | slice, value: Any) -> None:
        if not isinstance(index, slice):
            self._replace(self._index(index), value)
            return
        values = self._copy()
        values[index] = value
        self._assign(values)

    def __iter__(self: Any) -> Any:
        if hasattr(self, "_copy") and not hasattr(self, "_locate"):
            return iter(self._copy())
        return _native.iterate(self)

    def reverse(self: Any) -> None:
        self._assign(self._copy()[::-1])

    def sort(self: Any, **options: Any) -> None:
        self._assign(sorted(self._copy(), **options))

    def __add__(self: Any, other: Iterable[Any]) -> list[Any]:
        return [*self, *other]

    def __radd__(self: Any, other: Iterable[Any]) -> list[Any]:
        return [*other, *self]


class _Sequence(_Array, abc.MutableSequence[Any]):
    def __delitem__(self: Any, index: int | slice) -> None:
        doomed = (
            range(len(self))[index] if isinstance(index, slice) else range(self._index(index), self._index(index) + 1)
        )
        self._release(doomed)
        if doomed and doomed.step == 1:
            self._erase(doomed.start, doomed.stop)
            return
        for i in sorted(doomed, reverse=True):
            self._erase(i, i + 1)

    def insert(self: Any, index: int, value: object) -> None:
        self._insert(slice(index, None).indices(len(self))[0], value)

    def extend(self: Any, values: Iterable[Any]) -> None:
        """All or nothing."""
        length = len(self)
        try:
            for value in list(values):
                self.append(value)
        except BaseException:
            del self[length:]
            raise

    def pop(self: Any, index: int = -1) -> Any:
        value = self._detach(self._index(index))
        del self[index]
        return value

    def clear(self: Any) -> None:
        del self[:]


class _Keyed(_Live):
    def __contains__(self: Any, key: object) -> bool:
        try:
            return bool(self._has(key))
        except (TypeError, OverflowError):
            return False


class _Set(_Keyed, abc.MutableSet[Any]):
    def _snapshot(self: Any) -> Any:
        return self._copy()

    @classmethod
    def _from_iterable(cls, values: Iterable[Any]) -> set[Any]:
        return set(values)

    def __iter__(self: Any) -> Any:
        return iter(self._copy())

    def clear(self: Any) -> None:
        self._assign(())

    def discard(self: Any, value: object) -> None:
        if value in self:
            self._erase(value)

    def update(self: Any, values: Iterable[Any]) -> None:
        for value in list(values):
            self.add(value)


class _Map(_Keyed, abc.MutableMapping[Any, Any]):
    def _snapshot(self: Any) -> dict[Any, Any]:
        return {tuple(key) if isinstance(key, list) else key: self[key] for key in self}

    def __iter__(self: Any) -> Any:
        return iter(self._keys())

    def __getitem__(self: Any, key: object, *, _: object = None) -> Any:
        if key not in self:
            raise KeyError(key)
        return self._element(key)

    def __setitem__(self: Any, key: object, value: object) -> None:
        self._replace(key, value)

    def __delitem__(self: Any, key: object) -> None:
        if key not in self:
            raise KeyError(key)
        self._release([key])
        self._erase(key)

    def clear(self: Any) -> None:
        for key in self:
            del self[key]

    def pop(self: Any, key: object, *default: object) -> Any:
        if key not in self:
            return default[0] if default else self[key]
        value = self._detach(key)
        del self[key]
        return value

    def popitem(self: Any) -> tuple[Any, Any]:
        if not len(self):
            raise KeyError("the map is empty")
        key = next(iter(self))
        return key, self.pop(key)

    def setdefault(self: Any, key: object, default: object = None) -> Any:
        if key not in self:
            self[key] = default
        return self[key]


class _String(_Live):
    def _snapshot(self: Any) -> str:
        return str(self)

    copy = _snapshot

    def __bytes__(self: Any) -> bytes:
        return str(self).encode(errors="surrogateescape")


FORMS: dict[str, type] = {
    "bag": _Bag,
    "array": _Array,
    "sequence": _Sequence,
    "set": _Set,
    "map": _Map,
    "string": _String,
}


def add_form(cls: type, members: dict[str, Any], form: str) -> None:
    """A bound class has a metaclass of its own, so it gets copies of the methods, and is registered."""
    mixin = FORMS[form]
    for base in mixin.__mro__[:-1]:
        for name, member in vars(base).items():
            is_method = (
                callable(member)
                or isinstance(member, classmethod)
                or name in ("__hash__", "__reversed__")
                or "marker" in name
            )
            if is_method and name not in ("__subclasshook__", "__class_getitem__", "__init_subclass__"):
                members.setdefault(name, member)
        if base.__module__ == "collections.abc":
            base.register(cls)  # type: ignore[attr-defined]
