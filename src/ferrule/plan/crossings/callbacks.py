"""std::function and C function pointers: any callable goes in, and a FunctionPointer comes out."""

from __future__ import annotations

from dataclasses import dataclass, replace

from ferrule.parse.declarations import VARIADIC, CppType, Kind
from ferrule.plan import crossings, lengths
from ferrule.plan.bindings import Class, Converter, Hold, Storage, ThunkAddress, TypeName
from ferrule.plan.catalog import Catalog
from ferrule.plan.crossings import buffers, cells, containers, numbers, parts, text
from ferrule.plan.crossings.model import (
    HOLE,
    UNKNOWN_COUNT,
    Argument,
    Neighbours,
    Passing,
    Pointing,
    Result,
    as_declared,
    input_value,
)
from ferrule.plan.thunks import Unsupported

_FUNCTION = "std::function"
_MOST_ARGUMENTS = 32
_RESULT_HOLDS = {Passing.COPY: Hold.NOTHING, Passing.TAKEN: Hold.TAKEN, Passing.POINTER: Hold.ALWAYS}


@dataclass(frozen=True)
class Stub:
    """The inside of a C++ function that calls Python."""

    signature: Converter
    annotation: str
    parameters: str
    packing: str
    value: str  # the result, from the slot `fr_r`
    state: str  # members for the class that the function is in
    is_numeric: bool  # then the arguments are in slots after `fr_r`, and not handed to `fr_c`

    def calling(self, closure: str, unwinds: bool) -> str:
        """Returns if Python gave a result."""
        flag = _spell_may_unwind(unwinds)
        if self.is_numeric:
            call = f"fr_check_result(fr_runtime->fr_call({closure}, fr_r, {flag}), fr_r)"
            return f"{self.packing} if ({call}) return {self.value};"
        return f"{{ fr_callback fr_c({closure}, {flag}); {self.packing} }}"

    def overriding(self, method: int, unwinds: bool, base: str) -> str:
        """Likewise, and runs `base` if it is the base's turn."""
        flag = _spell_may_unwind(unwinds)
        if not self.is_numeric:
            callback = f"fr_callback fr_c(fr_tie, {method}, {flag});"
            return f"{{ {callback} {self.packing} if (fr_c.fr_wants_base) {{ {base} }} }}"
        call = f"fr_check_result(fr_runtime->fr_call_override(&fr_tie, {method}, fr_r, {flag}, &fr_base), fr_r)"
        returning = f"if (fr_tie.fr_has({method}) && {call}) return {self.value};"
        return f"bool fr_base = true; {self.packing} {returning} if (fr_base) {{ {base} }}"


def _spell_may_unwind(unwinds: bool) -> str:
    return "fr_has_exceptions" if unwinds else "false"


def stub(function: CppType, catalog: Catalog, name: str = "", store: str = "") -> Stub:
    """`store` names a member that can hold the result."""
    types = function.arguments
    if function.template == VARIADIC:
        raise Unsupported(f"Python can't be called as a {function.name}")
    if len(types) > _MOST_ARGUMENTS:
        raise Unsupported(f"Python can't be called with more arguments than the limit of {_MOST_ARGUMENTS}")
    given = [_given(function, i, catalog) for i in range(len(types))]
    packs = [
        parts.packed(i, each, f"static_cast<fr_same<{types[i].spelling}>&&>(fr_a{i})", "fr_c.fr_it")
        for i, (each, _) in enumerate(given)
    ]
    updates = [
        f"if (fr_slot* fr_n = fr_c.fr_changed({i})) fr_a{i} = {changed.unpack.replace(HOLE, '(*fr_n)')};"
        for i, (_, changed) in enumerate(given)
        if changed
    ]
    returned, value, state = None, "", ""
    if function.inner.kind is not Kind.VOID:
        returned = _returned(function.inner, catalog)
        value = returned.unpack.replace(HOLE, "(*fr_r)")
        if store and function.inner.is_reference and function.inner.inner.const and returned.converter.kind == "box":
            state, value = f"mutable fr_store<{function.inner.inner.spelling}> {store};", f"{store}({value})"
    hold = _RESULT_HOLDS.get(returned.passing, Hold.LATEST) if returned else Hold.NOTHING
    signature = Converter(
        "signature", (name, int(hold), returned.converter if returned else 0, *(each.converter for each, _ in given))
    )
    run = f"if (fr_slot* fr_r = fr_c.fr_run()) {{ {' '.join(updates)} return {value}; }}"
    annotation = (
        f"Callable[[{', '.join(each.annotation for each, _ in given)}], {returned.annotation if returned else 'None'}]"
    )
    parameters = ", ".join(f"fr_same<{each.spelling}> fr_a{i}" for i, each in enumerate(types))
    if all(map(numbers.converter, types)) and (returned is None or numbers.converter(function.inner)):
        slots = (
            each.pack.replace("fr_s->", f"fr_r[{i + 1}].").replace(HOLE, f"fr_a{i}")
            for i, (each, _) in enumerate(given)
        )
        return Stub(
            signature, annotation, parameters, f"fr_slot fr_r[{len(types) + 1}]; {' '.join(slots)}", value, "", True
        )
    return Stub(
        signature, annotation, parameters, f"if (fr_c.fr_it) {{ {' '.join(packs)} {run} }}", value, state, False
    )


def zero(function: CppType) -> str:
    return "return;" if function.inner.kind is Kind.VOID else f"return fr_zero<{function.inner.spelling}>(0);"


