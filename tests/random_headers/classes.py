"""Scenes about classes. Each adds declarations to a header, and questions about them."""

from collections import Counter

from . import kinds
from .functions import passed, responder
from .header import Code, call, python_name


def both(text):
    return Code(text, text)


def layout(h):
    """Scalars, bit fields and arrays in any order, where a wrong offset or mask would show."""
    name, is_packed, fields, lines = h.name("Layout"), h.chance(0.25), {}, []
    for _ in range(h.randint(2, 6)):
        field, size = h.odd_name("field"), 0
        if h.chance(0.35):
            base = h.choice(list(kinds.INTEGERS))
            low, high = kinds.INTEGERS[base]
            bits = h.randint(1, (high - low).bit_length())
            kind = kinds.integer(h, base, kinds.span(bits, low < 0))
            line = f"{base} {field} : {bits};"
        elif h.chance(0.25) and not is_packed:
            kind, size = h.choice([kinds.integer, kinds.real, kinds.boolean, kinds.enumeration])(h), h.randint(1, 3)
            line = f"{kind.cpp} {field}[{size}];"
        else:
            kind = kinds.scalar(h)
            line = f"{'alignas(32) ' * h.chance(0.05)}{kind.cpp} {field};"
        lines.append(f"union {{ {line} }};" if h.chance(0.1) else line)
        fields[field] = kind, size
    head = f"struct {'__attribute__((packed)) ' * is_packed}{name}"
    placed = h.place(name, f"{head} {{ {' '.join(lines)} {kinds.describe(h, name, fields, copied=is_packed)} }};", True)
    made = h.variable(call(placed, []))
    for field in h.choices(list(fields), k=8):
        kind, size = fields[field]
        index, value = f"[{h.randrange(size)}]" if size else "", kind.value()
        h.do(f"{made}.{field}{index} = {value.cpp}", f"{made}.{python_name(field)}{index} = {value.python}")
    h.ask(made)
    h.ask(f"{made}.text()")
    h.ask(f"sizeof({made})", f"{made}.sizeof()")


def aggregates(h):
    name = h.name("Options")
    fields = {h.odd_name("field"): kinds.compound(h, 0) for _ in range(h.randint(1, 4))}
    body = " ".join(f"{kind.cpp} {field}{f' = {kind.value().cpp}' * h.chance()};" for field, kind in fields.items())
    placed = h.place(name, f"struct {name} {{ {body} {kinds.describe(h, name, fields)} }};", True)
    for _ in range(3):
        values = {field: kind.value() for field, kind in fields.items() if h.chance()}
        cpp = ", ".join(f".{field} = {value.cpp}" for field, value in values.items())
        python = ", ".join(f"{python_name(field)}={value.python}" for field, value in reversed(values.items()))
        h.ask(f"{placed.cpp}{{{cpp}}}", f"{placed.python}({python})")


def live_views(h):
    name, item = h.name("Store"), kinds.compound(h, 0)
    is_map, keys = h.chance(0.4), kinds.key(h)
    kind = kinds.mapping(h, item, keys) if is_map else kinds.sequence(h, item)
    h.declare(f"struct {name} {{ {kind.cpp} items = {kind.value().cpp}; {kinds.describe(h, name, ['items'])} }};")
    made = h.variable(Code(f"{name}()", f"h.{name}()"))
    items = f"{made}.items"
    for _ in range(3):
        value, key = item.value(), keys.value()
        if is_map:
            h.do(f"{items}[{key.cpp}] = {value.cpp}", f"{items}[{key.python}] = {value.python}")
        elif h.chance():
            h.do(f"{items}.push_back({value.cpp})", f"{items}.append({value.python})")
        else:
            h.do(f"{items}.insert({items}.begin(), {value.cpp})", f"{items}.insert(0, {value.python})")
    h.do(
        *(
            Code(f"{items}.erase({key.cpp})", f"del {items}[{key.python}]")
            if is_map
            else Code(f"{items}.pop_back()", f"{items}.pop()")
        )
    )
    h.ask(made)
    h.ask(f"{made}.text()")


