"""Reference counts, deallocators, scopes, totals and limits."""

import asyncio
import ctypes
import gc
import sys
import threading
import weakref

import pytest
from support import COUNTED, bind

import ferrule
from ferrule import IntPointer, Pointer, PointerScope


@pytest.fixture(scope="module")
def module():
    return bind(
        COUNTED
        + """
        inline std::string events;
        struct Plain { int n; };
        struct Adoptable { int n; };
        struct Thing { Counted counted; Plain plain{3}; char name; Thing(char c = '.') : name(c) {} ~Thing() { events += name; }
                       Thing& self() { return *this; } int add(const Thing& other, int n) { return other.plain.n + n; } };
        struct Parent { Adoptable* child = nullptr; void adopt(Adoptable* a) { child = a; } ~Parent() { delete child; } };
        inline Thing* make() { return new Thing; }
        inline void destroy(Thing* thing) { delete thing; }
        inline int consume(Plain* plain) { int n = plain->n; delete plain; return n; }
        inline void destroy_void(void* thing) { delete (Thing*)thing; }
        #define DESTROY ((void (*)(void*))destroy_void)
        constexpr Plain ORIGIN{4};
        #define UNIT Plain{1}
    """
    )


def test_counts(m):
    thing = m.Thing()
    assert thing.retain_reference() is thing
    assert (thing.reference_count, thing.release_reference(), thing.reference_count) == (2, False, 1)
    with thing.retain_reference():
        pass
    assert (m.Counted.alive, thing.release_reference(), m.Counted.alive, thing.reference_count) == (1, True, 0, 0)
    thing.close()
    m.Thing().retain_reference().retain_reference()
    other = m.Thing().retain_reference()
    other.deallocate()
    other.deallocate()
    assert m.Counted.alive == 0


def test_a_closed_object_and_its_views_raise(m):
    thing, other = m.Thing(), m.Thing()
    plain, ints = thing.plain, ferrule.cast(thing.plain, IntPointer)
    thing.close()
    uses = (
        thing.self,
        lambda: plain.n,
        lambda: ints[0],
        lambda: other.add(thing, 1),
        ints.as_buffer,
        thing.get_pointer,
    )
    for use in (
        *uses,
        thing.retain_reference,
        thing.__enter__,
        lambda: m.destroy(thing),
        lambda: setattr(plain, "n", 1),
    ):
        pytest.raises(ReferenceError, use)


def test_closing_a_view_never_frees_its_owner(m):
    thing = m.Thing()
    for view in (thing.self(), thing.plain, thing.get_pointer()):
        view.close()
        assert (view.is_null(), view.reference_count, view.deallocator) == (True, 0, None)
    assert thing.plain.n == 3


def test_an_argument_that_closes_another(m):
    first, second = m.Thing(), m.Thing()

    class Closes:
        def __index__(self):
            second.close()
            return 1

    pytest.raises(ReferenceError, first.add, second, Closes())


def test_giving_up_ownership(m):
    thing, plain, parent, child = m.Thing(), m.Plain(6), m.Parent(), m.Adoptable(7)
    parent.adopt(child)
    for each in (thing, plain, child):
        each.deallocate(False)
    assert (thing.plain.n, plain.n, m.consume(plain), parent.child.n) == (3, 6, 6, 7)
    address = thing.address
    del thing
    assert m.Counted.alive == 1
    m.destroy(ferrule.cast(address, m.Thing))


@pytest.mark.parametrize("ending", ["close", "drop", "cycle", "deallocator"])
def test_a_custom_deallocator_runs_exactly_once(m, ending):
    seen = []

    class Holder:
        def free(self, pointer):
            seen.append(pointer.plain.n)
            m.destroy(pointer)

    holder = Holder()
    deallocator = Pointer.CustomDeallocator(holder.free)
    thing = m.make().with_deallocator(deallocator)
    assert (thing.deallocator, thing.reference_count) == (deallocator, 1)
    if ending == "cycle":
        holder.thing = thing
    elif ending != "drop":
        thing.close() if ending == "close" else deallocator.deallocate()
        assert thing.is_null()
    del thing, holder, deallocator
    gc.collect()
    assert (seen, m.Counted.alive) == ([3], 0)


def test_native_deallocators(m):
    for function in (m.destroy, m.DESTROY, m.DESTROY.address):
        m.make().with_deallocator(Pointer.NativeDeallocator(function))
        m.Thing().with_deallocator(Pointer.NativeDeallocator(function))
        assert m.Counted.alive == 0
    for block in (Pointer.malloc(8), IntPointer(2)):
        block.with_deallocator(Pointer.NativeDeallocator(ctypes.CDLL(None).free)).close()
    Pointer.malloc(8).with_deallocator(Pointer.free).close()


def test_any_deallocator_or_counter_serves(m):
    class Counter:
        n, freed = 1, 0

        def deallocate(self):
            self.freed += 1

        def retain(self):
            self.n += 1

        def release(self):
            self.n -= 1
            return not self.n

        def count(self):
            return self.n

    counter, ints = Counter(), IntPointer(1)
    assert isinstance(counter, Pointer.Deallocator)
    assert isinstance(ints.deallocator, Pointer.ReferenceCounter)
    ints.deallocator = counter
    ints.retain_reference().close()
    assert (ints.reference_count, counter.freed) == (1, 0)
    ints.close()
    ints.close()
    assert (counter.n, counter.freed) == (0, 1)


