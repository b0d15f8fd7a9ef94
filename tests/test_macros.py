"""Macros that are neither one constant nor a plain call."""

import pytest
from support import bind, skipped

import ferrule


@pytest.fixture(scope="module")
def m():
    return bind(r"""
        #include <stdlib.h>
        #include <utility>
        struct Point { int x, y; };
        struct Node { int kind; Point at; char tag[4]; };
        struct Leaf { int kind; };
        typedef struct Node* NodeRef;
        inline int control(Node* node, int command, long value, void* data) {
            return node->kind = command + value + (data ? *(char*)data : 0);
        }
        inline const Node* checked(const Node* node) { return node; }
        inline int kind_(const void* node) { return ((const Node*)node)->kind; }
        inline int length(const char* text) { return __builtin_strlen(text); }
        inline int listen(void (*)()) { return 0; }
        inline int next() { static int n; return ++n; }
        inline const int table[2] = {1, 2};

        #define set_below(node, n) control(node, 100, -(n) - 1, 0)
        #define set_data(node, data) ((short)control((node), 0, 0, (char*)(data)))
        #define kind(node) kind_(checked(node))
        #define is_odd(node) (kind(node) % 2 == 1)
        #define twice_length(text) (length(text) + length(text))
        #define next_even() (next() * 2)

        #define KIND(n) ((n)->kind)
        #define IS_EMPTY(n) (KIND(n) == 0)
        #define PLACE(node) ((node)->at)
        #define TAG(node) (node)->tag
        #define SUM(point) ((point).x + (point).y)
        #define CLEAR(point) ((point)->x = (point)->y = 0)

        #define SQUARE(x) ((x) * (x))
        #define VERSION(major, minor) ((major) << 8 | (unsigned char)(minor))

        #define STORE(point, value) ((point)->x = (value))
        #define BUMP(n) (++(n))
        #define LOOK_UP(i) (table[i])
        #define AS_NODE(p) (((Node*)(p))->kind)
        #define AS_REF(p) (((NodeRef)(p))->kind)
        #define SIZE_OF(x) sizeof(x)
        #define CHECK(x) ((x) ? (void)0 : abort())
        #define GIVE_UP() abort()
        #define ON_EVENT(f) (listen((void (*)())(f)) + 1)
        #define PASTE(x) x##_t
        #define SAME(x) x
        #define EACH(i, n) for (int i = 0; i < n; ++i)
        #define ALIGNED(n) __attribute__((aligned(n)))

        #define ROOT 1L, 3L
        #define BRANCH ROOT, -6
        #define SAME_BRANCH BRANCH
        #define NEXT_ROOT ROOT + 1
        #define BACK -ROOT
        #define TWO(a) a, a
        #define THREES TWO(3)
        #define FIRST(a, b) a
        #define ONE FIRST(1, 2)
        #define SECOND std::pair<int, int>(1, 2).second
        #define OPEN_ENDED 1, 2,
        #define ROOT_PLUS(x) ROOT + (x)

        #define JOIN(a, b) a##b
        #define COUNT unsigned int
        #define SPOT JOIN(Po, int)
        #define TEXT const char*
        #define TOGETHER std::pair<int, int>
        typedef unsigned short* Samples;
        typedef const double Matrix[4][4];
        typedef Node** Nodes;
        typedef void Handle;
        typedef void* Opaque;
        typedef Point Points[1];
    """)


def test_a_parameter_has_the_type_that_a_function_takes_it_as(m):
    node = m.Node()
    assert (m.set_below(node, n=2), m.kind(node), m.is_odd(node)) == (97, 97, True)
    assert (m.set_data(node, bytearray([8])), m.twice_length("abc"), m.next_even()) == (8, 6, 2)
    pytest.raises(TypeError, m.set_below, node, 2.5)
    pytest.raises(TypeError, m.kind, m.Leaf())


