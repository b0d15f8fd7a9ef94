"""What depends on the version of CPython."""

import gc
import sys
import threading
import weakref

import pytest
from support import bind

import ferrule

CODE = """
    #include <functional>
    #include <vector>
    inline std::vector<int> count_up(int start, int stop) { std::vector<int> v; while (start < stop) v.push_back(start++); return v; }
    inline std::vector<double> create_halves(int count) { return std::vector<double>(count, 0.5); }
    inline int echo(int value) { return value; }
    inline double halve(double value) { return value / 2; }
    struct Point { double x, y; };
    struct Button { std::function<void()> action; };
"""


@pytest.fixture(scope="module")
def m():
    return bind(CODE)


def test_numbers_and_objects_are_freed(write, python):
    """The debug allocator fills new memory with ones, which would set any flag that isn't initialised."""
    write("a.h", CODE)
    program = """
        import sys
        m = ferrule.load("a.h")
        def create_results():
            for value in (300, 1024, 1025, 5000):
                m.echo(value), m.echo(value), m.echo(value)
            m.count_up(0, 3000), m.create_halves(3000), [m.halve(1.0) for _ in range(300)], [m.Point() for _ in range(300)]
        create_results()
        before = sys.getallocatedblocks()
        for _ in range(20):
            create_results()
        print(sys.getallocatedblocks() - before)
    """
    python("ferrule.load('a.h')")
    assert int(python(program, PYTHONMALLOC="debug")) < 20


def test_an_int_is_shared_exactly_where_cpython_shares_it(m):
    values = range(-10, 1100)
    expected = [int(str(value)) is int(str(value)) for value in values]
    assert [m.echo(value) is int(str(value)) for value in values] == expected
    assert [value is int(str(value)) for value in m.count_up(values.start, values.stop)] == expected


def test_a_returned_number_has_the_reference_count_of_any_other(m):
    results = [m.count_up(5000, 5001)[0], m.create_halves(1)[0], int("5000"), float("0.5")]
    assert len({sys.getrefcount(results[index]) for index in range(len(results))}) == 1


def test_instances_leave_the_reference_count_of_their_class_unchanged(m):
    point = ferrule.cast(m.Point(), m.Point)  # its first use defines more classes
    before = sys.getrefcount(ferrule.Pointer), sys.getrefcount(m.Point)
    for _ in range(3):
        ferrule.cast(point, ferrule.Pointer), m.Point()
    after = sys.getrefcount(ferrule.Pointer), sys.getrefcount(m.Point)
    assert after == before


class Window:
    def __init__(self, button):
        self.button = button
        button.action = self.close

    def close(self):
        pass


def allocate_until_collected(reference, create_object):
    """Returns whether the collector freed the target by itself, before the heap grew by three million objects."""
    objects = []
    while reference() is not None and len(objects) < 3000:
        objects.append([create_object(), *([] for _ in range(1000))])
    return reference() is None


def test_a_cycle_through_cpp_is_collected_automatically(m):
    gc.collect()
    reference = weakref.ref(Window(m.Button()))
    assert allocate_until_collected(reference, object)


def test_a_cycle_through_cpp_is_collected_while_the_main_thread_waits(m):
    gc.collect()
    outcomes = []
    reference = weakref.ref(Window(m.Button()))
    thread = threading.Thread(target=lambda: outcomes.append(allocate_until_collected(reference, m.Button)))
    thread.start()
    thread.join()
    assert outcomes == [True]
