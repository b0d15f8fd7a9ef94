"""`inherit`, presets' converters and helpers, and `vectorize`."""

import numpy as np
import pytest
from support import bind

import ferrule


@pytest.fixture
def base(write):
    write("base/base.h", """
        #pragma once
        #include <stdexcept>
        struct Vec { double x = SCALE; };
        struct Failure : std::runtime_error { Failure() : runtime_error("failed") {} };
        enum class Unit { Metre };
        inline int made = 0;
        double length(const Vec& v);
        Vec* make_vec();
    """)  # fmt: skip
    write(
        "base/base.cpp",
        '#include "base.h"\ndouble length(const Vec& v) { return v.x; }\nVec* make_vec() { return new Vec; }',
    )
    write("mine/mine.h", """
        #include <base.h>
        struct Longer : Vec {};
        inline Vec doubled(Vec v, Unit) { ++made; return {2 * length(v)}; }
        inline Vec* make_other() { return make_vec(); }
        inline void fail() { throw Failure(); }
    """)  # fmt: skip
    return ferrule.Preset(
        "base/base.h",
        sources="base/base.cpp",
        defines="SCALE=3",
        rules={"make_*": {"returns": "owned"}, "length": {"rename": "size"}},
    )


@pytest.mark.parametrize("as_module", [True, False])
def test_inherit_brings_flags_rules_and_types(base, as_module):
    lib = ferrule.load(preset=base)
    mine = ferrule.load("mine/mine.h", inherit=lib if as_module else base)
    doubled = mine.doubled(lib.Vec(), lib.Unit.Metre)
    assert (type(doubled), lib.size(doubled), lib.size(mine.Longer()), lib.made) == (lib.Vec, 6, 3, 1)
    assert mine.make_other().reference_count == 1
    pytest.raises(lib.Failure, mine.fail)


def test_helpers():
    code = "namespace n { struct V { double x; }; }"
    m = ferrule.load(ferrule.Preset(code=code, helpers={"n::V": {"__abs__": lambda self: abs(self.x)}}))
    assert abs(m.n.V(-2)) == 2
    with pytest.raises(ferrule.BuildError, match="Did you mean 'n::V'"):
        ferrule.load(ferrule.Preset(code=code, helpers={"n::W": {"f": abs}}))


@pytest.fixture(scope="module")
def scalar():
    return bind("""
        #include <stdexcept>
        inline double hypot2(double a, double b) { return a * a + b * b; }
        inline int half(int n) { if (n < 0) throw std::domain_error("negative"); return n / 2; }
        inline float kind(float) { return 4; }
        inline double kind(double) { return 8; }
        inline const char* text(int) { return ""; }
    """)


def test_vectorize_broadcasts(scalar):
    hypot2, column, row = ferrule.vectorize(scalar.hypot2), np.arange(3)[:, None], np.arange(40_000.0)[::2]
    assert np.array_equal(hypot2(column, row), column**2 + row**2)
    assert (hypot2(3, 4), hypot2([], 1).shape, hypot2.__name__) == (25, (0,), "hypot2")
    assert [ferrule.vectorize(scalar.kind)(np.ones(1, each))[0] for each in ("f4", "f8", "i8")] == [4, 8, 8]
    pytest.raises(ValueError, hypot2, [1, 2], [1, 2, 3])


def test_vectorize_is_as_strict_as_a_call(scalar):
    half = ferrule.vectorize(scalar.half)
    assert (half([4, 9]).tolist(), half([4]).dtype) == ([2, 4], np.intc)
    for values, error in (([2**40], OverflowError), ([1.5], TypeError), ([-1], ValueError)):
        pytest.raises(error, half, values)
    for function in (scalar.text, abs):
        pytest.raises(TypeError, ferrule.vectorize, function)
