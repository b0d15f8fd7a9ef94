"""`python -m hostile.driver NAMESPACE FIRST JOURNAL` tries the namespace's targets, starting at that index.

It notes each call in the journal before making it, so that whoever started it knows which one crashed.
"""

import gc
import itertools
import json
import os
import random
import sys
from collections.abc import Iterator

import ferrule
from ferrule import Pointer, Ref

from .targets import find
from .values import GOOD, HOSTILE, WHOLES, m, traps

# How many of the hostile values each parameter gets. EXAMPLES=1000 is all of them.
SAMPLE = int(os.environ.get("EXAMPLES", "30")) // 3
ARRAY = type(m.fields.Arrays().items)
USUAL = [next(iter(GOOD[name].items())) for name in ("n", "text", "item", "plain", "row", "items", "table", "slice")]


def tolerating(act, *args, **kwargs):
    """The result, or the error. A SystemError is CPython saying that native code broke its rules."""
    try:
        return act(*args, **kwargs)
    except SystemError:
        raise
    except Exception as error:
        return error.with_traceback(None)


def reachable(values):
    for value in values:
        if type(value) in (list, tuple):
            yield from reachable(each for each in value[:4] if each is not value)
        elif type(value) is Ref:
            yield from reachable([tolerating(getattr, value, "value")])
        yield value


def use(values):
    """Touches the memory behind each value."""
    for value in reachable(values):
        if issubclass(type(value), Pointer | ferrule.LibraryException) or type(value) is ARRAY:
            tolerating(repr, value)
            tolerating(lambda: value.check())  # noqa: B023
            if hasattr(type(value), "__iter__"):
                tolerating(lambda: use(list(itertools.islice(value, 4))))  # noqa: B023
        elif issubclass(type(value), Iterator):
            tolerating(lambda: use([next(value)]))  # noqa: B023


def close(value):
    Pointer.close(value)


def empty(value):
    """Takes away whatever the value holds, without closing it."""
    if isinstance(value, Ref):
        value.value = None
    elif isinstance(value, m.smart_pointers.Holder):
        value.item = value.item2 = None
    elif isinstance(value, m.fields.Parts):
        value.item3 = value.item4 = None
    elif isinstance(value, m.callbacks.Button):
        value.step = value.step2 = None
    elif isinstance(value, m.views.Sequences):
        value.items.clear(), value.plains.clear(), value.row.assign(range(99))
    elif isinstance(value, m.views.Tables):
        value.by_number.clear(), value.table.clear()
    elif hasattr(value, "clear"):
        value.clear()
    else:
        del value[:]


def take(value):
    m.smart_pointers.two(value, None)


def refill(value):
    value.assign("other text" * 99)


def disown(value):
    if isinstance(value, m.Plain):  # it moves; anything else would only leak
        value.deallocate(False)


def reinitialise(value):
    if isinstance(value, Pointer):
        value.__init__()


SABOTAGE = (close, empty, take, refill, disown, reinitialise, Pointer.set_null, Pointer.deallocate)


def closed(make):
    """What it makes, with it and its owner closed."""
    value = make()
    for each in (*WHOLES, value):
        tolerating(close, each)
    return value


def bare(make):
    """An instance of the same class, on which `__init__` hasn't run."""
    cls = type(make())
    return tolerating(cls.__new__, cls)


