"""The ways to make an object: declared constructors, the compiler's own, and aggregate initialisation."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace

from ferrule.parse.declarations import VOID, CppType, Default, Field, Function, Kind, Parameter, Record, Role
from ferrule.plan import bindings, crossings, lifetimes
from ferrule.plan.attributes import narrowed
from ferrule.plan.bindings import CallKind, Hold, Overload
from ferrule.plan.catalog import Catalog
from ferrule.plan.crossings import buffers, objects, text
from ferrule.plan.crossings.model import Passing
from ferrule.plan.functions import with_default
from ferrule.plan.overloads import Call, Input, in_stable_order
from ferrule.plan.scopes import Scope
from ferrule.plan.thunks import Unsupported

_INIT = "__init__"


@dataclass(frozen=True)
class Construction:
    constructor: bindings.Function | None
    no_constructor_reason: str
    converting: bindings.Function | None
    copy: bindings.Function | None
    assigned_fields: tuple[str, ...]


def supplied(record: Record, name: str, role: Role, parameter: CppType | None = None, copies: bool = False) -> Function:
    """A special member that the compiler supplies."""
    return Function(
        path=(*record.path, name),
        location=record.location,
        role=role,
        spelling=name,
        parameters=(Parameter("other", parameter),) if parameter else (),
        result=VOID,
        copies=copies,
        implicit=True,
    )


def const_reference(record: Record) -> CppType:
    return replace(record.type, const=True).reference()


def plan_construction(record: Record, scope: Scope) -> Construction:
    catalog = scope.catalog
    declared = [each for each in record.members if isinstance(each, Function) and each.role is Role.CONSTRUCTOR]
    assigned = () if _takes_fields(record, scope) else _assigned_fields(record, catalog)
    takes_nothing = any(all(parameter.default for parameter in each.parameters) for each in declared)
    if record.traits.default_constructible and not takes_nothing:
        declared.append(supplied(record, record.name, Role.CONSTRUCTOR))
    if record.traits.copyable and not any(each.copies for each in declared):
        declared.append(supplied(record, record.name, Role.CONSTRUCTOR, const_reference(record), copies=True))

    converting: list[Overload] = []
    copy = None
    for function in filter(lambda each: is_wanted(each, record), declared):
        with scope.skipping(function, _INIT):
            if record.traits.abstract:
                raise Unsupported("its class is abstract")
            overload = scope.add_function(_INIT, function, record)
            thunk = dict(overload.thunks).get(1)
            if function.copies and thunk is not None and function.parameters[0].type.referent.const:
                copy = bindings.Function("copy", (overload,))
            elif thunk is not None and not (function.explicit or function.copies or function.moves):
                converting.append(overload)

    if record.viewed and not any(_takes_text(each) for each in declared):
        converting += _from_sequence(record, declared, scope)
    reason = _why_not_constructible(record, scope)
    name = catalog.name(record)
    constructor = scope.take_function(_INIT, name)
    conversions = bindings.Function(name, in_stable_order(converting)) if converting else None
    return Construction(constructor, "" if constructor else reason, conversions, copy, assigned if constructor else ())


def _takes_text(constructor: Function) -> bool:
    return len(constructor.parameters) == 1 and text.is_c_string(constructor.parameters[0].type)


def _from_sequence(record: Record, declared: list[Function], scope: Scope) -> list[Overload]:
    """A class that is only a pointer and a length is made from a list or a buffer."""
    shapes = [[parameter.type for parameter in each.parameters] for each in declared]
    shapes.append([each.type for each in record.members if isinstance(each, Field) and record.traits.aggregate])
    length = next(
        (shape[1].name for shape in shapes if [each.kind for each in shape] == [Kind.POINTER, Kind.INTEGER]), None
    )
    with suppress(Unsupported):
        assert record.viewed is not None
        if length and (argument := buffers.pointer_and_length(record.viewed, f"{{}}, ({length})({{}})", scope.catalog)):
            result = objects.owned(record, scope.catalog, brackets="{}")
            call = Call([Input("values", argument, Hold.ALWAYS)], result, ", ".join, CallKind.CONSTRUCTOR)
            return [scope.add_call(_INIT, call)]
    return []


def is_wanted(function: Function, record: Record) -> bool:
    """A deleted special member is no part of the interface, and a move adds nothing to a copy."""
    if function.deleted and (function.copies or function.moves or not function.parameters):
        return False
    copyable = record.traits.copyable if function.role is Role.CONSTRUCTOR else record.traits.copy_assignable
    return not (function.moves and copyable)


def _why_not_constructible(record: Record, scope: Scope) -> str:
    if not record.complete:
        return "it is an incomplete type"
    if record.traits.abstract:
        return "it is abstract"
    if not record.traits.destructible:
        return "it has no public destructor"
    return "; ".join(scope.reasons(_INIT)) or "it has no public constructor"


def _takes_fields(record: Record, scope: Scope) -> bool:
    """Adds the constructor of an aggregate whose fields can all be parameters."""
    catalog = scope.catalog
    fields = [each for each in record.members if isinstance(each, Field)]
    is_regular = not (record.union or record.has_hidden_fields)
    if not (record.traits.aggregate and fields and is_regular) or record.declares_constructors:
        return False
    with suppress(Unsupported):
        inputs = [_field_input(field, catalog) for field in fields]
        result = objects.owned(record, catalog, brackets="{}")
        scope.add_call(_INIT, Call(inputs, result, ", ".join, CallKind.CONSTRUCTOR, fills_own_defaults=True))
        return True
    return False


def _field_input(field: Field, catalog: Catalog) -> Input:
    catalog.check_rules(field)
    type_ = field.type
    argument = narrowed(crossings.argument(type_, catalog), type_, field.bits, catalog)
    hold = lifetimes.hold_for_assignment(argument.passing, is_element=True)
    if type_.is_reference:
        if argument.passing not in (Passing.REFERENCE, Passing.TEMPORARY):
            raise Unsupported("it would refer to a temporary")
        return Input(catalog.name(field), argument, Hold.ALWAYS)
    needs_value = (
        catalog.declares(type_) and type_.kind is Kind.RECORD and not catalog.record(type_).traits.default_constructible
    )
    default = field.default or (None if needs_value else Default("{}", "{}"))
    return with_default(Input(catalog.name(field), argument, hold), type_, default)


def _assigned_fields(record: Record, catalog: Catalog) -> tuple[str, ...]:
    """The fields of any other aggregate, its bases' first."""
    if not record.traits.aggregate or not record.traits.default_constructible or record.declares_constructors:
        return ()
    inherited = (name for base, _ in catalog.bases(record) for name in _assigned_fields(base, catalog))
    return (*inherited, *(catalog.name(each) for each in record.members if isinstance(each, Field)))
