"""Bound classes: by value, by reference and by pointer."""

from __future__ import annotations

from dataclasses import replace

from ferrule.parse.declarations import CppType, Kind, Record
from ferrule.plan.bindings import Converter, TypeName
from ferrule.plan.catalog import Catalog, is_small_and_plain
from ferrule.plan.crossings import smart_pointers
from ferrule.plan.crossings.model import (
    UNKNOWN_COUNT,
    Argument,
    Neighbours,
    Passing,
    Pointing,
    Result,
    as_declared,
    input_value,
)

# The order of preference among overloads.
_REFERENCE, _POINTER, _CONST_REFERENCE, _CONST_POINTER, _VALUE, _RVALUE = range(6)


def _converter(
    record: Record, tie: int, *, mutates: bool, nullable: bool = False, temporary: bool = False
) -> Converter:
    return Converter("object", (TypeName(record.type.name), mutates, nullable, temporary, tie))


def argument(type_: CppType, catalog: Catalog, neighbours: Neighbours) -> Argument | None:
    value = input_value(type_)
    if value and value.kind is Kind.POINTER and value.inner.kind is Kind.RECORD:
        record, const = catalog.record(value.inner), value.inner.const
        converter = _converter(record, _CONST_POINTER if const else _POINTER, mutates=not const, nullable=True)
        converter = Converter("object", (*converter.arguments, neighbours.has_length))
        unpack = as_declared(type_, f"({value.spelling})@.fr_ptr")
        return Argument(converter, f"{catalog.qualified_name(record)} | None", unpack, Passing.POINTER)
    if type_.referent.kind is not Kind.RECORD:
        return None
    record = catalog.record(type_.referent)
    is_view = record.is_handle and record.traits.trivially_copyable
    if type_.kind is Kind.REFERENCE:
        found = reference(record, type_.inner.const, catalog, temporary=type_.inner.const)
        return replace(found, is_view=is_view and type_.inner.const)
    name, passing = (
        catalog.qualified_name(record),
        Passing.COPY_WITH_POINTERS if record.may_store else Passing.COPY,
    )
    if not type_.is_reference:
        catalog.destroy(record)
    if not type_.is_reference and record.traits.copyable:
        converter = _converter(record, _VALUE, mutates=False, temporary=True)
        return Argument(converter, name, f"*({record.type.spelling} const*)@.fr_ptr", passing, is_view=is_view)
    converter = _converter(record, _RVALUE, mutates=True, temporary=True)
    return Argument(converter, name, moved(record), passing)


def moved(record: Record) -> str:
    return f"static_cast<{record.type.spelling}&&>(*({record.type.spelling}*)@.fr_ptr)"


def reference(record: Record, const: bool, catalog: Catalog, temporary: bool = False) -> Argument:
    converter = _converter(record, _CONST_REFERENCE if const else _REFERENCE, mutates=not const, temporary=temporary)
    unpack = f"(*({record.type.spelling}{' const' * const}*)@.fr_ptr)"
    return Argument(converter, catalog.qualified_name(record), unpack, Passing.REFERENCE)


def rvalue_self(record: Record, catalog: Catalog) -> Argument:
    converter = _converter(record, _RVALUE, mutates=True)
    return Argument(converter, catalog.qualified_name(record), moved(record), Passing.REFERENCE)


def result(type_: CppType, catalog: Catalog) -> Result | None:
    value = type_.referent
    if value.kind is Kind.POINTER and value.inner.kind is Kind.RECORD:
        record = catalog.record(value.inner)
        converter = Converter("pointer", (TypeName(record.type.name), value.inner.const, False, UNKNOWN_COUNT))
        annotation = f"{catalog.qualified_name(record)} | None"
        return Result(converter, annotation, "fr_s->fr_ptr = (void*)(@);", Pointing.BORROWED)
    if value.kind is not Kind.RECORD:
        return None
    record = catalog.record(value)
    # A small plain value is copied, so that a list of them records each one, and not the last.
    is_snapshot = value.const and is_small_and_plain(record) and record.traits.copyable and not record.may_store
    if type_.is_reference and not is_snapshot:
        return view(record, value.const, catalog)
    return owned(record, catalog, value.const)


def view(record: Record, const: bool, catalog: Catalog, const_follows_self: bool = False) -> Result:
    converter = Converter("pointer", (TypeName(record.type.name), const, const_follows_self, 1))
    return Result(converter, catalog.qualified_name(record), "fr_s->fr_ptr = fr_address(@);", Pointing.BORROWED)


def owned(record: Record, catalog: Catalog, const: bool = False, brackets: str = "()") -> Result:
    """Constructs a new object from whatever fills the hole."""
    catalog.destroy(record)
    made = f"{record.type.spelling}{brackets[0]}@{brackets[1]};"
    if any(base.startswith("std::enable_shared_from_this") for base in record.standard_bases):
        # Its methods count on a shared_ptr from the start.
        pack = smart_pointers.shared_pack(f"::std::shared_ptr<{record.type.spelling}>(new {made[:-1]})")
        return Result(Converter("share", (TypeName(record.type.name), const)), catalog.qualified_name(record), pack)
    if catalog.is_inline(record):
        pack = f"::new (fr_s->fr_ptr) {made}"
    else:
        pack = f"fr_s->fr_ptr = {'::' * record.hides_new}new {made}"
    pointing = Pointing.HANDLE if record.is_handle else Pointing.NOTHING
    return Result(
        Converter("owned", (TypeName(record.type.name), const, catalog.is_inline(record))),
        catalog.qualified_name(record),
        pack,
        pointing,
    )
