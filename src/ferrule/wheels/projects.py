"""What is to be packaged: a `pyproject.toml` with the Python files beside it, or a built-in preset."""

from __future__ import annotations

import json
import os
import sys
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name
from pyproject_metadata import ConfigurationError, StandardMetadata

import ferrule
from ferrule.errors import BuildError
from ferrule.loading import as_preset
from ferrule.preset import Preset
from ferrule.stubs.records import is_name

COMPILER_INPUT_SUFFIXES = (".c", ".cc", ".cpp", ".cxx", ".h", ".hh", ".hpp", ".hxx", ".inl", ".ipp", ".a")
_NOT_FOR_PYTHON = (".pyc", ".o", *COMPILER_INPUT_SUFFIXES)


@dataclass(frozen=True)
class Project:
    metadata: StandardMetadata
    name: str  # to import
    presets: tuple[Preset, ...]  # each inherits from the one before it
    folder: Path | None  # None for a built-in preset

    @property
    def stem(self) -> str:
        return f"{self.metadata.canonical_name.replace('-', '_')}-{self.metadata.version}"

    @property
    def own_package(self) -> Path | None:
        candidates = (self.folder / "src" / self.name, self.folder / self.name) if self.folder else ()
        return next((each for each in candidates if any(each.rglob("*.py"))), None)

    def own_files(self) -> dict[str, Path]:
        """By their paths in the package."""
        package = self.own_package
        found = {path.relative_to(package): path for path in files_below(package)} if package else {}
        return {name.as_posix(): path for name, path in found.items() if name.suffix not in _NOT_FOR_PYTHON}


def files_below(folder: Path, is_excluded: Callable[[Path], bool] = lambda path: False) -> Iterator[Path]:
    """Hidden files, such as `.env`, are never published. Nor are virtual environments."""
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = sorted(
            each
            for each in folders
            if not (each.startswith(".") or each == "__pycache__" or Path(parent, each, "pyvenv.cfg").exists())
            and not Path(parent).resolve().is_relative_to(Path(parent, each).resolve())
            and not is_excluded(Path(parent, each))
        )
        paths = (Path(parent, name) for name in sorted(names) if not name.startswith("."))
        yield from (path for path in paths if path.is_file() and not is_excluded(path))


def read_project() -> Project:
    """The one in the current folder."""
    path = Path("pyproject.toml")
    if not path.exists():
        raise BuildError("there is no pyproject.toml here. Write one with [project] and [tool.ferrule].")
    preset = Preset.from_pyproject(path)
    return make_project(tomllib.loads(path.read_text(encoding="utf-8-sig")), preset, preset.name, Path.cwd())


def preset_project(name: str) -> Project:
    table = {
        "name": f"ferrule-{name}",
        "version": ferrule.__version__,
        "dynamic": ["dependencies"],
        "description": f"The C++ interface that ferrule's {name} preset binds",
    }
    return make_project({"project": table}, as_preset(name), None, None)


def make_project(document: dict[str, Any], preset: Preset, name: str | None, folder: Path | None) -> Project:
    if "project" not in document:
        raise BuildError("pyproject.toml has no [project] table. Add one with `name` and `version`.")
    try:
        metadata = StandardMetadata.from_pyproject(document, folder or ".")
    except ConfigurationError as error:
        raise BuildError(f"in pyproject.toml: {error}") from None
    if unsupported := [field for field in metadata.dynamic if field != "dependencies"]:
        raise BuildError(f"in pyproject.toml, ferrule can't work out {unsupported[0]}. Write it in [project].")
    name = name or metadata.canonical_name.replace("-", "_")
    if not is_name(name) or name == "ferrule" or name in sys.stdlib_module_names:
        problem = "is another module's" if is_name(name) else "isn't a Python name"
        raise BuildError(f"the import name {name!r} {problem}. Set `name` in [tool.ferrule].")

    presets = [preset]
    while presets[0].inherit is not None:
        presets.insert(0, as_preset(presets[0].inherit))
    _require_pins(metadata, presets)
    return Project(metadata, name, tuple(presets), folder)


def _require_pins(metadata: StandardMetadata, presets: list[Preset]) -> None:
    """Ensures that `metadata` has the `requires` of `presets`. A backend may extend only a dynamic field."""
    texts = (
        pin
        for preset in presets
        for pin in ([preset.requires] if isinstance(preset.requires, str) else preset.requires)
    )
    try:
        pins = list(dict.fromkeys(map(Requirement, texts)))
    except InvalidRequirement as error:
        raise BuildError(f"requires has something that isn't a requirement: {error}") from None
    missing = [pin for pin in pins if not any(_implies_pin(dependency, pin) for dependency in metadata.dependencies)]
    if missing and "dependencies" not in metadata.dynamic:
        dependencies = json.dumps([str(entry) for entry in (*metadata.dependencies, *missing)])
        raise BuildError(
            f"the module requires {' and '.join(map(str, missing))}, which `dependencies` in pyproject.toml lacks. "
            f'Write one of these lines in [project]:\n  dynamic = ["dependencies"]\n  dependencies = {dependencies}'
        )
    metadata.dependencies += missing


def _implies_pin(dependency: Requirement, pin: Requirement) -> bool:
    """Whether whatever satisfies `dependency` on this platform satisfies `pin` too."""
    exact_versions = (
        clause.version for clause in dependency.specifier if clause.operator == "==" and "*" not in clause.version
    )
    return (
        canonicalize_name(dependency.name) == canonicalize_name(pin.name)
        and dependency.extras >= pin.extras
        and pin.url in (None, dependency.url)
        and (dependency.marker is None or dependency.marker == pin.marker or dependency.marker.evaluate())
        and (
            set(dependency.specifier) >= set(pin.specifier)
            or any(version in pin.specifier for version in exact_versions)
        )
    )
