"""What a class or an enum has besides its ordinary members: bases, constructors and Python's protocols."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from ferrule.runtime.classes import linearisable
from ferrule.runtime.containers import FORMS
from ferrule.runtime.exceptions import kin_of
from ferrule.runtime.signatures import describe
from ferrule.stubs.files import ANY, RUNTIME, builtin, docstring, reference, typing
from ferrule.stubs.functions import ANY_ARGUMENTS, Signature, define, signatures_of
from ferrule.stubs.hints import Hint, Hints, overloads_of, written
from ferrule.stubs.records import Record, is_name, named

_SELF = (typing("Self"),)
_NO_MORE = f"*nothing: {typing('Never')}"
_NOTHING = ("None",)


def form_of(type_: Record) -> str | None:
    """What kind of live container it is."""
    return next((each for each in getattr(type_, "protocols", ()) if each in FORMS), None)


def members_of(type_: Record) -> dict[str, Record]:
    if type_.tag == "Enum" or form_of(type_):
        return {}
    return {
        name: type_.level[number]
        for name, number in type_.members
        if _can_be_written(name)
        and name != "_find_closures"
        and not (type_.standard_exceptions and (name.startswith("_") or name == "what"))
    }


def _can_be_written(name: str) -> bool:
    """Inside a class, Python would rename one with two underscores in front."""
    return is_name(name) and name.startswith("__") == (name.startswith("__") and name.endswith("__"))


def _bound_bases(cls: Record) -> list[Record]:
    bases = [cls.level[base] for base, *_ in cls.bases]
    if cls.standard_exceptions:
        bases = [base for base in bases if base.standard_exceptions]
    return [each.record for each in linearisable([_likeness(base) for base in bases])[0]]  # type: ignore[attr-defined]


def _likeness(cls: Record) -> type:
    """An empty class with the same ancestry, for the runtime's choice among bases."""
    if not hasattr(cls, "likeness"):
        cls.likeness = type("Likeness", tuple(map(_likeness, _bound_bases(cls))), {"record": cls})
    return cls.likeness  # type: ignore[no-any-return]


def _ancestry(cls: Record) -> list[Record]:
    return [each.record for each in _likeness(cls).__mro__[:-1]]  # type: ignore[attr-defined]


def bases_of(type_: Record, hints: Hints) -> list[str]:
    if type_.tag == "Enum":
        return [reference("enum", "Enum" if type_.scoped else "IntEnum")]
    if form := form_of(type_):
        return [reference(RUNTIME, FORMS[form].__name__) + _elements(type_, form, hints)]
    if "function" in type_.protocols:
        return [reference(RUNTIME, "FunctionPointer")]
    bases = _bound_bases(type_)
    if not type_.standard_exceptions:
        return [*map(hints.type, bases)] or [reference(RUNTIME, "Pointer")]
    kin = kin_of(type_.standard_exceptions)
    is_inherited = any(kin_of(each.standard_exceptions) is kin for base in bases for each in _ancestry(base))
    own = [*map(hints.type, bases)] or [reference(RUNTIME, "LibraryException")]
    return own if is_inherited else [*own, builtin(kin.__name__)]


def _elements(cls: Record, form: str, hints: Hints) -> str:
    if form == "string":
        return ""
    if (copy := dict(cls.members).get("_copy")) is None:
        return f"[{ANY}, {ANY}]" if form == "map" else f"[{ANY}]"
    whole = written(hints.result(overloads_of(cls.level[cls.level[copy].function])[0]))
    return whole[whole.index("[") :]


def special_members(type_: Record, hints: Hints) -> dict[str, list[str]]:
    members = _enum_members(type_, hints) if type_.tag == "Enum" else _class_members(type_, hints)
    members["__ferrule__"] = [f"__ferrule__: {typing('ClassVar')}[{ANY}]"]
    if not getattr(type_, "standard_exceptions", ()):
        members["__cpp_name__"] = [f"__cpp_name__: {typing('ClassVar')}[{builtin('str')}]"]
    return members


def doc_of(type_: Record) -> str:
    """Never empty, or tools would show the base's. pdoc shows overloaded constructors nowhere else."""
    constructor = type_.level[type_.constructor] if getattr(type_, "constructor", None) else None
    headings = describe(type_.level.table, constructor.name, constructor.overloads) if constructor else ""
    return f"{type_.doc or f'`{type_.cpp_name}` in C++.'}\n\n{headings}"


