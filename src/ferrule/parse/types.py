"""Turns clang's types into CppTypes, and notes the records and enums that they reach."""

from __future__ import annotations

import re
from collections import deque
from dataclasses import replace
from typing import NamedTuple

from ferrule.parse import libclang, names
from ferrule.parse.declarations import CODE_FILE, DEEPEST_INSTANCE, MOST_INSTANCES, VARIADIC, CppType, Kind, Path
from ferrule.parse.libclang import ARRAYS, Cursor, CursorKind, Type, TypeKind
from ferrule.parse.limits import Limits, excess_of_scope
from ferrule.parse.substitutes import Substitutes, equivalent
from ferrule.parse.target import is_wchar_signed

_SIGNED = (TypeKind.SCHAR, TypeKind.SHORT, TypeKind.INT, TypeKind.LONG, TypeKind.LONGLONG)
_UNSIGNED = (TypeKind.UCHAR, TypeKind.USHORT, TypeKind.UINT, TypeKind.ULONG, TypeKind.ULONGLONG)
_CHARACTERS = (TypeKind.CHAR_S, TypeKind.CHAR_U, TypeKind.WCHAR, TypeKind.CHAR16, TypeKind.CHAR32)
_BUILTIN = {
    TypeKind.VOID: Kind.VOID,
    TypeKind.BOOL: Kind.BOOL,
    **dict.fromkeys(_SIGNED + _UNSIGNED, Kind.INTEGER),
    **dict.fromkeys(_CHARACTERS, Kind.CHARACTER),
    **dict.fromkeys((TypeKind.FLOAT, TypeKind.DOUBLE, TypeKind.LONGDOUBLE), Kind.REAL),
}
_INDIRECT = {
    TypeKind.POINTER: (Kind.POINTER, "*"),
    TypeKind.LVALUEREFERENCE: (Kind.REFERENCE, "&"),
    TypeKind.RVALUEREFERENCE: (Kind.RVALUE_REFERENCE, "&&"),
}
_OPAQUE = {TypeKind.MEMBERPOINTER: Kind.MEMBER_POINTER}
_BUILD_FOLDER = re.compile(rf"(?<= at )/.*/(?={CODE_FILE})")
_TAGS = {CursorKind.UNION_DECL: "union", CursorKind.ENUM_DECL: "enum"}


class Reached(NamedTuple):
    declaration: Cursor
    type: CppType
    path: Path
    depth: int


