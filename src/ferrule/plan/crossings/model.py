"""One direction of a crossing."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto

from ferrule.parse.declarations import CppType, Kind
from ferrule.plan.bindings import Converter
from ferrule.plan.catalog import Catalog

HOLE = "@"
"""Stands for the slot in an argument's C++, and for the call in a result's."""
UNKNOWN_COUNT, COUNT_IN_SLOT = -1, -2


class Passing(Enum):
    """What C++ could hold on to."""

    COPY = auto()
    COPY_WITH_POINTERS = auto()
    VIEW = auto()  # text, or memory with its length beside it
    POINTERS_INSIDE = auto()  # a copy of a container of pointers
    TEMPORARY = auto()  # a reference to a C++ value that is made for the call
    TAKEN = auto()
    CALLBACK = auto()  # as a C function pointer
    STREAM = auto()
    REFERENCE = auto()
    POINTER = auto()


class Pointing(Enum):
    NOTHING = auto()
    BORROWED = auto()
    HANDLE = auto()
    ADOPTED = auto()  # owned through a rule


@dataclass(frozen=True, slots=True)
class Argument:
    converter: Converter
    annotation: str
    unpack: str
    passing: Passing = Passing.COPY
    lasting: Callable[[], Argument] | None = None  # gives the form whose temporary can outlive the call
    gives: Pointing = Pointing.NOTHING  # of what comes back through it
    is_view: bool = False  # a plain handle, which a setter is likely to copy


@dataclass(frozen=True, slots=True)
class Neighbours:
    """What the other parameters say about this one."""

    has_length: bool = False
    may_bound: bool = True  # some other parameter could say how much of it is used
    owning: Callable[[CppType, Catalog], Result] | None = None  # for outputs that a rule says are owned


@dataclass(frozen=True, slots=True)
class Result:
    converter: Converter
    annotation: str
    pack: str
    pointing: Pointing = Pointing.NOTHING
    slots: str = "fr_s"  # the name of the arguments' slots, inside `pack`


def input_value(type_: CppType) -> CppType | None:
    """The type of the value that a parameter only reads, or None if C++ may write through it."""
    if type_.kind is Kind.REFERENCE and not type_.inner.const:
        return None
    return type_.referent


def as_declared(type_: CppType, expression: str) -> str:
    """Gives a temporary the parameter's own value category, so that C++ picks the same overload."""
    return f"static_cast<{type_.spelling}>({expression})" if type_.kind is Kind.REFERENCE else expression
