"""Matches the user's rules to declarations."""

from __future__ import annotations

import difflib
import fnmatch
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from typing import Any

from ferrule.errors import BuildError
from ferrule.parse.declarations import (
    SELF,
    CppType,
    Declaration,
    Enumeration,
    Function,
    Instance,
    Kind,
    Record,
    Role,
    Template,
)
from ferrule.plan.names import parameter_names

BUILTIN_DELETERS = ("free", "delete", "delete[]")
_NEEDLESS_SPACE = re.compile(r"(?<!\w) | (?!\w)")
_NO_RULES: Mapping[str, Any] = {}


class Rules:
    def __init__(
        self,
        rules: Mapping[str, Mapping[str, Any]],
        inherited: Mapping[str, Mapping[str, Any]],
        declarations: Iterable[Declaration],
        instances: Iterable[Instance],
        pruned: Collection[str],
    ) -> None:
        self._unread = tuple(f"{_squeeze(name)}::" for name in pruned)
        self._matched: dict[Declaration, dict[str, Any]] = defaultdict(dict)
        self._deleters: dict[str, list[Function]] = {}
        if not rules and not inherited:
            return
        by_name: dict[str, list[Declaration]] = defaultdict(list)
        for declaration in _with_members(declarations):
            for name in _names_of(declaration):
                by_name[name].append(declaration)

        for instance in instances:
            for name in {_squeeze(instance.request), *_names_of(instance.declaration)}:
                by_name[name].append(instance.declaration)
        for pattern, rule in inherited.items():
            with suppress(BuildError):  # it was checked against the base's declarations
                self._apply({pattern: rule}, by_name, explains=False)
        self._apply(rules, by_name)

    def _apply(
        self, rules: Mapping[str, Mapping[str, Any]], by_name: Mapping[str, list[Declaration]], explains: bool = True
    ) -> None:
        # The more exact rule comes later, and so wins: globs, then names, then signatures.
        for pattern in sorted(rules, key=lambda each: (_squeeze(each) in by_name, "(" in each)):
            key = _squeeze(pattern)
            names = [key] if key in by_name else _glob_matches(key, by_name)
            if not names and key.startswith(self._unread):
                continue
            if not names:
                raise BuildError(_no_match(pattern, by_name) if explains else pattern)
            matched = [declaration for name in names for declaration in by_name[name]]
            _check_applies(pattern, rules[pattern], matched)
            if deleter := rules[pattern].get("deleter"):
                self._deleters[deleter] = _find_deleters(deleter, by_name)
            for declaration in matched:
                self._matched[declaration].update(rules[pattern])

    def of(self, declaration: Declaration) -> Mapping[str, Any]:
        return self._matched.get(declaration, _NO_RULES)

    def parameters(self, function: Function, key: str) -> frozenset[int] | None:
        """The indexes of the parameters that a setting names, or None if there is no such setting."""
        setting = self.of(function).get(key)
        if setting is None:
            return None
        if setting is True:
            has_object = function.role is Role.METHOD and (key == "borrows" or not function.parameters)
            return frozenset([*range(len(function.parameters)), *[SELF] * has_object])
        return frozenset(index for each in _listed(setting) if (index := _index_of(each, function)) is not None)

    def lengths(self, function: Function) -> list[tuple[int, int]]:
        """The indexes of each pointer and its length, by the `buffer` rule."""
        pairs = (
            (_index_of(pointer, function), _index_of(length, function))
            for pointer, length in _pairs(self.of(function).get("buffer"))
        )
        found = [(pointer, length) for pointer, length in pairs if pointer is not None and length is not None]
        types = [parameter.type for parameter in function.parameters]
        return [
            (pointer, length)
            for pointer, length in found
            if types[pointer].kind is Kind.POINTER and types[length].kind is Kind.INTEGER
        ]

    def deleter(self, name: str, target: CppType) -> Function | None:
        """The overload that takes a pointer to `target`, if there is a choice."""
        found = self._deleters.get(name, [])
        exact = [each for each in found if each.parameters and each.parameters[0].type.inner.name == target.name]
        return next(iter(exact or found), None)

    def is_deleter(self, function: Function) -> bool:
        return any(function in found for found in self._deleters.values())


def skipped_by(*layers: Mapping[str, Mapping[str, Any]]) -> Callable[[str], bool]:
    """For the name of a namespace or a class, so that what is inside needn't be read."""
    settings = [
        (_squeeze(pattern), layer[pattern]["skip"])
        for layer in layers
        for pattern in sorted(layer, key=lambda each: not any(wildcard in each for wildcard in "*?["))
        if "skip" in layer[pattern] and "(" not in pattern
    ]

    @cache
    def is_skipped(name: str) -> bool:
        key = _squeeze(name)
        return next(
            (skip for pattern, skip in reversed(settings) if key == pattern or fnmatch.fnmatchcase(key, pattern)), False
        )

    return is_skipped


