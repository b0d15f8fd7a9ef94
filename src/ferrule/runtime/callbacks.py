"""`FunctionPointer`, and Python subclasses that override virtual methods."""

from __future__ import annotations

from . import _native
from ._native import Pointer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from .modules import Module

_wrappers: dict[type, type] = {}


def _new(cls: Any, *args: object, **kwargs: object) -> Any:
    """A bound class has nowhere to keep a callable, so wrapping one makes an instance of a subclass."""
    if not cls.__dictoffset__:
        cls = _wrappers.setdefault(cls, type(cls.__name__, (cls,), {"__module__": cls.__module__, "_wraps": True}))
    return Pointer.__new__(cls)


def initialise(self: Any, function: Callable[..., Any] | None = None) -> None:
    if callable(function):
        self.call = function
    elif function is not None or not any("call" in vars(cls) for cls in type(self).__mro__ if cls.__dictoffset__):
        raise TypeError(
            f"{type(self).__name__} takes a callable, or needs a subclass that defines `call`. See also ferrule.cast."
        )


def _call(self: Any, *args: object, **kwargs: object) -> Any:
    return self.call(*args, **kwargs)


FunctionPointer: Any = _native.define_class(
    (
        "FunctionPointer",
        (Pointer,),
        {
            "__module__": "ferrule",
            "__doc__": "The base of every function type. Wrap a callable, or subclass one and define `call`.",
            "__slots__": (),
            "__new__": _new,
            "__init__": initialise,
            "__call__": _call,
        },
    ),
    None,
)


def subclass_initialiser(
    module: Module,
    cls: type,
    plain: _native.Function | None,
    refuse: Callable[..., None],
    constructor: int | None,
    methods: tuple[tuple[str, bool], ...],
    refused: tuple[tuple[str, str], ...],
    reason: str,
) -> Callable[[Pointer, tuple[object, ...], dict[str, object]], None]:
    def initialise(self: Pointer, args: tuple[object, ...], kwargs: dict[str, object]) -> None:
        actual = type(self)
        if actual is cls:
            _native.construct(plain, self, args, kwargs) if plain else refuse(self)
            return
        # A Python class counts only if it comes before the bound one.
        own = {name for each in actual.__mro__[: actual.__mro__.index(cls)] for name in vars(each)}
        problems = [
            (name, why) for name, why in (*refused, *((name, reason) for name, _ in methods if reason)) if name in own
        ]
        if problems:
            raise TypeError(f"{actual.__name__} can't override {problems[0][0]}, because {problems[0][1]}")
        if missing := sorted({name for name, is_pure in methods if is_pure and name not in own}):
            raise TypeError(f"{actual.__name__} must define the pure virtual method(s) {', '.join(missing)}")
        if constructor is not None:
            _native.construct(module.get(constructor).__self__, self, args, kwargs)
            _native.set_overridden(self, bytes(name in own for name, _ in methods))
        elif plain:
            _native.construct(plain, self, args, kwargs)
        else:
            raise TypeError(f"{cls.__name__} can't be subclassed in Python, because {reason}")

    return initialise
