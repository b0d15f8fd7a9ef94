"""Lists and removes entries."""

from __future__ import annotations

import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from ferrule.cache.building import lock_of
from ferrule.cache.entries import cache_root, read_manifest


@dataclass(frozen=True)
class Listing:
    description: str
    size: int


def _entry_folders() -> list[Path]:
    # FERRULE_CACHE may name a folder that has other things in it.
    return sorted(
        each for each in Path(cache_root()).glob("*") if re.fullmatch("[0-9a-f]{32}", each.name) and each.is_dir()
    )


def list_entries() -> list[Listing]:
    listings = []
    for folder in _entry_folders():
        try:
            size = sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())
            listings.append(Listing(read_manifest(str(folder))[0], size))
        except (OSError, ValueError):
            continue  # unfinished or damaged, and so not a module
    return listings


def clear() -> int:
    """Waits for builds in progress. Gives the number of modules removed."""
    count = len(list_entries())
    for folder in _entry_folders():
        with lock_of(str(folder)):
            shutil.rmtree(folder, ignore_errors=True)
    return count
