"""Arrays, views, casts and bytes."""

import ctypes

import numpy as np
import pytest
from support import COUNTED, bind

import ferrule
from ferrule import IntPointer, Pointer


@pytest.fixture(scope="module")
def module():
    return bind(
        COUNTED
        + """
        struct Point { int x = 1; double y = 2; };
        struct Shape { char tag[4]; Point corner; short sides[2]; const char* name; enum { A, B } kind; };
        struct Heavy { Counted counted; std::string text = "t"; int n = 0; Heavy& self() { return *this; } };
        struct NoDefault { NoDefault(int) {} };
        struct Throws { Counted counted; Throws() { if (Counted::alive == 3) throw 3; } };
        struct File { int closed = 0; int position = 7; Counted counted; void close() { ++closed; } int capacity() { return 99; } };
        struct A { int a = 1; }; struct B { int b = 2; int get_pointer() { return 5; } }; struct AB : A, B {};
        struct Poly { virtual ~Poly() = default; }; struct Sub : A, Poly {};
        struct alignas(32) Wide { float lanes[8]; };
        struct Handle; struct OtherHandle;
        inline Handle* handle() { return (Handle*)64; }
        inline int use(OtherHandle*) { return 0; }
        inline int sum_x(const Point* points, int count) { int n = 0; while (count--) n += points++->x; return n; }
        inline int first_a(const A* as, int count) { return as->a; }
        inline bool is_null(Point* p) { return !p; }
        inline Point* pass(Point* p) { return p; }
        inline B* as_b(AB& ab) { return &ab; }
        inline const Point* fixed() { static Point p; return &p; }
    """
    )


def bounds(pointer):
    return pointer.position, pointer.limit, pointer.capacity


def test_an_array_constructs_and_destroys_each_element(m):
    heavy = ferrule.array(m.Heavy, 3)
    heavy.get_pointer(2).text = "last"
    assert (type(heavy), bounds(heavy), m.Counted.alive) == (m.Heavy, (0, 3, 3), 3)
    assert [heavy.get_pointer(i).text for i in range(3)] == ["t", "t", "last"]
    assert ferrule.array(m.Wide, 3).address % 32 == 0
    pytest.raises(TypeError, ferrule.array, m.NoDefault, 1)
    pytest.raises(TypeError, ferrule.array, m.Handle, 1)
    pytest.raises(TypeError, ferrule.array, int, 1)
    pytest.raises(ValueError, ferrule.array, m.Point, -1)
    del heavy
    pytest.raises(ferrule.CppError, ferrule.array, m.Throws, 5)


@pytest.mark.needs_plain_malloc
def test_an_array_that_is_too_large(m):
    for cls in (m.Point, m.Heavy, IntPointer):
        for count in (2**45, 2**62):
            pytest.raises(MemoryError, ferrule.array, cls, count)


def test_cpp_receives_the_address_plus_the_position(m):
    points = ferrule.array(m.Point, 4)
    address = points.address
    for i in range(4):
        points.position = i
        points.x = 10**i
    points.position = 1
    assert (m.sum_x(points, 3), points.address, m.pass_(points).address) == (1110, address, address + 16)
    points.position = 4
    pytest.raises(IndexError, getattr, points, "x")
    pytest.raises(IndexError, m.pass_, points)
    assert m.sum_x(points, 0) == m.sum_x(ferrule.array(m.Point, 0), 0) == 0
    pytest.raises(TypeError, m.first_a, ferrule.array(m.AB, 2), 2)


def test_the_order_of_the_bounds_is_enforced(m):
    points = ferrule.array(m.Point, 4)
    points.limit = 3
    points.position = 2
    for name, value in (
        ("position", -1),
        ("position", 4),
        ("limit", 1),
        ("limit", 5),
        ("capacity", 5),
        ("position", 2**70),
    ):
        pytest.raises(ValueError, setattr, points, name, value)
    pytest.raises(TypeError, setattr, points, "position", 1.0)
    assert bounds(points) == (2, 3, 4)


