"""Finds the Python distribution, conda package or Debian package that installed a file, with its licence files."""

from __future__ import annotations

import csv
import json
import os
import re
import shutil
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ferrule.build.toolchain import run

_LICENSE_NAME = re.compile(
    r"((UN)?LICEN[CS]ES?|COPYING\d?|COPYRIGHT|NOTICES?)([-_.].*)?(?<!\.py)(?<!\.h)(?<!\.c)(?<!\.[ch]pp)", re.IGNORECASE
)
_COMMON_LICENSE = re.compile(r"/usr/share/common-licenses/[\w.+-]*\w")


@dataclass(frozen=True)
class Owner:
    name: str
    license_files: Mapping[str, Path]  # by their relative paths in a wheel


def find_owners(files: Iterable[Path]) -> dict[Path, Owner]:
    """Omits the files that no package manager installed."""
    get_index = cache(lambda directory: dict([*_index_conda(directory), *_index_python(directory)]))
    owners, remaining = {}, []
    for file in files:
        real_path = file.resolve()
        indexes = (index for index in map(get_index, real_path.parents) if str(real_path) in index)
        if index := next(indexes, None):
            owners[file] = index[str(real_path)]
        else:
            remaining.append(file)
    return owners | _find_debian_owners(remaining)


def list_license_files(directory: Path) -> dict[str, Path]:
    """Returns the files in `directory` that are named like a licence, and all those in a subdirectory that is."""
    entries = (entry for entry in directory.glob("*") if _LICENSE_NAME.fullmatch(entry.name))
    files = (file for entry in entries for file in (entry, *entry.rglob("*")) if file.is_file())
    return {file.relative_to(directory).as_posix(): file for file in files}


def list_all_files(directory: Path) -> dict[str, Path]:
    return {file.relative_to(directory).as_posix(): file for file in directory.rglob("*") if file.is_file()}


def _index_python(directory: Path) -> Iterator[tuple[str, Owner]]:
    # A distribution can install outside site-packages, such as into the environment's `lib` and `include`.
    for record in (*directory.glob("*.dist-info/RECORD"), *directory.glob("lib/python*/*/*.dist-info/RECORD")):
        metadata = record.parent
        license_files = list_all_files(metadata / "licenses") or list_license_files(metadata)
        owner, site_directory = Owner(metadata.name.partition("-")[0], license_files), metadata.parent.resolve()
        for row in filter(None, csv.reader(record.read_text(encoding="utf-8", errors="replace").splitlines())):
            yield os.path.normpath(os.path.join(site_directory, row[0])), owner


def _index_conda(directory: Path) -> Iterator[tuple[str, Owner]]:
    for record in directory.glob("conda-meta/*.json"):
        package = json.loads(record.read_bytes())
        # conda leaves the licences in its package cache, outside the environment.
        source = package.get("extracted_package_dir") or (package.get("link") or {}).get("source")
        owner = Owner(package["name"], list_all_files(Path(source, "info/licenses")) if source else {})
        yield from ((os.path.join(directory, path), owner) for path in package.get("files", ()))


def _find_debian_owners(files: list[Path]) -> dict[Path, Owner]:
    if not files or not shutil.which("dpkg-query"):
        return {}
    # Where /lib is a symbolic link to /usr/lib, the database can have either spelling.
    spellings = {file: (path, re.sub("^/usr(?=/lib)", "", path)) for file in files for path in [str(file.resolve())]}
    patterns = sorted({re.sub(r"[][*?\\]", r"\\\g<0>", path) for paths in spellings.values() for path in paths})
    # The exit status is 1 if any of the paths belongs to no package.
    listing = "".join(
        run(["dpkg-query", "--search", *patterns[start : start + 2000]]).stdout
        for start in range(0, len(patterns), 2000)
    )
    packages = {path: name for name, path in re.findall(r"^([^\s:,]+)(?::\w+)?(?:, \S+)*: (/.*)$", listing, re.M)}
    owners = {name: _read_debian_package(name) for name in set(packages.values())}
    return {file: owners[packages[path]] for file, paths in spellings.items() for path in paths if path in packages}


def _read_debian_package(name: str) -> Owner:
    copyright_file = Path("/usr/share/doc", name, "copyright")
    if not copyright_file.is_file():
        return Owner(name, {})
    # The copyright file refers to the text of a common licence instead of quoting it.
    referenced = map(Path, _COMMON_LICENSE.findall(copyright_file.read_text(encoding="utf-8", errors="replace")))
    return Owner(name, {file.name: file for file in (copyright_file, *referenced) if file.is_file()})
