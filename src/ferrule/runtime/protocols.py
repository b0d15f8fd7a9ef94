"""The special methods that are written in Python, on top of a class's bound members."""

from __future__ import annotations

import operator

from . import _native
from ._native import Pointer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Members = dict[str, Any]


def add(
    cls: type,
    members: Members,
    protocols: tuple[str, ...],
    assigned_fields: tuple[str, ...],
    constructor: _native.Function | None,
    left_out_bases: list[type],
) -> None:
    for form in {"bag", "array", "sequence", "set", "map", "string"}.intersection(protocols):
        from .containers import add_form

        add_form(cls, members, form)
    if "parts" in protocols:
        from .parts import open_parts

        members["_open"] = open_parts
    if "holder" in protocols:
        _native.set_closure_finder(cls, members.pop("_find_closures"))
    if "membership" in protocols:
        members["__contains__"] = _has_key
    elif "keyed" in protocols:
        members["__contains__"] = _refusing_membership
    if "unhashable" in protocols:
        members["__hash__"] = None
    if "inequality" in protocols:
        members["__ne__"] = object.__ne__  # negates __eq__, where Pointer's compares addresses
    if "equality" in protocols:
        members["__eq__"] = _not_different
    if "iterator" in protocols:
        members["__iter__"] = _itself
    if "not_iterable" in protocols:
        members["__iter__"] = None  # or Python would count up through operator[] for ever
    if "assigned_items" in protocols:
        members["__setitem__"] = _assigning_items(members.get("__setitem__"))
    if "checked_items" in protocols:
        members.update({key: _checking(members[key]) for key in ("__getitem__", "__setitem__") if key in members})
    if "arrow" in protocols:
        members.update(__getattr__=_get_through_arrow, __setattr__=_set_through_arrow)
    if assigned_fields and constructor:
        members["__init__"] = _assigning_fields(cls, assigned_fields, constructor)
    for base in left_out_bases:
        for name in dir(base):
            if name not in members and not any(name in vars(each) for each in cls.__mro__):
                members[name] = _from_base(base, name)


def add_shortcuts(cls: type, bound: Members, protocols: tuple[str, ...]) -> None:
    """Lets the native half index and iterate by itself. `bound` has the members as C++ gave them."""
    find, has = bound.get, protocols.__contains__
    if has("iterator"):
        _native.use_items(cls, next=find("__next__"))
    elif has("parts"):
        _native.use_items(cls, locate=find("_locate"), has_parts=True)
    elif has("checked_items"):
        setter = None if has("assigned_items") else find("__setitem__")
        _native.use_items(cls, length=find("__len__"), get=find("__getitem__"), set=setter)
    elif has("array") or has("sequence") or has("map"):
        length, locate = None if has("map") else find("__len__"), find("_locate") or find("_find")
        _native.use_items(
            cls, length=length, get=find("_get"), set=find("_set"), locate=locate, gives_views="_locate" in bound
        )


def _not_different(self: object, other: object) -> Any:
    different = self.__ne__(other)
    return different if different is NotImplemented else not different


def _has_key(self: Any, key: object) -> bool:
    return bool((self.contains if hasattr(self, "contains") else self.count)(key))


def _refusing_membership(self: object, _: object) -> bool:
    raise TypeError(f"`in` could mean a key or a value of this {type(self).__name__}: use its own method, or `list`")


def _itself(self: object) -> object:
    return self


def _assigning_items(set_value: Callable[..., None] | None) -> Callable[..., None]:
    def __setitem__(self: Any, key: object, value: object) -> None:
        item = self[key]
        if isinstance(item, Pointer) and hasattr(item, "assign"):
            item.assign(value)
        elif set_value:
            set_value(self, key, value)
        else:
            raise TypeError(f"an item of a {type(self).__name__} can't be assigned")

    return __setitem__


def _checking(method: Callable[..., Any]) -> Callable[..., Any]:
    def checked(self: Any, index: int, *value: object) -> Any:
        position, length = operator.index(index), len(self)
        if not -length <= position < length:
            raise IndexError(f"index {index} is out of range for a {type(self).__name__} of {length}")
        return method(self, position % length, *value)

    checked.__doc__ = method.__doc__
    checked.__name__ = method.__name__
    return checked


def _pointee(self: Any, name: str) -> object:
    target = self._ferrule_arrow()
    if target is None:
        raise AttributeError(f"this {type(self).__name__} is null, so it has no attribute {name!r}")
    return target


def _get_through_arrow(self: Any, name: str) -> Any:
    if name.startswith("__") or any(name in vars(cls) for cls in type(self).__mro__):
        return object.__getattribute__(self, name)  # raises as it would without the arrow
    return getattr(_pointee(self, name), name)


def _set_through_arrow(self: Any, name: str, value: object) -> None:
    is_own = any(name in vars(cls) for cls in type(self).__mro__) or type(self).__dictoffset__
    if is_own:
        object.__setattr__(self, name, value)
    else:
        setattr(_pointee(self, name), name, value)


def _assigning_fields(cls: type, fields: tuple[str, ...], constructor: _native.Function) -> Callable[..., None]:
    def __init__(self: Pointer, /, *args: object, **kwargs: object) -> None:
        if len(args) == 1 and not kwargs and isinstance(args[0], cls):
            _native.construct(constructor, self, args, {})
            return
        values = dict(zip(fields, args, strict=False))
        if len(args) > len(fields) or not kwargs.keys() <= set(fields) - values.keys():
            raise TypeError(f"{cls.__name__}() takes each of its fields at most once: {', '.join(fields)}")
        _native.construct(constructor, self, (), {})
        for name, value in (values | kwargs).items():
            setattr(self, name, value)

    __init__.__doc__ = f"{cls.__name__}({', '.join(f'{name}=...' for name in fields)})"
    return __init__


def _from_base(base: type, name: str) -> object:
    member: Any = next(vars(each)[name] for each in base.__mro__ if name in vars(each))
    if type(member).__name__ != "method_descriptor":
        return member
    # A method descriptor refuses an object that isn't an instance of its class.
    return lambda self, *args, **kwargs: member(_native.cast(self, base), *args, **kwargs)