def test_an_unknown_size_can_be_declared(m):
    unknown = m.pass_(ferrule.array(m.Point, 4))
    assert (bounds(unknown), unknown.get_pointer(3).x, bounds(m.Point())) == ((0, None, None), 1, (0, 1, 1))
    unknown.capacity = 2
    assert bounds(unknown) == (0, 2, 2)
    pytest.raises(IndexError, unknown.get_pointer, 2)


def test_views_are_relative_to_the_position_and_keep_their_owner(m):
    heavy = ferrule.array(m.Heavy, 5)
    heavy.position = 1
    view = heavy.get_pointer(2)
    assert (view.address - heavy.address, bounds(view)) == (3 * m.Heavy.sizeof(), (0, 2, 2))
    assert heavy.get_pointer(-1).address == heavy.address
    for index in (4, -2, 2**62, 2**70):
        pytest.raises(IndexError, heavy.get_pointer, index)
    del heavy
    assert (view.text, m.Counted.alive) == ("t", 5)


def test_a_change_of_type_rescales(m):
    ints = ferrule.array(m.Point, 2).get_pointer(IntPointer, i=4)
    assert (bounds(ints), ints[0]) == ((0, 4, 4), 1)
    assert bounds(ferrule.cast(ints, m.Point)) == (0, 1, 1)
    pytest.raises(IndexError, getattr, ferrule.cast(IntPointer(3), m.Point), "x")
    pytest.raises(ValueError, ferrule.cast, IntPointer(9).get_pointer(1), m.Point)
    pytest.raises(TypeError, ferrule.cast(m.fixed(), IntPointer).__setitem__, 0, 1)


def test_offset_address_moves_in_place(m):
    ints = IntPointer(range(5))
    assert ints.offset_address(3) is ints
    assert (list(ints), list(ints.offset_address(-2))) == ([3, 4], [1, 2, 3, 4])
    pytest.raises(IndexError, ints.offset_address, -2)
    pytest.raises(IndexError, ints.offset_address, 5)


def test_casts_between_related_classes_move_the_address(m):
    ab, sub = m.AB(), m.Sub()
    assert (ferrule.cast(ab, m.B).b, ferrule.cast(m.as_b(ab), m.AB).a) == (2, 1)
    assert ferrule.cast(ferrule.cast(sub, m.Poly), m.Sub) == sub
    pytest.raises(TypeError, ferrule.cast, m.Poly(), m.Sub)
    pytest.raises(TypeError, ferrule.cast, m.B(), m.AB)
    assert (ferrule.cast(ab.address, m.A).a, ferrule.cast(None, m.A)) == (1, None)


def test_sizeof_and_offsetof(m):
    assert (m.Point.sizeof(), m.Point().sizeof(), m.Point.offsetof("y"), m.Shape.offsetof("name")) == (16, 16, 8, 32)
    assert (m.AB.offsetof("b"), IntPointer.sizeof()) == (4, 4)
    pytest.raises(ValueError, m.Point.offsetof, "z")
    pytest.raises(TypeError, m.Handle.sizeof)


def test_opaque_handles_are_distinct_types(m):
    handle = m.handle()
    assert (type(handle), handle.address, handle.capacity) == (m.Handle, 64, None)
    pytest.raises(TypeError, m.use, handle)
    assert m.use(ferrule.cast(handle, m.OtherHandle)) == 0


def test_null(m):
    point = m.Point()
    view = m.pass_(point)
    view.set_null()
    assert (view.is_null(), point.is_null(), m.is_null(view), view.address) == (True, False, True, 0)
    assert Pointer().is_null()
    assert m.is_null(ferrule.cast(0, m.Point))
    pytest.raises(ReferenceError, getattr, view, "x")
    heavy = m.Heavy()
    heavy.set_null()
    assert m.Counted.alive == 1


def test_identity_and_repr(m):
    point = m.Point()
    view, before = m.pass_(point), hash(point)
    assert view == point != m.Point()
    assert len({view, point}) == 1
    assert repr(point) == f"<Point address={point.address:#x} position=0 limit=1 capacity=1 owned>"
    assert repr(view).endswith("capacity=None borrowed>")
    point.close()
    assert hash(point) == hash(view) == before
    assert repr(point).endswith("closed>")


