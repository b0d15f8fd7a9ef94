import array
import collections
import copy
import datetime as dt
import io
import os
import pathlib
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import COUNTED, bind, skipped

import ferrule

ECHOED = {
    "doubles": "vector<double>",
    "bools": "vector<bool>",
    "bytes": "vector<uint8_t>",
    "names": "list<string>",
    "triple": "array<int, 3>",
    "unique": "set<string>",
    "counts": "unordered_map<string, int>",
    "multi": "multimap<int, string>",
    "keyed": "map<vector<int>, pair<int, string>>",
    "deep": "map<string, vector<optional<tuple<int, variant<monostate, bool, long, double, string>>>>>",
    "points": "deque<Point>",
    "number": "complex<double>",
    "path": "filesystem::path",
    "millis": "chrono::milliseconds",
    "moment": "chrono::system_clock::time_point",
}


@pytest.fixture(scope="module")
def module():
    headers = (
        "array chrono complex deque filesystem iostream list map optional set span tuple unordered_map variant vector"
    )
    return bind(
        "".join(f"#include <{name}>\n" for name in headers.split())
        + COUNTED
        + "using namespace std; struct Inner { int n = 0; }; struct Point { Counted counted; int x = 0; Inner inner; Point(int x = 0) : x(x) {} };"
        + "".join(f"inline {type_} {name}(const {type_}& x) {{ return x; }}\n" for name, type_ in ECHOED.items())
        + """
        struct Bag {
            vector<int> items{1, 2};
            vector<Point> points;
            vector<vector<Point>> grid;
            map<string, Point> named;
            set<int> tags;
            optional<int> limit;
            array<double, 2> pair{};
            vector<Point*> borrowed;
            const vector<int>& frozen() const { return items; }
            int total() const { int n = 0; for (int i : items) n += i; for (auto& p : points) n += p.x + p.inner.n; return n; }
            vector<Point*> addresses() { vector<Point*> all; for (auto& p : points) all.push_back(&p); return all; }
            void watch(vector<Point*> all) { borrowed = all; }
        };
        inline const char* pick(const vector<int>&) { return "int"; }
        inline const char* pick(const vector<double>&) { return "double"; }
        inline const char* pick(const vector<string>&) { return "string"; }
        inline const char* pick(const string&) { return "text"; }
        inline void grow(vector<int>& v, map<string, int>* m = nullptr) { v.push_back(9); if (m) (*m)["new"] = 1; }
        inline int listed(initializer_list<int> xs) { int n = 0; for (int x : xs) n += x; return n; }
        inline string joined(span<const string> parts) { string all; for (auto& p : parts) all += p; return all; }
        struct Floats { Floats(const float* d, size_t n) : d(d), n(n) {} float last() const { return d[n - 1]; } private: const float* d; size_t n; };
        inline float last(Floats f) { return f.last(); }
        inline void shout(string& s) { s += "!"; }
        inline size_t size_of(const string& s) { return s.size(); }
        inline void greet(ostream& out, int n) { out << "é" << n << '\\n'; }
        inline int read_int(istream& in) { int n = -1; in >> n; return n; }
        struct Ring { struct It { int n; pair<int, string> operator*() const { return {n, "x"}; } void operator++() { ++n; } bool operator!=(const It& o) const { return n != o.n; } };
                      It begin() const { return {0}; } It end() const { return {2}; } };
    """
    )


def test_everything_is_bound(m):
    assert skipped(m) == {}


leaves = st.none() | st.booleans() | st.integers(-(2**63), 2**63 - 1) | st.floats(allow_nan=False) | st.text()


@given(st.dictionaries(st.text(), st.lists(st.none() | st.tuples(st.integers(0, 9), leaves))))
def test_any_nesting_round_trips(module, value):
    assert repr(sorted(module.deep(value).items())) == repr(sorted(value.items()))


def test_values_come_back_as_pythons_own_types(m):
    assert (m.doubles((1, 2.5)), m.bools([True]), m.bytes(b"ab"), m.names({"a"}), m.triple(range(3))) == (
        [1, 2.5],
        [True],
        [97, 98],
        ["a"],
        [0, 1, 2],
    )
    assert (m.unique(["a", "a"]), m.counts(collections.Counter("aa")), m.multi([(1, "a"), (1, "b")])) == (
        {"a"},
        {"a": 2},
        [(1, "a"), (1, "b")],
    )
    assert m.keyed({(1, 2): (3, "x")}) == {(1, 2): (3, "x")}
    assert [each.x for each in m.points([m.Point(1), 2])] == [1, 2]
    assert list(m.Ring()) == [(0, "x"), (1, "x")]


