"""A module's options as one value."""

from __future__ import annotations

import os
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from types import ModuleType
from typing import Any, TypeAlias

from ferrule import options
from ferrule.errors import BuildError

Text: TypeAlias = str | Sequence[str]
Paths: TypeAlias = str | os.PathLike[str] | Sequence[str | os.PathLike[str]]
Defines: TypeAlias = Text | Mapping[str, object]
Helpers: TypeAlias = Mapping[str, Mapping[str, object]]
Rules: TypeAlias = Mapping[str, Mapping[str, Any]]


@dataclass(frozen=True)
class Preset:
    """The options of `ferrule.load`, to keep and reuse: `ferrule.load(preset=...)`."""

    headers: Paths = ()
    code: str | None = None
    sources: Paths = ()
    include_dirs: Paths = ()
    libraries: Paths = ()
    library_dirs: Paths = ()
    defines: Defines = ()
    std: str | None = None
    flags: Text = ()
    pkg_config: Text = ()
    rules: Rules | None = None
    name: str | None = None
    instantiate: Text = ()
    inherit: ModuleType | Preset | str | None = None
    unbound_headers: Paths = ()
    converters: Mapping[str, str] | None = None
    helpers: Helpers | None = None
    imports: Text = ()
    requires: Text = ()
    equivalents: Mapping[str, str | tuple[str, str]] | None = None
    python_types: Mapping[str, str] | None = None
    own_flags: Text = ()

    @classmethod
    def from_pyproject(cls, path: str | os.PathLike[str] = "pyproject.toml") -> Preset:
        """Reads `[tool.ferrule]`. Its paths start at the file's folder."""
        try:
            with open(path, encoding="utf-8-sig") as file:
                project = tomllib.loads(file.read())
        except OSError as error:
            raise BuildError(
                f"can't read {path}: {error.strerror}. Name a header, or write a [tool.ferrule] table."
            ) from None
        except ValueError as error:
            raise BuildError(f"{path} isn't valid TOML in UTF-8: {error}") from None
        table = project.get("tool", {}).get("ferrule")
        if not isinstance(table, dict):
            raise BuildError(f"{path} has no [tool.ferrule] table. Add one with `headers`, or name a header.")

        folder = os.path.dirname(os.path.abspath(path))
        table = {key.replace("-", "_"): value for key, value in table.items()}
        options.combine({key: value for key, value in table.items() if key != "inherit"})  # for its checks
        for key in {"headers", "sources", "include_dirs", "libraries", "library_dirs"} & table.keys():
            written = [table[key]] if isinstance(table[key], str) else table[key]
            # A header or a library that isn't there is a name to search for.
            table[key] = [
                each if key in ("headers", "libraries") and not os.path.isfile(full) else full
                for each, full in ((each, os.path.join(folder, each)) for each in written)
            ]
        return cls(**table)
