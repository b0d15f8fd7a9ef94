"""Up to each limit things work, and past it they are refused by name."""

import pytest
from support import bind, skipped

import ferrule
from ferrule.parse import limits


def nested(form, depth, innermost="int"):
    for _ in range(depth):
        innermost = form.replace("@", innermost)
    return innermost


def test_nested_values():
    m = bind(f"""
        #include <optional>
        #include <vector>
        template <class A, class B> struct Two {{}};
        using T0 = int;
        {"".join(f"using T{i + 1} = Two<T{i}, T{i}>;" for i in range(40))}
        inline auto echo({nested("std::pair<int, @>", 30)} x) {{ return x; }}
        inline int maybe({nested("std::optional<@>", 10)} x) {{ return {"*" * 10}x; }}
        inline int stars(int{"*" * 64} p) {{ return !p; }}
        void more_stars(int{"*" * 1000});
        void deep(const {nested("std::optional<@>", 200)}&);
        void wide(const {nested("std::vector<@>", 30)}&);
        void doubled(T40*);
        struct Holder {{ virtual void take(T40*); private: {nested("std::vector<@>", 30)} items; }};
        struct Outer {{ Holder holders[2]; }};
    """)
    value = 0
    for i in range(30):
        value = (i, value)
    assert (m.echo(value), m.maybe(7), m.stars(None)) == (value, 7, 1)
    reasons = skipped(m)
    assert all("deeper than the limit of 64" in reasons[name] for name in ("more_stars", "deep"))
    assert all("more parts than the limit of 20,000" in reasons[name] for name in ("wide", "doubled"))
    assert all("holds a container past the limit" in reasons[name] for name in ("Holder", "Outer"))


@pytest.mark.slow
def test_the_deepest_vector():
    m = bind(f"#include <vector>\ninline auto echo({nested('std::vector<@>', 12)} x) {{ return x; }}")
    value = 1
    for _ in range(12):
        value = [value]
    assert m.echo(value) == value


def test_nested_scopes():
    m = bind(
        nested("namespace n { inline int f() { return 1; } @ }", 200, "")
        + "".join(f"struct C{i} {{ int x = {i};" for i in range(200))
        + "};" * 200
    )
    scope, cls = m, m
    for _ in range(64):
        scope = scope.n
    for i in range(17):
        cls = getattr(cls, f"C{i}")
    assert (scope.f(), cls().x) == (1, 16)
    with pytest.raises(AttributeError, match="more namespaces and classes than the limit of 64"):
        _ = scope.n
    with pytest.raises(AttributeError, match="more classes than the limit of 16"):
        _ = cls.C17


def test_deep_inheritance():
    m = bind(
        "struct B0 { int x = 5; };"
        + "".join(f"struct B{i + 1} : B{i} {{}};" for i in range(100))
        + "template <int N> struct R : R<N - 1> {}; template <> struct R<0> {}; inline void take(R<500>) {}"
    )
    assert m.B64().x == 5
    assert all("more levels of base classes than the limit of 64" in skipped(m)[name] for name in ("B65", "take"))


def test_stacked_diamonds():
    diamond = "struct L{0} : virtual B{0} {{}}; struct R{0} : virtual B{0} {{}}; struct B{1} : L{0}, R{0} {{}};"
    m = bind("struct B0 { int x = 5; };" + "".join(diamond.format(i, i + 1) for i in range(11)))
    assert m.B8().x == 5
    assert "more paths to base classes than the limit of 2,000" in skipped(m)["B9"]


def test_template_recursion_is_the_compilers_to_refuse():
    with pytest.raises(ferrule.BuildError, match=r"depth.* (900|1024)"):
        bind("template <int N> struct R : R<N - 1> {}; template <> struct R<0> {}; inline void take(R<2000>) {}")


def test_the_error_is_shown_however_long_the_way_to_it():
    steps = "".join(f"template <class T> struct S{i + 1} : S{i}<T> {{}};\n" for i in range(60))
    with pytest.raises(ferrule.BuildError, match="the innermost complaint"):
        bind(
            f'template <class T> struct S0 {{ static_assert(!sizeof(T), "the innermost complaint"); }};\n{steps}S60<int> s;'
        )


def test_long_chains_need_no_limit():
    m = bind(
        "#define M0 1\n"
        + "".join(f"#define M{i + 1} M{i} + 1\n" for i in range(400))
        + "typedef int (*F0)(int);"
        + "".join(f"typedef F{i} F{i + 1};" for i in range(1200))
        + f"inline int call(F1200 f, int x = {'+'.join('1' * 1200)}) {{ return f(x); }}"
        + "class Chain { struct L0 { int* p; };"
        + "".join(f"struct L{i + 1} {{ L{i} link; }};" for i in range(600))
        + "L600 links; Chain(); ~Chain(); Chain(const Chain&); void operator=(Chain); public: static int size() { return 600; } };"
    )
    assert (m.M400, m.call(lambda x: x + 1), m.Chain.size()) == (401, 1201, 600)


def test_macros_that_multiply():
    m = bind(
        "#define M0 1\n#define F0(x) (x + 1)\n"
        + "".join(f"#define M{i + 1} (M{i} + M{i})\n#define F{i + 1}(x) F{i}(F{i}(x))\n" for i in range(40))
    )
    assert (m.M10, m.F5(0)) == (1024, 32)
    assert all("more tokens than the limit of 100,000" in skipped(m)[name] for name in ("M40", "F40"))


def test_macros_that_nest_or_have_many_parameters():
    names = [f"a{i}" for i in range(65)]
    m = bind(
        f"#define SUM({', '.join(names)}) ({' + '.join(names)})\n#define F1(x) (x + 1)\n"
        + "".join(f"#define F{i + 1}(x) F{i}(x)\n" for i in range(1, 65))
    )
    assert m.F64(1) == 2
    assert "deeper than the limit of 64" in skipped(m)["F65"]
    assert "more than 64 parameters" in skipped(m)["SUM"]
    assert [each.name for each in ferrule.report(m).skipped] == ["SUM", "F65"]


def test_parameters_and_instances():
    ints = {count: ", ".join(["int"] * count) for count in (32, 33, 64, 65)}
    m = bind(f"""
        #include <functional>
        inline int most({ints[64]}) {{ return 64; }}
        inline void more({ints[65]}) {{}}
        inline int call(std::function<int({ints[32]})> f) {{ return f({", ".join("1" * 32)}); }}
        inline void call_more(std::function<void({ints[33]})>) {{}}
        template <int N> struct Step {{ Step<N + 1> next() {{ return {{}}; }} }};
        inline Step<1> first() {{ return {{}}; }}
    """)
    assert (m.most(*range(64)), m.call(lambda *ones: sum(ones))) == (64, 32)
    assert "more than 64 parameters" in skipped(m)["more"]
    assert "more arguments than the limit of 32" in skipped(m)["call_more"]
    with pytest.raises(AttributeError, match="limit of 2 steps or 1,000 instances"):
        m.first().next().next()


@pytest.mark.parametrize("form", ["int f@();", "struct S@ { int a, b, c, d; };", "#define M@ 1"])
def test_too_many_declarations(monkeypatch, form):
    monkeypatch.setattr(limits, "MOST_DECLARATIONS", 100)
    count = 30 if "struct" in form else 101
    with pytest.raises(ferrule.BuildError, match="more declarations than the limit of 100 "):
        bind("\n".join(form.replace("@", str(i)) for i in range(count)))
