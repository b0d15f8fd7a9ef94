"""Reads a class, struct or union."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ferrule.parse import libclang, names
from ferrule.parse.copyability import move_only_search
from ferrule.parse.declarations import BaseClass, CppType, Declaration, Field, Function, Path, Record, Role, Variable
from ferrule.parse.defaults import default_of
from ferrule.parse.graphs import Search
from ferrule.parse.holdings import HoldingFinder
from ferrule.parse.libclang import RECORD_KINDS, Cursor, CursorKind, Type, TypeKind
from ferrule.parse.library import Library
from ferrule.parse.limits import Tally
from ferrule.parse.members import MemberReader, heading
from ferrule.parse.pointers import PointerFinder
from ferrule.parse.virtuals import virtuals_of

_ALLOCATORS = ("operator new", "operator delete")


class RecordReader:
    def __init__(self, members: MemberReader, library: Library, tally: Tally) -> None:
        self._library = library
        self._tally = tally
        self._members = members
        self._types = members.types
        self._pointers = PointerFinder()
        self._holdings = HoldingFinder()
        self._holds_move_only = move_only_search()
        self._hides_new = Search(_hides_new, libclang.identity)
        self.friends: list[tuple[Cursor, Function]] = []

    def read(self, declaration: Cursor, type_: CppType, path: Path, with_members: bool) -> Record:
        cursor = declaration.get_definition()
        # The C library's reserved names, such as the struct behind FILE, are no business of its users.
        reserved = path[-1].startswith(("_IO", "__")) and declaration.location.is_in_system_header
        if (
            cursor is None
            or (reserved and libclang.file_of(cursor) not in self._library)
            or libclang.is_invalid(cursor)
        ):
            return Record(**heading(declaration, path), type=type_, complete=False)
        canonical = cursor.type.get_canonical()
        if excess := self._types.limits.excess_of_class(canonical):
            return Record(**heading(cursor, path), type=replace(type_, excess=excess), complete=False)
        children = _children_of(cursor) if with_members else []
        self._tally.add(len(children))
        virtuals, private_virtuals = virtuals_of(cursor, path, self._members) if with_members else ((), ())
        self._types.depth -= 1  # a base is as near as the class itself
        bases = tuple(
            BaseClass(self._types.read(base), virtual) for base, virtual in _ancestry(cursor.type, virtual=False)
        )
        self._types.depth += 1
        return Record(
            **heading(cursor, path),
            type=replace(type_, size=max(cursor.type.get_size(), 0)),
            complete=True,
            union=cursor.kind == CursorKind.UNION_DECL,
            alignment=cursor.type.get_align(),
            bases=bases,
            standard_bases=tuple(_standard_ancestors(canonical, set())),
            members=tuple(self._read_members(children, path, type_)),
            virtuals=virtuals,
            private_virtuals=private_virtuals,
            protected_constructors=tuple(
                self._members.function(each, (*path, path[-1]))
                for each in children
                if virtuals and each.kind == CursorKind.CONSTRUCTOR and each.access_specifier.name == "PROTECTED"
            ),
            viewed=self._viewed(canonical),
            holdings=self._holdings.holdings(cursor.type) if with_members else (),
            may_store=self._pointers.may_store(canonical),
            is_handle=self._pointers.is_handle(canonical),
            move_only=self._holds_move_only(canonical),
            hides_new=self._hides_new(canonical),
            has_hidden_fields=any(cursor.type.get_bases())
            or any(child.is_anonymous_record_decl() for child in children),
            declares_constructors=any(child.kind == CursorKind.CONSTRUCTOR for child in children),
        )

    def _read_members(self, children: list[Cursor], path: Path, owner: CppType) -> Iterator[Declaration]:
        for child in children:
            kind = child.kind
            if kind == CursorKind.FRIEND_DECL:
                self._read_friend(child)
            elif kind == CursorKind.USING_DECLARATION:
                yield from self._read_using(child, path, owner)
            elif not libclang.is_public(child):
                continue
            elif kind == CursorKind.VAR_DECL:
                yield from (
                    replace(each, spelling=f"{owner.spelling}::{each.name}") if isinstance(each, Variable) else each
                    for each in self._members.read(child, path)
                )
            elif kind == CursorKind.FIELD_DECL:
                if child.spelling.isidentifier():
                    yield self._read_field(child, path)
            elif kind in RECORD_KINDS and child.is_anonymous_record_decl():
                for member in self._read_members(list(child.get_children()), path, owner):
                    yield replace(member, direct=False) if isinstance(member, Field) else member
            else:
                yield from self._members.read(child, path)

    def _viewed(self, type_: Type) -> CppType | None:
        fields = [each.type.get_canonical() for each in type_.get_fields()]
        pointers = [each for each in fields if each.kind == TypeKind.POINTER]
        lengths = [each for each in fields if each.kind in (TypeKind.ULONG, TypeKind.LONG, TypeKind.UINT, TypeKind.INT)]
        is_view = len(fields) == 2 and len(pointers) == len(lengths) == 1 and self._pointers.is_handle(type_)
        return self._types.read(pointers[0].get_pointee()) if is_view else None

    def _read_field(self, cursor: Cursor, scope: Path) -> Field:
        return Field(
            **heading(cursor, (*scope, cursor.spelling)),
            type=self._types.read(cursor.type, cursor),
            bits=cursor.get_bitfield_width() if cursor.is_bitfield() else None,
            default=default_of(cursor, self._members.printer),
        )

    def _read_friend(self, friend: Cursor) -> None:
        for cursor in friend.get_children():
            if cursor.kind == CursorKind.FUNCTION_DECL and cursor.get_num_template_arguments() < 0:
                function = self._members.function(cursor, names.path_of(cursor))
                self.friends.append((cursor, replace(function, role=Role.FRIEND, spelling=cursor.spelling)))

    def _read_using(self, using: Cursor, path: Path, owner: CppType) -> Iterator[Declaration]:
        for target in libclang.used_declarations(using):
            if target.kind == CursorKind.CONSTRUCTOR:
                # An inherited constructor keeps its own access.
                inherited = self._members.function(target, (*path, path[-1]))
                if libclang.is_public(target) and not inherited.copies and not inherited.moves:
                    yield inherited
            elif not libclang.is_public(using):
                continue
            elif target.kind == CursorKind.FIELD_DECL:
                yield replace(self._read_field(target, path), direct=False)
            else:
                for member in self._members.read(target, path):
                    if isinstance(member, Function) and member.role is Role.STATIC:
                        member = replace(member, spelling=f"{owner.spelling}::{member.name}")
                    yield member


def _children_of(record: Cursor) -> list[Cursor]:
    children = list(record.get_children())
    pattern = record.specialized_template
    if pattern is None or any(child.kind.is_declaration() for child in children):
        return children
    # An instance shows its fields and methods only through its type. The compiler's own are supplied later.
    methods = (each for each in record.type.get_methods() if not (each.is_default_method() and _is_special(each)))
    unchanged = (CursorKind.FUNCTION_TEMPLATE, CursorKind.VAR_DECL)
    from_pattern = (each for each in (pattern.get_definition() or pattern).get_children() if each.kind in unchanged)
    return [*record.type.get_fields(), *methods, *from_pattern]


def _is_special(method: Cursor) -> bool:
    return bool(method.kind != CursorKind.CXX_METHOD or method.spelling == "operator=")


def _public_bases(type_: Type) -> Iterator[tuple[Type, bool]]:
    for base in type_.get_bases():
        if libclang.is_public(base):
            yield base.type.get_canonical(), base.is_virtual_base()


def _ancestry(type_: Type, virtual: bool) -> Iterator[tuple[Type, bool]]:
    """The nearest public ancestors that can be classes of their own."""
    for base, is_virtual in _public_bases(type_):
        declaration = base.get_declaration()
        if names.is_standard(declaration):
            continue
        if not names.is_accessible(declaration):
            yield from _ancestry(base, virtual or is_virtual)
        else:
            yield base, virtual or is_virtual


def _standard_ancestors(type_: Type, seen: set[int]) -> Iterator[str]:
    for base, _ in _public_bases(type_):
        if libclang.identity(base) not in seen:
            seen.add(libclang.identity(base))
            if names.is_standard(base.get_declaration()):
                yield "::".join(names.path_of(base.get_declaration()))
            yield from _standard_ancestors(base, seen)


def _hides_new(type_: Type) -> bool | list[Type]:
    allocators = [method for method in type_.get_methods() if method.spelling in _ALLOCATORS]
    if not allocators:
        return libclang.base_types(type_)
    usable = {
        method.spelling
        for method in allocators
        if libclang.is_public(method)
        and not method.is_deleted_method()
        and (method.spelling == "operator delete" or len(list(method.get_arguments())) == 1)
    }
    return usable != {method.spelling for method in allocators}
