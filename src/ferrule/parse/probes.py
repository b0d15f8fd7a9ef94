"""Asks clang questions, by parsing the headers again with one line of C++ for each."""

from __future__ import annotations

from collections.abc import Sequence

from ferrule.parse import libclang
from ferrule.parse.declarations import CppType
from ferrule.parse.libclang import Cursor, CursorKind, Unit
from ferrule.parse.types import TypeReader

_MOST_ROUNDS = 8


class Probes:
    """Each question gives a ticket. After `run`, a ticket gives the answer, or nothing if it didn't compile."""

    def __init__(self) -> None:
        self._lines: list[str] = []
        self._answers: dict[int, Cursor] = {}

    def _ask(self, template: str) -> int:
        ticket = len(self._lines)
        self._lines.append(template.replace("fr_probe", f"fr_probe{ticket}"))
        return ticket

    def ask_number(self, expression: str) -> int:
        return self._ask(f"enum fr_probe : long {{ fr_probe_value = ({expression}) }};")

    def ask_type(self, expression: str) -> int:
        return self.ask_alias(f"decltype({expression})")

    def ask_constant(self, expression: str) -> int:
        return self._ask(f"constexpr auto fr_probe = ({expression});")

    def ask_value_type(self, expression: str) -> int:
        """Doesn't compile for a list."""
        return self._ask(f"auto fr_probe{{{expression}}};")

    def ask_single(self, expression: str) -> int:
        """Compiles for an expression of any type, but not for a list."""
        return self.ask_type(f"0, void({expression})")

    def ask_temporaries(self, expression: str) -> int:
        """Doesn't compile for a list."""
        return self._ask(f"int fr_probe = (0, void({expression}), 0);")

    def ask_integers(self, listed: str) -> int:
        """Their type is an array."""
        return self._ask(f"constexpr long fr_probe[] = {{{listed}}};")

    def ask_alias(self, type_: str) -> int:
        return self._ask(f"using fr_probe = {type_};")

    def ask_mangled_name(self, type_: str) -> int:
        return self._ask(f"void fr_probe({type_}*);")

    def ask_defined(self, macro: str) -> int:
        self._lines.append(f"#ifdef {macro}")
        ticket = self._ask("extern int fr_probe;")
        self._lines.append("#endif")
        return ticket

    def run(self, path: str, prelude: str, arguments: Sequence[str], types: TypeReader) -> Unit | None:
        self._types = types.for_another_unit()
        unit, start = None, 0
        for _ in range(_MOST_ROUNDS):
            if start < len(self._lines):
                unit, start = self._run_from(start, path, prelude, arguments)
        return unit

    def _run_from(self, start: int, path: str, prelude: str, arguments: Sequence[str]) -> tuple[Unit, int]:
        """A bad line can make clang lose its way for good. Gives the line to go on from."""
        first_line = prelude.count("\n") + 2 - start
        text = "\n".join([prelude, *self._lines[start:], f"extern int fr_probe{len(self._lines)};"])
        unit = libclang.parse(path, text, arguments, outline=True)
        failed = {
            part.location.line - first_line
            for error in libclang.errors(unit)
            for part in (error, *error.children)
            if part.location.file and part.location.file.name == path
        }
        last = start - 1
        for cursor in unit.cursor.get_children():
            ticket = cursor.spelling.removeprefix("fr_probe")
            if ticket.isdigit() and int(ticket) not in failed and not libclang.is_invalid(cursor):
                self._answers[last := int(ticket)] = cursor
        return unit, max((line for line in failed if last < line < len(self._lines)), default=last + 1) + 1

    def compiled(self, ticket: int) -> bool:
        return ticket in self._answers

    def number(self, ticket: int) -> int:
        return list(self._answers[ticket].get_children())[-1].enum_value if self.compiled(ticket) else 0

    def may_make_temporaries(self, ticket: int) -> bool:
        """clang wraps a full expression that has any, even in a conversion or a default, in a node that ends them."""
        return not self.compiled(ticket) or [*self._answers[ticket].get_children()][-1].kind != CursorKind.PAREN_EXPR

    def type(self, ticket: int) -> CppType | None:
        return self._types.read(self._answers[ticket].type.get_canonical()) if self.compiled(ticket) else None

    def pointee(self, ticket: int) -> Cursor | None:
        return (
            self._answers[ticket].type.get_canonical().get_pointee().get_declaration()
            if self.compiled(ticket)
            else None
        )

    def mangled_name(self, ticket: int) -> str:
        """What `typeid(T).name()` gives, found without the typeinfo symbol that a library may hide."""
        if not self.compiled(ticket):
            return ""
        return str(self._answers[ticket].mangled_name).partition(f"fr_probe{ticket}P")[2]
