"""Pointers to numbers and to pointers, `void*`, and spans: memory that is shared, and never copied."""

from __future__ import annotations

from dataclasses import replace

from ferrule.parse.declarations import CppType, Kind, instance_of
from ferrule.plan.bindings import Converter, ThunkAddress, TypedPointer, TypeName
from ferrule.plan.catalog import Catalog
from ferrule.plan.crossings import containers, parts
from ferrule.plan.crossings.model import (
    COUNT_IN_SLOT,
    UNKNOWN_COUNT,
    Argument,
    Neighbours,
    Passing,
    Pointing,
    Result,
    as_declared,
    input_value,
)

_INTEGER_CODES = {1: "b", 2: "h", 4: "i", 8: "l"}
_OTHER_CODES = {Kind.BOOL: "?", Kind.POINTER: "P", Kind.VOID: ""}
_NAMES = {
    **{"b": "Byte", "h": "Short", "i": "Int", "l": "Long", "B": "UByte", "H": "UShort", "I": "UInt", "L": "ULong"},
    **{"?": "Bool", "f": "Float", "d": "Double", "P": "Pointer", "": ""},
}
_DYNAMIC_EXTENT = 2**64 - 1
# The order of preference among overloads.
_SPAN_TIE, _POINTER_TIE, _CONST_TIE = 0, 1, 2


def code_of(element: CppType) -> str | None:
    """The struct module's code for it, or the empty string for void."""
    element = element.inner if element.kind is Kind.ENUM else element
    if element.kind in (Kind.INTEGER, Kind.CHARACTER):
        code = _INTEGER_CODES[element.size]
        # A code point has the same value in a signed and an unsigned `wchar_t`, so one code serves every target.
        return code if element.signed or element.name == "wchar_t" else code.upper()
    if element.kind is Kind.REAL:
        return {4: "f", 8: "d"}.get(element.size)
    return _OTHER_CODES.get(element.kind)


def _converter(element: CppType, fewest: int, nullable: bool, is_span: bool, catalog: Catalog) -> Converter | None:
    tie = (_SPAN_TIE if is_span else _POINTER_TIE) + _CONST_TIE * element.const
    rest = (fewest, not element.const, nullable, is_span, False, tie)
    if is_span and element.kind is Kind.RECORD:
        return Converter("buffer", (0, 0, *rest, TypeName(catalog.record(element).type.name)))
    # Any buffer of bytes is accepted. Signed or not, `char*` must rank differently from an `unsigned char*` overload.
    code = "b" if element.name == "char" else code_of(element)
    if code is None:
        return None
    kind = "v" if not code else code if code in "?P" else "f" if code in "fd" else "i" if code.islower() else "u"
    return Converter("buffer", (ord(kind), 8 if code == "P" else element.size or 1, *rest))


def _locking(converter: Converter) -> Converter:
    """The same, for a buffer that has to stay locked beyond the call."""
    return replace(converter, arguments=(*converter.arguments[:6], True, *converter.arguments[7:]))


def _annotation(element: CppType, catalog: Catalog) -> str:
    code = code_of(element)
    return catalog.qualified_name(catalog.record(element)) if code is None else f"{_NAMES[code]}Pointer"


def _flattened(target: CppType, count: int) -> tuple[CppType, int]:
    while target.kind is Kind.ARRAY:
        target, count = target.inner, count * (target.count or 0)
    return target, count


def element_of(target: CppType) -> CppType:
    return _flattened(target, 1)[0]


def argument(type_: CppType, catalog: Catalog, neighbours: Neighbours) -> Argument | None:
    value = input_value(type_)
    if value is None or value.template != "std::span":
        return _memory(type_, catalog, neighbours)
    found = pointer_and_length(value.arguments[0], f"{value.spelling}({{}}, {{}})", catalog, parts.last_number(value))
    return found and replace(found, unpack=as_declared(type_, found.unpack))


