import copy

import pytest
from support import bind, skipped

import ferrule


@pytest.fixture(scope="module")
def m():
    return bind("""
        #include <memory>
        #include <vector>
        struct Root { int root = 1; virtual ~Root() = default; virtual const char* name() const { return "Root"; } };
        struct Left : virtual Root { int left = 2; int get_left() { return left; } };
        struct Right : virtual Root { int right = 3; int get_right() { return right; } };
        struct Both : Left, Right { int both = 4; const char* name() const override { return "Both"; } };
        struct Other : Right, Left {};
        struct First { int first = 5; int get_first() { return first; } };
        struct Second { int second = 6; int get_second() { return second; } };
        struct Forward : virtual First, virtual Second {};
        struct Backward : virtual Second, virtual First { int back() { return second + 1; } };
        struct Tangled : Forward, Backward {};
        inline int right_of(const Right& r) { return r.right; }
        inline int root_of(Root* r) { return r->root; }
        inline Right* as_right(Both& b) { return &b; }
        inline Root& hidden() { struct Impl : Both {}; static Impl impl; return impl; }
        struct Abstract { virtual int f() = 0; virtual ~Abstract() = default; };
        struct Concrete : Abstract { int f() override { return 7; } };
        struct Base { Base(int n, int k = 1) : n(n * k) {} int n; int f(int) { return 1; } int g(int) { return 1; }
                      protected: int shy() { return 8; } int guarded = 9; };
        struct Using : Base { using Base::Base; using Base::f; using Base::shy; using Base::guarded;
                              int f(const char*) { return 2; } int g(const char*) { return 2; } };
        struct Private : private Base { Private() : Base(3) {} using Base::f; };
        inline int n_of(const Base& b) { return b.n; }
        template <class T> struct Mixin : Second {};
        struct Mixed : First, Mixin<Mixed> {};
        struct Unique { std::vector<std::unique_ptr<int>> items; int n = 4; };
        inline int consume(Unique u) { return u.n; }
        class Singleton { Singleton() {} ~Singleton() {} public: static Singleton& get() { static Singleton s; return s; } int n = 3; };
        struct NoHeap { static void* operator new(std::size_t) = delete; std::string text = "ok"; };
        struct alignas(64) Aligned { char c; bool ok() { return std::uintptr_t(this) % 64 == 0; } };
    """)


def test_each_base_gets_the_right_this(m):
    both = m.Both()
    both.root, both.right = 10, 30
    assert (both.get_left(), both.get_right(), m.right_of(both), m.root_of(both), m.Root.name(both)) == (
        2,
        30,
        30,
        10,
        "Both",
    )
    assert isinstance(both, m.Right)
    assert isinstance(both, ferrule.Pointer)
    assert (m.Other().get_left(), m.Mixed().get_second()) == (2, 6)


def test_an_order_of_bases_that_python_refuses(m):
    tangled = m.Tangled()
    assert (tangled.get_first(), tangled.get_second(), tangled.back()) == (5, 6, 7)


def test_a_polymorphic_result_has_its_most_derived_bound_class(m):
    both = m.Both()
    assert type(m.as_right(both)) is type(m.hidden()) is m.Both
    assert m.as_right(both) == both
    assert (m.as_right(both).both, m.hidden().right) == (4, 3)


def test_using_declarations(m):
    using = m.Using(3, k=2)
    assert (using.n, using.f(1), using.f("x"), using.shy(), using.guarded) == (6, 1, 2, 8, 9)
    pytest.raises(TypeError, using.g, 1)
    assert not hasattr(m.Base(1), "shy")
    assert m.Private().f(1) == 1
    pytest.raises(TypeError, m.n_of, m.Private())


def test_classes_that_cant_be_made_say_why(m):
    with pytest.raises(TypeError, match="abstract"):
        m.Abstract()
    with pytest.raises(TypeError, match="destructor"):
        m.Singleton()
    assert (m.Concrete().f(), m.Singleton.get().n) == (7, 3)


def test_a_class_that_only_claims_to_be_copyable(m):
    assert m.consume(m.Unique()) == 4
    pytest.raises(TypeError, copy.copy, m.Unique())
    assert "consume" not in skipped(m)


def test_unusual_allocation(m):
    assert m.NoHeap().text == "ok"
    assert all(each.ok() for each in [m.Aligned() for _ in range(20)])


def test_python_subclasses(m):
    class Mine(m.Base):
        def __init__(self, n):
            super().__init__(n, k=10)
            self.extra = n

    class Lazy(m.Both):
        def __init__(self):
            pass

    mine = Mine(2)
    assert (m.n_of(mine), mine.extra, mine.f(0)) == (20, 2, 1)
    twin = copy.copy(mine)
    assert (type(twin), twin.n, twin.extra) == (Mine, 20, 2)
    pytest.raises(TypeError, mine.__init__, 1)
    for use in (lambda: Lazy().get_left(), lambda: Lazy().root, lambda: m.root_of(Lazy())):
        pytest.raises(ReferenceError, use)
    with pytest.raises(TypeError, match="two C\\+\\+ classes"):
        type("Twice", (m.First, m.Second), {})


def test_a_type_cant_be_forged(m):
    pytest.raises(AttributeError, setattr, m.First(), "__class__", m.Both)
    pytest.raises(TypeError, m.Both.get_left, m.First())
    pytest.raises(TypeError, m.Both.both.__get__, m.First())
    pytest.raises(ReferenceError, m.Both.__new__(m.Both).get_left)


def test_methods_can_be_added(m):
    m.First.doubled = lambda self: 2 * self.first
    assert m.Forward().doubled() == 10
