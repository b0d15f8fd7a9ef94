"""The generated C++: a prelude that includes the headers, units of thunks, and their index."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator, Sequence

import ferrule.runtime
from ferrule.errors import BuildError
from ferrule.plan.bindings import HELPER_PREFIX, Source, Thunk

PRELUDE = "prelude.h"
NAMED = "named.h"
UNBOUND = "unbound.h"
THUNK_FILE = "fr_thunk"
"""The file that the compiler names for a thunk. The line is the thunk's number plus one."""
THUNK_PREFIX = "fr_t"

_SUPPORT, _STREAM_BUFFER, _STDLIB_BRIDGE = (
    os.path.join(os.path.dirname(ferrule.runtime.__file__), "native", name)
    for name in ("compounds.h", "stream_buffer.h", "stdlib_bridge.h")
)
# Keywords of C++ that C code is free to use as names.
_FREE_IN_C = (
    *("catch", "class", "concept", "const_cast", "decltype", "delete", "dynamic_cast", "explicit", "export"),
    *("friend", "mutable", "namespace", "new", "noexcept", "operator", "private", "protected", "public"),
    *(
        "reinterpret_cast",
        "requires",
        "static_cast",
        "template",
        "this",
        "throw",
        "try",
        "typeid",
        "typename",
    ),
    *("using", "virtual"),
)
_BOOLEAN = ("bool", "true", "false")
_C_SPELLINGS = {
    "restrict": "__restrict",
    "_Bool": "fr_bool",
    "_Static_assert": "static_assert",
    "_Alignas": "alignas",
    "_Alignof": "alignof",
    "_Noreturn": "",
    "_Thread_local": "thread_local",
    "register": "",
}
# These turn into C++ when they see __cplusplus, so they must come before the keywords are renamed.
_BILINGUAL = ("stdlib.h", "math.h", "string.h", "stdio.h", "stddef.h", "wchar.h", "assert.h", "time.h")


def include(header: str) -> str:
    if not any(character in header for character in "\n\r\0"):
        if os.path.isabs(header) and '"' not in header:
            return f'#include "{header}"\n'
        if ">" not in header:
            return f"#include <{header}>\n"
    raise BuildError(f"C++ has no way to include a file named {header!r}. Rename it.")


def prelude(as_c: bool, owns_bool: bool) -> str:
    """C is compiled as C++, with the differences that a header can show smoothed over."""
    if not as_c:
        return f'{include(_SUPPORT)}#include "{UNBOUND}"\n#include "{NAMED}"\n'
    spellings = _C_SPELLINGS | {keyword: f"{keyword}_" for keyword in (*_FREE_IN_C, *_BOOLEAN * owns_bool)}
    return "".join(
        [
            include(_SUPPORT),
            *map(include, _BILINGUAL),
            "typedef bool fr_bool;\n",
            "#undef __THROW\n#define __THROW\n#undef __THROWNL\n#define __THROWNL\n#undef __NTH\n#define __NTH(f) f\n",
            *(f"#define {word} {spelling}\n" for word, spelling in spellings.items()),
            f'extern "C" {{\n#include "{NAMED}"\n}}\n',
            *(f"#undef {word}\n" for word in spellings),
        ]
    )


def unit(sources: Sequence[Source], numbers: Collection[Thunk], has_prelude: bool = False) -> str:
    helpers = sorted({helper for number in numbers for helper in sources[number].helpers})
    lines = [f'#include "{PRELUDE}"'] * (not has_prelude)
    if any(sources[number].needs_streams for number in numbers):
        lines.append(include(_STREAM_BUFFER))
    if any("::std::vector<" in sources[number].text for number in helpers):
        lines.append("#include <vector>")
    if any("__int128" in sources[number].text for number in (*numbers, *helpers)):  # it crosses as a pair
        lines.append("#include <utility>")
    # Unnamed, because another module has other code under the same names.
    lines += ["namespace {", *(line for number in helpers for line in _lines(sources[number], number)), "}"]
    lines += (line for number in numbers for line in _lines(sources[number], number))
    return "\n".join([*lines, ""])


def _lines(source: Source, number: Thunk) -> Iterator[str]:
    yield from (f'#pragma push_macro("{macro}")\n#undef {macro}' for macro in source.hidden_macros)
    yield f'#line {number + 1} "{THUNK_FILE}"'
    if source.form == "helper":
        yield source.text.replace("fr_this", f"{HELPER_PREFIX}{number}")
    elif source.form == "fact":
        yield f"FR_FACT({THUNK_PREFIX}{number}) = (fr_size_t)({source.text});"
    else:
        yield f"FR_THUNK({THUNK_PREFIX}{number}) {{ {source.text} }}"
    yield from (f'#pragma pop_macro("{macro}")' for macro in source.hidden_macros)


def entries(count: int) -> str:
    """An entry point for each method, and the bridge to the module's standard library."""
    return "\n".join(
        [
            include(_STDLIB_BRIDGE),
            f"FR_HIDDEN fr_method fr_methods[{count + 1}] = {{}};",
            *(f"FR_ENTRY({number})" for number in range(count)),
            f"FR_HIDDEN const fr_entry fr_entries[] = {{{''.join(f'fr_e{number}, ' for number in range(count))}0}};",
            "",
        ]
    )


def index(sources: Sequence[Source], dropped: Collection[Thunk], name: str) -> str:
    """The only code that names the thunks, so that leaving one out here lets the linker discard it."""
    built = {number: None for number, source in enumerate(sources) if number not in dropped and source.form != "helper"}
    thunks = (f"&{THUNK_PREFIX}{number}" if number in built else "0" for number in range(len(sources)))
    return "\n".join(
        [
            include(_SUPPORT),
            *(f"FR_HIDDEN const char {THUNK_PREFIX}{number};" for number in built),
            "const fr_host* fr_runtime;",
            "FR_HIDDEN fr_method fr_methods[];",
            "FR_HIDDEN const fr_entry fr_entries[];",
            "FR_HIDDEN const fr_stdlib_bridge fr_bridge;",
            f"static const void* const fr_thunks[] = {{{', '.join([*thunks, '0'])}}};",
            'extern "C" __attribute__((visibility("default")))',
            f"const fr_index {name} = {{fr_thunks, fr_entries, fr_methods, &fr_runtime, &fr_bridge}};",
            "",
        ]
    )
