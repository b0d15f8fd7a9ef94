"""C++ enumerations as `enum` classes that hold any value, listed or not."""

from __future__ import annotations

import enum
import operator

from .modules import pickle_by_reference

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from .modules import Module


def _unlisted(cls: Any, value: object) -> Any:
    """Not remembered, so that a stream of different values uses no memory."""
    if not hasattr(value, "__index__"):
        return None
    number = operator.index(value)
    lowest, highest = cls.__range__
    if not lowest <= number <= highest:
        raise OverflowError(f"{number} is out of range for {cls.__name__}: it must be from {lowest} to {highest}")
    member = int.__new__(cls, number) if issubclass(cls, int) else object.__new__(cls)
    member._name_, member._value_ = None, number
    return member


def _represent(self: Any) -> str:
    name = type(self).__name__
    return f"<{name}: {self._value_}>" if self._name_ is None else f"<{name}.{self._name_}: {self._value_}>"


def _comparing(compare: Callable[[int, int], bool]) -> Callable[[Any, Any], Any]:
    return lambda self, other: compare(self._value_, other._value_) if type(other) is type(self) else NotImplemented


def _reduce(self: Any, proto: object) -> tuple[Any, ...]:
    """By name, since a rebuild may renumber the members."""
    if self._name_ is None:
        return type(self), (self._value_,)
    return operator.methodcaller("_unpickle", self._name_), (type(self),)


class _BoundEnum(enum.EnumType):
    """A type of their own lets these classes pickle in their own way."""

    def _unpickle(cls: Any, name: str) -> Any:
        if name not in cls.__members__:
            from pickle import UnpicklingError

            raise UnpicklingError(f"{cls.__qualname__} no longer has the member {name} that was pickled")
        return cls.__members__[name]


class UnscopedEnum(enum.IntEnum, metaclass=_BoundEnum):
    _missing_ = classmethod(_unlisted)
    __repr__ = _represent
    __reduce_ex__ = _reduce


class ScopedEnum(enum.Enum, metaclass=_BoundEnum):
    _missing_ = classmethod(_unlisted)
    __repr__ = _represent
    __reduce_ex__ = _reduce
    __eq__ = _comparing(operator.eq)
    __lt__ = _comparing(operator.lt)
    __le__ = _comparing(operator.le)
    __gt__ = _comparing(operator.gt)
    __ge__ = _comparing(operator.ge)

    def __int__(self: Any) -> int:
        return int(self._value_)

    def __bool__(self) -> bool:
        return bool(self._value_)

    def __hash__(self) -> int:
        return hash(self._value_)

    def __str__(self) -> str:
        return f"{type(self).__name__}({self._value_})" if self._name_ is None else super().__str__()


def make_enum(
    module: Module,
    qualified_name: str,
    cpp_name: str,
    doc: str,
    scoped: bool,
    underlying: int,
    members: tuple[tuple[str, int], ...],
    operators: tuple[int, ...],
) -> type:
    base: Any = ScopedEnum if scoped else UnscopedEnum
    name = qualified_name.rpartition(".")[2]
    cls: Any = base(name, list(members), module=module.home_of(qualified_name), qualname=qualified_name)
    cls.__doc__ = doc
    cls.__cpp_name__ = cpp_name
    _, signed, bits, _ = module.table[underlying][2]
    cls.__range__ = (-(1 << bits - 1), (1 << bits - 1) - 1) if signed else (0, (1 << bits) - 1)
    if not members:
        # `enum` takes a call to a class with no members as a request to define a new class.
        cls.__class__ = _Memberless
    for number in operators:
        special = module.table[number][1]
        setattr(cls, special, _as_method(module.get(number), getattr(base, special, None)))
    return cls  # type: ignore[no-any-return]


class _Memberless(_BoundEnum):
    def __call__(cls, value: object) -> Any:  # type: ignore[override]
        member = value if type(value) is cls else _unlisted(cls, value)
        if member is None:
            raise ValueError(f"{value!r} is not a valid {cls.__name__}")
        return member


pickle_by_reference(_BoundEnum, _Memberless)


def _as_method(function: Callable[..., Any], inherited: Callable[..., Any] | None) -> Callable[..., Any]:
    def special(*operands: object) -> Any:
        result = function(*operands)
        return inherited(*operands) if result is NotImplemented and inherited else result

    special.__doc__ = function.__doc__
    return special
