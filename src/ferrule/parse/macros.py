"""Finds the macros that are constants, types, other names for a declaration, or functions."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from ferrule.parse import libclang
from ferrule.parse.declarations import Constant, CppType, Declaration, NameAlias, TypeAlias, Unreadable
from ferrule.parse.libclang import Cursor
from ferrule.parse.library import Library
from ferrule.parse.limits import Tally
from ferrule.parse.macro_functions import MacroFunctions
from ferrule.parse.macro_text import TOO_LARGE, Macros
from ferrule.parse.probes import Probes


class MacroReader:
    """Asks its questions when it is made, and has its answers once the probes have run."""

    def __init__(
        self,
        definitions: Iterable[Cursor],
        library: Library,
        found: Sequence[Declaration],
        probes: Probes,
        tally: Tally,
    ) -> None:
        self._probes = probes
        self._globals: dict[str, list[Declaration]] = defaultdict(list)
        for declaration in found:
            if len(declaration.path) == 1:
                self._globals[declaration.name].append(declaration)
        macros = self._macros = Macros(definitions, self._globals)
        own = [name for name, cursor in macros.cursors.items() if libclang.file_of(cursor) in library]
        tally.add(len(own))
        self._defined = {
            name: probes.ask_defined(name) for name in own if name not in self._globals and macros[name].body
        }
        plain = [name for name in self._defined if macros[name].parameters is None and macros.is_harmless(name)]
        self._values = {
            name: (
                probes.ask_value_type(name),
                probes.ask_constant(name),
                probes.ask_number(f"__builtin_constant_p({name})"),
            )
            for name in plain
        }
        self._lists = {
            name: (probes.ask_integers(name), probes.ask_type(f"({name})"), probes.ask_single(name))
            for name in plain
            if macros.may_be_list(name)
        }
        self._types = {name: probes.ask_alias(name) for name in self._values if macros.may_be_type(name)}
        self._functions = MacroFunctions(macros, found, probes)
        for name in self._defined:
            if macros[name].parameters is not None:
                self._functions.ask(name)

    def shadowing(self, names: Iterable[str]) -> frozenset[str]:
        """Those of the names that a macro would replace."""
        macros = self._macros
        return frozenset(name for name in names if name in macros.cursors and macros[name].parameters is None)

    def declarations(self) -> Iterator[Declaration]:
        for name, ticket in self._defined.items():
            if self._probes.compiled(ticket):
                functions: list[Declaration] = [*self._functions.answer(name)]
                yield from functions or [self._declaration(name)]

    def _declaration(self, name: str) -> Declaration:
        path, location = (name,), libclang.location_of(self._macros.cursors[name])
        if self._macros.is_too_large(name):
            reason = TOO_LARGE
        elif self._macros[name].parameters is not None:
            reason = self._functions.reason(name)
        elif (target := self._macros.final_name(name)) in self._globals:
            return NameAlias(path=path, location=location, target=(target,))
        elif type_ := self._constant_type(name):
            return Constant(path=path, location=location, type=type_)
        elif name in self._types and (type_ := self._probes.type(self._types[name])):
            return TypeAlias(path=path, location=location, type=type_)
        elif self._is_list(name):
            reason = "it is a list with an item that isn't a constant integer in the range of long"
        else:
            reason = "it is a macro with no constant value"
        return Unreadable(path=path, location=location, reason=reason)

    def _is_list(self, name: str) -> bool:
        if name not in self._lists:
            return False
        _, bracketed, single = self._lists[name]
        return self._probes.compiled(bracketed) and not self._probes.compiled(single)

    def _constant_type(self, name: str) -> CppType | None:
        probes = self._probes
        listed = probes.type(self._lists[name][0]) if name in self._lists else None
        if listed and ((listed.count or 0) > 1 or self._macros[name].body[-1] == ","):
            return listed
        if name not in self._values:
            return None
        value, constant, foldable = self._values[name]
        return probes.type(value) if probes.compiled(constant) or probes.number(foldable) else None