def conversions(h):
    target, source = h.name("Target"), h.name("Source")
    sources = [make(h) for make in h.sample([kinds.text, kinds.aggregate, h.choice([kinds.integer, kinds.real])], 2)]
    constructors = " ".join(
        f"{target}({passed(h, kind)} x) : how({i}) {{ oracle::saw(x); }}" for i, kind in enumerate(sources)
    )
    h.declare(f"struct {target} {{ int how; {constructors} explicit {target}(int a, int b) : how(a + b) {{}} }};")
    h.declare(f"struct {source} {{ operator {target}() const {{ return {target}({h.randrange(99)}, 2); }} }};")
    function = h.function("int", f"{h.choice(['{}', 'const {}&', '{}&&']).format(target)} x", "return x.how;")
    for value in [*(kind.value() for kind in sources * 2), Code(f"{source}()", f"h.{source}()")]:
        h.ask(*call(function, [value]))


def operators(h):
    name = h.name("Number")
    members, outside, questions = [], [], []
    for i, symbol in enumerate(h.sample(["+", "-", "*", "/", "%", "&", "|", "^", "<<", ">>", "<", "<=", ">", ">="], 3)):
        is_comparison = symbol.strip("=") in "<>" and symbol not in ("<<", ">>")
        result = "bool" if is_comparison else name
        left, right = (name, name) if is_comparison else h.choice([(name, name), (name, "int"), ("int", name)])
        a, b = ("a.n" if left == name else "a"), ("b.n" if right == name else "b")
        body = f"{{ oracle::saw({i}, {a}, {b}); return {f'{a} {symbol} {b}' if is_comparison else f'{name}({a} * 3 - {b})'}; }}"
        free = f"{result} operator{symbol}(const {left}& a, const {right}& b) {body}"
        if left == name and h.chance():
            members.append(f"{result} operator{symbol}(const {right}& b) const {{ auto& a = *this; {body} }}")
        elif h.chance():
            members.append(f"friend {free}")
        else:
            outside.append(f"inline {free}")
        questions.append((left, symbol, right))
    unary, update = h.choice("-+~"), h.choice(["+=", "-=", "*=", "|=", "<<="])
    members.append(f"{name} operator{unary}() const {{ return {name}(n + 7); }}")
    members.append(f"{name}& operator{update}(int x) {{ n = n * 2 + x; return *this; }}")
    members.append("int& operator[](int i) { oracle::saw(i); return n; }")
    h.declare(
        f"struct {name} {{ int n; explicit {name}(int n) : n(n) {{}} {' '.join(members)} {kinds.describe(h, name, ['n'])} }};"
    )
    h.declare("\n".join(outside))

    def operand(kind):
        number = h.randint(-3, 3)
        return both(f"({number})") if kind == "int" else Code(f"{name}({number})", f"h.{name}({number})")

    for left, symbol, right in questions * 2:
        a, b = operand(left), operand(right)
        h.ask(f"{a.cpp} {symbol} {b.cpp}", f"{a.python} {symbol} {b.python}")
    made = h.variable(operand(name))
    h.do(f"{made}[{h.randrange(9)}] = {h.randrange(99)}")
    h.do(f"{made} {update} {h.randrange(99)}")
    h.ask(f"{unary}{made}")


