import gc

import pytest
from support import COUNTED, bind, skipped


@pytest.fixture(scope="module")
def module():
    return bind(
        COUNTED
        + """
        #include <memory>
        #include <vector>
        struct Base { Counted counted; int n = 1; Base* friend_ = nullptr; virtual ~Base() = default; };
        struct Derived : Base {};
        struct Small { int n; };
        struct Whole { Base part; };
        inline void sink_whole(std::unique_ptr<Whole>) {}
        struct Bare { int n; };
        struct Clad : Bare { std::vector<int> more; };
        inline void sink_bare(std::unique_ptr<Bare>) {}
        struct Aware : std::enable_shared_from_this<Aware> { Counted counted; std::shared_ptr<Aware> again() { return shared_from_this(); } };
        struct Closer { void operator()(Base* b) const { delete b; } };
        inline std::unique_ptr<Base> unique(bool there = true) { return there ? std::make_unique<Derived>() : nullptr; }
        inline std::unique_ptr<Base, Closer> custom() { return std::unique_ptr<Base, Closer>(new Base); }
        inline std::shared_ptr<const Base> shared() { return std::make_shared<Derived>(); }
        inline std::vector<std::unique_ptr<Base>> several() { std::vector<std::unique_ptr<Base>> v; v.push_back(unique()); return v; }
        inline int sink(std::unique_ptr<Base> b) { return b ? b->n : 0; }
        inline int sink_small(std::unique_ptr<Small> s) { return s->n; }
        inline int look(const std::unique_ptr<Base>& b) { return b->n; }
        inline int prefers(Base*) { return 1; }
        inline int prefers(std::unique_ptr<Base>) { return 2; }
        struct Holder {
            std::unique_ptr<Base> only;
            std::shared_ptr<Base> common;
            std::weak_ptr<Base> weak;
            std::vector<std::shared_ptr<Base>> all;
            std::vector<std::unique_ptr<Base>> mine;
            long uses() const { return common.use_count(); }
        };
    """
    )


def test_results_are_owned(m):
    made = [m.unique(), m.custom(), m.shared(), *m.several()]
    assert ([type(each) for each in made], m.Counted.alive, m.unique(False)) == (
        [m.Derived, m.Base, m.Derived, m.Derived],
        4,
        None,
    )
    pytest.raises(AttributeError, setattr, made[2], "n", 2)
    assert skipped(m) == {}


def test_a_unique_ptr_takes_the_object(m):
    for each in (m.Derived(), m.unique()):
        assert (m.look(each), m.prefers(each), m.sink(each), m.Counted.alive in (0, 1)) == (1, 1, 1, True)
        pytest.raises(ReferenceError, getattr, each, "n")
    assert (m.sink(None), m.sink_small(m.Small(3))) == (0, 3)


def test_a_unique_ptr_takes_only_what_python_alone_owns(m):
    holder, base = m.Holder(), m.Base()
    holder.only, holder.common = m.Base(), base
    for each in (holder.only, base):
        with pytest.raises(TypeError, match="only owner"):
            m.sink(each)


def test_unique_ptr_fields(m):
    holder = m.Holder()
    holder.only = m.Derived()
    old = holder.only
    holder.mine.append(m.Base())
    assert (old.n, holder.mine[0].n) == (1, 1)
    holder.only = None
    pytest.raises(ReferenceError, getattr, old, "n")


def test_shared_ownership(m):
    holder, base = m.Holder(), m.Base()
    holder.weak = base
    assert holder.weak == base
    holder.common, holder.all = base, [base, m.Derived()]
    assert holder.uses() == 3
    base.close()
    assert (holder.common.n, holder.uses(), m.Counted.alive) == (1, 2, 2)
    holder.common, holder.all = None, []
    gc.collect()
    assert (holder.weak, m.Counted.alive) == (None, 0)


def test_shared_from_this(m):
    aware = m.Aware()
    again = aware.again()
    del aware
    assert (m.Counted.alive, again.again()) == (1, again)


def test_a_list_for_a_container_of_unique_ptrs_gives_up_all_or_none(balanced):
    m = bind(
        COUNTED
        + """
        #include <map>
        #include <memory>
        #include <vector>
        struct Part : Counted { int n = 1; };
        using Parts = std::vector<std::unique_ptr<Part>>;
        struct Machine { Machine(Parts&& given) : parts(std::move(given)) {} Parts parts; };
        inline int count(Parts parts, int plus) { return parts.size() + plus; }
        inline int named(std::map<std::string, std::unique_ptr<Part>> parts) { return parts["a"]->n; }
        """
    )
    a, b = m.Part(), m.Part()
    for error, arguments in ((TypeError, ([a, 1], 0)), (ValueError, ([a, b, a], 0)), (OverflowError, ([a, b], 2**40))):
        pytest.raises(error, m.count, *arguments)
    machine = m.Machine([a, None, b])
    pytest.raises(ReferenceError, getattr, b, "n")
    assert (machine.parts[2].n, m.Counted.alive) == (1, 2)
    old, machine.parts = machine.parts[0], [m.Part()]
    pytest.raises(ReferenceError, getattr, old, "n")
    assert (m.count([m.Part()], 1), m.named({"a": m.Part()}), m.Counted.alive) == (2, 1, 1)


def test_what_a_shared_ptr_holds_cannot_be_taken(m):
    holder, mine, whole = m.Holder(), type("Mine", (m.Base,), {})(), m.Whole()
    holder.common = mine
    pytest.raises(TypeError, m.sink, mine)
    holder.common = whole.part
    assert m.sink(mine) == 1
    pytest.raises(TypeError, m.sink_whole, whole)


def test_a_share_of_a_part_outlasts_closing_the_whole(m):
    before = m.Counted.alive
    holder, whole = m.Holder(), m.Whole()
    holder.common = whole.part
    whole.close()
    assert (m.Counted.alive, holder.common.n) == (before + 1, 1)
    holder.common = None
    assert m.Counted.alive == before


def test_a_base_with_no_virtual_destructor_takes_no_derived_object(m):
    with pytest.raises(TypeError, match="no virtual destructor"):
        m.sink_bare(m.Clad())
