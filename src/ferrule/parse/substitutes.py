"""The types that a preset has cross as something else, and that are therefore not bound."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from ferrule.errors import BuildError
from ferrule.parse.declarations import BOOL, DOUBLE, LONG, STRING, CppType, Kind, instance_of

_FLOAT = CppType(Kind.REAL, "float", "float", size=4)
_LEAVES = {"bool": BOOL, "long": LONG, "float": _FLOAT, "double": DOUBLE, "std::string": STRING}


@dataclass(frozen=True)
class Substitutes:
    converted: Sequence[str] = ()
    equivalents: Mapping[str, Sequence[str]] = field(default_factory=dict)
    python_types: Mapping[str, str] = field(default_factory=dict)

    def is_converted(self, name: str) -> bool:
        return any(fnmatchcase(name, pattern) for pattern in self.converted)

    def equivalents_of(self, name: str) -> Sequence[str]:
        """A later pattern wins."""
        return next(
            (found for pattern, found in reversed([*self.equivalents.items()]) if fnmatchcase(name, pattern)), ()
        )


def equivalent(written: str, arguments: Sequence[CppType]) -> CppType:
    """Reads a type such as `std::vector<$0>`, where `$0` is the first of `arguments`."""
    leaves = _LEAVES | {f"${i}": each for i, each in enumerate(arguments)}
    tokens = re.findall(r"[^\s<>,]+|[<>]", written)[::-1]

    def read() -> CppType:
        name = tokens.pop()
        if name in leaves or not re.fullmatch(r"std::\w+", name) or tokens.pop() != "<":
            return leaves[name]
        inner = []
        while tokens[-1] != ">":
            inner.append(read())
        tokens.pop()
        return instance_of(name, *inner)

    try:
        found = read()
        if not tokens:
            return found
    except (IndexError, KeyError):
        pass
    raise BuildError(
        f"the equivalent {written!r} isn't made of the standard library's templates and {', '.join(leaves)}."
    )
