"""Arguments that C++ may have stored, and the order in which things are destroyed."""

import copy
import gc
import sys
import weakref

import numpy as np
import pytest
from support import COUNTED, bind

import ferrule


@pytest.fixture(scope="module")
def module():
    return bind(
        COUNTED
        + """
        #include <vector>
        inline std::string events;
        struct Item { Counted counted; int value; Item(int v) : value(v) {} ~Item() { events += "i"; value = -1; } };
        struct Reader { const Item& item; Reader(const Item& i) : item(i) {} int get() const { return item.value; }
                        ~Reader() { events += item.value < 0 ? "!" : "r"; } };
        struct Named { const std::string& name; const char* tag; Named(const std::string& n, const char* t) : name(n), tag(t) {} };
        struct Sum { int total; Sum(const Item& a) : total(a.value) {} };
        struct List {
            Item own{0};
            std::vector<Item*> items;
            double* variable = nullptr;
            const char* title = "";
            void add(Item* item) { items.push_back(item); }
            void look(const Item&) {}
            void peek(Item*) const {}
            void define(const char* name, double* v) { variable = v; }
            void set_title(const char* t) { title = t; }
            int total() const { int n = 0; for (auto* i : items) n += i->value; return n; }
            Item* at(int i) { return items[i]; }
            ~List() { events += total() < 0 ? "!" : "l"; }
        };
        struct Outer { List list; };
        inline void inspect(Item*) {}
        inline List* global_list() { static List* list = new List; return list; }
        struct Node { Counted counted; Node* next = nullptr; Item* item = nullptr; std::string_view label; void link(Node* n) { next = n; } };
        struct Pair { Item* first; Item* rest[2]; };
        struct Holder { Pair pair; };
    """
    )


@pytest.fixture(autouse=True)
def empty_log(module):
    gc.collect()
    module.events = ""


def test_a_constructor_keeps_references_and_their_temporaries(m):
    reader, converted = m.Reader(m.Item(4)), m.Reader(5)
    named = m.Named("n" * 40, "".join(["t"] * 40))
    noise = ["?" * 39 + str(i) for i in range(100)]
    assert (reader.get(), converted.get(), named.name, named.tag, len(noise)) == (4, 5, "n" * 40, "t" * 40, 100)
    del reader
    assert m.events == "ri"


def test_a_class_with_no_room_for_a_pointer_keeps_nothing(m):
    total = m.Sum(m.Item(3))
    assert (total.total, m.Counted.alive) == (3, 0)


def test_a_copy_keeps_what_the_original_keeps_but_not_the_original(m):
    original = m.Reader(m.Item(4))
    twin, gone = copy.copy(original), weakref.ref(original)
    del original
    assert (gone(), twin.get()) == (None, 4)


def test_a_method_keeps_each_pointer_once(m):
    items, item = m.List(), m.Item(2)
    items.add(item)
    count = sys.getrefcount(item)
    items.add(item)
    items.add(m.Item(3))
    assert (sys.getrefcount(item), items.total()) == (count, 7)


def test_references_const_methods_and_free_functions_keep_nothing(m):
    items = m.List()
    items.look(m.Item(1))
    items.peek(m.Item(1))
    m.inspect(m.Item(1))
    assert m.Counted.alive == 1


def test_variables_are_kept_and_so_is_the_latest_text(m):
    items, variable = m.List(), np.array([2.5])
    gone = weakref.ref(variable)
    items.define("x", variable)
    items.define("y", np.zeros(1))
    first, second = "".join(["a"] * 50), "".join(["b"] * 50)
    count = sys.getrefcount(first)
    items.set_title(first)
    items.set_title(second)
    del variable, second
    assert (gone()[0], items.title, sys.getrefcount(first)) == (2.5, "b" * 50, count)
    del items
    assert gone() is None


def test_the_root_owner_keeps_and_not_its_own_views(m):
    outer = m.Outer()
    outer.list.add(m.Item(6))
    outer.list.add(outer.list.own)
    assert outer.list.total() == 6
    gc.disable()
    del outer
    alive = m.Counted.alive
    gc.enable()
    assert alive == 0


def test_a_field_keeps_what_was_last_assigned(m):
    node = m.Node()
    node.item = m.Item(1)
    first = node.item
    node.item = m.Item(2)
    node.label = "".join(["x"] * 50)
    assert (first.value, node.item.value, node.label, m.Counted.alive) == (1, 2, "x" * 50, 3)
    del first
    node.item = None
    assert m.Counted.alive == 1


def test_assigning_a_struct_carries_what_it_keeps(m):
    holder = m.Holder()
    holder.pair = m.Pair(m.Item(1), [m.Item(2), None])
    assert (holder.pair.first.value, holder.pair.rest[0].value, holder.pair.rest[1]) == (1, 2, None)


