"""Members that exist only for checkers, and tell them which classes convert to a popular one."""

from __future__ import annotations

import re

from ferrule.stubs.files import indented, typing
from ferrule.stubs.hints import CONVERTIBLE, Hints
from ferrule.stubs.records import Record


def conversion_marks(cls: Record, hints: Hints) -> dict[str, list[str]]:
    marks = {}
    for target, sources in hints.marked_sources.items():
        name = re.sub(r"[\W_]+", "_", f"_converts_to_{target.cpp_name}")
        method = [f"def {name}(self) -> None: ..."]
        if cls in sources:
            marks[name] = _for_checkers(method)
        if cls is target:
            marks[CONVERTIBLE] = _for_checkers([f"class {CONVERTIBLE}({typing('Protocol')}):", *indented(method)])
    return marks


def _for_checkers(definition: list[str]) -> list[str]:
    return [f"if {typing('TYPE_CHECKING')}:", *indented([f"@{typing('type_check_only')}", *definition])]
