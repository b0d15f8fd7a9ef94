"""Checks a module's options, and brings them into the one form that the cache is keyed on.

This runs on every load, so it imports nothing that a bare interpreter hasn't.
"""

from __future__ import annotations

import os

from ferrule.errors import BuildError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Mapping
    from typing import Any, TypedDict

    class Options(TypedDict):
        name: str
        headers: tuple[str, ...]  # absolute, or to be searched for
        code: str | None
        sources: tuple[str, ...]
        include_dirs: tuple[str, ...]
        libraries: tuple[str, ...]
        library_dirs: tuple[str, ...]
        defines: tuple[str, ...]
        std: str | None
        flags: tuple[str, ...]
        own_flags: tuple[str, ...]  # for its generated code alone, and not inherited
        pkg_config: tuple[str, ...]
        instantiate: tuple[str, ...]
        unbound_headers: tuple[str, ...]
        imports: tuple[str, ...]  # Python modules that have to be loaded before the library is
        requires: tuple[str, ...]  # the Python packages that it was built for, pinned
        converters: dict[str, str]
        equivalents: dict[str, tuple[str, ...]]  # what it takes, and then what it gives if that differs
        python_types: dict[str, str]
        rules: dict[str, dict[str, Any]]
        bases: tuple[str, ...]  # the builds that it inherits from
        inherited_rules: dict[str, dict[str, Any]]  # which need not match anything
        is_add_on: bool  # binds nothing but `instantiate`
        precompiled: str  # the build among those whose precompiled headers it starts with, if any
        is_portable: bool  # for a wheel: holds no path of the machine that built it
        cwd: str  # empty unless the result can depend on it

else:
    Options = dict

PRECOMPILED_FILE = "prelude.ast"
"""A build that has this has precompiled headers."""

LISTS = (
    "headers",
    "sources",
    "include_dirs",
    "libraries",
    "library_dirs",
    "defines",
    "flags",
    "own_flags",
    "pkg_config",
    "instantiate",
    "unbound_headers",
    "imports",
    "requires",
)
TEXTS = ("name", "code", "std")
TABLES = ("converters", "equivalents", "python_types")
KEYS = (*LISTS, *TEXTS, *TABLES, "rules")
_PARAMETERS = ((bool, str, int, list, tuple), "True, False, a parameter's name or index, or a list of those")
_RULE_TYPES: dict[str, tuple[tuple[type, ...], str]] = {
    "skip": ((bool,), "a bool"),
    **dict.fromkeys(("rename", "returns", "deleter", "guard"), ((str,), "a str")),
    **dict.fromkeys(("takes", "frees", "keeps", "borrows", "out"), _PARAMETERS),
    "buffer": ((dict, list, tuple), "a pointer with its length, as in {'data': 'size'}"),
    "release_gil": ((bool,), "a bool"),
    "final": ((bool,), "a bool"),
}
_RETURNS = ("owned", "borrowed", "copy", "bytes")


def combine(*layers: Mapping[str, Any]) -> Options:
    """Later layers add to the lists and the rules of earlier ones, and replace the rest."""
    lists: dict[str, tuple[str, ...]] = dict.fromkeys(LISTS, ())
    texts: dict[str, str | None] = dict.fromkeys(TEXTS)
    rules: dict[str, dict[str, Any]] = {}
    tables: dict[str, dict[str, Any]] = {key: {} for key in TABLES}
    for layer in layers:
        for key, value in layer.items():
            if key not in KEYS:
                raise BuildError(f"there is no option {key!r}. {suggestion(key, KEYS)}")
            if value is None:
                continue
            if key in LISTS:
                lists[key] += _as_list(key, value)
            elif key in TEXTS:
                texts[key] = _as_text(key, str(value) if key == "std" and type(value) is int else value)
            elif key in TABLES:
                checked = _as_list if key == "equivalents" else _as_text
                tables[key] |= {pattern: checked(key, each) for pattern, each in _as_dict(key, value).items()}
            else:
                for pattern, rule in _as_dict("rules", value).items():
                    rules[pattern] = rules.get(pattern, {}) | _checked_rule(pattern, rule)

    headers = tuple(map(_found, lists["headers"]))
    code = texts["code"]
    if not headers and code is None:
        raise BuildError("there is nothing to bind. Name a header, or give C++ as code.")
    for pattern in [each for each in rules if _is_function_type(each) and rules[each].keys() == {"rename"}]:
        code = f"{code or ''}\nusing {rules.pop(pattern)['rename']} = {_checked_request(pattern)};"
    uses_cwd = lists["flags"] or any(flag.startswith("@") for flag in lists["own_flags"])
    first = os.path.splitext(os.path.basename(headers[0]))[0] if headers else "code"
    return {
        "name": texts["name"] or "".join(each if f"_{each}".isidentifier() else "_" for each in first),
        "headers": headers,
        "code": code,
        "sources": tuple(dict.fromkeys(map(os.path.abspath, lists["sources"]))),
        "include_dirs": tuple(map(os.path.abspath, lists["include_dirs"])),
        "libraries": tuple(os.path.abspath(each) if is_library_path(each) else each for each in lists["libraries"]),
        "library_dirs": tuple(map(os.path.abspath, lists["library_dirs"])),
        "defines": lists["defines"],
        "std": texts["std"],
        "flags": tuple(map(_anchor_response_file, lists["flags"])),
        "own_flags": lists["own_flags"],
        "pkg_config": lists["pkg_config"],
        "instantiate": tuple(map(_checked_request, lists["instantiate"])),
        "unbound_headers": tuple(dict.fromkeys(map(_found, lists["unbound_headers"]))),
        "imports": tuple(dict.fromkeys(lists["imports"])),
        "requires": tuple(dict.fromkeys(lists["requires"])),
        "converters": tables["converters"],
        "equivalents": tables["equivalents"],
        "python_types": tables["python_types"],
        "rules": rules,
        "bases": (),
        "inherited_rules": {},
        "is_add_on": False,
        "precompiled": "",
        "is_portable": False,
        "cwd": os.getcwd() if uses_cwd or _may_include_by_quotes(code or "") else "",
    }