def _pairs(setting: Any) -> list[tuple[str | int, str | int]]:
    if isinstance(setting, Mapping):
        return list(setting.items())
    return (
        [] if not setting else list(map(tuple, setting)) if isinstance(setting[0], list | tuple) else [tuple(setting)]
    )


def _listed(setting: Any) -> list[str | int]:
    return [] if isinstance(setting, bool) else [setting] if isinstance(setting, str | int) else list(setting)


def _index_of(reference: str | int, function: Function) -> int | None:
    if isinstance(reference, int):
        return reference if 0 <= reference < len(function.parameters) else None
    written = [parameter.name for parameter in function.parameters]
    for names in (written, parameter_names(written)):
        if reference in names:
            return names.index(reference)
    return SELF if reference in ("self", "this") and function.role is Role.METHOD else None


def _check_applies(pattern: str, rule: Mapping[str, Any], matched: list[Declaration]) -> None:
    functions = [each for each in matched if isinstance(each, Function)]
    if any(isinstance(each, Template) for each in matched):
        return  # the rule is for its instances
    for key in rule.keys() & {"takes", "frees", "keeps", "borrows", "out", "buffer"}:
        if not functions:
            raise BuildError(f"the rule for {pattern!r} has {key}, but matches no function.")
        for reference in (
            [each for pair in _pairs(rule[key]) for each in pair] if key == "buffer" else _listed(rule[key])
        ):
            if all(_index_of(reference, function) is None for function in functions):
                names = dict.fromkeys(
                    name for each in functions for name in parameter_names(p.name for p in each.parameters)
                )
                raise BuildError(
                    f"the rule for {pattern!r} names no parameter with {key}={reference!r}. "
                    f"Choose from: {', '.join(names) or 'self'}."
                )
    outputs = (parameter.type.target for function in functions for parameter in function.parameters)
    results = [
        *(function.result for function in functions),
        *(each for each in outputs if each and each.kind is Kind.POINTER),
    ]
    if "returns" in rule and not any(each.target or each.kind is Kind.RECORD for each in results):
        raise BuildError(
            f"the rule for {pattern!r} has returns, but matches nothing that returns a pointer, a reference or text."
        )
    if (
        "deleter" in rule
        and not any(each.kind is Kind.POINTER for each in results)
        and not any(isinstance(each, Record) for each in matched)
    ):
        raise BuildError(
            f"the rule for {pattern!r} has a deleter, but matches no class, and nothing that returns a pointer."
        )


def _find_deleters(name: str, by_name: Mapping[str, list[Declaration]]) -> list[Function]:
    def can_free(function: Function) -> bool:
        rest = function.parameters if function.role is Role.METHOD else function.parameters[1:]
        takes_pointer = function.role is Role.METHOD or (
            bool(function.parameters) and function.parameters[0].type.kind is Kind.POINTER
        )
        return takes_pointer and all(parameter.default for parameter in rest)

    found = [each for each in by_name.get(_squeeze(name), []) if isinstance(each, Function) and can_free(each)]
    if not found and name not in BUILTIN_DELETERS:
        close = difflib.get_close_matches(name, [each for each in by_name if "(" not in each and each != name], n=1)
        raise BuildError(
            f"the deleter {name!r} isn't a function that takes just the pointer, "
            f"or one of {', '.join(BUILTIN_DELETERS)}." + (f" Did you mean {close[0]!r}?" if close else "")
        )
    return found


def _with_members(declarations: Iterable[Declaration]) -> Iterator[Declaration]:
    for declaration in declarations:
        yield declaration
        if isinstance(declaration, Record | Enumeration):
            yield from declaration.members


def _names_of(declaration: Declaration) -> set[str]:
    names = {declaration.qualified_name}
    if isinstance(declaration, Function):
        resolved = ", ".join(parameter.type.full_name for parameter in declaration.parameters)
        names |= {
            declaration.signature,
            f"{declaration.qualified_name}({resolved}){' const' * declaration.const}",
        }
        # Without `const`, a signature names the const method too.
        names |= {name.removesuffix(" const") for name in names}
    return set(map(_squeeze, names))


def _squeeze(name: str) -> str:
    return _NEEDLESS_SPACE.sub("", " ".join(name.split())).removeprefix("::")


def _glob_matches(pattern: str, names: Iterable[str]) -> list[str]:
    return [name for name in fnmatch.filter(names, pattern) if ("(" in pattern) == name.endswith((")", ")const"))]


def _no_match(pattern: str, by_name: Mapping[str, list[Declaration]]) -> str:
    key = _squeeze(pattern)
    nested = [name for name in by_name if name.endswith(f"::{key}")]
    suggestions = nested[:3] or difflib.get_close_matches(key, by_name, n=3)
    if suggestions:
        return f"the rule {pattern!r} matches nothing. Did you mean {' or '.join(map(repr, suggestions))}?"
    return f"the rule {pattern!r} matches nothing. Give a qualified name, a signature or a glob, such as 'ns::f*'."
