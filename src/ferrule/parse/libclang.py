"""The private copy of libclang, with the calls that its Python bindings leave out."""

from __future__ import annotations

import ctypes
import os
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

from ferrule._clang import cindex
from ferrule.errors import BuildError
from ferrule.parse.declarations import CODE_FILE, Location

Cursor: TypeAlias = Any
Type: TypeAlias = Any
Unit: TypeAlias = Any

CursorKind = cindex.CursorKind
TypeKind = cindex.TypeKind
TokenKind = cindex.TokenKind
Linkage = cindex.LinkageKind
RefQualifier = cindex.RefQualifierKind

RECORD_KINDS = (CursorKind.STRUCT_DECL, CursorKind.CLASS_DECL, CursorKind.UNION_DECL)
ARRAYS = (TypeKind.CONSTANTARRAY, TypeKind.INCOMPLETEARRAY)
INDIRECT = (TypeKind.POINTER, TypeKind.LVALUEREFERENCE, TypeKind.RVALUEREFERENCE)

_INSTANTIABLE = (
    CursorKind.FUNCTION_DECL,
    CursorKind.CXX_METHOD,
    CursorKind.CONSTRUCTOR,
    CursorKind.DESTRUCTOR,
    CursorKind.CONVERSION_FUNCTION,
    CursorKind.VAR_DECL,
)
_HOME = os.path.join(os.path.dirname(cindex.__file__), "native")
BUILTIN_HEADERS = os.path.join(_HOME, "resource", "include")

# The environment may point at another package's libclang.
cindex.Config.library_file = None
cindex.Config.library_path = _HOME
cindex.Config.resource_dir = os.path.join(_HOME, "resource")
cindex.Config.libcxx_dir = None

_library = ctypes.CDLL(cindex.conf.get_filename())
_FOR_SERIALIZATION, _KEEP_GOING, _INCLUDE_ATTRIBUTED_TYPES = 0x10, 0x200, 0x1000
_NULL_CURSOR = CursorKind.INVALID_FILE.value


def _function(name: str, result: Any, *parameters: Any) -> Callable[..., Any]:
    return ctypes.CFUNCTYPE(result, *parameters)((name, _library))


_c_string = _function("clang_getCString", ctypes.c_char_p, cindex._CXString)
_unqualified = _function("clang_getUnqualifiedType", cindex.Type, cindex.Type)
is_inline_namespace = _function("clang_Cursor_isInlineNamespace", ctypes.c_uint, cindex.Cursor)
is_function_like = _function("clang_Cursor_isMacroFunctionLike", ctypes.c_uint, cindex.Cursor)
_template_kind = _function("clang_getTemplateCursorKind", ctypes.c_uint, cindex.Cursor)
_argument_kind = _function("clang_Cursor_getTemplateArgumentKind", ctypes.c_uint, cindex.Cursor, ctypes.c_uint)
is_invalid = _function("clang_isInvalidDeclaration", ctypes.c_uint, cindex.Cursor)

# Comments and file names needn't be UTF-8, and the stock null check costs a foreign call per attribute.
cindex._CXString.from_result = staticmethod(lambda text: os.fsdecode(_c_string(text) or b""))
cindex.b = os.fsencode
cindex.Cursor.is_null = lambda cursor: cursor._kind_id == _NULL_CURSOR
# The stock lookups of a kind take a third of a walk.
_CURSOR_KINDS, _TYPE_KINDS = ({kind.value: kind for kind in kinds} for kinds in (CursorKind, TypeKind))
cindex.Cursor.kind = property(lambda cursor: _CURSOR_KINDS[cursor._kind_id])
cindex.Type.kind = property(lambda type_: _TYPE_KINDS[type_._kind_id])


def parse(path: str, text: str, arguments: Sequence[str], *, outline: bool = False) -> Unit:
    """Parses `text` as the file `path`. An outline has no function bodies and no macros."""
    unit = cindex.TranslationUnit
    options = unit.PARSE_SKIP_FUNCTION_BODIES if outline else unit.PARSE_DETAILED_PROCESSING_RECORD
    index = cindex.Index.create(excludeDecls="-include-pch" in arguments)
    try:
        return unit.from_source(
            path,
            list(arguments),
            [(path, text)],
            options | _KEEP_GOING | _INCLUDE_ATTRIBUTED_TYPES,
            index,
        )
    except cindex.TranslationUnitLoadError:
        if refused := _find_refused_flag(path, arguments):
            message = f"clang, which reads the headers, refuses the flag {refused}. Correct it, or leave it out."
        else:
            message = "clang failed while reading the headers, without a diagnostic."
        raise BuildError(message) from None


