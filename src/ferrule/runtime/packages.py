"""Opens the modules in a wheel, and puts them in the place of the package's own."""

from __future__ import annotations

import os
import sys
from importlib import import_module

from . import _native
from .attributes import Nested, StaticAttribute
from .modules import Module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any

OWN_INIT = "_init"
"""The module that a project's own `__init__.py` becomes."""
HIDDEN = "_cpp_"
"""Goes before a C++ name that the project's own Python hides."""

_PLACE = ("__path__", "__file__", "__spec__", "__loader__", "__package__")
_presets: dict[str, Module] = {}


def open_package(
    name: str, folder: str, levels: list[dict[str, Any]], own_names: list[str], kept: list[str], own_folder: str | None
) -> None:
    """Each level inherits from the one before it. `own_folder` is the source, in an editable install."""
    modules: list[Module] = []
    for level in levels:
        modules.append(_open(os.path.join(folder, level["folder"]), level, modules[-1] if modules else None))
    root = modules[-1].root
    _replace(name, root)
    vars(root)["ferrule"] = sys.modules[f"{name}.ferrule"]
    for level, module in zip(levels[:-1], modules, strict=False):
        vars(root)[level["attribute"]] = module.root
        import_module(f"{name}.{level['attribute']}")
    if own_folder:
        _move_to_source(name, root, own_folder)
    init = os.path.join(own_folder, "__init__.py") if own_folder else os.path.join(root.__path__[0], f"{OWN_INIT}.py")
    if os.path.exists(init):
        from .own_init import run_in

        run_in(root, f"{name}.{OWN_INIT}", init, own_names, kept)


def _move_to_source(name: str, root: ModuleType, folder: str) -> None:
    """`importlib.resources` finds data files by the loader, and `pkgutil` by `__file__`."""
    from importlib.util import spec_from_file_location

    places = [*root.__path__, folder]
    spec = spec_from_file_location(name, os.path.join(folder, "__init__.py"), submodule_search_locations=places)
    assert spec and root.__spec__
    # In place, since other threads wait for the import by this spec.
    vars(root.__spec__).update(vars(spec))
    vars(root).update(__path__=places, __file__=spec.origin, __loader__=spec.loader)


def open_namespace(name: str) -> None:
    parent, _, attribute = name.rpartition(".")
    _replace(name, getattr(sys.modules[parent], cpp_attribute(sys.modules[parent], attribute)))


def cpp_attribute(namespace: ModuleType, name: str) -> str:
    """The one that leads to its C++ member of that name."""
    return HIDDEN + name if HIDDEN + name in vars(namespace) else name


def _replace(name: str, namespace: ModuleType) -> None:
    if "__path__" not in vars(namespace):  # or it is a preset's, which another wheel has opened
        vars(namespace).update((key, vars(sys.modules[name])[key]) for key in _PLACE)
    sys.modules[name] = namespace
    if "pdoc" in sys.modules:
        _fill(namespace)


def _fill(namespace: ModuleType) -> None:
    """pdoc reads dictionaries instead of attributes, so it would miss what is made on first use."""
    for name in namespace.__all__:
        member, variable = getattr(namespace, name), vars(type(namespace)).get(name)
        vars(namespace).setdefault(name, variable if isinstance(variable, StaticAttribute) else member)
        _fill_class(member)


def _fill_class(cls: object) -> None:
    for name, member in list(vars(cls).items()) if isinstance(cls, _native.BoundClass) else ():
        if isinstance(member, Nested):
            _native.define_member(cls, name, getattr(cls, name))  # type: ignore[arg-type]
            _fill_class(getattr(cls, name))


def _open(folder: str, level: dict[str, Any], base: Module | None) -> Module:
    """Wheels that have the same build of a preset share it, so that objects pass between them."""
    if level["library"] in _presets:
        return _presets[level["library"]]
    for name in level["imports"]:
        import_module(name)
    for package, path in level["preloads"]:
        _preload(package, path)
    try:
        module = Module(folder, level, base, False, _built_instance)
    except OSError as error:
        raise ImportError(
            f"{error}. Install that library, or a wheel that `auditwheel repair` has put it in."
        ) from None
    module.__setstate__(level["helpers"])
    if level["is_preset"]:
        _presets[level["library"]] = module
    return module


def _preload(package: str, path: str) -> None:
    from ctypes import CDLL

    # A package may have several folders: TensorFlow puts those of Keras before its own.
    places = (os.path.join(folder, path) for folder in import_module(package).__path__)
    if (library := next(filter(os.path.exists, places), None)) is None:
        raise ImportError(f"the installed {package} has no {path}. Install the version that the wheel was built for.")
    CDLL(library)


def _built_instance(module: Module, request: str) -> Any:
    usual = request.replace("std::basic_string<char>", "std::string")
    level: Module | None = module
    while level:
        if found := level.built_instance(request) or level.built_instance(usual):
            return found
        level = level.base
    raise TypeError(
        f"{usual} wasn't built into {module.name}, and a wheel has no compiler. "
        f'Add "{usual}" to instantiate in [tool.ferrule], and build the wheel again.'
    )
