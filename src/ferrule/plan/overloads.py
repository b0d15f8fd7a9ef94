"""Builds one overload: its parameters, and a thunk for each way of leaving out defaults."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from ferrule.parse.declarations import Location
from ferrule.plan import lifetimes
from ferrule.plan.bindings import CallKind, Gil, Hold, Overload, Parameter, Thunk
from ferrule.plan.crossings.model import HOLE, Argument, Pointing, Result
from ferrule.plan.thunks import Thunks, Unsupported

MOST_PARAMETERS = 64


@dataclass(frozen=True, slots=True)
class Input:
    name: str
    argument: Argument
    hold: Hold = Hold.NOTHING
    lends: bool | None = None  # None leaves it to the types
    default: str | None = None  # as it is shown
    default_spelling: str | None = None  # C++ for the default, where generated code can name it
    lasting_default: str | None = None  # the same, for when a temporary has to outlive the call
    must_be_spelled: bool = False  # C++ can't be left to fill in its default


@dataclass(frozen=True, slots=True)
class Call:
    inputs: Sequence[Input]
    result: Result
    spell: Callable[[list[str]], str]  # the C++ expression, from those of the arguments
    kind: CallKind = CallKind.FUNCTION
    doc: str = ""
    origin: Location | None = None
    needs_streams: bool = False
    noexcept: bool = False
    gil: Gil = Gil.RELEASE_FOR_CALLBACKS
    scalar_call: tuple[str, ...] = ()
    fills_own_defaults: bool = False  # one thunk can do for every count of arguments


def plan_overload(call: Call, thunks: Thunks) -> Overload:
    inputs, count = call.inputs, len(call.inputs)
    slots = call.result.slots
    if count > MOST_PARAMETERS:
        raise Unsupported(f"it has more than {MOST_PARAMETERS} parameters")
    required = max((i + 1 for i, each in enumerate(inputs) if each.default is None), default=0)
    # A constructed object holds what it keeps, so it has no need to borrow it too.
    pointing = Pointing.NOTHING if call.kind is CallKind.CONSTRUCTOR else call.result.pointing
    if pointing is Pointing.NOTHING and any(each.argument.gives is not Pointing.NOTHING for each in inputs):
        pointing = Pointing.BORROWED
    lending = [
        lifetimes.lends(each.argument.passing, pointing) if each.lends is None else each.lends for each in inputs
    ]
    inputs = [
        replace(each, argument=each.argument.lasting()) if each.argument.lasting and (each.hold or lends) else each
        for each, lends in zip(inputs, lending, strict=True)
    ]
    outlives = [
        bool(each.lasting_default and (each.hold or lends)) for each, lends in zip(inputs, lending, strict=True)
    ]
    inputs = [
        replace(each, default_spelling=each.lasting_default.replace(HOLE, f"{slots}[{i + 1}]", 1))
        if outlives[i] and each.lasting_default
        else each
        for i, each in enumerate(inputs)
    ]
    unpacked = [each.argument.unpack.replace(HOLE, f"{slots}[{i + 1}]") for i, each in enumerate(inputs)]
    usable = next((i for i, text in enumerate(unpacked) if not text), count)
    skippable = [i >= required and each.default_spelling is not None for i, each in enumerate(inputs)]

    def add(arguments: list[str]) -> Thunk:
        before, _, after = call.result.pack.partition(HOLE)
        return thunks.function(before + call.spell(arguments) + after, call.origin, call.needs_streams)

    def with_gaps(i: int) -> str:
        if not skippable[i] or not unpacked[i]:
            return unpacked[i] or inputs[i].default_spelling or ""
        return f"(fr_given({slots}, {i}) ? {unpacked[i]} : {inputs[i].default_spelling})"

    spelled = [outlives[i] or each.must_be_spelled for i, each in enumerate(inputs)]
    exact: list[tuple[int, Thunk]] = []
    gaps: list[tuple[int, Thunk]] = []
    failure = Unsupported()
    for arity in range(required, count + 1):
        if (
            arity <= usable
            and not any(spelled[arity:])
            and (arity == usable or not (call.fills_own_defaults and all(skippable[arity:])))
        ):
            try:
                exact.append((arity, add(unpacked[:arity])))
            except Unsupported as error:
                failure = error
        # A default that can't be spelled can only be left out along with all those after it.
        ends_run = arity == count or not skippable[arity]
        has_gap = any(spelled) or any(skippable[: arity if call.fills_own_defaults else max(arity - 1, 0)])
        if ends_run and has_gap and not any(spelled[arity:]) and all(arguments := [with_gaps(i) for i in range(arity)]):
            with suppress(Unsupported):
                gaps.append((arity, add(arguments)))
    if not exact:
        raise failure

    parameters = tuple(
        Parameter(
            each.name,
            each.argument.converter,
            each.argument.annotation,
            each.default if i >= required else None,
            each.hold,
            lending[i],
            outlives[i],
            skippable[i],
        )
        for i, each in enumerate(inputs)
    )
    result = call.result
    return Overload(
        parameters,
        result.converter,
        result.annotation,
        required,
        tuple(exact),
        tuple(gaps),
        call.kind,
        call.doc,
        call.noexcept,
        call.gil,
        call.scalar_call,
    )


def in_stable_order(overloads: Sequence[Overload]) -> tuple[Overload, ...]:
    """Equal fits go to the earliest, so the order must not be that of the declarations."""
    unique = dict.fromkeys(overloads)
    if len(unique) < 2:
        return tuple(unique)
    return tuple(sorted(unique, key=lambda each: (len(each.parameters), [repr(p.converter) for p in each.parameters])))
