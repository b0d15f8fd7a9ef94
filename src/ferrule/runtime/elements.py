"""Overwriting an element that Python has views of."""

from __future__ import annotations

from . import _native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Iterator
    from typing import Any


def is_element(value: object) -> bool:
    return isinstance(value, _native.Pointer) and bool(_native.get_bounds(value)[-1] & _native.ANCHORED)


def overwrite(old: object, assign: Callable[..., object], *arguments: object) -> None:
    """Views of `old` move to a copy of it. In `v[0], v[1] = v[1], v[0]`, one is still to be read."""
    new = {_native.get_bounds(each)[0] for each in _elements_in(arguments[-1])} if type(old) is not tuple else ()
    saved = [
        (views, part.__copy__())
        for part in _elements_in(old)
        if (views := _native.other_views(part)) and _native.get_bounds(part)[0] not in new
        if getattr(part, "__copy__", None)
    ]
    assign(*arguments)
    for views, copy in saved:
        for view in views:
            _native.anchor(view, copy)


def _elements_in(value: object) -> Iterator[Any]:
    if type(value) is tuple:
        for part in value:
            yield from _elements_in(part)
    elif is_element(value):
        yield value