class TypeReader:
    def __init__(self, substitutes: Substitutes) -> None:
        self.reached: deque[Reached] = deque()
        self.depth = 0  # how many instances lead to the declaration being read
        self.limits = Limits()
        self._instances = 0
        self._substitutes = substitutes
        self._tags: dict[str, CppType] = {}
        self._known: dict[int, CppType] = {}

    def for_another_unit(self) -> TypeReader:
        """A reader that spells records as this one does."""
        reader = TypeReader(self._substitutes)
        reader._tags, reader._instances = dict(self._tags), self._instances
        return reader

    def read(self, type_: Type, witness: Cursor | None = None) -> CppType:
        """`witness` is the field or variable that has the type: it can name a type that has no name."""
        key = libclang.identity(type_)
        if (known := self._known.get(key)) is None:
            canonical = type_.get_canonical()
            excess = self.limits.excess_of_type(canonical)
            known = _excessive(canonical, excess) if excess else self._read(canonical, witness or _alias_in(type_))
            self._known[key] = known
        return known

    def _read(self, type_: Type, witness: Cursor | None) -> CppType:
        const = bool(type_.is_const_qualified())
        if type_.kind in ARRAYS:
            return self._array(type_, const, witness)
        plain = self._unqualified(libclang.unqualified(type_), witness)
        if type_.is_volatile_qualified() and plain.kind is not Kind.RECORD:
            plain = replace(plain, spelling=f"{plain.spelling} volatile")
        return replace(plain, const=True) if const else plain

    def _array(self, type_: Type, const: bool, witness: Cursor | None) -> CppType:
        element = self._read(type_.element_type, witness)
        if const:  # clang moves an element's const to the array
            element = replace(element, const=True)
        count = type_.element_count if type_.kind == TypeKind.CONSTANTARRAY else None
        spelling = f"fr_same<{element.full_spelling}[{count or ''}]>"
        name = libclang.unqualified(type_).spelling
        return CppType(Kind.ARRAY, name, spelling, element.const, target=element, count=count)

    def _unqualified(self, type_: Type, witness: Cursor | None) -> CppType:
        kind, name = type_.kind, _BUILD_FOLDER.sub("", names.type_name(type_))
        if kind in _BUILTIN or name == "char8_t":
            size = 0 if kind == TypeKind.VOID else type_.get_size()
            signed = kind in _SIGNED or kind == TypeKind.CHAR_S or (kind == TypeKind.WCHAR and is_wchar_signed(size))
            return CppType(_BUILTIN.get(kind, Kind.CHARACTER), name, name, size=size, signed=signed)
        if kind in _INDIRECT:
            target = self._read(type_.get_pointee(), witness)
            our_kind, symbol = _INDIRECT[kind]
            return CppType(our_kind, name, target.full_spelling + symbol, target=target)
        if kind == TypeKind.RECORD and name.endswith(("__va_list_tag", "__va_list")):
            return CppType(Kind.OTHER, "va_list", "fr_innermost<__builtin_va_list>")
        if kind in (TypeKind.RECORD, TypeKind.ENUM):
            return self._tags.get(name) or self._tag(type_, name, witness)
        if kind == TypeKind.NULLPTR:
            return CppType(Kind.NULLPTR, "std::nullptr_t", "decltype(nullptr)")
        if kind == TypeKind.FUNCTIONPROTO:
            result, parameters = self.read(type_.get_result()), tuple(map(self.read, type_.argument_types()))
            marker = VARIADIC if type_.is_function_variadic() else ""
            listed = ", ".join([*(each.spelling for each in parameters), *filter(None, [marker])])
            spelling = f"fr_same<fr_same<{result.full_spelling}>({listed}){' noexcept' * name.endswith('noexcept')}>"
            return CppType(Kind.FUNCTION, name, spelling, target=result, template=marker, arguments=parameters)
        return CppType(_OPAQUE.get(kind, Kind.OTHER), name, f"fr_same<{name}>")

    def _tag(self, type_: Type, name: str, witness: Cursor | None) -> CppType:
        declaration = type_.get_declaration()
        path, spelling = names.path_of(declaration), _spell_tag(declaration, name)
        if excess := excess_of_scope(declaration, len(path) - 1):
            return _excessive(type_, excess)
        underlying = self.read(declaration.enum_type) if type_.kind == TypeKind.ENUM else None
        nameable = not declaration.is_anonymous() and names.is_accessible(declaration)
        if not nameable and witness is not None and witness.kind != CursorKind.PARM_DECL:
            mention = names.global_spelling(witness)
            outer = witness.semantic_parent
            if witness.kind == CursorKind.FIELD_DECL and outer.is_anonymous() and not outer.is_anonymous_record_decl():
                mention = f"{self.read(outer.type).spelling}::{witness.spelling}"
            is_type = witness.kind in (CursorKind.TYPEDEF_DECL, CursorKind.TYPE_ALIAS_DECL)
            spelling = f"fr_innermost<{mention if is_type else f'decltype({mention})'}>"
            path = names.path_of(witness)
            path = path if is_type else (*path[:-1], f"{path[-1]}_type")
            nameable = True

        template, arguments = "", tuple[CppType, ...]()
        if (count := type_.get_num_template_arguments()) >= 0:
            template = "::".join((*names.path_of(declaration)[:-1], declaration.spelling))
            self.depth += 0 if names.is_standard(declaration) else 1
            arguments = tuple(self._argument(type_.get_template_argument_type(i)) for i in range(count))
            self.depth -= 0 if names.is_standard(declaration) else 1
        kind = Kind.RECORD if underlying is None else Kind.ENUM
        size = max(type_.get_size(), 0)
        made = CppType(kind, name, spelling, False, size, False, underlying, None, template, arguments)
        if equivalents := self._equivalents(type_, name, arguments):
            self._tags[name] = replace(made, equivalents=equivalents)
            return self._tags[name]
        made = replace(made, python_type=self._substitutes.python_types.get(name, ""))
        if nameable:
            self._tags[name] = made
            if (
                not names.is_standard(declaration)
                and not names.is_pattern(declaration)
                and not self._substitutes.is_converted(name)
            ):
                self._reach(declaration, made, path)
        return made

    def _equivalents(self, type_: Type, name: str, arguments: tuple[CppType, ...]) -> tuple[CppType, ...]:
        """A class that adds no field to its base crosses as that base does."""
        if not self._substitutes.equivalents or type_.kind != TypeKind.RECORD:
            return ()
        if written := self._substitutes.equivalents_of(name):
            return tuple(equivalent(each, arguments) for each in written)
        bases = [each.type.get_canonical() for each in type_.get_bases()]
        is_alias = (
            len(bases) == 1 and not any(type_.get_fields()) and self._substitutes.equivalents_of(bases[0].spelling)
        )
        return self.read(bases[0]).equivalents if is_alias else ()

    def _reach(self, declaration: Cursor, type_: CppType, path: Path) -> None:
        is_instance = names.is_in_template(declaration)
        depth = self.depth + bool(type_.template) if is_instance else 0
        self._instances += is_instance
        if not is_instance or (depth <= DEEPEST_INSTANCE and self._instances <= MOST_INSTANCES):
            self.reached.append(Reached(declaration, type_, path, depth))

    def _argument(self, type_: Type) -> CppType:
        return CppType(Kind.OTHER, "", "") if type_.kind == TypeKind.INVALID else self.read(type_)


def _excessive(type_: Type, excess: str) -> CppType:
    """Its whole name could run to gigabytes."""
    while type_.kind in _INDIRECT or type_.kind in ARRAYS:
        type_ = type_.get_pointee() if type_.kind in _INDIRECT else type_.element_type
    name = f"{type_.get_declaration().spelling or type_.kind.name.lower()}…"
    return CppType(Kind.OTHER, name, name, excess=excess)


def _spell_tag(declaration: Cursor, name: str) -> str:
    # A function or a variable of the same name hides a type, unless its keyword is given.
    # One that only a typedef names can't take the keyword, and clang may print an instance by a typedef's name.
    if "<" in name or declaration.type.get_num_template_arguments() >= 0 or is_named_by_typedef(declaration):
        return f"::{name}"
    return f"fr_same<{_TAGS.get(declaration.kind, 'struct')} ::{name}>"


def is_named_by_typedef(declaration: Cursor) -> bool:
    return any(f"@{tag}A@" in "@" + "@".join(declaration.get_usr().split("@")[-2:]) for tag in "SUE")


def _alias_in(type_: Type) -> Cursor | None:
    """The public typedef through which a type is written, if there is one."""
    while type_.kind in _INDIRECT:
        type_ = type_.get_pointee()
    if type_.kind != TypeKind.TYPEDEF:
        return None
    alias = type_.get_declaration()
    return alias if names.is_accessible(alias) else None
