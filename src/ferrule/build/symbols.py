"""Reads symbol tables, and finds the symbols that lead to a missing one, through inline functions and vtables too."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ferrule.build.binutils import run_binutil
from ferrule.build.toolchain import Toolchain
from ferrule.errors import BuildError

_LINE = re.compile(
    r"^(?:(?P<object>.+):\s+file format .*"
    r"|[0-9a-f]+ (?P<scope>.)(?P<weak>.).{5} (?P<home>\S+)\t[0-9a-f]+ (?:\.\w+ )?(?P<symbol>\S+)"
    r"|RELOCATION RECORDS FOR \[(?P<section>.*)\]:"
    r"|[0-9a-f]+ R_\w+ +(?P<target>[^\s+-]+).*)$",
    re.M,
)

# A row of readelf's listing. Some targets add a bracketed note after the visibility.
_SYMBOL = re.compile(
    r"^ *\d+: \w+ +\w+ (\w+) +(GLOBAL|WEAK|UNIQUE|<OS specific>: 10) +\w+ +(?:\[.*?\] +)?(\w+) ([^\s@]+)@*(\S*)", re.M
)
_THREADING = re.compile(
    r"pthread_(create|join|mutex_lock|cond_|rwlock_|barrier_wait)|sem_wait|thrd_create|mtx_lock|GOMP_"
    r"|_ZNSt(6thread|18condition_variable|28__atomic_futex)"
    r"|_ZNK?St3__1\d+(thread|\w*mutex|condition_variable|(shared_)?future|promise|__assoc_sub_state|__libcpp_atomic_wait)"
)
_TOOLCHAIN_LIBRARY = re.compile(r"ld-|lib(c|m|mvec|gcc_s|atomic|stdc\+\+|c\+\+|c\+\+abi|unwind|[at]san|ubsan)\.so")

_Node = str | tuple[int, str]
"""A global symbol, or a section of one object file."""


class SymbolGraph:
    """Built on the relocations of object files that have a section for each function and variable."""

    def __init__(self, toolchain: Toolchain, files: Sequence[str]) -> None:
        self._users: dict[_Node, set[_Node]] = defaultdict(set)
        self.defined: set[str] = set()
        self.undefined: set[str] = set()
        self._initialisers: set[_Node] = set()
        number, section, homes = 0, "", dict[str, str]()
        for line in _LINE.finditer(run_binutil(toolchain.compiler, "objdump", "--syms", "--reloc", *files)):
            if line["object"]:
                number, homes = number + 1, {}
            elif line["home"] == "*UND*":
                self.undefined.add(line["symbol"])
            elif line["symbol"]:
                homes[line["symbol"]] = line["home"]
                if line["scope"] != "l":
                    self.defined.add(line["symbol"])
                    self._users[number, line["home"]].add(line["symbol"])
            elif line["section"]:
                section = line["section"]
                if section.startswith(".init_array"):
                    self._initialisers.add((number, section))
                elif (function := section.removeprefix(".gcc_except_table.")) in homes:
                    section = homes[function]  # the types that it catches
            elif section != ".eh_frame" and not section.startswith(".debug"):
                target = line["target"]
                is_local = target in homes or target.startswith(".")
                self._users[(number, homes.get(target, target)) if is_local else target].add((number, section))

    def spread(self, missing: Iterable[str]) -> tuple[dict[str, str], str | None]:
        """Maps each symbol that needs a missing one to that one. Also gives any that loading itself needs."""
        causes: dict[_Node, str] = {symbol: symbol for symbol in sorted(missing)}
        pending = list(causes)
        for node in pending:
            for user in self._users.get(node, ()):
                if user not in causes:
                    causes[user] = causes[node]
                    pending.append(user)
        fatal = next((causes[node] for node in self._initialisers if node in causes), None)
        return {node: cause for node, cause in causes.items() if isinstance(node, str) and node in self.defined}, fatal


class Symbol(NamedTuple):
    """A global or weak entry of an ELF symbol table."""

    type: str
    binding: str
    section: str
    name: str
    version: str

    @property
    def is_defined(self) -> bool:
        return self.section != "UND"

    @property
    def is_variable(self) -> bool:
        return self.type in ("OBJECT", "TLS") and self.section not in ("UND", "ABS")


def read_symbols(toolchain: Toolchain, files: Sequence[str], *, dynamic: bool) -> list[Symbol]:
    listing = run_binutil(toolchain.compiler, "readelf", "--wide", "--dyn-syms" if dynamic else "--syms", *files)
    return list(map(Symbol._make, _SYMBOL.findall(listing)))


class LibrarySymbols(NamedTuple):
    imports: set[str]
    variables: set[str]  # those that it exports, and its weak functions, which nm can't tell from weak TLS variables


def read_library_symbols(toolchain: Toolchain, library: str) -> LibrarySymbols:
    """Much faster than `read_symbols`, which matters for a framework's hundreds of thousands of functions."""
    listing = run_binutil(toolchain.compiler, "nm", "--portability", "--no-sort", "--dynamic", library)
    imports, variables = set[str](), set[str]()
    for name, kind in re.findall(r"^([^\s@]++)\S*+ ([UwvVuBDRW]) ", listing, re.M):
        (imports if kind in "Uwv" else variables).add(name)
    return LibrarySymbols(imports, variables)


def list_imports(symbols: Iterable[Symbol]) -> set[str]:
    return {symbol.name for symbol in symbols if not symbol.is_defined}


def uses_threads(imports: Iterable[str]) -> bool:
    return any(map(_THREADING.match, imports))


def detect_format(path: str) -> str | None:
    """Returns "elf", "archive", or None for any other file. A linker script can be named like either."""
    with open(path, "rb") as file:
        magic = file.read(8)
    return "elf" if magic.startswith(b"\x7fELF") else "archive" if magic in (b"!<arch>\n", b"!<thin>\n") else None


def soname(library: str) -> str | None:
    # Imported here, because most builds need no soname and the import is slow.
    from elftools.common.exceptions import ELFError
    from elftools.elf.dynamic import DynamicSegment
    from elftools.elf.elffile import ELFFile

    try:
        if detect_format(library) != "elf":
            return None
        with open(library, "rb") as file:
            segments = (segment for segment in ELFFile(file).iter_segments() if isinstance(segment, DynamicSegment))
            return next((vars(tag)["soname"] for segment in segments for tag in segment.iter_tags("DT_SONAME")), None)
    except (OSError, ELFError) as error:
        raise BuildError(f"can't read the library {library}: {error}. Check the path, or rebuild it.") from None


def is_user_library(path: str) -> bool:
    name = os.path.basename(path)
    return ".so" in name and not _TOOLCHAIN_LIBRARY.match(name)


def demangle_symbols(toolchain: Toolchain, symbols: Iterable[str]) -> dict[str, str]:
    names = sorted(set(symbols))
    response_file = toolchain.write("mangled.txt", "\n".join(names))
    demangled = run_binutil(toolchain.compiler, "c++filt", f"@{response_file}") if names else ""
    return dict(zip(names, demangled.splitlines(), strict=True))
