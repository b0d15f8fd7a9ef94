"""The Python half of a callable: describes its overloads to the native half, and words its errors."""

from __future__ import annotations

from . import _native, signatures

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from .modules import Module

_RELEASE_FOR_CALLBACKS = 1


class NoMatch(TypeError):
    """No overload takes the arguments."""

    __module__ = "builtins"
    __qualname__ = "TypeError"

    def __reduce__(self) -> tuple[Any, ...]:
        return TypeError, self.args


class FunctionSource:
    __slots__ = ("_name", "_overloads", "_unavailable", "index", "module", "otherwise", "translate")

    def __init__(self, module: Module, name: str, overloads: tuple[Any, ...], unavailable: tuple[str, ...]) -> None:
        self.module = module
        self.index = module.index
        self._name = name
        self._overloads = overloads
        self._unavailable = unavailable
        self.otherwise: Callable[..., object] | None = None
        self.translate = module.translate

    def describe(self) -> list[tuple[Any, ...]]:
        module = self.module
        described = []
        for numbers, result, _, required, thunks, gap_thunks, kind, _, noexcept, gil, _ in self._overloads:
            parameters = [
                (name, module.get(converter), *flags)
                for _, name, converter, _, _, *flags in (module.table[each] for each in numbers)
            ]
            exact, gaps = (
                [module.thunk(by_count.get(count)) for count in range(len(numbers) + 1)]
                for by_count in (dict(thunks), dict(gap_thunks))
            )
            # Without threads there is nothing to wait for, so the GIL can stay.
            gil = 0 if gil == _RELEASE_FOR_CALLBACKS and not module.uses_threads else gil
            described.append((parameters, module.get(result), required, exact, gaps, kind, noexcept, gil))
        return described

    def most_parameters(self) -> int:
        return max(len(overload[0]) for overload in self._overloads)

    def scalar_calls(self) -> list[tuple[str, ...]]:
        return [overload[-1] for overload in self._overloads]

    def mismatch(
        self, values: tuple[object, ...], keywords: tuple[str, ...] | None, may_retry: bool
    ) -> TypeError | list[object]:
        """The error, or a list of the result if a template took the call."""
        if self.otherwise and may_retry and not keywords:
            return [self.otherwise(*values)]
        from .mismatch import explain

        return NoMatch(
            explain(self.module.table, self._name, self._overloads, self._unavailable, values, keywords or ())
        )


def define(
    module: Module, number: int | None, is_method: bool = False, otherwise: Callable[..., object] | None = None
) -> _native.Function | None:
    if number is None:
        return None
    _, name, overloads, unavailable, is_operator = module.table[number]
    doc = signatures.docstring(module.table, name, overloads, is_method)
    source = FunctionSource(module, name, overloads, unavailable)
    source.otherwise = otherwise
    return _native.define_function(name, doc, source, is_operator)


def builtin(module: Module, number: int) -> Callable[..., Any]:
    return _native.as_builtin(define(module, number), module.name)


def method(module: Module, cls: type, function: int, entry: int, static: int | None) -> object:
    descriptor = _native.as_descriptor(define(module, function, is_method=True), cls, module.index, entry)
    return descriptor if static is None else StaticOrMethod(module.get(static), descriptor)


class StaticOrMethod:
    """A name that static and instance methods share. An instance reaches both kinds, as in C++."""

    def __init__(self, static: Callable[..., Any], descriptor: Any) -> None:
        self._static = static
        self._descriptor = descriptor
        self.__doc__ = descriptor.__doc__

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self._static if instance is None else self._descriptor.__get__(instance, owner)