def _anchor_response_file(flag: str) -> str:
    """A module that inherits `flag` may be built from another working directory."""
    return "@" + os.path.join(os.getcwd(), flag[1:]) if flag.startswith("@") else flag


def _may_include_by_quotes(code: str) -> bool:
    return '"' in code and not all(rest.lstrip(" \t(").startswith("<") for rest in code.split("include")[1:])


def _is_function_type(pattern: str) -> bool:
    return pattern.startswith("std::function<") or pattern.partition("(")[2].replace(" ", "").startswith("*)(")


def _found(header: str) -> str:
    return os.path.abspath(header) if os.path.isfile(header) else header


def _checked_request(request: str) -> str:
    if any(each in request for each in (*";{}#@\\\"'\r", "//", "/*")) or request.count("(") != request.count(")"):
        raise BuildError(f"instantiate can't take {request!r}, which isn't the name of a type or a function.")
    return request


def is_library_path(library: str) -> bool:
    return os.sep in library or ("." in library and os.path.isfile(library))


def _as_text(key: str, value: object) -> str:
    text = os.fsdecode(value) if isinstance(value, os.PathLike) and key != "code" else value
    if not isinstance(text, str):
        raise BuildError(f"{key} takes text, not {type(value).__name__}: {value!r}")
    if key != "code" and (not text or "\0" in text or "\n" in text):
        raise BuildError(f"{key} can't be empty, or have a line break or a NUL: {text!r}")
    return str(text)


def _as_list(key: str, value: Any) -> tuple[str, ...]:
    if key == "defines" and hasattr(value, "items"):
        value = [
            name if each is None else f"{name}={int(each) if type(each) is bool else each}"
            for name, each in value.items()
        ]
    elif key in ("flags", "own_flags") and isinstance(value, str):
        value = _split_flags(value)
    elif isinstance(value, str | bytes | os.PathLike) or not hasattr(value, "__iter__"):
        value = [value]
    return tuple(_as_text(key, each) for each in value)


def _split_flags(flags: str) -> list[str]:
    """At the spaces outside quotes. The quotes stay, as in `-DNAME="a b"`."""
    parts = flags.split('"')
    parts[::2] = [part.replace(" ", "\0") for part in parts[::2]]
    return list(filter(None, '"'.join(parts).split("\0")))


def _as_dict(what: str, value: Any) -> dict[str, Any]:
    if not hasattr(value, "items") or not all(isinstance(key, str) for key in value):
        raise BuildError(
            f"{what} must be a dict with text keys, as in rules={{'ns::f': {{'skip': True}}}}, not {value!r}"
        )
    return dict(value)


def _checked_rule(pattern: str, value: object) -> dict[str, Any]:
    rule = _as_dict(f"the rule for {pattern!r}", value)
    for key, setting in rule.items():
        if key not in _RULE_TYPES:
            raise BuildError(f"the rule for {pattern!r} has the unknown key {key!r}. {suggestion(key, _RULE_TYPES)}")
        types, expected = _RULE_TYPES[key]
        parts = setting if isinstance(setting, list | tuple) else ()
        if key == "buffer":
            pairs = (
                setting.items()
                if isinstance(setting, dict)
                else parts
                if parts and isinstance(parts[0], list | tuple)
                else [parts]
            )
            parts = [
                each
                for pair in pairs
                for each in (pair if isinstance(pair, list | tuple) and len(pair) == 2 else [None])
            ]
        if not isinstance(setting, types) or not all(type(each) in (str, int) for each in parts):
            raise BuildError(f"in the rule for {pattern!r}, {key} must be {expected}, not {setting!r}")
    if rule.get("returns", "owned") not in _RETURNS:
        raise BuildError(
            f"the rule for {pattern!r} has returns={rule['returns']!r}. {suggestion(rule['returns'], _RETURNS)}"
        )
    if not all(part.isidentifier() for part in rule.get("guard", "f").split("::")):
        raise BuildError(f"in the rule for {pattern!r}, guard must name a C++ function, not {rule['guard']!r}")
    if "rename" in rule:
        import keyword

        if not rule["rename"].isidentifier() or keyword.iskeyword(rule["rename"]):
            raise BuildError(f"in the rule for {pattern!r}, rename must be a Python name, not {rule['rename']!r}")
    return rule


def suggestion(word: str, choices: Iterable[str]) -> str:
    import difflib

    close = difflib.get_close_matches(word, list(choices), n=1)
    return f"Did you mean {close[0]!r}?" if close else f"Choose from {', '.join(list(choices)[:20])}."
