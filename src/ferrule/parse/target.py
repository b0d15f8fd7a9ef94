"""Properties of the target's ABI that libclang's types don't report."""

import os


def is_wchar_signed(size: int) -> bool:
    """`wchar_t` is unsigned on aarch64, and on every target when -fshort-wchar makes its `size` 2."""
    return size == 4 and os.uname().machine != "aarch64"
