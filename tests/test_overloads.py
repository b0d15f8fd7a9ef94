import numpy as np
import pytest
from support import bind


def overloads(*types, before=""):
    """The same set in two orders, each function giving its own parameter type."""
    functions = [f'inline const char* f({each}) {{ return "{each}"; }}' for each in types]
    m = bind(f"{before} namespace a {{ {' '.join(functions)} }} namespace b {{ {' '.join(reversed(functions))} }}")

    def choose(*arguments):
        # Twice each, since the second call takes the remembered choice.
        (chosen,) = {space.f(*arguments) for space in (m.a, m.b, m.a, m.b)}
        return chosen

    return m, choose


def test_numbers():
    _, choose = overloads("bool", "int", "long long", "unsigned long long", "short", "float", "double", "char")
    values = [True, 1, 2**31, 2**63, 2**64, -(2**63) - 1, 1.5, "c", 1]
    assert [choose(each) for each in values] == [
        *("bool", "int", "long long", "unsigned long long", "double", "double", "double", "char", "int")
    ]
    scalars = [np.float32(1), np.float64(1), np.int16(1), np.int8(1), np.False_]
    assert [choose(each) for each in scalars] == ["float", "double", "short", "int", "bool"]


def test_a_choice_forced_by_one_value_isnt_kept_for_the_next():
    _, choose = overloads("int", "long", "unsigned char")
    assert [choose(each) for each in (2**40, 1, 2**40, True)] == ["long", "int", "long", "int"]


def test_text():
    assert overloads("const char*", "const std::string&", "std::string_view", "bool")[1]("x") == "std::string_view"
    _, choose = overloads("const char*", "const std::string&", "std::string&&", "std::wstring", "char")
    assert [choose("x"), choose(None)] == ["const std::string&", "const char*"]


def test_objects():
    before = "struct A {}; struct B : A {}; struct C : B {}; inline const B& fixed() { static B b; return b; }"
    m, choose = overloads("const A&", "B&", "const B&", "B&&", before=before)
    assert [choose(each) for each in (m.fixed(), m.A(), m.B(), m.C(), m.fixed())] == [
        *("const B&", "const A&", "B&", "B&", "const B&")
    ]


def test_enums():
    m, choose = overloads("E", "long", "double", before="enum E { X = 1 }; enum F { Y };")
    assert [choose(m.X), choose(1), choose(m.Y)] == ["E", "long", "long"]


def test_const_and_static_methods():
    m = bind("""
        struct S {
            int which() { return 1; }
            int which() const { return 2; }
            const S* frozen() const { return this; }
            int both() { return 3; }
            static int both(int n) { return n; }
            int qualified() & { return 4; }
            int qualified() && { return 5; }
        };
    """)
    s = m.S()
    assert (s.frozen().which(), s.which(), s.frozen().which(), s.qualified()) == (2, 1, 2, 4)
    assert (s.both(), s.both(8), m.S.both(9)) == (3, 8, 9)


def test_one_overload_is_called_once_even_if_it_throws():
    m = bind("""
        inline int calls = 0;
        inline void f(int) { ++calls; throw 1; }
        inline void f(double) { ++calls; }
    """)
    pytest.raises(RuntimeError, m.f, 1)
    assert m.calls == 1


def test_no_match_lists_the_candidates_and_what_was_passed():
    m = bind("inline void f(int count) {} inline void f(double x, bool flag = true) {} void f(int, int, int, ...);")
    with pytest.raises(TypeError) as error:
        m.f("x", flag=None)
    lines = str(error.value).splitlines()
    assert lines[:3] == [
        "f() can't be called with (str, flag=NoneType). It takes:",
        "    f(count: int) -> None",
        "    f(x: float, flag: bool = True) -> None",
    ]
    assert "varargs" in lines[3]


def test_implicit_conversions():
    m = bind("""
        struct Meters { double value; Meters(double v) : value(v) {} };
        struct Path { std::string text; Path(const std::string& t, int = 0) : text(t) {} };
        struct Exact { explicit Exact(int) {} };
        struct Trip { Trip(Meters) {} };
        struct Feet { double value; operator Meters() const { return value / 2; } };
        struct Count { int n; operator int() const { return n; } };
        struct Strict { explicit operator int() const { return 1; } };
        struct Word { operator std::string() const { return "word"; } };
        inline double meters(const Meters& m) { return m.value; }
        inline double change(Meters& m) { return m.value; }
        inline std::string path(Path p) { return p.text; }
        inline void exact(Exact) {}
        inline void trip(Trip) {}
        inline long whole(long n) { return n; }
        inline std::string text(const std::string& s) { return s; }
        inline int prefers(Meters) { return 1; }
        inline int prefers(float) { return 2; }
    """)
    assert (m.meters(2), m.meters(m.Feet(8)), m.path("p"), m.whole(m.Count(3)), m.text(m.Word())) == (
        2,
        4,
        "p",
        3,
        "word",
    )
    assert m.prefers(1) == 2
    assert (int(m.Strict()), str(m.Word())) == (1, "word")
    m.trip(m.Meters(1))
    for function, value in (
        (m.change, 1.0),
        (m.exact, 1),
        (m.trip, 1.0),
        (m.whole, m.Strict()),
        (m.path, m.Word()),
    ):
        pytest.raises(TypeError, function, value)
    pytest.raises(OverflowError, m.meters, 10**400)


def test_a_remembered_conversion_changes_no_later_call():
    m = bind("""
        #include <stdexcept>
        inline int made;
        struct Big { Big(long long) {} };
        struct W { int kind; W(int n) : kind(1) { ++made; if (n < 0) throw std::domain_error("neg"); } W(Big) : kind(2) {} };
        struct Two { int kind; Two(int) : kind(1) {} Two(long) : kind(2) {} };
        inline int w(const W& a, int = 0) { return a.kind; }
        inline int two(const Two& a) { return a.kind; }
    """)
    for _ in range(3):
        pytest.raises(OverflowError, m.w, 2**40)
        pytest.raises(ValueError, m.w, -1).match("neg")
        assert (m.w(1), m.two(2**40), m.two(1)) == (1, 2, 1)
        made = m.made
        pytest.raises(TypeError, m.w, 1, "x").match(r"\(int, str\)")
        assert m.made == made
