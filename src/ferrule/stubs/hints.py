"""From the annotations that the plan shows, such as `c10.ArrayRef<long> | None`, to ones that a checker takes."""

from __future__ import annotations

import ast
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from importlib.util import find_spec

from ferrule.runtime import LAZY_NAMES
from ferrule.runtime.containers import FORMS
from ferrule.stubs.files import ANY, RUNTIME, builtin, reference, typing
from ferrule.stubs.records import Level, Record, named

Hint = tuple[str, ...]
"""The members of a union."""

BUFFER = reference(RUNTIME, "Buffer")
CONVERTIBLE = "_Convertible"
"""In a class that very many others convert to, the protocol that they share. Checkers crawl over a long union."""
_MOST_LISTED = 16
_ABSTRACT = ("Sequence", "Collection", "Mapping", "Callable", "Iterator", "Iterable")
_BUILTIN = ("int", "float", "bool", "complex", "str", "bytes", "list", "dict", "set", "tuple", "object", "slice")
_VOCABULARY = {
    **{name: builtin(name) for name in _BUILTIN},
    **{name: reference("collections.abc", name) for name in _ABSTRACT},
    **{name: reference(RUNTIME, name) for name in ("Pointer", "Ref", "Buffer", *LAZY_NAMES)},
    **{name: typing(name) for name in ("Any", "Never", "Self")},
    **{name: reference("datetime", name) for name in ("datetime", "timedelta")},
    "Path": reference("pathlib", "Path"),
    "IO": f"{typing('IO')}[{ANY}]",
}
_ALSO_TAKEN = {
    "Path": (builtin("str"), builtin("bytes"), f"{reference('os', 'PathLike')}[{ANY}]"),
    "timedelta": (builtin("float"),),
}


def union(members: Iterable[str]) -> Hint:
    unique = tuple(dict.fromkeys(members))
    return (ANY,) if ANY in unique else tuple(sorted(unique, key=lambda each: each == "None"))


def written(hint: Hint) -> str:
    return " | ".join(hint)


def overloads_of(function: Record) -> list[Record]:
    overloads = (named("Overload", each, function.level) for each in function.overloads)
    return [each for each in overloads if each.annotation != "deleted"]


