import copy

import pytest
from support import bind


@pytest.fixture(scope="module")
def m():
    return bind("""
        #include <compare>
        #include <functional>
        #include <map>
        #include <ostream>
        #include <vector>
        namespace lib {
        struct V {
            int x;
            V(int x) : x(x) {}
            V operator-() const { return -x; }
            V operator*(int k) const { return x * k; }
            V& operator+=(const V& o) { x += o.x; return *this; }
            void operator-=(int n) { x -= n; }
            V& operator++() { ++x; return *this; }
            V operator++(int) { return x++; }
            int operator()(int a, int b = 1) const { return x * a + b; }
            explicit operator bool() const { return x; }
            friend V operator+(const V& a, const V& b) { return a.x + b.x; }
            friend bool operator==(const V& a, const V& b) { return a.x == b.x; }
            friend std::ostream& operator<<(std::ostream& out, const V& v) { return out << "V" << v.x; }
        };
        inline V operator*(double k, const V& v) { return int(k * v.x); }
        inline bool operator<(int k, const V& v) { return k < v.x; }
        struct W : V { using V::V; int operator+(const char*) const { return -1; } };
        struct Version { int major, minor; auto operator<=>(const Version&) const = default; };
        struct Key { int k; bool operator==(const Key&) const = default; };
        struct Plain { int n; };
        class Old { void yes() const {} typedef void (Old::*Truth)() const; public: bool on; operator Truth() const { return on ? &Old::yes : 0; } };
        class Numbers {
            std::vector<int> items{1, 2, 3};
        public:
            auto begin() const { return items.begin(); }
            auto end() const { return items.end(); }
            std::size_t size() const { return items.size(); }
            int& operator[](std::size_t i) { return items[i]; }
        };
        struct Plains { Plain items[2] = {{1}, {2}}; Plain* begin() { return items; } Plain* end() { return items + 2; } Plain& operator[](int i) { return items[i]; } };
        struct Stash {
            struct Item { std::string text; };
            struct It { Item now; int n; Item& operator*() { now.text = std::to_string(n); return now; } void operator++() { ++n; } bool operator!=(int e) const { return n != e; } };
            It begin() { return {{}, 0}; }
            int end() { return 3; }
        };
        struct Node {
            struct Proxy { std::string* slot; void operator=(int n) { *slot = std::to_string(n); } void operator=(const std::string& s) { *slot = s; } };
            Proxy operator[](const std::string& key) { return {&values[key]}; }
            std::string get(const std::string& key) { return values[key]; }
        private:
            std::map<std::string, std::string> values;
        };
        struct Smart { Plain plain{5}; Plain* operator->() { return &plain; } int own() { return 1; } };
        }
        template <> struct std::hash<lib::Key> { size_t operator()(const lib::Key& k) const { return k.k + 1000; } };
    """).lib


def test_arithmetic(m):
    assert [each.x for each in (m.V(1) + m.V(2), -m.V(1), m.V(2) * 3, 1.5 * m.V(2), m.V(1) + 4, 4 + m.V(1))] == [
        3,
        -1,
        6,
        3,
        5,
        5,
    ]
    assert (m.V(2)(3), m.V(2)(3, b=0), m.V(1).increment().x) == (7, 6, 2)
    with pytest.raises(TypeError, match="unsupported operand"):
        m.V(1) + "x"


def test_in_place_operators_keep_the_object(m):
    v = same = m.V(1)
    v += m.V(5)
    v -= 2
    assert v is same
    assert v.x == 4


def test_a_derived_class_keeps_free_operators(m):
    assert (m.W(1) + "x", (m.W(1) + m.W(2)).x) == (-1, 3)


def test_comparisons(m):
    assert m.V(1) == m.V(1)
    assert not m.V(1) != m.V(1)  # noqa: SIM202
    assert m.V(1) != None  # noqa: E711
    assert m.V(5) > 1
    assert m.Version(1, 2) < m.Version(1, 3) <= m.Version(1, 3) == m.Version(1, 3)


def test_hashing(m):
    assert hash(m.Key(1)) == 1001
    assert len({m.Key(1), m.Key(1)}) == 1
    pytest.raises(TypeError, hash, m.V(1))
    assert len({m.Plain(1), m.Plain(1)}) == 2


def test_text_and_truth(m):
    assert (str(m.V(3)), bool(m.V(0)), bool(m.V(2)), bool(m.Old(True)), bool(m.Old(False))) == (
        "V3",
        False,
        True,
        True,
        False,
    )


def test_assign_and_copy(m):
    first = m.Plain(1)
    second = copy.copy(first)
    assert first.assign(m.Plain(2)) is first
    assert (first.n, second.n, copy.deepcopy(first).n, copy.copy(m.W(3)).x) == (2, 1, 2, 3)
    assert type(copy.copy(m.W(3))) is m.W


def test_sequences(m):
    numbers = m.Numbers()
    numbers[0] = 9
    assert (list(numbers), len(numbers), numbers[-1], 2 in numbers) == ([9, 2, 3], 3, 3, True)
    pytest.raises(IndexError, numbers.__getitem__, 3)
    pytest.raises(IndexError, numbers.__setitem__, 3, 0)
    iterator = iter(m.Numbers())
    assert (list(iterator), list(iterator)) == ([1, 2, 3], [])


def test_iteration_gives_live_elements(m):
    plains = m.Plains()
    for each in plains:
        each.n *= 10
    plains[1] = m.Plain(7)
    assert [each.n for each in plains] == [10, 7]


def test_a_reference_into_the_iterator_is_copied(m):
    assert [each.text for each in list(m.Stash())] == ["0", "1", "2"]


def test_assignment_through_a_proxy(m):
    node = m.Node()
    node["a"], node["b"] = 5, "five"
    assert (node.get("a"), node.get("b")) == ("5", "five")
    pytest.raises(TypeError, iter, node)


def test_arrow_forwards_attributes(m):
    smart = m.Smart()
    smart.n += 1
    assert (smart.n, smart.plain.n, smart.own()) == (6, 6, 1)
    assert not hasattr(smart, "other")


def test_printing_through_a_pointer():
    m = bind("""
        #include <ostream>
        struct Big { int digits; };
        inline std::ostream& operator<<(std::ostream& out, const Big* big) { return out << big->digits; }
    """)
    assert str(m.Big(12)) == "12"


def test_standard_iterators_give_way_to_iteration():
    m = bind("""
        #include <list>
        struct Bag { std::list<int> items{1, 2}; auto begin() { return items.begin(); } auto end() { return items.end(); } };
    """)
    assert list(m.Bag()) == [1, 2]
    with pytest.raises(AttributeError, match="iterate over the object instead"):
        m.Bag().begin()