def hierarchy(h):
    """Any graph of plain and virtual bases. Only the bases that C++ finds unambiguous are used."""
    names = [h.name("Class") for _ in range(h.randint(2, 5))]
    plain_parts, shared_parts, parts, is_polymorphic = {}, {}, {}, {}
    for i, name in enumerate(names):
        bases = {base: h.chance() for base in h.sample(names[:i], min(i, h.choice([0, 1, 1, 2, 2, 3])))}
        plain_parts[name] = sum((plain_parts[base] for base, shared in bases.items() if not shared), Counter([name]))
        shared_parts[name] = {base for base, shared in bases.items() if shared}.union(
            *(shared_parts[base] for base in bases)
        )
        parts[name] = sum((plain_parts[base] for base in shared_parts[name]), plain_parts[name])
        is_polymorphic[name] = h.chance(0.75)
        inherited = [each for each in names[:i] if each in parts[name] and is_polymorphic[each]]
        # One that arrives through two bases needs a final overrider.
        overridden = [each for each in inherited if h.chance(0.4) or sum(each in parts[base] for base in bases) > 1]
        methods = [f"int who{each}() const override {{ return {i} * 1000 + in{name}; }}" for each in overridden]
        methods.append(f"{'virtual ' * is_polymorphic[name]}int who{name}() const {{ return -in{name}; }}")
        methods += [f"virtual ~{name}() = default;"] * is_polymorphic[name]
        listed = ", ".join(f"{'virtual ' * shared}{base}" for base, shared in bases.items())
        h.declare(
            f"struct {name}{' : ' * bool(bases)}{listed} {{ short in{name} = {h.randrange(99)}; {' '.join(methods)} }};"
        )
        h.declare(
            f"inline {name}* as{name}({name}{h.choice(['& x) { auto* p = &x;', '* p) {'])} oracle::saw(p->in{name}, p->who{name}()); return p; }}"
        )
    for name in names[-2:]:
        made = h.variable(Code(f"{name}()", f"h.{name}()"))
        for base in (each for each in names if parts[name][each] == 1):
            h.do(f"{made}.in{base} = {h.randrange(999)}")
            h.ask(f"{made}.who{base}()")
            address = "&" * any(f"as{base}({base}*" in each for each in h.declarations)
            h.ask(f"as{base}({address}{made})->in{base}", f"h.as{base}({made}).in{base}")
            if is_polymorphic[base]:
                h.ask(f"dynamic_cast<{name}*>(as{base}({address}{made}))->in{name}", f"h.as{base}({made}).in{name}")


def overrides(h):
    base, derived, methods, calls, overriding = h.name("Base"), h.name("Derived"), [], [], []
    for _ in range(h.randint(1, 3)):
        name, result = h.odd_name("method"), kinds.simple(h)
        parameters = [kinds.compound(h, 0) for _ in range(h.randint(0, 3))]
        types, const, is_pure = [passed(h, kind) for kind in parameters], h.choice(["", "const"]), h.chance(0.3)
        body = "= 0;" if is_pure else f"{{ return {result.value().cpp}; }}"
        access = h.choice(["public", "protected", "private" if is_pure else "public"])
        methods.append(f"{access}: virtual {result.cpp} {name}({', '.join(types)}) {const} {body}")
        calls.append(f"oracle::saw({name}({', '.join(kind.value().cpp for kind in parameters)}));")
        if is_pure or h.chance(0.7):
            head = f"    {python_name(name)} = lambda self, *args: "
            overriding.append(responder(types, result, f"{result.cpp} {name}", head, f"{const} override"))
    h.declare(
        f"struct {base} {{ virtual ~{base}() = default; int run() {{ {' '.join(calls)} return 0; }} {' '.join(methods)} }};"
    )
    h.do(
        f"struct {derived} : {base} {{ {' '.join(each.cpp for each in overriding)} }}",
        "\n".join([f"class {derived}(h.{base}):", "    pass", *(each.python for each in overriding)]),
    )
    h.ask(f"{derived}().run()")
    if overriding:
        h.ask("heard")


def smart_pointers(h):
    name, kind, is_shared = h.name("Owned"), kinds.simple(h), h.chance()
    pointer = f"std::{'shared' if is_shared else 'unique'}_ptr<{name}>"
    h.declare(f"struct {name} {{ {kind.cpp} x; ~{name}() {{ oracle::saw(x); }} {kinds.describe(h, name, ['x'])} }};")
    make = h.function(pointer, f"{kind.cpp} x, bool null", f"return {pointer}(null ? nullptr : new {name}{{x}});")
    keep = h.function(
        "bool", f"{pointer} p", f"static {pointer}& kept = *new {pointer}; kept = std::move(p); return !kept;"
    )
    # The trace shows when each destructor runs.
    for is_null in (h.chance(0.2), h.chance(0.2), True):
        made = h.variable(call(make, [kind.value(), Code(str(is_null).lower(), str(is_null))]))
        h.ask(made)
        h.ask(*call(keep, [Code(f"std::move({made})", made)]))
        h.do(f"{made} = nullptr", f"del {made}")
        h.ask("0")