class Hints:
    def __init__(self, levels: Iterable[Level]) -> None:
        self.needed: dict[Record, None] = {}
        """The private classes that have been referred to."""
        self.types: dict[str, Record] = {}
        self._known: dict[tuple[Record, str, bool, bool], Hint] = {}
        self._reached: dict[Record, frozenset[Record]] = {}
        self._convertible: dict[Record, list[Record]] = defaultdict(list)
        for cls in (each for level in levels for each in level.types if each.tag == "Class"):
            for overload in overloads_of(cls.level[cls.conversion_operators]) if cls.conversion_operators else ():
                result = cls.level[overload.result]
                if result.kind in ("owned", "pointer"):
                    self._convertible[cls.level[result.arguments[0][0]]].append(cls)
        self.marked_sources: dict[Record, set[Record]] = {}
        """For such a class, those that have its protocol."""
        for target, sources in self._convertible.items():
            if len(own := {each for each in sources if each.level is target.level}) > _MOST_LISTED:
                self.marked_sources[target] = own

    def type(self, record: Record) -> str:
        place = record.level.places[record]
        if place.private_root:
            self.needed[place.private_root] = None
        self.types[text := reference(place.module, ".".join(place.path))] = record
        return text

    def result(self, overload: Record) -> Hint:
        return self._hint(overload.level[overload.result], overload.annotation, False, False)

    def argument(self, parameter: Record, converts: bool = True) -> Hint:
        """With `converts`, also what a converting constructor or a conversion operator would take."""
        return self._hint(parameter.level[parameter.converter], parameter.annotation, True, converts)

    def _hint(self, converter: Record, annotation: str, is_argument: bool, converts: bool) -> Hint:
        key = converter, annotation, is_argument, converts
        if key not in self._known:
            parts = self._parts(converter)
            text, types = _with_placeholders(annotation, [each for each in parts if each.tag in ("Class", "Enum")])
            converters = [each for each in parts if each.tag == "Converter"]
            # Only a parameter that takes a temporary can be converted to.
            made = {each.level[each.arguments[0][0]] for each in converters if _takes_temporary(each) and converts}
            try:
                members = list(self._members(ast.parse(text, mode="eval").body, is_argument, types, made))
            except SyntaxError:
                members = [ANY]
            if is_argument and _takes_unshown_none(converter):
                members.append("None")
            self._known[key] = union(members)
        return self._known[key]

    def _parts(self, record: Record) -> frozenset[Record]:
        if record not in self._reached:
            self._reached[record] = frozenset()  # a class's method can give that class
            children = _children(record) if record.tag == "Converter" else _elements(record)
            self._reached[record] = frozenset([record]).union(*map(self._parts, children))
        return self._reached[record]

    def _members(self, node: ast.expr, takes: bool, types: Mapping[str, Record], made: set[Record]) -> Iterator[str]:
        def part(child: ast.expr, takes: bool) -> str:
            if isinstance(child, ast.List):  # a callback's parameters, which go the other way
                return f"[{', '.join(part(each, not takes) for each in child.elts)}]"
            if isinstance(child, ast.Tuple):
                return ", ".join(part(each, takes) for each in child.elts) or "()"
            return written(union(self._members(child, takes, types, made)))

        match node:
            case ast.BinOp(left, ast.BitOr(), right):
                yield from self._members(left, takes, types, made)
                yield from self._members(right, takes, types, made)
            case ast.Constant():
                yield "..." if node.value is ... else repr(node.value)
            case ast.Name(name) if name in types:
                yield self.type(types[name])
                if takes:
                    yield from self._stand_ins(types[name], types[name] in made)
            case ast.Name(name):
                yield from _ALSO_TAKEN.get(name, ()) if takes else ()
                yield _VOCABULARY.get(name, ANY)
            case ast.Attribute(value, name) if find_spec(ast.unparse(value).partition(".")[0]):  # such as torch.Tensor
                yield reference(ast.unparse(value), name)
            case ast.Subscript(value, inside) if (generic := part(value, False)) != ANY:
                is_cell = generic == _VOCABULARY["Ref"]
                yield f"{generic}[{part(inside, takes and not is_cell)}]"
                if takes and ast.unparse(node) in ("Sequence[int]", "Sequence[float]"):
                    yield BUFFER
            case _:
                yield ANY

    def _stand_ins(self, type_: Record, may_be_made: bool) -> Iterator[str]:
        if type_.tag == "Enum" and not type_.scoped:
            yield builtin("int")  # which an OR of its members is
        if may_be_made:
            if marked := self.marked_sources.get(type_, set()):
                place = type_.level.places[type_]
                yield reference(place.module, ".".join((*place.path, CONVERTIBLE)))
            yield from (self.type(each) for each in self._convertible[type_] if each not in marked)
            for overload in (
                overloads_of(type_.level[type_.converting_constructors]) if type_.converting_constructors else ()
            ):
                yield from self.argument(type_.level[overload.parameters[0]], converts=False)


def _children(converter: Record) -> list[Record]:
    return [converter.level[each[0]] for each in converter.arguments if type(each) is tuple]


def _elements(type_: Record) -> Iterator[Record]:
    """A view or an iterator is annotated by what it holds."""
    if not {*FORMS, "iterator", "parts"}.isdisjoint(getattr(type_, "protocols", ())):
        for member in (type_.level[number] for _, number in type_.members):
            overloads = overloads_of(type_.level[member.function]) if member.tag == "Method" else ()
            yield from (type_.level[each.result] for each in overloads)


def _takes_unshown_none(converter: Record) -> bool:
    if converter.kind == "stream":
        return bool(converter.arguments[1])  # it is a pointer
    return bool(converter.kind == "either" and _children(converter)[-1].kind == "none")


def _takes_temporary(converter: Record) -> bool:
    return converter.kind == "object" and bool(converter.arguments[3])


def _with_placeholders(annotation: str, types: list[Record]) -> tuple[str, dict[str, Record]]:
    """A type's name need not be Python, and may be the same as one of Python's."""
    by_name = {each.cpp_name: each for each in types if "(" in each.cpp_name}
    by_name |= {each.qualified_name: each for each in sorted(types, key=lambda each: each.cpp_name)}
    found: dict[str, Record] = {}

    def hold(match: re.Match[str]) -> str:
        found[name := f"type{len(found)}"] = by_name[match[0]]
        return name

    names = "|".join(map(re.escape, sorted(by_name, key=len, reverse=True)))
    return re.sub(rf"(?<![\w.])(?:{names})(?![\w.\[<])", hold, annotation) if names else annotation, found
