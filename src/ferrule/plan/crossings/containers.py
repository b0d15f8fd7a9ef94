"""The standard containers: Python's own types by value, and live views by reference."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ferrule.parse.declarations import CppType, Kind, instance_of
from ferrule.plan import crossings
from ferrule.plan.bindings import Converter, TypeName
from ferrule.plan.catalog import Catalog
from ferrule.plan.crossings import parts
from ferrule.plan.crossings.model import (
    HOLE,
    UNKNOWN_COUNT,
    Argument,
    Neighbours,
    Passing,
    Pointing,
    Result,
    input_value,
)

_FORMS = {
    **dict.fromkeys(("vector", "deque", "list"), "sequence"),
    "array": "array",
    **dict.fromkeys(("set", "unordered_set"), "set"),
    **dict.fromkeys(("map", "unordered_map"), "map"),
    **dict.fromkeys(("multiset", "unordered_multiset", "multimap", "unordered_multimap"), "bag"),
}
_CONTIGUOUS = ("std::vector", "std::array")


@dataclass(frozen=True)
class Container:
    type: CppType
    form: str
    elements: tuple[CppType, ...]  # two for a map

    @property
    def number(self) -> CppType | None:
        """The element, if a whole array of them can be converted at once."""
        is_list = self.form in ("sequence", "array")
        return self.elements[0] if is_list and self.elements[0].kind in (Kind.INTEGER, Kind.REAL) else None

    @property
    def length(self) -> int:
        return (parts.last_number(self.type) or 0) if self.form == "array" else UNKNOWN_COUNT


def container_of(type_: CppType) -> Container | None:
    form = _FORMS.get(type_.template.removeprefix("std::")) if type_.template.startswith("std::") else None
    if form is None:
        return None
    type_, elements = replace(type_, const=False), type_.arguments[: 2 if "map" in type_.template else 1]
    if form == "bag" and len(elements) == 2:
        elements = (instance_of("std::pair", *elements),)
    return Container(type_, form, elements)


def contents(container: Container, catalog: Catalog, takes: bool = False) -> Argument:
    """A new container, from one of Python's."""
    *keys, last = container.elements
    children = [
        *(parts.part_argument(each, catalog) for each in keys),
        (crossings.argument if takes else parts.part_argument)(last, catalog),
    ]
    whole, number = container.type.spelling, container.number
    items = [each.unpack.replace(HOLE, f"fr_at(fr_s, fr_i + {i})") for i, each in enumerate(children)]
    if number:
        items = ["fr_p[fr_i]"]
    start = f"auto* fr_p = ({number.name} const*)fr_s.fr_ptr; " if number else ""
    loop = f"for (fr_size_t fr_i = 0; fr_i < fr_s.fr_size; fr_i += {len(children)})"
    if container.form == "array":
        body = f"{whole} fr_v{{}}; {loop} fr_v[fr_i] = {items[0]}; return fr_v;"
    elif number:
        body = f"return {whole}(fr_p, fr_p + fr_s.fr_size);"
    else:
        add = {"sequence": "push_back(", "map": "emplace_hint(fr_v.end(), "}.get(container.form, "insert(fr_v.end(), ")
        reserve = f"fr_reserve(fr_v, fr_s.fr_size / {len(children)}, 0);"
        body = f"{whole} fr_v; {reserve} {loop} fr_v.{add}{', '.join(items)}); return fr_v;"
    helper = catalog.thunks.helper(f"FR_SHARED {whole} fr_this(const fr_slot& fr_s) {{ {start}{body} }}")
    kind, shown = {"map": ("d", "Mapping"), "set": ("s", "Collection")}.get(container.form, ("l", "Sequence"))
    converter = parts.composite(kind, [each.converter for each in children], container.length, number)
    annotation = f"{shown}[{', '.join(each.annotation for each in children)}]"
    return Argument(converter, annotation, f"{helper}(@)", parts.passing_of(children))


