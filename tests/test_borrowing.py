"""Owned and borrowed results, and the handles that point without owning."""

import sys
import weakref

import numpy as np
import pytest
from support import COUNTED, bind, growth

import ferrule


@pytest.fixture(scope="module")
def module():
    return bind(
        COUNTED
        + """
        struct Part { Counted counted; int value = 5; };
        struct Whole { Part part; Part& get() { return part; } Part* find(bool there) { return there ? &part : nullptr; } };
        inline Whole make() { return {}; }
        inline Part the_part;
        inline Part* global() { return &the_part; }
        inline Part& pick(Whole& a, Whole* b, bool first) { return first ? a.part : b->part; }
        struct Name { Counted counted; std::string text; Name(const char* t) : text(t) {} };
        inline const Name& same(const Name& name) { return name; }
        struct Cursor { const Part* at; int step; Cursor next() const { return {at, step + 1}; } const Part& get() const { return *at; } };
        inline Cursor cursor(const Whole& whole) { return {&whole.part, 0}; }
        struct Inside { int data[2] = {3, 4}; const char* name = nullptr; struct It { int* at; int get() { return *at; } }; It begin() { return {data}; } };
        struct Attrs {
            std::string_view message_ = "";
            const std::string* label_ = nullptr;
            long first_n_ = -1;
            Attrs Message(std::string_view x) { Attrs copy = *this; copy.message_ = x; return copy; }
            Attrs Label(const std::string& x) const { Attrs copy = *this; copy.label_ = &x; return copy; }
            Attrs FirstN(long x) { Attrs copy = *this; copy.first_n_ = x; return copy; }
            std::string label() const { return *label_; }
        };
        struct Vec { double x; Vec plus(const Vec& other) const { return {x + other.x}; } };
        struct Text { std::string text; Text plus(const Text&) const { return *this; } };
        struct Sink { double last; void feed(const double* values, int count) { last = values[0]; }
                      void fill(double* out, std::size_t n) { *out = 1; } void say(const char*) {} };
        struct Guard { Whole* whole; ~Guard() { whole->part.value = 0; } };
        inline Guard guard(Whole& whole [[clang::lifetimebound]], Whole& other) { return {&whole}; }
        struct Lookup { Whole whole; Part& find(Whole& key) [[clang::lifetimebound]] { return whole.part; } };
        struct Link { int n; Link* following; Link* next() { return following; } };
        class Ring { Counted counted; Link links[2] = {{0, links + 1}, {1, links}}; public: Link* first() { return links; } };
    """
    )


def test_constructed_and_returned_values_are_owned(m):
    first, second = m.Whole(), m.make()
    assert m.Counted.alive == 2
    del first, second
    assert m.Counted.alive == 0


def test_a_returned_pointer_is_never_deleted(m):
    m.global_().value = 6
    assert (m.global_().value, m.Whole().find(False)) == (6, None)


def test_a_borrowed_result_keeps_self_alive(m):
    parts = [m.Whole().get(), m.Whole().find(True), m.make().part]
    assert m.Counted.alive == 3
    assert [each.value for each in parts] == [5, 5, 5]


def test_a_borrowed_result_keeps_its_arguments_alive(m):
    part = m.pick(m.Whole(), m.Whole(), False)
    assert (m.Counted.alive, part.value) == (2, 5)


def test_a_borrowed_result_keeps_an_implicit_temporary_alive(m):
    name = m.same("x" * 50)
    assert (m.Counted.alive, name.text) == (1, "x" * 50)


def test_walking_a_list_builds_no_chain(m):
    link = m.Ring().first()
    first = weakref.ref(link)
    before = sys.getallocatedblocks()
    for _ in range(100_001):
        link = link.next()
    assert sys.getallocatedblocks() - before < 100
    assert (link.n, m.Counted.alive, first()) == (1, 1, None)


def test_every_object_is_a_pointer(m):
    assert isinstance(m.Whole().get(), ferrule.Pointer)


def test_a_handle_keeps_its_owner_and_stepping_builds_no_chain(m):
    cursor = m.cursor(m.Whole())
    first = weakref.ref(cursor)
    cursor = cursor.next().next()
    part = cursor.get()
    assert (first(), cursor.step, m.Counted.alive) == (None, 2, 1)
    del cursor
    assert (part.value, m.Counted.alive) == (5, 1)


def test_a_handle_that_points_into_another_keeps_it(m):
    iterator = m.Inside().begin()
    others = [m.Inside([9, 9]) for _ in range(10)]
    assert (iterator.get(), others[0].data[0]) == (3, 9)


def test_a_builder_keeps_its_text_through_a_chain_of_temporaries(m):
    attrs = m.Attrs().Message("".join(["seed", ": "]) * 20).Label("é" * 40).FirstN(2).FirstN(3)
    noise = ["?" * 120 + str(i) for i in range(1000)]
    assert (attrs.message_, attrs.label(), attrs.first_n_, len(noise)) == ("seed: " * 20, "é" * 40, 3, 1000)


def test_a_long_builder_chain_is_dropped_without_recursion(m):
    attrs = m.Attrs()
    for i in range(200_000):
        attrs = attrs.Message(str(i))
    assert attrs.message_ == "199999"


def test_lifetimebound_adds_and_narrows(m):
    whole = m.Whole()
    guard = m.guard(whole, m.Whole())
    whole.close()
    assert m.Counted.alive == 1  # the guard's destructor still needs it
    del guard
    assert m.Counted.alive == 0
    part = m.Lookup().find(m.Whole())
    assert (m.Counted.alive, part.value) == (1, 5)


@pytest.mark.slow
def test_a_million_rounds_keep_memory_flat(m):
    state = {"x": m.Vec(0), "text": m.Text("t"), "cursor": m.cursor(m.Whole())}
    sink = m.Sink()

    def step(i):
        state["x"] = state["x"].plus(m.Vec(1))
        state["text"] = state["text"].plus(m.Text())
        state["cursor"] = state["cursor"].next()
        sink.feed(np.ones(4), 4)
        sink.fill(np.empty(4), 4)
        sink.say(str(i))

    assert growth(step, 1_000_000) < 1 << 20
    assert state["x"].x == state["cursor"].step >= 1_000_000
