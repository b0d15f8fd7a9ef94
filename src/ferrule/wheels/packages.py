"""Lays out the package that goes into a wheel."""

from __future__ import annotations

import os
import shutil
from dataclasses import replace
from pathlib import Path
from pprint import pformat
from typing import Any

from ferrule.cache.entries import PACKAGE
from ferrule.errors import BuildError
from ferrule.runtime import _native
from ferrule.runtime.packages import OWN_INIT
from ferrule.runtime.table import TABLE_FILE, Table
from ferrule.stubs import stub_files
from ferrule.stubs.records import Exports, Level
from ferrule.wheels import bootstrap
from ferrule.wheels.builds import Build, build, described_helpers
from ferrule.wheels.exports import read_own
from ferrule.wheels.libraries import Libraries
from ferrule.wheels.licenses import collect_licenses
from ferrule.wheels.projects import Project

_NOTICE = "# Written by ferrule.\n"


def write_package(project: Project, root: Path, is_editable: bool) -> dict[str, bytes]:
    """Returns the licence files of the code that the package bundles, by relative path."""
    package = root / project.name
    carried = package / bootstrap._CARRIED
    carried.mkdir(parents=True)
    builds: list[Build] = []
    for depth, preset in enumerate(project.presets):
        builds.append(build(preset, builds[-1] if builds else None, carried / f"{depth}.so"))
    _check_adapters(project, builds[-1])

    own_files = project.own_files()
    own, kept, rewritten = read_own(project.name, own_files, builds[-1].records)
    bases = _names_of_bases(builds, {*own.sources, *(Path(each).parts[0].removesuffix(".py") for each in own_files)})
    exports = replace(own, modules=("ferrule", *bases))
    libraries, levels, contents = Libraries(carried), list[Level](), list[dict[str, Any]]()
    for depth, (preset, built, attribute) in enumerate(zip(project.presets, builds, (*bases, None), strict=True)):
        name = f"{project.name}.{attribute}" if attribute else project.name
        table = _write(carried / str(depth) / TABLE_FILE, built.table(name))
        base = levels[0] if levels else None
        levels.insert(
            0, Level(name, Table(str(table)), base, preset.helpers or {}, Exports() if attribute else exports)
        )
        library, preloads = libraries.add_module(built)
        contents.append(
            {
                "attribute": attribute,
                "folder": str(depth),
                "library": f"../{library}",
                "imports": built.options["imports"],
                "preloads": preloads,
                "helpers": described_helpers(preset),
                "is_preset": bool(attribute) or project.folder is None,
            }
        )
    if "ferrule" in levels[0].namespaces[project.name].members:
        raise BuildError("the headers declare `ferrule`, which is the runtime's name in a wheel. Rename it by a rule.")

    for path, text in stub_files(levels, f"{project.name}.ferrule").items():
        _write(root / path, text)
    opener = f"from {project.name}.ferrule import _open_namespace\n\n_open_namespace(__name__)\n"
    for module in (each for level in levels for each in level.namespaces):
        _write(root.joinpath(*module.split("."), "__init__.py"), _NOTICE + opener)
    source = str(project.own_package) if is_editable and project.own_package else None
    arguments = pformat((bootstrap._version_of(PACKAGE), contents, own.public(), kept, source), width=120)
    opener = f"from .ferrule import _open_package\n\n_open_package(__name__, *{arguments})\n"
    _write(package / "__init__.py", _NOTICE + opener)
    _write(package / "py.typed", "")
    _add_runtime(package)
    _add_own_files(own_files, rewritten, package, is_editable)
    dependencies = {Path(os.path.normpath(path)) for built in builds for path in built.dependencies}
    return collect_licenses(libraries.bundled_paths, dependencies, project.folder)


def _write(path: Path, content: str | bytes) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def _names_of_bases(builds: list[Build], own_names: set[str]) -> list[str]:
    """Each is an attribute of the package, named after its preset."""
    records = builds[-1].records
    *_, shown, hidden = records[records[0][3]]
    taken = {*own_names, *(name for bucket in shown + hidden for name in records[bucket])}
    names = []
    for base in builds[:-1]:
        name = base.options["name"]
        while name in taken:
            name += "_"
        taken.add(name)
        names.append(name)
    return names


def _check_adapters(project: Project, built: Build) -> None:
    for adapter in built.options["converters"].values():
        top = adapter.partition(":")[0].partition(".")[0]
        if project.folder and top != project.name and (project.folder / f"{top}.py").exists():
            raise BuildError(
                f"the wheel wouldn't have {top}.py, which converters names. Move it into src/{project.name}."
            )


def _add_runtime(package: Path) -> None:
    python = [path for path in bootstrap._sources(PACKAGE) if path.endswith(".py")]
    for path in (*python, os.path.relpath(_native.__file__, PACKAGE)):
        _write(package / bootstrap._CARRIED / path, Path(PACKAGE, path).read_bytes())
    shutil.copyfile(bootstrap.__file__, package / "ferrule.py")
    shutil.copyfile(Path(PACKAGE, "runtime", "public.pyi"), package / "ferrule.pyi")


def _add_own_files(files: dict[str, Path], rewritten: dict[Path, bytes], package: Path, is_editable: bool) -> None:
    generated = {each.name.removesuffix(".py") for each in package.iterdir() if each.suffix in ("", ".py")}
    for name, source in files.items():
        top = Path(name).parts[0].removesuffix(".py").removesuffix(".pyi")
        if name != "__init__.py" and top in {*generated, OWN_INIT}:
            raise BuildError(
                f"{source} has the name of a C++ namespace, or of a file that ferrule writes. "
                "Rename it, or rename the namespace by a rule."
            )
        if not is_editable:
            target = package / (f"{OWN_INIT}.py" if name == "__init__.py" else name)
            shutil.copymode(source, _write(target, rewritten.get(source) or source.read_bytes()))
