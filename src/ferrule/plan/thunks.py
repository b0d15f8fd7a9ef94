"""Numbers the thunks, and refuses the ones that an earlier build had to drop."""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import replace

from ferrule.parse.declarations import Location
from ferrule.plan.bindings import HELPER_PREFIX, Source, Thunk

_HELPER = re.compile(rf"\b{HELPER_PREFIX}(\d+)")
_MEMBER = re.compile(r"(?:\.|[\w>]::|offsetof\(.*, )(\w+)")


class Unsupported(Exception):
    """One declaration can't be bound. The message completes "it was skipped because"."""


class Thunks:
    """Planning runs again after a build that dropped thunks, so whatever needed them is skipped in turn."""

    def __init__(
        self,
        macros: frozenset[str],
        built: tuple[Source, ...] = (),
        dropped: Mapping[Thunk, str] | None = None,
    ) -> None:
        self._macros = macros
        self.sources = list(built)
        self._numbers = {source.text: number for number, source in enumerate(built)}
        self._dropped = dropped

    def function(self, body: str, origin: Location | None = None, needs_streams: bool = False) -> Thunk:
        return self._add(Source(body, "function", origin, needs_streams))

    def fact(self, expression: str) -> Thunk:
        return self._add(Source(expression, "fact"))

    def helper(self, definition: str) -> str:
        """For code that thunks share. It calls itself `fr_this`, and this gives the name that they use."""
        return f"{HELPER_PREFIX}{self._add(Source(definition, 'helper'))}"

    def _add(self, source: Source) -> Thunk:
        number = self._numbers.get(source.text)
        if self._dropped is not None and (number is None or number in self._dropped):
            raise Unsupported("it wasn't built" if number is None else self._dropped[number])
        if number is None:
            number = self._numbers[source.text] = len(self.sources)
            if self._macros:
                used = self._macros.intersection(_MEMBER.findall(source.text))
                source = replace(source, hidden_macros=tuple(sorted(used)))
            if direct := set(map(int, _HELPER.findall(source.text))):
                source = replace(
                    source, helpers=tuple(sorted(direct.union(*(self.sources[each].helpers for each in direct))))
                )
            self.sources.append(source)
        return number
