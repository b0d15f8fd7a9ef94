"""Decides which paths git ignores, without running git."""

from __future__ import annotations

import codecs
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pathspec import GitIgnoreSpec


@dataclass(frozen=True)
class _Rule:
    base_directory: Path
    pattern: Any
    is_directory_only: bool

    def matches_path(self, path: Path) -> bool:
        result = self.pattern.match_file(path.relative_to(self.base_directory).as_posix())
        # pathspec sets ps_d if it matched an ancestor of the path. In git, a rule applies to the path itself.
        if result is None or result.match.groupdict().get("ps_d"):
            return False
        return not self.is_directory_only or path.is_dir()


class IgnoreRules:
    """The rules for the paths below `project_directory`, from every `.gitignore` up to the repository's root."""

    def __init__(self, project_directory: Path) -> None:
        self._rules: dict[Path, list[_Rule]] = {}
        lineage = [project_directory, *project_directory.parents]
        self._root = next(filter(_is_repository_root, lineage), project_directory)
        # A project that the repository ignores as a whole, such as an unpacked sdist, is no part of it.
        if any(map(self.is_ignored, lineage[: lineage.index(self._root)])):
            self._root = project_directory
            self._rules.clear()

    def is_ignored(self, path: Path) -> bool:
        """Doesn't check the ancestors of `path`: the caller must not descend into an ignored directory."""
        last_match = next((rule for rule in reversed(self._get_rules(path.parent)) if rule.matches_path(path)), None)
        return last_match is not None and bool(last_match.pattern.include)

    def _get_rules(self, directory: Path) -> list[_Rule]:
        """In ascending order of precedence."""
        if directory not in self._rules:
            if directory == self._root or _is_repository_root(directory):
                inherited = list(_read_rules(directory, ".git/info/exclude"))
            else:
                inherited = self._get_rules(directory.parent)
            self._rules[directory] = [*inherited, *_read_rules(directory, ".gitignore")]
        return self._rules[directory]


def _is_repository_root(directory: Path) -> bool:
    return (directory / ".git").exists()


def _read_rules(directory: Path, file_name: str) -> Iterator[_Rule]:
    file = directory / file_name
    content = file.read_bytes().removeprefix(codecs.BOM_UTF8) if file.is_file() else b""
    for line in map(os.fsdecode, content.splitlines()):
        is_directory_only = line.rstrip(" ").endswith("/")
        try:
            patterns = GitIgnoreSpec.from_lines([line.rstrip(" ")[:-1] if is_directory_only else line]).patterns
        except ValueError:
            continue  # in git, an invalid pattern matches nothing
        yield from (_Rule(directory, pattern, is_directory_only) for pattern in patterns)
