"""A wheel's own `__init__.py`, which behaves as any package's."""

import pytest
from shipping import alone, mypy_errors, project, pyright_errors, tool, unpacked, wheel_of

pytestmark = pytest.mark.slow

PLAIN = """
struct Point { int x; };
struct Late {};
inline int add(int a, int b) { return a + b; }
namespace geo { inline int one() { return 1; } }
"""
GUARDED = f"{PLAIN}inline int counter = 0;\ninline const double ratio = 0.5;\ninline int count() {{ return counter; }}\nint say(const char*, ...);"
ORDINARY = {
    "src/lib/__init__.py": """
        print("runs")
        SCALE = 3
        from . import Point, add as _add
        from .extras import FIRST
        def scaled(x): return SCALE * x
        def rescale(to):
            global SCALE, Point
            SCALE = Point = to
        assert _add(1, 1) == 2
        def add(a, b): return -_add(a, b)
        class Own: pass
        def __getattr__(name):
            if name == "made_up": return 7
            raise AttributeError(name)
    """,
    "src/lib/extras.py": "from . import SCALE\nFIRST = SCALE",
}


def site_of(folder, header, files):
    return unpacked(wheel_of(project(folder, "lib", 'headers = "a.h"', {"a.h": header, **files})), folder / "site")


@pytest.mark.parametrize("header", [PLAIN, GUARDED], ids=["plain", "guarded"])
def test_its_globals_are_the_packages(header, folder):
    program = """
        import importlib, inspect, pickle, pkgutil, lib
        for each in pkgutil.walk_packages(lib.__path__, "lib."):
            importlib.import_module(each.name)
        print(lib.FIRST, lib.scaled(1), {lib.add(1, 2) for _ in range(100)}, lib.made_up, hasattr(lib, "absent"))
        lib.SCALE = 2
        print(lib.scaled(1), lib.Point(4).x, lib.Late.__name__, "Late" in dir(lib))
        lib.rescale(5)
        print(lib.SCALE, lib.Point, lib.Own, inspect.getsource(lib.Own).strip())
        print([pickle.loads(pickle.dumps(each)) is each for each in (lib, lib.Own, lib.scaled, lib.Late)])
    """
    assert alone(program, site_of(folder, header, ORDINARY)).splitlines() == [
        "runs",
        "3 3 {-3} 7 False",
        "2 4 Late True",
        "5 5 <class 'lib.Own'> class Own: pass",
        "[True, True, True, True]",
    ]


def test_variables_stay_live_and_a_skipped_name_can_be_made_up_for(folder):
    init = """
        import lib
        from . import count, counter, ratio
        lib.counter = 5
        AT_FIRST = count()
        try:
            from . import say
        except ImportError:
            def say(): return "ours"
    """
    program = """
        import lib
        lib.counter += 1
        print(lib.AT_FIRST, lib.counter, lib.count(), lib.ratio, lib.say())
        lib.say = "patched"
        print(lib.say)
    """
    assert alone(program, site_of(folder, GUARDED, {"src/lib/__init__.py": init})) == "5 6 6 0.5 ours\npatched"
    (folder / "src/lib/__init__.py").write_text("counter = 5")
    assert "a C++ variable. To set that, write `import lib` and `lib.counter = ...`" in tool(
        "ferrule", "wheel", cwd=folder, fails=True
    )


def test_an_import_that_failed_can_be_tried_again(folder):
    program = """
        import os
        try:
            import lib
        except KeyError:
            os.environ["LIB_HOME"] = "here"
        import lib
        print(lib.HOME, lib.add(1, 2), lib.ferrule.Ref(1).value)
    """
    site = site_of(folder, GUARDED, {"src/lib/__init__.py": "import os\nHOME = os.environ['LIB_HOME']"})
    assert alone(program, site) == "here 3 1"


NAMES = {
    "src/lib/__init__.py": """
        import os, typing
        import lib.extras as tools
        from pathlib import Path
        from lib.extras import absolute, absolute as renamed
        from . import Point, add, geo
        from .extras import *
        from .geo import *
        try:
            tried = int("1")
        except ValueError as error:
            tried = 0
        if os.sep:
            def chosen() -> str: return ""
        if typing.TYPE_CHECKING:
            from .extras import _hidden as for_checkers
        first, (second, *rest) = 1, ("2", 3)
        squares = [i * i for i in range(3)]
        temporary = _private = 0
        del temporary
    """,
    "src/lib/extras.py": """
        import json
        def absolute() -> int: return 1
        def starred() -> str: return ""
        _hidden = 0
    """,
}
USE = """
from typing import assert_type
from lib import *
assert_type((absolute(), renamed(), tools.absolute(), one(), geo.one(), tried), tuple[int, int, int, int, int, int])
assert_type((add(1, 2), Point(1).x, starred(), chosen(), second.join([*"a"])), tuple[int, int, str, str, str])
"""
STAR = "names = {}; exec('from lib import *', names); print(*sorted(names.keys() - {'__builtins__'}))"


def check(site, write, use):
    # In any Python file, stubtest misses what is deleted, and what another module adds to `__all__`.
    allowed = write("allowed", r"(lib\._init\.(error|temporary|__all__))?")
    assert "Success" in tool("mypy.stubtest", "lib", "--allowlist", allowed, MYPYPATH=site, PYTHONPATH=site)
    assert mypy_errors(write("use.py", use), PYTHONPATH=site) == pyright_errors(site, "use.py") == set()


