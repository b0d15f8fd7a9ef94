"""A module's table with its fields by name, and the place in the stubs of each type."""

from __future__ import annotations

import keyword
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from ferrule.plan import bindings
from ferrule.runtime.packages import HIDDEN
from ferrule.runtime.table import Table

Record = Any
"""Has the fields of its class in `bindings`, that class's name as `tag`, and the `level` that it is from."""

_OWN_FIELDS = {"Namespace": ("qualified_name", "doc", "is_plain", "count", "shown", "hidden")}
_LONGEST_PRIVATE_NAME = 80


class _Record:
    def __init__(self, **fields: object) -> None:
        vars(self).update(fields)


def named(tag: str, values: tuple[Any, ...], level: Level) -> Record:
    fields = _OWN_FIELDS.get(tag) or getattr(bindings, tag).__slots__
    return _Record(tag=tag, level=level, **dict(zip(fields, values, strict=True)))


def is_name(text: str) -> bool:
    return text.isidentifier() and not keyword.iskeyword(text)


@dataclass(frozen=True)
class Place:
    module: str
    path: tuple[str, ...]
    private_root: Record | None = None  # the class around it, or itself, that no attribute leads to


@dataclass(frozen=True)
class Exports:
    """What a wheel's root has besides the C++ names."""

    modules: tuple[str, ...] = ()  # which `__all__` leaves out
    sources: Mapping[str, tuple[str, str]] = field(default_factory=dict)  # each name's module, and its name there
    stars: tuple[str, ...] = ()  # the modules that give all of their names, which aren't known
    listed: tuple[str, ...] | None = None  # an `__all__` to have in place of the usual one
    hidden: frozenset[str] = frozenset()  # the C++ names among `sources`

    def name_of(self, member: str) -> str:
        """Where a C++ member of the root is found."""
        return HIDDEN + member if member in self.hidden else member

    def public(self) -> list[str]:
        return sorted(name for name in self.sources if not name.startswith("_"))


class Level:
    """One module."""

    def __init__(
        self,
        package: str,
        table: Table,
        base: Level | None,
        helpers: Mapping[str, Mapping[str, object]],
        exports: Exports | None = None,
    ) -> None:
        self.package, self.base, self.helpers = package, base, helpers
        self.table, self._exports = table, exports or Exports()
        self._records: dict[int, Record] = {}
        self.namespaces: dict[str, Record] = {}
        self.places: dict[Record, Place] = {}
        self._add_namespace(package, self[table[0][3]])
        self._place_the_rest()

    def __getitem__(self, number: int) -> Record:
        """An inherited type is the base's record."""
        if number not in self._records:
            tag, *values = self.table[number]
            record = named(tag, tuple(values), self)
            self._records[number] = (
                self.base.type_named(record.cpp_name) if self.base and tag == "Inherited" else record
            )
        return self._records[number]

    def type_named(self, cpp_name: str) -> Record | None:
        number = self.table.find(self.table[0][5], cpp_name)
        return self[number] if number else self.base and self.base.type_named(cpp_name)

    @cached_property
    def types(self) -> list[Record]:
        """Its own classes and enums."""
        records = list(enumerate(self.table.records()))[1:]
        return [self[number] for number, each in records if type(each) is tuple and each[0] in ("Class", "Enum")]

    def extra_imports(self, module: str) -> Exports:
        return self._exports if module == self.package else Exports()

    def module_of(self, namespace: Record) -> str:
        return f"{self.package}.{namespace.qualified_name}".rstrip(".")

    def _add_namespace(self, module: str, namespace: Record) -> None:
        self.namespaces[module] = namespace
        namespace.members = {name: self[number] for name, number in sorted(self.table.items(namespace.shown))}
        for name, member in namespace.members.items():
            if member.tag == "Namespace" and self.module_of(member) == f"{module}.{name}" and is_name(name):
                self._add_namespace(f"{module}.{name}", member)
        self._place_members(namespace, namespace.members, Place(module, ()))

    def _place_members(self, scope: Record, members: Mapping[str, Record], outer: Place) -> None:
        for name, member in members.items():
            is_type = member.tag in ("Class", "Enum") and member.level is self and is_name(name)
            if is_type and member.qualified_name == f"{scope.qualified_name}.{name}".lstrip("."):
                path = (*outer.path, name) if outer.path else (self.extra_imports(outer.module).name_of(name),)
                self._place(member, Place(outer.module, path, outer.private_root))

    def _place(self, type_: Record, place: Place) -> None:
        self.places[type_] = place
        if type_.tag == "Class":
            self._place_members(type_, {name: self[number] for name, number in type_.members}, place)

    def _place_the_rest(self) -> None:
        """Such as `c10.ArrayRef<long>`, which becomes `_ArrayRef_long` in the stub of `c10`."""
        taken = {(module, name) for module, namespace in self.namespaces.items() for name in namespace.members}
        for type_ in sorted(self.types, key=lambda each: (len(each.qualified_name), each.cpp_name)):
            if type_ in self.places:
                continue
            module, rest = self.package, type_.qualified_name
            while f"{module}.{rest.partition('.')[0]}" in self.namespaces and "." in rest:
                part, _, rest = rest.partition(".")
                module = f"{module}.{part}"
            name = first = "_" + "_".join(re.findall("[A-Za-z0-9]+", rest) or ["type"])[:_LONGEST_PRIVATE_NAME]
            number = 1
            while (module, name) in taken:
                number += 1
                name = f"{first}_{number}"
            taken.add((module, name))
            self._place(type_, Place(module, (name,), type_))
