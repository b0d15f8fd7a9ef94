"""From a declared function, method or constructor to the call that binds it."""

from __future__ import annotations

import ast
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from ferrule.parse.declarations import INT128, SELF, CppType, Default, Function, Kind, Parameter, Record, Role
from ferrule.plan import crossings, lifetimes
from ferrule.plan.bindings import CallKind, Converter, Gil, Hold
from ferrule.plan.catalog import Catalog
from ferrule.plan.crossings import objects
from ferrule.plan.crossings.model import HOLE, Argument, Neighbours, Passing, Pointing, Result
from ferrule.plan.lengths import neighbours_of
from ferrule.plan.names import parameter_names
from ferrule.plan.overloads import Call, Input
from ferrule.plan.returns import output_of, result_of
from ferrule.plan.thunks import Unsupported

DELETED = "deleted"
_LAST_REAL = Converter("real", (8, 3))  # an int fits it worse than it fits any integer type
_LITERALS = {"true": "True", "false": "False", "nullptr": "None", "__null": "None"}


def call_of(function: Function, owner: Record | None, catalog: Catalog, result: Result | None = None) -> Call:
    """`owner` is the class through which a member is called. `result` replaces the declared one."""
    call = _call_of(function, owner, catalog, result)
    if guard := catalog.rules.of(function).get("guard"):
        call = _guarded(call, guard, owner)
    release = catalog.rules.of(function).get("release_gil")
    gil = call.gil if release is None else Gil.RELEASE if release else Gil.HOLD
    types = [function.result, *(parameter.type.referent for parameter in function.parameters)]
    is_scalar = call.kind is CallKind.FUNCTION and all(
        each.kind in (Kind.BOOL, Kind.INTEGER, Kind.REAL) for each in types
    )
    scalar_call = (function.spelling, *(each.name for each in types)) if is_scalar else ()
    return replace(call, noexcept=function.noexcept, gil=gil, scalar_call=scalar_call)


def _guarded(call: Call, guard: str, owner: Record | None) -> Call:
    """The guard sees the arguments first, and throws to refuse them."""

    def spell(values: list[str]) -> str:
        names = [f"fr_a{i}" for i in range(len(values))]
        forwarded = call.spell([f"static_cast<decltype({name})&&>({name})" for name in names])
        if call.kind is CallKind.CONSTRUCTOR and owner:
            forwarded = f"{owner.type.spelling}({forwarded})"
        heading = f"[&]({', '.join(f'auto&& {name}' for name in names)}) -> decltype(auto)"
        return f"{heading} {{ ::{guard}({', '.join(names)}); return {forwarded}; }}({', '.join(values)})"

    return replace(call, spell=spell)


def _call_of(function: Function, owner: Record | None, catalog: Catalog, result: Result | None) -> Call:
    catalog.check_rules(function)
    if function.deleted:
        raise Unsupported("it is deleted")
    if function.variadic:
        raise Unsupported("it takes C varargs (...)")
    if function.role is Role.CONSTRUCTOR:
        assert owner is not None
        result = result or objects.owned(owner, catalog)
        inputs = _inputs(function, owner, Pointing.NOTHING, catalog, ())
        origin = owner.location if function.implicit and function.copies else None
        return Call(inputs, result, ", ".join, CallKind.CONSTRUCTOR, function.doc, origin)

    result = result or result_of(function, catalog)
    # What comes back through an output can point into the arguments too.
    has_outputs = any(
        each.type.target and each.type.inner.kind is Kind.POINTER and not each.type.inner.const
        for each in function.parameters
    )
    pointing = Pointing.BORROWED if has_outputs and result.pointing is Pointing.NOTHING else result.pointing
    if function.role not in (Role.METHOD, Role.CONVERSION):
        # Parentheses keep a macro of the same name away, but they would also hide a friend.
        callee = function.spelling if function.role in (Role.FRIEND, Role.MACRO) else f"({function.spelling})"
        if function.weak:
            callee = f"(fr_present(&{function.spelling}), {function.spelling})"
        inputs = _inputs(function, None, pointing, catalog, ())
        if function.makes_temporaries and pointing is not Pointing.NOTHING:
            raise Unsupported("it is a macro whose result may point into a temporary of its expansion")
        if function.makes_temporaries and (expansion := function.expansion):
            # The result is handed over inside the lambda, while they live.
            callee = f"[&]({expansion.parameters}) {{ {result.pack.replace(HOLE, expansion.expression, 1)} }}"
            result = replace(result, pack=f"{HOLE};")
        return Call(inputs, result, lambda values: f"{callee}({', '.join(values)})", doc=function.doc)

    assert owner is not None
    name = function.spelling
    if function.role is Role.CONVERSION:
        name = f"operator fr_same<{function.result.full_spelling}>"
    is_moved = function.needs_rvalue
    if owner.type.python_type and is_moved:
        raise Unsupported("it would empty an object that Python still has")
    if owner.type.python_type:
        self_ = crossings.argument(replace(owner.type, const=function.const).reference(), catalog)
    else:
        self_ = objects.rvalue_self(owner, catalog) if is_moved else objects.reference(owner, function.const, catalog)
    return Call(
        [
            _input("self", self_, SELF, function, owner, pointing, catalog),
            *_inputs(function, owner, pointing, catalog, ("self",)),
        ],
        result,
        lambda values: f"({values[0]}.{name})({', '.join(values[1:])})",
        CallKind.METHOD,
        function.doc,
        owner.location if function.implicit and function.copies else None,
    )