def test_vocabulary_types(m):
    now = dt.datetime(2020, 2, 29, 1, 2, 3, 4, dt.UTC)
    assert (m.number(1 + 2j), m.number(2), m.path("a/é"), m.moment(now)) == (1 + 2j, 2, pathlib.Path("a/é"), now)
    assert m.millis(dt.timedelta(seconds=-1.5)) == m.millis(-1.5) == dt.timedelta(seconds=-1.5)
    pytest.raises(TypeError, m.millis, "1s")


def test_buffers_convert_in_bulk(m):
    for values in (
        np.array([1.0, 2]),
        np.array([1, 2]),
        np.array([1.0, 0, 2])[::2],
        array.array("f", [1, 2]),
        np.array([1, 2], ">f8"),
    ):
        assert m.doubles(values) == [1, 2]
    pytest.raises(OverflowError, m.bytes, np.array([300]))
    pytest.raises(TypeError, m.triple, np.ones(3))


def test_overloads_go_by_the_elements(m):
    assert [m.pick(each) for each in ([1], [1, 2.5], ["a"], "a", np.ones(1), [1])] == [
        "int",
        "double",
        "string",
        "text",
        "double",
        "int",
    ]


def test_a_wrong_element_is_located_and_leaks_nothing(m):
    with pytest.raises(
        TypeError, match=r"deep\(\), argument 'x': the value for 'k': item 1: item 0: expected an int, got str"
    ):
        m.deep({"k": [None, ("1", 2)]})
    with pytest.raises(TypeError, match="item 2: expected Point, got str"):
        m.points([1, m.Point(), "x"])
    with pytest.raises(ValueError, match="expected 3 items, got 2"):
        m.triple([1, 2])
    itself = [1.0]
    itself.append(itself)
    with pytest.raises(TypeError, match="item 1: expected a float, got list"):
        m.doubles(itself)
    pytest.raises(TypeError, m.names, "not a list")


def test_an_element_that_changes_its_list_or_closes_another(m):
    point, values = m.Point(), []

    class Hostile:
        def __index__(self):
            values.clear()
            point.close()
            return 1

    values += [Hostile(), 2.0, 3.0]
    pytest.raises(RuntimeError, m.doubles, values)
    point = m.Point()
    pytest.raises(ReferenceError, m.points, [point, Hostile()])


def test_a_field_is_a_live_view(m):
    bag = m.Bag()
    items = bag.items
    items.append(3)
    items += [4, 5]
    items[0], items[1:3] = 10, [20]
    del items[-1]
    items.insert(0, 1)
    assert (bag.items, bag.total(), repr(items), items.pop(), 20 in items) == (items, 35, "[1, 10, 20, 4]", 4, True)
    assert isinstance(items, collections.abc.MutableSequence)
    bag.items, bag.limit, bag.pair[1] = (7,), 3, 2
    assert (items, bag.limit, bag.pair, m.pick(items), copy.copy(items)) == ([7], 3, [0, 2], "int", [7])
    pytest.raises(IndexError, items.__getitem__, 1)
    pytest.raises(TypeError, items.extend, [1, "x"])
    pytest.raises(TypeError, bag.frozen().append, 1)
    assert bag.frozen() == [7]


def test_maps_and_sets_are_live_too(m):
    bag = m.Bag()
    bag.named["a"] = 1
    bag.named["a"].x += 1
    bag.tags.add(3)
    bag.tags |= {4}
    assert (bag.named["a"].x, list(bag.named), bag.tags, 5 in bag.named, bag.named.get("b")) == (
        2,
        ["a"],
        {3, 4},
        False,
        None,
    )
    held = bag.named["a"]
    assert bag.named.pop("a").x == 2
    pytest.raises(ReferenceError, getattr, held, "x")
    pytest.raises(KeyError, bag.named.__getitem__, "a")


def test_an_element_survives_growth_and_raises_after_a_shrink(m):
    bag = m.Bag(points=[1, 2], grid=[[3]])
    second, inner, deep = bag.points[1], bag.points[1].inner, bag.grid[0][0]
    bag.points.extend([0] * 1000)
    bag.grid[0].extend([0] * 100)
    bag.grid.extend([[]] * 100)
    second.x, inner.n = 20, 100
    assert (bag.total(), deep.x) == (124, 3)
    del bag.points[1:]
    pytest.raises(ReferenceError, getattr, second, "x")
    pytest.raises(ReferenceError, getattr, inner, "n")


def test_pointers_in_containers_are_kept_and_borrowed(m):
    bag, addresses = m.Bag(), m.Bag(points=[4]).addresses()
    bag.watch([m.Point(5), None])
    bag.borrowed.append(m.Point(6))
    assert (addresses[0].x, [each and each.x for each in bag.borrowed], m.Counted.alive) == (4, [5, None, 6], 3)


