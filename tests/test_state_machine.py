"""Random sequences of operations: each one works or raises, and the totals come back. See `make sanitize`."""

import gc
import os
from contextlib import suppress

from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule
from support import COUNTED, bind

import ferrule
from ferrule import IntPointer, Pointer, PointerScope

CODE = (
    COUNTED
    + """
    #include <vector>
    struct Plain { int n = 7; int pad = 7; };
    struct Node;
    struct Cursor { const Node* node; Cursor next() const { return *this; } int read() const; };
    struct Node {
        Counted counted;
        Plain plain;
        Node* link = nullptr;
        Plain& part() { return plain; }
        Node& self() { return *this; }
        Cursor cursor() const { return {this}; }
        void watch(Node* node) { if (node) nodes.push_back(node); }
        void count(int* number) { if (number) numbers.push_back(number); }
        void follow(Cursor* cursor) { if (cursor) cursors.push_back(cursor); }
        // Touches all that it has stored.
        int read() const {
            volatile int sum = link ? link->plain.n : 0;
            for (auto* node : nodes) sum = node->plain.n;
            for (auto* number : numbers) sum = *number;
            for (auto* cursor : cursors) sum = cursor->read();
            return plain.n;
        }
    private:
        std::vector<Node*> nodes;
        std::vector<int*> numbers;
        std::vector<Cursor*> cursors;
    };
    inline int Cursor::read() const { return node->plain.n; }
    inline Node* make() { return new Node; }
    inline Node& either(Node& a, Node&) { return a; }
"""
)
RULES = {"make": {"returns": "owned"}}
REFUSALS = (ReferenceError, IndexError, BufferError, TypeError, ValueError, AttributeError)

MAKERS = [
    lambda m: m.Node(),
    lambda m: m.make(),
    lambda m: m.Plain(),
    lambda m: type("Mine", (m.Node,), {})(),
    lambda m: ferrule.array(m.Node, 3),
    lambda m: ferrule.array(m.Plain, 3),
    lambda m: IntPointer([7, 7, 7]),
    lambda m: IntPointer([7]).with_deallocator(lambda pointer: pointer.is_null()),
    lambda m: Pointer.malloc(16).put(IntPointer([7] * 4)),
    lambda m: ferrule.cast(bytearray(IntPointer([7, 7])), IntPointer),
]
DERIVATIONS = [
    lambda m, p, i: p.get_pointer(i),
    lambda m, p, i: p.part(),
    lambda m, p, i: p.plain,
    lambda m, p, i: p.self(),
    lambda m, p, i: p.cursor(),
    lambda m, p, i: p.next(),
    lambda m, p, i: p.link and ferrule.cast(p.link.self(), m.Node),
    lambda m, p, i: p[i:],
    lambda m, p, i: (
        ferrule.cast(p, IntPointer)
        if type(p) is m.Plain or (type(p) is Pointer and (p.address + p.position) % 4 == 0)
        else None
    ),
    lambda m, p, i: ferrule.cast(p, m.Plain) if type(p) is IntPointer else None,
    lambda m, p, i: None if isinstance(p, m.Cursor) else p.as_buffer(),  # its bytes are an address
    lambda m, p, i: None if Pointer.is_null(p) else Pointer.realloc(p, 8),
]
CHANGES = [
    lambda p, i: Pointer.close(p),
    lambda p, i: Pointer.deallocate(p),
    lambda p, i: Pointer.retain_reference(p),
    lambda p, i: Pointer.set_null(p),
    lambda p, i: Pointer.free(p),
    lambda p, i: Pointer.offset_address(p, i),
    lambda p, i: setattr(p, "position", i),
    lambda p, i: setattr(p, "limit", i),
]
PAIRINGS = [
    lambda m, a, b: a.watch(b),
    lambda m, a, b: a.count(b),
    lambda m, a, b: a.follow(b),
    lambda m, a, b: setattr(a, "link", b),
    lambda m, a, b: m.either(a, b),
]
picks, indexes = st.integers(0, 30), st.integers(-1, 3)


class Machine(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.m = bind(CODE, rules=RULES)
        gc.collect()
        self.before = Pointer.total_bytes(), Pointer.total_count(), self.m.Counted.alive
        self.objects = [self.m.Node(), self.m.Node()]
        self.scopes = []

    def pick(self, n):
        return self.objects[-1 - n % len(self.objects)]

    def add(self, made):
        if made is not None:
            self.objects.append(made)

    @rule(maker=st.sampled_from(MAKERS))
    def make(self, maker):
        self.add(maker(self.m))

    @rule(derive=st.sampled_from(DERIVATIONS), i=indexes)
    def derive_from_each(self, derive, i):
        for each in self.objects[-6:]:
            with suppress(*REFUSALS):
                self.add(derive(self.m, each, i) if isinstance(each, Pointer) else None)

    @rule(change=st.sampled_from(CHANGES), n=picks, i=indexes)
    def change(self, change, n, i):
        with suppress(*REFUSALS):
            change(self.pick(n), i)

    @rule(pair=st.sampled_from(PAIRINGS), n=picks)
    def pair_with_each(self, pair, n):
        for each in self.objects[-6:]:
            with suppress(*REFUSALS):
                self.add(pair(self.m, each, self.pick(n)))

    @rule(n=picks)
    def drop(self, n):
        if len(self.objects) > 1:
            del self.objects[-1 - n % len(self.objects)]

    @rule()
    def collect(self):
        gc.collect(1)

    @rule(enter=st.booleans())
    def scope(self, enter):
        if enter:
            self.scopes.append(PointerScope().__enter__())
        elif self.scopes:
            with suppress(BufferError):
                self.scopes.pop().__exit__()

    @invariant()
    def everything_reads_right_or_raises(self):
        for each in self.objects:
            with suppress(ReferenceError, IndexError):
                if isinstance(each, self.m.Node | self.m.Cursor):
                    assert each.read() == 7
                elif isinstance(each, self.m.Plain):
                    assert each.n == 7
                elif isinstance(each, IntPointer):
                    assert set(each) <= {7}
                elif not isinstance(each, Pointer):
                    assert set(each.tobytes()) <= {0, 7}

    def teardown(self):
        while self.scopes:
            self.scope(enter=False)
        self.objects.clear()
        gc.collect()
        assert (Pointer.total_bytes(), Pointer.total_count(), self.m.Counted.alive) == self.before


TestMachine = Machine.TestCase
TestMachine.settings = settings(
    max_examples=int(os.environ.get("EXAMPLES", "40")),
    stateful_step_count=60,
    phases=[Phase.generate],
    suppress_health_check=list(HealthCheck),
)