def refusal_of(function: Function, owner: Record | None, catalog: Catalog) -> Call | None:
    """A deleted overload for numbers exists to stop a conversion, so it has to take part in the choice."""
    if any(function.parameters[i].type.kind is Kind.INTEGER for i in function.any_numbers):
        return _overflow_of(function, catalog)
    kinds = {parameter.type.referent.kind for parameter in function.parameters}
    if not (function.deleted and kinds and kinds <= {Kind.BOOL, Kind.INTEGER, Kind.REAL}):
        return None
    call = call_of(replace(function, deleted=False), owner, catalog, Result(Converter("deleted"), DELETED, "@"))
    return replace(call, spell=lambda _: "")


def _overflow_of(macro: Function, catalog: Catalog) -> Call:
    """Takes the ints that are too large for a macro's `long` overload, which its `double` one would round."""
    parameters = tuple(
        replace(each, type=INT128) if i in macro.any_numbers else each for i, each in enumerate(macro.parameters)
    )
    call = call_of(replace(macro, parameters=parameters, any_numbers=frozenset()), None, catalog)
    refusal = 'fr_require(false, "OverflowError", "the integer is out of range for a C++ long")'
    result = replace(call.result, pack=f"{HOLE};")
    return replace(call, result=result, spell=lambda _: refusal, noexcept=False, scalar_call=())


def _input(
    name: str,
    argument: Argument,
    index: int,
    function: Function,
    owner: Record | None,
    pointing: Pointing,
    catalog: Catalog,
) -> Input:
    hold = lifetimes.hold_for_call(function, index, owner, argument, catalog)
    return Input(
        name, argument, hold, lifetimes.lends_to_result(function, index, argument.passing, pointing, catalog.rules)
    )


def _inputs(
    function: Function, owner: Record | None, pointing: Pointing, catalog: Catalog, reserved: Sequence[str]
) -> list[Input]:
    parameters = function.parameters
    inputs = []
    owning = partial(output_of, function)
    for i, name in enumerate(parameter_names((each.name for each in parameters), reserved)):
        parameter, neighbours = parameters[i], neighbours_of(parameters, i)
        if catalog.rules.of(function):
            is_measured = i in dict(catalog.rules.lengths(function))
            neighbours = replace(neighbours, has_length=neighbours.has_length or is_measured, owning=owning)
        argument = _argument(parameter, neighbours, catalog)
        if i in function.any_numbers and parameter.type.kind is Kind.REAL:
            argument = replace(argument, converter=_LAST_REAL)
        inputs.append(
            with_default(
                _input(name, argument, i, function, owner, pointing, catalog), parameter.type, parameter.default
            )
        )
    return inputs


def _argument(parameter: Parameter, neighbours: Neighbours, catalog: Catalog) -> Argument:
    type_ = parameter.type
    try:
        return crossings.argument(type_, catalog, neighbours)
    except Unsupported:
        if parameter.default is None:
            raise
    # The function is still of use, as long as this parameter keeps its default.
    if type_.kind is Kind.POINTER:
        return Argument(Converter("none"), "None", f"({type_.spelling})nullptr")
    return Argument(Converter("refusing"), "Never", "")


def with_default(input_: Input, type_: CppType, default: Default | None) -> Input:
    if default is None:
        return input_
    spelling = default.spelling and f"fr_as<{type_.spelling}>({default.spelling})"
    may_be_temporary = (
        spelling
        and type_.kind is Kind.REFERENCE
        and type_.inner.const
        and input_.argument.converter.kind in ("object", "text", "box")
    )
    lasting = (
        f"fr_lasting<{type_.inner.spelling}>(@, {default.spelling})"
        if may_be_temporary
        and type_.inner.kind is Kind.RECORD
        and input_.argument.passing in (Passing.REFERENCE, Passing.TEMPORARY)
        else None
    )
    return replace(input_, default=_shown(default.written, type_), default_spelling=spelling, lasting_default=lasting)


def _shown(written: str, type_: CppType) -> str:
    """The default as Python would write it, if it is a literal."""
    if type_.kind is Kind.POINTER and written == "0":
        return "None"
    number = re.fullmatch(r"(-?\d[\d.]*(?:[eE][-+]?\d+)?)[uUlLfF]*", written)
    try:
        value = ast.literal_eval(_LITERALS.get(written) or (number[1] if number else written))
    except (ValueError, SyntaxError, TypeError):
        return written
    return repr(value) if value is None or isinstance(value, int | float | str) else written


def ignoring_self(call: Call) -> Call:
    """A static method, as called through an instance."""
    self_ = Input("self", Argument(Converter("self"), "", "@"), Hold.NOTHING)
    return replace(
        call, inputs=[self_, *call.inputs], spell=lambda values: call.spell(values[1:]), kind=CallKind.METHOD
    )
