"""One declaration that can't be compiled or linked never sinks a module."""

import pytest
from support import bind, skipped

import ferrule


def test_missing_symbols():
    m = bind("""
        int missing(int);
        extern int nowhere;
        __attribute__((noinline)) inline int direct() { return missing(1); }
        inline int indirect() { return direct() + 1; }
        inline int with_default(int n = missing(0)) { return n; }
        struct NoDestructor { ~NoDestructor(); static int fine() { return 1; } };
        inline NoDestructor make() { return {}; }
        struct NoVirtual { virtual int inline_one() { return 1; } virtual int absent(); };
        struct Partly { int absent(); int present() { return 2; } };
        inline int overloaded(int) { return 3; }
        int overloaded(double);
    """)
    reasons = skipped(m)
    assert reasons.keys() == {
        "missing",
        "nowhere",
        "direct",
        "indirect",
        "make",
        "Partly::absent",
        "overloaded",
    }
    assert reasons["indirect"] == "no library defines the symbol missing(int)"
    assert (m.NoDestructor.fine(), m.Partly().present(), m.overloaded(1), m.with_default(4)) == (1, 2, 3, 4)
    with pytest.raises(AttributeError, match=r"missing\(int\)"):
        m.indirect()
    with pytest.raises(TypeError, match="~NoDestructor"):
        m.NoDestructor()
    with pytest.raises(TypeError, match="NoVirtual"):
        m.NoVirtual()
    with pytest.raises(TypeError, match="no library defines"):
        m.overloaded(1.5)


def test_declarations_that_dont_compile():
    m = bind("""
        #include <vector>
        template <class T> struct Fragile { Fragile() = default; Fragile(const Fragile&) { T::no_such_thing(); } };
        class Holds { Fragile<int> part; public: int n = 1; };
        class HoldsToo { std::vector<Fragile<long>> parts; public: int n = 2; };
        inline int ambiguous(int) { return 1; }
        inline int ambiguous(const int&) { return 2; }
        struct Twice { Twice(long) {} Twice(long, int = 0) {} };
        inline int fine() { return 3; }
    """)
    assert "doesn't compile" in skipped(m)["ambiguous"]
    assert (m.Holds().n, m.HoldsToo().n, m.fine()) == (1, 2, 3)
    assert m.Twice(1, 2)
    pytest.raises(TypeError, m.Holds, m.Holds())


def test_a_source_or_an_archive_that_needs_a_missing_symbol(write, compile_library):
    write("a.h", "int good(); int bad(); int archived(); int archived_bad();")
    write("a.cpp", "int gone(); int good() { return 1; } int bad() { return gone(); }")
    compile_library("libx.a", "int gone(); int archived() { return 2; } int archived_bad() { return gone(); }")
    m = ferrule.load("a.h", sources="a.cpp", libraries="x", library_dirs=".")
    assert (m.good(), m.archived()) == (1, 2)
    assert skipped(m) == dict.fromkeys(["bad", "archived_bad"], "no library defines the symbol gone()")


def test_a_symbol_that_loading_needs_is_an_error():
    with pytest.raises(ferrule.BuildError, match=r"at import needs start\(\)"):
        bind("int start(); inline int started = start();")


def test_a_declaration_that_only_clang_sees():
    m = bind("""
        struct S {
        #ifdef __clang__
            double extra;
        #endif
            int n = 1;
        };
        inline int n_of(const S& s) { return s.n; }
    """)
    s = m.S()
    s.n = 8
    assert m.n_of(s) == 8
