"""optional, variant, pair and tuple: as Python's own types, with views of the objects that C++ still has."""

from __future__ import annotations

from dataclasses import replace

from ferrule.parse.declarations import CppType, Kind
from ferrule.plan.bindings import Converter
from ferrule.plan.catalog import Catalog
from ferrule.plan.crossings import containers, numbers, parts
from ferrule.plan.crossings.model import HOLE, Argument, Neighbours, Passing, Pointing, Result, as_declared, input_value

TUPLES = ("std::pair", "std::tuple")
OPTIONAL, _VARIANT = "std::optional", "std::variant"
_EMPTY = ("std::monostate", "std::nullopt_t")


def has_parts(type_: CppType) -> bool:
    return type_.template in (*TUPLES, OPTIONAL, _VARIANT)


def has_live_parts(type_: CppType, catalog: Catalog) -> bool:
    return has_parts(type_) and any(
        containers.container_of(each)
        or (each.kind is Kind.RECORD and catalog.declares(each))
        or has_live_parts(each, catalog)
        for each in type_.arguments
    )


def part_of(type_: CppType, index: int, whole: str) -> str:
    return f"(*{whole})" if type_.template == OPTIONAL else f"::std::get<{index}>({whole})"


def holds_part(type_: CppType, index: int, whole: str) -> str:
    return {OPTIONAL: f"{whole}.has_value()", _VARIANT: f"{whole}.index() == {index}"}.get(type_.template, "true")


def view(type_: CppType, catalog: Catalog, const_follows_self: bool = False, opened: bool = True) -> Result:
    """A view of the whole, which the runtime opens into views of its parts."""
    copy = result(replace(type_, const=False), catalog)  # which also refuses parts that can't cross
    assert copy is not None
    converter = Converter("pointer", (containers.view_class(type_, catalog), type_.const, const_follows_self, 1))
    converter = Converter("opened", (converter,)) if opened else converter
    return Result(converter, copy.annotation, "fr_s->fr_ptr = fr_address(@);", Pointing.BORROWED)


def argument(type_: CppType, catalog: Catalog, _: Neighbours) -> Argument | None:
    value = input_value(type_)
    if value and value.name in _EMPTY:
        return Argument(
            numbers.NOTHING.converter, "None", "::std::nullopt" if "nullopt" in value.name else "::std::monostate()"
        )
    if value is None or not has_parts(value):
        return None
    children = [parts.part_argument(each, catalog) for each in value.arguments]
    converters, annotations, whole = (
        [each.converter for each in children],
        [each.annotation for each in children],
        value.spelling,
    )
    first = [each.unpack.replace(HOLE, "fr_at(@, 0)") for each in children]
    if value.template == OPTIONAL:
        converter, annotation = parts.composite("o", converters), f"{annotations[0]} | None"
        unpack = f"(@.fr_size ? {whole}(::std::in_place, {first[0]}) : {whole}())"
    elif value.template == _VARIANT:
        converter, annotation = parts.composite("v", converters), " | ".join(annotations)
        made = [f"{whole}(::std::in_place_index<{i}>, {each})" for i, each in enumerate(first)]
        unpack = f"({''.join(f'@.fr_size == {i} ? {each} : ' for i, each in enumerate(made[:-1]))}{made[-1]})"
    else:
        converter, annotation = (
            parts.composite("t", converters, len(children)),
            f"tuple[{', '.join(annotations) or '()'}]",
        )
        items = (each.unpack.replace(HOLE, f"fr_at(@, {i})") for i, each in enumerate(children))
        unpack = f"{whole}({', '.join(items)})"
    if parts.passing_of(children) is Passing.COPY:
        unpack = parts.shared(value, unpack, catalog)
    return Argument(converter, annotation, as_declared(type_, unpack), parts.passing_of(children))


def result(type_: CppType, catalog: Catalog) -> Result | None:
    value = type_.referent
    if value.name in _EMPTY:
        return replace(numbers.NOTHING, pack="(void)(@);")
    if not has_parts(value):
        return None
    if type_.kind is Kind.REFERENCE and not value.const and has_live_parts(value, catalog):
        return view(value, catalog)
    children = [parts.part_result(each, catalog) for each in value.arguments]
    if type_.is_reference:
        children = [_refusing_writes(*each, catalog) for each in zip(value.arguments, children, strict=True)]
    converters, annotations = [each.converter for each in children], [each.annotation for each in children]

    def item(i: int) -> str:
        return parts.packed(i, children[i], f"::std::get<{i}>(static_cast<fr_V&&>(fr_v))")

    if value.template == OPTIONAL:
        kind, annotation = "o", f"{annotations[0]} | None"
        body = f"if (fr_v) {parts.packed(0, children[0], parts.moved_or_copied('*fr_v'))}"
    elif value.template == _VARIANT:
        kind, annotation = "v", " | ".join(annotations)
        body = " ".join(f"if (fr_v.index() == {i}) {{ {item(i)} }}" for i in range(len(children)))
    else:
        kind, annotation = "t", f"tuple[{', '.join(annotations) or '()'}]"
        body = " ".join(map(item, range(len(children))))
    return parts.collected(parts.composite(kind, converters), annotation, body, children, catalog)


def _refusing_writes(type_: CppType, part: Result, catalog: Catalog) -> Result:
    """A change to a copy of what C++ still has would be lost."""
    if containers.container_of(type_):
        converter = Converter("owned", (containers.view_class(type_, catalog), True, False))
        return replace(part, converter=converter, pack=f"fr_s->fr_ptr = new {type_.spelling}(@);")
    if part.converter.kind != "owned":
        return part
    name, _, in_place = part.converter.arguments
    return replace(part, converter=Converter("owned", (name, True, in_place)))
