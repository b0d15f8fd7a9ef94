"""Namespaces as modules."""

from __future__ import annotations

import sys

from . import _native
from .attributes import StaticAttribute, Unavailable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import ModuleType
    from typing import Any

    from .modules import Module
else:
    ModuleType = type(sys)

# Up to here each name gets a descriptor. Past it, a `__getattr__` hook keeps import quick, but slows each lookup.
_MOST_DESCRIPTORS = 5000
# On a module subclass the interpreter specialises a slot's lookup, but not a dict's. The first members used get one.
_SLOTS = tuple(f"__ferrule_slot{i}__" for i in range(32))


def make_namespace(
    module: Module,
    number: int,
    qualified_name: str,
    doc: str,
    is_plain: bool,
    count: int,
    shown: tuple[int, ...],
    hidden: tuple[int, ...],
) -> ModuleType:
    name = name_for(module, qualified_name, f"{module.name}.{qualified_name}" if qualified_name else module.name)
    if is_plain:
        # Registered before it is filled, since an alias inside can lead back to it.
        namespace = module.made[number] = ModuleType(name, doc)
        members = {key: module.get(member) for key, member in module.table.items(shown)}
        vars(namespace).update(
            members, __all__=sorted(members), __ferrule__=module, __reduce_ex__=_Reducer(module, qualified_name)
        )
        return namespace

    body: dict[str, Any] = {"__ferrule__": module, "__ferrule_names__": (shown, hidden), "__slots__": _SLOTS}
    body["__reduce_ex__"] = _Reducer(module, qualified_name)
    if count <= _MOST_DESCRIPTORS:
        body.update((key, _Pending(key)) for key, _ in module.table.items(shown + hidden))
    else:
        body["__getattr__"] = _find
    cls: type[ModuleType] = type(name, (GuardedNamespace,), body)
    return cls(name, doc)


class GuardedNamespace(ModuleType):
    """Makes its members on first use, passes assignments on to C++ variables, and explains skipped names."""

    __slots__ = ()
    if TYPE_CHECKING:  # or they would pass for the namespace's own annotations
        __ferrule__: Module
        __ferrule_names__: tuple[tuple[int, ...], tuple[int, ...]]
    # The interpreter specialises only the generic lookup, which a module's own is not.
    __getattribute__ = object.__getattribute__

    def __setattr__(self, name: str, value: object) -> None:
        _install(self, name)
        super().__setattr__(name, value)

    @property
    def __all__(self) -> list[str]:
        bound = (name for name, _ in self.__ferrule__.table.items(self.__ferrule_names__[0]))
        return vars(self).get("__all__") or sorted(bound)

    def __instancecheck__(self, value: object) -> bool:
        """For the methods of a class that crosses as one of Python's."""
        if not hasattr(self, "python_type"):
            raise TypeError(f"{self.__name__} is a namespace, and not a class")
        return isinstance(value, self.python_type)

    def __dir__(self) -> list[str]:
        return list({*self.__all__, *vars(self)})


class _Pending:
    __slots__ = ("_name",)

    def __init__(self, name: str) -> None:
        self._name = name

    def __get__(self, namespace: GuardedNamespace | None, _: type | None = None) -> Any:
        return self if namespace is None else _find(namespace, self._name)


def _find(namespace: GuardedNamespace, name: str) -> Any:
    if not _install(namespace, name):
        raise AttributeError(f"module {namespace.__name__!r} has no attribute {name!r}", name=name, obj=namespace)
    return object.__getattribute__(namespace, name)


def _install(namespace: GuardedNamespace, name: str) -> bool:
    module, cls = namespace.__ferrule__, type(namespace)
    shown, hidden = namespace.__ferrule_names__
    number = module.table.find(shown, name) or module.table.find(hidden, name)
    if number is None:
        return False
    with module.lock:
        member = module.get(number)
        if isinstance(member, StaticAttribute | Unavailable):
            if vars(cls).get(name) is not member:
                setattr(cls, name, member)
        elif module.table[number][0] == "Function" and sys.version_info < (3, 12):
            if type(vars(cls).get(name)) is not _native.NamespaceFunction:
                setattr(cls, name, _native.as_namespace_member(member))
        elif name not in vars(namespace):
            vars(namespace)[name] = member
            if free := next((slot for slot in _SLOTS if slot in vars(cls)), None):
                vars(cls)[free].__set__(namespace, member)
                setattr(cls, name, vars(cls)[free])
                delattr(cls, free)
            elif name in vars(cls):
                delattr(cls, name)
    return True


class Directory(ModuleType):
    """The `__module__` of classes that no import leads to, where cloudpickle finds each by its qualified name.

    The module's own name won't do, since it may be another's, like `zlib`.
    """

    def __init__(self, name: str, module: Module, prefix: str = "") -> None:
        super().__init__(name)
        self.__ferrule__, self.__prefix = module, prefix

    def __getattr__(self, name: str) -> Any:
        path = self.__prefix + name
        classes = {each.__qualname__: each for each in list(self.__ferrule__.family.values())}
        if path in classes:
            return classes[path]
        if not any(each.startswith(f"{path}.") for each in classes):
            raise AttributeError(name)
        return Directory(self.__name__, self.__ferrule__, f"{path}.")


def add_directory(module: Module) -> str:
    name = first = f"ferrule.loaded.{module.name}"
    number = 1
    while sys.modules.setdefault(name, directory := Directory(name, module)) is not directory:
        number += 1
        name = f"{first}_{number}"
    return name


class NamespaceName(str):
    """cloudpickle saves a module as its name. This one opens the module on arrival, and becomes a name for it."""

    module: Module
    path: str

    def __reduce__(self) -> tuple[Any, ...]:
        return self.module.publish, (self.path,)


def name_for(module: Module, path: str, text: str) -> NamespaceName:
    name = NamespaceName(text)
    name.module, name.path = module, path
    return name


class _Reducer:
    """A namespace's `__reduce_ex__`. It can itself be pickled, for when cloudpickle copies a plain one."""

    def __init__(self, module: Module, path: str) -> None:
        self._module, self._path = module, path

    def __call__(self, _protocol: int) -> tuple[Any, ...]:
        from .pickling import by_path

        return by_path(self._module, self._path)
