"""Which of the included files belong to the library that the user named."""

from __future__ import annotations

import os
from collections import defaultdict
from collections.abc import Iterable, Sequence

from ferrule.parse.libclang import Cursor


class Library:
    def __init__(self, main: str, code: str | None, directives: Iterable[Cursor], system_dirs: Sequence[str]):
        self._system_dirs = {os.path.realpath(folder) for folder in system_dirs}
        self._directives: dict[str, list[Cursor]] = defaultdict(list)
        for directive in directives:
            if directive.location.file:
                self._directives[os.path.abspath(directive.location.file.name)].append(directive)
        self._folders: set[str] = set()
        self._files: set[str] = set()
        self._verdicts: dict[str, bool] = {}
        for header in self._includes(main, only_quoted=False):
            if header != code:
                self._add_named(header)
        if code:
            self._files.add(code)
            for header in self._includes(code, only_quoted=True):
                self._add_named(header)

    def __contains__(self, file: str) -> bool:
        if file not in self._verdicts:
            path = os.path.abspath(file)
            self._verdicts[file] = bool(file) and (path in self._files or self._is_below_own_folder(path))
        return self._verdicts[file]

    def _is_below_own_folder(self, path: str) -> bool:
        while (parent := os.path.dirname(path)) != path:
            path = parent
            if path in self._folders:
                return True
            if os.path.realpath(path) in self._system_dirs:
                return False
        return False

    def _add_named(self, header: str) -> None:
        if header in self._files:
            return
        self._files.add(header)
        folder = os.path.dirname(header)
        if os.path.realpath(folder) not in self._system_dirs:
            self._folders.add(folder)
            return
        # The C++ library wraps some of the C library's headers, which in turn keep their declarations in bits/.
        if os.path.basename(header) in _STANDARD_C_HEADERS:
            parts = self._includes(header, only_quoted=False)
            self._files.update(part for part in parts if os.path.basename(os.path.dirname(part)) == "bits")
            for twin in [file for file in self._directives if os.path.basename(file) == os.path.basename(header)]:
                self._add_named(twin)
        for included in self._includes(header, only_quoted=True):
            # Quotes also find the standard headers, which lie in the same folder.
            if included.startswith(folder + os.sep) and os.path.basename(included) not in _STANDARD_C_HEADERS:
                self._add_named(included)

    def _includes(self, file: str, only_quoted: bool) -> Iterable[str]:
        for directive in self._directives[file]:
            if only_quoted and not list(directive.get_tokens())[-1].spelling.startswith('"'):
                continue
            if included := included_file(directive):
                yield os.path.abspath(included)


def included_file(directive: Cursor) -> str | None:
    try:
        return str(directive.get_included_file().name)
    except AssertionError:  # how the bindings say that the file wasn't found
        return None


_STANDARD_C_HEADERS = frozenset(
    f"{name}.h"
    for name in (
        *("assert", "complex", "ctype", "errno", "fenv", "float", "inttypes", "limits", "locale", "math"),
        *("setjmp", "signal", "stdarg", "stddef", "stdint", "stdio", "stdlib", "string", "threads", "time"),
        *("uchar", "unistd", "wchar", "wctype"),
    )
)
