"""Reads the flags of pkg-config packages, with the private copy of pkgconf."""

from __future__ import annotations

import os
import re
import shlex
import sysconfig
from collections.abc import Callable, Sequence
from glob import glob

from ferrule.build.toolchain import run
from ferrule.build.tools import get_tool_path
from ferrule.errors import BuildError

_MULTIARCH = [name] if (name := sysconfig.get_config_var("MULTIARCH")) else glob("*-linux-gnu", root_dir="/usr/lib")
SYSTEM_LIBRARY_DIRS = tuple(
    f"{prefix}/{directory}"
    for prefix in ("/usr/local", "/usr")
    for directory in (*(f"lib/{triplet}" for triplet in _MULTIARCH), "lib64", "lib")
)


def _list_default_directories() -> list[str]:
    """The private pkgconf has no built-in knowledge of this system's directories."""
    directories = (*SYSTEM_LIBRARY_DIRS, "/usr/local/share", "/usr/share")
    return [f"{path}/pkgconfig" for path in sorted(directories, key=lambda path: not path.startswith("/usr/local/"))]


class PkgConfig:
    """Queries about `requirements`. Each is a package's name with an optional version constraint, or a `.pc` file."""

    def __init__(self, requirements: Sequence[str]) -> None:
        self._requirements = requirements
        self._search_path = [
            *(
                os.path.dirname(os.path.abspath(requirement))
                for requirement in requirements
                if requirement.endswith(".pc")
            ),
            *filter(None, os.environ.get("PKG_CONFIG_PATH", "").split(os.pathsep)),
            *filter(None, os.environ.get("PKG_CONFIG_LIBDIR", ":".join(_list_default_directories())).split(":")),
        ]
        self.compile_flags = shlex.split(self._run_query(requirements, "--cflags"))
        self.search_flags = shlex.split(self._run_query(requirements, "--libs-only-L", "--static"))
        # Requires.private contributes to the compile flags even when the library is shared.
        self._packages = self._list_packages(requirements, "--static")

    def list_dependencies(self) -> list[str]:
        """Returns the `.pc` file of each package at any depth, and the paths where a new one would take precedence."""
        paths = [path for package in self._packages for path in self._run_query([package], "--path").splitlines()]
        # A name in Requires differs from its package's if it is resolved through Provides.
        required = self._run_query(self._packages, "--print-requires", "--print-requires-private").splitlines()
        names = {*self._packages, *(line.split()[0] for line in (*required, *self._requirements) if line.strip())}
        return paths + [
            os.path.join(directory, f"{name}{suffix}.pc")
            for directory in self._search_path
            for name in sorted(names)
            for suffix in ("-uninstalled", "")
        ]

    def get_link_flags(self, is_static: Callable[[list[str]], bool]) -> list[str]:
        """Adds Libs.private and Requires.private for each package whose own Libs satisfy `is_static`."""
        pending = self._list_packages(self._requirements, "--maximum-traverse-depth=1")
        libs: dict[str, list[str]] = {}
        while pending:
            if (package := pending.pop()) not in libs:
                mode = ["--static"] if is_static(self._get_own_libs(package)) else []
                libs[package] = self._get_own_libs(package, *mode)
                pending += self._list_packages([package], "--maximum-traverse-depth=2", *mode)
        return [flag for package in self._packages for flag in libs.get(package, ())]

    def _get_own_libs(self, package: str, *options: str) -> list[str]:
        return shlex.split(self._run_query([package], "--libs", "--maximum-traverse-depth=1", *options))

    def _list_packages(self, requirements: Sequence[str], *options: str) -> list[str]:
        """In link order: each package precedes those that it requires."""
        solution = self._run_query(requirements, "--solution", *options)
        return re.findall(r"^(?!virtual:)(.+) \(\d+\)", solution, re.MULTILINE)

    def _run_query(self, requirements: Sequence[str], *options: str) -> str:
        output = run(
            [get_tool_path("pkgconf"), *options, "--", *requirements],
            PKG_CONFIG_PATH="",
            PKG_CONFIG_LIBDIR=os.pathsep.join(self._search_path),
            PKG_CONFIG_SYSTEM_INCLUDE_PATH="/usr/include",
            PKG_CONFIG_SYSTEM_LIBRARY_PATH=os.pathsep.join(path for path in SYSTEM_LIBRARY_DIRS if "local" not in path),
        )
        if not output.ok:
            raise BuildError(
                f"pkg-config doesn't know {' or '.join(map(repr, requirements))}, or a package or version that is "
                "required. Install its development package, or add the directory of its .pc file to PKG_CONFIG_PATH.\n"
                + output.stderr.strip()
            )
        return output.stdout
