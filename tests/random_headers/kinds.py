"""Random types, each of which makes random values, written in both languages."""

from collections.abc import Callable
from typing import NamedTuple

from .header import Code, call, python_name


class Kind(NamedTuple):
    cpp: str
    value: Callable[[], Code]


def span(bits, is_signed):
    return (-(2 ** (bits - 1)), 2 ** (bits - 1) - 1) if is_signed else (0, 2**bits - 1)


WIDTHS = {"char": 8, "short": 16, "int": 32, "long": 64, "long long": 64}
INTEGERS = {f"unsigned {name}": span(bits, False) for name, bits in WIDTHS.items()}
INTEGERS |= {name.replace("char", "signed char"): span(bits, True) for name, bits in WIDTHS.items()}
LETTERS = {"char": "aZ0 '\"\\\n\x7f", "wchar_t": "aé€😀", "char16_t": "aé€", "char32_t": "aé€😀"}
WIDE = {"std::wstring": "L", "std::u16string": "u", "std::u32string": "U"}


def between(h, low, high):
    near = [each for each in (0, 1, -1, 255, 256, 2**30, -(2**30), 2**31, 2**32, 2**63) if low <= each <= high]
    return h.choice([low, high, h.choice(near), h.randint(low, high), h.randint(max(low, -9), min(high, 9))])


def literal(number):
    return f"{number}ULL" if number >= 0 else f"({number + 1}LL - 1)"


def integer(h, name=None, limits=None):
    name = name or h.choice(list(INTEGERS))

    def value():
        number = between(h, *(limits or INTEGERS[name]))
        return Code(f"({name}){literal(number)}", str(number))

    return Kind(name, value)


def real(h, name=None):
    name = name or h.choice(["float", "double", "long double"])

    def value():
        if h.chance(0.1):
            return Code(f"({name})-__builtin_inf()", "float('-inf')")
        exponent = 37 if name == "float" else 307
        number = h.choice(
            [-0.0, 0.1, 5e-324, h.uniform(-9, 9), h.uniform(-9, 9) * 10.0 ** h.randint(-exponent, exponent)]
        )
        return Code(f"({name}){number.hex()}", repr(number))

    return Kind(name, value)


def boolean(h):
    return Kind("bool", lambda: h.choice([Code("true", "True"), Code("false", "False")]))


def character(h):
    name = h.choice(list(LETTERS))
    return Kind(name, lambda: Code(f"{name}({ord(letter := h.choice(LETTERS[name]))})", ascii(letter)))


def text(h, name="std::string"):
    def value():
        letters = "ab Z\"'\\\n%?é€😀" + "\0" * (name != "const char*") + "\udcff" * (name not in WIDE)
        chosen = "".join(h.choices(letters, k=h.choice([0, 1, 3, 20])))
        if name in WIDE:
            size = len(chosen.encode("utf-16-le")) // 2 if WIDE[name] == "u" else len(chosen)
            escaped = "".join(f"\\U{ord(c):08x}" if ord(c) > 127 else f"\\{ord(c):03o}" for c in chosen)
            return Code(f'{name}({WIDE[name]}"{escaped}", {size})', ascii(chosen))
        data = chosen.encode(errors="surrogateescape")
        quoted = '"' + "".join(f"\\{byte:03o}" for byte in data) + '"'
        return Code(f"({name}){quoted}" if name == "const char*" else f"{name}({quoted}, {len(data)})", ascii(chosen))

    return Kind(name, value)


def enumeration(h):
    if h.enums and h.chance(0.7):
        return h.choice(h.enums)
    name, is_scoped, base = h.name("Enum"), h.chance(), h.choice([None, *INTEGERS])
    numbers = dict.fromkeys(between(h, *INTEGERS[base or "int"]) for _ in range(h.randint(1, 4)))
    members = {h.odd_name("member"): number for number in numbers}
    body = ", ".join(f"{member} = {literal(number) if base else number}" for member, number in members.items())
    placed = h.place(name, f"enum {'class ' * is_scoped}{name}{f' : {base}' if base else ''} {{ {body} }};", True)

    def value():
        if base and h.chance(0.2):
            number = between(h, *INTEGERS[base])
            if number not in numbers:
                return Code(f"{placed.cpp}({literal(number)})", f"{placed.python}({number})")
        member = h.choice(list(members))
        scope = placed.python if is_scoped or h.chance() else placed.python.rpartition(".")[0]
        return Code(f"{placed.cpp}::{member}", f"{scope}.{python_name(member)}")

    h.enums.append(Kind(placed.cpp, value))
    return h.enums[-1]


