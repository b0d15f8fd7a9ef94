"""The generated subclass through which a Python class overrides virtual methods."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from ferrule.parse.declarations import CppType, Function, Kind, Record, Role, Virtual
from ferrule.plan import bindings, operators
from ferrule.plan.bindings import CallKind, Converter, Overriding, ThunkAddress, TypeName
from ferrule.plan.constructors import supplied
from ferrule.plan.crossings import callbacks
from ferrule.plan.crossings.model import Result
from ferrule.plan.functions import call_of
from ferrule.plan.ledger import Ledger
from ferrule.plan.names import python_name
from ferrule.plan.scopes import Scope
from ferrule.plan.thunks import Unsupported

_NO_CONSTRUCTOR = "it has no constructor that a subclass can use"


def plan_overriding(record: Record, scope: Scope) -> Overriding | None:
    """Also gives `scope` the protected virtual methods, for `super()`."""
    refusals = dict.fromkeys(map(python_name, record.private_virtuals), "it is private and not pure")
    if not record.virtuals:
        return Overriding(None, (), tuple(refusals.items()), _NO_CONSTRUCTOR) if refusals else None
    if scope.catalog.rules.of(record).get("final"):
        methods = tuple((_python_name(each.function, scope), each.pure) for each in record.virtuals)
        return Overriding(None, methods, (), "a rule makes its class final")
    stubs: dict[Virtual, callbacks.Stub] = {}
    for virtual in record.virtuals:
        name = _python_name(virtual.function, scope)
        try:
            stubs[virtual] = callbacks.stub(_type_of(virtual.function), scope.catalog, name, f"fr_last{len(stubs)}")
        except Unsupported as error:
            refusals[name] = str(error)
    methods = tuple((_python_name(each.function, scope), each.pure) for each in stubs)
    # One overload that Python can override is enough for the name.
    refused = tuple((name, reason) for name, reason in refusals.items() if name not in dict(methods))
    try:
        if missing := next((each for each in record.virtuals if each.pure and each not in stubs), None):
            raise Unsupported(f"{missing.function.name} is pure, and {refusals[_python_name(missing.function, scope)]}")
        subclass = scope.catalog.thunks.helper(_subclass(record, stubs))
        constructor = _constructor(record, subclass, stubs, scope)
    except Unsupported as error:
        return Overriding(None, methods, refused, str(error))
    for i, virtual in enumerate(stubs):
        if virtual.protected and not virtual.pure:
            _add_protected(
                virtual.function,
                record,
                f"dynamic_cast<{subclass}{' const' * virtual.function.const}&>({{}}).fr_base{i}",
                scope,
            )
    return Overriding(constructor, methods, refused, "")


def _python_name(function: Function, scope: Scope) -> str:
    return operators.member_name(operators.symbol_of(function) or "", len(function.parameters)) or scope.catalog.name(
        function
    )


def _type_of(function: Function) -> CppType:
    types = tuple(parameter.type for parameter in function.parameters)
    names = tuple(parameter.name for parameter in function.parameters)
    return CppType(Kind.FUNCTION, function.signature, "", target=function.result, arguments=types, argument_names=names)


def _subclass(record: Record, stubs: dict[Virtual, callbacks.Stub]) -> str:
    members = [
        f"using fr_parent = {record.type.spelling}; fr_link fr_tie;",
        "template <class... fr_A> fr_this(fr_link*, fr_A&&... fr_a) : fr_parent(static_cast<fr_A&&>(fr_a)...) {}",
    ]
    for i, (virtual, stub) in enumerate(stubs.items()):
        function, returns = virtual.function, f"fr_same<{virtual.function.result.full_spelling}>"
        values = ", ".join(
            f"static_cast<fr_same<{each.type.spelling}>&&>(fr_a{n})" for n, each in enumerate(function.parameters)
        )
        base = f"return this->fr_same<{virtual.owner}>::{function.spelling}({values});"
        if virtual.pure:
            base = f'fr_throw("NotImplementedError", "{function.name} is pure virtual");'
        # A listener's caller seldom expects an exception.
        unwinds = function.result.kind is not Kind.VOID and not function.noexcept
        qualifiers = f"{' const' * function.const}{virtual.reference}"
        body = f"{stub.overriding(i, unwinds, base)} {callbacks.zero(_type_of(function))}"
        heading = f"{returns} {function.spelling}({stub.parameters}){qualifiers}{' noexcept' * function.noexcept}"
        members.append(f"{stub.state} {heading} override {{ {body} }}")
        if virtual.protected and not virtual.pure:
            members.append(f"{returns} fr_base{i}({stub.parameters}){' const' * function.const} {{ {base} }}")
    return f"struct fr_this final : {record.type.spelling} {{ {' '.join(members)} }};"


def _constructor(
    record: Record, subclass: str, stubs: dict[Virtual, callbacks.Stub], outer: Scope
) -> bindings.Function:
    catalog, scope = outer.catalog, Scope(outer.catalog, Ledger())
    base = record.type.spelling
    destroy = catalog.thunks.function(f"::delete static_cast<{subclass}*>(({base}*)fr_s[1].fr_ptr);")
    converter = Converter(
        "overriding", (TypeName(record.type.name), ThunkAddress(destroy), *(each.signature for each in stubs.values()))
    )
    link = "fr_s->fr_size = (fr_size_t)&fr_o->fr_tie;"
    pack = f"auto* fr_o = ::new {subclass}(@); fr_s->fr_ptr = static_cast<{base}*>(fr_o); {link}"
    declared = [
        each
        for each in (*record.members, *record.protected_constructors)
        if isinstance(each, Function) and each.role is Role.CONSTRUCTOR
    ]
    failure = Unsupported(_NO_CONSTRUCTOR)
    for function in (
        declared if record.declares_constructors else [*declared, supplied(record, record.name, Role.CONSTRUCTOR)]
    ):
        try:
            if not (function.moves or function.deleted):
                call = call_of(function, record, catalog, Result(converter, "", pack))
                scope.add_call("__init__", replace(call, spell=lambda values: ", ".join(["nullptr", *values])))
        except Unsupported as error:
            failure = error
    if constructor := scope.take_function("__init__", catalog.name(record)):
        return constructor
    raise failure


def _add_protected(function: Function, record: Record, callee: str, scope: Scope) -> None:
    with suppress(Unsupported):
        parameters = tuple(replace(each, default=None) for each in function.parameters)
        call = call_of(replace(function, parameters=parameters), record, scope.catalog)
        call = replace(
            call,
            spell=lambda values: f"{callee.replace('{}', values[0])}({', '.join(values[1:])})",
            kind=CallKind.METHOD,
        )
        scope.add_call(_python_name(function, scope), call)
