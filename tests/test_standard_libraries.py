"""Modules whose standard library, or whose way of using it, differs from the runtime's."""

import errno
import gc
import io
import subprocess
import weakref

import pytest
from shipping import alone, project, unpacked, wheel_of
from support import skipped

import ferrule
from ferrule.build.stdlib_flags import select_stdlib_flags

CONFIGURATIONS = {
    "libc++": ("clang++", "-stdlib=libc++"),
    "static libstdc++": ("g++", "-l:libstdc++.a"),
    "old libstdc++ ABI": ("g++", "-D_GLIBCXX_USE_CXX11_ABI=0"),
}
CODE = """
    #include <functional>
    #include <istream>
    #include <memory>
    #include <string>
    #include <string_view>
    #include <system_error>
    #include <vector>
    inline std::string greet(const std::string& name) { return "hello, " + name; }

    struct Padding { virtual ~Padding() = default; };
    struct ParseError : Padding, std::invalid_argument { int line = 3; ParseError() : invalid_argument("bad token") {} };
    inline void throw_parse_error() { throw ParseError(); }
    inline void throw_out_of_range() { std::vector<int>().at(1); }
    inline void throw_errno(int code) { throw std::system_error(code, std::generic_category(), "open"); }
    inline void throw_string(int size) { throw std::string(size, 'x'); }
    inline void throw_view() { throw std::string_view("view and more", 4); }
    inline void throw_int() { throw 7; }

    struct Node : std::enable_shared_from_this<Node> {
        static inline int alive = 0;
        std::function<int()> action;
        std::vector<int> values;
        Node() { ++alive; }
        virtual ~Node() { --alive; }
        virtual int get_value() { return 1; }
    };
    struct Leaf : Node {};
    struct Owner { std::shared_ptr<Node> node; int ask() { return node->get_value(); } };
    inline std::shared_ptr<Node> create_leaf() { return std::make_shared<Leaf>(); }

    inline int unwound = 0;
    inline int apply(const std::function<int(std::string)>& f) { struct Guard { ~Guard() { ++unwound; } } guard; return f("x"); }
    inline std::string describe_failure(const std::function<int()>& f) {
        try { f(); } catch (const std::exception& error) { return error.what(); }
        return "";
    }
    inline void copy_word(std::istream& input, std::ostream& output) { std::string word; input >> word; output << word << 1.5; }
"""


@pytest.fixture(scope="module", params=CONFIGURATIONS)
def m(request):
    compiler, flags = CONFIGURATIONS[request.param]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CXX", compiler)
        return ferrule.load(code=CODE, flags=flags, std="c++17")


def fail(*_):
    raise KeyError("from Python")


def test_strings(m):
    assert skipped(m) == {}
    assert m.greet("a name that is too long for a small string") == "hello, a name that is too long for a small string"


def test_standard_exceptions(m):
    pytest.raises(IndexError, m.throw_out_of_range)
    with pytest.raises(FileNotFoundError, match="open") as caught:
        m.throw_errno(errno.ENOENT)
    assert caught.value.errno == errno.ENOENT


def test_a_library_exception(m):
    for _ in ("first", "cached"):
        with pytest.raises(ValueError, match="bad token") as caught:
            m.throw_parse_error()
        assert (type(caught.value), caught.value.line) == (m.ParseError, 3)
    assert m.ParseError().what() == "bad token"


def test_thrown_values(m):
    calls = [(m.throw_string, 3), (m.throw_string, 40), (m.throw_view,), (m.throw_int,)]
    assert [pytest.raises(ferrule.CppError, *call).value.value for call in calls] == ["xxx", "x" * 40, "view", 7]


def test_a_python_exception_unwinds_through_cpp(m):
    m.unwound = 0
    with pytest.raises(KeyError, match="from Python"):
        m.apply(fail)
    assert m.unwound == 1
    assert m.describe_failure(fail) == "a Python callback raised an exception"


def test_shared_pointers(m):
    class Custom(m.Node):
        def get_value(self):
            return 5

    owner = m.Owner()
    owner.node = m.create_leaf()
    assert (type(owner.node), owner.ask(), m.Node.alive) == (m.Leaf, 1, 1)
    owner.node = Custom()
    assert (owner.ask(), m.Node.alive) == (5, 1)
    del owner
    assert m.Node.alive == 0


def test_cycles_are_collected(m):
    class Custom(m.Node):
        pass

    node, owner = Custom(), m.Owner()
    node.action = lambda node=node: id(node)
    owner.node = held = Custom()
    held.owner = owner
    references = weakref.ref(node), weakref.ref(held)
    del node, owner, held
    gc.collect()
    assert ([reference() for reference in references], m.Node.alive) == ([None, None], 0)


def test_files_are_streams(m):
    source, target = io.BytesIO(b"first second"), io.StringIO()
    m.copy_word(source, target)
    assert (target.getvalue(), source.read()) == ("first1.5", b" second")


def test_a_module_cannot_inherit_from_one_with_another_abi(monkeypatch):
    monkeypatch.setenv("CXX", "g++")
    base = ferrule.load(code="struct Base {};")
    with pytest.raises(ferrule.BuildError, match=r"use_cxx11_abi_0, but .*use_cxx11_abi_1"):
        ferrule.load(code="struct Derived {};", inherit=base, defines="_GLIBCXX_USE_CXX11_ABI=0")


THROWING_CODE = '#include <stdexcept>\ninline void fail() { throw std::out_of_range("too far"); }'
CATCHING_PROGRAM = """
try:
    m.fail()
except IndexError as error:
    print(error)
"""


