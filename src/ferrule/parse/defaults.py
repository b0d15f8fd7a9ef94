"""Default values, respelled so that code outside their scope can evaluate them."""

from __future__ import annotations

import re

from ferrule.parse import libclang, names
from ferrule.parse.declarations import Default
from ferrule.parse.libclang import Cursor, CursorKind, Printer

# Literals and qualified names are matched so that they are passed over.
_WORD = re.compile(
    r"""\w*"(?:\\.|[^"\\])*"\w*|\w*'(?:\\.|[^'\\])*'|(?:::|\.|->)\s*(?:template\s+)?\w+|\d[\w.]*|(?P<name>\w+)"""
)
_REFERENCES = (
    CursorKind.DECL_REF_EXPR,
    CursorKind.MEMBER_REF_EXPR,
    CursorKind.TYPE_REF,
    CursorKind.TEMPLATE_REF,
    CursorKind.NAMESPACE_REF,
)


def default_of(cursor: Cursor, printer: Printer) -> Default | None:
    """The default of a parameter or a field."""
    written = re.sub(r"\n\s*", " ", printer.initialiser(cursor))
    if not written:
        return None
    expressions = [child for child in cursor.get_children() if child.kind.is_expression()]
    if not expressions:
        return None
    spellings: dict[str, str] = {}
    for part in libclang.descendants(expressions[-1]):
        target = part.referenced if part.kind in (*_REFERENCES, CursorKind.CALL_EXPR) else None
        if target is None or target.location in expressions[-1].extent:  # a lambda's own
            continue
        if not names.is_accessible(target) or names.is_pattern(cursor) or target.kind.name.endswith("_PARAMETER"):
            return Default(written, None)
        if part.kind in _REFERENCES:
            spellings.setdefault(target.spelling, names.global_spelling(target))
    if re.search(r"\bthis\b", written):
        return Default(written, None)
    return Default(written, _WORD.sub(lambda word: spellings.get(word["name"], word[0]), written))
