import gc
import weakref

import pytest
from support import COUNTED, bind


@pytest.fixture(scope="module")
def module():
    return bind(
        COUNTED
        + """
        #include <memory>
        struct Shape {
            Counted counted;
            Shape(int sides = 0) : sides(sides) {}
            virtual ~Shape() = default;
            virtual double area() const = 0;
            virtual std::string name() const { return "shape"; }
            virtual const std::string& label() const { static std::string l = "label"; return l; }
            virtual int event(int n) { return n ? event(n - 1) + 1 : 0; }
            virtual int event(const char*, int code) { return -code; }
            virtual void notify(int) {}
            virtual Shape* twin() { return nullptr; }
            virtual std::unique_ptr<Shape> clone() const { return nullptr; }
            virtual int odd(int Shape::*) { return 0; }
            int run() { return hook() + secret(); }
            int sides;
        protected:
            virtual int hook() { return 1; }
        private:
            virtual int secret() = 0;
        };
        class Task { virtual int step() { return 1; } public: int run() { return step(); } };
        struct Job : Task { virtual int other() { return 2; } };
        struct Sealed final { virtual int f() { return 1; } };
        struct Listener { virtual void on(int) = 0; protected: Listener() {} ~Listener() {} };
        inline std::string describe(const Shape& s) { return s.name() + s.label() + std::to_string(int(s.area())); }
        inline int events(Shape& s) { return s.event(2) * 100 + s.event("", 3); }
        inline int notified = 0;
        inline void notify_all(Shape& s) { for (notified = 0; notified < 3; ++notified) s.notify(notified); }
        inline double cloned_area(const Shape& s) { return s.clone()->area(); }
        inline Shape& same(Shape& s) { return s; }
        inline void tell(Listener& l) { l.on(4); }
        struct Keeper {
            std::unique_ptr<Shape> only;
            std::shared_ptr<Shape> common;
            double total() const { return only->area() + common->area(); }
            std::unique_ptr<Shape> give() { return std::move(only); }
        };
    """
    )


@pytest.fixture
def square(m):
    class Square(m.Shape):
        def __init__(self, side=2):
            super().__init__(sides=4)
            self.side = side

        def area(self):
            return self.side**2

        def secret(self):
            return 100

    return Square


def test_overrides_and_super(m, square):
    class Fancy(square):
        def name(self):
            return "fancy " + super().name()

        def label(self):
            return " labelled at length, on the heap "

        def hook(self):
            return super().hook() + 10

    assert (m.describe(square()), m.describe(Fancy(3))) == (
        "shapelabel4",
        "fancy shape labelled at length, on the heap 9",
    )
    assert (square().run(), Fancy().run(), Fancy().sides) == (101, 111, 4)


def test_an_override_reaches_every_overload(m, square):
    seen = []

    class Loud(square):
        def event(self, *args):
            seen.append(args)
            return super().event(*args)

    assert (m.events(Loud()), seen) == (197, [(2,), (1,), (0,), ("", 3)])


def test_what_cant_work_is_an_error_at_construction(m, square):
    with pytest.raises(TypeError, match=r"pure virtual method.*area, secret"):
        type("Empty", (m.Shape,), {})()
    with pytest.raises(TypeError, match=r"can't override odd.*Shape::\*"):
        type("Odd", (square,), {"odd": lambda self, n: 0})()
    with pytest.raises(TypeError, match="abstract"):
        m.Shape()
    pytest.raises(NotImplementedError, m.Shape.area, square())


@pytest.mark.parametrize("name", ["Task", "Job"])
def test_a_private_method_with_a_body_is_refused(m, name):
    base = getattr(m, name)
    assert type("Plain", (base,), {})().run() == base().run() == 1
    with pytest.raises(TypeError, match="can't override step, because it is private and not pure"):
        type("Mine", (base,), {"step": lambda self: 5})()


def test_a_listener_with_protected_special_members(m):
    seen = []
    m.tell(type("Mine", (m.Listener,), {"on": lambda self, n: seen.append(n)})())
    assert seen == [4]


def test_exceptions(m, square):
    class Broken(square):
        def area(self):
            raise KeyError("area")

        def notify(self, n):
            raise KeyError(n)

    pytest.raises(KeyError, m.describe, Broken())
    assert (pytest.raises(KeyError, m.notify_all, Broken()).value.args, m.notified) == ((0,), 3)


def test_the_python_half_comes_back(m, square):
    shape = square()
    assert m.same(shape) is shape


def test_smart_pointers_keep_the_python_half_alive(m, square):
    keeper, first, second = m.Keeper(), square(1), square(3)
    keeper.only, keeper.common = first, second
    watched = [weakref.ref(first), weakref.ref(second)]
    del first, second
    gc.collect()
    assert (keeper.total(), keeper.common.side) == (10, 3)
    back = keeper.give()
    assert (back is watched[0](), back.reference_count) == (True, 1)
    keeper.only = back
    del back, keeper
    assert ([each() for each in watched], m.Counted.alive) == ([None, None], 0)


def test_an_override_can_return_an_owner(m, square):
    square.clone = lambda self: square(self.side + 1)
    assert m.cloned_area(square()) == 9
