"""Collects the licence files of the third-party code that a wheel bundles."""

from __future__ import annotations

import logging
import re
from collections.abc import Collection, Iterable, Mapping
from functools import cache
from itertools import count
from pathlib import Path

from ferrule.cache.entries import PACKAGE, cache_root
from ferrule.wheels.owners import Owner, find_owners, list_all_files, list_license_files
from ferrule.wheels.projects import COMPILER_INPUT_SUFFIXES

# The compiler's runtime and the standard libraries, which are part of every program that it builds.
_TOOLCHAIN_PATH = re.compile(r"/c\+\+/|/lib(64)?/(gcc|clang)/|/sysroot/|/libc_nonshared\.a$")
_TOOLCHAIN_PACKAGE = re.compile(r"libc6(\.1)?-dev.*|linux-libc-dev.*")
_SHARED_DIRECTORIES = ("/opt", "/tmp", "/var/tmp", "/usr/local", "/usr/src", "~", "~/.local")


def collect_licenses(
    shared_libraries: Collection[Path], dependencies: Iterable[Path], project_directory: Path | None
) -> dict[str, bytes]:
    """Returns the content of each licence file by `COMPONENT/FILE`, and warns of shared libraries that have none.

    `dependencies` are all the paths that the builds depend on, which include the headers and the static archives.
    """
    compiled_files = [path for path in dependencies if _is_compiled_in(path)]
    owners = find_owners([*shared_libraries, *compiled_files])
    search = _DirectorySearch(project_directory)
    components: dict[frozenset[tuple[str, Path]], str] = {}
    for file in (*sorted(shared_libraries, key=_get_component_name), *sorted(compiled_files, key=_get_component_name)):
        owner, is_shared = owners.get(file), file in shared_libraries
        if owner and not is_shared and _TOOLCHAIN_PACKAGE.fullmatch(owner.name):
            continue
        if not owner or not owner.license_files:
            owner = Owner(_get_component_name(file), search.find_license_files(file, is_shared))
        if owner.license_files:
            components.setdefault(frozenset(owner.license_files.items()), owner.name)
        elif is_shared:
            logging.getLogger("ferrule").warning(
                "ferrule: warning: the wheel bundles %s, but no licence file was found for it. "
                "Put a LICENSE file in %s to have it included.",
                file.name,
                file.parent,
            )
    return _read_components(components)


def _is_compiled_in(path: Path) -> bool:
    return (
        path.suffix in COMPILER_INPUT_SUFFIXES
        and not _TOOLCHAIN_PATH.search(str(path))
        and not any(map(path.is_relative_to, (PACKAGE, cache_root())))
        and path.is_file()
    )


def _get_component_name(file: Path) -> str:
    """`foo` for libfoo.so.1, libfoo.a, include/foo.h and include/foo/bar.h."""
    if library := re.fullmatch(r"(?:lib)?(.+?)\.(a|so(\..*)?)", file.name):
        return library[1]
    header = re.fullmatch(r".*/include/([^/]+)/.*", str(file))
    return header[1] if header else file.stem


def _read_components(components: Mapping[frozenset[tuple[str, Path]], str]) -> dict[str, bytes]:
    """Components of one name are numbered in the order of their contents, which doesn't depend on any path."""
    contents = {
        (name, tuple(sorted((relative_path, file.read_bytes()) for relative_path, file in files)))
        for files, name in components.items()
    }
    directories: dict[str, tuple[tuple[str, bytes], ...]] = {}
    for name, files in sorted(contents):
        candidates = (name if number == 1 else f"{name}-{number}" for number in count(1))
        directories[next(candidate for candidate in candidates if candidate not in directories)] = files
    return {f"{name}/{path}": content for name, files in directories.items() for path, content in files}


class _DirectorySearch:
    """Searches the ancestors of a file whose licence no package manager knows."""

    def __init__(self, project_directory: Path | None) -> None:
        project_lineage = (project_directory, *project_directory.parents) if project_directory else ()
        self._boundaries = {Path("/"), *project_lineage, *(Path(path).expanduser() for path in _SHARED_DIRECTORIES)}
        self._list_license_files = cache(list_license_files)
        self._list_documented_files = cache(_list_documented_files)

    def find_license_files(self, file: Path, is_shared_library: bool) -> dict[str, Path]:
        name, real_path = _get_component_name(file), file.resolve()
        for directory in real_path.parents:
            is_boundary = self._is_boundary(directory)
            is_eligible = not is_boundary or (is_shared_library and directory == real_path.parent)
            if is_eligible and (license_files := self._list_license_files(directory)):
                return license_files
            if license_files := self._list_documented_files(directory, name):
                return license_files
            if is_boundary or (directory / ".git").exists():
                break
        return {}

    def _is_boundary(self, directory: Path) -> bool:
        """A licence file in the project's root, or in a prefix that many packages share, isn't this component's."""
        is_environment = (directory / "conda-meta").exists() or (directory / "pyvenv.cfg").exists()
        return directory in self._boundaries or directory.name == "usr" or is_environment


def _list_documented_files(prefix: Path, name: str) -> dict[str, Path]:
    """Returns the licence files in `prefix`/share/licenses/PACKAGE or share/doc/PACKAGE, where PACKAGE is `name`'s."""
    package_name = re.compile(rf"(lib)?{re.escape(name)}(-?\d[\d.]*)?(-dev(el)?)?", re.IGNORECASE)
    for parent, list_files in (("share/licenses", list_all_files), ("share/doc", list_license_files)):
        for directory in sorted(prefix.glob(f"{parent}/*")):
            if package_name.fullmatch(directory.name) and (license_files := list_files(directory)):
                return license_files
    return {}
