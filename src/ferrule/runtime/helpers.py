"""A preset's helpers as plain data, so that a wheel or another process can import them."""

from __future__ import annotations

import sys
from importlib import import_module
from operator import attrgetter
from typing import Any

Description = tuple[Any, ...]

_WRAPPERS = {"property": property, "staticmethod": staticmethod, "classmethod": classmethod}
_LITERALS = (type(None), bool, int, float, str, bytes)


def describe(helper: Any) -> Description | None:
    """None for one that no import leads to, such as a lambda."""
    if type(helper) in _LITERALS:
        return "literal", helper
    if type(helper) in _WRAPPERS.values():
        parts = (helper.fget, helper.fset, helper.fdel) if type(helper) is property else (helper.__func__,)
        described = tuple(map(describe, parts))
        return (type(helper).__name__, *described) if all(described) else None
    if type(helper) is dict:
        described = tuple(describe(each) for item in helper.items() for each in item)
        return ("dict", *described) if all(described) else None
    home = sys.modules.get(getattr(helper, "__module__", ""))
    for name in (getattr(helper, "__qualname__", ""), *(vars(home) if home else ())):
        try:
            if home and attrgetter(name)(home) is helper:
                return "import", home.__name__, name
        except AttributeError:
            continue
    return None


def restore(description: Description) -> Any:
    kind, *parts = description
    if kind == "import":
        return attrgetter(parts[1])(import_module(parts[0], __package__))
    if kind == "dict":
        return dict(zip(map(restore, parts[::2]), map(restore, parts[1::2]), strict=True))
    return parts[0] if kind == "literal" else _WRAPPERS[kind](*map(restore, parts))
