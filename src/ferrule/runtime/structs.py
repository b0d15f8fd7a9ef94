"""The layout of bound structs."""

from __future__ import annotations

from typing import Any

from . import _native
from .pointer import type_size


def _fields(cls: type) -> dict[str, tuple[int, Any]]:
    """The offset and layout of each field that has a fixed place."""
    found = {}
    for owner in reversed(cls.__mro__):
        for name, member in vars(owner).items():
            if isinstance(member, _native.Field) and member._layout:
                start = _native.offset_of_base(cls, owner)
                if start is not None:
                    found[name] = (start + member._layout[0], member._layout[1:])
    return found


def offset_of(cls: type, field: str) -> int:
    fields = _fields(cls)
    if field not in fields:
        raise ValueError(
            f"{cls.__name__} has no field {field!r} with a fixed offset. It has: {', '.join(fields) or 'none'}"
        )
    return fields[field][0]


def layout_of(cls: type) -> list[tuple[Any, ...]]:
    """Differs when the same bytes would mean something else."""
    return [
        (name, offset, shape, layout_of(module.bound_type(element)) if type(element) is int else element)
        for name, (offset, (module, element, shape)) in _fields(cls).items()
    ]


def as_structured(cls: type, data: memoryview) -> Any:
    if not _native.describe_class(cls)[1]:
        raise TypeError(f"a {cls.__name__} isn't a plain struct, so it has no typed buffer")
    import numpy

    return numpy.frombuffer(data, numpy.dtype(_dtype(cls)))


def _dtype(cls: type) -> Any:
    """Pointers, bit fields and private members are left as padding."""
    names, formats, offsets = [], [], []
    for name, (offset, (module, element, shape)) in _fields(cls).items():
        if element is not None:
            names.append(name)
            formats.append((element if isinstance(element, str) else _dtype(module.get(element)), shape))
            offsets.append(offset)
    return {"names": names, "formats": formats, "offsets": offsets, "itemsize": type_size(cls)}
