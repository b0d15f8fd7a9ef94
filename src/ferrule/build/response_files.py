"""Expands `@file` arguments as GCC does. libclang doesn't, and the cache must know which files were read."""

from __future__ import annotations

import codecs
import os
import re
from collections.abc import Iterable
from pathlib import Path

from ferrule.errors import BuildError

# Unlike in a shell, a backslash escapes any character, inside either kind of quotes too. A quote needn't be closed.
_SEGMENT = re.compile(r"""'((?:\\.?|[^\\'])*)'?|"((?:\\.?|[^\\"])*)"?|((?:\\.?|[^\\'"\s])+)""", re.DOTALL | re.ASCII)
_ARGUMENT = re.compile(f"(?:{_SEGMENT.pattern})+", _SEGMENT.flags)
_ESCAPE = re.compile(r"\\(.?)", re.DOTALL)


def expand_response_files(
    flags: Iterable[str], working_directory: str, dependencies: list[str], ancestors: tuple[str, ...] = ()
) -> list[str]:
    """Returns `flags` with each `@file` replaced by its arguments, and appends those files to `dependencies`.

    A relative path, in a nested file too, starts at `working_directory`, or at the current directory if that is empty.
    `ancestors` are the files being expanded.
    """
    expanded = []
    for flag in flags:
        if not flag.startswith("@"):
            expanded.append(flag)
            continue
        path = str(Path(working_directory, flag[1:]).absolute())
        if os.path.realpath(path) in map(os.path.realpath, ancestors):
            raise BuildError(f"the response file {path} includes itself: {' -> '.join([*ancestors, path])}")
        dependencies.append(path)
        expanded += expand_response_files(_read_arguments(path), working_directory, dependencies, (*ancestors, path))
    return expanded


def _read_arguments(path: str) -> list[str]:
    try:
        content = Path(path).read_bytes()
    except OSError as error:
        raise BuildError(
            f"can't read the response file {path}: {error.strerror}. A relative path starts at the current directory."
        ) from None
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        text = content.decode("utf-16", errors="replace")
    else:
        text = os.fsdecode(content.removeprefix(codecs.BOM_UTF8))
    if "\0" in text:
        raise BuildError(f"the response file {path} contains a NUL character. Save it as UTF-8 text.")
    return [_SEGMENT.sub(_unquote_segment, argument[0]) for argument in _ARGUMENT.finditer(text)]


def _unquote_segment(segment: re.Match[str]) -> str:
    return _ESCAPE.sub(r"\1", "".join(segment.groups("")))
