"""What a module binds, and what it leaves out and why."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Skipped:
    name: str
    reason: str
    file: str
    line: int
    signature: str  # tells overloads apart; the same as `name` for anything else

    def __str__(self) -> str:
        return f"{self.file}:{self.line}: {self.signature}: {self.reason}"


@dataclass(frozen=True, slots=True)
class Kept:
    """An argument that stays alive after the call, because C++ may have stored it."""

    name: str
    parameter: str
    how: str


@dataclass(frozen=True, slots=True)
class Report:
    bound: tuple[str, ...]
    skipped: tuple[Skipped, ...]
    kept: tuple[Kept, ...]
    callables: tuple[int, int]  # how many functions and methods are bound, and of how many that exist to be called

    def __repr__(self) -> str:
        return f"<Report: {len(self.bound)} bound, {len(self.skipped)} skipped>"

    def __str__(self) -> str:
        return "\n".join([f"{len(self.bound)} bound, {len(self.skipped)} skipped", *map(str, self.skipped)])
