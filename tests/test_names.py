import inspect
import pydoc

import pytest
from support import bind, skipped

import ferrule


def test_namespaces_nest_and_inline_ones_are_transparent():
    m = bind("""
        namespace a::b { inline int f() { return 1; } struct S { struct Inner { int x = 2; }; }; }
        namespace a { inline namespace v1 { inline int g() { return 3; } } namespace { int h() { return 4; } } }
        namespace a::b { inline int reopened() { return 5; } }
    """)
    assert (m.a.b.f(), m.a.b.S.Inner().x, m.a.g(), m.a.v1.g(), m.a.h(), m.a.b.reopened()) == (
        1,
        2,
        3,
        3,
        4,
        5,
    )
    assert m.a.b.S.Inner.__qualname__ == "a.b.S.Inner"


def test_aliases_give_the_same_object():
    m = bind("""
        namespace deep { struct S { using Self = S; typedef double Real; }; inline int f(int) { return 1; } enum E { X }; }
        namespace shallow = deep;
        using T = deep::S;
        typedef deep::S* Handle;
        namespace api { using deep::S; using deep::f; inline int f(double) { return 2; } }
        namespace open { using namespace deep; }
        using Name = std::string;
    """)
    assert m.shallow is m.deep
    assert m.T is m.Handle is m.api.S is m.deep.S.Self is m.open.S is m.deep.S
    assert (m.deep.S.Real, m.Name) == (float, str)
    assert (m.api.f(0), m.api.f(0.5), m.open.f(0), m.open.X) == (1, 2, 1, 0)


def test_python_keywords_get_an_underscore():
    m = bind("""
        namespace in { inline int from(int lambda, int is = 2) { return lambda * is; } }
        struct None { int pass = 7; int def() { return 1; } int def_() { return 2; } };
    """)
    assert m.in_.from_(lambda_=3, is_=4) == 12
    assert m.None_(pass_=5).pass_ == 5
    assert (m.None_().def__(), m.None_().def_()) == (1, 2)


def test_a_function_hides_a_struct_of_its_name():
    m = bind("struct info { int n; }; inline int info(struct info* i) { return i->n; }")
    assert m.info(m.struct_info(4)) == 4


def test_comments_become_docstrings_under_the_signature():
    m = bind('''
        /** Adds.
         *  Twice "over" \\\\ """ .
         */
        inline int add(int a, int b = 2) { return a + b; }
        /// A box.
        struct Box {
            Box(double side, const char* label = "x", bool open = true);
            // The area.
            double area(int digits = 1 + 1) const { return 0; }
            int count;  ///< How many.
        };
        inline Box::Box(double, const char*, bool) {}
    ''')
    assert m.add.__doc__ == 'add(a: int, b: int = 2) -> int\n\nAdds.\nTwice "over" \\\\ """ .'
    assert str(inspect.signature(m.add)) == "(a, b=2)"
    assert str(inspect.signature(m.Box)) == "(*args, **kwargs)"  # the copy constructor is an overload
    assert str(inspect.signature(m.Box(1).area)) == "(digits=Ellipsis)"
    assert "A box." in m.Box.__doc__
    assert "label: str | bytes | None = 'x', open: bool = True" in m.Box.__doc__
    assert m.Box.count.__doc__ == "count: int\n\nHow many."
    text = pydoc.render_doc(m, renderer=pydoc.plaintext)
    assert all(part in text for part in ("Adds.", "The area.", "class Box"))
    assert {"add", "Box"} <= set(dir(m))


def test_a_skipped_name_gives_the_reason():
    m = bind("""
        int log(const char* format, ...);
        struct S { void print(int, ...); int ok() { return 1; } int S::*which; private: void secret(int, ...); };
        inline int fine() { return 1; }
    """)
    assert skipped(m).keys() == {"log", "S::print", "S::which"}
    with pytest.raises(AttributeError, match=r"log\(const char \*\) was skipped.*varargs.*<code>:2"):
        m.log("x")
    with pytest.raises(AttributeError, match="varargs"):
        m.S().print(1)
    with pytest.raises(AttributeError, match=r"int S::\*"):
        m.S().which = 1
    assert "log" not in dir(m)
    assert m.fine() == m.S().ok() == 1
    assert m.fine is m.fine
    assert {"fine", "S", "S::ok"} <= set(ferrule.report(m).bound)
    assert "fine" in pydoc.render_doc(m, renderer=pydoc.plaintext)


def test_two_modules_never_clash():
    template = "struct P {{ {0} x = {1}; }}; inline int calls = {1}; inline int use(P p) {{ return ++calls; }}"
    first, second = bind(template.format("int", 10)), bind(template.format("double", 20))
    assert (first.use(first.P()), second.use(second.P())) == (11, 21)
    with pytest.raises(TypeError):
        first.use(second.P())


def test_names_of_the_c_library_stay_the_users_own(write):
    write("a.h", 'int rand(int seed); extern "C" int getpid(); extern int optind; int probe();')
    write("a.cpp", 'extern "C" int getpid() { return -7; } int optind = 40; int probe() { return optind; }')
    m = ferrule.load("a.h", sources="a.cpp")
    assert (m.getpid(), m.optind, m.probe()) == (-7, 40, 40)


def test_macros_of_the_header_dont_disturb_generated_code():
    m = bind("""
        inline int biggest(int a, int b) { return a > b ? a : b; }
        struct S { int size() { return 3; } int width = 4; std::string label = "l"; };
        #define width 9
        #define label (1 +
        #define biggest(a, b) 0
        #define size() 0
        #define s 1
        #define self 2
        #define T 3
    """)
    assert (m.biggest(1, 2), m.S().size(), m.s, m.S().width, m.width, m.S().label) == (2, 3, 1, 4, 9, "l")


def test_unicode_names():
    m = bind("inline int größe(int höhe) { return höhe; }")
    assert m.größe(höhe=3) == 3
    assert inspect.signature(m.größe)
