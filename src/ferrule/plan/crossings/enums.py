"""Enumerations. One that isn't bound as a class crosses as its underlying integer."""

from __future__ import annotations

from ferrule.parse.declarations import CppType, Kind
from ferrule.plan.bindings import Converter, TypeName
from ferrule.plan.catalog import Catalog
from ferrule.plan.crossings.model import Argument, Neighbours, Result, as_declared, input_value
from ferrule.plan.crossings.numbers import integer_converter
from ferrule.plan.thunks import Unsupported


def converter(type_: CppType, catalog: Catalog, bits: int | None = None) -> tuple[Converter, str]:
    if type_.size > 8:
        raise Unsupported(f"{type_.name} is wider than 64 bits")
    underlying = integer_converter(type_.inner, bits)
    if not catalog.declares(type_):
        return underlying, "int"
    return Converter("enum", (underlying, TypeName(type_.name))), catalog.qualified_name(catalog.find(type_))


def argument(type_: CppType, catalog: Catalog, _: Neighbours) -> Argument | None:
    value = input_value(type_)
    if value is None or value.kind is not Kind.ENUM:
        return None
    return Argument(*converter(value, catalog), as_declared(type_, f"({value.spelling})@.fr_int"))


def result(type_: CppType, catalog: Catalog) -> Result | None:
    if type_.referent.kind is not Kind.ENUM:
        return None
    return Result(*converter(type_.referent, catalog), "fr_s->fr_int = (long long)(@);")
