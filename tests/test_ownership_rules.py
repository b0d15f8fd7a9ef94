import gc

import pytest
from support import COUNTED, bind

import ferrule

CODE = (
    COUNTED
    + """
    #include <cstdlib>
    #include <cstring>
    #include <memory>
    #include <vector>
    struct Base { int base = 1; virtual ~Base() = default; };
    struct Thing { virtual ~Thing() = default; Counted counted; int value = 5; Thing* partner = nullptr; };
    struct Fancy : Base, Thing {};
    struct Small { int n; };
    struct Db;
    inline int open_count = 0;
    inline Thing* make(bool there = true) { return there ? new Fancy : nullptr; }
    inline Db* db_open() { ++open_count; return (Db*)new int; }
    inline void db_close(Db* db) { --open_count; delete (int*)db; }
    inline char* duplicate(const char* text) { ++open_count; return strdup(text); }
    inline void release_text(void* text) { --open_count; std::free(text); }
    inline int* numbers(int n) { return new int[n](); }
    inline const char* raw() { return "\\xff"; }
    inline std::string raw_string() { return {"a\\0b", 3}; }
    inline Thing* stray() { return new Thing; }
    inline void destroy(Thing* thing) { delete thing; }
    inline int sink(Small* small) { int n = small->n; delete small; return n; }
    inline void both(Thing* a, Thing* b) { delete a; delete b; }
    inline void pair_up(Thing* thing, Thing* partner) { thing->partner = partner; }
    struct Box {
        Small small{1};
        Thing part;
        std::vector<std::unique_ptr<Thing>> things;
        const Thing* watched = nullptr;
        Thing* adopt(Thing* thing) { things.emplace_back(thing); return thing; }
        Thing* first() { return things.empty() ? nullptr : things[0].get(); }
        Thing* snapshot() { return first(); }
        const Small& live() const { return small; }
        void remove(Thing*) { things.clear(); }
        void visit(Thing*) {}
        void watch(const Thing& thing) { watched = &thing; }
        Thing& other(Box& box) { return box.part; }
    };
    struct Session { Box* box; ~Session() { box->small.n = 0; } };
    inline Session session(Box& box) { return {&box}; }
"""
)
RULES = {
    "make": {"returns": "owned"},
    "db_open": {"returns": "owned", "deleter": "db_close"},
    "duplicate": {"deleter": "release_text"},
    "numbers": {"returns": "owned"},
    "raw*": {"returns": "bytes"},
    "destroy": {"frees": "thing"},
    "sink": {"takes": 0},
    "both": {"takes": True},
    "pair_up": {"keeps": ["partner"]},
    "Box::adopt": {"takes": ["thing"]},
    "Box::snapshot": {"returns": "copy"},
    "Box::live": {"returns": "borrowed"},
    "Box::remove": {"frees": True},
    "Box::visit": {"keeps": False},
    "Box::watch": {"keeps": "thing"},
    "Box::other": {"borrows": "box"},
    "session": {"borrows": ["box"]},
}


@pytest.fixture(scope="module")
def module():
    return bind(CODE, rules=RULES)


def test_returns_owned(m):
    thing = m.make()
    assert (type(thing), thing.reference_count, m.Counted.alive, m.make(False)) == (m.Fancy, 1, 1, None)
    del thing
    assert m.Counted.alive == 0
    assert m.numbers(3)[2] == 0


def test_a_deleter_runs_once_even_if_it_is_also_called(m):
    with m.db_open():
        assert m.open_count == 1
    db = m.db_open()
    m.db_close(db)
    pytest.raises(ReferenceError, m.db_close, db)
    del db
    assert (m.duplicate("text"), m.open_count) == ("text", 0)


def test_returns_bytes_copy_and_borrowed(m):
    assert (m.raw(), m.raw_string()) == (b"\xff", b"a\0b")
    box = m.Box()
    assert box.snapshot() is None
    box.adopt(m.Thing())
    twin, live = box.snapshot(), box.live()
    box.first().value = box.small.n = 9
    assert (twin.value, twin.reference_count, live.n) == (5, 1, 9)


def test_takes(m):
    box, thing = m.Box(), m.Thing()
    view = thing.counted
    m.pair_up(thing, m.Thing())
    adopted = box.adopt(thing)
    for use in (lambda: thing.value, lambda: view.assign(view), lambda: box.adopt(thing)):
        pytest.raises(ReferenceError, use)
    thing = view = None
    gc.collect()
    assert (adopted.partner.value, m.Counted.alive) == (5, 3)
    assert m.sink(m.Small(8)) == 8


def test_what_cant_be_taken_is_refused_and_stays_usable(m):
    box, thing = m.Box(), m.Thing()
    pytest.raises(ValueError, box.adopt, box.part)
    pytest.raises(ValueError, m.both, thing, thing)
    pytest.raises(ValueError, box.adopt, ferrule.array(m.Thing, 1))
    db = m.db_open()
    pytest.raises(ValueError, m.db_close, db.get_pointer())
    small = m.Small(1)
    with small.as_byte_buffer():
        pytest.raises(BufferError, m.sink, small)
    assert (box.part.value, thing.value, small.n) == (5, 5, 1)


def test_frees_reaches_every_view_of_that_memory(m):
    box = m.Box()
    box.adopt(m.Thing())
    first, again, inside = box.first(), box.first(), box.first().counted
    box.remove(first)
    for use in (lambda: first.value, lambda: again.value, lambda: inside.assign(inside)):
        pytest.raises(ReferenceError, use)
    assert (box.adopt(m.Thing()).value, box.part.value) == (5, 5)
    for thing in (m.stray(), m.Thing()):
        m.destroy(thing)
        pytest.raises(ReferenceError, m.destroy, thing)


def test_keeps(m):
    box = m.Box()
    box.visit(m.Thing())
    assert m.Counted.alive == 1
    box.watch(m.Thing())
    assert (m.Counted.alive, box.watched.value) == (2, 5)


def test_borrows(m):
    part = m.Box().other(m.Box())
    assert (m.Counted.alive, part.value) == (1, 5)
    session = m.session(m.Box())
    assert (m.Counted.alive, session.box.small.n) == (2, 1)


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ({"destroy": {"frees": "thin"}}, "names no parameter.*Choose from: thing"),
        ({"destroy": {"takes": 1}}, "names no parameter"),
        ({"destroy": {"keeps": 1.5}}, "must be True, False"),
        ({"Small": {"takes": True}}, "matches no function"),
        ({"make": {"returns": "own"}}, "Did you mean 'owned'"),
        ({"sink": {"returns": "owned"}}, "nothing that returns a pointer"),
        ({"db_open": {"returns": "owned"}}, "incomplete type.*deleter"),
        ({"db_open": {"deleter": "db_clos"}}, "Did you mean 'db_close'"),
        ({"db_open": {"deleter": "x(); evil"}}, "isn't a function"),
    ],
)
def test_a_wrong_rule_is_an_error(rules, message):
    with pytest.raises(ferrule.BuildError, match=message):
        bind(CODE, rules=rules)
