"""Precompiled headers, for a library so large that reading it is most of each compilation."""

from __future__ import annotations

import os
from collections.abc import Iterable

from ferrule.build.diagnostics import user_error
from ferrule.build.toolchain import Toolchain
from ferrule.emit import cpp
from ferrule.options import PRECOMPILED_FILE
from ferrule.parse.declarations import CODE_FILE

FOR_COMPILER = f"{cpp.PRELUDE}.gch"
FILES = (FOR_COMPILER, PRECOMPILED_FILE, cpp.PRELUDE, cpp.NAMED, cpp.UNBOUND, CODE_FILE)
"""What stays with a build, for the modules that inherit from it."""

_FEWEST_BYTES = 12 << 20


def is_large(headers: Iterable[str]) -> bool:
    return sum(map(os.path.getsize, filter(os.path.isfile, headers))) >= _FEWEST_BYTES


def precompile(toolchain: Toolchain) -> None:
    output = toolchain.cxx("-x", "c++-header", toolchain.path(cpp.PRELUDE), "-o", toolchain.path(FOR_COMPILER))
    if not output.ok:
        raise user_error(output.stderr, "the header")
