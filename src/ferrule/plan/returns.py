"""The rules `returns` and `deleter`: who owns a result that is a pointer or a reference."""

from __future__ import annotations

from dataclasses import replace

from ferrule.errors import BuildError
from ferrule.parse.declarations import CppType, Function, Kind, Role
from ferrule.plan import crossings
from ferrule.plan.bindings import Converter, ThunkAddress
from ferrule.plan.catalog import Catalog
from ferrule.plan.crossings import objects, text
from ferrule.plan.crossings.model import Pointing, Result
from ferrule.plan.rules import BUILTIN_DELETERS


def result_of(function: Function, catalog: Catalog) -> Result:
    """A rule that makes no sense for this result is for another function that its glob matches."""
    return _by_rule(function, function.result, catalog)


def output_of(function: Function, variable: CppType, catalog: Catalog) -> Result:
    """The rule is about the function's outputs, unless its own result is a pointer."""
    return crossings.result(variable, catalog) if function.result.target else _by_rule(function, variable, catalog)


def _by_rule(function: Function, type_: CppType, catalog: Catalog) -> Result:
    rule = catalog.rules.of(function)
    result = crossings.result(type_, catalog)
    returns, deleter = rule.get("returns"), rule.get("deleter")
    if returns == "bytes":
        result = text.as_bytes(type_, catalog) or result
    if type_.kind is Kind.POINTER and (returns == "owned" or deleter):
        return _owned(function, type_.inner, result, deleter, catalog)
    target = type_.target
    if target is None or target.kind is not Kind.RECORD or not catalog.declares(target):
        return result
    record = catalog.record(target)
    if returns == "borrowed" and type_.is_reference:
        return objects.view(record, target.const, catalog)
    if returns != "copy":
        return result
    copy = objects.owned(record, catalog)
    if type_.is_reference:
        return copy
    pack = f"[&]({type_.spelling} fr_p) {{ if ((fr_s->fr_size = !!fr_p)) {copy.pack.replace('@', '*fr_p')} }}(@);"
    return Result(Converter("optional", (copy.converter,)), result.annotation, pack, copy.pointing)


def _owned(function: Function, target: CppType, borrowed: Result, deleter: str | None, catalog: Catalog) -> Result:
    destroy = _destruction(function, target, deleter, catalog)
    if borrowed.converter.kind == "text":
        pack = f"auto* fr_p = @; {borrowed.pack.replace('@', 'fr_p')} if (fr_p) {destroy.replace('@', 'fr_p')}"
        return replace(borrowed, pack=pack)
    if borrowed.converter.kind != "pointer":
        return borrowed
    thunk = catalog.thunks.function(destroy.replace("@", "fr_s[1].fr_ptr"))
    converter = Converter("pointer", (*borrowed.converter.arguments, ThunkAddress(thunk)))
    # A factory is as likely to store its arguments as a constructor is.
    may_point = target.kind is Kind.RECORD and (catalog.record(target).may_store or not catalog.record(target).complete)
    return replace(borrowed, converter=converter, pointing=Pointing.ADOPTED if may_point else Pointing.NOTHING)


def _destruction(function: Function, target: CppType, deleter: str | None, catalog: Catalog) -> str:
    pointer = f"(({target.spelling}*)@)"
    if target.kind is Kind.RECORD:
        record = catalog.record(target)
        deleter = deleter or catalog.rules.of(record).get("deleter") or "delete"
        if deleter == "delete" and not record.complete:
            raise BuildError(
                f"{function.qualified_name} returns an owned {target.name}, which is an incomplete type. "
                "Add the function that frees one to the rule, as its deleter."
            )
    deleter = deleter or ("free" if target.kind in (Kind.VOID, Kind.CHARACTER) else "delete[]")
    named = catalog.rules.deleter(deleter, target)
    if named is None:
        assert deleter in BUILTIN_DELETERS
        return "__builtin_free((void*)@);" if deleter == "free" else f"{deleter} {pointer};"
    if named.role is Role.METHOD:
        return f"({pointer}->{named.spelling})();"
    wanted = named.parameters[0].type
    is_upcast = target.kind is Kind.RECORD and wanted.inner.kind is Kind.RECORD
    return f"({named.spelling})({pointer if is_upcast else f'({wanted.spelling})@'});"
