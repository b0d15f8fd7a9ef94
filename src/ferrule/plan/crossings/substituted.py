"""A preset's `equivalents` and `python_types`, which its `ferrule_converter` turns into and out of."""

from __future__ import annotations

from dataclasses import replace

from ferrule.parse.declarations import CppType, Kind
from ferrule.plan import crossings
from ferrule.plan.bindings import Adapter, Converter
from ferrule.plan.catalog import Catalog
from ferrule.plan.crossings import containers, parts
from ferrule.plan.crossings.model import HOLE, Argument, Neighbours, Passing, Result, as_declared, input_value

_VIEWS = (Passing.VIEW, Passing.POINTERS_INSIDE)


def _converter(type_: CppType) -> str:
    return f"ferrule_converter<{type_.spelling}>"


def _python_object(type_: CppType) -> tuple[Converter, str]:
    return Converter("python_object", (Adapter(type_.python_type, None),)), type_.python_type.replace(":", ".")


def argument(type_: CppType, catalog: Catalog, _: Neighbours) -> Argument | None:
    value = type_.referent
    if value.python_type:
        made = f"{_converter(value)}::{'from_python' if input_value(type_) else 'update'}(@.fr_ptr)"
        # Anything else is a copy, so that C++ can't move from Python's own.
        unpack = as_declared(type_, made if type_.kind is Kind.REFERENCE else f"{value.spelling}({made})")
        return Argument(*_python_object(value), unpack, Passing.REFERENCE if type_.is_reference else Passing.COPY)
    if not value.equivalents or input_value(type_) is None:
        return None
    simple = value.equivalents[0]
    inner = crossings.argument(simple, catalog)

    def around(form: Argument) -> Argument:
        return replace(
            form, unpack=as_declared(type_, f"{_converter(value)}::from_python({form.unpack})"), lasting=None
        )

    def boxed() -> Argument:
        """It may be a view of the simple value, which then has to last as well."""
        held = parts.part_argument(simple, catalog)
        unpack = f"*({simple.spelling} const*)@.fr_ptr"
        return around(replace(held, converter=parts.box(simple, held, catalog), unpack=unpack))

    if inner.passing in _VIEWS:
        return replace(around(inner), passing=Passing.VIEW, lasting=None if inner.passing is Passing.VIEW else boxed)
    if inner.passing is not Passing.COPY or containers.container_of(simple):
        return around(inner)
    unpack = parts.shared(value, f"{_converter(value)}::from_python({inner.unpack})", catalog)
    return parts.lasting(type_, replace(inner, unpack=as_declared(type_, unpack)), catalog)


def result(type_: CppType, catalog: Catalog) -> Result | None:
    value = type_.referent
    if value.python_type:
        pack = f"[&]({value.spelling} const& fr_v) {{ fr_runtime->fr_regain_gil(); "
        return Result(*_python_object(value), f"{pack}fr_s->fr_ptr = {_converter(value)}::to_python(fr_v); }}(@);")
    if not value.equivalents:
        return None
    inner = crossings.result(value.equivalents[-1], catalog)
    return replace(inner, pack=inner.pack.replace(HOLE, f"{_converter(value)}::to_python({HOLE})"))
