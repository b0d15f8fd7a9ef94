"""Other ways to free an object."""

from __future__ import annotations

import ctypes
import inspect
from collections.abc import Callable
from typing import Any, Protocol, TypeVar, runtime_checkable

from . import _native
from ._native import Pointer

T = TypeVar("T")


@runtime_checkable
class Deallocator(Protocol):
    def deallocate(self) -> None:
        """Frees the memory."""


@runtime_checkable
class ReferenceCounter(Protocol):
    """A deallocator that is also this keeps the reference count of its pointer."""

    def retain(self) -> None:
        """Adds one."""

    def release(self) -> bool:
        """Takes one, and says whether none is left."""

    def count(self) -> int:
        """How many there are."""


class CustomDeallocator:
    """Runs a Python callable, once. It gets the pointer, if it takes an argument."""

    def __init__(self, function: Callable[..., object]) -> None:
        if not callable(function):
            raise TypeError(f"expected a callable, got {type(function).__name__}")
        self._function: Callable[..., object] | None = function
        self._attachment: _Attachment | None = None

    def deallocate(self) -> None:
        """Frees the pointer that it is attached to. If there is none, it just runs."""
        owner = self._attachment and self._attachment.owner()
        if owner is not None and _native.get_deallocator(owner) is self._attachment:
            _native.deallocate(owner)
        else:
            self._run(None)

    def _run(self, pointer: Pointer | None) -> None:
        function, self._function, self._attachment = self._function, None, None
        if function:
            function(*[pointer] * _takes_argument(function))


class NativeDeallocator(CustomDeallocator):
    """Runs a C function, once: a bound one, a ctypes one, a function pointer, or its address."""

    def __init__(self, function: Callable[..., object] | Pointer | int) -> None:
        address: object
        if isinstance(function, ctypes._CFuncPtr):  # type: ignore[attr-defined]
            address = ctypes.cast(function, ctypes.c_void_p).value
        else:
            address = _native.get_bounds(function)[0] if isinstance(function, Pointer) else function
        if not address:
            raise ValueError("the function is null")
        if not isinstance(address, int):
            super().__init__(lambda pointer: function(pointer))  # type: ignore[operator]
            return
        call = ctypes.PYFUNCTYPE(None, ctypes.c_void_p)(address)
        super().__init__(lambda pointer, _alive=function: call(pointer and _native.get_bounds(pointer)[0]))


def _takes_argument(function: Callable[..., object]) -> bool:
    try:
        inspect.signature(function).bind(None)
    except TypeError:
        return False
    except ValueError:  # a builtin that doesn't say
        pass
    return True


class _Attachment:
    """What the native half calls."""

    def __init__(self, owner: Any, deallocator: Deallocator) -> None:
        import weakref

        self.owner = weakref.ref(owner)
        self.deallocator = deallocator
        self.counter = deallocator if isinstance(deallocator, ReferenceCounter) else None

    def __call__(self, pointer: Pointer) -> None:
        if type(self.deallocator).deallocate is CustomDeallocator.deallocate:
            self.deallocator._run(pointer)  # type: ignore[attr-defined]
        else:
            self.deallocator.deallocate()


class _Default:
    """Stands for ferrule's own way of freeing an owner."""

    def __init__(self, owner: Any) -> None:
        self._owner = owner

    def deallocate(self) -> None:
        _native.deallocate(self._owner)

    def retain(self) -> None:
        Pointer.retain_reference(self._owner)

    def release(self) -> bool:
        return Pointer.release_reference(self._owner)

    def count(self) -> int:
        return _native.count_references(self._owner, 0)


def deallocator_of(pointer: Any) -> Deallocator | None:
    if attached := _native.get_deallocator(pointer):
        return attached.deallocator  # type: ignore[no-any-return]
    return _Default(pointer) if _native.count_references(pointer, 0) else None


def with_deallocator(self: T, deallocator: Any) -> T:
    """Makes it an owner that `deallocator` frees. A callable serves as a CustomDeallocator, and None disowns it."""
    if deallocator is None:
        _native.give_up(self)
        return self
    if not isinstance(deallocator, Deallocator):
        deallocator = CustomDeallocator(deallocator)
    if isinstance(deallocator, _Default | Pointer) or getattr(deallocator, "_attachment", None):
        raise ValueError("that deallocator already belongs to a pointer")
    attachment = _Attachment(self, deallocator)
    _native.set_deallocator(self, attachment, isinstance(deallocator, NativeDeallocator))
    if isinstance(deallocator, CustomDeallocator):
        deallocator._attachment = attachment
    return self
