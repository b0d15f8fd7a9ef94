"""`PointerScope`: releases what was made inside a block."""

from __future__ import annotations

import sys
import threading
import weakref
from contextvars import ContextVar
from typing import Self, TypeVar

from . import _native
from ._native import Pointer

T = TypeVar("T", bound=Pointer)

_entered: ContextVar[tuple[PointerScope, ...]] = ContextVar("ferrule_scopes", default=())
_open: set[PointerScope] = set()


class PointerScope:
    """Releases, newest first, the owners made inside its `with` block on this thread or asyncio task.

    Given classes, it takes only their instances, and leaves the rest to the scope around it.
    """

    def __init__(self, *classes: type[Pointer]) -> None:
        for cls in classes:
            if not (isinstance(cls, type) and issubclass(cls, Pointer)):
                raise TypeError(f"expected a bound class or a pointer type, got {cls!r}")
        self._classes = classes or (Pointer,)
        self._members: dict[int, weakref.ref[Pointer]] = {}
        self._runner: object = None

    def __enter__(self) -> Self:
        if self in _open:
            raise RuntimeError("this scope is already open")
        self._runner = _current_runner()
        _entered.set((*_entered.get(), self))
        _open.add(self)
        _native.watch_owners(_offer)
        return self

    def __exit__(self, *_: object) -> None:
        _entered.set(tuple(scope for scope in _entered.get() if scope is not self))
        _open.discard(self)
        self._runner = None
        _native.watch_owners(_offer if _open else None)
        self.close()

    def close(self) -> None:
        """Releases its members now. If some can't be released, the rest still are."""
        errors = []
        while self._members:
            try:
                if (pointer := self._members.popitem()[1]()) is not None:
                    Pointer.release_reference(pointer)
            except Exception as error:
                errors.append(error)
        if errors:
            raise errors.pop(0)

    def attach(self, pointer: T) -> T:
        """Makes this the scope that releases it."""
        if not isinstance(pointer, self._classes):
            raise TypeError(f"this scope doesn't take a {type(pointer).__name__}")
        for scope in _entered.get():
            scope.detach(pointer)
        self._add(pointer)
        return pointer

    def detach(self, pointer: T) -> T:
        """Takes it out of this scope, without freeing it."""
        self._members.pop(id(pointer), None)
        return pointer

    def _add(self, pointer: Pointer) -> None:
        members, key = self._members, id(pointer)
        members[key] = weakref.ref(pointer, lambda _: members.pop(key, None))


def _current_runner() -> object:
    # A new task inherits its creator's context, but not its scopes.
    asyncio = sys.modules.get("asyncio")
    return (asyncio and asyncio._get_running_loop() and asyncio.current_task()) or threading.current_thread()


def _offer(owner: Pointer) -> None:
    """Called by the native half for each new owner, while any scope is open."""
    for scope in reversed(_entered.get()):
        if isinstance(owner, scope._classes) and scope._runner is _current_runner():
            scope._add(owner)
            return
