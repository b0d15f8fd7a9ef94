import copy

import pytest
from support import bind


@pytest.fixture(scope="module")
def m():
    return bind("""
        struct Vec { double x, y; };
        struct Body {
            Vec position{1, 2};
            const int id = 7;
            std::string name = "body";
            const Vec& get() const { return position; }
            Vec& edit() { return position; }
            const Body* frozen() const { return this; }
            void move() { position.x += 1; }
        };
        enum Mode { Off, On, Auto };
        struct Bits { unsigned low : 3; int sign : 4; bool flag : 1; unsigned : 2; Mode mode : 2; };
        struct __attribute__((packed)) Packed { char tag; int value; double real; Vec vec; short pair[2]; };
        struct Arrays { int numbers[3]; float grid[2][2]; char text[6]; Vec points[2]; const int fixed[1] = {4}; };
        inline int total(const Arrays& a) { return a.numbers[0] + a.numbers[2] + a.grid[1][0] + a.points[1].y; }
        struct Tagged { int tag; union { int whole; float real; struct { short a, b; }; }; struct { int z; } inner; };
        union Either { int whole; unsigned char bytes[4]; };
        struct Defaults { int a = 1; int b = a * 2; std::string c = "c"; int d; };
        struct Derived : Vec { int z; };
        struct Refers { Vec& target; const int& number; Refers(Vec& v) : target(v), number(n) {} int n = 3; };
        struct NeedsValue { Refers r; int extra; };
    """)


def test_fields_read_and_write(m):
    body = m.Body()
    body.position.x = 5
    body.name = "é"
    assert (body.get().x, body.name) == (5, "é")
    body.position = m.Vec(8, 9)
    assert body.position.y == 9
    pytest.raises(AttributeError, setattr, body, "id", 1)
    pytest.raises(AttributeError, setattr, body, "misspelt", 1)
    pytest.raises(AttributeError, delattr, body, "name")
    pytest.raises(TypeError, setattr, body.position, "x", "1")
    pytest.raises(TypeError, setattr, body, "position", None)


def test_a_const_object_refuses_changes(m):
    frozen = m.Body().frozen()
    pytest.raises(AttributeError, setattr, frozen, "name", "x")
    pytest.raises(AttributeError, setattr, frozen.position, "x", 1)
    with pytest.raises(TypeError, match="const"):
        frozen.move()
    assert frozen.get().x == 1


def test_a_const_reference_to_a_small_struct_is_a_snapshot(m):
    body, trail = m.Body(), []
    live = body.edit()
    for _ in range(3):
        trail.append(body.get())
        body.move()
    assert [each.x for each in trail] == [1, 2, 3]
    assert live.x == 4
    pytest.raises(AttributeError, setattr, trail[0], "x", 0)
    copy.copy(trail[0]).x = 0


def test_bit_fields_refuse_what_they_would_truncate(m):
    bits = m.Bits(7, -8, True, m.Auto)
    assert (bits.low, bits.sign, bits.flag, bits.mode) == (7, -8, True, m.Auto)
    for name, value in (("low", 8), ("sign", 8), ("sign", -9), ("mode", m.Mode(4))):
        pytest.raises(OverflowError, setattr, bits, name, value)
    pytest.raises(OverflowError, m.Bits, low=8)


def test_packed_structs(m):
    packed = m.Packed("t", 5, 1.5)
    packed.vec.y = 2
    packed.pair = [3, 4]
    assert (packed.tag, packed.value, packed.real, packed.vec.y, packed.pair) == ("t", 5, 1.5, 2, [3, 4])


def test_arrays_are_live_and_checked(m):
    arrays = m.Arrays(numbers=[1, 2, 3], text="hello")
    arrays.numbers[-1] = 30
    arrays.grid[1][0] = 100
    arrays.points[1].y = 1000
    assert m.total(arrays) == 1131
    assert (list(arrays.numbers), len(arrays.grid), arrays.text, arrays.fixed[0]) == (
        [1, 2, 30],
        2,
        "hello",
        4,
    )
    pytest.raises(IndexError, arrays.numbers.__getitem__, 3)
    pytest.raises(TypeError, arrays.fixed.__setitem__, 0, 1)
    pytest.raises(ValueError, setattr, arrays, "text", "toolong")
    pytest.raises(ValueError, setattr, arrays, "numbers", [1])
    pytest.raises(TypeError, setattr, arrays, "numbers", [9, 9, "x"])
    assert list(arrays.numbers) == [1, 2, 30]
    arrays.points = reversed(arrays.points)
    assert [each.y for each in arrays.points] == [1000, 0]


def test_anonymous_members_belong_to_the_parent(m):
    tagged = m.Tagged(1, real=1.0)
    assert tagged.whole == 0x3F800000
    tagged.whole = 0x00020001
    tagged.inner.z = 4
    assert (tagged.tag, tagged.a, tagged.b, tagged.inner.z) == (1, 1, 2, 4)
    assert list(m.Either(whole=0x01010101).bytes) == [1, 1, 1, 1]


def test_aggregates_take_their_fields(m):
    assert [(v.x, v.y) for v in (m.Vec(), m.Vec(1), m.Vec(y=2), m.Vec(m.Vec(3, 4)))] == [
        (0, 0),
        (1, 0),
        (0, 2),
        (3, 4),
    ]
    shown = [(d.a, d.b, d.c, d.d) for d in (m.Defaults(), m.Defaults(5), m.Defaults(b=3, d=4), m.Defaults(2, 4, d=1))]
    assert shown == [(1, 2, "c", 0), (5, 10, "c", 0), (1, 3, "c", 4), (2, 4, "c", 1)]
    assert (m.Derived(1, 2, 3).z, m.Derived(y=2).y) == (3, 2)
    pytest.raises(TypeError, m.Vec, 1, 2, 3)
    pytest.raises(TypeError, m.Derived, 1, x=2)


def test_reference_members(m):
    vec = m.Vec()
    refers = m.Refers(vec)
    refers.target.x = 3
    assert (vec.x, refers.number, m.NeedsValue(refers).r.target.x) == (3, 3, 3)
    pytest.raises(TypeError, m.NeedsValue)


def test_an_unnamed_struct_inside_an_unnamed_union_that_has_a_name():
    it = bind("struct S { union { struct { unsigned low : 4; } bits; unsigned all; } data; };").S()
    it.data.bits.low = 3
    assert it.data.all == 3
