"""Scenes about free functions and variables. Each adds declarations to a header, and questions about them."""

from . import kinds
from .header import Code, call, python_name


def passed(h, kind):
    return h.choice(["{}", "{} const&"]).format(kind.cpp)


def traced(h, parameters, result):
    """A function that notes its arguments, and returns a constant."""
    listed = ", ".join(f"{passed(h, kind)} a{i}" for i, kind in enumerate(parameters))
    names = ", ".join(f"a{i}" for i in range(len(parameters)))
    return h.function(result.cpp, listed, f"oracle::saw({names}); return {result.value().cpp};")


def scalars(h):
    def kind():
        return kinds.text(h, h.choice(["const char*", "std::string_view"])) if h.chance(0.15) else kinds.simple(h)

    for _ in range(2):
        parameters = [kind() for _ in range(h.choice([0, 1, 2, 3, 4, 9]))]
        function = traced(h, parameters, kind())
        for _ in range(3):
            h.ask(*call(function, [each.value() for each in parameters]))
    echoed = kind()
    echo = h.function(echoed.cpp, f"{echoed.cpp} x", "return x;")
    # Held together, since a result that nothing holds is refilled by the next call.
    for name in [h.variable(call(echo, [echoed.value()])) for _ in range(4)]:
        h.ask(name)


def containers(h):
    kind = kinds.compound(h, h.choice([1, 1, 2, 2, 3]))
    function = h.function(kind.cpp, f"{passed(h, kind)} x", "oracle::saw(x); return x;")
    for _ in range(4):
        h.ask(*call(function, [kind.value()]))


def constants(h):
    for _ in range(3):
        kind = kinds.text(h, "const char*") if h.chance(0.2) else kinds.scalar(h)
        macro = h.name(f"{h.namespace.upper()}_MACRO")
        h.declare(f"#define {macro} ({kind.value().cpp})")
        h.ask(macro, f"m.{macro}")
    first, second = h.name(f"{h.namespace.upper()}_MACRO"), h.name(f"{h.namespace.upper()}_MACRO")
    number = h.choice(["{}", "0x{:X}", "0{:o}", "0b{:b}"]).format(h.randint(1, 999)) + h.choice(["", "u", "L", "ull"])
    h.declare(f"#define {first} {number}")
    h.declare(f"#define {second} ({h.choice('-~+')}{first} {h.choice(['+', '-', '*', '/', '%', '|', '>>', '<'])} 7)")
    h.ask(second, f"m.{second}")
    kind, name = kinds.scalar(h), h.odd_name("constant")
    h.ask(*h.place(name, f"static constexpr {kind.cpp} {name} = {kind.value().cpp};", True))


def variables(h):
    kind, name = kinds.aggregate(h) if h.chance(0.2) else kinds.simple(h), h.odd_name("variable")
    if h.chance():
        variable = h.place(name, f"inline {kind.cpp} {name} = {kind.value().cpp};")
    else:
        owner = h.name("Owner")
        h.declare(f"struct {owner} {{ static inline {kind.cpp} {name} = {kind.value().cpp}; }};")
        variable = Code(f"{owner}::{name}", f"h.{owner}.{python_name(name)}")
    swap = h.function("int", f"{kind.cpp} x", f"oracle::saw({variable.cpp}); {variable.cpp} = x; return 0;")
    for _ in range(2):
        h.ask(*variable)
        value = kind.value()
        h.do(f"{variable.cpp} = {value.cpp}", f"{variable.python} = {value.python}")
        h.ask(*call(swap, [kind.value()]))


def overload_set(h, signatures):
    name = h.name("overloaded")
    for i, signature in enumerate(signatures):
        listed = ", ".join(f"{passed(h, kind)} a{j}" for j, kind in enumerate(signature))
        h.declare(
            f"inline int {name}({listed}) {{ oracle::saw({', '.join(f'a{j}' for j in range(len(signature)))}); return {i}; }}"
        )
    return Code(name, f"h.{name}")


def overloads(h):
    """Each argument has a type that Python's value stands for exactly, so C++ makes the same choice."""
    big = kinds.Kind("long", lambda: Code(f"{(n := h.randint(2**31, 2**63 - 1))}L", str(n)))
    choices = [kinds.boolean(h), kinds.integer(h, "int"), big, kinds.real(h, "double"), kinds.text(h)]
    choices += [h.choice([kinds.enumeration, kinds.aggregate])(h)]
    signatures = list(dict.fromkeys(tuple(h.choices(choices, k=h.randint(0, 2))) for _ in range(h.randint(2, 7))))
    function = overload_set(h, signatures)
    for signature in h.choices(signatures, k=10):
        h.ask(*call(function, [kind.value() for kind in signature]))


def number_overloads(h):
    """An int goes to the first of these that it fits, as docs/mapping.md says."""
    order = ["int", "long", "long long", "unsigned int", "unsigned long", "unsigned long long", "short", "double"]
    names = h.sample(order, h.randint(2, 4))
    function = overload_set(h, [[kinds.Kind(name, None)] for name in names])
    for _ in range(8):
        number = kinds.between(h, *h.choice(list(kinds.INTEGERS.values())))
        for name in sorted(names, key=order.index):
            low, high = kinds.INTEGERS.get(name, (number, number))
            if low <= number <= high:
                h.ask(*call(function, [Code(f"({name}){kinds.literal(number)}", str(number))]))
                break


