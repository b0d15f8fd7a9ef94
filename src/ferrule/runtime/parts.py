"""An optional, variant, pair or tuple that C++ still has: the objects and containers in it are live views."""

from __future__ import annotations

from itertools import count, takewhile
from typing import Any

from . import _native
from ._native import Pointer


def open_parts(whole: Any) -> Any:
    if not hasattr(whole, "_index"):
        return tuple(_part(whole, i) for i in takewhile(lambda i: hasattr(whole, f"_get{i}"), count()))
    index = whole._index()
    return None if index < 0 else _part(whole, index)


def _part(whole: Any, index: int) -> Any:
    part = getattr(whole, f"_get{index}")()
    if isinstance(part, Pointer):
        _native.anchor(part, whole, index)  # the whole can come to hold something else
    return part._open() if is_whole(part) else part


def is_whole(value: object) -> bool:
    return vars(type(value)).get("_open") is open_parts
