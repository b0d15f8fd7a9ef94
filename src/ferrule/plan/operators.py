"""C++ operators as Python's special methods."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ferrule.parse.declarations import CppType, Declaration, Function, Kind, Record, Role
from ferrule.plan import crossings, lifetimes
from ferrule.plan.bindings import CallKind, Converter
from ferrule.plan.catalog import Catalog
from ferrule.plan.crossings import numbers, text
from ferrule.plan.crossings.model import Result
from ferrule.plan.functions import call_of
from ferrule.plan.overloads import Call, Input
from ferrule.plan.thunks import Unsupported

_ARITHMETIC = {
    **{"+": "add", "-": "sub", "*": "mul", "/": "truediv", "%": "mod"},
    **{"&": "and", "|": "or", "^": "xor", "<<": "lshift", ">>": "rshift"},
}
_COMPARISONS = {"==": "eq", "!=": "ne", "<": "lt", "<=": "le", ">": "gt", ">=": "ge"}
_MIRRORED = {"__lt__": "__gt__", "__gt__": "__lt__", "__le__": "__ge__", "__ge__": "__le__"}
_BINARY = {
    **{symbol: f"__{name}__" for symbol, name in (_ARITHMETIC | _COMPARISONS).items()},
    **{f"{symbol}=": f"__i{name}__" for symbol, name in _ARITHMETIC.items()},
    "=": "assign",
    "[]": "__getitem__",
}
ARROW = "_ferrule_arrow"
_UNARY = {
    **{"-": "__neg__", "+": "__pos__", "~": "__invert__"},
    **{"*": "dereference", "++": "increment", "--": "decrement", "!": "not_", "->": ARROW},
}
_SELF = Result(Converter("self"), "Self", "@;")
_TRUTH = Result(Converter("bool", (0,)), "bool", "fr_s->fr_int = @;")
_TRUTH_TYPES = (Kind.BOOL, Kind.MEMBER_POINTER)

Special = tuple[str, Call]


def symbol_of(function: Function) -> str | None:
    symbol = function.name.removeprefix("operator")
    is_operator = symbol != function.name and symbol != "" and not (symbol[0].isalnum() or symbol[0] == "_")
    return symbol.strip() if is_operator and function.role is not Role.CONVERSION else None


def member_name(symbol: str, parameter_count: int) -> str | None:
    return "__call__" if symbol == "()" else (_BINARY if parameter_count else _UNARY).get(symbol)


def is_redundant(function: Function, siblings: Sequence[Declaration] = ()) -> bool:
    """Allocation functions are no loss to a Python caller, nor is a postfix step beside a prefix one."""
    symbol = symbol_of(function) or ""
    is_postfix = symbol in ("++", "--") and len(function.parameters) + (function.role is Role.METHOD) == 2
    has_prefix = is_postfix and (not siblings or sum(each.name == function.name for each in siblings) > 1)
    return has_prefix or symbol.startswith(("new", "delete"))


def member_specials(function: Function, owner: Record, catalog: Catalog) -> Iterator[Special]:
    yield from _specials(function, owner, catalog)
    if symbol_of(function) == "[]" and (setter := _item_setter(function, owner, catalog)):
        yield "__setitem__", setter


def free_specials(function: Function, catalog: Catalog) -> Iterator[tuple[CppType, str, Call]]:
    """Gives the class or enum that each one goes to."""
    operands = [parameter.type.referent for parameter in function.parameters]
    if symbol_of(function) == "<<" and operands[0].template == "std::basic_ostream":
        is_pointer = operands[1].kind is Kind.POINTER and operands[1].inner.kind is Kind.RECORD
        if catalog.declares(printed := operands[1].inner if is_pointer else operands[1]):
            yield printed, "__str__", _printing(function, operands[0], catalog)
            return
    specials = list(_specials(function, None, catalog))
    if not any(map(catalog.declares, operands)):
        raise Unsupported("none of its operands is a bound type")
    for name, call in specials:
        left, right = operands[0], operands[-1]
        if catalog.declares(left):
            yield left, name, _as_method(call)
        # The left operand may be of another kind, which a constructor converts.
        takes_others = not catalog.declares(left) or _has_converting_constructor(left, catalog)
        if len(operands) == 2 and catalog.declares(right) and takes_others and not name.startswith("__i"):
            reflected = name if name in ("__eq__", "__ne__") else _MIRRORED.get(name, f"__r{name[2:]}")
            yield right, reflected, _as_method(_swapped(call))


def conversion_special(function: Function, owner: Record, catalog: Catalog) -> Special | None:
    target = function.result.referent
    is_safe_bool = target.kind is Kind.POINTER and target.inner.kind in (Kind.VOID, Kind.FUNCTION)
    if target.kind in _TRUTH_TYPES or is_safe_bool:
        call = call_of(function, owner, catalog, _TRUTH)
        return "__bool__", replace(call, spell=lambda values: f"{values[0]} ? 1 : 0")
    if target.kind in (Kind.INTEGER, Kind.REAL):
        return f"__{numbers.annotation(target)}__", call_of(function, owner, catalog)
    if text.unit_of(target):
        return "__str__", call_of(function, owner, catalog)
    return None


def _specials(function: Function, owner: Record | None, catalog: Catalog) -> Iterator[Special]:
    symbol = symbol_of(function) or ""
    if symbol == "<=>":
        call = call_of(function, owner, catalog, _TRUTH)
        # A defaulted one brings `==` with it, which no header spells out.
        for comparison in ("<", "<=", ">", ">=", *["=="] * function.defaulted):
            yield _BINARY[comparison], _infix(call, comparison)
        return
    if symbol in ("++", "--") and owner and function.parameters:
        call = call_of(function, owner, catalog, _SELF)
        yield _UNARY[symbol], replace(call, inputs=call.inputs[:1], spell=lambda values: call.spell([*values, "0"]))
        return
    is_unary = len(function.parameters) + (owner is not None) == 1
    name = "__call__" if symbol == "()" else (_UNARY if is_unary else _BINARY).get(symbol)
    if name is None:
        raise Unsupported(f"Python has nothing like operator{symbol}")
    gives_self = name in ("assign", "increment", "decrement") or (name.startswith("__i") and not is_unary)
    if gives_self and function.parameters and owner is None and function.parameters[0].type.referent.kind is Kind.ENUM:
        raise Unsupported("Python can't change an enum in place")
    call = call_of(function, owner, catalog, _SELF if gives_self else None)
    if name == ARROW:
        yield name, call
    else:
        yield catalog.rules.of(function).get("rename", name), call


def _infix(call: Call, symbol: str) -> Call:
    return replace(call, spell=lambda values: f"({values[0]} {symbol} {values[1]})")


def _as_method(call: Call) -> Call:
    first, *rest = call.inputs
    return replace(
        call,
        inputs=[replace(first, name="self"), *(replace(each, name="other") for each in rest)],
        kind=CallKind.METHOD,
    )


def _swapped(call: Call) -> Call:
    return replace(call, inputs=call.inputs[::-1], spell=lambda values: call.spell(values[::-1]))


def _has_converting_constructor(type_: CppType, catalog: Catalog) -> bool:
    return type_.kind is Kind.RECORD and any(
        isinstance(each, Function)
        and each.role is Role.CONSTRUCTOR
        and each.parameters
        and not (each.explicit or each.copies or each.moves)
        and all(parameter.default for parameter in each.parameters[1:])
        for each in catalog.record(type_).members
    )


def _printing(function: Function, stream: CppType, catalog: Catalog) -> Call:
    unit = stream.arguments[0]
    string = text.string_result(unit)
    pack = f"::std::basic_ostringstream<{unit.name}> fr_out; @; {string.pack.replace('@', 'fr_out.str()')}"
    call = call_of(replace(function, parameters=function.parameters[1:]), None, catalog, replace(string, pack=pack))
    catalog.check_rules(function)
    spell = call.spell
    out = f"static_cast<{stream.spelling}&>(fr_out)"
    return replace(_as_method(call), spell=lambda values: spell([out, *values]), needs_streams=True)


def _item_setter(function: Function, owner: Record, catalog: Catalog) -> Call | None:
    """For a reference to a value that Python copies. An object is assigned through its own `assign`."""
    type_ = function.result
    if (
        type_.kind is not Kind.REFERENCE
        or type_.inner.const
        or (catalog.declares(type_.inner) and type_.inner.kind is Kind.RECORD)
    ):
        return None
    try:
        argument = crossings.argument(type_.inner, catalog)
    except Unsupported:
        return None
    call = call_of(function, owner, catalog, numbers.NOTHING)
    value = Input("value_", argument, lifetimes.hold_for_assignment(argument.passing, is_element=True))
    return replace(call, inputs=[*call.inputs, value], spell=lambda values: f"{call.spell(values[:-1])} = {values[-1]}")
