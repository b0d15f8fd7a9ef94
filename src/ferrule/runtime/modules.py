"""One opened module: makes each record of its table into a Python object, on first use."""

from __future__ import annotations

import builtins
import os
import sys
from _thread import RLock

from . import _native, attributes, classes, exceptions, functions, namespaces, templates
from .table import LIBRARY_FILE, TABLE_FILE, Table, index_name, squeezed, type_names

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Mapping
    from types import ModuleType
    from typing import Any

    Lineage = list[tuple[bytes, int]]
    """The mangled name and the address of an object and of each of its bases, derived first."""


class Module:
    reopen: Callable[[str, Any, Module | None], Module]
    """Opens it in the process that unpickles it. Set by the generator, since that may take a build."""

    def __init__(
        self,
        folder: str,
        options: Any,
        base: Module | None,
        is_add_on: bool,
        compile_instance: Callable[[Module, str], Any],
    ) -> None:
        """An add-on holds template instances for `base`, and shares even the types that only it has."""
        self.folder, self.options, self.base = folder, options, base
        self._compile_instance = compile_instance
        self._depth: int = base._depth + 1 if base else 0
        self.table = Table(os.path.join(folder, TABLE_FILE))
        (
            self.name,
            binding_rules,
            self.uses_threads,
            root,
            self._mangled_names,
            self._types,
            self._instances,
            self._report,
        ) = self.table[0]
        library = os.path.join(folder, options.get("library", LIBRARY_FILE))
        self.index = _native.open_library(library, index_name(self._depth), *binding_rules)
        if base and (abi := _native.get_stdlib_abi(self.index)) != (base_abi := _native.get_stdlib_abi(base.index)):
            raise ImportError(
                f"its standard library is {abi}, but that of {base.name}, which it builds on, is {base_abi}. "
                "Use the same -stdlib and _GLIBCXX_USE_CXX11_ABI for both."
            )
        self.head: Module = base.head if base and is_add_on else self
        self.lock: RLock = RLock() if self.head is self else self.head.lock
        self.family: dict[str, Any] = {} if self.head is self else self.head.family
        self.is_packaged: bool = "library" in options  # in a wheel, so its name can be imported
        self.helpers: dict[str, dict[str, object]] = {}
        self._directory: str = namespaces.add_directory(self) if self.head is self else self.head._directory
        self.made: dict[int, Any] = {}
        self._requested: dict[str, Any] = {}
        self._by_mangled_name: dict[bytes, tuple[Module, int] | None] = {}
        self.root: ModuleType = self.get(root)
        vars(self.root).setdefault("std", templates.Standard(self))

    def get(self, number: int) -> Any:
        """What Python sees for a record."""
        if number not in self.made:
            with self.lock:
                if number not in self.made:
                    self.made[number] = self._make(number)
        return self.made[number]

    def _make(self, number: int) -> Any:
        kind, *fields = self.table[number]
        match kind:
            case "Function":
                return functions.builtin(self, number)
            case "Converter":
                return self._converter(*fields)
            case "Class" | "Enum":
                return self._shared_type(kind, fields)
            case "Inherited":
                assert self.base is not None
                return self.base.type_named(fields[0])
            case "Template":
                return self.template(None, *fields)
            case "Namespace":
                return namespaces.make_namespace(self, number, *fields)
            case "Enumerator":
                return self.get(fields[0])[fields[1]]
            case "Attribute":
                return attributes.StaticAttribute(self, *fields)
            case "Unavailable":
                return attributes.Unavailable(*fields)
            case "Fact":
                value = self.fact(fields[0])
                return value - (1 << 64) if fields[1] and value >> 63 else value
            case "Computed":
                from contextvars import Context

                return Context().run(self.get(fields[0]))  # outside any PointerScope, since it is kept
            case "ThunkAddress":
                return self.fact(fields[0]) if fields[1] else self.thunk(fields[0])
            case "Adapter":
                from importlib import import_module

                module, _, name = fields[0].partition(":")
                adapter = getattr(import_module(module, __package__), name)
                return adapter if fields[1] is None else adapter(fields[1])
            case "TypedPointer":
                from .typed import BY_CODE

                return BY_CODE.get(fields[0], _native.Pointer)
            case "Builtin":
                return getattr(builtins, fields[0])
        return fields[0]

    def _shared_type(self, kind: str, fields: list[Any]) -> Any:
        """The first in the family to make a type makes it for all."""
        cpp_name = fields[1]
        known = self.family.get(cpp_name)
        # A container's class may have been made bare, for arguments alone. A full one then derives from it.
        is_fuller = (
            known is not None and "_assign" not in vars(known) and kind == "Class" and "_assign" in dict(fields[-1])
        )
        if known is not None and not is_fuller:
            return known
        if kind == "Enum":
            from . import enums

            self.family[cpp_name] = enums.make_enum(self, *fields)
        else:
            self.family[cpp_name] = classes.make_class(self, known, *fields)
        self.family[cpp_name].__ferrule__ = self.head
        self._give_helpers(cpp_name, self.family[cpp_name])
        return self.family[cpp_name]

    def template(
        self, cls: type | None, cpp_name: str, doc: str, name: str, kind: int | None, plain: int | None
    ) -> Any:
        if kind is None:
            return templates.ClassTemplate(self.head, cpp_name, doc)
        tag, *fields = (None,) if plain is None else self.table[plain]
        overloads = functions.method(self, cls, *fields) if cls and tag == "Method" else plain and self.get(plain)
        ranked = functions.define(self, fields[0] if tag == "Method" else plain if tag == "Function" else None)
        return templates.FunctionTemplate(self.head, cpp_name, doc, overloads, bool(kind), name, ranked)  # type: ignore[arg-type]

    def type_named(self, cpp_name: str) -> Any:
        number = self.table.find(self._types, cpp_name)
        return self.get(number) if number else self.base and self.base.type_named(cpp_name)

    def add_helpers(self, cpp_name: str, members: Mapping[str, object]) -> None:
        """A class that isn't made yet gets them when it is."""
        self.helpers.setdefault(cpp_name, {}).update(members)
        number = self.table.find(self._types, cpp_name)
        if cpp_name in self.family or not number or self.table[number][0] == "Inherited":
            self._give_helpers(cpp_name, self.type_named(cpp_name))

    def _give_helpers(self, cpp_name: str, cls: type) -> None:
        for name, member in self.head.helpers.get(cpp_name, {}).items():
            setattr(cls, name, member)

    def has_type(self, cpp_name: str) -> bool:
        return bool(self.table.find(self._types, cpp_name) or (self.base and self.base.has_type(cpp_name)))

    def mangled_name_of(self, cls: Any) -> str | None:
        """Called by the native half, to ask pybind11 for an object of that class."""
        names = self.table.items(self._mangled_names)
        return next((name for name, number in names if self.made.get(number) is cls), None)

    def home_of(self, qualified_name: str) -> str:
        """The `__module__` of a class."""
        is_importable = self.is_packaged and qualified_name.replace(".", "_").isidentifier()
        return self.name if is_importable else self._directory

    def publish(self, path: str) -> str:
        """Gives a name by which a namespace can be imported."""
        namespace = self.root
        for part in filter(None, path.split(".")):
            namespace = getattr(namespace, part)
        name = namespaces.name_for(self, path, f"{self._directory}:{path}")
        sys.modules[name] = namespace
        return name

    def __reduce__(self) -> tuple[Any, ...]:
        from .pickling import reduce_module

        return reduce_module(self)

    def __setstate__(self, described_helpers: Mapping[str, Mapping[str, Any]]) -> None:
        for cpp_name, members in described_helpers.items():
            from .helpers import restore

            known = self.helpers.get(cpp_name, ())
            self.add_helpers(cpp_name, {name: restore(each) for name, each in members.items() if name not in known})

    def type_names(self) -> list[str]:
        return type_names(self.table)

    def instance(self, request: str) -> Any:
        """A template instance: one that was built ahead, or else a new one. TypeError if there is no such thing."""
        if request not in self._requested:
            self._requested[request] = self.built_instance(request) or self._compile_instance(self, request)
        return self._requested[request]

    def built_instance(self, request: str) -> Any:
        number = self.table.find(self._instances, squeezed(request))
        return self.get(number) if number else self.type_named(request)

    def _converter(self, kind: str, described: tuple[Any, ...]) -> int:
        arguments = [self.bound_type(each[0]) if type(each) is tuple else each for each in described]
        if kind == "enum":
            enum = arguments[1]
            arguments += [
                not issubclass(enum, int),
                {member.value: member for member in enum.__members__.values()},
            ]
        return _native.converter_makers[kind](*arguments)

    def bound_type(self, number: int) -> Any:
        """The same as `get`, but for an exception class, where it is the class of the C++ object."""
        made = self.get(number)
        return made._native_type if isinstance(made, exceptions.ExceptionClass) else made

    def thunk(self, number: int | None) -> int:
        return 0 if number is None else _native.thunk_address(self.index, number)

    def fact(self, number: int | None) -> int:
        return 0 if number is None else _native.read_fact(self.index, number)

    def find_type(self, mangled_name: bytes) -> tuple[Module, int] | None:
        if mangled_name not in self._by_mangled_name:
            number = self.table.find(self._mangled_names, mangled_name.decode(errors="replace"))
            is_own = number and self.table[number][0] != "Inherited"
            self._by_mangled_name[mangled_name] = (
                (self, number) if number and is_own else self.base.find_type(mangled_name) if self.base else None
            )
        return self._by_mangled_name[mangled_name]

    def report(self) -> Any:
        return self.table[self._report]

    def bound_classes(self, lineage: Lineage) -> list[tuple[type, int]]:
        """Called by the native half, to find a polymorphic result's class."""
        found = ((self.find_type(name), address) for name, address in lineage)
        return [(place[0].bound_type(place[1]), address) for place, address in found if place]

    translate = exceptions.translate


class _Registrar:
    """Waits for pickle to be imported, so that a program which never pickles doesn't pay for it."""

    def __init__(self) -> None:
        self._types: list[type] = []

    def add(self, *types: type) -> None:
        self._types += types
        if "_pickle" in sys.modules:
            self.find_spec("_pickle")
        elif self not in sys.meta_path:
            sys.meta_path.insert(0, self)

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name == "_pickle":
            import copyreg

            while self._types:
                cls = self._types.pop()
                # Builtin functions are everyone's, including another version of this runtime.
                copyreg.pickle(cls, _before(copyreg.dispatch_table.get(cls, _by_default)))


def _before(other: Any) -> Any:
    def reduce(value: object) -> Any:
        from .pickling import reference_to

        return reference_to(value) or other(value)

    return reduce


def _by_default(value: Any) -> Any:
    return value.__qualname__ if isinstance(value, type) else value.__reduce__()


pickle_by_reference = _Registrar().add
pickle_by_reference(
    _native.BoundClass, exceptions.ExceptionClass, type(len), templates.ClassTemplate, templates.FunctionTemplate
)
