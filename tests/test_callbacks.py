import gc
import sys
import threading
import weakref

import pytest
from support import COUNTED, STANDARD, bind, skipped

import ferrule

THREADS = """
    #include <atomic>
    #include <functional>
    #include <thread>
    inline int on_thread(std::function<int(int)> f) { int r = 0; std::thread([&] { r = f(1); }).join(); return r; }
    struct Worker {
        Worker(std::function<void()> f) : thread([this, f] { do f(); while (!stop); }) {}
        ~Worker() { stop = true; thread.join(); }
    private:
        std::atomic<bool> stop{false};
        std::thread thread;
    };
    inline void for_ever(std::function<void()> f) { std::thread([f] { for (;;) f(); }).detach(); }
    struct Job { int run(std::function<int(int)> f) { return on_thread(f); } };
    inline std::atomic<bool> flag;
    inline void wait() { while (!flag) std::this_thread::yield(); }
    inline void signal() { flag = true; }
"""


@pytest.fixture(scope="module")
def module():
    return bind(
        COUNTED
        + """
        #include <functional>
        #include <map>
        #include <vector>
        using Unary = std::function<int(int)>;
        typedef int (*Compare)(int, int);
        struct Item { Counted counted; std::string text = "item"; struct Part { int n = 0; } part; };
        inline int apply(const Unary& f, int x) { Counted unwound; return f ? f(x) : -1; }
        inline int apply_c(Compare f, int times) { int n = 0; while (times--) n += f(times, 10); return n; }
        inline int quietly(Unary f) noexcept { return f(1); }
        inline int subtract(int a, int b) { return a - b; }
        inline Compare subtraction() { return subtract; }
        inline bool is_subtraction(Compare f) { return f == subtract; }
        inline long address(Compare f) { return (long)f; }
        inline Unary adder(int n) { return [n](int x) { return x + n; }; }
        inline bool is_native(const Unary& f) { return f.target_type() == adder(0).target_type(); }
        inline std::string report(std::function<std::string(const std::string&, const std::map<std::string, int>&)> f) { return f("key", {{"a", 1}}); }
        inline std::string lend(std::function<void(Item&, int&, std::vector<int>&, Item*)> f) {
            Item item; int n = 1; std::vector<int> v; static Item* kept = (Item*)nullptr;
            f(item, n, v, kept);
            return item.text + std::to_string(n) + std::to_string(v.size());
        }
        inline int which(std::function<void(int)>) { return 1; }
        inline int which(std::function<void(int, int)>) { return 2; }
        struct Button {
            Counted counted;
            std::string label = std::string(40, 'x');
            std::function<void()> on_click;
            Compare compare = nullptr;
            void set(Compare f) { compare = f; }
            std::string click() { on_click(); return label; }
            ~Button() { if (compare) compare(0, 0); }
        };
        inline double after(std::function<void()> f, const double* values) { f(); return values[0]; }
    """
    )


def test_any_callable_serves(m):
    assert (m.apply(lambda x: x * 2, 4), m.apply(abs, -3), m.apply(None, 0), m.apply_c(max, 2)) == (8, 3, -1, 20)
    assert m.report(lambda key, counts: f"{key}{counts}") == "key{'a': 1}"
    assert (m.which(lambda a: 0), m.which(lambda a, b: 0), skipped(m)) == (1, 2, {})
    pytest.raises(TypeError, m.apply, 3, 3)


def test_there_is_no_limit_and_no_second_trampoline(m):
    callables = [lambda a, b, i=i: i for i in range(3000)]
    addresses = list(map(m.address, callables))
    assert (len(set(addresses)), m.address(callables[7]), m.apply_c(callables[2999], 1)) == (3000, addresses[7], 2999)
    assert m.address(callables.count) == m.address(callables.count)


def test_function_types_are_classes(m):
    class Double(m.Unary):
        def call(self, x):
            return 2 * x

    native, pointer = m.adder(1), m.subtraction()
    assert (type(native), type(pointer), isinstance(native, ferrule.FunctionPointer)) == (m.Unary, m.Compare, True)
    assert (native(1), native.call(2), pointer(5, 3), m.is_native(native), m.is_subtraction(pointer)) == (
        2,
        3,
        2,
        True,
        True,
    )
    assert (m.apply(Double(), 4), m.apply(m.Unary(abs), -1), m.Compare(max)(1, 2), m.apply_c(m.Compare(max), 1)) == (
        8,
        1,
        2,
        10,
    )
    assert ferrule.cast(pointer.address, m.Compare)(3, 1) == 2
    pytest.raises(TypeError, m.Unary)


def test_a_callable_lives_as_long_as_cpp_may_call_it(m):
    calls = []

    def clicked():
        calls.append("click")

    def compare(a, b):
        calls.append("compare")
        return 0

    button, watched = m.Button(), [weakref.ref(clicked), weakref.ref(compare)]
    button.on_click = clicked
    button.set(compare)
    del clicked, compare
    gc.collect()
    button.click()
    del button
    assert (calls, [each() for each in watched]) == (["click", "compare"], [None, None])


