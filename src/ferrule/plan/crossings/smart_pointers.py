"""unique_ptr, shared_ptr and weak_ptr. Python sees the object itself, or None."""

from __future__ import annotations

from dataclasses import replace

from ferrule.parse.declarations import CppType, Kind
from ferrule.plan import crossings
from ferrule.plan.bindings import Converter, ThunkAddress, TypeName
from ferrule.plan.catalog import Catalog
from ferrule.plan.crossings.model import Argument, Neighbours, Passing, Pointing, Result, as_declared, input_value

UNIQUE, SHARED, WEAK = "std::unique_ptr", "std::shared_ptr", "std::weak_ptr"
_SHARE = "fr_share_of<::std::shared_ptr<const void>, ::std::weak_ptr<const void>>"


def _pointer_to(type_: CppType) -> CppType:
    target = type_.arguments[0]
    return (target.inner if target.kind is Kind.ARRAY else target).pointer()


def argument(type_: CppType, catalog: Catalog, _: Neighbours) -> Argument | None:
    value = input_value(type_)
    if value is None or value.template not in (UNIQUE, SHARED, WEAK) or not catalog.declares(value.arguments[0]):
        return None
    pointer = _pointer_to(value)
    raw = crossings.argument(pointer, catalog)
    if value.template == UNIQUE and type_.kind is Kind.REFERENCE:
        lent = f"fr_lent_unique<{value.spelling}>{{{value.spelling}({raw.unpack})}}.fr_it"
        return replace(raw, unpack=as_declared(type_, lent), passing=Passing.REFERENCE)
    if value.template == UNIQUE:
        is_virtual = f"__has_virtual_destructor({pointer.inner.spelling})"
        is_custom = not value.arguments[-1].name.startswith("std::default_delete")
        deletes_derived = is_custom or ThunkAddress(catalog.thunks.fact(is_virtual), is_fact=True)
        converter = Converter("unique", (raw.converter, deletes_derived))
        return Argument(converter, raw.annotation, f"{value.spelling}({raw.unpack})", Passing.TAKEN)

    shared = f"::std::shared_ptr<{pointer.inner.full_spelling}>"
    ending = "[fr_end = fr_s[2].fr_ptr, fr_run = (void (*)(void*))fr_s[2].fr_size](const void*) { fr_run(fr_end); }"
    adopt = catalog.thunks.function(
        f"fr_s->fr_ptr = new {_SHARE}({shared}(({pointer.spelling})fr_s[1].fr_ptr, {ending}));"
    )
    unpack = f"{value.spelling}(@.fr_ptr ? {shared}((({_SHARE}*)@.fr_size)->fr_it, {raw.unpack}) : {shared}())"
    converter = Converter("shared", (raw.converter, ThunkAddress(adopt)))
    return Argument(converter, raw.annotation, as_declared(type_, unpack))


def shared_pack(pointer: str) -> str:
    share = f"fr_s->fr_size = (fr_size_t) new {_SHARE}(::std::move(fr_p));"
    return f"{{ auto fr_p = {pointer}; fr_s->fr_ptr = (void*)fr_p.get(); {share} }}"


def result(type_: CppType, catalog: Catalog) -> Result | None:
    value = type_.referent
    if value.template not in (UNIQUE, SHARED, WEAK):
        return None
    pointer = _pointer_to(value)
    raw = crossings.result(pointer, catalog)
    if raw.converter.kind != "pointer":
        return None
    target, const, *_ = raw.converter.arguments
    if value.template != UNIQUE:
        locked = ".lock()" * (value.template == WEAK)
        pack = shared_pack(f"(@){locked}")
        return (
            Result(Converter("share", (target, const)), raw.annotation, pack) if isinstance(target, TypeName) else None
        )
    if type_.kind is Kind.REFERENCE:
        return replace(raw, pack="fr_s->fr_ptr = (void*)(@).get();")
    deleter = f"{value.spelling}::deleter_type"
    check = f'static_assert(__is_empty({deleter}), "the deleter has state");'
    destroy = catalog.thunks.function(f"{check} {deleter}()(({pointer.spelling})fr_s[1].fr_ptr);")
    converter = Converter("pointer", (*raw.converter.arguments, ThunkAddress(destroy)))
    # By value, so that one inside a container that C++ keeps fails to compile, and isn't emptied.
    return Result(converter, raw.annotation, f"fr_s->fr_ptr = (void*){value.spelling}(@).release();", Pointing.NOTHING)
