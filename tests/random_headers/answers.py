"""Puts what C++ printed and what the module gave into one form, in which types count as well as values."""

import enum
import struct
from collections.abc import Mapping, Sequence, Set

from ferrule import Pointer

READERS = {
    "utf8": lambda *units: bytes(units).decode(errors="surrogateescape"),
    "utf16": lambda *units: struct.pack(f"<{len(units)}H", *units).decode("utf-16-le"),
    "utf32": lambda *units: "".join(map(chr, units)),
    "real": float.fromhex,
    "enum": lambda value: ("enum", value),
    "row": lambda *items: list(items),
    "bag": lambda *items: ("set", sorted(map(repr, items))),
    "mapping": lambda *items: ("dict", sorted(map(repr, items))),
    "record": lambda name, *fields: (name, fields),
}


def expected(text):
    return repr(eval(text, dict(READERS)))


def plain(value, records):
    """`records` has the fields of each struct, by name."""
    name = type(value).__name__
    if isinstance(value, enum.Enum):
        return READERS["enum"](int(value))
    if name in records:
        return READERS["record"](name, *(plain(getattr(value, field), records) for field in records[name]))
    if isinstance(value, Mapping):
        return READERS["mapping"](*(plain(item, records) for item in value.items()))
    if isinstance(value, Set):
        return READERS["bag"](*(plain(item, records) for item in value))
    if isinstance(value, tuple):
        return tuple(plain(item, records) for item in value)
    if isinstance(value, Sequence | Pointer) and not isinstance(value, str):
        return [plain(item, records) for item in value]
    return value
