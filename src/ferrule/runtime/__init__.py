"""Turns a built library and its table into a module. Imports nothing of the generator.

Most of it runs at every import, so it leaves even the standard library alone until a feature needs it.
"""

from . import pointer as pointer  # completes Pointer
from ._native import Pointer, Ref
from .exceptions import CppError

_TYPED = (
    "Byte",
    "UByte",
    "Short",
    "UShort",
    "Int",
    "UInt",
    "Long",
    "ULong",
    "SizeT",
    "Bool",
    "Float",
    "Double",
    "Pointer",
)
LAZY_NAMES = {
    **dict.fromkeys((f"{name}Pointer" for name in _TYPED), f"{__name__}.typed"),
    **dict.fromkeys(("array", "cast"), f"{__name__}.memory"),
    "BoundClass": f"{__name__}._native",  # cloudpickle needs it for a Python subclass
    "LibraryException": f"{__name__}.exceptions",
    "FunctionPointer": f"{__name__}.callbacks",
    "PointerScope": f"{__name__}.scopes",
    "set_memory_limits": f"{__name__}.limits",
}
"""The module of each public name that is imported on first use."""

__all__ = ["LAZY_NAMES", "CppError", "Pointer", "Ref"]
