"""`python -m endurance.threads SECONDS [USES_THREADS]`: eight threads call, close and call back on shared objects."""

import ctypes
import faulthandler
import gc
import json
import random
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ferrule
from ferrule import Pointer

SECONDS, DEFINES = float(sys.argv[1]), sys.argv[2:]
m = ferrule.load(Path(__file__).with_name("shared.h"), defines=DEFINES)
nodes, views, mailbox = [], [], m.Mailbox()
UNKEPT = 3  # C++ may delete these, so no keeper gets a raw pointer to them


class Visitor(m.Node):
    def visit(self, n):
        return meddle(super().visit(n))


def replace():
    nodes[random.randrange(len(nodes))] = random.choice([m.Node, Visitor, m.make_shared])()


def node():
    return random.choice(nodes)


def meddle(n):
    """Lets other threads in, and now and then closes what its caller may be using."""
    time.sleep(0)
    if random.random() < 0.2:
        node().close()
        replace()
    return n


def close_self():
    closing = node()
    assert closing.call(lambda n: closing.close() or meddle(n), closing) == 1


def raise_through():
    try:
        node().call(lambda n: meddle(n) // 0, node())
    except ZeroDivisionError:
        return
    raise AssertionError("the exception was lost")


def throw():
    try:
        node().fail()
    except IndexError:
        return
    raise AssertionError("the exception was lost")


def take():
    try:
        # A subclass stays usable once it is taken, so without the GIL its deletion would race with the other threads.
        taken = random.choice(nodes[:UNKEPT])
        m.take(Visitor() if DEFINES and type(taken) is Visitor else taken)
    except (TypeError, ValueError):  # it is shared or in use
        return


def keep_view():
    views[random.randrange(len(views))] = random.choice(
        [node().self, lambda: m.Keeper(random.choice(nodes[UNKEPT:]))]
    )()


def expect(wanted, act):
    def step():
        assert act() == wanted

    return step


STEPS = [
    *[replace] * 6,
    *(close_self, raise_through, throw, take, keep_view),
    lambda: node().close(),
    lambda: random.choice(views).close(),
    lambda: mailbox.put(node(), lambda n: meddle(n)),
    lambda: random.random() < 0.01 and gc.collect(),
    expect(0, lambda: random.choice(views).check()),
    expect(7, lambda: node().part.get()),
    expect(["x" * 40] * 2, lambda: node().texts()),
    expect(0, lambda: m.Node(node()).check()),
    expect(1, lambda: node().call(meddle, node())),
    expect(1, lambda: node().call(lambda n: node().call(meddle, node()), node())),
    expect(1, lambda: node().call_c(meddle)),
    expect(0, lambda: node().lend(lambda lent: meddle(lent.check()))),
    expect(1, lambda: m.visit(node())),
    expect(1, lambda: mailbox.deliver()),
]
if DEFINES:
    STEPS += [lambda: m.on_thread(node(), meddle), lambda: m.Worker(meddle).close(), lambda: m.Worker(meddle)]


def work(end):
    outcomes = Counter()
    while time.monotonic() < end:
        try:
            random.choice(STEPS)()
            outcomes["done"] += 1
        except ReferenceError:
            outcomes["closed"] += 1
    return outcomes


def main():
    faulthandler.dump_traceback_later(SECONDS + 60, exit=True)  # shows where a deadlock is
    sys.setswitchinterval(1e-5)
    unraisable = Counter()
    sys.unraisablehook = lambda each: unraisable.update([each.exc_type.__name__])
    gc.freeze()
    before = Pointer.total_count()
    nodes.extend(m.Node() for _ in range(6))
    views.extend(each.self() for each in nodes)
    mailbox.put(None, meddle)
    holds_gil = m.holds_gil(ctypes.cast(ctypes.pythonapi.PyGILState_Check, ctypes.c_void_p).value)
    with ThreadPoolExecutor(8) as pool:
        outcomes = sum(pool.map(work, [time.monotonic() + SECONDS] * 8), Counter())
    nodes.clear(), views.clear(), mailbox.put(None, None)
    gc.collect()
    left = {"alive": m.count_alive(), "owners": Pointer.total_count() - before}
    figures = {"holds_gil": holds_gil, "misuses": m.count_misuses(), "left": left, "unraisable": unraisable}
    print(json.dumps(figures | outcomes))


main()
