"""Fields, variables, and the names that were skipped."""

from __future__ import annotations

from . import _native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, NoReturn

    from .modules import Module

    Accessor = Callable[..., Any]


def _accessors(
    module: Module, writable: bool, shape: tuple[int, ...], getter: int, setter: int | None
) -> tuple[Accessor, Accessor | None]:
    get, set_ = module.get(getter), None if setter is None else module.get(setter)
    if writable and not set_:

        def set_(*arguments: object) -> None:
            get(*arguments[:-1])[:] = arguments[-1]

    elif set_ and _result_of(module, getter)[0] == "opened":
        set_ = _overwriting(get, set_)
    if not shape:
        return get, set_
    from .arrays import array_accessors

    return array_accessors(shape, get, set_)


def _result_of(module: Module, getter: int) -> Any:
    """The kind of its converter, and the arguments."""
    (overload,) = module.table[getter][2]
    return module.table[overload[1]][1:]


def _overwriting(get: Accessor, set_: Accessor) -> Accessor:
    from .elements import overwrite

    return lambda *arguments: overwrite(get(*arguments[:-1]), set_, *arguments)


def make_field(
    module: Module,
    cls: type,
    name: str,
    annotation: str,
    doc: str,
    _: bool,
    writable: bool,
    shape: tuple[int, ...],
    getter: int,
    setter: int | None,
    number: int | None,
    place: tuple[int, str | int | None, tuple[int, ...]] | None,
) -> object:
    offset = module.fact(place[0]) if place else 0
    common = (cls, name, annotation, _documented(name, annotation, shape, doc), place and (offset, module, *place[1:]))
    if number is not None:
        return _native.define_field(*common, module.get(number), offset, None, writable or None)
    kind, arguments = _result_of(module, getter)
    is_view = place and not shape and kind == "pointer" and arguments[2:] == (True, 1) and type(place[1]) is not str
    return _native.define_field(*common, 0, offset, *_accessors(module, writable, shape, getter, setter), is_view)


def _documented(name: str, annotation: str, shape: tuple[int, ...], doc: str) -> str:
    return f"{name}: {annotation}{''.join(f'[{length}]' for length in shape)}\n\n{doc}".strip()


class StaticAttribute:
    """A global or a static member."""

    _ferrule_static = True  # the metaclass sends assignments here, instead of replacing this

    def __init__(
        self,
        module: Module,
        name: str,
        annotation: str,
        doc: str,
        _static: bool,
        writable: bool,
        shape: tuple[int, ...],
        getter: int,
        setter: int | None,
        *_: object,
    ) -> None:
        self._name = name
        self._get, self._set = _accessors(module, writable, shape, getter, setter)
        self.__doc__ = _documented(name, annotation, shape, doc)

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self._get()

    def __set__(self, instance: object, value: object) -> None:
        if self._set is None:
            raise AttributeError(f"{self._name} is read-only")
        self._set(value)

    def __delete__(self, instance: object) -> None:
        raise AttributeError(f"{self._name} can't be deleted")


class Unavailable:
    """Stands for a skipped name, and gives the reason."""

    def __init__(self, message: str) -> None:
        self.__doc__ = message

    def __get__(self, instance: object, owner: object = None) -> NoReturn:
        raise AttributeError(self.__doc__)

    __set__ = __get__


class Nested:
    """A member of a class that is made on first use, since it may need the class itself."""

    def __init__(self, module: Module, number: int) -> None:
        self._module = module
        self._number = number

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self._module.get(self._number)
