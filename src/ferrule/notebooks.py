"""The `%%cpp` cell magic."""

from __future__ import annotations

import argparse
import shlex
import sys
from functools import partial
from typing import Any, NoReturn

from IPython.core.error import UsageError

from ferrule.errors import BuildError
from ferrule.loading import load
from ferrule.preset import Preset
from ferrule.stubs.records import is_name

_REPEATED = {
    "sources": ("-s", "--source"),
    "include_dirs": ("-I", "--include-dir"),
    "libraries": ("-l", "--library"),
    "library_dirs": ("-L", "--library-dir"),
    "defines": ("-D", "--define"),
    "flags": ("--flag",),
    "pkg_config": ("--pkg-config",),
    "instantiate": ("--instantiate",),
}


class _Parser(argparse.ArgumentParser):
    def __init__(self) -> None:
        description = "Compiles the cell. Its names become variables, or with NAME, the attributes of that one."
        super().__init__("%%cpp", description=description, add_help=False)
        self.add_argument("name", nargs="?", metavar="NAME")
        for option, flags in _REPEATED.items():
            self.add_argument(*flags, dest=option, action="append", default=[])
        self.add_argument("--std")
        self.add_argument("--preset", help="a built-in preset, or a variable that holds a Preset")
        self.add_argument("--inherit", help="the same, or a variable that holds a module")

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message}\n{self.format_usage()}")


def register(shell: Any) -> None:
    magic = partial(_run_cell, shell)
    magic.__doc__ = _Parser().format_help()
    shell.register_magic_function(magic, "cell", "cpp")


def _run_cell(shell: Any, line: str, cell: str) -> None:
    try:
        options = vars(_Parser().parse_args(shlex.split(line)))
    except ValueError as error:
        raise UsageError(f"%%cpp can't read its options: {error}") from None
    name = options.pop("name")
    if name and not is_name(name):
        raise UsageError(f"{name!r} can't be the name of a variable")
    for key in ("preset", "inherit"):
        variable = shell.user_ns.get(options[key])
        if isinstance(variable, Preset) or (key == "inherit" and hasattr(variable, "__ferrule__")):
            options[key] = variable
    try:
        module = load(Preset(name=name or "cell"), code=cell, **options)
    except BuildError as error:
        error._render_traceback_ = str(error).splitlines  # type: ignore[attr-defined]  # ferrule's frames are no help
        raise
    shell.push({name: module} if name else _members(module))


def _members(module: Any) -> dict[str, object]:
    members = {name: getattr(module, name) for name in module.__all__}
    # A copy of a C++ variable wouldn't follow it.
    if variables := [name for name in members if getattr(vars(type(module)).get(name), "_set", None)]:
        print(
            f"These are copies: {', '.join(variables)}. To share them with C++, name the cell: %%cpp NAME",
            file=sys.stderr,
        )
    return members
