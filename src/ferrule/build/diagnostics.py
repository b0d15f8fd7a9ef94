"""Reads the compiler's complaints: which thunks they blame, and how to word them for the user."""

from __future__ import annotations

import re
from dataclasses import dataclass, field

from ferrule.emit.cpp import NAMED, PRELUDE, THUNK_FILE, UNBOUND
from ferrule.errors import BuildError
from ferrule.parse.declarations import Location

_POSITION = re.compile(r"(?P<file>[^:]+):(?P<line>\d+):(?:\d+:)?")
_ERROR = re.compile(
    r"(?:^|: )(?:fatal error|internal compiler error|error|Error|sorry, unimplemented): (?P<message>.*)"
)
_MISSING = re.compile(r"fatal error: (?:'(?P<clang>.*)' file not found|(?P<gcc>.*): No such file or directory)")
_MOST_LINES_SHOWN = 24


class CompileError(BuildError):
    """The user's own code doesn't compile, though it might in another dialect."""

    __module__ = "ferrule"


@dataclass
class Complaint:
    message: str
    places: list[Location] = field(default_factory=list)  # the error's own, and those that led to it

    @property
    def thunks(self) -> list[int]:
        return [place.line - 1 for place in self.places if place.file == THUNK_FILE]


def complaints(stderr: str) -> list[Complaint]:
    """g++ tells how it got to an error before the error, and clang++ in notes after it."""
    found: list[Complaint] = []
    lead: list[Location] = []
    for line in stderr.splitlines():
        position = _POSITION.match(line)
        places = [Location(position["file"], int(position["line"]))] if position else []
        if ": note: " in line:
            if found:
                found[-1].places += places
        elif error := _ERROR.search(line):
            found.append(Complaint(error["message"], lead + places))
            lead = []
        else:
            lead += places
    return found


def user_error(stderr: str, what: str) -> BuildError:
    generated = (f"{NAMED}:", f"{PRELUDE}:", f"{UNBOUND}:", "check.cpp:")
    if missing := _MISSING.search(stderr):
        line = next(line for line in stderr.splitlines() if missing[0] in line)
        position = _POSITION.match(line)
        where = (
            f", which {position['file']}:{position['line']} includes"
            if position and not line.startswith(generated)
            else ""
        )
        return BuildError(
            f"can't find the header {missing['clang'] or missing['gcc']}{where}. Check the name, add its folder to "
            "include_dirs, or install the library's development package and name it in pkg_config."
        )
    noise = re.compile(rf"(In file included| +) from (\./)?({'|'.join(map(re.escape, generated))})")
    lines = [line for line in stderr.splitlines() if not noise.match(line)]
    # Deep in templates, the way to the first error can be longer than all that is shown.
    first = next((i for i, line in enumerate(lines) if _ERROR.search(line)), 0)
    if first >= _MOST_LINES_SHOWN:
        lines = [*lines[: _MOST_LINES_SHOWN // 2], "...", *lines[first - 2 :]]
    lines = lines[:_MOST_LINES_SHOWN]
    return CompileError(
        f"{what} doesn't compile:\n"
        + "\n".join(lines)
        + "\nCorrect the code, or give the defines, flags or std that it needs."
    )
