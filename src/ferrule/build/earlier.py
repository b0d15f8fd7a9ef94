"""The object files of a module's last build, so that editing one source recompiles only that."""

from __future__ import annotations

import json
import os
import shutil
from collections.abc import Mapping
from dataclasses import dataclass, field

RECORD = "objects.json"


@dataclass
class Objects:
    """What one source, or all the generated code, compiled to."""

    names: list[str] = field(default_factory=list)  # in the build's folder
    files: set[str] = field(default_factory=set)  # all that the compiler read
    dropped: dict[int, str] = field(default_factory=dict)  # the thunks that didn't compile


@dataclass(frozen=True)
class Earlier:
    folder: str
    changed: frozenset[str]  # of the paths that it depends on

    def reusable(self, target: str) -> dict[str, Objects]:
        """Copies them to the folder `target`."""
        record = os.path.join(self.folder, RECORD)
        if record in self.changed or not os.path.exists(record):
            return {}
        with open(record) as file:
            saved = {key: Objects(names, set(files), dict(dropped)) for key, names, files, dropped in json.load(file)}
        # Anything else, such as the compiler or a header that would now be found first, may affect them all.
        # So may a file that is gone, since `__has_include` doesn't count as reading it.
        if not self.changed <= set().union(*(each.files for each in saved.values())) or not all(
            map(os.path.exists, self.changed)
        ):
            return {}
        current = {key: each for key, each in saved.items() if self.changed.isdisjoint(each.files)}
        for name in (name for each in current.values() for name in each.names):
            shutil.copyfile(os.path.join(self.folder, name), os.path.join(target, name))
        return current


def save(objects: Mapping[str, Objects], folder: str) -> None:
    with open(os.path.join(folder, RECORD), "w") as file:
        json.dump([(key, it.names, sorted(it.files), sorted(it.dropped.items())) for key, it in objects.items()], file)


def saved_files(folder: str) -> list[str]:
    if not os.path.exists(os.path.join(folder, RECORD)):
        return []
    with open(os.path.join(folder, RECORD)) as file:
        return [RECORD, *(name for _, names, _, _ in json.load(file) for name in names)]
