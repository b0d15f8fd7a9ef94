"""The Python name for a C++ one."""

from __future__ import annotations

import keyword
from collections.abc import Container, Iterable
from types import ModuleType

_RESERVED = frozenset(
    name
    for name in (
        *dir(type),
        *dir(ModuleType),
        "__getattr__",
        "__all__",
        "__slots__",
        "__del__",
        "__debug__",
        "__ferrule__",
    )
    if name.startswith("__")
) | set(keyword.kwlist)


def python_name(name: str, taken: Container[str] = ()) -> str:
    """`taken` has the C++ names beside it, which a changed name must not hide."""
    if name not in _RESERVED:
        return name
    return _free_name(name + "_", taken)


def enumerator_name(name: str, taken: Container[str]) -> str:
    # `enum` reserves `mro`, and names with one or two underscores at both ends.
    result = name
    while result in _RESERVED or result == "mro" or _is_enum_hook(result) or (result != name and result in taken):
        result += "_"
    return result


def parameter_names(names: Iterable[str], reserved: Iterable[str] = ()) -> list[str]:
    written = list(names)
    chosen = list(reserved)
    first = len(chosen)
    for i, name in enumerate(written):
        if name.isidentifier() and name not in _RESERVED and name not in chosen:
            chosen.append(name)
        else:
            chosen.append(_free_name(f"{name}_" if name.isidentifier() else f"arg{i}", {*written, *chosen}))
    return chosen[first:]


def _free_name(name: str, taken: Container[str]) -> str:
    while name in taken:
        name += "_"
    return name


def _is_enum_hook(name: str) -> bool:
    core = name.strip("_")
    return bool(core) and name in (f"_{core}_", f"__{core}__")
