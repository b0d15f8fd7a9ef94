"""Typed pointers, and buffers as arguments."""

import array
import contextlib
import ctypes
import itertools
import sys

import numpy as np
import pytest
from support import bind

import ferrule
from ferrule import BytePointer, DoublePointer, IntPointer, Pointer, PointerPointer

pytestmark = pytest.mark.usefixtures("balanced")


@pytest.fixture(scope="module")
def m():
    return bind("""
        #include <cstring>
        #include <span>
        #include <vector>
        inline int weigh(unsigned char* data, std::vector<int> weights) { return *data * weights[0]; }
        struct Point { int x; };
        struct Stream { unsigned char* next; double weights[3]; };
        inline double sum(const double* values, int n) { double s = 0; while (n--) s += *values++; return s; }
        inline void scale(double* values, std::size_t n, double k) { while (n--) *values++ *= k; }
        inline void set(int* out) { *out = 7; }
        inline void bump(long& n) { ++n; }
        inline double third(const double v[3]) { return v[2]; }
        inline float corner(const float (&m)[2][2]) { return m[1][1]; }
        inline int pick(const float*) { return 4; }
        inline int pick(const double*) { return 8; }
        inline int pick(const void*) { return 0; }
        inline void clear(void* data, std::size_t size) { std::memset(data, 0, size); }
        inline int checksum(const unsigned char* data, int size) { int s = 0; while (size--) s += *data++; return s; }
        inline void greet(char* out, int size) { std::strncpy(out, "hi", size); }
        inline std::size_t length(const char* text) { return std::strlen(text); }
        inline std::string copy(const std::string& text) { return text; }
        inline bool missing(const int* p) { return !p; }
        inline double* tail(double* values) { return values + 1; }
        inline const int* table() { static const int t[] = {4, 5, 6}; return t; }
        inline const unsigned char* word() { return (const unsigned char*)"word"; }
        inline void* same(void* p) { return p; }
        inline int total(std::span<const int> values) { int s = 0; for (int v : values) s += v; return s; }
        inline int pair(std::span<int, 2> values) { return values[1]; }
        inline int xs(std::span<const Point> points) { return points.size(); }
        inline std::span<int> front(std::span<int> values, int n) { return values.first(n); }
        inline std::string join(int argc, const char* const* argv) { std::string s; while (argc--) s += *argv++; return s; }
        inline void make(Point** out) { static Point p{3}; *out = &p; }
    """)


@pytest.mark.parametrize(
    ("name", "dtype"),
    [
        *(("Byte", "i1"), ("UByte", "u1"), ("Short", "i2"), ("UShort", "u2"), ("Int", "i4"), ("UInt", "u4")),
        *(("Long", "i8"), ("ULong", "u8"), ("SizeT", "u8"), ("Float", "f4"), ("Double", "f8"), ("Bool", "?")),
    ],
)
def test_each_typed_pointer(name, dtype):
    cls = getattr(ferrule, f"{name}Pointer")
    values = cls([1, 0, 1])
    shared = np.asarray(values)
    shared[1] = 1
    assert (shared.dtype, list(values), list(cls(2)), cls.sizeof()) == (dtype, [1, 1, 1], [0, 0], shared.itemsize)
    assert list(cls(shared)) == list(cls(iter(values))) == [1, 1, 1]
    pytest.raises(OverflowError, values.__setitem__, 0, 10**400)
    assert isinstance(values, Pointer)


def test_indexing_and_slicing():
    ints = IntPointer(range(6))
    ints.position, ints.limit = 1, 5
    part = ints[1:3]
    part[0] = 20
    assert (len(ints), ints[0], ints[-1], ints[np.int8(1)], part, ints[::-2], list(ints[9:])) == (
        4,
        1,
        4,
        20,
        [20, 3],
        [4, 20],
        [],
    )
    for index in (4, -5, 2**70):
        pytest.raises(IndexError, ints.__getitem__, index)
        pytest.raises(IndexError, ints.__setitem__, index, 0)
    pytest.raises(TypeError, ints.__setitem__, 0, 1.5)
    pytest.raises(TypeError, ints.__setitem__, slice(2), [0, "x"])
    pytest.raises(ValueError, ints.__setitem__, slice(2), [0])
    ints[1:] = ints[:3]
    ints[::3] = (8, 9)
    assert (list(ints), 20 in ints, bool(IntPointer(0)), bool(IntPointer())) == ([8, 1, 20, 9], True, True, False)