def test_a_parameter_with_fields_is_any_class_that_has_them(m):
    node = m.Node(kind=3, at=m.Point(1, 2), tag="ab")
    assert (m.KIND(node), m.KIND(m.Leaf(4)), m.IS_EMPTY(m.Leaf()), m.TAG(node)) == (3, 4, True, "ab")
    assert m.SUM(m.PLACE(node)) == 3
    assert m.KIND(m.checked(node)) == 3
    m.PLACE(node).x = 7
    assert node.at.x == 7
    m.CLEAR(node.at)
    assert m.SUM(node.at) == 0
    pytest.raises(TypeError, m.CLEAR, m.checked(node).at)
    pytest.raises(TypeError, m.KIND, None)


def test_a_part_keeps_its_whole(m):
    place = m.PLACE(m.Node(at=m.Point(5, 6)))
    others = [m.Node() for _ in range(100)]
    assert (place.x, others[0].at.x) == (5, 0)


def test_arithmetic_takes_integers_or_floats(m):
    assert (m.SQUARE(2**20), m.SQUARE(1.5), m.VERSION(1, minor=2)) == (2**40, 2.25, 258)
    assert type(m.SQUARE(2)) is int
    pytest.raises(TypeError, m.VERSION, 1.5, 2)


def test_arithmetic_can_be_vectorized(m):
    assert list(ferrule.vectorize(m.SQUARE)([1.5, 2.0])) == [2.25, 4.0]


def test_a_macro_is_skipped_if_a_guess_at_its_types_could_do_harm(m):
    assert skipped(m).keys() == {
        *("STORE", "BUMP", "LOOK_UP", "AS_NODE", "AS_REF", "SIZE_OF", "CHECK", "GIVE_UP"),
        *("ON_EVENT", "PASTE", "SAME", "EACH", "ALIGNED", "JOIN", "TWO", "FIRST", "ROOT_PLUS"),
    }


def test_a_list_of_integers_is_a_tuple(m):
    assert (m.ROOT, m.BRANCH, m.SAME_BRANCH) == ((1, 3), (1, 3, -6), (1, 3, -6))
    assert (m.NEXT_ROOT, m.BACK, m.THREES, m.OPEN_ENDED) == ((1, 4), (-1, 3), (3, 3), (1, 2))
    assert (m.ONE, m.SECOND) == (1, 2)


def test_a_list_of_anything_else_is_skipped():
    m = bind("""
        #define REALS 1.5, 2
        #define MORE REALS + 1
        #define WORDS "a", "b"
        #define LARGE 1, 0xFFFFFFFFFFFFFFFFull
    """)
    assert all("it is a list with an item" in skipped(m)[name] for name in ("REALS", "MORE", "WORDS", "LARGE"))


def test_a_macro_that_is_a_type_is_an_alias(m):
    assert (int, m.Point, str) == (m.COUNT, m.SPOT, m.TEXT)
    assert m.TOGETHER is tuple


def test_an_alias_of_memory_is_its_pointer_class(m):
    assert (m.Samples, m.Matrix, m.Nodes) == (ferrule.UShortPointer, ferrule.DoublePointer, ferrule.PointerPointer)
    assert (m.Handle, m.Opaque, m.Points) == (ferrule.Pointer, ferrule.Pointer, m.Point)


def test_a_function_is_found_in_its_own_scope():
    m = bind("""
        inline int twice(int x) { return 2 * x; }
        namespace n { inline namespace v1 { inline double twice(double x) { return 2 * x; } } }
        namespace other = n;
        struct S { static long twice(long x) { return 2 * x; } };
        template <class T> struct Box { static T twice(T x) { return 2 * x; } };
        #define INNER(x) n::twice(x)
        #define ALIASED(x) (::other::v1::twice(x) + 1)
        #define STATIC(x) S::twice(x)
        #define GLOBAL(x) ::twice(x)
        #define BOXED(x) Box<double>::twice(x)
    """)
    assert (m.INNER(2.25), m.ALIASED(2.25), m.STATIC(2**40), m.GLOBAL(2)) == (4.5, 5.5, 2**41, 4)
    assert "BOXED" in skipped(m)


