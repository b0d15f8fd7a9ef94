"""The C++ type for a Python type or value."""

from __future__ import annotations

import sys
from types import GenericAlias
from typing import Any

from . import _native
from ._native import Pointer, Ref
from .callbacks import FunctionPointer
from .codes import NUMBER_CODES

_BUILTIN = {bool: "bool", int: "int", float: "double", complex: "std::complex<double>", type(None): "void"}
_STRING = "std::basic_string<char>"
_GENERIC: dict[Any, str] = {list: "std::vector", dict: "std::map", set: "std::set", tuple: "std::tuple"}
_BY_CODE = {code: name for name, code in NUMBER_CODES.items()} | {"P": "void*"}
_NUMBERS = ("bool", "int", "long", "unsigned long", "double")  # each can stand in for those before it


def _const(pointer: Pointer) -> str:
    return " const" if _native.get_bounds(pointer)[-1] & _native.CONST else ""


class Speller:
    def __init__(self, module: Any) -> None:
        self._python_types: dict[str, str] = module.options.get("python_types", {})

    def _wrapped(self, cls: type) -> str | None:
        """The first of a preset's `python_types` that it is."""
        for cpp_name, path in self._python_types.items():
            if any(path == f"{each.__module__}:{each.__qualname__}" for each in cls.__mro__):
                return cpp_name
        return None

    def template_arguments(self, arguments: object) -> str:
        return ", ".join(map(self._template_argument, arguments if type(arguments) is tuple else (arguments,)))

    def _template_argument(self, argument: Any) -> str:
        if isinstance(argument, str):
            return argument
        if isinstance(argument, GenericAlias) and argument.__origin__ in _GENERIC:
            return f"{_GENERIC[argument.__origin__]}<{self.template_arguments(argument.__args__)}>"
        if hasattr(argument, "__cpp_name__"):
            name: str = argument.__cpp_name__
            return f"{name}({int(argument)})" if hasattr(argument, "_value_") else name
        if isinstance(argument, type) or argument is None:
            return self._named_type(argument or type(None))
        if hasattr(argument, "__index__"):
            return str(argument).lower()
        raise TypeError(f"{argument!r} can't be a template argument: give a type, an integer, or C++ as a str")

    def _named_type(self, cls: type) -> str:
        if wrapped := self._wrapped(cls):
            return wrapped
        numpy = sys.modules.get("numpy")
        if numpy and issubclass(cls, numpy.generic) and numpy.dtype(cls).char in _BY_CODE:
            return _BY_CODE[numpy.dtype(cls).char]
        if cls in (str, bytes):
            return _STRING
        if cls not in _BUILTIN:
            raise TypeError(f"{cls.__name__} has no C++ type. Give the template's arguments, as in f['int'].")
        return _BUILTIN[cls]

    def _value_type(self, value: Any) -> str:
        if hasattr(type(value), "__cpp_name__"):
            return type(value).__cpp_name__  # type: ignore[no-any-return]
        if type(value) is int:
            return "int" if -(2**31) <= value < 2**31 else "long" if value < 2**63 else "unsigned long"
        if type(value) is tuple:
            return f"std::tuple<{', '.join(map(self._value_type, value))}>"
        if type(value) in _GENERIC:
            columns = (value.keys(), value.values()) if type(value) is dict else (value,)
            return f"{_GENERIC[type(value)]}<{', '.join(map(self._common_type, columns))}>"
        if callable(value) and not self._wrapped(type(value)):
            return self._function_type(value)
        return "decltype(nullptr)" if value is None else self._named_type(type(value))

    def _function_type(self, function: Any) -> str:
        import inspect

        try:
            signature = inspect.signature(function, eval_str=True)
            types = [signature.return_annotation, *(each.annotation for each in signature.parameters.values())]
            result, *parameters = map(self._template_argument, types)
        except (TypeError, ValueError, NameError):
            raise TypeError(
                "a callable has no C++ type, unless its parameters and result are annotated. "
                "Or give the template's arguments, as in f['std::function<int(int)>']."
            ) from None
        return f"std::function<{result}({', '.join(parameters)})>"

    def _common_type(self, values: Any) -> str:
        types = set(map(self._value_type, values))
        if types and types <= set(_NUMBERS):
            return max(types, key=_NUMBERS.index)
        if len(types) != 1:
            raise TypeError("no one type fits all the elements. Give the template's arguments, as in f['int'].")
        return types.pop()

    def _parameter_types(self, value: Any) -> tuple[str, str]:
        """The likelier way to pass it, and another."""
        if wrapped := self._wrapped(type(value)):
            return wrapped, f"{wrapped}&"
        if isinstance(value, Ref):
            return f"{self._value_type(value.value)}*", f"{self._value_type(value.value)}&"
        if isinstance(value, Pointer) and hasattr(value, "__cpp_name__"):
            if isinstance(value, FunctionPointer):
                return (value.__cpp_name__,) * 2
            name = value.__cpp_name__ + _const(value)
            return f"{name}&", f"{name}*"
        if type(value) in (str, bytes):
            return f"{_STRING} const&", "char const*"
        if type(value) in (list, dict, set):
            return f"{self._value_type(value)} const&", f"{self._value_type(value)}&"
        if isinstance(value, _native.IndexedPointer):
            return (f"{_BY_CODE[value._code]}{_const(value)}*",) * 2  # type: ignore[attr-defined]
        if getattr(value, "ndim", 0) and (buffer := memoryview(value)).format in _BY_CODE:
            element = _BY_CODE[buffer.format]
            return f"{element}{' const' * buffer.readonly}*", f"std::vector<{element}> const&"
        return (self._value_type(value),) * 2

    def call_types(self, arguments: tuple[Any, ...], is_method: bool) -> tuple[str, ...]:
        """The argument lists to try, in C++."""
        try:
            pairs = list(map(self._parameter_types, arguments[is_method:]))
        except RecursionError:
            raise TypeError("a container that holds itself has no C++ type") from None
        suffix = _const(arguments[0]) if is_method else ""
        # The other way for all, and for only those that C++ may change.
        changed = [other if other.endswith("&") and "const" not in other else usual for usual, other in pairs]
        shared = [f"std::shared_ptr<{usual[:-1]}>" if other == f"{usual[:-1]}*" else usual for usual, other in pairs]
        lists = ([usual for usual, _ in pairs], changed, [other for _, other in pairs], shared)
        return tuple(dict.fromkeys(f"({', '.join(types)}){suffix}" for types in lists))
