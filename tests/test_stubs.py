"""The stubs, under mypy, pyright, stubtest and pdoc."""

import ast
import html
import inspect
import re
from pathlib import Path

import pytest
from shipping import check_stubs, mypy_errors, project, pyright_errors, tool, unpacked, wheel_of

import ferrule
from ferrule.stubs import save_stubs

pytestmark = pytest.mark.slow
EXAMPLES = Path(__file__).parent.parent / "examples"

HEADER = r'''
#include <chrono>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <ostream>
#include <set>
#include <stdexcept>
#include <string>
#include <vector>
#define GREETING "say \"\"\"hi\"\"\" \\N"
#define LIMIT 8
/// Drawing.
namespace art {
enum class Fill { None, Solid };
enum Access { Read = 1, Write = 2, name = 4 };
enum class Empty {};
/// A place. """ \N{x} \u12 C:\new "
struct Point {
    /// Across.
    double x;
    double y;
    Point operator+(const Point& other) const { return {x + other.x, y + other.y}; }
    Point& operator+=(double by) { x += by; return *this; }
    bool operator==(const Point& other) const { return x == other.x; }
};
struct Shape {
    struct Style { int width = 1; std::string label = "\"\"\"\\"; };
    struct Bold : Style {};
    using Size = int;
    virtual ~Shape() {}
    /// How much it covers.
    virtual double area() const = 0;
    static int count() { return 0; }
    static int both(int) { return 0; }
    int both() { return 1; }
    static inline int made = 0;
    int close(int how) { return how; }
    int log(int, ...);
};
struct Circle : Shape {
    explicit Circle(double radius = 1, Fill fill = Fill::Solid) : radius(radius) {}
    double area() const override { return radius; }
    int close() { return 0; }
    const double radius;
    std::vector<Point> marks;
    Point corners[2];
    float weights[3];
};
/// Its members hide what the stubs need.
struct Hiding {
    int str, list, property, overload, Any, Sequence;
    art::Point Point;
    std::vector<std::string> set(std::vector<std::string> self) { return self; }
    art::Point set(art::Point p) { return p; }
    int __private;
};
struct Path { std::filesystem::path where; };
struct Metres { Metres(double) {} };
struct Left {}; struct Right {};
struct One : Left, Right {}; struct Other : Right, Left {}; struct Both : One, Other {};
struct Broken : std::invalid_argument { Broken() : invalid_argument("x") {} int line = 1; };
struct Worse : Broken {};
template <class T> struct Box { T value; struct Inner {}; Inner inner() { return {}; } T* begin() { return &value; } T* end() { return &value + 1; } };
template <class T> T twice(T x) { return x + x; }
inline const char* twice(Fill) { return ""; }
struct Crate : Box<long> {};
using Ints = std::vector<int>;
struct Refusal : std::exception { int code(int base) const { return base; } };
using Range = std::pair<int, int>;
using Names = std::map<std::string, Point>;
using Tags = std::set<int>;
using Makers = std::vector<std::function<std::unique_ptr<int, void (*)(int*)>(int)>>;
using Visitor = int (*)(int);
using IntBox = Box<int>;
inline Box<int> boxed() { return {}; }
inline int kind(double) { return 0; }
inline std::string kind(int) { return ""; }
inline Point kind(bool) { return {}; }
inline void walk(Metres far, Access access = Read, bool fast = 0, const char* note = "a\"'\\") {}
inline std::optional<Point> find(const std::map<std::string, std::vector<int>>& rows) { return {}; }
inline int each(std::function<std::string(const std::vector<int>&)> visit) { return 0; }
inline void read(int* out, std::ostream& log, std::chrono::seconds wait) {}
inline void explain(std::ostream* why = nullptr) {}
inline int __reserved(int a, int __b) { return a; }
inline int counter = 0;
namespace deep { struct Dot : Point {}; inline Dot dot() { return {}; } }
namespace shallow = deep;
}
inline art::deep::Dot origin() { return {}; }
'''
HEADER += "".join(f"struct Many{i} {{}}; inline void many(Many{i}) {{}}\n" for i in range(60))
USE = """
import io
from typing import assert_type
import gallery
from gallery import art
from gallery.ferrule import FloatPointer, Ref

class Square(art.Shape):
    def area(self) -> float:
        return 1

circle = art.Circle(radius=2, fill=art.Fill.None_)
circle.marks = (art.Point(1, y=2),)
art.counter += gallery.LIMIT
art.walk(1.5, art.Read | art.Write, note=None)
art.read(Ref(0), io.StringIO(), 3)
art.explain(None)
art.each(lambda row: str(row[0] + 1))
assert_type(circle.marks[0] + gallery.origin(), art.Point)
assert_type(circle.weights, FloatPointer)
assert_type(art.kind(1.5), int)
assert_type(art.kind(1), str)
assert_type(art.kind(True), art.Point)
assert_type(art.find({"a": [1]}), art.Point | None)
assert_type(art.Hiding().set(["a"]), list[str])
assert_type(art.Box[int](3).value, int)
assert_type(list(art.Crate()), list[int])
assert_type(art.Ints([1])[0], int)
assert_type(art.twice(art.Fill.Solid), str | None)
assert_type(art.shallow.dot(), art.deep.Dot)
assert_type(art.Worse().line, int)
assert_type(gallery.own(), str)
"""
MISUSE = """
from gallery import art
art.Circle(radius="2")
art.Circle(diameter=2)
art.Circle().radius = 1
art.Circle(1, 1)
art.find({"a": ["b"]})
art.each(lambda row: 1)
art.absent()
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    files = {"gallery.h": HEADER, "gallery/__init__.py": "def own() -> str:\n    return ''"}
    source = project(tmp_path_factory.mktemp("gallery"), "gallery", 'headers = "gallery.h"', files)
    return unpacked(wheel_of(source), tmp_path_factory.mktemp("site"))


def test_the_checkers_accept_them_and_they_agree_with_the_module(site, folder):
    check_stubs(site, "gallery")


def test_they_accept_right_use_and_catch_wrong_use(site, write):
    use, misuse = write("use.py", USE), write("misuse.py", MISUSE)
    tool("use", PYTHONPATH=site)
    assert mypy_errors(use, MYPYPATH=site) == pyright_errors(site, use) == set()
    wrong = set(range(3, MISUSE.count("\n") + 1))
    assert mypy_errors(misuse, MYPYPATH=site, fails=True) == pyright_errors(site, misuse, fails=True) == wrong


COMMENTS = [
    *(b'" \' """ \'\'\' """" end"', rb"\N{x} \u12 \0 \x00 C:\new", b"ends in \\", b"*/ /* ??/ %s {0}"),
    *(b"caf\xe9 \xff caf\xc3\xa9", b"\x1b \x1a z", b")\n--\n\nz", b"first\n# mypy: no-such-flag\nlast"),
]
LITERALS = {
    **{rb'"\"\"\""': '"""', b"\"'''\"": "'''", b'"*/ /* //"': "*/ /* //", rb'"end\\"': "end\\", rb'"\\N{x}"': r"\N{x}"},
    **{rb'"\\0 \1\n"': "\\0 \1\n", rb'"\xff"': "\udcff", b'"caf\xe9"': "caf\udce9", b'"caf\xc3\xa9"': "caf\xe9"},
    **{b'"a" /* " */ \\\n"b"': "ab", b'R"x(")\\ --)x"': '")\\ --', rb'"a\0:b\0"': "a"},
}


