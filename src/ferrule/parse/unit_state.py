"""Would a second translation unit that includes this declaration get its own copy, or clash?"""

from __future__ import annotations

import re

from ferrule.parse import names
from ferrule.parse.libclang import Cursor, CursorKind, Linkage, Printer

_FUNCTIONS = (
    CursorKind.FUNCTION_DECL,
    CursorKind.CXX_METHOD,
    CursorKind.CONSTRUCTOR,
    CursorKind.DESTRUCTOR,
    CursorKind.CONVERSION_FUNCTION,
)
_MUTABLE_STATIC = re.compile(r"\b(?:static|thread_local) (?!const)")


def is_unit_state(cursor: Cursor, printer: Printer) -> bool:
    kind = cursor.kind
    if not cursor.is_definition():
        return False
    shared = cursor.linkage == Linkage.EXTERNAL
    if kind == CursorKind.VAR_DECL:
        if not shared:
            return not cursor.type.get_canonical().is_const_qualified()
        inline = any(token.spelling in ("inline", "constexpr") for token in cursor.get_tokens())
        return not inline and not names.is_in_template(cursor)
    if kind in _FUNCTIONS and shared:
        return not cursor.is_function_inlined() and not names.is_in_template(cursor)
    if shared or cursor.linkage == Linkage.NO_LINKAGE:
        return False
    return bool(_MUTABLE_STATIC.search(printer.with_body(cursor).partition("{")[2]))
