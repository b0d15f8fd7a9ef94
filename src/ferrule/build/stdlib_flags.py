"""The user's flags that choose and configure the C++ standard library."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

_TOOLCHAIN_OPTIONS = ("-target", "--sysroot", "-isysroot", "-B", "--config", "-cxx-isystem", "-stdlib++-isystem")
_SEARCH_OPTIONS = ("-I", "-isystem", "-idirafter")
_SELECTED_PREFIXES = (*_TOOLCHAIN_OPTIONS, "-stdlib=", "-nostd", "--target=", "--gcc-", "-D_", "-U_")
_OPTIONS_WITH_VALUE = (*_TOOLCHAIN_OPTIONS, *_SEARCH_OPTIONS, "-D", "-U", "-Xclang", "-Xpreprocessor", "-Xlinker")


def select_stdlib_flags(flags: Sequence[str]) -> Iterator[str]:
    """Omits the user's headers and macros, which could shadow the standard library's.

    Reserved macros such as _GLIBCXX_USE_CXX11_ABI stay, and so does a search path that replaces the compiler's.
    """
    replaces_search_path = any(flag.startswith("-nostdinc") for flag in flags)
    prefixes = _SELECTED_PREFIXES + _SEARCH_OPTIONS * replaces_search_path
    remaining = iter(flags)
    for flag in remaining:
        option = [flag, next(remaining, "")] if flag in _OPTIONS_WITH_VALUE else [flag]
        if "".join(option).startswith(prefixes):
            yield from option
