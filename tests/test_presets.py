"""What a preset can do, on small headers. The frameworks have test files of their own."""

import sys

import pytest
from support import bind, skipped

import ferrule

LIBRARY = """
    #pragma once
    #include <memory>
    #include <optional>
    #include <vector>
    template <class T> struct View { const T* data; long size; };
    template <class T> struct Holder { std::shared_ptr<T> it; };
    struct Engine { int power = 1; };
    struct Motor : Holder<Engine> {};
    struct Window { Window(View<long> view) : view(view) {} long first() { return view.data[0]; } private: View<long> view; };
    inline long sum(View<long> v) { long n = 0; while (v.size--) n += *v.data++; return n; }
    inline View<long> primes() { static long all[] = {2, 3}; return {all, 2}; }
    inline Motor tuned(Motor motor) { ++motor.it->power; return motor; }
    struct Box { void* object; bool is_same(const Box& other) const { return object == other.object; } };
    inline Box last(const std::vector<Box>& boxes) { return boxes.back(); }
    template <class T> T same(T value) { return value; }
    inline int pick(const Box&) { return 1; }
    inline int pick(const std::vector<int>&) { return 2; }
"""
CONVERTERS = """
    #include <variant>
    #include "library.h"
    extern "C" void* Py_NewRef(void*) __attribute__((weak));
    template <class T> struct ferrule_converter<View<T>> {
        static View<T> from_python(const std::variant<std::initializer_list<T>, T>& given) {
            auto* list = std::get_if<0>(&given);
            return list ? View<T>{list->begin(), (long)list->size()} : View<T>{&std::get<1>(given), 1};
        }
        static std::vector<T> to_python(View<T> view) { return {view.data, view.data + view.size}; }
    };
    template <> struct ferrule_converter<Motor> {
        static Motor from_python(std::shared_ptr<Engine> it) { return {{it}}; }
        static std::shared_ptr<Engine> to_python(const Motor& motor) { return motor.it; }
    };
    template <> struct ferrule_converter<Box> {
        static Box from_python(void* object) { return {object}; }
        static void* to_python(const Box& box) { return Py_NewRef(box.object); }
    };
"""


@pytest.fixture(scope="module")
def m(tmp_path_factory):
    folder = tmp_path_factory.mktemp("preset")
    (folder / "library.h").write_text(LIBRARY)
    (folder / "other").mkdir()
    (converters := folder / "other/converters.h").write_text(CONVERTERS.replace('"library.h', '"../library.h'))
    equivalents = {
        "View<*>": ("std::variant<std::initializer_list<$0>, $0>", "std::vector<$0>"),
        "Holder<*>": "std::shared_ptr<$0>",
    }
    python_types = {"Box": "collections:UserList"}
    return ferrule.load(
        ferrule.Preset(
            folder / "library.h", unbound_headers=converters, equivalents=equivalents, python_types=python_types
        )
    )


def test_a_type_crosses_as_its_equivalent(m):
    assert (m.sum([1, 2]), m.sum(5), m.primes()) == (3, 5, [2, 3])
    assert m.Motor is m.Engine
    assert m.tuned(m.Motor()).power == 2


def test_a_view_that_is_stored_keeps_what_it_was_made_from(m):
    windows = [m.Window(given) for given in ([7, 8], 9, [10])]
    assert [window.first() for window in windows] == [7, 9, 10]


def test_a_python_type_crosses_as_itself(m):
    from collections import UserList

    box, other = UserList([1]), UserList()
    before = sys.getrefcount(box)
    assert m.last([other, box]) is box
    assert (m.Box.is_same(box, box), m.Box.is_same(box, other), m.pick(box), m.pick([1])) == (True, False, 1, 2)
    assert isinstance(box, m.Box)
    assert m.same(box) is box
    assert sys.getrefcount(box) == before


@pytest.mark.parametrize("written", ["std::vector<", "mine::List<$0>", "std::vector<$3>", "long long", "int); exit(1"])
def test_a_bad_equivalent_is_refused(written):
    with pytest.raises(ferrule.BuildError, match="isn't made of"):
        ferrule.load(ferrule.Preset(code="struct A {}; A f();", equivalents={"A": written}))


