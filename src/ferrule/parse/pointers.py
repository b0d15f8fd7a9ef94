"""Can a value of this type hold the address of something that it doesn't own?"""

from __future__ import annotations

from functools import partial

from ferrule.parse import libclang, names
from ferrule.parse.graphs import Search
from ferrule.parse.libclang import ARRAYS, INDIRECT, CursorKind, Type, TypeKind


class PointerFinder:
    """Takes canonical types."""

    def __init__(self) -> None:
        self.may_store = Search(partial(_step, behind_destructors=True), libclang.identity)
        # A class with a destructor of its own is taken to own what it points to.
        self.is_handle = Search(partial(_step, behind_destructors=False), libclang.identity)


def _step(type_: Type, behind_destructors: bool) -> bool | list[Type]:
    if type_.kind in ARRAYS:
        return [type_.element_type]
    if type_.kind == TypeKind.FUNCTIONPROTO:  # as the argument of std::function
        return behind_destructors
    if type_.kind != TypeKind.RECORD:
        return type_.kind in INDIRECT
    declaration = type_.get_declaration()
    is_standard_template = type_.get_num_template_arguments() >= 0 and names.is_standard(declaration)
    if is_standard_template and (type_.get_size() < 0 or not _is_view(type_)):
        if behind_destructors and declaration.spelling.endswith("_ptr"):
            return True  # what it points to may be of a derived class
        return libclang.type_arguments(type_)  # a standard container's own pointers lead only to its elements
    if _has_own_destructor(type_) and not behind_destructors:
        return False
    return libclang.subobjects(type_)


def _has_own_destructor(type_: Type) -> bool:
    return any(each.kind == CursorKind.DESTRUCTOR and not each.is_default_method() for each in type_.get_methods())


def _is_view(type_: Type) -> bool:
    name: str = type_.get_declaration().spelling
    return name in ("span", "reference_wrapper", "initializer_list") or "view" in name or "iterator" in name
