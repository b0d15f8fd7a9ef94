"""Strings, string views, C strings and single characters, of any width."""

from __future__ import annotations

from dataclasses import replace

from ferrule.parse.declarations import CppType, Kind
from ferrule.plan.bindings import Converter
from ferrule.plan.catalog import Catalog
from ferrule.plan.crossings import parts
from ferrule.plan.crossings.model import Argument, Neighbours, Passing, Result, as_declared, input_value

_STRING, _VIEW = "std::basic_string", "std::basic_string_view"
# The order of preference among overloads. Wide text comes after narrow, and one character after both.
_VIEW_TIE, _STRING_TIE, _RVALUE_TIE, _C_STRING_TIE, _WIDE_TIE, _CHARACTER_TIE = 0, 1, 2, 3, 4, 32
_ACCEPTED = "str | bytes"


def unit_of(type_: CppType) -> CppType | None:
    """The character type of a string or a string view."""
    is_text = type_.template in (_STRING, _VIEW) and type_.arguments[0].kind is Kind.CHARACTER
    return type_.arguments[0] if is_text else None


def is_c_string(type_: CppType) -> bool:
    return type_.kind is Kind.POINTER and type_.inner.kind is Kind.CHARACTER


def _converter(unit: CppType, tie: int, c_string: bool = False, counted: bool = False, capacity: int = 0) -> Converter:
    tie += _WIDE_TIE * unit.size * (unit.name != "char")
    return Converter("text", (unit.size, (c_string and not counted) or capacity > 0, c_string, capacity, tie))


def _character(unit: CppType) -> Converter:
    return Converter("character", (unit.size, unit.signed, _CHARACTER_TIE + unit.size))


def argument(type_: CppType, catalog: Catalog, neighbours: Neighbours) -> Argument | None:
    value = input_value(type_)
    if value is None:
        return None
    if value.kind is Kind.CHARACTER:
        return Argument(_character(value), f"{_ACCEPTED} | int", as_declared(type_, f"({value.name})@.fr_int"))
    if is_c_string(value) and value.inner.const:
        unpack = as_declared(type_, f"({value.spelling})@.fr_ptr")
        # With its length beside it, it may hold a NUL.
        converter = _converter(value.inner, _C_STRING_TIE, c_string=True, counted=neighbours.has_length)
        return Argument(converter, f"{_ACCEPTED} | None", unpack, Passing.VIEW)
    if (unit := unit_of(value)) is None:
        return None
    unpack = as_declared(type_, _construct(value, unit))
    if value.template == _VIEW:
        return Argument(_converter(unit, _VIEW_TIE), _ACCEPTED, unpack, Passing.VIEW)
    tie = _RVALUE_TIE if type_.kind is Kind.RVALUE_REFERENCE else _STRING_TIE
    return parts.lasting(type_, Argument(_converter(unit, tie), _ACCEPTED, unpack), catalog)


def _construct(string: CppType, unit: CppType) -> str:
    return f"{string.spelling}(({unit.name} const*)@.fr_ptr, @.fr_size)"


def result(type_: CppType, _: Catalog) -> Result | None:
    value = type_.referent
    if value.kind is Kind.CHARACTER:
        return Result(_character(value), "str", "fr_s->fr_int = @;")
    if is_c_string(value):
        return Result(_converter(value.inner, _C_STRING_TIE), "str | None", "fr_c_string(fr_s, @);")
    if value.kind is Kind.ARRAY and value.inner.kind is Kind.CHARACTER:
        limit = f", {value.count}" if value.count else ""
        return Result(_converter(value.inner, _C_STRING_TIE), "str", f"fr_c_string(fr_s, @{limit});")
    if unit := unit_of(value):
        return string_result(unit, _VIEW_TIE if value.template == _VIEW else _STRING_TIE)
    return None


def as_bytes(type_: CppType, catalog: Catalog) -> Result | None:
    value = type_.referent
    if value.kind is Kind.POINTER and value.inner.kind is Kind.INTEGER and value.inner.size == 1:
        found: Result | None = Result(_converter(value.inner, 0), "str | None", "fr_c_string(fr_s, @);")
    else:
        found = result(type_, catalog)
    if found is None or found.converter.kind != "text":
        return None
    converter = Converter("text", (*found.converter.arguments, True))
    return replace(found, converter=converter, annotation=found.annotation.replace("str", "bytes"))


def string_result(unit: CppType, tie: int = _STRING_TIE) -> Result:
    return Result(_converter(unit, tie), "str", "fr_string(fr_s, @);")


def array_argument(array: CppType) -> Argument:
    """Text that is copied into a character array, with its terminator."""
    assert array.count
    return Argument(_converter(array.inner, 0, capacity=array.count), _ACCEPTED, "@")
