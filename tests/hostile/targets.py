"""Finds every callable and field of a namespace by introspection."""

import contextlib
import enum
import inspect
import re
from collections.abc import Callable, Sequence
from functools import partial
from typing import Generic, NamedTuple

from ferrule import LibraryException, Pointer

from .values import m, makers, whole

# These take the caller's word for what is in memory or who frees it, or they aren't about the instance.
TRUSTING = {"with_deallocator", "deallocator", "capacity", "limit", "position", "offset_address", "get_pointer", "cast"}
TRUSTING |= {"__class__", "__dict__", "__init_subclass__", "__class_getitem__", "__subclasshook__", "__new__"}
BUILT_IN = makers("""ferrule.IntPointer([1, 2, 3]); ferrule.BytePointer('abc'); ferrule.BoolPointer(3); Ref(1)
    m.std.string('abc'); ferrule.array(m.Plain, 2)""")
STATIC = staticmethod | classmethod | type(len) | type(vars(dict)["fromkeys"])


class Target(NamedTuple):
    path: str
    declaration: str  # its name in C++, if it has one
    act: Callable
    forms: list  # the parameters' names, for each overload
    subject: Callable | None = None  # makes `self`


def forms_of(name, function):
    headings = re.findall(rf"^{re.escape(name)}\((.*)\)(?: ->.*)?$", function.__doc__ or "", re.MULTILINE)
    if forms := [re.findall(r"(?:^|, )(\w+): ", each) for each in headings]:
        return forms
    with contextlib.suppress(TypeError, ValueError):
        parameters = inspect.signature(function).parameters.values()
        if all(each.kind != each.VAR_POSITIONAL for each in parameters):
            return [[each.name for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD]]
    return [[], ["first"], ["first", "second"]]


def accessors(path, declaration, name, subject):
    yield Target(path, declaration, lambda self: getattr(self, name), [[]], subject)
    yield Target(f"set {path}", "", lambda self, value: setattr(self, name, value), [[name]], subject)
    yield Target(f"del {path}", "", lambda self: delattr(self, name), [[]], subject)


def members(path, subject, seen, inherited=False):
    """The methods and fields of what `subject` makes, and those of the views that its fields give."""
    sample = subject()
    cls = type(sample)
    if cls in seen:
        return
    seen.add(cls)
    scope = cls.__qualname__.replace(".", "::")
    common = [object, Generic, BaseException, Exception, *([] if inherited else [Pointer])]
    names = {name for base in cls.__mro__ if base not in common for name in vars(base)} | {"__init__", "__repr__"}
    if isinstance(sample, LibraryException):
        names |= set(dir(sample)) - set(dir(Pointer)) - set(dir(Exception))
    for name in sorted(names - TRUSTING):
        found = inspect.getattr_static(cls, name, None)
        if name.startswith("_") and not name.endswith("__"):
            continue
        value = getattr(sample, name, None)
        if inspect.isroutine(value):
            forms = forms_of(cls.__name__, cls) if name == "__init__" else forms_of(name, value)
            if isinstance(found, STATIC):
                yield Target(f"{path}.{name}", f"{scope}::{name}", value, forms)
            else:
                # Through the class, so that `self` can be anything too.
                unbound = getattr(cls, name, None) or (lambda self, *args, name=name: getattr(self, name)(*args))
                yield Target(f"{path}.{name}", f"{scope}::{name}", unbound, forms, subject)
        elif not name.startswith("_") and not isinstance(value, type):
            yield from accessors(f"{path}.{name}", f"{scope}::{name}", name, subject)
            if isinstance(value, Pointer | Sequence) and not isinstance(value, str | tuple):
                yield from members(f"{path}.{name}", lambda name=name: getattr(whole(subject()), name), seen)


def find(namespace):
    if namespace == "built_in":
        for text, make in BUILT_IN.items():
            yield from members(text, make, set(), inherited="Int" in text or "Plain" in text)
        return
    scope, prefix = (m, "") if namespace == "global" else (getattr(m, namespace), f"{namespace}::")
    seen = set() if scope is m else {m.Item, m.Plain}
    for name in dir(scope):
        found, path = getattr(scope, name), prefix + name
        if name.startswith("_") or name == "std" or inspect.ismodule(found) or isinstance(found, enum.Enum):
            continue
        if isinstance(found, enum.EnumType):
            yield Target(path, path, found, [["n"]])
        elif found in (m.Step, m.CStep):
            yield Target(path, path, found, [["step"]])
        elif isinstance(found, type):
            if issubclass(found, Pointer | LibraryException):
                yield Target(path, path, found, forms_of(name, found))
                yield from members(f"{path}()", found, seen)
        elif callable(found):
            yield Target(path, path, found, forms_of(name, found))
        else:
            yield Target(path, path, partial(getattr, scope, name), [[]])
            yield Target(f"set {path}", "", partial(setattr, scope, name), [[name]])