def test_a_value_that_a_class_accepts_leaves_cpp_its_one_conversion():
    code = """
        struct Inner { int n; };
        struct Outer { Outer(const Inner& inner) : n(inner.n) {} int n; };
        enum class Size { Small, Large };
        inline int get(const Outer& outer, Size size) { return outer.n + (int)size; }
        inline void change(Inner&) {}
    """
    helpers = {
        "Inner": {"__accepts__": {str: lambda cls, text: cls(len(text)), float: lambda *_: "wrong"}},
        "Size": {"__accepts__": {str: lambda cls, name: cls.__ferrule__.root.Size[name]}},
    }
    m = ferrule.load(ferrule.Preset(code=code, helpers=helpers))
    assert m.get("abc", "Large") == 4
    pytest.raises(KeyError, m.get, "abc", "Huge")
    pytest.raises(TypeError, m.get, 1.5, "Large")
    pytest.raises(TypeError, m.change, "abc")


def test_a_guard_sees_the_arguments_once_made():
    code = """
        #include <stdexcept>
        #include <vector>
        template <class... Other> void not_empty(const std::vector<int>& v, Other...) { if (v.empty()) throw std::invalid_argument("empty"); }
        struct Stack { Stack(std::vector<int> v) : top(v.back()) {} int top; };
        inline int back(std::vector<int> v, int plus = 0) { return v.back() + plus; }
    """
    m = bind(code, rules={name: {"guard": "not_empty"} for name in ("back", "Stack::Stack(std::vector<int>)")})
    assert (m.back([1, 2]), m.back([1], 5), m.Stack([3]).top) == (2, 6, 3)
    pytest.raises(ValueError, m.back, [])
    pytest.raises(ValueError, m.Stack, [])
    with pytest.raises(ferrule.BuildError, match="must name a C"):
        bind(code, rules={"back": {"guard": "f); exit(1"}})


def test_a_final_class_refuses_an_override():
    m = bind("struct A { virtual ~A() {} virtual int f() { return 1; } };", rules={"A": {"final": True}})
    assert type("Plain", (m.A,), {})().f() == 1
    with pytest.raises(TypeError, match="final"):
        type("Changed", (m.A,), {"f": lambda self: 2})()


def test_a_rule_names_a_function_type_or_an_instance():
    code = """
        #include <functional>
        inline int call(int (*f)(int), std::function<int()> g) { return f(g()); }
        template <class T> T twice(T x) { return 2 * x; }
    """
    names = {"int (*)(int)": "Unary", "std::function<int()>": "Source", "twice<short>": "twice_short"}
    m = bind(code, instantiate="twice<short>", rules={name: {"rename": new} for name, new in names.items()})
    assert (m.call(m.Unary(abs), m.Source(lambda: -2)), m.Unary.__name__, m.twice_short(4)) == (2, "Unary", 8)


def test_a_rule_skips_another_librarys_namespace(write):
    write("vendor/v.h", "namespace vendor { struct Huge { int size; }; }")
    write("mine/m.h", '#include "../vendor/v.h"\ninline int size(vendor::Huge h) { return h.size; }')
    assert "a rule skips vendor" in skipped(ferrule.load("mine/m.h", rules={"vendor": {"skip": True}}))["size"]


@pytest.mark.parametrize(("preset", "module"), [("pytorch", "torch"), ("tensorflow", "tensorflow")])
def test_a_missing_or_unsupported_framework_says_what_to_install(preset, module, write, folder, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ferrule.BuildError, match=rf"needs the Python package {module}.*ferrule\[{preset}\]"):
        ferrule.load(preset=preset)
    monkeypatch.delitem(sys.modules, module)
    write(f"{module}/__init__.py", "")
    write(f"{module}-1.0.dist-info/METADATA", "")
    monkeypatch.syspath_prepend(folder)
    with pytest.raises(ferrule.BuildError, match=rf"doesn't support {module} 1\.0\..*pip install"):
        ferrule.load(preset=preset)


def test_a_missing_tensorflow_lite_says_how_to_get_it(folder, monkeypatch):
    monkeypatch.setenv("TFLITE_PREFIX", str(folder))
    with pytest.raises(ferrule.BuildError, match="make tflite-sdk"):
        ferrule.load(preset="tflite")


def test_own_flags_are_not_inherited():
    code = "inline bool {}() {{\n#ifdef __OPTIMIZE__\nreturn true;\n#else\nreturn false;\n#endif\n}}"
    base = ferrule.load(preset=ferrule.Preset(code=code.format("is_base_optimised"), own_flags="-O0"))
    assert not base.is_base_optimised()
    assert ferrule.load(code=code.format("is_optimised"), inherit=base).is_optimised()
