"""Plans one enumeration."""

from __future__ import annotations

from collections.abc import Iterator

from ferrule.parse import declarations as cpp
from ferrule.parse.declarations import Enumeration, UsingEnum
from ferrule.plan.bindings import Enum, Enumerator, TypeName
from ferrule.plan.crossings.numbers import integer_converter
from ferrule.plan.names import enumerator_name
from ferrule.plan.scopes import Scope


def plan_enum(enum: Enumeration, own: Scope, outer: Scope) -> Enum:
    """`own` has the operators that free functions gave it."""
    catalog = own.catalog
    members = []
    for name, member in _named_members(enum, own):
        with own.skipping(member, name):
            catalog.check_rules(member)
            members.append((name, member.value))
            own.ledger.bind(member)
            if not enum.scoped:
                outer.add(name, Enumerator(TypeName(enum.type.name), name), member)
    operators = tuple(own.function(name, overloads) for name, overloads in own.overloads.items())
    underlying = integer_converter(enum.type.inner)
    return Enum(
        catalog.qualified_name(enum), enum.type.name, enum.doc, enum.scoped, underlying, tuple(members), operators
    )


def plan_using_enum(using: UsingEnum, scope: Scope) -> None:
    with scope.skipping(using, using.name):
        enum = scope.catalog.look_up_enum(using.written, using.path[:-1])
        for name, member in _named_members(enum, scope):
            with scope.skipping(member, name):
                scope.catalog.check_rules(member)
                scope.add(name, Enumerator(TypeName(enum.type.name), name), member)


def _named_members(enum: Enumeration, scope: Scope) -> Iterator[tuple[str, cpp.Enumerator]]:
    written = {member.name for member in enum.members}
    for member in enum.members:
        yield scope.catalog.rules.of(member).get("rename") or enumerator_name(member.name, written), member
