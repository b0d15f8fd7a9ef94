"""Python protocols that follow from what a class can do: iteration, length, hashing and item assignment."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace

from ferrule.parse.declarations import Function, Kind, Range, Record, Role, Template
from ferrule.plan import bindings, crossings
from ferrule.plan.bindings import CallKind, Class, Converter, Method, Storage, TypeName
from ferrule.plan.crossings import objects, text
from ferrule.plan.crossings.model import Argument, Passing, Pointing, Result
from ferrule.plan.cycles import closure_finder
from ferrule.plan.operators import ARROW, symbol_of
from ferrule.plan.overloads import Call, Input, plan_overload
from ferrule.plan.scopes import Scope
from ferrule.plan.thunks import Unsupported

_INTEGER = Result(Converter("integer", (8, True, 64, 0)), "int", "fr_s->fr_int = @;")


def plan_protocols(record: Record, scope: Scope) -> tuple[str, ...]:
    """Adds the special methods, and gives the names of the protocols that the runtime adds in Python."""
    traits = record.traits
    for range_ in traits.ranges:
        with suppress(Unsupported):
            _add_iteration(record, range_, scope)
    if traits.ranges and traits.sized:
        const = any(each.const for each in traits.ranges)
        _add_integer("__len__", record, const, "{}.size()", scope)
    if traits.hashable:
        _add_integer("__hash__", record, True, f"::std::hash<{record.type.spelling}>()({{}})", scope)

    finds_closures = False
    with suppress(Unsupported):
        if record.holdings and traits.destructible:
            scope.add_primitive("_find_closures", closure_finder(record, scope.catalog))
            finds_closures = True
    has = scope.has
    subscripts = [each for each in record.members if isinstance(each, Function) and symbol_of(each) == "[]"]
    is_template = any(isinstance(each, Template) and each.name == "operator[]" for each in record.members)
    is_positional = all(_is_position(each, record) for each in subscripts)
    keys = [parameter.type.referent for each in subscripts for parameter in each.parameters]
    has_text_keys = any(text.unit_of(key) or text.is_c_string(key) for key in keys)
    wanted = {
        "unhashable": (has("__eq__") or has("__ne__")) and not has("__hash__"),
        "inequality": has("__eq__") and not has("__ne__"),
        "equality": has("__ne__") and not has("__eq__"),
        "not_iterable": has("__getitem__") and not traits.ranges,
        "assigned_items": has("__getitem__")
        and (is_template or any(_gives_object(each, scope) for each in subscripts)),
        "checked_items": has("__getitem__") and has("__len__") and not is_template and is_positional,
        "deduced_constructors": any(
            isinstance(each, Template) and each.role is Role.CONSTRUCTOR for each in record.members
        ),
        "arrow": has(ARROW),
        "holder": finds_closures,
        "keyed": bool(traits.ranges) and has_text_keys,
        "membership": bool(traits.ranges) and (has("contains") or (has("count") and has("find"))),
    }
    return tuple(name for name, applies in wanted.items() if applies)


def _gives_object(subscript: Function, scope: Scope) -> bool:
    item = subscript.result.referent
    return item.kind is Kind.RECORD and not item.const and scope.catalog.declares(item)


def _is_position(subscript: Function, record: Record) -> bool:
    """Whether the subscript counts along the range, as against being a key."""
    return [each.type.referent.kind for each in subscript.parameters] == [Kind.INTEGER] and any(
        each.random_access and each.element.referent.name == subscript.result.referent.name
        for each in record.traits.ranges
    )


def _add_integer(name: str, record: Record, const: bool, form: str, scope: Scope) -> None:
    self_ = Input("self", objects.reference(record, const, scope.catalog))
    with suppress(Unsupported):
        scope.add_call(name, Call([self_], _INTEGER, lambda values: form.replace("{}", values[0]), CallKind.METHOD))


def _add_iteration(record: Record, range_: Range, scope: Scope) -> None:
    catalog, thunks = scope.catalog, scope.catalog.thunks
    element = crossings.result(range_.element, catalog)
    spelling = f"fr_range<{record.type.spelling}{' const' * range_.const}>"
    name = TypeName(spelling)

    state = Argument(
        Converter("object", (name, True, False, False, 0)), "", f"(*({spelling}*)@.fr_ptr)", Passing.REFERENCE
    )
    pack = f"if ((fr_s->fr_size = (({spelling}*)fr_s[1].fr_ptr)->fr_step())) {element.pack}"
    step = replace(element, converter=Converter("step", (element.converter,)), pack=pack)
    advance = Call([Input("self", state)], step, lambda values: f"*{values[0]}.fr_at", CallKind.METHOD)
    following = Method(bindings.Function("__next__", (plan_overload(advance, thunks),)), catalog.next_entry())
    catalog.helpers[spelling] = Class(
        f"{catalog.qualified_name(record)}.Iterator",
        spelling,
        storage=Storage(
            size=thunks.fact(f"sizeof({spelling})"), destroy=thunks.function(f"delete ({spelling}*)fr_s[1].fr_ptr;")
        ),
        no_constructor_reason="it is made by iter()",
        protocols=("iterator",),
        members=(("__next__", following),),
    )

    annotation = f"Iterator[{element.annotation}]"
    start = Result(
        Converter("owned", (name, False, False)), annotation, f"fr_s->fr_ptr = new {spelling}(@);", Pointing.HANDLE
    )
    self_ = Input("self", objects.reference(record, range_.const, catalog))
    scope.add_call("__iter__", Call([self_], start, ", ".join, CallKind.METHOD))
