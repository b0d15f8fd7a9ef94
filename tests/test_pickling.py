"""Pickling, in one process and across several."""

import copyreg
import pickle
import subprocess
import sys

import cloudpickle
import pytest

import ferrule

CODE = """
#include <stdexcept>
#include <string>
#include <vector>
namespace geo {
enum class Unit { Metre, Foot };
enum Flags { A = 1, B = 2 };
enum class Empty : int {};
struct Point {
    double x, y;
    double sum() const { return x + y; }
    static Point origin() { return {0, 0}; }
    enum Kind { Flat };
};
struct Path { Point ends[2]; unsigned bits : 3; Unit unit; };
struct alignas(64) Wide { int n; explicit Wide(int n) : n(n) {} };
struct Named { std::string name; };
struct Linked { Linked* next; };
struct Shape { virtual int sides() const { return 0; } virtual ~Shape() {} };
struct Failure : std::length_error { Failure() : length_error("too long") {} int limit = 3; Named extra; };
template <class T> struct Box { T value; };
template <class T> T twice(T x) { return x + x; }
inline Box<int> boxed(int n) { return {n}; }
inline Point scaled(Point p, double by = 2) { return {p.x * by, p.y * by}; }
inline int sides(const Shape& shape) { return shape.sides(); }
inline void fail() { throw Failure(); }
inline void throw_named() { throw Named{"x"}; }
inline int counter = 0;
}
namespace plain { inline int one() { return 1; } }
"""


@pytest.fixture(scope="module")
def module():
    return ferrule.load(code=CODE, instantiate="geo::twice<int>")


def references(m):
    geo = m.geo
    return [
        *(m, geo, m.plain, m.plain.one, geo.scaled, geo.Point, geo.Point.origin, geo.Point.sum, geo.Point.Kind),
        *(geo.Unit, geo.Unit.Foot, geo.A, geo.Empty, geo.Failure, geo.Box, geo.Box[int], geo.twice, geo.twice[int]),
    ]


@pytest.mark.parametrize("protocol", [2, pickle.HIGHEST_PROTOCOL])
def test_by_reference(module, protocol):
    for each in (*references(module), len, ferrule.IntPointer):
        assert pickle.loads(pickle.dumps(each, protocol)) is each
    assert pickle.loads(pickle.dumps(module.geo.Flags(3), protocol)) == 3
    assert pickle.loads(pickle.dumps([1].count, protocol))(1) == 1


def test_cloudpickle_does_not_mistake_it_for_the_standard_module_of_that_name(module):
    import code

    assert module.__name__ == code.__name__
    for each in references(module):
        assert each is module.plain or pickle.loads(cloudpickle.dumps(each)) is each
    assert pickle.loads(cloudpickle.dumps(module.plain)).one is module.plain.one


def test_plain_structs_by_value(module, balanced):
    geo = module.geo
    path = geo.Path(bits=5, unit=geo.Unit.Foot)
    path.ends[1].y = 7
    twin, end, wide, box = pickle.loads(pickle.dumps((path, path.ends[1], geo.Wide(4), geo.boxed(3))))
    path.ends[1].y = 0
    assert (twin.ends[1].y, twin.bits, twin.unit, end.y, wide.n, box.value) == (7, 5, geo.Unit.Foot, 7, 4, 3)
    assert pickle.loads(pickle.dumps(geo.Point(1, 2).sum))() == 3


def test_a_python_subclass_keeps_its_attributes(module):
    class Tagged(module.geo.Point):
        def __init__(self, tag):
            super().__init__(1, 2)
            self.tag = tag

    twin = pickle.loads(cloudpickle.dumps(Tagged("a")))
    assert (type(twin).__name__, twin.tag, twin.sum()) == ("Tagged", "a", 3)


def test_other_objects_refuse(module):
    geo = module.geo
    for value, reason in (
        (geo.Named("x"), "Named can't be copied or pickled, because it isn't a plain struct"),
        (geo.Shape(), "isn't a plain struct"),
        (geo.Linked(), "it holds pointers"),
        (ferrule.array(geo.Point, 2), "it is an array"),
        (ferrule.IntPointer(1), "only a pointer"),
    ):
        with pytest.raises(TypeError, match=reason):
            pickle.dumps(value)
    with geo.Point() as closed:
        pass
    pytest.raises((ReferenceError, TypeError), pickle.dumps, closed)


def test_a_reducer_makes_any_class_pickle(module, monkeypatch):
    named = module.geo.Named
    monkeypatch.setitem(copyreg.dispatch_table, named, lambda value: (named, (value.name,)))
    assert pickle.loads(pickle.dumps(named("x"))).name == "x"


def test_exceptions(module):
    def sent(function, *arguments):
        with pytest.raises(Exception) as caught:
            function(*arguments)
        return pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(caught.value))))

    failure = sent(module.geo.fail)
    assert (type(failure), str(failure), failure.what(), failure.limit) == (module.geo.Failure, *["too long"] * 2, 3)
    assert not hasattr(failure, "extra")
    assert (type(thrown := sent(module.geo.throw_named)), thrown.value) == (ferrule.CppError, None)
    assert type(sent(module.geo.scaled, "text")) is TypeError


