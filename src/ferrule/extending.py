"""Modules that build on another: by `inherit`, and for a template instance that is needed after the build."""

from __future__ import annotations

import os
import re

from ferrule.errors import BuildError
from ferrule.options import PRECOMPILED_FILE, TABLES, Options
from ferrule.runtime.modules import Module
from ferrule.runtime.table import LIBRARY_FILE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_INHERITED = (
    "include_dirs",
    "library_dirs",
    "libraries",
    "defines",
    "std",
    "flags",
    "pkg_config",
    "unbound_headers",
    *TABLES,
    "imports",
    "requires",
)
_STANDARD_HEADERS = {
    **{name: name for name in ("vector", "deque", "list", "array", "map", "unordered_map", "set", "unordered_set")},
    **{name: name for name in ("tuple", "complex", "optional", "variant", "string")},
    **{
        "basic_string": "string",
        "function": "functional",
        "pair": "utility",
        "shared_ptr": "memory",
        "unique_ptr": "memory",
    },
}


def inherited_layer(base: Module) -> dict[str, Any]:
    options: Any = base.options
    layer = {key: options[key] for key in _INHERITED}
    folders = (os.path.dirname(header) for header in options["headers"] if os.path.isabs(header))
    layer["include_dirs"] = (*options["include_dirs"], *folders)
    # The base has the code of its sources, and the one copy of its variables.
    layer["libraries"] = (os.path.join(base.folder, LIBRARY_FILE), *options["libraries"])
    return layer


def on_top_of(options: Options, base: Module) -> Options:
    # Precompiled headers serve only under the flags that they were made with.
    is_alike = all(options[key] == base.options[key] for key in ("defines", "std", "flags", "pkg_config"))
    return {
        **options,
        "precompiled": (base.folder if _has_precompiled(base) else base.options["precompiled"]) if is_alike else "",
        "bases": (base.folder, *base.options["bases"]),
        "inherited_rules": base.options["inherited_rules"] | base.options["rules"],
    }


def _has_precompiled(module: Module) -> bool:
    return os.path.exists(os.path.join(module.folder, PRECOMPILED_FILE))


def add_on(base: Module, request: str, code: str = "", flags: tuple[str, ...] = ()) -> Any:
    """Compiles one instance, or takes it from the cache. `code` follows the base's headers."""
    from ferrule.loading import open_module
    from ferrule.options import combine

    headers = [_STANDARD_HEADERS[name] for name in re.findall(r"std::(\w+)", request) if name in _STANDARD_HEADERS]
    is_included = _has_precompiled(base) and not flags
    own = {
        "headers": () if is_included else base.options["headers"],
        "name": base.name,
        "instantiate": [request],
        "unbound_headers": headers,
        "flags": flags,
    }
    text = f"\n{code}" if is_included else (base.options["code"] or "") + code
    try:
        options = combine(inherited_layer(base), own, {"code": text or None})
        options = {**on_top_of(options, base), "is_add_on": True, "cwd": base.options["cwd"]}
        return open_module(options, base).instance(request)
    except BuildError as error:
        if "can't instantiate" not in str(error) and "instantiate can't" not in str(error):
            raise
        raise TypeError(str(error)) from None
