"""Words the error for a call that no overload takes."""

from __future__ import annotations

from typing import Any

from . import signatures
from .table import Table


def explain(
    table: Table,
    name: str,
    overloads: tuple[Any, ...],
    unavailable: tuple[str, ...],
    values: tuple[object, ...],
    keywords: tuple[str, ...],
) -> str:
    positional = len(values) - len(keywords)
    labels = [""] * positional + [f"{keyword}=" for keyword in keywords]
    passed = [label + type(value).__qualname__ for label, value in zip(labels, values, strict=True)]
    shown = passed[overloads[0][6] == signatures.METHOD :]
    problem = _problem(table, overloads[0], positional, keywords) if len(overloads) == 1 else ""
    candidates = dict.fromkeys(signatures.heading(table, name, overload) for overload in overloads)
    return "\n".join(
        [
            f"{name}() can't be called with ({', '.join(shown)}){problem}. It takes:",
            *(f"    {candidate}" for candidate in candidates),
            *unavailable,
        ]
    )


def _problem(table: Table, overload: tuple[Any, ...], positional: int, keywords: tuple[str, ...]) -> str:
    parameters = signatures.parameters_of(table, overload)
    names = [name for name, _, _ in parameters]
    if positional > len(names):
        return ": there are too many arguments"
    for keyword in keywords:
        if keyword not in names:
            return f": it has no parameter {keyword!r}"
        if keyword in names[:positional]:
            return f": {keyword!r} is given twice"
    last = max(map(names.index, keywords), default=-1)
    for i, (name, _, default) in enumerate(parameters):
        if i >= positional and name not in keywords:
            if default is None:
                return f": {name!r} is missing"
            if i < last and not table[overload[0][i]][-1]:
                return f": the default of {name!r} is private to its class, so a keyword can't skip it"
    return ""
