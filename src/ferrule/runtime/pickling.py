"""Pickles modules, classes and functions as the way to reach them, and plain structs as their bytes.

The reader may have only a wheel, and not have imported it yet. So every way starts at the module, and uses names,
which still hold after a rebuild.
"""

from __future__ import annotations

import copyreg
import operator
import sys
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from pickle import PicklingError, UnpicklingError
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from . import _native, helpers, memory, structs
from ._native import Pointer
from .packages import cpp_attribute
from .templates import ClassTemplate, FunctionTemplate

if TYPE_CHECKING:
    from .modules import Module

Reduced = tuple[Any, ...]


def reduce_module(module: Module) -> Reduced:
    if module.is_packaged:
        return resolve_name, (f"{module.name}:__ferrule__",)
    described = {
        name: {key: found for key, member in members.items() if (found := helpers.describe(member))}
        for name, members in module.helpers.items()
    }
    return module.reopen, (module.folder, module.options, module.base), described


def reference_to(value: Any) -> Reduced | None:
    """None if it isn't this runtime's."""
    if isinstance(value, type):
        is_bound = "__cpp_name__" in vars(value) or "_native_type" in vars(value)
        return _class(value, sys.modules[value.__module__].__ferrule__) if is_bound else None
    if isinstance(value, ClassTemplate):
        return _member(value, value.__cpp_name__.rpartition("::")[2], value._module)
    if isinstance(value, FunctionTemplate):
        return _member(value, value.__name__, value._module)
    source = _native.source_of(value)
    return source and _member(value, value.__name__, source.module)


def by_path(module: Module, *path: str) -> Reduced:
    first, dot, rest = ".".join(filter(None, path)).partition(".")
    return operator.attrgetter(f"root.{cpp_attribute(module.root, first)}{dot}{rest}".rstrip(".")), (module,)


def _class(cls: Any, module: Module) -> Reduced:
    find = operator.attrgetter(f"root.{cls.__qualname__}")
    with suppress(AttributeError):  # no attribute leads to an instance of a template
        if find(module) is cls:
            return find, (module,)
    return module.instance, (getattr(cls, "_native_type", cls).__cpp_name__,)


def _member(value: object, name: str, module: Module) -> Reduced:
    """It was reached through a namespace or a class, so that has been made."""
    scopes = [
        (made, by_path(module, module.table[number][1], name))
        for number, made in list(module.made.items())
        if module.table[number][0] == "Namespace"
    ]
    scopes += [(cls, (getattr, (cls, name))) for cls in list(module.family.values())]
    for scope, to_member in scopes:
        attribute = cpp_attribute(scope, name) if scope is module.root else name
        if found := _route(value, getattr(scope, attribute, None), to_member):
            return found
    raise PicklingError(f"{name} can't be pickled, because no attribute of {module.name} leads to it")


def _route(value: object, candidate: object, to_candidate: Reduced) -> Reduced | None:
    if candidate is value:
        return to_candidate
    for arguments, instance in candidate._by_arguments.items() if isinstance(candidate, FunctionTemplate) else ():
        if found := _route(value, instance, (operator.getitem, (candidate, arguments))):
            return found
    return None


def _bound_class(instance: object) -> Any:
    return next((cls for cls in type(instance).__mro__ if "__cpp_name__" in vars(cls)), None)


def _refusal(instance: Pointer) -> str | None:
    if (cls := _bound_class(instance)) is None:
        return "it is only a pointer"
    _, is_trivial, has_pointers = _native.describe_class(cls)
    if not is_trivial or not getattr(cls, "__copy__", None):
        return "it isn't a plain struct"
    if has_pointers:
        return "it holds pointers, which mean nothing in another process"
    _, position, limit, *_ = _native.get_bounds(instance)
    return None if limit in (None, position + 1) else "it is an array"


def reduce_instance(instance: Pointer) -> Reduced:
    if reason := _refusal(instance):
        raise TypeError(
            f"a native {type(instance).__name__} can't be copied or pickled, because {reason}. "
            "Send what it is made from, or register a reducer with copyreg.pickle."
        )
    _native.require_live(instance)
    data = bytes(memory.as_byte_buffer(instance))
    own: Any = object.__getstate__(instance)  # a Python subclass's dictionary, with its slots if it has any
    attributes = {**(own[0] or {}), **own[1]} if isinstance(own, tuple) else own or {}
    state = _layout(_bound_class(instance)), data, attributes
    return copyreg.__newobj__, (type(instance),), state  # type: ignore[attr-defined]


def restore_instance(instance: Pointer, state: tuple[int, bytes, dict[str, Any]]) -> None:
    layout, data, attributes = state
    cls = _bound_class(instance)
    if layout != _layout(cls):
        raise UnpicklingError(f"the fields of {cls.__qualname__}, or their enums, have changed since this was pickled")
    # A type's alignment divides its size.
    room = memory.malloc(2 * len(data))
    place = room.get_pointer(-room.address % (len(data) & -len(data)))
    memory.memmove(place, data, len(data))
    cls.__init__(instance, _native.borrow(cls, _native.get_bounds(place)[0], room))
    for name, value in attributes.items():
        object.__setattr__(instance, name, value)


@cache
def _layout(cls: Any) -> int:
    """The bytes hold an enum as its number, so the numbering is part of the layout."""
    # Only a field knows the add-on that a template's instance is from.
    places = (each._layout for each in vars(cls).values() if isinstance(each, _native.Field))
    module = next((place[1] for place in places if place), cls.__ferrule__)
    enums = sorted(_enums_in_type(module, cls.__cpp_name__, set()))
    return zlib.crc32(repr((_native.describe_class(cls)[0], structs.layout_of(cls), *enums)).encode())


def _enums_in_type(module: Module | None, cpp_name: str, seen: set[object]) -> Iterator[Any]:
    if module and (number := module.table.find(module._types, cpp_name)):
        yield from _enums_in(module, number, seen)
    elif module:
        yield from _enums_in_type(module.base, cpp_name, seen)


def _enums_in(module: Module, number: int, seen: set[object]) -> Iterator[Any]:
    """The members of each enum that a record's fields hold, at any depth."""
    if (module, number) in seen:
        return
    seen.add((module, number))
    parts = []
    match module.table[number]:
        case "Enum", *_, members, _:
            yield sorted(members)
        case "Inherited", cpp_name:
            yield from _enums_in_type(module.base, cpp_name, seen)
        case "Class", _, _, _, _, _, bases, *_, members:
            # A `std::array` has no fields, but its copy is a list of what it holds.
            fields = (each for name, each in members if name == "_copy" or module.table[each][0] == "Attribute")
            parts = [*(base for base, *_ in bases), *fields]
        case ("Attribute", _, _, _, False, _, _, int(getter), *_) | ("Method", getter, *_):
            parts = [result for _, result, *_ in module.table[getter][2]]
        case "Converter", _, arguments:
            parts = [each[0] for each in arguments if type(each) is tuple]
    for part in parts:
        yield from _enums_in(module, part, seen)
