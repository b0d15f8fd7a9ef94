"""Builds a project's modules so that they hold no path of this machine."""

from __future__ import annotations

import os
import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ferrule.cache.building import locked_build
from ferrule.cache.entries import Entry, read_manifest
from ferrule.emit.table import packed
from ferrule.errors import BuildError
from ferrule.extending import inherited_layer, on_top_of
from ferrule.options import Options, combine
from ferrule.preset import Preset
from ferrule.runtime import helpers
from ferrule.runtime.table import LIBRARY_FILE, TABLE_FILE, Table, bucket_of


@dataclass(frozen=True)
class Build:
    options: Options
    folder: str  # in the cache
    library: Path  # a copy, which no other build replaces
    records: list[Any]
    dependencies: list[str]  # the paths that the cache tracks for it, present or absent

    def table(self, name: str) -> bytes:
        return packed([(name, *self.records[0][1:]), *self.records[1:]])


def build(preset: Preset, base: Any, library: Path) -> Build:
    """`base` is the Build that it inherits from, if any."""
    layer = {key: value for key, value in vars(preset).items() if key not in ("inherit", "helpers")}
    if not preset.headers and preset.code is None:
        layer["code"] = ""
    options = on_top_of(combine(inherited_layer(base), layer), base) if base else combine(layer)
    entry = Entry({**options, "is_portable": True})
    with locked_build(entry) as folder:
        shutil.copyfile(os.path.join(folder, LIBRARY_FILE), library)
        records = Table(os.path.join(folder, TABLE_FILE)).records()
        read = [path for path, *_ in read_manifest(entry.folder)[2]]
    return Build(entry.options, folder, library, _portable(records, read), read)


def _portable(records: list[Any], read: list[str]) -> list[Any]:
    """The reasons for skipping, and unnamed types, say where a declaration is. Only the file's name stays."""
    folders = sorted({os.path.dirname(path) for path in read} - {"/"}, key=len, reverse=True)
    places = re.compile(rf"(?:{'|'.join(map(re.escape, folders))})/(?=[^\n:]*:\d)")

    def without_folders(text: str) -> str:
        return places.sub("", text) if "/" in text else text

    *_, buckets, _, report = records[0][:8]
    types = sorted((without_folders(name), number) for bucket in buckets for name, number in records[bucket].items())
    for i, bucket in enumerate(buckets):
        records[bucket] = {name: number for name, number in types if bucket_of(name, len(buckets)) == i}
    bound, skipped, *rest = records[report]
    skipped = tuple((name, reason, os.path.basename(file), *more) for name, reason, file, *more in skipped)
    records[report] = (bound, skipped, *rest)
    return [
        ("Adapter", _carried(each[1]), *each[2:])
        if type(each) is tuple and each[0] == "Adapter"
        else _with_text(each, without_folders)
        for each in records
    ]


def _with_text(value: Any, change: Callable[[str], str]) -> Any:
    if type(value) is tuple:
        return tuple([_with_text(each, change) for each in value])
    return change(value) if type(value) is str else value


def _carried(module: str) -> str:
    """In a wheel, ferrule's own Python lies beside the runtime."""
    if not module.startswith("ferrule."):
        return module
    if not module.startswith(("ferrule.runtime.", "ferrule.presets._")):
        raise BuildError(f"a wheel can't carry {module}, which needs the rest of ferrule.")
    return "." + module.removeprefix("ferrule")


def described_helpers(preset: Preset) -> dict[str, dict[str, helpers.Description]]:
    def carried(description: helpers.Description) -> helpers.Description:
        kind, *parts = description
        if kind == "import":
            return kind, _carried(parts[0]), parts[1]
        return description if kind == "literal" else (kind, *map(carried, parts))

    def described(name: str, helper: object) -> helpers.Description:
        if (description := helpers.describe(helper)) is None:
            raise BuildError(f"a wheel can't carry the helper {name}. Give it a name at the top level of a module.")
        return carried(description)

    return {
        cls: {name: described(f"{cls}::{name}", helper) for name, helper in members.items()}
        for cls, members in (preset.helpers or {}).items()
    }
