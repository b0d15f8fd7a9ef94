import pytest
from support import bind, skipped

import ferrule


def test_macros_with_constant_values():
    m = bind(r"""
        #include <limits.h>
        enum Level { Low, High };
        struct Color { int r, g; };
        struct Token;
        #define PLAIN 42
        #define NESTED (PLAIN * 2 + \
                        1)
        #define CAST ((unsigned char)300)
        #define NEGATIVE INT_MIN
        #define HUGE_ONE 0xFFFFFFFFFFFFFFFFull
        #define RATIO 1.5f /* comment */
        #define TEXT "a\"b" "\\c"
        #define LETTER 'x'
        #define YES true
        #define SIZE sizeof(Color)
        #define LEVEL ((Level)1)
        #define RED Color{255, 0}
        #define NO_TOKEN ((Token*)0)
        #define ANY_TOKEN ((Token*)-1)
        inline bool is_any(Token* t) { return t == ANY_TOKEN; }
        #define GONE 1
        #undef GONE
        #define TWICE 1
        #undef TWICE
        #define TWICE 2
    """)
    assert (m.PLAIN, m.NESTED, m.CAST, m.NEGATIVE, m.HUGE_ONE) == (42, 85, 44, -(2**31), 2**64 - 1)
    assert (m.RATIO, m.TEXT, m.LETTER, m.YES, m.SIZE, m.TWICE) == (1.5, 'a"b\\c', "x", True, 8, 2)
    assert m.LEVEL is m.High
    assert (m.RED.r, m.NO_TOKEN, m.is_any(m.ANY_TOKEN)) == (255, None, True)
    assert not hasattr(m, "GONE")
    assert not hasattr(m, "INT_MAX")


def test_other_macros_are_skipped_and_spoil_nothing():
    m = bind("""
        inline int counter() { static int n; return ++n; }
        #define GUARD
        #define OPEN namespace x {
        #define VIA_OPEN OPEN
        #define STATEMENT do { } while (0);
        #define QUALIFIER extern
        #define LIST 1, "two"
        #define NEXT counter()
        #define QUOTE(x) #x
        #define LAST 7
    """)
    assert skipped(m).keys() == {"OPEN", "VIA_OPEN", "STATEMENT", "QUALIFIER", "LIST", "NEXT", "QUOTE"}
    assert (m.LAST, m.counter()) == (7, 1)


def test_macros_that_forward_to_a_function():
    m = bind("""
        inline int init_(int level, const char* version, int size) { return level * 100 + version[0] - '0' + size; }
        #define init(level) init_((level), "1", (int)sizeof(short))
        #define init_swapped(size, level) (init_(level, "2", size))
        #define init_again(n) init(n)
        #define init_default() init(9)
        #define start init_
    """)
    assert (m.init(3), m.init(level=4), m.init_swapped(1, 5), m.init_again(6), m.init_default()) == (
        303,
        403,
        503,
        603,
        903,
    )
    assert m.start is m.init_


def test_the_value_is_the_compilers_own():
    m = bind("#define MAJOR __GNUC__\ninline int major() { return __GNUC__; }")
    assert m.major() == m.MAJOR


def test_constants_need_no_symbol():
    m = bind("""
        struct S { static const int N = 5; static constexpr double HALF = 0.5; static constexpr char NAME[] = "s"; };
        constexpr S ONE{};
        const char* const WORD = "word";
        static const std::string LONG = "long";
    """)
    assert (m.S.N, m.S().N, m.S.HALF, m.S.NAME, m.WORD, m.LONG) == (5, 5, 0.5, "s", "word", "long")
    assert isinstance(m.ONE, m.S)
    for owner, name in ((m.S, "N"), (m, "WORD")):
        with pytest.raises(AttributeError, match="read-only"):
            setattr(owner, name, 1)


def test_globals_and_static_members_are_live():
    m = bind("""
        namespace n { inline int count = 1; inline std::string name = "a"; inline double table[2] = {1, 2}; }
        struct S { static inline int made = 0; int x = 0; };
        inline S shared;
        inline std::string state() { return std::to_string(n::count + n::table[1] + S::made + shared.x).substr(0, 4) + n::name; }
    """)
    m.n.count = 1000
    m.n.name = "b"
    m.n.table[1] = 100
    m.S.made = 5
    m.S().made += 5
    m.shared.x = 1
    assert m.state() == "1111b"
    assert (m.n.count, m.S.made) == (1000, 10)
    pytest.raises(TypeError, setattr, m.n, "count", "x")
    assert ferrule.report(m).skipped == ()


def test_a_macro_that_derails_the_parser_spoils_nothing_after_it():
    m = bind(
        """
        #define UNUSED [[maybe_unused]]
        #define WRAPPED 1 + UNUSED
        #define ALIGNED __attribute__((aligned(8)))
        #define ANSWER 42
        struct Base { virtual ~Base() {} };
        struct Derived : Base {};
        inline Base* make() { static Derived it; return &it; }
        """
    )
    assert (m.ANSWER, type(m.make())) == (42, m.Derived)
