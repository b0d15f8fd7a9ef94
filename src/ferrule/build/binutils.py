"""Finds and runs the binutils that belong to a compiler, which may be a cross compiler or absent from PATH."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterator

from ferrule.build.toolchain import Compiler, run
from ferrule.errors import BuildError


def run_binutil(compiler: Compiler, name: str, *arguments: str) -> str:
    """Returns the standard output of the program `name`. Raises BuildError if it is missing or fails."""
    directories = [*map(os.path.dirname, filter(os.path.isabs, compiler.programs)), *os.get_exec_path()]
    search_path = os.pathsep.join(directories)
    candidates = (shutil.which(candidate, path=search_path) for candidate in _list_candidates(compiler, name))
    program = next(filter(None, candidates), None)
    if program is None:
        raise BuildError(
            f"can't find {name} for {compiler.target}, in the compiler's directories or on PATH. Install binutils."
        )
    output = run([program, *arguments])
    if not output.ok:
        raise BuildError(
            f"{program} failed. Check that it supports {compiler.target}, and that its input files are intact.\n"
            + "\n".join(output.stderr.splitlines()[:20])
        )
    return output.stdout


def _list_candidates(compiler: Compiler, name: str) -> Iterator[str]:
    """The prefixed names come first, because finding them starts no process."""
    yield f"{compiler.target}-{name}"
    architecture, *components = compiler.target.split("-")
    yield "-".join([architecture, *components[-2:], name])  # the target without its vendor
    yield run([*compiler.command, f"-print-prog-name={name}"]).stdout.strip() or name
