"""Links the module, leaving out whatever needs a symbol that no library defines."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ferrule.build import libcxx, libstdcxx
from ferrule.build.binutils import run_binutil
from ferrule.build.compile import ENTRIES, Compiled, compile_support, headers_are_c
from ferrule.build.linkers import Linker, LinkResult
from ferrule.build.singletons import create_sharing_options
from ferrule.build.symbols import (
    LibrarySymbols,
    Symbol,
    SymbolGraph,
    demangle_symbols,
    detect_format,
    is_user_library,
    list_imports,
    read_library_symbols,
    read_symbols,
    uses_threads,
)
from ferrule.build.toolchain import Toolchain
from ferrule.emit import cpp
from ferrule.errors import BuildError
from ferrule.plan.bindings import BindingRules, Source, Thunk

# The user's own `read` or `timezone` must not turn into the C library's.
_SYMBOLIC = "-Wl,-Bsymbolic"
_GLOBAL_FUNCTION = re.compile(r"_Z(\d+)(\w+)")
_THUNK = re.compile(rf"{cpp.THUNK_PREFIX}(\d+)")
_MOST_ROUNDS = 8
_REMEDY = "Add the library or the source file that does to libraries, pkg_config or sources"


@dataclass(frozen=True)
class Linked:
    dropped: dict[Thunk, str]
    files: set[str]  # the libraries that the linker read
    uses_threads: bool
    binding_rules: BindingRules


def link(toolchain: Toolchain, compiled: Compiled, sources: Sequence[Source], index_name: str, target: str) -> Linked:
    dropped = dict(compiled.dropped)
    objects = [*compiled.units, *compiled.sources]
    unwanted: set[str] = set()
    linker = Linker(toolchain)
    is_c = False
    for _ in range(_MOST_ROUNDS):
        index = compile_support(toolchain, "index", cpp.index(sources, dropped, index_name))
        arguments = ["-o", target, index, toolchain.path(f"{ENTRIES}.o"), *objects, *_options(toolchain, unwanted)]
        result = linker.link(*arguments, _SYMBOLIC)
        if result.ok:
            return _finish_module(toolchain, compiled, dropped, target, result, linker, arguments)
        if result.missing_library:
            raise BuildError(
                f"can't find the library {result.missing_library}. Check the name, add its directory to library_dirs, "
                "or install its development package."
            )
        missing = result.missing_symbols
        if not missing:
            break
        graph = SymbolGraph(toolchain, [*objects, *_list_archives(result)])
        if not is_c and (is_c := _lacks_extern_c(toolchain, graph, missing)):
            _use_c_names(toolchain, compiled.units, missing)
            continue
        causes, fatal = graph.spread(missing)
        readable = demangle_symbols(toolchain, missing)
        if fatal:
            raise BuildError(f"code that runs at import needs {readable[fatal]}, which no library defines. {_REMEDY}.")
        if unwanted >= causes.keys():
            break
        unwanted |= causes.keys()
        for symbol, cause in causes.items():
            if thunk := _THUNK.fullmatch(symbol):
                dropped[int(thunk[1])] = f"no library defines the symbol {readable[cause]}"
    raise _create_link_error(result)


def _finish_module(
    toolchain: Toolchain,
    compiled: Compiled,
    dropped: dict[Thunk, str],
    target: str,
    result: LinkResult,
    linker: Linker,
    arguments: list[str],
) -> Linked:
    """Inspects the linked module, and links it again if it shares variables, or needs libc++ or a static libstdc++."""
    symbols = read_symbols(toolchain, [target], dynamic=True)
    paths = [path for path in result.inputs if is_user_library(path) and detect_format(path) == "elf"]
    libraries = {path: read_library_symbols(toolchain, path) for path in paths}
    missing_versions = libstdcxx.find_missing_versions(symbols)
    archives = _list_archives(result)
    user_archives = [path for path in archives if os.path.basename(path) != "libstdc++.a"]
    markers = libstdcxx.check_shared_state(
        toolchain,
        [*compiled.units, *compiled.sources, *user_archives],
        libraries,
        is_too_new=bool(missing_versions),
        is_requested=user_archives != archives,
    )
    sharing_options = create_sharing_options(toolchain, compiled.units, symbols, libraries)
    if markers:
        arguments = [*arguments, compile_support(toolchain, "markers", f"char {', '.join(markers)};")]
    libcxx_directories = libcxx.list_libcxx_directories(result.inputs)
    if not toolchain.is_portable:
        arguments = [*arguments, *(flag for path in libcxx_directories for flag in ("-Xlinker", f"-rpath={path}"))]
    if markers or sharing_options or missing_versions or libcxx_directories:
        static_options = libstdcxx.STATIC_OPTIONS if missing_versions else ()
        result = linker.link(*arguments, *(sharing_options or [_SYMBOLIC]), *static_options)
        if result.missing_library and missing_versions:
            reason = f"The module needs {', '.join(missing_versions)}, and libstdc++.a isn't installed."
            raise libstdcxx.create_version_error(toolchain.compiler.command, reason)
        if not result.ok:
            raise _create_link_error(result)
    conflicts = _list_overridden_libc_symbols(toolchain, symbols, libraries, result)
    # `symbols` is from the dynamic link: a static libstdc++ imports pthread functions whether or not they are used.
    imports = list_imports(symbols).union(*(library.imports for library in libraries.values()))
    rules = libcxx.create_binding_rules(conflicts, imports) if libcxx_directories else (tuple(conflicts), ())
    return Linked(dropped, result.dependencies, uses_threads(imports), rules)


def _create_link_error(result: LinkResult) -> BuildError:
    diagnostics = "\n".join(result.stderr.splitlines()[:20])
    return BuildError(f"the module doesn't link:\n{diagnostics}\nCheck libraries, sources and flags.")


def _list_archives(result: LinkResult) -> list[str]:
    return [path for path in result.inputs if detect_format(path) == "archive"]


def _options(toolchain: Toolchain, unwanted: set[str]) -> list[str]:
    # A static libstdc++ is hidden, so that it and the process's copy never bind to each other's symbols.
    options = ["-Wl,-z,defs,--gc-sections,--exclude-libs=libstdc++.a"]
    if not any(flag.startswith("-g") for flag in toolchain.flags):
        options.append("-s")
    if unwanted:  # an exported symbol is never discarded
        script = "{ local: " + "".join(f'"{symbol}"; ' for symbol in sorted(unwanted)) + "};"
        options += ["-Xlinker", f"--version-script={toolchain.write('unwanted.map', script)}"]
    return options


def _list_overridden_libc_symbols(
    toolchain: Toolchain, symbols: list[Symbol], libraries: Mapping[str, LibrarySymbols], result: LinkResult
) -> list[str]:
    """The functions of the user's libraries that the module calls, and that have namesakes in the C library."""
    # What the linker found in the C library has a version, so the rest is from the user's libraries.
    imports = {
        symbol.name for symbol in symbols if not symbol.is_defined and not symbol.version and symbol.binding == "GLOBAL"
    }
    c_imports = {name for name in imports if not name.startswith("_Z")}
    system = [path for path in result.inputs if re.fullmatch(r"lib[cm]\.so\.\d+", os.path.basename(path))]
    if not (libraries and c_imports and system):
        return []
    return sorted(
        c_imports & {symbol.name for symbol in read_symbols(toolchain, system, dynamic=True) if symbol.is_defined}
    )


def _lacks_extern_c(toolchain: Toolchain, graph: SymbolGraph, missing: set[str]) -> bool:
    """A header that is valid C, and none of whose functions exists under its C++ name, is a C library's."""
    wanted = set(filter(_GLOBAL_FUNCTION.fullmatch, graph.undefined))
    return bool(wanted) and wanted <= missing and headers_are_c(toolchain)


def _use_c_names(toolchain: Toolchain, units: list[str], missing: set[str]) -> None:
    matches = filter(None, map(_GLOBAL_FUNCTION.fullmatch, missing))
    renames = toolchain.write("renames.txt", "".join(f"{each[0]} {each[2][: int(each[1])]}\n" for each in matches))
    for unit in units:
        run_binutil(toolchain.compiler, "objcopy", f"--redefine-syms={renames}", unit)
