"""Does a pointer parameter have its length beside it?"""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import dropwhile

from ferrule.parse.declarations import CppType, Kind, Parameter
from ferrule.plan.crossings.model import Neighbours

_LENGTH_NAME = re.compile(
    r"(?i:len|size|count|bytes|capacity|frames|samples|^num|^(cb|sz|cnt|cap|dim|rows|cols|width|height)$)|^[nN]($|[A-Z_])"
)
_NOT_A_POINTER = Neighbours()


def neighbours_of(parameters: Sequence[Parameter], index: int) -> Neighbours:
    if parameters[index].type.referent.kind is not Kind.POINTER:
        return _NOT_A_POINTER
    # One length may follow several arrays, as in `scale(in, out, n)`.
    following = parameters[index + 1 :]
    if not _is_text(parameters[index]):
        following = list(dropwhile(_is_array_of_numbers, following))
    beside = [*following[:1], *(parameters[:1] if index == 1 and not _is_text(parameters[index]) else ())]
    others = (each for i, each in enumerate(parameters) if i != index)
    return Neighbours(
        any(map(_is_length, beside)), any(each.type.kind in (Kind.INTEGER, Kind.POINTER) for each in others)
    )


def is_counted(function: CppType, index: int) -> bool:
    """For the text that a callback is given."""
    if index + 1 == len(function.arguments) or (following := function.arguments[index + 1]).kind is not Kind.INTEGER:
        return False
    name = function.argument_names[index + 1] if function.argument_names else ""
    return bool(_LENGTH_NAME.search(name)) or (following.name == "unsigned long" and len(name) < 3)


def _is_text(parameter: Parameter) -> bool:
    return parameter.type.referent.inner.kind is Kind.CHARACTER


def _is_array_of_numbers(parameter: Parameter) -> bool:
    return parameter.type.kind is Kind.POINTER and parameter.type.inner.kind in (Kind.INTEGER, Kind.REAL, Kind.VOID)


def _is_length(parameter: Parameter) -> bool:
    return parameter.type.kind is Kind.INTEGER and (
        parameter.written_type.endswith(("size_t", "streamsize")) or bool(_LENGTH_NAME.search(parameter.name))
    )