def test_references_are_lent(m):
    seen = []

    def change(item, n, values, pointer):
        item.text, n.value = "new", 5
        values.append(1)
        seen.extend([item, item.part, values, pointer])

    assert m.lend(change) == "new51"
    for use in (lambda: seen[0].text, lambda: seen[1].n, lambda: len(seen[2])):
        pytest.raises(ReferenceError, use)


class Mine(Exception):
    pass


def fail(*_):
    raise Mine


def test_an_exception_arrives_as_itself(m):
    calls = []
    pytest.raises(Mine, m.apply, fail, 1)
    pytest.raises(Mine, m.quietly, fail)
    pytest.raises(Mine, m.apply_c, lambda a, b: calls.append(a) or fail(), 5)
    assert calls == [4]
    with pytest.raises(TypeError, match=r"the result of <function .*: expected an int, got str"):
        m.apply(lambda x: "one", 1)
    assert m.apply(lambda x: m.apply(lambda y: y + 1, x), 1) == 2
    pytest.raises(RecursionError, (again := lambda x: m.apply(again, x)), 1)


def test_recursion_on_a_small_stack_raises(m):
    seen = []
    thread = threading.Thread(
        target=lambda: seen.append(pytest.raises(RecursionError, (again := lambda x: m.apply(again, x)), 1))
    )
    usual = threading.stack_size(512 << 10)
    thread.start()
    threading.stack_size(usual)
    thread.join()
    assert seen


def test_an_exception_under_a_destructor(m, monkeypatch):
    seen = []
    monkeypatch.setattr(sys, "unraisablehook", lambda report: seen.append(report.exc_type))
    pytest.raises(Mine, m.Button(compare=fail).close)
    m.Button(compare=fail)
    assert seen == [Mine]


def test_nothing_is_freed_under_a_call(m):
    button, values = m.Button(), bytearray(8)
    button.on_click = button.close
    assert (button.click(), m.Counted.alive) == ("x" * 40, 0)
    pytest.raises(BufferError, m.after, values.clear, memoryview(values).cast("d"))
    doubles = ferrule.DoublePointer([2.5])
    assert m.after(doubles.close, doubles) == 2.5


@pytest.fixture(scope="module")
def threads():
    return bind(THREADS, rules={"wait": {"release_gil": True}})


def test_waiting_for_a_thread_that_calls_python(threads, monkeypatch):
    assert threads.on_thread(lambda x: threading.get_ident() != threading.main_thread().ident) == 1
    assert threads.Job().run(lambda x: x + 1) == 2
    ticked = threading.Event()
    worker = threads.Worker(ticked.set)
    assert ticked.wait(30)
    del worker
    seen = []
    monkeypatch.setattr(sys, "unraisablehook", lambda report: seen.append(report.exc_type))
    assert (threads.on_thread(fail), seen) == (0, [Mine])


def test_release_gil(threads):
    waiter = threading.Thread(target=threads.wait)
    waiter.start()
    threads.signal()
    waiter.join(30)
    assert not waiter.is_alive()


@pytest.mark.needs_plain_malloc
def test_exit_while_threads_call_back(python):
    program = f"""
        m = ferrule.load(code={STANDARD + THREADS!r})
        calls = []
        for _ in range(4):
            m.for_ever(lambda: calls.append(1))
        worker = m.Worker(lambda: None)
        while not calls:
            pass
        print("done")
    """
    assert [python(program) for _ in range(5)] == ["done"] * 5


def test_text_with_a_length_needs_no_terminator():
    module = bind(r"""
        typedef void (*Handler)(void* user, const char* s, int len);
        inline void feed(Handler f) { f(0, "a\0bcd", 3), f(0, "all", -1), f(0, 0, 0); }
        inline void place(void (*f)(const char* file, int line)) { f("file.c", 2); }
        struct Sink { virtual ~Sink() {} virtual void put(const char* text, unsigned n) {} void run() { put("abc", 1); } };
    """)
    seen = []
    module.feed(lambda _, text, length: seen.append(text))
    module.place(lambda file, line: seen.append(file))
    type("Collector", (module.Sink,), {"put": lambda self, text, n: seen.append(text)})().run()
    assert seen == ["a\0b", "all", None, "file.c", "a"]


def test_a_result_by_reference_survives_the_next_call():
    module = bind("""
        #include <functional>
        #include <string>
        #include <vector>
        struct Named { virtual ~Named() {} virtual const std::string& name() const = 0; };
        inline std::string twice(Named& it) { auto& a = it.name(); auto& b = it.name(); return a + b; }
        inline long span(std::function<const std::vector<int>&()> f) { auto end = f().end(); return end - f().begin(); }
    """)
    assert module.twice(type("Long", (module.Named,), {"name": lambda self: "x" * 40})()) == "x" * 80
    assert module.span(lambda: [1, 2, 3]) == 3