def test_a_result_never_points_into_a_temporary():
    m = bind("""
        #include <string>
        #include <string_view>
        #include <vector>
        struct In { int q; std::string text; };
        struct Big { In in; char tag[4]; };
        struct Key { int id; In own; };
        struct Handle { const In* to; };
        inline std::string name(int id) { return std::string(40, 'a' + id); }
        inline std::string_view tail(const std::string& text) { return std::string_view(text).substr(38); }
        inline std::vector<const char*> both(const std::string& text) { return {&text[38], &text[39]}; }
        inline In make(int q) { return {q, name(q)}; }
        inline Big big(const Key& key) { return {make(key.id), "tag"}; }
        inline const In& same(const In& in) { return in; }
        inline const In& second(int, const In& in = make(2)) { return in; }
        inline Handle handle(const In& in) { return {&in}; }
        inline const long* address(const long& n) { return &n; }
        inline In& find(Key& key, const std::string&) { return key.own; }
        inline In* at(Key* key, int) { return &key->own; }

        #define NAME(id) (name(id).c_str())
        #define TAIL(id) tail(name(id))
        #define BOTH(id) both(name(id))
        #define TAG(key) (big(key).tag)
        #define PART(key) (big(key).in)
        #define SAME(key) same(make((key).id))
        #define FORWARDED(n) second(n, make(3))
        #define DEFAULTED(n) second(n)
        #define OWN(key) (&(key)->own)
        #define AT(key) at(key, 0)

        #define ADDRESS(key) (&same(make((key).id)))
        #define HANDLE(q) handle(make(q))
        #define NUMBER(key) address((key).id)
        #define FIND(key) find(key, "converted")
    """)
    key = m.Key(1)
    assert (m.NAME(1), m.TAIL(2), m.BOTH(3), m.TAG(key)) == ("b" * 40, "cc", ["dd", "d"], "tag")
    parts = [m.PART(key), m.SAME(key), m.DEFAULTED(0), m.FORWARDED(0)]
    assert [(each.q, each.text) for each in parts] == [(1, "b" * 40), (1, "b" * 40), (2, "c" * 40), (3, "d" * 40)]
    m.AT(key).q = 5
    assert (key.own.q, m.OWN(key).q) == (5, 5)
    assert skipped(m).keys() == {"ADDRESS", "HANDLE", "NUMBER", "FIND"}
    assert all("may point into a temporary" in reason for reason in skipped(m).values())


def test_an_int_is_neither_narrowed_nor_rounded():
    m = bind("""
        inline int narrow(unsigned char x) { return x; }
        inline bool truth(bool b) { return b; }
        inline float single(float x) { return x; }
        #define LOW(x) narrow((x) >> 8)
        #define LARGE(x) truth((x) > 5)
        #define REST(x) single((x) - 16777216)
        #define U8(x) ((unsigned char)(x))
        #define MAX(a, b) ((a) > (b) ? (a) : (b))
    """)
    assert (m.LOW(0x1234), m.LARGE(7), m.REST(16777217), m.U8(2**63 - 1)) == (0x12, True, 1, 255)
    assert (m.MAX(2**63 - 1, 1), m.MAX(1, 2.5), m.MAX(1e30, 1)) == (2**63 - 1, 2.5, 1e30)
    assert m.MAX.__doc__.split("\n\n") == ["MAX(a: int, b: int) -> int", "MAX(a: float, b: float) -> float"]
    for large in (2**63 + 1, 2**64 - 1, -(2**63) - 1, 2**100, 2**200):
        pytest.raises(OverflowError, m.U8, large)
        pytest.raises(OverflowError, m.MAX, large, 1)
        pytest.raises(OverflowError, m.MAX, a=1, b=large)


def test_a_macro_needs_no_parameters():
    m = bind("""
        #include <stdlib.h>
        #define ZERO() 0
        #define FIVE() (2 + 3)
        #define WORD() "word"
        #define GIVE_UP() abort()
        #define INLINE() inline
    """)
    assert (m.ZERO(), m.FIVE(), m.WORD()) == (0, 5, "word")
    assert "gives no number" in skipped(m)["GIVE_UP"]
    assert "isn't an expression" in skipped(m)["INLINE"]