def test_a_cast_shares_a_buffer():
    data = bytearray(8)
    ints = ferrule.cast(data, IntPointer)
    ints[1] = 1
    assert (len(ints), data[4]) == (2, 1)
    pytest.raises(BufferError, data.clear)
    pytest.raises(TypeError, ferrule.cast(b"1234", IntPointer).__setitem__, 0, 1)
    pytest.raises(TypeError, ferrule.cast, np.arange(4)[::2], IntPointer)
    pytest.raises(TypeError, ferrule.cast, np.array([None]), IntPointer)


def test_a_byte_pointer_serves_as_text(m):
    text = BytePointer("héllo")
    assert (text.string, len(text), text.capacity, m.length(text), m.copy(text)) == ("héllo", 6, 7, 6, "héllo")
    text.limit = 1
    assert (m.length(text), m.length(memoryview(b"abcdef")[:2]), m.copy(bytearray(b"a\0b"))) == (1, 2, "a\0b")
    out = BytePointer(8)
    m.greet(out, 8)
    assert (out.string, BytePointer(b"\xff")[0]) == ("hi", -1)
    pytest.raises(TypeError, m.greet, "immutable", 9)


def test_any_buffer_is_used_in_place(m):
    for values in (np.array([1.0, 2.0]), array.array("d", [1, 2]), (ctypes.c_double * 2)(1, 2), DoublePointer([1, 2])):
        m.scale(values, 2, 10)
        assert (values[1], m.sum(values, 2)) == (20, 30)
    number, wide = ctypes.c_int(), np.array([1], np.longlong)
    m.set(number)
    m.bump(wide)
    assert (number.value, wide[0], m.sum(np.ones((2, 2)), 4), m.sum(np.empty(0), 0), m.sum(Pointer.malloc(8), 1)) == (
        7,
        2,
        4,
        0,
        0,
    )
    assert m.missing(None) is m.missing(IntPointer()) is True


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: np.ones(2, np.float32), "expected elements of float64, got .* float32"),
        (lambda: np.ones(2, np.int64), "float64"),
        (lambda: IntPointer(4), "float64"),
        (lambda: bytearray(16), "float64"),
        (lambda: np.ones(2, ">f8"), "byte order"),
        (lambda: np.ones(4)[::2], "contiguous"),
        (lambda: np.ones((2, 2), order="F"), "contiguous"),
        (lambda: np.frombuffer(bytes(16)), "read-only"),
        (lambda: np.frombuffer(bytearray(17), offset=1), "aligned"),
        (lambda: [1.0, 2.0], "can't be called"),
        (lambda: np.float64(1), "ferrule.Ref"),
    ],
)
def test_what_would_be_misread_is_refused(m, make, message):
    with pytest.raises(TypeError, match=message):
        m.scale(make(), 2, 10)


def test_a_known_length_is_checked(m):
    assert (m.third(np.arange(3.0)), m.corner(np.arange(4, dtype="f4")), m.pair(IntPointer([1, 2]))) == (2, 3, 2)
    for function, values in (
        (m.third, np.ones(2)),
        (m.corner, np.ones(3, "f4")),
        (m.set, IntPointer(0)),
        (m.pair, IntPointer(3)),
    ):
        pytest.raises(ValueError, function, values)


def test_overloads_go_by_element_type(m):
    assert [m.pick(np.ones(1, each)) for each in ("f4", "f8", "i2", "f4")] == [4, 8, 0, 4]


def test_untyped_bytes_serve_for_void_and_char(m):
    data, point = np.ones(2), m.Point(5)
    m.clear(data, 8)
    m.clear(point, 4)
    assert (list(data), point.x, m.checksum(b"\1\2", 2), m.checksum(BytePointer([1]), 1), m.checksum("a", 1)) == (
        [0, 1],
        0,
        3,
        1,
        97,
    )
    pytest.raises(TypeError, m.clear, b"read-only", 1)
    assert ferrule.cast(m.same(m.Point(6)), m.Point).x == 6


