"""Reads the declarations that namespaces and classes have in common."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TypedDict

from ferrule.parse import libclang, names
from ferrule.parse.comments import comment_of
from ferrule.parse.declarations import (
    SELF,
    CppType,
    Declaration,
    Enumeration,
    Enumerator,
    Function,
    Kind,
    Location,
    Parameter,
    Path,
    Role,
    Template,
    TypeAlias,
    Unreadable,
    UsingEnum,
    Variable,
)
from ferrule.parse.defaults import default_of
from ferrule.parse.libclang import RECORD_KINDS, Cursor, CursorKind, Printer, RefQualifier, TypeKind
from ferrule.parse.types import TypeReader

_ROLES = {
    CursorKind.FUNCTION_DECL: Role.FREE,
    CursorKind.CXX_METHOD: Role.METHOD,
    CursorKind.CONSTRUCTOR: Role.CONSTRUCTOR,
    CursorKind.CONVERSION_FUNCTION: Role.CONVERSION,
}
_TEMPLATES = (CursorKind.FUNCTION_TEMPLATE, CursorKind.CLASS_TEMPLATE, CursorKind.TYPE_ALIAS_TEMPLATE_DECL)


class Heading(TypedDict):
    path: Path
    location: Location
    doc: str


def heading(cursor: Cursor, path: Path) -> Heading:
    return {"path": path, "location": libclang.location_of(cursor), "doc": comment_of(cursor)}


@dataclass(frozen=True)
class MemberReader:
    types: TypeReader
    printer: Printer

    def read(self, cursor: Cursor, scope: Path) -> Iterator[Declaration]:
        """A record or an enum that has a name is only noted as reached: it is read later, once."""
        kind, path = cursor.kind, (*scope, cursor.spelling)
        if libclang.is_invalid(cursor):
            yield Unreadable(**heading(cursor, path), reason="clang can't parse its declaration")
        elif kind in _ROLES:
            if cursor.get_num_template_arguments() < 0:
                yield self.function(cursor, path)
        elif kind == CursorKind.VAR_DECL:
            type_ = self.types.read(cursor.type, cursor)
            yield Variable(**heading(cursor, path), spelling=names.global_spelling(cursor), type=type_)
        elif kind == CursorKind.ENUM_DECL and cursor.type.kind == TypeKind.INVALID:  # how libclang shows `using enum`
            words = [token.spelling for token in cursor.get_tokens()][2:]
            yield UsingEnum(
                **heading(cursor, (*scope, f"using enum {cursor.spelling}")),
                written=tuple(word for word in words if word != "::"),
            )
        elif kind == CursorKind.ENUM_DECL and cursor.is_anonymous():
            yield from self._enumerators(cursor, scope)
        elif kind == CursorKind.ENUM_DECL or kind in RECORD_KINDS:
            if cursor.is_anonymous():
                return
            if (type_ := self.types.read(cursor.type)).excess:
                yield Unreadable(**heading(cursor, path), reason=f"it {type_.excess}")
            elif type_.equivalents and not type_.template:
                yield TypeAlias(**heading(cursor, path), type=type_)
        elif kind in (CursorKind.TYPEDEF_DECL, CursorKind.TYPE_ALIAS_DECL):
            yield TypeAlias(**heading(cursor, path), type=self.types.read(cursor.underlying_typedef_type, cursor))
        elif kind in _TEMPLATES:
            yield from self._template(cursor, path)
        elif kind == CursorKind.UNEXPOSED_DECL and cursor.spelling.isidentifier():
            yield Unreadable(**heading(cursor, path), reason="variable templates aren't supported")

    def _template(self, cursor: Cursor, path: Path) -> Iterator[Declaration]:
        role = _ROLES.get(libclang.template_kind(cursor))
        role = Role.STATIC if role and cursor.is_static_method() else role
        if role is Role.CONVERSION:
            yield Unreadable(**heading(cursor, path), reason="conversion templates aren't supported")
        elif not cursor.spelling.startswith("<"):  # a deduction guide
            count = sum(child.kind == CursorKind.PARM_DECL for child in cursor.get_children()) if role else 0
            shown = self.printer.heading(cursor).partition("{")[0].strip()
            yield Template(**heading(cursor, path), role=role, heading=shown, parameter_count=count)

    def function(self, cursor: Cursor, path: Path) -> Function:
        type_ = cursor.type.get_canonical()
        role = Role.STATIC if cursor.is_static_method() else _ROLES[cursor.kind]
        # An instance's defaults are made only when a call needs them, so they are read from its pattern.
        pattern = cursor.specialized_template
        declared = [each for each in pattern.get_children() if each.kind == CursorKind.PARM_DECL] if pattern else []
        is_instance = len(declared) == len(type_.argument_types()) > 0
        has_defaults = "=" in self.printer.heading(pattern if is_instance else cursor)
        parameters = tuple(
            Parameter(
                each.spelling,
                self._parameter_type(each, decayed),
                each.type.spelling,
                default_of(declared[i] if is_instance else each, self.printer) if has_defaults else None,
            )
            for i, (each, decayed) in enumerate(zip(cursor.get_arguments(), type_.argument_types(), strict=True))
        )
        is_member = role is not Role.FREE
        result = self.types.read(cursor.result_type)
        is_spellable = not (result.excess or any(each.type.excess for each in parameters))
        return Function(
            **heading(cursor, path),
            role=role,
            spelling=cursor.spelling if is_member and role is not Role.STATIC else names.global_spelling(cursor),
            parameters=parameters,
            result=result,
            variadic=type_.kind == TypeKind.FUNCTIONPROTO and type_.is_function_variadic(),
            deleted=cursor.availability.name == "NOT_AVAILABLE",
            noexcept=is_spellable and type_.spelling.endswith(("noexcept", "throw()", "noexcept(true)")),
            weak=cursor.has_attrs() and "((weak))" in self.printer.with_body(cursor).partition("{")[0],
            defaulted=cursor.spelling == "operator<=>" and self.printer.with_body(cursor).rstrip().endswith("default"),
            const=is_member and cursor.is_const_method(),
            needs_rvalue=is_member and type_.get_ref_qualifier() == RefQualifier.RVALUE,
            lifetimebound=self._lifetimebound(cursor),
            explicit=is_member and cursor.is_explicit_method(),
            copies=is_member and (cursor.is_copy_constructor() or cursor.is_copy_assignment_operator_method()),
            moves=is_member and (cursor.is_move_constructor() or cursor.is_move_assignment_operator_method()),
        )

    def _lifetimebound(self, function: Cursor) -> frozenset[int]:
        marked = {
            i
            for i, each in enumerate(function.get_arguments())
            if each.has_attrs() and "lifetimebound" in self.printer.with_body(each)
        }
        # For the object, it is an attribute of the function's type.
        return frozenset(marked | ({SELF} if "lifetimebound" in function.type.spelling.rpartition(")")[2] else set()))

    def _parameter_type(self, parameter: Cursor, decayed: libclang.Type) -> CppType:
        # As written first, since a typedef may be the only way to name it. An array is really a pointer.
        written = _with_argument_names(self.types.read(parameter.type), parameter)
        if written.kind not in (Kind.ARRAY, Kind.FUNCTION):
            return self.types.read(decayed) if written.const else written
        return replace((written.inner if written.kind is Kind.ARRAY else written).pointer(), count=written.count)

    def enumeration(self, cursor: Cursor, type_: CppType, path: Path) -> Enumeration:
        members = tuple(self._enumerators(cursor, path))
        return Enumeration(**heading(cursor, path), type=type_, scoped=cursor.is_scoped_enum(), members=members)

    def _enumerators(self, cursor: Cursor, scope: Path) -> Iterator[Enumerator]:
        underlying = self.types.read(cursor.enum_type)
        for child in cursor.get_children():
            if child.kind == CursorKind.ENUM_CONSTANT_DECL:
                # libclang extends the sign of some unsigned types.
                value = child.enum_value if underlying.signed else child.enum_value % 2 ** (8 * underlying.size)
                value = int(bool(value)) if underlying.kind is Kind.BOOL else value
                yield Enumerator(**heading(child, (*scope, child.spelling)), value=value)


def _with_argument_names(type_: CppType, declaration: Cursor) -> CppType:
    """A type has lost the names in `void (*f)(const char* text, int length)`, which say what the number is."""
    if type_.kind is Kind.POINTER and type_.inner.kind is Kind.FUNCTION:
        return replace(type_, target=_with_argument_names(type_.inner, declaration))
    if type_.is_reference and type_.inner.template == "std::function":
        return replace(type_, target=_with_argument_names(type_.inner, declaration))
    if type_.template == "std::function":
        return replace(type_, arguments=(_with_argument_names(type_.arguments[0], declaration),))
    if type_.kind is not Kind.FUNCTION:
        return type_
    while True:
        children = list(declaration.get_children())
        if named := tuple(each.spelling for each in children if each.kind == CursorKind.PARM_DECL):
            return replace(type_, argument_names=named) if len(named) == len(type_.arguments) else type_
        aliases = [each.referenced for each in children if each.kind == CursorKind.TYPE_REF]
        if not aliases or aliases[-1].kind not in (CursorKind.TYPEDEF_DECL, CursorKind.TYPE_ALIAS_DECL):
            return type_
        declaration = aliases[-1]
