"""Byte counts as text."""

from __future__ import annotations

import re
from fractions import Fraction

_UNITS = ("", "K", "M", "G", "T")
_SIZE = re.compile(r"\s*(\d+\.?\d*|\.\d+)\s*(?:(%)|(?:([kmgt])i?)?b?)\s*", re.I | re.A)


def format_bytes(count: int) -> str:
    """Rounds down, and keeps at least three digits: `102399`, `100K`, `1024M`."""
    power = 0
    while count >= 102400 and power < len(_UNITS) - 1:
        count, power = count // 1024, power + 1
    return f"{count}{_UNITS[power]}"


def parse_bytes(text: str, relative_to: int | None = None) -> int:
    """Reads `1k`, `2 MB`, `1.5GiB` or `512b` in powers of 1024, or a percentage of `relative_to`."""
    size = _SIZE.fullmatch(text) if isinstance(text, str) else None
    if size is None:
        raise ValueError(f"{text!r} isn't a size, such as '512b', '1k', '2 MB', '1.5GiB' or '50%'")
    if not size[2]:
        return int(Fraction(size[1]) * 1024 ** _UNITS.index((size[3] or "").upper()))
    if relative_to is None:
        raise ValueError(f"{text!r} is a percentage, so it needs relative_to")
    return int(Fraction(size[1]) * relative_to / 100)
