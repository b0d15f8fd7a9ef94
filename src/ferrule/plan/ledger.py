"""Collects the report while the plan is made."""

from __future__ import annotations

from ferrule.parse.declarations import Declaration, Function
from ferrule.plan.bindings import Hold, Overload, Unavailable
from ferrule.reports import Kept, Report, Skipped

_HOLDS = {
    Hold.ALWAYS: "every one passed",
    Hold.LATEST: "the latest one",
    Hold.CONTENTS: "what it points to",
    Hold.FOR_EVER: "every one passed, until the process ends",
    Hold.IF_SUBCLASS: "every instance of a Python subclass, until the process ends",
    Hold.TAKEN: "C++ takes it",
    Hold.FREED: "C++ frees it",
    Hold.LATEST_CONTENTS: "what the latest one points to",
}
# Reasons that mean that C++ couldn't call it either.
_NOT_CALLABLE = ("no library defines", "it is deleted", "is abstract", "no public destructor")


class Ledger:
    """What the compiler supplies unasked is no declaration of the user's, and so isn't reported."""

    def __init__(self) -> None:
        self._bound: set[str] = set()
        self._skipped: dict[Skipped, None] = {}
        self._callables: dict[Function, bool] = {}
        self._kept: dict[Kept, None] = {}

    def bind(self, declaration: Declaration, overload: Overload | None = None) -> None:
        if isinstance(declaration, Function) and declaration.implicit:
            return
        if isinstance(declaration, Function):
            self._callables[declaration] = True
        self._bound.add(declaration.qualified_name)
        for parameter in overload.parameters if overload else ():
            if parameter.hold:
                self._kept[Kept(declaration.qualified_name, parameter.name, _HOLDS[parameter.hold])] = None

    def skip(self, declaration: Declaration, reason: object) -> Unavailable:
        name, where = declaration.qualified_name, declaration.location
        signature = declaration.signature if isinstance(declaration, Function) else name
        if not (isinstance(declaration, Function) and declaration.implicit):
            self._skipped[Skipped(name, str(reason), where.file, where.line, signature)] = None
            if isinstance(declaration, Function) and not any(each in str(reason) for each in _NOT_CALLABLE):
                self._callables.setdefault(declaration, False)
        return Unavailable(f"{signature} was skipped, because {reason} ({where.file}:{where.line})")

    def report(self) -> Report:
        skipped = sorted(self._skipped, key=lambda each: (each.file, each.line, each.signature))
        return Report(
            tuple(sorted(self._bound)),
            tuple(skipped),
            tuple(self._kept),
            (sum(self._callables.values()), len(self._callables)),
        )
