"""Does a class only claim to be copyable?

A standard container declares a copy constructor whatever its elements, so the traits of a class that holds
a `std::vector<std::unique_ptr<T>>` promise a copy that won't compile.
"""

from __future__ import annotations

from ferrule.parse import libclang, names
from ferrule.parse.graphs import Search
from ferrule.parse.libclang import ARRAYS, CursorKind, Type, TypeKind

_MOVE_ONLY = ("unique_ptr", "thread", "jthread", "mutex", "atomic", "future", "promise", "packaged_task")
_SHARING = ("shared_ptr", "weak_ptr", "function", "reference_wrapper", "span", "initializer_list")


def move_only_search() -> Search[Type]:
    return Search(_step, libclang.identity)


def _step(type_: Type) -> bool | list[Type]:
    if type_.kind in ARRAYS:
        return [type_.element_type]
    if type_.kind != TypeKind.RECORD:
        return False
    declaration = type_.get_declaration()
    if names.is_standard(declaration):
        name = declaration.spelling
        if name in _MOVE_ONLY or name in _SHARING or "iterator" in name:
            return name in _MOVE_ONLY
        return libclang.type_arguments(type_)
    copies = [
        each for each in type_.get_methods() if each.kind == CursorKind.CONSTRUCTOR and each.is_copy_constructor()
    ]
    if any(each.is_deleted_method() for each in copies):
        return True
    return all(each.is_default_method() for each in copies) and libclang.subobjects(type_)
