"""Streams are Python's file objects."""

from __future__ import annotations

from dataclasses import replace

from ferrule.parse.declarations import CppType, Kind
from ferrule.plan.bindings import Adapter, Converter, ThunkAddress
from ferrule.plan.catalog import Catalog
from ferrule.plan.crossings import numbers
from ferrule.plan.crossings.model import Argument, Neighbours, Passing, Result

_WRITES = {"std::basic_istream": False, "std::basic_ostream": True}


def _writes(type_: CppType) -> bool | None:
    stream = type_.target
    is_narrow = stream is not None and stream.template in _WRITES and stream.arguments[0].name == "char"
    return _WRITES[stream.template] if stream and is_narrow else None


def argument(type_: CppType, catalog: Catalog, _neighbours: Neighbours) -> Argument | None:
    if (writes := _writes(type_)) is None:
        return None
    adapter = Adapter(".files:" + ("Writer" if writes else "Reader"), None)
    create = catalog.thunks.function("fr_file_stream::fr_create(fr_s);", needs_streams=True)
    converter = Converter("stream", (writes, type_.kind is Kind.POINTER, adapter, ThunkAddress(create)))
    # Kept like a pointer, since a stream can't be copied, and a setter can only store it.
    return Argument(converter, "IO", f"{'*' * type_.is_reference}({type_.inner.spelling}*)@.fr_ptr", Passing.STREAM)


def result(type_: CppType, _: Catalog) -> Result | None:
    """It is the caller's own stream, given back for chaining."""
    return None if _writes(type_) is None or not type_.is_reference else replace(numbers.NOTHING, pack="(void)(@);")
