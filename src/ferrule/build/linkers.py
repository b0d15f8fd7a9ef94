"""Runs the linker, and reads the output of GNU ld, gold, lld and mold alike."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass

from ferrule.build.toolchain import Toolchain, unescape_make_path

_UNDEFINED = re.compile(r"(?:undefined reference to|hidden symbol:?|undefined (?:\w+ )?symbol:?) [`']?([^\s`']+)")
_NO_LIBRARY = re.compile(r"(?:cannot find|unable to find library|library not found:) (?:-l)?:?([^\s:]+)(?::|$)", re.M)
_DEPENDENCY_FILE = "--dependency-file"
_NO_ERROR_LIMIT = "-error-limit=0"


@dataclass(frozen=True)
class LinkResult:
    ok: bool
    stderr: str
    inputs: list[str]  # the objects and libraries that took part in symbol resolution
    dependencies: set[str]  # also linker scripts and unused archives, which only GNU ld traces

    @property
    def missing_library(self) -> str | None:
        match = _NO_LIBRARY.search(self.stderr)
        return match[1] if match else None

    @property
    def missing_symbols(self) -> set[str]:
        return set(_UNDEFINED.findall(self.stderr))


class Linker:
    """Adapts its options to the linker's diagnostics, which saves a process that would identify the linker."""

    def __init__(self, toolchain: Toolchain) -> None:
        self._toolchain = toolchain
        self._dependency_path = toolchain.path("link.d")
        self._dependency_options = ["-Xlinker", f"{_DEPENDENCY_FILE}={self._dependency_path}"]
        self._error_options: list[str] = []

    def link(self, *arguments: str) -> LinkResult:
        output = self._toolchain.link(
            *arguments, "-Wl,--no-demangle,--trace", *self._dependency_options, *self._error_options
        )
        if self._dependency_options and _DEPENDENCY_FILE in output.stderr:  # binutils before 2.35
            self._dependency_options = []
            return self.link(*arguments)
        if not self._error_options and _NO_ERROR_LIMIT in output.stderr:  # lld stopped after 20 errors
            self._error_options = [f"-Wl,-{_NO_ERROR_LIMIT}"]
            return self.link(*arguments)
        inputs = set(map(_parse_trace_line, output.stdout.splitlines())) - {""}
        return LinkResult(output.ok, output.stderr, sorted(inputs), inputs | self._read_dependencies())

    def _read_dependencies(self) -> set[str]:
        """Each input has an empty rule. Only some linkers escape its path."""
        if not os.path.exists(self._dependency_path):
            return set()
        with open(self._dependency_path, "rb") as file:
            paths = re.findall(r"^(.+):$", os.fsdecode(file.read()), re.M)
        return set(filter(os.path.isfile, {*paths, *map(unescape_make_path, paths)}))


def _parse_trace_line(line: str) -> str:
    """The forms are `path`, `-lname (path)`, `path(member)` and `(path)member`. mold adds a prefix."""
    line = line.removeprefix("trace: ")
    candidates = (line, line.rpartition("(")[0], line.partition("(")[2].rpartition(")")[0])
    return next(filter(os.path.isfile, candidates), "")