def pointer_and_length(element: CppType, form: str, catalog: Catalog, extent: int | None = None) -> Argument | None:
    """For a span or its kin. The two braces of `form` take the pointer and the length."""
    fewest = (extent or 0) % _DYNAMIC_EXTENT
    is_described = code_of(element) is not None or catalog.declares(element)
    converter = _converter(element, fewest, False, True, catalog) if is_described else None
    listed = (
        containers.sequence_view(element, form, catalog)
        if element.const and not fewest and element.kind is not Kind.VOID
        else None
    )
    if converter is None:
        return listed
    unpack = parts.spanning(form, f"({element.full_spelling}*)@.fr_ptr", "@.fr_size")
    locking = _locking(converter)
    if listed:
        # A list of numbers fills the slot as a buffer does. Any other list is a vector, which `spread` opens.
        opened = (
            listed.converter if listed.converter.kind == "composite" else _spread(listed.converter, element, catalog)
        )
        converter, locking = (Converter("either", (each, opened)) for each in (converter, locking))
    annotation = f"{listed.annotation} | Buffer" if listed else f"{_annotation(element, catalog)} | Buffer"
    return Argument(
        converter, annotation, unpack, Passing.VIEW, lambda: Argument(locking, annotation, unpack, Passing.VIEW)
    )


def _spread(box: Converter, element: CppType, catalog: Catalog) -> Converter:
    vector = instance_of("std::vector", element).spelling
    return Converter(
        "spread", (box, ThunkAddress(catalog.thunks.function(f"fr_span(fr_s, *({vector}*)fr_s->fr_ptr);")))
    )


def _memory(type_: CppType, catalog: Catalog, neighbours: Neighbours) -> Argument | None:
    value = input_value(type_)
    if value and value.kind is Kind.POINTER:
        # With nothing beside it to say how many, C++ uses at least one.
        is_alone = not neighbours.may_bound and value.inner.kind is not Kind.VOID
        (element, fewest), nullable = _flattened(value.inner, value.count or int(is_alone)), True
        unpack = as_declared(type_, f"({value.spelling})@.fr_ptr")
    elif type_.kind is Kind.REFERENCE:
        (element, fewest), nullable = _flattened(type_.inner, 1), False
        unpack = f"*({type_.inner.full_spelling}*)@.fr_ptr"
    else:
        return None
    converter = _converter(element, fewest, nullable, False, catalog)
    if converter is None:
        return None

    is_variable = nullable and not element.const and not neighbours.has_length and not (value and value.count)
    has_objects = element.kind is Kind.POINTER and element.inner.kind is Kind.RECORD and neighbours.has_length
    passing = (
        Passing.POINTERS_INSIDE
        if has_objects
        else Passing.POINTER
        if is_variable
        else Passing.VIEW
        if nullable
        else Passing.REFERENCE
    )
    annotation = f"{_annotation(element, catalog)} | Buffer{' | None' * nullable}"
    locking = _locking(converter)
    return Argument(converter, annotation, unpack, passing, lambda: Argument(locking, annotation, unpack, passing))


def pointer_result(element: CppType, count: int, catalog: Catalog, const_follows_self: bool = False) -> Result | None:
    code = code_of(element)
    if code is None and (element.kind is not Kind.RECORD or count != COUNT_IN_SLOT):
        return None
    target = TypeName(catalog.record(element).type.name) if code is None else TypedPointer(code)
    converter = Converter("pointer", (target, element.const, const_follows_self, count))
    pack = "fr_span(fr_s, @);" if count == COUNT_IN_SLOT else "fr_s->fr_ptr = (void*)(@);"
    # Numbers, unlike objects, can lie inside a string or another temporary.
    return Result(converter, _annotation(element, catalog), pack, Pointing.HANDLE)


def result(type_: CppType, catalog: Catalog) -> Result | None:
    value = type_.referent
    if value.template == "std::span":
        return pointer_result(value.arguments[0], COUNT_IN_SLOT, catalog)
    if value.kind is Kind.ARRAY:
        element, count = _flattened(value, 1)
        return pointer_result(element, count or UNKNOWN_COUNT, catalog)
    if value.kind is Kind.POINTER and (found := pointer_result(element_of(value.inner), UNKNOWN_COUNT, catalog)):
        return replace(found, annotation=f"{found.annotation} | None")
    return None
