"""The public names of ferrule's runtime, such as `Pointer` and `Ref`.

A process has one copy of each version of the runtime: ferrule's own if it is installed, or else the first wheel's.
"""

from __future__ import annotations

import os
import sys
from importlib import import_module
from importlib.machinery import ModuleSpec
from importlib.util import find_spec

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

Buffer = bytes | bytearray | memoryview  # for annotations: any other buffer does too

_CARRIED = ".ferrule"
_runtime: Any = None


def _version_of(package: str) -> str:
    """Of the ferrule in that folder. It follows the sources, since a release number may not."""
    import hashlib

    digest = hashlib.sha256()
    for path in _sources(package):
        with open(os.path.join(package, path), "rb") as file:
            digest.update(os.fsencode(path) + b"\0" + file.read())
    return digest.hexdigest()[:16]


def _sources(package: str) -> list[str]:
    paths = (
        os.path.join(folder, name)[len(package) + 1 :]
        for top in ("runtime", "presets")
        for folder, _, names in os.walk(os.path.join(package, top))
        for name in names
        if name.endswith((".py", ".h", ".cpp"))
    )
    return sorted(path for path in paths if path.startswith(("runtime/", "presets/_")))


def _installed_version() -> str | None:
    spec = find_spec("ferrule")
    return spec.origin and _version_of(os.path.dirname(spec.origin)) if spec else None


def _open_package(name: str, version: str, *contents: Any) -> None:
    global _runtime
    folder, shared = os.path.join(os.path.dirname(__file__), _CARRIED), f"_ferrule_{version}"
    if shared not in sys.modules and _installed_version() == version:
        sys.modules[shared] = import_module("ferrule")
    carried = type(sys)(shared)
    carried.__path__, carried.__spec__ = [folder], ModuleSpec(shared, None, is_package=True)
    package = sys.modules.setdefault(shared, carried)
    _runtime = import_module(".runtime", package.__name__)
    if package is carried:
        _runtime.CppError.__module__ = __name__  # for pickle
    import_module(".packages", _runtime.__name__).open_package(name, folder, *contents)


def _open_namespace(name: str) -> None:
    _runtime.packages.open_namespace(name)


def __getattr__(name: str) -> Any:
    if _runtime is None or name not in (*_runtime.LAZY_NAMES, *_runtime.__all__):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_runtime.LAZY_NAMES.get(name, _runtime.__name__)), name)


def __dir__() -> list[str]:
    return [name for name in (*_runtime.LAZY_NAMES, *_runtime.__all__) if name not in ("LAZY_NAMES", "BoundClass")]
