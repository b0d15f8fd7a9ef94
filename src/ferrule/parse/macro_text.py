"""Macros as tokens: what they are made of, and what they expand to."""

from __future__ import annotations

from collections.abc import Container, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from ferrule.parse import libclang
from ferrule.parse.graphs import Measure, Search
from ferrule.parse.libclang import Cursor, TokenKind
from ferrule.parse.limits import DEEPEST, LARGEST_MACRO

Tokens = tuple[str, ...]

CLOSERS = {"(": ")", "[": "]", "{": "}"}
PLACEHOLDER = "fr_m"
"""With its index, stands for a macro's parameter."""
TOO_LARGE = f"it is a macro with more tokens than the limit of {LARGEST_MACRO:,}"
_NOT_IN_A_VALUE = {";", "_Pragma", "__LINE__", "__FILE__", "__COUNTER__", "__func__", "__PRETTY_FUNCTION__"}


@dataclass(frozen=True)
class Macro:
    parameters: Tokens | None
    body: Tokens


class Macros:
    def __init__(self, definitions: Iterable[Cursor], declared: Container[str]) -> None:
        self.cursors = {cursor.spelling: cursor for cursor in definitions}
        self.excesses: dict[str, str] = {}  # the limit that stopped an expansion, if one did
        self._declared = declared
        self._macros: dict[str, Macro] = {}
        self._room = 0  # the tokens that the present expansion may still make
        self._measure: Measure[str] = Measure(lambda token: self[token].body if token in self.cursors else (), str)
        self._commas: Search[str] = Search(self._comma, str)
        self._spoils: Search[str] = Search(self._spoiling, str)

    def __getitem__(self, name: str) -> Macro:
        if name not in self._macros:
            cursor = self.cursors[name]
            # A token that follows a line continuation starts with it.
            tokens = [each.spelling.lstrip("\\\r\n") for each in cursor.get_tokens() if each.kind != TokenKind.COMMENT]
            if libclang.is_function_like(cursor) and ")" in tokens:
                end = tokens.index(")")
                macro = Macro(tuple(token for token in tokens[2:end] if token != ","), tuple(tokens[end + 1 :]))
            else:
                macro = Macro(None, tuple(tokens[1:]))
            self._macros[name] = macro
        return self._macros[name]

    def may_be_list(self, name: str) -> bool:
        """Only the compiler can tell whether its commas part items."""
        return self._commas(name)

    def _comma(self, name: str) -> bool | list[str]:
        body = self[name].body
        return "," in body or "##" in body or [token for token in body if token in self.cursors]

    def may_be_type(self, name: str) -> bool:
        body = self[name].body
        return (body[0].isidentifier() or body[0] == "::") and not self.final_name(name)[0].isdigit()

    def is_too_large(self, name: str) -> bool:
        return self._measure(name).size > LARGEST_MACRO

    def is_harmless(self, name: str) -> bool:
        """Whether it can stand in a probe without spoiling the ones after it."""
        return not self._spoils(name) and not self.is_too_large(name)

    def _spoiling(self, name: str) -> bool | list[str]:
        body = self[name].body
        is_balanced = all(body.count(opener) == body.count(closer) for opener, closer in CLOSERS.items())
        if not is_balanced or body[:2] == ("[", "[") or not _NOT_IN_A_VALUE.isdisjoint(body):
            return True
        return [token for token in body if token in self.cursors]

    def final_name(self, name: str) -> str:
        """Follows macros that stand for a single name."""
        seen = set()
        while name in self.cursors and name not in seen and name not in self._declared:
            seen.add(name)
            macro = self[name]
            if macro.parameters is not None or len(body := unwrap(macro.body)) != 1:
                break
            name = body[0]
        return name

    def expansion(self, name: str) -> Tokens | None:
        """A function-like macro, with placeholders for its parameters, and the calls of macros in it expanded."""
        placeholders = [(f"{PLACEHOLDER}{i}",) for i, _ in enumerate(self[name].parameters or ())]
        self._room = LARGEST_MACRO
        try:
            return self._call(name, placeholders, ())
        except _NoExpansion as error:
            self.excesses[name] = str(error)
            return None

    def _call(self, name: str, arguments: Sequence[Tokens], outer: Tokens) -> Tokens:
        macro = self[name]
        parameters = macro.parameters or ()
        if len(arguments) != len(parameters) or "..." in parameters or {"#", "##"} & {*macro.body}:
            raise _NoExpansion
        given = dict(zip(parameters, arguments, strict=True))
        return self._expand(tuple(part for token in macro.body for part in given.get(token, (token,))), (*outer, name))

    def _expand(self, tokens: Tokens, outer: Tokens) -> Tokens:
        self._room -= len(tokens)
        if self._room < 0:
            raise _NoExpansion(TOO_LARGE)
        if len(outer) > DEEPEST:
            raise _NoExpansion(f"it nests function-like macros deeper than the limit of {DEEPEST}")
        expanded: list[str] = []
        at = 0
        while at < len(tokens):
            is_call = tokens[at + 1 : at + 2] == ("(",)
            name = self.final_name(tokens[at]) if is_call else tokens[at]
            if is_call and self._is_expanded(name) and name not in outer:
                end = closer_of(tokens, at + 1)
                inside = tokens[at + 2 : end]
                # One that has no placeholder to hide can be left to the compiler.
                with suppress(*[_NoExpansion] * (not any(map(is_placeholder, inside)))):
                    expanded += self._call(name, [self._expand(each, (*outer, "")) for each in split(inside)], outer)
                    at = end + 1
                    continue
            expanded.append(name if name in self._declared else tokens[at])
            at += 1
        return tuple(expanded)

    def _is_expanded(self, name: str) -> bool:
        return name in self.cursors and name not in self._declared and self[name].parameters is not None


class _NoExpansion(Exception):
    """A parameter is used as text, or the expansion is past a limit."""


def is_placeholder(token: str) -> bool:
    return token.startswith(PLACEHOLDER)


def closer_of(tokens: Sequence[str], start: int) -> int:
    depth = 0
    for at in range(start, len(tokens)):
        depth += (tokens[at] in CLOSERS) - (tokens[at] in CLOSERS.values())
        if not depth:
            return at
    return len(tokens)


def unwrap(tokens: Tokens) -> Tokens:
    while tokens[:1] == ("(",) and closer_of(tokens, 0) == len(tokens) - 1:
        tokens = tokens[1:-1]
    return tokens


def split(tokens: Tokens) -> list[Tokens]:
    """Splits at the commas that are outside all brackets."""
    parts, start, at = [], 0, 0
    while at < len(tokens):
        if tokens[at] == ",":
            parts.append(tokens[start:at])
            start = at + 1
        at = closer_of(tokens, at) + 1 if tokens[at] in CLOSERS else at + 1
    return [*parts, tokens[start:]] if tokens else []
