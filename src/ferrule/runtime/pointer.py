"""The half of `Pointer` that isn't on a hot path. Its members are moved onto the native class."""

from __future__ import annotations

from . import _native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, Self


class BoundsError(IndexError, ValueError):
    """A position, limit or capacity would break `0 <= position <= limit <= capacity`."""


class _Imported:
    """A member that lives in a module which a plain import has no need for."""

    def __init__(self, module: str) -> None:
        self._module = f"{__package__}.{module}"

    def __set_name__(self, _: type, name: str) -> None:
        self._name = name

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return getattr(__import__(self._module, fromlist=[self._name]), self._name)


class _ImportedFunction(_Imported, staticmethod):  # type: ignore[type-arg]
    """Tools that inspect a class know a static method by its type."""


class _ImportedMethod(_Imported):
    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return super().__get__(instance).__get__(instance, owner)


def _bound(name: str, place: int, doc: str) -> property:
    def set_bound(self: Any, value: int) -> None:
        _rebound(self, **{name: range(value).stop})  # `range` insists on an integer

    return property(lambda self: _native.get_bounds(self)[place], set_bound, doc=doc)


def _rebound(self: Any, *, offset: int = 0, **changes: int) -> None:
    _native.require_live(self)
    base, position, limit, capacity, behind, _ = _native.get_bounds(self)
    size = type_size(type(self))
    if "capacity" in changes:
        if capacity not in (None, changes["capacity"]):
            raise BoundsError(f"the capacity is known to be {capacity}: lower the limit, or take a view")
        capacity = changes["capacity"]
        limit = capacity if limit is None else limit
    position, limit = changes.get("position", position), changes.get("limit", limit)
    limit, capacity = (None if each is None else each - offset for each in (limit, capacity))
    order = [each for each in (0, position, limit, capacity, (1 << 62) // size) if each is not None]
    if order != sorted(order) or (capacity is not None and offset < -behind):
        raise BoundsError(
            f"0 <= position <= limit <= capacity must hold inside the memory: {position}, {limit}, {capacity}"
        )
    limit, capacity = (-1 if each is None else each for each in (limit, capacity))
    _native.set_bounds(self, base + offset * size, position, limit, capacity, max(behind + offset, 0))


def type_size(cls: type) -> int:
    size, _, _ = _native.describe_class(cls)
    if not size:
        raise TypeError(f"{cls.__name__} is an incomplete type, so it has no size")
    return size


class Members:
    """A bound class may hide any of these names, so they never call each other through `self`."""

    address = property(
        lambda self: _native.get_bounds(self)[0], doc="Where element 0 is, or 0 if it is null or closed."
    )
    position = _bound("position", 1, "The element that C++ receives.")
    limit = _bound("limit", 2, "The end of the elements in use, or None if that is unknown.")
    capacity = _bound("capacity", 3, "How many elements there are, or None. Setting it declares an unknown size.")

    def offset_address(self, i: int) -> Self:
        """Moves the address by `i` elements, in place."""
        _rebound(self, offset=range(i).stop)
        return self

    def is_null(self) -> bool:
        """Whether it is null or closed."""
        return not _native.get_bounds(self)[0]

    def set_null(self) -> None:
        """Makes it null. What it owns is still freed in the end."""
        _native.set_bounds(self, 0, 0, 0, 0, 0)

    @classmethod
    def sizeof(cls) -> int:
        """The size of one element, in bytes."""
        return type_size(cls)

    @classmethod
    def offsetof(cls, field: str) -> int:
        """Where a field starts, in bytes."""
        from .structs import offset_of

        return offset_of(cls, field)

    @property
    def reference_count(self) -> int:
        """It starts at 1 for an owner, and is 0 for a view or a closed object."""
        counter = _counter_of(self)
        return counter.count() if counter else _native.count_references(self, 0)

    def retain_reference(self) -> Self:
        """Adds one to an owner's count, so that it survives one more `close`."""
        _native.require_live(self)
        counter = _counter_of(self)
        counter.retain() if counter else _native.count_references(self, 1)
        return self

    def release_reference(self) -> bool:
        """Takes one from the count, and closes it at 0. Says whether that freed it."""
        counter, count = _counter_of(self), _native.count_references(self, 0)
        if counter and count and not counter.release():
            return False
        if not counter and count > 1:
            _native.count_references(self, -1)
            return False
        _native.deallocate(self)
        return count > 0

    def close(self) -> None:
        """The same as `release_reference`. Closing a view never frees its owner."""
        Members.release_reference(self)

    def deallocate(self, free: bool = True) -> None:
        """Frees it now, whatever its count. With False, gives up ownership without freeing."""
        _native.deallocate(self) if free else _native.give_up(self)

    @property
    def deallocator(self) -> Any:
        """What frees it, or None if it owns nothing."""
        from .deallocators import deallocator_of

        return deallocator_of(self)

    @deallocator.setter
    def deallocator(self, deallocator: object) -> None:
        Members.with_deallocator(self, deallocator)

    def __enter__(self) -> Self:
        _native.require_live(self)
        return self

    def __exit__(self, *_: object) -> None:
        Members.release_reference(self)

    def __repr__(self) -> str:
        address, position, limit, capacity, _, flags = _native.get_bounds(self)
        name = f"{'const ' if flags & _native.CONST else ''}{type(self).__qualname__}"
        state = "closed" if flags & _native.CLOSED else "owned" if flags & _native.OWNS else "borrowed"
        return f"<{name} address={address:#x} position={position} limit={limit} capacity={capacity} {state}>"

    def __reduce__(self: Any) -> tuple[Any, ...]:
        from .pickling import reduce_instance

        return reduce_instance(self)

    def __setstate__(self: Any, state: Any) -> None:
        from .pickling import restore_instance

        restore_instance(self, state)

    with_deallocator = _ImportedMethod("deallocators")
    Deallocator, ReferenceCounter = _Imported("deallocators"), _Imported("deallocators")
    CustomDeallocator, NativeDeallocator = _Imported("deallocators"), _Imported("deallocators")

    as_buffer, as_byte_buffer, put, fill, zero = (_ImportedMethod("memory") for _ in range(5))
    malloc, calloc, realloc, free, get_direct_buffer_address = (_ImportedFunction("memory") for _ in range(5))
    memcpy, memmove, memset, memcmp, memchr = (_ImportedFunction("memory") for _ in range(5))

    total_bytes, total_count, max_bytes, max_physical_bytes = (_ImportedFunction("limits") for _ in range(4))
    physical_bytes, physical_bytes_inaccurate, deallocate_references = (_ImportedFunction("limits") for _ in range(3))
    total_physical_bytes, available_physical_bytes = _ImportedFunction("limits"), _ImportedFunction("limits")
    format_bytes, parse_bytes = _ImportedFunction("sizes"), _ImportedFunction("sizes")


def _counter_of(pointer: Any) -> Any:
    """A deallocator that counts references does the counting for its pointer."""
    attached = _native.get_deallocator(pointer)
    return attached and attached.counter


def add_members(cls: type, members: type) -> None:
    for name, member in vars(members).items():
        if name not in ("__module__", "__doc__", "__dict__", "__weakref__", "__qualname__", "__firstlineno__"):
            _native.define_member(cls, name, member)


add_members(_native.Pointer, Members)
