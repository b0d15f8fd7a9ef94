import numpy as np
import pytest
from support import STANDARD, bind, skipped

import ferrule

CODE = """
    #include <cstdio>
    #include <vector>
    struct Point { int x; };
    inline int calls = 0;
    template <class T> struct Box {
        static constexpr int KIND = 7;
        T value;
        Box(T v = T()) : value(v) {}
        T twice(int times = 2) const { return value * times; }
        T broken() const { return value.no_such_member; }
        template <class U> U as() const { return U(value); }
        struct Inner { T t; };
        Inner inner() const { return {value}; }
    };
    template <class T, int N> struct Arr { T items[N]; int size() const { return N; } };
    template <class T> struct Endless { Endless<Endless<T>> deeper() { return {}; } int n = 1; };
    template <class D> struct Base { int id() { return static_cast<D*>(this)->n; } };
    struct Crtp : Base<Crtp> { int n = 5; };
    inline Box<int> int_box() { return {3}; }
    inline double open(const Box<double>& box) { return box.value; }
    inline Endless<int> endless() { return {}; }
    template <class T> T twice(T x) { ++calls; return x + x; }
    inline const char* twice(Point) { return "point"; }
    template <class T> int bytes() { return sizeof(T); }
    template <class... A> int count(A&&...) { return sizeof...(A); }
    template <class T> T first(const std::vector<T>& v) { return v.at(0); }
    template <class T> void reset(T& x) { x = T(); }
    template <class T> Box<T> boxed(T x) { return {x}; }
    struct Sized { int n; template <class A, class B> Sized(A, B) : n(sizeof(A) + sizeof(B)) {} };
    namespace n { struct Tag {}; template <class T> struct Traits; template <> struct Traits<Tag> { static int id() { return 6; } }; }
    struct Any { template <class K> int operator[](const K&) const { return sizeof(K); } template <class T> static T zero() { return 0; } };
    extern "C" int snprintf(char*, std::size_t, const char*, ...) noexcept;
"""


@pytest.fixture(scope="module")
def m():
    return bind(CODE, instantiate=["Arr<double, 3>", "bytes<short>", "snprintf(char*, std::size_t, const char*, int)"])


def test_what_signatures_mention_or_instantiate_names_is_built_ahead(m, monkeypatch):
    monkeypatch.setenv("CXX", "no-compiler")
    box = m.int_box()
    assert (type(box), box.twice(), box.twice(times=3), box.inner().t, box.KIND, m.Crtp().id()) == (
        m.Box[int],
        6,
        9,
        3,
        7,
        5,
    )
    assert (m.open(m.Box[float](1.5)), m.Arr["double", 3]().size(), m.Arr[float, 3], m.bytes["short"]()) == (
        1.5,
        3,
        m.Arr["double", 3],
        2,
    )
    out = ferrule.BytePointer(8)
    assert (m.snprintf(out, 8, "n=%d", 5), out.string) == (3, "n=5")


def test_a_member_that_doesnt_compile_for_an_instance_is_skipped(m):
    assert "doesn't compile" in skipped(m)["Box<int>::broken"]


def test_endless_expansion_stops(m):
    assert m.endless().deeper().n == 1
    assert any("too far" in reason for reason in skipped(m).values())


def test_other_instances_are_compiled_on_first_use_and_share_types(m):
    boxed = m.Box[m.Point](m.Point(4))
    assert (type(boxed.value), boxed.value.x, m.Box[str]("ab").value) == (m.Point, 4, "ab")
    assert type(m.boxed(m.Point(1))) is m.Box[m.Point] is m.Box["Point"]
    assert m.open(m.boxed(2.5)) == 2.5


def test_function_templates_are_deduced(m):
    m.calls = 0
    assert (m.twice(4), m.twice(1.5), m.twice("ab"), m.twice(m.Point()), m.calls) == (8, 3.0, "abab", "point", 3)
    cell = ferrule.Ref(5)
    m.reset(cell)
    assert (m.count(1, "a", m.Point()), m.first([1, 2.5]), cell.value) == (3, 1.0, 0)