def _find_refused_flag(path: str, arguments: Sequence[str]) -> str | None:
    """libclang gives no diagnostic for a bad command line. The flag follows the longest prefix that it accepts."""
    for length in range(len(arguments), -1, -1):
        try:
            cindex.TranslationUnit.from_source(path, list(arguments[:length]), [(path, "")])
        except cindex.TranslationUnitLoadError:
            continue
        flag, following = [*arguments[length:], "", ""][:2]
        has_value = flag.startswith("-X") or (flag.startswith("-") and "=" not in flag and following[:1] != "-")
        return f"{flag} {following}".strip() if has_value else flag
    return None


def save(header: str, arguments: Sequence[str], target: str) -> None:
    """As a precompiled header, without function bodies."""
    unit = cindex.TranslationUnit
    options = unit.PARSE_SKIP_FUNCTION_BODIES | unit.PARSE_INCOMPLETE | _FOR_SERIALIZATION | _INCLUDE_ATTRIBUTED_TYPES
    unit.from_source(header, [*arguments, "-x", "c++-header"], options=options | _KEEP_GOING).save(target)


def top_level(unit: Unit) -> Iterator[Cursor]:
    """After a precompiled header, clang lists the instances that it made too."""
    for cursor in unit.cursor.get_children():
        pattern = cursor.specialized_template if cursor.kind in _INSTANTIABLE else None
        if pattern is None or (pattern.get_definition() or pattern).location != cursor.location:
            yield cursor


def descendants(cursor: Cursor) -> Iterator[Cursor]:
    """Itself first. The bindings' own walk recurses, which a long expression is too deep for."""
    pending = [cursor]
    while pending:
        yield (cursor := pending.pop())
        pending += reversed(list(cursor.get_children()))


def errors(unit: Unit) -> Iterator[Any]:
    return (each for each in unit.diagnostics if each.severity >= cindex.Diagnostic.Error)


def unqualified(type_: Type) -> Type:
    return type_ if type_.kind == TypeKind.INVALID else cindex.Type.from_result(_unqualified(type_), type_)


def template_kind(cursor: Cursor) -> Any:
    return CursorKind.from_id(_template_kind(cursor))


def identity(type_: Type) -> int:
    """Equal for types that are the same to the letter, within one unit."""
    return int(type_.data[0] or 0)


def type_arguments(type_: Type) -> list[Type]:
    """Those of an instance's template arguments that are types."""
    arguments = (type_.get_template_argument_type(i) for i in range(type_.get_num_template_arguments()))
    return [each.get_canonical() for each in arguments if each.kind != TypeKind.INVALID]


def is_integral_argument(instance: Cursor, index: int) -> bool:
    return bool(_argument_kind(instance, index) == cindex.TemplateArgumentKind.INTEGRAL.value)


def base_types(type_: Type) -> list[Type]:
    return [base.type.get_canonical() for base in type_.get_bases()]


def subobjects(type_: Type) -> list[Type]:
    """The types of a class's fields and bases."""
    return [*(field.type.get_canonical() for field in type_.get_fields()), *base_types(type_)]


def file_of(cursor: Cursor) -> str:
    file = cursor.location.file
    return str(file.name) if file else ""


def location_of(cursor: Cursor) -> Location:
    file = file_of(cursor)
    return Location(CODE_FILE if file.endswith(os.sep + CODE_FILE) else file, cursor.location.line)


def is_public(cursor: Cursor) -> bool:
    return cursor.access_specifier not in (cindex.AccessSpecifier.PRIVATE, cindex.AccessSpecifier.PROTECTED)


def used_declarations(using: Cursor) -> list[Cursor]:
    """What a using-declaration brings in."""
    overloads = using.referenced
    count = cindex.conf.lib.clang_getNumOverloadedDecls(overloads) if overloads else 0
    found = (cindex.conf.lib.clang_getOverloadedDecl(overloads, i) for i in range(count))
    return [each for raw in found if (each := cindex.Cursor.from_cursor_result(raw, using))]


class Printer:
    """Prints declarations with their macros expanded."""

    def __init__(self, unit: Unit) -> None:
        option = cindex.PrintingPolicyProperty
        self._full, self._terse, self._bare, self._initialised = (
            cindex.PrintingPolicy.create(unit.cursor) for _ in range(4)
        )
        self._terse.set_property(option.TerseOutput, 1)
        self._bare.set_property(option.SuppressInitializers, 1)
        for policy in (self._terse, self._bare, self._initialised):
            policy.set_property(option.PolishForDeclaration, 1)  # leaves out attributes

    def with_body(self, cursor: Cursor) -> str:
        return str(cursor.pretty_printed(self._full))

    def heading(self, cursor: Cursor) -> str:
        return str(cursor.pretty_printed(self._terse))

    def initialiser(self, cursor: Cursor) -> str:
        bare = cursor.pretty_printed(self._bare)
        return str(cursor.pretty_printed(self._initialised))[len(bare) :].strip().removeprefix("=").strip()
