"""Templates: subscripted with their arguments, or called so that those are deduced."""

from __future__ import annotations

from . import _native
from .functions import NoMatch

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from .modules import Module


class ClassTemplate:
    def __init__(self, module: Module, cpp_name: str, doc: str) -> None:
        self._module = module
        self.__cpp_name__ = cpp_name
        self.__doc__ = doc

    def __getitem__(self, arguments: object) -> Any:
        from .spelling import Speller

        return self._module.instance(f"{self.__cpp_name__}<{Speller(self._module).template_arguments(arguments)}>")

    def __call__(self, *args: object, **kwargs: object) -> None:
        raise TypeError(
            f"{self.__cpp_name__} is a template: give its arguments first, "
            f"as in {self.__cpp_name__.rpartition(':')[2]}[int](...)"
        )

    def __repr__(self) -> str:
        return f"<class template {self.__cpp_name__}>"


class FunctionTemplate:
    """`plain` has the overloads of the same name that aren't templates.

    They go first, unless they need a conversion, which `ranked` is there to tell.
    """

    def __init__(
        self,
        module: Module,
        cpp_name: str,
        doc: str,
        plain: Callable[..., Any] | None,
        is_method: bool,
        name: str,
        ranked: _native.Function | None = None,
    ) -> None:
        self._module = module
        self._cpp_name = cpp_name
        self._plain = plain
        self._ranked = ranked
        self._is_method = is_method
        self._by_arguments: dict[object, FunctionTemplate] = {}
        self._by_types: dict[object, Callable[..., Any] | str] = {}
        self.__name__ = name
        self.__doc__ = doc

    def __getitem__(self, arguments: object) -> FunctionTemplate:
        from .spelling import Speller

        spelled = Speller(self._module).template_arguments(arguments)
        if spelled not in self._by_arguments:
            name = f"{self._cpp_name}<{spelled}>"
            try:
                whole = self._module.instance(name)
            except TypeError:  # the name is overloaded, or the call has to supply the rest
                whole = None
            self._by_arguments[spelled] = FunctionTemplate(
                self._module, name, self.__doc__ or "", whole, self._is_method, self.__name__
            )
        return self._by_arguments[spelled]

    def __call__(self, *args: Any, **kwargs: object) -> Any:
        if not kwargs and _native.converts(self._ranked, args):
            try:
                exact = self._deduce(args)
            except TypeError:
                pass
            else:
                return self._result(exact, args)
        if self._plain:
            try:
                result = self._plain(*args, **kwargs)
                if result is not NotImplemented:
                    return result
            except NoMatch:
                # With all its arguments given, a template converts no more freely than a function does.
                if kwargs or (
                    self._cpp_name.endswith(">") and _native.source_of(self._plain).most_parameters() >= len(args)
                ):
                    raise
        if kwargs:
            raise TypeError(
                f"{self.__name__}() takes keywords only once its template arguments are given, "
                f"as in {self.__name__}[int](...)"
            )
        try:
            function = self._deduce(args)
        except TypeError:
            if self.__name__ in _COMPARISONS:
                return NotImplemented
            raise
        return self._result(function, args)

    def _result(self, function: Callable[..., Any], args: tuple[Any, ...]) -> Any:
        result = function(*args)
        return args[0] if self.__name__ in _GIVING_SELF else result

    def _deduce(self, args: tuple[Any, ...]) -> Callable[..., Any]:
        from .spelling import Speller

        choices = Speller(self._module).call_types(args, self._is_method)
        if choices not in self._by_types:
            self._by_types[choices] = self._instantiate(choices)
        if isinstance(found := self._by_types[choices], str):
            raise TypeError(found)
        return found

    def _instantiate(self, choices: tuple[str, ...]) -> Any:
        """The function, or why there is none."""
        errors = []
        for types in choices:
            try:
                return self._module.instance(self._cpp_name + types)
            except TypeError as error:
                errors.append(str(error))
        return errors[0]

    def __get__(self, instance: object, owner: type | None = None) -> Any:
        return self if instance is None or not self._is_method else BoundTemplate(self, instance)

    def __repr__(self) -> str:
        return f"<function template {self._cpp_name}>"


_COMPARISONS = ("__eq__", "__ne__")
_GIVING_SELF = (
    "assign",
    *(f"__i{name}__" for name in ("add", "sub", "mul", "truediv", "mod", "and", "or", "xor", "lshift", "rshift")),
)


class BoundTemplate:
    def __init__(self, template: FunctionTemplate, instance: object) -> None:
        self._template = template
        self._instance = instance
        self.__doc__ = template.__doc__

    def __getitem__(self, arguments: object) -> BoundTemplate:
        return BoundTemplate(self._template[arguments], self._instance)

    def __call__(self, *args: object, **kwargs: object) -> Any:
        return self._template(self._instance, *args, **kwargs)


class Standard:
    """`std`: the standard library isn't bound, but any of its strings and containers can be made."""

    _TEMPLATES = ("vector", "deque", "list", "array", "map", "unordered_map", "set", "unordered_set", "function")

    def __init__(self, module: Module) -> None:
        self._module = module

    def __getattr__(self, name: str) -> Any:
        if name == "string":
            return self._module.instance("std::basic_string<char>")
        if name not in self._TEMPLATES:
            raise AttributeError(f"std has only {', '.join(dir(self))}, and not {name!r}")
        return ClassTemplate(self._module, f"std::{name}", f"A native std::{name}.")

    def __dir__(self) -> list[str]:
        return ["string", *self._TEMPLATES]
