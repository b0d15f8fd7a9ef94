"""Binds a variable that a linked library also defines, such as a header's singleton, to the library's copy.

The library may be loaded already, and then can't be made to use the module's copy.
"""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence

from ferrule.build.compile import compile_support
from ferrule.build.symbols import LibrarySymbols, Symbol, read_symbols, soname
from ferrule.build.toolchain import Toolchain

_TYPE_INFORMATION = re.compile(r"_ZT[ISVCT]")  # it has no state, so it needs no sharing


def create_sharing_options(
    toolchain: Toolchain,
    units: Sequence[str],
    module_symbols: Sequence[Symbol],
    libraries: Mapping[str, LibrarySymbols],
) -> list[str]:
    """The options that replace -Bsymbolic. Empty if no variable is shared."""
    variables = [symbol for symbol in module_symbols if symbol.is_variable]
    names = {symbol.name for symbol in variables if not _TYPE_INFORMATION.match(symbol.name)}
    duplicates = {library: names & symbols.variables for library, symbols in libraries.items()}
    if not any(duplicates.values()):
        return []
    # A strong definition in a source file or an archive isn't from a header, and remains the module's own.
    from_headers = {symbol.name for symbol in variables if symbol.binding != "GLOBAL"}
    from_headers |= {symbol.name for symbol in read_symbols(toolchain, units, dynamic=False) if symbol.is_variable}
    shared = from_headers & set().union(*duplicates.values())
    if not shared:
        return []
    # Linkers disagree on how --dynamic-list exempts a symbol from -Bsymbolic, but all obey protected visibility.
    protected = "".join(_declare_protected(symbol) for symbol in variables if symbol.name not in shared)
    options = [compile_support(toolchain, "visibility", protected), "-Wl,-Bsymbolic-functions"]
    for library, library_duplicates in duplicates.items():
        if library_duplicates & shared:  # the loader searches an auxiliary library before the module that names it
            options += ["-Xlinker", f"--auxiliary={_get_loader_name(toolchain, library)}"]
    return options


def _declare_protected(symbol: Symbol) -> str:
    # An undefined symbol's visibility applies to its definition in another object file.
    symbol_type = "tls_object" if symbol.type == "TLS" else "object"
    return f'asm(R"(.protected "{symbol.name}"; .type "{symbol.name}", %{symbol_type})");\n'


def _get_loader_name(toolchain: Toolchain, library: str) -> str:
    return (soname(library) or os.path.basename(library)) if toolchain.is_portable else os.path.abspath(library)
