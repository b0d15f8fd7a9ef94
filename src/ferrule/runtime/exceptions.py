"""C++ exceptions as Python's."""

from __future__ import annotations

from . import _native

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .modules import Lineage, Module


class CppError(RuntimeError):
    """C++ threw something that isn't a std::exception. It is in `value`, or None if Python has no form for it."""

    __module__ = "ferrule"

    def __init__(self, message: str, value: object = None) -> None:
        super().__init__(message)
        self.value = value

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (*self.args, _picklable({"value": self.value}).get("value"))


def _picklable(values: dict[str, object]) -> dict[str, object]:
    """An exception must get out of a worker process, even without some of its parts."""
    import pickle

    kept = {}
    for name, value in values.items():
        try:
            pickle.dumps(value)
        except (TypeError, AttributeError, ReferenceError, pickle.PicklingError):
            continue
        kept[name] = value
    return kept


# By name and by mangled name. Any other standard exception is a RuntimeError.
_STANDARD: list[tuple[str, bytes, type[Exception]]] = [
    ("std::bad_alloc", b"St9bad_alloc", MemoryError),
    ("std::out_of_range", b"St12out_of_range", IndexError),
    ("std::invalid_argument", b"St16invalid_argument", ValueError),
    ("std::domain_error", b"St12domain_error", ValueError),
    ("std::length_error", b"St12length_error", ValueError),
    ("std::range_error", b"St11range_error", ValueError),
    ("std::overflow_error", b"St14overflow_error", OverflowError),
    ("std::underflow_error", b"St15underflow_error", ArithmeticError),
    ("std::system_error", b"St12system_error", OSError),
    ("std::system_error", b"NSt3__112system_errorE", OSError),  # in libc++
    ("std::bad_cast", b"St8bad_cast", TypeError),
]
_BY_NAME = {name: kin for name, _, kin in _STANDARD}
_BY_MANGLED_NAME = {mangled: kin for _, mangled, kin in _STANDARD}


class ExceptionClass(type):
    """CPython won't let one object be both an exception and a Pointer, so each has a twin that is the other."""

    _native_type: Any

    def __getattr__(cls, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        member = getattr(cls._native_type, name)
        if not hasattr(member, "__objclass__") or not callable(member):
            return member

        import functools

        @functools.wraps(member)
        def method(self: object, /, *args: object, **kwargs: object) -> object:
            return member(self._native if isinstance(self, LibraryException) else self, *args, **kwargs)

        return method


class LibraryException(Exception, metaclass=ExceptionClass):
    """The base of a library's own exception classes. The members of the C++ object are its attributes."""

    _native: Any
    _native_type: Any

    def __init__(self, *args: object, **kwargs: object) -> None:
        self._adopt(type(self)._native_type(*args, **kwargs))

    @classmethod
    def _wrap(cls, native: object) -> LibraryException:
        self = cls.__new__(cls)
        self._adopt(native)
        return self

    def _adopt(self, native: object) -> None:
        self._native = native
        self.args = (_native.exception_message(native),)

    def what(self) -> str:
        return _native.exception_message(self._native) if "_native" in vars(self) else self.args[0]

    def __reduce__(self) -> tuple[Any, ...]:
        """The C++ object stays behind. The copy has its message, and the fields that pickle."""
        values = {name: value for name, value in vars(self).items() if name != "_native"}
        if "_native" in vars(self):
            cls = type(self._native)
            # A pointer's target may be long gone.
            fields = (name for name in dir(cls) if _is_field(cls, name) and not _is_nullable(getattr(cls, name)))
            values |= {name: getattr(self._native, name) for name in fields}
        return type(self)._detached, (self.args, _picklable(values), getattr(self, "errno", None))

    @classmethod
    def _detached(cls, args: tuple[object, ...], values: dict[str, object], errno: int | None) -> LibraryException:
        self = cls.__new__(cls)
        self.args = args
        vars(self).update(values)
        if isinstance(self, OSError):
            self.errno = errno
        return self

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__") or name == "_native":
            raise AttributeError(name)
        return getattr(self._native, name)

    def __setattr__(self, name: str, value: object) -> None:
        is_field = _is_field(type(self)._native_type, name) and "_native" in vars(self)
        setattr(self._native, name, value) if is_field else super().__setattr__(name, value)

    def __dir__(self) -> list[str]:
        return list({*super().__dir__(), *(name for name in dir(self._native_type) if not name.startswith("__"))})


def _is_field(cls: type, name: str) -> bool:
    return name != "args" and any(isinstance(vars(each).get(name), _native.Field) for each in cls.__mro__)


def _is_nullable(field: object) -> bool:
    return str(field.__doc__).partition("\n")[0].endswith("| None")


def kin_of(standard: tuple[str, ...]) -> type[Exception]:
    return next((_BY_NAME[name] for name in standard if name in _BY_NAME), RuntimeError)


def make_exception(native: type, bases: list[type], standard: tuple[str, ...]) -> type | None:
    if not standard:
        return None
    kin = kin_of(standard)
    parents = [base for base in bases if isinstance(base, ExceptionClass)] or [LibraryException]
    parents = [base for base in parents if not any(other is not base and issubclass(other, base) for other in parents)]
    body = {
        "_native_type": native,
        "__module__": native.__module__,
        "__qualname__": native.__qualname__,
        "__doc__": native.__doc__,
    }
    return ExceptionClass(native.__name__, (*parents, *([] if issubclass(parents[0], kin) else [kin])), body)


def translate(
    module: Module, lineage: Lineage, type_name: str | None, value: object, errno: int, keeper: object
) -> BaseException:
    """Called by the native half. A std::exception has no `type_name`, and its `value` is the message."""
    for mangled_name, address in lineage:
        if kin := _BY_MANGLED_NAME.get(mangled_name):
            return kin(errno, value) if errno and kin is OSError else kin(value)
        if (found := module.find_type(mangled_name)) is None:
            continue
        module, number = found
        kind, *fields = module.table[number]
        cls = module.get(number)
        if isinstance(cls, ExceptionClass):
            error: LibraryException = cls._wrap(_native.borrow(cls._native_type, address, keeper))
            if errno and isinstance(error, OSError):
                error.errno = errno
            return error
        if type_name is not None:
            value = (
                cls(_native.read_number(module.get(fields[4]), address))
                if kind == "Enum"
                else _native.borrow(cls, address, keeper)
            )
            break
    if type_name is None:
        return RuntimeError(value)
    detail = f": {value}" if isinstance(value, str | int | float) else ""
    return CppError(f"C++ threw {'a string' if isinstance(value, str) else type_name}{detail}", value)
