# Written by hand, as a user of Cython would.
#
# cython: language_level=3, c_string_encoding=utf8, c_string_type=str
import types

from libcpp.string cimport string


cdef extern from "subject.h":
    cppclass CVec "Vec":
        double x
        CVec()
        CVec(double, double)
        double norm2() except +
        double dot(const CVec&) except +
        CVec plus(const CVec&) except +

    void c_nothing "nothing"() except +
    int c_add "add"(int, int) except +
    double c_mix "mix"(int, int, long, float, double, double) except +
    int c_length "length"(const string&) except +
    int pick_int "pick"(int) except +
    int pick_text "pick"(const string&) except +
    int pick_real "pick"(double) except +
    int pick_vec "pick"(const CVec&) except +
    int c_f "ns::f"(int, int) except +


cdef class Vec:
    cdef CVec value

    def __init__(self, double x=0, double y=0):
        self.value = CVec(x, y)

    @property
    def x(self):
        return self.value.x

    def norm2(self):
        return self.value.norm2()

    def dot(self, Vec other not None):
        return self.value.dot(other.value)

    def plus(self, Vec other not None):
        cdef Vec result = Vec.__new__(Vec)
        result.value = self.value.plus(other.value)
        return result


def nothing():
    c_nothing()


def add(int a, int b):
    return c_add(a, b)


def mix(int a, int b, long c, float d, double e, double f):
    return c_mix(a, b, c, d, e, f)


def length(string text):
    return c_length(text)


def pick(value):
    if isinstance(value, int):
        return pick_int(value)
    if isinstance(value, str):
        return pick_text(value)
    if isinstance(value, float):
        return pick_real(value)
    return pick_vec((<Vec?>value).value)


def f(int a, int b):
    return c_f(a, b)


ns = types.ModuleType("ns")
ns.f = f
