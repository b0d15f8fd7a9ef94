"""Which arguments a result may point into, and which ones C++ may have stored, taken or freed."""

from __future__ import annotations

from ferrule.parse.declarations import SELF, Function, Kind, Record, Role
from ferrule.plan.bindings import Hold
from ferrule.plan.catalog import Catalog
from ferrule.plan.crossings.model import Argument, Passing, Pointing
from ferrule.plan.rules import Rules

_METHOD_HOLDS = {
    Passing.POINTER: Hold.ALWAYS,
    Passing.VIEW: Hold.LATEST,
    Passing.POINTERS_INSIDE: Hold.CONTENTS,
    Passing.STREAM: Hold.LATEST,
}
_COPIES = (Passing.COPY_WITH_POINTERS, Passing.POINTERS_INSIDE)


def lends(passing: Passing, pointing: Pointing) -> bool:
    if pointing is Pointing.NOTHING or passing in (Passing.COPY, Passing.TAKEN):
        return False
    # No object lies inside a string, but a handle's members may point at its text.
    return passing is not Passing.TEMPORARY or pointing is Pointing.HANDLE


def lends_to_result(function: Function, index: int, passing: Passing, pointing: Pointing, rules: Rules) -> bool:
    """`index` counts the declared parameters, and is SELF for the object."""
    if hold_by_rule(function, index, passing, rules) or function.role is Role.CONSTRUCTOR:
        return False
    named = rules.parameters(function, "borrows")
    if named is None and function.lifetimebound:
        named = function.lifetimebound
    return lends(passing, pointing) if named is None else index in named and passing is not Passing.COPY


def unavoidable_hold(passing: Passing) -> Hold:
    """For a call of which nothing more is known."""
    return {Passing.TAKEN: Hold.TAKEN, Passing.CALLBACK: Hold.FOR_EVER}.get(passing, Hold.NOTHING)


def hold_by_rule(function: Function, index: int, passing: Passing, rules: Rules) -> Hold:
    if passing is Passing.TAKEN:
        return Hold.TAKEN
    if passing in (Passing.POINTER, Passing.VIEW, Passing.REFERENCE):
        first = SELF if function.role is Role.METHOD else 0
        if index in (rules.parameters(function, "frees") or ()) or (index == first and rules.is_deleter(function)):
            return Hold.FREED
        if index in (rules.parameters(function, "takes") or ()):
            return Hold.TAKEN
    return Hold.NOTHING


def hold_for_call(function: Function, index: int, owner: Record | None, argument: Argument, catalog: Catalog) -> Hold:
    passing, rules = argument.passing, catalog.rules
    transfer = hold_by_rule(function, index, passing, rules)
    if transfer or index == SELF or passing is Passing.COPY:
        return transfer
    stored = Hold.CONTENTS if passing in _COPIES else Hold.ALWAYS
    is_constructor = function.role is Role.CONSTRUCTOR
    named = rules.parameters(function, "keeps")
    if named is None and is_constructor:
        named = rules.parameters(function, "borrows")
    if named is not None:
        return stored if index in named else Hold.NOTHING
    if is_constructor and index in function.lifetimebound:
        return stored
    if owner is None or function.role is Role.STATIC:
        target = function.parameters[index].type.target
        may_be_subclass = (
            passing is Passing.POINTER
            and target
            and target.kind is Kind.RECORD
            and catalog.declares(target)
            and catalog.record(target).virtuals
        )
        return Hold.IF_SUBCLASS if may_be_subclass else unavoidable_hold(passing)
    if passing is Passing.CALLBACK:
        return Hold.ALWAYS
    if function.const:
        return Hold.NOTHING
    if function.copies or function.moves:
        return (Hold.CONTENTS if is_constructor else Hold.LATEST_CONTENTS) if owner.may_store else Hold.NOTHING
    if is_constructor:
        return stored if (passing in _METHOD_HOLDS and passing is not Passing.VIEW) or owner.may_store else Hold.NOTHING
    return Hold.LATEST_CONTENTS if argument.is_view else _METHOD_HOLDS.get(passing, Hold.NOTHING)


def hold_for_assignment(passing: Passing, is_element: bool = False) -> Hold:
    """The elements of an array share a setter, so there the latest value can't replace the others."""
    if passing is Passing.TAKEN:
        return Hold.TAKEN
    if passing in (Passing.POINTER, Passing.VIEW, Passing.CALLBACK, Passing.STREAM):
        return Hold.ALWAYS if is_element else Hold.LATEST
    if passing in _COPIES:
        return Hold.CONTENTS if is_element else Hold.LATEST_CONTENTS
    return Hold.NOTHING
