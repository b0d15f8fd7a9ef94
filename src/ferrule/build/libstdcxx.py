"""Handles a compiler whose libstdc++ is newer than the one that this process has loaded.

A process loads only one libstdc++.so.6, so a module that needs a newer one links a private, static copy.
"""

from __future__ import annotations

import ctypes
import os
import re
from collections.abc import Iterable, Mapping, Sequence

from ferrule.build.symbols import LibrarySymbols, Symbol, demangle_symbols, list_imports, read_symbols
from ferrule.build.toolchain import Toolchain, run
from ferrule.errors import BuildError

# libgcc.a supplies newer arithmetic helpers. It has no unwinder, so that remains the process's.
STATIC_OPTIONS = ("-static-libstdc++", "-lgcc")
_SONAME = "libstdc++.so.6"
_SONAME_BY_VERSION_PREFIX = {"GLIBCXX": _SONAME, "CXXABI": _SONAME, "GCC": "libgcc_s.so.1"}
_MISSING_VERSION = re.compile(r"(.+): version `((?:GLIBCXX|CXXABI|GCC)_[\w.]+)' not found \(required by (.+)\)")

# Strings, containers and exceptions can pass between two copies of libstdc++. These refer to one copy's globals.
_STATEFUL_FEATURES = {
    "streams": re.compile(r"std::(__cxx11::)?(\w*stream|basic_\w+buf\b|basic_ios\b|locale\b|ios_base::(?!Init))"),
    "error_categories": re.compile(r"std::(_V2::)?(\w+_category\b|error_code\b)"),
    "memory_resources": re.compile(r"std::pmr::\w+_resource\b"),
    "uncaught_exception_count": re.compile(r"std::uncaught_exceptions?\("),
}
_ALWAYS_USED = {"uncaught_exception_count"}  # catching an exception changes it
# A module with a private copy exports a marker symbol for each stateful feature, for the modules that link it.
_MARKER_PREFIX = "fr_private_"


def find_missing_versions(symbols: Iterable[Symbol]) -> list[str]:
    """The versions of libstdc++ and libgcc_s that `symbols` import and that this process lacks."""
    dlvsym = ctypes.CDLL(None).dlvsym
    dlvsym.argtypes, dlvsym.restype = (ctypes.c_void_p, ctypes.c_char_p, ctypes.c_char_p), ctypes.c_void_p
    imports = {symbol.version: symbol.name for symbol in symbols if not symbol.is_defined}
    return sorted(
        version
        for version, name in imports.items()
        if (soname := _SONAME_BY_VERSION_PREFIX.get(version.partition("_")[0]))
        and not dlvsym(ctypes.CDLL(soname)._handle, name.encode(), version.encode())
    )


def check_shared_state(
    toolchain: Toolchain,
    objects: Sequence[str],
    libraries: Mapping[str, LibrarySymbols],
    *,
    is_too_new: bool,
    is_requested: bool,
) -> list[str]:
    """Raises if the module and one of `libraries` use the same stateful feature of different copies of libstdc++.

    The module has its own copy if the compiler's `is_too_new` for this process, or if a static one `is_requested`.
    Returns the marker symbols that the module must export.
    """
    is_static = is_too_new or is_requested
    features_by_library = {
        library: _read_markers(symbols) | (_find_features(toolchain, symbols.imports) if is_static else set())
        for library, symbols in libraries.items()
    }
    if not is_static and not any(features_by_library.values()):
        return []
    features = _find_features(toolchain, list_imports(read_symbols(toolchain, objects, dynamic=False)))
    for library, library_features in features_by_library.items():
        if common := sorted((features | _ALWAYS_USED) & library_features):
            reason = (
                f"A static copy isn't safe, because the module and {library} both use the standard library's "
                f"{' and '.join(common).replace('_', ' ')}, which can't pass between two copies."
            )
            if is_requested:
                raise BuildError(f"the flags ask for a static libstdc++. {reason} Link it dynamically.")
            raise create_version_error(toolchain.compiler.command, reason)
    return [_MARKER_PREFIX + feature for feature in sorted(features) if is_static]


def _read_markers(symbols: LibrarySymbols) -> set[str]:
    return {feature for feature in _STATEFUL_FEATURES if _MARKER_PREFIX + feature in symbols.variables}


def _find_features(toolchain: Toolchain, imports: set[str]) -> set[str]:
    text = "\n".join(demangle_symbols(toolchain, imports).values())
    return {feature for feature, pattern in _STATEFUL_FEATURES.items() if pattern.search(text)}


def create_version_error(command: Sequence[str], reason: str) -> BuildError:
    """`reason` says why the module can't link a static copy."""
    return BuildError(
        f"the compiler needs a newer libstdc++ than this process has loaded. {reason} Start Python with "
        f"LD_PRELOAD={_find_compiler_library(command, _SONAME)}, or set CXX to an older compiler."
    )


def explain_load_error(command: Sequence[str], message: str) -> str | None:
    """The cause and the remedy, if the loader's `message` is about a version of libstdc++ or libgcc_s."""
    if not (match := _MISSING_VERSION.search(message)):
        return None
    loaded_path, version, dependent = match.groups()
    soname = _SONAME_BY_VERSION_PREFIX[version.partition("_")[0]]
    path = _find_compiler_library(command, soname)
    if not _has_version(path, version):
        path = f"<the {soname} of the compiler that built it>"
    return (
        f"{dependent} needs {version}, but this process has loaded the older {loaded_path}. "
        f"Start Python with LD_PRELOAD={path}, or rebuild that library with an older compiler."
    )


def _find_compiler_library(command: Sequence[str], soname: str) -> str:
    return os.path.realpath(run([*command, f"-print-file-name={soname}"]).stdout.strip())


def _has_version(path: str, version: str) -> bool:
    try:
        with open(path, "rb") as file:
            return f"{version}\0".encode() in file.read()
    except OSError:
        return False
