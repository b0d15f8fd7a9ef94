"""Functions and their overloads."""

from __future__ import annotations

import ast
import inspect
import re
from collections.abc import Iterable
from dataclasses import dataclass, replace

from ferrule.runtime.signatures import literal_default
from ferrule.stubs.files import ANY, builtin, docstring, indented, typing
from ferrule.stubs.hints import Hint, Hints, overloads_of, union, written
from ferrule.stubs.records import Record

ANY_ARGUMENTS = (f"*args: {ANY}", f"**kwargs: {ANY}")
# A checker takes the first overload that fits, so the narrowest must come first.
_WIDTHS = {
    builtin("bool"): 0,
    builtin("int"): 2,
    builtin("float"): 3,
    builtin("complex"): 4,
    builtin("str"): 5,
    ANY: 99,
}
_WIDTH_OF_OTHERS = 10
_MOST_COMPARED = 50  # mypy complains that it can't compare more overloads
_IN_PLACE = re.compile("__i(add|sub|mul|truediv|mod|and|or|xor|lshift|rshift)__")
_RESULTS = {"__init__": ("None",), "__setitem__": ("None",)}


@dataclass(frozen=True)
class Signature:
    parameters: tuple[str, ...]
    result: Hint
    doc: str = ""


def signatures_of(function: Record, hints: Hints, is_method: bool) -> list[Signature]:
    """Without `self`."""
    ranked = []
    for overload in overloads_of(function):
        parameters = [function.level[each] for each in overload.parameters[is_method:]]
        taken = [hints.argument(each) for each in parameters]
        rank = sum(max(width(member, hints) for member in hint) + len(hint) / 100 for hint in taken)
        declared = tuple(map(_parameter, parameters, taken))
        ranked.append((rank, Signature(declared, hints.result(overload), overload.doc)))
    return [signature for _, signature in sorted(ranked, key=lambda each: each[0])]


def width(member: str, hints: Hints) -> float:
    if type_ := hints.types.get(member):
        return 1 / _depth(type_)
    return 0 if member == "None" else _WIDTHS.get(member, _WIDTH_OF_OTHERS)


def _depth(type_: Record) -> int:
    return 1 + max((_depth(type_.level[base]) for base, *_ in getattr(type_, "bases", ())), default=0)


def _parameter(parameter: Record, hint: Hint) -> str:
    declared = f"{parameter.name}: {written(hint)}"
    if parameter.default is None:
        return declared
    default = literal_default(parameter.default)
    kind = type(ast.literal_eval(default)).__name__
    fits = default in hint or builtin(kind) in hint or (kind == "int" and builtin("float") in hint)
    return f"{declared} = {default if fits else '...'}"


def define(name: str, signatures: Iterable[Signature], first: str = "", decorator: str = "") -> list[str]:
    """Overloads that Python can't tell apart, such as for `float` and `double`, become one."""
    merged: dict[tuple[str, ...], Signature] = {}
    for each in signatures:
        if name in ("__eq__", "__ne__"):  # any other operand gives False or True
            receiver = () if first else each.parameters[:1]
            each = replace(each, parameters=(*receiver, f"other: {builtin('object')}"))
        known = merged.get(each.parameters, each)
        merged[each.parameters] = replace(each, result=union(known.result + each.result), doc=known.doc or each.doc)
    # In C++, `+=` need not take what `+` does.
    lenience = "  # type: ignore[misc]" * bool(_IN_PLACE.fullmatch(name))
    lines = []
    for each in merged.values():
        lines += [f"@{typing('overload')}{lenience}"] * (len(merged) > 1) + [f"@{decorator}"] * bool(decorator)
        own = first
        while own and any(parameter.startswith(f"{own}:") for parameter in each.parameters):
            own += "_"
        parameters = ", ".join(filter(None, (own, *each.parameters)))
        # C's headers have such names, which pyright takes for a misplaced mark of a positional parameter.
        comment = lenience or "  # pyright: ignore" * any(part.startswith("__") for part in each.parameters)
        heading = f"def {name}({parameters}) -> {written(_RESULTS.get(name, each.result))}:"
        lines += [heading + comment, *indented(doc)] if (doc := docstring(each.doc)) else [f"{heading} ...{comment}"]
    if len(merged) >= _MOST_COMPARED:  # with no code, since an older mypy doesn't know this one
        lines[0] = f"@{typing('overload')}  # type: ignore"
    return lines


def define_helper(name: str, helper: object) -> list[str]:
    """A preset's Python member. Its annotations name things that the stub may not be able to import."""
    if isinstance(helper, property) and not helper.fset:
        return define(name, [Signature((), (ANY,), helper.__doc__ or "")], "self", builtin("property"))
    is_wrapped = isinstance(helper, staticmethod | classmethod)
    function = getattr(helper, "__func__", helper)
    if not inspect.isfunction(function):
        return [f"{name}: {ANY}"]
    marks = {inspect.Parameter.VAR_POSITIONAL: "*", inspect.Parameter.VAR_KEYWORD: "**"}
    parameters: list[str] = []
    for each in inspect.signature(function).parameters.values():
        if each.kind is each.KEYWORD_ONLY and not any(other.startswith("*") for other in parameters):
            parameters.append("*")
        parameters.append(f"{marks.get(each.kind, '')}{each.name}: {ANY}{' = ...' * (each.default is not each.empty)}")  # type: ignore[call-overload]
        if each.kind is each.POSITIONAL_ONLY:
            parameters = [*(other for other in parameters if other != "/"), "/"]
    signature = Signature(tuple(parameters), (ANY,), inspect.getdoc(function) or "")
    return define(name, [signature], decorator=builtin(type(helper).__name__) if is_wrapped else "")
