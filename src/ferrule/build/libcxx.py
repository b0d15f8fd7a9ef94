"""Links a module against LLVM's libc++, beside the libstdc++ that the process has loaded."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable

from ferrule.plan.bindings import BindingRules

_LIBRARY = re.compile(r"lib(c\+\+|c\+\+abi|unwind)\.so")

# Only libstdc++ defines it. If it is global, so are the symbols that libc++abi defines under the same names.
_LIBSTDCXX_MARKER = "_ZNSt15__exception_ptr13exception_ptr4swapERS0_"
# Every replacement of malloc defines it, and unlike malloc, no executable has a stub for it to take its address.
_ALLOCATOR_MARKER = "calloc"
# An executable may have its own copy of these, and the C library then never updates the original.
_LIBC_VARIABLES = ("environ", "__environ", "optarg", "optind", "timezone", "daylight", "tzname")
_MISSING_SYMBOL = re.compile(r"undefined symbol: _Z\w*?St3__1")


def is_libcxx_library(path: str) -> bool:
    return bool(_LIBRARY.match(os.path.basename(path)))


def list_libcxx_directories(linker_inputs: Iterable[str]) -> list[str]:
    """Empty unless the module links libc++. The compiler may find it in a directory that the loader doesn't search."""
    paths = [path for path in linker_inputs if is_libcxx_library(path) and "c++" in os.path.basename(path)]
    return sorted({os.path.dirname(os.path.realpath(path)) for path in paths})


def create_binding_rules(conflicting_symbols: list[str], imports: set[str]) -> BindingRules:
    """`imports` are the symbols that the module and its libraries need."""
    return (*conflicting_symbols, _LIBSTDCXX_MARKER), (_ALLOCATOR_MARKER, *sorted(imports & set(_LIBC_VARIABLES)))


def explain_load_error(message: str) -> str | None:
    """The cause and the remedy, if the loader's `message` is about a symbol of libc++."""
    if not _MISSING_SYMBOL.search(message):
        return None
    return (
        f"{message}. This process has already loaded an older libc++ than the compiler's. "
        "Load this module first, or build both with the same libc++."
    )