def copy_of(container: Container, catalog: Catalog) -> Result:
    children = [parts.part_result(each, catalog) for each in container.elements]
    # Python's sets need a hash, which a C++ class seldom has.
    is_set = container.form == "set" and not (
        container.elements[0].kind is Kind.RECORD and catalog.declares(container.elements[0])
    )
    kind, shown = ("d", "dict") if container.form == "map" else ("s", "set") if is_set else ("l", "list")
    if container.number and container.type.template in _CONTIGUOUS:
        body = "fr_to->fr_numbers(fr_v.data(), fr_v.size());"
    else:
        items = ["fr_e.first", "fr_e.second"] if container.form == "map" else ["fr_e"]
        packs = (parts.packed(i, child, parts.moved_or_copied(items[i])) for i, child in enumerate(children))
        body = f"fr_to->fr_expect({len(items)} * fr_v.size()); for (auto&& fr_e : fr_v) {{ {' '.join(packs)} }}"
    annotation = f"{shown}[{', '.join(each.annotation for each in children)}]"
    return parts.collected(
        parts.composite(kind, [each.converter for each in children]), annotation, body, children, catalog
    )


def view(container: Container, const: bool, catalog: Catalog, const_follows_self: bool = False) -> Result:
    annotation = copy_of(container, catalog).annotation  # which also refuses elements that can't cross
    converter = Converter("pointer", (view_class(container.type, catalog), const, const_follows_self, 1))
    return Result(converter, annotation, "fr_s->fr_ptr = fr_address(@);", Pointing.BORROWED)


def view_class(type_: CppType, catalog: Catalog) -> TypeName:
    catalog.views.setdefault(type_.name, replace(type_, const=False))
    return parts.box_class(type_, catalog)


def argument(type_: CppType, catalog: Catalog, _: Neighbours) -> Argument | None:
    value = input_value(type_)
    if value and value.template == "std::initializer_list":
        return sequence_view(value.arguments[0], f"fr_initializer_list<{value.spelling}>({{}}, {{}})", catalog)
    is_pointer = type_.kind is Kind.POINTER
    target = type_.inner if is_pointer else type_.referent
    container = container_of(target)
    if container is None:
        return None
    if value and not is_pointer and type_.kind is not Kind.REFERENCE and _takes_objects(container, catalog):
        # With no box, so that nothing owns the objects until the call is certain.
        return replace(contents(container, catalog, takes=True), passing=Passing.TAKEN)
    made, whole = contents(container, catalog), container.type.spelling
    is_output = not target.const and (is_pointer or value is None)
    converter = parts.box(container.type, made, catalog, copy_of(container, catalog) if is_output else None)
    passing = made.passing if made.passing is Passing.POINTERS_INSIDE else Passing.REFERENCE
    pointing = copy_of(container, catalog).pointing if is_output else Pointing.NOTHING
    if is_pointer:
        converter = Converter("either", (converter, Converter("none")))
        return Argument(
            converter, f"{made.annotation} | None", f"({type_.spelling})@.fr_ptr", Passing.POINTER, gives=pointing
        )
    if type_.kind is Kind.REFERENCE:
        return Argument(converter, made.annotation, f"*({target.full_spelling}*)@.fr_ptr", passing, gives=pointing)
    return Argument(converter, made.annotation, f"fr_take<{whole}>(@)", made.passing)


def _takes_objects(container: Container, catalog: Catalog) -> bool:
    *keys, last = container.elements
    return last.template == "std::unique_ptr" and all(
        parts.part_argument(each, catalog).passing is Passing.COPY and not catalog.declares(each) for each in keys
    )


def sequence_view(element: CppType, form: str, catalog: Catalog) -> Argument:
    """A list, for something made of a const pointer and a length, which fill the two braces of `form`."""
    container = container_of(instance_of("std::vector", element))
    assert container is not None
    if container.number:
        child = parts.part_argument(element, catalog)
        converter = parts.composite("l", [child.converter], number=element)
        unpack = parts.spanning(form, f"({element.name} const*)@.fr_ptr", "@.fr_size")
        return Argument(converter, f"Sequence[{child.annotation}]", unpack, Passing.VIEW)
    made, vector = contents(container, catalog), f"(({container.type.spelling}*)@.fr_ptr)"
    unpack = parts.spanning(form, f"{vector}->data()", f"{vector}->size()")
    return Argument(parts.box(container.type, made, catalog), made.annotation, unpack, Passing.VIEW)


def result(type_: CppType, catalog: Catalog) -> Result | None:
    is_pointer = type_.kind is Kind.POINTER
    target = type_.inner if is_pointer else type_.referent
    container = container_of(target)
    if container is None:
        return None
    if is_pointer:
        found = view(container, target.const, catalog)
        return replace(found, annotation=f"{found.annotation} | None", pack="fr_s->fr_ptr = (void*)(@);")
    return view(container, target.const, catalog) if type_.kind is Kind.REFERENCE else copy_of(container, catalog)
