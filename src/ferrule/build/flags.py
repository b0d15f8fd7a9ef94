"""Turns a module's options into flags for the compiler and the linker."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass

from ferrule.build.pkg_config import SYSTEM_LIBRARY_DIRS, PkgConfig
from ferrule.build.response_files import expand_response_files
from ferrule.build.symbols import is_user_library, soname
from ferrule.options import Options

_GLIBC_LIBRARIES = ("c", "m", "dl", "pthread", "rt", "util", "anl", "resolv")


@dataclass(frozen=True)
class Flags:
    compile: tuple[str, ...]
    link: tuple[str, ...]
    consulted: tuple[str, ...]  # files whose contents, or whose absence, decided the flags
    library_dirs: tuple[str, ...]
    user: tuple[str, ...]  # the option `flags`, with response files expanded
    own: tuple[str, ...]  # the option `own_flags`, likewise

    @property
    def inspection(self) -> list[str]:
        """The flags for inspecting the compiler. It would list an `-I` directory among its system directories."""
        options = ("-I", "-include", "-Wp,-include")  # the file of `-include` may be in such a directory
        return [
            flag
            for previous, flag in zip(("", *self.user), self.user, strict=False)
            if not flag.startswith(options) and previous not in options
        ]

    @property
    def include_dirs(self) -> list[str]:
        return [
            *_values(self.compile, "-iquote"),
            *_values(self.compile, "-I"),
            *_values(self.compile, "-isystem"),
        ]


def resolve_flags(options: Options) -> Flags:
    consulted: list[str] = []
    user_flags = tuple(expand_response_files(options["flags"], options["cwd"], consulted))
    own_flags = tuple(expand_response_files(options["own_flags"], options["cwd"], consulted))

    def list_library_dirs(link_flags: Sequence[str]) -> list[str]:
        return [
            *options["library_dirs"],
            *map(os.path.abspath, _values((*link_flags, *user_flags), "-L")),
            *filter(None, os.environ.get("LIBRARY_PATH", "").split(os.pathsep)),
        ]

    package_compile: list[str] = []
    package_link: list[str] = []
    if options["pkg_config"]:
        packages = PkgConfig(options["pkg_config"])
        package_compile = packages.compile_flags
        package_dirs = list_library_dirs(packages.search_flags)
        package_link = packages.get_link_flags(lambda libs: _is_static_only(libs, package_dirs, consulted))
        consulted += packages.list_dependencies()
    # The user's own sources and `code` find the headers beside them without being told.
    quote_dirs = [os.path.dirname(header) for header in options["headers"] if os.path.isabs(header)]
    compile_flags = (
        *(f"-iquote{folder}" for folder in dict.fromkeys([*quote_dirs, *filter(None, [options["cwd"]])])),
        *(f"-I{folder}" for folder in options["include_dirs"]),
        *package_compile,
        *(f"-D{define}" for define in options["defines"]),
        *user_flags,
    )
    folders = list_library_dirs(package_link)
    libraries = [_library(name, folders, consulted) for name in options["libraries"]]
    libraries += [_library(flag[2:], folders, consulted) if flag.startswith("-l") else flag for flag in package_link]
    folders += [os.path.dirname(library) for library in libraries if os.path.isabs(library)]
    folders = list(dict.fromkeys(folders))
    rpath = "-rpath-link" if options["is_portable"] else "-rpath"
    search = [flag for folder in folders for flag in (f"-L{folder}", "-Xlinker", f"{rpath}={folder}")]
    if options["is_portable"]:
        libraries = [*map(_without_path, libraries), f"-Wl,-soname=libferrule{len(options['bases'])}.so"]
    # A library may be there only for what it registers when it loads.
    link_flags = (*search, "-Wl,--disable-new-dtags,--no-as-needed", *libraries, "-Wl,--as-needed")
    return Flags(compile_flags, link_flags, tuple(consulted), tuple(folders), user_flags, own_flags)


def _is_static_only(libs: Sequence[str], library_dirs: list[str], consulted: list[str]) -> bool:
    """Whether a package's own library, the first in its `libs` that isn't glibc's, exists only as a static archive."""
    names = (flag.removeprefix("-l") for flag in libs if re.fullmatch(r"-l.+|/.+\.(a|so[.\d]*)", flag))
    name = next((name for name in names if name not in _GLIBC_LIBRARIES), None)
    return name is not None and _library(name, [*library_dirs, *SYSTEM_LIBRARY_DIRS], consulted).endswith(".a")


def _without_path(library: str) -> str:
    """The linker records the path of a shared library that has no name of its own, unless it searches for it."""
    is_nameless = os.path.isabs(library) and is_user_library(library) and not soname(library)
    return f"-l:{os.path.basename(library)}" if is_nameless else library


def _values(flags: tuple[str, ...], option: str) -> list[str]:
    following = (*flags[1:], "")
    return [
        flag[len(option) :] or after for flag, after in zip(flags, following, strict=False) if flag.startswith(option)
    ]


def _library(name: str, folders: list[str], consulted: list[str]) -> str:
    """By its full path where possible, so that two libraries of one name can't be mistaken in a process."""
    if os.path.isabs(name):
        return name
    is_file_name = name.startswith(":") or name.endswith((".so", ".a")) or ".so." in name
    files = [name.lstrip(":")] if is_file_name else [f"lib{name}.so", f"lib{name}.a"]
    for path in (os.path.join(folder, file) for folder in folders for file in files):
        consulted.append(path)
        if os.path.exists(path):
            return path
    return f"-l:{files[0]}" if is_file_name else f"-l{name}"
