"""How much a header may ask for. Past these, the time or the stack that a build needs would get out of hand."""

from __future__ import annotations

from collections.abc import Iterable

from ferrule.errors import BuildError
from ferrule.parse import libclang, names
from ferrule.parse.graphs import Measure, Search
from ferrule.parse.libclang import ARRAYS, INDIRECT, RECORD_KINDS, Cursor, Type, TypeKind

MOST_DECLARATIONS = 250_000
DEEPEST = 64
DEEPEST_CLASS = 16  # clang's time to read a class's name doubles with each class around it
MOST_BASE_PATHS = 2000  # each diamond doubles them, and the compiler's time
LARGEST_TYPE = 20_000
LARGEST_MACRO = 100_000


def excess_of_scope(declaration: Cursor, depth: int) -> str:
    """`depth` counts the namespaces and classes around it."""
    if depth > DEEPEST:
        return f"is nested in more namespaces and classes than the limit of {DEEPEST}"
    is_deep = (
        depth > DEEPEST_CLASS
        and sum(each.kind in RECORD_KINDS for each in names.enclosing(declaration)) > DEEPEST_CLASS
    )
    return f"is nested in more classes than the limit of {DEEPEST_CLASS}" if is_deep else ""


class Limits:
    """For the types of one translation unit. An excess is worded to follow the name of what has it."""

    def __init__(self) -> None:
        self._spelled = Measure(_parts, libclang.identity)
        self._ancestry = Measure(libclang.base_types, libclang.identity)
        self._holds_excess = Search(self._holding, libclang.identity)

    def excess_of_type(self, canonical: Type) -> str:
        depth, size = self._spelled(canonical)
        if depth > DEEPEST:
            return f"nests templates, pointers and arrays deeper than the limit of {DEEPEST}"
        return f"has more parts than the limit of {LARGEST_TYPE:,}, written in full" if size > LARGEST_TYPE else ""

    def excess_of_class(self, canonical: Type) -> str:
        depth, size = self._ancestry(canonical)
        if depth > DEEPEST:
            return f"has more levels of base classes than the limit of {DEEPEST}"
        if size - 1 > MOST_BASE_PATHS:
            return f"has more paths to base classes than the limit of {MOST_BASE_PATHS:,}"
        if self._holds_excess(canonical):
            return f"holds a container past the limit of {DEEPEST} levels or {LARGEST_TYPE:,} parts"
        return ""

    def _holding(self, type_: Type) -> bool | list[Type]:
        """A compiler's time to copy or destroy nested containers doubles with each level."""
        if type_.kind != TypeKind.RECORD:
            return type_.kind in ARRAYS and [type_.element_type]
        if names.is_standard(type_.get_declaration()):
            return bool(self.excess_of_type(type_)) or libclang.type_arguments(type_)
        return libclang.subobjects(type_)


class Tally:
    """Counts declarations before they are read, so that too many are refused at once."""

    def __init__(self) -> None:
        self._count = 0

    def add(self, count: int) -> None:
        self._count += count
        if self._count > MOST_DECLARATIONS:
            raise BuildError(
                f"the headers have more declarations than the limit of {MOST_DECLARATIONS:,} for one module. "
                "Name fewer headers, or leave out some namespaces with skip rules."
            )


def _parts(type_: Type) -> Iterable[Type]:
    kind = type_.kind
    if kind in INDIRECT:
        return [type_.get_pointee()]
    if kind in ARRAYS:
        return [type_.element_type]
    if kind == TypeKind.FUNCTIONPROTO:
        return [type_.get_result(), *type_.argument_types()]
    return libclang.type_arguments(type_) if kind == TypeKind.RECORD else ()
