"""The shared libraries that a module needs: a wheel carries all but the system's and a Python package's."""

from __future__ import annotations

import hashlib
import os
import re
import shutil
import struct
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from elftools.elf.dynamic import DynamicSection
from elftools.elf.elffile import ELFFile

from ferrule.build.flags import resolve_flags
from ferrule.build.libcxx import is_libcxx_library, list_libcxx_directories
from ferrule.build.symbols import is_user_library, soname
from ferrule.build.toolchain import run
from ferrule.build.tools import get_tool_path
from ferrule.errors import BuildError
from ferrule.wheels.builds import Build

_SYSTEM = re.compile(r"(/usr)?/lib(64)?(/[^/]+-linux-[^/]+)?/[^/]+")


class Libraries:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        # Each gets a name from its contents, since the loader takes any two of one name for the same.
        self._names: dict[str, str] = {}
        self.bundled_paths: list[Path] = []  # the original of each library that was copied

    def add_module(self, build: Build) -> tuple[str, list[tuple[str, str]]]:
        """Gives its file's name, and the Python package and the path inside it of each library to load first."""
        folders = [*resolve_flags(build.options).library_dirs, *os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep)]
        folders += list_libcxx_directories(filter(os.path.exists, build.dependencies))
        imported = (each.partition(".")[0] for each in build.options["imports"])
        packages = {folder: name for name in imported for folder in _folders_of(name)}
        preloads, carried, originals = [], [build.library], [build.library]
        for original in originals:
            for name, path in _needed(original, list(filter(None, folders))).items():
                if name in self._names or not (is_user_library(name) or is_libcxx_library(name)):
                    continue
                if path is None:
                    raise BuildError(f"can't find the library {name}. Add its folder to library_dirs.")
                real = path.resolve()
                if home := next(filter(real.is_relative_to, packages), None):
                    preloads.append((packages[home], str(real.relative_to(home))))
                elif not _SYSTEM.fullmatch(os.path.normpath(path)):
                    self._names[name] = name.replace(".so", f"-{_digest(path.read_bytes())}.so", 1)
                    carried.append(Path(shutil.copyfile(path, self._folder / self._names[name])))
                    originals.append(path)
        self.bundled_paths += originals[1:]

        identity = build.library.read_bytes() + build.table("") + repr(self._names).encode()
        name = self._names[soname(str(build.library)) or ""] = f"libferrule-{_digest(identity)}.so"
        carried[0] = build.library.rename(self._folder / name)
        for library in carried:
            self._redirect(library)
        return name, list(dict.fromkeys(preloads))

    def _redirect(self, library: Path) -> None:
        needed = _patchelf("--print-needed", library).splitlines()
        auxiliaries = _auxiliaries(library)
        _patchelf("--set-soname", library.name, library)
        for name in needed:
            if name in self._names:
                _patchelf("--replace-needed", name, self._names[name], library)
        _patchelf("--force-rpath", "--set-rpath", "$ORIGIN", library)
        _repoint_auxiliaries(library, [self._names.get(name, name) for name in auxiliaries])


def _needed(library: Path, folders: list[str]) -> dict[str, Path | None]:
    """Where the loader finds each library that this one names."""
    listing = run(["ldd", str(library)], LD_LIBRARY_PATH=os.pathsep.join(folders)).stdout
    listed = dict(re.findall(r"^\t(.+?) => (?:not found|(/.*) \(0x\w+\))$", listing, re.M))
    found: dict[str, Path | None] = {}
    for name in _patchelf("--print-needed", library).splitlines():
        if name in listed:
            found[name] = Path(listed[name]) if listed[name] else None
        elif path := next(filter(Path.exists, (Path(folder, name) for folder in folders)), None):
            found[name] = path  # ldd leaves out an auxiliary library
    return found


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:12]


def _folders_of(package: str) -> list[Path]:
    if (spec := find_spec(package)) is None:
        raise BuildError(f"the module needs the Python module {package}. Install it.")
    return [Path(each).resolve() for each in spec.submodule_search_locations or ()]


def _patchelf(*arguments: str | Path) -> str:
    output = run([get_tool_path("patchelf"), *map(str, arguments)])
    if not output.ok:
        raise BuildError(f"can't put {Path(arguments[-1]).name} into a wheel: {output.stderr.strip()}")
    return output.stdout


def _dynamic_entries(library: Path) -> list[tuple[str, str, int, int]]:
    """For each that names a library: its tag, the name, the name's offset, and where the file has that offset."""
    with library.open("rb") as file:
        section = ELFFile(file).get_section_by_name(".dynamic")
        assert isinstance(section, DynamicSection)
        strings: Any = section.elffile.get_section(section["sh_link"])
        return [
            (tag["d_tag"], strings.get_string(tag["d_val"]), tag["d_val"], section["sh_offset"] + 16 * i + 8)
            for i, tag in enumerate(section.iter_tags())
            if tag["d_tag"] in ("DT_NEEDED", "DT_AUXILIARY")
        ]


def _auxiliaries(library: Path) -> list[str]:
    return [name for tag, name, *_ in _dynamic_entries(library) if tag == "DT_AUXILIARY"]


def _repoint_auxiliaries(library: Path, names: list[str]) -> None:
    """They make a library's singletons win over the module's, and patchelf doesn't know them."""
    entries = _dynamic_entries(library)
    needed = {name: offset for tag, name, offset, _ in entries if tag == "DT_NEEDED"}
    places = (place for tag, *_, place in entries if tag == "DT_AUXILIARY")
    with library.open("r+b") as file:
        for name, place in zip(names, places, strict=True):
            if name in needed:
                file.seek(place)
                file.write(struct.pack("Q", needed[name]))
