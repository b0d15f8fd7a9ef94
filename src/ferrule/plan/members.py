"""The members that namespaces and classes have in common, functions aside."""

from __future__ import annotations

from ferrule.parse.declarations import (
    Constant,
    CppType,
    Declaration,
    Enumerator,
    Kind,
    Role,
    Template,
    TypeAlias,
    Unreadable,
    UsingEnum,
    Variable,
)
from ferrule.plan import operators
from ferrule.plan.attributes import plan_constant, plan_variable
from ferrule.plan.bindings import Adapter, Builtin, Computed, Function, Literal, Member, TypedPointer, TypeName
from ferrule.plan.catalog import Catalog
from ferrule.plan.crossings import adapted, buffers, callbacks, containers, numbers, parts, text, vocabulary
from ferrule.plan.enums import plan_using_enum
from ferrule.plan.overloads import Call, plan_overload
from ferrule.plan.scopes import Scope
from ferrule.plan.thunks import Unsupported


def plan_member(declaration: Declaration, scope: Scope) -> None:
    if isinstance(declaration, UsingEnum):
        return plan_using_enum(declaration, scope)
    catalog = scope.catalog
    name = catalog.name(declaration)
    with scope.skipping(declaration, name):
        catalog.check_rules(declaration)
        if isinstance(declaration, Template):
            return scope.add_template(_template_name(declaration, name), declaration)
        scope.add(name, _member(declaration, catalog), declaration)


def _template_name(template: Template, name: str) -> str:
    if name.isidentifier():
        return name
    if template.role is not Role.METHOD:
        raise Unsupported("an operator template is bound only as a member")
    special = operators.member_name(name.removeprefix("operator").strip(), template.parameter_count)
    if special is None:
        raise Unsupported(f"no one special method can stand for a template of {name}")
    return special


def _member(declaration: Declaration, catalog: Catalog) -> Member:
    match declaration:
        case Variable():
            return plan_variable(declaration, catalog)
        case Constant() if declaration.type.kind is Kind.ARRAY:
            return _listed_integers(declaration, catalog)
        case Constant():
            return plan_constant(declaration, catalog)
        case Enumerator():
            return Literal(declaration.value)
        case TypeAlias():
            return aliased(declaration.type, catalog)
    assert isinstance(declaration, Unreadable), declaration
    raise Unsupported(declaration.reason)


def _listed_integers(constant: Constant, catalog: Catalog) -> Member:
    count, item = constant.type.count or 0, parts.part_result(constant.type.inner, catalog)
    body = " ".join(parts.packed(i, item, f"fr_v.begin()[{i}]") for i in range(count))
    result = parts.collected(parts.composite("t", [item.converter] * count), "tuple[int, ...]", body, [], catalog)
    call = Call([], result, lambda _: f"::std::initializer_list<long>{{{constant.name}}}")
    return Computed(Function(constant.name, (plan_overload(call, catalog.thunks),)))


def aliased(type_: CppType, catalog: Catalog) -> Member:
    if type_.python_type:
        return Adapter(type_.python_type, None)
    if type_.equivalents:
        return aliased(type_.equivalents[-1], catalog)
    if numbers.converter(type_):
        return Builtin(numbers.annotation(type_))
    if type_.name in adapted.WIDE_INTEGERS:
        return Builtin("int")
    if type_.template in vocabulary.TUPLES:
        return Builtin("tuple")
    if type_.template in ("std::optional", "std::variant"):
        raise Unsupported(f"{type_.template} has no class in Python: pass the value itself")
    if type_.kind is Kind.CHARACTER or text.unit_of(type_) or text.is_c_string(type_):
        return Builtin("str")
    if callbacks.function_of(type_):
        return callbacks.class_of(type_, catalog)
    if container := containers.container_of(type_):
        containers.copy_of(container, catalog)  # refuses elements that can't cross
        return containers.view_class(type_, catalog)
    if type_.template.endswith("_ptr") and type_.template.startswith("std::"):
        type_ = type_.arguments[0]
    # Python makes no difference between an object, a pointer to it and an array of them.
    is_indirect = type_.kind in (Kind.POINTER, Kind.ARRAY)
    named = buffers.element_of(type_.inner) if is_indirect else type_.referent
    if (is_indirect or named.kind is Kind.VOID) and (code := buffers.code_of(named)) is not None:
        return TypedPointer(code)
    catalog.find(named)
    return TypeName(named.name)
