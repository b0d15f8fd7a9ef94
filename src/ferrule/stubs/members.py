"""Writes each member of the namespaces into its file."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from ferrule.plan.bindings import CallKind
from ferrule.runtime import Pointer
from ferrule.runtime.typed import BY_CODE
from ferrule.stubs import classes
from ferrule.stubs.files import ANY, RUNTIME, Block, StubFile, builtin, docstring, in_order, indented, reference, typing
from ferrule.stubs.functions import ANY_ARGUMENTS, Signature, define, define_helper, signatures_of, width
from ferrule.stubs.hints import Hints, overloads_of, written
from ferrule.stubs.marks import conversion_marks
from ferrule.stubs.records import Level, Record, is_name

_PYTHON_TYPES = {"bool": "bool", "int": "int", "double": "float", "std::basic_string<char>": "str"}


class Members:
    def __init__(self, files: Mapping[str, StubFile], levels: Sequence[Level]) -> None:
        self._files, self._levels = files, levels
        self._hints = Hints(levels)
        self._template_types: dict[tuple[StubFile, tuple[str, ...]], str] = {}
        self._instances: dict[str, list[Record]] = defaultdict(list)
        for type_ in (each for level in levels for each in level.types if each.cpp_name.endswith(">")):
            self._instances[type_.cpp_name.partition("<")[0]].append(type_)

    def write(self) -> None:
        for level in self._levels:
            for place in level.places.values():
                self._files[place.module].names.add(place.path[0])
        for level in self._levels:
            for module, namespace in level.namespaces.items():
                file = self._files[module]
                for cpp_name, member in namespace.members.items():
                    name = level.extra_imports(module).name_of(cpp_name)
                    if not is_name(name) or name in file.exported:
                        continue
                    if member.tag == "Namespace":
                        file.blocks[name] = self._block(file, name, member)
                    else:
                        file.add(name, partial(self._block, name=name, member=member))
            if "std" not in (root := self._files[level.package]).names:
                root.blocks["std"] = Block(root.spell([f"std: {ANY}"]))
        done: set[Record] = set()
        while pending := [each for each in self._hints.needed if each not in done]:
            done.update(pending)
            for type_ in pending:
                place = type_.level.places[type_]
                self._files[place.module].add(place.path[0], partial(self._block, name=place.path[0], member=type_))

    def _block(
        self,
        file: StubFile,
        name: str,
        member: Record,
        path: tuple[str, ...] = (),
        hidden: frozenset[str] = frozenset(),
    ) -> Block:
        """`path` leads to the class that it is in, and `hidden` has the names in the classes around it."""
        if member.tag not in ("Class", "Enum"):
            return Block(file.spell(self._lines(file, name, member, bool(path)), hidden))
        place = member.level.places[member]
        if (place.module, place.path) == (file.namespace, (*path, name)):
            return self._definition(file, member, hidden)
        target = self._hints.type(member)
        # Quoted where running the stub wouldn't find it.
        target = f'"{target}"' if path or place.private_root else target
        return Block(file.spell([f"{name}: {typing('TypeAlias')} = {target}"], hidden), {place.path[0]})

    def _definition(self, file: StubFile, type_: Record, outer: frozenset[str]) -> Block:
        hints, path = self._hints, type_.level.places[type_].path
        members = classes.members_of(type_)
        helpers = {
            name: helper for each in self._levels for name, helper in each.helpers.get(type_.cpp_name, {}).items()
        }
        special = classes.special_members(type_, hints) | conversion_marks(type_, hints)
        hidden = outer | {*members, *helpers, *special}
        blocks = {name: Block(file.spell(lines, hidden)) for name, lines in special.items()}
        for name, member in members.items():
            if name not in blocks:
                blocks[name] = self._block(file, name, member, path, hidden)
        blocks |= {name: Block(file.spell(define_helper(name, each), hidden)) for name, each in helpers.items()}

        needs = {name for block in blocks.values() for name in block.needs} - {*members}
        bases = classes.bases_of(type_, hints)
        for i, base in enumerate(bases):
            if (record := hints.types.get(base)) and (place := record.level.places[record]).module == file.namespace:
                is_beside = place.path[:-1] == path[:-1] and len(path) > 1
                needs.add(place.path[-1 if is_beside else 0])
                bases[i] = place.path[-1] if is_beside else base
        # Two bases may have a member of one name, and an enum may have none.
        lenience = "  # type: ignore[misc]" * (len(bases) > 1 or (type_.tag == "Enum" and not type_.members))
        heading = file.spell([f"class {path[-1]}({', '.join(bases)}):{lenience}"], outer)
        lines = [*heading, *indented([*docstring(classes.doc_of(type_)), *in_order(blocks)] or ["..."]), ""]
        if classes.form_of(type_):  # its base exists only for checkers
            lines = [*file.spell([f"if {typing('TYPE_CHECKING')}:"], outer), *indented(lines)]
        return Block(lines, needs)

    def _lines(self, file: StubFile, name: str, member: Record, in_class: bool) -> list[str]:
        level, hints = member.level, self._hints
        constant = typing("ClassVar" if in_class else "Final")
        match member.tag:
            case "Function":
                return define(name, signatures_of(member, hints, False), "", builtin("staticmethod") * in_class)
            case "Method" if member.static:  # no signature says both
                return [f"{name}: {constant}[{reference('collections.abc', 'Callable')}[..., {ANY}]]"]
            case "Method":
                # Without one, tools would show the docstring of Pointer's method.
                doc = f"`{name}` in C++." if not name.startswith("_") and name in vars(Pointer) else ""
                signatures = signatures_of(level[member.function], hints, True)
                return define(name, [replace(each, doc=each.doc or doc) for each in signatures], "self")
            case "Attribute":
                return classes.attribute(name, member, hints, in_class)
            case "Template":
                return self._template(file, name, member, constant)
            case "Namespace" if level.module_of(member) == f"{file.module}.{name}":
                return [f"from . import {name} as {name}"]
            case "Namespace" if level.module_of(member) in level.namespaces:
                return [f"import {level.module_of(member)} as {name}"]
            case "Builtin" if member.name == "tuple":
                return [f"{name}: {typing('TypeAlias')} = {builtin('tuple')}[{typing('Any')}, ...]"]
            case "Builtin":
                return [f"{name}: {typing('TypeAlias')} = {builtin(member.name)}"]
            case "TypedPointer":
                pointer = BY_CODE.get(member.code, Pointer).__name__
                return [f"{name}: {typing('TypeAlias')} = {reference(RUNTIME, pointer)}"]
            case "Literal" | "Fact":
                return [f"{name}: {constant}[{builtin('int')}]"]
            case "Enumerator":
                return [f"{name}: {constant}[{hints.type(level[member.enum])}]"]
            case "Computed":
                return [f"{name}: {constant}[{written(hints.result(overloads_of(level[member.getter])[0]))}]"]
            case "Unavailable":  # of no use, and its docstring says why
                return [f"{name}: {constant}[{builtin('object')}]", *docstring(member.message)]
        return [f"{name}: {ANY}"]

    def _template(self, file: StubFile, name: str, template: Record, constant: str) -> list[str]:
        """An object that takes a subscript or a call, typed as far as the build knows."""
        plain = template.plain and template.level[template.plain]
        function = template.level[plain.function] if plain and plain.tag == "Method" else plain
        calls = signatures_of(function, self._hints, plain.tag == "Method") if plain else []
        calls.append(Signature(ANY_ARGUMENTS, (ANY,)))
        if name.startswith("__") and template.kind == CallKind.METHOD:
            return define(name, calls, "self")
        subscripts = self._subscripts(template) if template.kind is None else []
        subscripts.append(Signature((f"arguments: {ANY}", "/"), (ANY,)))
        methods = (*define("__call__", calls, "self"), *define("__getitem__", subscripts, "self"))
        if (file, methods) not in self._template_types:
            kind = self._template_types[file, methods] = file.private_name(f"Template{len(file.names)}")
            file.blocks[kind] = Block(file.spell([f"class {kind}:", *indented(methods), ""]))
        kind = self._template_types[file, methods]
        return [f"{name}: {constant}[{kind}]", *docstring(template.doc)]

    def _subscripts(self, template: Record) -> list[Signature]:
        """For the instances that have one argument, which Python can name."""
        given = {}
        for instance in self._instances[template.cpp_name]:
            argument = instance.cpp_name[len(template.cpp_name) + 1 : -1].strip()
            if argument in _PYTHON_TYPES:
                given[builtin(_PYTHON_TYPES[argument])] = instance
            elif bound := instance.level.type_named(argument):
                given[self._hints.type(bound)] = instance
        type_ = builtin("type")
        return [
            Signature((f"arguments: {type_}[{each}]", "/"), (f"{type_}[{self._hints.type(given[each])}]",))
            for each in sorted(given, key=lambda each: width(each, self._hints))
        ]
