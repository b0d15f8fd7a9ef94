"""Ref cells, and the rules `out` and `buffer`."""

import numpy as np
import pytest
from support import COUNTED, bind

import ferrule
from ferrule import Ref

CODE = (
    COUNTED
    + """
    #include <optional>
    enum Mode { Off, On };
    struct Db { Counted counted; int id = 4; Db* self(Db** out) { *out = this; return nullptr; } void also(Db** out) { *out = this; } };
    inline void twice(int& n) { n *= 2; }
    inline bool parse(const char* text, double* out) { if (out) *out = text[0] - '0'; return out; }
    inline const char* kind(int*) { return "int"; }
    inline const char* kind(double*) { return "double"; }
    inline const char* kind(bool*) { return "bool"; }
    inline void fill(std::string* s, Mode& mode, std::optional<int>& maybe) { *s += "\\xff"; mode = On; maybe = 3; }
    inline void rest(const char* text, const char** tail) { *tail = text + 1; }
    inline int open(Db** db) { *db = new Db; return 0; }
    inline int open_out(const char* name, Db** db, int flags = 1) { *db = new Db; return flags; }
    inline void divide(int a, int b, int* quotient, int& remainder) { *quotient = a / b; remainder = a % b; }
    inline void name(std::string& out) { out = "name"; }
    inline double sum(const double* values, short n, double scale = 1) { double s = 0; while (n--) s += *values++; return s * scale; }
    inline void measure(const char* text, int size, int* out) { *out = size; }
"""
)
RULES = {
    "open": {"returns": "owned"},
    "open_out": {"out": "db", "returns": "owned"},
    "divide": {"out": ["quotient", "remainder"]},
    "name": {"out": 0},
    "sum": {"buffer": {"values": "n"}},
    "measure": {"buffer": ("text", "size"), "out": "out"},
}


@pytest.fixture(scope="module")
def module():
    return bind(CODE, rules=RULES)


def test_cells(m):
    n, real, text, data, mode, maybe, tail = Ref(4), Ref(), Ref("é"), Ref(b""), Ref(m.Off), Ref(), Ref()
    m.twice(n)
    assert (m.parse("7", real), m.parse("7", None)) == (True, False)
    m.fill(text, mode, maybe)
    m.fill(data, mode, maybe)
    m.rest("abc", tail)
    assert [each.value for each in (n, real, text, data, mode, maybe, tail)] == [
        8,
        7,
        "é\udcff",
        b"\xff",
        m.On,
        3,
        "bc",
    ]
    assert [m.kind(Ref(each)) for each in (0, 0.0, False)] == ["int", "double", "bool"]
    pytest.raises(OverflowError, m.twice, Ref(2**40))
    pytest.raises(TypeError, m.twice, Ref("x"))


def test_an_immutable_value_is_an_error_that_names_ref(m):
    for call in (lambda: m.twice(4), lambda: m.parse("1", 0.0), lambda: m.fill("", Ref(), Ref())):
        with pytest.raises(TypeError, match=r"ferrule\.Ref"):
            call()


def test_what_comes_back_through_a_cell_counts_as_returned(m):
    borrowed, owned = Ref(), Ref()
    m.Db().also(borrowed)
    m.open(owned)
    assert (m.Counted.alive, borrowed.value.id, owned.value.reference_count) == (2, 4, 1)


def test_out(m):
    status, db = m.open_out("x")
    assert (status, db.reference_count, m.open_out("x", 5)[0], m.divide(7, 2), m.name()) == (1, 1, 5, (3, 1), "name")


def test_buffer(m):
    values = np.arange(4.0)
    assert (m.sum(values), m.sum(values, 2), m.sum(values, scale=2.0), m.measure(b"a\0b"), m.measure("abc", 1)) == (
        6,
        1,
        12,
        3,
        1,
    )
    for length in (5, -1):
        pytest.raises(ValueError, m.sum, values, length)
    pytest.raises(OverflowError, m.sum, np.zeros(70_000))


@pytest.mark.parametrize(
    "rule", [{"buffer": "values"}, {"buffer": {"values": "count"}}, {"out": "nothing"}, {"release_gil": 1}]
)
def test_a_wrong_rule_is_an_error(rule):
    pytest.raises(ferrule.BuildError, bind, CODE, rules={"sum": rule})


def test_out_needs_no_standard_header():
    module = bind("inline void half(int n, int* result) { *result = n / 2; }", rules={"half": {"out": "result"}})
    assert module.half(8) == 4