def test_libcxx_works_when_libstdcxx_is_global(python):
    program = f"""
import ctypes
ctypes.CDLL("libstdc++.so.6", ctypes.RTLD_GLOBAL)
m = ferrule.load(code={THROWING_CODE!r}, flags="-stdlib=libc++", std="c++17")
"""
    assert python(program + CATCHING_PROGRAM, CXX="clang++") == "too far"


def test_libcxx_is_rejected_if_it_would_bypass_the_process_allocator(write, folder, python):
    write(
        "allocator.cpp",
        'extern "C" { void* __libc_calloc(long, long); void* calloc(long n, long size) { return __libc_calloc(n, size); } }',
    )
    subprocess.run(
        ["g++", "-shared", "-fPIC", "-fno-builtin", "-w", "allocator.cpp", "-o", "liballocator.so"], check=True
    )
    program = "try: print(ferrule.load(code='const int n = 1;').n)\nexcept ferrule.BuildError as error: print(error)"
    environment = {"CXX": "clang++ -stdlib=libc++", "LD_PRELOAD": str(folder / "liballocator.so")}
    assert python(program, **environment) == "1"
    program = f"import ctypes; ctypes.CDLL('libstdc++.so.6', ctypes.RTLD_GLOBAL)\n{program}"
    assert "would also bypass the process's own calloc" in python(program, **environment)


ERROR_CODE = """
    #include <system_error>
    inline std::error_code& get_code() { static auto code = std::make_error_code(std::errc::io_error); return code; }
    inline void reset_code() { get_code() = std::make_error_code(std::errc::io_error); }
    template <class T> bool is_io_error(T) { return get_code() == std::errc::io_error; }
"""


def test_static_runtime_flags_do_not_split_the_state_of_a_loaded_module(monkeypatch):
    monkeypatch.setenv("CXX", "g++ -static-libgcc")
    m = ferrule.load(code=ERROR_CODE, flags="-static-libstdc++", std="c++17")
    m.reset_code()
    assert m.is_io_error(1)


def test_a_static_archive_of_libstdcxx_is_rejected_where_state_is_shared(monkeypatch):
    monkeypatch.setenv("CXX", "g++")
    m = ferrule.load(code=ERROR_CODE, flags="-l:libstdc++.a", std="c++17")
    with pytest.raises(ferrule.BuildError, match=r"ask for a static libstdc\+\+.*error categories"):
        m.is_io_error(1)


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("-O1 -stdlib=libc++ -Iinclude -I other -DNAME -D _GLIBCXX_DEBUG", "-stdlib=libc++ -D _GLIBCXX_DEBUG"),
        ("-Xpreprocessor -D_A -Xclang -include -Xclang a.h --sysroot root", "--sysroot root"),
        ("-nostdinc++ -isystem v1 -include a.h", "-nostdinc++ -isystem v1"),
    ],
)
def test_the_flags_that_select_the_standard_library(flags, expected):
    assert list(select_stdlib_flags(flags.split())) == expected.split()


def test_a_wheel_that_uses_libcxx(folder):
    source = project(folder / "thrower", "thrower", 'headers = "a.h"', {"a.h": THROWING_CODE})
    site = unpacked(wheel_of(source, CXX="clang++ -stdlib=libc++"), folder / "site")
    assert alone(f"import thrower as m{CATCHING_PROGRAM}", site) == "too far"


def test_the_users_headers_and_macros_do_not_reach_the_standard_library(write):
    write("include/typeinfo", "#error shadowed")
    m = ferrule.load(code="inline int f() { return name; }", include_dirs="include", defines={"name": 3})
    assert m.f() == 3


NO_EXCEPTIONS_CODE = """
    #include <functional>
    #include <string>
    #include <vector>
    #ifdef __cpp_exceptions
    #error exceptions are enabled
    #endif
    inline int depth = 0;
    struct Guard { Guard() { ++depth; } ~Guard() { --depth; } };
    struct Token { explicit Token(int) {} };
    struct Visitor { virtual ~Visitor() = default; virtual int visit() = 0; };
    inline int apply_number(const std::function<int(int)>& f) { Guard guard; return f(1); }
    inline int apply_text(const std::function<int(std::string)>& f) { Guard guard; return f("x"); }
    inline int apply_visitor(Visitor& visitor) { Guard guard; return visitor.visit(); }
    inline void apply_token(const std::function<Token()>& f) { Guard guard; f(); }
    inline int sum(const char* data, int size) { return size; }
"""


@pytest.mark.parametrize("compiler", ["g++", "clang++ -stdlib=libc++"])
def test_errors_are_raised_without_cpp_exceptions(monkeypatch, compiler):
    monkeypatch.setenv("CXX", compiler)
    rules = {"sum": {"buffer": {"data": "size"}}}
    m = ferrule.load(code=NO_EXCEPTIONS_CODE, flags="-fno-exceptions -fno-rtti", rules=rules, std="c++17")
    visitor = type("FailingVisitor", (m.Visitor,), {"visit": fail})()
    for call in ((m.apply_number, fail), (m.apply_text, fail), (m.apply_visitor, visitor), (m.apply_token, fail)):
        with pytest.raises(KeyError, match="from Python"):
            call[0](call[1])
        assert m.depth == 0
    assert m.apply_number(lambda x: x + 1) == 2
    with pytest.raises(ValueError, match="outside the buffer"):
        m.sum(b"ab", 3)
