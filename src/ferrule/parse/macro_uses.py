"""What a macro's expansion does with each of its parameters, which is all that there is to tell their types by."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from ferrule.parse.declarations import (
    DOUBLE,
    LONG,
    CppType,
    Declaration,
    Function,
    Kind,
    NameAlias,
    Parameter,
    Path,
    Record,
    Role,
    TypeAlias,
)
from ferrule.parse.macro_text import CLOSERS, Tokens, closer_of, is_placeholder, split

NUMBERS = (Kind.BOOL, Kind.INTEGER, Kind.REAL)
_NUMBER_WORD = re.compile(r"bool|char|short|int|long|signed|unsigned|float|double|const|u?int\w+_t|s?size_t")
_NOT_A_CALLEE = ("return", "and", "or", "not")


@dataclass
class Uses:
    passed_as: Parameter | None = None  # as a whole argument of a function, perhaps through a cast
    part_of: CppType | None = None  # wide enough for a number that it helps to compute for a function
    fields: set[str] = field(default_factory=set)
    has_arrow: bool = False
    is_unclear: bool = False  # somewhere, it is used in a way that a number might not be safe for


class UseFinder:
    def __init__(self, found: Iterable[Declaration]) -> None:
        self._declared: dict[Path, list[Declaration]] = defaultdict(list)
        for declaration in found:
            members = declaration.members if isinstance(declaration, Record) else ()
            for each in (declaration, *(f for f in members if isinstance(f, Function) and f.role is Role.STATIC)):
                self._declared[each.path].append(each)

    def callee(self, tokens: Tokens, opener: int) -> Function | None:
        """The library's function that is called with this bracket, if only one fits the count of arguments."""
        if not opener or tokens[opener] != "(":
            return None
        start = name_start(tokens, opener)
        if tokens[start - 1 : start] in (("->",), (".",)) or tokens[start - 1 : start + 1] == (">", "::"):
            return None
        count = len(split(tokens[opener + 1 : closer_of(tokens, opener)]))
        fitting = [
            each
            for each in self._named(tokens[start:opener])
            if isinstance(each, Function)
            and sum(not parameter.default for parameter in each.parameters) <= count
            and (count <= len(each.parameters) or each.variadic)
        ]
        return fitting[0] if len(fitting) == 1 else None

    def _named(self, qualified: Tokens) -> list[Declaration]:
        path: Path = ()
        for name in (token for token in qualified if token != "::"):
            path = next((each.target for each in self._declared.get(path, ()) if isinstance(each, NameAlias)), path)
            path += (name,)
        return self._declared.get(path, [])

    def uses(self, tokens: Tokens) -> dict[str, Uses]:
        """For each placeholder that occurs."""
        found: dict[str, Uses] = defaultdict(Uses)
        openers: list[int] = []
        opener_of: dict[int, int] = {}
        for at, token in enumerate(tokens):
            if token in CLOSERS:
                openers.append(at)
            elif token in CLOSERS.values() and openers:
                opener_of[at] = openers.pop()
            elif is_placeholder(token):
                self._note(found[token], tokens, at, openers, opener_of)
        return dict(found)

    def _note(self, uses: Uses, tokens: Tokens, at: int, openers: list[int], opener_of: Mapping[int, int]) -> None:
        start, end, casts = at, at + 1, list[Tokens]()
        while True:  # outward, over brackets and casts
            before, after = "".join(tokens[start - 1 : start]), "".join(tokens[end : end + 1])
            if after in ("->", ".") and not casts:
                uses.fields.update(tokens[end + 1 : end + 2])
                uses.has_arrow |= after == "->"
                return
            if (before, after) == ("(", ")") and not is_call(tokens, start - 1):
                start, end = start - 1, end + 1
            elif start - 1 in opener_of:
                casts.append(tokens[opener_of[start - 1] + 1 : start - 1])
                start = opener_of[start - 1]
            else:
                break
        is_number = all(map(self._is_number, casts))
        call = next((each for each in reversed(openers) if tokens[each] != "(" or is_call(tokens, each)), None)
        parameter = None if call is None else self._parameter(tokens, call, start)
        if call is None:
            uses.is_unclear |= not is_number or after in CLOSERS
        elif parameter and (start - 1 == call or before == ",") and after in (",", ")"):
            if not casts or self._survives(casts[0], parameter.type):
                uses.passed_as = uses.passed_as or parameter
            else:
                uses.is_unclear |= not self._is_number(casts[0])
        elif parameter and parameter.type.kind in NUMBERS and is_number:
            uses.part_of = uses.part_of or _widened(parameter.type)
        else:
            uses.is_unclear = True

    def _survives(self, cast: Tokens, wanted: CppType) -> bool:
        """Whether the function's type is right for what is cast to it. A callback's would have another signature."""
        if wanted.kind is not Kind.POINTER:
            return True
        return wanted.inner.kind is not Kind.FUNCTION and not self._is_number(cast)

    def _parameter(self, tokens: Tokens, call: int, at: int) -> Parameter | None:
        callee, place = self.callee(tokens, call), _place(tokens, call, at)
        return callee.parameters[place] if callee and place < len(callee.parameters) else None

    def _is_number(self, words: Tokens) -> bool:
        return all(
            _NUMBER_WORD.fullmatch(word)
            or any(isinstance(each, TypeAlias) and each.type.kind in NUMBERS for each in self._named((word,)))
            for word in words
        )


def _widened(number: CppType) -> CppType:
    return number if number.size >= LONG.size else DOUBLE if number.kind is Kind.REAL else LONG


def name_start(tokens: Tokens, end: int) -> int:
    """Where the name before `end` starts, with its scopes."""
    start = end - 1
    while start > 0 and tokens[start - 1] == "::":
        start -= 2 if start > 1 and tokens[start - 2].isidentifier() and tokens[start - 2] not in _NOT_A_CALLEE else 1
    return start


def is_call(tokens: Tokens, opener: int) -> bool:
    before = tokens[opener - 1] if opener else ""
    is_named_cast = before == ">" and any(token.endswith("_cast") for token in tokens[:opener])
    return is_named_cast or (before.isidentifier() and before not in _NOT_A_CALLEE)


def _place(tokens: Tokens, call: int, at: int) -> int:
    """Which of a call's arguments a token is in."""
    return len(split(tokens[call + 1 : at + 1])) - 1
