"""Builds a bound class from its record."""

from __future__ import annotations

from . import _native, attributes, exceptions, functions, signatures
from ._native import Pointer

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from .modules import Module

_MAY_BLOCK = 1 << 6
_NEED_THE_CLASS = ("Class", "Enum", "Enumerator", "Inherited")


def make_class(
    module: Module,
    bare: type | None,
    qualified_name: str,
    cpp_name: str,
    doc: str,
    storage: tuple[Any, ...],
    copy: int | None,
    bases: tuple[tuple[int, int, bool], ...],
    standard_exceptions: tuple[str, ...],
    constructor: int | None,
    no_constructor_reason: str,
    converting_constructors: int | None,
    conversion_operators: int | None,
    overriding: tuple[Any, ...] | None,
    assigned_fields: tuple[str, ...],
    protocols: tuple[str, ...],
    members: tuple[tuple[str, int], ...],
) -> type:
    name = qualified_name.rpartition(".")[2]
    overloads = () if constructor is None else module.table[constructor][2]
    # CPython reads the signature from the docstring that the class is created with.
    taken = overloads or (module.table[overriding[0]][2] if overriding and overriding[0] else ())
    preface = signatures.text_signature(module.table, name, taken) if taken and not assigned_fields else ""
    body = {
        "__module__": module.home_of(qualified_name),
        "__qualname__": qualified_name,
        "__slots__": (),
        "__doc__": preface,
        "__cpp_name__": cpp_name,
    }
    upcasts = [
        (module.bound_type(base), 0, module.thunk(thunk))
        if virtual
        else (module.bound_type(base), module.fact(thunk), 0)
        for base, thunk, virtual in bases
    ]
    upcasts += [(bare, 0, 0)] if bare else []
    parents, left_out = linearisable([base for base, _, _ in upcasts])
    if "function" in protocols:
        from .callbacks import FunctionPointer

        parents = (FunctionPointer,)
    size, alignment, traits, destroy, new_array, destroy_array = storage
    cls = _native.define_class(
        (name, parents or (Pointer,), body),
        module,
        size=module.fact(size),
        alignment=alignment,
        destroy=module.thunk(destroy),
        copy=0 if copy is None else module.thunk(dict(module.table[copy][2][0][4])[1]),
        new_array=module.thunk(new_array),
        destroy_array=module.thunk(destroy_array),
        traits=traits if module.uses_threads else traits & ~_MAY_BLOCK,
        bases=upcasts,
    )

    deduced = module.template(None, cpp_name, "", name, 0, None) if "deduced_constructors" in protocols else None
    construct = functions.define(module, constructor, otherwise=deduced)
    added: dict[str, Any] = {"__doc__": f"{signatures.describe(module.table, name, overloads)}\n\n{doc}".strip()}
    refuse = _refusal(qualified_name, no_constructor_reason)
    if "function" not in protocols:
        added["__init__"] = vars(Pointer)["__init__"] if construct or overriding else refuse
    bound = {key: _member(module, cls, number) for key, number in members}
    added |= bound
    if copy is not None:
        added["__copy__"] = added["__deepcopy__"] = _copying(module, cls, copy)
    elif hasattr(cls, "__copy__"):
        added["__copy__"] = added["__deepcopy__"] = None  # the base's would slice it
    if protocols or assigned_fields or left_out:
        from . import protocols as python_protocols

        python_protocols.add(cls, added, protocols, assigned_fields, construct, left_out)
    for key, member in added.items():
        _native.define_member(cls, key, member)
    if protocols:
        python_protocols.add_shortcuts(cls, bound, protocols)

    exception = exceptions.make_exception(cls, [module.get(base) for base, _, _ in bases], standard_exceptions)
    converting, operators = (functions.define(module, each) for each in (converting_constructors, conversion_operators))
    subclass_init = None
    if overriding:
        from .callbacks import subclass_initialiser

        subclass_init = subclass_initialiser(module, cls, construct, refuse, *overriding)
    _native.complete_class(cls, construct, converting, operators, exception, subclass_init)
    return exception or cls


def _member(module: Module, cls: type, number: int) -> object:
    kind, *fields = module.table[number]
    if kind == "Method":
        return functions.method(module, cls, *fields)
    if kind == "Attribute" and not fields[3]:
        return attributes.make_field(module, cls, *fields)
    if kind == "Template":
        return module.template(cls, *fields)
    if kind == "Function":
        return staticmethod(module.get(number))
    return attributes.Nested(module, number) if kind in _NEED_THE_CLASS else module.get(number)


def _copying(module: Module, cls: type, constructor: int) -> Callable[..., object]:
    def __copy__(self: Any, memo: dict[int, Any] | None = None) -> object:
        """Calls the C++ copy constructor."""
        construct = module.get(constructor)
        if type(self) is cls:
            return construct(self)
        from copy import deepcopy

        twin = Pointer.__new__(type(self))
        _native.construct(construct.__self__, twin, (self,), {})
        for name, value in getattr(self, "__dict__", {}).items():
            vars(twin)[name] = value if memo is None else deepcopy(value, memo | {id(self): twin})
        return twin

    return __copy__


def _refusal(name: str, reason: str) -> Callable[..., None]:
    def __init__(self: object, *args: object, **kwargs: object) -> None:
        raise TypeError(f"{name} can't be constructed, because {reason}")

    __init__.__doc__ = f"Not available, because {reason}."
    return __init__


def linearisable(bases: list[type]) -> tuple[tuple[type, ...], list[type]]:
    """C++ allows orders of bases that Python can't linearise. Gives the ones that it can, and the rest."""
    kept: tuple[type, ...] = ()
    left_out = []
    for base in bases:
        if any(other is not base and issubclass(other, base) for other in bases):
            continue
        if kept and not _have_one_order([list(each.__mro__) for each in (*kept, base)] + [[*kept, base]]):
            left_out.append(base)
        else:
            kept += (base,)
    return kept, left_out


def _have_one_order(orders: list[list[type]]) -> bool:
    from graphlib import CycleError, TopologicalSorter

    sorter = TopologicalSorter[type]()
    for order in orders:
        for i in range(1, len(order)):
            sorter.add(order[i], order[i - 1])
    try:
        sorter.prepare()
    except CycleError:
        return False
    return True
