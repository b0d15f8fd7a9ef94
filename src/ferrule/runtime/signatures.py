"""Signatures as text, for docstrings, `inspect.signature` and error messages."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .table import Table

METHOD, CONSTRUCTOR = 1, 2


def parameters_of(table: Table, overload: tuple[Any, ...]) -> list[tuple[str, str, str | None]]:
    """The name, annotation and default of each."""
    return [(record[1], record[3], record[4]) for record in map(table.__getitem__, overload[0])]


def heading(table: Table, name: str, overload: tuple[Any, ...]) -> str:
    parts = [
        "self" if i == 0 and parameter == "self" else f"{parameter}: {annotation}{f' = {default}' if default else ''}"
        for i, (parameter, annotation, default) in enumerate(parameters_of(table, overload))
    ]
    return f"{name}({', '.join(parts)})" + (
        " = delete" if overload[2] == "deleted" else "" if overload[6] == CONSTRUCTOR else f" -> {overload[2]}"
    )


def describe(table: Table, name: str, overloads: tuple[Any, ...]) -> str:
    # Overloads that differ only in ways that Python can't see, such as const, are shown once.
    shown: dict[str, str] = {}
    for overload in overloads:
        key = heading(table, name, overload)
        shown[key] = shown.get(key) or overload[7]
    return "\n\n".join(f"{key}\n\n{doc}" if doc else key for key, doc in shown.items())


def text_signature(table: Table, name: str, overloads: tuple[Any, ...], is_method: bool = False) -> str:
    """The preface of a docstring that `inspect.signature` reads."""
    first = ["$self", "/"] if is_method else []
    forms = {
        ", ".join(first + [_plain(each, default) for each, _, default in parameters_of(table, overload)[is_method:]])
        for overload in overloads
    }
    form = forms.pop() if len(forms) == 1 else ""
    if forms or not form.isascii():
        form = ", ".join([*first, "*args", "**kwargs"])
    return f"{name}({form})\n--\n\n"


def docstring(table: Table, name: str, overloads: tuple[Any, ...], is_method: bool) -> str:
    text = text_signature(table, name, overloads, is_method) + describe(table, name, overloads)
    return text.encode(errors="replace").decode()


def _plain(name: str, default: str | None) -> str:
    return name if default is None else f"{name}={literal_default(default)}"


def literal_default(default: str) -> str:
    """Itself if it is Python too, and else `...`."""
    is_text = default[0] == default[-1] == "'" and default.count("'") == 2 and default.isascii()
    is_number = default.lstrip("-").replace(".", "", 1).replace("e-", "", 1).replace("e+", "", 1).isdecimal()
    is_octal = default.lstrip("-")[:1] == "0" and default.lstrip("-")[1:2].isdecimal()
    is_literal = is_text or (is_number and not is_octal) or default in ("True", "False", "None")
    return default if is_literal else "..."
