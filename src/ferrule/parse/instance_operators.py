"""The free operators of a template instance, which are friends or templates and so have no declaration to read."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ferrule.parse.declarations import Function, Kind, Parameter, Record, Role
from ferrule.parse.probes import Probes

_NAMES = tuple(f"operator{symbol}" for symbol in ("==", "!=", "<", "<=", ">", ">=", "+", "-", "*", "/"))


class OperatorsQuestion:
    """Covers those that take two of the instance, and give a third, a number or a bool."""

    def __init__(self, record: Record, probes: Probes) -> None:
        self._record, self._probes = record, probes
        operand = f"fr_declval<{record.type.spelling} const&>()"
        self._results = {name: probes.ask_type(f"{name}({operand}, {operand})") for name in _NAMES}

    def answer(self) -> Iterator[Function]:
        record = self._record
        operand = replace(record.type, const=True).reference()
        for name, question in self._results.items():
            result = self._probes.type(question)
            if result and (result.name == record.type.name or result.kind in (Kind.BOOL, Kind.INTEGER, Kind.REAL)):
                yield Function(
                    path=(name,),
                    location=record.location,
                    role=Role.FRIEND,
                    spelling=name,
                    parameters=(Parameter("left", operand), Parameter("right", operand)),
                    result=result,
                    implicit=True,
                )
