"""The entry to this stage: plans every namespace, class and enum of a module."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from ferrule.parse import declarations as cpp
from ferrule.parse.declarations import Declarations, Enumeration, Path, Record
from ferrule.plan import operators
from ferrule.plan.bindings import Bindings, Class, Enum, Inherited, Member, Overload, TypeName
from ferrule.plan.catalog import Catalog
from ferrule.plan.classes import finish_class, plan_members
from ferrule.plan.crossings import containers, text
from ferrule.plan.enums import plan_enum
from ferrule.plan.ledger import Ledger
from ferrule.plan.members import aliased, plan_member
from ferrule.plan.namespaces import Namespaces
from ferrule.plan.python_types import plan_python_type
from ferrule.plan.rules import Rules
from ferrule.plan.scopes import Scope
from ferrule.plan.thunks import Thunks, Unsupported
from ferrule.plan.views import plan_helper_classes


@dataclass(frozen=True)
class Wishes:
    """What the options say about the plan."""

    rules: Mapping[str, Mapping[str, Any]]
    inherited_rules: Mapping[str, Mapping[str, Any]]
    converters: Mapping[str, str]
    inherited_types: frozenset[str]


def plan_module(declarations: Declarations, wishes: Wishes, thunks: Thunks) -> Bindings:
    rules = Rules(
        wishes.rules, wishes.inherited_rules, declarations.members, declarations.instances, declarations.pruned
    )
    catalog = Catalog(declarations.members, rules, thunks, wishes.converters, wishes.inherited_types)
    return _ModulePlanner(declarations, catalog).plan()


class _ModulePlanner:
    def __init__(self, declarations: Declarations, catalog: Catalog) -> None:
        self._declarations = declarations.members
        self._instances = declarations.instances
        self._catalog = catalog
        self._ledger = Ledger()
        declared = [each for each in self._declarations if isinstance(each, Record | Enumeration)]
        self._types = [each for each in declared if not each.type.python_type]
        self._python_types = {
            each.type.name: each for each in declared if isinstance(each, Record) and each.type.python_type
        }
        self._type_scopes = {each.type.name: Scope(catalog, self._ledger) for each in self._types}
        self._record_scopes = {
            each.path: self._type_scopes[each.type.name] for each in self._types if isinstance(each, Record)
        }
        self._namespaces = Namespaces(catalog, self._ledger, self._declarations)
        self._free_operators: dict[str, list[tuple[str, Overload]]] = defaultdict(list)

    def plan(self) -> Bindings:
        bound = [each for each in self._types if self._place(each)]
        for declaration in self._declarations:
            if isinstance(declaration, cpp.Function):
                self._plan_function(declaration)
            elif not isinstance(declaration, Record | Enumeration | cpp.Namespace | cpp.NameAlias | cpp.UsingNamespace):
                plan_member(declaration, self._scope_of(declaration.path))

        for record in self._python_types.values():
            if record.members:
                plan_python_type(record, self._python_types, self._namespaces.scope(record.path))
        instances = {each.request: self._plan_instance(each) for each in self._instances}
        types: dict[str, Class | Enum | Inherited] = {}
        records = [each for each in bound if isinstance(each, Record) and each.type.name not in self._catalog.inherited]
        for each in bound:
            if isinstance(each, Enumeration):
                types[each.type.name] = plan_enum(each, self._type_scopes[each.type.name], self._scope_of(each.path))
        for record in records:
            plan_members(record, self._type_scopes[record.type.name])
        inherited = {record: list(self._inherited_operators(record)) for record in records}
        for record in records:
            scope = self._type_scopes[record.type.name]
            for special, overload in inherited[record]:
                scope.overloads[special].append(overload)
            types[record.type.name] = finish_class(record, scope)

        root = self._namespaces.finish()
        plan_helper_classes(self._catalog)
        mangled = {name: TypeName(each.type.name) for each in bound if (name := each.mangled_name)}
        catalog = self._catalog
        sources = tuple(catalog.thunks.sources)
        types |= catalog.helpers
        shared = tuple(name for name in types if name not in catalog.helpers or catalog.helpers[name].protocols)
        known = [*types, *(each.type.name for each in bound)]
        types |= {name: Inherited(name) for name in known if name in catalog.inherited}
        return Bindings(root, types, shared, instances, mangled, sources, catalog.entry_count, self._ledger.report())

    def _scope_of(self, path: Path) -> Scope:
        if path[:-1] not in self._record_scopes and any("<" in part for part in path[:-1]):
            return Scope(self._catalog, self._ledger)  # in an instance that isn't bound
        return self._record_scopes.get(path[:-1]) or self._namespaces.scope(path[:-1])

    def _place(self, declaration: Record | Enumeration) -> bool:
        scope, name = self._scope_of(declaration.path), self._catalog.name(declaration)
        with scope.skipping(declaration, name):
            self._catalog.check_type(declaration)
            if name.isidentifier():
                scope.add(name, TypeName(declaration.type.name), declaration)
            else:  # an instance, which is reached through its template
                self._ledger.bind(declaration)
            return True
        return False

    def _plan_instance(self, instance: cpp.Instance) -> Member:
        declaration, catalog = instance.declaration, self._catalog
        try:
            if isinstance(declaration, cpp.TypeAlias):
                is_string = text.unit_of(declaration.type) and "view" not in declaration.type.template
                return (
                    containers.view_class(declaration.type, catalog)
                    if is_string
                    else aliased(declaration.type, catalog)
                )
            owner = catalog.record(instance.owner) if instance.owner else None
            if "rename" in catalog.rules.of(declaration) or any(
                isinstance(each, cpp.Function) and each.variadic and each.path == declaration.path
                for each in self._siblings(declaration)
            ):
                self._scope_of(declaration.path).add_function(catalog.name(declaration), declaration, owner)
            scope = Scope(catalog, self._ledger)
            scope.add_function("", declaration, owner)
            function = scope.take_function("", declaration.name)
            assert function is not None
            return function
        except Unsupported as error:
            return self._ledger.skip(declaration, error)

    def _siblings(self, declaration: cpp.Declaration) -> Sequence[cpp.Declaration]:
        owners = (each for each in self._types if each.path == declaration.path[:-1])
        return next((each.members for each in owners), self._declarations)

    def _plan_function(self, function: cpp.Function) -> None:
        catalog = self._catalog
        if operators.is_redundant(function):
            return
        scope, name = self._scope_of(function.path), catalog.name(function)
        with scope.skipping(function, name):
            if not operators.symbol_of(function) or name != function.name:
                scope.add_function(name, function, None)
                return
            for operand, special, call in operators.free_specials(function, catalog):
                with suppress(*[Unsupported] * special.startswith("__r")):
                    overload = self._type_scopes[operand.name].add_call(special, call, function)
                    self._free_operators[operand.name].append((special, overload))

    def _inherited_operators(self, record: Record) -> Iterator[tuple[str, Overload]]:
        """In Python any special method hides its base's. In C++ only a member hides, and only another member."""
        for name in self._type_scopes[record.type.name].overloads:
            if name.startswith("__"):
                yield from ((name, overload) for overload in self._visible_from(record, name, False, set()))

    def _visible_from(self, record: Record, name: str, hidden: bool, seen: set[object]) -> Iterator[Overload]:
        hidden = hidden or len(self._overloads(record, name)) > len(self._free(record, name))
        for base, _ in self._catalog.bases(record):
            if (base, hidden) not in seen:
                seen.add((base, hidden))
                yield from self._free(base, name) if hidden else self._overloads(base, name)
                yield from self._visible_from(base, name, hidden, seen)

    def _overloads(self, record: Record, name: str) -> list[Overload]:
        return self._type_scopes[record.type.name].overloads.get(name, [])

    def _free(self, record: Record, name: str) -> list[Overload]:
        return [overload for special, overload in self._free_operators[record.type.name] if special == name]
