"""The C++ that tells the runtime what an assignment or an erasure from Python ends, so that views of it find out."""

from __future__ import annotations

from collections.abc import Iterator

from ferrule.parse.declarations import CppType, Kind
from ferrule.plan.catalog import Catalog
from ferrule.plan.crossings import containers, smart_pointers, vocabulary

_NOTHING = "fr_owns_nothing()"


def assigned(place: str, type_: CppType, catalog: Catalog) -> str:
    """The left side of an assignment."""
    found = ending(type_, catalog)
    return place if found == _NOTHING else f"{found}({place})"


def ending(type_: CppType, catalog: Catalog) -> str:
    """A function object that takes a value, reports all that the value owns, and gives it back."""
    return _function(" ".join(_steps(type_, catalog)), catalog)


def of_element(container: containers.Container, catalog: Catalog) -> str:
    inside = ending(container.elements[-1], catalog)
    return _function(f"{inside}(fr_v.second);", catalog) if container.form == "map" and inside != _NOTHING else inside


def _function(body: str, catalog: Catalog) -> str:
    call = f"template <class fr_V> fr_V& operator()(fr_V& fr_v) const {{ {body} return fr_v; }}"
    return f"{catalog.thunks.helper(f'struct fr_this {{ {call} }};')}()" if body else _NOTHING


def _steps(type_: CppType, catalog: Catalog) -> Iterator[str]:
    if container := containers.container_of(type_):
        inside = of_element(container, catalog)
        if container.form != "array":
            yield f"fr_forget(fr_v.begin(), fr_v.end(), {inside});"
        elif inside != _NOTHING:
            yield f"for (auto& fr_e : fr_v) {inside}(fr_e);"
    elif type_.template == smart_pointers.UNIQUE:
        yield "fr_require_unused(fr_runtime->fr_freed(fr_v.get(), sizeof *fr_v.get()));"
    elif vocabulary.has_parts(type_):
        for i, part in enumerate(type_.arguments):
            inside = f"{ending(part, catalog)}({vocabulary.part_of(type_, i, 'fr_v')})"
            if type_.template not in vocabulary.TUPLES and part.kind is Kind.RECORD:
                emptied = f"fr_require_unused(fr_runtime->fr_emptied(fr_address({inside}), sizeof({part.spelling})));"
                yield f"if ({vocabulary.holds_part(type_, i, 'fr_v')}) {emptied}"
            elif not inside.startswith(_NOTHING):
                yield f"{inside};"