def _class_members(type_: Record, hints: Hints) -> dict[str, list[str]]:
    methods: dict[str, list[Signature]] = {}
    absent = [
        name for name, mark in (("__hash__", "unhashable"), ("__iter__", "not_iterable")) if mark in type_.protocols
    ]
    if "function" not in type_.protocols:
        methods["__init__"] = list(_constructors(type_, hints))
    elif call := members_of(type_).get("call"):
        methods["__call__"] = signatures_of(type_.level[call.function], hints, True)
    # stubtest sees that these take `*args`, and wants to find some argument.
    for name, signatures in methods.items():
        if not any(each.parameters for each in signatures):
            methods[name] = [replace(each, parameters=(_NO_MORE,)) for each in signatures]
    for name, member in members_of(type_).items() if "checked_items" in type_.protocols else ():
        if name in ("__getitem__", "__setitem__") and member.tag == "Method":
            signatures = signatures_of(type_.level[member.function], hints, True)
            methods[name] = [replace(each, parameters=(*each.parameters, _NO_MORE)) for each in signatures]
    if type_.standard_exceptions:
        return {"__init__": define("__init__", methods["__init__"], "self")}
    if type_.copy is not None:
        methods["__copy__"] = methods["__deepcopy__"] = [Signature((f"memo: {ANY} = None",), _SELF)]
    elif any(each.copy is not None for each in _ancestry(type_)):
        absent += ["__copy__", "__deepcopy__"]
    if "assigned_items" in type_.protocols:
        methods["__setitem__"] = [Signature((f"key: {ANY}", f"value: {ANY}"), _NOTHING)]
    if "membership" in type_.protocols or "keyed" in type_.protocols:
        answer = builtin("bool") if "membership" in type_.protocols else typing("Never")
        methods["__contains__"] = [Signature((f"key: {builtin('object')}", "/"), (answer,))]
    adder = {"sequence": "append", "set": "add"}.get(form_of(type_) or "")
    if adder and adder not in dict(type_.members):  # its elements can't be passed
        methods[adder] = [Signature((f"value: {typing('Never')}",), _NOTHING)]
    if "arrow" in type_.protocols:
        methods["__getattr__"] = [Signature((f"name: {builtin('str')}",), (ANY,))]
        methods["__setattr__"] = [Signature((f"name: {builtin('str')}", f"value: {ANY}"), _NOTHING)]
    return {
        **{name: define(name, signatures, "self") for name, signatures in methods.items()},
        **{name: [f"{name}: {typing('ClassVar')}[None]"] for name in absent},
    }


def _constructors(cls: Record, hints: Hints) -> Iterator[Signature]:
    # An abstract class has one only for its Python subclasses.
    overriding = cls.overriding and named("Overriding", cls.overriding, cls.level).constructor
    if cls.assigned_fields:
        fields = {name: member for each in reversed(_ancestry(cls)) for name, member in members_of(each).items()}
        taken = {name: _assigned(fields[name], hints) if name in fields else (ANY,) for name in cls.assigned_fields}
        yield Signature(
            tuple(f"{name}: {written(hint)} = ..." for name, hint in taken.items() if is_name(name)), _NOTHING
        )
        yield Signature((f"other: {hints.type(cls)}", "/"), _NOTHING)
    elif cls.constructor or overriding:
        yield from signatures_of(cls.level[cls.constructor or overriding], hints, False)
    else:
        never = typing("Never")
        doc = f"Not available, because {cls.no_constructor_reason}."
        yield Signature((f"*args: {never}", f"**kwargs: {never}"), _NOTHING, doc)
    if "deduced_constructors" in cls.protocols and cls.constructor:
        yield Signature(ANY_ARGUMENTS[:1], _NOTHING)


def _enum_members(enum: Record, hints: Hints) -> dict[str, list[str]]:
    members = {name: [f"{name} = {value}"] for name, value in enum.members if _can_be_written(name)}
    members["__range__"] = [f"__range__: {typing('ClassVar')}[{builtin('tuple')}[{builtin('int')}, {builtin('int')}]]"]
    methods = {}
    if enum.scoped:
        methods["__int__"] = [Signature((), (builtin("int"),))]
        for name in ("__lt__", "__le__", "__gt__", "__ge__"):
            methods[name] = [Signature((f"other: {hints.type(enum)}",), (builtin("bool"),))]
    for function in map(enum.level.__getitem__, enum.operators):
        methods[function.name] = signatures_of(function, hints, True)
    return members | {name: define(name, signatures, "self") for name, signatures in methods.items()}


def _read(attribute: Record, hints: Hints) -> Hint:
    if not attribute.getter:
        return (builtin(attribute.annotation),)
    hint = hints.result(overloads_of(attribute.level[attribute.getter])[0])
    for _ in attribute.shape:
        hint = (
            f"{reference('collections.abc', 'MutableSequence' if attribute.writable else 'Sequence')}[{written(hint)}]",
        )
    return hint


def _assigned(attribute: Record, hints: Hints) -> Hint:
    if attribute.tag != "Attribute":
        return (ANY,)
    if attribute.getter and (attribute.shape or not attribute.setter):
        return (f"{reference('collections.abc', 'Iterable')}[{ANY}]",)
    if not attribute.setter:
        return _read(attribute, hints)
    return hints.argument(attribute.level[overloads_of(attribute.level[attribute.setter])[0].parameters[-1]])


def attribute(name: str, record: Record, hints: Hints, in_class: bool) -> list[str]:
    read = _read(record, hints)
    if record.static:
        mark = "ClassVar" if in_class else "" if record.writable else "Final"
        return [
            f"{name}: {typing(mark)}[{written(read)}]" if mark else f"{name}: {written(read)}",
            *docstring(record.doc),
        ]
    assigned = _assigned(record, hints) if record.writable else None
    if assigned == read:
        return [f"{name}: {written(read)}", *docstring(record.doc)]
    getter = define(name, [Signature((), read, record.doc)], "self", builtin("property"))
    if assigned is None:
        return getter
    return getter + define(name, [Signature((f"value: {written(assigned)}",), _NOTHING)], "self", f"{name}.setter")
