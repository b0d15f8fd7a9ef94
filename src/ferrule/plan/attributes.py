"""Fields, globals, static members and constants."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from ferrule.parse.declarations import Constant, CppType, Field, Kind, Record, Variable
from ferrule.plan import bindings, crossings, endings, lifetimes
from ferrule.plan.bindings import Attribute, CallKind, Computed, Converter, Fact, Function, TypeName
from ferrule.plan.catalog import Catalog
from ferrule.plan.crossings import buffers, enums, numbers, objects, text
from ferrule.plan.crossings.model import UNKNOWN_COUNT, Argument
from ferrule.plan.overloads import Call, Input, plan_overload
from ferrule.plan.thunks import Unsupported

_INDEX = Argument(Converter("integer", (8, True, 64, 0)), "int", "@.fr_int")

Spelling = Callable[[list[str]], str]


def plan_constant(constant: Constant, catalog: Catalog) -> Fact | Computed:
    if constant.type.kind is Kind.INTEGER:
        return Fact(catalog.thunks.fact(constant.name), constant.type.signed)
    call = Call([], crossings.result(replace(constant.type, const=True), catalog), lambda _: constant.name)
    return Computed(_accessor(constant.name, call, catalog))


def plan_variable(variable: Variable, catalog: Catalog) -> Attribute:
    return _through_accessors(variable, None, lambda _: variable.spelling, catalog)


def plan_field(field: Field, owner: Record, catalog: Catalog) -> Attribute:
    place, number = _place_of(field, owner, catalog), numbers.converter(field.type)
    if number and place:
        annotation, writable = numbers.annotation(field.type), not field.type.const
        return Attribute(catalog.name(field), annotation, field.doc, False, writable, number=number, place=place)
    return replace(_through_accessors(field, owner, lambda values: f"{values[0]}.{field.name}", catalog), place=place)


def _place_of(field: Field, owner: Record, catalog: Catalog) -> bindings.Place | None:
    # A member of a virtual base, which `using` can bring in, has no fixed offset.
    if (
        field.bits is not None
        or field.type.is_reference
        or (not field.direct and any(base.virtual for base in owner.bases))
    ):
        return None
    shape, element = _dimensions(field.type)
    described: str | TypeName | None = None
    if element.kind is Kind.ARRAY and element.inner.size == 1:
        described = f"S{element.count or 0}"
    elif element.kind is Kind.RECORD and catalog.is_bound(element):
        described = TypeName(element.name)
    elif element.kind is not Kind.POINTER:
        described = buffers.code_of(element)
    offset = f"__builtin_offsetof({owner.type.spelling}, {field.name})"
    if numbers.converter(field.type):  # it will be read in place
        member = f"decltype((({owner.type.spelling}*)0)[0].{field.name})"
        offset = f"fr_checked<__is_same({member}, {field.type.full_spelling})>({offset})"
    return bindings.Place(catalog.thunks.fact(offset), described, shape)


def _through_accessors(
    declaration: Field | Variable, owner: Record | None, whole: Spelling, catalog: Catalog
) -> Attribute:
    name = catalog.name(declaration)
    shape, element = _dimensions(declaration.type.referent)
    is_member = owner is not None and not declaration.type.is_reference
    row = None
    if shape and element.kind in (Kind.INTEGER, Kind.REAL, Kind.BOOL):
        row = buffers.pointer_result(element, shape[-1] or UNKNOWN_COUNT, catalog, const_follows_self=is_member)
        shape = shape[:-1] if row else shape
    elif is_member and element.kind is Kind.ARRAY and not element.count:  # it need have no terminator
        row = buffers.pointer_result(element.inner, UNKNOWN_COUNT, catalog, const_follows_self=True)
    if not all(shape):
        raise Unsupported("it is an array of unknown size")
    indexes = [Input(f"index{i}", _INDEX) for i in range(len(shape))]
    first = int(owner is not None)
    kind = CallKind.METHOD if owner else CallKind.FUNCTION

    def place(values: list[str]) -> str:
        return whole(values) + "".join(f"[{index}]" for index in values[first : first + len(shape)])

    def inputs(const: bool) -> list[Input]:
        return [Input("self", objects.reference(owner, const, catalog)), *indexes] if owner else indexes

    result = row or crossings.member(element, is_member, catalog)
    getter = _accessor(name, Call(inputs(const=True), result, place, kind), catalog)
    if row:
        return Attribute(name, row.annotation, declaration.doc, owner is None, not element.const, shape, getter)
    setter = None
    with suppress(Unsupported):
        argument = _assigning(element, declaration.bits if isinstance(declaration, Field) else None, catalog)
        value = Input("value", argument, lifetimes.hold_for_assignment(argument.passing, bool(shape)))
        ended = endings.assigned("{}", element, catalog)
        form = "fr_fill({}, {})" if element.kind is Kind.ARRAY else f"{ended} = {{}}"
        origin = catalog.record(element).location if element.kind is Kind.RECORD and catalog.declares(element) else None
        call = Call(
            [*inputs(const=False), value],
            numbers.NOTHING,
            lambda v: form.format(place(v), v[-1]),
            kind,
            origin=origin,
        )
        setter = _accessor(name, call, catalog)
    return Attribute(name, result.annotation, declaration.doc, owner is None, setter is not None, shape, getter, setter)


def _accessor(name: str, call: Call, catalog: Catalog) -> Function:
    return Function(name, (plan_overload(call, catalog.thunks),))


def _dimensions(type_: CppType) -> tuple[tuple[int, ...], CppType]:
    """The innermost dimension of a character array is its text."""
    shape = []
    while type_.kind is Kind.ARRAY and type_.inner.kind is not Kind.CHARACTER:
        shape.append(type_.count or 0)
        type_ = type_.inner
    return tuple(shape), type_


def _assigning(type_: CppType, bits: int | None, catalog: Catalog) -> Argument:
    if type_.const or (type_.kind is Kind.ARRAY and not type_.count):
        raise Unsupported("it is const")
    if type_.kind is Kind.ARRAY:
        return text.array_argument(type_)
    if type_.kind is Kind.RECORD and catalog.declares(type_):
        traits = catalog.record(type_).traits
        if not traits.copy_assignable:
            raise Unsupported("it can't be assigned")
    return narrowed(crossings.argument(type_, catalog), type_, bits, catalog)


def narrowed(argument: Argument, type_: CppType, bits: int | None, catalog: Catalog) -> Argument:
    """Refuses a value that a bit field would truncate."""
    if bits is None or type_.kind is Kind.BOOL:
        return argument
    if type_.kind is Kind.ENUM:
        return replace(argument, converter=enums.converter(type_, catalog, bits)[0])
    return replace(argument, converter=numbers.integer_converter(type_, bits))