def test_a_list_or_a_dict_is_updated(m):
    values, counts, bag = [1], {"old": 0}, m.Bag()
    m.grow(values, counts)
    m.grow(bag.items)
    assert (values, counts, bag.items) == ([1, 9], {"old": 0, "new": 1}, [1, 2, 9])
    with pytest.raises(TypeError, match="Ref"):
        m.grow((1,))


def test_anything_that_is_a_pointer_and_a_length_takes_a_list(m):
    assert (m.listed([1, 2]), m.joined(["a", "b"]), m.last([1, 2]), m.last(np.arange(4, dtype="f4"))) == (3, "ab", 2, 3)


@pytest.mark.needs_plain_malloc  # the sanitizer refuses RTLD_DEEPBIND, which instances are loaded with
def test_native_strings_and_vectors(m):
    text, values = m.std.string("é"), m.std.vector[int]([1])
    m.shout(text)
    m.grow(values)
    assert (str(text), bytes(text), len(text), m.size_of(text), str(text.assign("x")), values) == (
        "é!",
        "é!".encode(),
        3,
        3,
        "x",
        [1, 9],
    )
    assert type(values) is type(m.Bag().items)
    strings = ferrule.array(m.std.string, 2)
    strings.get_pointer(1).assign("second")
    assert [str(strings.get_pointer(i)) for i in range(2)] == ["", "second"]
    assert m.std.vector["short"]([3]) == [3]


def test_streams_are_files(m):
    text, data = io.StringIO(), io.BytesIO()
    m.greet(text, 1)
    m.greet(data, 2)
    assert (text.getvalue(), data.getvalue()) == ("é1\n", "é2\n".encode())
    for file in (io.StringIO("12 34 rest"), io.BytesIO(b"12 34 rest")):
        assert (m.read_int(file), m.read_int(file), len(file.read())) == (12, 34, 5)
    text.close()
    pytest.raises(ValueError, m.greet, text, 1)


@pytest.fixture(scope="module")
def owners():
    return bind("""
        #include <map>
        #include <memory>
        #include <optional>
        #include <set>
        #include <string>
        #include <vector>
        struct Node { std::string text = std::string(40, 'a'); };
        struct Owners { std::vector<std::unique_ptr<Node>> list; std::map<int, std::unique_ptr<Node>> map; };
        struct Maybe { std::optional<std::vector<int>> numbers = std::vector<int>{1}; };
        inline std::set<std::pair<int, std::set<int>>> nested() { return {{0, {1, 2}}}; }
    """)


@pytest.mark.parametrize("field", ["list", "map"])
@pytest.mark.parametrize("change", ["it.clear()", "del it[0]", "it[0] = Node()", "assert it.pop(0).text == 'a' * 40"])
def test_a_view_of_what_a_container_owned_raises(owners, field, change):
    it = getattr(owners.Owners(), field)
    it.append(owners.Node()) if field == "list" else it.update({0: owners.Node()})
    view = it[0]
    exec(change, {"it": it, "Node": owners.Node})
    with pytest.raises(ReferenceError):
        _ = view.text


def test_a_set_inside_a_set_is_frozen(owners):
    assert owners.nested() == {(0, frozenset({1, 2}))}


def test_a_pipe_keeps_what_a_stream_did_not_read():
    module = bind("#include <istream>\ninline int next(std::istream& in) { int n = 0; in >> n; return n; }")
    reading, writing = os.pipe()
    os.write(writing, b"1 2,3\n")
    os.close(writing)
    with open(reading, "rb") as pipe:
        assert (module.next(pipe), module.next(pipe), pipe.read()) == (1, 2, b",3\n")


def test_a_stream_seeks_in_a_binary_file():
    module = bind("""
        #include <iostream>
        inline long left(std::istream& in) {
            in.get();
            auto here = in.tellg();
            long count = in.seekg(0, in.end).tellg() - here;
            return in.seekg(here).get(), count;
        }
        inline long patch(std::ostream& out) { return ((out << "abc").seekp(1) << "X").tellp(); }
    """)
    source, target = io.BytesIO(b"abcde"), io.BytesIO()
    assert (module.left(source), source.read()) == (4, b"cde")
    assert (module.patch(target), target.getvalue()) == (2, b"aXc")


def test_swapping_elements_loses_none():
    module = bind("""
        #include <map>
        #include <vector>
        struct P { int x; };
        struct H { std::vector<P> list{{1}, {2}, {3}}; std::map<int, P> map{{0, {1}}, {1, {2}}};
                   std::vector<std::vector<int>> rows{{1}, {2, 3}}; };
    """)
    h = module.H()
    for it in (h.list, h.map, h.rows):
        it[0], it[1] = it[1], it[0]
    assert ([each.x for each in h.list], h.map[0].x, h.map[1].x, h.rows) == ([2, 1, 3], 2, 1, [[2, 3], [1]])
    random.Random(1).shuffle(h.list)
    assert sorted(each.x for each in h.list) == [1, 2, 3]