def scalar(h):
    return h.choice([integer, integer, integer, real, real, boolean, character, enumeration])(h)


def simple(h):
    if h.chance(0.75):
        return scalar(h)
    return text(h, "std::string" if h.chance(0.7) else h.choice(list(WIDE)))


def describe(h, name, fields, copied=False):
    """The method with which a struct shows itself."""
    h.records[name] = [python_name(field) for field in fields]
    # A reference to a packed field would be misaligned.
    shown = ", ".join(f"decltype({field})({field})" if copied else field for field in fields)
    return f"""std::string text() const {{ return "record('{name}'," + oracle::all({shown}) + ")"; }}"""


def aggregate(h):
    if h.structs and h.chance(0.8):
        return h.choice(h.structs)
    name = h.name("Record")
    fields = {h.odd_name("field"): simple(h) for _ in range(h.randint(1, 3))}
    body = " ".join(f"{kind.cpp} {field};" for field, kind in fields.items())
    placed = h.place(name, f"struct {name} {{ {body} {describe(h, name, fields)} }};", True)

    def value():
        values = [kind.value() for kind in fields.values()]
        return Code(f"{placed.cpp}{{{', '.join(each.cpp for each in values)}}}", call(placed, values).python)

    h.structs.append(Kind(placed.cpp, value))
    return h.structs[-1]


def listing(name, values, opening="[", closing="]"):
    cpp, python = ", ".join(each.cpp for each in values), "".join(f"{each.python}, " for each in values)
    return Code(f"{name}{{{cpp}}}", opening + python + closing)


def sequence(h, item, template=None):
    name = f"std::{template or h.choice(['vector', 'vector', 'deque', 'list'])}<{item.cpp}>"
    return Kind(name, lambda: listing(name, [item.value() for _ in range(h.randint(0, 3))]))


def fixed(h, item):
    size = h.randint(1, 3)
    name = f"std::array<{item.cpp}, {size}>"
    return Kind(name, lambda: listing(name, [item.value() for _ in range(size)]))


def product(h, items):
    name = f"std::{'pair' if len(items) == 2 and h.chance() else 'tuple'}<{', '.join(each.cpp for each in items)}>"
    return Kind(name, lambda: listing(name, [each.value() for each in items], "(", ")"))


def key(h):
    return product(h, [integer(h), text(h)]) if h.chance(0.15) else h.choice([integer, text, enumeration])(h)


def distinct(h, kind):
    return list({value.cpp: value for value in (kind.value() for _ in range(h.randint(0, 3)))}.values())


def bag(h):
    item = key(h)
    name = f"std::set<{item.cpp}>"
    return Kind(name, lambda: listing(name, distinct(h, item), "set([", "])"))


def mapping(h, item, keys=None):
    keys = keys or key(h)
    name = f"std::map<{keys.cpp}, {item.cpp}>"

    def value():
        pairs = [(each, item.value()) for each in distinct(h, keys)]
        return listing(name, [Code(f"{{{k.cpp}, {v.cpp}}}", f"{k.python}: {v.python}") for k, v in pairs], "{", "}")

    return Kind(name, value)


def optional(h, item):
    if item.cpp.startswith(("std::optional", "std::variant")):  # None would have two meanings
        return item
    name = f"std::optional<{item.cpp}>"

    def value():
        inner = item.value()
        return Code(f"{name}()", "None") if h.chance(0.3) else Code(f"{name}({inner.cpp})", inner.python)

    return Kind(name, value)


def nothing(h):
    return Kind("std::monostate", lambda: Code("std::monostate()", "None"))


def variant(h, item):
    makers = [nothing, integer, real, boolean, text, aggregate, lambda h: sequence(h, item)]
    choices = [make(h) for make in h.sample(makers, h.randint(2, 3))]
    name = f"std::variant<{', '.join(each.cpp for each in choices)}>"

    def value():
        inner = choices[index := h.randrange(len(choices))].value()
        return Code(f"{name}(std::in_place_index<{index}>, {inner.cpp})", inner.python)

    return Kind(name, value)


def compound(h, depth):
    if depth == 0:
        return aggregate(h) if h.chance(0.15) else simple(h)
    make = h.choice([sequence, sequence, fixed, mapping, optional, variant, product, bag])
    if make is bag:
        return bag(h)
    item = compound(h, depth - 1)
    return product(h, h.sample([item, simple(h), simple(h)], h.randint(2, 3))) if make is product else make(h, item)
