"""Gathers the members of one namespace or class, and groups its overloads by name."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager

from ferrule.errors import BuildError
from ferrule.parse import declarations as cpp
from ferrule.parse.declarations import Declaration, Record
from ferrule.plan.bindings import CallKind, Function, Member, Method, Overload, Template, Unavailable
from ferrule.plan.catalog import Catalog
from ferrule.plan.functions import call_of, ignoring_self, refusal_of
from ferrule.plan.ledger import Ledger
from ferrule.plan.overloads import Call, in_stable_order, plan_overload
from ferrule.plan.reshaping import reshaped
from ferrule.plan.thunks import Unsupported

_BINARY = ("add", "sub", "mul", "truediv", "mod", "and", "or", "xor", "lshift", "rshift")
# These give NotImplemented for an operand of the wrong type, so that Python can ask the other one.
_OPERATORS = frozenset(
    [f"__{prefix}{name}__" for name in _BINARY for prefix in ("", "r", "i")]
    + [f"__{name}__" for name in ("eq", "ne", "lt", "le", "gt", "ge")]
)


class Scope:
    def __init__(self, catalog: Catalog, ledger: Ledger) -> None:
        self.catalog = catalog
        self.ledger = ledger
        self.overloads: dict[str, list[Overload]] = defaultdict(list)
        self._static_calls: dict[str, list[Call]] = defaultdict(list)
        self._refusals: dict[str, list[Overload]] = defaultdict(list)
        self._templates: dict[str, list[cpp.Template]] = defaultdict(list)
        self._members: dict[str, Member] = {}
        self._declared: dict[str, Declaration] = {}
        self._skipped: dict[str, list[str]] = defaultdict(list)

    @contextmanager
    def skipping(self, declaration: Declaration, name: str) -> Iterator[None]:
        """Reports the declaration as skipped if the block can't bind it."""
        try:
            yield
        except Unsupported as error:
            self._skipped[name].append(self.ledger.skip(declaration, error).message)

    def add(self, name: str, member: Member, declaration: Declaration) -> None:
        self._claim(name, declaration)
        self._members.setdefault(name, member)
        self.ledger.bind(declaration)

    def add_primitive(self, name: str, member: Member) -> None:
        """For the runtime to build a protocol on."""
        self._members[name] = member

    def add_call(self, name: str, call: Call, declaration: Declaration | None = None) -> Overload:
        overload = plan_overload(call, self.catalog.thunks)
        self.overloads[name].append(overload)
        if call.kind is CallKind.FUNCTION:
            self._static_calls[name].append(call)
        if declaration:
            self._claim(name, declaration)
            self.ledger.bind(declaration, overload)
        return overload

    def add_template(self, name: str, template: cpp.Template) -> None:
        self._templates[name].append(template)
        self.ledger.bind(template)

    def has(self, name: str) -> bool:
        return name in self.overloads or name in self._templates

    def add_function(self, name: str, function: cpp.Function, owner: Record | None) -> Overload:
        if refusal := refusal_of(function, owner, self.catalog):
            self._refusals[name].append(plan_overload(refusal, self.catalog.thunks))
        calls = reshaped(call_of(function, owner, self.catalog), function, self.catalog)
        return [self.add_call(name, call, function) for call in calls][-1]

    def _claim(self, name: str, declaration: Declaration) -> None:
        other = self._declared.setdefault(name, declaration)
        if other is declaration or (
            name in self.overloads and name not in self._members and type(other) is type(declaration)
        ):
            return
        if (
            any("rename" in self.catalog.rules.of(each) for each in (other, declaration))
            and other.path != declaration.path
        ):
            raise BuildError(
                f"a rule gives {other.qualified_name} and {declaration.qualified_name} the same name, {name!r}. "
                "Rename one of them to something else."
            )

    def reasons(self, name: str) -> tuple[str, ...]:
        return tuple(self._skipped.get(name, ()))

    def take_function(self, name: str, shown_as: str) -> Function | None:
        """Removes an overload set that is no attribute, such as the constructors."""
        overloads, reasons = self.overloads.pop(name, ()), tuple(self._skipped.pop(name, ()))
        return Function(shown_as, in_stable_order([*overloads, *self._refusals[name]]), reasons) if overloads else None

    def function(self, name: str, overloads: list[Overload]) -> Function:
        refusals = [each for each in self._refusals[name] if each.kind is overloads[0].kind]
        return Function(name, in_stable_order([*overloads, *refusals]), self.reasons(name), name in _OPERATORS)

    def members(self) -> dict[str, Member]:
        # A special method that raises would break protocols that Python only probes for.
        members: dict[str, Member] = {
            name: Unavailable("\n".join(reasons))
            for name, reasons in self._skipped.items()
            if name.isidentifier() and not (name.startswith("__") and name.endswith("__"))
        }
        members.update(self._members)
        for name, overloads in self.overloads.items():
            members[name] = self._callable(name, overloads)
        for name, templates in self._templates.items():
            plain = members.get(name)
            first = max(templates, key=lambda each: each.role is cpp.Role.METHOD)
            kind = first.role and (CallKind.METHOD if first.role is cpp.Role.METHOD else CallKind.FUNCTION)
            doc = "\n\n".join(filter(None, (part for each in templates for part in (each.heading, each.doc))))
            if plain is None or isinstance(plain, Unavailable | Function | Method):
                members[name] = Template(
                    first.qualified_name, doc, name, kind, plain if isinstance(plain, Function | Method) else None
                )
        return members

    def _callable(self, name: str, overloads: list[Overload]) -> Function | Method:
        methods = [each for each in overloads if each.kind is CallKind.METHOD]
        if not methods:
            return self.function(name, overloads)
        static = None
        if calls := self._static_calls.get(name):
            static = self.function(name, [each for each in overloads if each.kind is CallKind.FUNCTION])
            methods += [plan_overload(ignoring_self(call), self.catalog.thunks) for call in calls]
        return Method(self.function(name, methods), self.catalog.next_entry(), static)