def test_constructor_templates_and_specialisations(m):
    assert (m.Sized(1, 2.0).n, m.n.Traits[m.n.Tag].id()) == (12, 6)


def test_explicit_arguments_convert_as_strictly_as_ever(m):
    assert (m.twice[np.uint8](x=100), m.int_box().as_[float](), m.Any.zero[float](), m.Any()[1.0]) == (200, 3.0, 0.0, 8)
    pytest.raises(OverflowError, m.twice[np.uint8], 300)
    pytest.raises(TypeError, m.twice[np.uint8], 1.5)


@pytest.mark.parametrize(
    ("use", "message"),
    [
        (lambda m: m.Box["NoSuchType"], "can't instantiate Box<NoSuchType>.*NoSuchType"),
        (lambda m: m.twice(None), "can't instantiate twice"),
        (lambda m: m.Box["int> x; int y = Box<int"], "isn't the name of a type"),
        (lambda m: m.Box(1), "is a template"),
        (lambda m: m.twice(object()), "object has no C\\+\\+ type"),
    ],
)
def test_bad_arguments(m, use, message):
    with pytest.raises(TypeError, match=message):
        use(m)


def test_an_instance_is_cached(python):
    program = (
        f"import sys; m = ferrule.load(code={STANDARD + CODE!r}); print(m.twice(2), 'ferrule.pipeline' in sys.modules)"
    )
    assert [python(program) for _ in range(2)] == ["4 True", "4 False"]


def test_an_instance_has_its_friend_and_template_operators():
    module = bind("""
        template <class T> struct V { T a; friend bool operator==(const V& x, const V& y) { return x.a == y.a; } };
        template <class T> V<T> operator+(V<T> x, V<T> y) { return {x.a + y.a}; }
        inline V<int> make(int a) { return {a}; }
    """)
    assert module.make(1) + module.make(2) == module.make(3) != module.make(4)
    assert module.V[float](0.5) + module.V[float](1.0) == module.V[float](1.5)


def test_a_function_pointer_is_deduced():
    module = bind("""
        typedef int (*Unary)(int);
        inline int apply(Unary f) { return f(0); }
        template <class F> int with_two(F f) { return f(2); }
    """)
    assert module.with_two(module.Unary(lambda x: x * 21)) == 42


def test_a_template_beats_an_overload_that_needs_a_converting_constructor():
    module = bind("""
        struct Wrapped { Wrapped(int) {} };
        template <class T> int f(T) { return 1; }
        inline int f(Wrapped) { return 2; }
        struct S { template <class T> int g(T*) { return 1; } int g(Wrapped) { return 2; } };
    """)
    assert (module.f(4), module.f(module.Wrapped(4)), module.S().g(4)) == (1, 2, 2)


def test_an_annotated_function_and_a_shared_ptr_are_deduced():
    m = bind("""
        #include <memory>
        struct Item { int n = 3; };
        template <class F> auto apply(F f, int x) { return f(x); }
        template <class T> int shared(std::shared_ptr<T> it) { return it->n; }
    """)

    def halve(x: int) -> float:
        return x / 2

    assert (m.apply(halve, 3), m.shared(m.Item())) == (1.5, 3)
    with pytest.raises(TypeError, match="annotated"):
        m.apply(lambda x: x, 3)


def test_a_specialisation_for_values_that_only_its_own_scope_can_name():
    m = bind("""
        namespace n {
        enum class Kind { Text, Number };
        enum Plain { Low, High };
        constexpr int three = 3;
        struct Part {};
        template <Kind> struct Maker;
        template <> struct Maker<Kind::Number> { static int id() { return 1; } };
        template <class, Plain, int, bool> struct Mixed;
        template <> struct Mixed<Part, High, -three, three == 3> { static int id() { return 2; } };
        inline Maker<Kind::Number> maker() { return {}; }
        inline Mixed<Part, High, -3, true> mixed() { return {}; }
        }
    """)
    assert (m.n.maker().id(), m.n.mixed().id()) == (1, 2)
    assert m.n.Maker[m.n.Kind.Number] is type(m.n.maker())
