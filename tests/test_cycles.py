"""Cycles that pass through a std::function or a shared_ptr in a C++ object."""

import gc
import weakref

import pytest
from support import COUNTED, bind

CODE = """
    #include <functional>
    #include <map>
    #include <memory>
    #include <optional>
    #include <vector>
    using Action = std::function<int()>;
    struct Listener { virtual ~Listener() = default; virtual int hear() { return 0; } };
    inline Action global;
    inline std::shared_ptr<Listener> global_listener;
    struct Button : Counted {
        Action direct;
        std::shared_ptr<Listener> listener;
        ~Button() { if (last) last(); }
        void set_private(Action f) { last = f; }
        void add(Action f) { entries.push_back({1, f}); }
        void add_named(Action f) { named["a"] = f; }
        void add_boxed(Action f) { boxed.reset(new Entry{1, f}); }
        void add_maybe(Action f) { maybe = f; }
        void copy_out() { global = direct; global_listener = listener; }
        void move_out() { global = std::move(direct); global_listener = std::move(listener); }
    private:
        struct Entry { int id; Action action; };
        Action last;
        std::vector<Entry> entries;
        std::map<std::string, Action> named;
        std::unique_ptr<Entry> boxed;
        std::optional<Action> maybe;
    };
    struct Remote { std::shared_ptr<Button> button; void borrow(Button& it) { button = {&it, [](Button*) {}}; } };
    struct Dialog { int id; Button ok; };
    struct Derived : Button {};
"""


@pytest.fixture(scope="module")
def module():
    return bind(COUNTED + CODE)


class Window:
    def __init__(self, button):
        self.button = button

    def answer(self):
        return 42


@pytest.mark.parametrize("setter", ["set_private", "add", "add_named", "add_boxed", "add_maybe"])
@pytest.mark.parametrize("make", [lambda m: m.Button(), lambda m: m.Derived(), lambda m: m.Dialog().ok])
def test_a_cycle_through_a_stored_function_is_collected(m, make, setter):
    window = Window(make(m))
    getattr(window.button, setter)(window.answer)
    gc.collect()
    assert m.Counted.alive == 1
    seen = weakref.ref(window)
    del window
    gc.collect()
    assert (seen(), m.Counted.alive) == (None, 0)


def test_a_callback_survives_while_its_owner_is_in_use(m):
    button = m.Button()
    button.direct = Window(button).answer
    gc.collect()
    gc.collect()
    assert button.direct() == 42


def listening(m):
    class Child(m.Listener):
        def hear(self):
            return len(vars(self))

    button = m.Button()
    button.listener = Child()
    button.listener.parent = button
    button.direct = Window(button).answer
    return button


def test_a_cycle_through_a_shared_subclass_is_collected(m):
    seen = weakref.ref(listening(m).listener)
    gc.collect()
    assert (seen(), m.Counted.alive) == (None, 0)


@pytest.mark.parametrize("escape", ["copy_out", "move_out"])
def test_what_cpp_has_elsewhere_is_never_collected(m, escape):
    getattr(listening(m), escape)()
    gc.collect()
    assert (m.global_(), m.global_listener.hear(), m.Counted.alive) == (42, 1, 1)
    m.global_ = m.global_listener = None


def test_with_threads_a_cycle_through_a_field_is_still_collected():
    m = bind(COUNTED + CODE + "#include <thread>\ninline void spawn() { std::thread([] {}).join(); }")
    listening(m)
    gc.collect()
    assert m.Counted.alive == 0


def test_a_share_that_owns_nothing_takes_no_callback_with_it(m):
    button, window = m.Button(), Window(m.Remote())
    button.direct = Window(None).answer
    window.button.borrow(button)
    window.itself = window
    del window
    gc.collect()
    assert button.direct() == 42
