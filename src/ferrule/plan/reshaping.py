"""The rules `out` and `buffer`, which change a function's parameters."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ferrule.parse.declarations import Function, Kind
from ferrule.plan.bindings import CallKind
from ferrule.plan.catalog import Catalog
from ferrule.plan.crossings import parts
from ferrule.plan.crossings.model import HOLE, Pointing, Result
from ferrule.plan.overloads import Call
from ferrule.plan.returns import output_of
from ferrule.plan.thunks import Unsupported


def reshaped(call: Call, function: Function, catalog: Catalog) -> Iterator[Call]:
    """With a `buffer` rule there are two: one that checks the lengths, and one that supplies them."""
    first = len(call.inputs) - len(function.parameters)
    outputs = sorted(
        i for i in catalog.rules.parameters(function, "out") or () if i >= 0 and function.parameters[i].type.target
    )
    lengths = catalog.rules.lengths(function)
    if call.kind is CallKind.CONSTRUCTOR and outputs:
        raise Unsupported("a constructor can't return outputs")
    fixed = {first + i: f"{'&' * (function.parameters[i].type.kind is Kind.POINTER)}fr_o{i}" for i in outputs}
    if outputs:
        call = replace(call, result=_with_outputs(call.result, function, outputs, catalog))
    if not lengths:
        yield _without(call, fixed) if fixed else call
        return

    def slot(pointer: int, removed: dict[int, str]) -> str:
        return f"fr_s[{first + pointer + 1 - sum(i < first + pointer for i in removed)}]"

    # Inside a part of a result, `fr_s` is that part's slot.
    source = "fr_in" if outputs else "fr_s"
    inputs = list(call.inputs)
    for pointer, length in lengths:
        each = inputs[first + length]
        checked = f"fr_length_within({slot(pointer, fixed)}, {each.argument.unpack})".replace("fr_s[", f"{source}[")
        inputs[first + length] = replace(each, argument=replace(each.argument, unpack=checked), default=None)
    yield _without(replace(call, inputs=inputs), fixed)
    removed = fixed | {first + length: "" for _, length in lengths}
    for pointer, length in lengths:
        measured = f"fr_length_of<{function.parameters[length].type.name}>({slot(pointer, removed)})"
        removed[first + length] = measured.replace("fr_s[", f"{source}[")
    yield _without(call, removed)


def _without(call: Call, fixed: dict[int, str]) -> Call:
    """`fixed` has the C++ for each parameter that Python no longer passes."""
    last = max(fixed, default=-1)
    # C++ can leave out only what follows the last argument, so before it a default has to be spelled.
    inputs = [replace(each, must_be_spelled=i < last) for i, each in enumerate(call.inputs) if i not in fixed]

    def spell(values: list[str]) -> str:
        values = list(values)
        for i in sorted(fixed):
            values.insert(i, fixed[i])
        return call.spell(values)

    return replace(call, inputs=inputs, spell=spell)


def _with_outputs(result: Result, function: Function, outputs: list[int], catalog: Catalog) -> Result:
    variables = {i: function.parameters[i].type.inner for i in outputs}
    results = {i: output_of(function, variable, catalog) for i, variable in variables.items()}
    has_result = function.result.kind is not Kind.VOID
    children = [*[result] * has_result, *results.values()]
    declarations = "".join(f"fr_same<{variable.spelling}> fr_o{i}{{}}; " for i, variable in variables.items())
    call = parts.packed(0, result, HOLE) if has_result else f"{HOLE};"
    packs = (
        parts.packed(has_result + n, results[i], f"static_cast<decltype(fr_o{i})&&>(fr_o{i})")
        for n, i in enumerate(outputs)
    )
    pack = f"fr_slot* fr_in = fr_s; auto* fr_to = (fr_builder*)fr_s->fr_ptr; {declarations}{call} {' '.join(packs)}"
    is_single = len(children) == 1
    annotation = children[0].annotation if is_single else f"tuple[{', '.join(each.annotation for each in children)}]"
    points = any(each.pointing is not Pointing.NOTHING for each in children)
    converter = parts.composite("o" if is_single else "t", [each.converter for each in children])
    return Result(converter, annotation, pack, Pointing.HANDLE if points else Pointing.NOTHING, slots="fr_in")
