"""The entry to this stage: parses the headers, and gathers what the library declares."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from ferrule.errors import BuildError
from ferrule.parse import libclang, names
from ferrule.parse.declarations import Declaration, Declarations, Enumeration, Instance, Path, Record
from ferrule.parse.instance_operators import OperatorsQuestion
from ferrule.parse.libclang import RECORD_KINDS, Cursor, CursorKind, Printer
from ferrule.parse.library import Library, included_file
from ferrule.parse.limits import DEEPEST, Tally
from ferrule.parse.macros import MacroReader
from ferrule.parse.members import MemberReader
from ferrule.parse.namespaces import NamespaceReader
from ferrule.parse.probes import Probes
from ferrule.parse.records import RecordReader
from ferrule.parse.requests import Requests
from ferrule.parse.substitutes import Substitutes
from ferrule.parse.traits import TraitsQuestion
from ferrule.parse.types import Reached, TypeReader

_OPTIONS = (
    *("-x", "c++", "-w", "-ferror-limit=0", "-fno-spell-checking", "-nostdinc"),
    *("-fparse-all-comments", "-fretain-comments-from-system-headers"),
    "-D__preferred_name__=__fr_unknown_attribute__",  # or libc++'s types would have other names than libstdc++'s
)
_MOST_COMPLETIONS = 5
_PREPROCESSING = (CursorKind.INCLUSION_DIRECTIVE, CursorKind.MACRO_DEFINITION, CursorKind.MACRO_INSTANTIATION)


@dataclass(frozen=True)
class Headers:
    prelude: str  # a file that includes all that the generated code needs
    named: str  # a file that includes only what the user named
    code: str | None  # the file that holds the `code` option
    flags: tuple[str, ...]
    system_dirs: tuple[str, ...]  # the compiler's, in its order
    instantiate: tuple[str, ...]
    is_add_on: bool  # then only the instances are wanted
    inherited: frozenset[str]  # the types that another module binds
    substitutes: Substitutes
    is_skipped: Callable[[str], bool]  # by a rule, for the name of a namespace or a class
    precompiled: str | None  # the base module's headers, as clang saved them


class Reading:
    """Parses the headers. `files` is known at once, and `declarations` does the rest of the work."""

    def __init__(self, headers: Headers) -> None:
        self._headers, self._arguments = headers, _arguments(headers)
        self._main = os.path.join(os.path.dirname(headers.prelude), "parse.cpp")
        self._requests = Requests(headers.instantiate)
        self._text = "\n".join([f'#include "{os.path.basename(headers.prelude)}"', *self._requests.lines()])
        self._unit = libclang.parse(self._main, self._text, self._arguments, outline=headers.is_add_on)
        self._top_level: dict[object, list[Cursor]] = defaultdict(list)
        for cursor in libclang.top_level(self._unit):
            kind = cursor.kind
            self._top_level[kind if kind in _PREPROCESSING else None].append(cursor)
        directives = self._top_level[CursorKind.INCLUSION_DIRECTIVE]
        self.files = tuple({file: None for each in directives if (file := included_file(each))})
        self._library = Library(
            headers.named, None if headers.is_add_on else headers.code, directives, headers.system_dirs
        )
        self._members = MemberReader(TypeReader(headers.substitutes), Printer(self._unit))
        self._tally = Tally()
        self._namespaces = NamespaceReader(self._library, self._members, self._prunes)
        self._pruned: set[str] = set()
        self._types: dict[str, Record | Enumeration] = {}

    def declarations(self) -> Declarations:
        try:
            return self._read()
        except RecursionError:
            raise BuildError(
                f"something in the headers is nested far deeper than the limit of {DEEPEST}. Flatten it."
            ) from None

    def _read(self) -> Declarations:
        instances = self._requests.read(self._unit, self._top_level[None], self._members)
        if not self._headers.is_add_on:
            self._namespaces.walk(self._top_level[None], self._tally)
        lacking = self._read_reached_types()
        for _ in range(_MOST_COMPLETIONS):
            if lacking:
                lacking = self._complete(lacking)
        return self._finish(instances)

    def _complete(self, lacking: list[Reached]) -> list[Reached]:
        """A template instance has members only once something needs it complete, which takes another parse."""
        probes = Probes()
        self._text += "".join(f'\nstatic_assert(sizeof({each.type.spelling}) > 0, "");' for each in lacking)
        tickets = [probes.ask_type(f"({each.type.spelling}*)0") for each in lacking]
        unit = probes.run(self._main, self._text, self._arguments, self._members.types)
        self._members = MemberReader(self._members.types.for_another_unit(), Printer(unit))
        for each, ticket in zip(lacking, tickets, strict=True):
            if (declaration := probes.pointee(ticket)) and declaration.get_definition():
                self._members.types.reached.append(each._replace(declaration=declaration))
        return self._read_reached_types()

    def _prunes(self, path: Path) -> bool:
        for length in range(1, len(path) + 1):
            if self._headers.is_skipped(name := "::".join(path[:length])):
                self._pruned.add(name)
                return True
        return False

    def _read_reached_types(self) -> list[Reached]:
        """Gives the instances that turned out to be incomplete."""
        members, records, lacking = self._members, RecordReader(self._members, self._library, self._tally), []
        while members.types.reached:
            reached = declaration, type_, path, depth = members.types.reached.popleft()
            members.types.depth = max(depth - 1, 0)
            self._namespaces.add_enclosing(declaration)
            outer = next(names.enclosing(declaration), None)
            if outer is not None and outer.kind in RECORD_KINDS:
                members.types.read(outer.type)
            members.types.depth = depth
            if declaration.kind == CursorKind.ENUM_DECL:
                self._types[type_.name] = members.enumeration(declaration.get_definition() or declaration, type_, path)
            else:
                is_foreign = type_.python_type and libclang.file_of(declaration) not in self._library
                is_wanted = not (type_.name in self._headers.inherited or is_foreign or self._prunes(path))
                record = self._types[type_.name] = records.read(declaration, type_, path, with_members=is_wanted)
                if not (record.complete or record.type.excess) and "<" in type_.name and not self._prunes(path):
                    lacking.append(reached)
        for cursor, function in records.friends:
            self._namespaces.add_friend(cursor, function)
        return lacking

    def _finish(self, instances: list[Instance]) -> Declarations:
        types, found = list(self._types.values()), self._namespaces.declarations
        probes = Probes()
        traits = {each: TraitsQuestion(each, probes) for each in types if isinstance(each, Record) and each.complete}
        operators = [OperatorsQuestion(each, probes) for each in traits if each.type.template and each.members]
        mangled = {each: probes.ask_mangled_name(each.type.spelling) for each in types}
        definitions = self._top_level[CursorKind.MACRO_DEFINITION]
        macros = MacroReader(definitions, self._library, [*found, *types], probes, self._tally)
        probes.run(self._main, self._text, self._arguments, self._members.types)
        answered: list[Declaration] = []
        for each in types:
            named = replace(each, mangled_name=probes.mangled_name(mangled[each]))
            is_complete = isinstance(each, Record) and each.complete
            answered.append(replace(named, traits=traits[each].answer()) if is_complete else named)  # type: ignore[arg-type, index]
        # Those in the lines added here are only questions that were answered with no.
        errors = (each for each in libclang.errors(self._unit) if not _is_from(each, self._main))
        return Declarations(
            members=(
                *found,
                *answered,
                *(each for question in operators for each in question.answer()),
                *macros.declarations(),
            ),
            instances=tuple(instances),
            files=self.files,
            errors=tuple(map(str, errors)),
            shadowed_members=macros.shadowing(
                member.name for each in types if isinstance(each, Record) for member in each.members
            ),
            pruned=frozenset(self._pruned),
            has_unit_state=self._namespaces.has_unit_state,
        )


def precompile(headers: Headers, target: str) -> None:
    """Saves clang's view of the headers, for the modules that build on this one."""
    libclang.save(headers.prelude, _arguments(headers), target)


def _arguments(headers: Headers) -> list[str]:
    # The cache has made sure that it is current.
    reuse = ["-include-pch", headers.precompiled, "-Xclang", "-fno-validate-pch"] if headers.precompiled else []
    return [*_OPTIONS, *headers.flags, *_system_includes(headers.system_dirs), *reuse]


def _is_from(error: Any, file: str) -> bool:
    return any(
        part.location.file and part.location.file.name == file and "included" not in part.spelling
        for part in (error, *error.children)
    )


def _system_includes(folders: tuple[str, ...]) -> list[str]:
    """The compiler's search path, with clang's builtin headers in place of the compiler's own."""
    builtin = [folder for folder in folders if os.path.exists(os.path.join(folder, "stdarg.h"))][:1]
    ordered = [libclang.BUILTIN_HEADERS if folder in builtin else folder for folder in folders]
    return [argument for folder in (*ordered, *builtin) for argument in ("-isystem", folder)]
