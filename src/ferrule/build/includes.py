"""Files that a build didn't read, but would have if they had been there."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Sequence

_HAS_INCLUDE = re.compile(rb'__has_include\s*\(\s*["<]([^">\n]+)')


def shadows(headers: Iterable[str], searched: Sequence[str], system_dirs: Sequence[str]) -> Iterator[str]:
    """Where a new file would be found ahead of a header that was used."""
    headers = list(map(os.path.normpath, headers))
    roots = [os.path.join(os.path.normpath(folder), "") for folder in searched]
    # A quoted include looks beside the including file first.
    beside = {os.path.dirname(path) for path in headers if not path.startswith(tuple(system_dirs))}
    for path in headers:
        for i, root in enumerate(roots):
            if not path.startswith(root):
                continue
            name = path[len(root) :]
            is_own = searched[i] not in system_dirs
            earlier = [
                folder for folder in searched[:i] if folder not in system_dirs or folder.startswith("/usr/local")
            ]
            for folder in (*earlier, *(beside if is_own and len(beside) < 20 else ())):
                yield _first_missing(folder, name)


def _first_missing(folder: str, name: str) -> str:
    """One absent folder stands for all the files that would be in it."""
    for part in name.split(os.sep):
        folder = os.path.join(folder, part)
        if not os.path.isdir(folder):
            break
    return folder


def optional_includes(headers: Iterable[str], searched: Sequence[str], system_dirs: Sequence[str]) -> Iterator[str]:
    """Wherever a `__has_include` in the user's own headers looked."""
    for path in headers:
        if path.startswith(tuple(system_dirs)) or not os.path.isfile(path):
            continue
        with open(path, "rb") as file:
            names = _HAS_INCLUDE.findall(file.read())
        for name in names:
            yield from (_first_missing(folder, os.fsdecode(name)) for folder in (os.path.dirname(path), *searched))
