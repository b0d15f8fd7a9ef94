"""A class that crosses as one of Python's has no objects of its own, so its methods are a namespace of functions."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import replace

from ferrule.parse.declarations import Function, Record, Role
from ferrule.plan import operators
from ferrule.plan.bindings import Adapter, CallKind
from ferrule.plan.functions import call_of
from ferrule.plan.scopes import Scope


def plan_python_type(record: Record, records: Mapping[str, Record], scope: Scope) -> None:
    catalog = scope.catalog
    scope.add_primitive("python_type", Adapter(record.type.python_type, None))
    for function in _methods(record, records):
        with scope.skipping(function, catalog.name(function)):
            call = call_of(function, record, catalog)
            scope.add_call(catalog.name(function), replace(call, kind=CallKind.FUNCTION), function)


def _methods(record: Record, records: Mapping[str, Record]) -> Iterator[Function]:
    """Construction and operators are the Python class's business."""
    for member in record.members:
        if (
            isinstance(member, Function)
            and member.role in (Role.METHOD, Role.STATIC)
            and not operators.symbol_of(member)
        ):
            yield member
    hidden = {member.name for member in record.members}
    for base in record.bases:
        if base.type.name in records:
            yield from (each for each in _methods(records[base.type.name], records) if each.name not in hidden)
