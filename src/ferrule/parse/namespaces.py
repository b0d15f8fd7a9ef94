"""Walks the namespaces of the library's files."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from ferrule.parse import libclang, names
from ferrule.parse.declarations import (
    Declaration,
    Function,
    NameAlias,
    Namespace,
    Path,
    Template,
    Unreadable,
    UsingNamespace,
    Variable,
)
from ferrule.parse.libclang import Cursor, CursorKind
from ferrule.parse.library import Library
from ferrule.parse.limits import Tally, excess_of_scope
from ferrule.parse.members import MemberReader, heading
from ferrule.parse.unit_state import is_unit_state


class NamespaceReader:
    def __init__(self, library: Library, members: MemberReader, prunes: Callable[[Path], bool]) -> None:
        self._library = library
        self._prunes = prunes
        self._members = members
        self._found: dict[object, Declaration] = {}
        self.has_unit_state = False

    @property
    def declarations(self) -> list[Declaration]:
        return list(self._found.values())

    def walk(self, cursors: Iterable[Cursor], tally: Tally) -> None:
        found = []
        for each in self._members_of(cursors, ()):
            tally.add(1)
            found.append(each)
        for cursor, scope in found:
            if not self.has_unit_state and is_unit_state(cursor, self._members.printer):
                self.has_unit_state = not self._prunes((*scope, cursor.spelling))
            self._read(cursor, scope)

    def _members_of(self, cursors: Iterable[Cursor], scope: Path) -> Iterator[tuple[Cursor, Path]]:
        for cursor in cursors:
            kind = cursor.kind
            if kind == CursorKind.LINKAGE_SPEC:
                yield from self._members_of(cursor.get_children(), scope)
            elif libclang.file_of(cursor) not in self._library:
                continue
            elif kind == CursorKind.NAMESPACE:
                yield from self._enter(cursor, scope)
            else:
                yield cursor, scope

    def add_enclosing(self, cursor: Cursor) -> None:
        """A type from another library brings its namespaces, so that rules can name them."""
        for scope in names.enclosing(cursor):
            if scope.kind == CursorKind.NAMESPACE and not (scope.is_anonymous() or libclang.is_inline_namespace(scope)):
                path = names.path_of(scope)
                self._found.setdefault(path, Namespace(path=path, location=libclang.location_of(scope)))

    def add_friend(self, cursor: Cursor, function: Function) -> None:
        self._found.setdefault((function.path, cursor.get_usr()), function)

    def _enter(self, cursor: Cursor, scope: Path) -> Iterator[tuple[Cursor, Path]]:
        if names.is_standard(cursor):
            return
        path = (*scope, cursor.spelling)
        if excess := excess_of_scope(cursor, len(path)):
            self._found.setdefault(path, Unreadable(**heading(cursor, path), reason=f"what it holds {excess}"))
            return
        if cursor.is_anonymous():
            path = scope
        elif libclang.is_inline_namespace(cursor):
            self._found.setdefault(path, NameAlias(**heading(cursor, path), target=scope))
            path = scope
        else:
            self._found.setdefault(path, Namespace(**heading(cursor, path)))
        if not self._prunes(path):
            yield from self._members_of(cursor.get_children(), path)

    def _read(self, cursor: Cursor, scope: Path) -> None:
        kind = cursor.kind
        if kind in (CursorKind.NAMESPACE_ALIAS, CursorKind.USING_DIRECTIVE):
            self._read_namespace_reference(cursor, scope)
        elif kind == CursorKind.USING_DECLARATION:
            for target in libclang.used_declarations(cursor):
                self._read_using(target, scope)
        elif (parent := next(names.enclosing(cursor), None)) is None or parent.kind == CursorKind.NAMESPACE:
            # `void ns::f() {}` belongs to `ns`, wherever it is written.
            is_elsewhere = parent is not None and parent != cursor.lexical_parent
            if parent is None or not is_elsewhere or not names.is_standard(cursor):
                self._add(cursor, names.path_of(cursor)[:-1] if is_elsewhere else scope)

    def _add(self, cursor: Cursor, scope: Path) -> None:
        for member in self._members.read(cursor, scope):
            key = (member.path, cursor.get_usr() if isinstance(member, Function | Template) else type(member))
            earlier = self._found.get(key)
            if isinstance(member, Function) and isinstance(earlier, Function):
                member = _merge(earlier, member)
            if earlier is None or isinstance(member, Function | Variable):
                self._found[key] = member

    def _read_using(self, target: Cursor, scope: Path) -> None:
        if names.is_standard(target) or (
            target.location.is_in_system_header and libclang.file_of(target) not in self._library
        ):
            return
        if target.kind == CursorKind.FUNCTION_DECL:
            self._add(target, scope)  # joins this namespace's own overloads
            return
        path, source = (*scope, target.spelling), names.path_of(target)
        self._add(target, source[:-1])
        self._found.setdefault(path, NameAlias(**heading(target, path), target=source))

    def _read_namespace_reference(self, cursor: Cursor, scope: Path) -> None:
        target = cursor
        while target.kind != CursorKind.NAMESPACE:
            references = [child for child in target.get_children() if child.kind == CursorKind.NAMESPACE_REF]
            if not references:
                return
            target = references[-1].referenced
        if names.is_standard(target):
            return
        source = names.path_of(target)[: -1 if libclang.is_inline_namespace(target) else None]
        kind = NameAlias if cursor.kind == CursorKind.NAMESPACE_ALIAS else UsingNamespace
        path = (*scope, cursor.spelling if kind is NameAlias else "")
        self._found.setdefault((path, source), kind(**heading(cursor, path), target=source))


def _merge(earlier: Function, later: Function) -> Function:
    """A later declaration can add defaults, and names for parameters that had none."""
    parameters = tuple(
        replace(first, name=first.name or second.name, default=first.default or second.default)
        for first, second in zip(earlier.parameters, later.parameters, strict=False)
    )
    return replace(earlier, parameters=parameters, doc=earlier.doc or later.doc)