def test_results_are_typed_pointers_of_unknown_size(m):
    tail, table = m.tail(np.array([1.0, 2.0])), m.table()
    noise = [np.zeros(2) for _ in range(10)]
    assert (type(tail), tail[0], tail.capacity, list(table[:3]), m.word().string, len(noise)) == (
        DoublePointer,
        2,
        None,
        [4, 5, 6],
        "word",
        10,
    )
    for use in (lambda: len(table), lambda: list(table), lambda: table.__setitem__(0, 1), lambda: memoryview(table)):
        pytest.raises(TypeError, use)
    table.capacity = 3
    assert np.asarray(table).tolist() == [4, 5, 6]


def test_spans(m):
    ints = np.arange(4, dtype=np.intc)
    front = m.front(ints, 2)
    front[1] = 10
    assert (m.total(ints), len(front), len(m.front(ints, 0)), m.xs(ferrule.array(m.Point, 3))) == (15, 2, 0, 3)
    pytest.raises(ValueError, m.total, m.table())


def test_pointers_to_pointers(m):
    assert m.join(2, PointerPointer(["a" * 30, b"b", None])) == "a" * 30 + "b"
    out = PointerPointer(2)
    m.make(out)
    assert (ferrule.cast(out[0], m.Point).x, out[1]) == (3, None)
    out[1] = IntPointer([5])
    stored = out[1]
    out[1] = None
    assert ferrule.cast(stored, IntPointer)[0] == 5


def test_fields(m):
    stream, data = m.Stream(weights=[1, 2, 3]), bytearray(b"abc")
    stream.next = data
    np.asarray(stream.weights)[0] = 10
    assert (stream.next[1], m.sum(stream.weights, 3)) == (98, 15)
    pytest.raises(BufferError, data.clear)
    stream.next = None
    data.clear()


needs_python_buffers = pytest.mark.skipif(sys.version_info < (3, 12), reason="__buffer__ is new in Python 3.12")


class TemporaryBuffer:
    """Exports new memory each time, and zeroes it on release."""

    def __init__(self, *arrays):
        self._arrays = itertools.cycle(arrays)

    def __buffer__(self, flags):
        return memoryview(next(self._arrays).copy())

    def __release_buffer__(self, view):
        view.obj[:] = 0


@needs_python_buffers
def test_a_temporary_buffer_lasts_for_the_call(m):
    for _ in ("first", "cached"):
        assert m.sum(TemporaryBuffer(np.ones(100_000)), 100_000) == 100_000
        assert m.sum(n=3, values=TemporaryBuffer(np.ones(3))) == 3
        assert m.total(TemporaryBuffer(np.ones(5, "i4"))) == 5
        assert m.tail(TemporaryBuffer(np.arange(3.0)))[0] == 1


@needs_python_buffers
@pytest.mark.parametrize("valid_count", range(1, 5))
def test_only_the_export_that_is_used_decides_the_element_type(m, valid_count):
    exporter = TemporaryBuffer(*[np.ones(3)] * valid_count, np.ones(3, "i1"))
    for _ in range(valid_count + 1):
        with contextlib.suppress(TypeError):
            assert m.third(exporter) == 1


def test_converting_a_later_argument_cannot_resize_a_buffer(m):
    data = bytearray(b"\1\2")

    class Resizing(list):
        def __iter__(self):
            data.extend(bytes(1 << 20))
            return iter([1])

    with pytest.raises(BufferError):
        m.weigh(data, Resizing())
    assert m.weigh(data, [3]) == 3


@pytest.mark.parametrize("fields", [[("a", "O")], [("a", "i8"), ("b", [("c", "O", 2)])]])
def test_a_structured_array_with_an_object_field_is_rejected(m, fields):
    records = np.zeros(2, fields)
    with pytest.raises(TypeError, match="Python objects"):
        m.clear(records, 8)
    with pytest.raises(TypeError, match="Python objects"):
        ferrule.cast(records, BytePointer)


def test_a_field_name_is_not_taken_for_an_object_field(m):
    records = np.ones(1, [("O", "i8")])
    m.clear(records, 8)
    assert records["O"][0] == 0
