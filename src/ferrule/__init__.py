"""Point it at C or C++ headers and get a Python module, with no binding code."""

from ferrule.errors import BuildError
from ferrule.loading import load, report
from ferrule.runtime import LAZY_NAMES
from ferrule.runtime.modules import Module as _Module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ferrule.options import Options
    from ferrule.preset import Preset
    from ferrule.reports import Report
    from ferrule.runtime.public import (
        BoolPointer,
        BytePointer,
        CppError,
        DoublePointer,
        FloatPointer,
        FunctionPointer,
        IntPointer,
        LibraryException,
        LongPointer,
        Pointer,
        PointerPointer,
        PointerScope,
        Ref,
        ShortPointer,
        SizeTPointer,
        UBytePointer,
        UIntPointer,
        ULongPointer,
        UShortPointer,
        array,
        cast,
        set_memory_limits,
    )
    from ferrule.vectorizing import vectorize
else:
    from ferrule.runtime import CppError, Pointer, Ref

__all__ = [
    "BoolPointer",
    "BuildError",
    "BytePointer",
    "CppError",
    "DoublePointer",
    "FloatPointer",
    "FunctionPointer",
    "IntPointer",
    "LibraryException",
    "LongPointer",
    "Pointer",
    "PointerPointer",
    "PointerScope",
    "Preset",
    "Ref",
    "Report",
    "ShortPointer",
    "SizeTPointer",
    "UBytePointer",
    "UIntPointer",
    "ULongPointer",
    "UShortPointer",
    "array",
    "cast",
    "load",
    "report",
    "set_memory_limits",
    "vectorize",
]
__version__ = "0.1.0"

# Imported on first use, which keeps them out of a cached load.
_LAZY = {"Preset": "ferrule.preset", "Report": "ferrule.reports", "vectorize": "ferrule.vectorizing", **LAZY_NAMES}


def _reopen(folder: str, options: "Options", base: _Module | None) -> _Module:
    from ferrule.reopening import reopen

    return reopen(folder, options, base)


_Module.reopen = staticmethod(_reopen)


def load_ipython_extension(shell: object) -> None:
    """Called by `%load_ext ferrule`."""
    from ferrule.notebooks import register

    register(shell)


def __getattr__(name: str) -> object:
    if name not in _LAZY:
        raise AttributeError(f"module 'ferrule' has no attribute {name!r}")
    from importlib import import_module

    globals()[name] = getattr(import_module(_LAZY[name]), name)
    return globals()[name]


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