def test_comments_macros_and_defaults_stay_text(write, folder):
    header = b"#include <string>\n"
    for i, text in enumerate(COMMENTS):
        comment = b"/**%s*/" % text if text.endswith(b"\\") else b"/// " + text.replace(b"\n", b"\n/// ")
        header += b"%s\nnamespace n%d {\n%s\nenum E {};\n%s\ninline void f() {}\n}\n" % (comment, i, comment, comment)
    for i, literal in enumerate(LITERALS):
        header += b"#define M%d %s\n" % (i, literal)
        header += b"inline std::string d%d(std::string s = %s, int n = 0) { return s; }\n" % (i, literal)
    write("a.h", header)
    m = ferrule.load("a.h")
    save_stubs(m.__ferrule__, folder / "typings")
    assert mypy_errors("--package=a", MYPYPATH="typings") == set()

    for i, text in enumerate(each.decode(errors="replace") for each in COMMENTS):
        namespace, stub = getattr(m, f"n{i}"), ast.parse((folder / f"typings/a/n{i}/__init__.pyi").read_bytes())
        assert (namespace.__doc__, namespace.E.__doc__, namespace.f.__doc__) == (text, text, f"f() -> None\n\n{text}")
        documented = (stub, *(each for each in stub.body if hasattr(each, "name")))
        assert [ast.get_docstring(each).strip() for each in documented] == [text] * 3
    stub = ast.parse((folder / "typings/a/__init__.pyi").read_bytes())
    defaults = {each.name: each.args.defaults[0].value for each in stub.body if isinstance(each, ast.FunctionDef)}
    for i, text in enumerate(LITERALS.values()):
        function = getattr(m, f"d{i}")
        assert getattr(m, f"M{i}") == function() == function(n=1) == text
        shown = inspect.signature(function).parameters["s"].default
        assert defaults[f"d{i}"] == shown
        assert shown is ... or shown.partition("\0")[0] == text


