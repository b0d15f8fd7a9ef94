"""The virtual methods that a class derived from this one could override."""

from __future__ import annotations

from collections.abc import Iterator

from ferrule.parse import libclang, names
from ferrule.parse.declarations import Path, Virtual
from ferrule.parse.libclang import Cursor, CursorKind, RefQualifier, Type
from ferrule.parse.members import MemberReader

_REFERENCES = {RefQualifier.LVALUE: " &", RefQualifier.RVALUE: " &&"}


def virtuals_of(record: Cursor, path: Path, members: MemberReader) -> tuple[tuple[Virtual, ...], tuple[str, ...]]:
    """Also gives the names of the private ones with a body, which a subclass couldn't fall back on."""
    if _is_final(record):
        return (), ()
    finals: dict[tuple[object, ...], tuple[Cursor, Type]] = {}
    for owner in _bases_first(record.type.get_canonical(), set()):
        for method in owner.get_methods():
            if method.kind == CursorKind.CXX_METHOD and method.is_virtual_method():
                types = tuple(map(libclang.identity, method.type.get_canonical().argument_types()))
                finals[method.spelling, types, method.is_const_method()] = method, owner
    found, private = [], []
    for method, owner in finals.values():
        is_pure, access = method.is_pure_virtual_method(), method.access_specifier.name
        if access == "PRIVATE" and not is_pure:
            private.append(method.spelling)
        elif not _is_final(method):
            function = members.function(method, (*path, method.spelling))
            reference = _REFERENCES.get(method.type.get_canonical().get_ref_qualifier(), "")
            spelling = "::" + names.type_name(owner)
            found.append(Virtual(function, spelling, is_pure, access == "PROTECTED", reference))
    return tuple(found), tuple(private)


def _bases_first(type_: Type, seen: set[int]) -> Iterator[Type]:
    seen.add(libclang.identity(type_))
    for base in type_.get_bases():
        canonical = base.type.get_canonical()
        if libclang.identity(canonical) not in seen and base.access_specifier.name != "PRIVATE":
            yield from _bases_first(canonical, seen)
    yield type_


def _is_final(cursor: Cursor) -> bool:
    return bool(cursor.has_attrs()) and any(child.kind == CursorKind.CXX_FINAL_ATTR for child in cursor.get_children())