def test_a_name_that_the_class_declares_wins(m):
    with m.File() as file:
        file.close()
        assert (file.closed, file.position, file.capacity(), super(m.File, file).capacity) == (1, 7, 99, 1)
    assert (m.Counted.alive, m.AB().get_pointer()) == (0, 5)


def test_a_plain_struct_array_is_a_structured_array(m):
    shapes = ferrule.array(m.Shape, 3)
    shapes.position = 1
    table = shapes.as_buffer()
    table["corner"]["y"] = [5, 6]
    table["tag"][1], table["sides"][1] = b"abc", (3, 4)
    last = shapes.get_pointer(1)
    assert (table.dtype.names, last.corner.y, last.tag, last.sides) == (
        ("tag", "corner", "sides", "kind"),
        6,
        "abc",
        [3, 4],
    )
    assert not m.fixed().as_buffer().flags.writeable
    pytest.raises(TypeError, m.Heavy().as_buffer)


def test_a_buffer_keeps_the_memory_and_blocks_freeing(m):
    points = ferrule.array(m.Point, 2)
    data = points.get_pointer(1).as_byte_buffer()
    assert (len(data), Pointer.get_direct_buffer_address(data)) == (16, points.address + 16)
    for free in (points.close, points.deallocate):
        pytest.raises(BufferError, free)
    assert points.reference_count == 1
    data.release()
    points.close()
    array = np.asarray(IntPointer([1, 2, 3]))
    assert [IntPointer([9, 9, 9])[0], *array] == [9, 1, 2, 3]


def test_put_fill_and_zero(m):
    ints = IntPointer(4)
    ints.position, ints.limit = 1, 3
    assert ints.fill(0xFF) is ints
    ints.put(IntPointer([7]))
    pytest.raises(IndexError, ints.put, IntPointer(3))
    ints.position, ints.limit = 0, 4
    assert (list(ints), list(ints.zero()), m.Point().put(m.Point(5)).x) == ([0, 7, -1, 0], [0] * 4, 5)
    heavy = m.Heavy()
    for change in (heavy.zero, lambda: heavy.put(m.Heavy()), lambda: Pointer.malloc(99).put(heavy), m.fixed().zero):
        pytest.raises(TypeError, change)


def test_malloc_and_its_kin(m):
    block = Pointer.calloc(4, 2)
    assert (block.capacity, bytes(block.as_byte_buffer())) == (8, bytes(8))
    view = ferrule.cast(block.put(b"12345678"), IntPointer)
    grown = Pointer.realloc(block, 12)
    assert (bytes(grown.as_byte_buffer())[:8], grown.capacity, block.is_null()) == (b"12345678", 12, True)
    pytest.raises(ReferenceError, view.__getitem__, 0)
    for other in (grown.get_pointer(1), IntPointer(1), m.Point()):
        pytest.raises(ValueError, Pointer.free, other)
    Pointer.free(grown)
    Pointer.free(grown)
    assert grown.is_null()
    pytest.raises(MemoryError, Pointer.malloc, 2**62)
    pytest.raises(ValueError, Pointer.malloc, -1)


def test_the_memory_functions(m):
    text, copy = ferrule.BytePointer("abcdef"), bytearray(4)
    text.position = 1
    assert Pointer.memcpy(copy, text, 3) is copy
    Pointer.memmove(text.get_pointer(1), text, 4)
    Pointer.memset(text, ord("-"), 1)
    assert (copy, text.string) == (b"bcd\0", "-bcde")
    assert [Pointer.memcmp(copy, other, 3) for other in (b"bcd", b"bce", b"bcc")] == [0, -1, 1]
    assert (Pointer.memchr(text, ord("c"), 5).address - text.address, Pointer.memchr(text, 0, 5)) == (3, None)
    pytest.raises(IndexError, Pointer.memcpy, copy, text, 5)
    pytest.raises(IndexError, Pointer.memcpy, bytearray(9), text, 9)
    pytest.raises(TypeError, Pointer.memset, b"read-only", 0, 1)
    number = ctypes.c_int()
    Pointer.memset(ferrule.cast(ctypes.addressof(number), Pointer), 1, 4)
    assert number.value == 0x01010101
