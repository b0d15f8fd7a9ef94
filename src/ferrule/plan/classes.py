"""Plans one class."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress

from ferrule.parse.declarations import CppType, Field, Function, Record, Role, Template
from ferrule.plan import operators
from ferrule.plan.attributes import plan_field
from ferrule.plan.bindings import Base, Class, Storage, Thunk, Trait, TypeName
from ferrule.plan.catalog import Catalog
from ferrule.plan.constructors import const_reference, is_wanted, plan_construction, supplied
from ferrule.plan.functions import call_of
from ferrule.plan.members import plan_member
from ferrule.plan.overriding import plan_overriding
from ferrule.plan.protocols import plan_protocols
from ferrule.plan.scopes import Scope
from ferrule.plan.thunks import Unsupported

_CONVERSIONS = "conversion operators"


def plan_members(record: Record, scope: Scope) -> None:
    catalog = scope.catalog
    members = list(record.members)
    assignments = (each for each in members if isinstance(each, Function) and each.role is Role.METHOD)
    if record.traits.copy_assignable and not any(each.copies for each in assignments):
        members.append(supplied(record, "operator=", Role.METHOD, const_reference(record), copies=True))
    for member in members:
        if isinstance(member, Field):
            with scope.skipping(member, catalog.name(member)):
                catalog.check_rules(member)
                scope.add(catalog.name(member), plan_field(member, record, catalog), member)
        elif isinstance(member, Template) and member.role is Role.CONSTRUCTOR:
            scope.ledger.bind(member)  # by the protocol `deduced_constructors`
        elif not isinstance(member, Function):
            plan_member(member, scope)
        elif (
            member.role is not Role.CONSTRUCTOR
            and is_wanted(member, record)
            and not operators.is_redundant(member, members)
        ):
            with scope.skipping(member, catalog.name(member)):
                _plan_method(member, record, scope)


def _plan_method(function: Function, record: Record, scope: Scope) -> None:
    catalog = scope.catalog
    if function.role is Role.CONVERSION:
        _plan_conversion(function, record, scope)
    elif operators.symbol_of(function):
        for name, call in operators.member_specials(function, record, catalog):
            scope.add_call(name, call, function)
    else:
        scope.add_function(catalog.name(function), function, record)


def _plan_conversion(function: Function, record: Record, scope: Scope) -> None:
    catalog = scope.catalog
    renamed = catalog.rules.of(function).get("rename")
    if renamed:
        scope.add_call(renamed, call_of(function, record, catalog), function)
    special = operators.conversion_special(function, record, catalog)
    if special and not (special[0] == "__str__" and "__str__" in scope.overloads):
        scope.add_call(*special, function)
    if not function.explicit:
        with suppress(*[Unsupported] * bool(special)):
            scope.add_call(_CONVERSIONS, call_of(function, record, catalog), function)
    elif not special and not renamed:
        raise Unsupported("Python has no spelling for this explicit conversion: give it one with a rename rule")


def finish_class(record: Record, scope: Scope) -> Class:
    catalog = scope.catalog
    construction = plan_construction(record, scope)
    overriding = plan_overriding(record, scope)
    protocols = plan_protocols(record, scope)
    conversions = scope.take_function(_CONVERSIONS, "operator")
    return Class(
        qualified_name=catalog.qualified_name(record),
        cpp_name=record.type.name,
        doc=record.doc,
        overriding=overriding,
        storage=_storage(record, catalog),
        copy=construction.copy,
        bases=tuple(_bases(record, catalog)),
        standard_exceptions=record.standard_bases if "std::exception" in record.standard_bases else (),
        constructor=construction.constructor,
        no_constructor_reason=construction.no_constructor_reason,
        converting_constructors=construction.converting,
        conversion_operators=conversions,
        assigned_fields=construction.assigned_fields,
        protocols=protocols,
        members=tuple(scope.members().items()),
    )


def _storage(record: Record, catalog: Catalog) -> Storage:
    if not record.complete:
        return Storage(traits=int(Trait.COUNTED | Trait.MAY_BLOCK))
    is_inline, type_ = catalog.is_inline(record), record.type.spelling
    traits = {
        Trait.INLINE: is_inline,
        Trait.POLYMORPHIC: record.traits.polymorphic,
        Trait.HANDLE: record.is_handle,
        Trait.PLAIN: record.traits.trivially_destructible,
        Trait.TRIVIAL: record.traits.trivially_copyable,
        Trait.COUNTED: True,
        Trait.MAY_BLOCK: not record.traits.trivially_destructible,
    }
    destroy = new_array = destroy_array = None
    with suppress(Unsupported):
        destroy = catalog.destroy(record)
        if record.traits.default_constructible and is_inline:
            each = f"::new (({type_}*)fr_s->fr_ptr + fr_i) {type_}();"
            new_array = catalog.thunks.function(f"for (fr_size_t fr_i = 0; fr_i < fr_s[1].fr_uint; ++fr_i) {each}")
        elif record.traits.default_constructible:
            new_array, destroy_array = array_thunks(record.type, catalog)
    bits = int(sum(trait for trait, applies in traits.items() if applies))
    return Storage(catalog.size(record), record.alignment, bits, destroy, new_array, destroy_array)


def array_thunks(element: CppType, catalog: Catalog) -> tuple[Thunk, Thunk]:
    """To make an array on the heap, and to destroy one."""
    make = catalog.thunks.function(f"fr_s->fr_ptr = ::new {element.spelling}[fr_s[1].fr_uint]();")
    return make, catalog.thunks.function(f"::delete[] ({element.spelling}*)fr_s[1].fr_ptr;")


def _bases(record: Record, catalog: Catalog) -> Iterator[Base]:
    derived = record.type.spelling
    for base, virtual in dict(catalog.bases(record)).items():
        cast = f"static_cast<{base.type.spelling}*>"
        with suppress(Unsupported):  # an ambiguous base is no base
            if virtual:
                thunk = catalog.thunks.function(f"fr_s->fr_ptr = {cast}(({derived}*)fr_s[1].fr_ptr);")
            else:
                thunk = catalog.thunks.fact(f"(char*){cast}(({derived}*)4096) - (char*)4096")
            yield Base(TypeName(base.type.name), thunk, virtual)