def test_a_new_process_builds_the_module_with_its_base_and_helpers(write, python, tmp_path):
    write("base.h", "#pragma once\nstruct V { int x; };")
    write("mine.h", "#include <base.h>\ninline V next(V v) { return {v.x + 1}; }")
    write("aids.py", "def double(v): return 2 * v.x")
    python("""
        import aids
        base = ferrule.load(ferrule.Preset("base.h", helpers={"V": {"double": property(aids.double), "f": lambda v: 0}}))
        mine = ferrule.load("mine.h", inherit=base)
        import pickle
        open("saved", "wb").write(pickle.dumps((mine.next, base.V(1))))
    """)
    read = "import pickle; f, v = pickle.load(open('saved', 'rb')); print(f(v).double)"
    assert python(read, FERRULE_CACHE=str(tmp_path / "another cache")) == "4"
    write("base.h", "#pragma once\nstruct V { float x; };")
    done = subprocess.run([sys.executable, "-c", read], capture_output=True, text=True)
    assert "the fields of V, or their enums, have changed" in done.stderr


RENUMBERED = """
#include <array>
enum class Unit { %s };
enum Mode { %s };
enum class Steady { One };
template <class T> struct Box { T value; };
struct Field { Unit unit; };
struct Bits { Mode mode : 4; };
struct Row { Unit units[2]; };
struct Array { std::array<Unit, 2> units; };
struct Nested { Field fields[2]; };
struct Derived : Field {};
struct Untouched { Steady steady; static inline Unit usual; Unit unit() { return usual; } };
"""


def test_a_rebuild_that_renumbers_an_enum(write, python):
    write("a.h", RENUMBERED % ("Metre, Foot, Yard", "Fast, Safe, value"))
    python("""
        import pickle
        m = ferrule.load("a.h")
        members = [m.Unit.Foot, m.Unit.Yard, m.Safe, [*m.Mode][2], m.Unit(9)]
        structs = [each() for each in (m.Field, m.Bits, m.Row, m.Array, m.Nested, m.Derived, m.Box[m.Unit], m.Untouched)]
        open("saved", "wb").write(pickle.dumps([pickle.dumps(each) for each in members + structs]))
    """)
    write("a.h", RENUMBERED % ("Foot, Metre", "value, Fast, Safe"))
    read = python("""
        import pickle
        for each in pickle.load(open("saved", "rb")):
            try:
                value = pickle.loads(each)
                print(repr(value) if hasattr(value, "_name_") else type(value).__name__)
            except pickle.UnpicklingError as error:
                print(error)
    """).splitlines()
    assert read[:3] == ["<Unit.Foot: 0>", "Unit no longer has the member Yard that was pickled", "<Mode.Safe: 2>"]
    assert (read[3][-4:], read[4], read[-1]) == (": 0>", "<Unit: 9>", "Untouched")
    assert ["or their enums, have changed" in line for line in read[5:-1]] == [True] * 7


WORKERS = """
import logging, multiprocessing, signal

def main(m):
    signal.alarm(120)  # a task that can't be unpickled is waited for without end
    geo = m.geo
    points = [geo.Point(i, 1) for i in range(3)]
    for method in ("fork", "spawn"):
        with multiprocessing.get_context(method).Pool(1) as pool:
            assert [each.x for each in pool.map(geo.scaled, points)] == [0, 2, 4]
            assert pool.apply(geo.Unit, (1,)) is geo.Unit.Foot
            assert type(pool.apply(geo.boxed, (1,))) is geo.Box[int]
            try:
                pool.apply(geo.fail)
            except geo.Failure as error:
                print(method, error, error.limit)

    from distributed import Client, LocalCluster

    box = geo.Box[int]
    with LocalCluster(silence_logs=logging.CRITICAL, n_workers=1, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        with Client(cluster) as client:
            assert [each.x for each in client.gather(client.map(geo.scaled, points))] == [0, 2, 4]
            task = client.submit(lambda point: (m.geo.scaled(point).y, m.plain.one(), box(5).value), points[1])
            print("dask", task.result(), type(client.submit(geo.fail).exception()) is geo.Failure)
"""
WORKED = "fork too long 3\nspawn too long 3\ndask (2.0, 1, 5) True"


@pytest.mark.slow
def test_worker_processes(write, python):
    write("workers.py", WORKERS)
    assert python(f"import workers; workers.main(ferrule.load(code={CODE!r}))") == WORKED


def test_a_cached_load_imports_nothing_for_pickling(python, folder):
    program = "import sys; ferrule.load(code='struct P { int x; };').P(); print(*sys.modules)"
    python(program)
    assert not {"copyreg", "pickle", "ferrule.runtime.pickling"} & set(python(program).split())
