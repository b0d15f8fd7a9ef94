"""Runs a project's own `__init__.py` with the root namespace as its globals, as in any package."""

from __future__ import annotations

import sys
from importlib.machinery import SourceFileLoader
from types import MemberDescriptorType, ModuleType

from .attributes import StaticAttribute, Unavailable
from .namespaces import GuardedNamespace
from .packages import HIDDEN

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def run_in(root: ModuleType, name: str, path: str, own_names: list[str], kept: list[str]) -> None:
    """`name` is the file's own as a module. Those of `own_names` that it defines join the usual `__all__`.

    `kept` are the C++ variables, and the C++ names that it is known to hide.
    """
    bound, scope = root.__all__, vars(root)
    # Its functions and classes take `__name__` for their module, and pickle wants a plain `str` there.
    scope.update(__name__=name.rpartition(".")[0], __file__=path, __all__=(usual := list(bound)))
    if isinstance(root, GuardedNamespace):
        _put_globals_first(type(root))
    _keep(root, dict.fromkeys(kept, object()))
    sys.modules[name] = _stand_in(name, root)
    code = SourceFileLoader(name, path).get_code(name)
    assert code
    exec(code, scope)
    _keep(root, dict(scope))
    if isinstance(root, GuardedNamespace):
        _settle(root)
    if scope.get("__all__") is usual and usual == bound:
        scope["__all__"] = sorted({*bound, *(each for each in own_names if each in scope)})
    else:
        vars(sys.modules[name])["__all__"] = scope.get("__all__")


def _keep(root: ModuleType, values: dict[str, object]) -> None:
    """Puts C++ members where globals with these values won't hide them."""
    module = root.__ferrule__
    *_, shown, _ = module.table[module.table[0][3]]
    for name, value in values.items():
        if number := module.table.find(shown, name):
            member = module.get(number)
            if isinstance(member, StaticAttribute):
                setattr(type(root), name, member)
            elif member is not value:
                vars(root)[HIDDEN + name] = member


class _Root(GuardedNamespace):
    """A global hides any C++ name but a variable's."""

    __slots__ = ()
    __all__: Any = None  # in place of the property, so that the global counts

    def __setattr__(self, name: str, value: object) -> None:
        if name in vars(self) and not isinstance(vars(type(self)).get(name), StaticAttribute):
            vars(self)[name] = value
        else:
            super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        if "__dir__" in vars(self):
            return list(vars(self)["__dir__"]())
        return list({*(name for name, _ in self.__ferrule__.table.items(self.__ferrule_names__[0])), *vars(self)})


def _put_globals_first(cls: type) -> None:
    cls.__bases__ = (_Root,)
    for name, member in list(vars(cls).items()):
        if isinstance(member, MemberDescriptorType):  # a slot would keep a value that its global no longer has
            delattr(cls, name)


def _settle(root: GuardedNamespace) -> None:
    cls: Any = type(root)
    for name in vars(root):
        if isinstance(vars(cls).get(name), Unavailable):  # Python has made up for it
            delattr(cls, name)
    if "__getattr__" in vars(root):
        find_bound = vars(cls).get("__getattr__", object.__getattribute__)

        def find(self: GuardedNamespace, name: str) -> Any:
            try:
                return find_bound(self, name)
            except AttributeError:
                return vars(self)["__getattr__"](name)

        cls.__getattr__ = find


def _stand_in(name: str, root: ModuleType) -> ModuleType:
    """Tools that import every file of a package would run it a second time."""

    def find(attribute: str) -> Any:
        if attribute in ("__all__", "__path__"):
            raise AttributeError(attribute)
        return getattr(root, attribute)

    module = ModuleType(name)
    vars(module)["__getattr__"] = find
    return module
