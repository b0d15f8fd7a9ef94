"""Legal code that is easy to get wrong."""

import pytest
from support import COUNTED, bind, skipped

import ferrule


def test_using_enum():
    m = bind("enum class E { X, None }; struct S { using enum E; }; namespace n { using enum E; }")
    assert m.S.X is m.n.X is m.E.X
    assert m.n.None_ is m.E.None_


def test_a_result_may_point_into_a_default():
    m = bind(
        COUNTED
        + """
        struct Options { Counted counted; std::string text = std::string(50, 'x'); virtual int kind() const { return 1; }
                         virtual ~Options() = default; };
        struct Special : Options { int kind() const override { return 2; } };
        struct Handle { const std::string* text; int size() const { return text->size(); } };
        inline const Options shared;
        inline const Options& made(const Options& o = {}, int = 0) { return o; }
        inline const Options& derived(const Options& o = Special()) { return o; }
        inline const Options& existing(const Options& o = shared) { return o; }
        inline Handle handle(const std::string& text = "a default that is too long to be stored inline") { return {&text}; }
    """
    )
    results = [m.made(), m.derived(), m.existing(), m.handle()]
    assert (results[0].text, results[1].kind(), results[2], results[3].size()) == ("x" * 50, 2, m.shared, 46)
    assert m.Counted.alive == 3
    del results
    assert m.Counted.alive == 1


def test_a_default_that_is_a_lambda():
    assert bind("inline int f(int a = [] { int n = 4; return n; }(), int b = 1) { return a * b; }").f(b=2) == 8


def test_a_weak_function_that_nothing_defines():
    with pytest.raises(ferrule.CppError, match="weak"):
        bind("int weak() __attribute__((weak));").weak()


def test_a_deleted_overload_stops_a_conversion():
    m = bind("inline int f(long) { return 1; } void f(bool) = delete; struct S { S(double) {} S(int) = delete; };")
    assert (m.f(1), type(m.S(1.0))) == (1, m.S)
    for function, value in ((m.f, True), (m.S, 1)):
        with pytest.raises(TypeError, match="deleted"):
            function(value)


def test_operators_from_several_places():
    m = bind("""
        struct B { int v; int operator+(int) const { return 1; } bool operator==(const B& o) const { return v == o.v; } };
        struct D : B {};
        inline int operator+(D, const char*) { return 7; }
        inline bool operator==(const D&, const char*) { return true; }
        struct S { int v; }; struct T { int v; };
        inline bool operator==(T a, S b) { return a.v == b.v; }
        struct K { int v; bool operator!=(const K& o) const { return v != o.v; } K operator++(int) { return {v++}; } };
    """)
    assert (m.D() + 1, m.D() + "", m.D() == m.D(), m.S(3) == m.T(3), m.S(3) != m.T(3)) == (1, 7, True, True, False)
    assert m.K(1).increment() == m.K(2)


def test_clang_takes_the_compilers_branches():
    m = bind("""
        #if (__GNUC__ >= 5 || defined(__clang__)) && defined(__OPTIMIZE__)
        inline int modern() { return __GNUC__; }
        #endif
        #if __GNUC__ >= 5
        inline int newer() { return 1; }
        #endif
        struct S {
        #ifdef __clang__
            float a = 1.5;
        #else
            double a = 1.5;
        #endif
        };
    """)
    assert hasattr(m, "newer") == (m.modern() >= 5)
    assert "S::a" in skipped(m) or m.S().a == 1.5


def test_types_without_a_public_name():
    m = bind("""
        class P { struct In { int v = 3; }; public: using Pub = In; static In make() { return {}; } };
        inline auto local() { struct L {}; return L{}; }
        inline int __ferrule__ = 1;
    """)
    assert (m.P.make().v, type(m.P.make()), m.__ferrule___) == (3, m.P.Pub, 1)
    assert skipped(m).keys() == {"local"}


def test_a_flexible_array_has_an_unknown_size():
    m = bind("struct Z { int n; char text[0]; }; struct F { int n; double data[]; };")
    assert m.Z().text.capacity is m.F().data.capacity is None


def test_pointer_macros():
    m = bind("""
        typedef void (*Destructor)(void*);
        #define TRANSIENT ((Destructor)-1)
        #define STATIC ((Destructor)0)
        #define FAILED ((void*)8)
        inline long number(Destructor d) { return (long)d; }
    """)
    assert (m.number(m.TRANSIENT), m.number(m.STATIC), m.FAILED.address, type(m.TRANSIENT)) == (-1, 0, 8, m.Destructor)


def test_c_with_a_bool_of_its_own(write):
    write(
        "b.h", "typedef int bool; struct opts { bool a, b; int n, xor; }; int get_n(struct opts* o); bool count(void);"
    )
    write("b.c", '#include "b.h"\nint get_n(struct opts* o) { return o->n; } bool count(void) { return 256; }')
    m = ferrule.load("b.h", sources="b.c")
    assert (m.get_n(m.opts(0, 0, 7)), m.count()) == (7, 256)
    write("s.h", "#include <stdbool.h>\nstatic inline bool yes(int new) { return true; }")
    assert ferrule.load("s.h").yes(1) is True


def test_a_standard_c_header_can_be_named():
    assert ferrule.load("math.h").cbrt(27) == pytest.approx(3)


def test_a_librarys_own_function_wins_over_the_c_librarys(write, compile_library):
    compile_library("libown.so", 'extern "C" long random() { return 4; }')
    assert ferrule.load(code='extern "C" long random();', libraries="./libown.so").random() == 4


def test_an_optional_header_that_appears(write):
    write("a.h", '#if __has_include("config.h")\n#include "config.h"\n#else\n#define N 1\n#endif')
    assert ferrule.load("a.h").N == 1
    write("config.h", "#define N 2")
    assert ferrule.load("a.h").N == 2


def test_flags_in_one_string(write):
    write("forced.h", "#define N 2")
    m = ferrule.load(
        code="inline const char* f() { return TEXT + N; } int no();", flags='-flto -include forced.h -DTEXT="a b c"'
    )
    assert (m.f(), list(skipped(m))) == ("b c", ["no"])