def test_closing_a_kept_object_waits_for_its_last_keeper(m):
    first, second, item = m.List(), m.List(), m.Item(7)
    first.add(item)
    second.add(item)
    item.close()
    pytest.raises(ReferenceError, getattr, item, "value")
    first.close()
    assert (second.total(), second.at(0).value, m.Counted.alive) == (7, 7, 2)
    second.close()
    assert m.Counted.alive == 0
    assert "!" not in m.events


def test_a_keeper_goes_first_even_when_the_collector_finds_both(m):
    class Mine(m.List):
        pass

    inner = m.Node()
    inner.item = m.Item(1)
    items = Mine()
    items.add(inner.item)
    items.cycle = [items, inner]
    del inner, items
    gc.collect()
    assert (m.events, m.Counted.alive) == ("lii", 0)


def test_cycles_are_collected(m):
    a, b = m.Node(), m.Node()
    a.link(b)
    b.link(a)
    b.item = m.Item(1)
    del a, b
    gc.collect()
    assert m.Counted.alive == 0


@pytest.mark.parametrize("ending", ["drop", "close", "cycle"])
def test_a_long_chain_doesnt_overflow_the_stack(m, ending):
    nodes = [m.Node() for _ in range(200_000)]
    for i in range(1, len(nodes)):
        nodes[i].next = nodes[i - 1]
    if ending == "cycle":
        nodes[0].next = nodes[-1]
    if ending == "close":
        for node in nodes:
            node.close()
        del node
    del nodes
    gc.collect()
    assert m.Counted.alive == 0


def test_walking_a_list_that_python_built_holds_one_node(m):
    head = m.Node()
    head.next = m.Node()
    head.next.next = m.Node()
    last = head.next.next
    del head
    assert (m.Counted.alive, last.next) == (1, None)


def test_what_an_unowned_object_stores_lives_on(module):
    module.global_list().add(module.Item(9))
    gc.collect()
    assert module.global_list().total() == 9


def test_the_report_lists_what_is_kept(m):
    kept = {(each.name, each.parameter): each.how for each in ferrule.report(m).kept}
    assert (kept["List::add", "item"], kept["List::set_title", "t"]) == ("every one passed", "the latest one")
    assert ("List::look", "arg0") not in kept


@pytest.fixture(scope="module")
def tricky():
    return bind(
        COUNTED
        + """
        struct Node { Counted counted; int id; Node* next = nullptr; Node(int i) : id(i) {} ~Node() { id = -1; } };
        class List { Node *head = nullptr, *tail = nullptr; public:
            void push(Node* n) { (tail ? tail->next : head) = n; tail = n; } Node* front() { return head; } };
        struct Slot { Node* p = nullptr; };
        struct Outer { long pad = 0; Slot slot; Node* get() { return slot.p; } ~Outer() {} };
        inline Node* current = nullptr;
        struct Limit { const int& n; Limit(const int& n) : n(n) {} };
        struct Attrs { std::string_view a; Attrs A(std::string_view s) const { return {s}; } };
        struct Op { Attrs attrs; void set(const Attrs& a) { attrs = a; } ~Op() {} };
        struct Buffer { Counted counted; double store[4]; double* cursor; };
        struct Small { double x; };
        struct Quantity { double x; const char* unit = "m"; Quantity plus(const Small& s) const { return {x + s.x}; } };
    """
    )


def test_a_view_of_an_intrusive_list_keeps_the_list(tricky):
    items = tricky.List()
    items.push(tricky.Node(1))
    front = items.front()
    items.push(tricky.Node(2))
    del items
    assert front.next.id == 2


def test_what_is_stored_through_a_view_stays_with_the_real_owner(tricky):
    items, node = tricky.List(), tricky.Node(1)
    items.push(node)
    items.front().next = tricky.Node(2)
    del items
    assert node.next.id == 2


def test_replacing_a_pointer_never_leaves_a_view_dangling(tricky):
    outer = tricky.Outer()
    outer.slot.p, tricky.current = tricky.Node(2), tricky.Node(3)
    view, twin, seen = outer.get(), copy.copy(outer.slot), tricky.current
    outer.slot.p = tricky.current = None
    assert (view.id, twin.p.id) == (2, 2)
    pytest.raises(ReferenceError, getattr, seen, "id")


def test_numbers_and_builders_are_kept_too(tricky):
    limit, op = tricky.Limit(123456), tricky.Op()
    op.set(tricky.Attrs().A("".join(["x"] * 50)))
    noise = [tricky.Limit(i) for i in range(50)] + ["?" * 49 + str(i) for i in range(10)]
    assert (limit.n, op.attrs.a, len(noise)) == (123456, "x" * 50, 60)


def test_nothing_is_kept_that_cant_be_needed(tricky):
    gc.collect()
    alive, count = tricky.Counted.alive, ferrule.Pointer.total_count()
    buffer, quantity = tricky.Buffer(), tricky.Quantity()
    buffer.cursor = np.asarray(buffer.store)
    for _ in range(100):
        quantity = quantity.plus(tricky.Small(1))
    del buffer
    assert (tricky.Counted.alive, ferrule.Pointer.total_count(), quantity.x) == (alive, count + 1, 100)
