"""The `instantiate` option: template instances and vararg calls, named in C++."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from ferrule.errors import BuildError
from ferrule.parse import libclang, names
from ferrule.parse.declarations import Function, Instance, Location, Parameter, Role, TypeAlias
from ferrule.parse.libclang import Cursor, CursorKind, Unit
from ferrule.parse.members import MemberReader

_WHERE = Location("<instantiate>", 0)


@dataclass(frozen=True)
class _Request:
    text: str
    name: str  # all but the argument types
    types: str | None  # if it is a call
    const: bool

    @property
    def split(self) -> tuple[str, str]:
        """The enclosing scope, and the last name with its template arguments."""
        depth, end = 0, 0
        for token in re.finditer(r"[<>]|::|\boperator\b", self.name):
            if token[0] == "operator" and not depth:
                break
            depth += (token[0] == "<") - (token[0] == ">")
            end = token.end() if token[0] == "::" and not depth else end
        return self.name[: max(end - 2, 0)], self.name[end:]


def _parse(text: str) -> _Request:
    call = text.removesuffix(" const").rstrip()
    if not call.endswith(")"):
        return _Request(text, text, None, False)
    depth = 0
    for at in reversed(range(len(call))):
        depth += (call[at] == ")") - (call[at] == "(")
        if not depth:
            return _Request(text, call[:at].rstrip(), call[at + 1 : -1], call != text.rstrip())
    raise BuildError(f"instantiate has unbalanced brackets in {text!r}.")


class Requests:
    """Each is tried in every way that it could be meant, on a line of its own."""

    def __init__(self, texts: Sequence[str]) -> None:
        self._requests = list(map(_parse, texts))

    def lines(self) -> Iterator[str]:
        for i, request in enumerate(self._requests):
            if request.types is None:
                yield f"using fr_type{i} = {request.name};"
                yield f"auto fr_address{i} = &{request.name};"
                continue
            owner, last = request.split
            values = "fr_declval<fr_A>()..."
            yield f"using fr_types{i} = void({request.types});"
            for kind, callee in (
                ("free", request.name),
                ("method", f"fr_declval<{owner}{' const' * request.const}&>().{last}"),
            ):
                heading = f"template <class... fr_A> auto fr_{kind}_of{i}(void (*)(fr_A...))"
                yield f"{heading} -> decltype({callee}({values}));"
                yield f"using fr_{kind}{i} = decltype(fr_{kind}_of{i}((fr_types{i}*)0));"
            yield f"using fr_owner{i} = {owner};"

    def read(self, unit: Unit, top_level: Sequence[Cursor], members: MemberReader) -> list[Instance]:
        if not self._requests:
            return []
        main = unit.spelling
        errors = [each for each in libclang.errors(unit) if each.location.file and each.location.file.name == main]
        failed = {each.location.line for each in errors}
        found = {
            cursor.spelling: cursor
            for cursor in top_level
            if cursor.spelling.startswith("fr_")
            and cursor.location.line not in failed
            and not libclang.is_invalid(cursor)
        }
        instances = []
        for i, request in enumerate(self._requests):
            instance = _read(
                request,
                {name[3 : -len(str(i))]: each for name, each in found.items() if re.fullmatch(rf"fr_[a-z]+{i}", name)},
                members,
            )
            if instance is None:
                notes = [
                    note.spelling
                    for each in errors
                    for note in each.children
                    if "ignored" in note.spelling or "viable" in note.spelling
                ]
                hints = "; ".join(list(dict.fromkeys([*notes, *(each.spelling for each in errors)]))[:3])
                raise BuildError(
                    f"can't instantiate {request.text}: {hints}. "
                    "Give a type, as in 'Box<int>', or a function, as in 'f<int>' or 'f(int)'."
                )
            instances.append(instance)
        return instances


def _read(request: _Request, found: dict[str, Cursor], members: MemberReader) -> Instance | None:
    types = members.types
    if "type" in found:
        return Instance(
            request.text,
            TypeAlias(path=(request.text,), location=_WHERE, type=types.read(found["type"].type.get_canonical())),
        )
    if "address" in found:
        target = next(
            (
                each.referenced
                for each in libclang.descendants(found["address"])
                if each.kind == CursorKind.DECL_REF_EXPR
            ),
            None,
        )
        if target is None or target.kind == CursorKind.VAR_DECL:
            return None
        function = members.function(target, names.path_of(target))
        owner = types.read(target.semantic_parent.type) if function.role is Role.METHOD else None
        return Instance(request.text, replace(function, spelling=request.split[1] if owner else request.name), owner)
    is_method = "free" not in found
    if "types" not in found or (is_method and "method" not in found):
        return None
    scope, last = request.split
    function = Function(
        path=(*filter(None, scope.split("::")), last),
        location=_WHERE,
        role=Role.METHOD if is_method else Role.FREE,
        spelling=last if is_method else request.name,
        parameters=tuple(Parameter("", each) for each in types.read(found["types"].type.get_canonical()).arguments),
        result=types.read(found["method" if is_method else "free"].type.get_canonical()),
        const=request.const,
    )
    if function.result.name.replace(" ", "") == request.name.replace(" ", ""):
        return Instance(request.text, replace(function, role=Role.CONSTRUCTOR), function.result)
    return Instance(request.text, function, types.read(found["owner"].type.get_canonical()) if is_method else None)
