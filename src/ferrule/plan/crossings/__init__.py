"""How each C++ type crosses: its converter, its C++ on both sides of a call, and its annotation.

Each family of types has one module here. The first family that knows a type gets it.
"""

from __future__ import annotations

from dataclasses import replace

from ferrule.parse.declarations import CppType, Kind
from ferrule.plan.catalog import Catalog, unsupported
from ferrule.plan.crossings import (
    adapted,
    buffers,
    callbacks,
    cells,
    containers,
    enums,
    numbers,
    objects,
    smart_pointers,
    streams,
    substituted,
    text,
    vocabulary,
)
from ferrule.plan.crossings.model import Argument, Neighbours, Result

_ARGUMENTS = (
    substituted.argument,
    *(numbers.argument, adapted.argument, text.argument, enums.argument, streams.argument, callbacks.argument),
    *(vocabulary.argument, containers.argument, smart_pointers.argument, cells.argument, buffers.argument),
    objects.argument,
)
_RESULTS = (
    substituted.result,
    *(numbers.result, adapted.result, text.result, enums.result, streams.result, callbacks.result),
    *(vocabulary.result, containers.result, smart_pointers.result, cells.result, buffers.result),
    objects.result,
)


def argument(type_: CppType, catalog: Catalog, neighbours: Neighbours | None = None) -> Argument:
    for family in _ARGUMENTS:
        if found := family(type_, catalog, neighbours or Neighbours()):
            return found
    raise unsupported(type_)


def result(type_: CppType, catalog: Catalog) -> Result:
    for family in _RESULTS:
        if found := family(type_, catalog):
            return found
    raise unsupported(type_)


def member(type_: CppType, const_follows_self: bool, catalog: Catalog, opened: bool = True) -> Result:
    """A field, a variable or an element: a live view if there is such a thing, and else a copy."""
    if container := containers.container_of(type_):
        found = containers.view(container, type_.const, catalog, const_follows_self)
    elif vocabulary.has_live_parts(type_, catalog):
        found = vocabulary.view(type_, catalog, const_follows_self, opened)
    elif type_.kind is Kind.RECORD and catalog.declares(type_):
        found = objects.view(catalog.record(type_), type_.const, catalog, const_follows_self)
    else:
        return result(type_.reference() if type_.kind is Kind.RECORD else type_, catalog)
    # No reference binds to a member of a packed struct.
    return replace(found, pack="fr_s->fr_ptr = (void*)__builtin_addressof(@);")