def defaults(h):
    parameters = {h.odd_name("p"): kinds.simple(h) for _ in range(h.randint(2, 5))}
    required = h.randrange(len(parameters))
    given = {name: kind.value() for name, kind in list(parameters.items())[required:]}
    listed = [
        f"{passed(h, kind)} {name}{f' = {given[name].cpp}' if name in given else ''}"
        for name, kind in parameters.items()
    ]
    function = h.function("int", ", ".join(listed), f"oracle::saw({', '.join(parameters)}); return 0;")
    for _ in range(5):
        positional = h.randint(0, len(parameters))
        values = {
            name: kind.value()
            for i, (name, kind) in enumerate(parameters.items())
            if i < max(required, positional) or h.chance()
        }
        keywords = [f"{python_name(name)}={value.python}" for name, value in values.items()][positional:]
        h.shuffle(keywords)
        python = [value.python for value in values.values()][:positional] + keywords
        h.ask(
            call(function, [values.get(name) or given[name] for name in parameters]).cpp,
            f"{function.python}({', '.join(python)})",
        )


def outputs(h):
    parameters, body, arguments, cells = [], [], [], []
    for i in range(h.randint(1, 3)):
        is_container, is_pointer = h.chance(0.2), h.chance()
        kind = (
            kinds.sequence(h, kinds.simple(h))
            if is_container
            else h.choice([kinds.integer, kinds.real, kinds.boolean, kinds.text, kinds.enumeration])(h)
        )
        start = kind.value()
        cell = h.variable(start if is_container else Code(start.cpp, f"Ref({start.python})"))
        parameters.append(f"{kind.cpp}{'*' if is_pointer else '&'} a{i}")
        body.append(f"oracle::saw({'*' * is_pointer}a{i}); {'*' * is_pointer}a{i} = {kind.value().cpp};")
        arguments.append(Code("&" * is_pointer + cell, cell))
        cells.append(Code(cell, cell if is_container else f"{cell}.value"))
    h.ask(*call(h.function("int", ", ".join(parameters), f"{' '.join(body)} return 0;"), arguments))
    for cell in cells:
        h.ask(*cell)


def callbacks(h):
    is_pointer = h.chance()
    parameters = [kinds.compound(h, int(h.chance(0.15))) for _ in range(h.choice([0, 1, 2, 3, 8]))]
    result = kinds.scalar(h) if is_pointer else kinds.simple(h)
    types = [passed(h, kind) for kind in parameters]
    declared = (
        f"{result.cpp} (*f)({', '.join(types)})" if is_pointer else f"std::function<{result.cpp}({', '.join(types)})> f"
    )
    function = h.function(
        "int", declared, f"oracle::saw(f({', '.join(kind.value().cpp for kind in parameters)})); return 0;"
    )
    for _ in range(2):
        h.ask(*call(function, [responder(types, result, "[]", "lambda *args: ")]))
        h.ask("heard", "heard")


def responder(types, result, cpp_head, python_head, cpp_tail=""):
    """A function that stores its arguments in `heard`, and returns a constant."""
    value = result.value()
    listed = ", ".join(f"{each} a{i}" for i, each in enumerate(types))
    names = ", ".join(f"a{i}" for i in range(len(types)))
    return Code(
        f"{cpp_head}({listed}) {cpp_tail or '-> ' + result.cpp} {{ heard.shown = oracle::all({names}); return {value.cpp}; }}",
        f"{python_head}hear(args, {value.python})",
    )


def exceptions(h):
    # No two have the same kin in Python, so that `except` and `catch` must agree.
    classes = {
        "std::out_of_range": "IndexError",
        "std::invalid_argument": "ValueError",
        "std::overflow_error": "OverflowError",
    }
    for _ in range(h.randint(1, 3)):
        name, base = h.name("Error"), h.choice(list(classes))
        h.declare(f"struct {name} : {base} {{ explicit {name}(const char* text) : {base}(text) {{}} }};")
        classes[name] = f"h.{name}"
    cases = " ".join(f'if (n == {i}) throw {name}("text {h.random()}");' for i, name in enumerate(classes))
    function = h.function("void", "int n", cases)
    for i in range(len(classes)):
        h.ask(
            f"caught<{', '.join(classes)}>([] {{ {function.cpp}({i}); }})",
            f"caught(lambda: {function.python}({i}), {', '.join(classes.values())})",
        )


def templates(h):
    box, pick, size = h.name("Box"), h.name("pick"), h.randint(1, 4)
    h.declare(
        f"template <class T, int N> struct {box} {{ T item; T swap(T x) {{ oracle::saw(item, N); std::swap(x, item); return x; }} }};"
    )
    h.declare(
        f"template <class T> T {pick}(T a, T b, bool first) {{ oracle::saw(a, b, sizeof(T)); return first ? a : b; }}"
    )
    kind = kinds.simple(h)
    instance = Code(f"{box}<{kind.cpp}, {size}>", f"h.{box}[{kind.cpp!r}, {size}]")
    if h.chance():
        h.instances.append(f"{h.namespace}::{instance.cpp}")
    else:
        h.function(instance.cpp, "", "return {};")
    start = kind.value()
    name = h.variable(Code(f"{instance.cpp}{{{start.cpp}}}", f"{instance.python}({start.python})"))
    h.ask(*call(Code(f"{name}.swap", f"{name}.swap"), [kind.value()]))
    h.ask(f"{name}.item")
    h.instances.append(f"{h.namespace}::{pick}<{kind.cpp}>")
    function = Code(f"{pick}<{kind.cpp}>", f"h.{pick}[{kind.cpp!r}]")
    h.ask(*call(function, [kind.value(), kind.value(), kinds.boolean(h).value()]))
