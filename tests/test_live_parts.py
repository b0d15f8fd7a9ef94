"""References into containers and vocabulary types, while Python changes them."""

import copy

import pytest
from support import COUNTED, bind

import ferrule


@pytest.fixture(scope="module")
def module():
    return bind(
        COUNTED
        + """
        #include <array>
        #include <deque>
        #include <functional>
        #include <list>
        #include <map>
        #include <optional>
        #include <stdexcept>
        #include <variant>
        #include <vector>
        struct Item : Counted { Item(int n = 0) : n(n) {} int n; std::string name = std::string(40, 'x'); };
        struct Store {
            std::vector<Item> vector{1, 2, 3};
            std::deque<Item> deque{1, 2, 3};
            std::list<Item> list{1, 2, 3};
            std::map<int, Item> map{{0, 1}, {1, 2}, {2, 3}};
            Item& last_of_vector() { return vector.back(); }
            Item& last_of_deque() { return deque.back(); }
            Item& last_of_list() { return list.back(); }
            Item& first_of_vector() { return vector.front(); }
            Item& first_of_deque() { return deque.front(); }
            Item& last_of_map() { return map[2]; }
        };
        struct Parts {
            std::optional<Item> maybe;
            std::variant<int, Item, std::vector<int>> either;
            std::pair<int, Item> pair;
            std::tuple<std::optional<Item>, std::vector<int>> nested{Item(5), {}};
            std::vector<std::pair<int, Item>> rows{{1, 10}, {2, 20}};
            std::optional<Item>& get() { return maybe; }
            void reset() { maybe.reset(), either = 5; }
            Item& inside() { return *maybe; }
            Item& chosen() { return std::get<1>(either); }
            std::vector<std::optional<Item>> gaps{Item(1), std::nullopt};
        };
        inline const Parts& frozen() { static Parts* it = [] { auto* p = new Parts; Counted::alive -= 5; return p; }(); return *it; }
        struct Outer { int first; Parts parts; };
        struct Nested {
            std::vector<std::vector<Item>> rows{{1}, {2}};
            std::map<int, std::pair<int, std::vector<Item>>> table{{0, {0, {3}}}};
            Item& in_rows() { return rows[0][0]; }
            Item& in_table() { return table[0].second[0]; }
        };
        inline int with_call(const Item& item, std::function<void()> f) { f(); return item.n; }
        inline int with_list(const Item& item, std::vector<int>) { return item.n; }
        struct Row { std::array<int, 2> cells; };
        struct Table { Row row; };
        inline void fail(std::vector<int>& list, int& count) { list.push_back(count = 1); throw std::runtime_error("late"); }
        inline void words(std::function<void(const char* text, int length)> f) { f("ab cd", 2); }
        struct Keyed {
            std::vector<int> values{7};
            int operator[](const std::string&) const { return 7; }
            auto begin() const { return values.begin(); }
            auto end() const { return values.end(); }
        };
        struct Lookup : Keyed { bool contains(const std::string& key) const { return key == "a"; } };
        template <class T> const char* which(T) { return "template"; }
        inline const char* which(double) { return "double"; }
        """
    )


@pytest.mark.parametrize("kind", ["vector", "deque", "list", "map"])
@pytest.mark.parametrize("change", ["erase", "clear", "assign", "set"])
def test_a_reference_raises_once_python_has_removed_its_element(m, kind, change):
    store = m.Store()
    last, container = getattr(store, f"last_of_{kind}")(), getattr(store, kind)
    assert last.n == 3
    {
        "erase": lambda: container.pop(2),
        "clear": container.clear,
        "assign": lambda: container.assign(type(container.copy())()),
        "set": lambda: setattr(store, kind, type(container.copy())()),
    }[change]()
    pytest.raises(ReferenceError, getattr, last, "name")


def test_a_reference_raises_once_python_has_made_its_vector_move(m):
    store = m.Store()
    moved, stable = store.last_of_vector(), store.last_of_list()
    store.vector.extend([m.Item()] * 100)
    store.list.extend([m.Item()] * 100)
    del store.list[0]
    pytest.raises(ReferenceError, getattr, moved, "n")
    assert (stable.n, store.last_of_vector().n) == (3, 0)


def test_assigning_an_array_leaves_the_views_around_it_alone(m):
    row = m.Table().row
    row.cells = [1, 2]
    assert row.cells == [1, 2]


def test_objects_and_containers_inside_vocabulary_types_are_live(m):
    parts = m.Parts()
    assert (parts.maybe, parts.either, parts.pair[0]) == (None, 0, 0)
    parts.maybe, parts.either = m.Item(1), [1]
    parts.maybe.n += 1
    parts.get().n += 1
    parts.either.append(2)
    parts.pair[1].n = 4
    parts.nested[0].n += 1
    parts.nested[1].append(7)
    assert (parts.maybe.n, parts.either, parts.pair[1].n, parts.nested[0].n, parts.nested[1]) == (3, [1, 2], 4, 6, [7])
    pytest.raises(AttributeError, setattr, m.frozen().pair[1], "n", 1)


