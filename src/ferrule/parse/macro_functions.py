"""Function-like macros that are expressions, as functions."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from math import prod

from ferrule.parse import libclang
from ferrule.parse.declarations import (
    DOUBLE,
    LONG,
    CppType,
    Declaration,
    Expansion,
    Field,
    Function,
    Kind,
    Parameter,
    Record,
    Role,
)
from ferrule.parse.macro_text import PLACEHOLDER, Macros, Tokens, closer_of, split, unwrap
from ferrule.parse.macro_uses import NUMBERS, UseFinder, Uses, is_call, name_start
from ferrule.parse.probes import Probes

_MOST_OVERLOADS = 4
_WRITES = frozenset(["++", "--", *(f"{symbol}=" for symbol in ("", "<<", ">>", *"+-*/%&|^"))])


@dataclass(frozen=True)
class _Input:
    parameter: Parameter
    by_address: bool = False  # the macro wants a pointer, but it would follow a null one
    is_any_number: bool = False


@dataclass(frozen=True)
class _Trial:
    inputs: Sequence[_Input]
    ticket: int  # for the result's type, if the macro compiles with these
    temporaries: int  # another ticket
    is_arithmetic: bool


class MacroFunctions:
    """`ask` comes before the probes run, and `answer` after."""

    def __init__(
        self,
        macros: Macros,
        found: Sequence[Declaration],
        probes: Probes,
    ) -> None:
        self._macros, self._probes = macros, probes
        self._finder = UseFinder(found)
        self._owners: dict[str, list[Record]] = defaultdict(list)
        for record in (each for each in found if isinstance(each, Record) and not each.type.template):
            for member in record.members:
                if isinstance(member, Field):
                    self._owners[member.name].append(record)
        self._forwarding: dict[str, Function] = {}
        self._temporaries: dict[str, int] = {}  # tickets, for those that forward and might point into one
        self._trials: dict[str, list[list[_Trial]]] = defaultdict(list)  # for each choice of types: const, then not

    def ask(self, name: str) -> None:
        tokens = self._macros.expansion(name)
        if tokens is None:
            return
        if forwarding := self._forwarded(name, unwrap(tokens)):
            self._forwarding[name] = forwarding
            if forwarding.result.kind not in (*NUMBERS, Kind.VOID) and not self._macros.is_too_large(name):
                values = ", ".join(_imagined(each.type, "&&") for each in forwarding.parameters)
                self._temporaries[name] = self._probes.ask_temporaries(f"{name}({values})")
        elif self._macros.is_harmless(name) and "{" not in tokens and len(split(tokens)) == 1:
            self._ask_types(name, tokens)

    def answer(self, name: str) -> Iterator[Function]:
        if name in self._temporaries:
            yield self._with_temporaries(self._forwarding[name], self._temporaries[name])
        elif name in self._forwarding:
            yield self._forwarding[name]
        functions = list(self._compiled(name))
        takes_floats = any(each.parameters[i].type is DOUBLE for each in functions for i in each.any_numbers)
        yield from (each if takes_floats else replace(each, any_numbers=frozenset()) for each in functions)

    def _compiled(self, name: str) -> Iterator[Function]:
        for trials in self._trials[name]:
            for trial in trials:
                result = self._probes.type(trial.ticket)
                if not (result and self._probes.compiled(trial.temporaries)):
                    continue
                if result.referent.kind in NUMBERS or not trial.is_arithmetic:
                    function = self._with_temporaries(self._function(name, trial.inputs, result), trial.temporaries)
                    yield function
                    if not function.result.is_reference:  # a part is as const as its whole, so both forms are of use
                        break

    def reason(self, name: str) -> str:
        """Why there is no answer."""
        if any(
            self._probes.compiled(trial.temporaries) and self._probes.type(trial.ticket)
            for trials in self._trials[name]
            for trial in trials
        ):
            return "it is a macro that gives no number, and calls none of the library's functions"
        return (
            self._macros.excesses.get(name)
            or "it is a macro that isn't an expression, or doesn't show its parameters' types"
        )

    def _with_temporaries(self, function: Function, ticket: int) -> Function:
        """An object that may be a part of one is copied, unless it is there to be changed."""
        result = function.result
        # Outside a function, as the probe is, a compound literal is no temporary.
        has_literal = "{" in (self._macros.expansion(function.name) or ())
        if result.referent.kind in NUMBERS or not (has_literal or self._probes.may_make_temporaries(ticket)):
            return function
        if result.referent.kind is Kind.RECORD and (result.referent.const or result.kind is Kind.RVALUE_REFERENCE):
            result = replace(result.referent, const=False)
        return replace(function, result=result, makes_temporaries=True)

    def _names(self, name: str) -> dict[str, str]:
        return {f"{PLACEHOLDER}{i}": each for i, each in enumerate(self._macros[name].parameters or ())}

    def _forwarded(self, name: str, tokens: Tokens) -> Function | None:
        """The macro as the function that it calls, if each of its parameters is a whole argument of that call."""
        opener = tokens.index("(") if "(" in tokens else 0
        callee = self._finder.callee(tokens, opener) if opener else None
        if callee is None or name_start(tokens, opener) or closer_of(tokens, opener) != len(tokens) - 1:
            return None
        arguments = [unwrap(argument) for argument in split(tokens[opener + 1 : -1])][: len(callee.parameters)]
        if any((placeholder,) not in arguments for placeholder in self._names(name)):
            return None
        return replace(
            callee,
            path=(name,),
            location=libclang.location_of(self._macros.cursors[name]),
            role=Role.MACRO,
            spelling=name,
            parameters=tuple(
                replace(callee.parameters[arguments.index((placeholder,))], name=written, default=None)
                for placeholder, written in self._names(name).items()
            ),
            variadic=False,
        )

    def _ask_types(self, name: str, tokens: Tokens) -> None:
        uses, names = self._finder.uses(tokens), self._names(name)
        calls = any(self._finder.callee(tokens, at) for at in range(len(tokens)))
        if uses.keys() != names.keys() or (uses and len(unwrap(tokens)) < 2):
            return
        choices = [self._choices(written, uses[placeholder]) for placeholder, written in names.items()]
        untyped = [each for each in uses.values() if not (each.passed_as or each.fields or each.part_of)]
        # What is stored would be cut down to a type that isn't known.
        if untyped and (any(each.is_unclear for each in untyped) or not _WRITES.isdisjoint(tokens)):
            return
        if prod(map(len, choices)) > _MOST_OVERLOADS:
            return
        is_plain_value = not uses and not any(is_call(tokens, at) for at, token in enumerate(tokens) if token == "(")
        is_arithmetic = len(untyped) == len(uses) and not calls and not is_plain_value
        for chosen, number in product(product(*choices), (LONG, DOUBLE) if untyped else (LONG,)):
            inputs = [
                each or _Input(Parameter(written, number), is_any_number=True)
                for each, written in zip(chosen, names.values(), strict=True)
            ]
            forms = (
                [[_as_const(each) for each in inputs], inputs]
                if any(each.fields for each in uses.values())
                else [inputs]
            )
            self._trials[name].append([self._try(name, each, is_arithmetic) for each in forms])

    def _choices(self, name: str, uses: Uses) -> Sequence[_Input | None]:
        """None stands for any number."""
        passed = uses.passed_as and replace(uses.passed_as, name=name, default=None)
        if not uses.fields:
            return [_Input(passed) if passed else _Input(Parameter(name, uses.part_of)) if uses.part_of else None]
        owners = [
            each.type
            for each in self._owners[min(uses.fields)]
            if all(each in self._owners[field] for field in uses.fields)
        ]
        wanted = passed and (passed.type.target or passed.type)
        if wanted and wanted.kind is Kind.RECORD:
            owners = [wanted]
        elif uses.is_unclear and len(owners) > 1:  # the wrong one might compile too
            return []
        return [_Input(Parameter(name, each.reference()), uses.has_arrow) for each in owners]

    def _try(self, name: str, inputs: Sequence[_Input], is_arithmetic: bool) -> _Trial:
        call = _call(name, inputs, [_imagined(each.parameter.type, " const&") for each in inputs])
        return _Trial(inputs, self._probes.ask_type(f"({call})"), self._probes.ask_temporaries(call), is_arithmetic)

    def _function(self, name: str, inputs: Sequence[_Input], result: CppType) -> Function:
        """It is called through a lambda, so that each argument is evaluated once."""
        is_member = result.referent.kind is Kind.RECORD and any(each.parameter.type.is_reference for each in inputs)
        result = result if is_member or result.referent.kind is Kind.ARRAY else replace(result.referent, const=False)
        values = [f"{PLACEHOLDER}{i}" for i in range(len(inputs))]
        listed = ", ".join(f"{_taken(each)} {value}" for each, value in zip(inputs, values, strict=True))
        expression = f"({_call(name, inputs, values)})"
        return Function(
            path=(name,),
            location=libclang.location_of(self._macros.cursors[name]),
            role=Role.MACRO,
            spelling=f"[]({listed}) -> {result.spelling} {{ return {expression}; }}",
            parameters=tuple(each.parameter for each in inputs),
            result=result,
            expansion=Expansion(listed, expression),
            any_numbers=frozenset(i for i, each in enumerate(inputs) if each.is_any_number),
        )


def _as_const(input_: _Input) -> _Input:
    type_ = input_.parameter.type
    if type_.kind is not Kind.REFERENCE:
        return input_
    return replace(input_, parameter=replace(input_.parameter, type=replace(type_.inner, const=True).reference()))


def _taken(input_: _Input) -> str:
    """A value is const, so that a macro which assigns to it doesn't compile: the change would be lost."""
    type_ = input_.parameter.type
    return type_.spelling if type_.is_reference else f"{type_.spelling} const&"


def _imagined(type_: CppType, reference: str) -> str:
    """An argument for a probe, which is itself no temporary. `reference` is for a type that isn't one."""
    plain = f"fr_same<{type_.referent.full_spelling}>"
    return f"(({type_.spelling if type_.is_reference else plain + reference})*({plain}*)8)"


def _call(name: str, inputs: Sequence[_Input], values: Sequence[str]) -> str:
    arguments = (
        f"(__builtin_addressof({value}))" if each.by_address else f"({value})"
        for each, value in zip(inputs, values, strict=True)
    )
    return f"{name}({', '.join(arguments)})"