def test_pdoc_makes_an_api_reference(site, folder):
    assert "Error parsing type stubs" not in tool("pdoc", "gallery", "--output-directory", "api", PYTHONPATH=site)
    page = (folder / "api/gallery/art.html").read_text()
    text = " ".join(html.unescape(re.sub("(?s)<style.*?</style>|<script.*?</script>|<[^>]*>", "", page)).split())
    for expected in (
        "class Circle(",
        "Circle(radius: float = 1, fill: art.Fill = Fill::Solid)",
        "def area(self) -> float: How much it covers.",
        "x: float Across.",
        "class Shape.Style(",
        "def boxed() -> ",
        "kind(arg0: bool) -> art.Point",
    ):
        assert text.count(expected) >= 1, expected


def test_build_writes_stubs_for_load(write, folder):
    write("a.h", "namespace old { inline void f(int* out) {} }")
    write("typings/a/notes.txt", "mine")
    tool("ferrule", "build", "a.h", "--stubs", "typings")
    write("a.h", "namespace geo { inline int f(int* out) { return 1; } }")
    tool("ferrule", "build", "a.h", "--stubs", "typings")
    assert {str(path.relative_to("typings/a")) for path in Path("typings").rglob("*.*")} == {
        "__init__.pyi",
        "geo/__init__.pyi",
        "notes.txt",
    }
    use = write("use.py", """
        from typing import TYPE_CHECKING
        import ferrule
        if TYPE_CHECKING:
            import a
        else:
            a = ferrule.load("a.h")
        a.geo.f(ferrule.IntPointer(1)) + a.geo.f(ferrule.Ref(0))
        a.geo.f("text")
    """)  # fmt: skip
    assert mypy_errors(use, MYPYPATH="typings", fails=True) == pyright_errors(folder, use, fails=True) == {9}
    write("typings/b/__init__.pyi", "mine: int")
    assert "wasn't written by ferrule" in tool(
        "ferrule", "build", "a.h", "--name", "b", "--stubs", "typings", fails=True
    )


def test_every_example_library(folder):
    """Each is built as its example loads it."""
    from ferrule.wheels.packages import write_package
    from ferrule.wheels.projects import make_project

    names = []
    for path in sorted(EXAMPLES.rglob("*.py")):
        call = next(
            (each for each in ast.walk(ast.parse(path.read_text())) if ast.unparse(each).startswith("ferrule.load(")),
            None,
        )
        if call is None or re.search("torch|tensorflow|tflite", ast.unparse(call)):
            continue
        source = path.read_text().splitlines()[: call.lineno - 1]
        names.append(f"example_{path.stem}")
        scope = {"__file__": str(path)}
        exec("\n".join(source), scope)
        options = {each.arg: eval(ast.unparse(each.value), scope) for each in call.keywords}
        options["inherit"] = options.pop("preset", None)
        preset = ferrule.Preset([eval(ast.unparse(each), scope) for each in call.args], **options)
        document = {"project": {"name": names[-1], "version": "1", "dynamic": ["dependencies"]}}
        write_package(make_project(document, preset, None, folder), folder / "site", is_editable=False)
    assert len(names) >= 7
    check_stubs(folder / "site", *names)


def test_a_large_namespace_is_split_for_pyright(folder):
    comment = "/// A line.\n" * 100
    functions = "".join(f"{comment}inline A f{i}(Box<int>) {{ return {{}}; }}\n" for i in range(100, 400))
    header = (
        f"template <class T> struct Box {{}}; struct A {{}}; struct z : A, Box<int> {{ struct In {{}}; }};\n{functions}"
    )
    site = unpacked(wheel_of(project(folder / "large", "large", 'headers = "a.h"', {"a.h": header})), folder / "site")
    assert "def f399(" in (site / "large/_part2.pyi").read_text()
    check_stubs(site, "large")


def test_many_classes_that_convert_to_one_share_a_protocol(folder, write):
    sources = "".join(f"struct Op{i} {{ operator Input() const {{ return {{}}; }} }};\n" for i in range(300))
    header = f"struct Input {{}}; struct Other {{}}; inline void a(Input) {{}} inline void b(Input) {{}}\nnamespace ops {{\n{sources}}}"
    site = unpacked(wheel_of(project(folder / "many", "many", 'headers = "a.h"', {"a.h": header})), folder / "site")
    assert "Op299" not in (site / "many/__init__.pyi").read_text()
    check_stubs(site, "many")
    use = write("use.py", "import many\nmany.a(many.ops.Op299())\nmany.a(many.Other())\n")
    assert mypy_errors(use, fails=True, MYPYPATH=site) == pyright_errors(site, use, fails=True) == {3}
