"""Output parameters: `T*`, `T&` and `T**` take a `Ref`."""

from __future__ import annotations

from dataclasses import replace

from ferrule.parse.declarations import CppType, Kind
from ferrule.plan import crossings
from ferrule.plan.bindings import Converter
from ferrule.plan.catalog import Catalog
from ferrule.plan.crossings import buffers, numbers, parts, text
from ferrule.plan.crossings.model import Argument, Neighbours, Passing, Result
from ferrule.plan.thunks import Unsupported

_MOST_LEVELS = 4  # of pointers, since each level's cell can hold a cell


def variable_of(type_: CppType, catalog: Catalog) -> CppType | None:
    """The type of the variable that a parameter lets C++ change, if Python has only copies of that type."""
    if type_.kind not in (Kind.POINTER, Kind.REFERENCE) or type_.inner.const:
        return None
    target = type_.inner
    is_text_buffer = target.kind is Kind.CHARACTER and type_.kind is Kind.POINTER
    is_object = target.kind is Kind.RECORD and catalog.declares(target)
    return None if is_text_buffer or is_object or target.kind in (Kind.VOID, Kind.FUNCTION, Kind.ARRAY) else target


def argument(type_: CppType, catalog: Catalog, neighbours: Neighbours) -> Argument | None:
    if type_.kind is Kind.POINTER and type_.inner.const and text.unit_of(type_.inner):
        return _optional_input(type_, catalog)
    variable = variable_of(type_, catalog)
    if variable is None:
        return None
    memory = buffers.argument(type_, catalog, neighbours)
    if memory and ((type_.count or 1) > 1 or _levels(type_) > _MOST_LEVELS):
        return memory
    try:
        return _with_memory(_cell(type_, variable, catalog, neighbours), memory)
    except Unsupported:
        if memory is None:
            raise
        return memory


def _levels(type_: CppType) -> int:
    return 1 + _levels(type_.inner) if type_.kind is Kind.POINTER else 0


def _cell(type_: CppType, variable: CppType, catalog: Catalog, neighbours: Neighbours) -> Argument:
    result: Result = (neighbours.owning or crossings.result)(variable, catalog)
    try:
        contents = parts.part_argument(variable, catalog)
    except Unsupported:  # then the cell has to start empty
        contents = Argument(numbers.NOTHING.converter, "None", "")
    converter = parts.box(variable, contents, catalog, result)
    if type_.kind is Kind.POINTER:
        converter = Converter("either", (converter, numbers.NOTHING.converter))
    unpack = f"{'*' * type_.is_reference}({variable.spelling}*)@.fr_ptr"
    return Argument(converter, f"Ref[{result.annotation}]", unpack, Passing.REFERENCE, gives=result.pointing)


def _with_memory(cell: Argument, memory: Argument | None) -> Argument:
    if memory is None:
        return cell

    def either(form: Argument) -> Argument:
        converter = Converter("either", (form.converter, cell.converter))
        return replace(form, converter=converter, annotation=f"{cell.annotation} | {form.annotation}", gives=cell.gives)

    locking = memory.lasting
    return replace(either(memory), lasting=locking and (lambda: either(locking())))


def _optional_input(type_: CppType, catalog: Catalog) -> Argument:
    value = replace(type_.inner, const=False)
    contents = parts.part_argument(value, catalog)
    converter = Converter("either", (parts.box(value, contents, catalog), numbers.NOTHING.converter))
    return Argument(converter, f"{contents.annotation} | None", f"({type_.spelling})@.fr_ptr", Passing.VIEW)


def result(type_: CppType, catalog: Catalog) -> Result | None:
    """A pointer to a string gives its text."""
    if type_.kind is not Kind.POINTER or not text.unit_of(type_.inner):
        return None
    value = parts.part_result(type_.inner, catalog)
    body = f"if (fr_v) {parts.packed(0, value, '*fr_v')}"
    return parts.collected(
        parts.composite("o", [value.converter]), f"{value.annotation} | None", body, [value], catalog
    )