def test_a_part_raises_once_the_whole_holds_something_else(m):
    parts = m.Parts(maybe=m.Item(1), either=m.Item(2))
    maybe, either, kept = parts.maybe, parts.either, copy.copy(parts.maybe)
    parts.reset()
    for part in (maybe, either):
        pytest.raises(ReferenceError, getattr, part, "name")
    assert kept.n == 1


def test_a_part_keeps_its_owner_and_follows_its_element(m):
    item = m.Parts().pair[1]
    parts = m.Parts()
    rows, first = parts.rows, parts.rows[0][1]
    rows.extend([(0, m.Item())] * 100)
    first.n += 1
    assert (item.n, rows[0][1].n, rows.pop(1)[1].n) == (0, 11, 20)
    rows[0], rows[1] = rows[1], rows[0]
    assert [(n, item.n) for n, item in rows[:2]] == [(0, 0), (1, 11)]
    parts.close()
    pytest.raises(ReferenceError, len, rows)


def test_outputs_are_updated_when_cpp_throws(m):
    values, count = [], ferrule.Ref(0)
    pytest.raises(RuntimeError, m.fail, values, count)
    assert (values, count.value) == ([1], 1)


def test_text_with_a_named_length_is_counted_in_a_std_function(m):
    heard = []
    m.words(lambda text, _: heard.append(text))
    assert heard == ["ab"]


def test_in_asks_about_keys_or_refuses(m):
    assert ("a" in m.Lookup(), "b" in m.Lookup()) == (True, False)
    pytest.raises(TypeError, lambda: "a" in m.Keyed())


def test_a_template_beats_a_conversion(m):
    assert (m.which(1), m.which(1.0)) == ("template", "double")


def test_a_swap_with_an_empty_optional_loses_nothing(m):
    a, b = m.Parts(maybe=m.Item(1), either=m.Item(3)), m.Parts()
    a.maybe, b.maybe = b.maybe, a.maybe
    a.either, b.either = b.either, a.either
    a.gaps[0], a.gaps[1] = a.gaps[1], a.gaps[0]
    assert (a.maybe, b.maybe.n, a.either, b.either.n, a.gaps[0], a.gaps[1].n) == (None, 1, 0, 3, None, 1)


def test_a_swap_of_pairs_loses_nothing(m):
    a, b = m.Parts(pair=(1, m.Item(10))), m.Parts(pair=(2, m.Item(20)))
    a.pair, b.pair = b.pair, a.pair
    assert (a.pair[1].n, b.pair[1].n) == (20, 10)


def test_a_part_stays_live_after_a_failed_assignment_or_one_to_itself(m):
    parts = m.Parts(either=[1])
    part = parts.either
    pytest.raises(TypeError, setattr, parts, "either", "text")
    parts.either += [2]
    part.append(3)
    assert parts.either == [1, 2, 3]


def test_a_reference_raises_once_python_has_replaced_the_whole(m):
    parts = m.Outer(parts=m.Parts(maybe=m.Item(1), either=m.Item(2))).parts
    references = parts.inside(), parts.chosen()
    parts.maybe, parts.either = None, 5
    for each in references:
        pytest.raises(ReferenceError, getattr, each, "name")
    assert parts.either == 5


@pytest.mark.parametrize("kind", ["rows", "table"])
@pytest.mark.parametrize("change", ["erase", "set", "assign"])
def test_a_reference_raises_once_python_has_removed_a_container_around_it(m, kind, change):
    nested = m.Nested()
    item, container = getattr(nested, f"in_{kind}")(), getattr(nested, kind)
    {
        "erase": lambda: container.__delitem__(0),
        "set": lambda: container.__setitem__(0, [] if kind == "rows" else (0, [])),
        "assign": lambda: setattr(nested, kind, type(container.copy())()),
    }[change]()
    pytest.raises(ReferenceError, getattr, item, "name")


def test_erasing_ends_just_the_references_that_cpp_would_invalidate(m):
    store = m.Store()
    before, after, end = store.first_of_vector(), store.last_of_vector(), store.last_of_deque()
    del store.vector[1], store.deque[0]
    assert (before.n, end.n) == (1, 3)
    pytest.raises(ReferenceError, getattr, after, "n")
    store.deque.insert(1, m.Item())
    pytest.raises(ReferenceError, getattr, end, "n")


def test_a_callback_cannot_remove_an_element_that_its_caller_is_using(m):
    store = m.Store()
    with pytest.raises(RuntimeError, match="still using"):
        m.with_call(store.vector[1], store.vector.clear)
    assert m.with_call(store.vector[1], store.list.clear) == 2


def test_an_element_that_a_later_argument_moves_is_refused(m):
    store = m.Store()

    class Grower:
        def __index__(self):
            store.vector.extend([m.Item()] * 100)
            return 1

    pytest.raises(ReferenceError, m.with_list, store.vector[0], [Grower()])


def test_indexing_gives_the_same_once_it_has_become_quick(m):
    store = m.Store()
    for _ in range(100):
        assert [store.vector[i].n for i in (0, -1, True)] + [store.map[1].n] == [1, 3, 2, 2]
        pytest.raises(IndexError, store.vector.__getitem__, 3)
        pytest.raises(IndexError, lambda: store.vector[-4])
        pytest.raises(KeyError, lambda: store.map[3])