def test_every_way_to_define_a_name_exports_it(folder, write):
    site = site_of(folder, PLAIN, NAMES)
    assert alone(STAR, site) == (
        "Late Point absolute add chosen first geo one renamed rest second squares starred tools tried"
    )
    check(site, write, USE)


def test_its_own_all_is_the_packages(folder, write):
    files = {
        "src/lib/__init__.py": """
            from pathlib import Path
            from . import add, extras
            from .extras import *
            def _odd() -> int: return 1
            def unlisted() -> int: return 1
            __all__ = ["Path", "_odd", "add"]
            __all__ += extras.__all__
        """,
        "src/lib/extras.py": "__all__ = ['listed']\nlisted = other = 1",
    }
    site = site_of(folder, GUARDED, files)
    assert alone(f"{STAR}; import lib; print('Point' in dir(lib))", site) == "Path _odd add listed\nTrue"
    check(site, write, "import lib\nfrom lib import *\nPath(), _odd() + add(listed, lib.unlisted()) + lib.Point(1).x")
    (folder / "src/lib/__init__.py").write_text("__all__ = []")
    assert alone(STAR, unpacked(wheel_of(folder), folder / "empty")) == ""


HIDDEN = """
struct Pt { int x; enum Kind { K }; };
struct Box { Pt corner; };
enum class Mode { A, B };
inline Pt mk() { return {3}; }
inline Box box() { return {}; }
inline Mode get() { return Mode::B; }
inline int area(int a) { return a; }
inline int tools() { return 1; }
inline int wrap() { return 2; }
inline int floor2() { return 3; }
inline int unseen() { return 4; }
template <class T> T twice(T x) { return x + x; }
namespace geo { inline Pt::Kind kind() { return Pt::K; } }
namespace gone { inline int five() { return 5; } }
"""
HIDING = {
    "src/lib/__init__.py": """
        from math import floor as floor2
        from . import area as _area, Pt as _Pt, twice as _twice
        from .tools import Box as Box
        from .wrap import wrap as wrap
        def area(a: str) -> int: return _area(int(a))
        class Pt(_Pt):
            def extra(self) -> int: return self.x
        Mode = twice = gone = "fast"
        from . import area as ours
        globals()["unseen"] = lambda: 0
    """,
    "src/lib/tools.py": "from lib import Box as _Box, Pt\nclass Box(_Box): ...\ndef t() -> int: return Pt(1).x",
    "src/lib/wrap.py": "from . import wrap as _wrap\ndef wrap() -> str: return str(_wrap())",
}
USE_HIDDEN = """
from typing import assert_type
import lib
assert_type((lib.mk(), lib.get(), lib.geo.kind()), tuple[lib._cpp_Pt, lib._cpp_Mode, lib._cpp_Pt.Kind])
assert_type((lib.Pt(1).x, lib.Pt(1).extra(), lib.Box().corner.x, lib.box()), tuple[int, int, int, lib._cpp_Box])
assert_type((lib.area("1"), lib._cpp_area(1), lib.tools.t(), lib._cpp_tools()), tuple[int, int, int, int])
assert_type((lib.Mode.upper(), lib.wrap(), lib.floor2(1.5)), tuple[str, str, int])
"""


@pytest.mark.parametrize("header", [HIDDEN, f"{HIDDEN}inline int counter;"], ids=["plain", "guarded"])
def test_a_hidden_name_keeps_its_type_and_pickles(header, folder, write):
    site = site_of(folder, header, HIDING)
    program = """
        import pickle, lib
        print(lib.ours("2"), lib.tools.t(), lib.wrap(), lib.Pt(4).extra(), type(lib.mk()) is lib._cpp_Pt)
        hidden = lib._area, lib._Pt, lib._twice, lib._cpp_tools, lib._cpp_unseen, lib._cpp_gone, lib._cpp_gone.five
        print(all(pickle.loads(pickle.dumps(each)) is each for each in (*hidden, lib.area, lib.Pt, lib.get())))
        from lib.gone import five
        print(five(), [name for name in lib.__all__ if name.startswith("_")])
    """
    assert alone(program, site) == "2 1 2 4 True\nTrue\n5 []"
    assert mypy_errors("--package=lib", MYPYPATH=site) == pyright_errors(site, site / "lib/__init__.pyi") == set()
    check(site, write, USE_HIDDEN)


@pytest.mark.parametrize(
    ("path", "text", "message"),
    [
        ("__init__.py", "def reset():\n global counter\n counter = 0", "defines counter, which is a C++ variable"),
        ("__init__.py", "class A:\n def f(self):\n  global counter\n  counter += 1", "defines counter, which is"),
        ("__init__.py", "[counter := i for i in (1, 2)]", "defines counter, which is"),
        ("counter.py", "", "has the name of a C++ variable"),
        ("add.py", "", "would replace the C++ add. Rename one of them, or write `import lib.add` in __init__.py"),
    ],
)
def test_a_name_cannot_change_its_meaning_later(path, text, message, folder):
    project(folder, "lib", 'headers = "a.h"', {"a.h": GUARDED, f"src/lib/{path}": text})
    assert message in tool("ferrule", "wheel", cwd=folder, fails=True)


def test_a_variable_wins_over_a_global_that_the_build_cannot_see(folder):
    init = "def local():\n counter = 1\ndef reset(): globals()['counter'] = 9"
    program = (
        "import lib; lib.reset(); print(lib.counter); lib.counter = 2; lib.reset(); print(lib.counter, lib.count())"
    )
    assert alone(program, site_of(folder, GUARDED, {"src/lib/__init__.py": init})) == "0\n2 2"
