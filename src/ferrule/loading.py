"""`load` and `report`."""

from __future__ import annotations

from ferrule.cache.entries import Entry, find_compiler
from ferrule.errors import BuildError
from ferrule.options import Options, combine, suggestion
from ferrule.runtime.modules import Module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any

    from ferrule.preset import Defines, Helpers, Paths, Preset, Rules, Text
    from ferrule.reports import Report

# A library can't be unloaded, so like an import, each build is opened once.
opened: dict[str, Module] = {}


def load(
    *headers: Paths | Preset,
    code: str | None = None,
    sources: Paths = (),
    include_dirs: Paths = (),
    libraries: Paths = (),
    library_dirs: Paths = (),
    defines: Defines = (),
    std: str | None = None,
    flags: Text = (),
    pkg_config: Text = (),
    instantiate: Text = (),
    rules: Rules | None = None,
    preset: Preset | str | None = None,
    inherit: ModuleType | Preset | str | None = None,
    **unknown: Any,
) -> Any:
    """Binds C or C++ headers, and gives a module that mirrors their global namespace.

    The first call compiles the module; later ones, in any process, take it from the cache.
    Options add to those of `preset`. Raises BuildError, with the cause and the remedy.
    """
    given = {
        "code": code,
        "sources": sources,
        "include_dirs": include_dirs,
        "libraries": libraries,
        "library_dirs": library_dirs,
        "defines": defines,
        "std": std,
        "flags": flags,
        "pkg_config": pkg_config,
        "instantiate": instantiate,
        "rules": rules,
        "inherit": inherit,
    }
    layers: list[dict[str, Any]] = [
        dict(vars(each)) if _is_preset(each) else {"headers": each} for each in (as_preset(preset), *headers)
    ]
    layers += [given, unknown]
    # These two hold Python objects, and so are no part of the cache's key.
    inherited = [found for layer in layers if (found := layer.pop("inherit", None)) is not None]
    helpers = [found for layer in layers if (found := layer.pop("helpers", None))]
    module = _open_inheriting(layers, inherited[-1]) if inherited else open_module(combine(*layers))
    for each in helpers:
        _add_helpers(module, each)
    return module.root


def _is_preset(value: object) -> bool:
    # Importing Preset would cost every load the import of `dataclasses`.
    return hasattr(type(value), "from_pyproject")


def as_preset(preset: Any) -> Any:
    if preset is None or _is_preset(preset):
        return preset
    import importlib
    import pkgutil

    from ferrule import presets

    names = [each.name for each in pkgutil.iter_modules(presets.__path__) if not each.name.startswith("_")]
    if preset not in names:
        raise BuildError(f"there is no preset {preset!r}. {suggestion(str(preset), names)}")
    try:
        return importlib.import_module(f"{presets.__name__}.{preset}").preset()
    except ModuleNotFoundError as error:
        raise BuildError(f"the preset {preset!r} needs the Python package {error.name}. Install it.") from None


def _open_inheriting(layers: list[dict[str, Any]], inherit: Any) -> Module:
    from ferrule.extending import inherited_layer, on_top_of

    if not hasattr(inherit, "__ferrule__"):
        preset = as_preset(inherit)
        inherit = load(preset=preset, code="" if not preset.headers and preset.code is None else None)
    base = inherit.__ferrule__
    return open_module(on_top_of(combine(inherited_layer(base), *layers), base), base)


def _add_helpers(module: Module, helpers: Helpers) -> None:
    for name, methods in helpers.items():
        if not module.has_type(name):
            raise BuildError(f"helpers names no bound class with {name!r}. {suggestion(name, module.type_names())}")
        module.add_helpers(name, methods)


def open_module(options: Options, base: Module | None = None) -> Module:
    for name in options["imports"]:
        try:
            __import__(name)
        except ImportError as error:
            raise BuildError(f"the module needs the Python module {name}, which doesn't import: {error}") from None
    entry = Entry(options)
    if folder := entry.current_build():
        try:
            return _open(folder, options, base)
        except BuildError:
            pass  # another process may be replacing it
    from ferrule.cache.building import locked_build

    with locked_build(entry) as folder:
        return _open(folder, options, base)


def _open(folder: str, options: Options, base: Module | None) -> Module:
    if folder not in opened:
        try:
            opened.setdefault(folder, Module(folder, options, base, options["is_add_on"], _compile_instance))
        except ImportError as error:
            raise BuildError(f"the module was built, but doesn't load: {error}") from None
        except OSError as error:
            from ferrule.build import libcxx, libstdcxx

            explanation = (
                libstdcxx.explain_load_error(find_compiler(), str(error))
                or libcxx.explain_load_error(str(error))
                or f"{error}. Add the library that it needs to libraries, or its directory to library_dirs."
            )
            raise BuildError(f"the module was built, but doesn't load: {explanation}") from None
    return opened[folder]


def _compile_instance(module: Module, request: str) -> Any:
    from ferrule.extending import add_on

    return add_on(module, request)


def report(module: ModuleType) -> Report:
    """What a module from `load` binds, and what it skips and why."""
    from ferrule.reports import Kept, Report, Skipped

    source = getattr(module, "__ferrule__", None)
    if not isinstance(source, Module):
        raise TypeError(f"expected a module from ferrule.load, got {module!r}")
    bound, skipped, kept, callables = source.report()
    return Report(bound, tuple(Skipped(*each) for each in skipped), tuple(Kept(*each) for each in kept), callables)
