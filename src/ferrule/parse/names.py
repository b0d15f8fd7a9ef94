"""Where a declaration lives, and how code outside its scope names it."""

from __future__ import annotations

from collections.abc import Iterator

from ferrule.parse import libclang
from ferrule.parse.declarations import Path
from ferrule.parse.libclang import RECORD_KINDS, Cursor, CursorKind, Type, TypeKind

_TRANSPARENT = (CursorKind.LINKAGE_SPEC, CursorKind.UNEXPOSED_DECL)
_FUNCTIONS = (CursorKind.FUNCTION_DECL, CursorKind.CXX_METHOD, CursorKind.CONSTRUCTOR)
_TEMPLATES = (CursorKind.CLASS_TEMPLATE, CursorKind.CLASS_TEMPLATE_PARTIAL_SPECIALIZATION)


def enclosing(cursor: Cursor) -> Iterator[Cursor]:
    """The scopes around a declaration, innermost first."""
    scope = cursor.semantic_parent
    while scope is not None and scope.kind != CursorKind.TRANSLATION_UNIT:
        if scope.kind not in _TRANSPARENT:
            yield scope
        scope = scope.semantic_parent


def name_of(cursor: Cursor) -> str:
    """With the arguments, for an instance of a class template."""
    is_instance = cursor.kind in RECORD_KINDS and cursor.type.get_num_template_arguments() >= 0
    return without_unnamed_namespaces(cursor.displayname) if is_instance else str(cursor.spelling)


def path_of(cursor: Cursor) -> Path:
    visible = (
        name_of(scope)
        for scope in enclosing(cursor)
        if not scope.is_anonymous() and not libclang.is_inline_namespace(scope)
    )
    return (*reversed(list(visible)), name_of(cursor))


def global_spelling(cursor: Cursor) -> str:
    name = cursor.spelling
    for scope in enclosing(cursor):
        if scope.kind in RECORD_KINDS and not scope.is_anonymous():
            return f"::{type_name(scope.type.get_canonical())}::{name}"
        if not scope.is_anonymous():
            name = f"{scope.spelling}::{name}"
    return f"::{name}"


def type_name(canonical: Type) -> str:
    """clang prints an explicit specialisation's arguments as they were written, which only its own scope can read."""
    name, count = without_unnamed_namespaces(canonical.spelling), canonical.get_num_template_arguments()
    if count <= 0:
        return name
    declaration = canonical.get_declaration()
    if is_standard(declaration) or next(declaration.get_children(), None) is None:
        return name
    arguments = [_argument(canonical, i) for i in range(count)]
    return f"{global_spelling(declaration).removeprefix('::')}<{', '.join(arguments)}>" if all(arguments) else name


def _argument(instance: Type, index: int) -> str:
    """Empty unless it is a type, an integer or an enum's value."""
    if (type_ := instance.get_template_argument_type(index)).kind != TypeKind.INVALID:
        return type_name(type_.get_canonical())
    declaration = instance.get_declaration()
    if (template := declaration.specialized_template) is None or template.kind != CursorKind.CLASS_TEMPLATE:
        return ""
    parameters = [each for each in template.get_children() if each.kind.name.endswith("_PARAMETER")]
    if len(parameters) != instance.get_num_template_arguments() or not libclang.is_integral_argument(
        declaration, index
    ):
        return ""
    type_, value = parameters[index].type.get_canonical(), declaration.get_template_argument_value(index)
    if type_.kind == TypeKind.ENUM:
        members = (
            each for each in type_.get_declaration().get_children() if each.kind == CursorKind.ENUM_CONSTANT_DECL
        )
        member = next((each for each in members if each.enum_value == value), None)
        return global_spelling(member).removeprefix("::") if member else f"({type_name(type_)}){value}"
    if type_.kind == TypeKind.BOOL:
        return "true" if value else "false"
    is_signed = type_.kind in (TypeKind.SHORT, TypeKind.INT, TypeKind.LONG, TypeKind.LONGLONG)
    return str(value) if is_signed or (value >= 0 and type_.spelling.startswith("unsigned")) else ""


def without_unnamed_namespaces(spelling: str) -> str:
    return spelling.replace("(anonymous namespace)::", "")


def is_accessible(cursor: Cursor) -> bool:
    scopes = list(enclosing(cursor))
    is_local = any(scope.kind in _FUNCTIONS for scope in scopes)
    return not is_local and all(map(libclang.is_public, (cursor, *scopes)))


def is_standard(cursor: Cursor) -> bool:
    """Whether the C++ standard library, or its implementation, declares it."""
    *_, outermost = cursor, *enclosing(cursor)
    name: str = outermost.spelling
    return outermost.kind == CursorKind.NAMESPACE and (name == "std" or name.startswith("__"))


def is_in_template(cursor: Cursor) -> bool:
    """Whether it is a template or an instance of one, or a member of either."""
    return any(
        scope.kind in _TEMPLATES or (scope.kind in RECORD_KINDS and scope.type.get_num_template_arguments() >= 0)
        for scope in (cursor, *enclosing(cursor))
    )


def is_pattern(cursor: Cursor) -> bool:
    """Whether it is a template or lies in one, as against an instance."""
    return any(scope.kind in _TEMPLATES for scope in (cursor, *enclosing(cursor)))
