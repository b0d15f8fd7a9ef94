"""void, nullptr, bool, integers and floating-point numbers."""

from __future__ import annotations

from ferrule.parse.declarations import CppType, Kind
from ferrule.plan.bindings import Converter
from ferrule.plan.catalog import Catalog
from ferrule.plan.crossings import parts
from ferrule.plan.crossings.model import Argument, Neighbours, Result, as_declared, input_value
from ferrule.plan.thunks import Unsupported

# Among types that a value fits equally well, the earliest wins.
_PREFERENCE = (
    *("int", "long", "long long", "unsigned int", "unsigned long", "unsigned long long"),
    *("short", "unsigned short", "signed char", "unsigned char"),
)
_REAL_PREFERENCE = ("double", "long double", "float")
_BOOL_FROM_INTEGER = 8
NOTHING = Result(Converter("none"), "None", "@;")


def converter(type_: CppType, bits: int | None = None) -> Converter | None:
    if type_.kind is Kind.INTEGER:
        return integer_converter(type_, bits)
    if type_.kind is Kind.REAL:
        return Converter("real", (type_.size, _REAL_PREFERENCE.index(type_.name)))
    return Converter("bool", (_BOOL_FROM_INTEGER,)) if type_.kind is Kind.BOOL else None


def integer_converter(type_: CppType, bits: int | None = None) -> Converter:
    if not type_.size:
        raise Unsupported(f"a bit field of {type_.name} can't be assigned")
    tie = _PREFERENCE.index(type_.name) if type_.name in _PREFERENCE else 0
    width = 1 if type_.kind is Kind.BOOL else min(bits or 64, 8 * type_.size)
    return Converter("integer", (type_.size, type_.signed, width, tie))


def annotation(type_: CppType) -> str:
    return {Kind.INTEGER: "int", Kind.REAL: "float", Kind.BOOL: "bool"}[type_.kind]


def _member(type_: CppType) -> str:
    return "fr_real" if type_.kind is Kind.REAL else "fr_int"


def argument(type_: CppType, catalog: Catalog, _neighbours: Neighbours) -> Argument | None:
    value = input_value(type_)
    if value and value.kind is Kind.NULLPTR:
        return Argument(NOTHING.converter, "None", "nullptr")
    if value and (found := converter(value)):
        plain = Argument(found, annotation(value), as_declared(type_, f"({value.name})@.{_member(value)}"))
        return parts.lasting(type_, plain, catalog)
    return None


def result(type_: CppType, _: Catalog) -> Result | None:
    value = type_.referent
    if value.kind in (Kind.VOID, Kind.NULLPTR):
        return NOTHING
    if found := converter(value):
        return Result(found, annotation(value), f"fr_s->{_member(value)} = @;")
    return None