def _given(function: CppType, index: int, catalog: Catalog) -> tuple[Result, Argument | None]:
    """How an argument reaches Python, and for one in a Ref, how it comes back."""
    type_, target = function.arguments[index], function.arguments[index].referent
    if text.is_c_string(type_):
        if not type_.inner.const:  # a buffer to fill, which need have no terminator
            return _required(buffers.pointer_result(type_.inner, UNKNOWN_COUNT, catalog)), None
        if lengths.is_counted(function, index):
            # By custom, a negative length means that there is a terminator.
            length = f"fr_a{index + 1}"
            pack = f"if (!@ || (long){length} < 0) fr_c_string(fr_s, @); else fr_chars(fr_s, @, {length});"
            return replace(crossings.result(type_, catalog), pack=f"{{ {pack} }}"), None
    is_container = containers.container_of(target) is not None
    if type_.kind is Kind.REFERENCE and not is_container and cells.variable_of(type_, catalog):
        value, changed = parts.part_result(target, catalog), parts.part_argument(target, catalog)
        if changed.passing is not Passing.COPY:
            raise Unsupported(f"a callback can't change a {type_.name}")
        return replace(value, converter=Converter("lent", (value.converter, changed.converter))), changed
    if type_.kind is Kind.RVALUE_REFERENCE or (is_container and target.const):
        return parts.part_result(target, catalog), None
    result = crossings.result(type_, catalog)
    is_lent = type_.is_reference or target.template == "std::span"
    return replace(result, converter=Converter("lent", (result.converter,))) if is_lent else result, None


def _required(result: Result | None) -> Result:
    assert result is not None
    return result


def _returned(type_: CppType, catalog: Catalog) -> Argument:
    found = crossings.argument(type_, catalog)
    if found.passing is Passing.TAKEN and containers.container_of(type_):
        raise Unsupported(f"Python can't return a {type_.name}")
    if found.lasting:
        return found.lasting()
    is_held = found.converter.kind in ("object", "box") and not cells.variable_of(type_, catalog)
    if type_.is_reference and not is_held:
        raise Unsupported(f"Python can't return a {type_.name}")
    return found


def function_of(type_: CppType) -> CppType | None:
    """The function type inside a std::function or a function pointer."""
    if type_.template == _FUNCTION:
        return type_.arguments[0]
    if type_.kind is Kind.FUNCTION:
        return type_
    return type_.inner if type_.kind is Kind.POINTER and type_.inner.kind is Kind.FUNCTION else None


def class_of(type_: CppType, catalog: Catalog) -> TypeName:
    type_ = replace(type_.pointer() if type_.kind is Kind.FUNCTION else type_, const=False)
    key = type_.name if type_.template else type_.inner.name
    if key not in catalog.helpers:
        destroy = catalog.thunks.function(f"delete ({type_.spelling}*)fr_s[1].fr_ptr;") if type_.template else None
        catalog.helpers[key] = Class(
            catalog.alias_of(key) or type_.name.replace(".", "…"), type_.name, storage=Storage(destroy=destroy)
        )
        catalog.functions[key] = type_
    return TypeName(key)


def argument(type_: CppType, catalog: Catalog, _: Neighbours) -> Argument | None:
    is_function_reference = type_.is_reference and type_.inner.kind is Kind.FUNCTION
    value = type_.inner if is_function_reference else input_value(type_)
    if value is None or (function := function_of(value)) is None:
        return None
    cls = class_of(value, catalog)
    pointer = f"{'*' * is_function_reference}({function.spelling}*)@.fr_ptr"
    try:
        converter, annotation, unpack = _callable(value, function, cls, catalog)
    except Unsupported:
        if value.template:
            raise
        # One that came from C++ can still go back.
        return Argument(
            Converter("object", (cls, False, not is_function_reference, False, 0)), f"{value.name} | None", pointer
        )
    if not value.template:
        return Argument(converter, f"{annotation} | None", pointer, Passing.CALLBACK)
    return parts.lasting(type_, Argument(converter, f"{annotation} | None", as_declared(type_, unpack)), catalog)


def _callable(value: CppType, function: CppType, cls: TypeName, catalog: Catalog) -> tuple[Converter, str, str]:
    made, returns, thunks = (
        stub(function, catalog, store="fr_last" if value.template else ""),
        f"fr_same<{function.inner.spelling}>",
        catalog.thunks,
    )
    if not value.template:
        body = made.calling("fr_runtime->fr_entered_closure()", unwinds=False)
        entry = thunks.helper(f"inline {returns} fr_this({made.parameters}) {{ {body} {zero(function)} }}")
        address = ThunkAddress(thunks.fact(f"&{entry}"), is_fact=True)
        return Converter("callable", (cls, made.signature, address)), made.annotation, ""
    call = f"{returns} operator()({made.parameters}) const {{ {made.calling('fr_it', unwinds=True)} {zero(function)} }}"
    closure = thunks.helper(f"struct fr_this : fr_closure {{ using fr_closure::fr_closure; {made.state} {call} }};")
    whole = value.spelling
    unpack = f"(@.fr_size ? {whole}({closure}(@)) : @.fr_ptr ? *({whole} const*)@.fr_ptr : {whole}())"
    return Converter("callable", (cls, made.signature)), made.annotation, unpack


def result(type_: CppType, catalog: Catalog) -> Result | None:
    value = type_.referent
    if function_of(value) is None:
        return None
    cls = class_of(value, catalog)
    annotation = f"{catalog.helpers[cls.name].qualified_name} | None"
    if not value.template:
        return Result(
            Converter("pointer", (cls, False, False, UNKNOWN_COUNT)), annotation, "fr_s->fr_ptr = (void*)(@);"
        )
    whole = value.spelling
    pack = f"{{ {whole} fr_f(@); if ((fr_s->fr_size = !!fr_f)) fr_s->fr_ptr = new {whole}(::std::move(fr_f)); }}"
    return Result(Converter("optional", (Converter("owned", (cls, False, False)),)), annotation, pack, Pointing.ADOPTED)