def test_a_deallocator_that_raises(m, monkeypatch):
    ints = IntPointer(1).with_deallocator(lambda: 1 / 0)
    pytest.raises(ZeroDivisionError, ints.close)
    assert ints.is_null()
    seen = []
    monkeypatch.setattr(sys, "unraisablehook", lambda report: seen.append(report.exc_type))
    IntPointer(1).with_deallocator(lambda: 1 / 0)
    assert seen == [ZeroDivisionError]


def test_a_scope_releases_newest_first(m):
    m.events = ""
    before = m.Thing("x")
    with PointerScope() as scope:
        a, b, kept, detached = m.Thing("a"), m.Thing("b"), m.Thing("k").retain_reference(), m.Thing("d")
        scope.detach(detached)
        scope.attach(before)
        dropped = weakref.ref(m.Thing("t"))
        plain, view = m.Plain(1), kept.plain
        assert (dropped(), m.UNIT.n) == (None, 1)
    assert (m.events, kept.reference_count, view.n, m.UNIT.n) == ("txba", 1, 3, 1)
    assert [each.is_null() for each in (a, b, plain, detached)] == [True, True, True, False]
    m.UNIT.deallocate(False)


def test_scopes_nest_and_filter(m):
    with PointerScope():
        with PointerScope(m.Thing):
            thing, ints = m.Thing(), IntPointer(1)
        assert (thing.is_null(), ints.is_null()) == (True, False)
    assert ints.is_null()


def test_a_scope_releases_the_rest_if_one_is_exported(m):
    with pytest.raises(BufferError), PointerScope():
        thing, ints = m.Thing(), IntPointer(1)
        data = ints.as_buffer()
    assert (thing.is_null(), data[0]) == (True, 0)


def test_a_scope_belongs_to_one_thread_or_task(m):
    made = []

    async def make():
        made.append(m.Thing())

    async def main():
        with PointerScope():
            await asyncio.create_task(make())
            await make()

    with PointerScope():
        thread = threading.Thread(target=lambda: made.append(m.Thing()))
        thread.start()
        thread.join()
    asyncio.run(main())
    assert [each.is_null() for each in made] == [False, False, True]


def test_totals(m):
    size, count = Pointer.total_bytes(), Pointer.total_count()
    owners = [m.Plain(), m.Thing(), ferrule.array(m.Plain, 10), Pointer.malloc(7), IntPointer(3)]
    view = owners[1].plain
    assert (Pointer.total_bytes() - size, Pointer.total_count() - count) == (4 + m.Thing.sizeof() + 40 + 7 + 12, 5)
    owners[2].close()
    assert (Pointer.total_count() - count, view.n) == (4, 3)
    assert 0 < Pointer.physical_bytes() < Pointer.total_physical_bytes() > Pointer.available_physical_bytes() > 0


@pytest.fixture
def limits():
    assert Pointer.max_bytes() is Pointer.max_physical_bytes() is None
    yield ferrule.set_memory_limits
    ferrule.set_memory_limits()


def test_at_a_limit_it_collects_and_then_refuses(m, limits):
    limits(max_bytes=Pointer.total_bytes() + 1000)
    garbage = [Pointer.malloc(1000)]
    garbage.append(garbage)
    del garbage
    block = Pointer.malloc(1000)
    for allocate in (m.Plain, m.Thing, lambda: IntPointer(1), lambda: ferrule.array(m.Thing, 1)):
        with pytest.raises(MemoryError, match=r"can't allocate \d+ bytes: total_bytes is \d+, and max_bytes is \d+"):
            allocate()
    assert (m.Counted.alive, block.capacity) == (0, 1000)


def test_the_physical_limit(m, limits):
    limits(max_bytes="2G", max_physical_bytes="80%")
    assert (Pointer.max_bytes(), Pointer.max_physical_bytes()) == (2 << 30, Pointer.total_physical_bytes() * 4 // 5)
    limits(max_physical_bytes=Pointer.physical_bytes() + (50 << 20))
    assert IntPointer(10).capacity == 10
    with pytest.raises(MemoryError, match="max_physical_bytes"):
        Pointer.malloc(100 << 20)


def test_sizes_as_text():
    assert list(map(Pointer.format_bytes, (102399, 102400, 2**30, 100 * 2**30, 2**60))) == [
        "102399",
        "100K",
        "1024M",
        "100G",
        "1048576T",
    ]
    sizes = ["1k", "2 MB", "1.5GiB", "512b", " 7 ", "1T"]
    assert list(map(Pointer.parse_bytes, sizes)) == [1024, 2 << 20, 3 << 29, 512, 7, 1 << 40]
    assert Pointer.parse_bytes("50%", 1000) == 500
    for text in ("", "k", "-1", "1x", "50%", "1e3", "1 ib", "1k k", None):
        pytest.raises(ValueError, Pointer.parse_bytes, text)
