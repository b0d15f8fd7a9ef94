import errno
import gc
import sys

import pytest
from support import COUNTED, bind

import ferrule

STANDARD = {
    "std::runtime_error": RuntimeError,
    "std::logic_error": RuntimeError,
    "std::out_of_range": IndexError,
    "std::invalid_argument": ValueError,
    "std::domain_error": ValueError,
    "std::length_error": ValueError,
    "std::overflow_error": OverflowError,
}


@pytest.fixture(scope="module")
def m():
    cases = "".join(f'if (name == "{name}") throw {name}("caf\\xc3\\xa9 \\xff");' for name in STANDARD)
    return bind(
        "#include <stdexcept>\n#include <system_error>\n"
        + COUNTED
        + f"inline void standard(std::string name) {{ {cases} }}"
        + """
        inline void no_memory() { throw std::bad_alloc(); }
        inline void no_file() { throw std::system_error(ENOENT, std::generic_category(), "open"); }
        namespace lib {
            struct Error : std::runtime_error { using runtime_error::runtime_error; Counted counted; int code = 1; };
            struct Where { int line = 12; };
            struct ParseError : Where, Error { ParseError() : Error("bad") {} int twice() const { return 2 * line; } enum { K = 3 }; };
            struct Missing : std::out_of_range { Missing() : out_of_range("missing") {} };
            struct Status { int code; Counted counted; };
            enum class Code { Failed = 3 };
            inline void parse() { throw ParseError(); }
            inline void hidden() { struct Local : Missing {}; throw Local(); }
            inline int code_of(const Error& e) { return e.code; }
            inline Error make() { return Error("made"); }
            inline void status() { throw Status{5}; }
            inline void code() { throw Code::Failed; }
        }
        inline void number() { throw 42; }
        inline void text() { throw "text"; }
        inline void string() { throw std::string("string"); }
        inline void unknown() { struct Local {}; throw Local(); }
        struct Refuses { Counted counted; Refuses() { throw std::invalid_argument("no"); } };
        struct Small { int n; Small(int) { throw 1; } };
        struct Dies { ~Dies() noexcept(false) { throw std::runtime_error("dying"); } };
    """
    )


@pytest.mark.parametrize(("name", "kin"), STANDARD.items())
def test_standard_exceptions_become_their_python_kin(m, name, kin):
    with pytest.raises(kin) as error:
        m.standard(name)
    assert type(error.value) is kin
    assert str(error.value) == "café \udcff"


def test_memory_and_system_errors(m):
    pytest.raises(MemoryError, m.no_memory)
    assert pytest.raises(FileNotFoundError, m.no_file).value.errno == errno.ENOENT


def test_a_librarys_exception_is_caught_by_name_and_has_its_members(m):
    with pytest.raises(m.lib.ParseError, match=r"^bad$") as caught:
        m.lib.parse()
    error = caught.value
    assert isinstance(error, m.lib.Error)
    assert isinstance(error, RuntimeError)
    error.code = 9
    assert (error.line, error.twice(), error.what(), m.lib.code_of(error), m.lib.ParseError.K) == (
        12,
        24,
        "bad",
        9,
        3,
    )
    assert m.Counted.alive == 1
    del error, caught
    gc.collect()
    assert m.Counted.alive == 0


def test_a_method_is_reached_through_the_exceptions_class(m):
    error = m.lib.ParseError()
    assert m.lib.ParseError.twice(error) == 24
    with pytest.raises(TypeError):
        m.lib.ParseError.twice(ValueError())


def test_an_unbound_class_is_caught_as_its_nearest_bound_base(m):
    assert isinstance(pytest.raises(m.lib.Missing, m.lib.hidden).value, IndexError)


def test_python_can_make_and_raise_one(m):
    with pytest.raises(m.lib.Error, match="mine"):
        raise m.lib.Error("mine")
    assert isinstance(m.lib.make(), m.lib.Error)
    assert str(m.lib.make()) == "made"


def test_anything_else_is_a_cpp_error(m):
    def thrown(function):
        return pytest.raises(ferrule.CppError, function).value.value

    assert [thrown(each) for each in (m.number, m.text, m.string, m.unknown)] == [42, "text", "string", None]
    assert thrown(m.lib.status).code == 5
    assert thrown(m.lib.code) is m.lib.Code.Failed


def test_a_constructor_that_throws_leaves_nothing(m):
    gc.collect()
    pytest.raises(ValueError, m.Refuses)
    pytest.raises(ferrule.CppError, m.Small, 1)
    assert m.Counted.alive == 0


def test_a_destructor_that_throws_is_reported(m, monkeypatch):
    seen = []
    monkeypatch.setattr(sys, "unraisablehook", lambda report: seen.append(str(report.exc_value)))
    m.Dies()
    assert seen == ["dying"]
