"""Opens a pickled module, from the options that it was built with."""

from __future__ import annotations

import os

from ferrule import loading
from ferrule.extending import on_top_of
from ferrule.options import Options
from ferrule.runtime.modules import Module
from ferrule.runtime.table import LIBRARY_FILE


def reopen(folder: str, options: Options, base: Module | None) -> Module:
    """The very build if this process has it, and else what `load` would give."""
    if folder in loading.opened:
        return loading.opened[folder]
    if base:  # it may lie elsewhere here, in another cache or after a rebuild
        placed = on_top_of(options, base)
        moved = {
            os.path.join(old, LIBRARY_FILE): os.path.join(new, LIBRARY_FILE)
            for old, new in zip(options["bases"], placed["bases"], strict=True)
        }
        options = {**placed, "libraries": tuple(moved.get(each, each) for each in options["libraries"])}
    return loading.open_module(options, base)
