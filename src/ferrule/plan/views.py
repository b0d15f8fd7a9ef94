"""The classes of live containers, native strings and function objects.

Each gets a few primitive methods here, and the runtime builds Python's protocols on them.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from ferrule.parse.declarations import BOOL, LONG, SIZE, VOID, CppType, Kind
from ferrule.plan import crossings, endings, lifetimes
from ferrule.plan.bindings import CallKind, Class, Converter, TypeName
from ferrule.plan.catalog import Catalog
from ferrule.plan.classes import array_thunks
from ferrule.plan.crossings import callbacks, containers, parts, smart_pointers, vocabulary
from ferrule.plan.crossings.containers import Container
from ferrule.plan.crossings.model import Argument, Passing, Result
from ferrule.plan.ledger import Ledger
from ferrule.plan.overloads import Call, Input
from ferrule.plan.scopes import Scope
from ferrule.plan.thunks import Unsupported

_SHIFTING = {"std::vector": "fr_later", "std::deque": "fr_all_unless_at_an_end"}


def plan_helper_classes(catalog: Catalog) -> None:
    """Planning one can call for more, as with a vector of vectors."""
    done: set[str] = set()
    while pending := [(name, type_) for name, type_ in (catalog.views | catalog.functions).items() if name not in done]:
        for key, type_ in pending:
            done.add(key)
            name = parts.box_name(type_) if key in catalog.views else key
            if name not in catalog.inherited:
                catalog.helpers[name] = _ClassPlanner(name, type_, catalog).plan()


class _ClassPlanner:
    def __init__(self, name: str, type_: CppType, catalog: Catalog) -> None:
        self._name, self._type, self._catalog = name, type_, catalog
        self._scope = Scope(catalog, Ledger())

    def plan(self) -> Class:
        bare = self._catalog.helpers[self._name]
        container, function = containers.container_of(self._type), callbacks.function_of(self._type)
        if function:
            self._add_call(function)
            return replace(bare, protocols=("function",), members=tuple(self._scope.members().items()))
        made = Result(
            Converter("owned", (TypeName(self._name), False, False)),
            "",
            f"fr_s->fr_ptr = new {self._type.spelling}(@);",
        )
        if vocabulary.has_parts(self._type):
            self._add_parts()
            self._add("__copy__", True, [], made, "{0}")
            return replace(bare, protocols=("parts",), members=tuple(self._scope.members().items()))
        self._add("__len__", True, [], SIZE, "{0}.size()")
        self._add("_assign", False, [self._type], VOID, self._assignment("{0}", self._type, "{1}"))
        if container:
            self._add_container(container)
        else:
            self._add("__str__", True, [], self._type, "{0}")
            self._add("conversion", True, [], self._type, "{0}")
        self._scope.add_call("constructor", Call([], made, ", ".join, CallKind.CONSTRUCTOR))
        with suppress(Unsupported):
            self._scope.add_call(
                "constructor", Call([self._input(0, self._type)], made, ", ".join, CallKind.CONSTRUCTOR)
            )
        new_array, destroy_array = array_thunks(self._type, self._catalog)
        return replace(
            bare,
            storage=replace(bare.storage, alignment=8, new_array=new_array, destroy_array=destroy_array),
            constructor=self._scope.take_function("constructor", bare.qualified_name),
            conversion_operators=self._scope.take_function("conversion", "operator"),
            protocols=(container.form if container else "string",),
            members=tuple(self._scope.members().items()),
        )

    def _input(self, index: int, type_: CppType, is_stored: bool = True) -> Input:
        argument = crossings.argument(type_, self._catalog)
        hold = lifetimes.hold_for_assignment(argument.passing, is_element=True)
        return Input(f"arg{index}", argument, hold) if is_stored else Input(f"arg{index}", argument, lends=False)

    def _add(self, name: str, const: bool, types: Sequence[CppType], result: CppType | Result, form: str) -> None:
        """In `form`, {0} is the container, and the arguments follow."""
        spelling = f"{self._type.spelling}{' const' * const}"
        self_ = Argument(
            Converter("object", (TypeName(self._name), not const, False, False, 0)),
            "",
            f"(*({spelling}*)@.fr_ptr)",
            Passing.REFERENCE,
        )
        with suppress(Unsupported):
            inputs = [Input("self", self_), *(self._input(i, each, not const) for i, each in enumerate(types))]
            crossed = result if isinstance(result, Result) else crossings.result(result, self._catalog)
            self._scope.add_call(name, Call(inputs, crossed, lambda values: form.format(*values), CallKind.METHOD))

    def _assignment(self, place: str, type_: CppType, value: str) -> str:
        return f"{endings.assigned(place, type_, self._catalog)} = {value}"

    def _add_container(self, container: Container) -> None:
        with suppress(Unsupported):
            self._add("_copy", True, [], containers.copy_of(container, self._catalog), "{0}")
        key, value = container.elements[0], container.elements[-1]
        inside = endings.of_element(container, self._catalog)
        unlocked = f"const_cast<{self._type.spelling}&>({{0}})"
        if container.form in ("sequence", "array"):
            element = f"*fr_element({unlocked}, {{1}})"
            self._add_element(LONG, value, element, f"fr_address_at({unlocked}, {{1}})")
            self._add("_set", False, [LONG, value], VOID, self._assignment(element, value, "{2}"))
        if container.form == "sequence":
            shifting, growing = _SHIFTING.get(self._type.template, "fr_none"), f"fr_growing({{0}}, {inside}, 0)"
            self._add(
                "_insert", False, [LONG, value], VOID, f"{growing}.insert(fr_gap({{0}}, {{1}}, {shifting}), {{2}})"
            )
            self._add("append", False, [value], VOID, f"{growing}.push_back({{1}})")
            self._add("_erase", False, [LONG, LONG], VOID, f"fr_erase({{0}}, {{1}}, {{2}}, {shifting}, {inside})")
        if container.form in ("set", "map"):
            self._add("_has", True, [key], BOOL, "{0}.count({1})")
            self._add("_erase", False, [key], BOOL, f"fr_erase_key({{0}}, {{1}}, {inside})")
        if container.form == "set":
            self._add("add", False, [key], VOID, "{0}.insert({1})")
        if container.form == "map":
            self._add_element(key, value, f"{unlocked}.at({{1}})", f"fr_address_for({unlocked}, {{1}})")
            put = f"fr_put({{0}}, {{1}}, {{2}}, {endings.ending(value, self._catalog)})"
            self._add("_set", False, [key, value], VOID, put)
            with suppress(Unsupported):
                self._add("_keys", True, [], self._keys(key), "{0}")

    def _add_element(self, key: CppType, value: CppType, element: str, address: str) -> None:
        with suppress(Unsupported):
            result = crossings.member(value, True, self._catalog, opened=False)
            self._add("_get", True, [key], result, element)
            if value.template == smart_pointers.UNIQUE:
                self._add(
                    "_take", False, [key], value, f"::std::move({endings.assigned(element, value, self._catalog)})"
                )
            # An object's views follow it by `_locate`. Anything else is a copy, for which `_find` is a shortcut.
            is_view = result.converter.kind == "pointer" and value.kind is Kind.RECORD and result.converter.arguments[2]
            if not value.equivalents:
                self._add("_locate" if is_view else "_find", True, [key], SIZE, address)

    def _add_parts(self) -> None:
        type_, whole = self._type, f"const_cast<{self._type.spelling}&>({{0}})"
        if type_.template not in vocabulary.TUPLES:
            is_optional = type_.template == vocabulary.OPTIONAL
            self._add("_index", True, [], LONG, "{0} ? 0 : -1" if is_optional else "{0}.index()")
        addresses = ""
        for i, each in enumerate(type_.arguments):
            part = vocabulary.part_of(type_, i, whole)
            self._add(f"_get{i}", True, [], crossings.member(each, True, self._catalog, opened=False), part)
            addresses += f"{{1}} == {i} && {vocabulary.holds_part(type_, i, '{0}')} ? (fr_size_t)fr_address({part}) : "
        self._add("_locate", True, [LONG], SIZE, f"{addresses}0")

    def _keys(self, key: CppType) -> Result:
        part = parts.part_result(key, self._catalog)
        body = f"for (auto& fr_e : fr_v) {parts.packed(0, part, 'fr_e.first')}"
        return parts.collected(parts.composite("l", [part.converter]), "list", body, [part], self._catalog)

    def _add_call(self, function: CppType) -> None:
        catalog = self._catalog
        callee = f"(*({self._type.spelling}*)@.fr_ptr)" if self._type.template else f"(({self._type.spelling})@.fr_ptr)"
        self_ = Argument(
            Converter("object", (TypeName(self._name), False, False, False, 0)), "", callee, Passing.REFERENCE
        )
        with suppress(Unsupported):
            inputs = [
                Input("self", self_),
                *(Input(f"arg{i}", crossings.argument(each, catalog)) for i, each in enumerate(function.arguments)),
            ]
            inputs = [replace(each, hold=lifetimes.unavoidable_hold(each.argument.passing)) for each in inputs]
            result = crossings.result(function.inner, catalog)
            self._scope.add_call(
                "call", Call(inputs, result, lambda values: f"{values[0]}({', '.join(values[1:])})", CallKind.METHOD)
            )
