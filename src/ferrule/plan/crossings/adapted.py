"""Types that cross as a simpler one, with Python code at the other end: complex, path, chrono, __int128, a preset's."""

from __future__ import annotations

from dataclasses import dataclass, replace
from fnmatch import fnmatchcase

from ferrule.parse.declarations import DOUBLE, LONG, SIZE, STRING, VOID, CppType, Kind, instance_of
from ferrule.plan.bindings import Adapter, Converter
from ferrule.plan.catalog import Catalog
from ferrule.plan.crossings import parts, text
from ferrule.plan.crossings.model import HOLE, Argument, Neighbours, Passing, Pointing, Result, as_declared, input_value

_ADAPTERS = ".adapters"
WIDE_INTEGERS = {"__int128": "Int128", "unsigned __int128": "UInt128"}


@dataclass(frozen=True)
class _Route:
    adapter: str
    annotation: str
    simple: CppType
    to_cpp: str  # from the simple value, `fr_v`
    to_simple: str  # and the reverse


def _route(type_: CppType) -> _Route | None:
    whole = type_.spelling
    if type_.name in WIDE_INTEGERS:
        pair = instance_of("std::pair", SIZE, SIZE)
        joined = f"({whole})((unsigned __int128)fr_v.first << 64 | fr_v.second)"
        return _Route(WIDE_INTEGERS[type_.name], "int", pair, joined, f"{pair.spelling}(fr_v >> 64, fr_v)")
    if type_.template == "std::complex":
        pair = instance_of("std::pair", type_.arguments[0], type_.arguments[0])
        return _Route(
            "Complex",
            "complex",
            pair,
            f"{whole}(fr_v.first, fr_v.second)",
            f"{pair.spelling}(fr_v.real(), fr_v.imag())",
        )
    if type_.name == "std::filesystem::path":
        return _Route("Path", "Path", STRING, f"{whole}(fr_v)", "fr_v.string()")
    is_time = type_.template == "std::chrono::time_point"
    duration = type_.arguments[1] if is_time else type_
    if duration.template != "std::chrono::duration":
        return None
    # As a count of its own ticks, so that nothing is rounded on the C++ side.
    count = DOUBLE if duration.arguments[0].kind is Kind.REAL else duration.arguments[0]
    made, ticks = f"{duration.spelling}(fr_v)", "fr_v.time_since_epoch().count()" if is_time else "fr_v.count()"
    name = "DateTime" if is_time and type_.arguments[0].name.endswith("system_clock") else "Duration"
    return _Route(
        name, "datetime" if name == "DateTime" else "timedelta", count, f"{whole}({made})" if is_time else made, ticks
    )


def _adapter(route: _Route, type_: CppType) -> Adapter:
    duration = type_.arguments[1] if type_.template == "std::chrono::time_point" else type_
    details = (
        f"{duration.arguments[1].name} {route.simple.name}" if duration.template == "std::chrono::duration" else ""
    )
    return Adapter(f"{_ADAPTERS}:{route.adapter}", details)


def _preset_adapter(type_: CppType, catalog: Catalog) -> Adapter | None:
    found = (path for pattern, path in catalog.converters.items() if fnmatchcase(type_.name, pattern))
    path = next(found, None) if type_.kind is Kind.RECORD else None
    return Adapter(path, type_.name) if path else None


def argument(type_: CppType, catalog: Catalog, _: Neighbours) -> Argument | None:
    if adapter := _preset_adapter(type_.referent, catalog):
        return _preset_argument(type_, adapter, catalog)
    value = input_value(type_)
    if value is None or (route := _route(value)) is None:
        return None
    simple = parts.part_argument(route.simple, catalog)
    unpack = f"[](const {route.simple.spelling}& fr_v) {{ return {route.to_cpp}; }}({simple.unpack})"
    converter = Converter("adapted", (simple.converter, _adapter(route, value)))
    return parts.lasting(type_, Argument(converter, route.annotation, as_declared(type_, unpack)), catalog)


def _preset_argument(type_: CppType, adapter: Adapter, catalog: Catalog) -> Argument:
    value, is_output = type_.referent, input_value(type_) is None
    memory = parts.part_argument(replace(VOID, const=True).pointer(), catalog)
    figures = parts.composite("l", [parts.part_argument(LONG, catalog).converter], number=LONG)
    wire = parts.composite("t", [memory.converter, figures], 2)
    adapter = replace(adapter, details=f"{type_.name if is_output else value.name}")
    action = "update" if is_output else "from_python"
    unpack = f"ferrule_converter<{value.spelling}>::{action}(fr_at(@, 0).fr_ptr, (long const*)fr_at(@, 1).fr_ptr)"
    unpack = f"static_cast<{type_.spelling}>({unpack})" if type_.kind is Kind.REFERENCE else unpack
    return Argument(
        Converter("adapted", (wire, adapter)),
        "Any",
        unpack,
        Passing.TEMPORARY if type_.is_reference else Passing.COPY_WITH_POINTERS,
    )


def result(type_: CppType, catalog: Catalog) -> Result | None:
    value = type_.referent
    if adapter := _preset_adapter(value, catalog):
        return _preset_result(type_, adapter, catalog)
    if (route := _route(value)) is None:
        return None
    simple = parts.part_result(route.simple, catalog)
    pack = f"[&](const {value.spelling}& fr_v) {{ {simple.pack.replace(HOLE, route.to_simple)} }}(@);"
    return Result(Converter("adapted", (simple.converter, _adapter(route, value))), route.annotation, pack)


def _preset_result(type_: CppType, adapter: Adapter, catalog: Catalog) -> Result:
    data = text.as_bytes(STRING, catalog)
    figure = parts.part_result(LONG, catalog)
    assert data is not None
    give = (
        "[&](const void* fr_data, fr_size_t fr_count, ::std::initializer_list<long> fr_figures) { "
        "FR_PART(fr_to, 0) fr_chars(fr_s, (char const*)fr_data, fr_count); "
        f"for (long fr_e : fr_figures) {parts.packed(1, figure, 'fr_e')} }}"
    )
    body = f"ferrule_converter<{type_.referent.spelling}>::to_python(fr_v, {give});"
    wire = parts.collected(parts.composite("l", [data.converter, figure.converter]), "Any", body, [], catalog)
    converter = Converter("adapted", (wire.converter, replace(adapter, details=type_.name)))
    return replace(wire, converter=converter, pointing=Pointing.NOTHING)
