"""Where in a class are the std::functions and shared_ptrs, which can hold something of Python's?"""

from __future__ import annotations

from collections.abc import Iterator

from ferrule.parse import libclang, names
from ferrule.parse.declarations import Holding, Route
from ferrule.parse.libclang import CursorKind, Type, TypeKind

_DEEPEST = 6
_SEQUENCES = ("vector", "deque", "list", "forward_list", "array", "set", "unordered_set")
_INTO = {"optional": Route.OPTIONAL, **dict.fromkeys(_SEQUENCES, Route.ELEMENTS)}


class HoldingFinder:
    def __init__(self) -> None:
        self._known: dict[tuple[int, int], tuple[Holding, ...]] = {}
        self._open: set[int] = set()

    def holdings(self, type_: Type, depth: int = 0) -> tuple[Holding, ...]:
        """A class isn't followed into itself, since a linked list could be of any length."""
        type_ = libclang.unqualified(type_.get_canonical())
        identity = libclang.identity(type_)
        if type_.kind not in (TypeKind.RECORD, TypeKind.CONSTANTARRAY) or identity in self._open or depth > _DEEPEST:
            return ()
        if (identity, depth) not in self._known:
            self._open.add(identity)
            self._known[identity, depth] = tuple(
                each
                for each in self._search(type_, depth + 1)
                if each.further or each.route in (Route.FUNCTION, Route.SHARE)
            )
            self._open.remove(identity)
        return self._known[identity, depth]

    def _search(self, type_: Type, depth: int) -> Iterator[Holding]:
        if type_.kind == TypeKind.CONSTANTARRAY:
            yield Holding(Route.ELEMENTS, self.holdings(type_.element_type, depth))
            return
        declaration = type_.get_declaration()
        if names.is_standard(declaration):
            yield from self._in_standard(declaration.spelling, type_, depth)
        elif declaration.kind != CursorKind.UNION_DECL and not declaration.is_anonymous():
            for field in type_.get_fields():
                if further := self.holdings(field.type, depth):
                    yield Holding(Route.MEMBER, further, f"::{names.type_name(type_)}::{field.spelling}")
            for base in filter(libclang.is_public, type_.get_bases()):
                yield from self.holdings(base.type, depth - 1)

    def _in_standard(self, name: str, type_: Type, depth: int) -> Iterator[Holding]:
        def inside(index: int) -> tuple[Holding, ...]:
            return self.holdings(type_.get_template_argument_type(index), depth)

        if name == "function":
            yield Holding(Route.FUNCTION)
        elif name == "shared_ptr":
            yield Holding(Route.SHARE)  # not followed: a count of one doesn't show that it owns its target
        elif name == "unique_ptr":
            if type_.get_template_argument_type(1).spelling.startswith("std::default_delete<"):
                yield Holding(Route.OWNED, inside(0))
        elif name in _INTO:
            yield Holding(_INTO[name], inside(0))
        elif name == "pair":
            yield from (Holding(Route.MEMBER, inside(i), member) for i, member in enumerate(("first", "second")))
        elif name.endswith("map") and inside(1):
            yield Holding(Route.ELEMENTS, (Holding(Route.MEMBER, inside(1), "second"),))