class Driver:
    def __init__(self, journal):
        self.journal = os.open(journal, os.O_WRONLY | os.O_CREAT)
        self.calls, self.index, self.target = 0, 0, None

    def note(self, text):
        self.calls += 1
        os.pwrite(self.journal, f"{self.index} {self.target.path}({text})".encode()[:500].ljust(500), 0)

    def call(self, arguments, keywords=()):
        """`arguments` are pairs of text and maker. Gives whether the call succeeded."""
        self.note(", ".join(text for text, _ in arguments) + (f", by the names {keywords}" if keywords else ""))
        values = [make() for _, make in arguments]
        split = len(values) - len(keywords)
        result = tolerating(self.target.act, *values[:split], **dict(zip(keywords, values[split:], strict=True)))
        self.follow_up(values, result)
        return not issubclass(type(result), Exception) or type(result) is self.target.act

    def follow_up(self, values, result):
        """The result and `self` must be safe to use once the arguments are closed, and once they are dropped."""
        survivors = [result, *values[: bool(self.target.subject)]]
        use([result, *values])
        if self.calls % 2:
            for value in reachable(values[len(survivors) - 1 :]):
                tolerating(close, value)
        values.clear()
        WHOLES.clear()
        use(survivors)

    def sabotage(self, arguments, position, harm):
        """Calls with each stand-in for one argument that harms all the arguments, `self` and their owners."""
        for variant in itertools.count():
            WHOLES.clear()
            values = [make() for _, make in arguments]
            victims = [*reachable(values), *WHOLES]

            def spring(victims=victims):
                while victims:
                    tolerating(harm, victims.pop())

            trap = next(itertools.islice(traps(values[position], spring), variant, None), None)
            if trap is None:
                return
            texts = [text for text, _ in arguments]
            texts[position] = f"<trap {variant} for {texts[position]}: {harm.__name__}>"
            self.note(", ".join(texts))
            values[position] = trap
            victims += [trap] if isinstance(trap, list | dict | Pointer) else []
            del trap
            self.follow_up(values, tolerating(self.target.act, *values))

    def suitable(self, head, names):
        """Lists of arguments that work: the names say which, or else a search finds some."""
        named = [GOOD.get(name.rstrip("0123456789")) for name in names]
        usual = [*head, *(next(iter(each.items())) for each in named if each)]
        if all(named) and self.call(usual):
            others = [
                [*usual[:i], other, *usual[i + 1 :]]
                for i, group in enumerate(named, len(head))
                for other in list(group.items())[1:]
            ]
            return [usual, *others], True
        guesses = ([*head, *each] for each in itertools.islice(itertools.product(USUAL, repeat=len(names)), 64))
        found = list(itertools.islice(filter(self.call, guesses), 3))
        return found or [[*head, *USUAL[:1] * len(names)]], bool(found)

    def exercise(self, index, target):
        """Gives whether any call succeeded."""
        self.index, self.target = index, target
        chance = random.Random(f"{os.environ.get('SEED', '0')} {target.path}")
        hostile = list(HOSTILE.items())
        head = [("self", target.subject)] if target.subject else []
        # The methods that `collections.abc` supplies would walk an endless range to its end.
        if getattr(target.act, "__module__", None) == "collections.abc":
            hostile = [each for each in hostile if each[0] != "range(2**64)"]
        succeeded = False
        for names in target.forms:
            lists, works = self.suitable(head, names)
            succeeded |= works
            usual = lists[0]
            self.call(usual[:-1])
            self.call([*usual, USUAL[0]])
            self.call(usual, names)
            self.call([*usual, USUAL[0]], [chance.choice([*names, "\ud800"])])
            for i in range(len(usual)):
                for other in chance.sample(hostile, min(SAMPLE, len(hostile))):
                    self.call([*usual[:i], other, *usual[i + 1 :]])
            for _ in range(SAMPLE // 5 if names else 0):
                self.call([*head, *chance.choices(hostile, k=len(names))])
            if head:
                self.call([("closed self", lambda: closed(target.subject)), *usual[1:]])
                self.call([("uninitialised self", lambda: bare(target.subject)), *usual[1:]])
            for arguments in lists:
                self.call(arguments)
                for position, harm in itertools.product(range(len(head), len(usual)), SABOTAGE):
                    self.sabotage(arguments, position, harm)
        gc.collect(1)
        return succeeded


def main(namespace, first, journal):
    ferrule.set_memory_limits(max_bytes="64M")
    sys.unraisablehook = lambda unraisable: None
    driver = Driver(journal)
    targets = list(find(namespace))
    gc.freeze()
    for index, target in list(enumerate(targets))[int(first) :]:
        before = driver.calls
        succeeded = driver.exercise(index, target)
        print(json.dumps([target.declaration, succeeded, driver.calls - before]), flush=True)
    gc.collect()


if __name__ == "__main__":
    main(*sys.argv[1:])
