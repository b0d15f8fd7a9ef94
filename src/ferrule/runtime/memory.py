"""Native memory as bytes: arrays, casts, buffers, and C's memory functions with their bounds checked."""

from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Any, TypeVar

from . import _native
from ._native import Pointer
from .pointer import Members, type_size
from .typed import UBytePointer

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

    Memory = Pointer | ReadableBuffer

T = TypeVar("T", bound=Pointer)
_CHUNK = 1 << 16

array = _native.array


def cast(source: Memory | int | None, cls: type[T]) -> Any:
    """Sees a pointer, a buffer or an address as a `cls`, and keeps the owner of the memory alive."""
    if source is None:
        return None
    if isinstance(source, int):
        if not 0 <= source < 1 << 64:
            raise OverflowError(f"{source} isn't an address")
        return _native.borrow(cls, source, None)
    if isinstance(source, Pointer) and _is_plainly_null(source):
        return _native.borrow(cls, 0, None)
    return _native.cast(source, cls)


def _is_plainly_null(pointer: Pointer) -> bool:
    address, *_, flags = _native.get_bounds(pointer)
    return not address and not flags & _native.CLOSED


def _bytes_of(memory: Memory, size: int | None = None, writable: bool = False) -> memoryview:
    """From the position to the limit, or the first `size` bytes of that. An unknown size is taken on trust."""
    view: Any = _native.cast(memory, UBytePointer)
    is_trivial = not isinstance(memory, Pointer) or _native.describe_class(type(memory))[1]
    if writable and not is_trivial:
        raise TypeError(f"a {type(memory).__name__} isn't trivially copyable, so its bytes can't be written")
    if size is not None and operator.index(size) < 0:
        raise ValueError(f"a size can't be negative: {size}")
    if view.limit is None:
        is_object = type(memory) is not Pointer and not isinstance(memory, _native.IndexedPointer)
        if size is None and not is_object:
            raise ValueError(f"the size of this {type(memory).__name__} is unknown: set its capacity")
        view.capacity = type_size(type(memory)) if size is None else size
    if size is not None and size > view.limit:
        raise IndexError(f"{size} bytes don't fit in the {view.limit} of this {type(memory).__name__}")
    data = memoryview(view)[:size]
    if writable and data.readonly:
        raise TypeError(f"this {type(memory).__name__} is read-only")
    return data if is_trivial else data.toreadonly()


def as_byte_buffer(self: Pointer) -> memoryview:
    """The bytes from the position to the limit, with no copy."""
    return _bytes_of(self)


def as_buffer(self: Pointer) -> Any:
    """The elements from the position to the limit, with no copy: a memoryview, or for structs a NumPy array."""
    data = _bytes_of(self)
    if isinstance(self, _native.IndexedPointer):
        return memoryview(_native.cast(self, type(self)))
    if type(self) is Pointer:
        return data
    from .structs import as_structured

    return as_structured(type(self), data)


def get_direct_buffer_address(buffer: ReadableBuffer) -> int:
    """Where a buffer's memory starts."""
    return _native.get_bounds(_native.cast(buffer, Pointer))[0]


def put(self: T, source: Memory) -> T:
    """Copies the bytes of a pointer or a buffer to the position."""
    memmove(self, source, len(_bytes_of(source)))
    return self


def fill(self: T, value: int) -> T:
    """Sets every byte from the position to the limit."""
    memset(self, value, len(_bytes_of(self)))
    return self


def zero(self: T) -> T:
    """Clears every byte from the position to the limit."""
    return fill(self, 0)


def memmove(target: Any, source: Memory, size: int) -> Any:
    """Copies `size` bytes. The two may overlap."""
    if isinstance(source, Pointer) and not _native.describe_class(type(source))[1]:
        raise TypeError(f"a {type(source).__name__} isn't trivially copyable, so its bytes can't be copied")
    _bytes_of(target, size, writable=True)[:] = _bytes_of(source, size)
    if isinstance(target, Pointer) and isinstance(source, Pointer) and _native.describe_class(type(source))[2]:
        _native.keep_contents(target, source)
    return target


memcpy = memmove


def memset(target: Any, value: int, size: int) -> Any:
    """Sets `size` bytes."""
    _native.fill_buffer(_bytes_of(target, size, writable=True), _as_byte(value))
    return target


def _as_byte(value: int) -> int:
    if not -128 <= operator.index(value) <= 255:
        raise OverflowError(f"{value} doesn't fit in a byte")
    return int(value) & 0xFF


def memcmp(first: Memory, second: Memory, size: int) -> int:
    """Compares `size` bytes, and gives -1, 0 or 1."""
    left, right = _bytes_of(first, size), _bytes_of(second, size)
    for start in range(0, size, _CHUNK):
        a, b = bytes(left[start : start + _CHUNK]), bytes(right[start : start + _CHUNK])
        if a != b:
            return -1 if a < b else 1
    return 0


def memchr(memory: Memory, value: int, size: int) -> Pointer | None:
    """A view at the first byte with that value among `size`, or None."""
    data = _bytes_of(memory, size)
    for start in range(0, size, _CHUNK):
        if (found := bytes(data[start : start + _CHUNK]).find(_as_byte(value))) >= 0:
            return _native.cast(memory, Pointer).get_pointer(start + found)
    return None


def malloc(size: int) -> Pointer:
    """A block of `size` zeroed bytes. It is freed like any other owner, or by `free`."""
    return _native.new_block(size)


def calloc(count: int, size: int) -> Pointer:
    """The same as `malloc(count * size)`."""
    if min(count, size) < 0:
        raise ValueError(f"a size can't be negative: {min(count, size)}")
    return malloc(operator.index(count) * operator.index(size))


def _block_of(pointer: Pointer) -> Pointer:
    block = _native.find_block(pointer)
    if block is None:
        raise ValueError(f"this {type(pointer).__name__} isn't the start of a block from Pointer.malloc")
    return block


def realloc(pointer: Pointer | None, size: int) -> Pointer:
    """Gives a new block with the old one's contents, and frees the old one."""
    if pointer is None or _is_plainly_null(pointer):
        return malloc(size)
    _native.require_live(pointer)
    old, new = _block_of(pointer), malloc(size)
    start, _, _, capacity, behind, _ = _native.get_bounds(old)
    assert capacity is not None
    memmove(new, _native.borrow(Pointer, start - behind, None), min(size, capacity + behind))
    _native.keep_contents(new, old)
    free(pointer)
    return new


def free(pointer: Pointer | None) -> None:
    """Frees a block from `malloc`, and makes the pointer null."""
    if pointer is not None and not Members.is_null(pointer):
        _native.deallocate(_block_of(pointer))
