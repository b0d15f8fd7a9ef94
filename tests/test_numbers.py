import math
import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import bind

import ferrule

INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]


@pytest.fixture(scope="module")
def m():
    echoes = "".join(f"inline std::{name}_t {name}(std::{name}_t x) {{ return x; }}" for name in INTEGERS)
    return bind(
        echoes
        + """
        inline float single(float x) { return x; }
        inline double real(const double& x) { return x; }
        inline long double wide(long double x) { return x; }
        inline bool flip(bool x) { return !x; }
        inline char next(char c) { return c + 1; }
        inline char32_t wide_next(char32_t c) { return c + 1; }
        inline const int& same(const int& x) { return x; }
        inline int null(decltype(nullptr)) { return 1; }
    """
    )


@pytest.mark.parametrize("name", INTEGERS)
def test_integers_cross_whole_or_raise(m, name):
    limits, echo = np.iinfo(name), getattr(m, name)
    for value in (limits.min, limits.max, 0, 1):
        assert echo(value) == value
    for value in (limits.min - 1, limits.max + 1, 10**5000, -(10**30)):
        with pytest.raises(OverflowError, match=f"{name}.*'x'.*{limits.max}"):
            echo(value)


@given(st.sampled_from(INTEGERS), st.integers(-(2**65), 2**65) | st.integers(-70000, 70000))
def test_nothing_wraps(m, name, value):
    if np.iinfo(name).min <= value <= np.iinfo(name).max:
        assert getattr(m, name)(value) == value
    else:
        pytest.raises(OverflowError, getattr(m, name), value)


@pytest.mark.parametrize("value", [1.0, np.float32(1), "1", None, 1j, np.array([1, 2])])
def test_only_integers_serve_for_an_integer(m, value):
    with pytest.raises(TypeError):
        m.int32(value)


@given(st.floats(allow_nan=False))
def test_floats_round_as_in_cpp(m, value):
    assert m.real(value) == m.wide(value) == value
    try:
        expected = struct.unpack("<f", struct.pack("<f", value))[0]
    except OverflowError:
        pytest.raises(OverflowError, m.single, value)
    else:
        assert m.single(value) == expected


def test_other_numbers_serve_for_a_float(m):
    assert (m.real(3), m.real(True), m.real(2**70), m.real(np.float32(0.5)), m.real(np.int8(2))) == (
        3,
        1,
        2.0**70,
        0.5,
        2,
    )
    assert math.isnan(m.single(math.nan))
    pytest.raises(OverflowError, m.real, 10**400)
    pytest.raises(TypeError, m.real, np.complex64(1j))
    pytest.raises(TypeError, m.real, "1.0")


def test_a_result_never_changes_afterwards(m):
    kept = [(m.real(i), m.int32(i)) for i in range(1000, 1100) if m.real(0.5) and m.int32(5000)]
    assert kept == [(i, i) for i in range(1000, 1100)]


def test_numpy_scalars(m):
    assert (m.int32(np.int64(5)), m.uint64(np.uint64(2**64 - 1)), m.flip(np.True_)) == (5, 2**64 - 1, False)
    pytest.raises(OverflowError, m.uint8, np.int32(-1))


def test_bool_takes_only_what_it_can_hold(m):
    assert m.flip(False) is True
    assert m.flip(1) is False
    pytest.raises(OverflowError, m.flip, 2)
    pytest.raises(TypeError, m.flip, "yes")
    pytest.raises(TypeError, m.flip, None)


def test_characters_are_strings_of_one(m):
    assert (m.next("a"), m.next(b"a"), m.next(97), m.wide_next("😀")) == ("b", "b", "b", "😁")
    assert m.next(b"\xf0") == "\udcf1"
    pytest.raises(ValueError, m.next, "ab")
    pytest.raises(ValueError, m.next, "é")
    pytest.raises(OverflowError, m.next, 300)


def test_a_reference_to_a_temporary_is_read_in_time(m):
    assert (m.same(41), m.null(None)) == (41, 1)


def test_integers_of_128_bits():
    m = bind("""
        typedef __int128 Wide;
        inline Wide less_one(Wide n) { return n - 1; }
        inline unsigned __int128 flipped(const unsigned __int128& n) { return ~n; }
        inline void negate(Wide* n) { *n = -*n; }
        inline int width(long) { return 64; }
        inline int width(Wide) { return 128; }
        inline int width(double) { return 0; }
        struct Sum { Wide total; Wide few : 70; };
    """)
    assert (m.Wide, m.less_one(0), m.less_one(1 - 2**127), m.less_one(2**127 - 1)) == (int, -1, -(2**127), 2**127 - 2)
    assert (m.flipped(0), m.flipped(2**128 - 2)) == (2**128 - 1, 1)
    assert (m.width(1), m.width(2**100), m.width(1.0)) == (64, 128, 0)
    m.negate(cell := ferrule.Ref(2**100))
    assert (cell.value, m.Sum(total=-(2**90)).total) == (-(2**100), -(2**90))
    pytest.raises(OverflowError, m.less_one, 2**127)
    pytest.raises(OverflowError, m.flipped, -1)
    pytest.raises(TypeError, m.less_one, 1.0)
    pytest.raises(AttributeError, setattr, m.Sum(), "few", 2**80)
